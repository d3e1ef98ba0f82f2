"""A failure of the network or the disk is not blamed on the file, and leaves nothing worse for good."""

import errno
import os
from pathlib import Path

import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import refusal
from tests.io.writers import RED, TRIANGLE, Gltf, picture
from tests.paging.failing import reports, stopped_clock
from tests.tiles.answers import answering
from tests.tiles.tile_writers import named, tile, tileset


def textured():
    gltf = Gltf()
    texture = {"baseColorTexture": {"index": gltf.add("textures", source=gltf.add("images", uri="red.png"))}}
    material = gltf.add("materials", pbrMetallicRoughness=texture)
    return gltf.show(material=material, TEXCOORD_0=gltf.accessor(TRIANGLE[:, :2])).glb()


@pytest.fixture
def later(mock, monkeypatch):
    """later(scene): the triangles and the failed tiles of a frame, a minute after the last."""
    clock = stopped_clock(monkeypatch)
    with vsg.Renderer(640, 480, device=mock) as renderer:

        def render(scene):
            clock.now += 60
            stats = renderer.render(scene, vsg.Camera.look_at((0, -3, 1), (0, 0, 0), (0, 0, 1))).stats
            return stats.triangles, stats.failed_tiles

        yield render


@pytest.mark.parametrize("away", ["a.glb", "red.png", "more.json"])
def test_a_tile_comes_once_the_server_is_back(server, later, caplog, away):
    files = {"a.glb": textured(), "red.png": picture([[RED]]), "b.glb": named("b"), "top.glb": named("top")}
    files["more.json"] = tileset(tile("a.glb"))
    files["tileset.json"] = tileset(tile("top.glb", [tile("more.json"), tile("b.glb")]))
    server.files |= files | {away: 503}
    scene = vsg.load(f"{server.origin}/")
    assert later(scene) == later(scene) == (1, 1)
    server.files |= files
    assert later(scene) == (2, 0)
    (message,) = reports(caplog)
    assert "HTTP 503" in message and "Check the server" in message


@pytest.mark.parametrize(("refine", "triangles"), [("ADD", 3), ("REPLACE", 2)])
def test_a_tile_whose_children_stood_in_for_it_comes_too(server, later, refine, triangles):
    middle = tile("a.glb", [tile("b.glb"), tile("b.glb")], refine=refine)
    server.files |= {"tileset.json": tileset(tile(None, [middle])), "a.glb": 503, "b.glb": named("b")}
    scene = vsg.load(f"{server.origin}/")
    assert later(scene) == (2, 1)
    server.files["a.glb"] = named("a")
    assert later(scene) == (triangles, 0)


def test_a_long_retry_after_holds_back_that_tile_alone(server, later):
    server.files["tileset.json"] = tileset(tile(None, [tile("a.glb"), tile("b.glb")]))
    server.files |= {"a.glb": answering(429, Retry_After=500), "b.glb": [404, named("b")]}
    scene = vsg.load(f"{server.origin}/")
    assert [later(scene), later(scene)] == [(0, 2), (1, 1)]
    assert [request.name for request in server.requests].count("a.glb") == 1


def test_a_model_loads_without_a_texture_that_the_server_cannot_give(server):
    server.files |= {"a.glb": textured(), "red.png": 503}
    with pytest.warns(vsg.LoadWarning, match="red.png.*HTTP 503.*Check the server") as caught:
        vsg.load(f"{server.origin}/a.glb")
    assert caught[0].message.transient


@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE, errno.EMFILE])
@pytest.mark.parametrize("name", ["a.glb", "red.png"])
@pytest.mark.parametrize("method", ["stat", "read_bytes"])
def test_a_failing_disk_is_named(tmp_path, monkeypatch, code, name, method):
    write(tmp_path / "red.png", picture([[RED]]))
    model, working = write(tmp_path / "a.glb", textured()), getattr(Path, method)

    def failing(path, **options):
        if path.name == name:
            raise OSError(code, os.strerror(code))
        return working(path, **options)

    monkeypatch.setattr(Path, method, failing)
    message = refusal(model)
    assert name in message and os.strerror(code) in message and "Check the disk" in message
