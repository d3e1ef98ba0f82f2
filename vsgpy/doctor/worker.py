"""Running jobs in a second process, so that a driver that crashes or hangs takes only one job with it."""

import faulthandler
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.doctor.results import Fact, Finding, Message, NotRun, Outcome
from vsgpy.doctor.rig import Job, Rig
from vsgpy.errors import Error

_GRACE_SECONDS = 15  # to start Python, before a job's own time counts
_LAST_LINES, _LAST_FRAMES = 40, 8


class Worker:
    """Its process starts with the first job, and again after each job that leaves it in doubt.

    wanted: what `--device` says
    patience: the seconds that a job may take. After one hang, the later jobs get a third of that
    """

    def __init__(self, wanted: str | None, patience: float) -> None:
        self._wanted, self._patience, self._has_hung = wanted, patience, False
        self._validates = False
        self._process: Any = None
        self._folder = tempfile.TemporaryDirectory(prefix="vsgpy-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "output")

    def run(self, job: Job, outcome: Outcome, validates: bool) -> None:
        """It fills in `outcome` as the job goes, so that an interruption loses nothing."""
        if validates != self._validates:
            self._stop()
        self._validates, seconds = validates, self._patience / (3 if self._has_hung else 1)
        began = time.monotonic()
        try:
            if self._process is None:
                self._start()
            self._connection.send((job, seconds))
            if self._receive(outcome, began + seconds + _GRACE_SECONDS):
                if outcome.failure:  # the device may be lost
                    self._stop()
                return
        except (EOFError, OSError) as error:
            if self._process is None:
                outcome.failure = f"a second Python could not be started: {error}"
                return
            self._process.join(_GRACE_SECONDS)
        status = self._process.exitcode
        self._stop()
        output = self._log.read_text(errors="replace").splitlines()
        timed_out = any(line.startswith("Timeout (") for line in output)  # which faulthandler writes
        if status is None or timed_out:
            self._has_hung, ending = True, f"it hung, and was stopped after {seconds:.0f} s"
        else:
            ending = f"its process crashed, with status {status if status < 256 else hex(status)}"
        outcome.failure = "\n".join([ending, *filter(None, output[-_LAST_LINES:])])

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._log.write_bytes(b"")
        self._connection, far_end = context.Pipe()
        with far_end:
            process = context.Process(target=_serve, args=(far_end, self._wanted, self._validates, self._log))
            process.start()
        self._process = process

    def _receive(self, outcome: Outcome, deadline: float) -> bool:
        """Whether the job ended in time."""
        while (left := deadline - time.monotonic()) > 0 and self._connection.poll(left):
            match self._connection.recv():
                case Fact() as fact:
                    outcome.facts.append(fact)
                case Finding() as finding:
                    outcome.findings.append(finding)
                case Message() as message:
                    outcome.messages.append(message)
                case (failure, why_not_run):
                    outcome.failure, outcome.why_not_run = failure, why_not_run
                    return True
        return False

    def _stop(self) -> None:
        if (process := self._process) is not None:
            self._process = None
            process.kill()
            process.join(_GRACE_SECONDS)  # one that is stuck in the kernel cannot even be killed
            self._connection.close()


class _Sender(logging.Handler):
    """The layer may call it from any thread."""

    def __init__(self, connection: Any) -> None:
        super().__init__()
        self._connection, self._sending = connection, threading.Lock()

    def send(self, item: object) -> None:
        with self._sending:
            self._connection.send(item)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Message(record.getMessage(), record.levelno >= logging.ERROR))


def _serve(connection: Any, wanted: str | None, validates: bool, log: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command hears it, and ends this process
    # What a driver prints is quoted if it then crashes, and never mixes with the report.
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    faulthandler.enable(all_threads=False)
    os.environ["VSGPY_VALIDATION"] = str(int(validates))
    logging.getLogger("vsgpy.validation").addHandler(sender := _Sender(connection))
    rig = Rig(wanted)
    with suppress(EOFError):  # the command has been killed
        while True:
            job, seconds = connection.recv()
            # It says where a job hung, and needs no lock of Python's.
            faulthandler.dump_traceback_later(seconds, exit=True)
            ending = _run(job, rig, sender)
            faulthandler.cancel_dump_traceback_later()
            sender.send(ending)


def _run(job: Job, rig: Rig, sender: _Sender) -> tuple[str, str]:
    """Its failure, and why it was not run."""
    rig.samples = job.samples
    try:
        for item in job.run(rig):
            sender.send(item)
    except NotRun as reason:
        return "", str(reason)
    except Exception as error:
        frames = [
            f"  in {frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}, line {line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        count = 3 if isinstance(error, Error) else _LAST_FRAMES  # ours say what they were doing
        return "\n".join([f"{type(error).__name__}: {error}", *frames[::-1][:count]]), ""
    return "", ""
