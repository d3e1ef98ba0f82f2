"""The Qt widget, in other processes: under a real mouse on X, and with no display."""

import subprocess
from pathlib import Path

import pytest

from tests.programs import ROOT, python, succeeded
from tests.ui.desktop import Desktop, eventually

PROGRAM = """
from PySide6.QtWidgets import QApplication, QMainWindow

import vsgpy as vsg
from tests.shapes import FRONT, RED, quad
from vsgpy.qt import SceneWidget

application, window = QApplication([]), QMainWindow()
scene = quad(RED, (-0.2, -0.2, 0.2, 0.2), name="square")
with vsg.open_device() as device:
    widget = SceneWidget(scene, FRONT, device=device, on_key=lambda event: event.key == "q" and window.close())
    window.setCentralWidget(widget)
    window.setWindowTitle("in qt")
    window.resize(round(400 / window.devicePixelRatioF()), round(400 / window.devicePixelRatioF()))
    window.show()
    application.exec()
    print(device.allocation_count)
"""


@pytest.mark.parametrize("scale", [1, 1.25])
def test_it_is_dragged_and_resized(display, scale):
    desktop = Desktop(display, {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": scale})
    with desktop.running(PROGRAM, stdout=subprocess.PIPE) as process:
        window = desktop.window("in qt")
        desktop.expect((160, 160, 240, 240))
        desktop.drag(3, 40, 20)
        desktop.expect((200, 180, 280, 260))
        desktop.xdotool("key", "Escape", "windowsize", window, 1000, 600)
        desktop.expect((500, 270, 620, 390))
        desktop.drag(1, 120, 0)
        eventually(lambda: (box := desktop.red_box()) and box[2] - box[0] < 110 and box[3] - box[1] == 120)
        desktop.xdotool("key", "q")
        assert (*process.communicate(timeout=60), process.returncode) == ("0\n", "", 0)


def test_on_the_offscreen_platform():
    result = python("-m", "pytest", "-q", Path(__file__).with_name("offscreen.py"), cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_widget_that_is_left_open_is_freed_at_exit():
    program = """
import atexit
atexit.register(lambda: print(held > 0, device.allocation_count))
from PySide6.QtWidgets import QApplication
import vsgpy as vsg
from vsgpy.qt import SceneWidget

application, device = QApplication(["", "-platform", "offscreen"]), vsg.MockDevice()
widget = SceneWidget(device=device)
widget.show()
held = device.allocation_count
"""
    assert succeeded(python("-c", program)) == "True 0\n"


def test_what_is_missing_is_named():
    without_qt = python("-c", "import sys; sys.modules['PySide6'] = None; import vsgpy.qt")
    assert 'pip install "vsgpy[qt]"' in without_qt.stderr.splitlines()[-1]
    too_early = python("-c", "import vsgpy.qt; vsgpy.qt.SceneWidget()")
    assert "make a QApplication" in too_early.stderr.splitlines()[-1]
