"""Drawing over the scene with ImGui, at places in the world."""

import numpy as np
from slimgui import imgui

from vsgpy.compile import Context
from vsgpy.scene.arrays import Array

WHITE, SHADE = 0xFFFFFFFF, 0xF0141210  # ABGR, as are all colours here
_SIDESTEPS = 0, -12, 12, -24, 24


class Sketch:
    """For one of ImGui's frames. Places are in screen units.

    scale: pixels to a screen unit
    """

    def __init__(self, context: Context, scale: float) -> None:
        left, top, width, height = context.viewport
        self._camera, self._size, self._scale = context.camera(), (width, height), scale
        self._corner = np.array([left, top]) + 0.5
        self._low, self._high = np.array([(left, top), (left + width, top + height)]) / scale
        self._taken: list[Array] = []  # (2, 2) boxes

    def place(self, point: Array, inset: float = 0.0) -> Array | None:
        """None if the point is behind the eye, or not so far inside the view."""
        place = self._projected(point)
        return place if ((self._low + inset <= place) & (place <= self._high - inset)).all() else None

    def clipped(self, start: Array, end: Array) -> Array | None:
        """The (2, 2) ends of as much of a segment as is in view."""
        camera, ends = self._camera, np.array([start, end])
        if not camera.is_orthographic:
            depths = (camera.eye - ends) @ camera.rotation[2]
            if depths.max() <= 0:
                return None
            if depths.min() < (nearest := 1e-6 * depths.max()):
                ends[depths.argmin()] = start + (end - start) * (nearest - depths[0]) / (
                    depths[1] - depths[0]
                )
        first, last = self._projected(ends)
        step = np.where(last == first, 1e-30, last - first)
        shares = np.sort((np.array([self._low, self._high]) - first) / step, axis=0)
        enters, leaves = max(shares[0].max(), 0), min(shares[1].min(), 1)
        return first + np.outer((enters, leaves), step) if enters < leaves else None

    def line(self, start: Array, end: Array, color: int, width: float = 2) -> Array | None:
        """Return the place for its label, if enough of it is in view to have one."""
        if (ends := self.clipped(start, end)) is None:
            return None
        stroke(ends, color, width)
        return ends.mean(axis=0) if np.linalg.norm(ends[1] - ends[0]) > 24 else None

    def keep_clear(self, middle: Array, reach: float) -> None:
        """Of later labels."""
        self._taken.append(np.array([middle - reach, middle + reach]))

    def label(self, middle: Array, text: str, color: int = WHITE) -> None:
        """It steps up or down from an earlier one or a mark, and is left out if that does not clear them."""
        size = np.array(imgui.calc_text_size(text))
        taken = np.reshape(self._taken, (-1, 2, 2))
        for step in _SIDESTEPS:
            corner = np.rint(middle - size / 2 + (0, step))
            box = np.array([corner - (4, 2), corner + size + (4, 2)])
            if not ((box[0] < taken[:, 1]) & (taken[:, 0] < box[1])).all(axis=1).any():
                self._taken.append(box)
                pen = imgui.get_background_draw_list()
                pen.add_rect_filled(box[0].tolist(), box[1].tolist(), SHADE, 3)
                pen.add_text(corner.tolist(), color, text)
                return

    def _projected(self, points: Array) -> Array:
        places: Array = (self._camera.project(points, self._size) + self._corner) / self._scale
        return places


def stroke(places: Array, color: int, width: float = 2, closed: bool = False) -> None:
    """Through (n, 2) places, with a dark rim so that it shows on any background."""
    pen, flags = imgui.get_background_draw_list(), imgui.DrawFlags.CLOSED if closed else imgui.DrawFlags.NONE
    pen.add_polyline(places.tolist(), SHADE, flags, width + 2)
    pen.add_polyline(places.tolist(), color, flags, width)
