import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from vsgpy.gpu.mock.spans import Spans, SpanSet

ranges = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 9)), min_size=1, max_size=5)


def points(spans):
    return {point for start, end in spans for point in range(start, end)}


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(["add", "add", "remove", "query"]), ranges), max_size=20))
def test_span_set_agrees_with_a_set_of_points(steps):
    actual, expected = SpanSet(), set()
    for action, rows in steps:
        starts, sizes = np.array(rows, np.int64).T
        spans = Spans.merged(starts, starts + sizes)
        covered = points((start, start + size) for start, size in rows)
        assert spans.total() == len(covered)
        assert list(spans.pages(8)) == sorted({point // 8 for point in covered})
        if action == "add":
            actual.add(spans)
            expected |= covered
        elif action == "remove":
            actual.remove(spans)
            expected -= covered
        else:
            assert actual.overlaps(spans) == bool(expected & covered)
    assert points(actual.collapse()) == expected
