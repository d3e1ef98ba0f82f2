"""Culling and recording one view."""

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.batches import Batch, Batches
from vsgpy.compile.interface import pack_camera
from vsgpy.compile.styles import OPAQUE
from vsgpy.gpu.protocol import CommandBuffer
from vsgpy.gpu.types import INDIRECT_STRIDE, Array, BufferUsage, Rect
from vsgpy.memory.allocation import HostBuffer, Need
from vsgpy.record.cull import frustum_planes, in_view
from vsgpy.record.draw_list import DrawList, Run, make_draw_list
from vsgpy.record.recording import Recording
from vsgpy.scene import Camera

_UNBOUNDED_REACH = 1000  # how many scene sizes near and far allow for what has no bounds to fit
_NOTHING = DrawList(np.empty((0, 5), np.uint32), [], 0)


class ViewRecorder:
    """Keeps an indirect buffer for each frame in flight, and rewrites it only when the draw list changes."""

    camera: Camera  # the one last culled with: the view's own, or else the one that framed its scene

    def __init__(self, context: Context, frames_in_flight: int) -> None:
        self.context = context
        self.draw_list = _NOTHING
        self.viewport = Rect(0, 0, 0, 0)
        self._buffers: list[HostBuffer | None] = [None] * frames_in_flight
        self._written = [_NOTHING] * frames_in_flight
        self._listed: tuple[Batches, Array] | None = None  # what `draw_list` was made from
        self._drawn: object = None

    @property
    def has_edits(self) -> bool:
        view = self.context.view
        return self._drawn != (view.camera, view.viewport) or self.context.has_edits

    def cull(self, slot: int, pixel_scale: float) -> None:
        """Make this frame's draw list. The last frame that used `slot` must have finished."""
        context, view = self.context, self.context.view
        batches, bounds = context.batches, context.table.bounds
        assert batches is not None
        self.viewport, self._drawn = context.viewport, (view.camera, view.viewport)
        self.camera = context.camera()
        if batches.unbounded is not None or context.commands.placed:
            reach = _UNBOUNDED_REACH * (1.0 if bounds is None else np.abs(bounds - self.camera.eye).max())
            near, far = self.camera.depth_range(self.camera.eye + np.array([[-reach], [reach]]))
        else:
            near, far = self.camera.depth_range(bounds)
        self._projection = self.camera.projection(context.aspect, near, far)
        self._constants = pack_camera(self.camera, self._projection, pixel_scale)
        if bounds is None:
            self.draw_list, self._listed = _NOTHING, None
        else:
            self._list_draws(batches, bounds)
            self._write_commands(slot)

    def record(self, commands: CommandBuffer, slot: int) -> int:
        """Return the number of draw calls."""
        runs, user_commands = self.draw_list.runs, self.context.commands.placed
        if not user_commands:
            return self._record_runs(commands, runs, slot)
        calls = self._record_runs(commands, [run for run in runs if run.batch.phase == OPAQUE], slot)
        for placement, node in user_commands.items():
            matrix = self.context.table.frames.world[placement.frame].copy()
            if not np.isnan(matrix[0, 0]):
                for command in node.commands:
                    self._set_view_state(commands)
                    command.record(Recording(commands, self.context, self.camera, self._projection, matrix))
        return calls + self._record_runs(commands, [run for run in runs if run.batch.phase != OPAQUE], slot)

    def close(self) -> None:
        for buffer in filter(None, self._buffers):
            self.context.resources.retirement.defer(buffer.destroy)
        self._buffers = []
        self.context.close()

    def _list_draws(self, batches: Batches, bounds: Array) -> None:
        table = self.context.table
        boxes, shown = table.boxes[:, : table.rows.size], table.rows.shown[: table.rows.size]
        visible = in_view(boxes, bounds, frustum_planes(self.camera, self._projection))
        if visible is None:
            visible = shown.copy()
        elif batches.unbounded is not None:
            exempt = batches.rows[batches.unbounded]
            visible[exempt] = shown[exempt]
        same = (
            self._listed is not None
            and self._listed[0] is batches
            and np.array_equal(self._listed[1], visible)
        )
        if not same or batches.opaque_count < len(batches.rows):
            self.draw_list = make_draw_list(batches, visible[batches.rows], boxes, self.camera)
            self._listed = batches, visible

    def _write_commands(self, slot: int) -> None:
        data = self.draw_list.commands.reshape(-1).view(np.uint8)
        if self._written[slot] is self.draw_list or not len(data):
            return
        buffer = self._buffers[slot]
        if buffer is None or buffer.size < len(data):
            size = max(len(data) * 3 // 2, 4096)
            larger = HostBuffer(self.context.device, size, BufferUsage.INDIRECT, Need.UPLOAD)
            if buffer is not None:
                buffer.destroy()
            self._buffers[slot] = buffer = larger
        buffer.bytes[: len(data)] = data
        buffer.flush(0, len(data))
        self._written[slot] = self.draw_list

    def _set_view_state(self, commands: CommandBuffer) -> None:
        commands.set_viewport(self.viewport)
        commands.push_constants(self._constants)

    def _record_runs(self, commands: CommandBuffer, runs: list[Run], slot: int) -> int:
        indirect, rows = self._buffers[slot], self.context.table.buffer
        if not runs or indirect is None or rows is None:
            return 0
        self._set_view_state(commands)
        most, calls = self.context.device.info.limits.max_draw_indirect_count, 0
        bound: Batch | None = None
        for batch, first, length in runs:
            if bound is None or batch.pipeline is not bound.pipeline:
                commands.bind_pipeline(batch.pipeline)
            if batch.texture is not None and (bound is None or batch.texture is not bound.texture):
                commands.bind_texture(batch.texture)
            if bound is None or batch.vertices is not bound.vertices:
                commands.bind_vertex_buffers(batch.vertices, rows.buffer)
            if batch.indices is not None and (bound is None or batch.indices is not bound.indices):
                commands.bind_index_buffer(batch.indices)
            bound = batch
            for start in range(first, first + length, most):
                count = min(most, first + length - start)
                commands.draw_indirect(
                    indirect.buffer, start * INDIRECT_STRIDE, count, batch.indices is not None
                )
                calls += 1
        return calls
