"""A viewer's session on a real device and no display, worked through its input."""

from contextlib import contextmanager

import numpy as np

from vsgpy.ui.image_canvas import ImageCanvas
from vsgpy.ui.session import Session

SIZE = (480, 360)


class Bench:
    def __init__(self, canvas):
        self.input, self.picture, self.session = canvas.input, None, None
        canvas.on_picture = lambda picture: setattr(self, "picture", picture)

    @property
    def camera(self):
        return self.session.viewer.context(self.session.view).camera()

    @property
    def is_idle(self):
        viewer = self.session.viewer
        return not (viewer.animations or viewer.tasks[0].has_edits)

    def pixel_of(self, point):
        return self.camera.project(point, self.session.window.size) + 0.5

    def color_at(self, point):
        x, y = self.pixel_of(point).astype(int)
        return self.picture[y, x, :3].astype(int)

    def press(self, *keys):
        """Return whether the last of them asks to close the window."""
        for key in keys:
            closes = self.input.press_key(key.removeprefix("shift+"), key.startswith("shift+"))
            self.input.release_key(key.removeprefix("shift+"))
            self.session.run(1)
        return closes

    def click(self, point, off=(0, 0), shift=False):
        """On the whole pixel that is `off` from a world point's."""
        self.input.move(*np.rint(self.pixel_of(point) + off).tolist())
        self.input.press("left", shift)
        self.input.release("left")
        self.session.run(1)

    def drag(self, start, end, button="left"):
        self.input.move(*start)
        self.input.press(button)
        for share in 0.5, 1:
            self.input.move(*(start + share * np.subtract(end, start)))
            self.session.run(1)
        self.input.release(button)
        self.session.run(1)


@contextmanager
def bench_of(device, scene, camera=None, size=SIZE, **options):
    with ImageCanvas(*size, print, samples=1, device=device) as canvas:
        bench = Bench(canvas)
        with Session(canvas, scene, camera, **options) as bench.session:
            bench.session.run(1)
            yield bench
