"""Runs the app in a window on a desktop."""

import logging
import os
import sys

from kivy import kivy_options
from kivy.config import Config

from hushmove import HushmoveError
from hushmove_app.host import Host

PHONE = (390, 780)
WATCH = (198, 242)


def run(host: Host, size: tuple[int, int]) -> None:
    # Kivy warns of every optional provider that it tries and does not find.
    logging.getLogger("kivy").addHandler(logging.NullHandler())
    if sys.platform == "linux":
        # With no display, SDL would fall back to a window that nobody can see, and Kivy to a bare X11 one.
        os.environ.setdefault("SDL_VIDEODRIVER", "x11,wayland")
        kivy_options["window"] = ("sdl2",)
    Config.setall("graphics", {"width": size[0], "height": size[1]})
    Config.setall("graphics", {"minimum_width": 180, "minimum_height": 180})
    Config.set("kivy", "exit_on_escape", 0)
    # By default a touchpad acts as a touch screen, and a right click leaves a red dot.
    Config.remove_section("input")
    Config.add_section("input")
    Config.set("input", "mouse", "mouse,disable_multitouch")

    from kivy.core.window import Window  # Importing it opens the window.

    if Window is None:
        raise HushmoveError("No window could be opened. The app needs a display with OpenGL 2.")

    from hushmove_app.app import HushmoveApp

    app = HushmoveApp(host)
    try:
        app.run()
    finally:
        app.session.close()
