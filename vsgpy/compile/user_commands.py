"""The Commands nodes of one context."""

from functools import partial
from typing import Any

from vsgpy.compile.placements import Placement
from vsgpy.memory import Retirement
from vsgpy.scene import Command, Commands


class UserCommands:
    def __init__(self) -> None:
        self.placed: dict[Placement, Commands] = {}
        self.changed = False
        self._compiled: dict[int, Command] = {}  # by identity: a command need not be hashable

    def add(self, placement: Placement, node: Commands) -> None:
        self.placed[placement], self.changed = node, True

    def discard(self, placements: list[Placement]) -> None:
        if self.placed:
            for placement in self.placed.keys() & placements:
                self.changed = True
                del self.placed[placement]

    def compile(self, context: Any, retirement: Retirement) -> None:
        """Compile each command that has arrived, once, and release each that has left."""
        if not self.changed:
            return
        wanted = {id(command): command for node in self.placed.values() for command in node.commands}
        for key in self._compiled.keys() - wanted.keys():
            if release := getattr(self._compiled.pop(key), "release", None):
                retirement.defer(partial(release, context))
        for key, command in wanted.items():
            if key not in self._compiled:
                command.compile(context)
                self._compiled[key] = command
        self.changed = False
