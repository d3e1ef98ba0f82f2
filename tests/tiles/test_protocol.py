"""What real servers say: informational answers, other statuses, encodings, redirects and cookies."""

import gzip
import logging
import pickle
import threading
import tracemalloc
import zlib

import pytest

import vsgpy as vsg
from tests.files import write
from tests.tiles.answers import SECRET, answering, failure
from tests.tiles.expansion import finest, names
from tests.tiles.tile_writers import named, tile, tileset
from vsgpy.io import unpacking
from vsgpy.io.web import download

MODEL = named("a")


def raw_deflate(data):
    return zlib.compress(data, wbits=-zlib.MAX_WBITS)


def whole_answer(body):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def redirect(location, status=302):
    """`location` is bytes, and is sent as they are."""
    return answering(status, Location=location.decode("latin-1"))


@pytest.mark.parametrize("statuses", [[103], [100], [102, 103, 103]])
def test_informational_answers_are_passed_over_and_each_load_gets_its_own_file(server, statuses):
    waiting = threading.Event()

    def hints_first(handler):
        waiting.clear()
        for status in statuses:
            handler.wfile.write(b"HTTP/1.1 %d Wait\r\nLink: </b.glb>; rel=preload\r\n\r\n" % status)
        waiting.wait(10)
        handler.reply(200, named(handler.path[1]))

    server.files |= {"a.glb": hints_first, "b.glb": hints_first}
    for name in "aba":
        assert names(vsg.load(f"{server.origin}/{name}.glb", progress=lambda _: waiting.set())) == [name]
    assert [request.port for request in server.requests] == [server.requests[0].port] * 3


@pytest.mark.parametrize("surplus", [whole_answer(MODEL), b"\r\n"])
def test_what_a_server_sends_after_its_answer_is_not_the_next_file(server, surplus):
    def too_much(handler):
        handler.wfile.write(whole_answer(named(handler.path[1])) + surplus)

    server.files |= {"b.glb": too_much, "c.glb": too_much}
    assert [names(vsg.load(f"{server.origin}/{name}.glb")) for name in "bcb"] == [["b"], ["c"], ["b"]]


def test_a_cancelled_load_leaves_its_answer_to_no_other(server):
    cancelled = threading.Event()

    def late(handler):
        cancelled.wait(10)
        handler.reply(200, MODEL)

    def progress(fraction):
        if server.requests:
            raise KeyboardInterrupt

    server.files |= {"a.glb": late, "b.glb": named("b")}
    with pytest.raises(KeyboardInterrupt):
        vsg.load(f"{server.origin}/a.glb", progress=progress)
    cancelled.set()
    assert [names(vsg.load(f"{server.origin}/b.glb")) for _ in range(3)] == [["b"]] * 3


def chunked(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    for part in MODEL[:9], MODEL[9:]:
        handler.wfile.write(b"%x;note=1\r\n%b\r\n" % (len(part), part))
    handler.wfile.write(b"0\r\nX-Trailer: 1\r\n\r\n")


def until_closed(handler):
    handler.wfile.write(b"HTTP/1.0 200\n\n" + MODEL)
    handler.close_connection = True


@pytest.mark.parametrize(
    "answer",
    [
        answering(203, MODEL),
        answering(206, MODEL, Content_Range=f"bytes 0-{len(MODEL) - 1}/{len(MODEL)}"),
        answering(200, zlib.compress(MODEL), Content_Encoding="deflate"),
        answering(200, raw_deflate(MODEL), Content_Encoding="Deflate"),
        answering(200, gzip.compress(MODEL[:9]) + gzip.compress(MODEL[9:]), Content_Encoding="x-gzip"),
        answering(200, gzip.compress(zlib.compress(MODEL)), Content_Encoding="deflate, gzip"),
        answering(200, MODEL, Content_Encoding="gzip"),
        answering(200, MODEL, Content_Encoding="UTF-8", X_Name="\xff"),
        chunked,
        until_closed,
    ],
)
def test_every_form_of_a_whole_answer_loads(server, answer):
    server.files["a.glb"] = answer
    assert names(vsg.load(f"{server.origin}/a.glb")) == ["a"] and len(server.requests) == 1


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (answering(204), "HTTP 204"),
        (answering(202, b"{}"), "HTTP 202"),
        (answering(302), "HTTP 302"),
        (answering(206, MODEL[:9], Content_Range="bytes 0-8/900"), "HTTP 206"),
        (answering(200, b"\x0b\x02", Content_Encoding="br"), "encoding that is not supported"),
        (answering(200, gzip.compress(MODEL)[:-20], Content_Encoding="gzip"), "cannot be fetched"),
        (answering(200, zlib.compress(MODEL)[:-20], Content_Encoding="deflate"), "cannot be fetched"),
        (lambda handler: handler.wfile.write(b"secret\r\n\r\n"), "cannot be fetched"),
    ],
)
def test_an_answer_that_is_not_the_file_is_not_blamed_on_it(server, answer, expected):
    message = failure(server, answer)
    assert expected in message and not any(word in message for word in ("damaged", "Repair", "cut short"))


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", raw_deflate),
        ("gzip, gzip", lambda data: gzip.compress(gzip.compress(data))),
    ],
)
def test_unpacking_stops_at_the_limit(server, monkeypatch, encoding, pack):
    monkeypatch.setattr(unpacking, "LARGEST_UNPACKED", 2**20)
    answer = answering(200, pack(bytes(2**24)), Content_Encoding=encoding)
    failure(server, 404)  # so that what the client imports is not counted
    tracemalloc.start()
    try:
        assert "unpacks to more than 1 MiB" in failure(server, answer)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_the_size_limit_holds_before_the_first_byte_and_with_no_length(server, monkeypatch):
    assert "is over 2 GiB" in failure(server, answering(200, Content_Length=2**31 + 1))
    monkeypatch.setattr(download, "LARGEST_DOWNLOAD", 100)
    assert "is over" in failure(server, chunked)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize("location", ["模型 ü.glb", "%E6%A8%A1%E5%9E%8B%20ü.glb"])
def test_a_location_is_encoded_once(server, status, location):
    server.files |= {"a.glb": redirect(location.encode(), status), "模型 ü.glb": MODEL}
    assert names(vsg.load(f"{server.origin}/a.glb")) == ["a"]


def test_a_location_in_another_charset_keeps_its_bytes(server):
    server.files |= {"a.glb": redirect(b"b.glb?name=\xfc"), "b.glb": MODEL}
    vsg.load(f"{server.origin}/a.glb")
    assert server.requests[1].query == "name=%FC"


def test_a_location_with_a_query_is_followed_as_it_is_and_one_with_none_gets_the_key(server):
    signature = "sig=a%2Fb+c%3d&e=1,2|3"
    server.files |= {"latest": redirect(f"t.json?{signature}".encode()), "t.json": tileset(tile("a.glb"))}
    server.files["b.glb"] = MODEL
    server.files["a.glb"] = [redirect(b"?sig=1"), redirect(b"/b.glb")]
    assert names(vsg.load(f"{server.origin}/latest?key=K", headers=SECRET)) == ["a"]
    assert [request.query for request in server.requests] == ["key=K", signature, "key=K", "sig=1", "key=K"]
    assert all(request.headers["X-Token"] == "secret" for request in server.requests)


def test_the_https_side_of_its_own_host_becomes_the_models_own(server, secure_server):
    server.files["tileset.json"] = redirect(f"{secure_server.origin}/tileset.json".encode(), 301)
    secure_server.files["tileset.json"] = tileset(tile("a.glb", [tile(f"{secure_server.origin}/b.glb")]))
    secure_server.files |= {"a.glb": MODEL, "b.glb": named("b")}
    scene = vsg.load(f"{server.origin}/?key=K", headers=SECRET)
    assert names(finest(pickle.loads(pickle.dumps(scene)))) == ["b"]
    assert [(each.query, each.headers["X-Token"]) for each in secure_server.requests] == [
        ("key=K", "secret")
    ] * 3


def test_https_is_its_own_only_by_a_redirect_from_its_own_origin(server, other_server, secure_server):
    secure_server.files["a.glb"] = MODEL
    other_server.files["a.glb"] = redirect(f"{secure_server.origin}/a.glb".encode())
    assert "may not reach" in failure(server, tileset(tile(f"{secure_server.origin}/a.glb")), name="a.json")
    elsewhere = secure_server.origin.replace("127.0.0.1", "localhost")
    assert "may not reach" in failure(server, redirect(f"{elsewhere}/a.glb".encode()))
    server.files["a.glb"] = redirect(f"{other_server.origin}/a.glb".encode())
    scene = vsg.load(f"{server.origin}/a.glb?key=K", headers=SECRET, allow_origins=[other_server.origin])
    (request,) = secure_server.requests
    assert names(scene) == ["a"] and request.query == "" and "X-Token" not in request.headers


def test_https_never_redirects_to_http(server, secure_server):
    downgrade = redirect(f"{server.origin}/b.glb".encode())
    assert "from HTTPS to http:" in failure(secure_server, downgrade, allow_origins=[server.origin])
    assert "from HTTPS to http:" in failure(server, redirect(f"{secure_server.origin}/a.glb".encode()))
    assert [request.name for request in server.requests] == ["a.glb"]


def test_a_certificate_must_be_trusted(secure_server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate is not trusted" in failure(secure_server, MODEL) and not secure_server.requests


def test_no_cookie_netrc_or_password_is_sent(server, tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(write(tmp_path / ".netrc", b"default login me password secret")))
    monkeypatch.setenv("HOME", str(tmp_path))
    server.files["a.glb"] = answering(200, MODEL, Set_Cookie="session=1")
    for origin in server.origin, server.origin.replace("//", "//me:secret@"):
        vsg.load(f"{origin}/a.glb")
    assert [set(each.headers) for each in server.requests] == [{"Host", "User-Agent", "Accept-Encoding"}] * 2


def test_headers_go_as_latin_1_and_replace_ours(server):
    server.files["a.glb"] = MODEL
    vsg.load(f"{server.origin}/a.glb", headers={"user-agent": " caf\xe9 "})
    assert server.requests[0].headers.get_all("User-Agent") == ["caf\xe9"]


def test_no_log_holds_a_key(server, caplog):
    server.files |= {"a.glb": redirect(b"b.glb?sig=secret"), "b.glb": MODEL}
    with caplog.at_level(logging.DEBUG):
        vsg.load(f"{server.origin}/a.glb?key=secret", headers=SECRET)
        logging.getLogger("httpcore.http11").debug("another user of the library")
    assert "secret" not in caplog.text and "another user" in caplog.text


@pytest.mark.parametrize("url", ["http://127.0.0.1:x/a.glb", "http://127.0.0.1:99999/a.glb", "http:///a.glb"])
def test_a_url_that_is_not_one(url):
    with pytest.raises(vsg.LoadError, match="valid HTTP"):
        vsg.load(url)
