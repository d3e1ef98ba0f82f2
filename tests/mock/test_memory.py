import numpy as np
import pytest

from tests.mock.rig import SAMPLER, TEXTURE, TRIANGLE, as_bytes, misuse, regions
from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.mock import PROFILES, MockDevice
from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import BufferUsage, Format, ImageSpec, MemoryFlags

LOCAL, WINDOW = 2, 5  # memory types of the discrete profile
SMALL_IMAGE = ImageSpec(8, 4, Format.RGBA8_SRGB, TEXTURE)


@pytest.mark.parametrize("name", PROFILES)
def test_bytes_make_a_round_trip_on_every_profile(make_rig, name):
    rig = make_rig(name)
    assert isinstance(rig.device, Device)
    assert (rig.device.transfer_queue is not None) == (name == "discrete")
    buffer = rig.buffer(8)
    assert buffer.requirements.type_bits != rig.image().requirements.type_bits
    with rig.submitting() as commands:
        commands.copy_buffer(rig.filled(np.arange(8, dtype=np.uint8)), buffer, regions((0, 5, 3), (3, 0, 5)))
    assert rig.read(buffer).tolist() == [3, 4, 5, 6, 7, 0, 1, 2]


def test_unknown_profile_lists_the_known_ones():
    with pytest.raises(ValueError, match="discrete, integrated, apple, minimal"):
        MockDevice("quantum")


def test_heap_fills_and_empties(rig):
    first = rig.memory(200 << 20, WINDOW)
    with pytest.raises(OutOfMemoryError, match="heap 2"):
        rig.memory(57 << 20, WINDOW)
    first.destroy()
    rig.memory(256 << 20, WINDOW)
    device = rig.device
    assert (device.allocation_count, device.total_allocations, device.allocated_bytes) == (1, 2, 256 << 20)


def test_allocation_limits(make_rig):
    rig = make_rig(max_allocation_count=1, max_allocation_size=1024)
    with misuse("allocation size"):
        rig.memory(1025, LOCAL)
    first = rig.memory(1024, LOCAL)
    with misuse("allocation count"):
        rig.memory(1, LOCAL)
    first.destroy()
    rig.memory(1, LOCAL)


def test_equal_samplers_count_once(make_rig):
    rig = make_rig(max_sampler_count=1)
    image = rig.image()
    for _ in range(2):
        rig.texture(image)
    with misuse("sampler count"):
        rig.texture(image, SAMPLER._replace(filter="nearest"))


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"width": 4097}, "limit: an image"),
        ({"samples": 2}, "sample count"),
        ({"levels": 5}, "1 to 4 levels"),
        ({"height": 0}, "no size"),
        ({"format": Format.RGB32_FLOAT}, "unsupported format"),
    ],
)
def test_impossible_images(make_rig, changes, rule):
    with misuse(rule):
        make_rig("minimal").device.create_image(SMALL_IMAGE._replace(**changes))


def test_render_passes_are_shared_and_checked(rig):
    spec = PassSpec((Format.RGBA8_SRGB,), Format.DEPTH32_FLOAT, 4)
    assert rig.device.render_pass(spec) is rig.device.render_pass(spec)
    with misuse("not yours"):
        rig.device.render_pass(spec).destroy()
    with misuse("sample count"):
        rig.device.render_pass(spec._replace(samples=64))


@pytest.mark.parametrize(
    ("offset", "rule"),
    [(1028, "misaligned"), (0, "overlapping"), (512, "overlapping"), (1792, "out of range")],
)
def test_bad_binds(rig, offset, rule):
    memory, buffer = rig.memory(2048, LOCAL), rig.unbound(512)
    rig.unbound(512).bind(memory, 256)
    with misuse(rule):
        buffer.bind(memory, offset)
    buffer.bind(memory, 768)
    with misuse("bound twice"):
        buffer.bind(memory, 1536)


def test_a_range_is_free_once_its_buffer_is_destroyed(rig):
    memory, first, second = rig.memory(256, LOCAL), rig.unbound(), rig.unbound()
    first.bind(memory, 0)
    with misuse("overlapping"):
        second.bind(memory, 0)
    first.destroy()
    second.bind(memory, 0)


def test_memory_type_bits(rig):
    with misuse("wrong memory type"):
        rig.unbound().bind(rig.memory(256, 1), 0)


def test_granularity(make_rig):
    rig = make_rig("minimal")
    memory, image = rig.memory(1 << 20, 0), rig.keep(rig.device.create_image(SMALL_IMAGE))
    rig.unbound().bind(memory, 0)
    with misuse("granularity"):
        image.bind(memory, 65536)
    image.bind(memory, 131072)
    with misuse("granularity"):
        rig.unbound().bind(memory, 262144 - 256)


def test_device_only_memory_cannot_be_mapped(rig):
    with misuse("not mappable"):
        rig.memory(256, LOCAL).map()


def test_integrated_offers_non_coherent_memory_first():
    types = PROFILES["integrated"].info.memory_types
    for wanted in (MemoryFlags.HOST_VISIBLE, MemoryFlags.HOST_CACHED):
        assert MemoryFlags.HOST_COHERENT not in next(flags for flags, _ in types if wanted in flags)


@pytest.mark.parametrize("gap", [256, 1 << 17])
def test_only_the_bytes_that_are_read_need_a_flush(make_rig, gap):
    rig = make_rig("integrated")
    source, memory, view = rig.mapped(2 * gap)
    view[:] = 7

    def copy():
        with rig.submitting() as commands:
            commands.copy_buffer(source, rig.buffer(), regions((0, 0, 16), (gap, 16, 16)))
        rig.device.wait_idle()

    memory.flush(0, 128)
    with misuse(f"missing flush: the device reads byte {gap}"):
        copy()
    memory.flush(gap, 128)
    copy()


def test_a_draw_needs_a_flush(make_rig):
    rig = make_rig("integrated")
    vertices, _, view = rig.mapped()
    view[:36] = as_bytes(TRIANGLE)
    with rig.submitting() as commands:
        rig.draw(commands, vertices)
    with misuse("missing flush"):
        rig.device.wait_idle()


def test_the_host_sees_stale_bytes_until_it_invalidates(make_rig):
    rig = make_rig("integrated")
    readback, memory, view = rig.mapped(usage=BufferUsage.TRANSFER_DST)
    with rig.submitting() as commands:
        commands.copy_buffer(rig.filled(np.uint8([9])), readback, regions((0, 0, 1)))
        commands.barrier_after_transfer()
    rig.device.wait_idle()
    assert view[0] == 0
    memory.invalidate(0, 128)
    assert view[0] == 9


@pytest.mark.parametrize("action", ["flush", "invalidate"])
def test_ranges_are_whole_atoms_of_mapped_memory(make_rig, action):
    memory = make_rig("integrated").memory(300, 2)
    call = getattr(memory, action)
    with misuse("not mapped"):
        call(0, 128)
    memory.map()
    call(128, 172)
    for offset, size, rule in [(64, 64, "misaligned"), (0, 100, "misaligned"), (256, 128, "out of range")]:
        with misuse(rule):
            call(offset, size)
