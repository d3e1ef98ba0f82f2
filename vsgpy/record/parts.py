"""The commands that a view draws in place of those of its large meshes."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.runs import run_starts


class Manner(IntEnum):
    """How a command is drawn."""

    AS_EVER = 0
    AS_POINTS = 1  # the corners of its triangles
    CULLING_SMALL = 2  # see shaders/small_primitives.glsl


class Spans(NamedTuple):
    """Ranges of indices, or of vertices where there are none. Each counts from the first of its entry."""

    owners: Array  # their entries
    firsts: Array
    lengths: Array
    manners: Array


class Parts(NamedTuple):
    counts: Array  # of commands, by entry. Each has at least one, which may be empty
    spans: Spans
    spacing: float  # 0 if nothing is left out. In an orthographic view, about how far apart the vertices are


def in_order(groups: list[Spans], entry_count: int) -> Spans:
    """By entry, with an empty one for each entry that has none."""
    unseen = np.setdiff1d(np.arange(entry_count), np.concatenate([each.owners for each in groups]))
    joined = list(map(np.concatenate, zip(*groups, Spans(unseen, *[0 * unseen] * 3), strict=True)))
    order = np.argsort(joined[0], kind="stable")
    return Spans(*(each[order] for each in joined))


def merged(spans: Spans) -> Spans:
    """Those that follow on from each other become one."""
    owners, firsts, lengths, manners = spans
    starts = run_starts(owners, manners, firsts + lengths - lengths.cumsum())
    return Spans(owners[starts], firsts[starts], np.add.reduceat(lengths, starts), manners[starts])
