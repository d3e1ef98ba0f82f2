"""Resampling what pinhole cameras have drawn into what real lenses see."""

import struct
from collections.abc import Collection, Sequence
from typing import NamedTuple

from vsgpy.compile.stores.prefilter import SMOOTH
from vsgpy.gpu.descriptors import Bound, BufferRange, SampledImage
from vsgpy.gpu.types import Rect
from vsgpy.record.graph import Pass, PassRecording, TransientImage
from vsgpy.record.graph.passes import TilePlace
from vsgpy.record.outputs import MEASURES, OUTPUTS
from vsgpy.record.passes.background import covering
from vsgpy.record.scene_pass import TRILINEAR, SceneRecording
from vsgpy.shaders.pruning import Variable, pruned

_LENS_BYTES = 128


class LensCell(NamedTuple):
    area: Rect
    source: Rect
    offset: int  # of its lens, in the frame's buffer
    place: TilePlace | None  # if the background is a picture


def through_lens(output: str) -> str:
    return f"{output} through the lens"


def lens_passes(
    cells: Sequence[LensCell], size: tuple[int, int], outputs: Collection[str], is_smooth: bool
) -> list[Pass]:
    """They make an image of that size for each output."""
    sources = [
        [name if name in outputs else None for name in names] for names in (("color", *MEASURES), ("linear",))
    ]
    return [_LensPass(cells, size, names, is_smooth) for names in sources if any(names)]


class _LensPass(Pass):
    name = "lens"

    def __init__(
        self, cells: Sequence[LensCell], size: tuple[int, int], sources: list[str | None], is_smooth: bool
    ) -> None:
        self.reads, self.colors = (
            tuple(filter(None, sources)),
            tuple(name and through_lens(name) for name in sources),
        )
        self.creates = {
            through_lens(name): TransientImage(OUTPUTS[name].format, size=size) for name in self.reads
        }
        self._cells, self._sources, self._is_smooth = cells, sources, is_smooth

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording) and recording.data.buffer is not None
        color, *measures = self._sources + [None] * (4 - len(self._sources))
        picture = recording.background_picture if color else None
        images: list[Bound] = [
            SampledImage(recording.resources[color], SMOOTH) if color else None,
            *(recording.bound(name) if name else None for name in measures),
            SampledImage(picture, TRILINEAR) if picture else None,
        ]
        locations = [location for location, name in enumerate(self._sources) if name]
        wanted: set[Variable] = {
            (0, 0),
            *((0, binding) for binding, image in enumerate(images, start=1) if image),
        }
        shader = pruned(
            "through_lens.frag", frozenset(wanted | {("out", location) for location in locations})
        )
        constants = sum(1 << location for location in locations), self._is_smooth, picture is not None
        for area, (x, y, width, height), offset, place in self._cells:
            mapping = covering(picture, area, place) if picture and place else (0, 0, 0, 0)
            pushed = struct.pack(
                "14f", x, y, x + width, y + height, *recording.clear_color, *mapping, *area[:2]
            )
            recording.draw_over(
                area,
                shader,
                [BufferRange(recording.data.buffer, offset, _LENS_BYTES), *images],
                pushed,
                constants,
            )
