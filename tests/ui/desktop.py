"""Looking at a private X display, and driving it with xdotool."""

import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

from tests.programs import ROOT, environment

TOOLBAR = 64  # the rows of pixels that it may take, on two lines


def eventually(look):
    """What `look` returns, once that is truthy."""
    deadline = time.monotonic() + 60
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen


class Desktop:
    """An X display. Programs run on it, unless `variables` sends them elsewhere."""

    def __init__(self, display, variables=None):
        self.display = display
        self.variables = variables or {"DISPLAY": display}

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=environment(DISPLAY=self.display), capture_output=True, text=True
        ).stdout

    def window(self, title):
        window = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", title).split())[0]
        self.xdotool("windowmove", window, 0, 0, "windowfocus", "--sync", window)
        return window

    def pixels(self):
        return np.asarray(ImageGrab.grab((0, 0, 400, 400), xdisplay=self.display))

    def red_box(self):
        """(left, top, right, bottom) of the pure red on screen."""
        rows, columns = np.nonzero(
            (np.asarray(ImageGrab.grab(xdisplay=self.display)) == (255, 0, 0)).all(axis=2)
        )
        return len(rows) and (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)

    def expect(self, box):
        eventually(lambda: self.red_box() == box)

    def drag(self, button, dx, dy):
        self.xdotool(
            "mousemove", 200, 200, "mousedown", button, "mousemove_relative", "--", dx, dy, "mouseup", button
        )

    @contextmanager
    def running(self, program, *arguments, stdout=subprocess.DEVNULL):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        options = {"env": environment(**self.variables), "stdout": stdout, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def escape(self, process):
        self.xdotool("key", "Escape")
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
