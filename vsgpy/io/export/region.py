"""The box that a caller chooses, and what touches it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.io import earth
from vsgpy.io.geo.georeference import MapReference
from vsgpy.runs import slices
from vsgpy.scene import Volume
from vsgpy.scene.arrays import Array, real_array, unit
from vsgpy.scene.node import Z_UP

_HEIGHTS = -12_000.0, 12_000.0  # metres; all ground lies between
_AT_ONCE = 2**13
_STEPS = 4  # along a side of a map's box, where its place in the model is sampled


def checked_box(box: ArrayLike, name: str) -> Array:
    """The (2, 2) or (2, 3) minimum and maximum, from any two opposite corners."""
    corners = real_array(box, name).astype(np.float64)
    if corners.shape not in ((2, 2), (2, 3), (4,), (6,)) or np.isnan(corners).any():
        raise ValueError(
            f"{name} must be two opposite corners, of 2 or 3 numbers each, not {corners.tolist()}"
        )
    return np.sort(corners.reshape(2, -1), axis=0)


class Region:
    """A (2, 3) box in the coordinates that `convert` gives to points of the scene.

    hull, frame: a box that holds it, in the space to which the (4, 4) `frame` takes the scene. Volumes are
        tested against that, since one matrix cannot follow a map across the curve of the Earth
    """

    def __init__(self, box: Array, convert: Callable[[Array], Array], hull: Array, frame: Array) -> None:
        self._box, self._convert, self._hull, self._frame = box, convert, hull, frame

    @classmethod
    def in_scene(cls, box: Array, up: ArrayLike) -> "Region":
        if box.shape[1] == 2:
            if len(vertical := np.flatnonzero(np.abs(unit(up)) > 1e-9)) > 1:
                raise ValueError(
                    "its up is along none of its axes, so a box needs 3 numbers for each corner; "
                    "on the globe, give latitudes and longitudes with map_box= or --map-box"
                )
            box = np.insert(box, vertical[0], (-np.inf, np.inf), axis=1)
        return cls(box, lambda points: points, box, np.eye(4))

    @classmethod
    def on_map(cls, box: Array, reference: object) -> "Region":
        if not isinstance(reference, MapReference):
            raise ValueError("it has no map coordinates, so give a box in its own, with box= or --box")
        if box.shape[1] == 2 and reference.native and reference.native.is_earth_centred:
            raise ValueError(
                "its map coordinates are Earth-centred, so a box needs 3 numbers for each corner"
            )
        if box.shape[1] == 2:
            box = np.insert(box, 2, (-np.inf, np.inf), axis=1)
        if reference.native is not None and reference.native.has_system_of(reference.space):
            return cls.in_scene(box - reference.space.origin, Z_UP)
        if not np.isfinite(box[:, :2]).all():
            raise ValueError("a box on this map must have finite sides")
        heights = np.where(np.isfinite(box[:, 2]), box[:, 2], _HEIGHTS)
        steps = np.linspace(box[0, :2], box[1, :2], _STEPS + 1)
        grid = reference.from_map(np.stack(np.meshgrid(*steps.T, heights), axis=-1))
        frame = np.eye(4)
        if reference.space.is_earth_centred:
            frame[:3, :3] = earth.axes_at(grid.mean(axis=(0, 1, 2))).T
        points = grid.reshape(-1, 3) @ frame[:3, :3].T
        bulge = np.linalg.norm(grid[1:, 1:] - grid[:-1, :-1], axis=-1).max() ** 2 / earth.RADIUS

        def convert(points: Array) -> Array:
            coordinates = reference.to_map(points)
            if reference.native is None:  # a box may cross the antimeridian, with a longitude past 180
                middle = box[:, 1].mean()
                coordinates[..., 1] = (coordinates[..., 1] - middle + 180) % 360 + middle - 180
            return coordinates

        return cls(box, convert, np.array([points.min(axis=0) - bulge, points.max(axis=0) + bulge]), frame)

    def may_touch(self, volume: Volume, matrix: Array) -> bool:
        """For a volume under a (4, 4) matrix."""
        placed = self._frame @ matrix
        low, high = Volume(volume.center, 0.0, volume.half_axes).box(placed)
        gaps = np.maximum(np.maximum(low - self._hull[1], self._hull[0] - high), 0)
        return bool(np.linalg.norm(gaps) <= volume.radius * np.linalg.norm(placed[:3, :3], 2))

    def touched_by(self, points: Array, matrix: Array, primitives: Array) -> Array:
        """A flag for each of (m, corners) points, lines or triangles, over (n, 3) points under a (4, 4) matrix."""

        def placed(some: Array) -> Array:
            return self._convert(some @ matrix[:3, :3].T + matrix[:3, 3])

        sides = np.empty(len(points), np.uint8)  # a bit for each face of the box that the point is beyond
        for run in slices(len(points), _AT_ONCE):
            some = placed(points[run])
            sides[run] = np.packbits(np.hstack([some < self._box[0], some > self._box[1]]), axis=1)[:, 0]
        corners = sides[primitives.T]
        touches: Array = np.bitwise_and.reduce(corners) == 0
        doubtful = np.flatnonzero(touches & corners.all(axis=0))
        for run in slices(len(doubtful), _AT_ONCE):
            touches[doubtful[run]] = ~self._passes_by(
                placed(points[primitives[doubtful[run]][:, [0, 1, -1]]])
            )
        return touches

    def touched_by_hulls(self, corners: Array) -> Array:
        """A flag for each of (k, corners, 3) sets of points of the scene: whether the box round it touches."""
        points = self._convert(corners)
        touches: Array = ((points.max(axis=1) >= self._box[0]) & (points.min(axis=1) <= self._box[1])).all(
            axis=1
        )
        return touches

    def _passes_by(self, triangles: Array) -> Array:
        """For (m, 3, 3) triangles whose own boxes touch it: whether some other axis separates the two."""
        low, high = (
            np.maximum(self._box[0], triangles.min(axis=1)),
            np.minimum(self._box[1], triangles.max(axis=1)),
        )
        triangles, reach = triangles - ((low + high) / 2)[:, None], (high - low) / 2
        edges = np.roll(triangles, 1, axis=1) - triangles
        across = np.cross(edges[:, :, None], np.eye(3)).reshape(-1, 9, 3)
        axes = np.concatenate([across, np.cross(edges[:, :1], edges[:, 1:2])], axis=1)
        along = axes @ triangles.transpose(0, 2, 1)
        slack = 1e-9 * np.linalg.norm(axes, axis=2) * np.abs(triangles).max(axis=(1, 2))[:, None]
        radius = (np.abs(axes) @ reach[:, :, None])[..., 0] + slack
        apart: Array = ((along.min(axis=2) > radius) | (along.max(axis=2) < -radius)).any(axis=1)
        return apart
