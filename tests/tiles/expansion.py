"""Loading the pages of a scene without a pager."""

import pickle

import numpy as np

from tests.io.inspection import draws_of
from vsgpy.errors import LoadError
from vsgpy.scene import Group, MatrixTransform, PagedLOD, VertexIndexDraw


def names(node):
    """Of the draws that a node holds itself."""
    return sorted(draw.name for draw in draws_of(node))


def finest(node, failures=None):
    """What a very close view would show. Each page goes through a pickle, as it does on its way to a worker."""
    if isinstance(node, MatrixTransform) or not node.children:
        return node
    if not isinstance(node, PagedLOD):
        return Group([finest(child, failures) for child in node.children])
    loaded = []
    for level in node.levels:
        try:
            loaded.append(pickle.loads(pickle.dumps(level.source))() if level.source else level)
        except LoadError as error:
            if failures is None:
                raise
            failures.append(str(error))
            break
    levels = zip(loaded, node.levels, strict=False)
    shown = [each for each, level in levels if level.range[1] == np.inf or each is loaded[-1]]
    return Group([finest(each, failures) for each in shown])


def placed_vertices(node, matrix=None):
    """(n, 3): every vertex of every instance, in the space above `node`."""
    matrix = np.eye(4) if matrix is None else matrix
    if isinstance(node, VertexIndexDraw):
        matrices = matrix[None] if node.instances is None else matrix @ node.instances
        return np.concatenate([node.positions @ each[:3, :3].T + each[:3, 3] for each in matrices])
    if isinstance(node, MatrixTransform):
        matrix = matrix @ node.matrix
    return np.concatenate([np.empty((0, 3)), *(placed_vertices(child, matrix) for child in node.children)])
