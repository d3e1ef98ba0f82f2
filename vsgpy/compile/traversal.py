"""The visitor that flattens scene graphs into draw tables, and keeps them in step with edits."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vsgpy.compile.context import Context
from vsgpy.compile.frames import HIDDEN, SHOWN
from vsgpy.compile.placements import Placement, Removal
from vsgpy.scene import (
    LOD,
    Commands,
    Group,
    Level,
    Light,
    MatrixTransform,
    Node,
    StateGroup,
    Switch,
    VertexIndexDraw,
    Visitor,
)
from vsgpy.scene.draw import gather

Branch = tuple[Placement, Node]  # a subgraph, and where it hangs


class CompileTraversal(Visitor):
    """Holds one Context for each View. The walk only gathers lists; columns are filled once, at its end."""

    def __init__(self, contexts: Iterable[Context] = ()) -> None:
        self.contexts = list(contexts)

    def flatten(self, context: Context) -> None:
        """Bring a context's table up to date with its scene, visiting only what changed."""
        if context.root is not context.view.scene:
            context.clear()
            branches = [(context.placements.top, context.view.scene)]
        else:
            branches = _apply_edits(context)
        if branches:
            self._grow(context, branches)
        context.root = context.view.scene
        context.table.identities.forget()
        context.table.styles.sweep()
        context.table.apply_style_edits()

    def children_of(self, node: Node) -> tuple[Node, ...]:
        return (*node.children, self._paged[node]) if node in self._paged else node.children

    def visit_node(self, node: Node) -> bool:
        return False

    def visit_group(self, node: Group) -> None:
        self._parent = self._place(node)

    def leave_group(self, node: Group) -> None:
        self._parent = self._parent.parent

    def visit_matrix_transform(self, node: MatrixTransform) -> None:
        self._parent = placement = self._place(node)
        frame = next(self._spare_frames)
        self._frames += frame, placement.frame, node.slot
        placement.frame = frame

    def visit_lod(self, node: LOD) -> None:
        self._parent = placement = self._place(node)
        self._level_ids[placement] = iter(self._context.table.levels.add(placement, node))

    def visit_level(self, node: Level) -> None:
        self._parent = placement = self._place(node)
        if placement.parent in self._level_ids:  # outside a LOD it is a plain group
            placement.level = next(self._level_ids[placement.parent])

    def visit_state_group(self, node: StateGroup) -> None:
        self._parent = placement = self._place(node)
        placement.state = node.apply_to(placement.state)

    def visit_vertex_index_draw(self, node: VertexIndexDraw) -> bool:
        (self._draws if node.instances is None else self._instanced).append(self._place(node))
        return False

    def visit_commands(self, node: Commands) -> bool:
        self._context.commands.add(self._place(node), node)
        return False

    def visit_light(self, node: Light) -> bool:
        self._context.lights.add(self._place(node), node)
        return False

    def _place(self, node: Node) -> Placement:
        placement = self._add_placement(node, self._parent)
        if isinstance(self._parent.node, Switch):
            placement.gate = next(self._spare_frames)
            self._frames += placement.gate, placement.frame, 0
            placement.frame = placement.gate
            self._gated.append(placement)
        return placement

    def _grow(self, context: Context, branches: list[Branch]) -> None:
        table = context.table
        self._context, self._add_placement = context, context.placements.add
        self._paged = context.pages.content
        self._level_ids: dict[Placement, Iterator[int]] = {}
        self._spare_frames = table.frames.spare_ids()
        self._frames: list[int] = []  # id, parent and slot of each, end to end
        self._draws: list[Placement] = []
        self._instanced: list[Placement] = []
        self._gated: list[Placement] = []
        for self._parent, node in branches:
            self.traverse(node)

        ids, parents, slots = np.array(self._frames, np.int64).reshape(-1, 3).T
        table.frames.claim(ids)
        table.frames.attach(ids, parents, slots)
        for placement in self._gated:
            _set_gate(context, placement)
        if self._draws:
            rows = table.rows.allocate(len(self._draws))
            frames = np.array([placement.frame for placement in self._draws])
            table.fill(rows, frames, *_acquire(context, self._draws), np.fromiter(self._draws, object))
            if table.levels:
                table.rows.level[rows] = [placement.level for placement in self._draws]
            for placement, row in zip(self._draws, rows.tolist(), strict=True):
                placement.row = row
        for placement in self._instanced:
            _add_instances(context, placement)
        table.identities.restore(self._draws + self._instanced, table.rows.id)
        del (
            self._context,
            self._add_placement,
            self._parent,
            self._draws,
            self._instanced,
            self._gated,
            self._level_ids,
        )


def _acquire(context: Context, placements: list[Placement]) -> tuple[Any, Any]:
    """The mesh and style ids of placed draws."""
    draws: list[Any] = [placement.node for placement in placements]
    states = [placement.state for placement in placements]
    keys = list(zip(gather(draws, "material"), states, gather(draws, "deformation"), strict=True))
    return context.resources.geometry.acquire(draws), context.table.styles.add(keys)


def _add_instances(context: Context, placement: Placement) -> None:
    draw: Any = placement.node
    table, count = context.table, len(draw.instances)
    rows, frames = table.rows.allocate(count), table.frames.allocate(count)
    placement.instances = rows, frames
    if count:
        table.frames.attach(frames, placement.frame)
        table.frames.set_local(frames, draw.instances)
        mesh, style = (np.repeat(ids, count) for ids in _acquire(context, [placement]))
        context.resources.geometry.meshes.retain(mesh[1:])
        table.styles.retain(style[1:])
        table.fill(rows, frames, mesh, style, placement)
        table.rows.level[rows] = placement.level


def _set_gate(context: Context, placement: Placement) -> None:
    switch: Any = placement.parent.node
    context.table.frames.set_local(placement.gate, SHOWN if switch.is_enabled(placement.node) else HIDDEN)


def _apply_edits(context: Context) -> list[Branch]:
    """Take out of the table what edits removed or outdated, and return what must be walked."""
    if not context.log.edits:
        return []
    placements, removal = context.placements, Removal()
    recount: dict[Branch, None] = {}
    for node, changes in context.log.take().items():
        for placement in list(placements.of.get(node, ())):
            if not placements.is_live(placement):
                continue
            if _needs_replacing(context, placement, changes):
                recount[placement.parent, node] = None
                placements.remove(placement, removal)
                continue
            for change in changes:
                if isinstance(change, Node):
                    recount[placement, change] = None
                elif isinstance(change, tuple):  # ("enabled", child)
                    for gated in placements.under(placement, change[1]):
                        _set_gate(context, gated)

    branches = []
    for parent, child in recount:
        if placements.is_live(parent):
            present = placements.under(parent, child)
            wanted = parent.node.count(child) if isinstance(parent.node, Group) else 1
            wanted += context.pages.content.get(parent.node) is child
            for surplus in present[wanted:]:
                placements.remove(surplus, removal)
            branches += [(parent, child)] * (wanted - len(present))
    context.remove(removal)
    return [(parent, child) for parent, child in branches if placements.is_live(parent)]


def _needs_replacing(context: Context, placement: Placement, changes: dict[Any, int]) -> bool:
    """Whether an edit changed what a placement's rows are. As many instances as before are moved in place."""
    if "setting" in changes or "material" in changes:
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
    context.table.frames.set_local(placement.instances[1], draw.instances)
    return False
