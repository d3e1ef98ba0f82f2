"""Real lenses, against OpenCV."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.table_top import ALL, assert_alike, circling, table_top
from tests.shapes import BLUE, RED, ball, box, moved, quad, unlit

SIZE = 160, 120
LENSES = {  # the focal length, the coefficients, and whether it is a fisheye
    "barrel": (130, (-0.2, 0.05, 0.002, -0.003), False),
    "pincushion": (90, (0.2, 0.03, -0.01, 0.01, 0.01), False),
    "rational": (76, (0.5, -2.6, 0.0007, -0.0002, 1.5, 0.38, -2.42, 1.43), False),
    "fisheye": (85, (0.02, -0.01, 0.003, 0), True),
    "round fisheye": (45, (0, 0, 0, 0), True),
}
POSE = np.hstack([np.diag([1.0, -1, -1]), [[0], [0], [2]]])  # from z = 2, looking at the origin


def lens(name, pose=POSE):
    focal, distortion, fisheye = LENSES[name]
    return vsg.Camera.from_opencv(
        [[focal, 0, 81.3], [0, focal * 1.02, 57.8], [0, 0, 1]], pose, distortion, fisheye
    )


def opencv_pixels(camera, points):
    seen = points @ camera.world_to_camera[:3, :3].T + camera.world_to_camera[:3, 3]
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    return project(seen[:, None], np.zeros(3), np.zeros(3), camera.K.copy(), camera.distortion.copy())[0][
        :, 0
    ]


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(*SIZE, 1, (0, 0, 0, 1), vulkan) as renderer:
        yield renderer


@pytest.mark.parametrize("name", LENSES)
def test_the_edge_between_two_huge_triangles_is_where_opencv_has_it(renderer, name):
    camera, turn = lens(name), vsg.rotate(20, (0, 0, 1))
    below, beyond = quad(RED, (-300, -300, 300, 0.5)), quad(BLUE, (-300, 0.5, 300, 300))
    frame = renderer.render(vsg.MatrixTransform(turn, [below, beyond]), camera, ALL)
    along = 2 * np.tan(np.linspace(-1.565, 1.565, 3000))
    edge = np.column_stack([along, np.full(3000, 0.5), np.zeros(3000)]) @ turn[:3, :3].T
    edge = opencv_pixels(camera, edge[np.isfinite(camera.project(edge, SIZE)[:, 0])])
    heights = (frame.world_points() @ turn[:3, :3])[..., 1]
    wrong = np.argwhere((frame.id > 0) & (frame.mask(below) != (heights < 0.5)))[:, ::-1]
    assert all(np.linalg.norm(edge - pixel, axis=1).min() < 0.5 for pixel in wrong)
    assert (
        min(frame.mask(below).mean(), frame.mask(beyond).mean()) > 0.1
        and len(np.unique(frame.id[frame.id > 0])) == 2
    )
    assert np.array_equal(frame.color[..., 0] == 255, frame.mask(below))
    assert np.array_equal(frame.linear[..., 2] == 1, frame.mask(beyond))


@pytest.mark.parametrize("name", LENSES)
def test_depth_is_that_of_each_pixels_own_ray(renderer, name):
    camera, tilt = lens(name), vsg.rotate(-65, (1, 0.2, 0))
    ground, block = (
        vsg.MatrixTransform(tilt, [quad(extent=(-60, -60, 60, 60))]),
        quad(extent=(0, 0, 0.3, 0.3), z=1),
    )
    frame = renderer.render(vsg.Group([ground, block]), camera, ALL[1:4])
    points, on_ground, pixels = frame.world_points(), frame.mask(ground), np.argwhere(frame.id)[:, ::-1]
    assert np.abs(opencv_pixels(camera, points[frame.id > 0]) - pixels).max() < 0.01
    assert np.allclose(camera.project(points[frame.id > 0], SIZE), pixels, atol=1e-4)
    rays = points[on_ground] - camera.eye
    assert (
        np.abs(-camera.eye @ tilt[:3, 2] / (rays @ tilt[:3, 2]) - 1).max() < 1e-3 and on_ground.mean() > 0.3
    )
    assert np.allclose(frame.depth[frame.mask(block)], 1, rtol=1e-3) and np.allclose(
        frame.normal[on_ground], tilt[:3, 2], atol=1e-2
    )
    assert np.allclose(frame.point_at(80, 90), points[90, 80])


@pytest.mark.parametrize("name", ["fisheye", "round fisheye"])
@pytest.mark.parametrize("depth", [1.01, 1.98])
def test_all_between_near_and_far_shows(renderer, name, depth):
    wall = quad(extent=(-60, -60, 60, 60), z=2 - depth)
    free, bounded = (
        renderer.render(wall, each, "id") for each in (lens(name), replace(lens(name), near=1, far=2))
    )
    assert (free.id != bounded.id).mean() < 0.002 and free.id.any()


def test_a_stack_of_opencvs_rows_or_columns_is_taken():
    given, K = np.arange(12).reshape(3, 4) / 100, lens("barrel").K
    for stack in given[:, None], given[..., None]:
        assert np.array_equal(vsg.Cameras.from_opencv(K, POSE, stack, fisheye=True).distortion, given)


def test_a_lens_that_hardly_bends_gives_the_plain_picture(vulkan):
    scene, plain = table_top()[0], circling(1)[0]
    bent = vsg.Camera.from_opencv(plain.intrinsics(SIZE), plain.world_to_camera, (1e-9, 0, 0, 0))
    for background in (0, 0, 0, 0), np.random.default_rng(0).integers(0, 255, (4, 6, 3), np.uint8):
        with vsg.Renderer(*SIZE, 4, background, vulkan, shadows=True) as renderer:
            frames = list(renderer.render_many(scene, [plain, bent, plain], ALL))
        assert_alike(frames[0], frames[1], share=0.04, names=("color", "id", "linear"))
        assert frames[1].camera is bent and np.array_equal(frames[0].color, frames[2].color)


def test_a_wide_lens_shows_no_seams(vulkan):
    room = vsg.StateGroup([moved(ball(vsg.Material(roughness=0.6), 5), z=2)], cull="none")
    with vsg.Renderer(*SIZE, device=vulkan) as renderer:
        frame = renderer.render(room, lens("fisheye"))
    assert (
        max(np.abs(np.diff(frame.color.astype(int), axis=axis)).max() for axis in (0, 1))
        < 8
        < np.ptp(frame.color[..., 0])
    )


def test_each_of_many_cameras_has_its_own_lens(renderer):
    scene, poses = (
        vsg.Group([box((-1, -1, -1), (0.5, 0.5, 0.5)), quad(material=unlit(RED))]),
        circling(3).world_to_camera,
    )
    distortions, K = np.array([(-0.2, 0.05, 0, 0), (0, 0, 0, 0), (0.3, 0, 0.01, 0)]), lens("barrel").K
    cameras = vsg.Cameras.from_opencv(K, poses[:, :3], distortions)
    for frame, camera in zip(renderer.render_views(vsg.Worlds(scene, 3), cameras, ALL), cameras, strict=True):
        assert_alike(frame, renderer.render(scene, camera, ALL), share=0.02, names=("color", "id"))


def test_a_saved_frame_has_its_lens(renderer, tmp_path):
    renderer.render(quad(), lens("fisheye")).save(tmp_path / "frame.npz")
    with np.load(tmp_path / "frame.npz") as saved:
        assert (
            saved["version"] == 2
            and saved["fisheye"]
            and saved["distortion"].tolist() == list(LENSES["fisheye"][1])
        )


def test_mistakes_are_named(renderer):
    K = lens("barrel").K
    with pytest.raises(ValueError, match="folds back inside a picture of 160 x 120"):
        renderer.render(quad(), vsg.Camera.from_opencv(K, POSE, (-0.5, 0, 0, 0)))
    with pytest.raises(ValueError, match="camera 1's distortion folds back"):
        renderer.render_views(quad(), vsg.Cameras.from_opencv(K, POSE, [(0.1, 0, 0, 0), (-0.5, 0, 0, 0)]))
    with pytest.raises(ValueError, match="4 or 5 or 8 coefficients"):
        vsg.Camera.from_opencv(K, POSE, (0.1, 0.2))
    with pytest.raises(ValueError, match=r"thin prism .* not supported"):
        vsg.Camera.from_opencv(K, POSE, np.full(14, 0.01))
    for near_and_far in (0.1, 10), (None, 10), (None, 1.0):
        with pytest.raises(ValueError, match="near and far are given by name"):
            vsg.Camera.from_opencv(K, POSE, *near_and_far)
    with pytest.raises(ValueError, match="a Renderer draws such cameras"):
        vsg.View(quad(), lens("barrel"))
