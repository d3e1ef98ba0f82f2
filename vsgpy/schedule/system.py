"""A system's declaration, and what it is told when it runs."""

from collections.abc import Callable, Hashable, Iterable
from typing import Final

Slots = Iterable[Hashable] | Hashable


class Tick:
    """The number and time of the current frame, which each system receives.

    A schedule updates its one Tick in place, so a coroutine's Tick is never stale.

    frame: counts from 0
    time: seconds since the first frame
    delta: seconds since the previous frame
    """

    __slots__ = ("delta", "frame", "time")

    def __init__(self, frame: int = 0, time: float = 0.0, delta: float = 0.0) -> None:
        self.frame = frame
        self.time = time
        self.delta = delta

    def __repr__(self) -> str:
        return f"Tick(frame={self.frame}, time={self.time!r}, delta={self.delta!r})"


class System:
    """A named step of the frame, with the data slots that it reads and writes.

    reads, writes: a slot, or a collection of slots. A slot is any hashable value that names some data
    after: the name, or names, of earlier systems that this one must follow
    run: a function or an `async def`, called as `run(tick)`
    owner: groups systems in the profile
    threadsafe: allow it to run on another thread than the frame's
    passive: it runs in every frame, but does not itself make a frame necessary
    """

    def __init__(
        self,
        name: str,
        reads: Slots = (),
        writes: Slots = (),
        after: Iterable[str] | str = (),
        *,
        run: Callable[[Tick], object] | None = None,
        owner: str = "user",
        threadsafe: bool = False,
        passive: bool = False,
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a system's name must be a string, not {name!r}")
        if not name:
            raise ValueError("a system's name must not be empty")
        if run is not None and not callable(run):
            raise TypeError(f"system {name!r}: run must be a function or an async def, not {run!r}")
        self.name: Final = name
        self.reads: Final = _distinct(reads, f"system {name!r}: reads")
        self.writes: Final = _distinct(writes, f"system {name!r}: writes")
        self.after: Final = _names(after, f"system {name!r}: after")
        self.run = run
        self.owner = owner
        self.threadsafe: Final = threadsafe
        self.passive = passive

    def __repr__(self) -> str:
        return f"System({self.name!r}, reads={self.reads}, writes={self.writes}, after={self.after})"


def _distinct(items: Slots, what: str) -> tuple[Hashable, ...]:
    """A tuple, not a set, so that explanations name the same slot in every run."""
    listed = [items] if isinstance(items, str | bytes) or not isinstance(items, Iterable) else list(items)
    try:
        return tuple(dict.fromkeys(listed))
    except TypeError as error:
        raise TypeError(f"{what} must hold hashable values ({error})") from None


def _names(items: Iterable[str] | str, what: str) -> tuple[str, ...]:
    names = []
    for item in _distinct(items, what):
        if not isinstance(item, str):
            raise TypeError(f"{what} takes the names of systems, not {item!r}")
        names.append(item)
    return tuple(names)
