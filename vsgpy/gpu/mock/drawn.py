"""What a pass would have drawn, decoded on demand from the bytes that it read."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.descriptors import PipelineSpec
from vsgpy.gpu.mock.indirect import INDEX_BYTES, parse
from vsgpy.gpu.mock.pass_objects import MockPipeline
from vsgpy.gpu.mock.snapshot import Snapshot
from vsgpy.gpu.types import FORMAT_BYTES, Array, Format, Rect

# The attributes' locations, as docs/extending.md gives them.
POSITION, NORMAL, UV, COLOR, MODEL_X, MODEL_Y, MODEL_Z, MODEL_LOW, BASE_COLOR, FACTORS = range(10)


class Source(NamedTuple):
    """A buffer, as it was."""

    snapshot: Snapshot
    offset: int

    def read(self, start: int, size: int) -> Array:
        return self.snapshot.read(self.offset + start, self.offset + start + size)


class DrawCall(NamedTuple):
    commands: bytes
    indexed: bool
    pipeline: MockPipeline
    viewport: Rect
    push_constants: bytes
    uniforms: bytes
    textures: tuple[Array | None, ...]
    indices: Source | None
    vertex_buffers: list[Source | None]


class Draw:
    """One instance of one mesh. What the pipeline has no attribute for is None."""

    def __init__(self, call: DrawCall, size: int, first_index: int, first_vertex: int, instance: int) -> None:
        self._call = call
        self._size = size
        self._first_index = first_index
        self._first_vertex = first_vertex
        self._instance = instance

    def __repr__(self) -> str:
        return f"<Draw of {self.topology}: {self._size} {'indices' if self._call.indexed else 'vertices'}>"

    @property
    def pipeline(self) -> PipelineSpec:
        """The description of the pipeline that was bound."""
        return self._call.pipeline.spec

    @property
    def topology(self) -> str:
        """`"triangles"`, `"lines"` or `"points"`."""
        return self.pipeline.topology

    @property
    def samples(self) -> int:
        """Samples a pixel, of the pass that it was drawn in."""
        return self.pipeline.render_pass.samples

    @property
    def viewport(self) -> Rect:
        """The area of the target that it was drawn to, in pixels."""
        return self._call.viewport

    @property
    def push_constants(self) -> bytes:
        """The bytes that had been pushed when it was drawn."""
        return self._call.push_constants

    @property
    def texture(self) -> Array | None:
        """The base colour's: (h, w, 4) uint8, level 0."""
        return self._call.textures[0] if self._call.textures else None

    @property
    def textures(self) -> tuple[Array | None, ...]:
        """By binding: (h, w, bytes of a texel) uint8. A compressed one has 4x4 blocks in place of texels."""
        return self._call.textures

    @property
    def uniforms(self) -> bytes:
        """The view's block, up to its lights."""
        return self._call.uniforms

    @cached_property
    def indices(self) -> Array | None:
        """Flat uint32."""
        if self._call.indices is None:
            return None
        data = self._call.indices.read(self._first_index * INDEX_BYTES, self._size * INDEX_BYTES)
        return data.view(np.uint32)

    @cached_property
    def positions(self) -> Array | None:
        """(n, 3) float32: vertices 0 to the largest index, or with no indices the n that were drawn."""
        return self._per_vertex(POSITION)

    @cached_property
    def normals(self) -> Array | None:
        """(n, 3) float32."""
        return self._per_vertex(NORMAL)

    @cached_property
    def uvs(self) -> Array | None:
        """(n, 2) float32."""
        return self._per_vertex(UV)

    @cached_property
    def colors(self) -> Array | None:
        """(n, 4) uint8."""
        return self._per_vertex(COLOR)

    @cached_property
    def matrix(self) -> Array | None:
        """(4, 4) float64, with both parts of the translation added up."""
        matrix = np.eye(4)
        for number, location in enumerate((MODEL_X, MODEL_Y, MODEL_Z)):
            row = self._per_instance(location)
            if row is None:
                return None
            matrix[number] = row
        low = self._per_instance(MODEL_LOW)
        if low is not None:
            matrix[:3, 3] += low[:3]
        return matrix

    @cached_property
    def color(self) -> Array | None:
        """The material's colour factor: (4,) float32, linear RGBA."""
        return self._per_instance(BASE_COLOR)

    @cached_property
    def factors(self) -> Array | None:
        """The material's other factors, as the shader receives them."""
        return self._per_instance(FACTORS)

    def _per_vertex(self, location: int) -> Array | None:
        count = self._size if self.indices is None else int(self.indices.max()) + 1
        return self._decode(location, self._first_vertex, count)

    def _per_instance(self, location: int) -> Array | None:
        rows = self._decode(location, self._instance, 1)
        return None if rows is None else np.array(rows[0])

    def _decode(self, location: int, first: int, count: int) -> Array | None:
        attribute = self._call.pipeline.attributes.get(location)
        if attribute is None or (source := self._call.vertex_buffers[attribute.binding]) is None:
            return None
        stride, width = self.pipeline.strides[attribute.binding], FORMAT_BYTES[attribute.format]
        data = source.read(first * stride + attribute.offset, (count - 1) * stride + width)
        rows: Array = np.ndarray((count, width), np.uint8, data, strides=(stride, 1)).copy()
        return rows if attribute.format == Format.RGBA8_UNORM else rows.view(np.float32)


class DrawnPass:
    """A pass that cleared a depth buffer, with those that went on from it. `size` is (width, height)."""

    def __init__(self, size: tuple[int, int], samples: int) -> None:
        self.size = size
        self.samples = samples
        self.calls: list[DrawCall] = []
        self.is_auxiliary = False  # it has drawn, but only what another pass does too, as for a shadow map

    @property
    def draw_calls(self) -> int:
        """Those whose commands culling has all emptied are left out."""
        return sum(bool(parse(call.commands, call.indexed)[1].any()) for call in self.calls)

    def __repr__(self) -> str:
        return f"<DrawnPass of size {self.size}: {self.samples} samples, {self.draw_calls} draw calls>"

    @cached_property
    def draws(self) -> list[Draw]:
        """One for each instance drawn, in order."""
        return [
            Draw(call, size, first_index, first_vertex, instance)
            for call in self.calls
            for size, instance_count, first_index, first_vertex, first_instance in zip(
                *(column.tolist() for column in parse(call.commands, call.indexed)), strict=True
            )
            for instance in range(first_instance, first_instance + instance_count)
        ]
