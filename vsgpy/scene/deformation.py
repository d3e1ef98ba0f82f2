"""Morph targets and skinning for one mesh. The GPU applies them; the host keeps only bounds that follow.

Two data textures carry it. `table` holds for each vertex its (joints, weights) pairs, then each target's
offsets. `pose` holds a header, each joint's three matrix rows, and the weights. shaders/deform.glsl reads them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, box_of, read_only, real_array, require_finite
from vsgpy.scene.changes import announce
from vsgpy.scene.matrices import translate
from vsgpy.scene.skin import Skin
from vsgpy.scene.texture import DataTexture
from vsgpy.scene.vertices import Vertices

_FAR = 8  # times its own size


class MorphWeights:
    """How much of each morph target shows. The parts of one mesh share one."""

    def __init__(self, values: ArrayLike) -> None:
        self._values = read_only(_finite(values, "values", 1, np.float64))

    @property
    def values(self) -> Array:
        return read_only(self._values)

    @values.setter
    def values(self, values: ArrayLike) -> None:
        new = _finite(values, "values", 1, np.float64)
        if new.shape != self._values.shape:
            raise ValueError(f"values must be {len(self._values)} numbers, one a target, not {len(new)}")
        self._values = new
        announce(self, "values")


class Deformation:
    """Morph targets are added first, and then the skin is applied. It serves draws of one `Vertices`.

    joints, weights: (n, k): for each vertex, indices into the skin's joints, and their shares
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
        self._offset_kinds = 0
        if morph_weights is not None:
            offsets = _offsets(len(morph_weights.values), morph_positions, morph_normals, morph_tangents)
            self._offset_kinds = offsets.shape[2]
            parts.append(offsets.reshape(len(offsets), -1, 4))
            self._reach = np.stack([offsets[:, :, 0, :3].min(axis=0), offsets[:, :, 0, :3].max(axis=0)])
        if len({len(part) for part in parts}) > 1:
            raise ValueError("joints and morph_positions are for different numbers of vertices")
        table = np.concatenate(parts, axis=1)
        self._shape = table.shape
        self.table = DataTexture(table.reshape(-1, 4))
        self._vertices: Vertices | None = None
        self.offset, self.mirrored = np.zeros(3), False  # see `refresh`
        self._measured = -1
        self.pose = DataTexture(self._pose_vectors(np.zeros(3)))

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
        self.refresh()

    @property
    def inputs(self) -> tuple[object, ...]:
        """What announces an edit that changes the shape. The skin's `links` move it too."""
        return *filter(None, (self._vertices, self._morph_weights)), *(
            self._skin.groups if self._skin else ()
        )

    def refresh(self) -> Array:
        """Bring `pose` up to date. Return a (2, 3) box, about the vertices' origin, that holds the shape.

        What the joints do to the whole mesh is left to its draw, as a transform's effect is. So a far
        translation is taken out of `pose`, where single precision would lose it, and put in `offset`; and
        `mirrored` says that the joints turn the mesh inside out.
        """
        assert self._vertices is not None
        vectors = self._pose_vectors(self._vertices.origin)
        box = self._bound(self._vertices, vectors)
        if self._skin is not None:
            matrices, middle = vectors[1 : int(vectors[0, 3])].reshape(-1, 3, 4), box.mean(axis=0)
            self.offset = middle * (np.abs(middle).max() > _FAR * (box[1] - box[0]).max())
            self.mirrored = bool(
                np.sign(np.linalg.det(matrices[self._used_joints, :, :3])) @ self._shares < 0
            )
            matrices[..., 3] -= self.offset
        self.pose.write(vectors)
        return box

    def posed_positions(self) -> Array:
        """(n, 3) float64, computed on the host: for measuring, not for frames."""
        assert self._vertices is not None
        origin, positions = self._vertices.origin, self._vertices.local_positions().astype(np.float64)
        rows = self._rows()
        if self.morph_weights is not None:
            offsets = rows[:, 2 * self._influence_sets :: self._offset_kinds, :3]
            positions += np.einsum("t,nti->ni", self.morph_weights.values, offsets)
        if self.skin is None:
            return np.add(positions, origin)
        matrices, skinned = self._about(origin, self.skin), np.tile(origin, (len(positions), 1))
        for joints, weights in zip(*(values.T for values in self.influences()), strict=True):
            chosen = matrices[joints]
            skinned += weights[:, None] * (
                np.einsum("nij,nj->ni", chosen[..., :3], positions) + chosen[..., 3]
            )
        return skinned

    def influences(self) -> tuple[Array, Array]:
        """With a skin: its (n, k) joints and weights, where k is a multiple of 4."""
        pairs = self._rows()[:, : 2 * self._influence_sets]
        return pairs[:, ::2].reshape(len(pairs), -1).astype(np.intp), pairs[:, 1::2].reshape(len(pairs), -1)

    def morph_offsets(self) -> Array:
        """With morph targets: (kinds, targets, n, 3), for the positions and then any normals and tangents."""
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

    @staticmethod
    def _about(origin: Array, skin: Skin) -> Array:
        """(joints, 3, 4), for positions that are relative to `origin`."""
        matrices: Array = translate(-origin) @ skin.matrices() @ translate(origin)
        return matrices[:, :3]

    def _rows(self) -> Array:
        return self.table.pixels.reshape(-1, 4)[: self._shape[0] * self._shape[1]].reshape(self._shape)

    def _pose_vectors(self, origin: Array) -> Array:
        rows = np.empty((0, 4))
        if self.skin is not None:
            rows = self._about(origin, self.skin).reshape(-1, 4)
        weights = self.morph_weights.values if self.morph_weights else np.empty(0)
        header = [self._influence_sets, len(weights), self._offset_kinds, 1 + len(rows)]
        return np.concatenate([[header], rows, np.repeat(weights[:, None], 4, axis=1)])

    def _bound(self, vertices: Vertices, pose: Array) -> Array:
        """A skinned vertex is a mean of its joints' results, so it stays within the boxes that they carry."""
        if self._measured != vertices.version:
            self._measure(vertices)
        boxes = self._rest_boxes
        if self.morph_weights is not None:
            low, high = self._reach * self.morph_weights.values[:, None]
            boxes = boxes + np.array([np.minimum(low, high).sum(axis=0), np.maximum(low, high).sum(axis=0)])
        if self.skin is None:
            return np.array(boxes[0])
        matrices = pose[1 : int(pose[0, 3])].reshape(-1, 3, 4)[self._used_joints]
        centres = np.einsum("nij,nj->ni", matrices[..., :3], boxes.mean(axis=1)) + matrices[..., 3]
        reach = np.einsum("nij,nj->ni", np.abs(matrices[..., :3]), (boxes[:, 1] - boxes[:, 0]) / 2)
        return np.array([(centres - reach).min(axis=0), (centres + reach).max(axis=0)])

    def _measure(self, vertices: Vertices) -> None:
        positions, self._measured = vertices.local_positions(), vertices.version
        if self.skin is None:
            self._rest_boxes = box_of(positions)[None]
            return
        joints, weights = self.influences()
        moved, influence = np.nonzero(weights)
        order = np.argsort(joints[moved, influence])
        self._used_joints, starts = np.unique(joints[moved, influence][order], return_index=True)
        self._shares = np.diff(starts, append=len(order))  # how many vertices each moves
        grouped = positions[moved[order]].astype(np.float64)
        self._rest_boxes = np.stack(
            [np.minimum.reduceat(grouped, starts), np.maximum.reduceat(grouped, starts)], axis=1
        )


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
