"""Depth, normal and id, against closed forms and an independent ray cast."""

import io
import itertools
import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image

import vsgpy as vsg
from tests.raycast import agreement
from tests.shapes import BLUE, FRONT, QUAD_INDICES, QUAD_UVS, RED, corners, moved, quad, unlit

ALL = ("color", "depth", "normal", "id")
K = np.array([[70.0, 9, 25.3], [0, 90, 40.6], [0, 0, 1]])
POSE = vsg.translate((0.1, -0.2, 4)) @ vsg.rotate(170, (1, 0.1, 0.2))
CAMERAS = {
    "perspective": vsg.Camera.look_at((1, 2, 4), (0, 0, 0)),
    "orthographic": vsg.Camera.orthographic((1, 2, 4), (0, 0, 0), (0, 1, 0), 3),
    "opencv": vsg.Camera.from_opencv(K, POSE),
}


@pytest.mark.parametrize("tilt", [0, 50])
@pytest.mark.parametrize("lens", CAMERAS)
def test_depth_and_normal_of_a_plane(renderer, lens, tilt):
    camera, matrix = CAMERAS[lens], vsg.rotate(tilt, (1, 0, 0))
    frame = renderer.render(vsg.MatrixTransform(matrix, [quad()]), camera, ALL)
    normal, pixels = matrix[:3, 2], np.stack(np.meshgrid(range(64), range(64)), axis=-1)
    start, step = (camera.unproject(pixels, np.full((64, 64), depth), (64, 64)) @ normal for depth in (0, 1))
    hit = frame.depth > 0
    assert hit.sum() > 150 and np.array_equal(hit, frame.id > 0)
    # The shader undoes the snapping of corners to first order. What is left grows with the grid's step.
    tolerance = 1e-5 * 2 ** max(8 - renderer.device.info.limits.subpixel_bits, 0)
    np.testing.assert_allclose(frame.depth[hit], (start / (start - step))[hit], rtol=tolerance)
    assert np.abs(frame.normal[hit] - normal).max() < 1e-3 and not frame.normal[~hit].any()
    points = frame.world_points()
    assert np.abs(points[hit] @ normal).max() < 2 * tolerance and np.isnan(points[~hit]).all()


def test_an_opencv_camera_puts_edges_where_opencv_would(renderer):
    camera = CAMERAS["opencv"]
    seen = (corners() @ POSE[:3, :3].T + POSE[:3, 3]) @ K.T
    outline = seen[:, :2] / seen[:, 2:]
    np.testing.assert_allclose(camera.project(corners(), (64, 64)), outline)
    np.testing.assert_allclose(camera.world_to_camera, POSE, atol=1e-12)
    pixels = np.stack(np.meshgrid(range(64), range(64)), axis=-1)[..., None, :] - outline
    edges = np.roll(outline, -1, axis=0) - outline
    distance = (
        (pixels[..., 0] * edges[:, 1] - pixels[..., 1] * edges[:, 0]) / np.linalg.norm(edges, axis=1)
    ).min(axis=-1)
    hit = renderer.render(quad(), camera, ["id"]).id > 0
    margin = max(0.01, 2.0**-renderer.device.info.limits.subpixel_bits)  # corners snap to this grid
    assert hit[distance > margin].all() and not hit[distance < -margin].any() and hit.sum() > 500


def test_intrinsics_and_pose_remake_a_camera(renderer):
    first = renderer.render(quad(), CAMERAS["perspective"], ALL)
    again = vsg.Camera.from_opencv(first.intrinsics, first.camera.world_to_camera)
    assert np.array_equal(renderer.render(quad(), again).color, first.color)
    assert np.isnan(again.project([2, 4, 8], (64, 64))).all()


@pytest.mark.parametrize(
    ("lens", "pose", "name"),
    [
        (np.zeros((3, 3)), POSE, "K"),
        (K.T, POSE, "K"),
        (K * np.nan, POSE, "K"),
        (K, vsg.scale((1, 1, 0)), "world_to_camera"),
    ],
)
def test_bad_opencv_cameras_are_named(lens, pose, name):
    with pytest.raises(ValueError, match=name):
        vsg.Camera.from_opencv(lens, pose)


@pytest.mark.parametrize("direction", [(0, 1, 0), (0, -1, 0), (1, 0, 0), (3, 1, -2)])
def test_framing_a_node_from_a_direction(direction):
    box = moved(vsg.from_trimesh(trimesh.creation.box((1, 2, 5))), 7, 8, 9)
    camera = vsg.Camera.framing(box, direction, aspect=2)
    np.testing.assert_allclose(camera.rotation[2], direction / np.linalg.norm(direction))
    pixels = camera.project(list(itertools.product(*vsg.summarize(box).bounds.T)), (200, 100))
    assert 0.9 < np.abs(pixels / [100, 50] - 1).max() < 1


def test_edges_take_only_the_values_of_real_surfaces(renderer):
    front = vsg.MatrixTransform(vsg.rotate(25, (0, 0, 1)), [quad(RED, (-0.5, -0.5, 0.5, 0.5), z=3)])
    frame = renderer.render(vsg.Group([front, quad(BLUE)]), FRONT, ALL)
    assert len(np.unique(frame.color[..., 0])) > 2 and len(np.unique(frame.id)) == 2
    np.testing.assert_allclose(frame.depth, np.where(frame.mask(front), 7, 10), rtol=1e-6)


@pytest.mark.parametrize("mode", ["mask", "blend"])
def test_holes_are_holes_in_every_output(renderer, mode):
    texture = vsg.Texture([[(*RED, 0.4), (*RED, 0.6)]], filter="nearest")
    front = quad(z=1, uvs=QUAD_UVS, normals=[[0, 1, 0]] * 4, material=unlit(texture=texture, alpha_mode=mode))
    frame = renderer.render(vsg.Group([front, quad(BLUE)]), FRONT, ALL)
    assert frame.depth[9, [16, 48]] == pytest.approx([10, 9]) and frame.mask(front)[9, [16, 48]].tolist() == [
        False,
        True,
    ]
    np.testing.assert_allclose(frame.normal[9, [16, 48]], [[0, 0, 1], [0, 1, 0]], atol=1e-6)


def test_points_and_lines_have_depth(renderer):
    point = vsg.VertexIndexDraw([[0.5, 0.5, 2]], topology="points")
    line = vsg.VertexIndexDraw([[-1, -0.51, 4], [1, -0.51, 4]], topology="lines")
    frame = renderer.render(vsg.Group([point, line]), FRONT, ALL)
    assert frame.depth[frame.mask(point)] == pytest.approx([8] * 9) and frame.depth[48, 20] == pytest.approx(
        6
    )


@pytest.mark.parametrize(
    "outputs", [names for size in (1, 2, 3) for names in itertools.combinations(ALL, size)]
)
def test_only_what_is_asked_for_is_drawn_and_it_is_the_same(renderer, outputs):
    scene = quad()
    whole, part = (renderer.render(scene, CAMERAS["opencv"], names) for names in (ALL, outputs))
    for name in ALL:
        assert np.array_equal(getattr(part, name), getattr(whole, name) if name in outputs else None)
    assert part.stats.draw_calls == ("color" in outputs) + (outputs != ("color",))


def test_every_output_on_every_mock_profile():
    for profile in "discrete", "integrated", "apple", "minimal":
        with vsg.MockDevice(profile) as device, vsg.Renderer(8, 8, device=device) as renderer:
            frames = list(renderer.render_many(quad(), [FRONT] * 5, ALL))
            assert len(device.drawn()) == 1 and not frames[-1].depth.any() and frames[-1].color.any()


def test_unknown_and_missing_outputs_are_named(renderer):
    for outputs in ["colour"], []:
        with pytest.raises(ValueError, match="outputs"):
            renderer.render(quad(), outputs=outputs)
    with pytest.raises(ValueError, match='put "id" in the outputs'):
        renderer.render(quad()).mask(quad())
    empty = renderer.render(vsg.Group(), outputs=ALL)
    assert not (empty.depth.any() or empty.normal.any() or empty.id.any() or empty.mask(quad()).any())


def test_masks_labels_and_picking_tell_paths_apart_and_outlive_edits(renderer):
    shared = vsg.Group([quad(extent=(-0.5, -0.5, 0, 0.5))])
    left, right = moved(shared, -0.5), moved(shared, 0.5)
    scene = vsg.Group([left, right])
    frame = renderer.render(scene, FRONT, ALL)
    scene.clear()
    shared.add(quad())
    renderer.render(shared, FRONT, ALL)

    assert frame.mask(left)[16:48, :16].all() and frame.mask(left).sum() == 512
    assert np.array_equal(frame.mask(shared), frame.mask(left) | frame.mask(right))
    assert not frame.mask(shared.children[1]).any()
    assert frame.labels({scene: 5, right: 7}, background=-1)[32, [8, 24, 40]].tolist() == [5, -1, 7]
    assert frame.path_at(40, 32) == (scene, right, shared, shared.children[0])
    assert (
        frame.node_at(8, 32) is shared.children[0] and frame.node_at(24, 32) is frame.point_at(24, 32) is None
    )
    np.testing.assert_allclose(frame.point_at(40, 16), [8.5 / 32, 15.5 / 32, 0], atol=1e-5)
    with pytest.raises(ValueError, match="within 64x64"):
        frame.node_at(-1, 0)


def test_a_node_keeps_its_id_while_it_stays(renderer):
    draw = quad(extent=(-0.1, -0.1, 0.1, 0.1), instances=vsg.translate([[0, 0.5, 0], [0, -0.5, 0]]))
    state, other = vsg.StateGroup([draw]), moved(quad(), 50)
    scene = vsg.Group([other, moved(state, -0.5), moved(state, 0.5)])

    def ids(root=scene):
        return renderer.render(root, FRONT, ["id"]).id[16::32, 16::32].tolist()

    first = ids()
    assert len(set(np.ravel(first)) - {0}) == 4
    scene.remove(other)
    draw.material = unlit(RED)
    assert ids() == first
    state.cull = "none"
    assert ids() == first and ids(vsg.Group(scene.children[::-1])) == first
    scene.add(cover := quad(z=1))
    assert ids()[0][0] not in np.ravel(first)
    scene.remove(cover)
    assert ids() == first


def test_a_small_thing_at_earth_centred_coordinates_has_the_same_pixels_and_depth(renderer):
    def frame(centre):
        draw = vsg.VertexIndexDraw(
            corners() @ vsg.rotate(20, (1, 1, 1))[:3, :3].T * 0.01 + centre, QUAD_INDICES
        )
        return renderer.render(draw, vsg.Camera.look_at(centre + np.array([0, 0.03, 0.04]), centre), ALL)

    centre = np.array([4_510_731.123, 698_402.456, 4_439_870.789])
    near, far = frame(np.zeros(3)), frame(centre)
    assert np.array_equal(near.id > 0, far.id > 0)
    np.testing.assert_allclose(far.depth, near.depth, rtol=1e-5)
    np.testing.assert_allclose(far.point_at(32, 32) - centre, near.point_at(32, 32), atol=1e-6)


def test_depth_and_ids_agree_with_a_ray_cast(renderer):
    meshes = [
        trimesh.creation.torus(1, 0.3, 24, 12),
        trimesh.creation.icosphere(2, 0.85),
        trimesh.creation.box((3, 0.3, 1)),
    ]
    assert agreement(renderer, meshes, [vsg.from_trimesh(mesh) for mesh in meshes], CAMERAS["opencv"]) > 0.995


def test_saving(renderer, tmp_path):
    frame = renderer.render(quad(RED, (-1, -1, 0, 1), z=8.766), FRONT, ALL)
    frame.save(tmp_path / "a.png")
    frame.save(tmp_path / "a.npz")
    frame.save_depth(tmp_path / "depth.png")
    for source in tmp_path / "a.png", io.BytesIO(frame._repr_png_()):
        with Image.open(source) as picture:
            assert np.array_equal(picture, frame.color)
    with Image.open(tmp_path / "depth.png") as picture:
        assert (
            np.asarray(picture)[0, [0, 63]].tolist() == [1234, 0] and picture.info["depth_scale"] == "1000.0"
        )
    with np.load(tmp_path / "a.npz") as saved:
        assert (
            all(np.array_equal(saved[name], getattr(frame, name)) for name in ALL) and saved["version"] == 1
        )
    for scale in 1e5, 0.1:
        with pytest.raises(ValueError, match="do not fit"):
            frame.save_depth(tmp_path / "lost.png", scale)
    assert not (tmp_path / "lost.png").exists()
    assert np.array_equal(pickle.loads(pickle.dumps(frame)).depth, frame.depth)
    for name in ALL:
        assert renderer.render(quad(), FRONT, [name])._repr_png_().startswith(b"\x89PNG")


def test_a_fitted_near_keeps_a_close_object_in_a_scene_the_size_of_the_earth(renderer):
    place = np.array([0, 0, 6.4e6])
    near, behind = quad(RED, (-0.01, -0.01, 0.01, 0.01)), quad(BLUE, z=-0.001)
    far_side = quad(extent=(-6e6, -6e6, 6e6, 6e6), z=-6.4e6)
    scene = vsg.Group([moved(near, *place), moved(behind, *place), far_side])
    frame = renderer.render(scene, vsg.Camera.look_at(np.add(place, (0, 0, 0.05)), place), ALL)
    assert (frame.node_at(32, 32), frame.node_at(1, 1)) == (near, behind)
    assert frame.depth[32, 32] == pytest.approx(0.05, rel=1e-5)


@pytest.mark.parametrize("kind", [np.uint8, np.float16])
def test_near_and_far_may_be_narrow_numpy_scalars(renderer, kind):
    camera = vsg.Camera.look_at((0, 0, 251), (0, 0, 0), near=kind(250), far=kind(255))
    depth = renderer.render(quad(extent=(-99, -99, 99, 99)), camera, ["depth"]).depth
    assert depth[32, 32] == pytest.approx(251)
    assert camera.projection((64, 64), camera.near, camera.far)[2, 3] == 250 * 255 / 5


def test_normals_survive_a_great_stretch(renderer):
    stretched = vsg.MatrixTransform(vsg.scale((1, 1, 1e6)), [quad(normals=[[0, 0, 1]] * 4)])
    normal = renderer.render(stretched, CAMERAS["perspective"], ["normal"]).normal[32, 32]
    assert normal == pytest.approx([0, 0, 1], abs=1e-4)
