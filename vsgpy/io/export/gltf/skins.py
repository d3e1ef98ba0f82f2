"""Skins.

In glTF the joints alone place a skinned mesh, while in a scene graph the transforms above the draw do too. The two
agree if the skeleton hangs in the draw's own space, so a draw that has none there gets a copy.
"""

import numpy as np

from vsgpy.io.export.gltf.document import Document, named, single
from vsgpy.io.export.gltf.unfolding import SkinUse, Unfolding
from vsgpy.scene import MatrixTransform, translate


def write_skins(document: Document, unfolding: Unfolding) -> bool:
    """Whether the scene needs a node over its roots, since the joints of a skin must have a common ancestor."""
    tree, indices, needs_root = unfolding.tree, dict[tuple[object, ...], int](), False
    for use in unfolding.skin_uses:
        if (key := use[1:]) not in indices:
            joints = _joints(use, unfolding)
            binds = use.skin.inverse_bind @ translate(np.array(use.origin))
            binds[:, 3] = 0, 0, 0, 1
            matrices = document.accessor(single(binds.transpose(0, 2, 1).reshape(-1, 16)))
            entry = named(use.skin.name) | {"joints": joints, "inverseBindMatrices": matrices}
            indices[key] = document.add("skins", entry)
            needs_root |= len(set(map(tree.outermost, joints))) > 1
        tree.entries[use.node]["skin"] = indices[key]
    return needs_root


def _joints(use: SkinUse, unfolding: Unfolding) -> list[int]:
    above, joints = use.skin.skeleton(), dict[int, None]()
    nodes: dict[MatrixTransform | None, int] = {None: use.frame}
    for joint in use.skin.joints:
        climbed: list[MatrixTransform] = []
        link: MatrixTransform | None = joint
        while link is not None and link not in nodes:
            climbed.append(link)
            link = above[link]
        for link in reversed(climbed):
            nodes[link] = unfolding.transform_in(nodes[above[link]], link)
        # A skin may list a node only once.
        joints[unfolding.tree.add(nodes[joint]) if nodes[joint] in joints else nodes[joint]] = None
    return list(joints)
