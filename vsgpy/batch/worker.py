"""What runs in a Dask worker: it keeps a drawing process for each batch, and says why one died."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from distributed import get_worker

from vsgpy.batch.jobs import Drawn, Failed, Outcome
from vsgpy.io.printable import plain, quoted

_IDLE_SECONDS = 120  # then the device is given up, in case the caller has died without saying so
_CLOSING_SECONDS = 5


class _DrawingProcess:
    def __init__(self, setup: bytes) -> None:
        self._printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - `close` closes it
        # A new program, not a fork, since the caller may hold a device. In its own session it gets no Ctrl+C.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "vsgpy.batch.drawer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._printed,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self._send(setup)

    def run(self, job: bytes) -> Outcome | None:
        """None if the process died."""
        self._printed.seek(0)
        self._printed.truncate()
        self._send(job)
        try:
            outcome: Outcome = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return None
        if isinstance(outcome, Drawn):
            return replace(outcome, warnings=outcome.warnings + list(map(plain, self._printed_lines())))
        return outcome

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> str:
        """Returns how it ended."""
        self._send(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSING_SECONDS)
        self.kill()
        status, lines = self._process.wait(), self._printed_lines()
        for file in self._process.stdin, self._process.stdout, self._printed:
            with suppress(OSError):
                file.close()
        return _ending(status) + (f", after printing {quoted(lines[-1])}" if lines else "")

    def _send(self, request: bytes | None) -> None:
        with suppress(OSError):  # a death shows when the reply is read
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def _printed_lines(self) -> list[bytes]:
        self._printed.seek(0)
        return [line for line in self._printed.read().splitlines() if line.strip()]


class _Session:
    """One batch on one worker. However many threads the worker has, they take turns with one process."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: _DrawingProcess | None = None
        self._idle: threading.Timer | None = None
        self._stopped = False

    def run(self, setup: bytes, job: bytes, name: str) -> Outcome:
        with self._turn:
            if self._idle:
                self._idle.cancel()
            try:
                return self._attempt(setup, job, name)
            finally:
                if self._process:
                    self._idle = threading.Timer(_IDLE_SECONDS, self._release)
                    self._idle.daemon = True
                    self._idle.start()

    def stop(self) -> None:
        self._stopped = True
        while not self._turn.acquire(timeout=0.05):
            if process := self._process:
                process.kill()
        self._turn.release()
        self._release()

    def _attempt(self, setup: bytes, job: bytes, name: str) -> Outcome:
        ending = ""
        for _ in range(2):  # the first death may be the work of an earlier file, or of something outside
            if self._stopped:
                return Failed("the batch was stopped", fatal=True)
            self._process = self._process or _DrawingProcess(setup)
            if outcome := self._process.run(job):
                return outcome
            ending, self._process = self._process.close(), None
        return Failed(plain(f"{name}: the process that was drawing it {ending}."))

    def _release(self) -> None:
        with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._process:
                self._process.close()
            self._process = self._idle = None


_sessions: dict[str, _Session] = {}  # a stopped one stays, to turn away the tasks that were on their way


def run_job(batch: str, setup: bytes, job: bytes, name: str) -> Outcome:
    return _session(batch, get_worker()).run(setup, job, name)


async def stop_batch(batch: str, dask_worker: Any) -> None:
    await asyncio.to_thread(_session(batch, dask_worker).stop)


def _session(batch: str, worker: Any) -> _Session:
    """A local cluster's workers share one process."""
    return _sessions.setdefault(f"{batch} {worker.address}", _Session())


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    with suppress(ValueError):
        name = signal.Signals(-status).name
        return f"was killed by {name}" + (", as happens when memory runs out" if name == "SIGKILL" else "")
    return f"was killed by signal {-status}"
