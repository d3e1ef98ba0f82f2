"""Animations."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.gltf.document import Document, Json, named, single
from vsgpy.io.export.gltf.tree import AT_REST, LARGEST_SLIP, PARTS
from vsgpy.io.export.gltf.unfolding import Unfolding
from vsgpy.scene import Animation, Channel, MatrixTransform
from vsgpy.scene.arrays import Array

_INTERPOLATIONS = {"step": "STEP", "linear": "LINEAR", "cubic": "CUBICSPLINE"}


class _Keys(NamedTuple):
    times: Array
    values: Array
    interpolation: str


def far_offsets(animations: Iterable[Animation]) -> dict[MatrixTransform, Array]:
    """The middle of each path that is too far out for glTF's keys, which are single precision."""
    offsets = {}
    for channel in (each for animation in animations for each in animation.channels):
        if channel.path == "translation" and isinstance(channel.target, MatrixTransform):
            places = channel.values[:, 1] if channel.interpolation == "cubic" else channel.values
            if np.abs(single(places) - places).max() > LARGEST_SLIP:
                offsets[channel.target] = np.rint(places.min(axis=0) / 2 + places.max(axis=0) / 2)
    return offsets


class Animations:
    """Use it once the tree is settled."""

    def __init__(
        self, document: Document, unfolding: Unfolding, offsets: Mapping[MatrixTransform, Array]
    ) -> None:
        self._document, self._unfolding, self._offsets = document, unfolding, offsets
        self._inputs: dict[bytes, int] = {}

    def write(self, animation: Animation) -> None:
        samplers, channels = list[Json](), list[Json]()
        for path, keys, nodes in self._tracks(animation):
            channels += [{"sampler": len(samplers), "target": {"node": node, "path": path}} for node in nodes]
            samplers.append(self._sampler(path, keys))
        if channels:
            self._document.add(
                "animations", named(animation.name) | {"channels": channels, "samplers": samplers}
            )
        else:
            self._document.left_out("animations of nothing that is shown")

    def _tracks(self, animation: Animation) -> Iterator[tuple[str, _Keys, list[int]]]:
        """A path, its keys, and the nodes that follow them."""
        copies, tree = self._unfolding.copies, self._unfolding.tree
        last = {(channel.target, channel.path): channel for channel in animation.channels}
        for (target, path), channel in last.items():
            if nodes := copies.get(target):
                keys = _from_zero(channel)
                if path == "translation" and isinstance(target, MatrixTransform) and target in self._offsets:
                    keys = keys._replace(values=keys.values.copy())
                    _places(keys)[:] -= self._offsets[target]
                yield path, keys, nodes if path == "weights" else [tree.pose(node).mover for node in nodes]
        # `apply` sets a whole matrix, while glTF leaves a node's other parts as they are saved.
        for transform, pose in animation.rest.items():
            rest = np.concatenate(pose)
            rest[:3] -= self._offsets.get(transform, 0)
            for node in copies.get(transform, ()):
                mover, parts = tree.pose(node)
                for part, columns in PARTS.items():
                    if (transform, part) not in last and not _agree(part, parts[columns], rest[columns]):
                        yield part, _constant(rest[columns]), [mover]
                if mover != node:
                    yield "rotation", _constant(AT_REST[PARTS["rotation"]]), [node]

    def _sampler(self, path: str, keys: _Keys) -> Json:
        times = _increasing(keys.times)
        if (key := times.tobytes()) not in self._inputs:
            self._inputs[key] = self._document.accessor(times, bounded=True)
        values = _unit_rotations(keys) if path == "rotation" else keys.values
        rows = values.reshape(-1, 1 if path == "weights" else values.shape[-1])
        return {
            "input": self._inputs[key],
            "output": self._document.accessor(single(rows)),
            "interpolation": _INTERPOLATIONS[keys.interpolation],
        }


def _constant(value: Array) -> _Keys:
    return _Keys(np.zeros(1), value[None], "step")


def _places(keys: _Keys) -> Array:
    """Its values without their tangents."""
    return keys.values[:, 1] if keys.interpolation == "cubic" else keys.values


def _agree(path: str, saved: Array, wanted: Array) -> bool:
    if path == "rotation":
        wanted = _unit_rotations(_constant(wanted))[0] * (-1 if saved @ wanted < 0 else 1)
    return bool(np.abs(saved - wanted).max() <= 1e-9 * max(1, np.abs(wanted).max()))


def _from_zero(channel: Channel) -> _Keys:
    """glTF has no time before zero, no jump at zero, and no spline of one key."""
    keys = _Keys(channel.times, channel.values, channel.interpolation)
    if keys.times[0] < 0 or (keys.times[1:2] == 0).any():
        later, first = keys.times > 0, channel.at(0)
        if keys.interpolation == "cubic":
            step = 1e-6 * keys.times[later][0] if later.any() else 1
            slope = (channel.at(step) - first) / step
            first = np.array([slope, first, slope])
        times, values = np.append(0, keys.times[later]), np.concatenate([[first], keys.values[later]])
        keys = _Keys(times, values, keys.interpolation)
    return _Keys(keys.times, _places(keys), "step") if len(keys.times) == 1 else keys


def _increasing(times: Array) -> Array:
    """As float32, with no two alike. Of keys at one time, the last stays there and the others go just before it."""
    counts = np.arange(len(times))
    # The bits of positive floats count up as the floats do.
    bits = np.abs(single(times)).view(np.int32) - counts
    spread: Array = (np.minimum.accumulate(bits[::-1])[::-1].clip(min=0) + counts).astype(np.int32)
    return spread.view(np.float32)


def _unit_rotations(keys: _Keys) -> Array:
    lengths = np.linalg.norm(_places(keys), axis=1)
    scaled = keys._replace(values=(keys.values.T / np.where(lengths, lengths, 1)).T)
    _places(scaled)[lengths == 0] = 0, 0, 0, 1
    return scaled.values
