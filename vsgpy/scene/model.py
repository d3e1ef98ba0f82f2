"""The root of what a file held."""

from collections.abc import Iterable
from typing import Any

from vsgpy.scene.animation import Animation
from vsgpy.scene.camera import Camera
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node


class Model(Group):
    """A group, with what its file had besides nodes.

    animations: in the file's order; none plays until it is applied
    cameras: by name, posed as the file has them at rest
    facts: what `vsgpy info` should also report, as JSON values
    """

    __slots__ = ("animations", "cameras", "facts")

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self.animations: list[Animation] = []
        self.cameras: dict[str, Camera] = {}
        self.facts: dict[str, Any] = {}
