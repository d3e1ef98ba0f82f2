"""Blocks, and the reservations in them."""

from itertools import pairwise

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, mesh
from vsgpy.memory import Budget, MemoryBufferPools, PerObjectBuffers


@pytest.fixture
def pools(mock):
    pools = MemoryBufferPools(mock)
    yield pools
    pools.destroy()


def reserve(pools, *sizes, alignment=4):
    return pools.reserve(np.array(sizes), np.full(len(sizes), alignment))


def block_sizes(pools):
    return [block.memory.size for block in pools.blocks.values()]


def test_blocks_start_small_and_grow_geometrically(pools):
    for _ in range(512):
        reserve(pools, 64 * KIB)
    assert block_sizes(pools) == [MIB * size for size in (1, 1, 2, 4, 8, 16)]


def test_a_thousand_mebibytes_in_small_steps_take_few_blocks_and_waste_little(pools):
    for _ in range(1000):
        reserve(pools, MIB)
    assert len(pools.blocks) < 48
    assert pools.reserved_bytes < 1.07 * pools.used_bytes


def test_one_call_takes_one_block_for_any_mixture_of_alignments(pools, mock):
    random = np.random.default_rng(0)
    sizes, alignments = random.integers(1, 2000, 10_000), random.choice([4, 12, 20, 24, 36], 10_000)
    places = [pools.info(reservation) for reservation in pools.reserve(sizes, alignments).tolist()]
    assert mock.total_allocations == 1
    assert all(p.offset % a == 0 and p.size >= s for p, a, s in zip(places, alignments, sizes, strict=True))
    assert all(a.offset + a.size <= b.offset for a, b in pairwise(sorted(places, key=lambda p: p.offset)))


def test_a_huge_range_has_its_own_block_and_empty_blocks_go_back(pools, mock):
    small, huge = reserve(pools, KIB), reserve(pools, 40 * MIB)
    assert block_sizes(pools) == [MIB, 40 * MIB]
    for ids, left in ((huge, MIB), (small, 0)):
        pools.release(ids)
        pools.retirement.collect(idle=True)
        assert mock.allocated_bytes == pools.reserved_bytes == left


def test_a_range_is_reused_only_after_its_fence(pools):
    class Fence:
        finished = False

        def done(self):
            return self.finished

    first, _ = reserve(pools, KIB), reserve(pools, KIB)
    pools.release(first)
    pools.retirement.seal(fence := Fence())
    pools.retirement.collect()
    assert pools.info(reserve(pools, KIB)[0]).offset == 2 * KIB
    fence.finished = True
    pools.retirement.collect()
    assert pools.info(reserve(pools, KIB)[0]).offset == 0


def test_releasing_twice_raises(pools):
    pools.release(ids := reserve(pools, KIB))
    with pytest.raises(ValueError, match="twice"):
        pools.release(ids)


def test_a_call_that_cannot_be_met_reserves_nothing(mock):
    pools = MemoryBufferPools(mock, Budget(4 * MIB))
    reserve(pools, MIB)
    with pytest.raises(vsg.OutOfMemoryError):
        reserve(pools, *[MIB] * 4)
    assert (pools.used_bytes, pools.reserved_bytes, pools.reservations.live_count) == (MIB, MIB, 1)
    pools.destroy()


def test_a_smaller_block_is_taken_when_the_usual_one_is_refused():
    with vsg.MockDevice("apple") as device:
        pools = MemoryBufferPools(device)
        device.fail_allocation(1)
        reserve(pools, KIB)
        assert block_sizes(pools) == [MIB // 2]
        pools.destroy()


def test_per_object_buffers_take_an_allocation_each(mock):
    pools = PerObjectBuffers(mock)
    reserve(pools, 256, 512, 1024)
    assert block_sizes(pools) == [256, 512, 1024]
    pools.destroy()


def test_compiling_again_takes_no_new_pool(mock):
    scene = vsg.Group([mesh(KIB) for _ in range(100)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene)
        before = mock.total_allocations
        for _ in range(50):
            scene.add(mesh(KIB))
            renderer.viewer.compile()
        assert mock.total_allocations == before
