"""How many updates may be on their way to the browser."""

from collections import deque
from collections.abc import Callable

_QUICK_SECONDS = 0.2
_LEAST_REST = 0.25


class Link:
    """The browser confirms each numbered update, and nothing is drawn while there is no room for one.

    So pictures never queue. On a quick link a second may follow the first, which hides the round trip.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.sent = 0
        self._clock = clock
        self._unconfirmed: deque[tuple[int, float]] = deque()
        self._round_trip = _QUICK_SECONDS

    @property
    def is_clear(self) -> bool:
        return not self._unconfirmed

    @property
    def has_room(self) -> bool:
        return len(self._unconfirmed) < (2 if self._round_trip < _QUICK_SECONDS else 1)

    @property
    def rest(self) -> float:
        """The seconds with no change that a large message waits for, as it would hold up the next picture."""
        return min(max(_LEAST_REST, 2 * self._round_trip), 10 * _LEAST_REST)

    def number_next(self) -> int:
        self.sent += 1
        self._unconfirmed.append((self.sent, self._clock()))
        return self.sent

    def confirm(self, number: int) -> None:
        while self._unconfirmed and self._unconfirmed[0][0] <= number:
            self._round_trip = self._clock() - self._unconfirmed.popleft()[1]

    def start_again(self) -> None:
        """What was on its way will never be confirmed."""
        self._unconfirmed.clear()
