"""One view in one frame: its camera, what it sees, and where that lies in the frame's buffer."""

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.interface import pack_view
from vsgpy.compile.render_state import Phase
from vsgpy.compile.stores.chunks import LARGE, WORTH_CULLING
from vsgpy.gpu.types import Array, Rect
from vsgpy.memory.columns import distinct
from vsgpy.record.blending import area_of, slabs_of
from vsgpy.record.cull import in_view
from vsgpy.record.draw_list import LOOSE
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects import wanted_effects
from vsgpy.record.lighting import lights_of
from vsgpy.record.passes.depth_prepass import FEWEST_RUNS, PIXELS_A_TRIANGLE, hides_much
from vsgpy.record.picture_view import PictureView, Subgraphs, included_rows, pass_settings, shown_commands
from vsgpy.record.selection import levels_for
from vsgpy.record.sight import LastSight, Raster, grid_of
from vsgpy.record.visible_set import ALL, Share, VisibleSet
from vsgpy.scene import Camera

UNBOUNDED_REACH = 1000  # how many scene sizes near and far allow for what has no bounds to fit


class ViewRecorder(PictureView):
    """`cull` sets its attributes. If it has any `effects`, an EffectsRecorder then settles them."""

    surroundings: "ViewRecorder | None"

    def __init__(self, context: Context, is_picking: bool = False) -> None:
        super().__init__(context)
        self.has_work, self.is_picking = False, is_picking
        self.active_levels: Array | None = None
        self.included: Array | None = None  # a mask of the rows that may be drawn, if that is not all
        self._only: Subgraphs | None = None
        self._highlighted: Subgraphs | None = None
        self._last_sight = LastSight()  # so that `limit` need not find again what `cull` has
        self.visible = self._own = self._new_set()
        self._shared_out = VisibleSet(last_sight=self._last_sight)

    @property
    def large_primitives(self) -> int:
        """Of its scene's large meshes, in view or not."""
        return loose.large_primitives if (loose := self.scene.draw_order.loose) else 0

    @property
    def load(self) -> int:
        """After `cull`, how many of those it sees."""
        if (draws := self.visible.lists[LOOSE]) is None or not self.large_primitives:
            return 0
        if self.visible.sight is not None:
            return self.visible.sight.primitives
        entries = draws.large_entries()
        return int((draws.batches.commands[entries, 0] // draws.batches.corners[entries]).sum())

    def select_levels(self, camera: Camera, size: tuple[int, ...], mark: bool = True) -> None:
        """For a camera on a (width, height) picture. With `mark`, the pages that it needs are marked."""
        assert self.context.scene is not None
        scene = self.scene = self.context.scene
        self.active_levels = None
        if scene.levels and all(size):
            self.active_levels = levels_for(
                scene, self.context.view, scene.transforms.world, camera, (size[0], size[1]), mark
            )
        self._only = Subgraphs.of(self.context, self._only)
        self.included = included_rows(scene, self.active_levels, self._only)

    def cull(self, camera: Camera, viewport: Rect, pixel_scale: float, whole: VisibleSet) -> None:
        """Call `select_levels` first. `whole` is shared by the views of this scene that see all of it."""
        scene, loose = self.scene, self.scene.draw_order.loose
        assert loose is not None
        self.camera, self.viewport, self.scissor, bounds = camera, viewport, viewport, scene.rows.bounds
        self.has_users_code = bool(len(loose.unbounded) or scene.commands)
        self.has_work, self.effects, self.effects_block, self.surroundings = False, 0, None, None
        highlight, self.highlight = self.highlight, None
        if not all(viewport[2:]) or (bounds is None and not scene.commands and not scene.environments):
            self.visible = self._own = self._new_set() if self.visible.runs else self._own
            return
        if self.has_users_code:
            reach = UNBOUNDED_REACH * (1.0 if bounds is None else np.abs(bounds - camera.eye).max())
            near, far = camera.depth_range(camera.eye + np.array([[-reach], [reach]]))
        else:
            near, far = camera.depth_range(bounds)
        self.projection = camera.projection(viewport[2:], near, far)
        self._pixel_scale, mask = pixel_scale, self._mask(bounds, loose.unculled)
        raster = (
            self._raster(mask is None) if loose.most_primitives >= WORTH_CULLING or loose.has_chunks else None
        )
        shared = mask is None and raster is None and loose.unsorted_count == len(loose.rows)
        self.visible = whole if shared else self._own
        self._rows = scene.rows.shown_mask() if mask is None else mask
        self.visible.update(scene, self._rows, camera, raster)
        view, reachable = self.context.view, None if self.has_users_code else bounds
        lights = self.lights = lights_of(
            scene, self.active_levels, camera, self.projection, reachable, view.shadows
        )
        self.table = lights.table
        has_glass = scene.materials.any_transmit and bool(self.glass_runs)
        self.effects = wanted_effects(view, lights.environment is not None, bool(lights.casting), has_glass)
        self.users_commands = ()
        if scene.commands:
            matrices = scene.transforms.world[[placement.transform for placement, _ in scene.commands]]
            self.users_commands = shown_commands(scene, matrices, self.active_levels, self._only)
        self.uniforms = pack_view(camera, self.projection, viewport, pixel_scale, *self.lights[1:3])
        self.slabs, self.translucent_area, runs = [], None, self.visible.runs
        if Phase.TRANSLUCENT in runs or Phase.SORTED in runs:
            self.slabs = slabs_of(self.visible, scene.rows.boxes.array, camera, self.projection)
        if Phase.TRANSLUCENT in runs:
            self.translucent_area = area_of(
                self.visible, scene.rows.boxes.array, camera, self.projection, viewport, pixel_scale
            )
        self.has_prepass = (
            (len(runs.get(Phase.OPAQUE, ())) >= FEWEST_RUNS or self.visible.segment_list is not None)
            and self.context.device.info.is_software
            and (triangles := self.visible.triangles) * PIXELS_A_TRIANGLE <= viewport.width * viewport.height
            and hides_much(scene, self._rows, triangles, camera, self.projection, viewport)
        )
        if view.highlighted and not self.is_picking and self.origin is None:
            self._cull_highlight(highlight or DrawnView(), ALL)
        self.has_work = True

    def limit(self, share: Share) -> None:
        """After `cull`, draw only so much of its large meshes."""
        self.visible = self._shared_out
        self.visible.update(self.scene, self._rows, self.camera, self._raster(False), share)
        if self.highlight is not None:
            self._cull_highlight(self.highlight, share)
        if self.slabs:
            self.slabs = slabs_of(self.visible, self.scene.rows.boxes.array, self.camera, self.projection)

    def want_chunks(self, for_window: bool) -> None:
        """After `cull`, ask for those of the large meshes that it draws."""
        scene, loose = self.scene, self.scene.draw_order.loose
        assert loose is not None
        least = LARGE if for_window else WORTH_CULLING
        wanted = loose.large[loose.commands[loose.large, 0] >= least * loose.corners[loose.large]]
        wanted = wanted[self._rows[loose.rows[wanted]]]
        if scene.levels:  # pages come and go
            wanted = wanted[~scene.levels.transient[scene.rows.level[loose.rows[wanted]]]]
        scene.resources.geometry.chunks.want(distinct(loose.mesh[wanted]), scene.pages.frame, for_window)

    def subject(self) -> object:
        """Equal in two frames if it shows the same, but for what users' commands and framebuffers' pictures do."""
        view, levels = self.context.view, self.active_levels
        settings = [getattr(view, name) for name in view.__slots__ if name != "_camera"]
        return self.scene.moment_shown, self.uniforms.tobytes(), settings, levels is None or levels.tobytes()

    def shape(self) -> object:
        """Equal in two frames if the same passes serve."""
        if not self.has_work:
            return None
        blending = self.slabs and (
            self.translucent_area,
            self.command_room,
            [slab.parts for slab in self.slabs],
        )
        effects = self.effects and (
            self.effects,
            self.environment_images[1] is None,
            self.surroundings and (self.surroundings, self.surroundings.shape()),
        )
        return (
            pass_settings(self.context.view),
            self.viewport,
            self.has_users_code,
            self.has_prepass,
            self.highlight,
            self.scene.materials.any_annotation,
            blending,
            effects,
            bool(self.eye_dome_runs),
            *self.visible.runs,
        )

    def state(self) -> object:
        """Equal in two frames if those passes would record the same. Nothing is known of a user's commands."""
        if not self.has_work:
            return None
        return object() if self.scene.commands else (super().state(), self.slabs, self.origin)

    def _new_set(self) -> VisibleSet:
        return VisibleSet(uses_segments=not self.is_picking, last_sight=self._last_sight)

    def _cull_highlight(self, highlight: DrawnView, share: Share) -> None:
        scene = highlight.scene = self.scene
        self._highlighted = Subgraphs.among(scene, self.context.view.highlighted, (), self._highlighted)
        if (rows := self._rows & self._highlighted.rows).any():
            highlight.visible.update(scene, rows, self.camera, self._raster(False), share)
            highlight.viewport = highlight.scissor = self.viewport
            highlight.uniforms, self.highlight = self.uniforms, highlight

    def _raster(self, sees_all: bool) -> Raster | None:
        """None if there is nothing to cull inside its meshes."""
        context, (_, _, width, height) = self.context, self.viewport
        size = width / self._pixel_scale, height / self._pixel_scale
        grid = None if self.is_picking else grid_of(context.device.info, self.viewport[2:], context.samples)
        return (
            None
            if sees_all and grid is None
            else Raster(self.projection, size, grid, context.target.frame_time is None)
        )

    def _mask(self, bounds: Array | None, unculled: Array) -> Array | None:
        """Of the rows that it sees; None if that is all that are shown."""
        rows = self.scene.rows
        boxes = rows.boxes.array[:, : rows.size]
        mask = None if bounds is None else in_view(boxes, bounds, self.camera, self.projection)
        if mask is not None and len(unculled):
            mask[unculled] = rows.shown[unculled]
        if self.included is not None:
            mask = (rows.shown[: rows.size] if mask is None else mask) & self.included
        return mask
