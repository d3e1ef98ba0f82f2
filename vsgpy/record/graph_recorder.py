"""One CommandGraph from frame to frame: its views, and the plan of its passes."""

from collections.abc import Sequence

from vsgpy.compile import CompiledScene, Context
from vsgpy.gpu.protocol import Fence, Image
from vsgpy.gpu.types import Layout
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects_recorder import EffectsRecorder
from vsgpy.record.graph import Pass, Plan
from vsgpy.record.graph.declarations import check_declarations
from vsgpy.record.graph.snapshot import declarations, snapshot
from vsgpy.record.outputs import OUTPUTS
from vsgpy.record.passes.present import ON_SCREEN, PresentPass
from vsgpy.record.passes.read_back import on_host
from vsgpy.record.passes.shadow_maps import ShadowMapsPass
from vsgpy.record.picture import picture_images, picture_passes
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.record.shadows.atlas import SHADOW_MAPS
from vsgpy.record.target import Acquired
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import VisibleSet


class GraphRecorder:
    plan: Plan

    def __init__(self, graph: CommandGraph, contexts: list[Context]) -> None:
        self.graph, self.target = graph, graph.target
        self.views = [ViewRecorder(context) for context in contexts]
        self.working: list[ViewRecorder] = []  # the views that have something to draw in this frame
        self._shape: object = None
        self._presents = False  # whether the plan ends with a PresentPass
        self._whole: dict[CompiledScene, VisibleSet] = {}
        self._effects: EffectsRecorder | None = None  # until a view has some

    @property
    def drawn_views(self) -> Sequence[DrawnView]:
        """Its own come first, so that their commands lie together in the frame's buffer."""
        return self.working if self._effects is None else [*self.working, *self._effects.extra_views]

    def cull(self) -> None:
        """Cull each view, and plan the passes again if they no longer serve."""
        graph, target, kept, effects = self.graph, self.target, self._whole, 0
        self.working, self._whole = [], {}
        for view in self.views:
            camera, viewport = view.context.camera(), view.context.viewport
            view.select_levels(camera, viewport[2:])
            if (whole := self._whole.get(view.scene)) is None:
                whole = self._whole[view.scene] = kept.get(view.scene) or VisibleSet()
            view.cull(camera, viewport, target.pixel_scale, whole)
            if view.has_work:
                self.working.append(view)
                effects |= view.effects
        declared = graph.passes and list(map(declarations, graph.passes))
        if effects or self._effects:
            self._prepare_effects()
        background = graph.is_opaque, graph.picture is None
        shapes = [view.shape() for view in self.views], self._effects and self._effects.shape()
        shape = shapes, target.transients, target.results, background, declared
        if shape != self._shape:
            self._shape = None
            self._make_plan()
            self._shape = shape
        if self.plan.uses("id"):
            for scene in self._whole:
                scene.rows.identities.watched = True

    def state(self, acquired: Acquired) -> object:
        """Equal in two frames if the plan would record the same."""
        views, graph = [view.state() for view in self.drawn_views], self.graph
        users = graph.passes and [snapshot(each.state()) for each in graph.passes]
        picture = graph.picture and self._picture()
        maps = self._effects and [each.viewport for each in self._effects.extra_views]
        return (
            self.plan,
            acquired.resources,
            graph.clear_color,
            views,
            users,
            picture,
            maps,
            (users or picture) and graph.tile,
        )

    def record(self, recording: SceneRecording, acquired: Acquired) -> None:
        recording.tile, recording.clear_color = self.graph.tile, self.graph.clear_color
        recording.background_picture = self._picture() if self.graph.picture else None
        resources = {ON_SCREEN: acquired.resources["color"]} if self._presents else acquired.resources
        self.plan.record(recording, resources, self.graph.clear_color)

    def submitted(self, fence: Fence) -> None:
        if self._effects and self.plan.uses(SHADOW_MAPS):
            self._effects.atlas.submitted(self.target.transients)
        self.target.submitted(fence)

    def _picture(self) -> Image | None:
        """The background's. It is on the device by way of the views, so a graph with none has none."""
        return self.views[0].context.background_image if self.views else None

    def _wanted(self) -> set[str]:
        results = self.target.results
        return self.graph.outputs_used(
            name for name in OUTPUTS if name in results or on_host(name) in results
        )

    def _prepare_effects(self) -> None:
        self._effects = self._effects or EffectsRecorder(self.graph)
        if self._wanted() & {"color", "linear"}:
            self._effects.prepare([view for view in self.working if view.effects])
        else:
            self._effects.skip()
            for view in self.working:
                view.effects = 0

    def _make_plan(self) -> None:
        target, users, effects = self.target, self.graph.passes, self._effects
        images, results = picture_images(target.pass_spec), target.results
        last, self._presents = target.last_passes(self.graph.is_opaque), False
        if users:
            check_declarations(users, images, target.device.info.limits.sample_counts)
            on_screen = results.get("color") is Layout.PRESENT
            if on_screen and any("color" in (*each.reads, *each.copies) for each in users):
                last, results = [*last, PresentPass(images["color"])], {ON_SCREEN: Layout.PRESENT}
                self._presents = True
        passes, loaded = list[Pass](), list[str]()
        if effects and effects.has_shadows:
            images[SHADOW_MAPS], loaded = effects.atlas.image, [SHADOW_MAPS] * effects.atlas.is_loaded
            passes += (
                [ShadowMapsPass(effects.atlas.stale, effects.atlas.is_loaded)] if effects.atlas.stale else []
            )
        has_picture = bool(self.graph.picture and self.views)
        passes += picture_passes(self.working, target.pass_spec, target.size, self._wanted(), has_picture)
        self.plan = Plan([*passes, *users, *last], images, results, target.transients, loaded)
