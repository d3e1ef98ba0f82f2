"""Morph targets and skinning for one mesh. The GPU applies them; the host keeps only bounds that follow.

A data texture, `table`, holds for each vertex its (joints, weights) pairs, and then each target's offsets.
shaders/deform.glsl reads it, with the poses that compile/posing.py works out.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite
from vsgpy.scene.changes import announce
from vsgpy.scene.matrices import translate
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.old_pickles import deformation_state
from vsgpy.scene.skin import Skeleton, Skin
from vsgpy.scene.stacks import middle_and_half
from vsgpy.scene.texture import DataTexture
from vsgpy.scene.vertices import Vertices


class MorphWeights:
    """How strongly each morph target is applied. The draws that make up one mesh share one MorphWeights."""

    def __init__(self, values: ArrayLike) -> None:
        self._values = read_only(_finite(values, "values", 1, np.float64))

    @property
    def values(self) -> Array:
        """One weight for each target. Assign all of them at once."""
        STORE.catch_up()  # an animation may be about to set them
        return read_only(self._values)

    @values.setter
    def values(self, values: ArrayLike) -> None:
        new = _finite(values, "values", 1, np.float64)
        if new.shape != self._values.shape:
            raise ValueError(f"values must be {len(self._values)} numbers, one a target, not {len(new)}")
        STORE.catch_up()
        self.take_values(new)

    def take_values(self, values: Array) -> None:
        """For animations: a float64 array of the right length, which is neither checked nor copied."""
        self._values = values
        announce(self, "values")

    def __getstate__(self) -> dict[str, Any]:
        return {"_values": self.values}


def weights_of(morphs: Iterable[MorphWeights]) -> Array:
    """The values of one or more, end to end."""
    STORE.catch_up()
    return np.concatenate(list(map(attrgetter("_values"), morphs)))


class Rig(NamedTuple):
    """All that posing a deformation takes, but for its joints' matrices and its morph weights.

    The fields from `joints` on have a row for each joint that moves a vertex. A deformation with no skin has one
    such row, for a joint that never moves. Each box is a middle and a half size, relative to `origin`.
    """

    vertices: Vertices
    morph_weights: MorphWeights | None
    skeleton: Skeleton | None
    origin: Array
    header: tuple[int, int, int]  # its numbers of influence sets, of targets, and of kinds of offset
    reach: Array  # (targets, 2, 3): the box of each one's offsets
    joints: Array  # its index among the skin's joints
    links: Array  # and among the skeleton's links
    shares: Array  # how many vertices each moves
    binds: Array  # (n, 3, 4): from positions about `origin` to its own space
    boxes: Array  # (n, 2, 3): of the vertices that it moves

    @property
    def inputs(self) -> tuple[object, ...]:
        """What announces an edit that changes the shape. The skeleton's links move it too."""
        own = (self.vertices,) if self.morph_weights is None else (self.vertices, self.morph_weights)
        return own + (self.skeleton.groups if self.skeleton else ())


class Deformation:
    """The skinning and morph targets of one mesh. Pass it to a VertexIndexDraw as `deformation`.

    Morph targets are added first, and then the skin is applied. Draws can share a Deformation only if they share
    their `Vertices`.

    joints, weights: (n, k): for each of n vertices, k indices into the skin's joints, and the weight of each
    morph_positions, morph_normals, morph_tangents: (targets, n, 3) offsets
    """

    def __init__(
        self,
        *,
        skin: Skin | None = None,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        morph_weights: MorphWeights | None = None,
        morph_positions: ArrayLike | None = None,
        morph_normals: ArrayLike | None = None,
        morph_tangents: ArrayLike | None = None,
    ) -> None:
        if (skin is None) != (joints is None) or (skin is None) != (weights is None):
            raise ValueError("skin, joints and weights go together")
        if (morph_weights is None) != (morph_positions is None) or (skin is None and morph_weights is None):
            raise ValueError("give a skin, or morph_weights with morph_positions, or both")
        self._skin, self._morph_weights = skin, morph_weights
        parts = [] if skin is None else [_influences(skin, joints, weights)]
        self._influence_sets = parts[0].shape[1] // 2 if parts else 0
        self._offset_kinds, self._reach = 0, np.empty((0, 2, 3))
        if morph_weights is not None:
            offsets = _offsets(len(morph_weights.values), morph_positions, morph_normals, morph_tangents)
            self._offset_kinds = offsets.shape[2]
            parts.append(offsets.reshape(len(offsets), -1, 4))
            self._reach = _box_between(offsets[:, :, 0, :3].min(axis=0), offsets[:, :, 0, :3].max(axis=0))
        if len({len(part) for part in parts}) > 1:
            raise ValueError("joints and morph_positions are for different numbers of vertices")
        table = np.concatenate(parts, axis=1)
        self._shape = table.shape
        self.table = DataTexture(table.reshape(-1, 4))
        self._vertices: Vertices | None = None
        self._rig: tuple[int, Rig] | None = None  # with the version of the vertices that it was measured on

    @property
    def skin(self) -> Skin | None:
        return self._skin

    @property
    def morph_weights(self) -> MorphWeights | None:
        return self._morph_weights

    def bind(self, vertices: Vertices) -> None:
        """Called by the draw."""
        if self._vertices not in (None, vertices):
            raise ValueError(
                "a Deformation serves one set of vertices; make another, with the same skin and weights"
            )
        if vertices.count != self._shape[0]:
            raise ValueError(f"the deformation is for {self._shape[0]} vertices, not {vertices.count}")
        self._vertices, vertices.fixed_count = vertices, True
        self.rig()  # while the positions are certain to be on the host

    def rig(self) -> Rig:
        """For the pipeline. It is the very same object until the positions or the skeleton change."""
        vertices, skeleton = self._vertices, self._skin.linkage() if self._skin else None
        assert vertices is not None
        if self._rig is None or self._rig[0] != vertices.shape_version:
            self._rig = vertices.shape_version, self._measure(vertices)
        version, rig = self._rig
        if skeleton is not None and skeleton is not rig.skeleton:
            rig = rig._replace(skeleton=skeleton, links=skeleton.joint_links[rig.joints])
            self._rig = version, rig
        return rig

    def posed_positions(self) -> Array:
        """Return the (n, 3) float64 positions in the present pose.

        They are computed on the CPU, so use this for measuring and not in every frame.
        """
        assert self._vertices is not None
        origin, positions = self._vertices.origin, self._vertices.local_positions().astype(np.float64)
        rows = self._rows()
        if self.morph_weights is not None:
            offsets = rows[:, 2 * self._influence_sets :: self._offset_kinds, :3]
            positions += np.einsum("t,nti->ni", self.morph_weights.values, offsets)
        if self.skin is None:
            return np.add(positions, origin)
        matrices = (translate(-origin) @ self.skin.matrices() @ translate(origin))[:, :3]
        skinned = np.tile(origin, (len(positions), 1))
        for joints, weights in zip(*(values.T for values in self.influences()), strict=True):
            chosen = matrices[joints]
            skinned += weights[:, None] * (
                np.einsum("nij,nj->ni", chosen[..., :3], positions) + chosen[..., 3]
            )
        return skinned

    def influences(self) -> tuple[Array, Array]:
        """Return the (n, k) joints and the (n, k) weights, where k is a multiple of 4. It needs a skin."""
        pairs = self._rows()[:, : 2 * self._influence_sets]
        return pairs[:, ::2].reshape(len(pairs), -1).astype(np.intp), pairs[:, 1::2].reshape(len(pairs), -1)

    def morph_offsets(self) -> Array:
        """Return the morph targets' offsets, as (kinds, targets, n, 3). It needs morph targets.

        The kinds are the positions, and then any normals and tangents.
        """
        rows = self._rows()[:, 2 * self._influence_sets :, :3]
        return rows.reshape(len(rows), -1, self._offset_kinds, 3).transpose(2, 1, 0, 3)

    def extended(self, sources: Array, turned_by: Callable[[Array], Array]) -> "Deformation":
        """For those copies of its vertices. `turned_by` gives a target's normal offsets from its position offsets."""
        parts: dict[str, Any] = {"skin": self.skin, "morph_weights": self.morph_weights}
        if self.skin is not None:
            parts["joints"], parts["weights"] = (each[sources] for each in self.influences())
        if self.morph_weights is not None:
            offsets = self.morph_offsets()
            parts["morph_positions"] = offsets[0][:, sources]
            parts["morph_normals"] = [turned_by(target) for target in offsets[0]]
            parts["morph_tangents"] = offsets[2][:, sources] if len(offsets) > 2 else None
        return Deformation(**parts)

    def _rows(self) -> Array:
        return self.table.pixels.reshape(-1, 4)[: self._shape[0] * self._shape[1]].reshape(self._shape)

    def _measure(self, vertices: Vertices) -> Rig:
        """Its `skeleton` and `links` are left for `rig` to fill in."""
        header = self._influence_sets, len(self._reach), self._offset_kinds
        common = vertices, self._morph_weights, None, vertices.origin, header, self._reach
        shift = translate(vertices.origin)
        if self._skin is None:
            first = np.zeros(1, np.intp)
            return Rig(
                *common, first, first, first, shift[None, :3], middle_and_half(vertices.local_box()[None])
            )
        joints, weights = self.influences()
        moved, influence = np.nonzero(weights)
        order = np.argsort(joints[moved, influence])
        used, starts = np.unique(joints[moved, influence][order], return_index=True)
        grouped = vertices.local_positions()[moved[order]]
        boxes = _box_between(np.minimum.reduceat(grouped, starts), np.maximum.reduceat(grouped, starts))
        shares, binds = np.diff(starts, append=len(order)), (self._skin.inverse_bind[used] @ shift)[:, :3]
        return Rig(*common, used, used, shares, binds, boxes)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rig": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state if "_rig" in state else deformation_state(state)


def _box_between(low: Array, high: Array) -> Array:
    """(n, 2, 3) middles and half sizes, from (n, 3) corners."""
    return middle_and_half(np.stack([low, high], axis=1, dtype=np.float64))


def _finite(value: Any, name: str, dimensions: int, dtype: type) -> Array:
    with np.errstate(over="ignore"):
        array: Array = real_array(value, name).astype(dtype)
    if array.ndim != dimensions or not array.size:
        raise ValueError(
            f"{name} must be a non-empty array of {dimensions} dimensions, not of shape {array.shape}"
        )
    require_finite(array, name)
    return array


def _influences(skin: Skin, joints: Any, weights: Any) -> Array:
    """(n, 2 * sets, 4): joints and weights by turns, with each vertex's weights summing to 1."""
    numbers, shares = _finite(joints, "joints", 2, np.float32), _finite(weights, "weights", 2, np.float32)
    if numbers.shape != shares.shape or shares.min() < 0:
        raise ValueError("weights must have the shape of joints, and none may be negative")
    numbers[shares == 0] = 0  # exporters leave anything there
    if numbers.min() < 0 or numbers.max() >= len(skin.joints) or (numbers % 1).any():
        raise ValueError(f"joints must be indices into the skin's {len(skin.joints)} joints")
    shares[~shares.any(axis=1), 0] = 1
    shares /= shares.sum(axis=1, keepdims=True)
    padded = [
        np.pad(array, ((0, 0), (0, -array.shape[1] % 4))).reshape(len(array), -1, 4)
        for array in (numbers, shares)
    ]
    return np.stack(padded, axis=2).reshape(len(numbers), -1, 4)


def _offsets(targets: int, positions: Any, normals: Any, tangents: Any) -> Array:
    """(n, targets, kinds, 4)."""
    given = {"morph_positions": positions, "morph_normals": normals, "morph_tangents": tangents}
    kinds = 3 if tangents is not None else 2 if normals is not None else 1
    offsets = np.zeros(
        (_finite(positions, "morph_positions", 3, np.float32).shape[1], targets, kinds, 4), np.float32
    )
    for kind, (name, value) in enumerate(given.items()):
        if value is not None:
            array = _finite(value, name, 3, np.float32)
            if array.shape != (targets, len(offsets), 3):
                raise ValueError(f"{name} must have shape ({targets}, {len(offsets)}, 3), not {array.shape}")
            offsets[:, :, kind, :3] = array.transpose(1, 0, 2)
    return offsets
