"""The draws that a scene shows now, each in its place, for the formats that have no hierarchy."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.draws import posed, trimmed
from vsgpy.io.export.levels import levels_at
from vsgpy.io.export.output import Output, counted
from vsgpy.scene import (
    LOD,
    ColorScale,
    Commands,
    Light,
    Material,
    MatrixTransform,
    Model,
    Node,
    Switch,
    VertexIndexDraw,
)
from vsgpy.scene.arrays import Array
from vsgpy.scene.fields import AXES
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.state_group import State

DEFAULT_MATERIAL = Material()
HIDDEN, POSES = "what a Switch hides", "skins and morph targets, but for their present pose"

_DISPLAY_SETTINGS = {
    "shader": "custom shaders",
    "wireframe": "wireframe display",
    "edges": "drawn edges",
    "clip_planes": "the cuts of clip planes",
}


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
    lost, states, models = Counter[str](), set[State](), list[Model]()
    # The last two: the object that a named draw would belong to, and the one that an unnamed draw would.
    waiting: list[tuple[Node, Array, State, Owner | None, Owner]] = [
        (scene, np.eye(4), State(), None, Owner(""))
    ]
    while waiting:
        node, matrix, state, assembly, nearest = waiting.pop()
        state = state.at(node)
        if isinstance(node, Sprites):
            output.left_out("labels")
        elif isinstance(node, VertexIndexDraw):
            material = state.override_material or node.material or state.material or DEFAULT_MATERIAL
            if material.shadow_catcher:
                lost["shadow catcher"] += 1
            elif node.primitive_count and (node.instances is None or len(node.instances)):
                owner = assembly or (Owner(node.name) if node.name not in ("", material.name) else nearest)
                parts.setdefault(owner, []).append(
                    Part(node, matrix, material, _scale_of(node, state), owner)
                )
                states.add(state)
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
            waiting += [(child, matrix, state, assembly, nearest) for child in reversed(_shown(node, output))]
    for setting, what in _DISPLAY_SETTINGS.items():
        if any(getattr(state, setting) for state in states):
            output.left_out(what)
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


def _shown(node: Node, output: Output) -> tuple[Node, ...]:
    if isinstance(node, Switch):
        shown, what = tuple(filter(node.is_enabled, node.children)), HIDDEN
    elif isinstance(node, LOD):
        shown, what = tuple(levels_at(node)), "the coarser levels of detail"
    else:
        return node.children
    if len(shown) < len(node.children):
        output.left_out(what)
    return shown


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


def _scale_of(draw: VertexIndexDraw, state: State) -> ColorScale | None:
    scale = state.override_color_scale or state.color_scale
    return scale if scale and (scale.axis or scale.field in AXES or scale.field in draw.fields) else None
