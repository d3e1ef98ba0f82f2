"""Bringing edits of the graph to a compiled scene: in place if possible, and else by taking out what is outdated."""

from typing import Any, NamedTuple

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.placements import Placement, Removal, state_at
from vsgpy.compile.tables.graph_order import AFTER, AS_LAST_CHILD, INSTEAD
from vsgpy.compile.tables.transforms import HIDDEN, SHOWN
from vsgpy.scene import Group, Light, Node
from vsgpy.scene.color import LINEAR


class Branch(NamedTuple):
    """A subgraph that is to be walked, where it hangs, and its anchor in the GraphOrder."""

    parent: Placement
    node: Node
    anchor: float


def apply_edits(scene: CompiledScene) -> list[Branch]:
    """Return what must be walked."""
    if not scene.log.edits:
        return []
    placements, removal, position = scene.placements, Removal(), scene.graph_order.position
    recount: dict[
        tuple[Placement, Node], float | None
    ] = {}  # with the anchor, if its placements were taken out
    appended: list[tuple[Placement, Node]] = []
    reassigned: list[Placement] = []
    for node, changes in scene.log.take().items():
        for placement in list(placements.of.get(node, ())):
            if not placements.is_live(placement):
                continue
            if _needs_replacing(scene, placement, changes):
                recount[placement.parent, node] = position[placement.order] + INSTEAD
                placements.remove(placement, removal)
                continue
            for change in changes:
                if isinstance(change, Node):
                    recount.setdefault((placement, change), None)
                elif change == "material":
                    reassigned.append(placement)
                elif change == "instance colors":
                    set_tints(scene, placement)
                elif isinstance(change, tuple) and change[0] == "last":
                    appended.append((placement, change[1]))
                elif isinstance(change, tuple):  # ("enabled", child)
                    for gated in placements.under(placement, change[1]):
                        set_gate(scene, gated)

    for parent, child in appended:  # in the order in which they were, so that they are walked in it
        if placements.is_live(parent):
            for placement in placements.under(parent, child):
                placements.remove(placement, removal)
            recount.pop((parent, child), None)
            recount[parent, child] = position[parent.order] + AS_LAST_CHILD

    branches = []
    for (parent, child), anchor in recount.items():
        if placements.is_live(parent):
            present = placements.under(parent, child)
            wanted = parent.node.count(child) if isinstance(parent.node, Group) else 1
            wanted += scene.pages.content.get(parent.node) is child
            for surplus in present[wanted:]:
                placements.remove(surplus, removal)
            if anchor is None and wanted > len(present):
                anchor = (
                    position[present[0].order] + AFTER if present else position[parent.order] + AS_LAST_CHILD
                )
            branches += [Branch(parent, child, anchor or 0)] * (wanted - len(present))
    scene.remove(removal)
    if reassigned := list(filter(placements.is_live, reassigned)):
        scene.reassign_materials(reassigned)
    return [branch for branch in branches if placements.is_live(branch.parent)]


def set_gate(scene: CompiledScene, placement: Placement) -> None:
    switch: Any = placement.parent.node
    scene.transforms.set_local(placement.gate, SHOWN if switch.is_enabled(placement.node) else HIDDEN)


def set_tints(scene: CompiledScene, placement: Placement) -> None:
    draw: Any = placement.node
    if placement.instances is not None:
        tints = np.ones((len(rows := placement.instances[0]), 4), np.float32)
        if (colors := draw.instance_colors) is not None:
            tints[:, :3], tints[:, 3] = (
                LINEAR[colors[:, :3]],
                colors[:, 3] / 255,
            )
        scene.rows.set_tints(rows, tints, scene.draw_order.release)


def _needs_replacing(scene: CompiledScene, placement: Placement, changes: dict[Any, int]) -> bool:
    """Whether an edit changed what a placement's rows are. If not, new settings and instances are put in place."""
    if "setting" in changes and not _restate(scene, placement):
        return True
    if "up" in changes and isinstance(placement.node, Light):
        return True
    if "instances" not in changes:
        return False
    draw: Any = placement.node
    if (
        draw.instances is None
        or placement.instances is None
        or len(draw.instances) != len(placement.instances[1])
    ):
        return True
    scene.transforms.set_local(placement.instances[1], draw.instances)
    return False


def _restate(scene: CompiledScene, top: Placement) -> bool:
    """Give a group's scope, and those inside it, their new states. False if its subgraph must be walked instead."""
    if not (top.has_own_scope and isinstance(top.node, Group)):
        return False
    states = [(top.scope, state_at(top.node, top.parent.state))]
    for scope, state in states:
        # Under a colour scale, each draw has a material instance of its own.
        if state.has_scale != scope.state.has_scale:
            return False
        if state != scope.state:
            states += ((each.scope, state_at(each.node, state)) for each in scope.inner)
    if scene.levels and states[0][1] != top.state:
        scene.levels.forget_strips()
    for scope, state in states:
        scene.materials.set_state(scope, state)
    return True
