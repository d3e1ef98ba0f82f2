"""A compiled scene's rows as each of its Worlds has them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import pack_rows
from vsgpy.compile.moment import WorldMatrices
from vsgpy.compile.placements import Placement
from vsgpy.compile.tables.rows import handedness, placed
from vsgpy.compile.tables.transforms import WORLD
from vsgpy.gpu.types import Array
from vsgpy.scene import Node, Worlds

_NONE = np.empty(0, np.intp)


class Rows(NamedTuple):
    """Of some worlds. A scene by itself is one world, and is drawn from its own table on the device."""

    boxes: Array  # (worlds, 6, rows); NaN for what is not shown
    instances: Array  # (worlds, rows): where the table has each
    matrices: WorldMatrices
    blended: Array  # the rows whose colour has some transparency in some world
    flipped: Array = _NONE  # those that in some world are not as mirrored as in the scene
    mirrored: Array | None = None  # (worlds, rows), if there are any such
    table: tuple[Array, Array] | None = None  # its two parts, as compile/interface.py has them


def rows_of_scene(scene: CompiledScene) -> Rows:
    size = scene.rows.size
    return Rows(
        scene.rows.boxes.array[None, :, :size],
        np.arange(size)[None],
        WorldMatrices(scene.transforms.world),
        _NONE,
    )


class WorldRows:
    """It works out once which transforms and rows vary. The table has all rows once, and then those for each world."""

    def __init__(self, scene: CompiledScene, worlds: Worlds) -> None:
        self._scene, self._made_from = scene, _inputs(scene, worlds)
        self._order_transforms(worlds)
        below = {node: scene.below(node) for node in (*worlds.linear_colors, *worlds.visible)}
        self.hidden_with = {node: below[node] for node in worlds.visible}
        rows = scene.rows
        varies = rows.live[: rows.size] & (self._places[rows.transform[: rows.size]] >= 0)
        self._moving = np.flatnonzero(varies)
        colored = {node: below[node][0][~rows.has_own_color[below[node][0]]] for node in worlds.linear_colors}
        for ids in colored.values():
            varies[ids] = True
        self._varying = np.flatnonzero(varies)
        outer_first = sorted(worlds.linear_colors, key=partial(_depth, scene))  # so the nearest wins
        self._colored = [(node, self._varying.searchsorted(colored[node])) for node in outer_first]
        self._clock = -1

    def serves(self, scene: CompiledScene, worlds: Worlds) -> bool:
        return self._made_from == _inputs(scene, worlds)

    def shows(self, placement: Placement, worlds: Worlds, span: slice) -> Array:
        """In which of some worlds a placement is not hidden."""
        flags = [
            worlds.visible[node][span] for node, (_, below) in self.hidden_with.items() if placement in below
        ]
        shown: Array = np.all([np.ones(span.stop - span.start, bool), *flags], axis=0)
        return shown

    def evaluate(self, worlds: Worlds, span: slice) -> Rows:
        rows, varying, count = self._scene.rows, self._varying, span.stop - span.start
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):  # what overflows is not shown
            if self._clock != rows.clock:
                self._take_the_scenes_rows()
            matrices = self._matrices(worlds, span)
            factors = np.tile(self._scene.materials.factors[rows.material[varying]], (count, 1, 1))
            blended = [_NONE]
            for node, places in self._colored:
                colors = worlds.linear_colors[node][span]
                factors[:, places, : colors.shape[1]] = colors[:, None]
                blended += [varying[places]] if (colors[:, 3:] < 1).any() else []
            if rows.any_tinted:
                factors[..., :4] *= rows.tint[varying]
            world = matrices.of(rows.transform[varying]).reshape(-1, 4, 4)[:, :3]
            origins, local = rows.shapes(varying)
            world, columns, own_boxes, shown = placed(
                world, np.tile(origins, (count, 1)), np.tile(local, (count, 1, 1))
            )
            own_mirrored, normal_scale = handedness(columns)
            packed = pack_rows(world, columns[:, 3], normal_scale, factors.reshape(-1, factors.shape[2]))
        boxes = np.tile(rows.boxes.array[:, : rows.size], (count, 1, 1))
        boxes[:, :, varying] = own_boxes.reshape(6, count, -1).swapaxes(0, 1)
        for node, (ids, _) in self.hidden_with.items():
            boxes[np.flatnonzero(~worlds.visible[node][span])[:, None], :, ids] = np.nan
        instances = np.tile(np.arange(rows.size), (count, 1))
        instances[:, varying] = rows.size + np.arange(count * len(varying)).reshape(count, -1)
        table = (
            np.concatenate([self._packed, packed]),
            np.concatenate([self._details, np.tile(self._details[varying], (count, 1))]),
        )
        found = Rows(boxes, instances, matrices, np.concatenate(blended), table=table)
        own_mirrored = own_mirrored.reshape(count, -1) ^ rows.mirrored_by_pose(varying)
        if not (flips := (own_mirrored != rows.mirrored[varying]) & shown.reshape(count, -1)).any():
            return found
        mirrored = np.tile(rows.mirrored[: rows.size], (count, 1))
        mirrored[:, varying] = own_mirrored
        return found._replace(flipped=varying[flips.any(axis=0)], mirrored=mirrored)

    def _order_transforms(self, worlds: Worlds) -> None:
        """Those that vary, each after its parent."""
        scene, transforms = self._scene, self._scene.transforms
        _refuse_joints(scene, worlds)
        given = {
            node: [each.transform for each in scene.placements.of.get(node, ())] for node in worlds.matrices
        }
        waits = np.zeros(transforms.size, bool)
        waits[[each for ids in given.values() for each in ids]] = True
        transforms.spread_down(waits)
        generations, waiting = [], np.flatnonzero(waits & transforms.live[: transforms.size])
        while len(waiting):
            is_next = ~waits[transforms.parent[waiting]]
            generations.append(waiting[is_next])
            waits[generations[-1]], waiting = False, waiting[~is_next]
        self._transforms, self._places = np.concatenate([_NONE, *generations]), np.full(transforms.size, -1)
        self._places[self._transforms] = np.arange(len(self._transforms))
        self._generations = [
            (slice(self._places[ids[0]], self._places[ids[-1]] + 1), transforms.parent[ids])
            for ids in generations
        ]
        self._given = [(node, int(self._places[each])) for node, ids in given.items() for each in ids]

    def _matrices(self, worlds: Worlds, span: slice) -> WorldMatrices:
        transforms = self._scene.transforms
        stack = np.empty((span.stop - span.start, len(self._transforms), 4, 4))
        if len(self._given) < len(self._transforms):
            stack[:] = transforms.locals_of(self._transforms)
        for node, place in self._given:
            stack[:, place] = worlds.matrices[node][span]
        matrices = WorldMatrices(transforms.world, self._places, stack)
        for places, parents in self._generations:
            if (parents != WORLD).any():
                stack[:, places] = matrices.of(parents) @ stack[:, places]
        return matrices

    def _take_the_scenes_rows(self) -> None:
        scene, rows = self._scene, self._scene.rows
        if scene.materials.needs_companions:
            _refuse_caps(scene, self._moving)
        (live,) = rows.live[: rows.size].nonzero()
        world, columns, _, _ = placed(scene.transforms.world[rows.transform[live], :3], *rows.shapes(live))
        packed = pack_rows(world, columns[:, 3], handedness(columns)[1], rows.factors(live))
        self._packed, self._details = (
            np.zeros((rows.size, packed.shape[1]), np.uint32),
            np.zeros((rows.size, 3), np.uint32),
        )
        self._packed[live], self._details[live, 0] = packed, rows.id[live]
        self._details[live, 1] = np.maximum(scene.materials.record[rows.material[live]], 0)
        self._details[live[np.argsort(scene.graph_order.position[rows.order[live]], kind="stable")], 2] = (
            np.arange(len(live))
        )
        self._clock = rows.clock


def _inputs(scene: CompiledScene, worlds: Worlds) -> object:
    return scene, scene.structure, list(worlds.matrices), list(worlds.linear_colors), list(worlds.visible)


def _depth(scene: CompiledScene, node: Node) -> int:
    """By its longest path, so that it is more than that of any node above it."""
    return max((len(list(each.ancestry())) for each in scene.placements.of.get(node, ())), default=0)


def _refuse_caps(scene: CompiledScene, moving: Array) -> None:
    for plane, rows in scene.capping_planes(moving).items():
        raise ValueError(
            f"{scene.rows.placement[rows[0]].node!r} moves from world to world, but all worlds share the caps of "
            f"{plane!r}; give that cap=False"
        )


def _refuse_joints(scene: CompiledScene, worlds: Worlds) -> None:
    for deformation in scene.materials.poses.ids:
        for node in worlds.matrices.keys() & deformation.skin.links.nodes if deformation.skin else ():
            raise ValueError(
                f"{node!r} moves a skin, whose pose all worlds share; move a node above the whole figure"
            )
