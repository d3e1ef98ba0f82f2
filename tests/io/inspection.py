"""Ways to look into a loaded scene."""

import numpy as np
import pytest

from vsgpy.errors import LoadError
from vsgpy.io import load
from vsgpy.scene import VertexIndexDraw


def draws_of(node):
    if isinstance(node, VertexIndexDraw):
        return [node]
    return [draw for child in node.children for draw in draws_of(child)]


def only_draw(path, **options):
    (draw,) = draws_of(load(path, **options))
    return draw


def corners(draw, name="positions"):
    """(primitives, corners, width) values of an attribute."""
    values = getattr(draw, name)
    return values.reshape(-1, draw.corners, values.shape[1]) if draw.indices is None else values[draw.indices]


def triangle_areas(draw):
    """(triangles, 3) vectors along each triangle's normal, as long as its area."""
    points = corners(draw).astype(np.float64)
    return np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) / 2


def refusal(path, **options):
    """The message of the LoadError, which must name the file."""
    with pytest.raises(LoadError) as caught:
        load(path, **options)
    assert str(path) in str(caught.value)
    return str(caught.value)
