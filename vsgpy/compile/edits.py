"""Bringing edits of the graph to a compiled scene: in place if possible, and else by taking out what is outdated."""

from typing import Any, NamedTuple

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.material_edits import reassign_materials
from vsgpy.compile.placements import Placement, Removal, Scope, state_at
from vsgpy.compile.tables.graph_order import AFTER, AS_LAST_CHILD, INSTEAD
from vsgpy.compile.tables.transforms import HIDDEN, SHOWN
from vsgpy.scene import LOD, Group, Light, Node
from vsgpy.scene.color import LINEAR
from vsgpy.scene.state_group import State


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
    # The children to count again under each parent, with their anchors if their placements were taken out.
    recount: dict[tuple[Placement, Node], float | None] = {}
    appended: list[tuple[Placement, Node]] = []
    reassigned: list[Placement] = []
    for node, changes in scene.log.take().items():
        for placement in list(placements.of.get(node, ())):
            if not placements.is_live(placement):
                continue
            if _needs_replacing(scene, placement, changes):
                # A level learns its range only while its LOD is walked.
                outdated = placement.parent if isinstance(placement.parent.node, LOD) else placement
                recount[outdated.parent, outdated.node] = position[outdated.order] + INSTEAD
                placements.remove(outdated, removal)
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
        reassign_materials(scene, reassigned)
    return [branch for branch in branches if placements.is_live(branch.parent)]


def set_gate(scene: CompiledScene, placement: Placement) -> None:
    switch: Any = placement.parent.node
    scene.transforms.set_local(placement.gate, SHOWN if switch.is_enabled(placement.node) else HIDDEN)


def set_tints(scene: CompiledScene, placement: Placement) -> None:
    draw: Any = placement.node
    if placement.instances is not None:
        tints = np.ones((len(rows := placement.instances[0]), 4), np.float32)
        if (colors := draw.instance_colors) is not None:
            tints[:, :3], tints[:, 3] = LINEAR[colors[:, :3]], colors[:, 3] / 255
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
    if scene.pages.strip_bytes.any():
        return False  # only a walk finds the pages below it, whose edges may now cost less
    try:
        states = _new_states(top)
    except ValueError:
        return False  # too many clip planes, but an edit that is still to be applied may take some away
    if any(state.has_scale != scope.state.has_scale for scope, state in states):
        return False  # under a colour scale, each draw has a material instance of its own
    for scope, state in states:
        scene.materials.set_state(scope, state)
    return True


def _new_states(top: Placement) -> list[tuple[Scope, State]]:
    """For its scope, and for each inside it that inherits a change."""
    states = [(top.scope, state_at(top.node, top.parent.state))]
    for scope, state in states:
        if state != scope.state:
            states += ((each.scope, state_at(each.node, state)) for each in scope.inner)
    return states
