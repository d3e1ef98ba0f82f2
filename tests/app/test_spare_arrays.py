"""The memory of render_views' results."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, quad


@pytest.mark.parametrize(
    "keep",
    [
        lambda color: color,
        lambda color: color[1, ::2].T,
        np.from_dlpack,
        memoryview,
        lambda color: color.view("u4"),
    ],
)
def test_it_is_used_again_only_when_nothing_refers_to_it(mock, keep):
    with vsg.Renderer(8, 8, background=(1, 0, 0), device=mock) as renderer:
        kept = keep(renderer.render_views(scene := quad(), [FRONT] * 2).color)
        before, renderer.background = np.array(kept), (0, 0, 1)
        places = {renderer.render_views(scene, [FRONT] * 2).color.ctypes.data for _ in range(4)}
    assert np.array_equal(kept, before) and len(places) == 1
