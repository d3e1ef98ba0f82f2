"""What a widget prints between cells, where a notebook has no place for it."""

import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

_MOST_WRITES, _LONGEST_WRITE = 400, 4000


class Printout:
    """writes: the latest, as (is_error, text)
    count: of all that there ever were
    """

    def __init__(self) -> None:
        self.writes: deque[tuple[bool, str]] = deque(maxlen=_MOST_WRITES)
        self.count = 0

    def write(self, text: str, is_error: bool) -> None:
        kept = text if len(text) <= _LONGEST_WRITE else f"{text[:_LONGEST_WRITE]}...\n"
        self.writes.append((is_error, kept.encode(errors="backslashreplace").decode()))
        self.count += 1

    @contextmanager
    def capturing(self) -> Iterator[None]:
        """What this thread prints. Other threads' text goes where it went."""
        output, errors = _Diverted(sys.stdout, self, False), _Diverted(sys.stderr, self, True)
        with redirect_stdout(output), redirect_stderr(errors):
            try:
                yield
            finally:
                output.thread = errors.thread = None  # a logging handler may have kept one


class _Diverted:
    def __init__(self, stream: Any, printout: Printout, is_error: bool) -> None:
        self.thread: int | None = threading.get_ident()
        self._stream, self._printout, self._is_error = stream, printout, is_error

    def write(self, text: str) -> int:
        if threading.get_ident() == self.thread:
            self._printout.write(text, self._is_error)
        else:
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        if threading.get_ident() != self.thread:
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
