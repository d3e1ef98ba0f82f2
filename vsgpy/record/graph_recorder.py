"""One CommandGraph from frame to frame: its views, and what draws them."""

import math
from collections.abc import Sequence

from vsgpy.compile import CompiledScene, Context
from vsgpy.gpu.protocol import Fence
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.passes.hud import HudPass
from vsgpy.record.picture_recorder import PictureRecorder
from vsgpy.record.progressive import Progressive, is_heavy
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.record.target import Acquired
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import Share, VisibleSet

# Mesa's software driver holds a render pass's primitives, up to 2 GB, and past that stops using its threads well.
SOFTWARE_PASS = 6_000_000


class GraphRecorder:
    def __init__(self, graph: CommandGraph, contexts: list[Context]) -> None:
        self.graph, self.target = graph, graph.target
        self.views = [ViewRecorder(context) for context in contexts]
        self.working: list[ViewRecorder] = []  # the views that have something to draw in this frame
        self.progressive: Progressive | None = None  # while the scenes are too large for one frame's time
        self.pass_budget = math.inf  # the most primitives in a render pass of this frame
        self.huds: tuple[HudPass, ...] = ()  # one, while the graph has a head-up display
        self._picture = PictureRecorder(graph, self.views)
        self._spare: Progressive | None = None
        self._whole: dict[CompiledScene, VisibleSet] = {}

    @property
    def drawn_views(self) -> Sequence[DrawnView]:
        """By the frame's own command buffer."""
        return self._picture.drawn_views if self.progressive is None else self.progressive.overlays

    def cull(self, exact: bool = False) -> None:
        """Cull each view, and plan the passes. With `exact`, even a window draws everything at once."""
        target, kept, large = self.target, self._whole, []
        self.working, self._whole = [], {}
        for view in self.views:
            camera, viewport = view.context.camera(), view.context.viewport
            view.select_levels(camera, viewport[2:])
            if (whole := self._whole.get(view.scene)) is None:
                whole = self._whole[view.scene] = kept.get(view.scene) or VisibleSet(uses_segments=True)
            view.cull(camera, viewport, target.pixel_scale, whole)
            if view.has_work:
                self.working.append(view)
                if view.large_primitives:
                    large.append(view)
        if large or self.progressive or self.pass_budget < math.inf:
            self._choose(large)
        if self.graph.hud is not None and self.views:
            self.huds = self.huds or (HudPass(),)
            self.huds[0].prepare(self.graph.hud, self.views[0].context)
        else:
            self.huds = ()
        if self.progressive is None:
            self._picture.prepare(self.working, target.results, over=self.huds)
        else:
            self.progressive.prepare(self.working, exact, self.huds)

    def state(self, acquired: Acquired) -> object:
        """Equal in two frames if it would record the same."""
        huds = self.huds and self.huds[0].state()
        return (self.progressive or self._picture).state(acquired.resources), huds

    def record(self, recording: SceneRecording, acquired: Acquired) -> None:
        (self.progressive or self._picture).record(recording, acquired.resources)

    def submitted(self, fence: Fence) -> None:
        if self.progressive is None:
            self._picture.submitted()
        self.target.submitted(fence)

    def destroy(self) -> None:
        if self._spare is not None:
            self._spare.destroy()

    def _choose(self, large: list[ViewRecorder]) -> None:
        is_paced = self.target.frame_time is not None and is_heavy(large, self.target.device.info)
        for view in large:
            view.want_chunks(is_paced)
        if is_paced and self._spare is None:
            self._spare = Progressive(self.graph, self._picture, large[0].context)
        if self.progressive and not is_paced:
            self.progressive.forget()
        self.progressive, self.pass_budget = self._spare if is_paced else None, math.inf
        may_break = not (is_paced or self.graph.passes or any(view.scene.commands for view in self.working))
        if may_break and self.target.device.info.is_software:
            for view in large:
                if view.large_primitives > SOFTWARE_PASS and view.load > SOFTWARE_PASS:
                    view.limit(Share(in_pieces=True))
                    self.pass_budget = SOFTWARE_PASS
