"""Enrolment, location and cover."""

from functools import partial
from pathlib import Path

from kivy.core.clipboard import Clipboard

from hushmove_app.pages import Page
from hushmove_app.ui import load_layout
from hushmove_app.ui.dialogs import Dialog, FilePicker


class SettingsPage(Page):
    def paste(self) -> None:
        """Straight from the clipboard, so that the profile's secrets are never on the screen."""
        self._enrol(Clipboard.paste() or "")

    def choose_file(self) -> None:
        FilePicker("Choose your device.json", self._enrol).open()

    def leave(self) -> None:
        text = "Your visits stay, and this device answers alone. To enrol again you will need the profile."
        Dialog(title="Remove the profile?", text=text, verb="Remove", action=self.session.leave).open()

    def _enrol(self, source: Path | str) -> None:
        enrol = partial(self.session.enrol, source)
        if self.session.snapshot.server and not self.session.snapshot.demo:
            text = "The present profile and its tickets are dropped. Your visits stay."
            Dialog(title="Replace the profile?", text=text, verb="Replace", action=enrol).open()
        else:
            enrol()


load_layout(__file__)
