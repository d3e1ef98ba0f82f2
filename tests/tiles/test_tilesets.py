"""Listed tiles: refinement, volumes, transforms, external tilesets, and bad input."""

import codecs
import gzip
import json
import math
import pickle

import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import refusal
from tests.io.writers import TRIANGLE, Gltf, data_uri
from tests.tiles.expansion import finest, names, placed_vertices
from tests.tiles.tile_writers import EQUATOR, columns, named, save, tile, tileset
from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io import earth, load, unpacking
from vsgpy.io.tiles import tileset as tileset_module
from vsgpy.scene import PagedLOD, rotate, scale, summarize, translate


def test_replacing_children_come_as_one_page_through_empty_tiles_and_external_tilesets(tmp_path):
    write(tmp_path / "more/c.glb", named("c"))
    write(tmp_path / "more/tiles.json", tileset(tile("c.glb", [tile("../d.glb")])))
    children = [tile("a.glb", error=500), tile(None, [tile("b.glb"), tile()]), tile("more/tiles.json")]
    scene = load(save(tmp_path, tile("top.glb", children, 7), "top", "a", "b", "d"))
    (lod,) = scene.children
    assert (names(lod), lod.metric, lod.error) == (["top"], "error", 7)
    assert [level.range for level in lod.levels] == [(0, 16), (16, math.inf)]
    page = lod.levels[1].source()
    assert names(page) == ["a", "b", "c"]
    assert [isinstance(child, PagedLOD) for child in page.children] == [False, False, True]
    assert names(finest(scene)) == ["a", "b", "d"]


@pytest.mark.parametrize("damage", [None, b"", named("b")[:-9], b"<html>", b"\x1f\x8bxx", b"{"])
def test_a_bad_child_leaves_its_parent_and_spares_the_rest(tmp_path, damage):
    root = tile("top.glb", [tile("x.glb", [tile("a.glb"), tile("b.glb")]), tile("y.glb", [tile("c.glb")])])
    if damage is not None:
        write(tmp_path / "b.glb", damage)
    failures = []
    assert names(finest(load(save(tmp_path, root, "top", *"xyac")), failures)) == ["c", "x"]
    assert len(failures) == 1 and "b.glb" in failures[0]


def test_added_children_are_pages_of_their_own_and_inherit_the_refinement(tmp_path):
    root = tile("top.glb", [tile("a.glb", [tile("b.glb")]), tile("c.glb")], refine="add")
    scene = load(save(tmp_path, root, "top", *"abc"))
    (lod,) = scene.children
    assert [level.range for level in lod.levels] == [(0, math.inf), (16, math.inf)]
    page = lod.levels[1].source()
    assert names(page) == []
    assert [names(child.levels[0].source()) for child in page.children] == [["a"], ["c"]]
    assert names(finest(scene)) == ["a", "b", "c", "top"]


def test_an_empty_root_refines_whatever_its_error_and_has_an_extent(tmp_path):
    scene = load(save(tmp_path, tile(None, [tile("a.glb")], 0), "a"))
    assert [level.range for level in scene.children[0].levels] == [(0, math.inf)]
    np.testing.assert_array_equal(summarize(scene).extent, [[-1] * 3, [1] * 3])
    assert names(finest(scene)) == ["a"]


def test_a_tile_that_replaces_nothing_fails_alone_and_its_children_still_load(tmp_path):
    children = [tile("gone.glb", [tile("a.glb")]), tile("b.glb", boundingVolume={"box": [1]}), tile("c.glb")]
    failures = []
    assert names(finest(load(save(tmp_path, tile(None, children), *"abc")), failures)) == ["a", "c"]
    assert '"gone.glb" is missing' in failures[0]
    assert "root.children[1].boundingVolume.box" in failures[1]


def test_several_contents_and_older_spellings(tmp_path):
    older = {"3DTILES_multiple_contents": {"content": [{"uri": "c.glb"}, {"uri": data_uri(named("d"))}]}}
    children = [tile(extensions=older), tile(content={"url": "e.glb?v=2"})]
    root = tile(None, children, contents=[{"uri": "a.glb"}, {"uri": "b.glb"}], refine="ADD")
    assert names(finest(load(save(tmp_path, root, *"abce", version=1.0)))) == [*"abcde"]


@pytest.mark.parametrize("uri", ["T_+01 x.glb", "T_%2B01%20x.glb", ".\\t_+01 X.GLB"])
def test_names_as_writers_spell_them(tmp_path, uri):
    assert names(load(save(tmp_path, tile(uri), "T_+01 x"))) == ["T_+01 x"]


def test_transforms_multiply_across_tilesets_in_float64_and_scale_volumes_and_errors(tmp_path):
    outer, inner = translate((1e7 + 0.001, 0, 0)) @ scale(2), rotate(90, (0, 0, 1)) @ translate((3, 0, 0))
    sphere = {"sphere": [1, 0, 0, 5]}
    inner_root = tile("a.glb", [tile("a.glb")], 4, transform=columns(inner), boundingVolume=sphere)
    write(tmp_path / "inner.json", tileset(inner_root))
    scene = load(save(tmp_path, tile("inner.json", transform=columns(outer)), "a", gltfUpAxis="Z"))
    expected = np.array([[0, 6, 0], [0, 8, 0], [-2, 6, 0]]) + np.array([1e7 + 0.001, 0, 0])
    np.testing.assert_allclose(placed_vertices(finest(scene)), expected, rtol=0, atol=1e-7)
    (lod,) = scene.children
    np.testing.assert_allclose([lod.error, lod.volume.radius], [8, 10])
    np.testing.assert_allclose(lod.volume.center, expected[1], rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    ("region", "longest_half_axis"),
    [
        ([0.3, 0.7, 0.3001, 0.7001, 10, 50], 320),
        ([3.1, -0.1, -3.1, 0.1, 0, 9000], 7e5),
        ([-math.pi, -math.pi / 2, math.pi, math.pi / 2, -100, 9000], 7.1e6),
    ],
)
def test_a_region_becomes_a_snug_box_whatever_the_transform(tmp_path, region, longest_half_axis):
    root = tile(None, [tile()], boundingVolume={"region": region}, transform=columns(translate((9e6, 0, 0))))
    volume = load(save(tmp_path, root)).children[0].volume
    west, south, east, north, *heights = region
    longitudes = np.linspace(west, east if east > west else east + math.tau, 101)
    points = earth.cartesian(longitudes[:, None, None], np.linspace(south, north, 101)[:, None], heights)
    assert np.abs((points - volume.center) @ np.linalg.inv(volume.half_axes)).max() <= 1
    assert np.linalg.norm(volume.half_axes, axis=1).max() < longest_half_axis


def test_geodetic_coordinates():
    np.testing.assert_allclose(earth.cartesian(0, math.pi / 2, 0), [0, 0, 6356752.3142], atol=1e-4)
    np.testing.assert_allclose(earth.cartesian(math.pi / 2, 0, 5), [0, EQUATOR + 5, 0], atol=1e-6)
    places = np.array([[-2.0, 0.1, 3.0], [0.9, -1.57, 0.0], [8848.0, -400.0, 3e5]])
    np.testing.assert_allclose(earth.geodetic(earth.cartesian(*places)), places, rtol=0, atol=1e-7)


def test_a_tileset_knows_whether_it_is_on_the_globe(tmp_path):
    placed = load(save(tmp_path, tile("a.glb", transform=columns(translate((0, EQUATOR, 0)))), "a"))
    np.testing.assert_allclose(placed.up, (0, 1, 0), atol=1e-12)
    described = placed.georeference.describe(np.array([0, EQUATOR + 12.5, 0]))
    assert "latitude 0.00000000, longitude 90.00000000, height 12.500 m" in described
    assert "EPSG:4978" in json.dumps(placed.facts)
    on_a_map = load(save(tmp_path, tile("a.glb", transform=columns(translate((5e5, 5.4e6, 300))))))
    assert (on_a_map.up, on_a_map.facts["reference_system"]) == ((0, 0, 1), "local")


def test_cycles_end(tmp_path):
    write(tmp_path / "b.json", tileset(tile("./tileset.json")))
    failures = []
    assert names(finest(load(save(tmp_path, tile("a.glb", [tile("b.json")]), "a")), failures)) == ["a"]
    assert "cycle" in failures[0]
    assert "cycle" in refusal(save(tmp_path, tile("b.json")))


def test_a_long_chain_of_tilesets_needs_no_recursion_and_has_a_limit(tmp_path, monkeypatch):
    for number in range(1100):
        write(tmp_path / f"{number}.json", tileset(tile(f"{number + 1}.json" if number < 1099 else "a.glb")))
    scene = load(save(tmp_path, tile("top.glb", [tile("0.json")]), "top", "a"))
    assert names(finest(scene)) == ["a"]
    monkeypatch.setattr(tileset_module, "DEEPEST_TILESET", 9)
    with pytest.raises(LoadError, match="nested more than 9 deep"):
        finest(scene)


def test_a_tileset_of_deeply_nested_tiles_can_be_pickled(tmp_path):
    root = tile("a.glb")
    for _ in range(350):
        root = tile(None, [root])
    scene = load(save(tmp_path, tile("top.glb", [root]), "top", "a"))
    assert names(pickle.loads(pickle.dumps(scene)).children[0].levels[1].source()) == ["a"]


def test_pages_outlast_the_working_folder_and_the_progress_function(tmp_path, monkeypatch):
    save(tmp_path / "city", tile("a.glb", [tile("b.glb")]), *"ab")
    monkeypatch.chdir(tmp_path)
    scene = pickle.loads(pickle.dumps(load("city", progress=lambda fraction: None)))
    monkeypatch.chdir(tmp_path / "city")
    assert names(finest(scene)) == ["b"]
    assert str(tmp_path / "city" / "tileset.json") in str(scene.children[0].levels[1].source)


def test_content_outside_the_folder_needs_root(tmp_path):
    write(tmp_path / "a.glb", named("a"))
    path = save(tmp_path / "city", tile("../a.glb"))
    assert "root=" in refusal(path)
    assert names(load(path, root=tmp_path)) == ["a"]


def test_gzipped_files_are_read_up_to_a_limit(tmp_path, monkeypatch):
    write(tmp_path / "a.glb", gzip.compress(named("a")))
    path = write(tmp_path / "tileset.json", gzip.compress(codecs.BOM_UTF8 + b"\r\n" + tileset(tile("a.glb"))))
    assert names(load(path)) == names(load(tmp_path / "a.glb")) == ["a"]
    monkeypatch.setattr(unpacking, "LARGEST_UNPACKED", 100)
    assert "unpacks to more than" in refusal(path)


def test_a_texture_that_many_tiles_lack_warns_once(tmp_path):
    gltf = Gltf()
    texture = gltf.add("textures", source=gltf.add("images", uri="wall.jpg"))
    gltf.show(material=gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": texture}}))
    for name in "ab":
        write(tmp_path / f"{name}.gltf", gltf.text())
    scene = load(save(tmp_path, tile("top.glb", [tile("a.gltf"), tile("b.gltf")]), "top"))
    with pytest.warns(LoadWarning, match="wall.jpg") as caught:
        assert len(placed_vertices(scene.children[0].levels[1].source())) == 2 * len(TRIANGLE)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"[1, 2]", "not a tileset"),
        (b'{"name": "a package"}', "not a tileset"),
        (tileset(tile())[:-5], "JSON line 1"),
        (tileset(tile()).decode().encode("utf-16"), "UTF-8"),
        (tileset(7), "root: it must be an object"),
        (tileset(tile(), version="2.0"), 'version "2.0"'),
        (tileset(tile(), gltfUpAxis="W"), "gltfUpAxis"),
        (tileset(tile("gone.b3dm")), '"gone.b3dm" is missing'),
        (tileset(tile("https://tiles.invalid/a.glb?key=1")), '"https://tiles.invalid/a.glb" is a URL'),
        (tileset(tile(refine="MERGE")), "ADD or REPLACE"),
        (tileset(tile(boundingVolume={})), "a box, a region or a sphere"),
        (tileset(tile(boundingVolume={"region": [8, 47, 9, 48, 0, 1]})), "radians"),
        (tileset(tile(transform=[1] * 16)), "the last row of transform"),
        (tileset(tile(error="large")), "geometricError"),
        (tileset(tile(children=[tile()]) | {"children": 3}), "its children must be a list"),
        (tileset(tile())[:-1] + b', "extensionsRequired": ["3DTILES_voxels"]}', "3DTILES_voxels"),
    ],
)
def test_a_bad_root_says_why(tmp_path, text, expected):
    assert expected in refusal(write(tmp_path / "tileset.json", text))
