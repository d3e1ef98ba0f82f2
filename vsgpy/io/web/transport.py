"""The pooled connections to servers, direct or through the proxy that the environment names.

These are httpx's transports with no Client above them. A Client would keep cookies from one model for the
next, turn a URL's password into a header, and log each URL with its key.
"""

import atexit
import ipaddress
import logging
import os
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx

from vsgpy.io.references import NetworkError

THREAD_NAME = "vsgpy download"  # of every thread that uses a transport
CHECK_PROXY = "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"

_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=128, keepalive_expiry=15.0)
_transports: dict[tuple[object, ...], httpx.HTTPTransport] = {}


class _TimedRead:
    """Stands in for a connection's `read`, to tell when it was last called."""

    def __init__(self, read: Callable[[int, float | None], bytes]) -> None:
        self._read, self.last_at = read, time.perf_counter()

    def __call__(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self.last_at = time.perf_counter()
        return self._read(max_bytes, timeout)


def proxy_for(url: httpx.URL) -> str | None:
    proxies, host = getproxies(), url.raw_host.decode()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()) or _is_in_any_network(host, proxies.get("no", "")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def send(request: httpx.Request, proxy: str | None) -> httpx.Response:
    """The response, with its body yet to be read."""
    # A forked child must not share its parent's sockets.
    key = os.getpid(), proxy, os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    transport = _transports.get(key) or _transports.setdefault(key, _new_transport(proxy))
    while True:
        sent_at = time.perf_counter()
        response = transport.handle_request(request)
        stream = response.extensions["network_stream"]
        if not isinstance(stream.read, _TimedRead):
            stream.read = _TimedRead(stream.read)
        if stream.read.last_at >= sent_at:
            return response
        # It came before it was asked for: the server answered an earlier request twice, and httpx kept the rest.
        response.close()  # with its connection, so this loop ends


@atexit.register
def close_connections() -> None:
    for key in list(_transports):
        if key[0] == os.getpid():
            _transports.pop(key).close()


def _new_transport(proxy: str | None) -> httpx.HTTPTransport:
    trust = ssl.create_default_context()  # the system's authorities, where httpx would bring its own
    try:
        route = None if proxy is None else httpx.Proxy(proxy)
    except (ValueError, httpx.InvalidURL):
        cause = "cannot be fetched: the proxy is not an http, https or socks5 URL"
        raise NetworkError(cause, CHECK_PROXY) from None
    if route is not None and route.url.scheme == "https":
        route.ssl_context = trust
    return httpx.HTTPTransport(verify=trust, proxy=route, limits=_LIMITS)


def _is_in_any_network(host: str, no_proxy: str) -> bool:
    """urllib matches the entries of NO_PROXY as text, which misses such ones as 10.0.0.0/8 and ::1."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _is_from_another_thread(record: logging.LogRecord) -> bool:
    return threading.current_thread().name != THREAD_NAME


# Their debug lines quote a signed Location, cookies, and a proxy's password.
for _name in "connection", "http11", "proxy", "socks":
    logging.getLogger(f"httpcore.{_name}").addFilter(_is_from_another_thread)
