"""Several files in one frame."""

import itertools
import pickle
import sys

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.geo.places import FACES, HERE, assert_at, converted, corners_in, mesh, square, survey, tileset
from tests.io.writers import Gltf
from tests.osgb import writers as w


def test_a_second_survey_lies_where_its_origin_says(tmp_path):
    model = vsg.load([survey(tmp_path / "a", square()), survey(tmp_path / "b", square(200))])
    np.testing.assert_allclose(vsg.summarize(model).extent, [(0, 0, 0), (250, 50, 0)], atol=1e-6)
    assert (
        model.georeference.describe(np.array([210, 5, 0]))
        == "x 700210.000, y 5300005.000, z 400.000 (EPSG:32632)"
    )
    assert model.facts == {"reference_system": "EPSG:32632", "origin": HERE.tolist(), "files": ["a", "b"]}


@pytest.mark.parametrize("earth_centred", [False, True])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_survey_a_tileset_and_a_mesh_meet_in_any_order(tmp_path, order, earth_centred):
    squares = square(), square(300, up=5), square(20, 20, 3)
    paths = (
        survey(tmp_path / "a", squares[0]),
        tileset(tmp_path / "b", squares[1]),
        mesh(tmp_path / "c.ply", squares[2]),
    )
    model = vsg.load([paths[number] for number in order], earth_centred=earth_centred)
    assert_at(pickle.loads(pickle.dumps(model)), squares)
    middle = corners_in(model).mean(axis=0)
    assert np.dot(model.up, model.georeference.up_at(middle)) > 0.99999
    if earth_centred:
        np.testing.assert_allclose(middle, converted(HERE, "EPSG:4978"), atol=300)
    else:
        np.testing.assert_array_equal(corners_in(model.children[0]), corners_in(vsg.load(paths[order[0]])))


@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:31467"])
def test_a_survey_and_a_mesh_in_another_system_are_converted(tmp_path, system):
    squares = square(), square(9000), square(9000, 80)
    other = (
        survey(tmp_path / "b", squares[1], system),
        mesh(tmp_path / "c.ply", converted(squares[2], system)),
    )
    assert_at(vsg.load([survey(tmp_path / "a", squares[0]), *other]), squares, within=0.01)


def test_wide_files_follow_the_curve_of_the_earth(tmp_path):
    near, tiles, wide = square(), (square(-8000), square(9000, 7000)), square(side=12_000)
    first, second = survey(tmp_path / "a", near), tileset(tmp_path / "b", *tiles)
    assert_at(vsg.load([first, second]), [near, *tiles])
    assert_at(vsg.load([second, first, mesh(tmp_path / "c.ply", wide)]), [near, *tiles, wide])


def test_the_tiles_of_a_converted_tileset_are_drawn(tmp_path, vulkan):
    model = vsg.load(
        [survey(tmp_path / "a", square()), tileset(tmp_path / "b", square(-8000), square(9000, up=7))]
    )
    with vsg.Renderer(9, 9, device=vulkan) as renderer:
        camera = vsg.Camera.look_at((9025, 25, 100), (9025, 25, 0), (0, 1, 0), fov_y=10)
        np.testing.assert_allclose(renderer.render(model, camera, ["depth"]).depth, 93, atol=0.01)


def test_a_globe_is_fitted_at_the_survey(tmp_path):
    path = tileset(tmp_path / "b", square(60), square(-400_000, -3_000_000))
    model = vsg.load([survey(tmp_path / "a", square()), path])
    np.testing.assert_allclose(corners_in(model.children[1])[:4], square(60) - HERE, atol=0.003)


def test_files_that_name_no_system_are_read_in_the_way_that_puts_them_near(tmp_path):
    squares = [square(100 * number) for number in range(5)]
    y_up = Gltf().show((squares[2] - HERE)[:, [0, 2, 1]] * (1, 1, -1), FACES)
    y_up.json["nodes"][0]["translation"] = [HERE[0], HERE[2], -HERE[1]]
    paths = [
        survey(tmp_path / "a", squares[0]),
        mesh(tmp_path / "from the origin.ply", squares[1] - HERE),
        write(tmp_path / "y up.glb", y_up.glb()),
        tileset(tmp_path / "local", squares[3], system="EPSG:32632"),
        tileset(tmp_path / "globe", squares[4]),
    ]
    for start in range(len(paths)):
        assert_at(vsg.load(paths[start:] + paths[:start]), squares)


def test_a_stray_at_zero_does_not_hide_where_a_cloud_is(tmp_path):
    points = np.vstack([np.random.default_rng(0).uniform(0, 50, (500, 3)) + HERE, (0, 0, 0)])
    cloud = write(tmp_path / "c.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in points).encode())
    extent = vsg.summarize(vsg.load([survey(tmp_path / "a", square()), cloud])).extent
    np.testing.assert_allclose(extent, [(0, 0, 0), (50, 50, 50)], atol=1)


def test_ordinary_files_stay_as_they_are_with_their_cameras_and_animations(tmp_path):
    gltf = Gltf().show()
    gltf.add(
        "nodes",
        camera=gltf.add("cameras", name="eye", type="perspective", perspective={"yfov": 1, "znear": 1}),
    )
    sampler = {"input": gltf.accessor([0, 1]), "output": gltf.accessor([(0, 0, 0), (1, 0, 0)])}
    gltf.add(
        "animations",
        samplers=[sampler],
        channels=[{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    )
    path, fractions = write(tmp_path / "a.glb", gltf.glb()), []
    model = vsg.load(iter([path, str(path), mesh(tmp_path / "far.ply", square())]), progress=fractions.append)
    assert (model.georeference, model.up, len(model.animations), len(model.cameras)) == (
        None,
        (0, 1, 0),
        2,
        2,
    )
    np.testing.assert_array_equal(vsg.summarize(model).bounds, [(0, 0, 0), square()[2]])
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)


def test_a_camera_moves_with_its_file(tmp_path):
    gltf = Gltf().show()
    camera = gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1})
    gltf.json["nodes"][0] |= {"camera": camera, "translation": (HERE + 5).tolist()}
    model = vsg.load([survey(tmp_path / "a", square()), write(tmp_path / "b.glb", gltf.glb())])
    assert [camera.eye.tolist() for camera in model.cameras.values()] == [[5, 5, 5]]


@pytest.mark.parametrize("system", ["LOCAL", "Mars", "EPSG:999999", "EPSG:4326"])
@pytest.mark.parametrize("order", [1, -1])
def test_systems_that_cannot_be_related_are_refused_by_name(tmp_path, system, order):
    paths = [survey(tmp_path / "a", square()), survey(tmp_path / "b", square())]
    w.write_metadata(paths[1], system, "5,5,0")
    with pytest.raises(vsg.LoadError, match="cannot be placed beside") as refusal:
        vsg.load(paths[::order])
    assert all(str(name) in str(refusal.value) for name in (system, "EPSG:32632", *paths))


@pytest.mark.parametrize("order", [1, -1])
def test_a_mesh_in_a_system_that_no_file_names_is_refused(tmp_path, order):
    with pytest.raises(vsg.LoadError, match=r"c\.ply: .*EPSG:4978.*names no system"):
        vsg.load([tileset(tmp_path / "b", square()), mesh(tmp_path / "c.ply", square())][::order])


def test_only_a_change_of_grid_needs_pyproj(tmp_path, monkeypatch):
    a, b, c = (survey(tmp_path / name, square(200 * number)) for number, name in enumerate("abc"))
    tiles, on_map = tileset(tmp_path / "d", square()), mesh(tmp_path / "e.ply", square())
    longitude, latitude, height = converted(HERE, "EPSG:4326")
    w.write_metadata(c, f"ENU:{latitude},{longitude}", f"0,0,{height}")
    monkeypatch.setitem(sys.modules, "pyproj", None)
    assert vsg.summarize(vsg.load([a, b, on_map])).extent[1, 0] == 250
    np.testing.assert_allclose(corners_in(vsg.load([c, tiles]).children[1])[0], 0, atol=1e-3)
    with pytest.raises(vsg.LoadError, match=r"EPSG:32632.*EPSG:4978.*needs pyproj.*vsgpy\[geo\]"):
        vsg.load([a, tiles])


def test_a_root_outside_its_system_fails_alone(tmp_path, mock):
    w.write_tile(survey(tmp_path, square()) / "Data/U/U.osgb", positions=np.add(w.SQUARE, (1e9, 0, 0)))
    with vsg.Renderer(64, 64, device=mock) as renderer:
        stats = renderer.render(vsg.load(tmp_path, earth_centred=True)).stats
    assert (stats.triangles, stats.failed_tiles) == (2, 1)


def test_an_empty_list_is_refused():
    with pytest.raises(ValueError, match="empty"):
        vsg.load([])
