"""Culling and recording one view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.interface import pack_view
from vsgpy.compile.pipelines import is_measuring
from vsgpy.compile.programs import OPAQUE
from vsgpy.gpu.protocol import CommandBuffer
from vsgpy.gpu.types import INDIRECT_STRIDE, Array, PassSpec, Rect
from vsgpy.record.cull import in_view
from vsgpy.record.draw_list import DrawList, Run
from vsgpy.record.frame_slot import FrameSlot
from vsgpy.record.recording import Recording
from vsgpy.record.selection import select_levels
from vsgpy.scene import Camera

_UNBOUNDED_REACH = 1000  # how many scene sizes near and far allow for what has no bounds to fit


class Shot(NamedTuple):
    camera: Camera
    viewport: Rect
    passes: Sequence[PassSpec]


class _Part(NamedTuple):
    """Runs of one layer, as one pass draws them."""

    runs: list[Run]
    offset: int


class ViewRecorder:
    camera: Camera  # the one last culled with: the view's own, or else the one that framed its scene

    def __init__(self, context: Context, frames_in_flight: int) -> None:
        self.context = context
        self.triangles = 0
        self.viewport = Rect(0, 0, 0, 0)
        self._slots: list[FrameSlot | None] = [None] * frames_in_flight
        self._slot: FrameSlot | None = None  # this frame's; None if there is nothing to record
        self._settled: DrawList | None = None
        self._loose: DrawList | None = None
        self._parts: dict[PassSpec, list[_Part]] = {}
        self._whole: object = None  # the state of the table, if those lists hold all of it
        self._drawn: object = None

    @property
    def has_edits(self) -> bool:
        view = self.context.view
        return self._drawn != (view.camera, view.viewport, view.detail) or self.context.has_edits

    @property
    def has_work(self) -> bool:
        return self._slot is not None

    def choose_shot(self) -> Shot:
        """The view as its target shows it in this frame. This also selects its levels of detail."""
        context, view, table = self.context, self.context.view, self.context.table
        shot = Shot(context.camera(), context.viewport, context.target.passes)
        self._drawn = view.camera, view.viewport, view.detail
        if table.levels and shot.viewport.width and shot.viewport.height:
            select_levels(table.levels, table.frames, shot.camera, shot.viewport[2:], view.detail)
        return shot

    def cull(self, slot: int, shot: Shot) -> None:
        """Make this frame's draw lists. The last frame that used `slot` must have finished."""
        context, camera = self.context, shot.camera
        table, loose = context.table, context.layers.loose
        assert loose is not None
        self.camera, self.viewport, bounds = camera, shot.viewport, table.bounds
        self._slot, self._parts = None, {}
        if not all(self.viewport[2:]) or (bounds is None and not context.commands.placed):
            self._settled = self._loose = self._whole = None
            return
        if loose.unbounded is not None or context.commands.placed:
            reach = _UNBOUNDED_REACH * (1.0 if bounds is None else np.abs(bounds - camera.eye).max())
            near, far = camera.depth_range(camera.eye + np.array([[-reach], [reach]]))
        else:
            near, far = camera.depth_range(bounds)
        self._projection = camera.projection(self.viewport[2:], near, far)
        lists = [] if bounds is None else self._draw_lists(bounds)
        self.triangles = sum(draws.triangles for draws in lists)

        lights = context.lights.in_view_space(table.frames, table.levels.active, camera)
        uniforms = pack_view(camera, self._projection, self.viewport, context.target.pixel_scale, *lights)
        ready = self._slot_with_room(slot, sum(draws.commands.nbytes for draws in lists))
        offsets = ready.write(uniforms, lists)
        for render_pass in shot.passes:
            stage = context.stage(render_pass)
            self._parts[render_pass] = [
                _Part(draws.runs(stage), offset) for draws, offset in zip(lists, offsets, strict=True)
            ]
        self._slot = ready

    def recipe(self) -> object:
        """Equal in two frames if `record` would record the same. Nothing is known of a user's commands."""
        if self.context.commands.placed:
            return object()
        return self._slot, self.viewport, self.context.table.buffer, self._parts

    def record(self, commands: CommandBuffer, render_pass: PassSpec) -> int:
        """Return the number of draw calls."""
        parts, table = self._parts[render_pass], self.context.table
        if not self.context.commands.placed or is_measuring(render_pass):
            return self._record_parts(commands, parts)
        early, late = (
            [
                part._replace(runs=[run for run in part.runs if (run.batch.phase == OPAQUE) == opaque])
                for part in parts
            ]
            for opaque in (True, False)
        )
        calls = self._record_parts(commands, early)
        for placement, node in self.context.commands.placed.items():
            matrix = table.frames.world[placement.frame].copy()
            if not np.isnan(matrix[0, 0]) and table.levels.active[placement.level]:
                for command in node.commands:
                    self._set_view_state(commands)
                    command.record(Recording(commands, self.context, self.camera, self._projection, matrix))
        return calls + self._record_parts(commands, late)

    def release(self) -> None:
        for slot in filter(None, self._slots):
            self.context.resources.retirement.defer(slot.destroy)
        self._slots, self._parts = [], {}
        self._settled = self._loose = self._whole = None

    def _draw_lists(self, bounds: Array) -> list[DrawList]:
        table, loose = self.context.table, self.context.layers.loose
        assert loose is not None
        visible = in_view(table.boxes.array[:, : table.rows.size], bounds, self.camera, self._projection)
        same_from_anywhere = visible is None and not table.levels and loose.opaque_count == len(loose.rows)
        whole = (loose, table.boxes.version) if same_from_anywhere else None
        if whole is None or whole != self._whole:
            self._whole = None
            self._list_draws(self._shown_of(visible))
            self._whole = whole
        return [draws for draws in (self._settled, self._loose) if draws is not None and len(draws.commands)]

    def _shown_of(self, visible: Array | None) -> Array:
        table, layers = self.context.table, self.context.layers
        rows, size = table.rows, table.rows.size
        if visible is None:
            visible = rows.shown[:size].copy()
        elif layers.loose is not None and layers.loose.unbounded is not None:
            exempt = layers.loose.rows[layers.loose.unbounded]
            visible[exempt] = rows.shown[exempt]
        if table.levels:
            visible &= table.levels.active[rows.level[:size]]
        return visible

    def _list_draws(self, visible: Array) -> None:
        table, layers = self.context.table, self.context.layers
        settled, loose, boxes = self._settled, self._loose, table.boxes.array
        self._settled = self._loose = None
        if layers.settled is not None:
            # Its rows may since have been freed, past the end of the table even, or reused for loose ones.
            mask = np.zeros(layers.settled.row_limit, bool)
            shared = min(len(mask), len(visible))
            np.logical_and(visible[:shared], table.rows.settled[:shared], out=mask[:shared])
            if settled is None or not (
                settled.serves(layers.settled, mask) or settled.strike_out(layers.settled, mask)
            ):
                settled = DrawList(layers.settled, mask, boxes, self.camera)
            self._settled = settled
        if layers.loose is not None and layers.loose.count:
            reusable = loose is not None and loose.serves(layers.loose, visible)
            self._loose = loose if reusable else DrawList(layers.loose, visible, boxes, self.camera)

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

    def _record_parts(self, commands: CommandBuffer, parts: list[_Part]) -> int:
        rows = self.context.table.buffer
        if not parts or rows is None:
            return 0
        indirect = self._set_view_state(commands).buffer
        most, calls = self.context.device.info.limits.max_draw_indirect_count, 0
        bound_pipeline = bound_textures = bound_constants = bound_vertices = bound_indices = None
        for runs, offset in parts:
            for (_, pipeline, textures, constants, vertices, indices), first, length in runs:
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
                    count = min(most, first + length - start)
                    commands.draw_indirect(
                        indirect, offset + start * INDIRECT_STRIDE, count, indices is not None
                    )
                    calls += 1
        return calls
