"""The options that cut a model open and draw its edges."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import click
import numpy as np

from vsgpy import ClipPlane, Edges, Model
from vsgpy.cli.options import option_group
from vsgpy.cli.parameters import AXIS, CREASE_ANGLE, Parsed, Vector, parse_point
from vsgpy.cli.points import POINT, GivenPoint
from vsgpy.scene.clip_plane import MOST_CLIP_PLANES

_ACROSS_AN_AXIS = re.compile(r"([xyz])\s*=([^:]+)(?::\s*(above|below))?", re.IGNORECASE)
_SIGNS = {"above": 1.0, "below": -1.0}


class GivenPlane(NamedTuple):
    """point: plain numbers are in the model's own coordinates
    normal: towards the side that is removed; a number stands for that multiple of the model's up
    """

    point: GivenPoint | Vector
    normal: Vector | float

    def in_space_of(self, model: Model) -> ClipPlane:
        point = self.point.in_space_of(model) if isinstance(self.point, GivenPoint) else self.point
        return ClipPlane(
            point, np.multiply(self.normal, model.up) if isinstance(self.normal, float) else self.normal
        )


@dataclass(frozen=True)
class DraftingOptions:
    clip: tuple[GivenPlane, ...]
    edges: float | None

    def __post_init__(self) -> None:
        if len(self.clip) > MOST_CLIP_PLANES:
            raise click.UsageError(f"--clip can be given at most {MOST_CLIP_PLANES} times")

    def apply_to(self, model: Model) -> None:
        """Raises ValueError if a point cannot be related to the model."""
        if self.clip:
            model.clip_planes = tuple(plane.in_space_of(model) for plane in self.clip)
        if self.edges is not None:
            model.edges = Edges(self.edges)


def _given_plane(text: str) -> GivenPlane:
    if match := _ACROSS_AN_AXIS.fullmatch(text.strip()):
        axis, side = match[1].lower(), (match[3] or "above").lower()
        point = parse_point(" ".join(match[2] if name == axis else "0" for name in "xyz"))
        return GivenPlane(point, AXIS.parse(axis if side == "above" else f"-{axis}"))
    place, _, side = text.rpartition(":")  # the name of a reference system may hold a colon too
    side = side.strip().lower()
    return GivenPlane(POINT.parse(place), _SIGNS.get(side) or AXIS.parse(side))


drafting_options = option_group(
    "drafting",
    DraftingOptions,
    click.option(
        "--clip",
        type=Parsed("PLANE", _given_plane, "a plane such as z=1.2, x=0:below or X,Y,Z:NX,NY,NZ"),
        multiple=True,
        help="Cut away what is above z=1.2, or under z=1.2:below, or on the normal's side of X,Y,Z:NX,NY,NZ.",
    ),
    click.option(
        "--edges",
        type=CREASE_ANGLE,
        is_flag=False,
        flag_value=Edges().angle,
        help=f"Draw borders, and creases of more than this many degrees.  [default: {Edges().angle:g}]",
    ),
)
