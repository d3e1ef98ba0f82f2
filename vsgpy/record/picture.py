"""The passes of one picture, declared in one place."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vsgpy.compile.render_state import Phase
from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.types import Rect
from vsgpy.record.graph import Pass, TransientImage, Transients
from vsgpy.record.outputs import MEASURES, OUTPUTS
from vsgpy.record.passes.back_to_front import BackToFrontPass
from vsgpy.record.passes.measure import MeasurePass
from vsgpy.record.passes.opaque import OpaquePass
from vsgpy.record.passes.translucent import translucent_passes
from vsgpy.record.view_recorder import ViewRecorder

SAMPLES, DEPTH_BUFFER, MEASURES_DEPTH_BUFFER = "samples", "depth buffer", "measures' depth buffer"


def picture_images(spec: PassSpec) -> dict[str, TransientImage]:
    """All that the built-in passes share. Only those that a frame uses are made."""
    color, depth = spec.colors[0], spec.depth
    assert color is not None and depth is not None
    return {name: TransientImage(output.format) for name, output in OUTPUTS.items()} | {
        "color": TransientImage(color),
        SAMPLES: TransientImage(color, spec.samples, resolves_to="color"),
        DEPTH_BUFFER: TransientImage(depth, spec.samples),
        MEASURES_DEPTH_BUFFER: TransientImage(depth),
    }


def reserve_attachments(transients: Transients, spec: PassSpec) -> None:
    """Make at once what any picture in colour needs, so that a target that does not fit says so when it is made."""
    images, names = picture_images(spec), [DEPTH_BUFFER, SAMPLES][: 1 + (spec.samples > 1)]
    transients.lend_images({name: (images[name], range(1)) for name in names})


def picture_passes(views: Sequence[ViewRecorder], spec: PassSpec, size: tuple[int, int]) -> list[Pass]:
    """They draw every output; the graph leaves out what is not wanted.

    With one sample, the opaque surfaces give all outputs in one pass. Users' shaders and commands are promised
    a pass with one colour attachment, and have no effect on the measures, so with them there are two.
    """
    color = SAMPLES if spec.samples > 1 else "color"
    together = spec.samples == 1 and not any(view.has_users_code for view in views)
    command_room = sum(view.command_room for view in views)
    passes: list[Pass] = []
    measuring: list[Pass] = []
    for number, span in enumerate(_without_overlap(tuple(view.viewport for view in views))):
        beside = views[span]
        passes.append(
            OpaquePass(beside, (color, *MEASURES) if together else (color,), DEPTH_BUFFER, number > 0)
        )
        for slab in range(max((len(view.slabs) for view in beside), default=0)):
            slabs = {view: view.slabs[slab] for view in beside if slab < len(view.slabs)}
            if having := [view for view, each in slabs.items() if each.depths]:
                passes += translucent_passes(
                    having, slab, color, DEPTH_BUFFER, size, spec.samples, command_room
                )
            if having := [view for view, each in slabs.items() if each.sorted_runs]:
                passes.append(BackToFrontPass(having, color, DEPTH_BUFFER, slab))
        if having := [view for view in beside if Phase.OVERLAY in view.visible.runs]:
            passes.append(BackToFrontPass(having, color, DEPTH_BUFFER, None))
        if not together:
            measuring.append(MeasurePass(beside, MEASURES_DEPTH_BUFFER, number > 0))
        elif having := [view for view in beside if view.visible.runs.keys() - {Phase.OPAQUE}]:
            passes.append(MeasurePass(having, DEPTH_BUFFER, after_opaque=True))
    return passes + measuring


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
