"""What the passes that draw scenes have in common."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vsgpy.compile.interface import FRAME_GROUP, VIEW_GROUP
from vsgpy.gpu.descriptors import BufferRange, PipelineLayout
from vsgpy.gpu.protocol import Buffer
from vsgpy.gpu.types import INDIRECT_STRIDE
from vsgpy.record.draw_list import Run
from vsgpy.record.frame_data import FrameData
from vsgpy.record.graph import Pass, PassRecording
from vsgpy.record.pipelines import SCENE_LAYOUT, DrawMode, scene_pipeline
from vsgpy.record.variant import Coverage
from vsgpy.record.view_recorder import ViewRecorder


@dataclass
class SceneRecording(PassRecording):
    data: FrameData = field(kw_only=True)

    def mode(self, view: ViewRecorder, auxiliary: bool = False, coverage: Coverage | None = None) -> DrawMode:
        assert self.pass_spec is not None
        return DrawMode(self.pass_spec, view.lights.lighting, view.scene.materials.glows, auxiliary, coverage)

    def bind_view(self, view: ViewRecorder, layout: PipelineLayout = SCENE_LAYOUT) -> None:
        """Set the viewport, and bind all that a view's batches share."""
        commands, block = self.commands, self.data.view_block(view)
        commands.set_layout(layout)
        commands.set_viewport(view.viewport, view.scissor)
        commands.bind_group(0, self.bind_groups.get(VIEW_GROUP, [block]))
        stand_in, table = block._replace(offset=0), view.scene.materials.on_device.buffer
        materials = stand_in if table is None else BufferRange(table, 0, table.size)
        commands.bind_group(
            2, self.bind_groups.get(FRAME_GROUP, [materials, self.data.light_tables or stand_in])
        )
        commands.push_constants(struct.pack("iI", 0, view.first_light))
        if (rows := view.scene.rows.on_device).buffer is not None:
            commands.bind_vertex_buffers([rows.buffer] * len(rows.offsets), rows.offsets, first=1)

    def draw_runs(
        self, view: ViewRecorder, runs: Iterable[Run], mode: DrawMode, copy: tuple[Buffer, int] | None = None
    ) -> None:
        """Call `bind_view` first. `copy` has the indirect commands too, so many bytes further on."""
        commands, (indirect, shift) = self.commands, copy or (self.data.buffer, 0)
        offsets = [offset + shift for offset in view.command_offsets]
        assert indirect is not None
        most = self.device.info.limits.max_draw_indirect_count
        bound_key = bound_textures = bound_constants = bound_vertices = bound_indices = None
        for (_, key, textures, constants, vertices, indices), layer, first, length in runs:
            if key != bound_key:
                commands.bind_pipeline(self.pipelines.described_by(scene_pipeline, mode, bound_key := key))
            if textures is not None and textures is not bound_textures:
                commands.bind_group(1, bound_textures := textures)
            if constants != bound_constants:
                commands.push_constants(bound_constants := constants)
            if vertices is not bound_vertices:
                commands.bind_vertex_buffers([bound_vertices := vertices], [0])
            if indices is not None and indices is not bound_indices:
                commands.bind_index_buffer(bound_indices := indices)
            for start in range(first, first + length, most):
                count = min(most, first + length - start)
                commands.draw_indirect(
                    indirect, offsets[layer] + start * INDIRECT_STRIDE, count, indices is not None
                )
                self.draw_calls += copy is None


class ScenePass(Pass):
    """It draws views that do not overlap. With `over_others`, earlier views have left depth under them."""

    _drops_colors = True

    def __init__(
        self,
        views: Sequence[ViewRecorder],
        colors: tuple[str | None, ...],
        depth: str,
        over_others: bool = False,
    ) -> None:
        self.views, self.colors, self.depth, self._over_others = views, colors, depth, over_others

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        for view in self.views:
            if self._over_others:
                recording.commands.clear(view.scissor)
            self.record_view(recording, view)

    def record_view(self, recording: SceneRecording, view: ViewRecorder) -> None:
        raise NotImplementedError
