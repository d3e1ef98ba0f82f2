"""A group whose children can be hidden."""

from collections.abc import Iterable
from typing import Any

from vsgpy.scene.changes import announce
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node


class Switch(Group):
    """A group that shows only its enabled children.

    The hidden children stay on the device, so switching uploads no geometry.
    """

    __slots__ = ("_disabled",)

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self._disabled: set[Node] = set()

    def add(self, child: Node, enabled: bool = True) -> None:
        """Append a child, which is hidden if `enabled` is False."""
        super().add(child)
        self.set_enabled(child, enabled)

    def remove(self, child: Node) -> None:
        """Remove a child, shown or hidden, as `Group.remove` does."""
        if self.count(child) == 1:
            self.set_enabled(child, True)
        super().remove(child)

    @property
    def enabled_children(self) -> tuple[Node, ...]:
        """The children that are shown."""
        return tuple(filter(self.is_enabled, self.children))

    def is_enabled(self, child: Node) -> bool:
        """Return whether a child is shown."""
        return child not in self._disabled

    def set_enabled(self, child: Node, enabled: bool) -> None:
        """Show or hide a child. Raises ValueError if it is not a child."""
        self._require_child(child)
        if bool(enabled) != self.is_enabled(child):
            self._toggle({child})

    def select(self, child: Node | None) -> None:
        """Show this child and hide all the others. None hides them all."""
        if child is not None:
            self._require_child(child)
        self._toggle({other for other in self.children if other is not child} ^ self._disabled)

    def _toggle(self, children: set[Node]) -> None:
        for child in children:
            announce(self, ("enabled", child), +1 if child in self._disabled else -1)
        self._disabled ^= children

    def _require_child(self, child: Node) -> None:
        if not self.count(child):
            raise ValueError(f"{child!r} is not a child of {self!r}")

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_disabled": set(self._disabled)}  # a shallow copy has its own
