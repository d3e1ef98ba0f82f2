import gc
import sys
import threading
import weakref
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import vsgpy as vsg
from tests.paging.failing import reports, stopped_clock
from tests.paging.quadtree import TILE_BYTES, Quadtree, above, depths
from tests.shapes import FRONT, QUAD_UVS, moved, quad, unlit
from vsgpy.paging.failures import Failures

MIB = 2**20


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(120, 120, samples=1, device=vulkan) as renderer:
        yield renderer


@contextmanager
def streaming(device, scene, camera, budget=None, size=120):
    """A viewer that draws whatever has arrived, as a window does."""
    view = vsg.View(scene, camera)
    with (
        vsg.Framebuffer(size, size, 1, device) as target,
        vsg.Viewer(vsg.CommandGraph(target, view), memory=vsg.MemoryOptions(budget)) as viewer,
    ):
        yield viewer, view, target


def test_render_waits_for_just_the_tiles_that_its_view_needs(renderer):
    tree = Quadtree()
    frame = renderer.render(tree.root, FRONT)
    assert depths(frame.color) == {2} and len(tree.reads) == 5
    assert frame.stats.triangles == 32 and frame.stats[-3:] == (0, 0, False)
    assert depths(renderer.render(tree.root, above(-0.9, -0.9, 0.125)).color) == {6} and len(tree.reads) < 30
    reads = len(tree.reads)
    assert np.array_equal(renderer.render(tree.root, FRONT).color, frame.color) and len(tree.reads) == reads
    assert vsg.summarize(tree.root).triangles == 2  # the scene itself is as it was


def test_framing_does_not_depend_on_what_is_loaded(renderer):
    hollow = vsg.PagedLOD([vsg.Level(lambda: quad(extent=(10, 0, 11, 1)))], vsg.Volume((10, 0, 0), 2))
    frames = [renderer.render(hollow) for _ in range(2)]
    assert frames[0].stats.triangles == 2 and np.array_equal(frames[0].color, frames[1].color)
    np.testing.assert_allclose(frames[1].camera.eye, vsg.Camera.framing(hollow).eye)


def test_an_index_with_no_volume_loads_and_widens_the_framing(renderer):
    index = vsg.PagedLOD([vsg.Level(lambda: moved(Quadtree().root, 100))], None)
    frame = renderer.render(index, outputs=["depth"])
    assert frame.point_at(60, 60) == pytest.approx([100, 0, 0], abs=0.05)


def test_no_frame_of_a_flight_has_a_hole_or_passes_the_budget(vulkan):
    tree = Quadtree(deepest=8)
    with streaming(vulkan, tree.root, FRONT, 2 * MIB) as (viewer, view, target):
        for step in range(150):
            view.camera = above(
                0.7 * np.sin(step / 20), 0.7 * np.cos(step / 17), 0.3 + 0.25 * np.sin(step / 9)
            )
            viewer.pager.wait(0.01)
            viewer.frame()
            depths(target.read())
            assert viewer.stats.reserved_bytes <= 2 * MIB
        viewer.frame(wait_for_tiles=True)
        assert viewer.pager.evictions > 20 and max(depths(target.read())) >= 4


@pytest.mark.parametrize("profile", ["discrete", "integrated", "apple", "minimal"])
def test_a_flight_on_the_strict_mock(profile):
    tree = Quadtree(deepest=8)
    with vsg.MockDevice(profile) as device, streaming(device, tree.root, FRONT, 8 * MIB) as (viewer, view, _):
        for step in range(40):
            view.camera = above(np.sin(step) * 0.8, np.cos(step) * 0.8, 0.1)
            viewer.frame(wait_for_tiles=step % 2)
        assert viewer.pager.evictions > 0 and viewer.stats.reserved_bytes <= 8 * MIB


def test_a_tight_budget_lowers_detail_evenly_and_settles(vulkan):
    tree = Quadtree()
    with streaming(vulkan, tree.root, FRONT, 150 * TILE_BYTES, size=1000) as (viewer, view, target):
        viewer.frame(wait_for_tiles=True)
        assert viewer.stats.limited_by_memory and depths(target.read()) == {3, 4}
        viewer.run(20)
        settled = viewer.pager.loads, viewer.pager.evictions, len(tree.reads)
        viewer.run(50)
        assert (viewer.pager.loads, viewer.pager.evictions, len(tree.reads)) == settled
        assert viewer.schedule.idle_time() > 0 and viewer.stats.pending_tiles == 0

        view.camera = above(0.9, 0.9, 0.1)
        viewer.frame(wait_for_tiles=True)
        assert depths(target.read()) == {6} and not viewer.stats.limited_by_memory


def textured(side):
    return quad(uvs=QUAD_UVS, material=unlit(texture=vsg.Texture(np.ones((side, side)), mipmaps=False)))


class Tile:
    """A page of a quarter of a MiB at x, which knows how often it was read and whether it is still held."""

    def __init__(self, x, side=256):
        self.reads, self._side, self._page = 0, side, lambda: None
        self.node = moved(vsg.PagedLOD([vsg.Level(self)], vsg.Volume((0, 0, 0), 1)), x)

    def __call__(self):
        page = textured(self._side)
        self.reads, self._page = self.reads + 1, weakref.ref(page)
        return page

    @property
    def held(self):
        return self._page() is not None


def test_eviction_is_least_recently_seen_first_and_frees_the_host_too(mock):
    tiles = [Tile(10 * number) for number in range(4)]
    scene = vsg.Group([tile.node for tile in tiles])
    gc.disable()
    try:
        with vsg.Renderer(8, 8, device=mock, memory_budget=MIB) as renderer:
            for number in 0, 1, 2, 0, 3, 3:
                renderer.render(scene, above(10 * number, 0, 2))
            assert [tile.held for tile in tiles] == [True, False, True, True]
            assert [tile.reads for tile in tiles] == [1] * 4
            assert renderer.render(vsg.Group()).stats.used_bytes == 0 and not any(tile.held for tile in tiles)
    finally:
        gc.enable()


def test_edges_count_in_the_cost_of_their_pages(mock):
    def tile(x):
        source = partial(vsg.sphere, 0.4, (x, 0, 0), segments=16)
        return vsg.PagedLOD([vsg.Level(source)], vsg.Volume((x, 0, 0), 0.5))

    scene = vsg.Group([*map(tile, range(8)), beside := vsg.StateGroup()])
    scene.edges = vsg.Edges(0, width=100)  # those of one page take nearly half a megabyte
    for budget in MIB // 4, 2 * MIB:
        with streaming(mock, scene, above(4, 0, 10), budget) as (viewer, _, _):
            counts = []
            for _ in range(40):
                beside.material = vsg.Material()  # which tells nothing of what the pages cost
                viewer.pager.wait(0.01)
                viewer.frame()
                counts.append(viewer.pager.loads)
            assert counts[-1] == counts[-15] and viewer.stats.limited_by_memory
            edges, scene.edges = scene.edges, None
            viewer.frame(wait_for_tiles=True)
            assert not viewer.stats.limited_by_memory
            scene.edges = edges


def test_a_page_larger_than_the_budget_holds_up_no_other(mock):
    giant, small = Tile(0, side=1024), Tile(5)
    with vsg.Renderer(8, 8, device=mock, memory_budget=MIB) as renderer:
        for _ in range(3):
            stats = renderer.render(vsg.Group([giant.node, small.node]), above(0, 0, 20)).stats
    assert (stats.triangles, stats.limited_by_memory, giant.reads, small.reads) == (2, True, 1, 1)


def test_pages_give_way_to_the_rest_of_the_scene(mock):
    scene = vsg.Group([Tile(number).node for number in range(12)])
    with vsg.Renderer(8, 8, device=mock, memory_budget=4 * MIB) as renderer:
        assert renderer.render(scene, above(0, 0, 40)).stats.triangles == 24
        scene.add(textured(700))
        stats = renderer.render(scene, above(0, 0, 40)).stats
        assert stats.limited_by_memory and 8 <= stats.triangles < 20 and stats.reserved_bytes <= 4 * MIB


def test_a_device_that_runs_out_before_its_budget_does_still_settles(mock):
    scene = vsg.Group([Tile(number).node for number in range(40)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, above(0, 0, 4))
        mock.fail_allocation(1, persistent=True)
        stats = renderer.render(scene, above(0, 0, 100)).stats
        assert stats.limited_by_memory and stats.triangles > 0
        mock.heal()


def test_a_failed_tile_leaves_its_parent_and_is_reported_once_with_a_count(renderer, caplog, monkeypatch):
    stopped_clock(monkeypatch)
    tree = Quadtree(broken=lambda depth, x, y: depth == 2 and x < 0)
    for _ in range(3):
        frame = renderer.render(tree.root, FRONT)
    assert (depths(frame.color[:, :60]), depths(frame.color[:, 60:])) == ({1}, {2})
    assert frame.stats.failed_tiles == 2 and len(tree.reads) == 5
    (message,) = reports(caplog)
    assert message.startswith("2 tiles") and "no such file" in message


@pytest.mark.parametrize("source", [lambda: 1 / 0, lambda: None])
def test_a_faulty_source_is_a_failed_tile(renderer, caplog, source):
    frame = renderer.render(
        vsg.PagedLOD([vsg.Level(quad(), 0, 1), vsg.Level(source, 1)], vsg.Volume((0, 0, 0), 2)), FRONT
    )
    assert (frame.stats.triangles, frame.stats.failed_tiles) == (2, 1) and "Error" in caplog.text


def test_the_nearest_loads_first_and_what_the_view_has_left_is_dropped(mock, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    started, release, order = threading.Semaphore(0), threading.Event(), []

    def tile(z):
        def read():
            order.append(z)
            started.release()
            assert release.wait(60)
            return quad()

        return moved(vsg.PagedLOD([vsg.Level(read)], vsg.Volume((0, 0, 0), 1)), z=z)

    scene = vsg.Group([tile(z) for z in (-50, -10, -40, -20, -30, 60)])
    with streaming(mock, scene, vsg.Camera.look_at((0, 0, 0), (0, 0, -1))) as (viewer, view, _):
        viewer.frame()
        assert started.acquire(timeout=60) and started.acquire(timeout=60) and viewer.stats.pending_tiles == 5
        view.camera = vsg.Camera.look_at((0, 0, 0), (0, 0, 1))
        viewer.frame()
        release.set()
        viewer.frame(wait_for_tiles=True)
        assert sorted(order) == [-20, -10, 60] and viewer.pager.loads == 1


def test_closing_does_not_wait_for_a_stalled_read(mock):
    tree = Quadtree()
    tree.may_read.clear()
    with streaming(mock, tree.root, FRONT) as (viewer, _, _):
        viewer.run(3)
        assert viewer.stats.pending_tiles == 1 and len(mock.drawn()) == 1
    tree.may_read.set()


def test_two_views_share_pages_and_two_renderers_do_not_disturb_each_other(vulkan, renderer):
    tree = Quadtree()
    views = [
        vsg.View(tree.root, FRONT, (0, 0, 0.5, 1)),
        vsg.View(tree.root, above(0.5, 0.5, 0.5), (0.5, 0, 0.5, 1)),
    ]
    with (
        vsg.Framebuffer(240, 120, 1, vulkan) as target,
        vsg.Viewer(vsg.CommandGraph(target, views)) as viewer,
    ):
        viewer.frame(wait_for_tiles=True)
        assert len(tree.reads) == len(set(tree.reads))
        assert depths(renderer.render(tree.root, above(0, 0, 1)).color) == {3}
        viewer.frame()
        assert (depths(target.read()[:, :120]), depths(target.read()[:, 120:])) == ({2}, {4})


def test_a_large_picture_pages_tile_by_tile_and_keeps_full_detail(vulkan):
    with vsg.Renderer(500, 500, 1, device=vulkan, memory_budget=250 * TILE_BYTES, tile_size=160) as renderer:
        frame = renderer.render(Quadtree().root, FRONT, ["color", "depth"])
    assert (
        depths(frame.color) == {4} and not frame.stats.limited_by_memory and frame.depth == pytest.approx(10)
    )


def test_picking_finds_the_point_under_a_pixel(vulkan):
    scene = vsg.Group([moved(Quadtree().root, x=1), quad(extent=(-1, 0.5, -0.5, 1), z=3)])
    with streaming(vulkan, scene, FRONT) as (viewer, view, _):
        viewer.frame(wait_for_tiles=True)
        np.testing.assert_allclose(viewer.pick(view, 90, 75), [0.5, -0.25, 0], atol=1e-5)
        np.testing.assert_allclose(viewer.pick(view, 15, 15), [-0.75, 0.75, 3], atol=1e-5)
        assert viewer.pick(view, 30, 90) is None and viewer.pick(view, -5, 0) is None


def test_a_device_that_had_no_room_is_tried_again_once_the_view_moves(mock):
    scene = vsg.Group([Tile(number).node for number in range(40)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, above(0, 0, 4))
        mock.fail_allocation(1, persistent=True)
        assert renderer.render(scene, above(0, 0, 100)).stats.limited_by_memory
        mock.heal()
        for step in range(20):
            stats = renderer.render(scene, above(0, 0, 101 + step)).stats
        assert (stats.triangles, stats.limited_by_memory) == (80, False)


def test_small_images_that_a_driver_pads_are_not_loaded_only_to_be_evicted():
    scene = vsg.Group([Tile(number / 200, side=4).node for number in range(100)])
    with (
        vsg.MockDevice("minimal") as device,
        vsg.Renderer(8, 8, device=device, memory_budget=MIB) as renderer,
    ):
        for _ in range(3):
            assert renderer.render(scene, FRONT).stats.limited_by_memory
        pager = renderer.viewer.pager
        assert pager.resident_bytes > pager.resident_pages * 2**16 and pager.evictions < 5 < pager.loads


def test_two_viewers_on_one_device_share_its_budget_and_settle(mock):
    first, second = (vsg.Group([Tile(number / 100).node for number in range(40)]) for _ in range(2))
    with (
        streaming(mock, first, FRONT, 8 * MIB) as (early, _, _),
        streaming(mock, second, FRONT, 8 * MIB) as (late, _, _),
    ):
        counts = []
        for _ in range(12):
            for viewer in early, late:
                viewer.frame(wait_for_tiles=True)
            counts.append((early.pager.loads, late.pager.loads))
        assert min(early.pager.resident_pages, late.pager.resident_pages) >= 10 and counts[6] == counts[-1]


def test_one_cause_is_one_report_whatever_the_names_and_places():
    failures = Failures()
    for tile, cause in [
        ("north side/a.b3dm", "b3dm header: it has 5 of 28 bytes. The file is cut short: copy it again."),
        ("b.osgb", "byte 20: 4 bytes should follow, but only 0 do. The file is cut short: copy it again."),
        ("c.osgb", "it is missing. Put it beside the model."),
        ("old town/d 1.osgb", "it is missing. Put it beside the model."),
        ("e.glb", "it cannot be fetched: the server answers HTTP 500. Try later."),
        ("f.glb", "it cannot be fetched: the server answers HTTP 503. Try later."),
    ]:
        failures.add(tile, vsg.LoadError(f"{tile}: {cause}"))
    assert [len(failure.tiles) for failure in failures.by_cause.values()] == [2, 2, 1, 1]


def test_a_source_that_exits_is_a_failed_tile(mock):
    with streaming(mock, vsg.PagedLOD([vsg.Level(sys.exit)], None), FRONT) as (viewer, _, _):
        viewer.frame()
        viewer.pager.wait(60)
        viewer.run(2)
        assert (viewer.stats.pending_tiles, viewer.stats.failed_tiles) == (0, 1)


def test_a_page_that_arrives_after_loading_has_stopped_changes_nothing(mock):
    started, release = threading.Event(), threading.Event()

    def late():
        started.set()
        assert release.wait(60)
        return quad()

    def large():
        assert started.wait(60)
        return textured(400)

    held = vsg.PagedLOD([vsg.Level(lambda: textured(300))], vsg.Volume((0, 0, 0), 9))
    rest = [
        vsg.PagedLOD([vsg.Level(read)], vsg.Volume((0, 0, 0), size)) for read, size in [(large, 3), (late, 1)]
    ]
    scene = vsg.Group([held])
    with vsg.Renderer(8, 8, device=mock, memory_budget=MIB) as renderer:
        renderer.render(scene, FRONT)
        scene.add(vsg.Group(rest))
        assert renderer.render(scene, FRONT).stats.triangles == 2
        release.set()
        renderer.viewer.pager.wait(60)
        assert renderer.render(scene, FRONT).stats.triangles == 2
