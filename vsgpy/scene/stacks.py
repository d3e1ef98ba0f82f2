"""Arithmetic on many small matrices. numpy is several times quicker at it when they lie along the last axis."""

import numpy as np

from vsgpy.scene.arrays import Array

_BLOCK = 192  # rows, whose matrices take 24 KiB


def items_last(stack: Array) -> Array:
    """(n, a, b) as a contiguous (a, b, n). Done in blocks that fit the nearest cache, it is three times quicker."""
    if len(stack) <= 2 * _BLOCK:
        return np.ascontiguousarray(stack.transpose(1, 2, 0))
    in_blocks = len(stack) // _BLOCK * _BLOCK
    blocks = stack[:in_blocks].reshape(-1, _BLOCK, *stack.shape[1:]).transpose(0, 2, 3, 1)
    result = np.empty((*stack.shape[1:], len(stack)), stack.dtype)
    return np.concatenate([*blocks, stack[in_blocks:].transpose(1, 2, 0)], axis=2, out=result)


def determinants(matrices: Array) -> Array:
    """Of (3, 3 or 4, n) matrices."""
    (a, b, c), (d, e, f), (g, h, i) = matrices[:, :3]
    volumes: Array = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return volumes


def carried_boxes(matrices: Array, middles: Array, halves: Array) -> Array:
    """The (6, n) minima and maxima of boxes, given by (3, n) middles and half sizes, under (3, 4, n) matrices."""
    centres = np.einsum("ijn,jn->in", matrices[:, :3], middles)
    centres += matrices[:, 3]
    reach = np.einsum("ijn,jn->in", np.abs(matrices[:, :3]), halves)
    boxes = np.empty((6, centres.shape[1]))
    np.subtract(centres, reach, out=boxes[:3])
    np.add(centres, reach, out=boxes[3:])
    return boxes


def middle_and_half(boxes: Array) -> Array:
    """From (..., 2, 3) minima and maxima to the form in which a box is quickest to transform."""
    low, high = boxes[..., 0, :] / 2, boxes[..., 1, :] / 2
    return np.stack([low + high, high - low], axis=-2)
