"""Loopback servers that misbehave on request."""

import os
import ssl
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote_plus

import pytest
import trustme

from vsgpy.io.web import download, transport


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        name = unquote_plus(path)[1:]  # as object stores do
        port = self.client_address[1]
        self.server.requests.append(SimpleNamespace(name=name, query=query, headers=self.headers, port=port))
        answer = self.server.files.get(name, 404)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if callable(answer):
            answer(self)
        else:
            self.reply(*((answer,) if isinstance(answer, int) else (200, answer)))

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(OSError):  # the client gave up
            super().handle()

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def _running(tls=None):
    """`files` maps a name to bytes, a status, a function of the handler, or a list of those to give in turn."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests, server.ending = {}, [], threading.Event()
        server.origin = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()


@pytest.fixture
def _servers(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv(
        "NO_PROXY", "unused.invalid"
    )  # with no such variable, the system's settings would count
    with ExitStack() as stack:
        yield stack
    transport.close_connections()  # a later server may get the same port


@pytest.fixture
def server(_servers):
    return _servers.enter_context(_running())


@pytest.fixture
def other_server(_servers):
    return _servers.enter_context(_running())


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate that SSL_CERT_FILE vouches for."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return context


@pytest.fixture
def secure_server(_servers, tls):
    return _servers.enter_context(_running(tls))
