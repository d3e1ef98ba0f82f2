"""Secondary command buffers, which may be kept and executed again."""

import numpy as np
import pytest

from tests.mock.rig import AREA, PASS, TRIANGLE, misuse
from vsgpy.gpu.types import Rect


@pytest.fixture
def secondary(rig):
    """It draws a triangle from its `vertices`."""
    commands = rig.keep(rig.device.create_command_pool(rig.device.queue)).allocate(secondary=True)
    commands.begin_secondary(rig.device.render_pass(PASS))
    commands.bind_pipeline(rig.pipeline())
    commands.set_viewport(AREA)
    commands.bind_group(0, rig.uniforms())
    commands.vertices = rig.filled(TRIANGLE)
    commands.bind_vertex_buffers([commands.vertices, rig.filled(np.ones(4, np.float32))], [0, 0])
    commands.draw_indirect(rig.filled(np.array([3, 1, 0, 0, 0], np.int32)), 0, 1, False)
    commands.end()
    return commands


def in_pass(rig, spec=PASS, secondaries=True):
    commands = rig.begin()
    commands.begin_pass(rig.target(commands, spec)[0], secondaries=secondaries)
    return commands


def executing(rig, secondary):
    commands = in_pass(rig)
    commands.execute([secondary])
    commands.end_pass()
    commands.end()
    return commands


def test_one_recording_is_drawn_by_one_primary_after_another(rig, secondary):
    for _ in range(2):
        rig.device.queue.submit(executing(rig, secondary)).wait()
    assert [len(each.draws) for each in rig.device.passes] == [1, 1]


def test_it_and_what_it_uses_are_busy_while_its_primary_is(rig, secondary):
    rig.device.queue.submit(executing(rig, secondary))
    for action in (
        secondary.vertices.destroy,
        lambda: secondary.begin_secondary(rig.device.render_pass(PASS)),
        lambda: executing(rig, secondary),
    ):
        with misuse("in use"):
            action()


def test_it_is_unfit_once_what_it_uses_is_destroyed(rig, secondary):
    primary = executing(rig, secondary)
    secondary.vertices.destroy()
    with misuse("use after free"):
        rig.device.queue.submit(primary)
    with misuse("use after free"):
        executing(rig, secondary)


def test_a_primary_is_unfit_once_its_secondary_has_begun_again(rig, secondary):
    primary = executing(rig, secondary)
    secondary.begin_secondary(rig.device.render_pass(PASS))
    with misuse("not ended"):
        executing(rig, secondary)
    secondary.clear(Rect(0, 0, 9, 9))
    secondary.end()
    with misuse("stale commands"):
        rig.device.queue.submit(primary)
    with misuse("out of range"):
        executing(rig, secondary)


def test_it_runs_only_once_in_a_pass_that_is_meant_for_it(rig, secondary):
    for rule, action in (
        ("wrong contents", lambda: in_pass(rig, secondaries=False).execute([secondary])),
        ("wrong contents", lambda: in_pass(rig).set_viewport(AREA)),
        ("wrong pass", lambda: in_pass(rig, PASS._replace(samples=4)).execute([secondary])),
        ("executed twice", lambda: in_pass(rig).execute([secondary, secondary])),
        ("wrong level", lambda: rig.device.queue.submit(secondary)),
        ("wrong level", secondary.begin),
    ):
        with misuse(rule):
            action()
