"""How many views are drawn at once, and where each lies on the sheet."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.record.picture import mipmap_step
from vsgpy.record.shadows.atlas import most_texels, usual_map_size
from vsgpy.record.views.cells import Cells, Size

_MOST_VIEWS, _MOST_PIXELS, _MOST_DRAWS, _LARGEST_SIDE = 256, 2**22, 2**20, 8192  # of a group
_HEAP_SHARE, _PIXEL_BYTES, _SAMPLE_BYTES = 8, 96, 8
_MAPS_A_LIGHT = 6  # that there is room for, at full size


class Layout(NamedTuple):
    """So many cells, down one column after another. The rest is as Cells has it."""

    capacity: int
    pitch: Size
    drawn_size: Size
    size: Size
    margin: int
    has_lens: bool

    @property
    def grid(self) -> Size:
        down = min(math.ceil(math.sqrt(self.capacity * self.pitch[0] / self.pitch[1])), self.capacity)
        return -(-self.capacity // down), down

    def areas(self, pitch: Size, size: Size) -> Array:
        across, down = np.divmod(np.arange(self.capacity), self.grid[1])
        return np.column_stack([across * pitch[0], down * pitch[1], np.tile(size, (self.capacity, 1))])


def layout_for(cells: Cells, scene: CompiledScene, samples: int, all_cast: bool, most: int) -> Layout:
    """For the fewest groups that suit the device, all of one size, and of no more than `most`."""
    info, (width, height), total = scene.resources.device.info, cells.drawn_size, len(cells.cameras)
    # Cells start at even pixels, as pictures do; and rough glass reads mipmaps, in which they must stay apart.
    step = mipmap_step(cells.drawn_size) if scene.materials.any_transmit else 2
    gutter = step * (samples > 1 and _has_lines(scene))  # lavapipe lets a line's samples past the scissor
    pitch = width + -width % step + gutter, height + -height % step + gutter
    if all_cast or scene.has_casting_lights:
        casting = max(
            int((~scene.lights["ambient"] & (scene.lights["shadows"] | all_cast)).sum())
            + len(scene.environments),
            1,
        )
        most = min(
            most, most_texels(info) // (_MAPS_A_LIGHT * casting * usual_map_size(cells.drawn_size) ** 2)
        )
    side = min(info.limits.max_image_size, _LARGEST_SIDE)
    pixels = min(
        _MOST_PIXELS,
        side * side // 4,
        info.local_bytes // _HEAP_SHARE // (_PIXEL_BYTES + samples * _SAMPLE_BYTES),
    )
    most = max(
        min(most, _MOST_VIEWS, pixels // (pitch[0] * pitch[1]), _MOST_DRAWS // max(scene.rows.size, 1)), 1
    )
    capacity = -(-total // -(-total // most))
    return Layout(
        capacity,
        pitch if capacity > 1 else cells.drawn_size,
        cells.drawn_size,
        cells.size,
        cells.margin,
        cells.lenses is not None,
    )


def _has_lines(scene: CompiledScene) -> bool:
    rows, materials, corners = scene.rows, scene.materials, scene.resources.geometry.meshes.corners
    (live,) = rows.live[: rows.size].nonzero()
    return bool(
        (
            (corners[rows.mesh[live]] < 3) | materials.states.wireframe[materials.state[rows.material[live]]]
        ).any()
    )
