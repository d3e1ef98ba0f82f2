"""What went wrong with a request, and whether to repeat it. The words are our own, since httpx's can hold keys."""

import socket
import ssl
import time
from email.utils import parsedate_to_datetime
from http.client import responses

import httpx

from vsgpy.io.references import NetworkError, UnavailableError
from vsgpy.io.web.back_off import SILENT, TRY_LATER
from vsgpy.io.web.transport import CHECK_PROXY

_TRANSIENT_STATUSES = 408, 429, 500, 502, 503, 504


class NotFoundError(UnavailableError):
    """The server says that there is no such file."""


class TransientError(NetworkError):
    """It is worth another attempt at once, or after `retry_after` seconds."""

    def __init__(self, cause: str, remedy: str = TRY_LATER, retry_after: float = 0.0) -> None:
        super().__init__(cause, remedy)
        self.retry_after = retry_after


class UnansweredError(TransientError):
    """The server could not be reached, or said nothing."""


def refusal(response: httpx.Response) -> UnavailableError:
    status = response.status_code
    cause = f"cannot be fetched: the server answers {_named(status)}"
    if status in _TRANSIENT_STATUSES:
        return TransientError(cause, retry_after=_seconds_until(response.headers.get("Retry-After", "")))
    if status in (401, 403):
        return UnavailableError(cause, "Check the key in the URL, or the headers")
    if status == 407 or status >= 500:
        return NetworkError(cause, CHECK_PROXY if status == 407 else TRY_LATER)
    return (NotFoundError if status in (404, 410) else UnavailableError)(cause, "Check the URL")


def explained(error: Exception, proxied: bool) -> UnavailableError:
    reason = _first_in_chain(error)
    peer, remedy = ("proxy", CHECK_PROXY) if proxied else ("server", TRY_LATER)
    if isinstance(reason, ssl.SSLCertVerificationError):
        cause = "cannot be fetched: the server's certificate is not trusted"
        return NetworkError(cause, "Name the certificate of its authority in SSL_CERT_FILE")
    if isinstance(error, httpx.TimeoutException):
        return UnansweredError(SILENT)
    if isinstance(reason, ssl.SSLError):
        return TransientError("cannot be fetched: the secure connection failed")
    if isinstance(reason, socket.gaierror):
        return UnansweredError(f"cannot be fetched: the {peer}'s name is not known", remedy)
    if isinstance(error, httpx.ConnectError):
        return UnansweredError(f"cannot be fetched: there is no connection to the {peer}", remedy)
    if isinstance(error, httpx.ProxyError):
        status = str(error)[:3]
        answer = f"answers {_named(int(status))}" if status.isdecimal() else "does not let it through"
        return UnansweredError(f"cannot be fetched: the proxy {answer}", CHECK_PROXY)
    if isinstance(error, httpx.LocalProtocolError | httpx.InvalidURL | ValueError):
        return UnavailableError("cannot be asked for in HTTP", "Check the URL and the headers")
    return TransientError("cannot be fetched: the connection was dropped", remedy)


def _first_in_chain(error: BaseException) -> BaseException:
    """The socket's own error, if there was one."""
    while not isinstance(error, OSError) and error.__context__ is not None:
        error = error.__context__
    return error


def _named(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".rstrip()


def _seconds_until(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0.0)
    except (ValueError, OverflowError):
        return 0.0
