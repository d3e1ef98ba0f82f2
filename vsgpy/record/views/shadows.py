"""The shadow maps of many views. Each world has its own, and all are drawn anew in each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.record.shadows.atlas import along_curve, fitted_sizes, most_texels
from vsgpy.record.shadows.cascades import windows_for
from vsgpy.record.shadows.casters import Casters
from vsgpy.record.shadows.windows import Beams, Windows
from vsgpy.record.shadows.words import shadow_words
from vsgpy.record.views.group import Group


class ShadowMaps(NamedTuple):
    windows: Windows
    worlds: Array  # of each map
    areas: Array  # (maps, 4)
    words: Array  # by view


class _Maps(NamedTuple):
    windows: Windows
    size: int
    worlds: Array  # of each
    of_view: Array  # each view's


def shadow_maps(
    scene: CompiledScene,
    group: Group,
    casting: Sequence[Beams | None],
    by_view: bool,
    size: tuple[int, int],
    included: Array | None,
) -> ShadowMaps | None:
    """None if nothing casts.

    by_view: the lights are, and not by world
    included: a mask of the rows that may be drawn, for all views or for each
    """
    views, worlds, boxes = np.arange(len(group.cameras)), group.world_of_view, group.rows.boxes
    if by_view or group.active_levels is not None:
        casting = casting if by_view else [light and _in_worlds(light, worlds) for light in casting]
        owners, of_view, boxes = worlds, views, boxes[worlds]
    else:
        owners, of_view = np.arange(len(boxes)), worlds
    casters = Casters(scene, boxes, included)
    found: list[list[_Maps]] = []
    for light in casting:
        seen, given = ([], 0) if light is None else (casters.seen_by(light), light.map_size)
        finer, whole, map_size = windows_for(seen, given, casters, of_view, group.cameras, size)
        found.append(
            [_Maps(each, map_size, worlds, views) for each in finer]
            + [_Maps(each, map_size, owners, of_view) for each in whole]
        )
    if not (flat := [maps for light in found for maps in light]):
        return None
    info, counts = scene.resources.device.info, [len(maps.worlds) for maps in flat]
    areas = _packed(fitted_sizes([maps.size for maps in flat], counts, most_texels(info)), counts)
    seen_windows = [Windows(*(each[maps.of_view] for each in maps.windows)) for maps in flat]
    seen_areas = np.stack([own[maps.of_view] for own, maps in zip(areas, flat, strict=True)], axis=1)
    words = shadow_words(
        list(map(len, found)),
        seen_windows,
        seen_areas,
        group.cameras.eye,
        group.cameras.rotation,
        info.depth_format,
    )
    windows = Windows(*map(np.concatenate, zip(*(maps.windows for maps in flat), strict=True)))
    return ShadowMaps(windows, np.concatenate([maps.worlds for maps in flat]), np.concatenate(areas), words)


def _in_worlds(light: Beams, worlds: Array) -> Beams:
    return light._replace(
        direction=light.direction[worlds], position=None if light.position is None else light.position[worlds]
    )


def _packed(sizes: Sequence[int], counts: Sequence[int]) -> list[Array]:
    """So many (n, 4) squares of each size. The largest go first, so that each starts at a multiple of its area."""
    areas, start = {}, 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        size, count = sizes[index], counts[index]
        areas[index] = np.column_stack(
            [along_curve(start + size * size * np.arange(count)), np.full((count, 2), size)]
        )
        start += size * size * count
    return [areas[index] for index in range(len(sizes))]
