"""Measuring, cutting and walking in a real window, with xdotool's mouse and keys."""

import re

import numpy as np
import pytest
from PIL import ImageGrab

import vsgpy as vsg
from tests.ui.desktop import Desktop, eventually
from vsgpy.ui.tools.section import CAP_COLOR

SIZE = (800, 600)
CAMERA = vsg.Camera.look_at((6, 7, 11), (0, 1, 0))
PROGRAM = f"""
import vsgpy as vsg
from tests.shapes import box, unlit
from vsgpy.ui.session import Session

floor, hut = box((-4, -0.2, -4), (4, 0, 4), unlit((0, 0, 1))), box((1, 0, -1), (3.345, 3, 1), unlit((0, 1, 0)))
camera = vsg.Camera.look_at((6, 7, 11), (0, 1, 0))

def tell(event):
    if event == vsg.KeyPress("f9"):
        print("State", session.section.position, *session.view.camera.eye, session.walking.is_on, flush=True)

with vsg.Window{SIZE} as window, Session(window, vsg.Group([floor, hut]), camera, name="hut") as session:
    window.handlers.append(tell)
    session.run()
"""


def pixel_of(point, off=(0, 0)):
    return np.rint(CAMERA.project(point, SIZE) + off).astype(int).tolist()


def test_measure_an_edge_drag_a_section_and_walk(display, tmp_path):
    desktop, log = Desktop(display), tmp_path / "log"

    def shows(point, color):
        pixel = ImageGrab.grab(xdisplay=display).getpixel(tuple(pixel_of(point)))
        return np.abs(np.multiply(color, 255) - pixel[:3]).max() <= 20  # a cap is lit

    def state():
        count = log.read_text().count("State")
        desktop.xdotool("key", "F9")
        line = eventually(lambda: re.findall(r"State (.*)\n", log.read_text())[count:])[0]
        *numbers, is_walking = line.split()
        return float(numbers[0]), np.array(numbers[1:], float), is_walking == "True"

    with log.open("w") as output, desktop.running(PROGRAM, stdout=output) as process:
        desktop.window("hut")
        eventually(lambda: shows((2, 3, 0), (0, 1, 0)))

        desktop.xdotool("mousemove", 700, 500, "key", "m")
        for corner, off in (
            ((1, 3, -1), (-3, -3)),
            ((3.345, 3, -1), (4, -2)),
        ):  # both are outside the silhouette
            desktop.xdotool("mousemove", *pixel_of(corner, off), "click", 1)
        (length,) = eventually(lambda: re.findall(r"Distance ([\d.]+)\n", log.read_text()))
        assert float(length) == pytest.approx(2.345, rel=0.001)

        desktop.xdotool("key", "Delete", "m", "x")
        eventually(lambda: shows((2.8, 1.4, -0.5), CAP_COLOR))
        desktop.xdotool("mousemove", *pixel_of((0, 1.4, 0)), "mousedown", 1)
        desktop.xdotool(
            "mousemove", *pixel_of((0, 0.9, 0)), "mousemove", *pixel_of((0, 0.4, 0)), "mouseup", 1
        )
        eventually(lambda: shows((2.8, 0.4, 0.5), CAP_COLOR) and shows((2.8, 1.4, -0.5), (0, 0, 1)))
        position, eye, _ = state()
        assert position == pytest.approx(0.4, abs=0.03) and eye.tolist() == [6, 7, 11]

        desktop.xdotool("mousemove", *pixel_of((0, 0, 3)), "key", "Tab")
        _, start, is_walking = state()
        assert is_walking and start == pytest.approx((0, 1.7, 3), abs=0.05)
        desktop.xdotool("keydown", "w")
        eventually(lambda: state()[1][2] < 2)
        desktop.xdotool("keyup", "w", "key", "Escape")
        _, eye, is_walking = state()
        assert not is_walking and eye[1] == pytest.approx(1.7, abs=1e-3)
        desktop.escape(process)
