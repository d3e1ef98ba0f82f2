"""Someone at a viewer that has no window: they see its pictures, read its panels, and use the mouse and the keys."""

from unittest.mock import patch

import numpy as np
from slimgui import imgui

import vsgpy as vsg
from tests.shapes import BLUE, GREEN, RED, as_bytes, quad
from vsgpy.ui.image_canvas import ImageCanvas
from vsgpy.ui.session import Session

SIZE = 600, 400
CAMERA = vsg.Camera.orthographic((0, 0, 10), (0, 0, 0), (0, 1, 0), 8)  # 50 pixels to a unit
NOTHING = 300, 330
SQUARE = 40 * 40


def square(color, **options):
    return quad(color, (-0.4, -0.4, 0.4, 0.4), **options)


def placed(node, x, name=""):
    return vsg.MatrixTransform(vsg.translate((x, 0, 0)), [node], name=name)


def cart():
    """Squares at 100, 150, 200 and 250 pixels from the left, halfway down."""
    wheel = square(RED)
    axle = vsg.Group([placed(wheel, -4, "left wheel"), placed(wheel, -3, "right wheel")], name="axle")
    return vsg.Group([axle, placed(square(GREEN, name="seat"), -2), placed(square(BLUE), -1)], name="cart")


class User:
    def __init__(self, owner, device, scene, camera=CAMERA, size=SIZE, scale=1, **options):
        self.pictures = 0
        self.canvas = owner.enter_context(ImageCanvas(*size, self._see, samples=1, device=device))
        self.canvas.pixel_scale, self.input = scale, self.canvas.input
        self.session = owner.enter_context(Session(self.canvas, scene, camera, **options))
        self.selection = self.session.selector.selection
        self.session.step()

    def wait(self):
        assert any(self.session.step() for _ in range(300)), "it never came to rest"

    def count(self, color):
        return int((self.picture[..., :3] == as_bytes(color)).all(axis=2).sum())

    def click(self, *place, shift=False, wait=True):
        """At a pixel, or on some text."""
        self.input.move(*(dict(self.read())[place[0]] if len(place) == 1 else place))
        self.input.press("left", shift)
        self.input.release("left")
        if wait:
            self.wait()
            self.input.move(*NOTHING)  # so that the next click is no double one
            self.input.press("right")
            self.input.release("right")
            self.wait()

    def press(self, *keys):
        for key in keys:
            self.input.press_key(key)
            if len(key) == 1:
                self.input.type_text(key)
            self.input.release_key(key)
        self.wait()

    def read(self):
        """The texts and the buttons that are in sight, with a pixel near the start of each."""
        seen = []

        def noting(draw):
            def note(*arguments):
                result = draw(*arguments)
                if imgui.is_item_visible():
                    seen.append(
                        (arguments[-1], np.add(imgui.get_item_rect_min(), 7) * self.session.gui.scale)
                    )
                return result

            return note

        names = "text", "text_disabled", "text_colored", "button"
        self.session.gui.layers.insert(0, seen.clear)
        with patch.multiple(imgui, **{name: noting(getattr(imgui, name)) for name in names}):
            self.session.gui.update()
        del self.session.gui.layers[0]
        return seen

    def texts(self):
        return [text for text, _ in self.read()]

    def _see(self, picture):
        self.picture, self.pictures = picture, self.pictures + 1
