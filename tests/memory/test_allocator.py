"""Offsets within a block. Every scenario ends with one free range."""

import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vsgpy.memory import RangeAllocator

SIZE = 10_000
SIZES, ALIGNMENTS = st.integers(1, 900), st.sampled_from([1, 4, 12, 20, 36, 256, 1000])
STEPS = st.one_of(
    st.tuples(st.just("one"), SIZES, ALIGNMENTS),
    st.tuples(st.just("many"), st.lists(st.integers(1, 9), max_size=8), ALIGNMENTS),
    st.tuples(st.just("free"), st.integers(0, 99), st.none()),
)


def assert_tiles(ranges, held):
    """Held and free ranges cover the block with no overlap, and no two free ones touch."""
    pieces = sorted([(start, start + size) for start, size in held.items()] + ranges.free_ranges)
    assert [start for start, _ in pieces] == [0, *(end for _, end in pieces[:-1])]
    assert pieces[-1][1] == ranges.size
    assert all(before[1] < after[0] for before, after in pairwise(ranges.free_ranges))
    assert ranges.used_bytes == sum(held.values())


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(STEPS, min_size=20, max_size=60))
def test_ranges_are_aligned_and_separate_and_all_join_up_again(steps):
    ranges, held = RangeAllocator(SIZE), {}
    for kind, value, alignment in steps:
        if kind == "free":
            if held:
                ranges.free(offset := list(held)[value % len(held)])
                del held[offset]
        else:
            if kind == "one":
                sizes, offset = [value], ranges.allocate(value, alignment)
                offsets = [] if offset is None else [offset]
            else:
                sizes = [size * alignment for size in value]
                offsets = ranges.allocate_many(np.array(sizes, np.int64), alignment).tolist()
            assert all(offset % alignment == 0 and offset not in held for offset in offsets)
            held.update(zip(offsets, sizes, strict=False))
            if len(offsets) < len(sizes):  # only a range within a bin's width of the need may be missed
                largest = max((end - start for start, end in ranges.free_ranges), default=0)
                assert largest < (sizes[len(offsets)] + alignment) * 9 / 8
        assert_tiles(ranges, held)
    for offset in held:
        ranges.free(offset)
    assert ranges.free_ranges == [(0, SIZE)]


@pytest.mark.parametrize("size", [1, 17, 1000, 2**40 + 12])
def test_a_whole_block_can_be_taken(size):
    ranges = RangeAllocator(size)
    assert (ranges.allocate(size), ranges.allocate(1)) == (0, None)
    ranges.free(0)
    assert ranges.free_ranges == [(0, size)]


def test_freeing_twice_or_inside_a_range_raises_and_changes_nothing():
    ranges = RangeAllocator(100)
    first, second = ranges.allocate(10), ranges.allocate(10)
    ranges.free(first)
    for offset in (first, second + 1):
        with pytest.raises(ValueError, match="not allocated"):
            ranges.free(offset)
    ranges.free(second)
    assert ranges.free_ranges == [(0, 100)]


@pytest.mark.parametrize(("size", "alignment"), [(0, 1), (-4, 4), (4, 0)])
def test_sizes_and_alignments_must_be_positive(size, alignment):
    with pytest.raises(ValueError, match="positive"):
        RangeAllocator(100).allocate(size, alignment)
    with pytest.raises(ValueError, match="positive"):
        RangeAllocator(100).allocate_many(np.array([size]), alignment)


def lines_run(action):
    lines, earlier = [], sys.gettrace()

    def trace(frame, event, argument):
        lines.append(event)
        return trace

    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(earlier)
    return len(lines)


def test_the_work_does_not_grow_with_the_number_of_ranges():
    def work(count):
        ranges = RangeAllocator(2**30)
        offsets = []
        bulk = lines_run(lambda: offsets.extend(ranges.allocate_many(np.full(count, 100)).tolist()))
        for offset in offsets[::2]:
            ranges.free(offset)
        single = lines_run(lambda: ranges.free(ranges.allocate(101, 12)))
        for offset in offsets[1::2]:
            ranges.free(offset)
        assert ranges.free_ranges == [(0, 2**30)]
        return bulk, single

    assert work(20_000) == work(20)
