"""The finer windows of a sun, for the slices of a view that its one whole window is too coarse for.

A slice runs between two depths of a fixed series, and its window is fitted to the ball round it. So a window's size
depends on the lens alone, and only its place follows the camera.
"""

import math
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.record.cull import in_view, planes_about_eye
from vsgpy.record.shadows.casters import Sunlit
from vsgpy.record.shadows.windows import Square, Window, sun_window
from vsgpy.scene import Camera

_COARSEST = 1.25  # pixels to a texel
_LEAST_GAIN = 1.4  # in resolution, for a cascade to be worth its drawing
_MOST_CASCADES = 12
_OVERLAP = 0.15  # of a slice, in which it fades into the next
_NEAREST_INSIDE = 1 / 512  # of a mesh's size: how near its surface is taken to be, when its box does not tell


def sun_windows(
    sunlit: Sunlit, map_size: int, camera: Camera, size: tuple[int, int], boxes: Array, bounds: Array
) -> list[Window]:
    """Finest first. `boxes` is (6, n), of all that may receive the shadows, and `bounds` is the box round them."""
    lens, is_flat = camera.intrinsics(size), camera.is_orthographic
    corners = np.array([[-0.5, -0.5, 1], [size[0] - 0.5, size[1] - 0.5, 1]]) @ np.linalg.inv(lens).T
    axis, spread = corners.mean(axis=0)[:2] * (1, -1), float(np.linalg.norm(corners[1] - corners[0])) / 2
    slant = 1.0 if is_flat else math.hypot(1, float(np.linalg.norm(axis)) + spread)
    # From this depth on, the whole window is fine enough.
    enough = sunlit.square.side / map_size / _COARSEST * max(lens[0, 0], lens[1, 1])
    if enough <= (1 if is_flat else np.linalg.norm(camera.eye - np.clip(camera.eye, *bounds)) / slant):
        return [sunlit.whole]
    if (depths := _shaded_depths(sunlit, camera, size, bounds)) is None:
        return [sunlit.whole]
    first, last = depths
    if is_flat:
        edges = _even_edges(first, last, 2 * spread)
    else:
        nearest = max(first, _nearest_surface(boxes, bounds, camera, size, last) / slant, 1e-9 * last)
        if nearest >= min(enough, last):
            return [sunlit.whole]
        edges = _growing_edges(nearest, last, min(max(1 + 3 * spread, 1.1), 3))
    windows, start = list[Window](), min(edges[0], first)
    for near, far in pairwise(edges):
        centre, radius = _ball(start, far, axis, spread, is_flat)
        x, y, z = (sunlit.rotation @ (camera.eye + centre @ camera.rotation)).tolist()
        square, fade = Square.about(x, y, 2 * radius), _OVERLAP * (far - near)
        if (not is_flat and near >= enough) or square.side * _LEAST_GAIN > sunlit.square.side:
            return [*windows, sunlit.whole]
        step = square.side / 8
        farthest = math.floor((z - radius) / step) * step
        if (inside := square.touches(sunlit.low, sunlit.high) & (sunlit.high[2] > farthest)).any():
            window = sun_window(
                sunlit.rotation,
                square,
                sunlit.low[:, inside],
                sunlit.high[:, inside],
                sunlit.rows[inside],
                farthest,
            )
            windows.append(window if far == edges[-1] else window._replace(handover=(1 / fade, far)))
        start = far - fade
    return windows


def _growing_edges(first: float, last: float, ratio: float) -> list[float]:
    low, high = math.floor(math.log(first, ratio)), math.floor(math.log(last, ratio)) + 1
    if high - low > _MOST_CASCADES:
        return _growing_edges(first, last, ratio * ratio)
    return [ratio**power for power in range(low, high + 1)]


def _even_edges(first: float, last: float, thickness: float) -> list[float]:
    low, high = math.floor(first / thickness), math.floor(last / thickness) + 1
    if high - low > _MOST_CASCADES:
        return _even_edges(first, last, 2 * thickness)
    return [thickness * count for count in range(low, high + 1)]


def _ball(near: float, far: float, axis: Array, spread: float, is_flat: bool) -> tuple[Array, float]:
    """Its centre in view space, and its radius. At a depth of 1, the view reaches `spread` from `axis`."""
    if is_flat:
        return np.array([*axis, -(near + far) / 2]), math.hypot(spread, (far - near) / 2)
    depth, aside = min((near + far) / 2 * (1 + spread * spread), far), float(np.linalg.norm(axis))
    radius = max(math.hypot(spread * end + aside * abs(end - depth), end - depth) for end in (near, far))
    return np.array([*axis, -1]) * depth, radius


def _shaded_depths(
    sunlit: Sunlit, camera: Camera, size: tuple[int, int], bounds: Array
) -> tuple[float, float] | None:
    """The range of depths of the solid in which the view, the scene's bounds and the whole window meet."""
    low, high = bounds - camera.eye
    middle, half = np.array(sunlit.square[:2]) - sunlit.rotation[:2] @ camera.eye, sunlit.square.side / 2
    normals = np.concatenate([np.eye(3), sunlit.rotation[:2]])
    slabs = np.column_stack(
        [np.concatenate([normals, -normals]), [*-low, *half - middle, *high, *half + middle]]
    )
    planes = np.concatenate([planes_about_eye(camera, size), slabs])
    triples = planes[_triples(len(planes))]
    triples = triples[np.abs(np.linalg.det(triples[..., :3])) > 1e-9]
    points = np.linalg.solve(triples[..., :3], -triples[..., 3:])[..., 0]
    inside = (points @ planes[:, :3].T + planes[:, 3]).min(axis=1) >= -1e-8 * np.abs(planes[:, 3]).max()
    depths = points[inside] @ -camera.rotation[2]
    return (
        (float(depths.min()), float(depths.max()))
        if len(depths) and (camera.is_orthographic or depths.max() > 0)
        else None
    )


@cache
def _triples(count: int) -> Array:
    return np.array(list(combinations(range(count), 3)))


def _nearest_surface(
    boxes: Array, bounds: Array, camera: Camera, size: tuple[int, int], farthest: float
) -> float:
    if (
        mask := in_view(boxes, bounds, camera, camera.projection(size, 1e-9 * farthest, 2 * farthest))
    ) is not None:
        boxes = boxes.compress(mask, axis=1)
    eye, sizes = camera.eye[:, None], boxes[3:] - boxes[:3]
    distances = np.linalg.norm(np.maximum(np.maximum(boxes[:3] - eye, eye - boxes[3:]), 0), axis=0)
    unknown = np.minimum(_NEAREST_INSIDE * sizes.max(axis=0), 8 * sizes.min(axis=0))
    return float(np.maximum(distances, unknown).min(initial=math.inf))
