"""The rate-limited log of frames whose jobs did not fit."""

from .seconds import AT_ONCE, has_come

_INTERVAL = 1.0
_MOST_JOBS_NAMED = 10


class OverloadLog:
    """Warns on the logger `vsgpy.schedule`, at most once a second."""

    def __init__(self) -> None:
        self._quiet_until = AT_ONCE
        self._unreported = 0

    def report(
        self, now: float, frame: int, overrun: float, ran: list[tuple[str, float]], deferred: int
    ) -> None:
        """`ran` holds the name and the seconds of each job that ran."""
        if not has_come(self._quiet_until, now):
            self._unreported += 1
            return
        unreported, self._unreported = self._unreported, 0
        self._quiet_until = now + _INTERVAL

        import logging

        logger = logging.getLogger("vsgpy.schedule")
        # On a slow GPU overload is routine: stay off stderr unless the program has set up logging.
        if not logger.hasHandlers():
            return
        slowest = sorted(ran, key=lambda job: -job[1])[:_MOST_JOBS_NAMED]
        jobs = ", ".join(f"{name} {seconds * 1e3:.1f} ms" for name, seconds in slowest) or "none"
        if len(ran) > len(slowest):
            jobs += f" and {len(ran) - len(slowest)} more"
        logger.warning(
            "frame %d is %.1f ms over budget; jobs run: %s; deferred: %d%s",
            frame,
            overrun * 1e3,
            jobs,
            deferred,
            f" (overloaded frames since the last message: {unreported})" if unreported else "",
        )
