"""The passes that draw some of a CommandGraph's views, planned once for many frames."""

from collections.abc import Mapping, Sequence
from typing import Any

from vsgpy.gpu.protocol import Image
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
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import ALL, Share


class PictureRecorder:
    """`all_views` are the graph's."""

    plan: Plan

    def __init__(self, graph: CommandGraph, all_views: Sequence[ViewRecorder]) -> None:
        self._graph, self._target, self._all_views = graph, graph.target, all_views
        self._views: list[ViewRecorder] = []
        self._results: Mapping[str, Layout | None] = {}
        self._shape: object = None
        self._presents = False  # whether the plan ends with a PresentPass
        self._effects: EffectsRecorder | None = None  # until a view has some

    @property
    def drawn_views(self) -> Sequence[DrawnView]:
        """Its own come first, so that their commands lie together in the frame's buffer."""
        highlights = [view.highlight for view in self._views if view.highlight]
        return [*self._views, *highlights, *(self._effects.extra_views if self._effects else ())]

    @property
    def background(self) -> Image | None:
        """If that is a picture. It is on the device by way of the views, so a graph with none has none."""
        return (
            self._all_views[0].context.background_image if self._graph.picture and self._all_views else None
        )

    @property
    def has_thinned_shadows(self) -> bool:
        return self._effects is not None and self._effects.atlas.is_thinned

    @property
    def draws_shadows(self) -> bool:
        return self._effects is not None and self._effects.has_shadows and bool(self._effects.atlas.stale)

    def prepare(
        self,
        views: list[ViewRecorder],
        results: Mapping[str, Layout | None],
        share: Share = ALL,
        one_sample: bool = False,
        over: Sequence[Pass] = (),
    ) -> None:
        """Plan the passes again if they no longer serve. The views are culled, and `share` is for their shadows.

        over: passes that follow the user's
        """
        graph, self._views, self._results = self._graph, views, results
        declared = graph.passes and list(map(declarations, graph.passes))
        if self._effects or [view for view in views if view.effects]:
            self._prepare_effects(share)
        background = graph.is_opaque, graph.picture is None
        shapes = views, [view.shape() for view in views], self._effects and self._effects.shape()
        shape = shapes, self._target.transients, results, background, declared, one_sample, over
        if shape != self._shape:
            self._shape = None
            self._make_plan(one_sample, over)
            self._shape = shape
        if self.plan.uses("id"):
            for view in self._all_views:
                view.scene.rows.identities.watched = True

    def state(self, resources: Mapping[str, Any]) -> object:
        """Equal in two frames if the plan would record the same."""
        views, graph = [view.state() for view in self.drawn_views], self._graph
        users = graph.passes and [snapshot(each.state()) for each in graph.passes]
        picture = graph.picture and self.background
        maps = self._effects and [each.viewport for each in self._effects.extra_views]
        return (
            self.plan,
            resources,
            graph.clear_color,
            views,
            users,
            picture,
            maps,
            (users or picture) and graph.tile,
        )

    def record(self, recording: SceneRecording, resources: Mapping[str, Any]) -> None:
        recording.tile, recording.clear_color = self._graph.tile, self._graph.clear_color
        recording.background_picture = self.background
        resources = {ON_SCREEN: resources["color"]} if self._presents else resources
        self.plan.record(recording, resources, self._graph.clear_color)

    def submitted(self) -> None:
        if self._effects and self.plan.uses(SHADOW_MAPS):
            self._effects.atlas.submitted(self._target.transients)

    def _wanted(self) -> set[str]:
        results = self._results
        return self._graph.outputs_used(
            name for name in OUTPUTS if name in results or on_host(name) in results
        )

    def _prepare_effects(self, share: Share) -> None:
        self._effects = self._effects or EffectsRecorder(self._graph)
        if self._wanted() & {"color", "linear"}:
            self._effects.prepare([view for view in self._views if view.effects], share)
        else:
            self._effects.skip()
            for view in self._views:
                view.effects = 0

    def _make_plan(self, one_sample: bool, over: Sequence[Pass]) -> None:
        target, users, effects = self._target, self._graph.passes, self._effects
        spec = target.pass_spec._replace(samples=1) if one_sample else target.pass_spec
        images, results = picture_images(spec), self._results
        last, self._presents = target.last_passes(self._graph.is_opaque), False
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
        has_picture = bool(self._graph.picture and self._all_views)
        passes += picture_passes(self._views, spec, target.size, self._wanted(), has_picture)
        self.plan = Plan([*passes, *users, *over, *last], images, results, target.transients, loaded)
