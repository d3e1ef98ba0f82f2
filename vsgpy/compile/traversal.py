"""The visitor that flattens scene graphs into compiled scenes, and keeps them in step with edits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from vsgpy.compile.clouds import Clouds
from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.context import Context
from vsgpy.compile.edits import Branch, apply_edits, set_gate, set_tints
from vsgpy.compile.material_edits import apply_material_edits
from vsgpy.compile.placements import Placement
from vsgpy.compile.tables.graph_order import AS_LAST_CHILD
from vsgpy.gpu.types import Array
from vsgpy.scene import (
    LOD,
    Commands,
    Group,
    Level,
    Light,
    MatrixTransform,
    Node,
    PointCloud,
    StateGroup,
    Switch,
    VertexIndexDraw,
    Visitor,
)
from vsgpy.scene.sprites import Sprites


# The walk only gathers lists. The tables' columns are filled once, at its end.
class CompileTraversal(Visitor):
    """The visitor that flattens scene graphs into the tables from which frames are drawn.

    contexts: one Context for each View
    """

    def __init__(self, contexts: Iterable[Context] = ()) -> None:
        self.contexts = list(contexts)
        self.clouds = WeakKeyDictionary[CompiledScene, Clouds]()

    def flatten(self, scene: CompiledScene, root: Node) -> None:
        """Bring a compiled scene up to date with a root, visiting only what changed."""
        clouds = self.clouds.get(scene) or self.clouds.setdefault(scene, Clouds())
        clouds.hear_edits(scene)
        if scene.root is root:
            branches = apply_edits(scene)
        else:
            scene.clear()
            branches = [Branch(scene.placements.top, root, scene.graph_order.position[0] + AS_LAST_CHILD)]
        if branches:
            self._grow(scene, branches)
        if clouds.decide(scene):
            self._grow(scene, apply_edits(scene))
        scene.root = root
        scene.rows.identities.forget()
        scene.hold_environment_maps()
        apply_material_edits(scene)

    def children_of(self, node: Node) -> tuple[Node, ...]:
        children = (self._clouds.paged[node],) if node in self._clouds.paged else node.children
        if len(children) > 2 and len(set(children)) < len(children):
            children = tuple(Counter(children).elements())  # side by side, as any edit would leave them
        return (*children, self._paged[node]) if node in self._paged else children

    def visit_node(self, node: Node) -> bool:
        return False

    def visit_group(self, node: Group) -> None:
        self._parent = self._place(node)

    def leave_group(self, node: Group) -> None:
        self._finished.append(self._parent)
        self._parent = self._parent.parent

    def visit_matrix_transform(self, node: MatrixTransform) -> None:
        self._parent = placement = self._place(node)
        transform = next(self._spare_transforms)
        self._transforms += transform, placement.transform, node.slot
        placement.transform = transform

    def visit_lod(self, node: LOD) -> None:
        self._parent = placement = self._place(node)
        self._level_ids[placement] = iter(self._scene.levels.add(placement, node))

    def visit_level(self, node: Level) -> None:
        self._parent = placement = self._place(node)
        if placement.parent in self._level_ids:  # outside a LOD it is a plain group
            placement.level = next(self._level_ids[placement.parent])

    def visit_state_group(self, node: StateGroup) -> None:
        self._parent = placement = self._place(node)
        placement.open_scope()

    def visit_vertex_index_draw(self, node: VertexIndexDraw) -> bool:
        placement = self._place(node)
        self._finished.append(placement)
        (self._draws if node.instances is None else self._instanced).append(placement)
        return False

    def visit_sprites(self, node: Sprites) -> bool:
        self.visit_vertex_index_draw(node)
        self._finished[-1].open_scope()
        return False

    def visit_point_cloud(self, node: PointCloud) -> bool:
        if self._parent.level or not self._clouds.needs_no_row(node):
            return self.visit_vertex_index_draw(node)
        self._parent = self._place(node)
        return True

    leave_point_cloud = leave_group

    def visit_commands(self, node: Commands) -> bool:
        placement = self._place(node)
        self._finished.append(placement)
        self._scene.add_commands(placement, node)
        return False

    def visit_light(self, node: Light) -> bool:
        placement = self._place(node)
        self._finished.append(placement)
        self._scene.add_light(placement, node)
        return False

    def _place(self, node: Node) -> Placement:
        placement = self._add_placement(node, self._parent, next(self._spare_orders))
        if node._rare:
            placement.open_scope()
        if isinstance(self._parent.node, Switch):
            placement.gate = next(self._spare_transforms)
            self._transforms += placement.gate, placement.transform, 0
            placement.transform = placement.gate
            self._gated.append(placement)
        return placement

    def _grow(self, scene: CompiledScene, branches: list[Branch]) -> None:
        self._scene, self._add_placement, self._paged = scene, scene.placements.add, scene.pages.content
        self._clouds = self.clouds[scene]
        self._level_ids: dict[Placement, Iterator[int]] = {}
        self._spare_transforms, self._spare_orders = (
            scene.transforms.spare_ids(),
            scene.graph_order.spare_ids(),
        )
        self._transforms: list[int] = []  # id, parent and slot of each, end to end
        self._finished: list[Placement] = []
        self._draws: list[Placement] = []
        self._instanced: list[Placement] = []
        self._gated: list[Placement] = []
        counts = []
        for self._parent, node, _ in branches:
            before = len(self._finished)
            self.traverse(node)
            counts.append(len(self._finished) - before)

        anchors = [branch.anchor for branch in branches]
        orders = np.array([placement.order for placement in self._finished], np.intp)
        if insertion := scene.graph_order.insert(orders, anchors, counts):
            scene.draw_order.shift(insertion)
        scene.graph_order.placement[orders] = np.fromiter(self._finished, object, len(orders))
        scene.restructured()
        ids, parents, slots = np.array(self._transforms, np.int64).reshape(-1, 3).T
        scene.transforms.claim(ids)
        scene.transforms.attach(ids, parents, slots)
        for placement in self._gated:
            set_gate(scene, placement)
        if self._draws:
            _add_draws(scene, self._draws)
        for placement in self._instanced:
            _add_instances(scene, placement)
        scene.rows.identities.restore(self._draws + self._instanced, scene.rows.id)
        del self._scene, self._add_placement, self._parent, self._draws, self._instanced, self._gated
        del self._level_ids, self._transforms, self._finished, self._clouds


def _add_draws(scene: CompiledScene, placements: list[Placement]) -> None:
    ids, (meshes, materials) = scene.rows.allocate(len(placements)), _acquire(scene, placements)
    scene.rows.fill(
        ids,
        np.fromiter(placements, object),
        mesh=meshes,
        material=materials,
        transform=[placement.transform for placement in placements],
        order=[placement.order for placement in placements],
        level=[placement.level for placement in placements] if scene.levels else 0,
    )
    for placement, row in zip(placements, ids.tolist(), strict=True):
        placement.row = row
    scene.draw_order.outdate()


def _add_instances(scene: CompiledScene, placement: Placement) -> None:
    draw: Any = placement.node
    count = len(draw.instances)
    ids, transforms = scene.rows.allocate(count), scene.transforms.allocate(count)
    placement.instances = ids, transforms
    if count:
        scene.transforms.attach(transforms, placement.transform)
        scene.transforms.set_local(transforms, draw.instances)
        meshes, materials = (np.repeat(each, count) for each in _acquire(scene, [placement]))
        scene.resources.geometry.meshes.retain(meshes[1:])
        scene.materials.retain(materials[1:])
        shared = {"order": placement.order, "level": placement.level}
        scene.rows.fill(ids, placement, mesh=meshes, material=materials, transform=transforms, **shared)
        if draw.instance_colors is not None:
            set_tints(scene, placement)
        scene.draw_order.outdate()


def _acquire(scene: CompiledScene, placements: list[Placement]) -> tuple[Array, Array]:
    """The ids of placed draws' meshes and material instances."""
    draws: list[Any] = [placement.node for placement in placements]
    return scene.resources.geometry.acquire(draws), scene.materials.add_for(draws, placements)
