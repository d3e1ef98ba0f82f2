"""How long to wait for a server that has stopped answering, so that many tiles do not each wait in full."""

import threading
import time

from vsgpy.io.references import UnavailableError

FIRST_SECONDS = 30.0
MOST_SILENCES = 6  # in a row; requests that waited together count as one
REST_SECONDS = 30.0

SILENT = "did not arrive in time: the server is silent"
TRY_LATER = "Check the server and the network, and try again"


class Patience:
    """For one origin. Each silence halves it, and any answer restores it, even one that comes too late."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._silences = self._answers = 0
        self._rest_ends, self._cause = 0.0, SILENT

    def begin(self) -> tuple[float, tuple[int, int]]:
        """The seconds to wait for an answer, and a ticket for `silence`. Raises while the server rests."""
        with self._lock:
            if self._silences == MOST_SILENCES and time.monotonic() < self._rest_ends:
                raise UnavailableError(self._cause, TRY_LATER)
            return FIRST_SECONDS / 2**self._silences, (self._silences, self._answers)

    def answer(self) -> None:
        with self._lock:
            self._silences, self._answers = 0, self._answers + 1

    def silence(self, ticket: tuple[int, int], cause: str) -> None:
        with self._lock:
            if ticket == (self._silences, self._answers):
                self._silences = min(self._silences + 1, MOST_SILENCES)
                self._rest_ends, self._cause = time.monotonic() + REST_SECONDS, cause

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Patience, ()
