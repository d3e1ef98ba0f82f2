"""What the passes that draw scenes have in common."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import Generic, NamedTuple, TypeVar

from vsgpy.compile.interface import VIEW_GROUP
from vsgpy.compile.stores.prefilter import SMOOTH
from vsgpy.gpu.descriptors import (
    BindGroupLayout,
    Binding,
    Blend,
    Bound,
    BufferRange,
    FramebufferSpec,
    PipelineSpec,
    SampledImage,
)
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Image, Resource, Workload
from vsgpy.gpu.types import INDIRECT_STRIDE, NEAREST, Rect
from vsgpy.record.draw_list import SEGMENTS, Run
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects import Picture, frame_group
from vsgpy.record.frame_data import FrameData
from vsgpy.record.graph import Pass, PassRecording, Transients
from vsgpy.record.graph.bind_groups import BindGroups
from vsgpy.record.graph.passes import joint_name
from vsgpy.record.pipelines import DrawMode, scene_layout, scene_pipeline
from vsgpy.record.secondaries import Secondaries
from vsgpy.record.segment_list import SegmentList
from vsgpy.record.variant import Coverage, Glass
from vsgpy.shaders import spirv

TRILINEAR = SMOOTH._replace(mipmaps=True)

View = TypeVar("View", bound=DrawnView)
Choice = Callable[[Iterable[Run]], Iterable[Run]]


class _ViewBindings(NamedTuple):
    """All that a view's batches share."""

    viewport: Rect
    scissor: Rect
    effects: int
    block: BufferRange
    frame_entries: tuple[Bound, ...]
    first_light: int
    rows: Buffer | None
    row_offsets: tuple[int, ...]


@dataclass
class SceneRecording(PassRecording):
    data: FrameData = field(kw_only=True)
    secondaries: Secondaries | None = field(default=None, kw_only=True)  # without them, nothing is kept
    picture: Picture = field(init=False)  # of the current pass
    clear_color: Sequence[float] = 0, 0, 0, 0
    background_picture: Image | None = None
    # Where each list of segments that it draws lies in `data`. `draw_calls` leaves them out, since how many of
    # their draws are empty changes while the recording is kept.
    segment_offsets: tuple[int, ...] = ()
    _later_groups: Sequence[Resource] = ()  # from set 2 on. A material with another layout unbinds them
    _binding_count: int = 0
    _is_view_bound: bool = False
    _primary: CommandBuffer | None = None  # while `commands` is a secondary command buffer

    def mode(
        self,
        view: DrawnView,
        auxiliary: bool = False,
        coverage: Coverage | None = None,
        glass: Glass = Glass.REFRACTS,
    ) -> DrawMode:
        assert self.pass_spec is not None
        auxiliary, effects = auxiliary or self.picture.auxiliary, self.picture.effects(view.effects)
        return DrawMode(
            self.pass_spec,
            view.lights.lighting,
            view.scene.materials.glows,
            auxiliary,
            coverage,
            effects,
            glass,
        )

    def begin_pass(
        self,
        transients: Transients,
        spec: FramebufferSpec,
        clear_color: Sequence[float],
        passes: Sequence[Pass],
    ) -> None:
        """A render pass that runs kept recordings can have no commands of its own, so all go to secondaries."""
        views = [view for each in passes if isinstance(each, ScenePass) for view in each.views]
        secondaries = self.secondaries if any(view.visible.segment_list for view in views) else None
        # The fragments of a pass that writes buffers cost far more than a workload would say.
        workload = _workload(views, spec.pass_spec.samples) if views and not passes[0].writes else None
        self.commands.begin_pass(
            transients.framebuffer(spec), clear_color, joint_name(passes), secondaries is not None, workload
        )
        if secondaries is not None:
            self._primary, self.commands = self.commands, secondaries.begin(spec.pass_spec)

    def end_pass(self) -> None:
        if self._primary is not None:
            self.commands.end()
            self._primary.execute([self.commands])
            self.commands, self._primary = self._primary, None
        super().end_pass()

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """For draws that only serve another pass, since the statistics count the scene's batches."""
        counts = self.draw_calls, self.segment_offsets
        yield
        self.draw_calls, self.segment_offsets = counts

    def bind_view(self, view: DrawnView, lists: Resource | None = None) -> None:
        """Set the viewport, and bind all that a view's batches share."""
        self._bind_view(self._bindings_of(view), lists)

    def draw_runs(
        self,
        view: DrawnView,
        runs: Iterable[Run],
        mode: DrawMode,
        copy: tuple[Buffer, int] | None = None,
        choose: Choice = iter,
    ) -> None:
        """Call `bind_view` first. `copy` has the indirect commands too, so many bytes further on.

        choose: it makes what is drawn of neighbouring runs, those inside segments too
        """
        if (segments := view.visible.segment_list) is None:
            self._draw(view, choose(runs), mode, copy)
            return
        kept, is_counted = None, False
        for is_segments, alike in groupby(runs, lambda run: run.layer == SEGMENTS):
            if not is_segments:
                if not self._is_view_bound:
                    self.bind_view(view)
                self._draw(view, choose(alike), mode, copy)
                continue
            spans = [range(run.first, run.first + run.length) for run in alike]
            if not is_counted:
                self.segment_offsets, is_counted = (
                    (*self.segment_offsets, view.command_offsets[SEGMENTS]),
                    True,
                )
            if self._primary is None:
                for index in chain.from_iterable(spans):
                    self._draw(view, choose(segments.runs_of(index)), mode)
            else:
                kept = kept or self._kept(view, segments, mode, choose)
                self._execute(kept[spans[0].start : spans[-1].stop])

    def _kept(
        self, view: DrawnView, segments: SegmentList, mode: DrawMode, choose: Choice
    ) -> list[CommandBuffer]:
        """A recording of each of the list's parts."""
        assert self.secondaries is not None
        bindings = self._bindings_of(view)

        def record(index: int, commands: CommandBuffer, bind_groups: BindGroups) -> None:
            inner = SceneRecording(commands, self.device, self.pipelines, bind_groups, data=self.data)
            inner._bind_view(bindings)
            inner._draw(view, choose(segments.runs_of(index)), mode)

        key = bindings, view.command_offsets[SEGMENTS], mode, choose
        return self.secondaries.kept(key, mode.render_pass, segments.parts, record)

    def _execute(self, kept: list[CommandBuffer]) -> None:
        assert self._primary is not None and self.secondaries is not None and self.pass_spec is not None
        self.commands.end()
        self._primary.execute([self.commands, *kept])
        self.commands, self._is_view_bound = self.secondaries.begin(self.pass_spec), False

    def _bindings_of(self, view: DrawnView) -> _ViewBindings:
        block, effects = self.data.view_block(view), self.picture.effects(view.effects)
        stand_in, table = block._replace(offset=0), view.scene.materials.on_device.buffer
        entries: list[Bound] = [
            stand_in if table is None else BufferRange(table, 0, table.size),
            self.data.light_tables or stand_in,
        ]
        if effects:
            entries += self.data.effects_block(view), *self._effect_images(view)
        rows, offsets = view.row_buffers
        return _ViewBindings(
            view.viewport,
            view.scissor,
            effects,
            block,
            tuple(entries),
            view.first_light,
            rows,
            tuple(offsets),
        )

    def _bind_view(self, view: _ViewBindings, lists: Resource | None = None) -> None:
        commands, layout = self.commands, frame_group(view.effects)
        commands.set_layout(scene_layout(0, view.effects, lists is not None))
        commands.set_viewport(view.viewport, view.scissor)
        commands.bind_group(0, self.bind_groups.get(VIEW_GROUP, [view.block]))
        group = self.bind_groups.get(layout, view.frame_entries[: len(layout.bindings)])
        self._later_groups, self._binding_count = [group] if lists is None else [group, lists], 0
        self._bind_later_groups()
        commands.push_constants(struct.pack("iI", 0, view.first_light))
        if view.rows is not None:
            commands.bind_vertex_buffers([view.rows] * len(view.row_offsets), view.row_offsets, first=1)
        self._is_view_bound = True

    def _draw(
        self, view: DrawnView, runs: Iterable[Run], mode: DrawMode, copy: tuple[Buffer, int] | None = None
    ) -> None:
        commands, (indirect, shift) = self.commands, copy or (self.data.buffer, 0)
        offsets = [offset + shift for offset in view.command_offsets]
        assert indirect is not None
        most = self.device.info.limits.max_draw_indirect_count
        bound_key = bound_textures = bound_constants = bound_vertices = bound_indices = None
        for run in runs:
            (_, key, textures, constants, vertices, indices), layer, first, length = run
            if key != bound_key:
                commands.bind_pipeline(self.pipelines.described_by(scene_pipeline, mode, bound_key := key))
                if key.binding_count != self._binding_count:
                    self._binding_count, bound_textures = key.binding_count, None
                    self._bind_later_groups()
            if textures is not None and textures is not bound_textures:
                commands.bind_group(1, bound_textures := textures)
            if constants != bound_constants:
                commands.push_constants(bound_constants := constants)
            if vertices is not bound_vertices:
                commands.bind_vertex_buffers([bound_vertices := vertices], [0])
            if indices is not None and indices is not bound_indices:
                commands.bind_index_buffer(bound_indices := indices)
            for start in range(first, first + length, most):
                part = run if length <= most else run.part(start, start + most)
                self.draw_run(view, part, indirect, offsets[layer] + start * INDIRECT_STRIDE)
                self.draw_calls += copy is None and layer != SEGMENTS

    def draw_run(self, view: DrawnView, run: Run, buffer: Buffer, offset: int) -> None:
        """All is bound, and its commands are at that offset."""
        self.commands.draw_indirect(buffer, offset, run.length, run.batch.indices is not None)

    def draw_over(
        self,
        area: Rect,
        shader: bytes,
        entries: Sequence[Bound],
        push_constants: bytes = b"",
        constants: tuple[int, ...] = (),
        blend: Blend = Blend.NONE,
    ) -> None:
        """Run a built-in fragment shader, whose one set has these textures and uniform blocks, for each pixel."""
        assert self.pass_spec is not None
        kinds = (Binding.UNIFORMS if isinstance(each, BufferRange) else Binding.TEXTURE for each in entries)
        layout = (BindGroupLayout(tuple(kinds)),)
        self._bind(
            PipelineSpec(
                self.pass_spec, spirv("screen.vert"), shader, layout, constants=constants, blend=blend
            ),
            entries,
            push_constants,
        )
        self.commands.set_viewport(area)
        self.commands.draw(3)

    def _bind_later_groups(self) -> None:
        for index, group in enumerate(self._later_groups, start=2):
            self.commands.bind_group(index, group)

    def _effect_images(self, view: DrawnView) -> list[Bound]:
        """In the order of shaders/effects.glsl."""
        images = [name and self.resources[name] for name in self.picture.images]
        shadow_maps, *screen = (
            SampledImage(each, TRILINEAR if each.spec.levels > 1 else NEAREST) if each else None
            for each in images
        )
        environment = view.environment_images[0] if view.effects else None
        return [shadow_maps, SampledImage(environment, SMOOTH) if environment else None, *screen]


class ScenePass(Pass, Generic[View]):
    """It draws views that do not overlap. With `over_others`, earlier views have left depth under them."""

    _drops_colors = True

    def __init__(
        self,
        views: Sequence[View],
        picture: Picture,
        colors: tuple[str | None, ...] | None = None,
        over_others: bool = False,
    ) -> None:
        self.views, self.picture, self._over_others = views, picture, over_others
        self.colors, self.depth, self.reads = (
            (picture.color,) if colors is None else colors,
            picture.depth,
            picture.reads,
        )

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording)
        recording.picture = self.picture
        for view in self.views:
            if self._over_others:
                recording.commands.clear(view.scissor)
            self.record_view(recording, view)

    def record_view(self, recording: SceneRecording, view: View) -> None:
        raise NotImplementedError


def _workload(views: Sequence[DrawnView], samples: int) -> Workload:
    commands, triangles = map(sum, zip(*(view.listed for view in views), strict=True))
    return Workload(
        commands, triangles, samples * sum(view.scissor.width * view.scissor.height for view in views)
    )
