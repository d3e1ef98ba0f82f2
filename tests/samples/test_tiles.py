"""The 3D Tiles reader on public sample tilesets."""

from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from tests.tiles.expansion import finest

SETS = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "tiles" / "3dtiles"
WITH_GLTF_1 = "TilesetOfTilesets", "tilesetWithB3dmWithGltf1"
TERRAIN_VARIANTS = "add", "external", "no-root-content", "no-midtile-content"
ENTRY_FILES = [
    *sorted(str(path.relative_to(SETS)) for path in SETS.rglob("tileset.json")),
    *(f"LandformTerrain/tileset-{variant}.json" for variant in TERRAIN_VARIANTS),
]
READABLE = [name for name in ENTRY_FILES if not name.startswith(WITH_GLTF_1)]


def test_every_set_is_covered():
    assert len({Path(name).parts[0] for name in ENTRY_FILES}) == 31


@pytest.mark.parametrize("name", READABLE)
def test_a_set_renders(name, vulkan):
    scene = vsg.load(SETS / name)
    if is_terrain := name.startswith("Landform"):
        scene.up = 0, 1, 0  # its ground faces +Y, which nothing in the files says
    with vsg.Renderer(160, 120, device=vulkan) as renderer:
        frame = renderer.render(scene, outputs=("color", "depth"))
    assert frame.stats.failed_tiles == 0
    assert np.count_nonzero(frame.depth) > (1000 if is_terrain else 10)


@pytest.mark.parametrize("name", WITH_GLTF_1)
def test_gltf_1_is_refused(name):
    with pytest.raises(vsg.LoadError, match=r"glTF 1\.0"):
        vsg.load(SETS / name)


@pytest.mark.parametrize("folder", sorted((SETS / "BoundingBoxTests").iterdir()), ids=lambda path: path.name)
def test_a_box_lies_where_its_name_says(folder):
    expected = [[int(number) for number in corner.split("_")] for corner in folder.name.split("-")]
    np.testing.assert_allclose(vsg.summarize(vsg.load(folder)).bounds, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["SparseImplicitQuadtree", "SparseImplicitOctree"])
def test_an_implicit_tiling_reaches_every_file(name):
    files = list((SETS / name / "content").iterdir())
    assert vsg.summarize(finest(vsg.load(SETS / name))).meshes == len(files)
