"""Pools of memory for textures. Images never share a block with buffers, so granularity cannot bite."""

from collections.abc import Sequence

import numpy as np

from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import Array, Requirements
from vsgpy.memory.allocation import Need, allocate
from vsgpy.memory.block_pool import MIB, Block, BlockPool


class ImagePools(BlockPool):
    own_block_above = 32 * MIB
    _type_bits = -1

    def place(self, images: Sequence[Image]) -> Array:
        """Reserve memory for all of these images, or for none, and bind them."""
        sizes, alignments, type_bits = zip(*(image.requirements for image in images), strict=True)
        # Vulkan gives every optimally tiled colour image the same types, so any block suits any texture.
        self._type_bits = type_bits[0]
        ids = self.reserve(np.array(sizes), np.array(alignments))
        for image, reservation in zip(images, ids.tolist(), strict=True):
            self.bind(image, reservation)
        return ids

    def bind(self, image: Image, reservation: int) -> None:
        table = self.reservations
        image.bind(self.blocks[int(table.block[reservation])].memory, int(table.offset[reservation]))

    def _create_block(self, size: int) -> Block:
        return Block(allocate(self.device, Requirements(size, 1, self._type_bits), Need.DEVICE), None)
