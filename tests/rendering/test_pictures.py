"""Closed-form answers from a real driver."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import (
    BLACK,
    BLUE,
    FRONT,
    GREEN,
    QUAD_INDICES,
    QUAD_UVS,
    RED,
    WHITE,
    as_bytes,
    corners,
    moved,
    quad,
    rgb,
    unlit,
)
from vsgpy.scene.color import linear_to_srgb


def covered(frame):
    """(left, top, right, bottom) of the pixels that are not black."""
    rows, columns = np.nonzero(frame.color[..., :3].any(axis=2))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_an_empty_scene_is_the_background(vulkan):
    with vsg.Renderer(5, 3, background=(0.2, 0.4, 0.6, 1), device=vulkan) as renderer:
        color = renderer.render(vsg.Group()).color
    assert color.shape == (3, 5, 4) and color.dtype == np.uint8
    assert np.abs(color - [51.0, 102, 153, 255]).max() <= 1


@pytest.mark.parametrize("samples", [1, 4])
def test_up_is_up_and_edges_fall_on_their_pixels(vulkan, samples):
    with vsg.Renderer(128, 64, samples, (0, 0, 0), vulkan) as renderer:
        assert covered(renderer.render(quad(extent=(0.5, 0.25, 1.5, 0.75)), FRONT)) == (80, 8, 112, 24)


def test_perspective_halves_what_is_twice_as_far(renderer):
    camera = vsg.Camera.look_at((0, 0, 2), (0, 0, 0), (0, 1, 0), fov_y=90)
    assert covered(renderer.render(quad(), camera)) == (16, 16, 48, 48)
    assert covered(renderer.render(quad(z=-2), camera)) == (24, 24, 40, 40)


@pytest.mark.parametrize("source", ["material", "vertices", "texture"])
def test_an_unlit_colour_comes_back(renderer, source):
    for color in np.random.default_rng(1).integers(0, 256, (12, 3)) / 255:
        draws = {
            "material": quad(color),
            "vertices": quad(colors=[color] * 4),
            "texture": quad(uvs=QUAD_UVS, material=unlit(texture=vsg.Texture([[color]]))),
        }
        assert np.abs(rgb(renderer.render(draws[source], FRONT), 0, 0) - color * 255).max() <= 1.001


def test_the_nearer_surface_wins_in_either_order(renderer):
    near, far = quad(RED, z=0.001), quad(GREEN)
    for scene in vsg.Group([near, far]), vsg.Group([far, near]):
        assert rgb(renderer.render(scene, FRONT), 0, 0) == as_bytes(RED)


def test_near_and_far_clip(renderer):
    scene = vsg.Group([quad(RED, (-1, -1, 0, 1), z=1), quad(GREEN, (-1, -1, 0, 1)), quad(BLUE, z=-1)])
    frame = renderer.render(scene, vsg.Camera.look_at((0, 0, 2), (0, 0, 0), fov_y=30, near=1.5, far=2.5))
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)) == (as_bytes(GREEN), BLACK)


def test_an_eye_inside_the_scene_sees_both_near_and_far(renderer):
    speck = quad(RED, (-0.001, -0.001, 0, 0.001), z=-0.001)
    scene = vsg.Group([speck, quad(GREEN, (-2000, -2000, 2000, 2000), z=-1000), quad(z=5)])
    frame = renderer.render(scene, vsg.Camera.look_at((0, 0, 0), (0, 0, -1)))
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)) == (as_bytes(RED), as_bytes(GREEN))


def test_backs_are_culled_unless_double_sided_and_mirroring_keeps_the_front(renderer):
    def visible(matrix, **options):
        return (
            renderer.render(vsg.MatrixTransform(matrix, [quad(material=unlit(**options))]), FRONT).color[
                32, 32, 0
            ]
            > 0
        )

    turned = vsg.rotate(180, (0, 1, 0))
    assert not visible(turned) and visible(turned, double_sided=True)
    assert visible(vsg.scale((-1, 1, 1))) and not visible(vsg.scale((1, 1, -1)))


def test_a_texture_has_its_top_left_at_uv_zero(renderer):
    texture = vsg.Texture([[RED, GREEN], [BLUE, WHITE]], filter="nearest")
    frame = renderer.render(quad(uvs=QUAD_UVS, material=unlit(texture=texture)), FRONT)
    seen = [rgb(frame, x, y) for y in (0.5, -0.5) for x in (-0.5, 0.5)]
    assert seen == [as_bytes(color) for color in (RED, GREEN, BLUE, WHITE)]


@pytest.mark.parametrize(
    ("wrap", "colors"), [("repeat", [RED, GREEN]), ("mirror", [GREEN, RED]), ("clamp", [GREEN] * 2)]
)
def test_wrap_modes(renderer, wrap, colors):
    texture = vsg.Texture([[RED, GREEN]], wrap=wrap, filter="nearest")
    frame = renderer.render(quad(uvs=np.add(QUAD_UVS, [1, 0]), material=unlit(texture=texture)), FRONT)
    assert [rgb(frame, x, 0) for x in (-0.5, 0.5)] == [as_bytes(color) for color in colors]


def test_mipmaps_average_in_linear_light(renderer):
    stripes = vsg.Texture(np.tile([1.0, 0, 0, 0], (1024, 256)))
    frame = renderer.render(quad(uvs=QUAD_UVS, material=unlit(texture=stripes)), FRONT)
    assert np.abs(frame.color[..., :3] - linear_to_srgb(0.25) * 255).max() <= 3


def test_blending_is_in_linear_light_and_in_depth_order(renderer):
    scene = vsg.Group([quad((*RED, 0.5), z=2), quad((*GREEN, 0.5), z=1), quad(BLUE)])
    assert (
        np.abs(rgb(renderer.render(scene, FRONT), 0, 0) - linear_to_srgb([0.5, 0.25, 0.25]) * 255).max()
        <= 1.5
    )


def test_a_mask_cuts_holes(renderer):
    texture = vsg.Texture([[(*RED, 0.4), (*RED, 0.6)]], filter="nearest")
    front = quad(z=1, uvs=QUAD_UVS, material=unlit(texture=texture, alpha_mode="mask"))
    frame = renderer.render(vsg.Group([front, quad(BLUE)]), FRONT)
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)) == (as_bytes(BLUE), as_bytes(RED))


def test_a_transparent_background_gives_straight_alpha(renderer):
    renderer.background = (0, 0, 0, 0)
    color = renderer.render(quad((1, 0.6, 0.2), (-1, -1, 1 / 64, 1)), FRONT).color[10].astype(int)
    assert color[40, 3] == 0 and color[31].tolist() == [255, 153, 51, 255]
    assert np.abs(color[32] - [255, 153, 51, 128]).max() <= 2


def test_lines_and_points(renderer):
    y = 1 - 10.5 / 32
    line = vsg.VertexIndexDraw([[-0.5, y, 0], [0.5, y, 0]], topology="lines", material=vsg.Material(GREEN))
    frame = renderer.render(line, FRONT)
    assert covered(frame) == (16, 10, 48, 11) and rgb(frame, 0, y) == as_bytes(GREEN)
    point = vsg.VertexIndexDraw([[0.5, 0.5, 0]], topology="points", material=vsg.Material(point_size=6))
    assert covered(renderer.render(point, FRONT)) == (45, 13, 51, 19)


@pytest.mark.parametrize(
    "matrix", [np.eye(4), vsg.scale((0.5, 2, 3)), vsg.scale((-1, 1, 2)), vsg.scale(1e-4)]
)
@pytest.mark.parametrize("turn", [35, 145])
def test_given_normals_light_a_face_as_its_own_geometry_does(renderer, matrix, turn):
    tilt = vsg.rotate(turn, (1, 2, 0))[:3, :3]
    camera = vsg.Camera.orthographic((0, 0, 10 * matrix[1, 1]), (0, 0, 0), (0, 1, 0), matrix[1, 1])

    def shade(normals):
        draw = vsg.VertexIndexDraw(
            corners() @ tilt.T, QUAD_INDICES, normals, material=vsg.Material(double_sided=True)
        )
        return np.array(rgb(renderer.render(vsg.MatrixTransform(matrix, [draw]), camera), 0, 0))

    flat = shade(None)
    assert flat.min() > 60 and np.abs(shade([tilt[:, 2]] * 4) - flat).max() <= 1


def test_default_lighting_shows_form(renderer):
    def brightness(degrees, axis):
        scene = vsg.MatrixTransform(vsg.rotate(degrees, axis), [quad(material=vsg.Material((0.8, 0.8, 0.8)))])
        return rgb(renderer.render(scene, FRONT), 0, 0)[1]

    assert brightness(-50, (1, 0, 0)) > brightness(50, (1, 0, 0)) + 30
    assert brightness(-50, (0, 1, 0)) > brightness(50, (0, 1, 0)) + 15


@pytest.mark.parametrize("where", ["matrix", "positions"])
def test_a_small_thing_far_from_the_origin_looks_as_it_does_at_it(renderer, where):
    def picture(centre):
        shape = corners() @ vsg.rotate(20, (1, 1, 1))[:3, :3].T * 0.01
        draw = vsg.VertexIndexDraw(shape + centre * (where == "positions"), QUAD_INDICES)
        scene = moved(draw, *centre * (where == "matrix"))
        return renderer.render(
            scene, vsg.Camera.look_at(centre + np.array([0.01, 0, 0.05]), centre)
        ).color.astype(int)

    at_origin = picture(np.zeros(3))
    assert at_origin[..., 0].any()
    assert np.abs(picture(np.array([4_510_731.123, 698_402.456, 4_439_870.789])) - at_origin).max() <= 1


@pytest.mark.parametrize("size", [(200, 50), (50, 200)])
def test_no_camera_frames_the_scene(vulkan, size):
    with vsg.Renderer(*size, background=BLACK, device=vulkan) as renderer:
        left, top, right, bottom = covered(renderer.render(moved(quad(), 100, -30, 7)))
    assert left > 0 and top > 0 and right < size[0] and bottom < size[1]
    assert max((right - left) / size[0], (bottom - top) / size[1]) > 0.8
