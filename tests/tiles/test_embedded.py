"""Whatever a tileset can name may be a data URI, and an instanced model keeps its shape."""

import gzip
import json
from urllib.parse import quote

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import refusal
from tests.io.writers import TRIANGLE, Gltf, data_uri
from tests.tiles.expansion import finest, names
from tests.tiles.tile_writers import composite, named, save, tile, tileset, with_table


def instanced(payload, positions=((0, 0, 0),), is_uri=False):
    places = np.array(positions, "<f4")
    return with_table(b"i3dm", payload, is_uri=is_uri, INSTANCES_LENGTH=len(places), POSITION=places)


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(
    "embed", [data_uri, lambda data: data_uri(gzip.compress(data)), lambda data: f"DATA:,{quote(data)}"]
)
def test_tilesets_within_tilesets_name_files_from_the_one_that_holds_them(tmp_path, server, remote, embed):
    inner = tileset(tile("b.glb", [tile(embed(named("c")))], refine="ADD"))
    root = tile(embed(tileset(tile("a.glb", [tile(embed(inner))]))))
    server.files |= {"city/tileset.json": tileset(root), "city/a.glb": named("a"), "city/b.glb": named("b")}
    scene = vsg.load(f"{server.origin}/city/" if remote else save(tmp_path, root, *"ab"))
    assert (names(scene), names(finest(scene))) == (["a"], ["b", "c"])


def test_a_cycle_through_an_embedded_tileset_still_ends(tmp_path):
    assert "cycle" in refusal(save(tmp_path, tile(data_uri(tileset(tile("tileset.json"))))))


def test_a_subtree(tmp_path):
    availability = {"tileAvailability": {"constant": 1}, "contentAvailability": [{"constant": 1}]}
    subtree = json.dumps(availability | {"childSubtreeAvailability": {"constant": 0}}).encode()
    tiling = {"subdivisionScheme": "QUADTREE", "subtreeLevels": 1, "availableLevels": 1}
    root = tile("{level}.glb", implicitTiling=tiling | {"subtrees": {"uri": data_uri(subtree)}})
    assert names(vsg.load(save(tmp_path, root, "0"))) == ["0"]


def test_the_model_of_an_i3dm(tmp_path, server):
    gltf = Gltf().show()
    gltf.json["meshes"][0]["name"] = "b"
    models = named("a"), gltf.text("b.bin").encode()
    content = composite(*(instanced(data_uri(each).encode() + b"  ", is_uri=True) for each in models))
    server.files |= {"a.cmpt": content, "b.bin": gltf.binary}
    write(tmp_path / "b.bin", gltf.binary)
    for location in write(tmp_path / "a.cmpt", content), f"{server.origin}/a.cmpt":
        assert names(vsg.load(location)) == ["a", "b"]


def test_a_bad_data_uri_says_so(tmp_path):
    assert "not valid base64" in refusal(save(tmp_path, tile("data:;base64,A")))


def morphed():
    gltf = Gltf()
    gltf.show(targets=[{"POSITION": gltf.accessor(TRIANGLE * 2)}])
    gltf.json["meshes"][0]["weights"] = [0.5]
    return gltf


def skinned():
    gltf = Gltf()
    gltf.show(JOINTS_0=gltf.accessor(np.zeros((3, 4)), np.uint8), WEIGHTS_0=gltf.accessor([[1, 0, 0, 0]] * 3))
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", joints=[gltf.add("nodes", scale=[2, 2, 2])])
    return gltf


@pytest.mark.parametrize("deformed", [morphed, skinned])
def test_instances_keep_their_models_morph_weights_and_skin(tmp_path, vulkan, deformed):
    camera = vsg.Camera.orthographic((2.5, -5, 1), (2.5, 0, 1), (0, 0, 1), 6)
    with vsg.Renderer(48, 48, samples=1, device=vulkan) as renderer:
        masks = [
            renderer.render(vsg.load(write(tmp_path / "a.i3dm", content)), camera, ["id"]).id > 0
            for gltf in (deformed(), Gltf().show(TRIANGLE * 2))
            for content in [instanced(gltf.glb(), [(0.03, 0, 0), (3.03, 0, 0)])]
        ]
    assert masks[1].sum() > 200
    np.testing.assert_array_equal(*masks)
