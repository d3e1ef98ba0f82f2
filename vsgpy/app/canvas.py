"""What a Viewer asks of a target that a person looks at."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class Canvas(Protocol):
    """A target with input events, such as a Window. `Viewer.run` sleeps on it between frames."""

    @property
    def should_close(self) -> bool: ...

    @property
    def minimised(self) -> bool: ...

    @property
    def wants_frame(self) -> bool:
        """Whether it has events waiting, or its picture must be drawn again."""

    def wait_for_events(self, seconds: float) -> None: ...

    def dispatch_events(self) -> None: ...
