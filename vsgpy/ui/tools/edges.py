"""The switch for edges."""

from collections.abc import Callable

from vsgpy.errors import Error
from vsgpy.scene import Edges, Node
from vsgpy.ui.tools.toolbox import Tool


class EdgeSwitch(Tool):
    """It sets only `root`, which is the window's own.

    edges: how they are drawn while it is on
    """

    label, tip = "Edges", "Lines along the borders and creases of meshes (K)"

    def __init__(self, root: Node, on_failure: Callable[[str], object]) -> None:
        self._root, self._on_failure, self.edges = root, on_failure, Edges()

    def switched(self) -> None:
        self._root.edges = self.edges if self.is_on else None

    def give_up(self, error: Error) -> bool:
        """Blame an error from a frame on the edges. False if they are off."""
        if not self.is_on:
            return False
        self.is_on, self._root.edges = False, None
        self._on_failure(f"cannot show edges: {error}")
        return True
