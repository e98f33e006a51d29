"""Line icons, drawn on a grid of 24 with y upwards."""

import math
from typing import Any

from kivy.clock import Clock
from kivy.graphics import Color, SmoothLine
from kivy.properties import ColorProperty, StringProperty
from kivy.uix.widget import Widget

Stroke = list[float]


def arc(x: float, y: float, radius: float, start: int = 0, end: int = 360) -> Stroke:
    angles = [math.radians(degrees) for degrees in range(start, end + 1, 15)]
    return [value for a in angles for value in (x + radius * math.cos(a), y + radius * math.sin(a))]


ICONS: dict[str, list[Stroke]] = {
    "": [],
    "next": [[21, 21, 3, 13, 10.5, 10.5, 13, 3, 21, 21]],
    "check_in": [[12, 2, *arc(12, 14.5, 7.5, -30, 210), 12, 2], arc(12, 14.5, 2.5)],
    "history": [arc(12, 12, 9.5), [12, 17.5, 12, 12, 16, 9.5]],
    "privacy": [
        [12, 22, 20, 19, 20, 11, 17.5, 6, 12, 2, 6.5, 6, 4, 11, 4, 19, 12, 22],
        [8.5, 12, 11, 9.5, 15.5, 15],
    ],
    "settings": [
        [3, 17, 12, 17],
        arc(15, 17, 3),
        [18, 17, 21, 17],
        [3, 7, 6, 7],
        arc(9, 7, 3),
        [12, 7, 21, 7],
    ],
    "delete": [[4, 18, 20, 18], [9, 18, 9.5, 21, 14.5, 21, 15, 18], [6, 18, 7, 3, 17, 3, 18, 18]],
    "plus": [[5, 12, 19, 12], [12, 5, 12, 19]],
    "minus": [[5, 12, 19, 12]],
    "centre": [arc(12, 12, 6), [12, 18, 12, 22], [12, 2, 12, 6], [2, 12, 6, 12], [18, 12, 22, 12]],
    "map": [[3, 19, 9, 21, 15, 19, 21, 21, 21, 5, 15, 3, 9, 5, 3, 3, 3, 19], [9, 21, 9, 5], [15, 19, 15, 3]],
    "list": [[4, 18, 20, 18], [4, 12, 20, 12], [4, 6, 20, 6]],
    "open": [[9, 18, 15, 12, 9, 6]],
}


class Icon(Widget):
    name = StringProperty()
    color = ColorProperty()

    def __init__(self, **properties: Any) -> None:
        super().__init__(**properties)
        self._redraw = redraw = Clock.create_trigger(self._draw, -1)
        self.bind(pos=redraw, size=redraw, name=redraw, color=redraw)

    def _draw(self, elapsed: float) -> None:
        unit = min(self.size) / 24
        self.canvas.clear()
        with self.canvas:
            Color(*self.color)
            for stroke in ICONS[self.name] if unit > 0 else []:
                points = [self.center[axis % 2] + (value - 12) * unit for axis, value in enumerate(stroke)]
                SmoothLine(points=points, width=max(1.0, unit))
