"""Named choices of materials, such as the colours that a product comes in."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.material import Material


class Look(NamedTuple):
    material: Material
    colors: Array | None = None  # vertex colours that go with it; None leaves them alone


Looks = Mapping[str | None, Look]  # by variant; the one under None serves for all that are not there


class VariantSet:
    """The variants of one file. Every model that holds the file shares it, so they agree on the choice."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self.chosen: str | None = None
        self._looks: list[tuple[VertexIndexDraw, Looks]] = []

    @property
    def looks(self) -> tuple[tuple[VertexIndexDraw, Looks], ...]:
        return tuple(self._looks)

    def add(self, draw: VertexIndexDraw, looks: Looks) -> None:
        self._looks.append((draw, looks))

    def choose(self, name: str | None) -> None:
        """A name that it does not have chooses the default."""
        self.chosen = name if name in self.names else None
        for draw, looks in self._looks:
            material, colors = looks.get(name) or looks[None]
            if draw.material is not material:
                draw.material = material
                if colors is not None:
                    draw.colors = colors
