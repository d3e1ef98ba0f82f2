"""Choosing levels of detail for one view, and marking the pages that it needs. All of it is on arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.tables.levels import DISTANCE, INSIDE, PIXELS, Levels
from vsgpy.compile.tables.pages import ABSENT, LOADED
from vsgpy.gpu.types import Array
from vsgpy.record.cull import planes_about_eye
from vsgpy.record.lighting import lights_of
from vsgpy.record.shadows.windows import Beams
from vsgpy.scene import Camera, View
from vsgpy.scene.arrays import unit

# A LOD's first level covers ground that would be empty, so it outranks any refinement. An index outranks both.
_MOST_REFINEMENT, _COVERAGE, _INDEX = 1e9, 1e20, 1e30
_LARGEST_METRIC = 1e29  # inside ranges that end at 1e30, as OpenSceneGraph's files have them
_TINY = 1e-300


def levels_for(
    scene: CompiledScene,
    view: View,
    matrices: Array,
    camera: Camera,
    size: tuple[int, int],
    mark: bool,
    density: float = 1,
) -> Array:
    """`matrices` has the world matrix of each transform. `density` is how many of these pixels will make one."""
    casting = (
        lights_of(scene, None, camera, None, None, view.shadows).casting
        if view.shadows or scene.has_casting_lights
        else ()
    )
    return select_levels(
        scene.levels,
        matrices,
        camera,
        size,
        view.detail / density,
        mark,
        list(filter(None, casting)),
        scene.rows.bounds,
    )


def select_levels(
    levels: Levels,
    matrices: Array,
    camera: Camera,
    size: tuple[int, int],
    detail: float,
    mark: bool,
    casting: Sequence[Beams],
    bounds: Array | None,
) -> Array:
    """A mask of the levels that are drawn. With `mark`, the pages that they need are marked.

    `detail` multiplies how much is asked for. What may cast a shadow of the `casting` lights into the view counts as
    in view. `bounds` is the (2, 3) box round the scene's rows.
    """
    count, pages = levels.size, levels.pages
    first, rank, page = levels.first[:count], levels.rank[:count], levels.page[:count]
    lods = np.flatnonzero((rank == 0) & levels.live[:count])[1:]
    measured = np.zeros((3, count))
    with np.errstate(all="ignore"):
        measured[:, lods] = _measure(levels, lods, matrices, camera, size, detail, casting, bounds)
        in_view, metric, apparent_size = measured[:, first]
        bounded, low, high = levels.bounded[first], levels.low[:count], levels.high[:count]
        excess = np.where(levels.metric[first] == DISTANCE, high / np.maximum(metric, _TINY), metric / low)
    in_range = (in_view > 0) & (~bounded | ((low <= metric) & (metric < high)))
    state = np.where(page < 0, LOADED, pages.state[page])
    loaded = state == LOADED

    def highest_rank(among: Array) -> Array:
        """For each level, the highest rank in its LOD that is `among` those given; -1 if none is."""
        ranks: Array = np.full(count, -1)
        np.maximum.at(ranks, first[among], rank[among])
        return ranks[first]

    stand_in = highest_rank(loaded & (rank < highest_rank(in_range & ~loaded)))
    active: Array = loaded & (in_range | (rank == stand_in))
    priority = np.where(
        rank == 0,
        _COVERAGE * np.clip(apparent_size, 1e-10, 1e3),
        np.fmin(np.fmax(excess, 1), _MOST_REFINEMENT),
    )
    priority[~bounded] = _INDEX
    active[0] = True

    above = levels.parent[:count]
    while above.any():  # each step doubles the reach up the tree
        active, priority, above = active & active[above], np.minimum(priority, priority[above]), above[above]
    if not mark:
        return active

    needed = np.flatnonzero((page >= 0) & (rank <= highest_rank(in_range)) & active[levels.parent[:count]])
    first_absent = np.full(count, count)
    absent = needed[state[needed] == ABSENT]
    np.minimum.at(first_absent, first[absent], rank[absent])
    sizes = np.where(bounded[needed], apparent_size[needed], np.nan)
    pages.mark(page[needed], rank[needed] == first_absent[first[needed]], priority[needed], sizes)
    return active


def _measure(
    levels: Levels,
    lods: Array,
    matrices: Array,
    camera: Camera,
    size: tuple[int, int],
    detail: float,
    casting: Sequence[Beams],
    bounds: Array | None,
) -> tuple[Array, Array, Array]:
    """For each LOD: whether it is in view, its metric, and its radius over its distance."""
    world = matrices.take(levels.transform[lods], axis=0)[:, :3]
    linear = world[..., :3]
    scale = np.sqrt(np.einsum("nij,nij->nj", linear, linear).max(axis=1))
    offset = np.einsum("nij,nj->ni", linear, levels.center[lods]) + world[..., 3] - camera.eye
    axes, radius = levels.half_axes[lods] @ linear.transpose(0, 2, 1), levels.radius[lods] * scale
    lengths = np.sqrt(np.einsum("nij,nij->ni", axes, axes))

    planes, volumes = planes_about_eye(camera, size), _Volumes(offset, axes, radius)
    inside = seen = volumes.touch(planes)
    if casting and len(lods):
        box = volumes.planes_round(None if bounds is None else bounds - camera.eye)
        inside = seen | _may_cast(casting, np.concatenate([planes, box]), camera.eye, volumes)
    kind = levels.metric[lods]
    in_view = np.where(levels.bounded[lods] & (kind != INSIDE), inside, np.isfinite(scale))

    # What is left of the offset after going as far as the box allows along each of its axes.
    along = np.clip(np.einsum("nij,nj->ni", axes, offset) / np.maximum(lengths * lengths, _TINY), -1, 1)
    toward = unit(offset - np.einsum("ni,nij->nj", along, axes))
    # The gap along that direction: exact for a square-cornered box, and never too large for a skewed one.
    gap = np.einsum("ni,ni->n", offset, toward) - np.abs(np.einsum("nij,nj->ni", axes, toward)).sum(axis=1)
    gap -= radius
    distance, extent = np.linalg.norm(offset, axis=1), np.linalg.norm(lengths, axis=1) + radius
    focal, (width, height) = camera.intrinsics(size)[1, 1], size
    if camera.is_orthographic:
        pixels, error_pixels = 2 * extent * focal, levels.error[lods] * scale * focal
    else:
        depth = np.maximum(np.where(seen == inside, np.abs(offset @ camera.rotation[2]), distance), _TINY)
        pixels = extent / depth * np.sqrt(4 * focal * focal + (width * width + height * height) / 2)
        error_pixels = levels.error[lods] * scale * focal / np.maximum(gap, 1e-12 * extent + _TINY)
    metric = np.where(
        kind == DISTANCE, distance / scale / detail, np.where(kind == PIXELS, pixels, error_pixels) * detail
    )
    metric = np.where(kind == INSIDE, gap <= 0, metric)
    return in_view, np.minimum(metric, _LARGEST_METRIC), np.nan_to_num(extent / np.maximum(distance, _TINY))


def _may_cast(lights: Sequence[Beams], planes: Array, eye: Array, volumes: "_Volumes") -> Array:
    """Whether each volume is between a light and some of the convex solid inside the planes."""
    casts = np.zeros(len(volumes.radius), bool)
    for light in lights:
        source = (
            np.append(-light.direction[0], 0)
            if light.position is None
            else np.append(light.position[0] - eye, 1)
        )
        # The planes that have the light inside stay. Each pair that disagrees gives one through their edge and it.
        sides = planes @ source
        inner, outer = sides >= 0, sides < 0
        through = planes[inner, None] * -sides[outer, None] + planes[outer] * sides[inner, None, None]
        swept = np.concatenate([planes[inner], through.reshape(-1, 4)])
        lengths = np.linalg.norm(swept[:, :3], axis=1)
        casts |= volumes.touch(swept[lengths > 1e-12] / lengths[lengths > 1e-12, None])
    return casts


class _Volumes(NamedTuple):
    """Boxes with rounded edges, about the eye."""

    offset: Array
    axes: Array
    radius: Array

    def touch(self, planes: Array) -> Array:
        """Whether each reaches inside all of some unit planes."""
        reach = np.abs(self.axes @ planes[:, :3].T).sum(axis=1) + self.radius[:, None]
        inside: Array = (np.einsum("ni,pi->np", self.offset, planes[:, :3]) + planes[:, 3] + reach >= 0).all(
            axis=1
        )
        return inside

    def planes_round(self, bounds: Array | None) -> Array:
        """Those of the box that holds them all, and a (2, 3) box too."""
        reach = np.abs(self.axes).sum(axis=1) + self.radius[:, None]
        points = np.concatenate(
            [self.offset - reach, self.offset + reach, *([] if bounds is None else [bounds])]
        )
        low, high = np.fmin.reduce(points), np.fmax.reduce(points)
        return np.column_stack([np.concatenate([np.eye(3), -np.eye(3)]), [*-low, *high]])
