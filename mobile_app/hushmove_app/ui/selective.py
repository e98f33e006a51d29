"""Parts of a layout that come and go."""

from typing import Any

from kivy.properties import BooleanProperty
from kivy.uix.boxlayout import BoxLayout
from kivy.uix.widget import Widget


class Selective(BoxLayout):
    """Lays out only those of its children whose `shown` is not False.

    A widget shrunk to nothing would still take its spacing, and its children would still take taps.
    """

    shown = BooleanProperty(True)

    def on_kv_post(self, base_widget: Widget) -> None:
        self._candidates = self.children[::-1]
        for child in self._candidates:
            if child.property("shown", quiet=True):
                child.bind(shown=self._select)
        self._select()

    def _select(self, *change: Any) -> None:
        self.clear_widgets()
        for child in self._candidates:
            # Once one layout gives a class the property, its other instances have it too, as None.
            if getattr(child, "shown", None) is not False:
                self.add_widget(child)
