import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.cli.test_render import FRONT, box_of, files, model, pixels, render  # noqa: F401
from vsgpy.cli.drafting import DraftingOptions, _given_plane
from vsgpy.io.geo.georeference import ON_THE_GLOBE

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture
def cube(request):
    scene = request.getfixturevalue("model")
    scene.clear()
    scene.add(vsg.from_trimesh(trimesh.creation.box((2, 2, 2))))


@pytest.mark.parametrize(
    ("planes", "box"),
    [
        (["y=0.2"], (15, 19, 25, 25)),
        (["X = -0.4:below"], (18, 15, 25, 25)),
        (["x=0", "y=0:below"], (15, 15, 20, 20)),
        (["0.4,9,9:3,0,0"], (15, 15, 22, 25)),
        (["-0.4,0,0:-x"], (18, 15, 25, 25)),
        (["7,0.2,7:below"], (15, 15, 25, 19)),
    ],
)
def test_the_side_that_goes(planes, box):
    render("--id", "id.png", *FRONT, *(word for plane in planes for word in ("--clip", plane)))
    assert box_of(pixels("id.png")) == box


def test_a_cut_solid_is_capped(cube):
    render("--depth", "d.png", "--depth-scale", 1000, *FRONT, "--clip", "z=0.25")
    assert pixels("d.png")[20, 20] == 3750


def test_a_plane_on_the_globe():
    survey = vsg.Model()
    survey.georeference, survey.up = ON_THE_GLOBE, (1, 0, 0)
    DraftingOptions((_given_plane("latitude 0, longitude 0, height 3 m (WGS 84):above"),), None).apply_to(
        survey
    )
    (plane,) = survey.clip_planes
    np.testing.assert_allclose([plane.point, plane.normal], [(6_378_140, 0, 0), (1, 0, 0)], atol=1e-6)


def test_the_ground_is_not_cut(cube):
    view = "--direction", "top", "--height", 8, "--background", "transparent"
    render("-o", "a.png", "--id", "id.png", *view, "--ground", "--clip", "y=0:below")
    assert (pixels("a.png")[..., 3][pixels("id.png") == 0] > 30).sum() > 20


def test_cutting_everything_away_is_a_warning():
    assert "Check --clip" in render("-o", "a.png", "--clip", "z=-1").stderr


def test_edges_follow_creases_over_the_angle(cube):
    dark = []
    for edges in (), ("--edges", 100), ("--edges",):
        render("-o", "a.png", "--size", "80x80", "--background", "white", *edges)
        dark.append((pixels("a.png")[..., 0] < 50).sum())
    assert dark[0] == dark[1] == 0 and dark[2] > 50


@pytest.mark.parametrize(
    "options",
    [
        *(f"--clip {plane}" for plane in ("z", "w=1", "z=nan", "z=1,2", "z=1:left", "1,2,3", "1,2,3:0,0,0")),
        "--clip z=1 " * 7,
        "--edges 200",
    ],
)
def test_wrong_usage(options):
    render("-o", "a.png", *options.split(), status=2)
    assert not files()
