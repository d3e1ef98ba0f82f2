"""How edits reach the renderers that show them.

A setter announces what it changed. Every live `ChangeLog` that watches the object keeps the news until its
owner takes it, so a frame visits only what changed. Objects hold no subscriber lists: they stay small, cost
nothing to subscribe to, and pickle as plain data.
"""

import threading
import weakref
from collections.abc import Container, Hashable
from typing import Any

_logs: tuple["weakref.ref[ChangeLog]", ...] = ()
_logs_lock = threading.RLock()  # a log may be collected at any allocation


class ChangeLog:
    """The edits made to the objects in `watched` since they were last taken."""

    def __init__(self, watched: Container[object]) -> None:
        global _logs
        self.watched = watched
        self.edits: dict[Any, dict[Any, int]] = {}
        with _logs_lock:
            _logs = (*_logs, weakref.ref(self, _forget_dead_logs))

    def note(self, subject: object, what: Hashable) -> None:
        """An edit that only this log's owner is to hear of."""
        if subject in self.watched:
            self.edits.setdefault(subject, {})[what] = 1

    def take(self) -> dict[Any, dict[Any, int]]:
        """Return {object: {what changed: net count}} and start afresh."""
        edits, self.edits = self.edits, {}
        return edits


def _forget_dead_logs(reference: object) -> None:
    global _logs
    with _logs_lock:
        _logs = tuple(log for log in _logs if log() is not None)


def announce(subject: object, what: Hashable, count: int = 1) -> None:
    """Tell the logs that watch `subject`. Counts that cancel, as an add and its remove do, leave no trace."""
    for reference in _logs:
        log = reference()
        if log is not None and subject in log.watched:
            edits = log.edits.setdefault(subject, {})
            edits[what] = edits.get(what, 0) + count
            if not edits[what]:
                del edits[what]
