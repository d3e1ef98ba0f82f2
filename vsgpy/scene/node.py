"""The base of the scene graph."""

from collections.abc import Callable
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import nonzero_vector3
from vsgpy.scene.changes import announce
from vsgpy.scene.clip_plane import ClipPlane, as_clip_planes
from vsgpy.scene.color_scale import HEIGHT, ColorScale
from vsgpy.scene.edges import as_edges
from vsgpy.scene.field_survey import FieldSurvey
from vsgpy.scene.setting import ALL_DEFAULTS, RareSetting, number_in, one_of, optional, or_none

Y_UP, Z_UP = (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class ScaleSetting(RareSetting[ColorScale | None]):
    """It takes a field's name too, and gives a scale with no range that of the node's subgraph."""

    def __init__(self) -> None:
        super().__init__(optional(ColorScale), None)

    def __set__(self, instance: Any, value: Any) -> None:
        scale = ColorScale(value) if isinstance(value, str) else value
        if isinstance(scale, ColorScale) and not (scale.range and (scale.axis or scale.field != HEIGHT)):
            survey = FieldSurvey(instance)
            # A scale that needs no fitting may wait for draws that are still to come.
            may_wait = scale.range or (scale.categories and (survey.is_paged or not survey.vertex_sets))
            if not (may_wait or scale.axis):
                survey.require(scale.field, repr(instance))
            scale = survey.fitted(scale)
        super().__set__(instance, scale)


class Node:
    """The base class of everything in a scene graph. A node may have many parents, and does not know them.

    The settings below apply to the node and everything under it. A setting that is None is inherited from the nodes
    above, and the setting nearest to a draw wins.

    cast_shadows, receive_shadows: False stops the draws from casting shadows, or from having shadows fall on them
    color_scale: a ColorScale, or the name of a field, which colours the draws that have that field
    point_size, point_diameter, round_points: replace the materials' settings. If both sizes are set, the diameter
        wins
    annotation: True shows the draws only in the colour output. They are left out of depth, normal, id and picks, and
        cast no shadow
    edges: an Edges, or True for the default Edges, to draw lines along borders and creases
    clip_planes: ClipPlane objects. They cut in addition to those of the nodes above
    """

    __slots__ = ("__weakref__", "_ever_attached", "_rare", "_up", "name")

    _draw_thumbnail: ClassVar[Callable[["Node"], bytes | None]]  # a layer that has a renderer supplies it

    cast_shadows = RareSetting(one_of(None, False, True), None)
    receive_shadows = RareSetting(one_of(None, False, True), None)
    color_scale = ScaleSetting()
    point_size = RareSetting(or_none(number_in(1, 64)), None)
    point_diameter = RareSetting(or_none(number_in(1e-30, 1e30)), None)
    round_points = RareSetting(one_of(None, False, True), None)
    annotation = RareSetting(one_of(None, False, True), None)
    edges = RareSetting(as_edges, None)
    clip_planes = RareSetting[tuple[ClipPlane, ...]](as_clip_planes, ())

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._ever_attached = False
        self._rare = ALL_DEFAULTS
        self._up: tuple[float, ...] | None = None

    @property
    def children(self) -> tuple["Node", ...]:
        """The node's direct children. Only a Group has any."""
        return ()

    @property
    def up(self) -> tuple[float, ...]:
        """The up direction, for cameras that frame this node. Unless set, it is the first child's, or +Y."""
        node = self
        while node._up is None and node.children:
            node = node.children[0]
        return node._up or Y_UP

    @up.setter
    def up(self, direction: ArrayLike) -> None:
        self._up = tuple(nonzero_vector3(direction, "up").tolist())
        announce(self, "up")

    def take_settings(self, other: "Node") -> None:
        """Replace its settings for all that is below it, such as `edges` and `color_scale`, with another's."""
        self._rare = other._rare
        announce(self, "setting")

    def accept(self, visitor: Any) -> None:
        """Have a `Visitor` traverse this node's subgraph."""
        visitor.traverse(self)

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return dict(state[0] or {}, **state[1])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._rare = ALL_DEFAULTS
        for name, value in state.items():
            if name:  # see pickling.py
                setattr(self, name, value)

    def _repr_png_(self) -> bytes | None:
        """For notebooks, which show its text if this gives None."""
        return self._draw_thumbnail()

    def __repr__(self) -> str:
        label = repr(self.name) if self.name else f"at {id(self):#x}"
        return f"<{type(self).__name__} {label}>"


def checked_node(value: object, name: str) -> Node:
    if not isinstance(value, Node):
        raise TypeError(f"{name} must be a Node, such as load() returns, not {type(value).__name__}")
    return value
