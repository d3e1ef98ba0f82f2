"""One CommandGraph from frame to frame: its views, and the plan of its passes."""

from vsgpy.compile import CompiledScene, Context
from vsgpy.gpu.types import Layout
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.graph import PassRecording, Plan
from vsgpy.record.graph.declarations import check_declarations
from vsgpy.record.graph.snapshot import declarations, snapshot
from vsgpy.record.passes.present import ON_SCREEN, PresentPass
from vsgpy.record.picture import picture_images, picture_passes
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

    def cull(self) -> None:
        """Cull each view, and plan the passes again if they no longer serve."""
        graph, target, kept, shapes = self.graph, self.target, self._whole, []
        self.working, self._whole = [], {}
        for view in self.views:
            camera, viewport = view.context.camera(), view.context.viewport
            view.select_levels(camera, viewport[2:])
            if (whole := self._whole.get(view.scene)) is None:
                whole = self._whole[view.scene] = kept.get(view.scene) or VisibleSet()
            view.cull(camera, viewport, target.pixel_scale, whole)
            shapes.append(view.shape())
            if view.has_work:
                self.working.append(view)
        opaque = graph.clear_color[3] == 1
        declared = graph.passes and list(map(declarations, graph.passes))
        shape = shapes, target.transients, target.results, opaque, declared
        if shape != self._shape:
            self._shape = None
            self._make_plan(opaque)
            self._shape = shape
        if self.plan.uses("id"):
            for scene in self._whole:
                scene.rows.identities.watched = True

    def state(self, acquired: Acquired) -> object:
        """Equal in two frames if the plan would record the same."""
        views, graph = [view.state() for view in self.working], self.graph
        users = graph.passes and (graph.tile, [snapshot(each.state()) for each in graph.passes])
        return self.plan, acquired.resources, graph.clear_color, views, users

    def record(self, recording: PassRecording, acquired: Acquired) -> None:
        recording.tile = self.graph.tile
        resources = {ON_SCREEN: acquired.resources["color"]} if self._presents else acquired.resources
        self.plan.record(recording, resources, self.graph.clear_color)

    def _make_plan(self, opaque: bool) -> None:
        target, users = self.target, self.graph.passes
        images, results = picture_images(target.pass_spec), target.results
        last, self._presents = target.last_passes(opaque), False
        if users:
            check_declarations(users, images, target.device.info.limits.sample_counts)
            on_screen = results.get("color") is Layout.PRESENT
            if on_screen and any("color" in (*each.reads, *each.copies) for each in users):
                last, results = [*last, PresentPass(images["color"])], {ON_SCREEN: Layout.PRESENT}
                self._presents = True
        passes = [*picture_passes(self.working, target.pass_spec, target.size), *users, *last]
        self.plan = Plan(passes, images, results, target.transients)
