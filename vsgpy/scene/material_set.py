"""The colours of many materials at once."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only
from vsgpy.scene.color import as_colors
from vsgpy.scene.material import COLORS, Material
from vsgpy.scene.slot_store import index_of


class MaterialSet:
    """Reads and writes the colours of many materials in one array operation, as a TransformSet does matrices."""

    def __init__(self, materials: Iterable[Material]) -> None:
        self._materials = tuple(materials)
        for material in self._materials:
            if not isinstance(material, Material):
                raise TypeError(f"a MaterialSet holds Material objects, not {type(material).__name__}")
        if len(set(self._materials)) != len(self._materials):
            raise ValueError("materials holds a material twice, which would give it two colours")

    @cached_property
    def _slots(self) -> slice | Array:
        return index_of(np.array([material.color_slot for material in self._materials], np.intp))

    @property
    def materials(self) -> tuple[Material, ...]:
        """The materials, in the order of the rows of `colors`."""
        return self._materials

    @property
    def colors(self) -> Array:
        """A read-only (n, 4) copy, in sRGB from 0 to 1.

        Assign an (n, 3) or (n, 4) array, in 0..1 or as uint8, to recolour the materials. With three columns they
        become opaque.
        """
        return read_only(COLORS.values[self._slots].copy())

    @colors.setter
    def colors(self, colors: ArrayLike) -> None:
        rows = as_colors(colors, "colors")
        if len(rows) != len(self):
            raise ValueError(
                f"colors has {len(rows)} rows, but there are {len(self)} materials: give one each"
            )
        COLORS.write(self._slots, rows)

    def __len__(self) -> int:
        return len(self._materials)

    def __getstate__(self) -> dict[str, Any]:
        return {"_materials": self._materials}
