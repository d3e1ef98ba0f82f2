"""The views of a viewer share one compiled scene."""

from contextlib import contextmanager

import numpy as np
import pytest

import vsgpy as vsg
from tests.compile.test_batching import parts
from tests.shapes import FRONT, moved, quad


@contextmanager
def grid_of_views(device, scene, count, distance=200):
    columns = int(np.ceil(count**0.5))
    cameras = [vsg.Camera.look_at((n % 7, n % 5, distance), (n % 3, 0, 0)) for n in range(count)]
    cells = [np.array([n % columns, n // columns, 1, 1]) / columns for n in range(count)]
    views = [vsg.View(scene, *each) for each in zip(cameras, cells, strict=True)]
    with (
        vsg.Framebuffer(8 * columns, 8 * columns, 1, device) as target,
        vsg.Viewer(vsg.CommandGraph(target, views)) as viewer,
    ):
        yield viewer


@pytest.mark.parametrize("distance", [200, 20], ids=["all in view", "culled"])
def test_128_views_upload_what_one_does(mock, distance):
    def costs(count):
        nodes = parts(1000)
        moving, uploads = vsg.TransformSet(nodes), []
        with grid_of_views(mock, vsg.Group(nodes), count, distance) as viewer:
            for _ in range(3):
                moving.matrices = moving.matrices @ vsg.translate((0, 0, 0.1))
                viewer.frame()
                uploads.append(viewer.stats.uploaded_bytes)
            assert viewer.stats.draw_calls == count
            return uploads, viewer.stats.allocations

    (one, few), (many, more) = costs(1), costs(128)
    assert many == one and one[-1] == 112_000 and more <= few + 4


def test_2048_views_run_on_the_least_device():
    scene = vsg.Group([*parts(4), quad((1, 1, 1, 0.5), z=1), vsg.PointLight()])
    with vsg.MockDevice("minimal") as device, grid_of_views(device, scene, 2048) as viewer:
        viewer.frame()
        viewer.frame()
        drawn = device.drawn()
        assert len(drawn) == 5 * 2048 and len({draw.viewport for draw in drawn}) == 2048
        assert viewer.stats.allocations < 16 and device.log.count("opaque") == 2


def test_views_part_and_join_as_their_scenes_change(mock):
    first, second = moved(quad(), 0.25), moved(quad(), 0.5)
    views = vsg.View(first, FRONT, (0, 0, 0.5, 1)), vsg.View(first, FRONT, (0.5, 0, 0.5, 1))
    with vsg.Framebuffer(16, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, views)) as viewer:
        for scenes in (first, first), (first, second), (second, first), (second, second), (first, first):
            views[0].scene, views[1].scene = scenes
            viewer.frame()
            assert [draw.matrix[0, 3] for draw in mock.drawn()] == [scene.matrix[0, 3] for scene in scenes]
            assert len(viewer.compile_manager.scenes) == len(set(scenes))
            assert viewer.stats.used_bytes <= 2 * 72


def test_each_view_chooses_its_own_levels_of_detail(mock):
    lod = vsg.LOD(
        [vsg.Level(moved(quad(), 1), 0, 50), vsg.Level(moved(quad(), 2), 50)], vsg.Volume((0, 0, 0), 3)
    )
    views = [
        vsg.View(lod, vsg.Camera.look_at((0, 0, z), (0, 0, 0)), (x, 0, 0.5, 1))
        for x, z in [(0, 10), (0.5, 100)]
    ]
    with vsg.Framebuffer(16, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, views)) as viewer:
        viewer.frame()
        assert [draw.matrix[0, 3] for draw in mock.drawn()] == [1, 2] and len(
            viewer.compile_manager.scenes
        ) == 1


def test_asking_whether_there_are_edits_changes_nothing(mock):
    node, view = moved(quad()), vsg.View(vsg.Group(), FRONT)
    view.scene.add(node)
    with vsg.Framebuffer(8, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.frame()
        (task,), transforms = viewer.tasks, viewer.context(view).scene.transforms
        moved(quad()).matrix = np.eye(4)
        assert not task.has_edits
        node.matrix = vsg.translate((0.5, 0, 0))
        assert task.has_edits and task.has_edits and not transforms.stale.any()
        viewer.frame()
        assert not task.has_edits and mock.drawn()[0].matrix[0, 3] == 0.5


def test_materials_that_differ_only_in_their_tables_share_a_batch(mock):
    texture = vsg.Texture(np.ones((2, 2)))
    materials = [
        vsg.Material(texture=texture, uv_mappings={"texture": vsg.UvMapping(0, [[1, 0, shift], [0, 1, 0]])})
        for shift in np.linspace(0.1, 0.9, 200)
    ]
    scene = vsg.Group([quad(uvs=np.zeros((4, 2)), material=material) for material in materials])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert renderer.render(scene, FRONT).stats.draw_calls == 1
        materials[7].uv_mappings = {"texture": vsg.UvMapping(0, [[2, 0, 0], [0, 1, 0]])}
        assert 0 < renderer.render(scene, FRONT).stats.uploaded_bytes < 256
