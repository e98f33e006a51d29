"""Runs the app as a user would, and answers questions about its window on standard input and output.

Each question is a line of JSON. Taps and keys do not pass through here: they are real X events.
"""

import json
import sys
import threading
from functools import partial

import hushmove_app  # noqa: F401  (sets Kivy up before it is imported)

# isort: split
from kivy.clock import Clock

from hushmove_tools.cli import main


def visible(widget, window, clip):
    """What can be read or tapped under a widget: texts, and icons as <name>, with where they are."""
    from kivy.uix.stencilview import StencilView

    if widget.opacity == 0 or not (widget.width and widget.height):
        return
    x, y = widget.to_window(*widget.center)
    if isinstance(widget, StencilView):
        clip = (max(clip[0], y - widget.height / 2), min(clip[1], y + widget.height / 2))
    kind = type(widget).__name__
    text = getattr(widget, "text", "") if hasattr(widget, "font_name") else ""
    if kind == "Field":
        text = f"<field>{text}"
    elif kind in ("Icon", "MapView"):
        text = f"<{getattr(widget, 'name', 'the map')}>"
    if text and text != "<>" and clip[0] <= y <= clip[1]:
        yield {
            "text": text,
            "x": round(x),
            "y": round(window.height - y),
            "enabled": not widget.disabled,
            "markup": getattr(widget, "markup", False),
        }
    for child in widget.children:
        yield from visible(child, window, clip)


def answer(question, argument):
    from kivy.app import App
    from kivy.core.window import Window

    app = App.get_running_app()
    match question:
        case "look":
            found = visible(Window.children[0], Window, (0, Window.height))
            items = sorted(found, key=lambda item: (item["y"], item["x"]))
            # In a list, a button acts a moment after the finger lifts.
            pressed = any(getattr(widget, "state", "") == "down" for widget in Window.children[0].walk())
            return {"items": items, "busy": bool(app.session.tasks), "pressed": pressed}
        case "map":
            viewport = app.root.ids.pages.get_screen("next").ids.map.viewport
            return {"centre": viewport.centre.tolist(), "scale": viewport.scale}
        case "lifecycle":
            Window._event_filter(argument)  # what SDL calls on a phone
        case "close":
            app.stop()
    return None


def listen(answer):
    def reply(question, argument, elapsed=0):
        print(json.dumps(answer(question, argument)), flush=True)

    def serve():
        for line in sys.stdin:
            question, argument = json.loads(line)
            if question in ("look", "map", "close"):
                Clock.schedule_once(partial(reply, question, argument))
            else:
                reply(question, argument)  # As a phone would: Kivy's clock stands still in a pause.

    threading.Thread(target=serve, daemon=True).start()


if __name__ == "__main__":
    listen(answer)
    sys.exit(main(["app", *sys.argv[1:]]))
