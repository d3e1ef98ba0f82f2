"""Device memory: which range of which block holds what, and when it may be used again."""

from vsgpy.memory.allocator import RangeAllocator
from vsgpy.memory.budget import Budget
from vsgpy.memory.buffer_pools import BufferInfo, MemoryBufferPools, PerObjectBuffers
from vsgpy.memory.image_pools import ImagePools
from vsgpy.memory.retirement import Retirement

__all__ = [
    "Budget",
    "BufferInfo",
    "ImagePools",
    "MemoryBufferPools",
    "PerObjectBuffers",
    "RangeAllocator",
    "Retirement",
]
