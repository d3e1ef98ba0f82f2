"""Keyframe animation of transforms and morph weights, as glTF defines it.

All that an animation moves is one flat vector: ten numbers for each node, then the morph weights. Every
interpolation is a weighted sum of two keys and two tangents, so one gather evaluates all channels.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite
from vsgpy.scene.deformation import MorphWeights
from vsgpy.scene.transform import MatrixTransform, TransformSet

AnimatedPath = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["step", "linear", "cubic"]

_COLUMNS = {"translation": range(3), "rotation": range(3, 7), "scale": range(7, 10)}
_NODE_WIDTH = 10


class RestPose(NamedTuple):
    """The parts of a node's matrix. `rotation` is a quaternion, xyzw."""

    translation: Sequence[float] = (0.0, 0.0, 0.0)
    rotation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
    scale: Sequence[float] = (1.0, 1.0, 1.0)


class Channel:
    """The keys of one property: a MatrixTransform's translation, rotation or scale, or a MorphWeights' weights.

    times: (keys,) seconds, in order
    values: (keys, width); if cubic, (keys, 3, width): in-tangent, value and out-tangent, with tangents per
        second. A rotation is a quaternion, xyzw
    """

    def __init__(
        self,
        target: MatrixTransform | MorphWeights,
        path: AnimatedPath,
        times: ArrayLike,
        values: ArrayLike,
        interpolation: Interpolation = "linear",
    ) -> None:
        for choice, choices in (path, get_args(AnimatedPath)), (interpolation, get_args(Interpolation)):
            if choice not in choices:
                raise ValueError(f"{choice!r} is not one of {', '.join(map(repr, choices))}")
        kind = MorphWeights if path == "weights" else MatrixTransform
        if not isinstance(target, kind):
            raise TypeError(f"the target of {path} must be a {kind.__name__}, not {type(target).__name__}")
        self.target, self.path, self.interpolation = target, path, interpolation
        self.times, self.values = _finite_copy(times, "times"), _finite_copy(values, "values")
        if self.times.ndim != 1 or not self.times.size or (self.times[1:] < self.times[:-1]).any():
            raise ValueError("times must be one or more numbers that never decrease")
        width = len(target.values) if isinstance(target, MorphWeights) else len(_COLUMNS[path])
        shape = (len(self.times), 3, width) if interpolation == "cubic" else (len(self.times), width)
        if self.values.shape != shape:
            raise ValueError(f"values must have shape {shape}, not {self.values.shape}")

    def at(self, seconds: float) -> Array:
        """Its (width,) value at that time. A quaternion is not of unit length."""
        return _Keys([self]).at(seconds)


class Animation:
    """Channels that play together. The pose of their targets when it is made is the rest pose.

    `apply` sets a node's whole matrix: the parts that no channel moves are at rest.

    rest: those parts, for nodes whose matrix does not tell them, as with a zero or negative scale
    """

    def __init__(
        self,
        name: str,
        channels: Iterable[Channel],
        *,
        rest: Mapping[MatrixTransform, RestPose] | None = None,
    ) -> None:
        channels = list(channels)
        if not channels:
            raise ValueError("an animation needs one or more channels")
        self.name = name
        self.duration = max(0.0, *(float(channel.times[-1]) for channel in channels))
        targets = dict.fromkeys(channel.target for channel in channels)
        self._nodes = TransformSet(target for target in targets if isinstance(target, MatrixTransform))
        self._morphs = [target for target in targets if isinstance(target, MorphWeights)]
        self._rest_matrices = self._nodes.matrices
        parts = decompose(self._rest_matrices)
        for row, node in enumerate(self._nodes.nodes):
            if rest and node in rest:
                parts[row] = np.concatenate(rest[node])
        self._rest = np.concatenate([parts.ravel(), *(morph.values for morph in self._morphs)])
        require_finite(self._rest, "the rest pose")
        sizes = [_NODE_WIDTH] * len(self._nodes) + [len(morph.values) for morph in self._morphs]
        starts = dict(zip([*self._nodes.nodes, *self._morphs], np.cumsum([0, *sizes]).tolist(), strict=False))
        self._morph_starts: list[int] = [starts[morph] for morph in self._morphs]
        self._destinations = np.array(
            [
                starts[channel.target] + column
                for channel in channels
                for column in _COLUMNS.get(channel.path, range(channel.values.shape[-1]))
            ]
        )
        self._keys = _Keys(channels)

    @property
    def channels(self) -> list[Channel]:
        """Made anew from its keys, which it holds only once."""
        channels, nodes = [], self._nodes.nodes
        paths: dict[int, AnimatedPath] = {0: "translation", 3: "rotation", 7: "scale"}
        morphs = dict(zip(self._morph_starts, self._morphs, strict=True))
        for component, keys in self._keys.by_channel():
            if (start := int(self._destinations[component])) in morphs:
                channels.append(Channel(morphs[start], "weights", *keys))
            else:
                channels.append(Channel(nodes[start // _NODE_WIDTH], paths[start % _NODE_WIDTH], *keys))
        return channels

    @property
    def rest(self) -> dict[MatrixTransform, RestPose]:
        """Of each transform that it moves."""
        parts = self._rest[: len(self._nodes) * _NODE_WIDTH].reshape(-1, _NODE_WIDTH).tolist()
        return {
            node: RestPose(row[:3], row[3:7], row[7:])
            for node, row in zip(self._nodes.nodes, parts, strict=True)
        }

    def apply(self, seconds: float) -> None:
        """Pose the targets. Before its first key and after its last, a channel holds that key."""
        if math.isnan(seconds):
            raise ValueError("seconds must be a number, not NaN")
        state = self._rest.copy()
        state[self._destinations] = self._keys.at(seconds)
        if count := len(self._nodes):
            parts = state[: count * _NODE_WIDTH].reshape(count, _NODE_WIDTH)
            self._nodes.matrices = compose(parts[:, :3], parts[:, 3:7], parts[:, 7:])
        self._set_weights(state)

    def reset(self) -> None:
        """Put the targets back in their rest pose."""
        self._nodes.matrices = self._rest_matrices
        self._set_weights(self._rest)

    def _set_weights(self, state: Array) -> None:
        for morph, start in zip(self._morphs, self._morph_starts, strict=True):
            morph.values = state[start : start + len(morph.values)]

    def __repr__(self) -> str:
        return f"<Animation {self.name!r} {self.duration:g} s>"


class _Keys:
    """The keys of many channels, end to end. A component is one number of one channel's result."""

    def __init__(self, channels: list[Channel]) -> None:
        counts = np.array([len(channel.times) for channel in channels])
        widths = np.array([channel.values.shape[-1] for channel in channels])
        sizes = np.array([channel.values.size for channel in channels])
        kinds = np.array([channel.interpolation for channel in channels])
        self._numbers, self._last = np.arange(len(channels)), np.cumsum(counts) - 1
        self._first = self._last - counts + 1
        # Complex numbers sort by real part and then imaginary, so one search finds every channel's key.
        times = np.concatenate([channel.times for channel in channels])
        self._ordered = np.repeat(self._numbers, counts) + 1j * times
        self._values = np.concatenate([_unit_keys(channel).ravel() for channel in channels])
        self._moving, self._cubic = kinds != "step", kinds == "cubic"
        turning = np.array([channel.path == "rotation" for channel in channels])
        self._slerped = np.flatnonzero(turning & (kinds == "linear"))

        first_components = np.cumsum(widths) - widths
        self._quaternions = first_components[self._slerped, None] + np.arange(4)
        self._owners = np.repeat(self._numbers, widths)
        self._strides = (sizes // counts)[self._owners]
        self._to_tangent = (widths * self._cubic)[self._owners]
        starts = (np.cumsum(sizes) - sizes - first_components)[self._owners]
        self._starts = starts + np.arange(len(self._owners)) + self._to_tangent

    def by_channel(self) -> Iterator[tuple[int, tuple[Array, Array, Interpolation]]]:
        """The first component of each, and its times, values and interpolation."""
        for number, component in enumerate(np.searchsorted(self._owners, self._numbers).tolist()):
            times = self._ordered.imag[self._first[number] : self._last[number] + 1]
            start = self._starts[component] - self._to_tangent[component]
            values = self._values[start : start + len(times) * self._strides[component]].reshape(
                len(times), -1
            )
            if self._cubic[number]:
                yield component, (times, values.reshape(len(times), 3, -1), "cubic")
            else:
                yield component, (times, values, "linear" if self._moving[number] else "step")

    def at(self, seconds: float) -> Array:
        """(components,). Quaternions are not of unit length."""
        times = self._ordered.imag
        now = np.clip(seconds, times[self._first], times[self._last])
        before = np.searchsorted(self._ordered, self._numbers + 1j * now, side="right") - 1
        after = np.minimum(before + 1, self._last)
        span = times[after] - times[before]
        t = self._moving * (now - times[before]) / np.where(span > 0, span, 1)
        left, right = (
            self._starts + (k - self._first)[self._owners] * self._strides for k in (before, after)
        )
        keys = self._values[np.array([left, right, left + self._to_tangent, right - self._to_tangent])]

        blend, bend = np.where(self._cubic, t * t * (3 - 2 * t), t), self._cubic * span * t * (1 - t)
        shares = np.array([1 - blend, blend, bend * (1 - t), -bend * t])
        cosines = (keys[0, self._quaternions] * keys[1, self._quaternions]).sum(axis=1)
        half_turns, linear = np.arccos(np.minimum(np.abs(cosines), 1)) / np.pi, shares[:2, self._slerped]
        # Slerp's sin(share * angle), less a common factor. As a sinc, it needs no special case at zero.
        shares[:2, self._slerped] = linear * np.sinc(linear * half_turns)
        shares[1, self._slerped[cosines < 0]] *= -1  # the short way round
        result: Array = (keys * shares[:, self._owners]).sum(axis=0)
        return result


def compose(translations: Array, rotations: Array, scales: Array) -> Array:
    """(n, 4, 4) from (n, 3) translations, (n, 4) xyzw quaternions of any length, and (n, 3) scales."""
    x, y, z, w = rotations.T.astype(np.float64)
    norms = x * x + y * y + z * z + w * w
    turns = np.array(
        [
            [-y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, -x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, -x * x - y * y],
        ]
    ) * (2 / np.where(norms == 0, 1, norms))
    matrices = np.zeros((len(norms), 4, 4))
    matrices[:, :3, :3] = (np.eye(3) + turns.transpose(2, 0, 1)) * scales[:, None, :]
    matrices[:, :3, 3], matrices[:, 3, 3] = translations, 1
    return matrices


def decompose(matrices: Array) -> Array:
    """(n, 10): translation, the nearest rotation, and scale. A mirror is taken to be along x."""
    axes = matrices[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1)
    scales[np.linalg.det(axes) < 0, 0] *= -1
    (a, b, c), (d, e, f), (g, h, i) = (axes / np.where(scales == 0, 1, scales)[:, None]).transpose(1, 2, 0)
    # The quaternion is this matrix's leading eigenvector, which exists even when an axis has no length.
    fit = np.array(
        [
            [a - e - i, b + d, c + g, h - f],
            [b + d, e - a - i, f + h, c - g],
            [c + g, f + h, i - a - e, d - b],
            [h - f, c - g, d - b, a + e + i],
        ]
    )
    return np.hstack([matrices[:, :3, 3], np.linalg.eigh(fit.transpose(2, 0, 1))[1][..., -1], scales])


def _unit_keys(channel: Channel) -> Array:
    """The values, with quaternions of unit length where slerp needs that."""
    if channel.path != "rotation" or channel.interpolation != "linear":
        return channel.values
    lengths = np.linalg.norm(channel.values, axis=1, keepdims=True)
    unit: Array = channel.values / np.where(lengths == 0, 1, lengths)
    return unit


def _finite_copy(value: ArrayLike, name: str) -> Array:
    array = real_array(value, name).astype(np.float64)
    require_finite(array, name)
    return read_only(array)
