"""A user's own GPU commands, as a node."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from vsgpy.scene.node import Node


@runtime_checkable
class Command(Protocol):
    """The protocol for your own GPU work, which is recorded in a view's render pass.

    A command may also have `release(context)`. It is called once the command has left that context's scene,
    or the viewer closes, and no frame in flight uses it.
    """

    def compile(self, context: Any) -> None:
        """Make what `record` needs. Called once for each `Context`."""

    def record(self, recording: Any) -> None:
        """Record into `recording.commands`. Called every frame, with a `Recording`."""


class Commands(Node):
    """A node that runs your own Command objects, after the view's opaque draws and before its blended ones."""

    __slots__ = ("_commands",)

    def __init__(self, commands: Iterable[Command], *, name: str = "") -> None:
        super().__init__(name)
        self._commands = tuple(commands)
        for command in self._commands:
            if not isinstance(command, Command):
                raise TypeError(
                    f"{command!r} is not a Command: it needs compile(context) and record(recording)"
                )

    @property
    def commands(self) -> tuple[Command, ...]:
        return self._commands
