"""Which of a compiled scene's PointClouds are drawn whole, and which in their paged forms.

They are whole if together they fit, and otherwise all are paged, so that detail falls evenly. That depends on
the scene as it is, and not on how it came to be. A cloud has no row until this has been decided.
"""

from collections import ChainMap
from typing import Any

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.resources import DeviceResources
from vsgpy.scene import Node, PointCloud, Vertices
from vsgpy.scene.cloud_pages import paged_form
from vsgpy.scene.fields import Fields

FILL = 0.8  # of the budget; the rest is for the pools' gaps, and for what frames in flight still read

_LARGEST_DEFAULT = 4 * 2**30


def budget_of(resources: DeviceResources) -> int:
    """By default half of the device's own memory, up to a limit, since the host keeps a copy of each page."""
    return resources.budget.limit or min(resources.device.info.local_bytes // 2, _LARGEST_DEFAULT)


class Clouds:
    def __init__(self) -> None:
        self.paged: dict[Node, Node] = {}
        self._is_whole: dict[PointCloud, bool | None] = {}
        self._owners: dict[object, PointCloud] = {}  # of the vertices and fields of those that are paged
        self._refused_with: int | None = None  # other rows, when the device had no room for the clouds

    def needs_no_row(self, cloud: PointCloud) -> bool:
        """The traversal has come to one that is outside any LOD."""
        return cloud.is_pageable and not self._is_whole.setdefault(cloud, None)

    def hear_edits(self, scene: CompiledScene) -> None:
        """Before the scene's log is taken. Pages are copies, so an edit to what they copy outdates them."""
        for subject, changes in list(scene.log.edits.items()) if self.paged else ():
            cloud = self._owners.get(subject, subject)
            if cloud in self.paged and changes.keys() - {"setting", "up"}:
                del self.paged[cloud]
                self._is_whole[cloud] = None
                scene.log.note(cloud, "setting")

    def decide(self, scene: CompiledScene) -> bool:
        """After a walk. True if it has marked clouds to be walked again."""
        if not self._is_whole:
            return False
        placed, before = scene.placements.of, self._is_whole
        clouds = [cloud for cloud in before if cloud in placed and cloud.is_pageable]
        if self._refused_with is not None and (
            len(clouds) < len(before) or self._other_rows(scene) < self._refused_with
        ):
            self._refused_with = None
        fit = self._refused_with is None and sum(_bytes_of(each, scene) for each in clouds) <= self._room(
            scene
        )
        self._is_whole = dict.fromkeys(clouds, fit)
        self.paged = {} if fit else {each: self.paged.get(each) or paged_form(each) for each in clouds}
        self._owners = {part: each for each in clouds if not fit for part in (each.vertices, each.fields)}
        if self._owners:
            watched: list[Any] = [placed, self._owners]
            scene.log.watch(ChainMap(*watched), (Node, Vertices, Fields))
        else:
            scene.log.watch(placed, Node)
        changed = [cloud for cloud in clouds if before[cloud] != fit]
        for cloud in changed:
            scene.log.note(cloud, "setting")
        return bool(changed)

    def give_way(self, scene: CompiledScene) -> bool:
        """The device has no room for the scene. False if paging the clouds cannot help."""
        whole = [cloud for cloud, is_whole in self._is_whole.items() if is_whole]
        if not whole or self._refused_with is not None:
            return False
        self._refused_with = self._other_rows(scene)
        for cloud in whole:
            scene.log.note(cloud, "setting")
            self._is_whole[cloud] = None
        return True

    def _room(self, scene: CompiledScene) -> float:
        """They leave half for any other pages, such as those of a survey."""
        levels = scene.levels
        roots = (levels.live & (levels.page >= 0) & ~levels.transient[levels.parent])[: levels.size]
        own = sum(len(scene.placements.of.get(form, ())) for form in self.paged.values())
        return FILL * budget_of(scene.resources) / (2 if np.count_nonzero(roots) > own else 1)

    def _other_rows(self, scene: CompiledScene) -> int:
        rows = scene.rows
        own = sum(each.row >= 0 for cloud in self._is_whole for each in scene.placements.of.get(cloud, ()))
        return int(np.count_nonzero((rows.live & (rows.level == 0))[: rows.size])) - own


def _bytes_of(cloud: PointCloud, scene: CompiledScene) -> int:
    shows_field = any(placement.state.has_scale for placement in scene.placements.of[cloud])
    return 4 * cloud.vertices.count * (cloud.vertices.layout.words + shows_field)
