"""viewerRequestVolume: a tile loads and shows only while the eye is inside it."""

import math

import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import refusal
from tests.io.writers import TRIANGLE, Gltf
from tests.tiles.tile_writers import EQUATOR, columns, save, tile, tileset

NEAR = {"sphere": [0, 0, 0, 10]}
NAMES = "top", "wall", "room", "chair", "a", "b"


def write_contents(folder):
    """The device knows no names, so each triangle has a size that tells its name."""
    for size, name in enumerate(NAMES, 1):
        write(folder / f"{name}.glb", Gltf().show(TRIANGLE * size / 8).glb())


@pytest.fixture(autouse=True)
def _contents(tmp_path):
    write_contents(tmp_path)


@pytest.fixture
def seen(mock):
    """seen(scene, eye): the names of what is drawn."""
    with vsg.Renderer(640, 480, samples=1, device=mock) as renderer:

        def look(scene, eye, target=(0, 0, 0), **options):
            frame = renderer.render(scene, vsg.Camera.look_at(eye, target, (1, 2, 3), **options), ["id"])
            assert frame.stats.failed_tiles == 0
            return sorted(NAMES[round(8 * draw.positions.max()) - 1] for draw in mock.drawn())

        yield look


@pytest.mark.parametrize("refine", ["ADD", "REPLACE"])
@pytest.mark.parametrize("volume", [NEAR, {"box": [0, 0, 5, 3, 4, 0, -4, 3, 0, 0, 0, 5]}])
def test_a_tile_and_those_under_it_show_only_from_inside(tmp_path, seen, refine, volume):
    room = tile("room.glb", [tile("chair.glb")], 99, refine="ADD", viewerRequestVolume=volume)
    root = tile("top.glb", [tile("wall.glb"), room], 99, refine=refine)
    scene = vsg.load(save(tmp_path, root))
    outside, others = (["top", "wall"],) * 2 if refine == "ADD" else (["top"], ["wall"])
    views = [seen(scene, (0, 0, z)) for z in (10.1, 9.9, 10.1)]
    assert views == [outside, ["chair", "room", *others], outside]


def test_a_replaced_tile_stays_until_a_child_can_show(tmp_path, seen):
    above, below = ({"sphere": [0, 0, z, 2]} for z in (5, -5))
    children = [tile("a.glb", viewerRequestVolume=above), tile("b.glb", viewerRequestVolume=below)]
    scene = vsg.load(save(tmp_path, tile("top.glb", children, 99)))
    assert [seen(scene, (0, 0, z)) for z in (9, 5, -5, -9)] == [["top"], ["a"], ["b"], ["top"]]


def test_a_replaced_tile_stays_if_the_child_that_was_entered_fails(tmp_path, mock):
    children = [tile("wall.glb"), tile("gone.glb", viewerRequestVolume=NEAR)]
    scene = vsg.load(save(tmp_path, tile("top.glb", children, 99)))
    with vsg.Renderer(640, 480, samples=1, device=mock) as renderer:
        frame = renderer.render(scene, vsg.Camera.look_at((0, 0, 5), (0, 0, 0)), ["id"])
        assert frame.stats.failed_tiles == 1 and [draw.positions.max() for draw in mock.drawn()] == [1 / 8]


@pytest.mark.parametrize(("siblings", "outside"), [([], ["top"]), (["wall"], ["wall"])])
def test_a_volume_further_down_holds_a_replaced_tile_only_if_nothing_else_shows(
    tmp_path, seen, siblings, outside
):
    write(tmp_path / "inner.json", tileset(tile("room.glb", viewerRequestVolume=NEAR)))
    children = [tile("inner.json"), *(tile(f"{name}.glb") for name in siblings)]
    scene = vsg.load(save(tmp_path, tile("top.glb", children, 99)))
    assert [seen(scene, (0, 0, z)) for z in (11, 9)] == [outside, ["room", *siblings]]


@pytest.mark.parametrize("external", [False, True])
def test_a_root_is_not_read_from_outside_and_its_volume_follows_its_transform(tmp_path, seen, external):
    root = tile("a.glb", viewerRequestVolume=NEAR, transform=columns(vsg.scale(2)))
    (tmp_path / "a.glb").unlink()
    write(tmp_path / "inner.json", tileset(root))
    scene = vsg.load(save(tmp_path, tile("inner.json") if external else root))
    assert vsg.summarize(scene).extent.tolist() == [[-2] * 3, [2] * 3]
    assert seen(scene, (0, 0, 21)) == []
    write_contents(tmp_path)
    assert seen(scene, (0, 0, 19)) == ["a"]


def test_the_volume_itself_need_not_be_in_view(tmp_path, seen):
    scene = vsg.load(save(tmp_path, tile("a.glb", viewerRequestVolume={"sphere": [0, 0, 20, 1]})))
    assert seen(scene, (0, 0, 20), near=5) == ["a"]


def test_a_region(tmp_path, seen):
    angle = math.radians(0.001)
    region, ground = {"region": [-angle, -angle, angle, angle, 0, 50]}, (EQUATOR, 0, 0)
    root = tile("a.glb", viewerRequestVolume=region, transform=columns(vsg.translate(ground)))
    scene = vsg.load(save(tmp_path, root))
    assert [seen(scene, (EQUATOR + height, 0, 0), ground) for height in (49, 51)] == [["a"], []]


def test_a_bad_volume_says_where_it_is(tmp_path):
    assert "root.viewerRequestVolume" in refusal(save(tmp_path, tile(viewerRequestVolume={"sphere": [1]})))
