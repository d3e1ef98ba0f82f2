"""Buffers and images with memory of their own, of a type that suits their need."""

from collections.abc import Sequence
from contextlib import ExitStack
from enum import Enum
from functools import cache

from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Buffer, Device, Image, Memory
from vsgpy.gpu.types import BufferUsage, ImageSpec, MemoryFlags, MemoryType, Requirements

_LOCAL, _VISIBLE = MemoryFlags.DEVICE_LOCAL, MemoryFlags.HOST_VISIBLE
_COHERENT, _CACHED = MemoryFlags.HOST_COHERENT, MemoryFlags.HOST_CACHED


class Need(Enum):
    """The flags that a type must have, then the (flag, wanted) pairs that rank the types, weightiest first.

    Memory that is both local and visible comes late in each: on a discrete GPU there are only 256 MiB of it.
    """

    DEVICE = MemoryFlags(0), ((_LOCAL, True), (_VISIBLE, False))
    UPLOAD = _VISIBLE, ((_LOCAL, False), (_COHERENT, True), (_CACHED, False))
    READBACK = _VISIBLE, ((_CACHED, True), (_LOCAL, False), (_COHERENT, True))


@cache
def ranked_types(types: tuple[MemoryType, ...], type_bits: int, need: Need) -> list[int]:
    """The indices of the types that can serve, best first, and only the best of each heap."""
    required, preferences = need.value
    usable = [
        index
        for index, (flags, _) in enumerate(types)
        if type_bits >> index & 1 and required in flags and MemoryFlags.LAZILY_ALLOCATED not in flags
    ]
    usable.sort(key=lambda index: [(flag in types[index].flags) != wanted for flag, wanted in preferences])
    best_of_heap: dict[int, int] = {}
    for index in usable:
        best_of_heap.setdefault(types[index].heap, index)
    return list(best_of_heap.values())


def allocate(device: Device, requirements: Requirements, need: Need) -> Memory:
    """Memory from the best heap that has room."""
    size, limits = requirements.size, device.info.limits
    reason = "no memory type suits them"
    if size > limits.max_allocation_size:
        reason = f"the device allows {limits.max_allocation_size:,} in one piece"
    elif device.allocation_count >= limits.max_allocation_count:
        reason = f"the device allows only {limits.max_allocation_count:,} allocations"
    else:
        for index in ranked_types(device.info.memory_types, requirements.type_bits, need):
            try:
                return device.allocate_memory(size, index)
            except OutOfMemoryError as error:
                reason = str(error)
    raise OutOfMemoryError(f"{size:,} bytes could not be allocated: {reason}")


def _back(device: Device, resource: Buffer | Image, need: Need) -> Memory:
    """Bind new memory to a resource. If there is none, the resource is destroyed."""
    memory = None
    try:
        memory = allocate(device, resource.requirements, need)
        resource.bind(memory, 0)
    except BaseException:
        resource.destroy()
        if memory is not None:
            memory.destroy()
        raise
    return memory


class OwnedBuffer:
    def __init__(
        self, device: Device, size: int, usage: BufferUsage, need: Need = Need.DEVICE, shared: bool = False
    ) -> None:
        self.size = size
        self.buffer = device.create_buffer(size, usage, shared)
        self.memory = _back(device, self.buffer, need)

    def destroy(self) -> None:
        self.buffer.destroy()
        self.memory.destroy()


class HostBuffer(OwnedBuffer):
    """Mapped for its whole life, as `bytes`."""

    def __init__(
        self, device: Device, size: int, usage: BufferUsage, need: Need, shared: bool = False
    ) -> None:
        super().__init__(device, size, usage, need, shared)
        self.bytes = self.memory.map()[:size]
        self._atom = device.info.limits.non_coherent_atom
        self._coherent = _COHERENT in device.info.memory_types[self.memory.type_index].flags

    def flush(self, offset: int, size: int) -> None:
        """Call after writing."""
        if not self._coherent:
            start, end = offset - offset % self._atom, offset + size
            self.memory.flush(start, min(end + -end % self._atom, self.memory.size) - start)

    def invalidate(self) -> None:
        """Call before reading."""
        if not self._coherent:
            self.memory.invalidate(0, self.memory.size)


class OwnedImages:
    """Images that come and go together, in one allocation if the device allows that."""

    def __init__(self, device: Device, specs: Sequence[ImageSpec]) -> None:
        with ExitStack() as owner:
            memories = owner.enter_context(ExitStack())  # freed after the images
            self.images: list[Image] = []
            self.memories: list[Memory] = []
            for spec in specs:
                self.images.append(device.create_image(spec))
                owner.callback(self.images[-1].destroy)
            together = _end_to_end(self.images)[0]
            fits = together.size <= device.info.limits.max_allocation_size
            fits &= bool(ranked_types(device.info.memory_types, together.type_bits, Need.DEVICE))
            for images in [self.images] if fits else [[image] for image in self.images]:
                needs, offsets = _end_to_end(images)
                memory = allocate(device, needs, Need.DEVICE)
                self.memories.append(memory)
                memories.callback(memory.destroy)
                for image, offset in zip(images, offsets, strict=True):
                    image.bind(memory, offset)
            self.destroy = owner.pop_all().close


def _end_to_end(images: Sequence[Image]) -> tuple[Requirements, list[int]]:
    size, type_bits, offsets = 0, -1, []
    for needs in (image.requirements for image in images):
        offsets.append(size + -size % needs.alignment)
        size, type_bits = offsets[-1] + needs.size, type_bits & needs.type_bits
    return Requirements(size, 1, type_bits), offsets
