"""What a window's world coordinates mean: their unit, which way is up, and where they are on a map."""

from functools import cached_property

import numpy as np

from vsgpy.io.geo.georeference import MapReference
from vsgpy.scene import Node, Unit
from vsgpy.scene.arrays import Array, unit
from vsgpy.ui.tools.models import PlacedModel


class DataSpace:
    """up_is_fixed: the root's up holds everywhere, even on terrain"""

    def __init__(self, root: Node, models: list[PlacedModel], up_is_fixed: bool = False) -> None:
        self._root, self._models, self._up_is_fixed = root, models, up_is_fixed
        self.terrain = next((each for each in models if each.model.georeference is not None), None)

    @cached_property
    def unit(self) -> Unit | None:
        """Of `own` vectors. None unless the files say."""
        if self.terrain is not None:
            return self.terrain.model.unit
        linears = [each.matrix[:3, :3] for each in self._models]
        if not all(np.allclose(linear.T @ linear, np.eye(3), atol=1e-6) for linear in linears):
            return None
        units = {each.model.unit for each in self._models}
        return units.pop() if len(units) == 1 else None

    @property
    def suffix(self) -> str:
        """What follows a length."""
        return f" {self.unit.symbol}" if self.unit else ""

    def own(self, vectors: Array) -> Array:
        """(..., 3) steps in the world, as steps in the data, with one unit on all axes."""
        if self.terrain is None:
            return vectors
        steps: Array = vectors @ np.linalg.inv(self.terrain.matrix[:3, :3]).T
        if self.unit is None or self.unit.vertical is None:
            return steps
        return steps * (1, 1, self.unit.vertical.metres / self.unit.metres)

    def up_at(self, point: Array) -> Array:
        if self.terrain is None or self._up_is_fixed:
            return unit(self._root.up)
        return self.terrain.up_at(point)

    def describe(self, point: Array) -> str:
        if self.terrain is not None:
            return self.terrain.describe(point)
        return "x {:z.7g}, y {:z.7g}, z {:z.7g}".format(*point) if abs(point).max() < 1e4 else _FIXED(*point)

    def coordinate(self, point: Array, axis: int) -> float:
        """Its x, y or z as `describe` gives them. On the globe, z is the height."""
        if self.terrain is None or not isinstance(reference := self.terrain.model.georeference, MapReference):
            return float(point[axis])
        local = np.linalg.solve(self.terrain.matrix, [*point, 1])[:3]
        if axis == 2:
            return reference.height_at(local)
        return float(local[axis] if reference.native is None else reference.to_map(local)[axis])


_FIXED = "x {:z.3f}, y {:z.3f}, z {:z.3f}".format
