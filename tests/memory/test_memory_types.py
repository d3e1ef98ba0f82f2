"""Which memory type serves which need."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

import vsgpy as vsg
from tests.memory.scenes import MIB
from vsgpy.gpu.mock import PROFILES
from vsgpy.gpu.types import BufferUsage, Format, ImageSpec, ImageUsage, Requirements
from vsgpy.memory.allocation import HostBuffer, Need, OwnedBuffer, OwnedImages, allocate

IMAGE = ImageSpec(4, 4, Format.RGBA8_SRGB, ImageUsage.SAMPLED)


@pytest.mark.parametrize(
    ("profile", "geometry", "upload", "readback", "image"),
    [("discrete", 2, 3, 4, 1), ("integrated", 1, 4, 3, 0), ("apple", 0, 1, 1, 0), ("minimal", 0, 1, 1, 0)],
)
def test_each_need_gets_the_best_type_that_its_resource_allows(profile, geometry, upload, readback, image):
    with vsg.MockDevice(profile) as device:
        made = [OwnedBuffer(device, 100, BufferUsage.VERTEX, need) for need in Need]
        images = OwnedImages(device, [IMAGE, IMAGE])
        memories = [owned.memory for owned in made] + images.memories
        assert [memory.type_index for memory in memories] == [geometry, upload, readback, image]
        for owned in *made, images:
            owned.destroy()


def test_a_full_heap_falls_back_on_the_next_best_until_none_is_left():
    discrete = PROFILES["discrete"]
    profile = replace(discrete, info=replace(discrete.info, heap_sizes=(MIB, MIB, MIB)))
    with vsg.MockDevice(profile) as device, ExitStack() as owner:
        for expected in (2, 5, 3):
            buffer = OwnedBuffer(device, MIB, BufferUsage.VERTEX)
            owner.callback(buffer.destroy)
            assert buffer.memory.type_index == expected
        with pytest.raises(vsg.OutOfMemoryError, match="1,048,576 bytes"):
            OwnedBuffer(device, MIB, BufferUsage.VERTEX)


@pytest.mark.parametrize(("type_bits", "need"), [(0b100, Need.DEVICE), (0b001, Need.UPLOAD)])
def test_a_type_that_cannot_serve_is_never_a_fallback(type_bits, need):
    with vsg.MockDevice("apple") as device, pytest.raises(vsg.OutOfMemoryError, match="no memory type"):
        allocate(device, Requirements(256, 1, type_bits), need)


@pytest.mark.parametrize(("offset", "size"), [(0, 1), (127, 2), (250, 50)])
def test_a_flush_of_non_coherent_memory_is_widened_to_whole_atoms(offset, size):
    with vsg.MockDevice(replace(PROFILES["integrated"], buffer_type_bits=0b00100)) as device:
        host = HostBuffer(device, 300, BufferUsage.TRANSFER_SRC, Need.UPLOAD)
        host.bytes[offset : offset + size] = 7
        assert not host.memory.data.any()
        host.flush(offset, size)
        assert host.memory.data.sum() == 7 * size
        host.destroy()
