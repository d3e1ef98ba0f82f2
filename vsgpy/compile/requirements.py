"""What a compile is about to ask of a device."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vsgpy.compile.context import Context
from vsgpy.memory.columns import distinct


@dataclass(frozen=True)
class ResourceRequirements:
    """What is not on the device yet. It sizes the next pool block, so that one block takes a whole scene."""

    draws: int = 0
    buffer_bytes: int = 0
    image_bytes: int = 0

    @classmethod
    def of(cls, contexts: Sequence[Context]) -> "ResourceRequirements":
        """For flattened contexts of one device. What they share counts once."""
        if not contexts:
            return cls()
        resources = contexts[0].resources
        meshes = distinct(np.concatenate([context.table.meshes() for context in contexts]))
        draws, vertex_bytes, index_bytes = resources.geometry.missing(meshes)
        textures = {texture for context in contexts for texture in context.textures()}
        return cls(
            len(draws),
            int(vertex_bytes.sum() + index_bytes.sum()),
            resources.textures.missing_bytes(textures),
        )
