"""One piece of the map, from the triangles that touch it. Rays give its heights, and a device its colours."""

import math

import numpy as np

from vsgpy.app import Renderer
from vsgpy.io.surfaces import average_color
from vsgpy.ortho.filters import nearest
from vsgpy.ortho.mosaic import CELL, Window
from vsgpy.ortho.patches import Patch
from vsgpy.ortho.rays import areas_of, highest_hits
from vsgpy.scene import Camera, Group, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array, box_of
from vsgpy.scene.color import LINEAR, as_rgba8, linear_to_srgb
from vsgpy.scene.node import Y_UP

SIDE = 512  # of a piece, and of the renderer

_SLACK, _MOST_SLACK = 5e-5, 1e-3  # in the map's units, and in pixels: float32 vertices leave cracks that wide
_TEXELS_TO_A_SAMPLE = 16  # a coarser mipmap would blend the unrelated neighbours in a survey's atlas
_FINEST_SAMPLING = 128
_BACK_FACE_DROP, _DEVICE_ERROR = 0.01, 0.02  # heights, in sides of a pixel
_SOLID, _FAINTEST = 0.5, 1 / 255


def cells_of(
    inside: list[tuple[Patch, Array]], piece: Window, pixel: float, renderer: Renderer
) -> tuple[Window, Array] | None:
    """The part of the piece that they cover, and its cells. `inside` has patches, and which triangles of each."""
    patches = [
        patch._replace(corners=patch.corners[rows], is_hidden=patch.is_hidden[rows]) for patch, rows in inside
    ]
    low, high = box_of(np.concatenate([patch.corners[..., :3].reshape(-1, 3) for patch in patches]))
    window = piece.overlap(Window(*map(math.floor, low[:2]), *map(math.ceil, high[:2])))
    if min(window.shape) <= 0:
        return None
    slack = min(_SLACK / pixel, _MOST_SLACK)
    clear = [patch for patch in patches if patch.is_see_through]
    heights = _hits([patch for patch in patches if not patch.is_see_through], window, slack)
    is_opaque = np.isfinite(heights)
    if not (clear or is_opaque.any()):
        return None
    view = _View(patches, window, (low[2], high[2]), pixel, renderer)
    cells = np.zeros(window.shape, CELL)
    colors, levels = view.colors(_sampling(inside, window)), heights
    if clear:  # only the device knows where their textures have holes
        exact, drawn = _hits(clear, window, slack), view.heights(_SOLID)
        agrees = np.isclose(drawn, exact, rtol=0, atol=_DEVICE_ERROR * pixel)
        levels = heights = np.maximum(heights, np.where(agrees, exact, drawn))
        if any(patch.material.alpha_mode != "mask" for patch in clear):
            levels = np.where(np.isfinite(heights), heights, view.heights(_FAINTEST))
    cells["solid"] = solid = np.isfinite(heights)
    if (missed := solid & (colors[..., 3] == 0)).any():  # a sliver may pass between all of a pixel's samples
        found, rows, columns = nearest(colors[..., 3] > 0, 1)
        colors[missed] = np.where(
            found[missed, None], colors[rows[missed], columns[missed]], _average(patches[0])
        )
    colors[..., 3] = np.where(is_opaque, 255, colors[..., 3] * np.isfinite(levels))
    cells["color"], cells["height"] = colors, levels
    return window, cells


def _hits(patches: list[Patch], window: Window, slack: float) -> Array:
    corners = np.concatenate([np.empty((0, 3, 3)), *(patch.corners[..., :3] for patch in patches)])
    return highest_hits(corners - (window.left + 0.5, window.top + 0.5, 0), window.shape, slack)


def _sampling(inside: list[tuple[Patch, Array]], window: Window) -> int:
    """How many times finer than the map to draw, so that a pixel is the average of the detail under it."""
    detail = area = 0.0
    for patch, rows in inside:
        corners = patch.corners[rows]
        area += np.abs(areas_of(corners)).sum()
        if (texture := patch.material.texture) is not None:
            used = min(np.abs(areas_of(corners[..., 3:5])).sum(), 1.0)
            detail += used * math.prod(texture.size) / _TEXELS_TO_A_SAMPLE
        if patch.colors is not None:
            detail += len(corners) / 8
    area = max(area, math.prod(window.shape) / 4)  # or a few scattered specks would take all day
    return min(max(int(math.sqrt(detail / area)), 1), _FINEST_SAMPLING)


def _average(patch: Patch) -> Array:
    color = np.array(patch.material.color[:3])
    if patch.material.texture is not None:
        color *= average_color(patch.material.texture.pixels)
    if patch.colors is not None:
        color *= patch.colors[..., :3].mean(axis=(0, 1)) / 255
    return as_rgba8(color, "color")


class _View:
    """Patches as a scene whose x and y are pixels from the window's corner, and whose z runs from 0 to 1."""

    _EYE = 2.0

    def __init__(
        self,
        patches: list[Patch],
        window: Window,
        heights: tuple[float, float],
        pixel: float,
        renderer: Renderer,
    ) -> None:
        self._window, self._renderer = window, renderer
        self._floor, self._span = heights[0], max(heights[1] - heights[0], pixel)
        self._clear: list[Node] = []
        self._scene = Group()
        for patch in patches:
            corners = patch.corners[..., :3] - (window.left, window.top, self._floor)
            # Where two faces lie back to back, the one that faces up must show.
            corners[patch.is_hidden, :, 2] -= _BACK_FACE_DROP * pixel + 1e-6 * self._span
            draw = VertexIndexDraw(
                (corners / (1, -1, self._span)).reshape(-1, 3).astype(np.float32),
                uvs=None if patch.uvs is None else patch.uvs.reshape(-1, 2).astype(np.float32),
                colors=None
                if patch.colors is None
                else np.rint(patch.colors).reshape(-1, 4).astype(np.uint8),
                material=patch.material,
            )
            self._scene.add(draw)
            self._clear += [draw] * patch.is_see_through

    def colors(self, sampling: int) -> Array:
        """(rows, columns, 4) sRGB bytes with straight alpha, each the average of `sampling` squared."""
        whole = Window(0, 0, *self._window.shape[::-1])
        colors = np.empty((*whole.shape, 4), np.uint8)
        for block in whole.blocks(SIDE // sampling):
            part = Window.of_block(*block, SIDE // sampling).overlap(whole)
            drawn = self._renderer.render(self._scene, self._camera(part, sampling)).color
            assert drawn is not None
            rows, columns = part.shape
            colors[part.within(whole)] = _averaged(drawn[: rows * sampling, : columns * sampling], sampling)
        return colors

    def heights(self, alpha: float) -> Array:
        """Of what can be seen through, where it has at least this alpha; -inf elsewhere."""
        self._renderer.solid_alpha, (rows, columns) = alpha, self._window.shape
        camera = self._camera(Window(0, 0, columns, rows), 1)
        depth = self._renderer.render(self._scene, camera, ["depth"], only=self._clear).depth
        assert depth is not None
        depth = depth[:rows, :columns].astype(np.float64)
        return np.where(depth > 0, self._floor + (self._EYE - depth) * self._span, -np.inf)

    def _camera(self, part: Window, sampling: int) -> Camera:
        side = SIDE / sampling
        x, y = part.left + side / 2, -part.top - side / 2
        return Camera.orthographic((x, y, self._EYE), (x, y, 0), Y_UP, side, self._EYE - 1.1, self._EYE + 0.1)


def _averaged(colors: Array, factor: int) -> Array:
    """In linear light, and weighted by alpha, so that emptiness lends no colour."""
    if factor == 1:
        return colors
    rows, columns = colors.shape[0] // factor, colors.shape[1] // factor
    light = LINEAR[colors]
    light[..., 3] = 1
    light *= colors[..., 3:]
    sums = light.reshape(rows, factor, -1).sum(axis=1).reshape(rows, columns, factor, 4).sum(axis=2)
    straight = 255 * linear_to_srgb(sums[..., :3] / np.maximum(sums[..., 3:], 1))
    return np.dstack([np.rint(straight), np.ceil(sums[..., 3] / factor**2).clip(0, 255)]).astype(np.uint8)
