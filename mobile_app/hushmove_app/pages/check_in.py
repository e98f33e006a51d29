"""Recording a visit by hand, with a search of the places."""

from functools import partial

from kivy.app import App
from kivy.properties import StringProperty

from hushmove_app.pages import Page
from hushmove_app.places import one_line
from hushmove_app.ui import load_layout
from hushmove_app.ui.widgets import row

RESULTS = 30


class CheckInPage(Page):
    caption = StringProperty()

    def update(self) -> None:
        text = one_line(self.ids.search.text)
        recent = dict.fromkeys(visit.place for visit in reversed(self.session.snapshot.recent))
        if recent and not text:
            self._list(text, list(recent), "Recent places")
        else:
            self.session.search(text, RESULTS, partial(self._list, text))

    def on_leave(self) -> None:
        self.ids.search.focus = False
        self.ids.search.text = ""
        self.ids.results.data = []  # They may be forgotten before the page is seen again.

    def _list(self, text: str, found: list[str], caption: str = "") -> None:
        if text != one_line(self.ids.search.text):
            return
        places = self.session.snapshot.places
        rows = [row(places.name(id_), places.kind(id_), "plus", partial(self._choose, id_)) for id_ in found]
        listed = text.casefold() in (entry["title"].casefold() for entry in rows)
        if text and not listed and places.catalogue.get(text) is None:
            rows.append(row(text, "Add as your own place", "plus", partial(self._choose, text)))
        self.caption = (
            caption if found else "No place matches." if text else "Type the name of where you are."
        )
        self.ids.results.data = rows
        self.ids.results.scroll_y = 1

    def _choose(self, place_id: str) -> None:
        self.session.check_in(place_id)
        App.get_running_app().page = "next"


load_layout(__file__)
