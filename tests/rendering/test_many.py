"""Many views, large pictures, threads and processes."""

import copy
import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.paging.quadtree import Quadtree
from tests.programs import ROOT, python, succeeded
from tests.shapes import FRONT, GREEN, RED, as_bytes, moved, quad, rgb

ALL = ("color", "depth", "normal", "id")
CAMERAS = [vsg.Camera.look_at((x, 1, 4), (0, 0, 0)) for x in range(7)]


@pytest.fixture
def scene():
    dots = np.random.default_rng(0).uniform(-1.5, 1.5, (200, 3))
    points = vsg.VertexIndexDraw(dots, topology="points", material=vsg.Material(GREEN, point_size=9))
    return vsg.Group([vsg.from_trimesh(trimesh.creation.torus(1, 0.4)), points, quad((*RED, 0.6))])


def same(first, second):
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in ALL)


def test_render_many_gives_the_bytes_of_a_fresh_render_in_order(renderer, scene):
    frames = list(renderer.render_many(scene, CAMERAS, ALL))
    with vsg.Renderer(64, 64, background=(0, 0, 0)) as fresh:
        twin = pickle.loads(pickle.dumps(scene))
        for camera, frame in zip(pickle.loads(pickle.dumps(CAMERAS)), frames, strict=True):
            assert same(frame, fresh.render(twin, camera, ALL))


def test_render_many_keeps_frames_in_flight_and_sees_each_edit(renderer):
    draw, taken = quad(), []

    def cameras():
        for level in range(8):
            draw.material.color = (level / 255, 0, 0)
            taken.append(level)
            yield FRONT

    frames = renderer.render_many(draw, cameras())
    assert rgb(next(frames), 0, 0) == (0, 0, 0) and len(taken) == 3
    assert rgb(renderer.render(quad(GREEN), FRONT), 0, 0) == as_bytes(GREEN)
    assert [rgb(frame, 0, 0)[0] for frame in frames] == list(range(1, 8))


def test_an_abandoned_render_many_leaks_nothing(renderer):
    counts = []
    for _ in range(12):
        next(renderer.render_many(quad(), CAMERAS))
        counts.append(renderer.render(quad()).stats.allocations)
    # The two other frames in flight each make a buffer when they are first needed, which depends on timing.
    assert counts[-1] - counts[2] <= 2


@pytest.mark.parametrize(
    "camera", [None, CAMERAS[2], vsg.Camera.orthographic((1, 1, 4), (0, 0, 0), (0, 1, 0), 3)]
)
def test_tiles_join_into_the_same_picture(vulkan, scene, camera):
    with (
        vsg.Renderer(301, 150, device=vulkan) as whole,
        vsg.Renderer(301, 150, device=vulkan, tile_size=128) as tiled,
    ):
        expected, frame = whole.render(scene, camera, ALL), tiled.render(scene, camera, ALL)
    assert frame.stats.draw_calls > 10 * 2 and frame.size == (301, 150)
    assert (frame.id != expected.id).mean() < 0.001
    assert (np.abs(frame.depth - expected.depth) > 1e-4).mean() < 0.001
    assert (np.abs(frame.color.astype(int) - expected.color) > 2).mean() < 0.002
    assert np.array_equal(frame.mask(scene), frame.id > 0)


def test_a_picture_past_the_devices_limit(vulkan):
    width = vulkan.info.limits.max_image_size + 1000
    with vsg.Renderer(width, 4, background=(0, 0, 0), device=vulkan) as renderer:
        frame = renderer.render(quad(RED, (-100, -1, width / 4 - 10, 1)), FRONT)
    assert np.flatnonzero(frame.color[2, :, 0])[[0, -1]].tolist() == [width // 2 - 200, width - 21]


@pytest.mark.parametrize("shared_device", [False, True])
def test_a_renderer_in_each_thread(vulkan, renderer, scene, shared_device):
    expected = list(renderer.render_many(scene, CAMERAS, ALL))

    def work(_):
        with vsg.Renderer(64, 64, background=(0, 0, 0), device=vulkan if shared_device else None) as own:
            return all(map(same, own.render_many(scene, CAMERAS, ALL), expected))

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(work, range(3)))


WORKERS = """
import multiprocessing, sys, warnings, vsgpy as vsg
from tests.shapes import FRONT, RED, quad, rgb
warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads

def own(scene):
    with vsg.Renderer(8, 8) as renderer:
        return rgb(renderer.render(scene, FRONT), 0, 0)

def inherited(scene):
    try:
        with parent:
            parent.render(scene)
    except vsg.DeviceError as error:
        return str(error)

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(pool.map(own, [quad(RED)] * 2))
    parent = vsg.Renderer(8, 8)
    parent.render(quad())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply(inherited, [quad()]))
    print(rgb(parent.render(quad(RED), FRONT), 0, 0))
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_renderer_in_each_process_and_a_clear_error_after_a_fork(tmp_path, method):
    (tmp_path / "workers.py").write_text(WORKERS)
    paths = f"{ROOT}:{os.environ.get('PYTHONPATH', '')}"
    workers, error, parent = succeeded(python(tmp_path / "workers.py", method, PYTHONPATH=paths)).splitlines()
    assert workers == "[(255, 0, 0), (255, 0, 0)]" and "after a fork" in error and parent == "(255, 0, 0)"


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda node: pickle.loads(pickle.dumps(node))])
def test_a_deep_scene_pickles_with_its_sharing(duplicate):
    leaf = chain = quad()
    for _ in range(5000):
        chain = moved(chain, 1)
    twin = duplicate(vsg.Group([chain, leaf]))
    summary = vsg.summarize(twin)
    assert (summary.meshes, summary.triangles, summary.bounds[1, 0]) == (1, 4, 5001)


def test_ten_thousand_frames_do_not_grow_the_process():
    program = """
import pathlib, vsgpy as vsg
from tests.shapes import FRONT, moved, quad
node = moved(quad())

def resident_after(frames):
    for frame in range(frames):
        node.matrix = vsg.translate((frame % 7 / 7, 0, 0))
        renderer.render(node, FRONT, ("color", "depth", "id"))
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * 4096

with vsg.Renderer(8, 8, samples=1) as renderer:
    print(resident_after(5000), resident_after(10_000))
"""
    # Mesa replaces a buffer of a MiB every 4,096 frames. On glibc's heap the old ones leave holes, for a while.
    output = succeeded(python("-c", program, cwd=ROOT, VSGPY_VALIDATION=0, MALLOC_MMAP_THRESHOLD_=2**17))
    before, after = map(int, output.split())
    assert after - before < 2**17


def test_an_error_comes_after_the_frames_before_it(renderer, scene):
    frames = []
    with pytest.raises(TypeError, match="camera"):
        frames.extend(renderer.render_many(scene, [*CAMERAS[:4], "no camera", CAMERAS[5]], ALL))
    assert len(frames) == 4
    assert all(same(frame, renderer.render(scene, frame.camera, ALL)) for frame in frames)


def test_the_extent_waits_for_an_index_and_loads_no_tile(renderer):
    tree = Quadtree()
    survey = vsg.PagedLOD([vsg.Level(lambda: moved(tree.root, 10))], None)
    assert renderer.extent(survey).tolist() == [[9, -1, 0], [11, 1, 0]]
    assert not tree.reads


def test_the_extent_follows_edits_and_is_the_callers(renderer):
    node = moved(quad())
    assert renderer.extent(vsg.Group()) is None
    renderer.extent(node)[:] = 7
    assert renderer.extent(node).tolist() == [[-1, -1, 0], [1, 1, 0]]
    node.matrix = vsg.translate((0, 0, 2))
    assert renderer.extent(node).tolist() == [[-1, -1, 2], [1, 1, 2]]


def test_a_draw_with_empty_indices_is_not_framed(renderer):
    empty = quad(extent=(0, 0, 1000, 1000))
    scene = vsg.Group([quad(), empty])
    assert renderer.extent(scene)[1].tolist() == [1000, 1000, 0]
    empty.indices = []
    assert renderer.extent(scene)[1].tolist() == [1, 1, 0]


def test_a_pass_that_is_assigned_later_is_recorded_on_the_calling_thread(mock):
    class Slow(vsg.Pass):
        colors = ("color",)

        def record(self, recording):
            threads.add(threading.current_thread())
            time.sleep(0.005)

    threads = set()
    with vsg.Framebuffer(8, 8, 1, mock) as one, vsg.Framebuffer(8, 8, 1, mock) as other:
        graphs = [vsg.CommandGraph(target, vsg.View(quad(), FRONT)) for target in (one, other)]
        with vsg.Viewer([vsg.RecordAndSubmitTask(graph) for graph in graphs]) as viewer:
            for graph in graphs:
                graph.passes = [Slow()]
            for _ in range(10):
                viewer.frame()
    assert threads == {threading.current_thread()}
