"""Culling and recording one view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.batches import Batches, Binding
from vsgpy.compile.interface import pack_view
from vsgpy.compile.pipelines import is_measuring
from vsgpy.compile.programs import OPAQUE
from vsgpy.gpu.protocol import CommandBuffer
from vsgpy.gpu.types import INDIRECT_STRIDE, Array, PassSpec, Rect
from vsgpy.record.cull import frustum_planes, in_view
from vsgpy.record.draw_list import DrawList, Run, make_draw_list
from vsgpy.record.frame_slot import FrameSlot
from vsgpy.record.recording import Recording
from vsgpy.record.selection import select_levels
from vsgpy.scene import Camera

_UNBOUNDED_REACH = 1000  # how many scene sizes near and far allow for what has no bounds to fit
_NOTHING = DrawList(np.empty((0, 5), np.uint32), [], 0)


class Shot(NamedTuple):
    camera: Camera
    viewport: Rect
    passes: Sequence[PassSpec]


class ViewRecorder:
    camera: Camera  # the one last culled with: the view's own, or else the one that framed its scene

    def __init__(self, context: Context, frames_in_flight: int) -> None:
        self.context = context
        self.draw_list = _NOTHING
        self.viewport = Rect(0, 0, 0, 0)
        self._slots: list[FrameSlot | None] = [None] * frames_in_flight
        self._slot: FrameSlot | None = None  # this frame's; None if there is nothing to record
        self._bindings: dict[PassSpec, list[Binding]] = {}
        self._listed: tuple[Batches, Array] | None = None  # what `draw_list` was made from
        self._drawn: object = None

    @property
    def has_edits(self) -> bool:
        view = self.context.view
        return self._drawn != (view.camera, view.viewport, view.detail) or self.context.has_edits

    def choose_shot(self) -> Shot:
        """The view as its target shows it in this frame. This also selects its levels of detail."""
        context, view, table = self.context, self.context.view, self.context.table
        shot = Shot(context.camera(), context.viewport, context.target.passes)
        self._drawn = view.camera, view.viewport, view.detail
        if table.levels and shot.viewport.width and shot.viewport.height:
            select_levels(table.levels, table.frames, shot.camera, shot.viewport[2:], view.detail)
        return shot

    def cull(self, slot: int, shot: Shot) -> None:
        """Make this frame's draw list. The last frame that used `slot` must have finished."""
        context = self.context
        batches, bounds = context.batches, context.table.bounds
        assert batches is not None
        self.camera, self.viewport, passes = camera, _, _ = shot
        self.draw_list, listed, self._slot = _NOTHING, self.draw_list, None
        if not all(self.viewport[2:]) or (bounds is None and not context.commands.placed):
            self._listed = None
            return
        if batches.unbounded is not None or context.commands.placed:
            reach = _UNBOUNDED_REACH * (1.0 if bounds is None else np.abs(bounds - camera.eye).max())
            near, far = camera.depth_range(camera.eye + np.array([[-reach], [reach]]))
        else:
            near, far = camera.depth_range(bounds)
        self._projection = camera.projection(self.viewport[2:], near, far)
        self.draw_list = self._list_draws(batches, bounds, listed)
        self._bindings = {spec: batches.bindings(context.stage(spec)) for spec in passes}
        lights = context.lights.in_view_space(context.table.frames, context.table.levels.active, camera)
        uniforms = pack_view(camera, self._projection, self.viewport, context.target.pixel_scale, *lights)
        self._slot = self._slot_with_room(slot, self.draw_list.commands.nbytes)
        self._slot.write(uniforms, self.draw_list.commands)

    @property
    def has_work(self) -> bool:
        return self._slot is not None

    def record(self, commands: CommandBuffer, render_pass: PassSpec) -> int:
        """Return the number of draw calls."""
        runs, bindings = self.draw_list.runs, self._bindings[render_pass]
        if not self.context.commands.placed or is_measuring(render_pass):
            return self._record_runs(commands, runs, bindings)
        calls = self._record_runs(commands, [run for run in runs if run.batch.phase == OPAQUE], bindings)
        for placement, node in self.context.commands.placed.items():
            matrix = self.context.table.frames.world[placement.frame].copy()
            if not np.isnan(matrix[0, 0]) and self.context.table.levels.active[placement.level]:
                for command in node.commands:
                    self._set_view_state(commands)
                    command.record(Recording(commands, self.context, self.camera, self._projection, matrix))
        return calls + self._record_runs(
            commands, [run for run in runs if run.batch.phase != OPAQUE], bindings
        )

    def release(self) -> None:
        for slot in filter(None, self._slots):
            self.context.resources.retirement.defer(slot.destroy)
        self._slots, self._listed, self.draw_list = [], None, _NOTHING

    def _list_draws(self, batches: Batches, bounds: Array | None, last: DrawList) -> DrawList:
        table, listed, self._listed = self.context.table, self._listed, None
        if bounds is None:
            return _NOTHING
        boxes, shown = table.boxes[:, : table.rows.size], table.rows.shown[: table.rows.size]
        visible = in_view(boxes, bounds, frustum_planes(self.camera, self._projection))
        if visible is None:
            visible = shown.copy()
        elif batches.unbounded is not None:
            exempt = batches.rows[batches.unbounded]
            visible[exempt] = shown[exempt]
        if table.levels:
            visible &= table.levels.active[table.rows.level[: table.rows.size]]
        same = listed is not None and listed[0] is batches and np.array_equal(listed[1], visible)
        if not same or last is _NOTHING or batches.opaque_count < len(batches.rows):
            last = make_draw_list(batches, visible[batches.rows], boxes, self.camera)
        self._listed = batches, visible
        return last

    def _slot_with_room(self, index: int, command_bytes: int) -> FrameSlot:
        slot = self._slots[index]
        if slot is None or slot.capacity < command_bytes:
            old, slot = slot, FrameSlot(self.context.device, command_bytes)
            self._slots[index] = slot
            if old is not None:
                old.destroy()
        return slot

    def _set_view_state(self, commands: CommandBuffer) -> FrameSlot:
        assert self._slot is not None
        commands.set_viewport(self.viewport)
        commands.bind_uniforms(self._slot.uniforms)
        return self._slot

    def _record_runs(self, commands: CommandBuffer, runs: list[Run], bindings: list[Binding]) -> int:
        rows = self.context.table.buffer
        if not runs or rows is None:
            return 0
        slot, most, calls = (
            self._set_view_state(commands),
            self.context.device.info.limits.max_draw_indirect_count,
            0,
        )
        bound_pipeline = bound_textures = bound_constants = bound_vertices = bound_indices = None
        for (_, kind, constants, vertices, indices), first, length in runs:
            pipeline, textures = bindings[kind]
            if pipeline is not bound_pipeline:
                commands.bind_pipeline(bound_pipeline := pipeline)
            if textures is not None and textures is not bound_textures:
                commands.bind_texture(bound_textures := textures)
            if constants is not bound_constants:
                commands.push_constants(bound_constants := constants)
            if vertices is not bound_vertices:
                commands.bind_vertex_buffers(bound_vertices := vertices, rows.buffer)
            if indices is not None and indices is not bound_indices:
                commands.bind_index_buffer(bound_indices := indices)
            for start in range(first, first + length, most):
                offset, count = slot.COMMANDS_AT + start * INDIRECT_STRIDE, min(most, first + length - start)
                commands.draw_indirect(slot.buffer, offset, count, indices is not None)
                calls += 1
        return calls
