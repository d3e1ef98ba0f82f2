"""Choosing levels of detail for one view, and marking the pages that it needs. All of it is on arrays."""

import numpy as np

from vsgpy.compile.tables.levels import DISTANCE, INSIDE, PIXELS, Levels
from vsgpy.compile.tables.pages import ABSENT, LOADED
from vsgpy.compile.tables.transforms import Transforms
from vsgpy.gpu.types import Array
from vsgpy.record.cull import frustum_planes
from vsgpy.scene import Camera

# A LOD's first level covers ground that would be empty, so it outranks any refinement. An index outranks both.
_MOST_REFINEMENT, _COVERAGE, _INDEX = 1e9, 1e20, 1e30
_LARGEST_METRIC = 1e29  # inside ranges that end at 1e30, as OpenSceneGraph's files have them
_TINY = 1e-300


def select_levels(
    levels: Levels, transforms: Transforms, camera: Camera, size: tuple[int, int], detail: float, mark: bool
) -> Array:
    """A mask of the levels that are drawn. With `mark`, the pages that they need are marked.

    `detail` multiplies how much is asked for.
    """
    count, pages = levels.size, levels.pages
    first, rank, page = levels.first[:count], levels.rank[:count], levels.page[:count]
    lods = np.flatnonzero((rank == 0) & levels.live[:count])[1:]
    measured = np.zeros((3, count))
    with np.errstate(all="ignore"):
        measured[:, lods] = _measure(levels, lods, transforms, camera, size, detail)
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
    levels: Levels, lods: Array, transforms: Transforms, camera: Camera, size: tuple[int, int], detail: float
) -> tuple[Array, Array, Array]:
    """For each LOD: whether it is in view, its metric, and its radius over its distance."""
    world = transforms.world.take(levels.transform[lods], axis=0)[:, :3]
    linear = world[..., :3]
    scale = np.sqrt(np.einsum("nij,nij->nj", linear, linear).max(axis=1))
    offset = np.einsum("nij,nj->ni", linear, levels.center[lods]) + world[..., 3] - camera.eye
    axes, radius = levels.half_axes[lods] @ linear.transpose(0, 2, 1), levels.radius[lods] * scale
    lengths = np.sqrt(np.einsum("nij,nij->ni", axes, axes))

    planes = _planes(camera, size)
    reach = np.abs(axes @ planes[:, :3].T).sum(axis=1) + radius[:, None]
    inside = (np.einsum("ni,pi->np", offset, planes[:, :3]) + planes[:, 3] + reach >= 0).all(axis=1)
    kind = levels.metric[lods]
    in_view = np.where(levels.bounded[lods] & (kind != INSIDE), inside, np.isfinite(scale))

    # What is left of the offset after going as far as the box allows along each of its axes.
    along = np.clip(np.einsum("nij,nj->ni", axes, offset) / np.maximum(lengths * lengths, _TINY), -1, 1)
    toward = offset - np.einsum("ni,nij->nj", along, axes)
    toward /= np.maximum(np.linalg.norm(toward, axis=1, keepdims=True), _TINY)
    # The gap along that direction: exact for a square-cornered box, and never too large for a skewed one.
    gap = np.einsum("ni,ni->n", offset, toward) - np.abs(np.einsum("nij,nj->ni", axes, toward)).sum(axis=1)
    gap -= radius
    distance, extent = np.linalg.norm(offset, axis=1), np.linalg.norm(lengths, axis=1) + radius
    focal, (width, height) = camera.intrinsics(size)[1, 1], size
    if camera.is_orthographic:
        pixels, error_pixels = 2 * extent * focal, levels.error[lods] * scale * focal
    else:
        depth = np.maximum(np.abs(offset @ camera.rotation[2]), _TINY)
        pixels = extent / depth * np.sqrt(4 * focal * focal + (width * width + height * height) / 2)
        error_pixels = levels.error[lods] * scale * focal / np.maximum(gap, 1e-12 * extent + _TINY)
    metric = np.where(
        kind == DISTANCE, distance / scale / detail, np.where(kind == PIXELS, pixels, error_pixels) * detail
    )
    metric = np.where(kind == INSIDE, gap <= 0, metric)
    return in_view, np.minimum(metric, _LARGEST_METRIC), np.nan_to_num(extent / np.maximum(distance, _TINY))


def _planes(camera: Camera, size: tuple[int, int]) -> Array:
    """Unit planes about the eye. A near or far that fits the scene must not keep out what is yet to load."""
    sides = np.array(frustum_planes(camera, camera.projection(size, 1, 2))[:4])
    sides[:, 3] += sides[:, :3] @ camera.eye
    sides /= np.linalg.norm(sides[:, :3], axis=1, keepdims=True)
    backward = camera.rotation[2]
    ends = [[*-backward, -(camera.near or 0)]] + ([] if camera.far is None else [[*backward, camera.far]])
    return np.concatenate([sides, ends])
