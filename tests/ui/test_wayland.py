"""Windows on a private Weston. Its headless backend has no seat, so for a seat it runs inside Xvfb."""

import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.programs import environment, python, succeeded, vsgpy
from tests.ui.desktop import Desktop, eventually

PLAIN_DESKTOP = """
[shell]
panel-position=none
startup-animation=none
close-animation=none
locking=false

[input-method]
path=
"""

PLATFORM = """
import vsgpy as vsg

with vsg.Window(64, 64) as window, vsg.Viewer(vsg.CommandGraph(window, vsg.View(vsg.Group()))) as viewer:
    viewer.run(3)
    import glfw
    print({glfw.PLATFORM_WAYLAND: "wayland", glfw.PLATFORM_X11: "x11"}[glfw.get_platform()])
"""

ANIMATED = """
import os, sys, vsgpy as vsg
from tests.shapes import RED, quad

view = vsg.View(quad(RED), vsg.Camera.look_at((0, 0, 4), (0, 0, 0), fov_y=90))
try:
    with vsg.Window(200, 200, "模型" * 2000) as window, vsg.Viewer(vsg.CommandGraph(window, view)) as viewer:
        import glfw
        window.handlers.append(lambda event: glfw.iconify_window(window._handle))
        viewer.animations.append(lambda tick: print(window.starved, flush=True))
        viewer.run()
except KeyboardInterrupt:
    sys.exit("interrupted")
"""

PACED = """
import time, vsgpy as vsg

now = 1000.0

def sleep(seconds):
    global now
    now += seconds

time.monotonic, time.sleep = lambda: now, sleep
with vsg.Window(64, 64) as window, vsg.Viewer(vsg.CommandGraph(window, vsg.View(vsg.Group()))) as viewer:
    viewer.run(7)
    now += 5
    viewer.frame()
print(now - 1005)
"""


@contextmanager
def weston(backend, **variables):
    """The compositor's process, and the variables that lead to it."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own can be too long for a socket's name
        config, socket, log = (Path(folder, name) for name in ("weston.ini", "wayland-test", "log"))
        config.write_text(PLAIN_DESKTOP)
        # Weston 10 knows only these spellings, and later versions still accept them.
        options = [f"--backend={backend}-backend.so", "--use-pixman", "--width=640", "--height=480"]
        command = ["weston", *options, f"--config={config}", f"--socket={socket.name}", f"--log={log}"]
        variables = environment(XDG_RUNTIME_DIR=folder, **variables)
        with subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL) as process:
            try:
                eventually(lambda: socket.exists() or process.poll() is not None)
                assert process.poll() is None, log.read_text()
                yield process, {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": socket.name}
            finally:
                process.kill()


@pytest.fixture
def seated(display):
    # Weston passes on no clicks until the pointer has crossed into its window, so that must not open under it.
    Desktop(display).xdotool("mousemove", 1000, 800)
    with weston("x11", DISPLAY=display) as running:
        yield running


@pytest.fixture(scope="module")
def seatless():
    with weston("headless") as (_, variables):
        yield variables


@contextmanager
def animating(desktop, log):
    """A program that draws without end, and a function that gives a word for each of its frames so far."""
    with log.open("w") as output, desktop.running(ANIMATED, stdout=output) as process:
        left, top, right, bottom = eventually(desktop.red_box)
        assert (right - left, bottom - top) == (50, 50)
        yield process, lambda: log.read_text().split()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("interrupted\n", 1)


def test_a_minimised_window_goes_on_and_hears_ctrl_c(display, seated, tmp_path):
    desktop = Desktop(display, seated[1])
    with animating(desktop, tmp_path / "frames") as (process, frames):
        desktop.xdotool("mousemove", *desktop.red_box()[:2], "click", 1)
        eventually(lambda: not desktop.red_box())
        drawn = len(frames())
        eventually(lambda: len(frames()) > drawn + 20)
        interrupt(process)


def test_frames_are_dropped_while_the_compositor_keeps_every_image(display, seated, tmp_path):
    compositor, variables = seated
    with animating(Desktop(display, variables), tmp_path / "frames") as (process, frames):
        compositor.send_signal(signal.SIGSTOP)
        eventually(lambda: frames()[-10:] == ["True"] * 10)
        compositor.send_signal(signal.SIGCONT)
        eventually(lambda: frames()[-10:] == ["False"] * 10)
        compositor.send_signal(signal.SIGSTOP)
        eventually(lambda: frames()[-1] == "True")
        interrupt(process)


def test_frames_keep_to_the_refresh_rate_and_one_after_a_pause_does_not_wait(seated):
    assert float(succeeded(python("-c", PACED, **seated[1]))) == pytest.approx(6 / 60, rel=0.01)


@pytest.mark.parametrize(
    ("session", "x11", "wayland", "expected"),
    [
        (None, "unset", "up", "wayland"),
        ("x11", "down", "up", "wayland"),
        ("wayland", "up", "up", "wayland"),
        (None, "up", "up", "x11"),
        ("wayland", "up", "down", "x11"),
        ("wayland", "up", "seatless", "x11"),
    ],
)
def test_the_window_opens_on_a_display_that_works(
    display, seated, seatless, tmp_path, session, x11, wayland, expected
):
    variables = {"up": seated[1], "seatless": seatless, "down": seatless | {"WAYLAND_DISPLAY": "gone"}}[
        wayland
    ]
    name = {"up": display, "down": "not a display", "unset": None}[x11]
    output = succeeded(python("-c", PLATFORM, DISPLAY=name, XDG_SESSION_TYPE=session, **variables))
    assert output == f"{expected}\n"


def test_doctor_and_view_need_only_wayland_display(seated, tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert "Window      can open" in succeeded(vsgpy("doctor", **seated[1]))
    succeeded(vsgpy("view", tmp_path / "a.obj", "--frames", 3, "--size", "64x64", **seated[1]))


@pytest.mark.parametrize("session", [None, "wayland"])
def test_doctor_reports_on_a_compositor_with_no_seat(seatless, session):
    report = succeeded(vsgpy("doctor", XDG_SESSION_TYPE=session, **seatless))
    assert "Rendering   works" in report
    needs_seat = succeeded(python("-c", "import glfw; print(glfw.get_version() < (3, 5))")) == "True\n"
    assert ("cannot open: the Wayland compositor has no seat" if needs_seat else "can open") in report
