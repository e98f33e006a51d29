"""Questions, errors and the choice of a file, over the page."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from kivy.properties import ObjectProperty, StringProperty
from kivy.uix.modalview import ModalView

from hushmove_app.places import one_line
from hushmove_app.ui import load_layout
from hushmove_app.ui.widgets import row
from hushmove_app.worker import Worker


class Overlay(ModalView):
    def open(self, *args: Any, **options: Any) -> None:
        super().open(animation=False)

    def dismiss(self, *args: Any, **options: Any) -> None:
        # While it faded, a second tap would repeat the action.
        super().dismiss(animation=False)


class Dialog(Overlay):
    """A message. With a `verb`, a question whose `action` runs only if the user agrees."""

    title = StringProperty()
    text = StringProperty()
    verb = StringProperty()
    action = ObjectProperty(None)


class FilePicker(Overlay):
    title = StringProperty()
    location = StringProperty()

    def __init__(self, title: str, chosen: Callable[[Path], None]) -> None:
        super().__init__(title=title)
        self._chosen = chosen
        self._folder = Path.cwd()
        self._lister = Worker()
        self.go(self._folder)

    def go(self, path: Path | str) -> None:
        """Opens a folder, or chooses anything else; its reader will say what is wrong with it."""
        target = self._folder / Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises on ~typo)
        self._lister.submit(partial(list_folder, target), partial(self._show, target), self._refuse)

    def on_dismiss(self) -> None:
        self._lister.stop()

    def _show(self, target: Path, entries: list[tuple[Path, bool]] | None) -> None:
        if entries is None:
            self.dismiss()
            self._chosen(target)
            return
        self._folder = target.resolve()
        self.location = one_line(str(self._folder))
        self.ids.typed.text = ""
        self.ids.entries.scroll_y = 1
        self.ids.entries.data = [
            row(one_line(path.name), "", "open" if is_folder else "", partial(self.go, path))
            for path, is_folder in entries
        ]

    def _refuse(self, reason: str) -> None:
        Dialog(title="Could not open it", text=reason).open()


def list_folder(folder: Path) -> list[tuple[Path, bool]] | None:
    """Each entry and whether it is a folder, folders first. None if `folder` is not one."""
    if not folder.is_dir():
        return None
    entries = [(path, path.is_dir()) for path in folder.iterdir() if not path.name.startswith(".")]
    entries.sort(key=lambda entry: (not entry[1], entry[0].name.casefold()))
    return [(folder / "..", True), *entries]


load_layout(__file__)
