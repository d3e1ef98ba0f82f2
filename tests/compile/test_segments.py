"""A scene with many textures keeps most of its recorded commands through an edit, and draws what it would without."""

from contextlib import contextmanager

import numpy as np
import pytest

import vsgpy as vsg
from tests.compile.test_batching import python_calls
from tests.memory.walk import EVERYTHING, decoded
from tests.shapes import QUAD_UVS, moved, quad, unlit
from vsgpy.gpu.mock.commands import MockCommandBuffer
from vsgpy.gpu.vulkan.commands import VulkanCommandBuffer
from vsgpy.schedule import System


def texture(random):
    return vsg.Texture(random.integers(0, 256, (2, 2, 3), np.uint8))


def tile(material, x, y, z=0):
    return moved(quad(uvs=QUAD_UVS, material=material), x, y, z)


def tiles(count, random):
    """They overlap, and many tie in depth."""
    places = random.integers((-20, -20, 0), (20, 20, 3), (count, 3))
    return [tile(vsg.Material(texture=texture(random)), *place) for place in places]


def above(x=0, y=0, height=50):
    return vsg.Camera.orthographic((x, y, 50), (x, y, 0), (0, 1, 0), height)


def has_segments(renderer):
    return renderer.viewer.tasks[0].recorders[0].views[0].visible.segment_list is not None


@contextmanager
def without_segments():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vsgpy.compile.segments.FEWEST_BATCHES", 10**9)
        yield


@pytest.fixture
def tiny_segments(monkeypatch):
    for name, value in {
        "compile.segments.FEWEST_BATCHES": 8,
        "compile.segments._FEWEST_IN_A_STRETCH": 3,
        "compile.segments._BATCHES_IN_A_SEGMENT": 5,
        "compile.segments._MOST_ROWS": 3,
        "record.segment_list.FEWEST_ROWS": 3,
    }.items():
        monkeypatch.setattr(f"vsgpy.{name}", value)


@pytest.fixture
def recorded_draws(monkeypatch):
    """The count of each multi-draw that has been recorded."""
    counts = []
    for kind in MockCommandBuffer, VulkanCommandBuffer:

        def draw_indirect(self, buffer, offset, count, indexed, original=kind.draw_indirect):
            counts.append(count)
            original(self, buffer, offset, count, indexed)

        monkeypatch.setattr(kind, "draw_indirect", draw_indirect)
    return counts


class Jumble:
    """Short and long batches, and draws that no segment takes, in groups that are edited at random."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self._shared = [unlit(), *(unlit(texture=texture(random)) for _ in range(8))]
        self.groups = [vsg.Switch([self.part() for _ in range(20)]) for _ in range(4)]
        self.scene = vsg.Group(self.groups)

    def material(self):
        match self.random.integers(20):
            case 0:
                return unlit((1, 0, 0, 0.5))
            case 1 | 2 | 3:
                return self._shared[0]
            case 4 | 5 | 6 | 7:
                return self._shared[self.random.integers(len(self._shared))]
        return unlit(texture=texture(self.random))

    def part(self):
        part = tile(self.material(), *self.random.integers(-9, 9, 2))
        if self.random.random() < 0.05:
            return vsg.StateGroup([part], wireframe=True)
        return part

    def edit(self):
        random = self.random
        group = self.groups[random.integers(4)]
        child = draw = group.children[random.integers(len(group.children))]
        while isinstance(draw, vsg.Group):
            draw = draw.children[0]
        match random.integers(8):
            case 0 | 1:
                group.remove(child)
            case 2:
                draw.material = self.material()
            case 3:
                draw.material.texture = texture(random)
            case 4:
                group.set_enabled(child, not group.is_enabled(child))
            case 5:
                group.add(child)
            case _:
                group.add(self.part())

    def camera(self):
        return above(*self.random.integers(-5, 5, 2), self.random.choice([8, 14, 50]))


def drawn(renderer, scene, camera):
    triangles = renderer.render(scene, camera).stats.triangles
    return triangles, [decoded([draw]) for draw in renderer.device.drawn()]


@pytest.mark.parametrize("settling_count", [12, 2048])
@pytest.mark.parametrize("seed", range(2))
def test_after_any_edits_the_same_is_drawn_in_the_same_order(
    mock, monkeypatch, tiny_segments, seed, settling_count
):
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", settling_count)
    jumble, uses = Jumble(seed), 0
    with (
        vsg.Renderer(8, 8, device=mock) as renderer,
        vsg.MockDevice() as other,
        vsg.Renderer(8, 8, device=other) as plain,
    ):
        for _ in range(25):
            for _ in range(jumble.random.integers(4)):
                jumble.edit()
            camera = jumble.camera()
            with without_segments():
                expected = drawn(plain, jumble.scene, camera)
            assert drawn(renderer, jumble.scene, camera) == expected and not has_segments(plain)
            uses += has_segments(renderer)
    assert uses > 15


def test_two_frames_in_flight_each_follow_the_edits(mock, tiny_segments):
    random = np.random.default_rng(0)
    scene = vsg.Group(tiles(40, random))
    view = vsg.View(scene, EVERYTHING)
    with vsg.Framebuffer(8, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        for step in range(15):
            scene.remove(scene.children[random.integers(40)])
            scene.add(*tiles(1, random))
            viewer.frame()
            if step % 3 == 2:
                textures = [node.children[0].material.texture.pixels for node in scene.children]
                assert np.array_equal([draw.texture for draw in mock.drawn()], textures)


def test_no_kept_recording_binds_a_texture_that_has_moved(mock, tiny_segments):
    scene = vsg.Group(tiles(40, np.random.default_rng(0)))
    textures = [node.children[0].material.texture for node in scene.children]
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, above())
        textures[20].pixels = np.zeros((4, 4, 3), np.uint8)  # another size needs another image
        renderer.render(scene, above())
        assert has_segments(renderer)
        for draw, each in zip(mock.drawn(), textures, strict=True):
            assert np.array_equal(draw.texture, each.pixels)


@pytest.mark.parametrize("samples", [1, 4])
def test_every_output_has_the_same_pixels(vulkan, monkeypatch, tiny_segments, samples):
    monkeypatch.setattr("vsgpy.record.view_recorder.hides_much", lambda *arguments: True)
    random, outputs = np.random.default_rng(0), ("color", "depth", "id")
    scene = vsg.Group(tiles(60, random))
    for node in scene.children[20:26]:  # a long batch, between two stretches of segments
        node.children[0].material = scene.children[20].children[0].material
    scene.add(vsg.DirectionalLight(direction=(1, 1, -1), shadows=True))
    with (
        vsg.Renderer(64, 64, samples, device=vulkan) as renderer,
        vsg.Renderer(64, 64, samples, device=vulkan) as plain,
    ):
        for step in range(3):
            frame = renderer.render(scene, camera := above(5 * step, 0, 40), outputs)
            with without_segments():
                expected = plain.render(scene, camera, outputs)
            assert has_segments(renderer) and not has_segments(plain)
            assert all(np.array_equal(getattr(frame, name), getattr(expected, name)) for name in outputs)
            scene.remove(scene.children[7 * step])
            scene.add(*tiles(1, random))


EDITS = {
    "remove": lambda scene, node, random: scene.remove(node),
    "add": lambda scene, node, random: scene.add(*tiles(1, random)),
    "swap": lambda scene, node, random: (scene.remove(node), scene.add(*tiles(1, random))),
    "material": lambda scene, node, random: setattr(
        node.children[0], "material", unlit(texture=texture(random))
    ),
    "texture": lambda scene, node, random: setattr(node.children[0].material, "texture", texture(random)),
    "switch": lambda scene, node, random: scene.set_enabled(node, False),
}


def test_an_edit_costs_the_same_among_any_number_of_textures(vulkan, recorded_draws):
    def costs_with(count):
        random, costs = np.random.default_rng(0), {}
        scene = vsg.Switch(nodes := tiles(count, random))
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:
            for _ in range(2):  # the first edit settles the rows
                scene.add(*tiles(1, random))
                renderer.render(scene, above())
            for (name, edit), node in zip(EDITS.items(), nodes[50::10], strict=False):
                recorded_draws.clear()
                edit(scene, node, random)
                costs[name] = python_calls(lambda: renderer.render(scene, above())), len(recorded_draws)
        return costs

    few, many = costs_with(260), costs_with(1000)
    for name, (calls, draws) in many.items():
        assert calls < 1.15 * few[name][0] and draws <= (0 if name == "switch" else 120), name


def test_shadows_and_measures_keep_their_recordings_too(mock, recorded_draws):
    random, outputs = np.random.default_rng(0), ("color", "depth", "id")
    scene = vsg.Group([*tiles(500, random), vsg.DirectionalLight(direction=(1, 1, -1), shadows=True)])
    with vsg.Renderer(16, 16, samples=4, device=mock) as renderer:
        assert renderer.render(scene, above(), outputs).stats.draw_calls > 2.5 * 500
        renderer.render(scene, above(), outputs)  # with no shadow map to draw
        recorded_draws.clear()
        scene.remove(next(node for node in scene.children[100:] if node.matrix[2, 3]))  # it casts
        assert renderer.render(scene, above(), outputs).stats.draw_calls > 2.5 * 500
    assert 0 < len(recorded_draws) <= 3 * 60


def test_a_camera_that_culls_some_records_nothing_and_one_that_sees_few_draws_few(mock, recorded_draws):
    scene = vsg.Group(tiles(400, np.random.default_rng(0)))
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, above())
        recorded_draws.clear()
        counts = {renderer.render(scene, above(x, 0, 38)).stats.triangles for x in range(4)}
        assert len(counts) > 2 and not recorded_draws
        for height in 16, 6:
            stats = renderer.render(scene, above(0, 0, height)).stats
            assert stats.triangles // 2 <= len(mock.passes[-1].calls) <= 1.5 * stats.triangles < 400


def test_draw_calls_fall_with_culling_though_the_recording_is_kept(mock):
    scene, counts = vsg.Group(tiles(400, np.random.default_rng(0))), set()
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for camera in above(), above(0, 0, 34), above(3, 0, 38), above(0, 0, 24):
            calls = renderer.render(scene, camera).stats.draw_calls
            assert has_segments(renderer) and calls == len(mock.drawn()) == mock.passes[-1].draw_calls
            counts.add(calls)
    assert len(counts) == 4


def test_many_swaps_leave_nothing_behind(vulkan, monkeypatch, tiny_segments, recorded_draws):
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", 30)
    allocated, allocate = [], VulkanCommandBuffer.__init__
    monkeypatch.setattr(VulkanCommandBuffer, "__init__", lambda *given: allocated.append(allocate(*given)))
    random = np.random.default_rng(0)
    scene = vsg.Group(tiles(100, random))
    with vsg.Renderer(8, 8, samples=1, device=vulkan) as renderer:
        used = renderer.render(scene, above()).stats.used_bytes
        order, layers, at_first = (
            renderer.viewer.context(renderer.view).scene.draw_order,
            set(),
            len(allocated),
        )
        for _ in range(150):
            recorded_draws.clear()
            EDITS["swap"](scene, scene.children[random.integers(100)], random)
            renderer.render(scene, above())
            layers.add(order.settled)
            assert len(recorded_draws) < 70  # even when all the rows are sorted again
        assert 1 < len(layers) < 8 and len(allocated) < at_first + 15 and len(order.segments.commands) < 200
        assert renderer.render(scene, above()).stats.used_bytes == used


@pytest.mark.parametrize("count", [3, 40])
def test_a_system_may_remove_a_part_and_pick_after_the_frame_is_culled(mock, tiny_segments, count):
    scene = vsg.Group(tiles(count, np.random.default_rng(0)))
    view = vsg.View(scene, above())

    def remove_and_pick(tick):
        scene.remove(scene.children[1])
        viewer.pick(view, 4, 4)

    with vsg.Framebuffer(8, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        system = System("late", reads=["draw lists"], writes=["scene", "device data"], run=remove_and_pick)
        viewer.add_system(system, before="request pages")
        viewer.frame()
        assert len(mock.drawn()) == count - 1
