"""Opening a whole survey: finding its roots, scanning them, and the cache of those scans."""

import json
import pickle
import shutil

import numpy as np
import pytest

import vsgpy as vsg
from benchmarks.survey_generator import height_at, write_survey
from tests.osgb import writers as w
from tests.osgb.inspection import nodes_of, pages_of
from vsgpy.io.osgb import pictures, survey
from vsgpy.scene import PagedLOD, VertexIndexDraw, summarize

ROOTS = 81


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)
    return folder


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return write_survey(tmp_path_factory.mktemp("wide"), ROOTS, texture=16, grid=1)


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    return write_survey(tmp_path_factory.mktemp("deep"), 4, levels=2, texture=256, grid=4)


@pytest.fixture
def scanned(monkeypatch):
    """The names of the roots that have been scanned."""
    names, scan = [], survey.scan
    monkeypatch.setattr(survey, "scan", lambda source: names.append(source.path.name) or scan(source))
    return names


def all_roots(model):
    """By name, with every chunk loaded."""
    chunks = [page() for page in pages_of(model) if isinstance(page, survey.Chunk)]
    return {lod.name: lod for node in (model, *chunks) for lod in nodes_of(node, PagedLOD) if lod.name}


def described(roots):
    return {
        name: (*lod.volume.center, lod.volume.radius, *(level.range for level in lod.levels))
        for name, lod in roots.items()
    }


def from_above(side):
    return vsg.Camera.orthographic((side / 2, side / 2, 500), (side / 2, side / 2, 0), (0, 1, 0), side)


@pytest.mark.parametrize(
    ("entry", "roots"), [(".", 4), ("Data", 4), ("metadata.xml", 4), ("Data/Tile_+001_+000", 1)]
)
def test_ways_to_open_a_survey(deep, entry, roots):
    model = vsg.load(deep / entry)
    assert model.facts == {"reference_system": "EPSG:32632", "origin": [5e5, 53e5, 400], "root_tiles": roots}
    assert (len(all_roots(model)), model.up) == (roots, (0, 0, 1))


def test_a_large_survey_opens_from_a_sample_that_spans_it_and_decodes_nothing(wide, scanned, monkeypatch):
    monkeypatch.delattr(pictures, "decode")
    model = vsg.load(wide)
    assert len(scanned) <= 14
    low, high = summarize(model).extent[:, :2]
    assert (low <= 0).all() and (high >= 900).all() and (high - low < 1000).all()
    assert len(all_roots(pickle.loads(pickle.dumps(model)))) == len(scanned) == ROOTS


def test_a_second_opening_scans_nothing_and_has_every_root_at_once(wide, scanned, cache):
    before = sorted(wide.rglob("*"))
    first = described(all_roots(vsg.load(wide)))
    scanned.clear()
    model = vsg.load(wide / "Data")
    assert described({lod.name: lod for lod in model.children}) == first
    assert not scanned
    assert sorted(wide.rglob("*")) == before
    assert {path.suffix for path in cache.glob("osgb/*/*")} == {".json"}


def test_only_a_changed_root_is_scanned_again(wide, tmp_path, scanned):
    folder, name = shutil.copytree(wide, tmp_path / "copy"), "Data/Tile_+004_+005/Tile_+004_+005.osgb"
    all_roots(vsg.load(folder))
    scanned.clear()
    w.write_tile(folder / name)
    assert all_roots(vsg.load(folder))[name].volume.center.tolist() == [0.5, 0.5, 0]
    assert scanned == ["Tile_+004_+005.osgb"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: json.dumps(content)[:50],
        lambda content: json.dumps(content | {"version": 0}),
        lambda content: json.dumps(
            content | {"roots": [[*row[:3], [0, 0, 0, -1], *row[4:]] for row in content["roots"]]}
        ),
        lambda content: json.dumps(content | {"roots": [[*row[:7], [0, 1]] for row in content["roots"]]}),
        lambda content: json.dumps({"version": 2, "roots": [row[:7] for row in content["roots"]]}),
        lambda content: "[]",
    ],
)
def test_a_cache_that_is_damaged_or_of_another_version_is_ignored(deep, cache, scanned, spoil):
    first = described(all_roots(vsg.load(deep)))
    [path] = cache.glob("osgb/*/*")
    path.write_text(spoil(json.loads(path.read_text())))
    assert described(all_roots(vsg.load(deep))) == first
    assert len(scanned) == 8


def test_a_cache_that_cannot_be_written_does_no_harm(deep, cache):
    (cache / "osgb").write_text("in the way")
    assert len(all_roots(vsg.load(deep))) == 4


def test_a_root_starts_from_small_textures_that_end_where_they_would_blur(deep):
    root = all_roots(vsg.load(deep))["Data/Tile_+000_+000/Tile_+000_+000.osgb"]
    loaded = [page() for page in pages_of(root)]
    assert [nodes_of(node, VertexIndexDraw)[0].material.texture.size[0] for node in loaded] == [32, 128, 256]
    assert [len(pages_of(node)) for node in loaded] == [0, 0, 4]
    assert len({summarize(node).triangles for node in loaded}) == 1
    diameters_per_side = 2 * root.volume.radius / 100
    ends = [level.range[1] / diameters_per_side for level in root.levels]
    np.testing.assert_allclose(ends, [32, 128, np.inf], rtol=0.02)
    assert [level.range[0] for level in root.levels] == [0, *(level.range[1] for level in root.levels[:2])]


def test_small_textures_never_hold_back_a_roots_own_refinement(tmp_path):
    w.write_tile(tmp_path / "T" / "T.osgb", w.RED, finer="T_L1.osgb", switch=20)
    [root] = all_roots(vsg.load(tmp_path)).values()
    assert [level.range for level in root.levels] == [(0, 20), (20, np.inf)]


def test_roots_in_other_layouts(tmp_path):
    names = [
        "Block/Block.osgb",
        "Block/Block_L15_0.osgb",
        "Case/CASE.OSGB",
        "Model.osgb",
        ".trash/.trash.osgb",
    ]
    for name in (*names, "Cut/Cut_L16_0.osgb", "Cut/Cut_L16_1.osgb", "Cut/Cut_L17_00.osgb"):
        w.write_tile(tmp_path / name)
    (tmp_path / "notes").mkdir()
    expected = ["Block/Block.osgb", "Case/CASE.OSGB", "Cut/Cut_L16_0.osgb", "Cut/Cut_L16_1.osgb"]
    assert list(all_roots(vsg.load(tmp_path))) == expected
    assert list(all_roots(vsg.load(tmp_path / "Cut"))) == ["Cut_L16_0.osgb", "Cut_L16_1.osgb"]


def test_a_folder_with_no_tiles_or_no_readable_root_is_refused(tmp_path):
    with pytest.raises(vsg.LoadError, match="no OSGB tiles"):
        vsg.load(tmp_path)
    w.write_tile(tmp_path / "Data" / "T" / "T.osgb").write_bytes(b"rubbish, not a tile")
    with pytest.raises(vsg.LoadError, match=r"T\.osgb: it is not an OSGB file"):
        vsg.load(tmp_path)


def test_a_bad_root_and_an_empty_one_leave_the_rest_of_their_chunk(wide, tmp_path, vulkan):
    folder, writer = shutil.copytree(wide, tmp_path / "copy"), w.OldFile()
    bad, empty = (folder / f"Data/Tile_+004_+00{row}/Tile_+004_+00{row}.osgb" for row in (2, 3))
    bad.write_bytes(bad.read_bytes()[:500])
    empty.write_bytes(writer.file(writer.node("Node")))
    with vsg.Renderer(90, 90, device=vulkan) as renderer:
        frame = renderer.render(vsg.load(folder), from_above(900), outputs=("depth",))
    expected = np.ones((9, 9), bool)
    expected[2:4, 4] = False
    np.testing.assert_array_equal(frame.depth[5::10, 5::10][::-1] > 0, expected)
    assert frame.stats.failed_tiles == 1


def test_a_survey_refines_to_the_ground_that_was_generated(deep, vulkan):
    with vsg.Renderer(600, 600, samples=1, device=vulkan) as renderer:
        frame = renderer.render(vsg.load(deep), from_above(200), outputs=("depth",))
    assert (frame.stats.triangles, frame.stats.failed_tiles) == (16 * 8 * 4 * 4, 0)
    along = (np.arange(600) + 0.5) / 3
    np.testing.assert_allclose(500 - frame.depth, height_at(along, along[::-1, None]), atol=0.15)


def test_roots_whose_meshes_exceed_the_budget_still_cover_the_ground(tmp_path, vulkan):
    survey_folder = write_survey(tmp_path, 36, texture=64, grid=24)  # 4 MiB of meshes
    frames = []
    for budget in 2**20, None:
        with vsg.Renderer(240, 240, samples=1, device=vulkan, memory_budget=budget) as renderer:
            frames.append(renderer.render(vsg.load(survey_folder), from_above(600), ("color", "depth")))
    rough, full = frames
    assert rough.stats.limited_by_memory and full.stats.triangles == 36 * 8 * 24 * 24
    np.testing.assert_allclose(rough.depth, full.depth, atol=3)
    np.testing.assert_allclose(rough.color.mean(axis=(0, 1)), full.color.mean(axis=(0, 1)), atol=20)


def test_a_tile_beside_the_eye_stays_although_its_last_range_ends(tmp_path, mock):
    w.write_tile(tmp_path / "fine.osgb")
    model = vsg.load(w.write_tile(tmp_path / "T.osgb", finer="fine.osgb", top=1e6))
    with vsg.Renderer(64, 64, device=mock) as renderer:
        frame = renderer.render(model, vsg.Camera.look_at((0.5, 0.5, 0.1), (0.5, 5, 0.1), (0, 0, 1)))
    assert frame.stats.triangles == 2


def write_blocks(folder, *metadata):
    for number, (system, origin) in enumerate(metadata):
        w.write_tile(folder / f"Block {number}" / "Data" / "T" / "T.osgb")
        w.write_metadata(folder / f"Block {number}", system, origin)
    return folder


@pytest.mark.parametrize(
    ("first", "second", "offset"),
    [
        (("EPSG:32632", "500000,5300000,400"), ("EPSG:32632", "500100,5300020,403"), (100, 20, 3)),
        (("ENU:0,10", "0,0,0"), ("ENU:0,10.001", "0,5,0"), (111.319, 5, 0)),
    ],
)
def test_blocks_open_together_in_the_coordinates_of_the_first(tmp_path, first, second, offset):
    model = vsg.load(write_blocks(tmp_path, first, second))
    assert [model.facts[key] for key in ("reference_system", "blocks", "root_tiles")] == [first[0], 2, 2]
    near, far = (summarize(block).extent for block in model.children)
    np.testing.assert_allclose(near.mean(axis=0), (0.5, 0.5, 0), atol=1e-6)
    np.testing.assert_allclose(far - near, [offset] * 2, atol=0.002)
    assert [summarize(page()).triangles for page in pages_of(model)] == [2, 2]


@pytest.mark.parametrize("earth_centred", [False, True])
def test_blocks_in_different_systems_are_converted(tmp_path, earth_centred):
    write_blocks(tmp_path, ("EPSG:32632", "500000,0,0"), ("ENU:0,9", "0,0,10"))
    low, high = (
        summarize(block).extent.mean(axis=0)
        for block in vsg.load(tmp_path, earth_centred=earth_centred).children
    )
    assert np.linalg.norm(high - low) == pytest.approx(10, abs=0.01)


def test_blocks_in_systems_that_cannot_be_related_are_refused(tmp_path):
    write_blocks(tmp_path, ("EPSG:32632", "500000,0,0"), ("LOCAL", "0,0,10"))
    with pytest.raises(vsg.LoadError, match='different reference systems, "EPSG:32632" and "local"'):
        vsg.load(tmp_path)


def test_a_block_with_no_readable_root_is_left_out(tmp_path):
    write_blocks(tmp_path, ("EPSG:32632", "0,0,0"), ("EPSG:32632", "9,0,0"))
    (tmp_path / "Block 0/Data/T/T.osgb").write_bytes(b"")
    with pytest.warns(vsg.LoadWarning, match="without Block 0"):
        assert vsg.load(tmp_path).facts["blocks"] == 1
    (tmp_path / "Block 1/Data/T/T.osgb").write_bytes(b"")
    with pytest.raises(vsg.LoadError, match="empty"):
        vsg.load(tmp_path)
