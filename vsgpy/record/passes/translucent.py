"""Transparency that does not depend on order, by a list of fragments for each pixel.

1. The translucent surfaces are drawn, only to count each pixel's fragments that opaque surfaces do not hide.
2. Each pixel is given room for its list.
3. They are drawn again, shaded, and their fragments stored.
4. Each sample blends its pixel's fragments in the order of their depths at that sample.

A list holds 32 fragments, or eight for each sample if that is more. A pixel with more is crowded: its room is used
for bins of depth instead, inside each of which the colours are averaged; the four nearest have one each. Nothing
depends on the order in which fragments arrive, so a scene always gives the same picture.

The buffer of fragments has room for short lists only, so steps 3 and 4 go in rounds, each for the lists that fit.
There are rounds enough for full lists in every pixel, and the device turns those that are not needed into no work:
the host never waits for the count.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vsgpy.compile.render_state import Phase
from vsgpy.gpu.descriptors import BindGroupLayout, Binding, Blend, BufferRange, ComputeSpec, PipelineSpec
from vsgpy.gpu.types import BUFFER_ALIGNMENT, INDIRECT_STRIDE, STORAGE_BYTES, Rect
from vsgpy.record.draw_list import LOOSE
from vsgpy.record.effects import UNMAPPED, Picture
from vsgpy.record.graph import Pass, PassRecording, TransientBuffer
from vsgpy.record.picture_view import PictureView
from vsgpy.record.pipelines import LISTS_GROUP
from vsgpy.record.scene_pass import ScenePass, SceneRecording
from vsgpy.record.variant import Coverage
from vsgpy.shaders import spirv
from vsgpy.shaders.pruning import SAMPLE_MASK, Variable, pruned

# These follow shaders/fragment_lists.glsl, make_room.comp and begin_round.comp.
_PIXEL_BYTES, _FRAGMENT_BYTES, _SCREEN_COMMAND_BYTES = 32, 24, 16
_PIXELS_A_WORK_GROUP, _ROUND_WORK_GROUPS = 64 * 16, 16

FRAGMENT_BYTES = STORAGE_BYTES  # the most that the buffer of fragments takes
_MOST_PIXELS = 2**21  # that have lists at once; a larger area is done in bands
_MEAN_LENGTH = 6  # of the lists that one round has room for
_HEAP_SHARE = 16  # each buffer takes no more than one part in so many
_PIXELS, _FRAGMENTS, _GATED = "translucent pixels", "translucent fragments", "translucent commands"
_ROUND_GROUP = BindGroupLayout((*[Binding.STORAGE] * 3, Binding.READ_ONLY_STORAGE), compute=True)


@dataclass(frozen=True)
class _Lists:
    """What the passes over one band of one slab share."""

    views: Sequence[PictureView]
    slab: int
    area: Rect
    samples: int
    capacity: int  # how many fragments may start in one round
    fragment_bytes: int

    @property
    def pixel_count(self) -> int:
        return self.area.width * self.area.height

    def span(self, round: int) -> tuple[int, int]:
        return round * self.capacity, self.capacity

    def bound(self, recording: PassRecording) -> list[BufferRange]:
        return [
            BufferRange(recording.resources[_PIXELS], 0, (1 + self.pixel_count) * _PIXEL_BYTES),
            BufferRange(recording.resources[_FRAGMENTS], 0, self.fragment_bytes),
        ]

    def commands(self) -> range:
        """The bytes of the frame's buffer that hold its views' translucent commands."""
        ends = []
        for view in self.views:
            runs, offset = view.visible.runs[Phase.TRANSLUCENT], view.command_offsets[LOOSE]
            ends += [
                offset + INDIRECT_STRIDE * end for end in (runs[0].first, runs[-1].first + runs[-1].length)
            ]
        return range(min(ends), max(ends))


def translucent_passes(
    views: Sequence[PictureView],
    slab: int,
    picture: Picture,
    size: tuple[int, int],
    command_room: int,
) -> Iterator[Pass]:
    """For views that do not overlap, on a target of this size. `command_room` holds all its views' commands."""
    samples = picture.samples
    whole = _around([view.translucent_area for view in views if view.translucent_area])
    info, longest = views[0].scene.resources.device.info, max(32, 8 * samples)
    most_bytes = info.local_bytes // _HEAP_SHARE
    most_pixels = min(size[0] * size[1], _MOST_PIXELS, max(most_bytes // _PIXEL_BYTES, size[0]))
    while most_pixels // 4 >= whole.width * whole.height:  # in long steps, since an outgrown buffer is kept
        most_pixels //= 4
    capacity = min(most_pixels * _MEAN_LENGTH, min(FRAGMENT_BYTES, most_bytes) // _FRAGMENT_BYTES - longest)
    fragment_bytes = (capacity + longest) * _FRAGMENT_BYTES
    buffers = {
        _PIXELS: TransientBuffer((1 + most_pixels) * _PIXEL_BYTES),
        _FRAGMENTS: TransientBuffer(fragment_bytes),
        _GATED: TransientBuffer(_SCREEN_COMMAND_BYTES + command_room),
    }
    band_height = most_pixels // whole.width
    for top in range(whole.y, whole.y + whole.height, band_height):
        area = whole._replace(y=top, height=min(band_height, whole.y + whole.height - top))
        lists = _Lists(views, slab, area, samples, capacity, fragment_bytes)
        yield from (_Empty(lists, buffers), _Draw(lists, picture, None), _MakeRoom(lists))
        for number in range(-(-lists.pixel_count * longest // capacity)):
            yield from (
                _BeginRound(lists, number),
                _Draw(lists, picture, number),
                _Blend(lists, picture, number),
            )


class _Empty(Pass):
    name, writes = "empty lists", (_PIXELS,)

    def __init__(self, lists: _Lists, buffers: dict[str, TransientBuffer]) -> None:
        self._lists, self.creates = lists, buffers

    def record(self, recording: PassRecording) -> None:
        pixels = self._lists.bound(recording)[0]
        recording.commands.fill_buffer(pixels.buffer, pixels.size)


class _Draw(ScenePass[PictureView]):
    """It stores the fragments of one round; or with None, counts them all."""

    writes_depth, writes = False, (_PIXELS, _FRAGMENTS)

    def __init__(self, lists: _Lists, picture: Picture, round: int | None) -> None:
        super().__init__(lists.views, picture, ())
        self.name = "count translucent" if round is None else "store translucent"
        self.reads += (_GATED,) if round else ()
        self._lists, self._round = lists, round

    def record_view(self, recording: SceneRecording, view: PictureView) -> None:
        lists, commands, depths = self._lists, recording.commands, view.slabs[self._lists.slab].depths
        assert depths is not None
        if (scissor := _overlap(view.viewport, lists.area)) is None:
            return
        recording.bind_view(view, recording.bind_groups.get(LISTS_GROUP, lists.bound(recording)))
        commands.set_viewport(view.viewport, scissor)
        commands.push_constants(
            struct.pack("2f4i2I", *depths, *lists.area, *lists.span(self._round or 0)), offset=8
        )
        is_first = self._round == 0 and depths[0] < 0 and scissor.y <= (view.translucent_area or scissor).y
        mode = recording.mode(
            view, not is_first, Coverage.COUNTED if self._round is None else Coverage.STORED
        )
        gated = (recording.resources[_GATED], self._shift) if self._round else None
        recording.draw_runs(view, view.visible.runs[Phase.TRANSLUCENT], mode, gated)

    def record(self, recording: PassRecording) -> None:
        self._shift = _SCREEN_COMMAND_BYTES - self._lists.commands().start
        super().record(recording)


class _MakeRoom(Pass):
    name, writes = "make room", (_PIXELS,)

    def __init__(self, lists: _Lists) -> None:
        self._lists = lists

    def record(self, recording: PassRecording) -> None:
        lists, layout = self._lists, BindGroupLayout((Binding.STORAGE,), compute=True)
        spec = ComputeSpec(pruned("make_room.comp", frozenset({(0, 0)})), (layout,), (lists.samples,))
        work_groups = -(-lists.pixel_count // _PIXELS_A_WORK_GROUP)
        recording.compute(spec, lists.bound(recording)[:1], struct.pack("I", lists.pixel_count), work_groups)


class _BeginRound(Pass):
    name, writes = "begin round", (_PIXELS, _FRAGMENTS, _GATED)

    def __init__(self, lists: _Lists, round: int) -> None:
        self._lists, self._round = lists, round

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording) and recording.data.buffer is not None
        lists, commands = self._lists, self._lists.commands()
        skipped = commands.start % BUFFER_ALIGNMENT
        given = BufferRange(recording.data.buffer, commands.start - skipped, skipped + len(commands))
        recording.compute(
            ComputeSpec(spirv("begin_round.comp"), (_ROUND_GROUP,), (lists.samples,)),
            [*lists.bound(recording), recording.bound(_GATED), given],
            struct.pack(
                "5I", lists.pixel_count, self._round, lists.capacity, skipped // 4, len(commands) // 4
            ),
            _ROUND_WORK_GROUPS,
        )


class _Blend(Pass):
    name = "blend translucent"

    def __init__(self, lists: _Lists, picture: Picture, round: int) -> None:
        # With one sample, the depth test has already left out exactly what is hidden.
        self.colors, self.reads = (
            (picture.color,),
            (_PIXELS, _FRAGMENTS, _GATED, *[picture.depth] * (lists.samples > 1)),
        )
        self._lists, self._round, self._is_unmapped = lists, round, bool(picture.added & UNMAPPED)

    def record(self, recording: PassRecording) -> None:
        lists, commands, depth = self._lists, recording.commands, list(map(recording.bound, self.reads[3:]))
        assert recording.pass_spec is not None
        layout = BindGroupLayout((Binding.READ_ONLY_STORAGE,) * 2 + (Binding.TEXTURE,) * len(depth))
        wanted: set[Variable] = {("out", 0), (0, 0), (0, 1), *[(0, 2), SAMPLE_MASK] * len(depth)}
        shaders = spirv("screen.vert"), pruned("blend_lists.frag", frozenset(wanted))
        spec = PipelineSpec(
            recording.pass_spec,
            *shaders,
            (layout,),
            constants=(lists.samples, recording.device.info.limits.subpixel_bits, self._is_unmapped),
            blend=Blend.OVER,
        )
        commands.bind_pipeline(recording.pipelines.get(spec))
        commands.bind_group(0, recording.bind_groups.get(layout, [*lists.bound(recording), *depth]))
        commands.set_viewport(lists.area)
        for sample in range(lists.samples):
            commands.push_constants(struct.pack("3i2Ii", *lists.area[:3], *lists.span(self._round), sample))
            commands.draw_indirect(recording.resources[_GATED], 0, 1, indexed=False)


def _around(areas: Sequence[Rect]) -> Rect:
    left, top = min(area.x for area in areas), min(area.y for area in areas)
    right, bottom = max(area.x + area.width for area in areas), max(area.y + area.height for area in areas)
    return Rect(left, top, right - left, bottom - top)


def _overlap(one: Rect, other: Rect) -> Rect | None:
    left, top = max(one.x, other.x), max(one.y, other.y)
    right, bottom = (
        min(one.x + one.width, other.x + other.width),
        min(one.y + one.height, other.y + other.height),
    )
    return Rect(left, top, right - left, bottom - top) if left < right and top < bottom else None
