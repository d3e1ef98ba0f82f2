"""Running a native library on a file, in a process of its own.

On damaged data such a library may crash, loop for ever, take all memory, or print. It also holds the interpreter's
lock, and does not heed Ctrl+C. The process gets the file's bytes and an empty folder to work in, and sends back
nodes. Its side is native_process.py.
"""

import importlib.util
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.errors import Error
from vsgpy.io.child_processes import ChildProcess, IdleProcesses
from vsgpy.io.concurrency import POLL_SECONDS
from vsgpy.io.machine import raise_if_machine_failed
from vsgpy.io.native_process import Request, report_progress
from vsgpy.io.printable import quoted
from vsgpy.io.source import DECODED_PER_BYTE_READ, Source

LEAST_MEMORY = 4 * 2**30
LEAST_SECONDS = 20.0

_BYTES_IN_A_LIFE = 2**24  # the libraries do not give all their memory back
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[3:]; from vsgpy.io.native_process import serve; serve(*sys.argv[1:3])"
)
_ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # their buffers would count against its memory
_KILLED, _OUT_OF_TIME = -9, -getattr(signal, "SIGVTALRM", 26)


class Library:
    """name: what it is imported as. extra: the one of vsgpy's that installs it
    adapter: the module whose `convert(source, data)` the process calls
    seconds_for_a_megabyte: of the processor's time, between reports of progress; far more than a sound file takes
    """

    def __init__(self, name: str, extra: str, adapter: str, seconds_for_a_megabyte: float) -> None:
        self._name, self._extra, self._rate = name, extra, seconds_for_a_megabyte
        self.processes = IdleProcesses(lambda: _Process(adapter, name))

    def require(self, source: Source) -> None:
        with suppress(ImportError):
            if importlib.util.find_spec(self._name) is not None:
                return
        cause = f"{self._extra.upper()} files need {self._name}"
        raise source.error("", cause, f'Run pip install "vsgpy[{self._extra}]"')

    def convert(self, source: Source, data: bytes) -> Any:
        """What the adapter returns. Its errors, warnings and progress are those of `source`."""
        seconds, memory = (
            LEAST_SECONDS + self._rate * len(data) / 1e6,
            LEAST_MEMORY + DECODED_PER_BYTE_READ * len(data),
        )
        request = Request(source.apart(report_progress), data, seconds, memory)
        while True:
            process, kind = self.processes.borrow(), None
            try:
                was_used = process.is_used
                kind, value = process.answer(request, source)
            finally:
                if kind == "done" and process.bytes_read < _BYTES_IN_A_LIFE:
                    self.processes.give_back(process)
                else:  # after a failure its memory may be unsound
                    process.close()
            if kind == "done":
                source.rejoin(value[0])
                return value[1]
            may_be_an_earlier_files_fault = kind == "ended" and was_used and value != _OUT_OF_TIME
            if not may_be_an_earlier_files_fault:
                raise self._failure(source, request, kind, value)

    def _failure(self, source: Source, request: Request, kind: str, value: Any) -> Exception:
        if kind == "refused":
            return value  # type: ignore[no-any-return]
        if kind == "out of memory":
            raise_if_machine_failed(ValueError(), f"reading {source.label}", request.memory)
            return source.error(
                "", f"{self._name} was stopped when it had taken {request.memory / 2**30:.3g} GiB"
            )
        if value == _KILLED:
            return MemoryError(
                f"the process that read {source.label} was killed, as happens when memory runs out"
            )
        if value == -signal.SIGTERM:
            return Error(f"the process that read {source.label} was stopped from outside. Try again.")
        if kind == "not started":
            remedy = f"Check that {sys.executable} can import {self._name}"
            return Error(f"{self._name} could not be started to read {source.label} ({value}). {remedy}.")
        if value == _OUT_OF_TIME:
            return source.error(
                "", f"{self._name} was stopped after {request.seconds:.0f} s with no progress"
            )
        why = quoted(value) if kind == "failed" else "it crashed"
        return source.error("", f"{self._name} cannot read it ({why})")


class _Process(ChildProcess):
    def __init__(self, adapter: str, name: str) -> None:
        if getattr(sys, "frozen", False):  # then sys.executable is the application
            raise Error(f"{name} runs in a second Python, which a frozen application does not have.")
        paths = [Path(each).absolute() for each in sys.path] + [Path(__file__).parents[2]]
        self._folder = tempfile.TemporaryDirectory(prefix="vsgpy-", ignore_cleanup_errors=True)
        far_end, near_end = os.pipe()
        self._lifeline = os.fdopen(near_end, "wb")  # never written; it closes if this program is killed
        try:
            super().__init__(
                [sys.executable, "-P", "-W", "ignore", "-c", _PROGRAM, adapter, str(far_end), *paths],
                pass_fds=[far_end] if sys.platform == "linux" else [],
                cwd=self._folder.name,
                env=os.environ | _ONE_BLAS_THREAD,
            )
        except OSError as error:
            self._lifeline.close()
            self._folder.cleanup()
            raise Error(
                f"Python could not be started ({error.strerror}). Check that {sys.executable} runs."
            ) from None
        finally:
            os.close(far_end)
        self.is_used, self.bytes_read = False, 0
        self._talker: threading.Thread | None = None

    def answer(self, request: Request, source: Source) -> tuple[str, Any]:
        """The last message of native_process.py; or "ended" and the status. Waiting can be interrupted."""
        self.bytes_read += len(request.data)
        messages = queue.SimpleQueue[tuple[str, Any] | Exception]()
        self._talker = threading.Thread(target=self._talk, args=(request, messages), daemon=True)
        self._talker.start()
        while True:
            try:
                message = messages.get(timeout=POLL_SECONDS)
            except queue.Empty:
                message = "progress", 0.0  # so that the caller can cancel
            if isinstance(message, Exception):
                raise message
            kind, value = message
            if kind == "done":
                return kind, pickle.loads(value)
            if kind != "progress":
                return message
            source.progress(value)

    def _talk(self, request: Request, messages: "queue.SimpleQueue[tuple[str, Any] | Exception]") -> None:
        try:
            while not self.is_used:
                if (line := self._process.stdout.readline()).endswith(b"vsgpy is ready\n"):
                    self.is_used = True
                elif not line or line.startswith(b"not started: "):  # other lines are a start-up script's
                    why = line.partition(b": ")[2].decode(errors="replace").strip()
                    return messages.put(("not started", why or self._process.wait()))
            self.send(request)
            while (message := pickle.load(self._process.stdout))[0] == "progress":
                messages.put(message)
            messages.put(message)
        except (OSError, EOFError, pickle.UnpicklingError):
            messages.put(("ended", self._process.wait()))
        except Exception as error:
            messages.put(error)

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._lifeline.close()
        self._folder.cleanup()

    def _stop(self) -> None:
        super()._stop()
        if self._talker is not None and self._talker.is_alive():
            self._talker.join(1)
