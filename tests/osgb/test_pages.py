"""The files that a tile names."""

import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.osgb import writers as w
from tests.osgb.inspection import nodes_of, only_draw, pages_of
from vsgpy.scene import PagedLOD, summarize


def only_page(root):
    [page] = pages_of(root)
    return page


def test_a_page_loads_its_file_after_pickling_and_from_another_working_folder(tmp_path, monkeypatch):
    w.write_tile(tmp_path / "a.osgb", finer="Sub\\B+1.osgb")
    w.write_tile(tmp_path / "sub" / "b+1.osgb", w.RED, finer="c.osgb")
    w.write_tile(tmp_path / "sub" / "c.osgb", w.GREEN)
    monkeypatch.chdir(tmp_path)
    model = pickle.loads(pickle.dumps(vsg.load("a.osgb")))
    monkeypatch.chdir(tmp_path / "sub")
    finest = only_page(only_page(model)())()
    assert tuple(only_draw(finest).material.texture.pixels[0, 0, :3]) == w.GREEN


def test_files_that_share_a_range_are_one_level(tmp_path):
    for name in "abc":
        w.write_tile(tmp_path / f"{name}.osgb")
    slots = [("", 90, 1e30), ("a.osgb", 30, 90), ("b.osgb", 30, 90), ("c.osgb", 0, 30)]
    text = w.paged_lod(slots, [w.geode()], mode="DISTANCE_FROM_EYE_POINT")
    [lod] = nodes_of(vsg.load(w.convert(tmp_path / "top.osgb", text)), PagedLOD)
    assert (lod.metric, [level.range[0] for level in lod.levels]) == ("distance", [90, 30, 0])
    assert [summarize(page()).triangles for page in pages_of(lod)] == [4, 2]


@pytest.mark.parametrize(("database", "folder"), [("deep/", "deep"), ("D:/author/", "."), ("/author/", ".")])
def test_a_database_path_is_used_if_it_exists(tmp_path, database, folder):
    w.write_tile(tmp_path / folder / "b.osgb")
    path = w.convert(tmp_path / "a.osgb", w.paged_lod([("b.osgb", 0, 1e30)], database=database))
    assert database.encode() in path.read_bytes()
    assert summarize(only_page(vsg.load(path))()).triangles == 2


@pytest.mark.parametrize("version", [91, 161])
def test_a_proxy_node_pages_each_of_its_files_at_any_distance(tmp_path, version):
    w.write_tile(tmp_path / "a.osgb")
    fields = (
        'FileNames 2 { "a.osgb" "gone.osgb" } LoadingExternalReferenceMode DEFER_LOADING_TO_DATABASE_PAGER'
    )
    text = w.item("ProxyNode", f"{fields} CenterMode USER_DEFINED_CENTER UserCenter 1 2 3 4")
    present, absent = nodes_of(vsg.load(w.convert(tmp_path / "top.osgb", text, version)), PagedLOD)
    assert (present.levels[0].range, *present.volume.center, present.volume.radius) == (
        (0, np.inf),
        1,
        2,
        3,
        4,
    )
    assert summarize(only_page(present)()).triangles == 2
    with pytest.raises(vsg.LoadError, match=r"gone\.osgb: it is missing"):
        only_page(absent)()


def test_a_cycle_ends_at_the_tile_that_closes_it(tmp_path):
    w.write_tile(tmp_path / "b.osgb", finer="./A.osgb")
    second = only_page(vsg.load(w.write_tile(tmp_path / "a.osgb", finer="b.osgb")))()
    with pytest.raises(vsg.LoadError, match=r"a\.osgb: .*cycle"):
        only_page(second)()


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_tile_outside_the_survey_needs_root(tmp_path, way):
    outside, folder = w.write_tile(tmp_path / "outside.osgb"), tmp_path / "survey" / "Data" / "T"
    name = {"relative": "../../../outside.osgb", "absolute": str(outside), "link": "link.osgb"}[way]
    path = w.write_tile(folder / "T.osgb", finer=name)
    (folder / "link.osgb").symlink_to(outside)
    w.write_metadata(tmp_path / "survey", "LOCAL")
    with pytest.raises(vsg.LoadError, match="outside the folders"):
        only_page(vsg.load(path))()
    assert summarize(only_page(vsg.load(path, root=tmp_path))()).triangles == 2


def test_tiles_and_images_may_lie_anywhere_in_the_survey(tmp_path):
    w.write_tile(tmp_path / "Data" / "U" / "finer.osgb")
    w.write_metadata(tmp_path, "LOCAL")
    (tmp_path / "t.png").write_bytes(w.encoded(w.quadrants(), "PNG"))
    writer, path = w.OldFile(), w.write_tile(tmp_path / "Data" / "T" / "T.osgb")
    path.write_bytes(writer.file(writer.tile(writer.external("../../t.png"), "../U/finer.osgb")))
    model = vsg.load(path)
    assert (summarize(model).textures, summarize(only_page(model)()).triangles) == (1, 2)


def test_a_page_with_a_damaged_texture_fails_but_one_with_a_missing_image_warns(tmp_path):
    page, writer = only_page(vsg.load(w.write_tile(tmp_path / "a.osgb", finer="b.osgb"))), w.OldFile()
    (tmp_path / "b.osgb").write_bytes(writer.file(writer.tile(writer.embedded(b"\xff\xd8\xffrubbish"))))
    with pytest.raises(vsg.LoadError, match=r"b\.osgb: its texture .* cannot be decoded"):
        page()
    (tmp_path / "b.osgb").write_bytes(writer.file(writer.tile(writer.external("gone.jpg"))))
    with pytest.warns(vsg.LoadWarning, match=r"gone\.jpg"):
        assert summarize(page()).triangles == 2


def test_the_picture_refines_as_far_as_the_files_go(tmp_path, vulkan):
    w.write_tile(tmp_path / "b.osgb", w.GREEN, finer="absent.osgb", switch=60)
    model = vsg.load(w.write_tile(tmp_path / "a.osgb", w.RED, finer="b.osgb", switch=30))
    seen = []
    with vsg.Renderer(32, 32, device=vulkan) as renderer:
        for height in 4, 1, 0.5:  # the sphere is then 12, 48 and 96 pixels
            frame = renderer.render(
                model, vsg.Camera.orthographic((0.5, 0.5, 5), (0.5, 0.5, 0), (0, 1, 0), height)
            )
            seen.append((tuple(frame.color[16, 16, :3]), frame.stats.failed_tiles))
    assert seen == [(w.RED, 0), (w.GREEN, 0), (w.GREEN, 1)]
