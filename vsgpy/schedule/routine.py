"""One run of a coroutine: stepping it, cancelling it, and the handle that its starter holds."""

from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from .awaitables import NextFrame, Wait
from .errors import Cancelled, ForeignAwaitError, blame, foremost
from .seconds import Clock

_ADVICE = "a system can await only next_frame(), sleep(), noop() and in_background() of vsgpy.schedule"


class Routine:
    """One run of a system's coroutine, from before its first step to its outcome."""

    def __init__(self, name: str) -> None:
        self.name = name
        # None until the first step, so that a run cancelled before it leaves no un-awaited coroutine.
        self.coroutine: Coroutine[object, Any, object] | None = None
        self.wait: Wait = NextFrame()
        self.cancelled = False
        self.done = False
        self.value: object = None
        self.error: BaseException | None = None
        self._started = False

    def step(self, time: float, clock: Clock) -> None:
        """Run to the next suspension, or to the end. `time` is what the current `await` returns."""
        coroutine = self.coroutine
        assert coroutine is not None
        sent, self._started = time if self._started else None, True
        try:
            awaited = coroutine.send(sent)
            while not isinstance(awaited, Wait):
                # Thrown in, not raised here, so that the traceback shows the line of the await.
                awaited = coroutine.throw(ForeignAwaitError(f"a foreign await gave {awaited!r}; {_ADVICE}"))
        except StopIteration as stop:
            self.finish(stop.value)
        except RuntimeError as error:
            # With no loop running, asyncio's awaitables fail before they yield anything.
            if error.args == ("no running event loop",):
                raise ForeignAwaitError(f"asyncio has no event loop here; {_ADVICE}") from error
            raise
        else:
            awaited.begin(clock())
            self.wait = awaited

    def finish(self, value: object = None, error: BaseException | None = None) -> None:
        coroutine, self.coroutine = self.coroutine, None
        self.wait = NextFrame()  # lets go of a background call and its result
        self.value, self.error, self.done = value, error, True
        if coroutine is not None:
            coroutine.close()  # it is still suspended if Ctrl+C fell outside its own code

    def unwind(self) -> None:
        """End the coroutine where it is suspended, running its `finally` blocks."""
        if self.done:
            return
        try:
            if self.coroutine is not None:
                with suppress(Cancelled, StopIteration):
                    self.coroutine.throw(Cancelled())
                    self.coroutine.throw(RuntimeError("a cancelled coroutine cannot await"))
        finally:
            self.finish()


class Cancellations:
    """Cancelled routines whose `finally` blocks have yet to run.

    During a frame they are `held` until the next barrier. There no system is running, so the blocks are
    on the frame's thread and race with nothing, and a coroutine can cancel itself.
    """

    def __init__(self) -> None:
        self.held = False
        self.pending: deque[Routine] = deque()

    def add(self, routine: Routine | None) -> None:
        if routine is not None and not routine.done and not routine.cancelled:
            routine.cancelled = True
            self.pending.append(routine)

    def unwind_unless_held(self) -> None:
        if not self.held:
            self.unwind()

    def unwind(self) -> None:
        """Unwind them all, even if some raise."""
        errors = []
        while self.pending:
            routine = self.pending.popleft()
            try:
                routine.unwind()
            except BaseException as error:
                blame(error, "system", routine.name)
                errors.append(error)
        if errors:
            raise foremost(errors)


class Handle:
    """One run of a registered coroutine, as `Schedule.start` returns it."""

    def __init__(self, routine: Routine, cancellations: Cancellations) -> None:
        self._routine = routine
        self._cancellations = cancellations

    @property
    def done(self) -> bool:
        """Whether the run is over: it returned, raised, or was cancelled and has run its `finally` blocks."""
        return self._routine.done

    @property
    def cancelled(self) -> bool:
        """Whether the run was cancelled."""
        return self._routine.cancelled

    @property
    def result(self) -> Any:
        """What it returned. Raises what it raised, or `RuntimeError` if it is unfinished or cancelled."""
        routine = self._routine
        if routine.error is not None:
            raise routine.error
        if routine.cancelled or not routine.done:
            state = "was cancelled" if routine.cancelled else "has not finished"
            raise RuntimeError(f"system {routine.name!r} has no result: it {state}")
        return routine.value

    def cancel(self) -> None:
        """End this run, with its `finally` blocks: at once, or during a frame at the next barrier."""
        self._cancellations.add(self._routine)
        self._cancellations.unwind_unless_held()
