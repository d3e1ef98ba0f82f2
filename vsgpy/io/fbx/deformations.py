"""FBX skins and blend shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vsgpy.io.fbx.binding import integers, matrix_of, numbers
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import Source
from vsgpy.runs import spread
from vsgpy.scene import Deformation, MatrixTransform, MorphWeights, Node, Skin
from vsgpy.scene.arrays import Array

_MOST_JOINTS = 8  # for one vertex; the strongest are kept


class Deformers:
    """root: above all the `transforms`, which are by ufbx's numbers
    morphs: the weights of each mesh that has blend shapes, and the channel of each weight
    """

    def __init__(
        self, source: Source, repairs: Repairs, root: Node, transforms: dict[int, MatrixTransform]
    ) -> None:
        self._source, self._repairs, self._root, self._transforms = source, repairs, root, transforms
        self.morphs: dict[MorphWeights, list[Any]] = {}

    @staticmethod
    def is_skinned(mesh: Any) -> bool:
        return bool(len(mesh.skin_deformers) and len(mesh.skin_deformers[0].clusters))

    def of(self, node: Any, mesh: Any) -> Callable[[Array], Deformation | None]:
        """A function from the mesh's vertices that a draw uses, to its deformation."""
        skin, joints, shares = self._skin(node, mesh) if self.is_skinned(mesh) else (None, None, None)
        weights, offsets = self._morph(mesh)

        def deformation_for(used: Array) -> Deformation | None:
            if skin is None and weights is None:
                return None
            self._source.claim(16 * len(used) * len(offsets), "blend shapes")
            return Deformation(
                skin=skin,
                joints=None if joints is None else joints[used],
                weights=None if shares is None else shares[used],
                morph_weights=weights,
                morph_positions=None if weights is None else offsets[:, used],
            )

        return deformation_for

    def _skin(self, node: Any, mesh: Any) -> tuple[Skin, Array, Array]:
        clusters, count = list(mesh.skin_deformers[0].clusters), mesh.num_vertices
        vertices = np.concatenate([integers(each.vertices) for each in clusters])
        strengths = np.concatenate([numbers(each.weights) for each in clusters])
        strengths = self._repairs.filled("skin weight", strengths[:, None])[:, 0]
        owners = np.repeat(np.arange(len(clusters)), [len(each.vertices) for each in clusters])
        kept = np.flatnonzero((vertices < count) & (strengths > 0))
        kept = kept[np.lexsort([-strengths[kept], vertices[kept]])]
        rows, ranks = spread(influences := np.bincount(vertices[kept], minlength=count))
        joints, shares = np.zeros((2, count, np.clip(influences.max(), 1, _MOST_JOINTS)), np.float32)
        strong = ranks < _MOST_JOINTS
        joints[rows[strong], ranks[strong]] = owners[kept[strong]]
        shares[rows[strong], ranks[strong]] = strengths[kept[strong]]
        bones = [(each.bone_node, each.geometry_to_bone) for each in clusters]
        if not influences.all():  # vertices that no bone moves go with the mesh's node
            joints[influences == 0, 0], shares[influences == 0, 0] = len(bones), 1
            bones.append((node, node.geometry_to_node))
        nodes, binds = (
            [self._transforms[bone.typed_id] for bone, _ in bones],
            [matrix_of(bind) for _, bind in bones],
        )
        return Skin(self._root, nodes, binds, name=plain(node.name)), joints, shares

    def _morph(self, mesh: Any) -> tuple[MorphWeights | None, Array]:
        """And the (targets, vertices, 3) offsets. A channel with in-between shapes goes straight to its last."""
        channels = [
            each for deformer in mesh.blend_deformers for each in deformer.channels if each.target_shape
        ]
        self._source.claim(12 * len(channels) * mesh.num_vertices, "blend shapes")
        offsets = np.zeros((len(channels), mesh.num_vertices, 3), np.float32)
        if not channels:
            return None, offsets
        for own, channel in zip(offsets, channels, strict=True):
            vertices, steps = (
                integers(channel.target_shape.offset_vertices),
                channel.target_shape.position_offsets,
            )
            kept = vertices < mesh.num_vertices
            own[vertices[kept]] = self._repairs.filled("morph offset", numbers(steps))[kept]
        weights = MorphWeights([each.weight for each in channels])
        self.morphs[weights] = channels
        return weights, offsets
