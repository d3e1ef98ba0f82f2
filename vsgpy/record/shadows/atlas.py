"""The one depth image that holds all of a target's shadow maps, from frame to frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import pack_view
from vsgpy.errors import DeviceError
from vsgpy.gpu.types import Array, DeviceInfo, Rect
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.graph import TransientImage, Transients
from vsgpy.record.shadows.windows import Windows
from vsgpy.record.sight import Raster, grid_of
from vsgpy.record.visible_set import ALL, Share
from vsgpy.scene import Camera

SHADOW_MAPS = "shadow maps"

_LARGEST_SIDE, _SMALLEST_MAP = 8192, 32
_HEAP_SHARE = 8  # it takes no more than one part in so many


def usual_map_size(picture_size: tuple[int, int]) -> int:
    side = max(picture_size)
    return (
        256 if side <= 64 else 512 if side <= 128 else 1024 if side <= 400 else 2048 if side <= 1400 else 4096
    )


def most_texels(info: DeviceInfo) -> int:
    side = min(_LARGEST_SIDE, 1 << info.limits.max_image_size.bit_length() - 1)
    return min(side * side, 1 << (info.local_bytes // _HEAP_SHARE // 4).bit_length() - 1)


def fitted_sizes(sizes: Sequence[int], counts: Sequence[int], room: int) -> list[int]:
    """For so many maps of each size. The largest are halved until all fit in so many texels."""
    largest = max(sizes)
    while sum(count * min(size, largest) ** 2 for size, count in zip(sizes, counts, strict=True)) > room:
        if (largest := largest // 2) < _SMALLEST_MAP:
            raise DeviceError(
                f"the lights in view need {sum(counts):,} shadow maps, and there is room for "
                f"{room // _SMALLEST_MAP**2:,}; give lamps a range, or let fewer cast shadows"
            )
    return [min(size, largest) for size in sizes]


def atlas_size(texels: int) -> tuple[int, int]:
    power = (texels - 1).bit_length()
    return 1 << (power + 1) // 2, 1 << power // 2


def along_curve(starts: Array) -> Array:
    """The (n, 2) texels that are so far along a Z-order curve, which keeps any power of four square."""
    bits: Array = (starts[:, None, None] >> 2 * np.arange(16) + np.arange(2)[:, None] & 1) @ (
        1 << np.arange(16)
    )
    return bits


class Wanted(NamedTuple):
    scene: CompiledScene
    window: Windows  # of one
    size: int

    def key(self) -> object:
        """Equal for two that one map serves."""
        return (
            self.scene,
            self.size,
            *(array.tobytes() for array in (*self.window[:3], self.window.casts[0].nonzero()[0])),
        )


class ShadowMap(DrawnView):
    """It has the texels from `start` on, counted along the curve."""

    def __init__(self, wanted: Wanted, size: int, start: int) -> None:
        super().__init__(uses_segments=True)
        eye, rotation, projection, _, casts = (array[0] for array in wanted.window)
        self.scene, self.size, self.start, self._rows = wanted.scene, size, start, np.flatnonzero(casts)
        left, top = along_curve(np.array([start]))[0].tolist()
        self.viewport = self.scissor = Rect(left, top, size, size)
        self._camera, self._projection = Camera(eye, rotation, height=1.0), projection
        self.drawn: object = None  # the `stamp` of what the image holds
        self.stamp: object = None
        self._clock = -1

    def is_stale(self, share: Share) -> bool:
        """If it is, it is made ready to draw."""
        scene, rows = self.scene, self._rows
        if self._clock != scene.rows.clock:
            self.stamp, self._clock = int(scene.rows.stamp[rows].max()), scene.rows.clock
        if (
            scene.sampled_targets
            and scene.materials.states.perforated[scene.materials.state[scene.rows.material[rows]]].any()
        ):
            self.drawn = None  # a framebuffer's picture may be what cuts the holes
        if self.visible.is_thinned and share.budget == ALL.budget:
            self.drawn = None
        if self.stamp != self.drawn:
            mask = np.zeros(scene.rows.size, bool)
            mask[rows] = True
            grid = grid_of(scene.resources.device.info, self.viewport[2:], 1)
            self.visible.update(
                scene, mask, self._camera, Raster(self._projection, self.viewport[2:], grid), share
            )
            projection = self._projection.copy()
            # A simplified caster is pushed back, or it would shade the mesh that it stands for.
            if projection[3, 3]:
                projection[2, 3] -= projection[2, 2] * self.visible.spacing
            self.uniforms = pack_view(self._camera, projection, self.viewport, 1.0, np.zeros(3), np.empty(0))
        return self.stamp != self.drawn


class ShadowAtlas:
    """It grows, and never shrinks: the target keeps each image that it has lent."""

    def __init__(self, info: DeviceInfo) -> None:
        self.stale: list[ShadowMap] = []
        self.is_loaded = False  # this frame goes on from what the image holds
        self._format, self._texels = info.depth_format, 0
        self._most_texels = most_texels(info)
        self._maps: dict[object, ShadowMap] = {}

    @property
    def image(self) -> TransientImage:
        return TransientImage(self._format, size=atlas_size(self._texels), kept=True)

    @property
    def is_thinned(self) -> bool:
        return any(each.visible.is_thinned for each in self._maps.values())

    def arrange(self, wanted: Sequence[Wanted], transients: Transients, share: Share) -> list[ShadowMap]:
        """A map for each, as large as there is room for. Those that the last frame had stay where they were."""
        keys = [each.key() for each in wanted]
        distinct = dict(zip(keys, wanted, strict=True))
        fitted = fitted_sizes(
            [each.size for each in distinct.values()], [1] * len(distinct), self._most_texels
        )
        sizes = dict(zip(distinct, fitted, strict=True))
        if (needed := sum(size * size for size in sizes.values())) > self._texels:
            self._texels, transients.keeper = 1 << (needed - 1).bit_length(), None
        held = self._maps if transients.keeper is self else {}
        self._maps = {key: held[key] for key in distinct if key in held and held[key].size == sizes[key]}
        if len(self._maps) < len(distinct) and not self._place(distinct, sizes):
            self._maps = {}
            self._place(distinct, sizes)
        share = share._replace(budget=share.budget / len(self._maps))
        self.stale[:] = [each for each in self._maps.values() if each.is_stale(share)]
        clears_all = len(self.stale) == len(self._maps) and 2 * needed > self._texels
        self.is_loaded = transients.keeper is self and not clears_all
        return [self._maps[key] for key in keys]

    def submitted(self, transients: Transients) -> None:
        for each in self.stale:
            each.drawn = each.stamp
        transients.keeper = self

    def clear(self) -> None:
        self._maps, self.stale[:], self.is_loaded = {}, [], False

    def _place(self, wanted: dict[object, Wanted], sizes: dict[object, int]) -> bool:
        """The new ones, largest first, each in the first gap that takes it. With no others there, they always fit."""
        taken = sorted((each.start, each.start + each.size**2) for each in self._maps.values())
        gaps = [
            [stop, start]
            for (_, stop), (start, _) in zip([(0, 0), *taken], [*taken, (self._texels, 0)], strict=True)
            if stop < start
        ]
        for key in sorted((key for key in wanted if key not in self._maps), key=lambda key: -sizes[key]):
            area = sizes[key] ** 2
            if (gap := next((gap for gap in gaps if gap[0] + -gap[0] % area + area <= gap[1]), None)) is None:
                return False
            self._maps[key] = ShadowMap(wanted[key], sizes[key], start := gap[0] + -gap[0] % area)
            gap[0] = start + area
        return True
