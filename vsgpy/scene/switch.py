"""A group whose children can be hidden."""

from collections.abc import Iterable
from typing import Any

from vsgpy.scene.changes import announce
from vsgpy.scene.group import Group
from vsgpy.scene.node import Node


class Switch(Group):
    """Shows only its enabled children. The others stay on the device, so switching uploads no geometry."""

    __slots__ = ("_disabled",)

    def __init__(self, children: Iterable[Node] = (), *, name: str = "") -> None:
        super().__init__(children, name=name)
        self._disabled: set[Node] = set()

    def add(self, child: Node, enabled: bool = True) -> None:
        super().add(child)
        self.set_enabled(child, enabled)

    def remove(self, child: Node) -> None:
        if self.count(child) == 1:
            self.set_enabled(child, True)
        super().remove(child)

    @property
    def enabled_children(self) -> tuple[Node, ...]:
        return tuple(filter(self.is_enabled, self.children))

    def is_enabled(self, child: Node) -> bool:
        return child not in self._disabled

    def set_enabled(self, child: Node, enabled: bool) -> None:
        self._require_child(child)
        if bool(enabled) != self.is_enabled(child):
            self._toggle({child})

    def select(self, child: Node | None) -> None:
        """Show this child alone, or with None nothing."""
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
