"""The window: pages, tabs and notices, and the life of the session behind them."""

from typing import Any

from kivy.app import App
from kivy.clock import Clock
from kivy.core.window import Window
from kivy.metrics import dp
from kivy.properties import BooleanProperty, StringProperty
from kivy.uix.floatlayout import FloatLayout

from hushmove_app.host import Host
from hushmove_app.pages import check_in, history, next_place, privacy, settings  # noqa: F401  (for app.kv)
from hushmove_app.session import Session
from hushmove_app.ui import load_layout, theme
from hushmove_app.ui.dialogs import Dialog

BACK_KEY = 27
NOTICE_SECONDS = 2.5
load_layout(__file__)


class Frame(FloatLayout):
    pass


class HushmoveApp(App):
    title = "Hushmove"
    compact = BooleanProperty(False)
    page = StringProperty("next")
    notice = StringProperty()

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.session = Session(host)
        self.session.bind(on_notice=self._notify, on_alert=self._alert)
        self._clear_notice = Clock.create_trigger(lambda _: setattr(self, "notice", ""), NOTICE_SECONDS)

    def build(self) -> Frame:
        Window.clearcolor = theme.NIGHT
        Window.softinput_mode = "below_target"
        Window.bind(size=self._fit, on_keyboard=self._go_back)
        self._fit(Window, Window.size)
        return Frame()

    def load_kv(self, filename: str | None = None) -> bool:
        """Each module loads its own layout."""
        return False

    def open_settings(self, *args: Any) -> bool:
        """Kivy's own panel, on F1 or the menu key, is not for users."""
        return False

    def on_page(self, app: Any, page: str) -> None:
        self.notice = ""

    def on_start(self) -> None:
        self.session.start()

    def on_pause(self) -> bool:
        self.session.pause()
        return True

    def on_resume(self) -> None:
        self.session.resume()

    def on_stop(self) -> None:
        self.session.close()

    def _fit(self, window: Any, size: tuple[int, int]) -> None:
        self.compact = size[0] < dp(300) or size[1] < dp(420)

    def _go_back(self, window: Any, key: int, *details: Any) -> bool:
        if key != BACK_KEY or self.page == "next":
            return False
        self.page = "next"
        return True

    def _notify(self, session: Session, text: str) -> None:
        self.notice = text
        self._clear_notice.cancel()
        self._clear_notice()

    def _alert(self, session: Session, title: str, text: str) -> None:
        Dialog(title=title, text=text).open()
