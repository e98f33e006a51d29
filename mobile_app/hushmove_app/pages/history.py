"""Past visits: finding, deleting, replaying and forgetting them."""

from datetime import datetime
from functools import partial
from pathlib import Path

from kivy.properties import StringProperty

from hushmove import Visit
from hushmove_app.pages import Page
from hushmove_app.ui import load_layout
from hushmove_app.ui.dialogs import Dialog, FilePicker
from hushmove_app.ui.widgets import row
from hushmove_app.wording import count, moment

BATCH = 100


class HistoryPage(Page):
    caption = StringProperty()
    _limit = BATCH
    _loading = _outdated = False

    def update(self) -> None:
        # Searching years of visits takes a while, so typing must not queue one search for each letter.
        self._outdated = self._loading
        if not self._loading:
            self._loading = True
            self.session.history(self.ids.search.text, self._limit + 1, self._list)

    def search(self) -> None:
        self._limit = BATCH
        self.ids.visits.scroll_y = 1
        self.request_update()

    def on_leave(self) -> None:
        self.ids.search.focus = False
        self.ids.search.text = ""
        self.ids.visits.data = []

    def replay(self) -> None:
        FilePicker("Replay a location history", self._replay).open()

    def forget(self) -> None:
        text = "This erases all your visits, your own places and saved answers. It cannot be undone."
        Dialog(title="Forget everything?", text=text, verb="Forget", action=self.session.forget).open()

    def _replay(self, path: Path) -> None:
        replay = partial(self.session.replay, path)
        if self.session.snapshot.demo and self.session.snapshot.recent:
            text = "The file's visits take the place of those now in the demo."
            Dialog(title="Replace the demo's visits?", text=text, verb="Replace", action=replay).open()
        else:
            replay()

    def _list(self, visits: list[Visit]) -> None:
        self._loading = False
        if self._outdated:
            self.update()
            return
        snapshot, now = self.session.snapshot, datetime.now().astimezone()
        total = snapshot.status.visits if snapshot.status else 0
        if visits:
            self.caption = f"{count(total, 'visit')}, kept only on this device"
        else:
            self.caption = "No visit matches." if total else "No visits yet."
        rows = []
        for visit in visits[: self._limit]:
            name, when = snapshot.places.name(visit.place), moment(visit.time, now)
            rows.append(row(name, when, "delete", partial(self._delete, visit, f"{name}\n{when}")))
        if len(visits) > self._limit:
            rows.append(row("Show older visits", "", "open", self._extend))
        self.ids.visits.data = rows

    def _extend(self) -> None:
        # The list scrolls by fractions of its length, which is about to grow.
        self.ids.visits.scroll_y = BATCH / (self._limit + BATCH)
        self._limit += BATCH
        self.update()

    def _delete(self, visit: Visit, text: str) -> None:
        action = partial(self.session.remove, visit)
        Dialog(title="Delete this visit?", text=text, verb="Delete", action=action).open()


load_layout(__file__)
