"""The city generator, and pictures of its tilesets through the pager."""

import numpy as np
import pytest

import vsgpy as vsg
from benchmarks.city_generator import write_city
from tests.io.inspection import draws_of
from tests.io.writers import BLUE, GREEN, RED, Gltf, picture
from tests.tiles.expansion import finest
from tests.tiles.tile_writers import save, tile

MAGENTA = (1, 0, 1, 1)


def from_above(scene, side, device, pixels=512):
    camera = vsg.Camera.orthographic((side / 2, side / 2, 100), (side / 2, side / 2, 0), (0, 1, 0), side)
    with vsg.Renderer(pixels, pixels, samples=1, background=MAGENTA, device=device) as renderer:
        return renderer.render(scene, camera)


def holes(frame):
    return np.count_nonzero((frame.color == (255, 0, 255, 255)).all(axis=2))


@pytest.mark.parametrize("implicit", [False, True])
def test_the_city_has_the_tiles_and_extent_that_it_reports(tmp_path, implicit):
    city = write_city(tmp_path, 4, implicit=implicit)
    assert city.tile_count == len({path.read_bytes() for path in tmp_path.rglob("*.glb")}) == 85
    leaves = finest(vsg.load(city.tileset))
    assert len(draws_of(leaves)) == 64
    np.testing.assert_allclose(vsg.summarize(leaves).bounds, city.extent, atol=1)
    draw = draws_of(leaves)[0]
    decoded = draw.material.texture.pixels.nbytes * 4 / 3 + draw.vertices.packed.nbytes + draw.indices.nbytes
    assert city.decoded_bytes == pytest.approx(85 * decoded, rel=0.001)


@pytest.mark.parametrize("implicit", [False, True])
def test_opening_reads_only_the_root(tmp_path, server, implicit):
    write_city(tmp_path, 4, implicit=implicit)
    server.files |= {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert len(draws_of(vsg.load(f"{server.origin}/tileset.json"))) == 1
    assert len(server.requests) == 2 + implicit


def test_a_larger_picture_refines_and_a_missing_tile_leaves_no_hole(tmp_path, vulkan):
    city = write_city(tmp_path, 3)
    side = city.extent[1, 0]
    coarse, fine = (from_above(vsg.load(tmp_path), side, vulkan, pixels) for pixels in (200, 600))
    assert fine.stats.triangles == 16 * coarse.stats.triangles
    (tmp_path / "tiles/2/0/0.glb").unlink()
    patched = from_above(vsg.load(tmp_path), side, vulkan, 600)
    assert (patched.stats.triangles, patched.stats.failed_tiles) == (13 * coarse.stats.triangles, 1)
    assert [holes(frame) for frame in (coarse, fine, patched)] == [0, 0, 0]


def test_the_picture_is_the_same_from_a_flaky_server(tmp_path, server, vulkan):
    side = write_city(tmp_path, 2, implicit=True).extent[1, 0]
    for path in tmp_path.rglob("*.*"):
        server.files[str(path.relative_to(tmp_path))] = [503, path.read_bytes()]
    local, remote = (from_above(vsg.load(each), side, vulkan) for each in (tmp_path, f"{server.origin}/"))
    assert remote.stats.failed_tiles == 0 and len(server.requests) == 2 * len(server.files)
    assert (local.color != remote.color).any(axis=2).mean() < 0.01  # the ground of neighbours overlaps


def test_the_top_of_a_texture_lies_to_the_north(tmp_path, vulkan):
    gltf = Gltf()
    texture = {"index": gltf.texture(picture([[RED, GREEN], [BLUE, BLUE]]), sampler=0)}
    gltf.add("samplers", magFilter=9728)
    unlit = {"KHR_materials_unlit": {}}
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": texture}, extensions=unlit)
    corners, uvs = [[0, 0, 0], [1, 0, 0], [1, 0, -1], [0, 0, -1]], [[0, 1], [1, 1], [1, 0], [0, 0]]
    gltf.show(corners, [0, 1, 2, 0, 2, 3], material=material, TEXCOORD_0=gltf.accessor(uvs)).save(tmp_path)
    frame = from_above(vsg.load(save(tmp_path, tile(None, [tile("model.glb")]))), 1, vulkan, 8)
    assert frame.color[2::4, 2::4].tolist() == [[RED, GREEN], [BLUE, BLUE]]
