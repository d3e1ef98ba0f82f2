"""Translating what the first release pickled of animations, skins and deformations into today's attributes."""

from typing import Any

import numpy as np

from vsgpy.scene.group import Group
from vsgpy.scene.keyframes import Keys, Mode, Track
from vsgpy.scene.stacks import middle_and_half


class OldKeys:
    """It only receives the attributes of that release's keys, which were all channels' numbers end to end."""


def animation_state(old: dict[str, Any]) -> dict[str, Any]:
    """That release numbered all that an animation moves in one row: ten for each node, and then the weights."""
    keys, node_numbers = old["_keys"], 10 * len(old["_rest_matrices"])
    firsts = np.searchsorted(keys._owners, keys._numbers)  # where each channel's result starts
    all_times = np.split(keys._ordered.imag, keys._first[1:])
    all_values = np.split(keys._values, (keys._starts - keys._to_tangent)[firsts[1:]])
    modes = np.select([keys._cubic, keys._moving], [Mode.CUBIC, Mode.LINEAR], Mode.STEP)
    modes[keys._slerped] = Mode.SLERP
    tracks = [
        Track(times, values.reshape((len(times), 3, -1) if mode == Mode.CUBIC else (len(times), -1)), mode)
        for times, values, mode in zip(all_times, all_values, modes.tolist(), strict=True)
    ]
    places = old["_destinations"][firsts]
    starts = [start - node_numbers for start in (*old["_morph_starts"], len(old["_rest"]))]
    return {name: old[name] for name in ("name", "duration", "_nodes", "_morphs", "_rest_matrices")} | {
        "_rest_parts": old["_rest"][:node_numbers].reshape(-1, 10),
        "_rest_weights": old["_rest"][node_numbers:],
        "_morph_spans": list(map(slice, starts, starts[1:])),
        "_aims": np.array(
            [divmod(at, 10) if at < node_numbers else (at - node_numbers, -1) for at in places]
        ).T,
        "_keys": Keys(tracks),
        "_slots": None,
        "_playback": None,
    }


def skin_state(old: dict[str, Any]) -> dict[str, Any]:
    """That release kept no root. Under an empty one, each joint goes on hanging from its last parent, as it did."""
    links = old["_links"].nodes
    chain = {
        link: None if above < 0 else links[above] for link, above in zip(links, old["_parents"], strict=True)
    }
    return old | {"_root": Group(), "_chain": chain, "_lacks_a_joint": True}


def deformation_state(old: dict[str, Any]) -> dict[str, Any]:
    """The box of each morph target's offsets was a pair of corners."""
    corners = old.get("_reach", np.empty((2, 0, 3))).astype(np.float64)
    kept = "_skin", "_morph_weights", "_influence_sets", "_offset_kinds", "_shape", "table", "_vertices"
    reach = middle_and_half(corners.swapaxes(0, 1))
    return {name: old[name] for name in kept} | {"_reach": reach, "_rig": None}
