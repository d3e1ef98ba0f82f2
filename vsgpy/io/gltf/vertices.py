"""The vertices of primitives, in their rest pose."""

import itertools
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import finite, usable_normals
from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.materials import UvChoice
from vsgpy.scene import Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb

_SKINNED_AT_ONCE = 2**16


class Skin(NamedTuple):
    node: int
    matrices: Array  # (joints, 4, 4)


class Pose(NamedTuple):
    weights: tuple[float, ...] = ()  # of the morph targets
    skin: Skin | None = None


class VertexSets:
    """Gives primitives that name the same accessors, in the same pose, the same `Vertices`."""

    def __init__(self, accessors: Accessors) -> None:
        self._accessors = accessors
        self._sets: dict[tuple[object, ...], Vertices] = {}

    def of(self, primitive: Entry, uv_choice: UvChoice, pose: Pose) -> Vertices:
        attributes = primitive.child("attributes")
        weighted = zip(primitive.children("targets"), pose.weights, strict=False)
        morphs = [(target, weight) for target, weight in weighted if weight]
        skin = pose.skin if "JOINTS_0" in attributes else None
        names = ["POSITION", "NORMAL", uv_choice.attribute, "COLOR_0"]
        names += itertools.chain(*_influences(attributes)) if skin else ()
        key = (
            uv_choice.transform,
            skin and skin.node,
            *(
                (weight, *(entry.integer(name) if name in entry else None for name in names))
                for entry, weight in [(attributes, 1.0), *morphs]
            ),
        )
        if key not in self._sets:
            self._sets[key] = self._vertices(attributes, morphs, uv_choice, skin)
        return self._sets[key]

    def _vertices(
        self, attributes: Entry, morphs: list[tuple[Entry, float]], uv_choice: UvChoice, skin: Skin | None
    ) -> Vertices:
        count = attributes.target("POSITION", "accessors").integer("count")

        def morphed(name: str, *types: str) -> Array:
            values = self._floats(attributes, name, count, *types)
            for target, weight in morphs:
                if name in target:
                    values = values + weight * self._floats(target, name, count, f"VEC{values.shape[1]}")
            return values

        positions = morphed("POSITION", "VEC3")
        normals = morphed("NORMAL", "VEC3") if "NORMAL" in attributes else None
        uvs = morphed(uv_choice.attribute, "VEC2") if uv_choice.attribute in attributes else None
        colors = _srgb(morphed("COLOR_0", "VEC3", "VEC4")) if "COLOR_0" in attributes else None
        if uvs is not None and uv_choice.transform:
            matrix = np.array(uv_choice.transform)
            uvs = uvs @ matrix[:, :2].T + matrix[:, 2]
        if skin:
            positions, normals = self._skinned(attributes, skin.matrices, positions, normals)
        with attributes.source.blaming(attributes.place):
            return Vertices(
                positions,
                None if normals is None else usable_normals(normals),
                None if uvs is None else finite(uvs),
                colors,
            )

    def _floats(self, entry: Entry, name: str, count: int, *types: str) -> Array:
        normalized = name.startswith(("COLOR", "WEIGHTS"))
        return self._accessors.floats(_accessor(entry, name, count), *types, normalized=normalized)

    def _skinned(
        self, attributes: Entry, matrices: Array, positions: Array, normals: Array | None
    ) -> tuple[Array, Array | None]:
        count, pairs = len(positions), _influences(attributes)
        joints = np.hstack(
            [self._accessors.integers(_accessor(attributes, n, count), "VEC4") for n, _ in pairs]
        )
        weights = finite(np.hstack([self._floats(attributes, name, count, "VEC4") for _, name in pairs]))
        joints = np.where(weights == 0, 0, joints)
        if joints.max(initial=0) >= len(matrices):
            raise attributes.error(f"there is no joint {joints.max(initial=0)}: the skin has {len(matrices)}")
        weights[~weights.any(axis=1), 0] = 1
        weights /= weights.sum(axis=1, keepdims=True)
        moved, turned = np.empty((count, 3)), np.empty((count, 3))
        for start in range(0, count, _SKINNED_AT_ONCE):
            rows = slice(start, start + _SKINNED_AT_ONCE)
            blends = np.einsum("vj,vjrc->vrc", weights[rows], matrices[joints[rows], :3])
            moved[rows] = np.einsum("vrc,vc->vr", blends[..., :3], positions[rows]) + blends[..., 3]
            if normals is not None:
                turned[rows] = _turned_normals(blends[..., :3], normals[rows])
        return moved, None if normals is None else turned


def _influences(attributes: Entry) -> list[tuple[str, str]]:
    """The names of each set of four joints and their weights."""
    numbers = itertools.takewhile(lambda n: f"JOINTS_{n}" in attributes, itertools.count())
    return [(f"JOINTS_{n}", f"WEIGHTS_{n}") for n in numbers]


def _accessor(entry: Entry, name: str, count: int) -> Entry:
    accessor = entry.target(name, "accessors")
    if accessor.integer("count") != count:
        raise entry.error(f"{name} has {accessor.integer('count')} elements, but there are {count} vertices")
    return accessor


def _turned_normals(matrices: Array, normals: Array) -> Array:
    """By the inverse transposes of (n, 3, 3) matrices, from cofactors, which a flat matrix also has."""
    cofactors = np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]])
    handedness = np.sign((matrices[:, 0] * cofactors[:, 0]).sum(axis=1, keepdims=True))
    turned = np.einsum("vrc,vc->vr", cofactors, normals) * handedness
    unit: Array = turned / np.linalg.norm(turned, axis=1, keepdims=True)
    return unit


def _srgb(linear: Array) -> Array:
    colors = np.clip(finite(linear), 0, 1)
    colors[:, :3] = linear_to_srgb(colors[:, :3])
    return colors
