"""Several paths, map coordinates and strays on the command line."""

import numpy as np
import pytest
from PIL import Image

from tests.cli.running import run
from tests.files import write
from tests.geo.places import HERE, converted, mesh, square, survey, tileset


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def depths(*arguments):
    result = run("render", *arguments, "-o", "out.npz", "--size", "33x33", "--samples", 1)
    with np.load("out.npz") as arrays:
        return arrays["depth"], result.stderr


def as_printed(point):
    longitude, latitude, height = converted(point, "EPSG:4326")
    return {
        "map": "x {:.3f}, y {:.3f}, z {:.3f} (EPSG:32632)".format(*point),
        "map numbers": "{},{},{}".format(*point),
        "globe": f"latitude {latitude:.8f}, longitude {longitude:.8f}, height {height:.3f} m (WGS 84)",
        "globe numbers": f"{latitude},{longitude},{height}",
        "own": "{},{},{}".format(*(point - HERE)),
        "short": "x {} y {} z {}".format(*point),
    }


@pytest.mark.parametrize(
    ("order", "form"),
    [(1, form) for form in ("map", "map numbers", "globe", "own", "short")]
    + [(-1, form) for form in ("map", "globe", "globe numbers")],
)
def test_a_camera_is_placed_by_what_a_click_prints(tmp_path, order, form):
    paths = [survey(tmp_path / "a", square()), tileset(tmp_path / "b", square(200))][::order]
    on_mesh = square(400, up=9).mean(axis=0)
    eye, target = as_printed(on_mesh + np.array([0, 0, 30]))[form], as_printed(on_mesh)[form]
    depth, warnings = depths(
        *paths, mesh(tmp_path / "c.ply", square(400, up=9)), "--eye", eye, "--target", target
    )
    assert depth[16, 16] == pytest.approx(30, abs=0.01) and not warnings


def test_a_latitude_needs_a_model_that_is_on_the_earth(tmp_path):
    arguments = "--eye", as_printed(HERE)["globe"], "-o", "out.png"
    assert (
        "where on the Earth" in run("render", mesh(tmp_path / "c.ply", square()), *arguments, status=1).stderr
    )


@pytest.mark.parametrize(
    "outputs",
    [("-o", "a.png"), ("-o", "a.png", "--background", "transparent"), ("--id", "a.png"), ("-o", "a.npz")],
)
def test_a_picture_that_shows_nothing_is_a_warning(tmp_path, outputs):
    arguments = "render", survey(tmp_path / "a", square()), *outputs, "--size", "16x16", "--eye", "25,25,5"
    (warning,) = run(*arguments, "--target", "25,25,99").stderr.splitlines()
    assert "shows nothing" in warning and '25,25,0, or "x 700025.000, y 5300025.000, z 400.000' in warning
    assert not run(*arguments, "--target", "25,25,0").stderr  # one flat colour, but not the background


@pytest.fixture
def cloud(tmp_path):
    points = np.vstack([np.random.default_rng(0).uniform(-1, 1, (3000, 3)), (1000, 0, 0), (-900, 5, 5)])
    return write(tmp_path / "in/cloud.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in points).encode())


@pytest.mark.parametrize("options", [(), ("--direction", "top", "--orthographic")])
def test_render_frames_the_bulk_and_info_gives_the_true_bounds(cloud, options):
    assert (depths(cloud, *options)[0] > 0).mean() > 0.3
    assert "bounds max  1000 " in run("info", cloud).stdout


def test_the_depths_of_a_turntable_have_room_for_strays(cloud):
    run("render", cloud, "--direction", "front", "--turntable", 4, "--size", "200x200", "--depth", "d.png")
    with Image.open("d_001.png") as picture:
        assert float(picture.info["depth_scale"]) == 10


def test_batch_frames_the_bulk(cloud):
    run(
        "batch",
        cloud.parent,
        "-o",
        "out",
        "--views",
        1,
        "--size",
        "33x33",
        "--workers",
        1,
        "--background",
        "transparent",
    )
    (picture,) = cloud.parents[1].glob("out/**/*.png")
    assert (np.array(Image.open(picture))[..., 3] > 0).mean() > 0.3
