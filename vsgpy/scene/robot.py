"""A model that is posed by its joints."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, all_finite, read_only, real_array
from vsgpy.scene.joint import Joint, Linkage
from vsgpy.scene.model import Model
from vsgpy.scene.names import likely_meant
from vsgpy.scene.node import Z_UP, Node
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.worlds import Worlds

JointValues: TypeAlias = Mapping[str, ArrayLike] | ArrayLike


class Robot(Model):
    """A Model with joints, as `load` returns for a URDF file.

    Each link is a MatrixTransform under its parent link. +Z is up.

    links, joints: dicts by name, in the file's order
    """

    __slots__ = ("_columns", "_linkage", "_values", "joints", "links")

    def __init__(
        self,
        children: Iterable[Node],
        links: Mapping[str, MatrixTransform],
        joints: Iterable[Joint],
        *,
        name: str = "",
    ) -> None:
        super().__init__(children, name=name)
        self.up = Z_UP
        self.links, self.joints = dict(links), {joint.name: joint for joint in joints}
        free = (each.name for each in self.joints.values() if each.type != "fixed" and each.mimic is None)
        self._columns = {name: column for column, name in enumerate(free)}
        self._linkage, self._values = (
            Linkage(self.joints.values(), self._columns),
            np.zeros(len(self._columns)),
        )
        self._pose(self._values, None)

    @property
    def joint_names(self) -> list[str]:
        """The names of the joints that are neither fixed nor mimic, in the order that arrays of values use."""
        return list(self._columns)

    @property
    def joint_values(self) -> Array:
        """The (joints,) values that `set_joints` last gave the robot itself. They start at zero."""
        return read_only(self._values)

    @property
    def joint_limits(self) -> Array:
        """The (joints, 2) lower and upper limits; infinite where there is no limit."""
        limits = [(self.joints[name].lower, self.joints[name].upper) for name in self._columns]
        return np.array(limits, np.float64).reshape(-1, 2)

    def visuals(self, link: str) -> list[Node]:
        """Return the nodes that the link of this name shows, without its child links."""
        if link not in self.links:
            raise ValueError(f"{self._label} has no link named {link!r}{likely_meant(link, self.links)}")
        links = set(self.links.values())
        return [child for child in self.links[link].children if child not in links]

    def set_joints(self, values: JointValues, worlds: Worlds | None = None) -> None:
        """Pose the robot. Values are in radians or metres, and are never clamped. Mimic joints follow.

        values: {name: value}, which leaves the other joints as they are; or an array in the order of `joint_names`
        worlds: pose the robot's copies in these Worlds, and not the robot itself. An array is then (count, joints),
            and each value of a mapping is (count,), or one number for all
        """
        if not isinstance(worlds, Worlds | None):
            raise TypeError(f"worlds must be a Worlds or None, not {type(worlds).__name__}")
        leading = () if worlds is None else (worlds.count,)
        if isinstance(values, Mapping):
            table, chosen = self._named(values, leading)
        else:
            table, chosen = self._ordered(values, leading), None
        if not all_finite(table):
            *world, column = np.argwhere(~np.isfinite(table))[0]
            where = f" in world {world[0]}" if world else ""
            raise ValueError(f"the value of joint {self.joint_names[column]!r}{where} is not a finite number")
        if worlds is None:
            self._pose(table, chosen)
        else:
            worlds.set_matrices(*self._linkage.matrices(table, chosen))

    def _own_node(self, name: str) -> Node | None:
        return self.links.get(name)

    def _pose(self, values: Array, chosen: Array | None) -> None:
        links, stack = self._linkage.matrices(values[None], chosen)
        TransformSet(links).matrices = stack[0]
        self._values = values

    def _ordered(self, values: ArrayLike, leading: tuple[int, ...]) -> Array:
        table, shape = real_array(values, "values").astype(np.float64), (*leading, len(self._columns))
        if table.shape != shape:
            each = "each world and each" if leading else "each"
            hint = "; to pose many worlds, pass worlds" if table.ndim == 2 and not leading else ""
            raise ValueError(
                f"values must have shape {shape}, for {each} of joint_names, not {table.shape}{hint}"
            )
        return table

    def _named(self, values: Mapping[str, ArrayLike], leading: tuple[int, ...]) -> tuple[Array, Array]:
        table, chosen = np.tile(self._values, (*leading, 1)), np.zeros(len(self._columns), bool)
        for name, value in values.items():
            column, given = self._column(name), real_array(value, f"the value of joint {name!r}")
            if given.shape not in ((), leading):
                wanted = f"one number or {leading}, for each world" if leading else "one number"
                raise ValueError(f"the value of joint {name!r} must be {wanted}, not of shape {given.shape}")
            table[..., column], chosen[column] = given, True
        return table, chosen

    def _column(self, name: str) -> int:
        if name in self._columns:
            return self._columns[name]
        if (joint := self.joints.get(name)) is None:
            raise ValueError(f"{self._label} has no joint named {name!r}{likely_meant(name, self._columns)}")
        why = "is fixed" if joint.mimic is None else f"mimics {joint.mimic!r}"
        raise ValueError(f"joint {name!r} {why}, so it takes no value: set only those in joint_names")
