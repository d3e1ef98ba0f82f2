"""Light from all round, against closed forms and sums over the environment."""

import numpy as np
import pytest
from scipy import ndimage

import vsgpy as vsg
from tests.shapes import FRONT, ball, box, floor, matt, moved, quad

SIDE = 96
MIRROR = vsg.Material(metallic=1, roughness=0)


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(SIDE, SIDE, samples=1, background=(0, 0, 0, 0), device=vulkan) as renderer:
        yield renderer


def directions(height):
    """As the manual has them, with each texel's solid angle."""
    polar, around = np.meshgrid(
        (np.arange(height) + 0.5) * np.pi / height,
        (np.arange(2 * height) + 0.5) * np.pi / height - np.pi,
        indexing="ij",
    )
    way = np.stack([np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)], axis=-1)
    return way, np.sin(polar)[..., None] * (np.pi / height) ** 2


def gradient(way):
    return 1.2 + way + 0.15 * np.sin(5 * way[..., ::-1])


def with_sun(height, row):
    radiance = 0.3 * gradient(directions(height)[0])
    radiance[row, height + height // 3] += np.array([8, 7, 5]) / directions(height)[1][row, 0]
    return radiance


def ball_under(renderer, light, material, camera=FRONT):
    """The light and the normal of each pixel that is not at the very rim."""
    frame = renderer.render(vsg.Group([ball(material), light]), camera, ("linear", "normal"))
    inside = frame.normal @ camera.rotation[2] > 0.2
    assert inside.sum() > 5000
    return frame.linear[inside][:, :3], frame.normal[inside]


def test_a_white_ball_vanishes_in_an_even_environment(renderer):
    light = vsg.EnvironmentLight(np.full((4, 8, 3), (0.5, 1, 2)), intensity=3)
    layers = [
        {},
        {"clearcoat": 1, "clearcoat_roughness": 0.3},
        {"sheen_color": (1, 1, 1), "sheen_roughness": 0.5},
        {"ior": 2.4, "anisotropy_strength": 0.8},
        {"transmission": 1},
    ]
    for options in layers:
        for metallic in 0, 0.5, 1:
            for roughness in 0, 0.2, 0.5, 0.8, 1:
                seen, _ = ball_under(
                    renderer, light, vsg.Material(metallic=metallic, roughness=roughness, **options)
                )
                assert np.abs(seen / (1.5, 3, 6) - 1).max() < 0.02, (options, metallic, roughness)


@pytest.mark.parametrize(
    "radiance",
    [gradient(directions(8)[0]), with_sun(128, 40), with_sun(300, 4)],
    ids=["coarse", "sun", "sun overhead"],
)
def test_a_matt_ball_shows_the_sum_over_the_environment(renderer, radiance):
    light = vsg.EnvironmentLight(radiance)
    fine = radiance.repeat(8, 0).repeat(8, 1) if len(radiance) < 64 else radiance
    way, solid_angles = directions(len(fine))
    for material, share in (matt(), 100), (vsg.Material(roughness=1), 97):
        seen, normals = (each[::23] for each in ball_under(renderer, light, material))
        expected = (
            np.maximum(normals @ way.reshape(-1, 3).T, 0) @ (fine * solid_angles).reshape(-1, 3) / np.pi
        )
        errors = np.abs(seen / expected - 1)
        assert np.percentile(errors, share * 0.98) < 0.03 and np.median(errors) < 0.005


def test_a_wide_lamp_in_a_dark_room_lights_a_matt_ball_truly_where_it_sets(renderer):
    way, solid_angles = directions(128)
    radiance = np.where(way @ (0.8, 0.6, 0) > np.cos(0.15), 300.0, 0.02)[..., None].repeat(3, axis=2)
    seen, normals = (each[::7] for each in ball_under(renderer, vsg.EnvironmentLight(radiance), matt()))
    expected = (
        np.maximum(normals @ way.reshape(-1, 3).T, 0) @ (radiance * solid_angles).reshape(-1, 3) / np.pi
    )
    assert np.abs(seen - expected).max() < 0.03 * expected.mean()


@pytest.mark.parametrize(
    ("up", "rotation", "to_own"),
    [
        ((0, 1, 0), 0, np.eye(3)),
        ((0, 1, 0), 90, [[0, 0, -1], [0, 1, 0], [1, 0, 0]]),
        ((0, 0, 2), 0, [[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
        ((0, -1, 0), 0, np.diag([1, -1, -1])),
    ],
)
def test_a_mirror_and_the_background_show_the_lookup_whichever_way_the_camera_looks(
    renderer, up, rotation, to_own
):
    light = vsg.EnvironmentLight(gradient(directions(64)[0]), background=True)
    renderer.render(light)
    light.up, light.rotation = up, rotation
    for eye in (0, 0, 5), (-4, 2, -1):
        camera = vsg.Camera.orthographic(eye, (0, 0, 0), (0, 1, 0), 2)
        seen, normals = ball_under(renderer, light, MIRROR, camera)
        mirrored = 2 * (normals @ camera.rotation[2])[:, None] * normals - camera.rotation[2]
        assert np.abs(seen / gradient(mirrored @ np.transpose(to_own)) - 1).max() < 0.04
        frame = renderer.render(
            light, camera := vsg.Camera.look_at(eye, (0, 0, 0), fov_y=100), ("linear", "depth")
        )
        rays = (
            camera.unproject(
                np.dstack(np.meshgrid(range(SIDE), range(SIDE))), np.ones((SIDE, SIDE)), frame.size
            )
            - eye
        )
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        assert np.abs(frame.linear[..., :3] / gradient(rays @ np.transpose(to_own)) - 1).max() < 0.04
        assert frame.linear[..., 3].min() == 1 and not frame.depth.any()


@pytest.mark.parametrize("row", [12, 200])
def test_a_small_bright_sun_gives_one_smooth_highlight_with_all_its_light(renderer, row):
    way, solid_angles = directions(512)
    radiance = np.zeros((512, 1024, 3))
    radiance[row, 700] = 1 / solid_angles[row, 0]
    light, camera = (
        vsg.EnvironmentLight(radiance),
        vsg.Camera.orthographic(5 * way[row, 700], (0, 0, 0), (1, 0, 0), 2),
    )
    for roughness in 0.2, 0.3, 0.45, 0.7, 1:
        frame = renderer.render(
            vsg.Group([ball(vsg.Material(metallic=1, roughness=roughness)), light]), camera, "linear"
        )
        picture, radii = frame.linear[..., 0], np.hypot(*np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2)
        peaks = (ndimage.maximum_filter(picture, 5) == picture) & (picture > 1e-4 * picture.max())
        assert radii[peaks].max() < 2 + 3 * roughness, roughness
        rings = ndimage.mean(picture, radii.astype(int), np.arange(2, 32))
        assert (np.diff(rings) < 0).all(), roughness
        # Each pixel of a ball of radius 1 mirrors four times its own area of the sphere of directions.
        if roughness < 0.4:
            assert picture.sum() * 4 * (2 / SIDE) ** 2 == pytest.approx(1, rel=0.1), roughness


def test_texels_that_are_not_finite_do_not_spread(renderer):
    radiance = np.ones((32, 64, 3))
    radiance[5, 5], radiance[20, 40, 1], radiance[10:14, 30:34] = np.nan, np.inf, -np.inf
    light = vsg.EnvironmentLight(radiance, background=True)
    for material in matt(), MIRROR:
        assert (
            np.abs(renderer.render(vsg.Group([ball(material), light]), FRONT, "linear").linear - 1).max()
            < 0.01
        )


@pytest.mark.parametrize("level", [1e-9, 1e9])
def test_exposure_brings_any_level_into_range(renderer, level):
    pictures = []
    for factor in 1, level:
        renderer.exposure = 0.3 / factor
        light = vsg.EnvironmentLight(factor * gradient(directions(8)[0]), background=True)
        pictures.append(renderer.render(vsg.Group([ball(vsg.Material()), light]), FRONT).color.astype(int))
    assert np.abs(pictures[0] - pictures[1]).max() <= 1 and 50 < pictures[0][..., :3].mean() < 200


def test_lamps_add_to_it_and_a_fill_light_goes_out(renderer):
    switch = vsg.Switch([light := vsg.EnvironmentLight(np.ones((2, 4, 3)))])
    scene = vsg.Group(
        [quad(material=matt()), switch, vsg.AmbientLight(intensity=2, fill=True), vsg.DirectionalLight()]
    )
    assert renderer.render(scene, FRONT, "linear").linear[9, 9, 0] == pytest.approx(2, rel=0.01)
    switch.set_enabled(light, False)
    assert renderer.render(scene, FRONT, "linear").linear[9, 9, 0] == pytest.approx(1.5, rel=0.01)


def test_two_at_once_are_refused_by_name(renderer):
    first = vsg.EnvironmentLight(np.ones((2, 4, 3)), name="day")
    with pytest.raises(ValueError, match=r"one environment.*day.*night"):
        renderer.render(vsg.Group([quad(), first, vsg.EnvironmentLight(first.panorama, name="night")]))


def occlusion(renderer, scene, camera):
    pictures = []
    for renderer.ambient_occlusion in True, False:
        pictures.append(renderer.render(scene, camera, "linear").linear[..., 0])
    return pictures[0] / np.where(pictures[1] > 0, pictures[1], np.nan)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_occlusion_under_a_ball_is_near_its_closed_form_at_any_scale(renderer, scale):
    dark = matt((0.1, 0.1, 0.1))
    scene = vsg.MatrixTransform(
        vsg.scale(scale), [floor(20, dark), moved(ball(dark), y=1), vsg.AmbientLight()]
    )
    camera = vsg.Camera.look_at((0, 5 * scale, 7 * scale), (0, 0, 0))
    share, frame = occlusion(renderer, scene, camera), renderer.render(scene, camera, ("depth", "normal"))
    points = frame.world_points() / scale
    on_floor, squared = frame.normal[..., 1] > 0.9999, points[..., 0] ** 2 + points[..., 2] ** 2
    on_floor &= np.abs(points[..., 1]) < 0.01
    near = on_floor & (squared < 4) & (points[..., 2] > 0)
    assert np.abs(share - (1 - (1 + squared) ** -1.5))[near].mean() < 0.06
    assert share[near].min() < 0.5 and share[on_floor & (squared > 30)].min() > 0.99


@pytest.mark.parametrize(
    "camera",
    [vsg.Camera.look_at((3, 1, 4), (0, 0, 0)), vsg.Camera.orthographic((3, 1, 4), (0, 0, 0), (0, 1, 0), 4)],
)
def test_occlusion_leaves_convex_things_and_lamps_alone(renderer, camera):
    for thing in floor(9), ball(), box((-1, -1, -1), (1, 1, 1)):
        assert np.nanpercentile(occlusion(renderer, thing, camera), 1) > 0.98
    lamplit = vsg.Group([floor(9), ball(), vsg.DirectionalLight(direction=(-1, -1, -1))])
    assert np.nanmin(occlusion(renderer, lamplit, camera)) == 1


@pytest.mark.parametrize("samples", [1, 4])
def test_tiles_and_views_side_by_side_give_the_picture_that_one_view_does(vulkan, samples):
    glass = moved(ball(vsg.Material(transmission=1, thickness=2, roughness=0.3)), 1, 1, 1)
    scene = vsg.Group(
        [
            floor(5),
            moved(ball(), -1, 1),
            glass,
            vsg.EnvironmentLight(gradient(directions(16)[0]), 0.5, background=True),
        ]
    )
    camera, settings = vsg.Camera.look_at((1, 3, 7), (0, 1, 0)), {"shadows": True, "ambient_occlusion": True}
    with (
        vsg.Renderer(256, 128, samples, device=vulkan, **settings) as whole,
        vsg.Renderer(256, 128, samples, device=vulkan, tile_size=160, **settings) as tiled,
    ):
        expected, pictures = (
            whole.render(scene, camera).color.astype(int),
            [tiled.render(scene, camera).color],
        )
        views = [vsg.View(scene, camera, (0, top, 1, 0.5), **settings) for top in (0, 0.5)]
        with (
            vsg.Framebuffer(256, 256, samples, vulkan) as target,
            vsg.Viewer(vsg.CommandGraph(target, views)) as viewer,
        ):
            viewer.frame()
            pictures += np.split(target.read(), 2)
    for picture in pictures:
        assert (np.abs(picture - expected) > 3).mean() < 0.002
