"""The instances of a mesh."""

from typing import NamedTuple

import numpy as np

from vsgpy.io.attributes import finite
from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.extras import INSTANCES, extras_with
from vsgpy.io.gltf.transforms import PARTS
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb
from vsgpy.scene.trs import compose

INSTANCING = "EXT_mesh_gpu_instancing"


class Instances(NamedTuple):
    matrices: Array
    colors: Array | None = None  # sRGB


def instances_of(node: Entry, accessors: Accessors) -> Instances | None:
    """By EXT_mesh_gpu_instancing. None if it gives the node no transforms."""
    if not (instancing := node.extension(INSTANCING)):
        return None
    attributes = instancing.child("attributes")
    given = {
        key: accessors.floats(
            attributes.target(key.upper(), "accessors"), f"VEC{len(default)}", normalized=key == "rotation"
        )
        for key, default in PARTS.items()
        if key.upper() in attributes
    }
    counts = set(map(len, given.values()))
    if len(counts) > 1:
        raise attributes.error("they must all have the same count")
    if not counts:
        return None
    count = counts.pop()
    attributes.source.claim(count * 128, attributes.place)
    parts = (
        np.broadcast_to(given.get(key, default), (count, len(default))) for key, default in PARTS.items()
    )
    matrices, colors = compose(*parts), _colors(attributes, accessors, count)
    if (usable := attributes.repairs.usable("instance", np.hstack(list(given.values())))) is None:
        return Instances(matrices, colors)
    return Instances(matrices[usable], None if colors is None else colors[usable])


def instance_nodes(node: Entry) -> list[Entry]:
    """Its children, if vsgpy saved the instances of a draw as those, and they still differ in nothing but place."""
    if "mesh" in node or extras_with(node, INSTANCES) is None:
        return []
    children = node.targets("children", "nodes")
    are_bare = all("mesh" in child and child.fields.keys() <= {"mesh", *PARTS} for child in children)
    return children if are_bare and len({child.integer("mesh") for child in children}) == 1 else []


def _colors(attributes: Entry, accessors: Accessors, count: int) -> Array | None:
    """As three.js and Babylon.js have them. The name is a custom one, so it may also mean something else."""
    if "_COLOR_0" not in attributes:
        return None
    accessor = attributes.target("_COLOR_0", "accessors")
    if accessor.text("type") not in ("VEC3", "VEC4") or accessor.integer("count") != count:
        return None
    colors = finite(accessors.floats(accessor, "VEC3", "VEC4", normalized=True)).clip(0, 1)
    colors[:, :3] = linear_to_srgb(colors[:, :3])
    return colors
