"""The triangles, lines and points that lie within a few pixels of the pointer, whether or not they are in front."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.download import download_mesh
from vsgpy.errors import HostCopyError, OutOfMemoryError
from vsgpy.record.cull import in_views
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.scene import ClipPlane, Node, VertexIndexDraw
from vsgpy.scene.arrays import Array
from vsgpy.scene.pose import TO_OPENCV

_SLAB = 2**16  # primitives, whose temporaries stay in the processor's cache
_VERTEX_SLAB = 2**13  # on more, BLAS would wake threads, which take far longer on a busy machine
_MOST_PATCHES, _MOST_PRIMITIVES = 200, 30_000  # the nearest are kept; any more are far smaller than a pixel


class Aim:
    """The ray through a position on a view's target. Its methods take (..., 3) world points."""

    def __init__(self, context: Context, x: float, y: float) -> None:
        left, top, width, height = context.viewport
        self.camera, self.position = context.camera(), np.array([x, y])
        lens = self.camera.intrinsics((width, height))
        lens[:2, 2] -= x - left - 0.5, y - top - 0.5
        axes = self.camera.rotation * TO_OPENCV
        self._focal, self.forward = float(lens[1, 1]), axes[2]
        # From a point's offset from the eye to homogeneous pixels about the position.
        self._matrix = np.zeros((3, 4))
        if self.camera.is_orthographic:
            self._matrix[:, :3], self._matrix[:, 3] = lens[:, :2] @ axes[:2], lens[:, 2]
        else:
            self._matrix[:, :3] = lens @ axes

    def depths(self, points: Array) -> Array:
        depths: Array = (points - self.camera.eye) @ self.forward
        return depths

    def pixel_sizes(self, points: Array) -> Array:
        """What a pixel spans there, in scene units."""
        return self._homogeneous(points)[..., 2] / self._focal

    def offsets(self, points: Array) -> Array:
        """(..., 2) pixels from the position; infinite behind the eye."""
        placed, is_ahead = self._homogeneous(points), self.depths(points)[..., None] > 0
        return np.divide(
            placed[..., :2], placed[..., 2:], np.full_like(placed[..., :2], np.inf), where=is_ahead
        )

    def distances(self, points: Array) -> Array:
        """In pixels."""
        distances: Array = np.linalg.norm(self.offsets(points), axis=-1)
        return distances

    def nearest_on(self, starts: Array, ends: Array) -> Array:
        """The point of each segment that the ray passes most closely."""
        first, last = self._homogeneous(starts)[..., :2], self._homogeneous(ends)[..., :2]
        step = last - first
        shares = -np.vecdot(first, step) / np.maximum(np.vecdot(step, step), np.finfo(float).tiny)
        nearest: Array = starts + shares.clip(0, 1)[..., None] * (ends - starts)
        return nearest

    def sides(self, reach: float) -> Array:
        """The (4, 4) planes, about the eye, that face into the square of so many pixels to each side."""
        across, down, scale = self._matrix
        sides: Array = np.array([across, -across, down, -down]) + reach * scale
        return sides

    def _homogeneous(self, points: Array) -> Array:
        placed: Array = (points - self.camera.eye) @ self._matrix[:, :3].T + self._matrix[:, 3]
        return placed


class Patch(NamedTuple):
    """Some primitives of one drawn copy of a draw."""

    corners: Array  # (n, 1 to 3, 3) in the world; a triangle's run anticlockwise round its front
    clip_planes: tuple[ClipPlane, ...]


def patches_near(
    context: Context, aim: Aim, reach: float, focus: Array, only: Node | None = None
) -> Iterator[Patch]:
    """What a compiled view draws within `reach` pixels, at its present levels of detail.

    focus: the world point near which patches are kept, if there are too many
    only: the one draw to look at
    """
    scene, sides, eye = context.scene, aim.sides(reach), aim.camera.eye
    assert scene is not None
    rows, levels = scene.rows, ViewRecorder(context, is_picking=True)
    levels.select_levels(aim.camera, context.viewport[2:], mark=False)
    boxes = rows.boxes.array[:, : rows.size]
    mask = in_views(boxes[None], eye[None], sides[None])[0] & (rows.owner[: rows.size] < 0)
    ids = np.flatnonzero(mask if levels.included is None else mask & levels.included)
    gaps = np.linalg.norm(focus.clip(boxes[:3, ids].T, boxes[3:, ids].T) - focus, axis=1)
    meshes: dict[Node, tuple[Array, Array | None] | None] = {}
    for row in ids[np.argsort(gaps, kind="stable")[:_MOST_PATCHES]].tolist():
        placement = rows.placement[row]
        draw = cast(VertexIndexDraw, placement.node)
        if only not in (None, draw) or placement.state.annotation or not draw.primitive_count:
            continue
        if draw not in meshes:
            meshes[draw] = _mesh_of(context, draw, int(rows.mesh[row]))
        if (mesh := meshes[draw]) is None:
            continue
        matrix = scene.transforms.world[rows.transform[row]]
        linear, origin = matrix[:3, :3], matrix[:3, :3] @ draw.vertices.origin + matrix[:3, 3]
        planes = np.column_stack([sides[:, :3] @ linear, sides[:, :3] @ (origin - eye) + sides[:, 3]])
        found = np.empty((0, draw.corners, 3))
        for local in _inside(*mesh, draw.corners, planes):
            found = np.concatenate([found, (local.reshape(-1, 3) @ linear.T + origin).reshape(local.shape)])
            if len(found) > _MOST_PRIMITIVES:
                nearest = np.argpartition(aim.distances(found).min(axis=1), _MOST_PRIMITIVES)
                found = found[nearest[:_MOST_PRIMITIVES]]
        if len(found):
            yield Patch(found[:, ::-1] if rows.mirrored[row] else found, placement.state.clip_planes)


def _mesh_of(context: Context, draw: VertexIndexDraw, mesh: int) -> tuple[Array, Array | None] | None:
    """Positions about its origin, in its present pose, and flat indices. None if they cannot be had."""
    try:
        indices = None if draw.index_count is None else draw.packed_indices
        if draw.deformation is None:
            return draw.vertices.local_positions(), indices
        return draw.deformation.posed_positions() - draw.vertices.origin, indices
    except HostCopyError:
        if draw.deformation is not None:
            return None
    try:
        return download_mesh(context.resources, mesh)
    except OutOfMemoryError:
        return None


def _inside(positions: Array, indices: Array | None, corners: int, planes: Array) -> Iterator[Array]:
    """In slabs, the (n, corners, 3) primitives that are not wholly outside any one of (4, 4) planes."""
    codes = np.empty(len(positions), np.uint8)  # a bit for each plane
    for start in range(0, len(positions), _VERTEX_SLAB):
        columns = positions[start : start + _VERTEX_SLAB].T.astype(np.float64, order="C")
        outside = (planes[:, :3] @ columns < -planes[:, 3:]).view(np.uint8)
        codes[start : start + _VERTEX_SLAB] = outside[0] | outside[1] * 2 | outside[2] * 4 | outside[3] * 8
    count = len(positions) if indices is None else len(indices)
    for start in range(0, count, _SLAB * corners):
        stop = min(start + _SLAB * corners, count)
        numbers = (np.arange(start, stop) if indices is None else indices[start:stop]).reshape(-1, corners)
        shared = codes.take(numbers[:, 0])
        for corner in range(1, corners):
            shared &= codes.take(numbers[:, corner])
        if len(kept := numbers[shared == 0]):
            yield positions[kept]
