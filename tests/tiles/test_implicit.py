"""Implicit quadtrees and octrees."""

import json
import struct

import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import refusal
from tests.tiles.expansion import finest, names
from tests.tiles.tile_writers import save, tile
from vsgpy.errors import LoadError
from vsgpy.io import earth, load
from vsgpy.io.tiles import pages

ALL, NONE = {"constant": 1}, {"constant": 0}


def implicit(scheme="QUADTREE", levels=4, subtree_levels=2, **fields):
    place = "{level}-{x}-{y}" + "-{z}" * (scheme == "OCTREE")
    sizes = {"availableLevels": levels, "subtreeLevels": subtree_levels}
    tiling = {"subdivisionScheme": scheme, "subtrees": {"uri": f"{place}.subtree"}, **sizes}
    return tile(f"{place}.glb", error=8, implicitTiling=tiling, **fields)


def write_subtree(path, tiles, contents, subtrees, binary=True):
    """Each availability is a constant, or the numbers of the bits that are set."""
    views, data = [], b""

    def availability(bits):
        nonlocal data
        if isinstance(bits, dict):
            return bits
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": 8})
        data += sum(1 << bit for bit in bits).to_bytes(8, "little")
        return {"bitstream": len(views) - 1}

    fields = {
        "tileAvailability": availability(tiles),
        "contentAvailability": list(map(availability, contents)),
        "childSubtreeAvailability": availability(subtrees),
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)} | ({} if binary else {"uri": f"{path.stem}.bin"})],
    }
    text = json.dumps(fields).encode()
    write(path.with_suffix(".bin"), data)
    write(path, struct.pack("<4sIQQ", b"subt", 1, len(text), len(data)) + text + data if binary else text)


def only_child(lod):
    (child,) = lod.levels[-1].source().children
    return child


@pytest.mark.parametrize("binary", [True, False])
def test_a_sparse_quadtree_across_subtrees(tmp_path, binary):
    write_subtree(tmp_path / "0-0-0.subtree", [0, 2], [[0]], [6], binary)  # 1/1/0 is empty, then 2/2/1
    write_subtree(tmp_path / "2-2-1.subtree", [0, 3, 4], [[0, 3, 4]], ALL, binary)
    scene = load(save(tmp_path, implicit(), "0-0-0", "2-2-1", "3-4-3", "3-5-3"))
    lod = only_child(scene.children[0])
    assert (names(lod), lod.error) == (["2-2-1"], 2)
    np.testing.assert_allclose(lod.volume.box(np.eye(4)), [[0, -0.5, -1], [0.5, 0, 1]])
    assert names(finest(scene)) == ["3-4-3", "3-5-3"]


def test_an_octree_of_regions(tmp_path):
    write_subtree(tmp_path / "0-0-0-0.subtree", [0, 1 + 0b110], [ALL], [0b110_001])
    write_subtree(tmp_path / "2-1-2-2.subtree", [0], [ALL], NONE)
    root = implicit("OCTREE", boundingVolume={"region": [0, 0, 4e-5, 8e-5, 0, 400]})
    scene = load(save(tmp_path, root, "0-0-0-0", "1-0-1-1", "2-1-2-2"))
    middle = only_child(scene.children[0]).volume.center
    np.testing.assert_allclose(middle, earth.cartesian(1e-5, 6e-5, 300), rtol=0, atol=0.01)
    assert names(finest(scene)) == ["2-1-2-2"]


def test_each_content_has_its_own_availability_and_a_missing_subtree_fails_alone(tmp_path):
    write_subtree(tmp_path / "0-0-0.subtree", ALL, [[1], [0, 1]], [0, 15])
    write_subtree(tmp_path / "2-3-3.subtree", [0], [NONE, ALL], NONE)
    root = implicit(refine="ADD", contents=[{"uri": f"{kind}{{level}}.glb"} for kind in ("house", "tree")])
    del root["content"]
    failures, expected = [], ["house1", "tree0", "tree1", "tree2"]
    assert names(finest(load(save(tmp_path, root, *expected)), failures)) == expected
    assert len(failures) == 1 and '"2-0-0.subtree" is missing' in failures[0]


def test_the_extension_to_version_1_0(tmp_path):
    root = implicit()
    tiling = root.pop("implicitTiling") | {"availableLevels": None, "maximumLevel": 1}
    subtree = {"tileAvailability": ALL, "contentAvailability": ALL, "childSubtreeAvailability": ALL}
    write(tmp_path / "0-0-0.subtree", json.dumps(subtree))
    leaves = ["1-0-0", "1-0-1", "1-1-0", "1-1-1"]
    path = save(tmp_path, root | {"extensions": {"3DTILES_implicit_tiling": tiling}}, "0-0-0", *leaves)
    assert names(finest(load(path))) == leaves


def test_a_vast_tree_of_empty_tiles_opens_at_once_and_its_page_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MOST_TILES_IN_A_PAGE", 50)
    write(tmp_path / "empty.subtree", json.dumps({"tileAvailability": ALL, "childSubtreeAvailability": ALL}))
    root = implicit(levels=40, subtree_levels=20)
    root["implicitTiling"]["subtrees"]["uri"] = "empty.subtree"
    scene = load(save(tmp_path, tile("top.glb", [root]), "top"))
    with pytest.raises(LoadError, match="over 50 tiles"):
        finest(scene)


@pytest.mark.parametrize(
    ("root", "expected"),
    [
        (implicit("BINARY"), "QUADTREE or OCTREE"),
        (implicit(boundingVolume={"sphere": [0, 0, 0, 1]}), "cannot be subdivided"),
        (implicit(subtree_levels=0), "from 1 to 52"),
        (implicit(), '"0-0-0.subtree" is missing'),
    ],
)
def test_a_bad_tiling_says_why(tmp_path, root, expected):
    assert expected in refusal(save(tmp_path, root))


def test_a_short_subtree_is_refused(tmp_path):
    write_subtree(subtree := tmp_path / "0-0-0.subtree", [0], [], NONE)
    with pytest.raises(LoadError, match="needs 11 bytes, but has 8"):
        load(save(tmp_path, implicit(subtree_levels=4)))
    write(subtree, subtree.read_bytes()[:-1])
    with pytest.raises(LoadError, match="cut short"):
        load(tmp_path)
