"""The matrices of nodes, instances and joints."""

import numpy as np

from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.scene.arrays import Array

_PARTS = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}
_IDENTITY = tuple(np.eye(4).ravel().tolist())
_LAST_ROW_NOISE = 1e-4


def local_matrices(nodes: list[Entry]) -> Array:
    """(nodes, 4, 4)"""
    parts = (
        np.array([node.numbers(key, default) for node in nodes]).reshape(-1, len(default))
        for key, default in _PARTS.items()
    )
    matrices = _compose(*parts)
    for node in nodes:
        if "matrix" in node and (written := node.numbers("matrix", _IDENTITY)) != _IDENTITY:
            matrices[node.index] = np.reshape(written, (4, 4)).T
    last_rows = matrices[:, 3]
    last_rows[np.abs(last_rows - (0, 0, 0, 1)).max(axis=1) < _LAST_ROW_NOISE] = 0, 0, 0, 1
    return matrices


def instance_matrices(attributes: Entry, accessors: Accessors) -> Array | None:
    """(instances, 4, 4) from the attributes of EXT_mesh_gpu_instancing; None if it has no transforms."""
    given = {
        key: accessors.floats(
            attributes.target(key.upper(), "accessors"), f"VEC{len(default)}", normalized=key == "rotation"
        )
        for key, default in _PARTS.items()
        if key.upper() in attributes
    }
    counts = set(map(len, given.values()))
    if len(counts) > 1:
        raise attributes.error("they must all have the same count")
    if not counts:
        return None
    count = counts.pop()
    attributes.source.claim(count * 128, attributes.place)
    parts = (
        np.broadcast_to(given.get(key, default), (count, len(default))) for key, default in _PARTS.items()
    )
    return _compose(*parts)


def joint_matrices(skin: Entry, node: Entry, world: Array, accessors: Accessors) -> Array:
    """(joints, 4, 4), from the mesh's bind pose to its rest pose in the space of `node`."""
    matrices = world[[joint.index for joint in skin.targets("joints", "nodes")]]
    if "inverseBindMatrices" in skin:
        binds = accessors.floats(skin.target("inverseBindMatrices", "accessors"), "MAT4")
        if len(binds) < len(matrices):
            raise skin.error(f"it has {len(matrices)} joints, but {len(binds)} inverseBindMatrices")
        matrices = matrices @ binds[: len(matrices)].reshape(-1, 4, 4).transpose(0, 2, 1)
    if not np.isfinite(world[node.index]).all():
        raise node.error("its transform is too large")
    # Joints alone place a skinned mesh, so undo the transform of the node that holds it.
    undo = np.eye(4)
    undo[:3, :3] = np.linalg.pinv(world[node.index, :3, :3])
    undo[:3, 3] = -undo[:3, :3] @ world[node.index, :3, 3]
    local: Array = undo @ matrices
    return local


def _compose(translations: Array, rotations: Array, scales: Array) -> Array:
    """(n, 4, 4) from (n, 3) translations, (n, 4) xyzw quaternions of any length, and (n, 3) scales."""
    x, y, z, w = rotations.T.astype(np.float64)
    norms = x * x + y * y + z * z + w * w
    turns = np.array(
        [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
    ) * (2 / np.where(norms == 0, 1, norms))
    matrices = np.zeros((len(norms), 4, 4))
    matrices[:, :3, :3] = (np.eye(3) + turns.transpose(2, 0, 1)) * scales[:, None, :]
    matrices[:, :3, 3], matrices[:, 3, 3] = translations, 1
    return matrices
