"""The photo's colours, and the files themselves."""

import numpy as np
import pytest
import rasterio
from rasterio.enums import ColorInterp, Compression

import vsgpy as vsg
from tests.ortho.maps import FACES, mapped, read_map, square
from vsgpy.ortho import write_ortho

RED, GREEN, BLUE = np.eye(3)
SMALL_BUDGET = 2**20


def assert_color(found, expected, within=1):
    assert np.abs(found[..., :3] - np.multiply(expected, 255)).max() <= within


def filler(x):
    """Its texture takes so much of SMALL_BUDGET that two of them are never drawn together."""
    return square(x, -1, side=1, texture=vsg.Texture(np.ones((256, 256))))


def test_each_texel_is_one_pixel_across_the_seams_of_pieces(tmp_path, vulkan):
    pixels = np.random.default_rng(0).integers(1, 256, (600, 600, 3), np.uint8)
    shiny = square(-30, -20, side=60, texture=vsg.Texture(pixels), metallic=1, roughness=0.1)
    found = mapped(shiny, tmp_path, 0.1, vulkan)
    assert found.bounds == pytest.approx((-30, -20, 30, 40))
    assert np.abs(found.photo[..., :3] - pixels).mean() < 0.5


def test_a_coarse_pixel_is_the_average_of_its_ground_and_not_of_the_atlas(tmp_path, vulkan):
    atlas = np.zeros((512, 512, 3), np.uint8)
    atlas[:, :256] = 200, 100, 50
    draw = square(side=20, texture=vsg.Texture(atlas))
    draw.uvs = draw.uvs * (0.46, 1) + (0.02, 0)
    assert_color(mapped(draw, tmp_path, 10, vulkan).photo, atlas[0, 0] / 255, within=2)


def test_edges_have_no_fringe_and_black_stays(tmp_path, vulkan):
    scene = vsg.Group([square(side=300, color=(1, 0.8, 0)), square(100, 100, 1, 50, color=(0, 0, 0))])
    found = mapped(vsg.MatrixTransform(vsg.rotate(20, (0, 0, 1)), [scene]), tmp_path, 1, vulkan)
    has_data = np.isfinite(found.heights)
    assert np.array_equal(found.photo[..., 3], 255 * has_data) and 0.5 < has_data.mean() < 0.7
    assert (found.photo[has_data] != 1).all() and (found.photo[~has_data] == (1, 1, 1, 0)).all()
    outer = np.hypot(found.x - 75, found.y - 160) > 45
    assert_color(found.photo[has_data & outer], (1, 0.8, 0))
    assert found.photo[found.at(75, 160)].tolist() == [0, 0, 0, 255]
    with rasterio.open(tmp_path / "photo.tif") as photo, rasterio.open(tmp_path / "heights.tif") as heights:
        assert np.array_equal(photo.dataset_mask() > 0, has_data)
        assert (photo.nodata, photo.colorinterp[3], heights.nodata) == (1, ColorInterp.alpha, -9999)
        assert heights.dtypes == ("float32",)
        for each in photo, heights:
            assert (each.compression, each.block_shapes[0], each.overviews(1)) == (
                Compression.deflate,
                (256, 256),
                [2],
            )
    with rasterio.open(tmp_path / "photo.tif", overview_level=0) as overview:
        red = overview.read(1, masked=True)
        assert red[:60].count() > 100 and red[:60].min() >= 254


def test_pure_colours_are_kept_and_no_data_is_told_from_them_in_every_way(tmp_path):
    colors = np.array([(255, 0, 0), (0, 0, 0), (255, 255, 255), (1, 2, 1), (255, 2, 0)], np.uint8)
    row = np.column_stack([np.arange(5) + 0.5, np.full(5, 0.5), np.zeros(5)])
    points = np.vstack([row, np.add(row, (1501, 0, 0))])
    colors = np.vstack([colors, colors[[0, 4, 0, 4, 0]]])  # in an overview, green averages 1
    found = mapped(vsg.VertexIndexDraw(points, colors=colors, topology="points"), tmp_path, 1, None)
    assert found.photo[0, :5, :3].tolist() == [[255, 0, 0], [0, 0, 0], [255] * 3, [0, 2, 0], [255, 2, 0]]
    assert (found.photo[0, 300:1200] == (1, 1, 1, 0)).all()
    for level in {}, {"overview_level": 0}:
        with rasterio.open(tmp_path / "photo.tif", **level) as photo:
            has_data = photo.dataset_mask() > 0
            assert has_data[0, [0, 1, -2, -1]].all() and has_data.mean() < 0.5
            assert (photo.read_masks() > 0).all(axis=0).tolist() == has_data.tolist()
            assert ((photo.read((1, 2, 3)) != photo.nodata) == has_data).all()


def test_a_face_shows_from_behind_but_not_over_its_own_front(tmp_path, vulkan):
    def tilted(*parts):
        return vsg.MatrixTransform(vsg.rotate(25, (1, 2, 0)), parts)

    backs = [square(x, color=RED, faces=[(1, 0, 3), (1, 3, 2)]) for x in (0, 20, 40)]
    fronts = [square(x, color=GREEN) for x in (20, 40)]
    found = mapped(tilted(backs[0], backs[1], *fronts, backs[2]), tmp_path, 0.2, vulkan)
    assert_color(found.photo[np.isfinite(found.heights) & (found.x < 15)], RED)
    assert_color(found.photo[np.isfinite(found.heights) & (found.x > 15)], GREEN)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("budget", [None, SMALL_BUDGET], ids=["together", "apart"])
def test_cut_out_and_blended_surfaces(order, budget, tmp_path, vulkan):
    fence = vsg.Texture(np.array([[(255, 0, 0, 255), (255, 0, 0, 0)]], np.uint8), filter="nearest")
    above = [
        square(0, 0, 5, texture=fence, alpha_mode="mask"),
        square(10, 0, 6, color=(1, 0, 0, 0.25)),
        square(20, 0, 7, color=(1, 0, 0, 0.75)),
        square(30, 0, 8, color=(1, 0, 0, 0.25)),
        square(0, 10, -3, color=(1, 0, 0, 0.25)),
    ]
    scene = vsg.Group([filler(0), *above, filler(1), square(z=1, side=30, color=BLUE), filler(2)][::order])
    found = mapped(scene, tmp_path, 1, vulkan, memory_budget=budget)
    places = [found.at(x, y) for x, y in [(2, 5), (8, 5), (15, 5), (25, 5), (35, 5), (5, 15)]]
    np.testing.assert_allclose([found.heights[place] for place in places], [5, 1, 1, 7, np.nan, 1], atol=1e-5)
    expected = [(255, 0, 0), (0, 0, 255), (137, 0, 225), (225, 0, 137), (255, 0, 0), (0, 0, 255)]
    np.testing.assert_allclose([found.photo[place][:3] for place in places], expected, atol=2)
    assert [found.photo[place][3] for place in places] == [255, 255, 255, 255, 64, 255]


def test_a_small_budget_changes_nothing(tmp_path, vulkan):
    random = np.random.default_rng(0)
    textures = [vsg.Texture(np.full((128, 128, 3), random.random(3))) for _ in range(16)]
    scene = vsg.Group(
        [square(10 * (n % 4), 10 * (n // 4), n, texture=each) for n, each in enumerate(textures)]
    )
    whole, in_parts = (mapped(scene, tmp_path, 0.5, vulkan, memory_budget=each) for each in (None, 2**19))
    assert np.array_equal(whole.photo, in_parts.photo) and np.array_equal(whole.heights, in_parts.heights)


def test_a_texture_that_is_larger_than_the_budget_is_reduced(tmp_path, vulkan):
    draw = square(z=3, texture=vsg.Texture(np.full((1024, 1024, 3), (0.2, 0.4, 0.6))))
    files = tmp_path / "photo.tif", tmp_path / "heights.tif"
    report = write_ortho(draw, *files, resolution=1, up=(0, 0, 1), device=vulkan, memory_budget=SMALL_BUDGET)
    found = read_map(tmp_path)
    assert (
        report.limited_by_memory and (found.heights == 3).all() and draw.material.texture.size == (1024, 1024)
    )
    assert_color(found.photo, (0.2, 0.4, 0.6))


def test_colours_come_from_wherever_the_data_has_them(tmp_path, vulkan):
    halves = vsg.Texture(np.array([[RED, GREEN]]), filter="nearest")
    shifted = {"texture": vsg.UvMapping(matrix=[(0.2, 0, 0.6), (0, 1, 0)])}
    painted, scaled = square(0), vsg.VertexIndexDraw(square(30).positions, FACES, fields={"f": np.ones(4)})
    painted.colors, scaled.color_scale = [BLUE] * 4, vsg.ColorScale("f", (0, 1), [RED, BLUE])
    parts = [
        painted,
        square(10, texture=halves, uv_mappings=shifted),
        square(20, color=(0, 0, 0), emissive=(1, 1, 1), emissive_texture=halves),
        scaled,
        vsg.StateGroup([vsg.VertexIndexDraw(square(40).positions, FACES)], material=vsg.Material(GREEN)),
    ]
    parts.append(raised := vsg.MatrixTransform(vsg.translate((50, 0, 7)), [square()]))
    raised.color_scale = vsg.ColorScale("height", (7, 9), [RED, BLUE], axis=(0, 0, 1))
    found = mapped(vsg.Group(parts), tmp_path, 1, vulkan)
    assert_color(found.photo[5, 2::10], [BLUE, GREEN, RED, BLUE, GREEN, RED])


def test_the_space_between_far_parts_costs_nearly_nothing(tmp_path, vulkan):
    files = tmp_path / "photo.tif", tmp_path / "heights.tif"
    scene = vsg.Group([square(z=1), square(6000, 6000, 2)])
    assert write_ortho(scene, *files, resolution=0.1, up=(0, 0, 1), device=vulkan).size == (60_100, 60_100)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 3e6
    with rasterio.open(files[1]) as heights:
        assert np.ravel(list(heights.sample([(5, 5), (3000, 3000), (6005, 6005)]))).tolist() == [1, -9999, 2]


@pytest.mark.parametrize("topology", ["triangles", "points"])
@pytest.mark.parametrize("source", ["instances", "instances and vertices", "height"])
def test_each_instance_has_its_own_colour(tmp_path, vulkan, topology, source):
    draw = square(side=10)
    if topology == "points":
        draw = vsg.VertexIndexDraw(np.mgrid[0.5:10, 0.5:10, :1].reshape(3, -1).T, topology="points")
    draw.instances, draw.up = vsg.translate([(0, 0, 0), (10, 0, 5)]), (0, 0, 1)
    if source == "height":
        draw.color_scale = vsg.ColorScale("height", (0, 5), [RED, BLUE])
    elif source == "instances":
        draw.instance_colors = [RED, BLUE]
    else:
        draw.instance_colors, draw.colors = [RED + GREEN, BLUE + GREEN], [RED + BLUE] * draw.vertices.count
    found = mapped(draw, tmp_path, 1, vulkan)
    assert_color(found.photo[found.at(5, 5)], RED)
    assert_color(found.photo[found.at(15, 5)], BLUE)


def test_an_annotation_is_no_part_of_a_map(tmp_path, vulkan):
    marker = square(2, 2, 7, side=4)
    marker.annotation = True
    found = mapped(vsg.Group([square(side=10), marker]), tmp_path, 1, vulkan)
    assert np.abs(found.heights).max() < 1e-3
