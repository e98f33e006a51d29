"""The map, the guesses, and the button that asks."""

from datetime import datetime

from kivy.app import App
from kivy.properties import BooleanProperty, NumericProperty, StringProperty
from kivy.uix.boxlayout import BoxLayout

from hushmove import Prediction
from hushmove_app import wording
from hushmove_app.map import view  # noqa: F401  (for the layout)
from hushmove_app.pages import Page
from hushmove_app.ui import load_layout
from hushmove_app.ui.widgets import Tappable

TRAIL = 8


class GuessRow(Tappable, BoxLayout):
    number = NumericProperty()
    title = StringProperty()
    detail = StringProperty()
    probability = NumericProperty()


class NextPage(Page):
    map_open = BooleanProperty(False)
    """A watch has room for the map or the guesses, not both."""
    map_empty = BooleanProperty(True)
    origin = StringProperty()
    headline = StringProperty()
    hint = StringProperty()

    def update(self) -> None:
        snapshot, answer = self.session.snapshot, self.session.answer
        places, guesses = snapshot.places, answer.guesses if answer else []
        trail = [places.get(visit.place) for visit in snapshot.recent[-TRAIL:]]
        self.ids.map.show(places.catalogue, trail, [places.get(guess.place) for guess in guesses])
        self.map_empty = self.ids.map.empty
        self.origin = wording.origin(answer, App.get_running_app().compact) if answer else ""
        self.headline, self.hint = ("", "") if guesses else self._prompt(answer)
        self.ids.guesses.clear_widgets()
        for number, guess in enumerate(guesses, 1):
            name, kind = places.name(guess.place), places.kind(guess.place)
            row = GuessRow(number=number, title=name, detail=kind, probability=guess.probability)
            row.bind(on_release=self._look_at)
            self.ids.guesses.add_widget(row)

    def _look_at(self, row: GuessRow) -> None:
        self.map_open = App.get_running_app().compact
        self.ids.map.look_at(row.number)

    def _prompt(self, answer: Prediction | None) -> tuple[str, str]:
        snapshot = self.session.snapshot
        if snapshot.status is None:
            return "Hushmove", "Where next? Your places stay yours."
        if answer:
            return (
                "No guesses",
                "This device knows no place to suggest. Check in, or get the map in Settings.",
            )
        if not snapshot.recent:
            other = (
                "replay a file in History" if self.session.host.read_history else "use location in Settings"
            )
            return "No visits yet", f"Check in somewhere, or {other}."
        last = snapshot.recent[-1]
        when = wording.moment(last.time, datetime.now().astimezone())
        return snapshot.places.name(last.place), f"Last visit · {when}"


load_layout(__file__)
