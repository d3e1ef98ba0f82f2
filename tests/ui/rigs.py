"""Viewers on the mock device. It draws no pixels, so their picks are worked out in closed form."""

from contextlib import contextmanager

import numpy as np

import vsgpy as vsg
from vsgpy.record.swapchain_target import SwapchainTarget
from vsgpy.ui.canvas import pass_on_events
from vsgpy.ui.input import Input

SIZE = (200, 100)


class Surface:
    size = SIZE

    def pixel_size(self):
        return self.size


class Canvas(SwapchainTarget):
    """A window with no window system. Tests feed its `input`."""

    title, should_close, minimised, on_resize = "", False, False, None

    def __init__(self, device, size=SIZE):
        self.surface, self.input, self.handlers = Surface(), Input(), []
        self.surface.size = size
        super().__init__(self.surface, device=device)

    @property
    def wants_frame(self):
        return self.input.wants_frame

    def pace(self):
        pass

    def wait_for_events(self, seconds):
        self.input.caught_up()

    def dispatch_events(self):
        pass_on_events(self)


def pixel_of(camera, point):
    """As a window counts them."""
    return camera.project(point, SIZE) + 0.5


def on_square(origin, ray):
    """Where a ray meets the plane z = 0, within 1 of (5, 0, 0)."""
    point = origin - ray * origin[2] / ray[2]
    return point if np.abs(point - (5, 0, 0)).max() <= 1 else None


@contextmanager
def viewing(device, view, cast=on_square):
    with (
        SwapchainTarget(Surface(), device=device) as target,
        vsg.Viewer(vsg.CommandGraph(target, view)) as viewer,
    ):

        def pick(view, x, y, roughly):
            origin, ahead = viewer.context(view).camera().unproject([(x - 0.5, y - 0.5)] * 2, [0, 1], SIZE)
            return cast(origin, (ahead - origin) / np.linalg.norm(ahead - origin))

        viewer.pick = pick
        viewer.frame()
        yield viewer
