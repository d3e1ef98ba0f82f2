import numpy as np
import pytest
import trimesh

import vsgpy as vsg

MAP = np.array([2_683_123.456, 1_247_654.321, 432.1])
SLANT = np.array([1, -2, 2]) / 3
K = np.array([[500, 3, 300.5], [0, 520, 250], [0, 0, 1]])
POSE = vsg.Camera.look_at(MAP, MAP + SLANT, (0, 0, 1)).world_to_camera

# name: (how to make it about a centre, its volume)
SOLIDS = {
    "box": (lambda at: vsg.box((1, 2, 3), at), 6),
    "box with -X up": (lambda at: vsg.box((1, 2, 3), at, up=(-1, 0, 0)), 6),
    "sphere": (lambda at: vsg.sphere(2, at, axis=SLANT), 32 / 3 * np.pi),
    "cylinder": (lambda at: vsg.cylinder(2, 3, at, axis=(0, -1, 0)), 12 * np.pi),
    "prism": (lambda at: vsg.cylinder(1, 3, at, segments=4), 6),
    "cone": (lambda at: vsg.cone(2, start=at - SLANT, end=at + 2 * SLANT), 4 * np.pi),
    "capsule": (lambda at: vsg.capsule(1, 2, at, axis=SLANT), 10 / 3 * np.pi),
    "capsule of no height": (lambda at: vsg.capsule(1, 0, at, segments=45), 4 / 3 * np.pi),
    "arrow": (
        lambda at: vsg.arrow(at, at + 4 * SLANT, radius=0.5, head_radius=1, head_length=1, segments=48),
        (0.75 + 1 / 3) * np.pi,
    ),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_is_closed_wound_outwards_and_the_same_on_a_map(name):
    make, volume = SOLIDS[name]
    near, far = make(np.zeros(3)), make(MAP)
    np.testing.assert_allclose(far.positions - MAP, near.positions, atol=1e-6)
    for draw in near, far:
        places, numbers = np.unique(draw.vertices.local_positions() + 0.0, axis=0, return_inverse=True)
        mesh = trimesh.Trimesh(places, numbers[draw.indices], process=False)
        assert mesh.is_volume and mesh.area_faces.min() > 0
        assert mesh.volume == pytest.approx(volume, rel=0.01)
        agreement = np.einsum("tci,ti->tc", draw.normals[draw.indices], mesh.face_normals)
        assert agreement.min() > (0.7 if name == "prism" else 0.99)
    np.testing.assert_allclose(np.linalg.norm(near.normals, axis=1), 1, atol=1e-6)
    assert near.uvs.min() == 0 and near.uvs.max() == 1


def test_shapes_lie_where_they_are_told_to():
    def span(draw, direction):
        return pytest.approx(
            [(draw.positions @ direction).min(), (draw.positions @ direction).max()], abs=1e-6
        )

    for up in np.eye(3):
        np.testing.assert_allclose(np.ptp(vsg.box((1, 2, 3), up=up).positions, axis=0), (1, 2, 3))
    assert span(vsg.cylinder(0.1, 3), (0, 1, 0)) == [-1.5, 1.5]
    assert span(vsg.capsule(0.5, start=SLANT, end=3 * SLANT), SLANT) == [0.5, 3.5]
    for pointed in vsg.cone(start=SLANT, end=3 * SLANT), vsg.arrow(SLANT, 3 * SLANT):
        assert span(pointed, SLANT) == [1, 3]
        np.testing.assert_allclose(
            pointed.positions[(pointed.positions @ SLANT).argmax()], 3 * SLANT, atol=1e-6
        )


@pytest.mark.parametrize(
    ("options", "top_right"),
    [
        ({}, (2, 0, -1)),
        ({"normal": (0, 0, 1)}, (2, 1, 0)),
        ({"normal": (0, 0, 1), "up": (0, 0, 1)}, (2, 1, 0)),
        ({"normal": (1, 0, 0), "up": (0, 0, 1)}, (0, 2, 1)),
    ],
)
def test_a_plane_faces_along_its_normal_with_its_picture_upright(options, top_right):
    plane = vsg.plane((4, 2), **options)
    np.testing.assert_allclose(plane.positions[(plane.uvs == (1, 0)).all(axis=1)], [top_right], atol=1e-6)
    a, b, c = plane.positions[plane.indices.T]
    np.testing.assert_allclose(np.cross(b - a, c - a) / 8, [options.get("normal", (0, 1, 0))] * 2, atol=1e-6)


def test_the_options_of_a_shape():
    material, places = vsg.Material(), vsg.translate(np.eye(3))
    assert vsg.box().material is None and vsg.box(material=material).material is material
    ball = vsg.sphere(color=(1, 0, 0), instances=places, instance_colors=np.eye(3), name="ball")
    assert (ball.material.color, ball.name, len(ball.instance_colors)) == ((1, 0, 0, 1), "ball", 3)
    assert not ball.annotation and vsg.arrow(annotation=True).annotation
    assert vsg.axes().annotation and not vsg.axes(annotation=False).annotation


def test_axes_are_red_green_and_blue():
    axes = vsg.axes(2, MAP)
    reach = axes.positions - MAP
    np.testing.assert_allclose(reach[reach.argmax(axis=0)], 2 * np.eye(3), atol=1e-6)
    assert axes.colors[reach.argmax(axis=0), :3].argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "camera",
    [
        vsg.Camera.look_at(MAP, MAP + SLANT, fov_y=50, near=0.5),
        vsg.Camera.orthographic(MAP, MAP + SLANT, (0, 0, 1), 3),
        vsg.Camera.from_opencv(K, POSE, near=0.5),
        vsg.Camera.from_opencv(K, POSE, (-0.1, 0.02, 0.002, 0.001), near=0.5),
        vsg.Camera.from_opencv(K, POSE, (0.02, 0, 0, 0), fisheye=True, near=0.5),
    ],
)
def test_a_frustum_runs_round_the_edge_of_the_picture(camera):
    lines = vsg.frustum(camera, (640, 480), 2)
    assert lines.topology == "lines" and lines.annotation and lines.material.line_width == 2
    offsets = lines.positions - camera.eye
    depths = np.linalg.norm(offsets, axis=1) if camera.fisheye else offsets @ SLANT
    assert set(depths.round(5).tolist()) == {0, camera.near or 0, 2}
    pixels = camera.project(lines.positions[depths > 0.1], (640, 480))
    for corner in (-0.5, -0.5), (639.5, -0.5), (639.5, 479.5), (-0.5, 479.5):
        assert np.abs(pixels - corner).max(axis=1).min() < 0.01
    inside = pixels[np.abs((pixels - (319.5, 239.5)) / (320, 240)).max(axis=1).round(4) != 1]
    assert len(inside) == 2 and (inside[:, 1] < 100).all()  # the mark at the top


def test_a_frustum_takes_an_aspect_and_stops_at_the_far_plane_or_at_the_reach_of_a_lens():
    camera = vsg.Camera.look_at((0, 0, 0), (0, 0, -1), fov_y=90, far=5)
    np.testing.assert_allclose(np.ptp(vsg.frustum(camera, 2).positions, axis=0), (20, 10, 5), atol=1e-5)
    folding = vsg.Camera.from_opencv(K, np.eye(4), (-0.9, 0, 0.01, 0.01))
    assert np.abs(vsg.frustum(folding, (640, 480)).positions).max() == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: vsg.box((1, 0, 1)), "size must be positive"),
        (lambda: vsg.box((1, 1)), "size must be one number or 3"),
        (lambda: vsg.box(up=SLANT), "up must lie along"),
        (lambda: vsg.sphere(np.nan), "radius must be positive"),
        (lambda: vsg.sphere("1"), "radius must hold real numbers"),
        (lambda: vsg.sphere(segments=10**9), "segments must be a whole number from 3 to 1024"),
        (lambda: vsg.sphere(center=(0, np.inf, 0)), r"center\[1\] is not a finite"),
        (lambda: vsg.cylinder(1, -1), "height must be positive"),
        (lambda: vsg.cylinder(axis=(0, 0, 0)), "axis must not be zero"),
        (lambda: vsg.cone(start=MAP), "give both start and end"),
        (lambda: vsg.capsule(1, 2, start=MAP, end=SLANT), "no height"),
        (lambda: vsg.arrow(MAP, MAP), "start and end must differ"),
        (lambda: vsg.arrow(head_length=2), "head_length must be less"),
        (lambda: vsg.arrow(radius=0.2, head_radius=0.1), "head_radius must be more"),
        (lambda: vsg.axes(0), "length must be positive"),
        (lambda: vsg.plane(color=(1, 1, 1), material=vsg.Material()), "not both"),
        (lambda: vsg.plane(colour=(1, 1, 1)), "no argument named 'colour'"),
        (lambda: vsg.frustum(vsg.Camera.from_opencv(K, POSE), 1.5), r"\(width, height\)"),
        (lambda: vsg.frustum(K), "must be a Camera"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
