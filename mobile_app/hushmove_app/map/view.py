"""The map as a widget: what is on it, and panning and zooming."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from kivy.clock import Clock
from kivy.metrics import dp
from kivy.uix.stencilview import StencilView

from hushmove import Catalogue, Place
from hushmove_app.map import drawing
from hushmove_app.map.viewport import EQUATOR, Points, Viewport, offsets, project, spread
from hushmove_app.places import one_line

MOST_CAPTIONS = 40
SAME_TOWN = 60_000 / EQUATOR
WHEEL = {"scrolldown": 1.25, "scrollup": 0.8}


def locate(places: Sequence[Place]) -> tuple[list[int], Points]:
    """The indices and map positions of those places that have a position."""
    known = [index for index, place in enumerate(places) if place.lat is not None]
    positions = np.array([(places[index].lat, places[index].lon) for index in known]).reshape(-1, 2)
    return known, project(*positions.T)


class MapView(StencilView):
    def __init__(self, **properties: Any) -> None:
        super().__init__(**properties)
        self.viewport = Viewport()
        self._catalogue = Catalogue()
        self._rows = np.zeros(0, np.intp)
        self._city = self._trail = self._guesses = np.zeros((0, 2))
        self._numbers: list[int] = []
        self._touches: list[Any] = []
        self._moved = False
        self._redraw = Clock.create_trigger(self._draw, -1)
        self.bind(pos=self._redraw, size=self._redraw)

    @property
    def empty(self) -> bool:
        return not (len(self._city) or len(self._trail) or len(self._guesses))

    def show(self, catalogue: Catalogue, trail: Sequence[Place], guesses: Sequence[Place]) -> None:
        if catalogue is not self._catalogue:
            # In a fixed random order, the first few thousand in view are a fair and steady sample.
            self._rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(catalogue.lat)))
            self._catalogue = catalogue
            self._city = project(catalogue.lat[self._rows], catalogue.lon[self._rows])
        before = self._trail, self._guesses
        _, self._trail = locate(trail)
        ranks, self._guesses = locate(guesses)
        self._numbers = [rank + 1 for rank in ranks]
        if not all(map(np.array_equal, before, (self._trail, self._guesses))):
            self._moved = False
        self._redraw()

    def recentre(self) -> None:
        self._moved = False
        self._redraw()

    def look_at(self, number: int) -> None:
        if number in self._numbers:
            self.viewport.fit(self._guesses[[self._numbers.index(number)]], self.size, least_metres=700)
            self._steer()

    def zoom(self, factor: float, about: Any = None) -> None:
        self.viewport.zoom(factor, np.subtract(self.center if about is None else about, self.center))
        self._steer()

    def on_touch_down(self, touch: Any) -> bool:
        if not self.collide_point(*touch.pos):
            return False
        if touch.is_mouse_scrolling:
            self.zoom(WHEEL.get(touch.button, 1), touch.pos)
        elif touch.is_double_tap:
            self.zoom(2, touch.pos)
        else:
            touch.grab(self)
            self._touches.append(touch)
        return True

    def on_touch_move(self, touch: Any) -> bool:
        if touch.grab_current is not self:
            return False
        others = [other.pos for other in self._touches if other is not touch]
        if others:
            before, after = (np.hypot(*np.subtract(spot, others[0])) for spot in (touch.ppos, touch.pos))
            self.zoom(max(after, 1) / max(before, 1), others[0])
        else:
            self.viewport.pan(touch.dpos)
            self._steer()
        return True

    def on_touch_up(self, touch: Any) -> bool:
        if touch.grab_current is not self:
            return False
        touch.ungrab(self)
        self._touches.remove(touch)
        return True

    def _steer(self) -> None:
        self._moved = True
        self._redraw()

    def _fit(self) -> None:
        """Frames the latest visit, with the guesses or else the trail in its town; or the whole city."""
        marks = np.concatenate([self._trail[-1:], self._guesses if len(self._guesses) else self._trail])
        if len(marks):
            marks = marks[np.hypot(*offsets(marks, marks[0]).T) < SAME_TOWN]
        else:
            marks = self._city[0] + np.quantile(offsets(self._city, self._city[0]), [0.03, 0.97], axis=0)
        margins = np.minimum(dp(120), np.multiply(self.size, 0.35))
        self.viewport.fit(marks, self.size - margins, least_metres=800)

    def _draw(self, *elapsed: Any) -> None:
        self.canvas.clear()
        if self.empty or min(self.size) < 1:
            return
        if not self._moved:
            self._fit()
        city, trail, guesses = (
            self.viewport.pixels(marks) for marks in (self._city, self._trail, self._guesses)
        )
        inside = (np.abs(city[:, 0]) < self.width / 2 + dp(28)) & (
            np.abs(city[:, 1]) < self.height / 2 + dp(28)
        )
        visible = np.flatnonzero(inside)
        city, trail, guesses = city[visible] + self.center, trail + self.center, guesses + self.center
        diameter = dp(26) if self.width >= dp(300) else dp(19)
        heads = spread(guesses, trail[-1:], diameter + dp(1))
        corner = self.x + diameter * 0.6, self.y + diameter * 0.5
        with self.canvas:
            drawing.city(city, self.width * self.height)
            drawing.trail(trail)
            if len(visible) <= MOST_CAPTIONS:
                places = [self._catalogue[int(row)] for row in self._rows[visible]]
                names = [one_line(place.name or "") or one_line(place.id) for place in places]
                drawing.captions(city, names, np.concatenate([heads, trail[-1:], [np.add(corner, dp(14))]]))
            drawing.pins(guesses, heads, self._numbers, diameter)
            drawing.scale_bar(*corner, self.width / 4, self.viewport.metres_per_pixel)
