"""A page that failed is tried again while a view needs it."""

import math

import pytest

import vsgpy as vsg
from tests.paging.failing import reports, stopped_clock
from tests.paging.quadtree import Quadtree, above
from tests.shapes import FRONT, quad


@pytest.fixture
def clock(monkeypatch):
    return stopped_clock(monkeypatch)


@pytest.fixture
def renderer(mock):
    with vsg.Renderer(120, 120, device=mock) as renderer:
        yield renderer


def test_the_pauses_double_up_to_a_minute_and_the_page_shows_once_it_can(renderer, clock, caplog):
    tree, tries = Quadtree(broken=lambda *place: True), []
    for clock.now in range(190):
        assert renderer.render(tree.root, FRONT).stats.failed_tiles == 1
        tries += [clock.now] * (len(tree.reads) - len(tries))
    assert tries == [0, 1, 3, 7, 15, 31, 63, 123, 183] and len(reports(caplog)) == 1
    tree.broken, clock.now = lambda *place: False, 243
    stats = renderer.render(tree.root, FRONT).stats
    assert (stats.triangles, stats.failed_tiles) == (32, 0)


def test_a_page_out_of_view_is_left_alone(renderer, clock):
    tree = Quadtree(broken=lambda *place: True)
    renderer.render(tree.root, FRONT)
    clock.now = 99
    assert renderer.render(tree.root, above(50, 0, 2)).stats.failed_tiles == 0 and len(tree.reads) == 1
    assert renderer.render(tree.root, FRONT).stats.failed_tiles == 1 and len(tree.reads) == 2


def test_a_render_ends_although_each_failure_outlasts_every_pause(renderer, clock):
    tries = []

    def slow():
        tries.append(clock.now)
        clock.now += 1000
        raise OSError("the share is away")

    scene = vsg.Group([vsg.PagedLOD([vsg.Level(slow)], None) for _ in range(100)])
    assert renderer.render(scene, FRONT).stats.failed_tiles == len(tries) == 100


def test_an_idle_viewer_wakes_for_each_try_and_then_rests(mock, monkeypatch):
    monkeypatch.setattr("vsgpy.paging.retries.FIRST_PAUSE_SECONDS", 0.01)
    outcomes = [OSError("away"), MemoryError(), quad()]

    def source():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    view = vsg.View(vsg.PagedLOD([vsg.Level(source)], None), FRONT)
    with vsg.Framebuffer(8, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.frame()
        while viewer.stats.pending_tiles or viewer.schedule.idle_time() < math.inf:
            if viewer.schedule.idle_time() == 0:  # as a window decides
                viewer.frame()
        assert (viewer.stats.triangles, viewer.stats.failed_tiles, outcomes) == (2, 0, [])
