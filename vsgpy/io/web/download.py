"""One GET, with retries, that ends in bounded time.

A socket's time-outs bound each wait but not their sum, and nothing bounds a name look-up. So the request runs
on a thread of its own, which the caller abandons at the deadline.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping
from functools import cache
from http.client import responses
from typing import NamedTuple

import urllib3
from urllib3 import exceptions

from vsgpy.io.references import UnavailableError
from vsgpy.io.unpacking import is_gzip, unpacked
from vsgpy.io.web.patience import SILENT, TRY_LATER, Patience

CONNECT_SECONDS, READ_SECONDS, TOTAL_SECONDS = 10.0, 15.0, 30.0
BYTES_FOR_A_SECOND = 50_000  # what arrives extends the deadline, so that a large file has time
ATTEMPTS, FIRST_PAUSE_SECONDS, LONGEST_RETRY_AFTER = 4, 0.25, 20.0
LARGEST_DOWNLOAD = 2 * 2**30

_TRANSIENT_STATUSES = 408, 429, 500, 502, 503, 504
_CHUNK = 2**18
_POLL_SECONDS = 0.1
_TOO_SLOW = "did not arrive in time"


class Reply(NamedTuple):
    data: bytes
    redirect: str | None = None


class NotFoundError(UnavailableError):
    """The server says that there is no such file."""


class _TransientError(UnavailableError):
    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause, TRY_LATER)
        self.retry_after = retry_after


class _UnansweredError(_TransientError):
    """The server could not be reached, or said nothing."""


class Download:
    def __init__(self, url: str, headers: Mapping[str, str], patience: Patience) -> None:
        self._url, self._patience, self._answered = url, patience, False
        self._headers = urllib3.HTTPHeaderDict({"User-Agent": "vsgpy"})
        self._headers.update({**headers, "Accept-Encoding": "gzip"})
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._fraction = 0.0
        self._abandoned, self._ended = threading.Event(), threading.Event()
        self._outcome: Reply | Exception = _UnansweredError(SILENT)

    def reply(self, progress: Callable[[float], object]) -> Reply:
        """Raises UnavailableError, whose words hold nothing of the URL or the headers."""
        seconds, ticket = self._patience.begin()
        answer_by = time.monotonic() + seconds
        threading.Thread(target=self._run, name="vsgpy download", daemon=True).start()
        try:
            while not self._ended.wait(_POLL_SECONDS):
                if time.monotonic() > (self._deadline if self._answered else min(self._deadline, answer_by)):
                    break
                progress(self._fraction)
            outcome = self._outcome
        finally:
            self._abandoned.set()
        if isinstance(outcome, _UnansweredError):
            self._patience.silence(ticket, outcome.cause)
        if isinstance(outcome, Exception):
            raise outcome from None
        return outcome

    def _run(self) -> None:
        try:
            self._outcome = self._with_retries()
        except Exception as error:
            self._outcome = error
        finally:
            self._ended.set()

    def _with_retries(self) -> Reply:
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._attempt()
            except _TransientError as error:
                if error.retry_after > LONGEST_RETRY_AFTER:
                    raise UnavailableError(f"{error.cause}, and asks for a long wait", "Try later") from None
                self._outcome = error  # what to report if time runs out
                self._deadline += error.retry_after
                if self._abandoned.wait(max(error.retry_after, FIRST_PAUSE_SECONDS * 2**attempt)):
                    raise
        return self._attempt()

    def _attempt(self) -> Reply:
        try:
            response = _connections(os.getpid()).urlopen(
                "GET",
                self._url,
                redirect=False,
                headers=self._headers,
                retries=False,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS),
                preload_content=False,
                decode_content=False,  # it is unpacked here, under a limit
            )
            self._answered, self._outcome = True, _TransientError(_TOO_SLOW)
            self._patience.answer()
            try:
                return self._read(response)
            finally:
                response.close()  # spares a connection that was read to its end, as that is back in the pool
                response.release_conn()
        except (exceptions.HTTPError, OSError, ValueError) as error:
            raise _explained(error) from None

    def _read(self, response: urllib3.BaseHTTPResponse) -> Reply:
        if response.status != 200:
            if response.length_remaining is not None and response.length_remaining < _CHUNK:
                response.drain_conn()
            if location := response.get_redirect_location():
                return Reply(b"", location)
            raise _refusal(response)
        expected, received, chunks = response.length_remaining or 0, 0, []
        while chunk := response.read1(_CHUNK, decode_content=False):
            chunks.append(chunk)
            received += len(chunk)
            if max(received, expected) > LARGEST_DOWNLOAD:
                raise UnavailableError(f"is over {LARGEST_DOWNLOAD / 2**30:g} GiB", "Download it first")
            if self._abandoned.is_set():
                raise _TransientError(_TOO_SLOW)
            self._deadline += len(chunk) / BYTES_FOR_A_SECOND
            self._fraction = received / expected if expected else 0.0
        data = b"".join(chunks)
        packed = "gzip" in response.headers.get("Content-Encoding", "").lower() and is_gzip(data)
        return Reply(unpacked(data) if packed else data)


@cache
def _connections(process: int) -> urllib3.PoolManager:
    """One for each process, since a forked child must not share its parent's sockets."""
    return urllib3.PoolManager(maxsize=32)


def _refusal(response: urllib3.BaseHTTPResponse) -> UnavailableError:
    status = response.status
    cause = f"cannot be fetched: the server answers HTTP {status} {responses.get(status, '')}".rstrip()
    if status in _TRANSIENT_STATUSES:
        try:
            return _TransientError(cause, urllib3.Retry().get_retry_after(response) or 0.0)
        except (exceptions.InvalidHeader, ValueError, OverflowError):
            return _TransientError(cause)
    if status in (401, 403):
        return UnavailableError(cause, "Check the key in the URL, or the headers")
    return (NotFoundError if status in (404, 410) else UnavailableError)(cause, "Check the URL")


def _explained(error: Exception) -> UnavailableError:
    """In words of our own, because urllib3's can quote the URL."""
    if isinstance(error, exceptions.NameResolutionError):
        return _UnansweredError("cannot be fetched: the server's name is not known")
    if isinstance(error, exceptions.NewConnectionError):
        return _UnansweredError("cannot be fetched: there is no connection to the server")
    if isinstance(error, exceptions.TimeoutError):
        return _UnansweredError(SILENT)
    if isinstance(error, exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        cause = "cannot be fetched: the server's certificate is not trusted"
        return UnavailableError(cause, "Name the certificate of its authority in SSL_CERT_FILE")
    if isinstance(error, exceptions.SSLError):
        return _TransientError("cannot be fetched: the secure connection failed")
    if isinstance(error, ValueError):
        return UnavailableError("is not a valid URL", "Check the URL")
    return _TransientError("cannot be fetched: the connection was dropped")
