"""Levels of detail, held or paged in. These are only data: a view chooses, and a DatabasePager loads."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, get_args

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite, vector3
from vsgpy.scene.group import Group
from vsgpy.scene.matrices import largest_scale
from vsgpy.scene.node import Node

Metric = Literal["distance", "pixels", "error", "inside"]
PageSource = Callable[[], Node]


@dataclass(frozen=True, eq=False)
class Volume:
    """The bounding volume of a LOD: a sphere, an oriented box, or a box grown by a radius.

    center: (3,)
    radius: of the sphere. With `half_axes`, how far the volume reaches beyond the box
    half_axes: (3, 3); each row is a vector from the box's centre to the middle of a face
    """

    center: Any
    radius: float = 0.0
    half_axes: Any = ((0, 0, 0),) * 3

    def __post_init__(self) -> None:
        axes = real_array(self.half_axes, "half_axes").astype(np.float64)
        if axes.shape != (3, 3) or not 0 <= self.radius < math.inf:
            raise ValueError(
                f"half_axes must be (3, 3) and radius 0 or more, not {axes.shape} and {self.radius}"
            )
        require_finite(axes, "half_axes")
        object.__setattr__(self, "center", read_only(vector3(self.center, "center")))
        object.__setattr__(self, "half_axes", read_only(axes))

    @classmethod
    def of_box(cls, bounds: ArrayLike) -> "Volume":
        """Return the Volume of an axis-aligned box, from its (2, 3) minimum and maximum."""
        low, high = np.asarray(bounds, np.float64)
        return cls((low + high) / 2, half_axes=np.diag((high - low) / 2))

    def box(self, matrix: Array) -> Array:
        """Return the (2, 3) minimum and maximum of this volume after it is moved by a (4, 4) matrix."""
        linear = matrix[:3, :3]
        reach = np.abs(self.half_axes @ linear.T).sum(axis=0) + self.radius * np.linalg.norm(linear, axis=1)
        center = linear @ self.center + matrix[:3, 3]
        return np.array([center - reach, center + reach])

    def moved(self, matrix: Array, margin: float = 0.0) -> "Volume":
        """Return a Volume that encloses this one after it is grown by `margin` and moved by a (4, 4) matrix."""
        linear, radius = matrix[:3, :3], (self.radius + margin) * largest_scale(matrix)
        return Volume(linear @ self.center + matrix[:3, 3], radius, self.half_axes @ linear.T)


class Level(Group):
    """One level of detail in a LOD. It shows while the LOD's metric is in the range `low <= metric < high`.

    content: a node; or, in a PagedLOD, a function that returns a node or raises. The function is called on a
        background thread, and its `str` names it in messages. The node that it loads belongs to the pager, and never
        becomes a child of this level
    """

    __slots__ = ("_range", "_source")

    def __init__(
        self, content: Node | PageSource, low: float = 0.0, high: float = math.inf, *, name: str = ""
    ) -> None:
        if not (isinstance(content, Node) or callable(content)):
            raise TypeError(
                f"content must be a Node or a function that loads one, not {type(content).__name__}"
            )
        if not low <= high:
            raise ValueError(f"low must not be above high, as {low} is above {high}")
        super().__init__([content] if isinstance(content, Node) else [], name=name)
        self._source = None if isinstance(content, Node) else content
        self._range = float(low), float(high)

    @property
    def source(self) -> PageSource | None:
        """The function that loads the level, or None if the level was given a node."""
        return self._source

    @property
    def range(self) -> tuple[float, float]:
        """(low, high), as given to the constructor."""
        return self._range


class LOD(Group):
    """A node that chooses among levels of detail, by a metric such as the distance from the camera.

    It shows each Level whose range holds the metric, and nothing while `volume` is out of view. The metrics are:

    - "distance": from the eye to the volume's centre, in the node's own units.
    - "pixels": the size of the volume on screen, as OpenSceneGraph computes it.
    - "error": how many pixels `error` scene units span at the volume's nearest point, as in 3D Tiles.
    - "inside": 1 while the eye is in the volume, and 0 otherwise. The volume then need not be in view.
    """

    __slots__ = ("_error", "_metric", "_volume")

    def __init__(
        self,
        levels: Iterable[Level],
        volume: Volume | None,
        metric: Metric = "distance",
        error: float = 0.0,
        *,
        name: str = "",
    ) -> None:
        super().__init__(levels, name=name)
        if metric not in get_args(Metric):
            raise ValueError(f'metric must be "distance", "pixels", "error" or "inside", not {metric!r}')
        if not 0 <= error < math.inf:
            raise ValueError(f"error must be a finite number, 0 or more, not {error}")
        if not all(isinstance(level, Level) for level in self.children) or len(set(self.children)) < len(
            self.children
        ):
            raise TypeError("levels must be distinct Level objects")
        if not isinstance(self, PagedLOD) and (volume is None or any(level.source for level in self.levels)):
            raise TypeError("a LOD needs a volume, and only a PagedLOD's levels can be loaded by functions")
        if not isinstance(volume, Volume | None):
            raise TypeError(f"volume must be a Volume, not {type(volume).__name__}")
        self._volume, self._metric, self._error = volume, metric, float(error)

    @property
    def levels(self) -> tuple[Level, ...]:
        return self.children  # type: ignore[return-value]

    @property
    def volume(self) -> Volume | None:
        return self._volume

    @property
    def metric(self) -> Metric:
        return self._metric

    @property
    def error(self) -> float:
        return self._error

    def add(self, child: Node) -> NoReturn:
        raise TypeError("a LOD's levels are fixed; edit what is in a level, or make a new LOD")

    def remove(self, child: Node) -> NoReturn:
        self.add(child)


class PagedLOD(LOD):
    """A LOD that loads some of its levels only when a view needs them. List the coarsest level first.

    Levels load in order, and a level stays loaded for as long as a later one does. Until a wanted level is on the
    device, the finest earlier level that is there shows instead.

    volume: with None, every level is always wanted. That suits an index whose extent is unknown until it is read
    bounds: a tighter volume than `volume`, for cameras to frame while `is_hollow` is true
    """

    __slots__ = ("_bounds",)

    def __init__(
        self,
        levels: Iterable[Level],
        volume: Volume | None,
        metric: Metric = "distance",
        error: float = 0.0,
        *,
        name: str = "",
        bounds: Volume | None = None,
    ) -> None:
        super().__init__(levels, volume, metric, error, name=name)
        if not isinstance(bounds, Volume | None):
            raise TypeError(f"bounds must be a Volume, not {type(bounds).__name__}")
        self._bounds = bounds

    @property
    def bounds(self) -> Volume | None:
        return self._bounds or self._volume

    @property
    def is_hollow(self) -> bool:
        """Whether it has paged levels but no coarse level in memory that they replace.

        Its extent is then known only from `bounds` or `volume`.
        """
        replaced = any(level.source is None and level.range[1] < math.inf for level in self.levels)
        return not replaced and any(level.source for level in self.levels)


def read_page(level: Level) -> Node:
    """What its source loads."""
    assert level.source is not None
    if not isinstance(content := level.source(), Node):
        raise TypeError(f"a page must be a Node, not {type(content).__name__}")
    return content
