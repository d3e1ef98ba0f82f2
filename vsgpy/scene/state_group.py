"""Material and pipeline state, handed down the graph."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from vsgpy.scene.clip_plane import ClipPlane, as_clip_planes
from vsgpy.scene.color_scale import ColorScale
from vsgpy.scene.edges import Edges
from vsgpy.scene.group import Group
from vsgpy.scene.material import Material
from vsgpy.scene.node import Node, ScaleSetting
from vsgpy.scene.setting import Setting, number_in, one_of, optional
from vsgpy.scene.shader import Shader

Cull = Literal["back", "front", "none"]


class Form(IntEnum):
    """What a draw's triangles stand for. shaders/expanding.glsl has the same."""

    MESH = 0
    CAP = 1
    EDGES = 2  # from here on, the vertex shader spreads them out on the screen
    WIDE_LINES = 3
    SPRITES = 4


class State(NamedTuple):
    """What a draw inherits from the nodes above it."""

    material: Material | None = None
    shader: Shader | None = None
    cull: str | None = None  # None follows the material's double_sided
    depth_test: bool = True
    wireframe: bool = False
    cast_shadows: bool = True
    receive_shadows: bool = True
    override_material: Material | None = None
    color_scale: ColorScale | None = None
    override_color_scale: ColorScale | None = None
    point_size: float | None = None
    point_diameter: float | None = None
    round_points: bool | None = None
    point_scale: float = 1.0
    annotation: bool = False
    edges: Edges | Literal[False] = False
    clip_planes: tuple[ClipPlane, ...] = ()
    form: Form = Form.MESH

    @property
    def scale(self) -> ColorScale | None:
        """The colour scale that wins."""
        return self.override_color_scale or self.color_scale

    @property
    def has_scale(self) -> bool:
        return self.scale is not None

    def at(self, node: Node) -> "State":
        """What holds for that node and below it."""
        state = self.with_settings(node._rare) if node._rare else self
        return node.apply_to(state) if isinstance(node, StateGroup) else state

    def with_settings(self, rare: dict[str, Any]) -> "State":
        """Those of a node."""
        own = {name: rare[name] for name in rare.keys() & self._fields}
        if "clip_planes" in own:
            own["clip_planes"] = as_clip_planes(self.clip_planes + own["clip_planes"], "clip_planes")
        if own.get("annotation"):  # it is no part of the model whose edges were asked for
            own.setdefault("edges", False)
        return self._replace(**own)


class StateGroup(Group):
    """A group that gives the draws below it a material, a shader or other drawing settings.

    A setting that is None is inherited from the nodes above, and the setting nearest to a draw wins.

    material: for the draws that have no material of their own
    override_material: replaces every material below, even a draw's own. Likewise, the attribute
        `override_color_scale` replaces every `color_scale` below
    cull: which faces of triangles to leave out. By default the back, unless the material is `double_sided`
    depth_test: False draws them last, over everything
    wireframe: draw triangles as outlines
    cast_shadows, receive_shadows, color_scale: as for a Node
    point_scale: multiplies the size of the points below, wherever that size was set
    """

    __slots__ = (
        "_cull",
        "_depth_test",
        "_material",
        "_override_material",
        "_point_scale",
        "_shader",
        "_wireframe",
    )

    material = Setting(optional(Material))
    override_material = Setting(optional(Material))
    override_color_scale = ScaleSetting()
    point_scale = Setting(number_in(1e-6, 1e6))
    shader = Setting(optional(Shader))
    cull = Setting(one_of(None, "back", "front", "none"))
    depth_test = Setting(one_of(None, False, True))
    wireframe = Setting(one_of(None, False, True))

    def __init__(
        self,
        children: Iterable[Node] = (),
        *,
        material: Material | None = None,
        override_material: Material | None = None,
        shader: Shader | None = None,
        cull: Cull | None = None,
        depth_test: bool | None = None,
        wireframe: bool | None = None,
        cast_shadows: bool | None = None,
        receive_shadows: bool | None = None,
        color_scale: ColorScale | str | None = None,
        point_scale: float = 1.0,
        name: str = "",
    ) -> None:
        super().__init__(children, name=name)
        self.material, self.override_material = material, override_material
        self.shader = shader
        self.cull = cull
        self.depth_test = depth_test
        self.wireframe = wireframe
        self.cast_shadows, self.receive_shadows = cast_shadows, receive_shadows
        self.color_scale, self.point_scale = color_scale, point_scale

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_point_scale": 1.0} | state)

    def apply_to(self, inherited: State) -> State:
        own = {field: getattr(self, field) for field in State._fields[:-2]}  # clip planes add up
        own["point_scale"] *= inherited.point_scale
        return inherited._replace(**{field: value for field, value in own.items() if value is not None})
