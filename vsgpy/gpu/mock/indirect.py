"""Which bytes the commands of an indirect draw reach."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.mock.pass_objects import MockPipeline
from vsgpy.gpu.mock.resources import MockBuffer
from vsgpy.gpu.mock.spans import NOTHING, Spans
from vsgpy.gpu.mock.state import require
from vsgpy.gpu.types import INDIRECT_STRIDE, Array
from vsgpy.runs import starts_of

INDEX_BYTES = 4
SPARSE_RATIO = 32  # gathering an index costs about as much as reducing this many
NEGATIVE_OFFSET = "out of range: an indirect command has a negative vertex offset"


class Commands(NamedTuple):
    """The commands that draw something, as int64 columns."""

    size: Array  # in indices, or in vertices where there are none
    instance_count: Array
    first_index: Array
    first_vertex: Array
    first_instance: Array


class Reach(NamedTuple):
    """For each vertex buffer, the bytes that are read, and those with the vertices below each command's least
    index, which a Draw lists too."""

    indices: Spans = NOTHING
    elements: Sequence[tuple[Spans, Spans]] = ()


def command_bytes(count: int, indexed: bool) -> int:
    return count * INDIRECT_STRIDE - (0 if indexed else 4)


def parse(data: bytes, indexed: bool) -> Commands:
    words = np.frombuffer(data if indexed else data + bytes(4), np.uint32).reshape(-1, 5)
    words = words[(words[:, 0] > 0) & (words[:, 1] > 0)]
    size, instance_count, third, fourth, fifth = words.T.astype(np.int64, order="C")
    if indexed:
        return Commands(size, instance_count, third, fourth.astype(np.int32).astype(np.int64), fifth)
    return Commands(size, instance_count, np.zeros_like(size), third, fourth)


def reach(data: bytes, indices: MockBuffer | None, pipeline: MockPipeline) -> Reach:
    """Raises if the commands reach past the index buffer."""
    if len(data) <= INDIRECT_STRIDE:
        return _reach_of_one(data, indices, pipeline)
    commands = parse(data, indices is not None)
    if not len(commands.size):
        return Reach()
    index_spans, lowest, highest = NOTHING, np.zeros_like(commands.size), commands.size - 1
    if indices is not None:
        require(commands.first_vertex.min() >= 0, NEGATIVE_OFFSET)
        starts, ends = commands.first_index, commands.first_index + commands.size
        index_spans = Spans.merged(starts * INDEX_BYTES, ends * INDEX_BYTES)
        indices.check_range("indices", index_spans)
        lowest, highest = _extremes(indices.data[: index_spans.high].view(np.uint32), starts, ends)

    def elements(binding: int, first: Array, last: Array) -> Spans:
        stride, extent = pipeline.spec.strides[binding], pipeline.extents[binding]
        return Spans.merged(first * stride, last * stride + extent) if extent else NOTHING

    last_vertex = commands.first_vertex + highest
    vertices = elements(0, commands.first_vertex + lowest, last_vertex)
    reported = elements(0, commands.first_vertex, last_vertex) if lowest.any() else vertices
    last_instance = commands.first_instance + commands.instance_count - 1
    instances = [elements(n, commands.first_instance, last_instance) for n in range(1, len(pipeline.extents))]
    return Reach(index_spans, [(vertices, reported), *zip(instances, instances, strict=True)])


def _extremes(values: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """The least and the greatest of each values[start:end]."""
    # reduceat also reduces what lies between one range and the next, so take each range once and in order.
    keys = starts.astype(np.uint64) << np.uint64(32) | (ends - starts).astype(np.uint64)
    _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
    starts, sizes = starts[distinct], (ends - starts)[distinct]
    total = int(sizes.sum())
    if len(values) - starts[0] > SPARSE_RATIO * total:
        packed = starts_of(sizes)
        values, starts = values[np.repeat(starts - packed, sizes) + np.arange(total)], packed
    lasts = starts + sizes - 1  # reduceat refuses an edge at the very end, so the last value joins separately
    edges = np.column_stack([starts, lasts]).ravel()
    lowest = np.minimum(np.minimum.reduceat(values, edges)[::2], values[lasts])
    highest = np.maximum(np.maximum.reduceat(values, edges)[::2], values[lasts])
    return lowest[inverse], highest[inverse]


def _reach_of_one(data: bytes, indices: MockBuffer | None, pipeline: MockPipeline) -> Reach:
    """A scene with a buffer for each mesh has a call for each too, where numpy's overhead would dominate."""
    if indices is None:
        size, instance_count, first_vertex, first_instance = struct.unpack("=4I", data)
    else:
        size, instance_count, first_index, first_vertex, first_instance = struct.unpack("=3IiI", data)
    if not size or not instance_count:
        return Reach()
    index_spans, lowest, highest = NOTHING, 0, size - 1
    if indices is not None:
        require(first_vertex >= 0, NEGATIVE_OFFSET)
        index_spans = Spans(first_index * INDEX_BYTES, (first_index + size) * INDEX_BYTES)
        indices.check_range("indices", index_spans)
        values = indices.data[index_spans.low : index_spans.high].view(np.uint32)
        lowest, highest = int(values[values.argmin()]), int(values[values.argmax()])

    def elements(binding: int, first: int, last: int) -> Spans:
        stride, extent = pipeline.spec.strides[binding], pipeline.extents[binding]
        return Spans(first * stride, last * stride + extent) if extent else NOTHING

    vertices = elements(0, first_vertex + lowest, first_vertex + highest)
    last_instance = first_instance + instance_count - 1
    instances = [elements(n, first_instance, last_instance) for n in range(1, len(pipeline.extents))]
    reported = elements(0, first_vertex, first_vertex + highest)
    return Reach(index_spans, [(vertices, reported), *zip(instances, instances, strict=True)])
