"""What the host writes for one frame in flight, in one buffer: views' uniforms, light tables and indirect commands."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from vsgpy.compile.interface import CAMERA_BYTES, LIGHT_BYTES, VIEW_BYTES, VIEW_LIGHTS
from vsgpy.gpu.descriptors import BufferRange
from vsgpy.gpu.protocol import Buffer, Device
from vsgpy.gpu.types import BUFFER_ALIGNMENT, INDIRECT_STRIDE, Array, BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need
from vsgpy.record.draw_list import LOOSE, SETTLED, DrawList
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.segment_list import SegmentList

_USAGE = BufferUsage.UNIFORM | BufferUsage.STORAGE | BufferUsage.INDIRECT | BufferUsage.VERTEX
_FIRST_BYTES = 2**16


class Block(Protocol):
    """Bytes that a pass reads from the frame's buffer."""

    data: Array
    offset: int


class FrameData:
    """The last frame that read it must have finished before it is written or destroyed."""

    def __init__(self, device: Device) -> None:
        self.buffer: Buffer | None = None
        self.light_tables: BufferRange | None = None
        self.segment_calls: dict[int, int] = {}  # by the offset of each list of segments: its draw calls
        self._device = device
        self._host: HostBuffer | None = None
        self._held: dict[int, tuple[Array, int]] = {}  # by offset: commands, and how many had been struck out

    @property
    def size(self) -> int:
        return 0 if self._host is None else self._host.size

    @property
    def command_room(self) -> int:
        """How many commands of one view with no light table it takes without growing."""
        return (max(self.size, _FIRST_BYTES) - 2 * VIEW_BYTES - BUFFER_ALIGNMENT) // INDIRECT_STRIDE

    def reserve(self) -> None:
        """Make room now for a view and about a thousand commands."""
        self._grow(_FIRST_BYTES)

    def write(self, views: Sequence[DrawnView], blocks: Sequence[Block] = ()) -> None:
        """Tell each view that has work where its data is. A list that views share is there once."""
        if not (views or blocks):
            return
        end, segment_places = 0, dict[SegmentList, int]()
        for view in views:
            # By the lights that there are, and not those in view, so that what follows stays where it is.
            size = CAMERA_BYTES + LIGHT_BYTES * min(len(view.scene.lights), VIEW_LIGHTS)
            view.uniforms_offset, end = end, end + size + -size % BUFFER_ALIGNMENT
            if view.effects_block is not None:
                view.effects_offset, end = end, end + max(2 ** len(view.effects_block).bit_length(), 1024)
            # Before all whose size changes from frame to frame, since kept recordings have these offsets.
            if (segments := view.visible.segment_list) is not None and segments not in segment_places:
                size = segments.commands.nbytes
                segment_places[segments], end = end, end + size + -size % BUFFER_ALIGNMENT
        self.segment_calls = {offset: segments.draw_calls for segments, offset in segment_places.items()}
        first_table, places = end, dict[DrawList | SegmentList, int](segment_places.items())
        for view in views:
            view.first_light = 0
            if view.table is not None:
                view.first_light, end = (
                    (end - first_table) // 16,
                    end + 2 ** view.table.nbytes.bit_length(),
                )
        table_bytes = end - first_table
        for layer in SETTLED, LOOSE:
            for view in views:
                if (draws := view.visible.lists[layer]) is not None and draws not in places:
                    places[draws], end = end, end + draws.commands.nbytes
        for block in blocks:
            block.offset, end = end, end + len(block.data)
        if self._host is None or self._host.size < end + VIEW_BYTES:
            self._grow(
                end * 3 // 2 + VIEW_BYTES + 4096
            )  # a View block is bound whole, however few its lights
        for view in views:
            (settled, loose), segments = view.visible.lists, view.visible.segment_list
            view.command_offsets = (
                places[settled] if settled else 0,
                places[loose] if loose else 0,
                places[segments] if segments else 0,
            )
            self._copy(view.uniforms_offset, view.uniforms)
            if view.effects_block is not None:
                self._copy(view.effects_offset, view.effects_block)
            if view.table is not None:
                self._copy(first_table + 16 * view.first_light, _bytes_of(view.table))
        for block in blocks:
            self._copy(block.offset, block.data)
        assert self.buffer is not None
        self.light_tables = BufferRange(self.buffer, first_table, table_bytes) if table_bytes else None
        self._write_commands(places)

    def write_stacks(self, stacks: Mapping[str, Array]) -> dict[str, int]:
        """In place of `write`, for views whose data is in arrays already. It returns their offsets.

        The one that is named "tables" is bound as the light tables.
        """
        offsets, end = {}, 0
        for name, stack in stacks.items():
            offsets[name], end = end, end + stack.nbytes + -stack.nbytes % BUFFER_ALIGNMENT
        if self.size < end + VIEW_BYTES:
            self._grow(end * 5 // 4 + VIEW_BYTES)
        for name, stack in stacks.items():
            if stack.size:
                self._copy(offsets[name], _bytes_of(np.ascontiguousarray(stack)))
        assert self.buffer is not None
        self._held, tables = {}, stacks.get("tables")
        self.light_tables = (
            None if tables is None else BufferRange(self.buffer, offsets["tables"], tables.nbytes)
        )
        return offsets

    def view_block(self, view: DrawnView) -> BufferRange:
        assert self.buffer is not None
        return BufferRange(self.buffer, view.uniforms_offset, VIEW_BYTES)

    def effects_block(self, view: DrawnView) -> BufferRange:
        """It is no larger than a View block."""
        return self.view_block(view)._replace(offset=view.effects_offset)

    def destroy(self) -> None:
        host, self._host, self.buffer, self._held = self._host, None, None, {}
        if host is not None:
            host.destroy()

    def _grow(self, size: int) -> None:
        self.destroy()
        self._host = HostBuffer(self._device, size, _USAGE, Need.UPLOAD)
        self.buffer = self._host.buffer

    def _write_commands(self, places: dict[DrawList | SegmentList, int]) -> None:
        """What the buffer holds already is not written again."""
        held, self._held = self._held, {}
        for draws, offset in places.items():
            commands, struck = held.get(offset, (None, 0))
            if commands is draws.commands:
                for command in draws.struck[struck:]:
                    self._copy(offset + command * INDIRECT_STRIDE, _bytes_of(draws.commands[command]))
            elif len(draws.commands):
                self._copy(offset, _bytes_of(draws.commands))
            if len(draws.commands):
                self._held[offset] = draws.commands, len(draws.struck)

    def _copy(self, offset: int, data: Array) -> None:
        assert self._host is not None
        self._host.bytes[offset : offset + len(data)] = data
        self._host.flush(offset, len(data))


def _bytes_of(array: Array) -> Array:
    return array.reshape(-1).view("u1")
