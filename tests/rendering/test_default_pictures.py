"""Pictures that must be right with no setting changed: cut-outs, normals, lights, skins, overlays and tiles."""

from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.reference_scenes import ball
from tests.shapes import BLUE, FRONT, GREEN, QUAD_INDICES, QUAD_UVS, RED, corners, moved, quad, rgb, unlit
from vsgpy.gpu.mock import PROFILES
from vsgpy.scene.color import srgb_to_linear
from vsgpy.schedule import System

MATT = vsg.Material(roughness=1)


def fence(period, wire, **options):
    """Green wire, on texels that are clear and red."""
    solid = np.logical_or.outer(*[np.arange(512) % period < wire] * 2)
    texture = vsg.Texture(np.where(solid[..., None], (0, 255, 0, 255), (255, 0, 0, 0)).astype(np.uint8))
    return quad(uvs=QUAD_UVS, material=unlit(texture=texture, **options)), solid.mean()


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("mode", ["mask", "blend"])
@pytest.mark.parametrize("side", [700, 256, 128, 100, 64, 32, 23, 16])
def test_a_fence_covers_as_much_at_any_size_and_its_holes_lend_no_colour(vulkan, samples, mode, side):
    draw, share = fence(32, 5, alpha_mode=mode)
    with vsg.Renderer(side, side, samples, (0, 0, 0, 1), vulkan) as renderer:
        frame = renderer.render(draw, FRONT, ("color", "id"))
    assert share == pytest.approx(0.29, abs=0.005) and frame.color[..., 0].max() <= 2
    assert srgb_to_linear(frame.color[..., 1] / 255).mean() == pytest.approx(share, abs=0.05)
    assert (frame.id > 0).mean() == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize(
    ("alpha", "cutoff", "covered"), [(0.4, 0.5, 0), (0.6, 0.5, 1), (0.4, 0.3, 1), (0, 0, 1)]
)
def test_an_even_alpha_is_all_or_nothing_at_any_size(renderer, alpha, cutoff, covered):
    texture = vsg.Texture(np.full((512, 512, 4), (*BLUE, alpha)))
    draw = quad(uvs=QUAD_UVS, material=unlit(texture=texture, alpha_mode="mask", alpha_cutoff=cutoff))
    assert np.abs(renderer.render(draw, FRONT).color - np.array([0, 0, 255 * covered, 255])).max() <= 1


def test_the_outline_of_a_large_cut_out_stays_clean_when_it_is_drawn_small(renderer):
    rows, columns = np.indices((1024, 1024))
    texture = vsg.Texture(np.where((rows + 0.3 * columns < 700)[..., None], 1.0, (1, 1, 1, 0)), wrap="clamp")
    draw = quad(uvs=QUAD_UVS, material=unlit(texture=texture, alpha_mode="mask"))
    heights = renderer.render(draw, FRONT, ("id",)).mask(draw).sum(axis=0)
    assert (np.diff(heights) <= 0).all() and heights[0] - heights[-1] == 19


def test_an_edit_to_a_texture_with_clear_texels_is_premultiplied_once(renderer):
    texture = vsg.Texture(np.full((8, 8, 4), (*RED, 0.5)), filter="nearest")
    draw = quad(uvs=QUAD_UVS, material=unlit(texture=texture))
    renderer.render(draw, FRONT)
    texture.update(0, 0, np.full((4, 8, 4), (*BLUE, 0.5)))
    frame = renderer.render(draw, FRONT)
    assert frame.stats.uploaded_bytes == 4 * 8 * 4
    assert rgb(frame, 0, 0.5) == pytest.approx((0, 0, 188), abs=1) and rgb(frame, 0, -0.5) == pytest.approx(
        (188, 0, 0), abs=1
    )


def test_a_framebuffers_clear_picture_blends_once(vulkan):
    with vsg.Framebuffer(8, 8, 1, vulkan) as inner, vsg.Framebuffer(8, 8, 1, vulkan) as outer:
        screen = quad(uvs=QUAD_UVS, material=unlit(texture=inner.texture, alpha_mode="blend"))
        graphs = [
            vsg.CommandGraph(inner, vsg.View(quad((*RED, 0.5)), FRONT), (0, 0, 0, 0)),
            vsg.CommandGraph(outer, vsg.View(screen, FRONT), (0, 0, 0, 1)),
        ]
        with vsg.Viewer(graphs) as viewer:
            viewer.frame()
            assert outer.read()[4, 4].tolist() == pytest.approx([188, 0, 0, 255], abs=1)


@pytest.mark.parametrize("backwards", ["winding", "normals", "both"])
@pytest.mark.parametrize("state", [{}, {"cull": "none"}, {"wireframe": True, "cull": "none"}])
def test_what_is_two_sided_is_lit_on_the_side_that_is_seen(renderer, backwards, state):
    sound = ball(vsg.Material(double_sided=not state), 0.9)
    indices = sound.indices[:, ::-1] if backwards != "normals" else sound.indices
    normals = -sound.normals if backwards != "winding" else sound.normals
    odd = vsg.VertexIndexDraw(sound.positions, indices, normals, material=sound.material)
    expected, frame = (
        renderer.render(vsg.StateGroup([draw], **state), FRONT, ("color", "normal")) for draw in (sound, odd)
    )
    assert frame.normal[..., 2].min() > -0.2 and frame.normal[..., 2].max() > 0.9
    assert np.abs(frame.color.astype(int) - expected.color).mean() < (3 if "wireframe" in state else 0.05)


def test_normals_that_lie_in_a_two_sided_face_are_left_as_they_are(renderer):
    grass = quad(normals=[(0, 1, 0)] * 4, material=vsg.Material(double_sided=True))
    frame = renderer.render(vsg.MatrixTransform(vsg.rotate(30, (0, 1, 0)), [grass]), FRONT, ("normal", "id"))
    assert np.allclose(frame.normal[frame.id > 0], (0, 1, 0), atol=1e-5)


@pytest.mark.parametrize("by", ["vertices", "texture"])
def test_several_samples_invent_no_colours_on_a_dense_mesh(renderer, by):
    random, side = np.random.default_rng(0), 150
    points = np.dstack([*np.meshgrid(*[np.linspace(-1.1, 1.1, side)] * 2), np.zeros((side, side))]).reshape(
        -1, 3
    )
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    indices, greys = (
        (first + np.array([0, 1, side + 1, 0, side + 1, side])).ravel(),
        random.integers(90, 131, side * side),
    )
    if by == "vertices":
        draw = vsg.VertexIndexDraw(
            points, indices, colors=greys.repeat(3).reshape(-1, 3).astype(np.uint8), material=unlit()
        )
    else:
        ramp = vsg.Texture(np.arange(256, dtype=np.uint8)[None], mipmaps=False)
        draw = vsg.VertexIndexDraw(
            points, indices, uvs=np.c_[greys + 0.5, greys] / 256, material=unlit(texture=ramp)
        )
    picture = renderer.render(draw, FRONT).color[..., :3]
    assert 89 <= picture.min() < 105 and 115 < picture.max() <= 131


def test_a_wireframe_with_no_normals_is_steady(vulkan):
    scene = vsg.StateGroup([ball(vsg.Material((0.2, 0.6, 1)), smooth=False)], wireframe=True)
    with vsg.Renderer(64, 64, 1, (0, 0, 0, 0), vulkan) as renderer:
        pictures = np.array(
            [renderer.render(scene, vsg.Camera.look_at((x, 1, 4), (0, 0, 0))).color for x in (0, 0.01, 2)]
        )
    assert np.unique(pictures[pictures[..., 3] > 0], axis=0).tolist() == [[51, 153, 255, 255]]


@pytest.mark.parametrize("material", [MATT, vsg.Material(metallic=1, roughness=0.2)])
def test_ambient_light_has_no_direction(renderer, material):
    scene = vsg.Group([quad(material=material), vsg.AmbientLight()])
    cameras = [vsg.Camera.look_at((0, -2, 2), (0, 0, 0), up) for up in [(0, 0, 1), (0, 0, -1), (1, 0, 0)]]
    levels = [renderer.render(scene, camera).color[31:33, 31:33, :3].mean() for camera in cameras]
    assert np.ptp(levels) < 1 and levels[0] > 100


@pytest.mark.parametrize("light", [vsg.PointLight(RED, position=(0, 0, 1)), vsg.AmbientLight(RED)])
def test_a_hidden_light_leaves_the_studio_on(renderer, light):
    draw, switch = quad(material=MATT), vsg.Switch([light])
    studio, scene = renderer.render(draw, FRONT).color, vsg.Group([draw, switch])
    lit = renderer.render(scene, FRONT).color
    assert not np.array_equal(lit, studio)
    switch.select(None)
    assert np.array_equal(renderer.render(scene, FRONT).color, studio)
    switch.select(light)
    assert np.array_equal(renderer.render(scene, FRONT).color, lit)
    far_level = vsg.LOD([vsg.Level(light, 0, 1)], vsg.Volume((0, 0, 0), 1))
    assert np.array_equal(renderer.render(vsg.Group([draw, far_level]), FRONT).color, studio)


@pytest.mark.parametrize("side", [4, 5, 20, 40])
@pytest.mark.parametrize("alpha", [1, 0.9])
def test_every_lamp_of_short_range_shines(vulkan, side, alpha):
    spots = (np.arange(side) + 0.5) * 2 / side - 1
    lamps = [
        vsg.PointLight(intensity=0.2 / side**2, position=(x, y, 0.3 / side), range=0.9 / side)
        for x in spots
        for y in spots
    ]
    floor = quad(material=vsg.Material((1, 1, 1, alpha), roughness=1))
    with vsg.Renderer(8 * side, 8 * side, 1, (0, 0, 0, 1), vulkan) as renderer:
        cells = (
            renderer.render(vsg.Group([floor, *lamps]), FRONT)
            .color[..., 0]
            .reshape(side, 8, side, 8)
            .astype(int)
        )
    assert cells[0, 3, 0, 3] > 80 and cells[0, 0, 0, 0] == 0
    assert np.abs(cells - cells[:1, :, :1]).max() <= 1


@pytest.mark.parametrize(
    "place", [(0, 0, 9), (50, 0, 0.2), (0, 0, -0.2)], ids=["in the air", "out of view", "behind"]
)
def test_lights_that_reach_nothing_crowd_out_none_that_do(renderer, place):
    scene = [
        quad(material=MATT),
        vsg.PointLight(intensity=0.5, position=(0, 0, 0.5), range=3),
        vsg.DirectionalLight(BLUE, 0.5),
    ]
    idle = [vsg.PointLight(intensity=100, position=place, range=0.5) for _ in range(300)]
    expected, picture = (renderer.render(vsg.Group(nodes), FRONT).color for nodes in (scene, idle + scene))
    assert expected[32, 32, 0] > 100 and np.abs(picture.astype(int) - expected).max() <= 1


def test_hundreds_of_lights_with_no_range_all_add_up(renderer):
    floor, many = quad(material=MATT), [vsg.DirectionalLight(intensity=2 / 600) for _ in range(600)]
    expected, picture = (
        renderer.render(vsg.Group([floor, *lights]), FRONT).color
        for lights in ([vsg.DirectionalLight(intensity=2)], many)
    )
    assert np.abs(picture.astype(int) - expected).max() <= 1


def skinned_and_rigid(joint, root):
    """A mesh that a joint carries as its skin; and the same mesh as the joint's plain child."""
    source = ball(vsg.Material((1, 0.5, 0.2)), 0.5)
    points, count = source.positions * (1, 1.6, 1) + (0.2, 0, 0), len(source.positions)
    deformation = vsg.Deformation(skin=vsg.Skin(root, [joint]), joints=[[0]] * count, weights=[[1]] * count)
    parts = points, source.indices, source.normals
    return vsg.VertexIndexDraw(
        *parts, material=source.material, deformation=deformation
    ), vsg.VertexIndexDraw(*parts, material=source.material)


def assert_as_for_a_transform(renderer, scene, skinned, rigid, matrix):
    centre = matrix[:3, 3]
    camera = vsg.Camera.look_at(centre + np.array([0.5, 0.3, 3]), centre)
    frame = renderer.render(scene, camera, ("color", "depth", "id"))
    with vsg.Renderer(64, 64, background=renderer.background, device=renderer.device) as other:
        expected = other.render(vsg.MatrixTransform(matrix, [rigid]), camera, ("color", "depth"))
    assert frame.mask(skinned).mean() > 0.1 and (np.abs(frame.depth - expected.depth) > 1e-3).mean() < 0.002
    assert np.abs(frame.color.astype(int) - expected.color).mean() < 0.1


@pytest.mark.parametrize("outer", [np.eye(4), vsg.scale((-1, 1, 1))])
def test_a_joint_may_mirror_its_mesh_or_take_it_far_away(renderer, outer):
    joint = vsg.MatrixTransform()
    skinned, rigid = skinned_and_rigid(joint, figure := vsg.Group([joint]))
    figure.add(skinned)
    scene, far = vsg.MatrixTransform(outer, [figure]), vsg.translate((5e6, 4e6, 0))
    for matrix in (
        vsg.scale((-1, 1, 1)),
        far @ vsg.rotate(30, (0, 0, 1)),
        far @ vsg.scale((1, -1, 1)),
        np.eye(4),
    ):
        joint.matrix = matrix
        assert_as_for_a_transform(renderer, scene, skinned, rigid, outer @ matrix)


def test_a_joint_follows_a_new_parent(renderer):
    joint, new = vsg.MatrixTransform(vsg.rotate(50, (0, 0, 1))), vsg.MatrixTransform(vsg.translate((7, 0, 0)))
    old = vsg.MatrixTransform(vsg.translate((0, 3, 0)), [vsg.Group([joint])])
    skinned, rigid = skinned_and_rigid(joint, scene := vsg.Group([old, new]))
    scene.add(skinned)
    assert_as_for_a_transform(renderer, scene, skinned, rigid, old.matrix @ joint.matrix)
    old.children[0].remove(joint)
    assert_as_for_a_transform(
        renderer, scene, skinned, rigid, old.matrix @ joint.matrix
    )  # it has no other yet
    new.add(joint)
    assert_as_for_a_transform(renderer, scene, skinned, rigid, new.matrix @ joint.matrix)
    new.matrix = vsg.translate((0, 0, -9))
    assert_as_for_a_transform(renderer, scene, skinned, rigid, new.matrix @ joint.matrix)


@pytest.mark.parametrize("samples", [1, 4])
def test_what_is_drawn_over_everything_is_measured_where_it_is(vulkan, samples):
    wall, hidden, nearer = (
        quad(RED, (-1, -1, 0.5, 1)),
        quad(GREEN, (0, 0, 1, 1), z=-2),
        quad(BLUE, (-1, -1, 0, 0), z=2),
    )
    scene = vsg.Group([vsg.StateGroup([nearer, hidden], depth_test=False), wall])
    with vsg.Renderer(64, 64, samples, device=vulkan) as renderer:
        frame = renderer.render(scene, FRONT, ("color", "depth", "id"))
        assert renderer.viewer.pick(renderer.view, 40, 16)[2] == pytest.approx(0, abs=1e-4)
    assert rgb(frame, 0.25, 0.5) == (0, 255, 0)
    assert [frame.node_at(*pixel) for pixel in [(40, 16), (56, 16), (16, 48)]] == [wall, hidden, nearer]
    assert frame.depth[[16, 16, 48], [40, 56, 16]] == pytest.approx([10, 12, 8])


@pytest.mark.parametrize("before", ["jobs", "present"])
def test_a_tiled_picture_shows_one_moment(vulkan, before):
    bar, ticks = moved(quad(RED, (-0.1, -1, 0.1, 1))), []

    def slide(tick):
        ticks.append(tick)
        bar.matrix = vsg.translate((0.05 * len(ticks), 0, 0))

    with vsg.Renderer(200, 200, device=vulkan, tile_size=96) as renderer:
        renderer.viewer.add_system(System("slide", writes=["scene"], run=slide), before)
        renderer.viewer.animations.append(slide)
        for frames in 1, 2:
            picture = renderer.render(bar, FRONT).color
            assert len(ticks) == 2 * frames and (picture == picture[0]).all()
            assert np.flatnonzero(picture[0, :, 1] == 0).tolist() == list(
                range(90 + 10 * frames, 110 + 10 * frames)
            )


def test_a_cut_out_is_the_same_in_tiles(vulkan):
    draw = fence(8, 2, alpha_mode="mask")[0]
    with (
        vsg.Renderer(128, 128, 1, device=vulkan) as whole,
        vsg.Renderer(128, 128, 1, device=vulkan, tile_size=96) as tiled,
    ):
        assert (whole.render(draw, FRONT).color != tiled.render(draw, FRONT).color).any(axis=2).mean() < 0.01


@pytest.mark.parametrize(("size", "heap"), [((12000, 12000), 8 << 30), ((3000, 2000), 64 << 20)])
def test_a_picture_that_the_device_has_no_room_for_is_drawn_in_tiles(size, heap):
    apple = PROFILES["apple"]
    with (
        vsg.MockDevice(replace(apple, info=replace(apple.info, heap_sizes=(heap,)))) as device,
        vsg.Renderer(*size, background=GREEN, device=device) as renderer,
    ):
        picture = renderer.render(vsg.VertexIndexDraw(corners(), QUAD_INDICES)).color
        assert picture.shape == (size[1], size[0], 4) and (picture[::97, ::89] == (0, 255, 0, 255)).all()
        assert device.allocated_bytes < min(heap, 1 << 30)
