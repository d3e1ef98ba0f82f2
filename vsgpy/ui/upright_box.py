"""A box round a scene that stands upright."""

from contextlib import suppress

import numpy as np

from vsgpy.errors import HostCopyError
from vsgpy.scene import Node
from vsgpy.scene.arrays import Array, corners_of
from vsgpy.scene.summary import extent_along
from vsgpy.scene.viewpoints import upright_axes


def upright_corners(scene: Node, extent: Array | None, up: Array) -> Array:
    """Its (8, 3) corners in the world. `extent` is the scene's (2, 3) box as it is drawn.

    On the globe that box slants, and reaches far below the ground. Then the scene is walked for a closer one.
    """
    if np.count_nonzero(up) > 1:
        with suppress(HostCopyError):
            if (box := extent_along(axes := upright_axes(up), [scene])) is not None:
                corners: Array = corners_of(box) @ axes
                return corners
    return corners_of(np.array([[-1.0] * 3, [1.0] * 3]) if extent is None else extent)
