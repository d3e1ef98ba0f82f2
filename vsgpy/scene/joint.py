"""A robot's joints, and the matrices that their values give."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.transform import MatrixTransform

JointType = Literal["fixed", "revolute", "continuous", "prismatic", "floating", "planar"]
ONE_AXIS = "revolute", "continuous", "prismatic"


@dataclass(frozen=True, eq=False)
class Joint:
    """A robot's joint, which places a link in its parent link's space.

    Values are in radians, or in metres for a prismatic joint.

    link: the node that the joint moves
    origin: the link's (4, 4) matrix at the value 0
    axis: the direction to turn about or slide along, in the link's own space
    lower, upper: the limits. They are for your information: values are never clamped
    mimic: the name of a joint to follow. This joint's value is that joint's times `multiplier`, plus `offset`
    """

    name: str
    type: JointType
    link: MatrixTransform
    origin: Array
    axis: tuple[float, ...] = (1.0, 0.0, 0.0)
    lower: float = -math.inf
    upper: float = math.inf
    mimic: str | None = None
    multiplier: float = 1.0
    offset: float = 0.0


class Linkage:
    """The joints that turn or slide, as arrays. Each is driven by one column of values, or by none."""

    def __init__(self, joints: Iterable[Joint], columns: dict[str, int]) -> None:
        by_name = {joint.name: joint for joint in joints}
        moving, drives = [joint for joint in by_name.values() if joint.type in ONE_AXIS], _drives(by_name)
        self._links = [joint.link for joint in moving]
        table = np.array([drives[joint.name][1:] for joint in moving]).reshape(-1, 2)
        self._multipliers, self._offsets = table[:, :1], table[:, 1:]
        self._columns = np.array([columns.get(drives[joint.name][0], -1) for joint in moving], np.intp)
        self._slides = np.array([joint.type == "prismatic" for joint in moving], bool)[:, None]
        self._terms = np.array([_terms(joint) for joint in moving]).reshape(-1, 3, 16)

    def matrices(self, values: Array, chosen: Array | None = None) -> tuple[list[MatrixTransform], Array]:
        """From (count, columns) values to links and their (count, links, 4, 4) local matrices.

        chosen: (columns,) flags; only the links that those drive are returned
        """
        rows = np.arange(len(self._links))
        if chosen is not None:
            rows = rows[np.append(chosen, False)[self._columns]]
        drivers = np.vstack([values.T, np.zeros(len(values))])[self._columns[rows]]  # -1 takes the zeros
        own = drivers * self._multipliers[rows] + self._offsets[rows]
        weights = np.ones((*own.shape, 3))
        weights[..., 1], weights[..., 2] = np.where(self._slides[rows], own, np.sin(own)), 1 - np.cos(own)
        stack = (weights @ self._terms[rows]).reshape(*own.shape, 4, 4)
        return [self._links[row] for row in rows.tolist()], stack.swapaxes(0, 1)


def _terms(joint: Joint) -> Array:
    """The matrices that 1, sin q and 1 - cos q weigh in Rodrigues' formula. A slide weighs the second by q."""
    if not any(joint.axis):
        raise ValueError(f"the axis of joint {joint.name!r} is zero")
    step, axis = np.zeros((4, 4)), unit(np.divide(joint.axis, np.abs(joint.axis).max()))
    if joint.type == "prismatic":
        step[:3, 3] = axis
    else:
        step[:3, :3] = np.cross(np.eye(3), axis)
    terms: Array = joint.origin @ np.array([np.eye(4), step, step @ step])
    return terms


def _drives(joints: dict[str, Joint]) -> dict[str, tuple[str, float, float]]:
    """For each joint: the name at the end of its chain of mimics, and the whole chain's multiplier and offset."""
    drives: dict[str, tuple[str, float, float]] = {}
    for name in joints:
        chain: dict[str, Joint] = {}
        while name not in drives and (joint := joints.get(name)) and joint.mimic is not None:
            if name in chain:
                raise ValueError(f"joint {name!r} mimics itself, through a cycle of mimic joints")
            chain[name], name = joint, joint.mimic
        end, multiplier, offset = drives.setdefault(name, (name, 1.0, 0.0))
        for joint in reversed(chain.values()):
            multiplier, offset = joint.multiplier * multiplier, joint.multiplier * offset + joint.offset
            drives[joint.name] = end, multiplier, offset
    return drives
