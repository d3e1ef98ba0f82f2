"""Putting points on the map.

A pixel takes the highest point in it. Drawing points larger would lift every slope and widen every roof, and a paged
cloud's spacing is not known until all its levels are in. So gaps are closed afterwards, by the spacing round them.
"""

from collections.abc import Callable

import numpy as np

from vsgpy.ortho.filters import closed, nearest
from vsgpy.ortho.grid import Grid
from vsgpy.ortho.mosaic import BLOCK, CELL, Mosaic, Window, as_bytes
from vsgpy.ortho.part import Part, placed
from vsgpy.scene import ColorScale
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import LINEAR, linear_to_srgb, srgb_to_linear

_INTENSITY = ColorScale("intensity", colormap=[(0, 0, 0), (1, 1, 1)])  # for a scan with no colours
_POINTS_AT_ONCE, _SAMPLE_SIZE = 2**20, 2**16
_WIDEST_CELL = 64  # pixels; points that are farther apart leave gaps
_SATURATED = 1.3  # cells hold most of a cloud's area once doubling them adds less than this


class Clouds:
    """strays: how many points were left out, since they lie alone and far from the rest of their cloud"""

    def __init__(self, grid: Grid, mosaic: Mosaic, advance: Callable[[float], object]) -> None:
        self.strays = 0
        self._intensity = _INTENSITY  # the first cloud sets its range, so that no seam shows between two
        self._grid, self._mosaic, self._advance = grid, mosaic, advance

    @property
    def windows(self) -> list[Window]:
        """Outside these, `read` gives nothing."""
        return [window.grown(_radius_for(_WIDEST_CELL)) for window in self._mosaic.windows]

    def add(self, part: Part) -> None:
        count, indices = part.draw.primitive_count, part.draw.indices
        if part.scale is None and part.draw.colors is None and _INTENSITY.field in part.draw.fields:
            values = part.draw.fields[_INTENSITY.field]
            part.scale = self._intensity = self._intensity.fitted_to(
                values[:: len(values) // _SAMPLE_SIZE | 1]
            )
        tint = srgb_to_linear(part.material.color[:3] if part.scale is None else (1, 1, 1))
        tinted = np.rint(255 * linear_to_srgb(LINEAR[:, None] * tint)).astype(np.uint8)
        for start in range(0, count, _POINTS_AT_ONCE):
            stop = min(start + _POINTS_AT_ONCE, count)
            rows = np.arange(start, stop) if indices is None else indices[start:stop, 0]
            rows = part.without_strays(rows)
            self.strays += stop - start - len(rows)
            for instance, matrix in enumerate(part.matrices if len(rows) else ()):
                colors = np.full((len(rows), 4), 255, np.uint8)
                own = part.colors_of(rows, slice(instance, instance + 1))
                colors[:, :3] = tinted[255] if own is None else tinted[own[0, :, :3], (0, 1, 2)]
                self._add_points(self._grid(placed(part.positions[rows], matrix[None])[0]), colors)
            self._advance(part.place.share * (stop - start) / count)

    def read(self, window: Window) -> Array:
        """Cells, with the gaps between points closed."""
        around = self._mosaic.read(outer := window.grown(BLOCK))
        if not (has_point := around["solid"].copy()).any():
            return np.zeros(window.shape, CELL)
        cell = _cell_for(has_point)
        radius = _radius_for(cell)
        is_inside = closed(has_point[window.grown(2 * radius).within(outer)], radius)
        near = window.grown(radius)
        cells, has_point = around[near.within(outer)], has_point[near.within(outer)]
        if cell > 2:  # most pixels have no point, so one that has may only have missed the roof
            wider = around[near.grown(2 * cell).within(outer)]
            roofs = closed(np.where(wider["solid"], wider["height"], -np.inf), cell)
            has_point &= cells["height"] >= roofs - 2 * cell * self._grid.pixel
        found, rows, columns = (each[window.within(near)] for each in nearest(has_point, radius))
        own, closest = as_bytes(cells)[window.within(near)], as_bytes(cells)[rows, columns]
        return np.where(is_inside & found, closest, own).view(CELL)

    def _add_points(self, points: Array, colors: Array) -> None:
        (columns, rows), heights = np.floor(points[:, :2].T).astype(np.int64), points[:, 2].astype(np.float32)
        across, down = columns // BLOCK, rows // BLOCK
        keys = (down - down.min()) * (np.ptp(across) + 1) + across - across.min()
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
        places = rows % BLOCK * BLOCK + columns % BLOCK
        for chosen in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            highest = np.full(BLOCK * BLOCK, -np.inf, np.float32)
            np.maximum.at(highest, places[chosen], heights[chosen])
            top = chosen[heights[chosen] == highest[places[chosen]]]
            cells = np.zeros(BLOCK * BLOCK, CELL)
            cells["color"][places[top]], cells["height"][places[top]] = colors[top], heights[top]
            cells["solid"][places[top]] = True
            self._mosaic.add(
                Window.of_block(int(across[top[0]]), int(down[top[0]])), cells.reshape(BLOCK, BLOCK)
            )


def _cell_for(has_point: Array) -> int:
    """The side of the smallest cells of which most, within the cloud, hold a point: once or twice the spacing."""
    growths: dict[int, float] = {}
    for cell in 2 ** np.arange(_WIDEST_CELL.bit_length()):
        count = np.count_nonzero(has_point)
        has_point = np.pad(has_point, [(0, side % 2) for side in has_point.shape])
        has_point = has_point[::2] | has_point[1::2]
        has_point = has_point[:, ::2] | has_point[:, 1::2]
        growths[int(cell)] = max(4 * np.count_nonzero(has_point) / count, _SATURATED)
    return min(growths, key=growths.__getitem__)


def _radius_for(cell: int) -> int:
    """Among scattered points, a square of this radius is empty about once in a million."""
    return cell * 3 // 2
