"""A real window under Xvfb, driven with xdotool."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from tests.programs import ROOT, environment, python, succeeded

SQUARE = """
import vsgpy as vsg
from tests.shapes import RED, quad
from vsgpy.app.show import orbit_viewer
from vsgpy.schedule import System

with orbit_viewer(vsg.View(quad(RED), vsg.Camera.look_at((0, 0, 4), (0, 0, 0), fov_y=90)), (400, 400), "square") as v:
    v.add_system(System("count", run=lambda tick: print(tick.frame, flush=True), passive=True))
    v.run()
"""

SLOW_READER = """
import pathlib, sys, time, vsgpy as vsg
from tests.shapes import RED, quad
from vsgpy.cli import main

def read(source):
    while not source.path.with_suffix(".go").exists():
        source.progress(0.25)
        time.sleep(0.01)
    return quad(RED)

vsg.register_reader(".slow", read)
main(["view", sys.argv[1], "--size", "300x300"])
"""


def eventually(look):
    """What `look` returns, once that is truthy."""
    deadline = time.monotonic() + 60
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen


class Desktop:
    def __init__(self, display):
        self.display = display

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=environment(DISPLAY=self.display), capture_output=True, text=True
        ).stdout

    def window(self, title):
        window = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", title).split())[0]
        self.xdotool("windowmove", window, 0, 0, "windowfocus", "--sync", window)
        return window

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
        options = {"env": environment(DISPLAY=self.display), "stdout": stdout, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def escape(self, process):
        self.xdotool("key", "Escape")
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


@pytest.fixture
def desktop(display):
    return Desktop(display)


def test_the_mouse_and_keys_move_the_picture(desktop):
    with desktop.running(SQUARE) as process:
        desktop.window("square")
        desktop.expect((150, 150, 250, 250))
        desktop.drag(2, 40, -20)
        desktop.expect((190, 130, 290, 230))
        desktop.xdotool("keydown", "shift")
        desktop.drag(1, -40, 20)
        desktop.xdotool("keyup", "shift")
        desktop.expect((150, 150, 250, 250))

        desktop.drag(1, 100, 0)  # 60 degrees, which about halves its width
        eventually(lambda: (box := desktop.red_box()) and 45 < box[2] - box[0] < 60)
        desktop.drag(1, -100, 0)
        desktop.expect((150, 150, 250, 250))

        desktop.xdotool("mousemove", 200, 200, "click", 4)
        eventually(lambda: (box := desktop.red_box()) and 110 < box[3] - box[1] < 120)
        desktop.xdotool("key", "Home")
        eventually(lambda: (box := desktop.red_box()) and box[3] - box[1] > 300)
        desktop.escape(process)


def test_a_resize_keeps_the_aspect(desktop):
    with desktop.running(SQUARE) as process:
        window = desktop.window("square")
        desktop.expect((150, 150, 250, 250))
        desktop.xdotool("windowsize", window, 800, 200)
        desktop.expect((375, 75, 425, 125))
        desktop.xdotool("windowsize", window, 300, 800)
        desktop.expect((50, 300, 250, 500))
        desktop.escape(process)


def test_a_still_scene_draws_no_frames_until_it_is_uncovered(desktop, tmp_path):
    log = tmp_path / "frames"

    def quiet():
        before = log.read_text()
        desktop.xdotool("mousemove", 10, 10, "sleep", 0.5, "mousemove", 90, 90, "sleep", 0.5)
        return log.read_text() == before

    with log.open("w") as output, desktop.running(SQUARE, stdout=output) as process:
        window = desktop.window("square")
        desktop.expect((150, 150, 250, 250))
        eventually(quiet)
        assert len(log.read_text().split()) < 10
        desktop.xdotool("windowunmap", "--sync", window, "windowmap", "--sync", window)
        desktop.window("square")
        desktop.expect((150, 150, 250, 250))
        desktop.escape(process)


@pytest.mark.parametrize("ending", ["finish", "escape", "interrupt"])
def test_view_opens_at_once_and_answers_while_it_loads(desktop, tmp_path, ending):
    model = tmp_path / "model.slow"
    model.write_text("x")
    with desktop.running(SLOW_READER, model) as process:
        desktop.window("Loading model.slow 25%")
        if ending == "finish":
            model.with_suffix(".go").touch()
            desktop.window("^model.slow")
            eventually(desktop.red_box)
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1].strip(), process.returncode) == ("Aborted!", 1)
        else:
            desktop.escape(process)


def test_a_window_that_is_never_closed_exits_cleanly(display):
    program = "import vsgpy as v; v.Viewer(v.CommandGraph(v.Window(64, 64), v.View(v.Group()))).run(3)"
    succeeded(python("-c", program, DISPLAY=display))
