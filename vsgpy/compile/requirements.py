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
    """What is not on the device yet. It sizes the next pool block, so that one block takes a whole scene."""

    draws: int = 0
    buffer_bytes: int = 0
    image_bytes: int = 0

    @classmethod
    def of(
        cls, resources: DeviceResources, needs: Sequence[tuple[Array, list[Map]]]
    ) -> "ResourceRequirements":
        """From the `needs` of flattened scenes on one device. What they share counts once."""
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
