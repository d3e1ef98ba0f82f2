"""Presenting to a window."""

from contextlib import ExitStack

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, trace
from vsgpy.doctor.results import NotRun
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import BLACK, Outputs, unlit
from vsgpy.gpu.types import Array
from vsgpy.record.capture import Capture
from vsgpy.record.graph import TransientBuffer
from vsgpy.ui.display import started_glfw

_FRAMES = 6  # so that each of a swapchain's images is used again
_MOST_PIXELS = 512  # that are compared along a side


class _Snapshot(vsg.Pass):
    """A window's images cannot be read. This copies the picture that the present pass then draws to one."""

    name, copies, writes = "snapshot", ("color",), ("snapshot",)

    def __init__(self, window: vsg.Window) -> None:
        self.creates = {"snapshot": TransientBuffer(4)}
        self.captures: list[Capture] = []
        self._window = window

    def record(self, recording: vsg.PassRecording) -> None:
        self.captures.append(capture := Capture(self._window.device, recording.size))
        recording.commands.copy_image_to_buffer(recording.resources["color"], capture.reserve("color").buffer)

    def destroy(self) -> None:
        for capture in self.captures:
            capture.destroy()


class _KeepSnapshot(vsg.Pass):
    """The graph leaves out a pass whose result nothing reads."""

    name, reads, colors = "keep snapshot", ("snapshot",), ("color",)

    def record(self, recording: vsg.PassRecording) -> None:
        """It draws nothing."""


def _opened(rig: Rig) -> vsg.Window:
    """It is no fault to have no display, or a device that is not connected to it. Any other error is one."""
    try:
        started_glfw()
    except vsg.DeviceError as error:
        raise NotRun(str(error)) from None
    try:
        return vsg.Window(200, 140, "vsgpy doctor", rig.samples, rig.wanted)
    except vsg.DeviceError as error:
        if "cannot present to this window" in str(error):
            raise NotRun(str(error)) from None
        raise


def window(rig: Rig) -> Findings:
    """Frames go straight to the window's images, and then by way of the present pass."""
    with ExitStack() as owner:
        target = owner.enter_context(_opened(rig))
        if target.device.info != rig.device.info:
            raise NotRun(f"windows are drawn by another device, {target.device.info.name}")
        owner.callback((snapshot := _Snapshot(target)).destroy)
        view = vsg.View(vsg.Group(card.unlit() for card in CROSSING), ASKEW.camera())
        viewer = owner.enter_context(vsg.Viewer(graph := vsg.CommandGraph(target, view, BLACK)))
        viewer.run(frames=_FRAMES)
        graph.passes = snapshot, _KeepSnapshot()
        viewer.run(frames=_FRAMES)
        if not snapshot.captures:
            raise NotRun("the window was hidden or closed")
        capture = snapshot.captures[-1]
        target.device.wait_idle()
        capture.buffers["color"].invalidate()
        width, height = capture.size
        drawn = capture.buffers["color"].bytes[: width * height * 4].reshape(height, width, 4).copy()
        if target.pass_spec.colors[0] == vsg.Format.BGRA8_SRGB:
            drawn = drawn[..., [2, 1, 0, 3]]
    step = 1 + max(width, height) // _MOST_PIXELS  # a window manager may have given it the whole screen

    def expected(places: Array) -> Outputs:
        return unlit(trace(CROSSING, ASKEW.rays((places - 0.5) * step + 0.5, (width, height))))

    yield rig.compare_output("color", drawn[::step, ::step], expected)
