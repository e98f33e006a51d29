"""A virtual display, and a user's eyes and fingers on the app's window in it."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PATIENCE = 60
TOOLS = ("Xvfb", "xdotool", "xclip")


@contextmanager
def virtual_display(size="500x900"):
    """Xvfb picks a free display itself, so several can run at once."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class AppWindow:
    def __init__(self, display, home, *arguments, program="probe", environment=()):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("XDG", "KIVY"))
        }
        self._environment = inherited | {
            "DISPLAY": display,
            "SDL_VIDEODRIVER": "x11",
            "MESA_SHADER_CACHE_DIR": str(home.parent / "shaders"),
            "HOME": str(home),
            "TMPDIR": str(home),
            "KCFG_GRAPHICS_POSITION": "custom",  # at the top left, so that the screen's pixels are its own
            "KCFG_GRAPHICS_MAXFPS": "200",
            "LP_NUM_THREADS": "0",
            "KCFG_GRAPHICS_MULTISAMPLES": "0",
            **dict(environment),
        }
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name(f"{program}.py"), *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=home,
            env=self._environment,
            text=True,
        )

    def __enter__(self):
        try:
            self.settle()
            self.id = self._x("search", "--sync", "--onlyvisible", "--pid", self.process.pid).split()[-1]
            self._x("windowfocus", "--sync", self.id)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.terminate()
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()

    def query(self, question, argument=None):
        print(json.dumps([question, argument]), file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the window is frozen"
        reply = self.process.stdout.readline()
        assert reply, "the app has crashed"
        return json.loads(reply)

    def settle(self, busy=False):
        """Waits until the screen stops changing and, unless `busy`, no work is under way."""

        def steady():
            first, _, last = (self.query("look") for _ in range(3))
            unfinished = last["pressed"] or (last["busy"] and not busy)
            return first == last and not unfinished and last["items"]

        return self.until(steady, "a steady screen")

    def texts(self):
        """From top to bottom."""
        return [item["text"] for item in self.settle()]

    def see(self, text, busy=False):
        """Waits for the topmost text that is `text` or, failing that, holds it."""

        def find():
            items = self.settle(busy)
            exact = [item for item in items if item["text"] == text]
            return next(iter(exact or [item for item in items if text in item["text"]]), None)

        return self.until(find, repr(text))

    def tap(self, text, busy=False):
        item = self.see(text, busy)
        assert item["enabled"], f"{text!r} is disabled"
        self._x("mousemove", item["x"], item["y"], "click", "--delay", 0, 1)
        self.settle(busy=True)

    def type(self, text):
        self.tap("<field>")
        self._x("type", "--delay", 5, "--", text)
        self.see(f"<field>{text}")

    def key(self, name):
        self._x("key", name)

    def copy(self, text):
        command = ["xclip", "-selection", "clipboard"]  # It stays until the display ends.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(command, input=text.encode(), env=self._environment, check=True, **quiet)

    def drag(self, text, right, down):
        item = self.see(text)
        self._x("mousemove", item["x"], item["y"], "mousedown", 1)
        self.settle()
        self._x("mousemove", item["x"] + right, item["y"] + down)
        self.settle()
        self._x("mouseup", 1)

    def wheel(self, text, clicks):
        """Positive is away from the user."""
        item = self.see(text)
        button = 4 if clicks > 0 else 5
        self._x("mousemove", item["x"], item["y"], "click", "--repeat", abs(clicks), "--delay", 20, button)
        self.settle()

    def close(self):
        """As the window's own close button does."""
        self.query("close")
        return self.process.wait(PATIENCE)

    def resize(self, width, height):
        self._x("windowsize", "--sync", self.id, width, height)
        self.settle()

    def until(self, find, what):
        deadline = time.monotonic() + PATIENCE
        while not (found := find()):
            if time.monotonic() > deadline:
                shown = [item["text"] for item in self.query("look")["items"]]
                raise AssertionError(f"Waited for {what}, but the window shows {shown}")
        return found

    def _x(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self._environment, text=True, timeout=PATIENCE)
