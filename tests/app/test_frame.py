"""The viewer's plan, and users' systems in it."""

import threading
from contextlib import ExitStack

import pytest

import vsgpy as vsg
from tests.shapes import BLUE, FRONT, GREEN, QUAD_UVS, RED, as_bytes, moved, quad, unlit
from vsgpy.schedule import Schedule, System, next_frame


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def task(name, target, scene):
    return vsg.RecordAndSubmitTask(vsg.CommandGraph(target, vsg.View(scene, FRONT)), name=name)


def showing(target):
    return quad(uvs=QUAD_UVS, material=unlit(texture=target.texture))


def centre(target):
    return tuple(target.read()[4, 4, :3].tolist())


def test_the_frame_is_one_plan(mock):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert str(renderer.viewer.schedule.plan).splitlines() == [
            "G0: events",
            "G1: animation",
            "G2: jobs",
            "G3: paging",
            "G4: compile",
            "G5: transfer, cull",
            "G6: request pages",
            "G7: record 0",
            "G8: present",
        ]


def test_a_systems_edit_shows_in_the_same_frame_whatever_it_declares(mock):
    node = moved(quad())
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for number in range(12):  # a chain that is longer than the built-in one
            renderer.viewer.add_system(System(f"think {number}", writes=["mind"]))
        move = System(
            "move", reads=["mind"], run=lambda tick: setattr(node, "matrix", vsg.scale(tick.frame + 2))
        )
        renderer.viewer.add_system(move)
        for size in 2, 3:
            renderer.render(node, FRONT)
            assert mock.drawn()[0].matrix[0, 0] == size
        renderer.viewer.remove_system("move")
        renderer.render(node, FRONT)
        assert mock.drawn()[0].matrix[0, 0] == 3


def test_producers_are_submitted_first_and_independent_tasks_share_a_group(vulkan):
    with ExitStack() as stack:
        source, relay, screen, other = (
            stack.enter_context(vsg.Framebuffer(8, 8, device=vulkan)) for _ in range(4)
        )
        subject, late = quad(RED), vsg.Group()
        tasks = [task("other", other, late), task("screen", screen, showing(relay))]
        tasks += [task("relay", relay, showing(source)), task("source", source, subject)]
        viewer = stack.enter_context(vsg.Viewer(tasks))
        for color in RED, GREEN:
            subject.material.color = color
            viewer.frame()
            assert centre(screen) == as_bytes(color)
        assert viewer.schedule.plan.groups[-4:-1] == [
            ["record other", "record source"],
            ["record relay"],
            ["record screen"],
        ]

        late.add(showing(screen))
        subject.material.color = BLUE
        viewer.frame()
        assert centre(other) == as_bytes(BLUE)


def test_a_cycle_of_tasks_is_refused_until_it_is_broken(mock, stack):
    first, second = (stack.enter_context(vsg.Framebuffer(8, 8, device=mock)) for _ in range(2))
    loop = vsg.Group([showing(first)])
    viewer = stack.enter_context(vsg.Viewer([task("a", first, showing(second)), task("b", second, loop)]))
    for _ in range(2):
        with pytest.raises(ValueError, match=r"'a', 'b' .* cycle"):
            viewer.frame()
    loop.clear()
    viewer.frame()
    loop.add(showing(second))
    with pytest.raises(ValueError, match="cycle"):
        viewer.frame()


def test_sampling_what_was_never_drawn_or_is_closed_is_refused(mock, stack):
    blank, target = (stack.enter_context(vsg.Framebuffer(8, 8, device=mock)) for _ in range(2))
    viewer = stack.enter_context(vsg.Viewer(task("a", target, showing(blank))))
    with pytest.raises(ValueError, match="nothing has drawn"):
        viewer.frame()
    blank.close()
    with pytest.raises(vsg.DeviceError, match="closed"):
        viewer.frame()


@pytest.mark.parametrize("kind", ["mock", "vulkan"])
def test_tasks_recorded_on_threads_draw_what_they_would_in_turn(request, monkeypatch, kind):
    monkeypatch.setattr(
        "vsgpy.app.viewer.Schedule", lambda **options: Schedule(**options, parallel_threshold=0)
    )
    device, threads = request.getfixturevalue(kind), set()
    both_recording = threading.Barrier(2, timeout=60)

    class Meeting(vsg.Framebuffer):
        def acquire(self):
            both_recording.wait()
            threads.add(threading.current_thread())
            return super().acquire()

    with Meeting(8, 8, device=device) as first, Meeting(8, 8, device=device) as second:
        tasks = [task("a", first, quad(RED)), task("b", second, quad(GREEN))]
        for each, color in zip(tasks, (RED, GREEN), strict=True):
            each.command_graphs[0].background = color  # all that the mock paints
        with vsg.Viewer(tasks) as viewer:
            viewer.run(5)
        assert (centre(first), centre(second)) == (as_bytes(RED), as_bytes(GREEN)) and len(threads) >= 2


def test_an_attached_subgraph_is_compiled_by_a_job_and_uploaded_once(mock):
    scene, arrival = vsg.Group(), quad()
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.viewer.schedule.profiler.start()
        renderer.viewer.attach(scene, arrival)
        assert not scene.children
        uploaded = sum(renderer.render(scene, FRONT).stats.uploaded_bytes for _ in range(2))
        assert len(mock.drawn()) == 1 and "compile subgraph" in renderer.viewer.schedule.profiler.report()
        scene.clear()
        assert renderer.render(scene).stats.used_bytes == 0
        assert renderer.render(arrival, FRONT).stats.uploaded_bytes == uploaded


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_names_its_system_and_the_viewer_closes_cleanly(mock, error):
    unwound = []

    async def patient(tick):
        try:
            while True:
                await next_frame()
        finally:
            unwound.append(True)

    def fail(tick):
        if tick.frame == 1:
            raise error

    with pytest.raises(error) as caught, vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.viewer.add_system(System("patient", run=patient))
        renderer.viewer.add_system(System("faulty", run=fail), before="present")
        for _ in range(2):
            renderer.render(quad())
    assert "in system 'faulty'" in caught.value.__notes__ and unwound and mock.allocation_count == 0


def test_the_profile_has_gpu_time_for_each_task(vulkan):
    with vsg.Framebuffer(64, 64, device=vulkan) as target, vsg.Viewer(task("main", target, quad())) as viewer:
        viewer.schedule.profiler.start()
        viewer.run(6)
        (timing,) = (timing for timing in viewer.schedule.profiler.timings if timing.owner == "GPU")
    assert timing.name == "task main" and 4 <= timing.calls <= 5 and timing.total > 0
