"""How long to wait for a server that has stopped answering, so that many tiles do not each wait in full."""

import threading
import time

from vsgpy.io.references import NetworkError

FIRST_SECONDS = 30.0
MOST_SILENCES = 6  # in a row; requests that waited together count as one
FIRST_REST_SECONDS, REST_SECONDS = 2.0, 30.0  # a rest doubles up to the second, while the silence lasts
LONGEST_HOLD_SECONDS = 600.0

SILENT = "did not arrive in time: the server is silent"
TRY_LATER = "Check the server and the network, and try again"


class BackOff:
    """For one origin. Each silence halves it, and any answer restores it, even one that comes too late."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._silences = self._answers = 0
        self._rest, self._rest_ends, self._words = 0.0, 0.0, (SILENT, TRY_LATER)
        self._holds: dict[str, tuple[float, str]] = {}

    def begin(self) -> tuple[float, tuple[int, int]]:
        """The seconds to wait for an answer, and a ticket for `silence`. Raises while the server rests."""
        with self._lock:
            if self._silences >= MOST_SILENCES and time.monotonic() < self._rest_ends:
                raise NetworkError(*self._words)
            return FIRST_SECONDS / 2 ** min(self._silences, MOST_SILENCES), (self._silences, self._answers)

    def hold(self, url: str, seconds: float, cause: str) -> None:
        """The server has asked not to be sent this request for a while, and tiles are tried again sooner."""
        self._holds[url] = time.monotonic() + min(seconds, LONGEST_HOLD_SECONDS), cause

    def require_no_hold(self, url: str) -> None:
        ends, cause = self._holds.get(url, (0.0, ""))
        if time.monotonic() < ends:
            raise NetworkError(cause, "Try later")

    def answer(self) -> None:
        with self._lock:
            self._silences, self._rest, self._answers = 0, 0.0, self._answers + 1

    def silence(self, ticket: tuple[int, int], cause: str, remedy: str = TRY_LATER) -> None:
        with self._lock:
            if ticket == (self._silences, self._answers):
                self._silences += 1
                if self._silences >= MOST_SILENCES:
                    self._rest = min(2 * self._rest or FIRST_REST_SECONDS, REST_SECONDS)
                    self._rest_ends, self._words = time.monotonic() + self._rest, (cause, remedy)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return BackOff, ()
