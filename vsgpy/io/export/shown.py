"""What of a scene shows now, and the settings for showing it that no format can hold."""

from collections.abc import Callable
from typing import TypeAlias

from vsgpy.io.levels import levels_at
from vsgpy.scene import LOD, ColorScale, Material, Node, Switch, VertexIndexDraw
from vsgpy.scene.fields import AXES
from vsgpy.scene.state_group import State

LeftOut: TypeAlias = Callable[[str], None]

DEFAULT_MATERIAL, PLAIN_STATE = Material(), State()
HIDDEN = "what a Switch hides"

_POINTS = "the size and shape of points"
_DISPLAY_SETTINGS = {
    "shader": "custom shaders",
    "clip_planes": "the cuts of clip planes",
    "edges": "drawn edges",
    "wireframe": "wireframe display",
    "depth_test": "depth_test",
    "annotation": "the marks of annotations",
    **dict.fromkeys(("cast_shadows", "receive_shadows"), "shadow settings"),
    **dict.fromkeys(("point_size", "point_diameter", "round_points", "point_scale"), _POINTS),
}


def shown_children(node: Node, left_out: LeftOut) -> tuple[Node, ...]:
    """Of a LOD, those are its finest levels."""
    if isinstance(node, Switch):
        shown, what = node.enabled_children, HIDDEN
    elif isinstance(node, LOD):
        shown, what = tuple(levels_at(node)), "the coarser levels of detail"
    else:
        return node.children
    if len(shown) < len(node.children):
        left_out(what)
    return shown


def material_of(draw: VertexIndexDraw, state: State) -> Material:
    return state.override_material or draw.material or state.material or DEFAULT_MATERIAL


def scale_of(draw: VertexIndexDraw, state: State) -> ColorScale | None:
    """The one that colours it."""
    scale = state.scale
    return scale if scale and (scale.axis or scale.field in AXES or scale.field in draw.fields) else None


def is_saved(draw: VertexIndexDraw, state: State, left_out: LeftOut) -> bool:
    """Whether it has anything to save. Reports how it will then look different."""
    material = material_of(draw, state)
    if material.shadow_catcher:
        left_out("shadow catchers")
        return False
    if not draw.primitive_count or (draw.instances is not None and not len(draw.instances)):
        return False
    if state is not PLAIN_STATE:
        for setting, what in _DISPLAY_SETTINGS.items():
            if getattr(state, setting) != getattr(PLAIN_STATE, setting):
                left_out(what)
    if draw.corners == 1 and (
        material.point_size != DEFAULT_MATERIAL.point_size or material.point_diameter or material.round_points
    ):
        left_out(_POINTS)
    if draw.corners == 2 and material.line_width:
        left_out("the width of lines")
    return True
