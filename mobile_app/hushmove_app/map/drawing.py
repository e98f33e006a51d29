"""Marks on the map. Each function adds to the canvas in use, and takes positions in pixels."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from kivy.core.text import Label as CoreLabel
from kivy.graphics import Color, Mesh, Rectangle, SmoothLine
from kivy.graphics.texture import Texture
from kivy.metrics import dp, sp

from hushmove_app.map.viewport import Points, round_length
from hushmove_app.ui import theme

MOST_DOTS = 6000
"""One mesh draws them all, and its indices have 16 bits."""

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
TRIANGLES = (np.arange(MOST_DOTS)[:, None] * 4 + [0, 1, 2, 2, 3, 0]).astype(np.uint16).ravel()


@cache
def disc(blur: float) -> Any:
    """A white disc whose edge fades over `blur` of its radius."""
    across = np.linspace(-1, 1, 64)
    pixels = np.full((64, 64, 4), 255, np.uint8)
    pixels[..., 3] = 255 * np.clip((1 - np.hypot(across, across[:, None])) / blur, 0, 1) ** 2

    def fill(texture: Any) -> None:
        texture.blit_buffer(pixels.tobytes(), colorfmt="rgba")

    texture = Texture.create(size=(64, 64), mipmap=True)
    texture.min_filter = "linear_mipmap_linear"
    texture.add_reload_observer(fill)  # A phone may drop textures while the app is paused.
    fill(texture)
    return texture


@lru_cache(maxsize=200)
def lettering(text: str, size: float, bold: bool) -> Any:
    label = CoreLabel(text=text, font_size=size, bold=bold, font_name=theme.font_for(text))
    label.refresh()
    return label


def dots(spots: Points, diameter: float, colour: theme.Colour, blur: float = 0.08) -> None:
    if len(spots):
        vertices = np.empty((len(spots), 4, 4), np.float32)
        vertices[..., :2] = spots[:, None] + (CORNERS - 0.5) * diameter
        vertices[..., 2:] = CORNERS
        Color(*colour)
        Mesh(
            vertices=vertices.ravel(),
            indices=TRIANGLES[: 6 * len(spots)],
            mode="triangles",
            texture=disc(blur),
        )


def text(words: str, spot: Any, size: float, colour: theme.Colour, bold: bool = False) -> None:
    texture = lettering(words, size, bold).texture
    Color(*colour)
    corner = round(spot[0] - texture.width / 2), round(spot[1] - texture.height / 2)
    Rectangle(texture=texture, pos=corner, size=texture.size)


def stroke(spots: Any, width: float, colour: theme.Colour) -> None:
    if np.ptp(spots, axis=0).max() >= 1:  # Kivy cannot find the direction of a line with no length.
        Color(*colour)
        SmoothLine(points=np.ravel(spots).tolist(), width=width)


def city(spots: Points, area: float) -> None:
    """Places as dots on a glow, so that streets and districts show. The more there are, the smaller."""
    room = min(MOST_DOTS, int(area / dp(5.5) ** 2) + 1)
    shown = spots[:room]
    dots(shown[: room // 12], dp(64), theme.faded(theme.CITY, 0.1), blur=1)
    dots(shown, dp(6 - 3.8 * (len(shown) / room) ** 0.3), theme.faded(theme.CITY, 0.85))


def captions(spots: Points, names: list[str], avoid: Points) -> None:
    """A name under each spot where there is room."""
    taken = [(spot, np.array([dp(30), dp(30)])) for spot in avoid]
    for spot, name in zip(spots, names, strict=True):
        short = name if len(name) <= 24 else f"{name[:23]}…"
        size = np.add(lettering(short, sp(10.5), False).texture.size, dp(4))
        for middle in (spot - [0, dp(11)], spot - [0, dp(16) + size[1] / 2]):  # the lower clears a pin
            if all((np.abs(middle - other) * 2 > size + extent).any() for other, extent in taken):
                taken.append((middle, size))
                text(short, middle, sp(10.5), theme.MUTED)
                break


def trail(spots: Points) -> None:
    """Visits, oldest first and faintest."""
    for index in range(1, len(spots)):
        colour = theme.faded(theme.AMBER, 0.15 + 0.75 * (index / (len(spots) - 1)) ** 2)
        stroke(spots[index - 1 : index + 1], dp(1.3), colour)
    dots(spots, dp(12), theme.NIGHT)
    dots(spots, dp(8), theme.AMBER)
    dots(spots[-1:], dp(60), theme.faded(theme.AMBER, 0.6), blur=1)
    dots(spots[-1:], dp(19), theme.TEXT)
    dots(spots[-1:], dp(13), theme.AMBER)


def pins(spots: Points, heads: Points, numbers: list[int], diameter: float) -> None:
    """Numbered guesses. A head that made way for another is tied to its true spot."""
    for spot, head in zip(spots, heads, strict=True):
        stroke([spot, head], dp(1), theme.MINT)
    dots(spots, dp(6), theme.MINT)
    for head, number in zip(heads, numbers, strict=True):
        best = number == 1
        dots(head[None], diameter + dp(4), theme.NIGHT)
        dots(head[None], diameter, theme.MINT)
        if not best:
            dots(head[None], diameter - dp(3.5), theme.NIGHT)
        text(str(number), head, diameter * 0.52, theme.NIGHT if best else theme.MINT, bold=True)


def scale_bar(x: float, y: float, longest: float, metres_per_pixel: float) -> None:
    metres = round_length(longest * metres_per_pixel)
    length = metres / metres_per_pixel
    Color(*theme.MUTED)
    Rectangle(pos=(x, y), size=(length, dp(1)))
    words = f"{metres} m" if metres < 1000 else f"{metres // 1000:,} km"
    text(words, (x + length / 2, y + sp(8)), sp(10), theme.MUTED)
