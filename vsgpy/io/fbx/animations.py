"""FBX takes. ufbx bakes their layers, pivots and Euler curves into linear keys."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import ufbx

from vsgpy.io.fbx.binding import keep_alive
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import Source
from vsgpy.scene import Animation, Channel, MatrixTransform, MorphWeights, RestPose
from vsgpy.scene.animation import AnimatedPath
from vsgpy.scene.arrays import Array

_PATHS: tuple[AnimatedPath, ...] = "translation", "rotation", "scale"


def animations_of(
    source: Source,
    repairs: Repairs,
    scene: Any,
    transforms: dict[int, MatrixTransform],
    morphs: dict[MorphWeights, list[Any]],
) -> list[Animation]:
    """Each starts at 0 s. A take that moves nothing is left out."""
    animations = []
    for stack in scene.anim_stacks:
        baked = ufbx.bake_anim(scene, stack.anim, trim_start_time=True, key_reduction_enabled=True)
        keep_alive(baked)
        channels, rest = list(_morph_channels(repairs, baked, morphs)), {}
        for node in baked.nodes:
            if (target := transforms.get(node.typed_id)) is None:
                continue
            if np.isfinite(np.concatenate(pose := scene.nodes[node.typed_id].local_transform)).all():
                rest[target] = RestPose(*map(tuple, pose))
            for path in _PATHS:
                if len(keys := _keys(repairs, getattr(node, f"{path}_keys"))):
                    channels.append(Channel(target, path, keys[:, 0], keys[:, 1:]))
        if channels:
            source.claim(sum(channel.values.nbytes for channel in channels), "animations")
            animations.append(Animation(plain(stack.name), channels, rest=rest))
        source.progress(0.8)
    return animations


def _morph_channels(repairs: Repairs, baked: Any, morphs: dict[MorphWeights, list[Any]]) -> Iterator[Channel]:
    curves = {
        element.element_id: keys
        for element in baked.elements
        for each in element.props
        if each.name == "DeformPercent" and len(keys := _keys(repairs, each.keys))
    }
    for weights, channels in morphs.items():
        if own := {
            n: curves[each.element_id] for n, each in enumerate(channels) if each.element_id in curves
        }:
            times = np.unique(np.concatenate([keys[:, 0] for keys in own.values()]))
            values = np.tile(weights.values, (len(times), 1))
            for column, keys in own.items():
                values[:, column] = np.interp(times, keys[:, 0], keys[:, 1] / 100)
            yield Channel(weights, "weights", times, values)


def _keys(repairs: Repairs, keys: Any) -> Array:
    """A row for each: its time, and its value."""
    rows = np.array([(key.time, *key.value) for key in keys])
    usable = repairs.usable("animation key", rows)
    return rows if usable is None else rows[usable]
