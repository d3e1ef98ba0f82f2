"""One CommandGraph from frame to frame: its views, and the plan of its passes."""

from vsgpy.compile import CompiledScene, Context
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.graph import Plan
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
        shape = shapes, target.transients, target.results, opaque, graph.passes
        if shape != self._shape:
            self._shape = None
            passes = [
                *picture_passes(self.working, target.pass_spec, target.size),
                *graph.passes,
                *target.last_passes(opaque),
            ]
            self.plan = Plan(passes, picture_images(target.pass_spec), target.results, target.transients)
            self._shape = shape
        if self.plan.uses("id"):
            for scene in self._whole:
                scene.rows.identities.watched = True

    def state(self, acquired: Acquired) -> object:
        """Equal in two frames if the plan would record the same."""
        views, graph = [view.state() for view in self.working], self.graph
        return (
            self.plan,
            acquired.resources,
            graph.clear_color,
            views,
            [each.state() for each in graph.passes],
        )
