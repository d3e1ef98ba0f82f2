"""What a compile is about to ask of a device."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vsgpy.compile.maps import Map
from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct


@dataclass(frozen=True)
class ResourceRequirements:
    """How much data a compile has yet to put on a device.

    It sets the size of the next pool block, so that one block takes a whole scene.

    draws: the number of meshes
    buffer_bytes: for vertices and indices
    image_bytes: for textures
    """

    draws: int = 0
    buffer_bytes: int = 0
    image_bytes: int = 0

    @classmethod
    def of(
        cls, resources: DeviceResources, needs: Sequence[tuple[Array, list[Map]]]
    ) -> "ResourceRequirements":
        """Add up the `needs` of the compiled scenes on one device. Data that they share counts once."""
        if not needs:
            return cls()
        meshes = needs[0][0] if len(needs) == 1 else distinct(np.concatenate([ids for ids, _ in needs]))
        draws, vertex_bytes, index_bytes = resources.geometry.missing(meshes)
        textures = {item for _, maps in needs for item in maps}
        return cls(
            len(draws),
            int(vertex_bytes.sum() + index_bytes.sum()),
            resources.textures.missing_bytes(textures),
        )
