"""What a window tells its user."""

import sys
import time

from vsgpy.app.viewer import Viewer
from vsgpy.io.printable import plain
from vsgpy.schedule import System, Tick, sleep

_SECONDS = 4.0
_LONGEST = 1000


class Messages:
    """current: the line that the window shows now"""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.current, self._ends = "", 0.0
        viewer.register(System("expire message", writes=["scene"], run=self._expire))

    def say(self, message: str) -> None:
        """Show a line in the window for a few seconds."""
        self.current, self._ends = plain(message[:_LONGEST]), time.monotonic() + _SECONDS
        if not self._viewer.closed:
            self._viewer.schedule.start("expire message")
            self._viewer.request_frame()

    def report(self, message: str) -> None:
        """Say it, and print it."""
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # a code page may lack a name's letters
        print(plain(message).encode(encoding, "backslashreplace").decode(encoding), flush=True)
        self.say(message)

    def complain(self, message: str) -> None:
        print(f"Error: {plain(message)}", file=sys.stderr, flush=True)
        self.say(message)

    async def _expire(self, tick: Tick) -> None:
        while (left := self._ends - time.monotonic()) > 0:
            await sleep(left)
        self.current = ""
