"""The commands that one context has compiled."""

from functools import partial
from typing import Any

from vsgpy.compile.placements import Placement
from vsgpy.memory import Retirement
from vsgpy.scene import Command, Commands


class UserCommands:
    def __init__(self) -> None:
        self.placed: list[tuple[Placement, Commands]] = []  # its scene's, as last compiled
        self._compiled: dict[int, Command] = {}  # by identity: a command need not be hashable

    def compile(self, placed: list[tuple[Placement, Commands]], context: Any, retirement: Retirement) -> None:
        """Compile each command that has arrived, once, and release each that has left."""
        if placed is self.placed:
            return
        wanted = {id(command): command for _, node in placed for command in node.commands}
        for key in self._compiled.keys() - wanted.keys():
            if release := getattr(self._compiled.pop(key), "release", None):
                retirement.defer(partial(release, context))
        for key, command in wanted.items():
            if key not in self._compiled:
                command.compile(context)
                self._compiled[key] = command
        self.placed = placed
