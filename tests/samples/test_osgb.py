"""The OSGB reader on real photogrammetry tiles, against what OpenSceneGraph reads from them."""

import json
from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from tests.osgb.inspection import nodes_of
from vsgpy.scene import PagedLOD, VertexIndexDraw, summarize

TILES = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "tiles"
EXPECTED = json.loads((TILES / "expected.json").read_text())["files"]
NAMES = sorted(name for name in EXPECTED if name.startswith("osgb/"))


@pytest.mark.parametrize("name", NAMES)
def test_content_matches(name):
    expected, model = EXPECTED[name], vsg.load(TILES / name)
    summary, draws = summarize(model), nodes_of(model, VertexIndexDraw)
    assert (summary.meshes, summary.triangles) == (expected["geometries"], expected["triangles"])
    assert sum(draw.vertices.count for draw in draws) == expected["vertices"]
    textures = {draw.material.texture for draw in draws} - {None}
    assert sorted(list(texture.size) for texture in textures) == sorted(expected["textures"])
    assert all(draw.material.unlit and draw.material.double_sided for draw in draws)
    assert model.up == (0, 0, 1)
    if expected["bounds"] is None:
        assert summary.bounds is None
    else:
        np.testing.assert_allclose(summary.bounds, list(expected["bounds"].values()), rtol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_paging_matches(name):
    lods = nodes_of(vsg.load(TILES / name), PagedLOD)
    for lod, expected in zip(lods, EXPECTED[name]["paged_lods"], strict=True):
        assert lod.metric == "pixels"
        sphere = [*lod.volume.center, lod.volume.radius]
        np.testing.assert_allclose(sphere, [*expected["center"], expected["radius"]], rtol=1e-5)
        ranges = np.minimum([level.range for level in lod.levels], 1e30)
        np.testing.assert_allclose(ranges, expected["ranges"], rtol=1e-5)
        assert [Path(str(level.source or "")).name for level in lod.levels] == expected["files"]


@pytest.mark.parametrize("name", NAMES)
def test_a_tile_shows_although_its_finer_files_are_absent(name, vulkan):
    with vsg.Renderer(256, 256, device=vulkan) as renderer:
        frame = renderer.render(vsg.load(TILES / name), outputs=("color", "id"))
    triangles = EXPECTED[name]["triangles"]
    assert frame.stats.triangles == triangles
    if triangles > 1:
        assert len(np.unique(frame.color[frame.id > 0], axis=0)) > 100


def test_a_real_root_is_a_few_kilobytes_in_an_overview(tmp_path, mock, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    (tmp_path / "T").mkdir()
    (tmp_path / "T" / "T.osgb").write_bytes((TILES / "osgb/fanvanzh-test/test.osgb").read_bytes())
    with vsg.Renderer(6, 6, device=mock) as renderer:
        assert renderer.render(vsg.load(tmp_path / "T")).stats.triangles > 50
        assert renderer.viewer.pager.resident_bytes < 5000
