"""The rows of a scene that cast shadows in each of some worlds, and the windows that take in all of them."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.record.shadows.windows import Beams, Squares, Windows, basis_along, lamp_windows, sun_windows

_WIDEST_FACE = 1.5  # the tangent up to which one face serves a lamp
_X, _Y, _Z = np.eye(3)
_FACES = basis_along(np.array([-_Z, _X, -_X, _Y, -_Y, _Z]))  # a spot light's axis is the first


class Sunlit(NamedTuple):
    """A sun's casters as it sees them, with their (worlds, 3, n) boxes along `rotation`."""

    rotation: Array
    casts: Array
    low: Array
    high: Array
    squares: Squares
    whole: Windows


def bounds_of(boxes: Array) -> Array:
    """(worlds, 2, 3), round (worlds, 6, n) boxes. NaN stands for none."""
    low, high = (
        np.fmin.reduce(boxes[:, :3], axis=2, initial=np.nan),
        np.fmax.reduce(boxes[:, 3:], axis=2, initial=np.nan),
    )
    return np.stack([low, high], axis=1)


class Casters:
    """From the (worlds, 6, rows) boxes of a scene's rows, which are NaN where a row is not drawn.

    included: a mask of the rows that may be drawn, for all worlds or for each; None is all
    """

    def __init__(self, scene: CompiledScene, boxes: Array, included: Array | None) -> None:
        if included is not None:
            boxes = np.where(included[..., None, :], boxes, np.nan)
        rows, materials = scene.rows, scene.materials
        (ids,) = (rows.live[: rows.size] & ~np.isnan(boxes[:, 0]).all(axis=0)).nonzero()
        self.shown_boxes = boxes.take(ids, axis=2)
        self.bounds = bounds_of(self.shown_boxes)
        casts = materials.states.casts_shadows[materials.state[rows.material[ids]]]
        casts &= scene.resources.geometry.meshes.corners[rows.mesh[ids]] == 3
        self._rows, self._row_count, self._boxes = (
            ids[casts],
            rows.size,
            self.shown_boxes.compress(casts, axis=2),
        )

    def seen_by(self, light: Beams) -> Sunlit | list[Windows]:
        """For a sun its casters, and for a lamp its faces. It is empty if there is nothing to cast."""
        if not (casts := self._above_the_floor(light)).any():
            return []
        low, high = self._boxes[:, :3], self._boxes[:, 3:]
        rotation, middle, half = basis_along(light.direction), (low + high) / 2, (high - low) / 2
        if light.position is not None:
            return list(
                map(self.by_row, _faces(light, rotation, casts, middle - light.position[..., None], half))
            )
        low, high = _along(rotation, middle, half)
        squares = Squares.round_boxes(low, high, casts)
        return Sunlit(
            rotation, casts, low, high, squares, self.by_row(sun_windows(rotation, squares, low, high, casts))
        )

    def by_row(self, windows: Windows) -> Windows:
        """From those whose `casts` has a column for each caster."""
        casts = np.zeros((len(windows.casts), self._row_count), bool)
        casts[:, self._rows] = windows.casts
        return windows._replace(casts=casts)

    def _above_the_floor(self, light: Beams) -> Array:
        """A flat floor or wall with nothing beyond it shades nothing. Left out, it takes none of a map's texels."""
        low, high = self._boxes[:, :3], self._boxes[:, 3:]
        slack, shown = 1e-6 * (sizes := high - low).max(axis=1, keepdims=True), ~np.isnan(low[:, 0])
        if (is_flat := sizes <= slack).any():
            towards = (
                -light.direction[..., None] if light.position is None else light.position[..., None] - low
            )
            beyond = np.where(
                towards > 0, low - self.bounds[:, 0, :, None], self.bounds[:, 1, :, None] - high
            )
            shown &= ~(is_flat & (beyond <= slack)).any(axis=1)
        return np.asarray(shown)


def _along(rotation: Array, middle: Array, half: Array) -> tuple[Array, Array]:
    middle, half = (
        np.einsum("wij,wjn->win", rotation, middle),
        np.einsum("wij,wjn->win", np.abs(rotation), half),
    )
    return middle - half, middle + half


def _faces(light: Beams, rotation: Array, casts: Array, middle: Array, half: Array) -> list[Windows]:
    """Those of a cube round the lamp, each cut down to its casters. `middle` is from the lamp."""
    assert light.position is not None
    distances = np.linalg.norm(np.maximum(np.abs(middle) - half, 0), axis=1)
    casts, is_narrow, found = casts & (distances < light.reach), light.cone <= _WIDEST_FACE, list[Windows]()
    for face in _FACES[: 1 if is_narrow else 6 if light.cone == math.inf else 5]:
        if not casts.any():
            break
        low, high = _along(turned := face @ rotation, middle, half)
        least = (
            1e-6 * (np.abs(low) + np.abs(high)).max(axis=(1, 2), where=casts[:, None], initial=0)[:, None]
            + 1e-30
        )
        nearest, farthest = np.maximum(-high[:, 2], least), np.maximum(-low[:, 2], least)
        ahead = casts & (farthest > least)
        low = low[:, :2] / np.where(low[:, :2] > 0, farthest[:, None], nearest[:, None])
        high = high[:, :2] / np.where(high[:, :2] < 0, farthest[:, None], nearest[:, None])
        takes_all = (ahead & (np.maximum(-low, high).max(axis=1) <= _WIDEST_FACE) == casts).all(axis=1) & (
            not is_narrow
        )
        limit = np.where(takes_all, _WIDEST_FACE, max(light.cone, 1e-3) if is_narrow else 1.0)
        inside = ahead & Squares(np.zeros((len(limit), 2)), 2 * limit).touch(low, high)
        squares = Squares.round_boxes(
            np.maximum(low, -limit[:, None, None]), np.minimum(high, limit[:, None, None]), inside
        )
        inside = ahead & squares.touch(low, high) & inside.any(axis=1, keepdims=True)
        # No ray of a window is slanted more than this.
        closest = np.maximum(nearest, distances / 8).min(axis=1, where=inside, initial=1e30)
        if (takes_all := takes_all & inside.any(axis=1)).any():
            for earlier in found:
                earlier.casts[takes_all], earlier.depths[takes_all, 0] = False, 0
            casts = casts & ~takes_all[:, None]
        found.append(lamp_windows(light.position, turned, squares, 0.9 * closest, inside))
    return [windows for windows in found if windows.casts.any()]
