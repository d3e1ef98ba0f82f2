"""The finer windows of a sun, for the slices of a view that its one whole window is too coarse for.

A slice runs between two depths of a fixed series, and its window is fitted to the ball round it. So a window's size
depends on the lens alone, and only its place follows the camera.
"""

from functools import cache
from itertools import combinations, pairwise

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.record.cull import in_views, planes_of
from vsgpy.record.shadows.atlas import usual_map_size
from vsgpy.record.shadows.casters import Casters, Sunlit
from vsgpy.record.shadows.windows import NO_HANDOVER, Squares, Windows, sun_windows
from vsgpy.scene import Cameras

_COARSEST = 1.25  # pixels to a texel
_LEAST_GAIN = 1.4  # in resolution, for a cascade to be worth its drawing
_MOST_CASCADES = 12
_OVERLAP = 0.15  # of a slice, in which it fades into the next
_NEAREST_INSIDE = 1 / 512  # of a mesh's size: how near its surface is taken to be, when its box does not tell


def windows_for(
    seen: Sunlit | list[Windows],
    given_size: int,
    casters: Casters,
    worlds: Array,
    cameras: Cameras,
    size: tuple[int, int],
) -> tuple[list[Windows], list[Windows], int]:
    """All of one light's: those by view, finest first; those by world; and the size of their maps.

    worlds: which of the casters' worlds each camera sees
    """
    if not isinstance(seen, Sunlit):
        return [], seen, given_size or usual_map_size(size) // (1 + (len(seen) > 2))
    finer, needs_whole = _cascades(
        seen, casters, worlds, cameras, size, map_size := given_size or usual_map_size(size)
    )
    return finer, [seen.whole] * needs_whole, map_size


def _cascades(
    sunlit: Sunlit, casters: Casters, worlds: Array, cameras: Cameras, size: tuple[int, int], map_size: int
) -> tuple[list[Windows], bool]:
    """And whether any view needs the whole window too."""
    lens, is_flat, bounds = cameras.intrinsics(size), cameras.is_orthographic, casters.bounds[worlds]
    corners = np.array([[-0.5, -0.5, 1], [size[0] - 0.5, size[1] - 0.5, 1]]) @ np.linalg.inv(lens).swapaxes(
        1, 2
    )
    axis, spread = (
        corners.mean(axis=1)[:, :2] * (1, -1),
        np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1) / 2,
    )
    slant, texel = (
        np.hypot(1, np.linalg.norm(axis, axis=1) + spread),
        sunlit.squares.side[worlds] / map_size,
    )
    enough = (
        texel / _COARSEST * np.maximum(lens[:, 0, 0], lens[:, 1, 1])
    )  # from this depth on, the whole window is
    gap = np.linalg.norm(cameras.eye - np.clip(cameras.eye, bounds[:, 0], bounds[:, 1]), axis=1)
    if not (
        going := (enough > np.where(is_flat, 1, gap / slant)) & (sunlit.whole.depths[worlds, 0] > 0)
    ).any():
        return [], True
    planes = _planes_about_eyes(cameras, size)
    nearest = _nearest_surfaces(_by_view(casters.shown_boxes, worlds), cameras.eye, planes) / slant
    if not (going := going & (is_flat | (nearest < enough))).any():
        return [], True
    rotation, (first, last) = sunlit.rotation[worlds], np.full((2, len(worlds)), np.nan)
    solids = np.concatenate([planes, _slabs(sunlit, worlds, bounds, cameras.eye)], axis=1)
    first[going], last[going] = _depth_ranges(solids[going], cameras.rotation[going, 2])
    nearest = np.where(is_flat, first, np.maximum(np.maximum(first, nearest), 1e-9 * last))
    going &= np.where(is_flat, first <= last, (last > 0) & (nearest < np.minimum(enough, last)))
    edges, counts = _edges(np.where(going, nearest, 1), np.where(going, last, 2), spread, is_flat)
    casts, low, high = (_by_view(each, worlds) for each in sunlit[1:4])
    found, needs_whole, start = [], not going.all(), np.fmin(edges[0], first)
    for number, (near, far) in enumerate(pairwise(edges)):
        centre, radius = _balls(start, far, axis, spread, is_flat)
        centre = (rotation @ (cameras.eye + (centre[:, None] @ cameras.rotation)[:, 0])[..., None])[..., 0]
        squares, fade = Squares.about(centre[:, :2], 2 * radius), _OVERLAP * (far - near)
        going &= number < counts
        is_needless = (~is_flat & (near >= enough)) | (squares.side / map_size * _LEAST_GAIN > texel)
        needs_whole |= bool((going & is_needless).any())
        if not (going := going & ~is_needless).any():
            break
        step = squares.side / 8
        farthest = np.floor((centre[:, 2] - radius) / step) * step
        if (
            inside := casts & going[:, None] & squares.touch(low, high) & (high[:, 2] > farthest[:, None])
        ).any():
            found.append(
                windows := casters.by_row(sun_windows(rotation, squares, low, high, inside, farthest))
            )
            windows.depths[:, 2:] = np.where(
                (number + 1 < counts)[:, None], np.column_stack([1 / fade, far]), NO_HANDOVER
            )
        start = far - fade
    return found, needs_whole


def _by_view(by_world: Array, worlds: Array) -> Array:
    return (
        np.broadcast_to(by_world, (len(worlds), *by_world.shape[1:]))
        if len(by_world) == 1
        else by_world[worlds]
    )


def _edges(first: Array, last: Array, spread: Array, is_flat: Array) -> tuple[Array, Array]:
    """(edges, views), and how many slices each view has. An orthographic view's are even, and the others' grow."""
    ends = np.where(is_flat, [first, last], np.log(np.where(is_flat, 1, [first, last])))
    step = np.where(is_flat, 2 * spread, np.log(np.clip(1 + 3 * spread, 1.1, 3)))
    while (
        too_many := (counts := np.floor(ends[1] / step) + 1 - np.floor(ends[0] / step)) > _MOST_CASCADES
    ).any():
        step = step * (1 + too_many)
    edges = (np.floor(ends[0] / step) + np.arange(counts.max() + 1)[:, None]) * step
    return np.where(is_flat, edges, np.exp(np.where(is_flat, 0, edges))), counts


def _balls(near: Array, far: Array, axis: Array, spread: Array, is_flat: Array) -> tuple[Array, Array]:
    """Their centres in view space, and their radii. At a depth of 1, a view reaches `spread` from `axis`."""
    depth, ends = (
        np.where(is_flat, (near + far) / 2, np.minimum((near + far) / 2 * (1 + spread * spread), far)),
        np.array([near, far]),
    )
    across = np.where(is_flat, spread, spread * ends + np.linalg.norm(axis, axis=1) * np.abs(ends - depth))
    return np.column_stack([axis * np.where(is_flat, 1, depth)[:, None], -depth]), np.hypot(
        across, ends - depth
    ).max(axis=0)


def _planes_about_eyes(cameras: Cameras, size: tuple[int, int]) -> Array:
    """(n, 6, 4), of unit length. With no far, the near plane is there twice."""
    planes = planes_of(
        cameras.rotation, cameras.projections(size, np.ones(len(cameras)), np.full(len(cameras), 2.0))
    )
    planes /= np.linalg.norm(planes[..., :3], axis=2, keepdims=True)
    planes[:, 4, 3], planes[:, 5, 3] = cameras.far, -np.nan_to_num(cameras.near)
    planes[:, 4] = np.where(np.isnan(cameras.far)[:, None], planes[:, 5], planes[:, 4])
    return planes


def _slabs(sunlit: Sunlit, worlds: Array, bounds: Array, eyes: Array) -> Array:
    """(n, 10, 4) planes about the eyes: those of the scene's bounds and of the whole window."""
    slabs, across, half = (
        np.empty((len(eyes), 2, 5, 4)),
        sunlit.rotation[worlds, :2],
        sunlit.squares.side[worlds, None] / 2,
    )
    middle = sunlit.squares.middle[worlds] - (across @ eyes[..., None])[..., 0]
    slabs[:, :, :3, :3], slabs[:, :, 3:, :3], slabs[:, :, :3, 3] = (
        np.eye(3),
        across[:, None],
        eyes[:, None] - bounds,
    )
    slabs[:, 0, 3:, 3], slabs[:, 1, 3:, 3] = half - middle, -half - middle
    slabs[:, 1] *= -1
    return slabs.reshape(-1, 10, 4)


@cache
def _triples() -> Array:
    """Those that can meet, of a view's sides; its near and far; and five slabs, whose two faces are five apart."""
    parallel = {(4, 5), *((face, face + 5) for face in range(6, 11))}
    triples = combinations(range(16), 3)
    return np.array([each for each in triples if not parallel.intersection(combinations(each, 2))]).T


def _depth_ranges(planes: Array, backward: Array) -> tuple[Array, Array]:
    """Of the corners of the solids inside (n, 16, 4) planes; NaN where there is no such solid."""
    (a, b, c, d), (e, f, g, h), (i, j, k, m) = (planes.transpose(2, 0, 1)[..., each] for each in _triples())
    minors = (
        (f * k - g * j, g * i - e * k, e * j - f * i),
        (j * c - k * b, k * a - i * c, i * b - j * a),
        (b * g - c * f, c * e - a * g, a * f - b * e),
    )
    determinant = a * minors[0][0] + b * minors[0][1] + c * minors[0][2]
    points = np.stack([d * x + h * y + m * z for x, y, z in zip(*minors, strict=True)], axis=1)
    points /= np.where(np.abs(determinant) > 1e-9, -determinant, np.nan)[:, None]
    inside = (planes[..., :3] @ points + planes[..., 3:]).min(axis=1) >= -1e-8 * np.abs(planes[..., 3]).max(
        axis=1, keepdims=True
    )
    depths = np.where(inside, -(backward[:, None] @ points)[:, 0], np.nan)
    return np.fmin.reduce(depths, axis=1), np.fmax.reduce(depths, axis=1)


def _nearest_surfaces(boxes: Array, eyes: Array, planes: Array) -> Array:
    low, high, eye = boxes[:, :3], boxes[:, 3:], eyes[..., None]
    distances, sizes = np.linalg.norm(np.maximum(np.maximum(low - eye, eye - high), 0), axis=1), high - low
    unknown = np.minimum(_NEAREST_INSIDE * sizes.max(axis=1), 8 * sizes.min(axis=1))
    nearest: Array = np.maximum(distances, unknown).min(
        axis=1, where=in_views(boxes, eyes, planes), initial=np.inf
    )
    return nearest
