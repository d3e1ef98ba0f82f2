"""The texture coordinates of one primitive, and how each of its maps reads them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.attributes import Attributes
from vsgpy.io.export.gltf.coloring import Coloring
from vsgpy.io.export.gltf.document import Json, single
from vsgpy.scene import UvMapping, VertexIndexDraw

_PLAIN = UvMapping(0), UvMapping(1)
_ARRAYS = "uvs", "uvs2"


class Lookup(NamedTuple):
    """The number of a TEXCOORD attribute, and the values of KHR_texture_transform."""

    number: int
    offset: tuple[float, ...] = (0, 0)
    rotation: float = 0
    scale: tuple[float, ...] = (1, 1)


class UvSets:
    def __init__(self, draw: VertexIndexDraw, coloring: Coloring | None) -> None:
        self._draw, self._has_color_map = draw, coloring is not None and coloring.is_texture_on(draw)
        self._sets: list[Coloring | UvMapping] = [coloring] if coloring and self._has_color_map else []
        self._sets += [_PLAIN[n] for n, name in enumerate(_ARRAYS) if name in draw.vertices.layout.columns]

    def lookup(self, slot: str, mapping: UvMapping) -> Lookup | None:
        """None if the draw has no uvs for it, and so does not show that map."""
        if slot == "texture" and self._has_color_map:
            return Lookup(0)
        plain = _PLAIN[mapping.uv_set] if _PLAIN[mapping.uv_set] in self._sets else _PLAIN[0]
        if plain not in self._sets:
            return None
        if mapping.matrix == plain.matrix:
            return Lookup(self._sets.index(plain))
        (a, b, offset_u), (c, d, offset_v) = mapping.matrix
        if abs(a * b + c * d) > 1e-6 * math.hypot(a, c) * math.hypot(
            b, d
        ):  # shear, which needs uvs of its own
            if (baked := UvMapping(plain.uv_set, mapping.matrix)) not in self._sets:
                self._sets.append(baked)
            return Lookup(self._sets.index(baked))
        angle = math.atan2(-c, a) if a or c else math.atan2(b, d)
        scale = math.hypot(a, c), b * math.sin(angle) + d * math.cos(angle)
        return Lookup(self._sets.index(plain), (offset_u, offset_v), angle, scale)

    def attributes(self, written: Attributes) -> Json:
        """Call it after every `lookup`."""
        return {
            f"TEXCOORD_{number}": written.once(
                (self._draw.vertices, "uvs", each), partial(self._write, each, written)
            )
            for number, each in enumerate(self._sets)
        }

    def _write(self, source: Coloring | UvMapping, written: Attributes) -> int:
        if isinstance(source, Coloring):
            return written.floats(source.uvs(self._draw))
        uvs, matrix = self._draw.vertices.get(_ARRAYS[source.uv_set]), np.array(source.matrix)
        assert uvs is not None
        return written.floats(uvs if source in _PLAIN else single(uvs @ matrix[:, :2].T + matrix[:, 2]))
