"""The switch for edges."""

from vsgpy.scene import Edges, Node
from vsgpy.ui.tools.toolbox import Tool


class EdgeSwitch(Tool):
    """It sets only `root`, which is the window's own.

    edges: how they are drawn while it is on
    """

    label, tip = "Edges", "Lines along the borders and creases of meshes (K)"

    def __init__(self, root: Node) -> None:
        self._root, self.edges = root, Edges()

    def switched(self) -> None:
        self._root.edges = self.edges if self.is_on else None
