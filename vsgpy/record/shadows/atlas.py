"""The one depth image that holds all of a target's shadow maps, from frame to frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import pack_view
from vsgpy.errors import DeviceError
from vsgpy.gpu.types import DeviceInfo, Rect
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.graph import TransientImage, Transients
from vsgpy.record.shadows.windows import Window
from vsgpy.scene import Camera

SHADOW_MAPS = "shadow maps"

_LARGEST_SIDE, _SMALLEST_MAP = 8192, 32
_HEAP_SHARE = 8  # it takes no more than one part in so many


class Wanted(NamedTuple):
    scene: CompiledScene
    window: Window
    size: int

    def key(self) -> object:
        """Equal for two that one map serves."""
        return self.scene, self.size, *(array.tobytes() for array in self.window[:4])


class ShadowMap(DrawnView):
    """It has the texels from `start` on, counted along a Z-order curve, which keeps any power of four square."""

    def __init__(self, wanted: Wanted, size: int, start: int) -> None:
        super().__init__()
        self.scene, self.window, self.size, self.start = wanted.scene, wanted.window, size, start
        bits = f"{start:032b}"
        self.viewport = self.scissor = Rect(int(bits[1::2], 2), int(bits[::2], 2), size, size)
        window, self._camera = self.window, Camera(self.window.eye, self.window.rotation, height=1.0)
        self.uniforms = pack_view(
            self._camera, window.projection, self.viewport, 1.0, np.zeros(3), np.empty(0)
        )
        self.drawn: object = None  # the `stamp` of what the image holds
        self.stamp: object = None
        self._clock = -1

    def is_stale(self) -> bool:
        """If it is, it is made ready to draw."""
        scene, rows = self.scene, self.window.rows
        if self._clock != scene.rows.clock:
            self.stamp, self._clock = int(scene.rows.stamp[rows].max()), scene.rows.clock
        if (
            scene.sampled_targets
            and scene.materials.states.perforated[scene.materials.state[scene.rows.material[rows]]].any()
        ):
            self.drawn = None  # a framebuffer's picture may be what cuts the holes
        if self.stamp != self.drawn:
            mask = np.zeros(scene.rows.size, bool)
            mask[rows] = True
            self.visible.update(scene, mask, self._camera)
        return self.stamp != self.drawn


class ShadowAtlas:
    """It grows, and never shrinks: the target keeps each image that it has lent."""

    def __init__(self, info: DeviceInfo) -> None:
        self.stale: list[ShadowMap] = []
        self.is_loaded = False  # this frame goes on from what the image holds
        self._format, self._texels = info.depth_format, 0
        side = min(_LARGEST_SIDE, 1 << info.limits.max_image_size.bit_length() - 1)
        self._most_texels = min(side * side, 1 << (info.local_bytes // _HEAP_SHARE // 4).bit_length() - 1)
        self._maps: dict[object, ShadowMap] = {}

    @property
    def image(self) -> TransientImage:
        power = self._texels.bit_length() - 1
        return TransientImage(self._format, size=(1 << (power + 1) // 2, 1 << power // 2), kept=True)

    def arrange(self, wanted: Sequence[Wanted], transients: Transients) -> list[ShadowMap]:
        """A map for each, as large as there is room for. Those that the last frame had stay where they were."""
        keys = [each.key() for each in wanted]
        distinct = dict(zip(keys, wanted, strict=True))
        sizes = dict(zip(distinct, self._fitted([each.size for each in distinct.values()]), strict=True))
        if (needed := sum(size * size for size in sizes.values())) > self._texels:
            self._texels, transients.keeper = 1 << (needed - 1).bit_length(), None
        held = self._maps if transients.keeper is self else {}
        self._maps = {key: held[key] for key in distinct if key in held and held[key].size == sizes[key]}
        if len(self._maps) < len(distinct) and not self._place(distinct, sizes):
            self._maps = {}
            self._place(distinct, sizes)
        self.stale = [each for each in self._maps.values() if each.is_stale()]
        clears_all = len(self.stale) == len(self._maps) and 2 * needed > self._texels
        self.is_loaded = transients.keeper is self and not clears_all
        return [self._maps[key] for key in keys]

    def submitted(self, transients: Transients) -> None:
        for each in self.stale:
            each.drawn = each.stamp
        transients.keeper = self

    def clear(self) -> None:
        self._maps, self.stale, self.is_loaded = {}, [], False

    def _fitted(self, sizes: list[int]) -> list[int]:
        """The largest are halved until all fit."""
        largest = max(sizes)
        while sum(min(size, largest) ** 2 for size in sizes) > self._most_texels:
            if (largest := largest // 2) < _SMALLEST_MAP:
                raise DeviceError(
                    f"the lights in view need {len(sizes):,} shadow maps, and there is room for "
                    f"{self._most_texels // _SMALLEST_MAP**2:,}; give lamps a range, or let fewer cast shadows"
                )
        return [min(size, largest) for size in sizes]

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
