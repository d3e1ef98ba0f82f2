"""Keyframe animation of transforms and morph weights, as glTF defines it.

Applying an animation only notes the time. When a matrix or a weight is next needed, all the animations that have been
applied since are worked out together, so a crowd costs what one large animation does.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, require_finite, unit
from vsgpy.scene.deformation import MorphWeights
from vsgpy.scene.keyframes import Keys, Mode, Sampler, Track
from vsgpy.scene.matrix_store import STORE
from vsgpy.scene.old_pickles import OldKeys, animation_state
from vsgpy.scene.slot_store import index_of
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.trs import compose, decompose

AnimatedPath = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["step", "linear", "cubic"]

_FIRST_PARTS = {"translation": 0, "rotation": 3, "scale": 7, "weights": -1}  # among a node's ten numbers
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}
_NODE_WIDTH = 10
_MODES = {"step": Mode.STEP, "linear": Mode.LINEAR, "cubic": Mode.CUBIC}
_LARGEST = 1e50  # no interpolation of such numbers overflows
_Keys = OldKeys  # pickles of the first release look for it here


class RestPose(NamedTuple):
    """A node's matrix as a translation, a rotation and a scale.

    translation, scale: along x, y and z
    rotation: a quaternion, xyzw
    """

    translation: Sequence[float] = (0.0, 0.0, 0.0)
    rotation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
    scale: Sequence[float] = (1.0, 1.0, 1.0)


class Channel:
    """The keyframes of one animated property.

    target, path: a MatrixTransform and "translation", "rotation" or "scale"; or a MorphWeights and "weights"
    times: (keys,) seconds, in order
    values: (keys, width). A rotation is a quaternion, xyzw. With "cubic" interpolation, (keys, 3, width): the
        in-tangent, the value and the out-tangent, with tangents per second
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
        width = len(target.values) if isinstance(target, MorphWeights) else _WIDTHS[path]
        shape = (len(self.times), 3, width) if interpolation == "cubic" else (len(self.times), width)
        if self.values.shape != shape:
            raise ValueError(f"values must have shape {shape}, not {self.values.shape}")

    def at(self, seconds: float) -> Array:
        """Return the (width,) value at a time. A quaternion is not normalised."""
        keys, value = [Keys([self.track()])], np.empty(self.values.shape[-1])
        Sampler(keys, np.zeros(1, np.intp), np.ones(1, np.intp)).fill(value, keys, np.array([seconds]))
        return value

    def track(self) -> Track:
        """For the pipeline: its keys, with quaternions of unit length where slerp needs that."""
        if self.path != "rotation" or self.interpolation != "linear":
            return Track(self.times, self.values, _MODES[self.interpolation])
        return Track(self.times, unit(self.values), Mode.SLERP)


class Animation:
    """A set of channels that play together. Call `apply` to pose their targets at a time.

    The rest pose is the pose that the targets have when the animation is made. `apply` sets a node's whole matrix, so
    any translation, rotation or scale that no channel moves takes its rest value.

    rest: {node: RestPose}, for nodes whose matrix cannot be split into those parts, as with a zero or negative scale
    duration: the time of the last key, in seconds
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
        # Of two channels for one property, the later wins.
        channels = list({(each.target, each.path): each for each in channels}.values())
        targets = dict.fromkeys(channel.target for channel in channels)
        self._nodes = TransformSet(target for target in targets if isinstance(target, MatrixTransform))
        self._morphs = [target for target in targets if isinstance(target, MorphWeights)]
        self._rest_matrices = self._nodes.matrices
        parts = decompose(self._rest_matrices)
        for row, node in enumerate(self._nodes.nodes):
            if rest and node in rest:
                parts[row] = np.concatenate(rest[node])
        self._rest_parts = _finite_copy(parts, "the rest pose")
        self._rest_weights = np.concatenate([np.empty(0), *(morph.values for morph in self._morphs)])
        starts = np.cumsum([0, *(len(morph.values) for morph in self._morphs)]).tolist()
        self._morph_spans = list(map(slice, starts, starts[1:]))
        numbers: dict[object, int] = {node: row for row, node in enumerate(self._nodes.nodes)}
        numbers.update(zip(self._morphs, starts, strict=False))
        # For each channel: its node or its first weight, and which of a node's numbers it starts at.
        self._aims = np.array([(numbers[each.target], _FIRST_PARTS[each.path]) for each in channels]).T
        self._keys = Keys([channel.track() for channel in channels])
        self._slots: Array | None = None
        self._playback: _Playback | None = None  # the last in which it came first

    @property
    def channels(self) -> list[Channel]:
        """A new list of copies of its channels. Changing them does not change the animation."""
        morphs = {span.start: morph for span, morph in zip(self._morph_spans, self._morphs, strict=True)}
        paths: dict[int, Any] = {part: path for path, part in _FIRST_PARTS.items()}
        names: dict[Mode, Any] = {mode: name for name, mode in _MODES.items()} | {Mode.SLERP: "linear"}
        return [
            Channel(
                morphs[item] if part < 0 else self._nodes.nodes[item], paths[part], times, values, names[mode]
            )
            for (item, part), (times, values, mode) in zip(
                self._aims.T.tolist(), self._keys.tracks(), strict=True
            )
        ]

    @property
    def rest(self) -> dict[MatrixTransform, RestPose]:
        """The RestPose of each transform that it moves."""
        return {
            node: RestPose(row[:3], row[3:7], row[7:])
            for node, row in zip(self._nodes.nodes, self._rest_parts.tolist(), strict=True)
        }

    def apply(self, seconds: float) -> None:
        """Pose the targets at a time. Before its first key or after its last, a channel holds that key."""
        if math.isnan(seconds):
            raise ValueError("seconds must be a number, not NaN")
        STORE.postpone(_play, self, float(seconds))

    def reset(self) -> None:
        """Put the targets back in their rest pose."""
        self._nodes.matrices = self._rest_matrices
        self._set_weights(self._rest_weights)

    def _set_weights(self, weights: Array) -> None:
        for morph, span in zip(self._morphs, self._morph_spans, strict=True):
            morph.take_values(weights[span])

    def _node_slots(self) -> Array:
        if self._slots is None:
            self._slots = self._nodes.slots
        return self._slots

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_slots": None, "_playback": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ |= state if "_aims" in state else animation_state(state)

    def __repr__(self) -> str:
        return f"<Animation {self.name!r} {self.duration:g} s>"


class _Playback:
    """Animations that are applied together. It holds only numbers, and so keeps none of their targets alive.

    All that they move is one flat vector: ten rows with a number for each node, and then the morph weights.
    """

    def __init__(self, animations: list[Animation]) -> None:
        counts = np.array([(len(each._rest_parts), len(each._rest_weights)) for each in animations])
        self._node_count, firsts = int(counts[:, 0].sum()), counts.cumsum(axis=0) - counts
        firsts[:, 1] += _NODE_WIDTH * self._node_count
        parts = np.concatenate([each._rest_parts for each in animations])
        self._rest = np.concatenate([parts.T.ravel(), *(each._rest_weights for each in animations)])
        self._slots = index_of(np.concatenate([each._node_slots() for each in animations]))
        self._morphing = [(number, int(firsts[number, 1])) for number in counts[:, 1].nonzero()[0].tolist()]
        items, first_parts = np.concatenate([each._aims for each in animations], axis=1)
        first_nodes, first_weights = firsts.repeat([each._aims.shape[1] for each in animations], axis=0).T
        is_weights = first_parts < 0
        places = items + np.where(is_weights, first_weights, first_nodes + first_parts * self._node_count)
        self.sampler = Sampler(
            [each._keys for each in animations], places, np.where(is_weights, 1, self._node_count)
        )

    def play(
        self, animations: list[Animation], keys: list[Keys], seconds: Array
    ) -> tuple[slice | Array, Array]:
        state = self._rest.copy()
        self.sampler.fill(state, keys, seconds)
        parts = state[: _NODE_WIDTH * self._node_count].reshape(_NODE_WIDTH, -1).T
        weights = state[parts.size :].copy()
        for number, first in self._morphing:
            animations[number]._set_weights(weights[first - parts.size :])
        return self._slots, compose(parts[:, :3], parts[:, 3:7], parts[:, 7:])


def _play(applied: dict[Animation, float]) -> tuple[slice | Array, Array]:
    """Set their morph weights, and return their nodes' slots and matrices. Of two for one target, the later wins."""
    animations, keys = list(applied), [each._keys for each in applied]
    playback = animations[0]._playback
    if playback is None or not playback.sampler.serves(keys):
        for each in animations:
            each._playback = None
        playback = animations[0]._playback = _Playback(animations)
    return playback.play(animations, keys, np.fromiter(applied.values(), float, len(keys)))


def _finite_copy(value: ArrayLike, name: str) -> Array:
    array = real_array(value, name).astype(np.float64)
    if not np.abs(array).max(initial=0) <= _LARGEST:
        require_finite(array, name)
        raise ValueError(f"{name} holds a number past {_LARGEST:g}")
    return read_only(array)
