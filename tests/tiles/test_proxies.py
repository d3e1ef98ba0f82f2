"""HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, with a proxy on the loopback address."""

import base64
import gc
import logging
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

import vsgpy as vsg
from tests.tiles.answers import SECRET, failure
from tests.tiles.expansion import names
from tests.tiles.tile_writers import named


class _Proxy(socketserver.BaseRequestHandler):
    """Speaks HTTP and SOCKS 5, and leads only to 127.0.0.1. `heard` gets what each client said first."""

    def handle(self):
        client = self.request
        with suppress(OSError):
            self.server.heard.append(head := client.recv(2**16))
            if self.server.refusal:
                client.sendall(self.server.refusal)
            elif head[0] == 5:
                client.sendall(b"\5\0")
                self.relay(int.from_bytes(client.recv(99)[-2:]), b"\5\0\0\1" + bytes(6))
            elif head.startswith(b"CONNECT"):
                self.relay(int(head.split()[1].partition(b":")[2]), b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                url = urlsplit(head.split()[1])
                self.relay(url.port, b"", head.replace(b"http://" + url.netloc, b"", 1))

    def relay(self, port, to_client, to_server=b""):
        with socket.create_connection(("127.0.0.1", port)) as server:
            self.request.sendall(to_client)
            server.sendall(to_server)
            other = {server: self.request, self.request: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Proxy) as proxy:
        proxy.daemon_threads, proxy.heard, proxy.refusal = True, [], None
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.005], daemon=True).start()
        yield proxy
        proxy.shutdown()


def loads(server):
    server.files["a.glb"] = named("a")
    return names(vsg.load(f"{server.origin}/a.glb?key=secret", headers=SECRET)) == ["a"]


@pytest.mark.parametrize(
    ("variable", "scheme", "expected"),
    [
        ("HTTP_PROXY", "http://", [b"GET"]),
        ("HTTPS_PROXY", "http://", [b"CON"]),
        ("https_proxy", "", [b"CON"]),
        ("ALL_PROXY", "http://", [b"GET", b"CON"]),
        ("ALL_PROXY", "socks5://", [b"\5\1\0"] * 2),
    ],
)
def test_each_variable_serves_its_scheme(
    server, secure_server, proxy, monkeypatch, variable, scheme, expected
):
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert loads(server) and loads(secure_server)
    assert [head[:3] for head in proxy.heard] == expected


def test_a_proxy_that_is_itself_behind_tls(server, tls, proxy, monkeypatch):
    def accept():
        connection, address = proxy.socket.accept()
        return tls.wrap_socket(connection, server_side=True), address

    proxy.get_request = accept
    monkeypatch.setenv("HTTP_PROXY", f"https://{proxy.address}")
    assert loads(server) and len(proxy.heard) == 1


def test_a_tunnel_keeps_the_keys_from_the_proxy_and_its_password_from_the_server(
    secure_server, proxy, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@{proxy.address}")
    assert loads(secure_server)
    assert base64.b64encode(b"me:p@ss") in proxy.heard[0] and b"secret" not in proxy.heard[0]
    assert "Proxy-Authorization" not in secure_server.requests[0].headers


@pytest.mark.parametrize(
    ("no_proxy", "is_direct"),
    [
        ("*", True),
        ("[::1], .example.invalid, 127.0.0.1", True),
        ("127.0.0.1:{port}", True),
        ("127.0.0.0/8", True),
        ("127.0.0.1:1,127.0.0.2,10.0.0.0/8", False),
    ],
)
def test_no_proxy(server, proxy, monkeypatch, no_proxy, is_direct):
    monkeypatch.setenv("ALL_PROXY", proxy.address)
    monkeypatch.setenv("NO_PROXY", no_proxy.format(port=server.server_port))
    assert loads(server) and (not proxy.heard) == is_direct


@pytest.mark.parametrize(
    ("scheme", "refusal", "expected"),
    [
        ("http", b"HTTP/1.1 407 secret\r\nContent-Length: 0\r\n\r\n", "the proxy answers HTTP 407"),
        ("socks5", b"\5\xff", "the proxy does not let it through"),
        ("ftp", None, "the proxy is not an http, https or socks5 URL"),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # httpx leaves a refused SOCKS socket to the collector
def test_a_proxy_that_fails_is_named_without_its_password(
    secure_server, proxy, monkeypatch, caplog, scheme, refusal, expected
):
    proxy.refusal = refusal
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:secret@{proxy.address}")
    with caplog.at_level(logging.DEBUG):
        message = failure(secure_server, named("a"))
    gc.collect()
    assert expected in message and "HTTPS_PROXY" in message
    assert "secret" not in caplog.text and not secure_server.requests


def test_a_proxy_that_is_down_is_not_gone_round(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "no connection to the proxy" in failure(server, named("a")) and not server.requests
