"""The poses and bounds of many deformations, worked out together.

The pose texture, which shaders/deform.glsl reads, starts with a header for each pose's id. That gives its numbers of
influence sets, of targets and of kinds of offset, and where its joints start. Each joint has three rows of a matrix,
and the morph weights run backwards from just before them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.memory.columns import as_index
from vsgpy.runs import run_starts, spread, starts_of
from vsgpy.scene.deformation import Rig, weights_of
from vsgpy.scene.hierarchy import multiply_down
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.stacks import carried_boxes, determinants, items_last

_FAR = 8  # a mesh that its joints carry more than so many of its own sizes away gets an `offset`


class Posed(NamedTuple):
    """What the joints do to a whole mesh is left to its row, as a transform's effect is.

    box: (n, 2, 3), the middle and half size, about the vertices' origin plus `offset`
    offset: (n, 3), a far translation, which is taken out of the texture, where single precision would lose it
    mirrored: the joints turn the mesh inside out
    """

    box: Array
    offset: Array
    mirrored: Array


class Crowd:
    """The links, joints and morph targets of some deformations, end to end.

    A link is a joint, or a transform above one. Link 0 stands for the space that all skeletons hang in.

    ids: the ascending ids of their poses. Each deformation is otherwise known by its place among them
    """

    def __init__(self, ids: Array, rigs: Sequence[Rig]) -> None:
        self.ids = ids
        skeletons = {rig.skeleton: None for rig in rigs if rig.skeleton is not None}
        numbers = {skeleton: number for number, skeleton in enumerate([None, *skeletons])}
        sizes = np.array([1, *(len(each.slots) for each in skeletons)])
        first_links = starts_of(sizes)
        self.link_slots = np.concatenate([[0], *(each.slots for each in skeletons)])
        self._skeleton_of_link = np.arange(len(sizes)).repeat(sizes)
        parents = np.concatenate([[-1], *(each.parents for each in skeletons)])
        self._parents = np.where(parents < 0, 0, parents + first_links[self._skeleton_of_link])
        self._skeletons = np.array([numbers[rig.skeleton] for rig in rigs])
        self._skeleton_count = len(sizes)

        self._joint_counts = np.array([len(rig.joints) for rig in rigs])
        self._owners = np.arange(len(rigs)).repeat(self._joint_counts)
        joints, links, self._shares, binds, boxes = (
            np.concatenate([getattr(rig, name) for rig in rigs])
            for name in ("joints", "links", "shares", "binds", "boxes")
        )
        self._links = links + first_links[self._skeletons][self._owners]
        self._binds, self._boxes = items_last(binds), items_last(boxes)
        self._origins = np.array([rig.origin for rig in rigs]).T

        self._morphs = np.fromiter((rig.morph_weights for rig in rigs), object, len(rigs))
        self._headers = np.array([(*rig.header, 0) for rig in rigs])
        self._target_counts = self._headers[:, 1]
        self._target_owners, targets = spread(self._target_counts)
        self._reach = np.concatenate([rig.reach for rig in rigs])

        lengths = self._target_counts + 3 * np.array([rig.joints[-1] + 1 for rig in rigs])
        self._headers[:, 3] = starts = ids[-1] + 1 + starts_of(lengths) + self._target_counts
        self._joint_texels = starts[self._owners] + 3 * joints
        self._weight_texels = starts[self._target_owners] - 1 - targets
        self.texel_count = int(ids[-1] + 1 + lengths.sum())

    def write_headers(self, texels: Array) -> None:
        texels[:] = 0  # a joint that moves no vertex is still read, with a weight of 0
        texels[self.ids] = self._headers

    def moved_by(self, links: Array) -> Array:
        """From a mask over the links, one over the deformations."""
        moved = np.zeros(self._skeleton_count, bool)
        moved[self._skeleton_of_link[links]] = True
        return moved.take(self._skeletons)

    def pose(self, chosen: Array, texels: Array) -> tuple[Posed, int, int]:
        """Write the poses of those in a mask. Return them, and the range of texels that holds what was written."""
        own, joints = as_index(np.flatnonzero(chosen)), as_index(np.flatnonzero(chosen[self._owners]))
        counts = self._joint_counts[own]
        starts, places = starts_of(counts), self._joint_texels[joints]
        # What overflows has no finite bounds, and is not shown.
        with np.errstate(over="ignore", invalid="ignore"):
            matrices = self._joint_matrices(own, joints)
            if (origins := self._origins[:, own]).any():
                matrices[:, 3] -= origins.repeat(counts, axis=1)
            boxes = self._boxes[..., joints]
            if self._target_counts[own].any():
                boxes = boxes + self._morph(chosen, texels)[..., own].repeat(counts, axis=2)
            # A skinned vertex is a mean of its joints' results, so it stays within the boxes that they carry.
            carried = carried_boxes(matrices, *boxes)
            low = np.minimum.reduceat(carried[:3], starts, axis=1)
            high = np.maximum.reduceat(carried[3:], starts, axis=1)
            middle, half = (low + high) / 2, (high - low) / 2
            is_far = (np.abs(middle).max(axis=0) > 2 * _FAR * half.max(axis=0)) & (self._skeletons[own] > 0)
            offset = np.where(is_far, middle, 0)
            if is_far.any():
                matrices[:, 3] -= offset.repeat(counts, axis=1)
            mirrored = np.add.reduceat(np.sign(determinants(matrices)) * self._shares[joints], starts) < 0
            _put_matrices(texels, places, matrices)
            posed = Posed(np.array([middle - offset, half]).transpose(2, 0, 1), offset.T, mirrored)
        first = self._headers[own][0]
        return posed, int(first[3] - first[1]), int(places[-1]) + 3

    def _joint_matrices(self, own: Array | slice, joints: Array | slice) -> Array:
        """(3, 4, n), from positions about the vertices' origin to the skin's space."""
        wanted = np.zeros(self._skeleton_count, bool)
        wanted[self._skeletons[own]], wanted[0] = True, True
        (links,) = wanted[self._skeleton_of_link].nonzero()
        world = STORE.matrices.take(self.link_slots[links], axis=0)
        parents, sources = self._parents, self._links[joints]
        if len(links) < len(parents):
            parents, sources = links.searchsorted(parents[links]), links.searchsorted(sources)
        world[0] = np.eye(4)
        multiply_down(world, parents, parents.nonzero()[0])
        columns = items_last(world.take(sources, axis=0)[:, :3])
        matrices: Array = np.einsum("ijn,jkn->ikn", columns[:, :3], self._binds[..., joints])
        matrices[:, 3] += columns[:, 3]
        return matrices

    def _morph(self, chosen: Array, texels: Array) -> Array:
        """Write their weights. Return (2, 3, deformations): what those add to a box's middle and half size."""
        (targets,) = chosen[self._target_owners].nonzero()
        weights = weights_of(self._morphs[chosen & (self._target_counts > 0)])
        owners = self._target_owners[targets]
        texels[self._weight_texels[targets], 0] = weights
        added, starts = np.zeros((len(chosen), 2, 3)), run_starts(owners)
        shares = np.array([weights, np.abs(weights)]).T[..., None]
        added[owners[starts]] = np.add.reduceat(self._reach[targets] * shares, starts)
        return added.transpose(1, 2, 0)


def _put_matrices(texels: Array, places: Array, columns: Array) -> None:
    rows = columns.astype(np.float32).transpose(2, 0, 1).reshape(-1, 4)
    # As one item each, texels are scattered several times quicker.
    texels.view("V16")[(places[:, None] + np.arange(3)).ravel()] = np.ascontiguousarray(rows).view("V16")
