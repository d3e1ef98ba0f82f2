"""Animations."""

from collections.abc import Mapping, Sequence

import numpy as np

from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.transforms import rest_pose
from vsgpy.scene import Animation, Channel, MatrixTransform, MorphWeights
from vsgpy.scene.animation import AnimatedPath, Interpolation

_PATHS: dict[str, tuple[AnimatedPath, str]] = {
    "translation": ("translation", "VEC3"),
    "rotation": ("rotation", "VEC4"),
    "scale": ("scale", "VEC3"),
    "weights": ("weights", "SCALAR"),
}
_INTERPOLATIONS: dict[str, Interpolation] = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}


class Animations:
    def __init__(self, document: Entry, accessors: Accessors) -> None:
        self._accessors = accessors
        self._entries = [(entry, _node_channels(entry)) for entry in document.children("animations")]
        self.moved_nodes = {node.index for _, channels in self._entries for _, node, _ in channels}
        self.morphed_nodes = {
            node.index for _, channels in self._entries for _, node, path in channels if path == "weights"
        }

    def bound_to(
        self, transforms: Sequence[MatrixTransform], morph_weights: Mapping[int, MorphWeights]
    ) -> list[Animation]:
        """Both are by node index. An animation that has nothing to move is left out."""
        animations = []
        for entry, node_channels in self._entries:
            samplers, channels, rest = entry.children("samplers"), [], {}
            for channel, node, path in node_channels:
                target = morph_weights.get(node.index) if path == "weights" else transforms[node.index]
                if (number := channel.integer("sampler")) >= len(samplers):
                    raise channel.error(f"there is no sampler {number}: the animation has {len(samplers)}")
                if target is not None and (keyed := self._channel(samplers[number], target, path)):
                    channels.append(keyed)
                if transforms[node.index] not in rest and (pose := rest_pose(node)):
                    rest[transforms[node.index]] = pose
            if channels:
                with entry.source.blaming(entry.place):
                    animations.append(
                        Animation(entry.name or f"animation {entry.index}", channels, rest=rest)
                    )
        return animations

    def _channel(
        self, sampler: Entry, target: MatrixTransform | MorphWeights, path_name: str
    ) -> Channel | None:
        """None if it has no usable key."""
        if (interpolation := _INTERPOLATIONS.get(sampler.text("interpolation", "LINEAR"))) is None:
            raise sampler.error("its interpolation must be STEP, LINEAR or CUBICSPLINE")
        path, kind = _PATHS[path_name]
        times = self._accessors.floats(sampler.target("input", "accessors"), "SCALAR")[:, 0]
        output = sampler.target("output", "accessors")
        values = self._accessors.floats(output, kind, normalized=path in ("rotation", "weights"))
        width = len(target.values) if isinstance(target, MorphWeights) else values.shape[1]
        parts = 3 if interpolation == "cubic" else 1
        if values.size != (needed := len(times) * parts * width):
            raise sampler.error(f"its {len(times)} keys need {needed} numbers, but it has {values.size}")
        shape = (len(times), 3, width) if parts == 3 else (len(times), width)
        values, keys = (
            values.reshape(shape),
            np.column_stack([times, values.reshape(len(times), parts * width)]),
        )
        if (usable := sampler.repairs.usable("animation key", keys)) is not None:
            if not usable.any():
                return None
            times, values = times[usable], values[usable]
        with sampler.source.blaming(sampler.place):
            return Channel(target, path, times, values, interpolation)


def _node_channels(animation: Entry) -> list[tuple[Entry, Entry, str]]:
    """(channel, node, path). Channels with no node, or another path, belong to extensions."""
    aims = ((channel, channel.child("target")) for channel in animation.children("channels"))
    return [
        (channel, aim.target("node", "nodes"), aim.text("path"))
        for channel, aim in aims
        if "node" in aim and aim.text("path") in _PATHS
    ]
