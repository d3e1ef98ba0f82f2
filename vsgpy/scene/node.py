"""The base of the scene graph."""

from typing import Any

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import vector3
from vsgpy.scene.changes import announce
from vsgpy.scene.setting import ALL_DEFAULTS, RareSetting, one_of

Y_UP, Z_UP = (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class Node:
    """Anything that can sit in a scene graph. A node may have many parents; it does not know them.

    `cast_shadows` and `receive_shadows` hold for all that is below it. None inherits, and the nearest setting wins.
    """

    __slots__ = ("__weakref__", "_ever_attached", "_rare", "_up", "name")

    cast_shadows = RareSetting(one_of(None, False, True), None)
    receive_shadows = RareSetting(one_of(None, False, True), None)

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._ever_attached = False
        self._rare = ALL_DEFAULTS
        self._up: tuple[float, ...] | None = None

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    @property
    def up(self) -> tuple[float, ...]:
        """Which way is up, for cameras that frame this node: its own, else its first child's, else +Y."""
        node = self
        while node._up is None and node.children:
            node = node.children[0]
        return node._up or Y_UP

    @up.setter
    def up(self, direction: ArrayLike) -> None:
        vector = vector3(direction, "up")
        if not vector.any():
            raise ValueError("up must not be zero")
        self._up = tuple(vector.tolist())
        announce(self, "up")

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

    def __repr__(self) -> str:
        label = repr(self.name) if self.name else f"at {id(self):#x}"
        return f"<{type(self).__name__} {label}>"
