"""The root of what a file held."""

from collections.abc import Iterable
from typing import Any, Protocol

from vsgpy.scene.animation import Animation
from vsgpy.scene.arrays import Array
from vsgpy.scene.camera import Camera
from vsgpy.scene.group import Group
from vsgpy.scene.ifc_element import IfcElement
from vsgpy.scene.names import likely_meant
from vsgpy.scene.node import Node
from vsgpy.scene.transform import MatrixTransform
from vsgpy.scene.units import Unit
from vsgpy.scene.variants import VariantSet


class Georeference(Protocol):
    """What a Model's `georeference` must provide. The models that `load` returns use a MapReference."""

    def describe(self, point: Array) -> str:
        """Return as text the coordinates of a (3,) point of the model, in the file's own reference system."""

    def up_at(self, point: Array) -> Array:
        """Return the (3,) unit vector that points up at a point of the model."""


class Model(Group):
    """The root node that `load` returns: a Group that also holds the file's animations, cameras and other data.

    animations: in the file's order; none plays until you call its `apply`
    cameras: by name, in the file's rest pose
    facts: further things that `vsgpy info` reports, as JSON values
    georeference: where the model is on a map. It is set for a survey or a tileset, which the viewer then treats as
        terrain
    """

    __slots__ = ("_unit", "animations", "cameras", "facts", "georeference", "variant_sets")

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self.animations: list[Animation] = []
        self.cameras: dict[str, Camera] = {}
        self.facts: dict[str, Any] = {}
        self.georeference: Georeference | None = None
        self.variant_sets: list[VariantSet] = []  # one for each file that has variants
        self._unit: Unit | None = None

    @property
    def unit(self) -> Unit | None:
        """The unit of its coordinates, or None if the file does not say. Setting it scales nothing."""
        # A reference system is asked only now, since that may import pyproj.
        return self._unit or getattr(self.georeference, "unit", None)

    @unit.setter
    def unit(self, unit: Unit | None) -> None:
        if not isinstance(unit, Unit | None):
            raise TypeError(f"unit must be None or a Unit, such as Unit.of(0.001), not {type(unit).__name__}")
        self._unit = unit

    def find(self, name: str) -> Node:
        """Return the node below this one that has a name, or the IFC element that has a GUID.

        Raises ValueError if there is none. If several match, a robot's link is preferred, then any other
        MatrixTransform, and then the node nearest to the root.
        """
        nodes, seen = list[Node]([self]), set[Node]()
        for node in nodes:
            if isinstance(node, Model) and (own := node._own_node(name)) is not None:
                return own
            nodes += (fresh := [child for child in dict.fromkeys(node.children) if child not in seen])
            seen.update(fresh)
        if named := [
            node
            for node in nodes[1:]
            if node.name == name or (isinstance(node, IfcElement) and node.guid == name)
        ]:
            return next((node for node in named if isinstance(node, MatrixTransform)), named[0])
        known = (node.name for node in nodes[1:] if node.name)
        raise ValueError(f"{self._label} has no node named {name!r}{likely_meant(name, known)}")

    @property
    def variants(self) -> list[str]:
        """The names of its material variants, in the file's order."""
        return list(dict.fromkeys(name for each in self.variant_sets for name in each.names))

    @property
    def variant(self) -> str | None:
        """One of `variants`, or None for the default materials. Setting it shows in the next frame."""
        return next((each.chosen for each in self.variant_sets if each.chosen is not None), None)

    @variant.setter
    def variant(self, name: str | None) -> None:
        if name is not None and name not in (names := self.variants):
            known = f"its variants are {', '.join(map(repr, names))}" if names else "it has none"
            raise ValueError(f"{self._label} has no variant named {name!r}: {known}")
        for each in self.variant_sets:
            each.choose(name)

    @property
    def _label(self) -> str:
        return self.name or "the model"

    def _own_node(self, name: str) -> Node | None:
        """One that `find` takes before any other of that name."""
        return None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"variant_sets": [], "_unit": None} | state)
