"""Many views in one call: each is the picture that `render` gives."""

import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.paging.quadtree import Quadtree, above, depths
from tests.rendering.glsl import flat_shader
from tests.rendering.table_top import ALL, assert_alike, circling, table_top
from tests.shapes import BLUE, FRONT, GREEN, RED, ball, box, floor, moved, quad, unlit
from vsgpy.record.views import layout


def sky():
    light = np.ones((16, 32, 3)) * np.linspace(0.2, 1, 32)[:, None]
    light[3, 5] = 300
    return vsg.EnvironmentLight(light, background=True)


def many_lamps():
    places = np.random.default_rng(0).uniform((-2, 0.1, -2), (2, 1, 2), (300, 3))
    return vsg.Group([vsg.PointLight(position=place, intensity=0.1, range=1) for place in places])


ADDITIONS = {
    "nothing": vsg.Group,
    "lamps": lambda: vsg.Group(
        [vsg.SpotLight(position=(0, 3, 0), direction=(0, -1, 0), intensity=9), vsg.AmbientLight()]
    ),
    "many lamps": many_lamps,
    "environment": sky,
    "translucent": lambda: moved(ball(vsg.Material((*BLUE, 0.6)), 0.6, 8), 0, 0.7),
    "glass": lambda: moved(ball(vsg.Material(transmission=1, roughness=0.3, thickness=1), 0.6, 8), 0, 0.7),
    "shader": lambda: vsg.StateGroup(
        [quad((*GREEN, 0.5)), quad((*RED, 0.5), z=0.3)], shader=flat_shader(), cull="none"
    ),
    "overlay": lambda: vsg.StateGroup([ball(unlit(GREEN), 0.3, 6)], depth_test=False),
    "instances": lambda: vsg.VertexIndexDraw(
        (each := ball(radius=0.1, rings=4)).positions,
        each.indices,
        instances=[vsg.translate((x, 1, 0)) for x in (-1, 0, 1)],
    ),
}


@pytest.mark.parametrize("addition", ADDITIONS)
@pytest.mark.parametrize("samples", [1, 4])
def test_each_view_is_as_it_is_drawn_alone(vulkan, addition, samples):
    scene, cameras = vsg.Group([table_top()[0], ADDITIONS[addition]()]), circling(5)
    outputs = ALL if samples == 1 else ALL[:2]
    with vsg.Renderer(48, 37, samples, (0, 0, 0, 0), vulkan, exposure=1.5) as renderer:
        frames = renderer.render_views(scene, cameras, outputs)
        assert frames.color.shape == (5, 37, 48, 4) and len(frames) == 5
        for frame, camera in zip(frames, cameras, strict=True):
            assert_alike(frame, renderer.render(scene, camera, outputs))


@pytest.mark.parametrize(
    "light",
    [None, vsg.DirectionalLight(direction=(1, -2, 0.5)), vsg.PointLight(position=(0.2, 0.8, 0.1)), sky()],
    ids=str,
)
def test_shadows_and_occlusion_are_as_they_are_alone(vulkan, light):
    scene, cameras = vsg.Group([table_top()[0], light or vsg.Group()]), circling(3)
    with vsg.Renderer(64, 64, 1, device=vulkan, shadows=True, ambient_occlusion=True) as renderer:
        frames = renderer.render_views(scene, cameras)
        for frame, camera in zip(frames, cameras, strict=True):
            assert_alike(frame, renderer.render(scene, camera))
        renderer.shadows = False
        assert (renderer.render_views(scene, cameras).color.astype(int) - frames.color > 20).mean() > 0.01


@pytest.mark.parametrize("count", [None, 3])
def test_each_view_has_its_own_cascades(vulkan, count):
    tower, sun = box((90, 0, 90), (100, 30, 100)), vsg.DirectionalLight(direction=(1, -2, 0.5), shadows=True)
    scene, (near, far) = vsg.Group([table_top()[0], tower, sun]), circling(2)
    cameras = [near, far.moved(vsg.scale(60)), vsg.Camera.orthographic((0, 5, 5), (0, 0, 0), (0, 1, 0), 4)]
    with vsg.Renderer(64, 64, 1, device=vulkan) as renderer:
        frames = renderer.render_views(vsg.Worlds(scene, count) if count else scene, cameras)
        for frame, camera in zip(frames, cameras, strict=True):
            assert_alike(frame, renderer.render(scene, camera))
        scene.remove(tower)
        assert_alike(frames[0], renderer.render(scene, near), share=0.05)


def test_cameras_of_every_kind_go_together_and_a_background_covers_each(vulkan):
    scene, background = table_top()[0], np.random.default_rng(0).integers(0, 255, (4, 6, 3), np.uint8)
    flat = vsg.Camera.orthographic((0, 5, 5), (0, 0, 0), (0, 1, 0), 6)
    skewed = vsg.Camera.from_opencv(
        [[40, 3, 10], [0, 30, 20], [0, 0, 1]], flat.world_to_camera[:3], near=6, far=8
    )
    cameras = [flat, skewed, circling(1)[0]]
    with vsg.Renderer(40, 30, 1, background, vulkan) as renderer:
        for frame, camera in zip(renderer.render_views(scene, cameras, ALL), cameras, strict=True):
            assert_alike(frame, renderer.render(scene, camera, ALL))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("size", [(16, 16), (21, 13), (64, 64)])
def test_nothing_bleeds_into_a_neighbour(vulkan, samples, size):
    spots = np.random.default_rng(0).uniform(-1.2, 1.2, (60, 3))
    points = vsg.VertexIndexDraw(spots, topology="points", material=unlit(RED, point_size=20))
    lines = vsg.VertexIndexDraw(spots * 9, topology="lines", material=unlit(RED))
    busy = vsg.Group([points, lines, quad(RED, (-9, -9, 9, 9), -2), quad((*GREEN, 0.5), (-9, -9, 9, 9), 2)])
    pane = quad(extent=(-9, -9, 9, 9), material=vsg.Material(transmission=1, roughness=1))
    away = FRONT.moved(vsg.translate((100, 0, 0)))
    with vsg.Renderer(*size, samples, (0, 0, 0, 1), vulkan) as renderer:
        for scene in busy, vsg.Group([busy, moved(pane, 100)]):
            quiet = renderer.render_views(scene, [away] * 9, ALL)
            frames = renderer.render_views(scene, [FRONT] * 4 + [away] + [FRONT] * 4, ALL)
            assert frames.id[3].all()
            for name in ALL:
                assert np.array_equal(getattr(frames, name)[4], getattr(quiet, name)[4]), name


@pytest.mark.parametrize("tile_size", [None, 96])
def test_groups_and_parts_make_no_difference(vulkan, monkeypatch, tile_size):
    (scene, bodies), cameras = table_top(), circling(7)
    with vsg.Renderer(101, 50, 1, device=vulkan) as renderer:
        whole = renderer.render_views(scene, cameras, ALL)
    monkeypatch.setattr(layout, "_MOST_VIEWS", 3)
    with vsg.Renderer(101, 50, 1, device=vulkan, tile_size=tile_size) as renderer:
        grouped = renderer.render_views(scene, cameras, ALL)
    for one, other in zip(whole, grouped, strict=True):
        assert_alike(one, other)
    assert np.abs(whole.boxes(bodies) - grouped.boxes(bodies)).max() <= 1


def test_edits_show_in_the_next_call(vulkan):
    (scene, bodies), cameras, extra = table_top(), circling(2), ball(radius=0.4, rings=6)
    edits = [
        lambda: setattr(bodies[0], "matrix", vsg.translate((0, 1, 0))),
        lambda: scene.add(extra),
        lambda: setattr(extra, "material", vsg.Material((*GREEN, 0.7))),
        lambda: scene.remove(bodies[1]),
        lambda: scene.add(vsg.DirectionalLight(direction=(0, -1, 0))),
        lambda: setattr(renderer, "background", RED),
        scene.clear,
    ]
    with vsg.Renderer(32, 32, 1, device=vulkan) as renderer:
        for edit in edits:
            before = renderer.render_views(scene, cameras, ALL[:4])
            edit()
            frames = renderer.render_views(scene, cameras, ALL[:4])
            assert not np.array_equal(before.color, frames.color)
            assert_alike(frames[1], renderer.render(scene, cameras[1], ALL[:4]))


def test_each_view_has_its_own_levels_of_detail(vulkan):
    cameras = [above(0, 0, 2), above(0.5, 0.5, 0.25), above(-0.5, 0.3, 0.5)]
    with vsg.Renderer(32, 32, 1, device=vulkan) as renderer:
        frames = renderer.render_views(root := Quadtree().root, cameras)
        found = [depths(frame.color) for frame in frames]
        assert (
            found == [depths(renderer.render(root, camera).color) for camera in cameras]
            and found[0] != found[1]
        )


@pytest.mark.parametrize(
    "light", [vsg.DirectionalLight(RED, direction=(0, -1, 0)), sky()], ids=["sun", "sky"]
)
def test_a_level_of_detail_lights_only_the_views_that_show_it(vulkan, light):
    scene = vsg.Group([floor(9), vsg.LOD([vsg.Level(light, 0, 5)], vsg.Volume((0, 0, 0), 1))])
    cameras = vsg.Cameras.look_at([(0, 2, 2), (0, 6, 6)], (0, 0, 0))
    with vsg.Renderer(16, 16, 1, device=vulkan) as renderer:
        for frame, camera in zip(renderer.render_views(scene, cameras), cameras, strict=True):
            assert_alike(frame, renderer.render(scene, camera))


def test_only_takes_any_iterable(mock):
    scene = vsg.Group([wanted := quad(), quad()])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        frames = [
            *renderer.render_many(scene, [FRONT] * 2, only=iter([wanted])),
            renderer.render(scene, FRONT, only={"name": wanted}.values()),
            renderer.render_views(scene, FRONT, only=iter([wanted])),
        ]
    assert [frame.stats.triangles for frame in frames] == [2] * 4


def test_users_commands_and_passes_run_for_each_view(mock):
    class Witness(vsg.Pass):
        reads, colors, sizes, eyes = ("depth",), ("color",), [], []

        def compile(self, context):
            pass

        def record(self, recording):
            if isinstance(recording, vsg.Recording):
                self.eyes.append(recording.camera.eye)
            else:
                self.sizes.append(recording.size)

    witness, cameras = Witness(), circling(3)
    with vsg.Renderer(9, 7, device=mock) as renderer:
        renderer.render_views(vsg.Group([floor(1), vsg.Commands([witness])]), cameras)
        renderer.passes = [witness]
        renderer.render_views(floor(1), cameras)
    assert np.array_equal(witness.eyes, cameras.eye) and witness.sizes == [(9, 7)] * 3


def test_results_fill_the_callers_arrays_and_are_lent_with_no_copy(renderer):
    scene, cameras = table_top()[0], circling(3)
    first = renderer.render_views(scene, cameras, ALL)
    for name in ALL:
        stack = getattr(first, name)
        assert (
            stack.ctypes.data % 64 == 0
            and stack.flags.c_contiguous
            and np.shares_memory(np.from_dlpack(stack), stack)
        )
    expected, own = first.depth[::-1].copy(), np.zeros((3, 64, 64, 2), np.float32)
    assert renderer.render_views(scene, cameras[::-1], ALL[:2], out=first).depth is first.depth
    renderer.render_views(scene, cameras[::-1], ALL[:2], out={"depth": own[..., 1]})
    assert np.allclose(first.depth, expected, atol=1e-3) and np.array_equal(own[..., 1], first.depth)
    assert np.array_equal(pickle.loads(pickle.dumps(first)).id, first.id)
    assert renderer.render_views(scene, []).color.shape == (0, 64, 64, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": {"color": np.zeros((3, 8, 8, 4), np.uint8)}}, r"out\['color'\] .* uint8 \(2, 8, 8, 4\)"),
        ({"out": {"color": np.zeros((2, 8, 8, 4))}}, "not float64"),
        ({"out": {"depth": np.zeros((2, 8, 8), np.float32)}}, "'depth', which is not among the outputs"),
        ({"out": np.zeros((2, 8, 8, 4), np.uint8)}, "out must be"),
        ({"only": vsg.Group(name="stray")}, "stray.* not in the scene"),
        ({"outputs": ["colour"]}, "outputs must be"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_renderer_well(mock, options, message):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        with pytest.raises((ValueError, TypeError), match=message):
            renderer.render_views(scene := quad(), [FRONT] * 2, **options)
        assert renderer.render_views(scene, [FRONT] * 2).stats.triangles == 4


@pytest.mark.parametrize("method", ["render", "render_views"])
def test_a_setting_that_a_pass_reads_may_change_between_frames(vulkan, method):
    scene = vsg.Group([quad((1, 0, 0, 0.6), z=1), quad()])
    with vsg.Renderer(8, 8, device=vulkan) as renderer:
        for renderer.solid_alpha, depth in (0.5, 9), (0.7, 10), (0.5, 9):
            assert getattr(renderer, method)(scene, FRONT, ["depth"]).depth == pytest.approx(depth, abs=1e-3)
