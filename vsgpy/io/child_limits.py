"""The limits that a child process puts on itself before a native library sees a file.

It imports only the standard library, since las/decoder_process.py uses it without the rest of vsgpy.
"""

import faulthandler
import signal
import sys


def limit_time(seconds: float, clock_factor: float) -> None:
    """End this process after so much work of its own, so that a busy machine does not matter. 0 lifts the limit.

    clock_factor: Windows can count only the time that passes, and allows this many times as much
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(clock_factor * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        most = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if most == resource.RLIM_INFINITY or size < most:
            resource.setrlimit(resource.RLIMIT_DATA, (size, most))


def forbid_core_dumps() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
