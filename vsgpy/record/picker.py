"""What is under a pixel, from a picture of that one pixel."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.compile import Context, DeviceResources
from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.protocol import CommandBuffer
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.capture import Capture
from vsgpy.record.frame_data import FrameData
from vsgpy.record.graph import Plan, Transients
from vsgpy.record.graph.bind_groups import BindGroups
from vsgpy.record.outputs import OUTPUTS
from vsgpy.record.passes.measure import MeasurePass
from vsgpy.record.passes.read_back import on_host, read_back
from vsgpy.record.picture import MEASURES_DEPTH_BUFFER, picture_images
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import Share, VisibleSet

_REACH = 32  # pixels to each side: a point is drawn only if its centre is in the viewport
_SIDE = 2 * _REACH + 1
_PIXEL = Rect(0, 0, 1, 1)


class Picked(NamedTuple):
    point: Array
    measures: dict[str, Array]  # the pixel of each of its picker's outputs


class Picker:
    """All that it needs is made with it, so that a pick allocates nothing."""

    def __init__(self, resources: DeviceResources, commands: CommandBuffer, outputs: tuple[str, ...]) -> None:
        device, self._outputs = resources.device, outputs
        self._resources, self._commands, self._bind_groups = resources, commands, BindGroups(device)
        self._transients, self._capture = Transients(device, (1, 1)), Capture(device, (1, 1))
        self._views: list[ViewRecorder] = []
        passes = [
            MeasurePass(self._views, MEASURES_DEPTH_BUFFER),
            *(each for name in outputs for each in read_back(name, (1, 1))),
        ]
        images = picture_images(PassSpec((OUTPUTS["color"].format,), device.info.depth_format))
        try:
            self._results = {on_host(name): self._capture.reserve(name).buffer for name in outputs}
            self._plan = Plan(passes, images, dict.fromkeys(self._results), self._transients)
        except BaseException:
            self.destroy()
            raise

    def pick(
        self, context: Context, x: float, y: float, pixel_scale: float, data: FrameData, share: Share
    ) -> Picked | None:
        """(x, y) counts pixels from the target's top-left corner. `data` must be free, and is again on return."""
        left, top, width, height = context.viewport
        if not (0 <= x - left < width and 0 <= y - top < height):
            return None
        view, whole = ViewRecorder(context, is_picking=True), context.camera()
        camera = whole.cropped((width, height), x - left - 0.5 - _REACH, y - top - 0.5 - _REACH)
        view.select_levels(whole, (width, height), mark=False)
        view.cull(camera, Rect(-_REACH, -_REACH, _SIDE, _SIDE), pixel_scale, VisibleSet())
        if not view.has_work:
            return None
        if view.load > share.budget:
            view.limit(share)
        view.scissor, self._views[:] = _PIXEL, [view]
        view.table = None  # nothing is shaded
        try:
            found = [self._measure(data) for view.visible in _pieces(view, data.command_room)]
        finally:
            self._views.clear()
        if not (found := [each for each in found if each["depth"]]):
            return None
        nearest = min(found, key=lambda each: float(each["depth"]))
        return Picked(camera.unproject((_REACH, _REACH), float(nearest["depth"]), (_SIDE, _SIDE)), nearest)

    def destroy(self) -> None:
        self._bind_groups.destroy()
        self._transients.destroy()
        self._capture.destroy()

    def _measure(self, data: FrameData) -> dict[str, Array]:
        resources, commands = self._resources, self._commands
        if self._capture.fence is not None:
            self._capture.fence.wait()  # Ctrl+C may have cut the last pick short
        data.write(self._views)
        resources.transfer.flush()
        self._bind_groups.start_again()
        commands.begin()
        recording = SceneRecording(
            commands, resources.device, resources.pipelines, self._bind_groups, data=data
        )
        self._plan.record(recording, self._results, (0, 0, 0, 0))
        commands.end()
        self._capture.fence = resources.device.queue.submit(commands)
        return {name: self._capture.read(name)[0, 0] for name in self._outputs}


def _pieces(view: ViewRecorder, room: int) -> Iterator[VisibleSet]:
    """What a view sees, in sets of no more than `room` commands."""
    lists = list(filter(None, view.visible.lists))
    if view.visible.is_thinned or sum(len(each.commands) for each in lists) <= room:
        yield view.visible
        return
    rows = np.concatenate([each.rows_of(each.runs) for each in lists if each.runs])
    for start in range(0, len(rows), room):
        piece, mask = VisibleSet(), np.zeros(view.scene.rows.size, bool)
        mask[rows[start : start + room]] = True
        piece.update(view.scene, mask, view.camera)
        yield piece
