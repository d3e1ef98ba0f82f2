"""The passes of one picture, declared in one place."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vsgpy.compile.render_state import Phase
from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.types import Format, Rect
from vsgpy.record.effects import (
    BEHIND_GLASS,
    EXPOSED,
    OCCLUSION,
    REFRACTION,
    SHADOWS,
    UNMAPPED,
    EffectImages,
    Picture,
    unshaded,
)
from vsgpy.record.graph import Pass, TransientImage, Transients
from vsgpy.record.outputs import MEASURES, OUTPUTS
from vsgpy.record.passes.back_to_front import BackToFrontPass
from vsgpy.record.passes.background import BackgroundPass
from vsgpy.record.passes.depth_prepass import DepthPrepass
from vsgpy.record.passes.eye_dome import CloudsPass, EyeDomePass
from vsgpy.record.passes.glass import FarGlassPass, GapsPass, GlassDepthPass
from vsgpy.record.passes.highlight import highlight_passes
from vsgpy.record.passes.measure import MeasurePass
from vsgpy.record.passes.occlusion import occlusion_passes
from vsgpy.record.passes.opaque import OpaquePass
from vsgpy.record.passes.phase import PhasePass
from vsgpy.record.passes.translucent import translucent_passes
from vsgpy.record.picture_view import PictureView
from vsgpy.record.shadows.atlas import SHADOW_MAPS

SAMPLES, DEPTH_BUFFER, MEASURES_DEPTH_BUFFER = "samples", "depth buffer", "measures' depth buffer"
_LINEAR_SAMPLES, _LINEAR_DEPTH_BUFFER = "linear samples", "linear depth buffer"
_LARGEST_STEP = 128
_LIGHT = OUTPUTS["linear"].format

Views = Sequence[PictureView]


def picture_images(spec: PassSpec) -> dict[str, TransientImage]:
    """All that the built-in passes share. Only those that a frame uses are made."""
    color, depth = spec.colors[0], spec.depth
    assert color is not None and depth is not None
    return {name: TransientImage(output.format) for name, output in OUTPUTS.items()} | {
        "color": TransientImage(color),
        SAMPLES: TransientImage(color, spec.samples, resolves_to="color"),
        DEPTH_BUFFER: TransientImage(depth, spec.samples),
        MEASURES_DEPTH_BUFFER: TransientImage(depth),
        _LINEAR_SAMPLES: TransientImage(_LIGHT, spec.samples, resolves_to="linear"),
        _LINEAR_DEPTH_BUFFER: TransientImage(depth, spec.samples),
    }


def reserve_attachments(transients: Transients, spec: PassSpec) -> None:
    """Make at once what any picture in colour needs, so that a target that does not fit says so when it is made."""
    images, names = picture_images(spec), [DEPTH_BUFFER, SAMPLES][: 1 + (spec.samples > 1)]
    transients.lend_images({name: (images[name], range(1)) for name in names})


def picture_passes(
    views: Views, spec: PassSpec, size: tuple[int, int], wanted: Collection[str], has_picture: bool
) -> list[Pass]:
    """They draw every output, but "linear" only if it is `wanted`; the graph leaves out the rest of what is not.

    With one sample, the opaque surfaces give the colour and the measures in one pass. Users' shaders and commands are
    promised a pass with one colour attachment, and have no effect on the measures, so with them there are two, as
    there are with annotations.

    has_picture: the background is one
    """
    assert spec.depth is not None
    drawing = _Drawing(
        size, spec.depth, sum(view.command_room for view in views), has_picture, "color" in wanted
    )
    spans = [views[span] for span in _without_overlap(tuple(view.viewport for view in views))]
    passes: list[Pass] = []
    images = []
    for number, beside in enumerate(spans):
        occluded = [view.wide for view in beside if view.effects & OCCLUSION]
        shadowed = any((view.effects | view.wide.effects) & SHADOWS for view in beside)
        images.append(
            EffectImages(SHADOW_MAPS if shadowed else None, f"occlusion {number}" if occluded else None)
        )
        if name := images[-1].occlusion:
            passes += occlusion_passes(occluded, name, spec.depth, _size_of(occluded))
    if (
        "linear" in wanted
    ):  # first, since the graph would keep unwanted passes that came before it and shared its buffers
        color = _LINEAR_SAMPLES if spec.samples > 1 else "linear"
        picture = Picture(
            color, _LINEAR_DEPTH_BUFFER, spec.samples, UNMAPPED, EXPOSED, auxiliary="color" in wanted
        )
        for number, beside in enumerate(spans):
            passes += drawing.passes(beside, picture._replace(images=images[number]), number)
    picture = Picture(SAMPLES if spec.samples > 1 else "color", DEPTH_BUFFER, spec.samples)
    together = spec.samples == 1 and not any(
        view.has_users_code or view.scene.materials.any_annotation for view in views
    )
    measuring: list[Pass] = []
    for number, beside in enumerate(spans):
        passes += drawing.passes(
            beside, picture._replace(images=images[number]), number, MEASURES if together else ()
        )
        if not together:
            measuring.append(MeasurePass(beside, MEASURES_DEPTH_BUFFER, number > 0))
        elif having := [
            view for view in beside if view.visible.runs.keys() - {Phase.OPAQUE, Phase.SHADOW_CATCHER}
        ]:
            passes.append(MeasurePass(having, DEPTH_BUFFER, after_opaque=True))
    return [
        *passes,
        *measuring,
        *highlight_passes([view.highlight for view in views if view.highlight], spec.depth),
    ]


class _Drawing(NamedTuple):
    """What all of a frame's pictures share."""

    size: tuple[int, int]
    depth_format: Format
    command_room: int
    has_picture: bool
    shades: bool

    def passes(
        self, views: Views, picture: Picture, number: int, measures: tuple[str, ...] = ()
    ) -> Iterator[Pass]:
        """For views that do not overlap. They are drawn over `number` earlier runs of such views."""
        is_backdrop = bool(picture.added & BEHIND_GLASS)
        if not is_backdrop and (glassy := [view.wide for view in views if view.effects & REFRACTION]):
            images = picture.images._replace(
                backdrop=(name := f"{picture.color}'s backdrop {number}"), gaps=f"{name}: gaps"
            )
            yield from self._backdrop(glassy, picture, name, f"{name}: gaps")
            picture = picture._replace(images=images)
        has_sky = any(view.effects and view.environment_images[1] for view in views)
        if has_sky or is_backdrop or (self.has_picture and not number):
            yield BackgroundPass(views, picture.solid, is_first=not number)
        colors, over_others = (picture.color, *measures), number > 0
        if cloudy := [view for view in views if view.eye_dome_runs]:
            yield CloudsPass(views, picture.solid, colors, over_others)
            yield EyeDomePass(cloudy, picture.color, picture.depth)
            over_others = False
        if self.shades and not picture.added and any(view.has_prepass for view in views):
            yield DepthPrepass(views, unshaded(picture.depth, auxiliary=True), (), over_others)
            over_others = False
        yield OpaquePass(views, picture.solid, colors, over_others)
        if having := _having(views, Phase.SHADOW_CATCHER):
            yield PhasePass(having, picture.solid, Phase.SHADOW_CATCHER)
        if having := _having(views, Phase.TRANSMISSIVE):
            yield (
                FarGlassPass(having, picture)
                if is_backdrop
                else PhasePass(having, picture, Phase.TRANSMISSIVE)
            )
        for slab in range(max((len(view.slabs) for view in views), default=0)):
            slabs = {view: view.slabs[slab] for view in views if slab < len(view.slabs)}
            if having := [view for view, each in slabs.items() if each.depths]:
                yield from translucent_passes(having, slab, picture, self.size, self.command_room)
            if having := [view for view, each in slabs.items() if each.sorted_runs]:
                yield BackToFrontPass(having, picture.solid, slab)
        if not is_backdrop and (having := _having(views, Phase.OVERLAY)):
            yield BackToFrontPass(having, picture, None)

    def _backdrop(self, views: Views, of: Picture, name: str, gaps: str) -> Iterator[Pass]:
        (width, height), depth, glass_depth = (
            _size_of(views) or self.size,
            f"{name}: depth buffer",
            f"{name}: glass",
        )
        step = min(mipmap_step((width, height)), _LARGEST_STEP)
        size = width + -width % step, height + -height % step
        first = GlassDepthPass(views, unshaded(glass_depth, auxiliary=True), ())
        color = f"{name}: samples" if of.samples > 1 else name
        first.creates = {
            color: TransientImage(_LIGHT, of.samples, name, size),
            **dict.fromkeys((name, gaps), TransientImage(_LIGHT, size=size, mipmaps=True)),
            depth: TransientImage(self.depth_format, of.samples, size=size),
            glass_depth: TransientImage(self.depth_format, size=size),
        }
        yield first
        added = BEHIND_GLASS | UNMAPPED | EXPOSED & ~of.removed
        picture = Picture(
            color,
            depth,
            of.samples,
            added,
            of.removed | REFRACTION,
            of.images._replace(backdrop=glass_depth),
            auxiliary=True,
        )
        drawing = self._replace(size=size, command_room=views[0].command_room) if views[0].origin else self
        yield from drawing.passes(views, picture, 0)
        yield GapsPass(views, glass_depth, depth, gaps)


def mipmap_step(size: tuple[int, int]) -> int:
    """In a backdrop whose sides are multiples of it, each level that a view of this size reads is an exact halving."""
    return 1 << min(size).bit_length() - 1


def _having(views: Views, phase: Phase) -> list[PictureView]:
    return [view for view in views if phase in view.visible.runs]


def _size_of(wide: Views) -> tuple[int, int] | None:
    """Of their images; None if it is the target's."""
    return None if wide[0].origin is None else wide[0].viewport[2:]


@lru_cache(maxsize=8)
def _without_overlap(viewports: tuple[Rect, ...]) -> list[slice]:
    """Runs of views in which none overlaps another, so that they can share their passes. There is at least one."""
    left, top, width, height = np.array(viewports).reshape(-1, 4).T
    right, bottom, starts = left + width, top + height, [0]
    for index in range(1, len(viewports)):
        run = slice(starts[-1], index)
        across = (left[run] < right[index]) & (left[index] < right[run])
        if (across & (top[run] < bottom[index]) & (top[index] < bottom[run])).any():
            starts.append(index)
    return list(map(slice, starts, [*starts[1:], None]))
