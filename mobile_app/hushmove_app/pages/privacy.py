"""The last request, in plain words."""

from kivy.clock import Clock
from kivy.properties import BooleanProperty, DictProperty, ObjectProperty, StringProperty

from hushmove_app import wording
from hushmove_app.pages import Page
from hushmove_app.ui import load_layout

COVER_REFRESH_SECONDS = 5


class PrivacyPage(Page):
    explanation = ObjectProperty(wording.NOT_ASKED, rebind=True)
    alone = BooleanProperty(False)
    current = BooleanProperty(False)
    """Whether `figures` are those of the request explained, and not of an earlier one."""
    figures = DictProperty()
    glimpse = StringProperty()

    def on_enter(self) -> None:
        Clock.schedule_interval(self._follow_cover, COVER_REFRESH_SECONDS)

    def on_leave(self) -> None:
        Clock.unschedule(self._follow_cover)

    def update(self) -> None:
        snapshot, prediction = self.session.snapshot, self.session.last_prediction
        traffic = snapshot.status.last_request if snapshot.status else None
        self.explanation = wording.explain(prediction, traffic, snapshot.cover)
        self.alone = prediction is not None and prediction.source == "device"
        self.current = prediction is None or prediction.traffic is not None
        self.glimpse = traffic.glimpse[:24].hex(" ", -2) if traffic else ""
        self.figures = {}
        if traffic:
            self.figures = {
                "Sent": wording.size(traffic.sent),
                "Received": wording.size(traffic.received),
                "Round trips": str(traffic.round_trips),
                "Time": wording.duration(traffic.seconds),
            }

    def _follow_cover(self, elapsed: float) -> None:
        if self.session.snapshot.cover:
            self.session.refresh()


load_layout(__file__)
