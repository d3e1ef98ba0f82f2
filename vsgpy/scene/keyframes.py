"""Keyframes as arrays, and their interpolation as glTF defines it, for all channels of many animations at once."""

import weakref
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from vsgpy.runs import run_starts, starts_of
from vsgpy.scene.arrays import Array

_serials = count()


class Mode(IntEnum):
    STEP = 0
    LINEAR = 1
    CUBIC = 2
    SLERP = 3


class Track(NamedTuple):
    """times: (keys,). values: (keys, width), or if cubic (keys, 3, width)"""

    times: Array
    values: Array
    mode: Mode


class Keys:
    """Tracks, end to end in one array. Those with the same times share them, and so one search.

    numbers: all the times and values
    start: where `numbers` is in the array that it is a part of
    timelines: (2, n): the first number of each, and how many times it has
    layout: (4, tracks): each one's timeline, first number, width and mode
    """

    def __init__(self, tracks: Sequence[Track]) -> None:
        known: dict[bytes, int] = {}
        timeline = [known.setdefault(track.times.tobytes(), len(known)) for track in tracks]
        parts = [*map(np.frombuffer, known), *(track.values.ravel() for track in tracks)]
        sizes = np.array([len(part) for part in parts])
        starts = starts_of(sizes)
        self.numbers, self.start, self.serial = np.concatenate(parts), 0, next(_serials)
        self.timelines = np.array([starts, sizes])[:, : len(known)]
        widths, modes = [track.values.shape[-1] for track in tracks], [track.mode for track in tracks]
        self.layout = np.array([timeline, starts[len(known) :], widths, modes])

    def tracks(self) -> Iterator[Track]:
        for timeline, start, width, mode in self.layout.T.tolist():
            first, keys = self.timelines[:, timeline].tolist()
            shape = (keys, 3, width) if mode == Mode.CUBIC else (keys, width)
            values = self.numbers[start : start + int(np.prod(shape))].reshape(shape)
            yield Track(self.numbers[first : first + keys], values, Mode(mode))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state | {"numbers": state["numbers"].copy(), "start": 0, "serial": next(_serials)}


class _Pool:
    """One array for the Keys that are played together. Only they keep it alive, so it goes when they do."""

    def __init__(self) -> None:
        self._members: weakref.WeakSet[Keys] = weakref.WeakSet()
        self._array: weakref.ref[Array] | None = None
        self._end = self._joined = 0

    def holding(self, wanted: Sequence[Keys]) -> Array:
        """Move their numbers into it. When it is full, or mostly dead, the living move to a new one."""
        array = self._array() if self._array else None
        new = [keys for keys in wanted if array is None or keys.numbers.base is not array]
        size = sum(len(keys.numbers) for keys in new)
        if array is None or self._end + size > len(array) or 4 * len(self._members) < self._joined:
            new = list(dict.fromkeys([*self._members, *new]))
            array = np.empty(2 * sum(len(keys.numbers) for keys in new))
            self._array, self._end, self._joined = weakref.ref(array), 0, 0
        for keys in new:
            start, self._end = self._end, self._end + len(keys.numbers)
            array[start : self._end] = keys.numbers
            keys.start, keys.numbers = start, array[start : self._end]
        self._members.update(new)
        self._joined += len(new)
        return array


_POOL = _Pool()


class _Group(NamedTuple):
    """Tracks of one mode and width."""

    mode: int
    width: int
    timelines: Array
    first_values: Array  # (width, tracks)
    places: Array  # the same shape


class Sampler:
    """The tracks of some Keys, sorted so that each mode and width is one array operation. For one thread at a time.

    places, steps: for each track, where its first number goes in the result, and how far apart its numbers are
    """

    def __init__(self, keys: Sequence[Keys], places: Array, steps: Array) -> None:
        self._serials = [each.serial for each in keys]
        self._pool = weakref.ref(_POOL.holding(keys)) if len(keys) > 1 else None
        starts = np.array([each.start for each in keys]) * (len(keys) > 1)
        line_counts = np.array([each.timelines.shape[1] for each in keys])
        self._owners = np.arange(len(keys)).repeat(line_counts)
        self._firsts, lengths = np.concatenate([each.timelines for each in keys], axis=1)
        self._firsts += starts[self._owners]
        self._lasts, self._search_steps = self._firsts + lengths - 1, int(lengths.max() - 1).bit_length()

        owners = np.arange(len(keys)).repeat([each.layout.shape[1] for each in keys])
        timelines, first_values, widths, modes = np.concatenate([each.layout for each in keys], axis=1)
        timelines += starts_of(line_counts)[owners]
        first_values += starts[owners]
        order = np.argsort(kinds := widths * len(Mode) + modes, kind="stable")
        self._groups = []
        for own in np.split(order, run_starts(kinds[order])[1:]):
            parts = np.arange(width := int(widths[own[0]]))[:, None]
            self._groups.append(
                _Group(
                    int(modes[own[0]]),
                    width,
                    timelines[own],
                    first_values[own] + parts,
                    places[own] + steps[own] * parts,
                )
            )

    def serves(self, keys: Sequence[Keys]) -> bool:
        """Whether it was made for these, and they are where they then were."""
        if [each.serial for each in keys] != self._serials:
            return False
        return self._pool is None or keys[0].numbers.base is self._pool()

    def fill(self, result: Array, keys: Sequence[Keys], seconds: Array) -> None:
        """Write each track's value at its Keys' time. Quaternions are not of unit length."""
        numbers: Any = keys[0].numbers if self._pool is None else keys[0].numbers.base
        now, before = np.maximum(seconds[self._owners], numbers[self._firsts]), self._firsts
        for power in reversed(range(self._search_steps)):  # a binary search in every timeline at once
            later = np.minimum(before + (1 << power), self._lasts)
            before = np.where(numbers[later] <= now, later, before)
        after = np.minimum(before + 1, self._lasts)
        start, end = numbers[before], numbers[after]
        span = end - start
        share = (np.minimum(now, end) - start) / np.where(span > 0, span, 1)
        before, after = before - self._firsts, after - self._firsts
        for mode, width, lines, first_values, places in self._groups:
            stride = 3 * width if mode == Mode.CUBIC else width
            left, right = first_values + before[lines] * stride, first_values + after[lines] * stride
            if mode == Mode.STEP:
                result[places] = numbers.take(left)
            elif mode == Mode.CUBIC:
                points = numbers.take([left + width, left + 2 * width, right, right + width])
                result[places] = _hermite(points, share[lines], span[lines])
            else:
                blend = _slerp if mode == Mode.SLERP else _lerp
                result[places] = blend(numbers.take(left), numbers.take(right), share[lines])


def _lerp(first: Array, second: Array, share: Array) -> Array:
    blended: Array = first * (1 - share) + second * share
    return blended


def _slerp(first: Array, second: Array, share: Array) -> Array:
    """Of (4, n) unit quaternions, the short way round. Their length is left to `compose`."""
    cosines = np.einsum("in,in->n", first, second)
    # No angle is quite zero, so that equal keys are no special case.
    angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)), 1e-9)
    sines = np.sin([(1 - share) * angles, share * angles]) / angles
    blended: Array = first * sines[0] + second * np.copysign(sines[1], cosines)
    return blended


def _hermite(points: Array, t: Array, span: Array) -> Array:
    """points: a value, its out-tangent, the next key's in-tangent, and that key's value"""
    blend, bend = t * t * (3 - 2 * t), span * t * (1 - t)
    curve: Array = (points * np.array([1 - blend, bend * (1 - t), -bend * t, blend])[:, None]).sum(axis=0)
    return curve
