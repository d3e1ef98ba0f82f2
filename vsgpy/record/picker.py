"""The world point under a pixel, from a tiny depth picture of a view that is compiled already."""

from contextlib import ExitStack

from vsgpy.compile import Context
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.framebuffer import Framebuffer
from vsgpy.record.view_recorder import Shot, ViewRecorder

_REACH = 32  # pixels to each side: a point is drawn only if its centre is in the picture


def pick(context: Context, x: float, y: float) -> Array | None:
    """(x, y) counts pixels from the target's top-left corner. It sees the levels of detail last drawn."""
    left, top, width, height = context.viewport
    if not (0 <= x - left < width and 0 <= y - top < height):
        return None
    side, device = 2 * _REACH + 1, context.device
    camera = context.camera().cropped((width, height), x - left - 0.5 - _REACH, y - top - 0.5 - _REACH)
    with ExitStack() as cleanup:
        pool, recorder = device.create_command_pool(device.queue), ViewRecorder(context, 1)
        cleanup.callback(context.resources.retirement.defer, pool.destroy)
        cleanup.callback(recorder.release)
        target = cleanup.enter_context(Framebuffer(side, side, 1, device))
        target.outputs = ("depth",)
        target.prepare()
        recorder.cull(0, Shot(camera, Rect(0, 0, side, side), target.passes))
        if not recorder.has_work:
            return None
        context.resources.transfer.flush()
        commands = pool.allocate()
        commands.begin()
        commands.begin_pass(target.acquire().framebuffers[0], (0, 0, 0, 0))
        recorder.record(commands, target.passes[0])
        commands.end_pass()
        target.record_after_pass(commands)
        commands.end()
        target.submitted(device.queue.submit(commands))
        depth = target.read("depth")[_REACH, _REACH]
    return camera.unproject((_REACH, _REACH), depth, (side, side)) if depth else None
