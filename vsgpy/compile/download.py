"""Copying a mesh back from its device, for the rare query about one whose host copy is gone."""

from contextlib import ExitStack
from typing import Any

import numpy as np

from vsgpy.compile.resources import DeviceResources
from vsgpy.gpu.types import REGION, Array, BufferUsage
from vsgpy.memory.allocation import HostBuffer, Need
from vsgpy.scene import VertexIndexDraw, Vertices

_PIECE = 2**24  # bytes, so that it works beside a full device


def download_mesh(resources: DeviceResources, mesh: int) -> tuple[Array, Array | None]:
    """Of a mesh that is placed: (n, 3) float32 positions about its origin, and its flat indices if it has any."""
    packed, indices = _download(resources, mesh)
    return packed[:, :3].view(np.float32), indices


def with_host_copy(resources: DeviceResources, draw: VertexIndexDraw) -> VertexIndexDraw:
    """A draw that is placed; or if it has dropped its host copy, another with the same arrays, as it is posed."""
    if draw.has_host_copy:
        return draw
    packed, indices = _download(resources, resources.geometry.meshes.ids[draw])
    arrays: dict[str, Any] = {
        name: packed[:, words].view(np.uint8 if name == "colors" else np.float32)
        for name, words in draw.vertices.layout.columns.items()
    }
    vertices = Vertices(**arrays, fields=draw.fields)
    vertices.origin = draw.vertices.origin
    deformation = draw.deformation and draw.deformation.extended(np.arange(len(packed)), np.zeros_like)
    return VertexIndexDraw(vertices, indices, topology=draw.topology, deformation=deformation)


def _download(resources: DeviceResources, mesh: int) -> tuple[Array, Array | None]:
    meshes, sets = resources.geometry.meshes, resources.geometry.vertex_sets
    with resources.guard:
        resources.transfer.flush()
        own, index_count = meshes.vertex_set[mesh], meshes.index_count[mesh]
        packed = _words(resources, sets.reservation[own], 0, sets.count[own] * sets.stride[own])
        packed = packed.reshape(sets.count[own], -1)
        if index_count < 0:
            return packed, None
        return packed, _words(resources, meshes.reservation[mesh], meshes.index_start[mesh], 4 * index_count)


def _words(resources: DeviceResources, reservation: int, start: int, size: int) -> Array:
    device, source = resources.device, resources.geometry.pools.info(reservation)
    result = np.empty(size, np.uint8)
    with ExitStack() as owner:
        landing = HostBuffer(device, min(int(size), _PIECE), BufferUsage.TRANSFER_DST, Need.READBACK)
        owner.callback(landing.destroy)
        pool = device.create_command_pool(device.queue)
        owner.callback(pool.destroy)
        commands = pool.allocate()
        for done in range(0, size, _PIECE):
            piece = result[done : done + _PIECE]
            region = np.array([(source.offset + start + done, 0, len(piece))], REGION)
            commands.begin()
            commands.memory_barrier()
            commands.copy_buffer(source.buffer, landing.buffer, region)
            commands.memory_barrier()
            commands.end()
            device.queue.submit(commands).wait()
            landing.invalidate()
            piece[:] = landing.bytes[: len(piece)]
    return result.view(np.uint32)
