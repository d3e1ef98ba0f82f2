"""The rows of a scene that cast shadows, and the windows that take in all of them."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.record.shadows.windows import ShadowLight, Square, Window, basis_along, lamp_window, sun_window

_WIDEST_FACE = 1.5  # the tangent up to which one face serves a lamp
_X, _Y, _Z = np.eye(3)
_FACES = [
    basis_along(direction) for direction in (-_Z, _X, -_X, _Y, -_Y, _Z)
]  # a spot light's axis is the first


class Sunlit(NamedTuple):
    """A sun's casters as it sees them, with their (3, n) boxes along `rotation`."""

    rotation: Array
    rows: Array
    low: Array
    high: Array
    square: Square
    whole: Window


class Casters:
    """As of one state of the scene's rows, and one choice of its levels of detail."""

    def __init__(self, scene: CompiledScene, active_levels: Array | None) -> None:
        rows, materials = scene.rows, scene.materials
        self._made_from, self._active_levels = (scene, rows.clock), active_levels
        (ids,) = rows.shown[: rows.size].nonzero()
        if active_levels is not None:
            ids = ids[active_levels[rows.level[ids]]]
        self.shown_boxes = rows.boxes.array.take(ids, axis=1)
        casts = materials.states.casts_shadows[materials.state[rows.material[ids]]]
        casts &= scene.resources.geometry.meshes.corners[rows.mesh[ids]] == 3
        self._rows, self._boxes = ids[casts], self.shown_boxes.compress(casts, axis=1)
        self._bounds = rows.bounds
        self._seen: dict[ShadowLight, Sunlit | list[Window] | None] = {}

    def serves(self, scene: CompiledScene, active_levels: Array | None) -> bool:
        return self._made_from == (scene, scene.rows.clock) and (
            active_levels is self._active_levels or np.array_equal(active_levels, self._active_levels)  # type: ignore[arg-type]
        )

    def seen_by(self, lights: tuple[ShadowLight | None, ...]) -> list[Sunlit | list[Window] | None]:
        """For each sun its casters, and for each lamp its faces. None if it has nothing to cast."""
        self._seen = {
            light: self._seen[light] if light in self._seen else self._fit(light)
            for light in filter(None, lights)
        }
        return [light and self._seen[light] for light in lights]

    def _fit(self, light: ShadowLight) -> Sunlit | list[Window] | None:
        rows, boxes = self._above_the_floor(light)
        if not len(rows):
            return None
        rotation, middle, half = (
            basis_along(np.array(light.direction)),
            (boxes[:3] + boxes[3:]) / 2,
            (boxes[3:] - boxes[:3]) / 2,
        )
        if light.position is not None:
            middle -= np.array(light.position)[:, None]
            return _lamp_windows(light, rotation, rows, middle, half)
        low, high = _along(rotation, middle, half)
        square = Square.round_boxes(low, high)
        return Sunlit(rotation, rows, low, high, square, sun_window(rotation, square, low, high, rows))

    def _above_the_floor(self, light: ShadowLight) -> tuple[Array, Array]:
        """A flat floor or wall with nothing beyond it shades nothing. Left out, it takes none of a map's texels."""
        low, high = self._boxes[:3], self._boxes[3:]
        slack = 1e-6 * (sizes := high - low).max(axis=0)
        if self._bounds is None or not (is_flat := sizes <= slack).any():
            return self._rows, self._boxes
        towards = (
            -np.array(light.direction)[:, None]
            if light.position is None
            else np.array(light.position)[:, None] - low
        )
        is_last = (
            np.where(towards > 0, low - self._bounds[0, :, None], self._bounds[1, :, None] - high) <= slack
        )
        kept = ~(is_flat & is_last).any(axis=0)
        return self._rows[kept], self._boxes.compress(kept, axis=1)


def _along(rotation: Array, middle: Array, half: Array) -> tuple[Array, Array]:
    middle, half = np.einsum("ij,jn->in", rotation, middle), np.einsum("ij,jn->in", np.abs(rotation), half)
    return middle - half, middle + half


def _lamp_windows(
    light: ShadowLight, rotation: Array, rows: Array, middle: Array, half: Array
) -> list[Window]:
    """The faces of a cube round the lamp, each cut down to its casters. `middle` is from the lamp."""
    distances = np.linalg.norm(np.maximum(np.abs(middle) - half, 0), axis=0)
    near = distances < light.reach
    rows, middle, half, distances = rows[near], middle[:, near], half[:, near], distances[near]
    is_narrow, windows = light.cone <= _WIDEST_FACE, []
    for face in _FACES[: 1 if is_narrow else 6 if light.cone == math.inf else 5] if len(rows) else ():
        low, high = _along(turned := face @ rotation, middle, half)
        farthest = -low[2]
        least = 1e-6 * float(np.abs(low).max() + np.abs(high).max()) + 1e-30
        nearest, ahead = np.maximum(-high[2], least), farthest > least
        farthest = np.maximum(farthest, least)
        low, high = (
            low[:2] / np.where(low[:2] > 0, farthest, nearest),
            high[:2] / np.where(high[:2] < 0, farthest, nearest),
        )
        takes_all = not is_narrow and ahead.all() and max(-low.min(), high.max()) <= _WIDEST_FACE
        limit = max(light.cone, 1e-3) if is_narrow else _WIDEST_FACE if takes_all else 1.0
        if (inside := ahead & Square(0, 0, 2 * limit).touches(low, high)).any():
            square = Square.round_boxes(
                np.maximum(low[:, inside], -limit), np.minimum(high[:, inside], limit)
            )
            inside = ahead & square.touches(low, high)
            closest = float(
                np.maximum(nearest, distances / 8)[inside].min()
            )  # no ray of a window is slanted more
            window = lamp_window(np.array(light.position), turned, square, 0.9 * closest, rows[inside])
            if takes_all:
                return [window]
            windows.append(window)
    return windows
