"""How edits reach the renderers that show them. This is the one design note on the subject.

Whoever changes something announces it: a setter of the scene, or a store that has moved a mesh on the device.
Every live `ChangeLog` that watches the object keeps the news until its owner takes it, so a frame visits only
what changed. Objects hold no subscriber lists: they stay small, cost nothing to subscribe to, and pickle as
plain data.

Matrices and materials' colours go another way, since a million may change in one array write: see slot_store.py.

What is worked out from these, such as a table's bounds or its batches, is dropped by the code that changes its
inputs, and made again when it is next needed. Asking whether anything has changed never changes anything.
"""

import threading
import weakref
from collections.abc import Container, Hashable
from typing import Any

_logs: tuple["weakref.ref[ChangeLog]", ...] = ()
_logs_by_type: dict[type, tuple["weakref.ref[ChangeLog]", ...]] = {}  # those that may watch such an object
_logs_lock = threading.RLock()  # a log may be collected at any allocation


class ChangeLog:
    """The edits made to the objects in `watched` since they were last taken.

    Naming the `kinds` of object that it watches spares the setters of all others a look at it.
    """

    def __init__(self, watched: Container[object], kinds: type | tuple[type, ...] = object) -> None:
        global _logs, _logs_by_type
        self.watched, self.kinds = watched, kinds
        self.edits: dict[Any, dict[Any, int]] = {}
        with _logs_lock:
            _logs, _logs_by_type = (*_logs, weakref.ref(self, _forget_dead_logs)), {}

    def watch(self, watched: Container[object], kinds: type | tuple[type, ...]) -> None:
        """In place of what it has watched so far."""
        global _logs_by_type
        self.watched = watched
        if kinds != self.kinds:
            with _logs_lock:
                self.kinds, _logs_by_type = kinds, {}

    def note(self, subject: object, what: Hashable) -> None:
        """An edit that only this log's owner is to hear of."""
        if subject in self.watched:
            self.edits.setdefault(subject, {})[what] = 1

    def take(self) -> dict[Any, dict[Any, int]]:
        """Return {object: {what changed: net count}} and start afresh."""
        edits, self.edits = self.edits, {}
        return edits


def _forget_dead_logs(reference: object) -> None:
    global _logs, _logs_by_type
    with _logs_lock:
        _logs, _logs_by_type = tuple(log for log in _logs if log() is not None), {}


def _logs_for(kind: type) -> tuple["weakref.ref[ChangeLog]", ...]:
    with _logs_lock:
        found = tuple(each for each in _logs if (log := each()) is not None and issubclass(kind, log.kinds))
        _logs_by_type[kind] = found
        return found


def announce(subject: object, what: Hashable, count: int = 1) -> None:
    """Tell the logs that watch `subject`. Counts that cancel, as an add and its remove do, leave no trace."""
    if (references := _logs_by_type.get(type(subject))) is None:
        references = _logs_for(type(subject))
    for reference in references:
        log = reference()
        if log is not None and subject in log.watched:
            if (edits := log.edits.get(subject)) is None:
                log.edits[subject] = {what: count}
            elif total := edits.get(what, 0) + count:
                edits[what] = total
            else:
                del edits[what]


def retract(subject: object, what: Hashable) -> None:
    """Take back news that has stopped being true, from the logs that still hold it."""
    for log in _watching(subject):
        log.edits.get(subject, {}).pop(what, None)


def _watching(subject: object) -> list[ChangeLog]:
    return [log for reference in _logs if (log := reference()) is not None and subject in log.watched]
