"""What a coroutine can await."""

import threading
from collections.abc import Callable, Generator
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from .seconds import AT_ONCE, NEVER, checked_duration

_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")


async def next_frame() -> None:
    """Wait until the next frame."""
    await NextFrame()


async def sleep(seconds: float) -> float:
    """Wait for the first frame that starts `seconds` or more from now. Returns that frame's `tick.time`."""
    return await _Sleep(checked_duration(seconds, "a sleep"))


async def noop() -> None:
    """Continue at once, in the same frame. Use it where an awaitable is needed but there is no need to wait."""


async def in_background(
    function: Callable[_Parameters, _Result], /, *args: _Parameters.args, **kwargs: _Parameters.kwargs
) -> _Result:
    """Call a blocking function on its own thread while frames go on. Returns its value or raises its error.

    A thread cannot be stopped: if the coroutine is cancelled, the call runs on and its outcome is dropped.
    """
    call = _BackgroundCall(partial(function, *args, **kwargs))
    await call
    return call.outcome()


class Wait:
    """What a suspended coroutine hands to the schedule. It resumes once the clock reaches `wake_at`."""

    wake_at = AT_ONCE

    def begin(self, now: float) -> None:
        """The coroutine has just been suspended."""

    def __await__(self) -> Generator["Wait", float, float]:
        return (yield self)


class NextFrame(Wait):
    """Always due, since a system has one turn in a frame."""


class _Sleep(Wait):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def begin(self, now: float) -> None:
        self.wake_at = now + self._seconds


class _BackgroundCall(Wait, Generic[_Result]):
    wake_at = NEVER
    _value: _Result

    def __init__(self, function: Callable[[], _Result]) -> None:
        self._function = function
        self._errors: list[BaseException] = []

    def begin(self, now: float) -> None:
        # A daemon, since an executor's threads are joined at exit and this call may never return.
        threading.Thread(target=self._call, name="vsgpy-background", daemon=True).start()

    def outcome(self) -> _Result:
        if self._errors:
            raise self._errors.pop()  # popped, because its traceback refers back to this object
        return self._value

    def _call(self) -> None:
        try:
            self._value = self._function()
        except BaseException as error:
            self._errors.append(error)
        self.wake_at = AT_ONCE
