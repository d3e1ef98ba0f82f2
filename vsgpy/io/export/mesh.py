"""Parts joined into one set of arrays, in the file's coordinates. Each instance of a part has its own vertices."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from vsgpy.errors import Error
from vsgpy.io.export.draws import normal_matrices
from vsgpy.io.export.parts import Part
from vsgpy.io.export.scales import colors_on, field_values
from vsgpy.runs import slices, spread, starts_of
from vsgpy.scene import ColorScale, Unit, UvMapping, VertexIndexDraw
from vsgpy.scene.arrays import Array, all_finite, box_of, unit
from vsgpy.scene.color import LINEAR, linear_to_srgb, srgb_to_linear

_MOST = 2**31 - 1  # vertices or primitives; readers count them in 32 bits
_ON_ONE_THREAD = 2**13  # vertices; for more, BLAS would wake threads that then spin
_STEPS = 2**16 - 1
_SRGB = np.rint(255 * linear_to_srgb(np.arange(_STEPS + 1) / _STEPS)).astype(np.uint8)
_FACTORS = np.stack([LINEAR, LINEAR, LINEAR, np.arange(256, dtype=np.float32) / 255], axis=1)
_PLAIN = UvMapping()


class Mesh:
    """starts: the first vertex of each part, and then the number of all
    frame: (4, 4), from the file's coordinates to those in which a colour scale measures
    """

    def __init__(self, parts: list[Part], frame: Array) -> None:
        self.parts, self._frame = parts, frame
        self._copies = np.array([part.copies for part in parts], np.int64)
        self._sizes = np.array([part.draw.vertices.count for part in parts], np.int64)
        self.primitive_counts = self._copies * np.array(
            [part.draw.primitive_count for part in parts], np.int64
        )
        self.corners = np.array([part.draw.corners for part in parts], np.int64)
        self.starts = np.concatenate([[0], np.cumsum(self._copies * self._sizes)])
        self.count = int(self.starts[-1])
        if (most := max(self.count, int(self.primitive_counts.sum()))) > _MOST:
            raise Error(
                f"with each instance written out, it has {most:,} vertices or triangles, and the format holds "
                f"{_MOST:,}. Save it as .glb, which keeps instances, or choose a box"
            )
        self._part_of_copy = np.repeat(np.arange(len(parts)), self._copies)
        self._copy_sizes = self._sizes[self._part_of_copy]

    def has(self, name: str) -> Array:
        """A flag for each part: whether its vertices have that array."""
        return np.array([name in part.draw.vertices.layout.columns for part in self.parts], bool)

    def per_vertex(self, values: Array) -> Array:
        """From one value for each part."""
        return np.repeat(values, np.diff(self.starts), axis=0)

    @cached_property
    def positions(self) -> Array:
        """(n, 3). They are float32 only if that is exact."""
        local = self._joined(lambda part: part.draw.vertices.local_positions(), np.zeros(3, np.float32))
        origins = np.array([part.draw.vertices.origin for part in self.parts]).reshape(-1, 3)[
            self._part_of_copy
        ]
        offsets = np.einsum("nij,nj->ni", self._linear, origins) + self._matrices[:, :3, 3]
        if self._is_unturned and not offsets.any():
            return local
        with np.errstate(all="ignore"):
            positions = self._transformed(local, self._linear, offsets)
        if not all_finite(positions):
            raise ValueError("its transforms take some vertices past the largest number")
        return positions

    @cached_property
    def normals(self) -> Array:
        """(n, 3) float32, and zero for the parts that have none."""
        normals = self._joined(lambda part: part.draw.normals, np.zeros(3, np.float32))
        if self._is_unturned:
            return normals
        return unit(self._transformed(normals, normal_matrices(self._linear))).astype(np.float32)

    def uvs(self, mappings: list[UvMapping]) -> Array:
        """(n, 2) from the top left, as each part's mapping gives them; zero for the parts that have none."""
        chosen = {id(part): mapping for part, mapping in zip(self.parts, mappings, strict=True)}

        def mapped(part: Part) -> Array | None:
            mapping = chosen[id(part)]
            if (uvs := uvs_of(part.draw, mapping)) is None or mapping.matrix == _PLAIN.matrix:
                return uvs
            matrix = np.array(mapping.matrix)
            moved: Array = uvs @ matrix[:, :2].T + matrix[:, 2]
            return moved

        return self._joined(mapped, np.zeros(2, np.float32))

    def field(self, name: str) -> Array:
        """(n,), and NaN for the parts that do not have it."""
        return self._joined(lambda part: part.draw.fields.get(name), np.full((), np.nan, np.float32))

    def colors(self, tints: Array) -> Array:
        """(n, 4) sRGB bytes: the colours of vertices and instances, times each part's (r, g, b, a) in 0..1."""
        white = np.full(4, 255, np.uint8)
        factors = np.hstack([srgb_to_linear(tints[:, :3]), tints[:, 3:]]).astype(np.float32)[
            self._part_of_copy
        ]
        first_copies = starts_of(self._copies).tolist()
        for part, first in zip(self.parts, first_copies, strict=True):
            if (own := part.draw.instance_colors) is not None:
                factors[first : first + len(own)] *= _FACTORS[own, range(4)]
        if not any(part.scale or part.draw.colors is not None for part in self.parts):
            return np.repeat(_as_bytes(factors), self._copy_sizes, axis=0)
        colors = self._joined(lambda part: part.draw.colors, white)
        is_tinted = (factors != 1).any()
        if is_tinted or any(part.scale for part in self.parts):
            colors = colors.copy()
        for part, start, stop in zip(
            self.parts, self.starts.tolist(), self.starts[1:].tolist(), strict=False
        ):
            if part.scale:
                colors[start:stop] = colors_on(part.scale, self._values(part, part.scale, slice(start, stop)))
        for run in slices(self.count if is_tinted else 0):
            colors[run] = _as_bytes(_FACTORS[colors[run], range(4)] * factors[self._copies_of(run)])
        return colors

    def primitives(self, corners: int) -> Array:
        """(m, corners) uint32, of the parts that have so many. Mirrored triangles are turned to face as they did."""
        chosen = self.corners == corners
        parts = [part for part, is_chosen in zip(self.parts, chosen.tolist(), strict=True) if is_chosen]
        if not parts:
            return np.empty((0, corners), np.uint32)
        copies = np.flatnonzero(chosen[self._part_of_copy])
        counts = (self.primitive_counts // self._copies)[self._part_of_copy[copies]]
        primitives = _end_to_end([_tiled(part.draw.primitives, part.copies) for part in parts])
        if (firsts := (self._copy_ends - self._copy_sizes)[copies].astype(np.uint32)).any():
            primitives = primitives + np.repeat(firsts, counts)[:, None]
        if corners == 3 and (mirrored := np.linalg.det(self._linear[copies]) < 0).any():
            primitives = np.where(np.repeat(mirrored, counts)[:, None], primitives[:, [0, 2, 1]], primitives)
        return primitives

    @cached_property
    def _matrices(self) -> Array:
        """(copies, 4, 4)"""
        stacks = (
            part.matrix[None] if part.draw.instances is None else part.matrix @ part.draw.instances
            for part in self.parts
        )
        return np.concatenate([np.empty((0, 4, 4)), *stacks])

    @cached_property
    def _linear(self) -> Array:
        return np.ascontiguousarray(self._matrices[:, :3, :3])

    @cached_property
    def _is_unturned(self) -> bool:
        return bool((self._linear == np.eye(3)).all())

    @cached_property
    def _copy_ends(self) -> Array:
        return np.cumsum(self._copy_sizes)

    def _copies_of(self, run: slice) -> Array | int:
        """Whose each of these vertices is; one number if they are all of one copy."""
        first, last = np.searchsorted(self._copy_ends, [run.start, run.stop - 1], "right").tolist()
        if first == last:
            return int(first)
        owners: Array = (
            first
            + spread(np.diff(self._copy_ends[first : last + 1].clip(max=run.stop), prepend=run.start))[0]
        )
        return owners

    def _transformed(self, vectors: Array, linear: Array, offsets: Array | None = None) -> Array:
        moved = np.empty((self.count, 3))
        for run in slices(self.count, _ON_ONE_THREAD):
            copies = self._copies_of(run)
            if isinstance(copies, int):
                moved[run] = vectors[run] @ linear[copies].T
            else:
                np.einsum("nij,nj->ni", linear[copies], vectors[run].astype(np.float64), out=moved[run])
            if offsets is not None:
                moved[run] += offsets[copies]
        return moved

    def _joined(self, array_of: Callable[[Part], Array | None], absent: Array) -> Array:
        """It may be a view of a draw's own array."""
        pieces = [
            np.broadcast_to(absent, (size * copies, *absent.shape))
            if (own := array_of(part)) is None
            else _tiled(own, copies)
            for part, size, copies in zip(
                self.parts, self._sizes.tolist(), self._copies.tolist(), strict=True
            )
        ]
        return _end_to_end(pieces or [np.broadcast_to(absent, (0, *absent.shape))])

    def _values(self, part: Part, scale: ColorScale, rows: slice) -> Array:
        if scale.axis:
            axis = np.array(scale.axis)
            heights: Array = (
                self.positions[rows] @ (axis @ self._frame[:3, :3]) + axis @ self._frame[:3, 3] + scale.datum
            )
            return heights
        return _tiled(field_values(part.draw, scale), part.copies)


def uvs_of(draw: VertexIndexDraw, mapping: UvMapping) -> Array | None:
    """The set that a mapping reads."""
    return draw.vertices.get("uvs2" if mapping.uv_set and "uvs2" in draw.vertices.layout.columns else "uvs")


def single_precision_error(positions: Array, unit: Unit | None) -> float:
    """How far float32 would move some of the (n, 3) positions, if that matters; or else 0.

    It matters from half a millimetre, taking an unknown unit for a metre; or a ten-thousandth of their extent.
    """
    if positions.dtype == np.float32 or not len(positions):
        return 0.0
    box = box_of(positions)
    allowed = min(5e-4 / (unit.metres if unit else 1), 1e-4 * np.ptp(box, axis=0).max() or np.inf)
    if np.abs(box).max() * 2.0**-24 <= allowed:  # no rounding can be more than that
        return 0.0
    with np.errstate(over="ignore"):
        error = max(
            float(np.abs(positions[run].astype(np.float32) - positions[run]).max())
            for run in slices(len(positions))
        )
    return error if error > allowed else 0.0


def _as_bytes(factors: Array) -> Array:
    """From (n, 4) linear colours with alpha, in 0..1."""
    colors: Array = _SRGB[(factors * _STEPS + 0.5).astype(np.uint16)]
    colors[:, 3] = factors[:, 3] * 255 + 0.5
    return colors


def _tiled(values: Array, copies: int) -> Array:
    return values if copies == 1 else np.tile(values, (copies, *[1] * (values.ndim - 1)))


def _end_to_end(pieces: list[Array]) -> Array:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
