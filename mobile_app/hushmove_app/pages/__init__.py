"""One module for each tab."""

from typing import Any

from kivy.app import App
from kivy.clock import Clock
from kivy.uix.screenmanager import Screen

from hushmove_app.session import Session
from hushmove_app.ui import widgets  # noqa: F401  (for every page's layout)


class Page(Screen):
    """Calls `update` when the session changes, or when it comes back into view."""

    @property
    def session(self) -> Session:
        session: Session = App.get_running_app().session
        return session

    def on_kv_post(self, base_widget: Any) -> None:
        self.request_update = Clock.create_trigger(self._update_if_open, -1)
        self.session.bind(snapshot=self.request_update, answer=self.request_update)
        App.get_running_app().bind(compact=self.request_update, page=self.request_update)
        self.request_update()

    def update(self) -> None: ...

    def _update_if_open(self, elapsed: float) -> None:
        if App.get_running_app().page == self.name:
            self.update()
