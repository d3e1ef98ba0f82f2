"""The quick checks of small arrays never pass what the full ones refuse."""

import numpy as np
import pytest

import vsgpy as vsg
from vsgpy.scene.plain import is_finite


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [5, 1000])
def test_is_finite_agrees_with_numpy(dtype, count):
    largest = np.finfo(dtype).max
    for number in 0, -1, largest, -largest, np.inf, -np.inf, np.nan, -np.nan:
        for place in (0, 0), (count // 2, 1), (-1, -1):
            array = np.random.default_rng(0).normal(size=(count, 3)).astype(dtype)
            array[place] = number
            assert is_finite(array) == is_finite(array.T) == np.isfinite(number)


@pytest.mark.parametrize("dtype", ["<f4", "<f8", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_entry_of_a_matrix_is_checked(dtype, order):
    good = np.array(vsg.translate((1, 2, 3)), dtype, order=order)
    node = vsg.MatrixTransform(good)
    for place in np.ndindex(4, 4):
        for number in [np.nan, -np.inf] + [0.5] * (place[0] == 3):
            bad = good.copy(order)
            bad[place] = number
            with pytest.raises(ValueError, match=r"finite|last row"):
                node.matrix = bad
    with pytest.raises(ValueError, match="transposed"):
        node.matrix = good.T
    assert (node.matrix == good).all()
