"""The draws that a scene shows now, each in its place, for the formats that have no hierarchy."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.draws import posed, trimmed
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.shown import PLAIN_STATE, is_saved, material_of, scale_of, shown_children
from vsgpy.scene import (
    ColorScale,
    Commands,
    Light,
    Material,
    MatrixTransform,
    Model,
    Node,
    VertexIndexDraw,
)
from vsgpy.scene.arrays import Array
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.state_group import State

POSES = "skins and morph targets, but for their present pose"


class Owner:
    """The object that some parts make up. Each use of a node is another."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Part(NamedTuple):
    """draw: with no deformation
    scale: what colours it, in place of its own colours and texture
    """

    draw: VertexIndexDraw
    matrix: Array
    material: Material
    scale: ColorScale | None
    owner: Owner

    @property
    def copies(self) -> int:
        return 1 if self.draw.instances is None else len(self.draw.instances)

    @property
    def has_colors(self) -> bool:
        """Besides its material's."""
        return bool(self.scale) or self.draw.colors is not None or self.draw.instance_colors is not None


def parts_of(scene: Node, output: Output) -> list[Part]:
    """In the graph's order, but with those of one object together. Tells `output` what no such format holds."""
    parts: dict[Owner, list[Part]] = {}
    lost, models = Counter[str](), list[Model]()
    # The last two: the object that a named draw would belong to, and the one that an unnamed draw would.
    waiting: list[tuple[Node, Array, State, Owner | None, Owner]] = [
        (scene, np.eye(4), PLAIN_STATE, None, Owner(""))
    ]
    while waiting:
        node, matrix, state, assembly, nearest = waiting.pop()
        state = state.at(node)
        if isinstance(node, Sprites):
            output.left_out("labels")
        elif isinstance(node, VertexIndexDraw):
            if is_saved(node, state, output.left_out):
                owner = assembly or (Owner(node.name) if node.name else nearest)
                part = Part(node, matrix, material_of(node, state), scale_of(node, state), owner)
                parts.setdefault(owner, []).append(part)
        elif isinstance(node, Light | Commands):
            lost["light" if isinstance(node, Light) else "custom command"] += 1
        else:
            if isinstance(node, MatrixTransform):
                matrix = matrix @ node.matrix
            elif isinstance(node, Model):
                models.append(node)
            if node.name:
                nearest = Owner(node.name)
                is_one_thing = isinstance(node, MatrixTransform) or (
                    node is not scene
                    and not isinstance(node, Model)
                    and not any(child.children for child in node.children)
                )
                assembly = nearest if is_one_thing else None
            children = shown_children(node, output.left_out)
            waiting += [(child, matrix, state, assembly, nearest) for child in reversed(children)]
    for noun, count in lost.items():
        output.left_out(counted(count, noun))
    report_extras(models, output)
    return _stills([part for own in parts.values() for part in own], output)


def report_extras(models: list[Model], output: Output, kept_cameras: Iterable[str] = ()) -> None:
    """Of what models have besides nodes. One made of several files repeats what those have."""
    extras: dict[str, set[object]] = {
        "camera": {name for model in models for name in model.cameras if name not in kept_cameras},
        "animation": {animation for model in models for animation in model.animations},
        "material variant": {name for model in models for name in model.variants},
    }
    for noun, items in extras.items():
        if items:
            output.left_out(counted(len(items), noun))


def _stills(parts: list[Part], output: Output) -> list[Part]:
    """With poses applied, and without the vertices that belong to other draws."""
    stills = {part.draw: part.draw for part in parts}
    users = Counter(draw.vertices for draw in stills)
    for draw in stills:
        if draw.deformation is not None:
            output.left_out(POSES)
            stills[draw] = posed(draw)
        if draw.index_count and (
            users[draw.vertices] > 1 or draw.index_count < draw.vertices.count or draw.corners == 1
        ):
            stills[draw] = trimmed(stills[draw])
    return [
        part if stills[part.draw] is part.draw else part._replace(draw=stills[part.draw]) for part in parts
    ]
