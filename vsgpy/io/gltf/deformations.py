"""The skinning and morph targets of primitives."""

import itertools
from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import finite
from vsgpy.io.gltf.geometry import Geometry
from vsgpy.scene import Deformation, MorphWeights, Skin, Vertices
from vsgpy.scene.arrays import Array


class Rig(NamedTuple):
    """What deforms one use of a mesh."""

    skin: Skin | None = None
    morph_weights: MorphWeights | None = None


class Deformations:
    """Gives primitives that share their vertices and their rig the same `Deformation`."""

    def __init__(self) -> None:
        self._made: dict[tuple[object, ...], Deformation] = {}

    def of(self, geometry: Geometry, vertices: Vertices, rig: Rig) -> Deformation | None:
        attributes = geometry.attributes
        sets = list(itertools.takewhile(lambda n: f"JOINTS_{n}" in attributes, itertools.count()))
        rig = Rig(rig.skin if sets else None, rig.morph_weights if geometry.targets else None)
        if not any(rig) or not vertices.count:
            return None
        key = (
            vertices,
            rig,
            geometry.identity(*(f"{kind}_{n}" for n in sets for kind in ("JOINTS", "WEIGHTS"))),
        )
        if key not in self._made:
            joints, weights = _influences(geometry, sets, len(rig.skin.joints)) if rig.skin else (None, None)
            targets = len(rig.morph_weights.values) if rig.morph_weights else 0
            positions, normals, tangents = _offsets(geometry, vertices, targets)
            with attributes.source.blaming(attributes.place):
                self._made[key] = Deformation(
                    skin=rig.skin,
                    joints=joints,
                    weights=weights,
                    morph_weights=rig.morph_weights,
                    morph_positions=positions,
                    morph_normals=normals,
                    morph_tangents=tangents,
                )
        return self._made[key]


def _influences(geometry: Geometry, sets: list[int], joint_count: int) -> tuple[Array, Array]:
    joints, weights = (
        np.hstack([geometry.floats(f"{kind}_{n}", "VEC4") for n in sets]) for kind in ("JOINTS", "WEIGHTS")
    )
    if geometry.attributes.repairs.usable("skin weight", weights) is not None:
        weights = finite(weights)
    weights = np.maximum(weights, 0)  # the last is often 1 less the others, and a little below zero
    if (highest := joints[weights > 0].max(initial=0)) >= joint_count:
        raise geometry.attributes.error(f"there is no joint {highest:.0f}: the skin has {joint_count}")
    return joints, weights


def _offsets(geometry: Geometry, vertices: Vertices, targets: int) -> list[Array | None]:
    """(targets, n, 3) for positions, normals and tangents. What a target leaves out does not move."""
    stacks: list[Array | None] = []
    for name, array in ("POSITION", "positions"), ("NORMAL", "normals"), ("TANGENT", "tangents"):
        givers = [target for target in geometry.targets if name in target]
        if not targets or array not in vertices.layout.columns or not (givers or name == "POSITION"):
            stacks.append(None)
            continue
        geometry.attributes.source.claim(16 * targets * vertices.count, geometry.attributes.place)
        stack = np.zeros((targets, vertices.count, 3), np.float32)
        for target in givers:
            stack[target.index] = target.repairs.filled("morph offset", geometry.offsets(target, name))
        stacks.append(stack)
    return stacks
