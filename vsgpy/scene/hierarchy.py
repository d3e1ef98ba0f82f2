"""World matrices from local ones, for a whole tree at once."""

import numpy as np

from vsgpy.scene.arrays import Array

_WIDE = 64  # matrices; a narrower level is not worth a step of its own


def multiply_down(matrices: Array, parents: Array, waiting: Array) -> None:
    """`matrices[waiting]` comes in relative to each one's parent, and is made relative to the root, which is 0.

    A wide level, as in a crowd of skeletons, is one step. In any other step each matrix doubles its reach up the
    tree, so a chain of 100,000 takes 17.
    """
    if not len(waiting):
        return
    relative_to = np.zeros(len(parents), np.intp)
    relative_to[waiting] = parents[waiting]
    with np.errstate(over="ignore", invalid="ignore"):
        while len(waiting):
            above = relative_to[waiting]
            further = relative_to[above]
            (ready,) = (further == 0).nonzero()
            ids, waiting = waiting, waiting[further != 0]
            if len(waiting) and len(ready) >= max(_WIDE, len(waiting) // 32):
                ids, above, further = ids[ready], above[ready], further[ready]
            matrices[ids] = matrices.take(above, axis=0) @ matrices.take(ids, axis=0)
            relative_to[ids] = further
