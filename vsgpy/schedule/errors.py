"""The schedule's own exceptions, and how it passes on those of the code that it runs."""

from collections.abc import Sequence


class PlanError(ValueError):
    """A system's name is repeated or unknown, or its `after` cannot be honoured."""


class ForeignAwaitError(RuntimeError):
    """A coroutine awaited something that belongs to another event loop, such as `asyncio.sleep`."""


class Cancelled(BaseException):
    """Raised at the `await` of a cancelled coroutine. `except Exception` does not catch it."""


def blame(error: BaseException, kind: str, name: str) -> None:
    """Note on `error` which system or job it came from."""
    note = f"in {kind} {name!r}"
    if note not in getattr(error, "__notes__", ()):  # code may raise one stored exception in every frame
        error.add_note(note)


def mention(error: BaseException, other: BaseException) -> None:
    """Note on `error` that `other` was raised too, since only one can reach the caller."""
    error.add_note(" ".join([f"also {other!r}", *getattr(other, "__notes__", ())]))


def foremost(errors: Sequence[BaseException]) -> BaseException:
    """The one of several errors to raise, with the others as notes. Ctrl+C and `sys.exit` come first."""
    chosen = next((error for error in errors if not isinstance(error, Exception)), errors[0])
    for error in errors:
        if error is not chosen:
            mention(chosen, error)
    return chosen
