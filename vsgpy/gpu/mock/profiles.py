"""The kinds of hardware that the mock imitates, each as awkward as real devices of its kind."""

from dataclasses import dataclass

from vsgpy.gpu.types import DeviceInfo, Limits, MemoryFlags, MemoryType

MIB = 1 << 20
GIB = 1 << 30

LOCAL = MemoryFlags.DEVICE_LOCAL
VISIBLE = MemoryFlags.HOST_VISIBLE
COHERENT = MemoryFlags.HOST_COHERENT
CACHED = MemoryFlags.HOST_CACHED


@dataclass(frozen=True)
class Profile:
    """Bit i of a `type_bits` field allows `info.memory_types[i]`. Alignments are in bytes."""

    info: DeviceInfo
    buffer_type_bits: int
    image_type_bits: int
    buffer_alignment: int
    image_alignment: int
    has_transfer_queue: bool = False


DISCRETE = Profile(
    DeviceInfo(
        name="Mock discrete GPU",
        kind="discrete",
        driver="mock",
        limits=Limits(
            max_allocation_count=2**32 - 1,
            max_allocation_size=4 * GIB - 2 * MIB,
            max_sampler_count=4000,
            max_draw_indirect_count=2**32 - 1,
            max_image_size=16384,
            non_coherent_atom=64,
            buffer_image_granularity=1024,
            sample_counts=(1, 2, 4, 8),
            subpixel_bits=8,
        ),
        memory_types=(
            MemoryType(MemoryFlags(0), heap=1),
            MemoryType(LOCAL, heap=0),
            MemoryType(LOCAL, heap=0),
            MemoryType(VISIBLE | COHERENT, heap=1),
            MemoryType(VISIBLE | COHERENT | CACHED, heap=1),
            MemoryType(LOCAL | VISIBLE | COHERENT, heap=2),
        ),
        heap_sizes=(8 * GIB, 16 * GIB, 256 * MIB),
        features=frozenset({"wireframe", "anisotropy", "bc", "clip distance"}),
    ),
    buffer_type_bits=0b111100,
    image_type_bits=0b100011,
    buffer_alignment=256,
    image_alignment=1024,
    has_transfer_queue=True,
)

INTEGRATED = Profile(
    DeviceInfo(
        name="Mock integrated GPU",
        kind="integrated",
        driver="mock",
        limits=Limits(
            max_allocation_count=2**23,
            max_allocation_size=2 * GIB,
            max_sampler_count=4000,
            max_draw_indirect_count=2**32 - 1,
            max_image_size=16384,
            non_coherent_atom=128,
            buffer_image_granularity=1,
            sample_counts=(1, 2, 4, 8, 16),
            subpixel_bits=8,
        ),
        memory_types=(
            MemoryType(LOCAL, heap=0),
            MemoryType(LOCAL, heap=0),
            MemoryType(LOCAL | VISIBLE, heap=0),
            MemoryType(LOCAL | VISIBLE | CACHED, heap=0),
            MemoryType(LOCAL | VISIBLE | COHERENT, heap=0),
        ),
        heap_sizes=(4 * GIB,),
    ),
    buffer_type_bits=0b11110,
    image_type_bits=0b00011,
    buffer_alignment=64,
    image_alignment=4096,
)

APPLE = Profile(
    DeviceInfo(
        name="Mock Apple GPU",
        kind="integrated",
        driver="mock",
        limits=Limits(
            max_allocation_count=2**30,
            max_allocation_size=4 * GIB,
            max_sampler_count=1024,
            max_draw_indirect_count=2**30,
            max_image_size=16384,
            non_coherent_atom=16,
            buffer_image_granularity=16,
            sample_counts=(1, 2, 4),
            subpixel_bits=8,
        ),
        memory_types=(
            MemoryType(LOCAL, heap=0),
            MemoryType(LOCAL | VISIBLE | COHERENT | CACHED, heap=0),
            MemoryType(LOCAL | MemoryFlags.LAZILY_ALLOCATED, heap=0),
        ),
        heap_sizes=(8 * GIB,),
    ),
    buffer_type_bits=0b011,
    image_type_bits=0b001,
    buffer_alignment=256,
    image_alignment=16384,
)

MINIMAL = Profile(
    DeviceInfo(
        name="Mock minimal GPU",
        kind="other",
        driver="mock",
        limits=Limits(
            max_allocation_count=4096,
            max_allocation_size=GIB,
            max_sampler_count=4000,
            max_draw_indirect_count=65535,
            max_image_size=4096,
            non_coherent_atom=256,
            buffer_image_granularity=131072,
            sample_counts=(1, 4),
            subpixel_bits=4,
        ),
        memory_types=(MemoryType(LOCAL, heap=0), MemoryType(VISIBLE | COHERENT, heap=1)),
        heap_sizes=(2 * GIB, GIB),
        features=frozenset({"wireframe", "anisotropy", "etc2"}),
    ),
    buffer_type_bits=0b11,
    image_type_bits=0b01,
    buffer_alignment=256,
    image_alignment=65536,
)

PROFILES = {"discrete": DISCRETE, "integrated": INTEGRATED, "apple": APPLE, "minimal": MINIMAL}
"""The built-in `Profile` for each name that `MockDevice` takes."""
