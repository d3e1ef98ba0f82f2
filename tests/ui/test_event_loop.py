"""Frames and interruptions inside GLFW's callbacks.

Windows and macOS keep the event loop while a window's edge is dragged. Here a stand-in for `poll_events` keeps
it, and calls the refresh callback as they do.
"""

import pytest

from tests.programs import python, succeeded

HELD = """
import signal, sys, glfw, vsgpy as vsg
from tests.shapes import RED, quad
from vsgpy.schedule import System

window = vsg.Window(64, 64)
viewer = vsg.Viewer(vsg.CommandGraph(window, vsg.View(quad(RED))))
viewer.run(3)
refresh = glfw.set_window_refresh_callback(window._handle, None)
glfw.set_window_refresh_callback(window._handle, refresh)
poll, drawn = glfw.poll_events, []

def note(tick):
    drawn.append((*window.size, viewer.stats.triangles))

def resize(width):
    glfw.set_window_size(window._handle, width, 64)
    refresh(window._handle)

def drag():
    glfw.poll_events = poll
    for width in 80, 96, 112:
        resize(width)
    window.should_close = True

viewer.add_system(System("note", reads=[window], run=note, passive=True), None)
"""


def run(display, program):
    return succeeded(python("-c", HELD + program, DISPLAY=display)).strip()


@pytest.mark.parametrize(
    "loop", ["viewer.run()", "viewer.animations.append(id); viewer.run()", "viewer.frame()"]
)
def test_each_step_of_a_resize_is_drawn_while_the_event_loop_is_held(display, loop):
    drawn = run(display, f"glfw.poll_events = drag\n{loop}\nprint(drawn)")
    assert drawn == "[(80, 64, 2), (96, 64, 2), (112, 64, 2)]"


def test_a_refresh_never_starts_a_frame_inside_another(display):
    program = """
viewer.add_system(System("resize", run=lambda tick: resize(window.size[0] + 1)))
viewer.frame()
glfw.poll_events = drag
viewer.frame()
print([width for width, *_ in drawn])
"""
    assert run(display, program) == "[65, 66, 67, 68]"  # one frame, and one for each step of the drag


@pytest.mark.parametrize("failure", ["KeyboardInterrupt", "ZeroDivisionError"])
def test_a_failure_in_the_frame_of_a_resize_reaches_the_caller(display, failure):
    program = f"""
def fail(tick):
    drawn.append("failed")
    raise {failure}

viewer.animations.append(fail)
glfw.poll_events = drag
try:
    viewer.run()
except {failure}:
    print(drawn)
"""
    assert run(display, program) == "['failed']"


def test_the_frame_of_a_resize_may_close_another_window(display):
    program = """
other, destroy = vsg.Window(32, 32, device=window.device), glfw.destroy_window
glfw.destroy_window = lambda handle: drawn.append("destroyed") or destroy(handle)
viewer.animations.append(lambda tick: other.close())
glfw.poll_events = drag
viewer.run()
print(drawn[3:])
"""
    assert run(display, program) == "['destroyed']"


def test_ctrl_c_during_a_callback_is_not_lost(display):
    program = """
glfw.set_window_size_callback(window._handle, lambda *_: signal.raise_signal(signal.SIGINT))
glfw.set_window_size(window._handle, 80, 64)
try:
    viewer.run(100)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run(display, program) == "interrupted"


@pytest.mark.parametrize(("seconds", "finished"), [(0, 1), (1000, 0)])
def test_ctrl_c_waits_for_the_end_of_a_frame_unless_it_is_stuck(display, seconds, finished):
    program = f"""
import time
from vsgpy.app import interrupts

if not {seconds}:
    interrupts._GRACE_SECONDS = 1000  # however slow this machine is
viewer.animations += [lambda tick: signal.raise_signal(signal.SIGINT), lambda tick: time.sleep({seconds})]
try:
    viewer.run()
except KeyboardInterrupt:
    print(len(drawn), signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert run(display, program) == f"{finished} True"
