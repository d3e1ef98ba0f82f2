"""A window that always answers, however large its meshes and clouds are.

The scene is drawn to a picture that is kept, and each frame shows that picture under the overlays. When anything that
it shows has changed, it is drawn again at once, with only as much as fits the frame's time. At rest, finer pictures
follow, each several times as costly, and the last has everything. Those are drawn to a second image, a few pieces in
each frame, so a change need wait for no more than a piece.

The last picture has the same passes and commands as a Renderer's, and so the same pixels.
"""

import math
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vsgpy.compile import Context
from vsgpy.compile.render_state import Phase
from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import DeviceInfo, Layout
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.frame_in_flight import FrameInFlight
from vsgpy.record.graph import Plan
from vsgpy.record.passes.hud import HudPass
from vsgpy.record.picture import picture_images, picture_passes
from vsgpy.record.picture_recorder import PictureRecorder
from vsgpy.record.pieces import Piece
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import ALL, Share

LEAST_BUDGET = 2**16  # primitives. With fewer there is no picture to steer by, however slow it is
_STEP = 8  # from one picture's budget to the next
_REST_SECONDS = 0.3  # before a picture that cannot be cut into pieces is drawn in full
_SHOWING_SECONDS = 0.25  # between frames that show nothing new
_RESULTS = {"color": Layout.SHADER_READ}


def is_heavy(views: Sequence[ViewRecorder], device: DeviceInfo) -> bool:
    return sum(view.large_primitives for view in views) > light_load(device)


def light_load(device: DeviceInfo) -> int:
    """So many primitives are simply drawn."""
    return 2**18 if device.is_software else 2**22


class Drawn(NamedTuple):
    """What a picture has."""

    budget: float = 0.0
    is_exact: bool = False
    triangles: int = 0
    points: int = 0
    draw_calls: int = 0


class Progressive:
    def __init__(self, graph: CommandGraph, picture: PictureRecorder, context: Context) -> None:
        self.budget = light_load(context.device.info) / 2  # of a moving frame
        self.shown = Drawn()
        self.overlays: list[ViewRecorder] = []
        self._graph, self._target, self._picture = graph, graph.target, picture
        self._frame = FrameInFlight(context.command_pool, context.resources)
        self._drops_samples = context.device.info.is_software and context.samples > 1
        self._images: list[Image] = []  # the one that is shown, and the other
        self._subject: object = None  # what the shown picture is of
        self._changed_at = 0.0
        self._presented_at: float | None = None  # until the frame after
        self._has_users_code = False
        self._next: Drawn | None = None  # the picture that is being drawn
        self._in_pieces = False
        self._pieces: deque[Piece] = deque()
        self._sources: object = None  # what the pieces refer to
        self._piece_count = self._load = 0
        self._plans: tuple[object, list[Plan]] = None, []  # that show a rough picture, and the last
        self._huds: tuple[HudPass, ...] = ()
        self._overlaid: object = None

    @property
    def wants_frame(self) -> bool:
        is_waiting = self._has_users_code and time.perf_counter() - self._changed_at < _REST_SECONDS
        return not (self.shown.is_exact or is_waiting)

    @property
    def pick_budget(self) -> float:
        """Round the cursor. Only a mesh that has no chunks yet, or is seen from very far, has more primitives."""
        return max(_STEP * self.budget, 2**20)

    @property
    def refined(self) -> float:
        """How much of the last picture has been drawn: 1 only once that is shown."""
        if self._next is None or not self._next.is_exact or not self._pieces:
            return float(self.shown.is_exact)
        return 1 - len(self._pieces) / self._piece_count

    @property
    def _plan(self) -> Plan:
        return self._plans[1][-1 if self.shown.is_exact else 0]

    def prepare(self, views: list[ViewRecorder], exact: bool, huds: tuple[HudPass, ...]) -> None:
        """Decide what this frame draws. The views are culled."""
        self._wait()
        self._huds = huds
        self._has_users_code = bool(self._graph.passes) or any(
            view.scene.commands or view.scene.sampled_targets for view in views
        )
        count = len(views)
        while not self._graph.passes and _is_overlay(views[count - 1]):
            count -= 1
        views, self.overlays, transients = views[:count], views[count:], self._target.transients
        kind = picture_images(self._target.pass_spec)["color"]._replace(kept=True)
        lent = list(transients.lend_images(dict.fromkeys(("one", "other"), (kind, range(1)))).values())
        self._images = self._images if set(self._images) == set(lent) else lent
        graph, now = self._graph, time.perf_counter()
        background = graph.clear_color, graph.picture, views[0].context.background_maps.edit_count
        subject = transients, background, graph.passes, [view.subject() for view in views]
        if has_changed := subject != self._subject:
            self.forget()
            self._changed_at = now
        if self._has_users_code:  # nothing tells when what they draw has changed, so no picture is kept
            is_at_rest = now - self._changed_at >= _REST_SECONDS
            self._start(views, Share(math.inf if exact or is_at_rest else self.budget))
        elif exact and not self.shown.is_exact:
            self._start(views, ALL)
        elif has_changed or not self.shown.budget:
            self._start(views, Share(self.budget))
        elif not self.shown.is_exact and not (self._pieces and self._sources == self._sources_of(views)):
            budget = _STEP * self.shown.budget
            self._start(views, Share(math.inf if 3 * budget > self._load else budget, in_pieces=True))
        self._subject = subject
        self._plan_showing()

    def draw(self) -> bool:
        """Do this frame's share of the work, and wait for it. Return whether there is a need to present."""
        began, before = time.perf_counter(), self.shown
        self._presented_at = self._presented_at or began
        if self._next is not None and self._in_pieces:
            self._draw_pieces(began + (self._target.frame_time or 0))
        elif self._next is not None:
            self._draw_at_once()
        overlaid = [view.subject() for view in self.overlays], self._graph.hud
        if (
            self.shown is before
            and self._pieces
            and overlaid == self._overlaid
            and began < self._presented_at + _SHOWING_SECONDS
        ):
            return False
        self._overlaid, self._presented_at = overlaid, None
        return True

    def state(self, resources: Mapping[str, Any]) -> object:
        return self._plan, resources, self._images[0], [view.state() for view in self.overlays]

    def record(self, recording: SceneRecording, resources: Mapping[str, Any]) -> None:
        """The picture that is kept, and the overlays."""
        recording.tile, recording.background_picture = None, self._images[0]
        self._plan.record(recording, resources, (0, 0, 0, 0))

    def forget(self) -> None:
        self.shown, self._subject, self._next, self._sources = Drawn(), None, None, None
        self._pieces.clear()

    def destroy(self) -> None:
        self.forget()
        self._frame.destroy()

    def _start(self, views: list[ViewRecorder], share: Share) -> None:
        self._next, self._in_pieces = None, share.in_pieces
        self._pieces.clear()
        loads = [view.load for view in views]
        self._load = sum(loads)
        for view, load in zip(views, loads, strict=True):
            if view.large_primitives:
                view.limit(share._replace(budget=share.budget * max(load / max(self._load, 1), 1e-3)))
        # More samples cost a software driver more than all else. Users' code is made for the target's number.
        one_sample = share.budget < math.inf and self._drops_samples and not self._has_users_code
        self._picture.prepare(views, _RESULTS, share, one_sample)
        self._frame.data.write(self._picture.drawn_views)
        is_thinned = self._picture.has_thinned_shadows or any(view.visible.is_thinned for view in views)
        counts = sum(view.visible.triangles for view in views), sum(view.visible.points for view in views)
        self._next, self._sources = (
            Drawn(share.budget, not (is_thinned or one_sample), *counts),
            self._sources_of(views),
        )

    def _sources_of(self, views: list[ViewRecorder]) -> object:
        """A scene makes new batches whenever anything that it draws has moved on the device."""
        scenes = [view.scene for view in views]
        return self._picture.background, [(each.draw_order.loose, each.draw_order.settled) for each in scenes]

    def _draw_at_once(self) -> None:
        assert self._next is not None
        frame, resources, drawn = self._frame, {"color": self._images[0]}, self._next
        if (
            state := (frame.data.buffer, frame.data.light_tables, self._picture.state(resources))
        ) != frame.state:
            with frame.recording(state) as recording:
                self._picture.record(recording, resources)
        began = time.perf_counter()
        self._submit()
        self._finish()
        if drawn.budget < math.inf:
            self._adapt(time.perf_counter() - began, drawn)

    def _draw_pieces(self, until: float) -> None:
        if not self._pieces:
            resources = {"color": self._images[1]}
            self._pieces += self._frame.in_pieces(
                lambda each: self._picture.record(each, resources), self.budget / 2
            )
            self._piece_count = len(self._pieces)
            if self._picture.draws_shadows:  # if it is never finished, the maps are of no use
                self._target.transients.keeper = None
        last, now = 0.0, time.perf_counter()
        while self._pieces and (not last or now + last < until):
            self._sources, sources = None, self._sources  # an exception leaves it unknown what was drawn
            self._frame.record_piece(self._pieces.popleft())
            self._submit()
            self._sources = sources
            last, now = (after := time.perf_counter()) - now, after
        if not self._pieces:
            self._images.reverse()
            self._finish()

    def _submit(self) -> None:
        self._frame.fence = self._target.device.queue.submit(self._frame.commands)
        self._wait()

    def _wait(self) -> None:
        if self._frame.fence is not None:
            self._frame.fence.wait()
            self._frame.fence = None

    def _finish(self) -> None:
        assert self._next is not None
        self._picture.submitted()
        self.shown, self._next = self._next._replace(draw_calls=self._frame.draw_calls), None

    def _adapt(self, seconds: float, drawn: Drawn) -> None:
        """Small differences are let be, so that the picture does not shimmer."""
        ratio = (self._target.frame_time or 0) / max(seconds, 1e-6)
        spent = min(self._load, drawn.budget)
        if ratio < 0.85:
            self.budget = max(spent * max(ratio, 0.25), LEAST_BUDGET)
        elif ratio > 1.3:
            self.budget = max(self.budget, spent * min(ratio, 2))

    def _plan_showing(self) -> None:
        target = self._target
        shape = (
            target.transients,
            target.results,
            self._huds,
            list(self.overlays),
            [view.shape() for view in self.overlays],
        )
        if self._plans[0] != shape:
            samples = target.pass_spec.samples if self.overlays else 1
            counts = dict.fromkeys((1 if self._drops_samples else samples, samples))
            self._plans = shape, [self._showing_with(count) for count in counts]

    def _showing_with(self, samples: int) -> Plan:
        target, spec = self._target, self._target.pass_spec._replace(samples=samples)
        # Its images are its own, since a picture may be half drawn in the usual ones.
        images = {name: kind._replace(kept=True) for name, kind in picture_images(spec).items()}
        passes = picture_passes(self.overlays, spec, target.size, {"color"}, has_picture=True)
        last = target.last_passes(self._graph.is_opaque)
        return Plan([*passes, *self._huds, *last], images, target.results, target.transients)


def _is_overlay(view: ViewRecorder) -> bool:
    is_plain = not (
        view.effects
        or view.highlight
        or view.large_primitives
        or view.has_users_code
        or view.scene.sampled_targets
    )
    return is_plain and view.visible.runs.keys() <= {Phase.OVERLAY}
