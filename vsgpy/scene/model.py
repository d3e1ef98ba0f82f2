"""The root of what a file held."""

from collections.abc import Iterable
from typing import Any, Protocol

from vsgpy.scene.animation import Animation
from vsgpy.scene.arrays import Array
from vsgpy.scene.camera import Camera
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node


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
    """

    __slots__ = ("animations", "cameras", "facts", "georeference")

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self.animations: list[Animation] = []
        self.cameras: dict[str, Camera] = {}
        self.facts: dict[str, Any] = {}
        self.georeference: Georeference | None = None
