"""Ctrl+C can strike at any line of a frame. The next frame must be right all the same."""

import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import vsgpy as vsg
from tests.memory.edits import Editor
from tests.memory.scenes import KIB, MIB, mesh, textured
from tests.memory.walk import EVERYTHING, assert_draws
from tests.shapes import FRONT
from vsgpy.gpu.mock import MisuseError

_PACKAGES = tuple(str(Path(vsg.__file__).parent / name) for name in ("compile", "memory", "transfer"))
MEMORY = vsg.MemoryOptions(staging_bytes=4 * KIB)
STRIDE = 83  # lines between the places tried


@contextmanager
def interrupted_at(line_number):
    """Raise KeyboardInterrupt at the n-th line that the pipeline runs. Yields a list that says if it did."""
    struck, remaining = [], line_number

    def on_line(frame, event, argument):
        nonlocal remaining
        if event == "line":
            remaining -= 1
            if remaining == 0:
                struck.append(f"{frame.f_code.co_filename}:{frame.f_lineno}")
                raise KeyboardInterrupt
        return on_line

    def on_call(frame, event, argument):
        # No lock that is written in Python can be made safe against this.
        name = frame.f_code.co_filename
        return on_line if name.startswith(_PACKAGES) and not name.endswith("guard.py") else None

    earlier = sys.gettrace()
    sys.settrace(on_call)
    try:
        with suppress(KeyboardInterrupt):
            yield struck
    finally:
        sys.settrace(earlier)


@contextmanager
def mock_that_may_leak():
    """An object that was made but not yet stored anywhere stays until its device closes."""
    device = vsg.MockDevice()
    yield device
    device.wait_idle()
    assert device.allocation_count <= 1
    with suppress(MisuseError):
        device.close()


def edited_scene(*renderers):
    editor = Editor(7)
    editor.edit(30)
    scene = vsg.Group([*editor.roots, textured(4), mesh(KIB)])
    for renderer in renderers:
        renderer.render(scene, EVERYTHING)
    scene.remove(scene.children[2])
    scene.add(textured(4))
    editor.edit(20)
    return scene


@pytest.mark.parametrize(("first", "then"), [(1, "render"), (28, "render the other"), (56, "close")])
def test_a_frame_that_is_interrupted_anywhere_is_made_good(first, then):
    for line in range(first, 10**6, STRIDE):
        with (
            mock_that_may_leak() as device,
            vsg.Renderer(4, 4, device=device, memory=MEMORY) as renderer,
            vsg.Renderer(4, 4, device=device) as other,
        ):
            scene = edited_scene(renderer, other)
            with interrupted_at(line) as struck:
                renderer.render(scene, EVERYTHING)
                renderer.viewer.resources[device].compact(urgent=True)
            if not struck:
                break
            if then == "close":
                renderer.close()
            for survivor in {"render": [renderer, other], "close": [other]}.get(then, [other, renderer]):
                assert_draws(survivor, scene)
    assert line > 1000


def test_recovery_that_is_itself_interrupted_is_made_good():
    for line in range(1, 200, 7):
        with mock_that_may_leak() as device, vsg.Renderer(4, 4, device=device, memory=MEMORY) as renderer:
            scene = edited_scene(renderer)
            for place in (100, line):
                with interrupted_at(place) as struck:
                    renderer.render(scene, EVERYTHING)
                assert struck
            assert_draws(renderer, scene)


def test_on_vulkan_the_picture_after_an_interruption_is_right():
    with vsg.open_device() as device, vsg.Renderer(16, 16, device=device, memory=MEMORY) as renderer:
        scenes = [vsg.Group([mesh(8 * KIB, (-1, -1, x, x)), textured(8, (0, 0, x, 1))]) for x in (0.5, 1)]
        pictures = [renderer.render(scene, FRONT).color for scene in scenes]
        for turn, line in enumerate(range(1, 1000, 29)):
            with interrupted_at(line) as struck:
                renderer.render(scenes[turn % 2], FRONT)
            assert struck
            assert (renderer.render(scenes[turn % 2], FRONT).color == pictures[turn % 2]).all()


def test_an_error_in_a_users_command_costs_no_upload(mock):
    class Faulty:
        def compile(self, context):
            raise RuntimeError("not today")

        def record(self, recording):
            """Never reached."""

    scene, faulty = vsg.Group([mesh(MIB)]), vsg.Commands([Faulty()])
    with vsg.Renderer(4, 4, device=mock) as renderer:
        renderer.render(scene)
        scene.add(faulty)
        with pytest.raises(RuntimeError, match="not today"):
            renderer.render(scene)
        scene.remove(faulty)
        assert assert_draws(renderer, scene).uploaded_bytes == 0
