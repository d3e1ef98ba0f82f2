"""Ctrl+C, put off until the end of a frame.

It is a usual way to close a window. Raised just anywhere, it can come between a submission and the noting of
its fence, and closing then frees what the device still uses.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_GRACE_SECONDS = 0.25


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Raise KeyboardInterrupt after the block, or inside it if it goes on for long or the key is pressed again."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    reminder: threading.Timer | None = None

    def defer(*_: object) -> None:
        nonlocal reminder
        if reminder is not None:
            raise KeyboardInterrupt
        reminder = threading.Timer(_GRACE_SECONDS, _interrupt_main_thread)
        reminder.daemon = True
        reminder.start()

    try:
        signal.signal(signal.SIGINT, defer)
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is defer:  # the block may have set a handler of its own
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if reminder is not None:
            reminder.cancel()
            reminder.join()
            if not isinstance(sys.exception(), KeyboardInterrupt):
                raise KeyboardInterrupt


def _interrupt_main_thread() -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # only a signal sent to that thread ends its sleep
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
