"""Shadows, against rays that are cast at boxes."""

import numpy as np
import pytest
from scipy import ndimage

import vsgpy as vsg
from tests.shapes import QUAD_INDICES, ball, box, floor, moved

SIZE = 320, 240
PLAIN = vsg.Material(roughness=1)
BOXES = np.array(
    [[[-1.5, 0, -0.5], [-0.7, 1.4, 0.3]], [[0.4, 0.6, -0.2], [1.3, 0.9, 1.0]], [[0, 0, -1.5], [0.3, 0.5, -1]]]
)
ABOVE = vsg.Camera.orthographic((0, 10, 0), (0, 0, 0), (0, 0, -1), 6)
SLANTED = vsg.Camera.look_at((2, 4, 5), (0, 0, 0))


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(*SIZE, samples=1, background=(0, 0, 0, 0), device=vulkan) as renderer:
        yield renderer


def sun(direction=(1, -1.2, 0.4), **options):
    return vsg.DirectionalLight(direction=direction, shadows=True, **options)


def shares(renderer, scene, light, camera):
    """Of the light that reaches each pixel, with NaN where it would get none anyway; and the frame."""
    frame = renderer.render(scene, camera, ("linear", "depth", "id", "normal"))
    light.shadows = False
    full = renderer.render(scene, camera, ("linear",)).linear[..., 0]
    light.shadows = True
    return frame.linear[..., 0] / np.where(full > 0.01 * full.max(), full, np.nan), frame


def cast(frame, boxes, light, origin=0):
    """Whether each pixel sees the light."""
    points = frame.world_points() - origin + frame.normal * 1e-4 * frame.depth[..., None]
    is_sun = isinstance(light, vsg.DirectionalLight)
    way = -np.array(light.direction) + 1e-12 if is_sun else light.position - points + 1e-12
    sees = np.ones(points.shape[:2], bool)
    points, way = (np.moveaxis(np.broadcast_to(each, points.shape), 2, 0).copy() for each in (points, way))
    for low, high in boxes[..., None, None]:
        ends = (low - points) / way, (high - points) / way
        enters, leaves = np.minimum(*ends).max(axis=0), np.maximum(*ends).min(axis=0)
        sees &= ~((enters < leaves) & (leaves > 0) & (is_sun | (enters < 1)))
    return sees


def assert_as_cast(share, sees, least=150):
    """Farther than three pixels from the edge of a true shadow, all is on its right side, and nearly all fully so.

    The rest is the soft edge of a shadow whose own edge is hidden, or is narrower than a pixel.
    """
    known = ~np.isnan(share)
    lit, dark = (known & (ndimage.distance_transform_edt(side) > 3) for side in (sees, ~sees))
    assert min(lit.sum(), dark.sum()) > least
    errors = np.concatenate([1 - share[lit], share[dark]])
    assert errors.max() < 0.5 and (errors > 0.05).mean() < 1e-3


def boxes_on_a_floor(boxes, reach):
    return [floor(reach, PLAIN), *(box(*each, PLAIN) for each in boxes)]


LIGHTS = {
    "sun": sun,
    "low sun": lambda: sun((1, -0.25, -0.2)),
    "high sun": lambda: sun((0.3, -1, 0.3)),
    "spot": lambda: vsg.SpotLight(position=(-3, 4, 1), direction=(3, -4, -1), outer_angle=35, shadows=True),
    "wide spot": lambda: vsg.SpotLight(
        position=(0, 2, 0), direction=(0, -1, 0), outer_angle=85, shadows=True
    ),
    "point above": lambda: vsg.PointLight(position=(0.5, 4, -1), shadows=True),
    "point among": lambda: vsg.PointLight(position=(0, 1.2, 0), shadows=True),
}


@pytest.mark.parametrize("camera", [SLANTED, vsg.Camera.orthographic((2, 4, 5), (0, 0, 0), (0, 1, 0), 5)])
@pytest.mark.parametrize("name", LIGHTS)
def test_a_shadows_edge_is_within_three_pixels_of_the_ray_cast_one(renderer, name, camera):
    light = LIGHTS[name]()
    share, frame = shares(renderer, vsg.Group([*boxes_on_a_floor(BOXES, 5), light]), light, camera)
    assert_as_cast(share, cast(frame, BOXES, light))
    assert ((share > 0.2) & (share < 0.8)).sum() > 100  # and it is soft


@pytest.mark.parametrize("scale", [1e-4, 1e4])
@pytest.mark.parametrize("name", ["sun", "point among"])
def test_any_scale_needs_no_tuning(renderer, name, scale):
    light = LIGHTS[name]()
    if name != "sun":
        light.position, light.intensity = np.multiply(light.position, scale), scale**2
    scene = vsg.Group([*boxes_on_a_floor(BOXES * scale, 5 * scale), light])
    share, frame = shares(renderer, scene, light, SLANTED.moved(vsg.scale(scale)))
    assert_as_cast(share, cast(frame, BOXES * scale, light))


def city():
    """Two kilometres across, on a slab, with a box of ten centimetres at its middle."""
    rng = np.random.default_rng(1)
    places = np.mgrid[-950:951:100, 0:1, -950:951:100].reshape(3, -1).T
    halves = np.column_stack([rng.uniform(10, 30, 400), np.zeros(400), rng.uniform(10, 30, 400)])
    towers = np.stack([places - halves, places + halves + rng.uniform(10, 60, (400, 1)) * (0, 1, 0)], axis=1)
    return np.concatenate(
        [towers, [[[-0.05, 0, -0.05], [0.05, 0.1, 0.05]], [[-1000, -1, -1000], [1000, 0, 1000]]]]
    )


CITY_VIEWS = {
    "close": vsg.Camera.look_at((0.2, 0.25, 0.3), (0.02, 0, 0)),
    "close, to the horizon": vsg.Camera.look_at((0.1, 0.12, 0.4), (0, 0.05, 0)),
    "street": vsg.Camera.look_at((-8, 1.7, -42), (-40, 0, -36)),
    "air": vsg.Camera.look_at((300, 250, 400), (0, 0, 0)),
    "long lens": vsg.Camera.look_at((600, 500, 800), (50, 0, 50), fov_y=4),
    "map": vsg.Camera.orthographic((0, 500, 0), (0, 0, 0), (0, 0, -1), 150),
}


@pytest.mark.parametrize("origin", [(0, 0, 0), (500_000.25, 120.0, -5_400_000.5)])
@pytest.mark.parametrize("view", CITY_VIEWS)
def test_cascades_serve_a_small_thing_and_a_city(renderer, view, origin):
    boxes, light, place = city(), sun(), vsg.translate(origin)
    slabs = boxes[-1:]
    if (
        renderer.device.info.limits.subpixel_bits < 8
    ):  # it cannot interpolate over 2 km to within a centimetre
        spans = (-1000, -2), (-2, 2), (2, 1000)
        slabs = [((x[0], -1, z[0]), (x[1], 0, z[1])) for x in spans for z in spans]
    scene = vsg.MatrixTransform(place, [*(box(*each, PLAIN) for each in (*boxes[:-1], *slabs)), light])
    share, frame = shares(renderer, scene, light, CITY_VIEWS[view].moved(place))
    assert_as_cast(share, cast(frame, boxes[:-1], light, np.array(origin)))


def test_shadows_stay_still_while_the_camera_moves(renderer):
    scene, pixel = vsg.Group([*(box(*each, PLAIN) for each in city()), sun((1, -1.2, 0.37))]), 150 / SIZE[1]
    pictures = [
        renderer.render(scene, CITY_VIEWS["map"].moved(vsg.translate((shift * pixel, 0, 0))), "linear").linear
        for shift in (0, 2, 62)
    ]
    assert ((pictures[0][..., 0] > 0.1) & (pictures[0][..., 0] < 0.5)).sum() > 300
    for shift, picture in zip((2, 62), pictures[1:], strict=True):
        assert (np.abs(picture[:, :-shift] - pictures[0][:, shift:]) > 0.02).mean() < 1e-3


@pytest.mark.parametrize("rings", [6, 16, 64])
@pytest.mark.parametrize("name", ["sun", "spot"])
def test_a_ball_does_not_shade_itself(renderer, name, rings):
    light, camera, pictures = LIGHTS[name](), vsg.Camera.look_at((0, 1, 4), (0, 0, 0)), []
    scene = vsg.Group([ball(PLAIN, rings=rings), light])
    for light.shadows in True, False:
        pictures.append(renderer.render(scene, camera, "linear").linear[..., :3])
    assert (pictures[1] - pictures[0]).max() < 0.01 * pictures[1].max()


@pytest.mark.parametrize("elevation", [10, 45, 75])
@pytest.mark.parametrize("facing", [1, -1])
def test_a_thin_wall_leaves_no_gap_at_its_foot_whichever_way_it_faces(renderer, elevation, facing):
    wall = vsg.VertexIndexDraw([[0, 0, -2], [0, 0, 2], [0, 2, 2], [0, 2, -2]][::facing], QUAD_INDICES)
    light = sun((1, -np.tan(np.radians(elevation)), 0))
    share, _ = shares(renderer, vsg.Group([floor(5, PLAIN), wall, light]), light, ABOVE)
    assert share[120, 162:175].max() < 0.1 and share[120, :157].min() > 0.9


def darkness(renderer, caster, light=None):
    """Of the floor, under a sun overhead, as seen from beneath the casters."""
    light = light or sun((0, -1, 0))
    camera = vsg.Camera.orthographic((0, 0.5, 0), (0, 0, 0), (0, 0, -1), 6, near=0.1, far=1)
    return 1 - shares(renderer, vsg.Group([floor(5, PLAIN), caster, light]), light, camera)[0]


def roof(material=None):
    """Two units wide, which is 80 pixels."""
    return moved(floor(1, material), y=2)


def area(dark):
    """In square units."""
    return dark.sum() / 1600


@pytest.mark.parametrize("mode", ["mask", "blend"])
def test_holes_let_light_through_and_follow_their_texture(renderer, mode):
    texture = vsg.Texture(np.array([[[255] * 4, [255, 255, 255, 0]]], np.uint8), filter="nearest")
    light = sun((0, -1, 0))
    scene = vsg.Group([floor(5, PLAIN), roof(vsg.Material(texture=texture, alpha_mode=mode)), light])
    camera = vsg.Camera.orthographic((0, 0.5, 0), (0, 0, 0), (0, 0, -1), 6, near=0.1, far=1)
    assert (renderer.render(scene, camera, "linear").linear[120, (140, 180), 0] > 0.5).tolist() == [
        False,
        True,
    ]
    texture.pixels = texture.pixels[:, ::-1]
    assert (renderer.render(scene, camera, "linear").linear[120, (140, 180), 0] > 0.5).tolist() == [
        True,
        False,
    ]


def test_glass_casts_only_where_it_is_not_clear(renderer):
    assert area(darkness(renderer, roof(vsg.Material(transmission=1)))) == 0
    half = vsg.Material(transmission=1, transmission_texture=vsg.Texture([[0.0, 1.0]], filter="nearest"))
    assert area(darkness(renderer, roof(half))) == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize(
    "change",
    [{"color": (0.1, 0.3, 0.1)}, {"roughness": 0.8}, {"attenuation_color": (0.2, 0.1, 0.1)}],
    ids=str,
)
def test_dark_or_frosted_glass_casts(renderer, change):
    glass = vsg.Material(transmission=1, roughness=0, thickness=1, attenuation_distance=1)
    scene, camera = (
        vsg.Group([floor(9, PLAIN), roof(glass), sun((0, -1, 0))]),
        vsg.Camera.look_at((0, 1, 3), (0, 0, 0)),
    )
    lit = renderer.render(scene, camera, "linear").linear[120, 160, 0]
    setattr(glass, *next(iter(change.items())))
    assert renderer.render(scene, camera, "linear").linear[120, 160, 0] < 0.1 * lit


def test_instances_and_skins_cast(renderer):
    tile = floor(0.5)
    tile.instances = vsg.translate([(-2, 2, 0), (0, 3, 0), (2, 2, 1)])
    assert area(darkness(renderer, tile)) == pytest.approx(3, rel=0.03)
    figure, joint = vsg.Group(), vsg.MatrixTransform(vsg.translate((2, 2, 0)))
    figure.add(joint)
    deformation = vsg.Deformation(
        skin=vsg.Skin(figure, [joint], [np.eye(4)]), joints=[[0]] * 4, weights=[[1]] * 4
    )
    figure.add(vsg.VertexIndexDraw(floor(0.5).positions, QUAD_INDICES, deformation=deformation))
    assert darkness(renderer, figure)[120, (80, 160, 240)].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "light", [sun((-1, -0.2, 0)), vsg.PointLight(position=(20, 4, 0), intensity=9000, shadows=True)]
)
def test_a_paged_tile_outside_the_view_is_loaded_if_it_casts_into_it(renderer, light):
    asked = []

    def tile(x):
        def source():
            asked.append(x)
            return box((x - 1, 1, -1), (x + 1, 3, 1))

        return vsg.PagedLOD([vsg.Level(source)], volume=vsg.Volume((x, 2, 0), 2))

    scene = vsg.Group([floor(12, PLAIN), tile(10), tile(-10), light])
    assert renderer.render(scene, ABOVE, "linear").linear[120, 160, 0] == 0 and asked == [10]


def test_any_node_opts_out_for_all_below_it_and_the_nearest_setting_wins(renderer):
    caster = roof()
    group = vsg.StateGroup([caster], cast_shadows=False)
    assert area(darkness(renderer, group)) == 0
    caster.cast_shadows = True
    assert area(darkness(renderer, group)) == pytest.approx(4, rel=0.03)
    ground, light = floor(5, PLAIN), sun()
    scene = vsg.Group([ground, roof(), light])
    assert np.nanmin(shares(renderer, scene, light, SLANTED)[0]) == 0
    ground.receive_shadows = False
    assert np.nanmin(shares(renderer, scene, light, SLANTED)[0]) > 0.99


@pytest.mark.parametrize("count", [3, 40, 200])
def test_every_one_of_many_lamps_keeps_its_shadow(renderer, count):
    spots = (
        np.mgrid[-9:10:1, 0:1, -5:6:1].reshape(3, -1).T[np.random.default_rng(0).permutation(209)[:count]]
        * 0.4
    )
    lamps = [
        vsg.PointLight(
            position=spot + np.array([0, 0.2, 0]),
            intensity=0.1,
            range=0.28,
            shadows=True,
            shadow_map_size=512,
        )
        for spot in spots
    ]
    shade = floor(0.03)
    shade.instances = vsg.translate(spots + np.array([0, 0.14, 0]))
    camera = vsg.Camera.orthographic((0, 0.1, 0), (0, 0, 0), (0, 0, -1), 6, near=0.01, far=1)
    picture = renderer.render(
        vsg.Group([floor(5, PLAIN), shade, vsg.AmbientLight(intensity=0), *lamps]), camera, "linear"
    ).linear[..., 0]
    x, y = camera.project(spots, SIZE).astype(int).T
    assert picture[y, x].max() == 0 and picture[y, x + 7].min() > 0.005


def test_the_studio_casts_when_asked_and_so_does_every_light(renderer):
    for lights in [], [vsg.DirectionalLight(direction=(1, -1, 0))]:
        scene = vsg.Group([*boxes_on_a_floor(BOXES, 5), *lights])
        renderer.shadows = False
        plain = renderer.render(scene, SLANTED).color.astype(int)
        renderer.shadows = True
        darker = (plain - renderer.render(scene, SLANTED).color)[..., 0]
        assert (darker > 30).sum() > 500 and darker.min() >= -1 and np.median(darker) == 0


def test_an_environments_sun_casts_and_its_sky_fills_in(renderer):
    sky = np.full((128, 256, 3), 0.3)
    sky[0:2] = 1500
    dark = darkness(renderer, roof(), vsg.EnvironmentLight(sky, shadows=True))
    sunlight = 1500 * np.sin(np.pi / 64) ** 2
    assert dark[120, 160] == pytest.approx(sunlight / (sunlight + 0.3), abs=0.015) and dark[120, 20] == 0


def test_tiles_have_the_shadows_of_the_whole_picture(vulkan, renderer):
    scene = vsg.Group([*(box(*each, PLAIN) for each in city()), sun()])
    with vsg.Renderer(*SIZE, samples=1, background=(0, 0, 0, 0), device=vulkan, tile_size=192) as tiled:
        pictures = [each.render(scene, CITY_VIEWS["street"]).color.astype(int) for each in (renderer, tiled)]
    assert (np.abs(pictures[0] - pictures[1]) > 4).mean() < 0.002


def test_a_kept_map_never_shows_an_old_scene(vulkan, renderer):
    parts = [moved(box(*each, PLAIN)) for each in BOXES]
    switch, lamp = vsg.Switch(parts), LIGHTS["point among"]()
    scene = vsg.Group([floor(5, PLAIN), switch, sun(), lamp])
    edits = [
        lambda: setattr(parts[0], "matrix", vsg.translate((0, 0, 0.3))),
        lambda: switch.set_enabled(parts[1], False),
        lambda: parts[2].children[0].update(7, positions=[[0.2, 0.2, -1.2]]),
        lambda: setattr(parts[2].children[0], "indices", parts[2].children[0].indices[[0] * 12]),
        lambda: setattr(lamp, "position", (0, 1.5, 0.5)),
        lambda: switch.set_enabled(parts[1], True),
        lambda: setattr(parts[1].children[0], "material", vsg.Material((1, 1, 1, 0.9))),
        lambda: setattr(parts[1].children[0].material, "color", (1, 1, 1, 0.2)),
        lambda: switch.remove(parts[0]),
    ]
    last = renderer.render(scene, SLANTED).color
    for edit in edits:
        edit()
        renderer.render(scene, SLANTED, "depth")  # which draws no maps
        with vsg.Renderer(*SIZE, samples=1, background=(0, 0, 0, 0), device=vulkan) as fresh:
            expected = fresh.render(scene, SLANTED).color
        assert (
            np.abs(renderer.render(scene, SLANTED).color.astype(int) - expected).max()
            <= 2
            < np.abs(last.astype(int) - expected).max()
        )
        last = expected


def test_a_shadow_catcher_shows_the_shadow_alone(renderer):
    catcher, thing = floor(50, vsg.Material(shadow_catcher=True)), box((-1, 1, -1), (0, 2, 1))
    scene = vsg.Group(
        [catcher, thing, sun((1, -1, 0), intensity=3 * np.pi * 2**0.5), vsg.AmbientLight(intensity=4)]
    )
    frame = renderer.render(scene, ABOVE, ("color", "id"))
    assert frame.color[120, (20, 200)].tolist() == [[0, 0, 0, 0], [0, 0, 0, pytest.approx(0.75 * 255, abs=1)]]
    assert frame.color[120, 140, 3] == 255 and np.array_equal(frame.id > 0, frame.mask(thing))
    assert np.allclose(renderer.extent(scene), vsg.summarize(thing).bounds)
    assert np.allclose(vsg.summarize(scene).extent, vsg.summarize(thing).bounds)
