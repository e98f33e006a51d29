"""Colours and fonts. Mint is the future (guesses, asking), amber the past (visits), lilac the demo."""

import re
from pathlib import Path

from kivy.utils import get_color_from_hex

Colour = list[float]

NIGHT: Colour = get_color_from_hex("#0D131E")
SURFACE: Colour = get_color_from_hex("#161F2E")
RAISED: Colour = get_color_from_hex("#243044")
TEXT: Colour = get_color_from_hex("#EDF2F9")
MUTED: Colour = get_color_from_hex("#97A6BD")
CITY: Colour = get_color_from_hex("#6482B4")
MINT: Colour = get_color_from_hex("#5FE3B6")
AMBER: Colour = get_color_from_hex("#FFBC6E")
CORAL: Colour = get_color_from_hex("#FF8D85")
LILAC: Colour = get_color_from_hex("#D3C8FF")
LILAC_SHADE: Colour = get_color_from_hex("#2B2650")

BEYOND_ROBOTO = re.compile("[^\x00-\u052f\u1ea0-\u1ef9\u2000-\u2044]")
EAST_ASIAN = re.compile("[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]")
EAST_ASIAN_FONTS = [
    path
    for path in (
        "/system/fonts/NotoSansCJK-Regular.ttc",
        "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
        "/usr/share/fonts/noto-cjk/NotoSansCJK-Regular.ttc",
        "/System/Library/Fonts/Hiragino Sans GB.ttc",
        "C:/Windows/Fonts/msyh.ttc",
    )
    if Path(path).exists()
]


def font_for(text: str) -> str:
    """Kivy draws a text in one font, with a box for each letter that the font lacks."""
    if EAST_ASIAN_FONTS and EAST_ASIAN.search(text):
        return EAST_ASIAN_FONTS[0]
    return "data/fonts/DejaVuSans.ttf" if BEYOND_ROBOTO.search(text) else "Roboto"


def faded(colour: Colour, opacity: float) -> Colour:
    return [*colour[:3], opacity]
