"""The root of what a file held."""

from collections.abc import Iterable
from typing import Any, Protocol

from vsgpy.scene.animation import Animation
from vsgpy.scene.arrays import Array
from vsgpy.scene.camera import Camera
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node
from vsgpy.scene.variants import VariantSet


class Georeference(Protocol):
    def describe(self, point: Array) -> str:
        """A (3,) point of the model's space, in the coordinates of the file's own reference system."""

    def up_at(self, point: Array) -> Array:
        """The (3,) unit vector that points up from there."""


class Model(Group):
    """A group, with what its file had besides nodes.

    animations: in the file's order; none plays until it is applied
    cameras: by name, posed as the file has them at rest
    facts: what `vsgpy info` should also report, as JSON values
    georeference: set for a survey or a tileset, which the viewer then treats as terrain
    variant_sets: what `variants` and `variant` work on, one for each file that has variants
    """

    __slots__ = ("animations", "cameras", "facts", "georeference", "variant_sets")

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self.animations: list[Animation] = []
        self.cameras: dict[str, Camera] = {}
        self.facts: dict[str, Any] = {}
        self.georeference: Georeference | None = None
        self.variant_sets: list[VariantSet] = []

    @property
    def variants(self) -> list[str]:
        """The names of its choices of materials, in the file's order."""
        return list(dict.fromkeys(name for each in self.variant_sets for name in each.names))

    @property
    def variant(self) -> str | None:
        """One of `variants`, or None for the default materials. Setting it shows in the next frame."""
        return next((each.chosen for each in self.variant_sets if each.chosen is not None), None)

    @variant.setter
    def variant(self, name: str | None) -> None:
        if name is not None and name not in (names := self.variants):
            known = f"its variants are {', '.join(map(repr, names))}" if names else "it has none"
            raise ValueError(f"{self.name or 'the model'} has no variant named {name!r}: {known}")
        for each in self.variant_sets:
            each.choose(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"variant_sets": []} | state)
