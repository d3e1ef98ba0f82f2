"""Cameras."""

import dataclasses
import math

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.hierarchy import Hierarchy
from vsgpy.scene import Camera
from vsgpy.scene.arrays import Array, read_only, vector3


def cameras_of(hierarchy: Hierarchy, nodes: list[Entry]) -> dict[str, Camera]:
    """The cameras that `nodes` hold, at rest. One that makes no sense is not worth refusing the model for."""
    cameras: dict[str, Camera] = {}
    for node in nodes:
        if "camera" in node:
            entry = node.target("camera", "cameras")
            name = node.name or entry.name or f"camera {entry.index}"
            while name in cameras:
                name += f" (node {node.index})"
            try:
                cameras[name] = _camera(entry, hierarchy.world[node.index])
            except ValueError as error:
                node.source.warn(f"loaded without the camera of {node.place}: {error}", "Repair that camera")
    return cameras


def _camera(entry: Entry, world: Array) -> Camera:
    if (kind := entry.text("type")) not in ("perspective", "orthographic"):
        raise ValueError("its type must be perspective or orthographic")
    lens = entry.child(kind)
    near, far = lens.number("znear", 0), lens.number("zfar", 0) or None
    pose = (0, 0, 0), -world[:3, 2], world[:3, 1]  # aimed from the origin, where no precision is lost
    if kind == "perspective":
        camera = Camera.look_at(*pose, math.degrees(lens.number("yfov", 0)), near or None, far)
        aspect = lens.number("aspectRatio", 0)
    else:
        camera = Camera.orthographic(*pose, 2 * abs(lens.number("ymag", 0)), near, far)
        aspect = lens.number("xmag", 0) / lens.number("ymag", 0)
    eye = read_only(vector3(world[:3, 3], "its position"))
    return dataclasses.replace(camera, eye=eye, aspect=abs(aspect) or None)
