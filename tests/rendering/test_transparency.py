"""Blended surfaces give the back-to-front blend, whatever their order."""

from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.glsl import flat_shader
from tests.rendering.reference_scenes import ball
from tests.shapes import BLUE, FRONT, GREEN, QUAD_INDICES, QUAD_UVS, RED, corners, moved, quad, rgb, unlit
from vsgpy.gpu.mock import PROFILES
from vsgpy.gpu.types import Rect
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear

SIZE = 64
SAMPLE_POSITIONS = {1: [(8, 8)], 4: [(6, 2), (14, 6), (2, 10), (10, 14)]}  # in sixteenths, as Vulkan has them
NEAR = 0.005  # pixels
EYE = vsg.Camera.look_at((0, 0, 0), (0, 0, -1), fov_y=50)


@pytest.fixture(params=[1, 4])
def renderer(vulkan, request):
    with vsg.Renderer(SIZE, SIZE, request.param, (0, 0, 0, 1), vulkan) as renderer:
        yield renderer


def glass(color, alpha=0.5):
    return unlit((*color, alpha), double_sided=True)


def over(layers, background=(0, 0, 0)):
    """sRGB bytes, from sRGB colours with alpha, farthest first."""
    light = np.array(background, float)
    for *color, alpha in layers:
        light = srgb_to_linear(color) * alpha + light * (1 - alpha)
    return linear_to_srgb(light) * 255


def random_triangles(random, count):
    """Their corners are on whole quarter pixels, which no rasteriser rounds. Colours are bytes, as vertices' are."""
    pixels = random.integers(0, 4 * SIZE, (count, 3, 2)) / 4
    colors = random.integers(0, 256, (count, 4))
    return pixels, random.uniform(3, 6, (count, 3)), colors


def sorted_blend(camera, pixels, depths, colors, samples, opaque_margin):
    """The picture, a mask of the pixels that are beyond doubt, and the most layers at a sample.

    In doubt are those in which a sample lies on an edge, or NEAR a crossing; or within
    `opaque_margin` pixels of one with an opaque triangle.
    """
    grid = np.stack(np.meshgrid(np.arange(SIZE), np.arange(SIZE)), axis=-1)
    places = (grid[:, :, None] + np.array(SAMPLE_POSITIONS[samples]) / 16).reshape(-1, 2)
    to_weights = np.linalg.inv(np.concatenate([pixels, np.ones((len(pixels), 3, 1))], axis=2))
    weights = np.einsum("pi,tij->tpj", np.c_[places, np.ones(len(places))], to_weights)
    at_corners = -depths if camera.is_orthographic else 1 / depths
    nearness = np.einsum("tpj,tj->tp", weights, at_corners)
    slopes = np.abs(np.einsum("tij,tj->ti", to_weights[:, :2], at_corners)).sum(axis=1)
    nearness[weights.min(axis=2) <= 0] = -np.inf
    order = np.argsort(nearness, axis=0)
    light, linear = np.zeros((len(places), 3)), srgb_to_linear(colors[:, :3] / 255)
    for layer, near in zip(order, np.take_along_axis(nearness, order, axis=0), strict=True):
        alpha = (colors[layer, 3] / 255 * np.isfinite(near))[:, None]
        light = linear[layer] * alpha + light * (1 - alpha)
    with np.errstate(invalid="ignore"):
        gaps = np.diff(np.sort(nearness, axis=0), axis=0)
        margins = np.where(colors[:, 3] == 255, opaque_margin, NEAR)
        slack = np.maximum(margins[order[1:]], margins[order[:-1]]) * (slopes[order[1:]] + slopes[order[:-1]])
        crossing = (gaps < slack).any(axis=0)
    unsure = crossing | (np.abs(weights.min(axis=2)) < 1e-6).any(axis=0)
    picture = linear_to_srgb(light.reshape(SIZE, SIZE, samples, 3).mean(axis=2)) * 255
    return picture, ~unsure.reshape(SIZE, SIZE, samples).any(axis=2), np.isfinite(nearness).sum(axis=0).max()


def worst_error(renderer, camera, pixels, depths, colors, opaque_margin=NEAR):
    points, groups = (
        camera.unproject(pixels - 0.5, depths, (SIZE, SIZE)),
        np.split(np.arange(40), [3, 4, 5, 23]),
    )
    draws = [  # meshes of one triangle, and of many
        vsg.VertexIndexDraw(points[ids].reshape(-1, 3), colors=colors[ids].repeat(3, 0).astype(np.uint8))
        for ids in groups
    ]
    picture = renderer.render(vsg.StateGroup(draws, material=unlit(double_sided=True)), camera).color
    samples = renderer.framebuffer.pass_spec.samples
    expected, sure, layers = sorted_blend(camera, pixels, depths, colors, samples, opaque_margin)
    assert layers >= 8 and sure.mean() > (0.9 if opaque_margin == NEAR else 0.6)
    return np.abs(picture[..., :3] - expected)[sure].max()


def takes_depth_at_each_sample(renderer):
    """Whether the driver itself does. One that does not misplaces, within a pixel, where opaque surfaces meet."""
    pixels, depths, colors = random_triangles(np.random.default_rng(0), 40)
    return worst_error(renderer, EYE, pixels, depths, colors | (0, 0, 0, 255)) <= 2


@pytest.mark.parametrize("camera", [EYE, vsg.Camera.orthographic((0, 0, 0), (0, 0, -1), (0, 1, 0), 4)])
@pytest.mark.parametrize("seed", range(4))
def test_random_triangles_give_a_sorted_blend_at_every_pixel(renderer, camera, seed):
    pixels, depths, colors = random_triangles(np.random.default_rng(seed), 40)
    assert worst_error(renderer, camera, pixels, depths, np.minimum(colors, (255, 255, 255, 254))) <= 2
    colors[:3, 3] = 255  # these are drawn as opaque, and cut through the rest
    margin = NEAR if takes_depth_at_each_sample(renderer) else 1
    assert worst_error(renderer, camera, pixels, depths, colors, margin) <= 2


def test_sheets_that_cross(renderer):
    leaning = [corners() + corners()[:, :1] * (0, 0, side) for side in (-1, 1)]
    sheets = [
        vsg.VertexIndexDraw(points, QUAD_INDICES, material=glass(c))
        for points, c in zip(leaning, (RED, BLUE), strict=True)
    ]
    for order in sheets, sheets[::-1]:
        frame = renderer.render(vsg.Group(order), FRONT)
        assert rgb(frame, -0.5, 0.1) == pytest.approx((188, 0, 137), abs=1)
        assert rgb(frame, 0.5, 0.1) == pytest.approx((137, 0, 188), abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_double_sided_ball_in_any_order_of_triangles(renderer, seed):
    source = ball(radius=0.9)
    triangles = source.positions[np.random.default_rng(seed).permutation(source.indices)]
    colors = np.where(triangles.mean(axis=1)[:, 2:] > 0, RED, BLUE).repeat(3, axis=0)
    draw = vsg.VertexIndexDraw(triangles.reshape(-1, 3), colors=colors, material=glass((1, 1, 1), 0.8))
    assert np.abs(renderer.render(draw, FRONT).color[16:48, 16:48, :3] - np.array([231, 0, 111])).max() <= 1


@pytest.mark.parametrize(("mode", "corner_alpha"), [("blend", 255), ("auto", 254), ("blend", 0)])
def test_opaque_texels_of_a_blended_material_hide_what_is_behind(renderer, mode, corner_alpha):
    texels = np.full((8, 8, 4), 255, np.uint8)
    texels[0, 0, 3] = corner_alpha
    sheets = [corners(z=-z) for z in range(50)]  # more than a list holds, the nearest first
    draw = vsg.VertexIndexDraw(
        np.concatenate(sheets),
        np.add.outer(4 * np.arange(50), QUAD_INDICES).reshape(-1, 3),
        uvs=np.tile(QUAD_UVS, (50, 1)),
        colors=[GREEN] * 4 + [RED] * 196,
        material=unlit(texture=vsg.Texture(texels), alpha_mode=mode),
    )
    assert (renderer.render(draw, FRONT).color[16:48, 16:48] == (0, 255, 0, 255)).all()


def test_vertex_alpha_blends_by_default_and_follows_edits(renderer):
    front = quad(z=1, colors=[(*RED, 0.5)] * 4)
    scene = vsg.Group([front, quad(BLUE)])
    assert rgb(renderer.render(scene, FRONT), 0, 0.2) == pytest.approx((188, 0, 187), abs=1)
    front.update(0, colors=[RED] * 4)
    frame = renderer.render(scene, FRONT)
    assert (rgb(frame, 0, 0.2), frame.stats.draw_calls) == ((255, 0, 0), 2)
    front.update(0, colors=[(*RED, 0)] * 4)
    assert rgb(renderer.render(scene, FRONT), 0, 0.2) == (0, 0, 255)
    front.material.alpha_mode = "opaque"
    assert rgb(renderer.render(scene, FRONT), 0, 0.2) == (255, 0, 0)


def test_of_coplanar_surfaces_the_later_in_the_scene_is_on_top(renderer):
    tilt = vsg.rotate(40 if takes_depth_at_each_sample(renderer) else 0, (1, 0.5, 0))
    red, blue = quad(material=glass(RED)), quad(material=glass(BLUE))
    scene = vsg.MatrixTransform(tilt, [red, quad(GREEN), blue])
    middle = np.s_[24:40, 24:40, :3]
    expected = over([(*RED, 0.5), (*BLUE, 0.5)], GREEN)
    assert np.abs(renderer.render(scene, FRONT).color[middle] - expected).max() <= 1
    scene.remove(red)
    scene.add(red)
    assert np.abs(renderer.render(scene, FRONT).color[middle] - expected[::-1]).max() <= 1


@pytest.mark.parametrize("eye", [(0, 0, 4), (1, -2, 3), (-3, 1, 1.5), (300, 200, 500)])
@pytest.mark.parametrize("in_one_mesh", [False, True])
def test_coplanar_surfaces_with_different_corners_do_not_fight(renderer, eye, in_one_mesh):
    shapes = [
        corners() * 0.93 + (0.2, 0.1, 0),
        corners() @ vsg.rotate(25, (0, 0, 1))[:3, :3],
        corners() * 1.3,
    ]
    layers = [(*RED, 0.7), (*BLUE, 0.7), (*GREEN, 0.3)]
    draws = [
        vsg.VertexIndexDraw(points[np.ravel(QUAD_INDICES)], colors=[color] * 6, material=unlit())
        for points, color in zip(shapes, layers, strict=True)
    ]
    if in_one_mesh:
        points = np.concatenate([draw.positions for draw in draws])
        draws = [vsg.VertexIndexDraw(points, colors=np.repeat(layers, 6, axis=0), material=unlit())]
    narrow = np.degrees(0.35 / np.linalg.norm(eye))
    for camera in (
        vsg.Camera.look_at(eye, (0, 0, 0), fov_y=narrow),
        vsg.Camera.orthographic(eye, (0, 0, 0), (0, 1, 0), 0.35),
    ):
        assert np.abs(renderer.render(vsg.Group(draws), camera).color[..., :3] - over(layers)).max() <= 2


def test_ties_are_told_apart_after_many_translucent_rows(renderer):
    crowd = quad(material=glass(GREEN), instances=np.tile(vsg.translate((9, 0, 0)), (70_000, 1, 1)))
    scene = vsg.Group([crowd, quad(material=glass(RED, 0.9)), quad(material=glass(BLUE, 0.9))])
    expected = over([(*RED, 0.9), (*BLUE, 0.9)])
    assert np.abs(renderer.render(scene, FRONT).color[..., :3] - expected).max() <= 1


@pytest.mark.parametrize("outliers", [[8], [-8], [8, 7, 6, -8], [9, 8, 7, 6, 5, 4, 3, 2]])
def test_a_few_distant_layers_do_not_blur_the_order_of_a_crowd(renderer, outliers):
    crowd = {z: (*(RED if z > 0 else BLUE), 0.3) for z in np.linspace(-0.5, 0.5, 60)}
    layers = dict(sorted((crowd | dict.fromkeys(outliers, (1, 1, 1, 0.02))).items()))
    scene = vsg.Group([quad(material=glass(layer[:3], layer[3]), z=z) for z, layer in layers.items()])
    assert np.abs(renderer.render(scene, FRONT).color[..., :3] - over(layers.values())).max() <= 8


def test_lists_take_memory_by_the_area_that_is_blended(mock):
    scene = vsg.Group([quad()])
    with vsg.Renderer(1920, 1080, device=mock) as renderer:
        renderer.render(scene, FRONT)
        before = mock.allocated_bytes
        scene.add(vsg.MatrixTransform(vsg.scale(0.01), [quad(material=glass(RED))]))
        renderer.render(scene, FRONT)
        assert 0 < mock.allocated_bytes - before < 8 << 20


def test_pages_give_way_to_the_lists():
    def tile():
        return vsg.VertexIndexDraw(np.resize(corners(), (200_000, 3)), [[0, 1, 2]])

    scene = vsg.Group([vsg.PagedLOD([vsg.Level(tile)], vsg.Volume((0, 0, 0), 2)) for _ in range(60)])
    profile = PROFILES["integrated"]
    with (
        vsg.MockDevice(replace(profile, info=replace(profile.info, heap_sizes=(64 << 20,)))) as device,
        vsg.Renderer(640, 480, device=device) as renderer,
    ):
        assert renderer.render(scene, FRONT).stats.limited_by_memory
        scene.add(quad(material=glass(RED)))
        device.fail_allocation(2)  # after the draw's own
        assert renderer.render(scene, FRONT).stats.triangles > 2 and "blend translucent" in device.log


@pytest.mark.parametrize("alpha", [1, 0.5])
def test_commands_come_before_all_that_is_blended(renderer, alpha):
    class Green:
        def compile(self, context):
            pass

        def record(self, recording):
            recording.commands.clear(Rect(0, 0, SIZE, SIZE), (*GREEN, 1))

    texture = vsg.Texture([[(*RED, alpha), (*RED, 0)]], filter="nearest")
    scene = vsg.Group([quad(uvs=QUAD_UVS, material=unlit(texture=texture)), vsg.Commands([Green()])])
    assert rgb(renderer.render(scene, FRONT), -0.5, 0) == pytest.approx(over([(*RED, alpha)], GREEN), abs=1)


def stack(count, alpha, random):
    layers = np.c_[random.random((count, 3)), np.full(count, alpha)]
    sheets = [
        moved(quad(material=glass(layer[:3], alpha)), z=z)
        for layer, z in zip(layers, np.linspace(-5, 5, count), strict=True)
    ]
    return layers, [sheets[index] for index in random.permutation(count)]


@pytest.mark.parametrize(
    ("count", "alpha", "tolerance"), [(8, 0.5, 1), (16, 0.1, 1), (40, 0.3, 3), (400, 0.05, 4)]
)
def test_many_layers_degrade_gently_and_always_alike(renderer, count, alpha, tolerance):
    layers, sheets = stack(count, alpha, np.random.default_rng(count))
    picture = renderer.render(vsg.Group(sheets), FRONT).color
    assert np.abs(picture[..., :3] - over(layers)).max() <= tolerance
    assert np.array_equal(renderer.render(vsg.Group(sheets[::-1]), FRONT).color, picture)


@pytest.mark.parametrize("samples", [1, 4])
def test_rounds_and_bands_change_nothing(vulkan, samples, monkeypatch):
    random = np.random.default_rng(0)
    crowd = vsg.MatrixTransform(vsg.scale((0.4, 0.7, 1)), stack(40, 0.2, random)[1])
    scene = vsg.Group([crowd, *stack(5, 0.3, random)[1], ball(radius=0.3), ball(glass(RED), 0.8)])

    def picture():
        with vsg.Renderer(SIZE, SIZE, samples, device=vulkan) as renderer:
            return renderer.render(scene, FRONT).color

    in_one = picture()
    monkeypatch.setattr("vsgpy.record.passes.translucent.FRAGMENT_BYTES", 100_000)
    monkeypatch.setattr("vsgpy.record.passes.translucent._MOST_PIXELS", 1500)
    assert np.array_equal(picture(), in_one)


def test_a_users_blended_draws_are_sorted_by_centre_among_the_rest(renderer):
    random = np.random.default_rng(1)
    layers, sheets = stack(9, 0.5, random)
    shaded = [
        vsg.StateGroup([each], shader=flat_shader()) if random.random() < 0.5 else each for each in sheets
    ]
    assert 2 < sum(isinstance(each, vsg.StateGroup) for each in shaded) < 7
    for camera in FRONT, vsg.Camera.look_at((0, 0, 9), (0, 0, 0), fov_y=5):
        assert np.abs(renderer.render(vsg.Group(shaded), camera).color[..., :3] - over(layers)).max() <= 3


def test_points_and_lines_blend_too(renderer):
    points = vsg.VertexIndexDraw(
        [(0, 0, 1), (0, 0, -1)],
        colors=[RED, BLUE],
        material=unlit((1, 1, 1, 0.5), point_size=64),
        topology="points",
    )
    assert rgb(renderer.render(points, FRONT), 0.9, 0.9) == pytest.approx((188, 0, 137), abs=1)
    row = 1 / SIZE  # through the middle of a row of pixels
    ends = [(-1, row, 1), (1, row, 1), (-1, row, -1), (1, row, -1)]
    lines = vsg.VertexIndexDraw(
        ends, colors=[RED, RED, BLUE, BLUE], material=glass((1, 1, 1)), topology="lines"
    )
    assert rgb(renderer.render(lines, FRONT), 0, row) == pytest.approx((188, 0, 137), abs=1)


def test_views_side_by_side_and_over_one_another(vulkan):
    near, far = (
        vsg.Group([quad(material=glass(RED), z=1), quad(material=glass(BLUE))]),
        quad(material=glass(GREEN), z=-5),
    )
    behind = vsg.Camera.orthographic((0, 0, -10), (0, 0, 0), (0, 1, 0), 2)
    views = [vsg.View(near, FRONT, (0, 0, 0.5, 1)), vsg.View(near, behind, (0.5, 0, 0.5, 1))]
    views.append(vsg.View(vsg.MatrixTransform(vsg.scale((4, 1, 1)), [far]), FRONT, (0, 0.5, 1, 0.5)))
    with (
        vsg.Framebuffer(64, 32, 4, vulkan) as target,
        vsg.Viewer(vsg.CommandGraph(target, views, (0, 0, 0))) as viewer,
    ):
        viewer.frame()
        picture = target.read()[..., :3]
    red, green, blue = ((*color, 0.5) for color in (RED, GREEN, BLUE))
    for part, layers in [
        (np.s_[:16, :32], [blue, red]),
        (np.s_[:16, 32:], [red, blue]),
        (np.s_[16:, :32], [blue, red, green]),
        (np.s_[16:, 32:], [red, blue, green]),
    ]:
        assert np.abs(picture[part] - over(layers)).max() <= 1


def test_a_scene_with_nothing_blended_pays_nothing(mock):
    scene = vsg.Group([quad(), quad(material=unlit(alpha_mode="blend")), moved(quad(material=glass(RED)), 9)])
    with vsg.Renderer(SIZE, SIZE, device=mock) as renderer:
        renderer.render(scene, FRONT)
        assert list(mock.log) == ["opaque"]
        before = mock.allocated_bytes
        scene.add(quad(material=glass(RED)))
        renderer.render(scene, FRONT)
        assert "blend translucent" in mock.log and mock.allocated_bytes > before
        assert len(mock.drawn()) == 3
