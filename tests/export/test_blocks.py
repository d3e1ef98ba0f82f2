"""A box and a level of detail choose one block of a scene."""

import json

import numpy as np
import pytest

import vsgpy as vsg
from benchmarks.city_generator import write_city
from benchmarks.scan_generator import write_scan
from benchmarks.survey_generator import ROOT_SIDE, write_survey
from tests.export.saving import (
    FORMATS,
    UTM,
    again,
    area_vectors,
    assert_same,
    draws_of,
    primitives_of,
    save,
    textured,
)
from tests.files import contents
from tests.las.scans import assert_same_points, positions_of
from tests.osgb.writers import write_metadata
from tests.paging.quadtree import Quadtree
from tests.shapes import BLUE, GREEN, RED, moved
from tests.tiles import tile_writers as tiles
from tests.tiles.conftest import _servers, server  # noqa: F401
from vsgpy.io import earth


def depths_of(model):
    return {int(draw.material.texture.pixels[0, 0, 0]) for draw in draws_of(model)}


def assert_covered_once(triangles, low, high):
    """Seen from above, at random places in that rectangle."""
    points = np.random.default_rng(0).uniform(low, high, (300, 1, 1, 2))
    edges, reach = np.roll(triangles, -1, axis=1) - triangles, points - triangles[..., :2]
    assert (
        (edges[..., 0] * reach[..., 1] > edges[..., 1] * reach[..., 0]).all(axis=2).sum(axis=1) == 1
    ).all()


@pytest.mark.parametrize(("resolution", "depth"), [(None, 6), (1 / 100, 3), (1e9, 0)])
def test_a_block_has_one_level_and_no_holes(tmp_path, resolution, depth):
    tree, low, high = Quadtree(), (0.11, -0.21), (0.21, -0.11)
    tree.root.up = 0, 0, 1
    block = again(tree.root, tmp_path / "a.obj", box=[high, low], resolution=resolution)
    assert depths_of(block) == {depth}
    assert_covered_once(primitives_of(block), low, high)
    assert len(set(tree.reads)) == len(tree.reads)
    for level, x, y in tree.reads:
        assert (
            x <= high[0]
            and y <= high[1]
            and min(x - low[0], y - low[1]) + 4 / 2**level >= 0
            and level <= depth
        )
    assert len(contents(tmp_path)) == 2 + len(draws_of(block)) <= 2 + 16


def test_with_no_box_all_of_it_is_saved_with_progress(tmp_path):
    fractions = []
    model = again(Quadtree(3).root, tmp_path / "a.glb", progress=fractions.append)
    assert_covered_once(primitives_of(model), (-1, -1), (1, 1))
    assert (
        depths_of(model) == {3}
        and fractions == sorted(fractions)
        and len(set(fractions)) > 10
        and fractions[-1] == 1
    )


def test_a_city_too_large_for_memory_is_refused_after_a_few_pages(tmp_path):
    tree = Quadtree(12)
    with pytest.raises(vsg.Error, match=r"roughly \d+\.\d GiB.*--box.*--resolution"):
        vsg.save(tree.root, tmp_path / "a.glb")
    assert len(tree.reads) < 60 and not contents(tmp_path)


def test_the_budget_is_kept_and_a_lopsided_tree_within_it_is_not_refused(tmp_path):
    small = [Quadtree(1).root for _ in range(3)]
    scene = vsg.Group([Quadtree(4).root, *small])
    assert vsg.summarize(again(scene, tmp_path / "a.stl", memory_budget=5.5e6)).triangles == 2 * (256 + 12)
    with pytest.raises(vsg.Error, match=r"more than the 3\.8 MiB"):
        vsg.save(scene, tmp_path / "a.stl", memory_budget=4e6)


def test_a_coarser_tile_stands_in_for_a_failed_one_with_a_warning(tmp_path):
    tree = Quadtree(3, broken=lambda *place: place == (2, 0, 0))
    assert (
        "1 tile that could not be loaded" in (warning := save(tree.root, tmp_path / "a.glb"))
        and "2_0" in warning
    )
    assert_covered_once(primitives_of(model := vsg.load(tmp_path / "a.glb")), (-1, -1), (1, 1))
    assert depths_of(model) == {1, 3}


def family(refine):
    return tiles.tile(
        "parent.glb", [tiles.tile("a.glb", error=0), tiles.tile("b.glb", error=0)], refine=refine
    )


def names_of(model):
    return sorted(draw.name for draw in draws_of(model))


@pytest.mark.parametrize(("refine", "finest"), [("ADD", ["a", "b", "parent"]), ("REPLACE", ["a", "b"])])
def test_refinement(tmp_path, refine, finest):
    model = vsg.load(tiles.save(tmp_path, family(refine), "parent", "a", "b"))
    assert names_of(again(model, tmp_path / "out.glb")) == finest
    assert names_of(again(model, tmp_path / "out.glb", resolution=1)) == ["parent"]


def test_a_hole_is_an_error_unless_it_is_allowed(tmp_path):
    model = vsg.load(tiles.save(tmp_path, family("ADD"), "parent", "a"))
    with pytest.raises(vsg.LoadError, match=r"b\.glb.*allow_holes"):
        vsg.save(model, tmp_path / "out.glb")
    assert not (tmp_path / "out.glb").exists()
    assert "1 tile that could not be loaded" in save(model, tmp_path / "out.glb", allow_holes=True)
    assert names_of(vsg.load(tmp_path / "out.glb")) == ["a", "parent"]


def test_an_outage_does_not_make_a_coarser_file(tmp_path, server):  # noqa: F811
    server.files |= {"tileset.json": tiles.tileset(family("REPLACE")), "b.glb": 503}
    server.files |= {f"{name}.glb": tiles.named(name) for name in ("parent", "a")}
    with pytest.raises(vsg.LoadError, match=r"503.*Nothing was saved"):
        vsg.save(vsg.load(f"{server.origin}/tileset.json"), tmp_path / "out.glb")


def on_the_globe(folder, latitude, longitude):
    """A city of 256 m, and the matrix from its own east, north and up to the Earth's axes."""
    path, matrix, angles = write_city(folder, 3).tileset, np.eye(4), np.radians([longitude, latitude])
    matrix[:3] = np.column_stack([earth.east_north_up(*angles), earth.cartesian(*angles, 300)])
    document = json.loads(path.read_text())
    document["root"]["transform"] = tiles.columns(matrix)
    path.write_text(json.dumps(document))
    return vsg.load(path), matrix


@pytest.mark.parametrize(("latitude", "longitude"), [(47.85, 9.0), (-16.8, 179.999)])
def test_a_block_of_the_globe_stands_upright_at_its_origin(tmp_path, latitude, longitude):
    model, matrix = on_the_globe(tmp_path / "city", latitude, longitude)
    corners = model.georeference.to_map(np.array([[70, 70, 0, 1], [120, 120, 0, 1]]) @ matrix[:3].T)[:, :2]
    corners[:, 1] %= 360
    assert "its origin at latitude" in save(model, tmp_path / "a.glb", map_box=corners)
    low, high = vsg.summarize(vsg.load(tmp_path / "a.glb")).bounds
    assert (
        np.abs(low + high).max() < 0.01
        and np.allclose((high - low)[[0, 2]], 64, atol=1)
        and high[1] - low[1] < 41
    )

    plain = primitives_of(
        again(vsg.load(write_city(tmp_path / "plain", 3).tileset), tmp_path / "a.ply", box=[70, 70, 120, 120])
    )
    chosen = again(model, tmp_path / "a.ply", map_box=corners, origin=matrix[:3, 3])
    assert_same(primitives_of(chosen), plain, 5e-3)
    exact = primitives_of(again(model, tmp_path / "a.ply", map_box=corners, origin="keep"))
    assert_same((exact - matrix[:3, 3]) @ matrix[:3, :3], plain, 5e-3)
    with pytest.raises(ValueError, match="map_box"):
        vsg.save(model, tmp_path / "a.ply", box=[0, 0, 1, 1])


def test_a_survey_is_cut_in_map_coordinates(tmp_path):
    write_metadata(
        folder := write_survey(tmp_path / "survey", 4, levels=2, texture=32),
        "EPSG:32632",
        "500000,5300000,400",
    )
    box = ROOT_SIDE * np.array([[0.8, 0.3], [1.2, 0.6]])
    warning = save(vsg.load(folder), tmp_path / "a.obj", map_box=box + UTM[:2])
    assert "EPSG:32632, measured from x 500000, y 5300000, z 400" in warning
    triangles = primitives_of(vsg.load(tmp_path / "a.obj"))
    assert_covered_once(triangles, *box)
    assert np.abs(triangles[..., :2] - box.mean(axis=0)).max() < 0.3 * ROOT_SIDE
    coarse = primitives_of(again(vsg.load(folder), tmp_path / "a.obj", box=box, resolution=ROOT_SIDE / 8))
    assert_covered_once(coarse, *box)
    assert len(coarse) < len(triangles)
    warped = again(vsg.load(folder, earth_centred=True), tmp_path / "a.obj", map_box=box + UTM[:2])
    assert (
        len(primitives_of(warped)) == len(triangles) and (area_vectors(primitives_of(warped))[:, 2] > 0).all()
    )


def test_a_scan_gives_each_point_of_the_box_once(tmp_path):
    write_scan(tmp_path / "a.copc.laz", levels=4, grid=32)
    points = positions_of(model := vsg.load(tmp_path / "a.copc.laz"))
    low = points.min(axis=0)[:2] + 300.0005
    inside = points[((points[:, :2] >= low) & (points[:, :2] <= low + 250)).all(axis=1)]
    (cloud,) = again(model, tmp_path / "a.ply", box=[low, low + 250]).children
    assert_same_points(cloud.positions, inside)
    assert "classification" in cloud.fields
    assert (
        0
        < vsg.summarize(again(model, tmp_path / "a.ply", box=[low, low + 250], resolution=50)).points
        < len(inside)
    )


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_box_takes_whole_triangles_and_instances_of_any_scene(tmp_path, suffix):
    across, past, inside = (
        [[-9, -9, 0], [9, -9, 0], [0, 9, 0]],
        [[0, 3, 0], [3, 0, 0], [3, 3, 0]],
        np.eye(3) / 2,
    )
    copies = vsg.box(
        0.5, instances=vsg.translate([(5, 0, 0), (1, 0, 0), (0, 0, 5)]), instance_colors=[RED, GREEN, BLUE]
    )
    scene = vsg.Group(
        [vsg.VertexIndexDraw(np.vstack([across, past, inside]), np.arange(9)), copies, moved(textured(), 4)]
    )
    block = again(scene, tmp_path / f"a{suffix}", box=[(-1, -1, -1), (1, 1, 1)])
    assert_same(primitives_of(block), np.vstack([[across, inside], primitives_of(vsg.box(0.5, (1, 0, 0)))]))
    assert all(len(np.unique(draw.primitives)) == len(draw.positions) for draw in draws_of(block))
    assert not vsg.summarize(block).textures and len(copies.instances) == 3
    copies.replace(
        positions=np.eye(3), indices=[0, 1, 2], normals=None, uvs=None
    )  # its vertices are still its own


def test_a_block_keeps_names_lights_and_inherited_materials(tmp_path):
    turning = vsg.MatrixTransform(None, [vsg.box(), vsg.box(center=(9, 0, 0))], name="tower")
    model = vsg.Model([vsg.StateGroup([turning], material=vsg.Material(BLUE)), vsg.PointLight(name="lamp")])
    model.animations.append(
        vsg.Animation("slide", [vsg.Channel(turning, "translation", [0, 1], [[0, 0, 0], [1, 0, 0]])])
    )
    assert "1 animation" in save(model, tmp_path / "a.glb", box=[-1, -1, 1, 1])
    block = vsg.load(tmp_path / "a.glb")
    (draw,) = draws_of(block.find("tower"))
    assert draw.material.color[:3] == BLUE and block.find("lamp") and len(turning.children) == 2


def test_a_block_of_the_globe_has_no_node_that_single_precision_would_misplace(tmp_path):
    model, _ = on_the_globe(tmp_path / "city", 47.85, 9.0)
    save(model, tmp_path / "a.gltf", resolution=5)
    nodes = json.loads((tmp_path / "a.gltf").read_bytes())["nodes"]
    assert np.abs([node.get("translation", (0, 0, 0)) for node in nodes]).max() < 1000


@pytest.mark.parametrize("origin", ["auto", "centre"])
@pytest.mark.parametrize("is_survey", [False, True])
def test_a_saved_block_opens_in_its_place_beside_its_city(tmp_path, origin, is_survey):
    if is_survey:
        city = write_survey(tmp_path / "city", 1, texture=16, grid=1)
    else:
        on_the_globe(tmp_path / "city", 47.85, 9.0)
        city = tmp_path / "city" / "tileset.json"
    exact = primitives_of(again(vsg.load(city), tmp_path / "a.ply", resolution=5, origin="keep"))
    block = again(vsg.load(city), tmp_path / "a.glb", resolution=5, origin=origin)
    save(block, tmp_path / "b.glb", origin=(1, 2, 3))
    for name in "a.glb", "b.glb":
        assert_same(primitives_of(vsg.load([city, tmp_path / name]).children[1]), exact, 2e-3)
