"""A real window under Xvfb, driven with xdotool."""

import os
import signal

import numpy as np
import pytest
from PIL import Image

from tests.programs import python, succeeded
from tests.ui.desktop import TOOLBAR, Desktop, eventually

SQUARE = """
import vsgpy as vsg
from tests.shapes import RED, quad
from vsgpy.ui.session import Session
from vsgpy.schedule import System

camera = vsg.Camera.look_at((0, 0, 4), (0, 0, 0), fov_y=90)
with vsg.Window(400, 400) as window, Session(window, quad(RED), camera, name="square") as session:
    session.viewer.add_system(System("count", run=lambda tick: print(tick.frame, flush=True), passive=True))
    session.run()
"""

TERRAIN = """
import os, sys, numpy as np, vsgpy as vsg
from tests.shapes import RED, quad

class Survey:
    def describe(self, point):
        return "E {:.1f} N {:.1f} H {:.1f}".format(*point + (500, 7000, 30))

    def up_at(self, point):
        return np.array([0.0, 0, 1])

os.chdir(sys.argv[1])
model = vsg.Model([quad(RED)], name="survey")
model.up, model.georeference = (0, 0, 1), Survey()
vsg.show(model, vsg.Camera.look_at((0, 0, 4), (0, 0, 0), fov_y=90), size=(400, 400))
"""

DROP = """
import os, sys, glfw, vsgpy as vsg
from vsgpy.ui.session import Session

with vsg.Window(64, 64) as window, Session(window) as session:
    poll, drop = glfw.poll_events, glfw.set_drop_callback(window._handle, None)

    def poll_with_drop():
        glfw.poll_events = poll
        drop(window._handle, len(sys.argv) - 1, list(map(os.fsencode, sys.argv[1:])))

    glfw.poll_events = poll_with_drop
    session.run(until=lambda: "1 triangles" in window.title and session.opener.progress is None)
    session.run(1)
    print(window.title)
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

DROPPING_FOR_F9 = """
from vsgpy.ui.input import Input

press = Input.press_key
Input.press_key = lambda self, key, *rest: self.drop([{path!r}]) if key == "f9" else press(self, key, *rest)
"""

RED_READER = """
import sys, vsgpy as vsg
from tests.shapes import RED, quad
from vsgpy.cli import main

vsg.register_reader(".red", lambda source: quad(RED))
main(["view", *sys.argv[1:]])
"""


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


def test_the_wheel_zooms_towards_the_cursor_and_a_double_click_centres(desktop):
    with desktop.running(SQUARE) as process:
        desktop.window("square")
        desktop.expect((150, 150, 250, 250))
        desktop.xdotool("mousemove", 230, 170, "click", "--repeat", 2, "--delay", 0, 1)
        desktop.expect((120, 180, 220, 280))
        desktop.xdotool("mousemove", 121, 279, "click", "--repeat", 4, "--delay", 0, 4)
        eventually(lambda: np.allclose(desktop.red_box(), (119, 114, 286, 281), atol=1))
        desktop.escape(process)


def test_the_title_counts_the_scene_and_the_guides_leave_its_framing_alone(desktop):
    with desktop.running(SQUARE) as process:
        window = desktop.window(r"^square - 2 triangles, [0-9.]+ ms, [0-9.]+ MiB$")
        desktop.expect((150, 150, 250, 250))
        desktop.xdotool("key", "f")
        framed = eventually(lambda: (box := desktop.red_box()) != (150, 150, 250, 250) and box)
        plain = desktop.pixels()

        desktop.xdotool("key", "g")
        eventually(lambda: (desktop.pixels()[TOOLBAR:140, 300:, 2] > 240).any())  # the blue axis
        assert (desktop.pixels()[250:350, :40] != plain[250:350, :40]).any()  # the grid
        assert desktop.red_box()[:3] == framed[:3]
        desktop.xdotool("key", "h")
        eventually(lambda: (desktop.pixels()[10:250, 10:280] > 200).all(axis=2).sum() > 300)  # white letters
        assert " 2 triangles" in desktop.xdotool("getwindowname", window)

        desktop.xdotool("key", "h", "g", "w")
        eventually(lambda: 0 < (desktop.pixels()[..., 0] > 150).sum() < 0.1 * (plain[..., 0] > 150).sum())
        desktop.xdotool("key", "w")
        eventually(lambda: (desktop.pixels()[:350] == plain[:350]).all())
        desktop.escape(process)


def test_terrain_pans_prints_clicks_and_saves_screenshots(desktop, tmp_path):
    log, kept = tmp_path / "log", tmp_path / "vsgpy-001.png"
    kept.write_text("mine")
    with log.open("w") as output, desktop.running(TERRAIN, tmp_path, stdout=output) as process:
        desktop.window("^survey")
        desktop.expect((150, 150, 250, 250))
        desktop.drag(1, 40, -20)
        desktop.expect((190, 130, 290, 230))
        desktop.xdotool("mousemove", 265, 155, "click", 1, "key", "s")
        eventually(lambda: "Saved" in log.read_text())
        desktop.escape(process)
    assert log.read_text() == "E 500.5 N 7000.5 H 30.0\nSaved vsgpy-002.png\n" and kept.read_text() == "mine"
    with Image.open(tmp_path / "vsgpy-002.png") as picture:
        assert picture.getchannel("R").point(lambda red: red == 255).getbbox() == (190, 130, 290, 230)


def test_dropped_files_reach_the_scene(display, tmp_path):
    (tmp_path / "good.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    result = python("-c", DROP, tmp_path / "gone.obj", tmp_path / "good.obj", DISPLAY=display)
    assert result.returncode == 0 and result.stdout.startswith("good.obj - 1 triangles")
    assert result.stderr.count("\n") == 1 and "gone.obj" in result.stderr


def test_a_dropped_file_need_not_have_a_valid_name(display, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.obj")
    path.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert succeeded(python("-c", DROP, path, DISPLAY=display)).startswith("caf\\udce9.obj - 1 triangles")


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
        desktop.xdotool("mousemove", 100, 300, "sleep", 0.5, "mousemove", 90, 90, "sleep", 0.5)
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


def test_view_cuts_its_files_and_draws_their_edges(desktop, tmp_path):
    (tmp_path / "square.red").write_text("x")
    options = "--size", "400x400", "--clip", "y=0", "--edges"
    with desktop.running(RED_READER, tmp_path / "square.red", *options) as process:
        desktop.window("^square.red")
        desktop.xdotool("key", "o", "1")
        eventually(lambda: (box := desktop.red_box()) and box[1] == 200)
        edged = desktop.red_box()
        desktop.xdotool("key", "k")
        eventually(lambda: (box := desktop.red_box())[1] == 200 and box[2] - box[0] > edged[2] - edged[0])
        desktop.escape(process)
    result = python("-c", RED_READER, tmp_path / "square.red", *["--clip", "y=0"] * 6)
    assert result.returncode == 2 and "at most 5 times" in result.stderr


def test_view_cuts_the_files_that_are_dropped_later(desktop, tmp_path):
    (tmp_path / "first.obj").write_text("v 0 0 0\nv 0.1 -1 0\nv 0 -1 0\nf 1 3 2\n")
    (tmp_path / "square.red").write_text("x")
    program = DROPPING_FOR_F9.format(path=str(tmp_path / "square.red")) + RED_READER
    with desktop.running(program, tmp_path / "first.obj", "--size", "400x400", "--clip", "y=0") as process:
        desktop.window("^first.obj")
        desktop.xdotool("key", "F9")
        eventually(desktop.red_box)
        desktop.xdotool("key", "o", "1")
        eventually(lambda: (box := desktop.red_box()) and box[1] == 200)
        desktop.escape(process)
