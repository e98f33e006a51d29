"""Text, buttons and rows. No label here reads markup, so names show as typed."""

from typing import Any

from kivy.factory import Factory
from kivy.properties import BooleanProperty, ColorProperty, ObjectProperty, StringProperty
from kivy.uix.behaviors import ButtonBehavior
from kivy.uix.boxlayout import BoxLayout

from hushmove_app.ui import icons, load_layout, selective, theme  # noqa: F401  (for widgets.kv)


class Tappable(ButtonBehavior):
    pass


class Pill(Tappable, BoxLayout):
    """A button with a text or an icon."""

    text = StringProperty()
    icon = StringProperty()
    color = ColorProperty(theme.TEXT)
    fill = ColorProperty(theme.RAISED)


class Toggle(Tappable, BoxLayout):
    """Shows `active` and reports taps, so it never claims a setting that was not saved."""

    text = StringProperty()
    active = BooleanProperty(False)


class Row(Tappable, BoxLayout):
    """An entry of a list. A tap calls `action`."""

    title = StringProperty()
    detail = StringProperty()
    icon = StringProperty()
    action = ObjectProperty(None)

    def on_release(self) -> None:
        self.action()


def row(title: str, detail: str, icon: str, action: Any) -> dict[str, Any]:
    """The data for one Row. Views are recycled, so each entry sets every property."""
    return {"title": title, "detail": detail, "icon": icon, "action": action}


Factory.register("Tappable", cls=Tappable)
load_layout(__file__)
