"""The files that a model names are requested at the same time: the server answers none until it has all."""

import json
import threading

import numpy as np
import pytest

import vsgpy as vsg
from tests.io.inspection import draws_of
from tests.io.writers import RED, TRIANGLE, Gltf, obj_text, picture
from tests.tiles.expansion import finest, names
from tests.tiles.tile_writers import composite, named, save, tile, tileset, with_table

PICTURES = {f"{number}.png": picture([[(number, 0, 0, 255)]]) for number in range(8)}


def serve_together(server, files, at_once=None):
    all_asked = threading.Barrier(at_once or len(files), timeout=10)

    def answer(handler):
        all_asked.wait()
        handler.reply(200, files[handler.path[1:]])

    server.files |= dict.fromkeys(files, answer)


def reds(scene):
    return sorted(int(draw.material.texture.pixels[0, 0, 0]) for draw in draws_of(scene))


def textured_gltf(uris):
    gltf = Gltf()
    for uri in uris:
        texture = {"baseColorTexture": {"index": gltf.add("textures", source=gltf.add("images", uri=uri))}}
        material = gltf.add("materials", pbrMetallicRoughness=texture)
        gltf.show(material=material, TEXCOORD_0=gltf.accessor(TRIANGLE[:, :2]))
    return gltf


def test_many_gltf_images_and_none_that_is_unused(server):
    pictures = {f"{number}.png": picture([[(number, 0, 0, 255)]]) for number in range(24)}
    gltf = textured_gltf(pictures)
    gltf.add("textures", source=gltf.add("images", uri="unused.png"))
    serve_together(server, pictures, 8)
    server.files["a.glb"] = gltf.glb()
    assert reds(vsg.load(f"{server.origin}/a.glb")) == [*range(24)]
    assert len(server.requests) == 25


def test_gltf_buffers_come_with_the_images(server):
    gltf = textured_gltf(["0.png"])
    gltf.json["buffers"] = [{"uri": f"{name}.bin", "byteLength": len(gltf.binary)} for name in "abc"]
    gltf.json["bufferViews"][1]["buffer"] = 1
    serve_together(server, {"a.bin": gltf.binary, "b.bin": gltf.binary, "0.png": PICTURES["0.png"]})
    server.files["a.gltf"] = json.dumps(gltf.json).encode()
    assert reds(vsg.load(f"{server.origin}/a.gltf")) == [0]
    assert len(server.requests) == 4


@pytest.mark.parametrize("separator", ["\nmtllib ", " "])
def test_obj_libraries_and_then_their_textures(server, separator):
    libraries = {
        f"{n}.mtl": f"newmtl m{n}\nmap_Kd {n}.png\nnewmtl x\nmap_Kd x.png".encode() for n in range(8)
    }
    serve_together(server, libraries)
    serve_together(server, PICTURES)
    faces = "".join(f"usemtl m{n}\nf 1/1 2/1 3/1\n" for n in range(8))
    text = f"mtllib {separator.join(libraries)}\n{obj_text(TRIANGLE, [])}vt 0 0\n{faces}"
    server.files["a.obj"] = text.encode()
    assert reds(vsg.load(f"{server.origin}/a.obj")) == [*range(8)]
    assert "x.png" not in [request.name for request in server.requests]


def test_ply_textures(server):
    lines = ["ply", "format ascii 1.0", *(f"comment TextureFile {name}" for name in PICTURES)]
    lines += ["element vertex 3", *(f"property float {axis}" for axis in "xyz"), "element face 8"]
    lines += ["property list uchar int vertex_indices", "property list uchar float texcoord"]
    lines += ["property int texnumber", "end_header", "0 0 0", "1 0 0", "0 1 0"]
    server.files["a.ply"] = "\n".join(
        [*lines, *(f"3 0 1 2 6 0 0 1 0 0 1 {n}" for n in range(8)), ""]
    ).encode()
    serve_together(server, PICTURES)
    assert reds(vsg.load(f"{server.origin}/a.ply")) == [*range(8)]


def test_the_contents_of_one_tile(server):
    serve_together(server, {f"{name}.glb": named(name) for name in "abc"})
    server.files["tileset.json"] = tileset(tile(contents=[{"uri": f"{name}.glb"} for name in "abc"]))
    assert names(vsg.load(f"{server.origin}/")) == [*"abc"]


def test_the_models_of_a_composite_each_once(server):
    serve_together(server, {f"{name}.glb": named(name) for name in "ab"})
    fields = {"is_uri": True, "INSTANCES_LENGTH": 1, "POSITION": np.zeros(3, np.float32)}
    server.files["a.cmpt"] = composite(*(with_table(b"i3dm", f"{n}.glb".encode(), **fields) for n in "aba"))
    assert names(vsg.load(f"{server.origin}/a.cmpt")) == [*"aab"] and len(server.requests) == 3


@pytest.mark.parametrize("local", [False, True])
def test_the_children_that_replace_a_tile(server, tmp_path, local):
    serve_together(server, {f"{name}.glb": named(name) for name in "abcdefgh"})
    root = tile("top.glb", [tile(f"{server.origin}/{name}.glb") for name in "abcdefgh"])
    server.files |= {"tileset.json": tileset(root), "top.glb": named("top")}
    location = save(tmp_path, root, "top") if local else f"{server.origin}/"
    assert names(finest(vsg.load(location, allow_origins=[server.origin]))) == [*"abcdefgh"]


def test_tiles_that_replace_nothing_even_on_one_core(server, mock, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    serve_together(server, {f"{name}.glb": named(name) for name in "abcdefgh"})
    server.files["tileset.json"] = tileset(tile(None, [tile(f"{name}.glb") for name in "abcdefgh"]))
    with vsg.Renderer(64, 64, device=mock) as renderer:
        assert renderer.render(vsg.load(f"{server.origin}/")).stats.triangles == 8


def test_one_missing_texture_spares_the_others(server):
    server.files |= {"a.glb": textured_gltf(["gone.png", "red.png"]).glb(), "red.png": picture([[RED]])}
    with pytest.warns(vsg.LoadWarning, match="gone.png.*HTTP 404"):
        draws = draws_of(vsg.load(f"{server.origin}/a.glb"))
    assert sorted(draw.material.texture is None for draw in draws) == [False, True]


def test_cancelling_leaves_the_rest_unrequested(server):
    def progress(fraction):
        if len(server.requests) > 8:
            raise KeyboardInterrupt

    uris = [f"{number}.png" for number in range(30)]
    server.files |= dict.fromkeys(uris, lambda handler: server.ending.wait())
    server.files["a.glb"] = textured_gltf(uris).glb()
    with pytest.raises(KeyboardInterrupt):
        vsg.load(f"{server.origin}/a.glb", progress=progress)
    for thread in threading.enumerate():
        if thread.name == "vsgpy fetch":
            thread.join()
    assert len(server.requests) == 9
