"""The matrices of nodes, instances and joints."""

import numpy as np

from vsgpy.io.attributes import finite
from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.scene.animation import RestPose
from vsgpy.scene.arrays import Array
from vsgpy.scene.trs import compose

PARTS = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}
_IDENTITY = tuple(np.eye(4).ravel().tolist())
_LAST_ROW_NOISE = 1e-4


def local_matrices(nodes: list[Entry]) -> Array:
    """(nodes, 4, 4)"""
    parts = (
        np.array([node.numbers(key, default) for node in nodes]).reshape(-1, len(default))
        for key, default in PARTS.items()
    )
    matrices = compose(*parts)
    for node in nodes:
        if _has_matrix(node):
            matrices[node.index] = np.reshape(node.numbers("matrix"), (4, 4)).T
    # SketchUp scales uniformly by the last element.
    homogeneous = ~matrices[:, 3, :3].any(axis=1) & (matrices[:, 3, 3] > 0)
    matrices = _without_noise(matrices)
    matrices[homogeneous] /= matrices[homogeneous, 3:, 3:]
    return matrices


def is_misplaced(node: Entry) -> bool:
    """Whether its transform holds a number that is not finite."""
    return any(map(node.is_spoilt, (*PARTS, "matrix")))


def rest_pose(node: Entry) -> RestPose | None:
    """None for a node that is placed by a matrix."""
    if _has_matrix(node):
        return None
    return RestPose(**{key: node.numbers(key, default) for key, default in PARTS.items()})


def inverse_bind_matrices(skin: Entry, rest: Array, accessors: Accessors) -> Array | None:
    """(joints, 4, 4). `rest` holds the joints' world matrices; one without a usable matrix is bound there."""
    joint_count = len(rest)
    if "inverseBindMatrices" not in skin:
        return None
    binds = accessors.floats(skin.target("inverseBindMatrices", "accessors"), "MAT4")
    if len(binds) < joint_count:
        raise skin.error(f"it has {joint_count} joints, but {len(binds)} inverseBindMatrices")
    matrices = binds[:joint_count].reshape(-1, 4, 4).transpose(0, 2, 1).astype(np.float64)
    if (usable := skin.repairs.usable("bind pose", matrices)) is not None:
        matrices[~usable] = np.linalg.pinv(finite(rest[~usable]))
        matrices[~usable, 3] = 0, 0, 0, 1
    return _without_noise(matrices)


def _has_matrix(node: Entry) -> bool:
    return "matrix" in node and node.numbers("matrix", _IDENTITY) != _IDENTITY


def _without_noise(matrices: Array) -> Array:
    last_rows = matrices[:, 3]
    last_rows[np.abs(last_rows - (0, 0, 0, 1)).max(axis=1) < _LAST_ROW_NOISE] = 0, 0, 0, 1
    return matrices
