"""The objects of a building model."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from vsgpy.scene.node import Node
from vsgpy.scene.transform import MatrixTransform


class IfcElement(MatrixTransform):
    """An element of an IFC file, such as a wall; or a site, a storey or a space, which holds elements.

    guid: its GlobalId, which `Model.find` accepts as well as its name
    ifc_class: such as "IfcWall"
    """

    __slots__ = ("guid", "ifc_class")

    def __init__(
        self,
        matrix: ArrayLike | None = None,
        children: Iterable[Node] = (),
        *,
        name: str = "",
        guid: str = "",
        ifc_class: str = "",
    ) -> None:
        super().__init__(matrix, children, name=name)
        self.guid, self.ifc_class = guid, ifc_class
