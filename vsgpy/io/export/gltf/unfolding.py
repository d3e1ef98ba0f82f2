"""From a scene graph, whose nodes may have many parents, to glTF's tree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import Document
from vsgpy.io.export.gltf.instances import instance_groups
from vsgpy.io.export.gltf.lights import Lights
from vsgpy.io.export.gltf.meshes import Meshes, Tint
from vsgpy.io.export.gltf.survey import Survey
from vsgpy.io.export.gltf.tree import TOP, Tree
from vsgpy.io.export.shown import PLAIN_STATE, is_saved
from vsgpy.io.gltf.extras import IFC, INSTANCES, own_extras
from vsgpy.io.gltf.instances import INSTANCING
from vsgpy.scene import (
    Commands,
    Group,
    IfcElement,
    Light,
    MatrixTransform,
    Model,
    MorphWeights,
    Node,
    Skin,
    VertexIndexDraw,
    translate,
)
from vsgpy.scene.arrays import Array
from vsgpy.scene.label import Labels
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.state_group import State

MOST_INSTANCE_NODES = 1000  # every program shows nodes, but only some know EXT_mesh_gpu_instancing


class Spot(NamedTuple):
    """Where a node goes: under `parent`, in the space of `frame`, which is the nearest node that moves things."""

    parent: int
    frame: int
    state: State


class SkinUse(NamedTuple):
    node: int
    frame: int
    skin: Skin
    origin: tuple[float, ...]


class Unfolding:
    """copies: the nodes that stand for each transform, and those that have each set of morph weights
    models: each use of a model, outermost first, and the node in whose space it is
    """

    def __init__(
        self,
        document: Document,
        survey: Survey,
        meshes: Meshes,
        lights: Lights,
        offsets: Mapping[MatrixTransform, Array],
    ) -> None:
        """offsets: what to take out of a transform's translation, and give to a node above it"""
        self.tree = Tree()
        self.copies: dict[MatrixTransform | MorphWeights, list[int]] = {}
        self.skin_uses: list[SkinUse] = []
        self.models: list[tuple[Model, int]] = []
        self._document, self._survey, self._offsets = document, survey, offsets
        self._meshes, self._lights = meshes, lights
        self._in_frames: dict[tuple[int, MatrixTransform], int] = {}

    def unfold(self, scene: Node) -> None:
        waiting = [(scene, Spot(TOP, TOP, PLAIN_STATE), False)]
        while waiting:
            node, spot, joins_parent = waiting.pop()
            spot = Spot(spot.parent, spot.frame, spot.state.at(node))
            if isinstance(node, Labels | Sprites | Commands):
                self._document.left_out("custom commands" if isinstance(node, Commands) else "labels")
            elif isinstance(node, Light):
                self._lights.add(node, self.tree, spot.parent)
            elif joins_parent:
                self._put_mesh(_draws_of(node), spot)
            elif isinstance(node, VertexIndexDraw):
                self._add_draw(node, spot)
            else:
                below, children = self._add_group(node, spot, node is scene), self._survey.children_of(node)
                own = None if below.parent == TOP else _own_mesh(children)
                waiting += [(child, below, child is own) for child in reversed(children)]

    def transform_in(self, frame: int, transform: MatrixTransform) -> int:
        """The node that stands for it in that frame. One is added if the scene does not have it there."""
        found = self._in_frames.get((frame, transform))
        return self._add_transform(transform, frame, frame) if found is None else found

    def _add_group(self, node: Node, spot: Spot, is_root: bool) -> Spot:
        if isinstance(node, MatrixTransform):
            number = self._add_transform(node, spot.parent, spot.frame)
            return Spot(number, number, spot.state)
        if isinstance(node, Model):
            self.models.append((node, spot.frame))
        if is_root and (isinstance(node, Model) or not node.name):  # it is glTF's scene
            return spot
        return Spot(self.tree.add(spot.parent, node.name), spot.frame, spot.state)

    def _add_transform(self, transform: MatrixTransform, parent: int, frame: int) -> int:
        matrix = transform.matrix
        if (offset := self._offsets.get(transform)) is not None:
            parent, matrix = self.tree.add(parent, "", translate(offset)), translate(-offset) @ matrix
        number = self.tree.add(parent, transform.name, matrix)
        if isinstance(transform, IfcElement):
            identity = {"guid": transform.guid, "class": transform.ifc_class}
            self.tree.entries[number]["extras"] = own_extras({IFC: identity})
        self.copies.setdefault(transform, []).append(number)
        self._in_frames.setdefault((frame, transform), number)
        return number

    def _add_draw(self, draw: VertexIndexDraw, spot: Spot) -> None:
        # A skin moves the vertices before anything else does, so there the origin goes into its bind matrices.
        is_shifted = _skin_of(draw) is None and draw.vertices.origin.any()
        shift = translate(draw.vertices.origin) if is_shifted else np.eye(4)
        if draw.instances is None:
            self._put_mesh([draw], spot._replace(parent=self.tree.add(spot.parent, draw.name, shift)))
            return
        holder, matrices, colors = (
            self.tree.add(spot.parent, draw.name),
            draw.instances @ shift,
            draw.instance_colors,
        )
        singles = np.arange(len(matrices))
        if not is_saved(draw, spot.state, self._document.left_out):
            return
        if self._survey.instance_count <= MOST_INSTANCE_NODES or _skin_of(draw):
            self.tree.entries[holder]["extras"] = own_extras({INSTANCES: True})
        else:
            groups, singles = instance_groups(self._document, matrices, colors)
            for offset, attributes in groups:
                number = self.tree.add(holder, "", translate(offset))
                instancing = self._document.extension(self.tree.entries[number], INSTANCING, True)
                instancing["attributes"] = attributes
                is_clear = colors is not None and bool(colors[:, 3].min() < 255)
                self._put_mesh(
                    [draw], Spot(number, number, spot.state), Tint(is_clear=is_clear), is_many=True
                )
        for index in singles.tolist():
            number = self.tree.add(holder, "", matrices[index])
            tint = (
                Tint()
                if colors is None
                else Tint(tuple(colors[index].tolist()), bool(colors[index, 3] < 255))
            )
            self._put_mesh([draw], Spot(number, number, spot.state), tint)

    def _put_mesh(
        self, draws: Sequence[VertexIndexDraw], spot: Spot, tint: Tint | None = None, is_many: bool = False
    ) -> None:
        """Give the spot's parent a mesh of draws that are deformed alike, and have one origin."""
        states = [spot.state.at(draw) for draw in draws] if len(draws) > 1 else [spot.state]
        shown = [each for each in zip(draws, states, strict=True) if is_saved(*each, self._document.left_out)]
        if not shown:
            return
        first, is_skinned = shown[0][0], _skin_of(draws[0]) is not None

        def world() -> Array | None:
            """From the positions that the first draw has now."""
            origin = np.zeros(3) if is_skinned else first.vertices.origin
            return None if is_many else self.tree.world(spot.parent) @ translate(-origin)

        self.tree.entries[spot.parent]["mesh"] = self._meshes.index(shown, tint or Tint(), world)
        if first.deformation and first.deformation.morph_weights:
            self.copies.setdefault(first.deformation.morph_weights, []).append(spot.parent)
        if skin := _skin_of(first):
            self.skin_uses.append(
                SkinUse(spot.parent, spot.frame, skin, tuple(first.vertices.origin.tolist()))
            )


def _skin_of(draw: VertexIndexDraw) -> Skin | None:
    return draw.deformation.skin if draw.deformation else None


def _own_mesh(children: Sequence[Node]) -> Node | None:
    """The child that can be its parent's mesh, and needs no node. Only the last can, since a mesh is read last."""
    others = [child for child in children if not isinstance(child, Light)]
    if (
        not others
        or any(isinstance(child, VertexIndexDraw) for child in others[:-1])
        or others.count(others[-1]) > 1
    ):
        return None
    draws = _draws_of(others[-1])
    rigs = {draw.deformation and (draw.deformation.skin, draw.deformation.morph_weights) for draw in draws}
    are_in_place = all(draw.instances is None and not draw.vertices.origin.any() for draw in draws)
    return others[-1] if len(rigs) == 1 and are_in_place else None


def _draws_of(node: Node) -> list[VertexIndexDraw]:
    """Its primitives, if it is a draw, or a group of draws that have its name, as the reader makes of a mesh."""
    parts = node.children if type(node) is Group and len(node.children) > 1 else (node,)
    draws = [part for part in parts if isinstance(part, VertexIndexDraw) and part.name == node.name]
    return draws if len(set(draws)) == len(parts) else []
