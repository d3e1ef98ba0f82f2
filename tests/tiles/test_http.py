"""Loading from a server: what is sent where, and every way for it to go wrong."""

import gzip
import threading

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import draws_of, only_draw
from tests.io.writers import RED, TRIANGLE, Gltf, binary_stl, mesh_ply, obj_text, picture
from tests.paging.failing import reports
from tests.tiles.answers import SECRET, answering, failure
from tests.tiles.expansion import finest, names
from tests.tiles.tile_writers import named, save, tile, tileset
from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io import load, loader, unpacking
from vsgpy.io.web import back_off, download


def drop(handler):
    handler.close_connection = True


def drop_midway(handler):
    handler.reply(200, b"glTF", Content_Length=500)
    drop(handler)


def stall(handler):
    handler.server.ending.wait()


def trickling(start):
    def answer(handler):
        handler.wfile.write(start)
        while not handler.server.ending.wait(0.01):
            handler.wfile.write(b"x")

    return answer


def test_the_query_and_headers_reach_every_file_on_one_connection(server):
    server.files |= {
        "city/tileset.json": tileset(tile("T_+1 ü%.glb", [tile("sub/more.json?v=2&key=own")])),
        "city/T_+1 ü%.glb": named("a"),
        "city/sub/more.json": tileset(tile("/b.glb")),
        "b.glb": named("b"),
    }
    scene = load(f"{server.origin}/city/?key=a+b%3D", headers=SECRET)
    assert (scene.name, len(server.requests), names(finest(scene))) == ("tileset.json", 2, ["b"])
    assert [request.query for request in server.requests] == [
        *["key=a+b%3D"] * 2,
        "v=2&key=own",
        "key=a+b%3D",
    ]
    assert {request.headers["X-Token"] for request in server.requests} == {"secret"}
    assert len({request.port for request in server.requests}) == 1
    source = scene.children[0].levels[1].source
    assert f"{server.origin}/city/tileset.json" in str(source)
    assert not any(word in f"{source} {source!r}" for word in ("key", "secret"))


def test_a_url_without_an_extension_is_read_by_its_content(server):
    server.files |= {"service": tileset(tile("tile?id=1")), "tile": named("a")}
    assert names(load(f"{server.origin}/service")) == names(load(f"{server.origin}/tile")) == ["a"]


def test_mesh_formats_and_the_files_that_they_name(server):
    gltf = Gltf().show()
    server.files |= {
        "a.STL": binary_stl([TRIANGLE]),
        "a.ply": mesh_ply("ascii", TRIANGLE, [[0, 1, 2]]),
        "a.gltf": gltf.text("50%20%25.bin").encode(),
        "50 %.bin": gltf.binary,
        "a.obj": f"mtllib m/a b.mtl\nusemtl m\n{obj_text(TRIANGLE, [])}vt 0 0\nf 1/1 2/1 3/1\n".encode(),
        "m/a b.mtl": b"newmtl m\nmap_Kd C:\\work\\red.png\n",
        "m/red.png": picture([[RED]]),
    }
    for name in "a.STL", "a.ply", "a.gltf", "a.obj":
        draw = only_draw(f"{server.origin}/{name}")
        np.testing.assert_array_equal(np.unique(draw.positions, axis=0), np.unique(TRIANGLE, axis=0))
    assert draw.material.texture.pixels.tolist() == [[RED]]
    del server.files["m/red.png"]
    with pytest.warns(LoadWarning, match="red.png.*HTTP 404"):
        assert draws_of(load(f"{server.origin}/a.obj"))


def test_formats_that_need_a_disk_say_so(server, monkeypatch):
    monkeypatch.setitem(loader._readers, ".xyz", open)
    for name in "a.osgb", "a.xyz":
        with pytest.raises(LoadError, match="Download"):
            load(f"{server.origin}/{name}")


def test_gzip_is_asked_for_and_limited(server, monkeypatch):
    packed = gzip.compress(named("a"))
    for answer in answering(200, packed, Content_Encoding="gzip"), packed:
        server.files["a.glb"] = answer
        assert names(load(f"{server.origin}/a.glb")) == ["a"]
    assert server.requests[0].headers["Accept-Encoding"] == "gzip"
    monkeypatch.setattr(unpacking, "LARGEST_UNPACKED", 100)
    assert "unpacks to more than" in failure(server, answering(200, packed, Content_Encoding="gzip"))
    monkeypatch.setattr(download, "LARGEST_DOWNLOAD", 100)
    assert "is over" in failure(server, named("a"))


@pytest.mark.parametrize("fault", [500, 503, 429, drop, drop_midway, answering(503, Retry_After="soon")])
def test_passing_faults_are_retried_a_bounded_number_of_times(server, fault):
    server.files["a.glb"] = [fault, fault, named("a")]
    assert names(load(f"{server.origin}/a.glb")) == ["a"]
    server.requests.clear()
    assert "cannot be fetched" in failure(server, fault)
    assert len(server.requests) == download.ATTEMPTS


@pytest.mark.parametrize("status", [404, 403, 400])
def test_lasting_faults_are_not_retried(server, status):
    assert f"HTTP {status}" in failure(server, status)
    assert len(server.requests) == 1


def test_retry_after_is_waited_for_unless_it_is_long(server, monkeypatch):
    waits = []

    class Impatient(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)
            return super().wait(0 if timeout == 7 else timeout)

    monkeypatch.setattr(download.threading, "Event", Impatient)
    server.files["a.glb"] = [answering(429, Retry_After=7), named("a")]
    assert names(load(f"{server.origin}/a.glb")) == ["a"] and 7 in waits
    for when in 3600, "Fri, 01 Jan 2100 00:00:00 GMT":
        server.requests.clear()
        assert "asks for a long wait" in failure(server, answering(503, Retry_After=when))
        assert len(server.requests) == 1


def test_a_delay_is_waited_out_and_reports_progress(server):
    fractions, heard, data = [], threading.Event(), named("a")

    def half_then_the_rest(handler):
        handler.reply(200, data[:200], Content_Length=len(data))
        heard.wait()
        handler.wfile.write(data[200:])

    def progress(fraction):
        fractions.append(fraction)
        if fraction:
            heard.set()

    server.files["a.glb"] = half_then_the_rest
    assert names(load(f"{server.origin}/a.glb", progress=progress)) == ["a"]
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_progress_can_cancel_a_stalled_download(server):
    def progress(fraction):
        if server.requests:
            raise KeyboardInterrupt

    server.files["a.glb"] = stall
    with pytest.raises(KeyboardInterrupt):
        load(f"{server.origin}/a.glb", progress=progress)


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(download, "READ_SECONDS", 0.03)
    assert "the server is silent" in failure(server, stall)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Endless: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_an_endless_trickle_meets_the_deadline(server, monkeypatch, start):
    monkeypatch.setattr(download, "TOTAL_SECONDS", 0.15)
    assert "did not arrive in time" in failure(server, trickling(start))


def test_a_failed_tile_leaves_its_parent(server):
    root = tile("top.glb", [tile("x.glb", [tile("a.glb?token=secret")]), tile("y.glb", [tile("b.glb")])])
    server.files |= {"tileset.json": tileset(root), "a.glb": drop_midway}
    server.files |= {f"{name}.glb": named(name) for name in ("top", *"xyb")}
    failures = []
    assert names(finest(load(f"{server.origin}/tileset.json?key=secret"), failures)) == ["b", "x"]
    assert len(failures) == 1 and "a.glb: it cannot be fetched" in failures[0] and "secret" not in failures[0]


def test_names_are_relative_to_where_a_redirect_led(server):
    server.files |= {"latest": answering(302, Location="v2/tileset.json"), "v2/a.glb": named("a")}
    server.files["v2/tileset.json"] = tileset(tile("a.glb"))
    assert names(load(f"{server.origin}/latest?key=1")) == ["a"]
    assert [request.query for request in server.requests] == ["key=1"] * 3
    assert "redirected more than" in failure(server, answering(307, Location="a.glb"))


@pytest.mark.parametrize("way", ["named", "redirected"])
def test_another_origin_needs_permission_and_gets_no_keys(server, other_server, way):
    elsewhere = f"{other_server.origin}/a.glb"
    server.files["tileset.json"] = tileset(tile(elsewhere if way == "named" else "moved.glb"))
    server.files["moved.glb"], other_server.files["a.glb"] = answering(302, Location=elsewhere), named("a")
    url = f"{server.origin}/tileset.json?key=secret"
    with pytest.raises(LoadError, match=f"{other_server.origin}, which this model may not reach"):
        load(url, headers=SECRET)
    assert not other_server.requests
    assert names(load(url, headers=SECRET, allow_origins=[other_server.origin.upper() + "/"])) == ["a"]
    (request,) = other_server.requests
    assert request.query == "" and "X-Token" not in request.headers


@pytest.mark.parametrize("spelling", ["{}", "file://{}", "file:{}"])
def test_remote_content_never_reads_a_local_file(server, tmp_path, spelling):
    gltf = Gltf().show()
    model, buffer = gltf.save(tmp_path), write(tmp_path / "a.bin", gltf.binary)
    for answer in (
        gltf.text(spelling.format(buffer)).encode(),
        answering(302, Location=spelling.format(model)),
    ):
        assert failure(server, answer, root=tmp_path)
    server.files["tileset.json"] = tileset(tile(spelling.format(model)))
    with pytest.raises(LoadError, match=r"HTTP 404|other than a valid HTTP"):
        load(f"{server.origin}/tileset.json", root=tmp_path)


def test_a_local_file_reaches_only_an_allowed_origin(server, other_server, tmp_path):
    gltf = Gltf().show()
    server.files |= {"a.glb": named("a"), "a.bin": gltf.binary}
    paths = [save(tmp_path, tile(f"{server.origin}/a.glb"))]
    paths += [write(tmp_path / "a.gltf", gltf.text(f"{server.origin}/a.bin"))]
    for path in paths:
        for allowed in [], [other_server.origin]:
            with pytest.raises(LoadError, match="allow_origins"):
                load(path, allow_origins=allowed)
    assert not server.requests
    assert all(draws_of(load(path, allow_origins=[server.origin], headers=SECRET)) for path in paths)
    assert not any("X-Token" in request.headers for request in server.requests)


def test_wrong_arguments_are_refused_before_any_request(server):
    url = f"{server.origin}/a.glb"
    with pytest.raises(TypeError, match="list of origins"):
        load(url, allow_origins=server.origin)
    with pytest.raises(ValueError, match="a scheme and a host"):
        load(url, allow_origins=["127.0.0.1"])
    with pytest.raises(ValueError, match="one line") as caught:
        load(url, headers={"X-Token": "secret\n"})
    assert "secret" not in str(caught.value) and not server.requests


def render_from(server, device, answers):
    """The stats of a frame that needs one tile for each answer."""
    server.files |= {f"{number}.glb": answer for number, answer in enumerate(answers)}
    children = [tile(f"{number}.glb") for number in range(len(answers))]
    server.files |= {"tileset.json": tileset(tile(None, children, refine="ADD"))}
    with vsg.Renderer(64, 64, device=device) as renderer:
        return renderer.render(load(f"{server.origin}/")).stats


def test_a_stalled_server_is_not_waited_for_by_every_tile(server, mock, monkeypatch, caplog):
    monkeypatch.setattr(back_off, "FIRST_SECONDS", 0.4)
    assert render_from(server, mock, [stall] * 200).failed_tiles == 200 and len(server.requests) < 100
    (message,) = reports(caplog)
    assert message.startswith("200 tiles") and "the server is silent" in message


def test_stalled_tiles_among_sound_ones_fail_alone(server, mock, monkeypatch):
    monkeypatch.setattr(download, "READ_SECONDS", 0.2)
    monkeypatch.setattr(download, "ATTEMPTS", 1)
    assert render_from(server, mock, [stall, named("a"), named("b")] * 8).failed_tiles == 8


def test_a_silent_server_is_tried_again_after_a_rest_and_an_answer_restores_it(monkeypatch):
    origin = back_off.BackOff()
    for _ in range(back_off.MOST_SILENCES - 1):
        origin.silence(origin.begin()[1], back_off.SILENT)
    monkeypatch.setattr(back_off, "REST_SECONDS", 0)
    origin.silence(origin.begin()[1], back_off.SILENT)
    assert origin.begin()[0] < 1
    origin.answer()
    assert origin.begin()[0] == back_off.FIRST_SECONDS
