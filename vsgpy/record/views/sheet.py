"""The target on which a group of views is drawn side by side, with its passes and its command buffers."""

import math
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.render_state import Phase
from vsgpy.gpu.protocol import Buffer
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.blending import Slab
from vsgpy.record.capture import Capture
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.frame_data import FrameData
from vsgpy.record.frame_in_flight import FrameInFlight
from vsgpy.record.graph import Pass, Plan, TransientImage, Transients
from vsgpy.record.graph.declarations import check_declarations
from vsgpy.record.graph.passes import TilePlace
from vsgpy.record.graph.snapshot import declarations, snapshot
from vsgpy.record.lighting import STUDIO
from vsgpy.record.passes.lens import LensCell, lens_passes, through_lens
from vsgpy.record.passes.read_back import on_host, read_back
from vsgpy.record.passes.shadow_maps import ShadowMapsPass
from vsgpy.record.picture import picture_images, picture_passes
from vsgpy.record.picture_view import PictureView, pass_settings
from vsgpy.record.shadows.atlas import SHADOW_MAPS, atlas_size
from vsgpy.record.views.draws import Draws
from vsgpy.record.views.layout import Layout
from vsgpy.record.views.step import Step


class _Shared:
    """What a sheet's views have in common that changes from one submission to the next."""

    data: FrameData
    row_offsets: list[int] | None = None  # in that, if the rows are there
    command_bytes = 0  # of each view


class _SheetView(PictureView):
    def __init__(self, context: Context, shared: _Shared) -> None:
        super().__init__(context)
        self._shared = shared

    @property
    def row_buffers(self) -> tuple[Buffer | None, Sequence[int]]:
        offsets = self._shared.row_offsets
        return super().row_buffers if offsets is None else (self._shared.data.buffer, offsets)

    @property
    def command_room(self) -> int:
        return self._shared.command_bytes


class Sheet:
    """It has two frames, so that the host prepares one group while the device draws another."""

    def __init__(self, context: Context, graph: CommandGraph, layout: Layout) -> None:
        self.layout, self.areas = layout, layout.areas(layout.pitch, layout.drawn_size)
        self.views: list[_SheetView] = []
        self._context, self._graph, self._shared, device = context, graph, _Shared(), context.device
        self._shape: object = None
        self._plan: Plan | None = None
        self._map_texels = 0
        with ExitStack() as owner:
            pool = device.create_command_pool(device.queue)
            owner.callback(pool.destroy)
            self._transients = Transients(
                device, (layout.grid[0] * layout.pitch[0], layout.grid[1] * layout.pitch[1])
            )
            self._frames = [FrameInFlight(pool, context.resources) for _ in range(2)]
            self._captures = [
                Capture(device, (layout.size[0], layout.size[1] * layout.capacity)) for _ in range(2)
            ]
            owner.callback(self._transients.destroy)
            for frame, capture in zip(self._frames, self._captures, strict=True):
                owner.callback(capture.destroy)
                owner.callback(frame.destroy)
            self.destroy = owner.pop_all().close

    def prepare(
        self, turn: int, step: Step, draws: Draws, outputs: tuple[str, ...], places: Sequence[TilePlace]
    ) -> None:
        """Write a step's data, and plan its passes if the last step's do not serve.

        places: where the cells lie in their pictures, if the background or a pass needs to know
        """
        frame, graph, scene = self._frames[turn % 2], self._graph, self._context.scene
        assert scene is not None
        if frame.fence is not None:
            frame.fence.wait()
        offsets = frame.data.write_stacks(step.stacks)
        self._results = {on_host(name): self._captures[turn % 2].reserve(name).buffer for name in outputs}
        stacks = [(name, offsets[name], stack.shape[1:]) for name, stack in step.stacks.items()]
        shading = step.lighting, step.effects, step.environment_images, step.map_areas.tobytes()
        users = list(map(declarations, graph.passes)), bool(scene.commands), scene.materials.any_annotation
        shape = (
            scene,
            draws.runs,
            draws.casting_runs,
            stacks,
            shading,
            pass_settings(self._context.view),
            outputs,
            places,
            graph.is_opaque,
            graph.picture is None,
            users,
        )
        if shape != self._shape:
            self._shape = None
            self._make_plan(step, offsets, draws, outputs, places)
            self._shape = shape

    def submit(self, turn: int) -> tuple[Capture, int]:
        """What `prepare` was last given. It returns where the outputs will be, and the number of draw calls."""
        frame, capture, graph, context = (
            self._frames[turn % 2],
            self._captures[turn % 2],
            self._graph,
            self._context,
        )
        scene, picture = context.scene, context.background_image
        assert scene is not None and self._plan is not None
        buffers = (
            frame.data.buffer,
            frame.data.light_tables,
            scene.rows.on_device.buffer,
            scene.materials.on_device.buffer,
        )
        settings = graph.clear_color, picture, scene.materials.glows
        users = [snapshot(each.state()) for each in graph.passes], scene.commands and object()
        state = self._plan, self._results, buffers, settings, users
        if state != frame.state:
            self._shared.data = frame.data
            with frame.recording(state) as recording:
                recording.tile = (
                    None if self.layout.has_lens or not self.layout.margin else self.views[0].place
                )
                recording.clear_color, recording.background_picture = graph.clear_color, picture
                self._plan.record(recording, self._results, graph.clear_color)
        frame.fence = capture.fence = context.device.queue.submit(frame.commands)
        return capture, frame.draw_calls

    def let_go(self) -> None:
        """Of all that it keeps of a scene."""
        self._shape, self._plan, self.views = None, None, []
        for frame in self._frames:
            frame.state = None

    def _make_plan(
        self,
        step: Step,
        offsets: dict[str, int],
        draws: Draws,
        outputs: tuple[str, ...],
        places: Sequence[TilePlace],
    ) -> None:
        graph, layout, spec = self._graph, self.layout, self._context.target.pass_spec
        images, passes = picture_images(spec), list[Pass]()
        if graph.passes:
            check_declarations(graph.passes, images, self._context.device.info.limits.sample_counts)
        self._shared.row_offsets = [offsets["rows"], offsets["details"]] if "rows" in offsets else None
        self._shared.command_bytes = step.stacks["commands"][0].nbytes
        self.views = self._views(step, offsets, draws, places)
        if len(step.map_areas):
            self._map_texels = max(self._map_texels, int(step.map_areas[:, 2] @ step.map_areas[:, 3]))
            assert spec.depth is not None
            images[SHADOW_MAPS] = TransientImage(spec.depth, size=atlas_size(self._map_texels))
            passes.append(ShadowMapsPass(self._shadow_maps(step, offsets, draws), is_loaded=False))
        has_picture = graph.picture is not None and not layout.has_lens
        passes += picture_passes(
            self.views, spec, self._transients.size, graph.outputs_used(outputs), has_picture
        )
        passes += graph.passes
        size, areas = (
            layout.size,
            layout.areas(layout.pitch, layout.size) + np.array([layout.margin] * 2 + [0, 0]),
        )
        if layout.has_lens:
            areas, stride = layout.areas(size, size), step.stacks["lenses"][0].nbytes
            cells = [
                LensCell(
                    Rect(*area),
                    view.viewport,
                    offsets["lenses"] + number * stride,
                    places[number] if places else None,
                )
                for number, (area, view) in enumerate(zip(areas.tolist(), self.views, strict=True))
            ]
            passes += lens_passes(
                cells, (layout.grid[0] * size[0], layout.grid[1] * size[1]), outputs, spec.samples > 1
            )
        for name in outputs:
            image, convert = (
                through_lens(name) if layout.has_lens else name,
                not (graph.is_opaque and name == "color"),
            )
            passes += read_back(name, (size[0], size[1] * layout.capacity), convert, image, _joined(areas))
        self._plan = Plan(passes, images, dict.fromkeys(map(on_host, outputs)), self._transients)

    def _views(
        self, step: Step, offsets: dict[str, int], draws: Draws, places: Sequence[TilePlace]
    ) -> list[_SheetView]:
        views, lights = (
            self._placed(self.areas, step, offsets, "views", "commands"),
            STUDIO._replace(lighting=step.lighting),
        )
        depths = (-1.0, math.inf) if Phase.TRANSLUCENT in draws.runs else None
        slabs = [Slab(depths, draws.runs.get(Phase.SORTED, []))]
        effect_bytes, table_words = (
            step.stacks[name][0].nbytes if name in offsets else 0 for name in ("effects", "tables")
        )
        for number, view in enumerate(views):
            view.visible.runs, view.lights, view.slabs, view.translucent_area = (
                draws.runs,
                lights,
                slabs,
                view.viewport,
            )
            view.effects, view.environment_images = step.effects, step.environment_images
            view.effects_offset, view.first_light = (
                offsets.get("effects", 0) + number * effect_bytes,
                number * table_words // 16,
            )
            view.has_users_code = bool(len(draws.unbounded) or view.scene.commands)
            view.place = places[number] if places and not self.layout.has_lens else None
        return views

    def _shadow_maps(self, step: Step, offsets: dict[str, int], draws: Draws) -> Sequence[DrawnView]:
        maps = self._placed(step.map_areas, step, offsets, "maps", "map commands")
        for each in maps:
            each.visible.runs = draws.casting_runs
        return maps

    def _placed(
        self, areas: Array, step: Step, offsets: dict[str, int], uniforms: str, commands: str
    ) -> list[_SheetView]:
        """Views that each have one row of those two stacks."""
        views = [_SheetView(self._context, self._shared) for _ in range(len(areas))]
        uniform_bytes, command_bytes = step.stacks[uniforms][0].nbytes, step.stacks[commands][0].nbytes
        for number, (view, area) in enumerate(zip(views, areas.tolist(), strict=True)):
            assert self._context.scene is not None
            view.scene, view.viewport, view.scissor = self._context.scene, Rect(*area), Rect(*area)
            view.uniforms_offset = offsets[uniforms] + number * uniform_bytes
            view.command_offsets = 0, offsets[commands] + number * command_bytes
        return views


def _joined(areas: Array) -> Array:
    """Areas that lie one right under another become one."""
    goes_on = (areas[1:, 0] == areas[:-1, 0]) & (areas[1:, 1] == areas[:-1, 1] + areas[:-1, 3])
    starts = np.flatnonzero(np.concatenate([[True], ~goes_on]))
    return np.column_stack([areas[starts, :3], np.add.reduceat(areas[:, 3], starts)])
