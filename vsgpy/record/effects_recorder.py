"""The effects of one CommandGraph's views, from frame to frame."""

from collections.abc import Sequence

import numpy as np

from vsgpy.compile.maps import Map
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.effects import (
    BLOCK_WORDS,
    KEY_CASTS,
    LAMPS_CAST,
    NO_OTHER_LAMPS,
    OCCLUSION,
    REFRACTION,
    SHADOWS,
    SHADOWS_SPILL,
    pack_effects,
)
from vsgpy.record.lighting import Lighting
from vsgpy.record.shadows.atlas import ShadowAtlas, Wanted
from vsgpy.record.shadows.cascades import sun_windows
from vsgpy.record.shadows.casters import Casters, Sunlit
from vsgpy.record.shadows.words import shadow_words
from vsgpy.record.view_recorder import ViewRecorder
from vsgpy.record.visible_set import VisibleSet
from vsgpy.scene import Camera

# Round a tile, so that what occludes it or is refracted into it is there. Mipmaps line up at multiples of the step.
_SURROUNDINGS_REACH, _SURROUNDINGS_STEP, _LEAST_SURROUNDINGS = 512, 256, 2048
_NO_WORDS = np.empty((0, 4), np.float32)


class EffectsRecorder:
    def __init__(self, graph: CommandGraph) -> None:
        self.atlas = ShadowAtlas(graph.target.device.info)
        self.has_shadows = False
        self.extra_views: list[
            DrawnView
        ] = []  # besides the graph's own: tiles' surroundings, and stale shadow maps
        self._graph = graph
        self._casters: dict[ViewRecorder, Casters] = {}
        self._surroundings: ViewRecorder | None = None

    def prepare(self, views: Sequence[ViewRecorder]) -> None:
        """For the views that have effects, once they are culled."""
        wide = [
            self._surround(view)
            for view in views
            if self._graph.tile and view.effects & (OCCLUSION | REFRACTION)
        ]
        views, kept, self._casters = [*views, *wide], self._casters, {}
        wanted = {view: self._wanted_by(view, kept.get(view)) for view in views if view.effects & SHADOWS}
        flat = [each for lights in wanted.values() for maps in lights for each in maps]
        self.has_shadows = bool(flat)
        if flat:
            maps = iter(self.atlas.arrange(flat, self._graph.target.transients))
        else:
            self.atlas.clear()
        for view in views:
            words = _NO_WORDS
            if windows := [each.window for light in wanted.get(view, ()) for each in light]:
                own, counts = [next(maps) for _ in windows], list(map(len, wanted[view]))
                words = shadow_words(counts, windows, own, view.camera, self.atlas.image.format)
            self._describe(view, words)
        self.extra_views = [*wide, *self.atlas.stale]

    def skip(self) -> None:
        """This frame shades nothing. The maps are kept for the next that does."""
        self.has_shadows, self.extra_views = False, []

    def shape(self) -> object:
        """Equal in two frames if the same passes serve."""
        return self.has_shadows and (self.atlas.image, self.atlas.is_loaded, bool(self.atlas.stale))

    def _whole(self, view: ViewRecorder) -> tuple[Camera, tuple[int, int]]:
        """The camera and the size of all of a view's picture, so that its tiles agree."""
        if (tile := self._graph.tile) is None:
            return view.camera, view.viewport[2:]
        left, top = view.origin or tile.origin
        return view.camera.cropped(view.viewport[2:], -left, -top), tile.picture_size

    def _surround(self, view: ViewRecorder) -> ViewRecorder:
        target, tile, (camera, size) = self._graph.target, self._graph.tile, self._whole(view)
        assert tile is not None
        starts, sides = [], []
        for start, side, whole in zip(tile.origin, target.size, size, strict=True):
            wanted = max(side + 2 * _SURROUNDINGS_REACH + _SURROUNDINGS_STEP, _LEAST_SURROUNDINGS)
            sides.append(min(wanted, whole, target.device.info.limits.max_image_size))
            reach = min((sides[-1] - side - _SURROUNDINGS_STEP) // 2, _SURROUNDINGS_REACH)
            aligned = max(start - reach, 0) // _SURROUNDINGS_STEP * _SURROUNDINGS_STEP
            starts.append(0 if sides[-1] == whole else aligned if reach >= 0 else start)
        wide = self._surroundings = self._surroundings or ViewRecorder(view.context)
        wide.origin, camera = (starts[0], starts[1]), camera.cropped(size, *starts)
        wide.select_levels(camera, tuple(sides))
        wide.cull(camera, Rect(0, 0, *sides), target.pixel_scale, VisibleSet())
        view.surroundings = wide
        return wide

    def _wanted_by(self, view: ViewRecorder, casters: Casters | None) -> list[list[Wanted]]:
        """For each of its casting lights."""
        scene, (camera, size), lights = view.scene, self._whole(view), view.lights.casting
        if casters is None or not casters.serves(scene, view.active_levels):
            casters = Casters(scene, view.active_levels)
        self._casters[view], wanted = casters, []
        usual = 1024 if max(size) <= 400 else 2048 if max(size) <= 1400 else 4096
        for light, seen in zip(lights, casters.seen_by(lights), strict=True):
            map_size = light.map_size or usual if light else 0
            if isinstance(seen, Sunlit):
                assert scene.rows.bounds is not None
                seen = sun_windows(seen, map_size, camera, size, casters.shown_boxes, scene.rows.bounds)
            elif light and seen and len(seen) > 2 and not light.map_size:
                map_size //= 2
            wanted.append([Wanted(scene, window, map_size) for window in seen or ()])
        return wanted

    def _describe(self, view: ViewRecorder, words: Array) -> None:
        environment, count = view.lights.environment, len(view.lights.casting) if len(words) else 0
        if count:
            view.effects |= KEY_CASTS * bool(view.lights.casting[0]) | LAMPS_CAST * (count > 1)
        else:
            view.effects &= ~SHADOWS
        is_listed = view.lights.lighting == Lighting.FEW_LIGHTS
        if view.effects and is_listed and len(view.lights.listed) <= max(count - 1, 0):
            view.effects |= NO_OTHER_LAMPS
        if len(words) > BLOCK_WORDS:
            before = _NO_WORDS.view(np.uint32) if view.table is None else view.table
            view.table, words = np.concatenate([before, words.view(np.uint32)]), np.full((1, 4), len(before))
            view.effects |= SHADOWS_SPILL
        view.environment_images = None, None
        if environment is not None:
            image_of, panorama = view.scene.resources.textures.image_of, environment.light.panorama
            sky = image_of(Map(panorama, False)) if environment.light.background else None
            view.environment_images = image_of(Map(panorama, False, prefiltered=True)), sky
        shift, tile = (0, 0), self._graph.tile
        if tile and view.surroundings and (origin := view.surroundings.origin):
            shift = tile.origin[0] - origin[0], tile.origin[1] - origin[1]
        exposure = view.context.view.exposure
        view.effects_block = pack_effects(
            view.camera, exposure, environment, view.wide.viewport, shift, count, words
        )
