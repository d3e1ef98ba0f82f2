"""The cameras of models."""

import math
from dataclasses import replace

import numpy as np

from vsgpy.io.export.gltf.document import Document, Json, named
from vsgpy.io.export.gltf.tree import TOP
from vsgpy.io.export.gltf.unfolding import Unfolding
from vsgpy.scene import Camera, Node, summarize
from vsgpy.scene.arrays import Array, unit

# For a camera that fits its planes to the scene, as shares of the scene's farthest depth. They leave room to move.
_NEAR, _FAR = 1e-4, 10


def write_cameras(document: Document, unfolding: Unfolding, scene: Node, metres: float) -> None:
    tree, cameras = unfolding.tree, _cameras_of(document, unfolding)
    if not cameras:
        return
    is_fitted = any((camera.far if camera.is_orthographic else camera.near) is None for _, camera in cameras)
    bounds = summarize(scene).bounds if is_fitted else None
    by_name = {entry["name"]: number for number, entry in enumerate(tree.entries) if entry.keys() == {"name"}}
    for name, given in cameras:
        camera = _seeing_only_ahead(given, bounds)
        # The node that held it in its own file may be animated.
        if (number := by_name.pop(name, None)) is None or not _is_at(tree.world(number), camera):
            matrix = np.eye(4)
            matrix[:3] = np.column_stack([camera.rotation.T, camera.eye])
            number = tree.add(TOP, name, matrix)
        if camera.K is not None or camera.distortion is not None or camera.fisheye:
            document.left_out("the exact lenses of calibrated cameras")
        tree.entries[number]["camera"] = document.add("cameras", named(name) | _lens(camera, bounds, metres))


def _cameras_of(document: Document, unfolding: Unfolding) -> list[tuple[str, Camera]]:
    """In the scene's space. A model of several files repeats their cameras, which are taken once."""
    cameras, poses = [], set[tuple[float, ...]]()
    for model, frame in unfolding.models:
        own = set()
        for name, camera in model.cameras.items():
            try:
                moved = camera.moved(unfolding.tree.world(frame))
            except ValueError:
                document.left_out("cameras under a transform that flattens them")
                continue
            if (pose := tuple(np.append(moved.eye, moved.rotation).round(6).tolist())) not in poses:
                cameras.append((name, moved))
                own.add(pose)
        poses |= own
    return cameras


def _seeing_only_ahead(camera: Camera, bounds: Array | None) -> Camera:
    """An orthographic camera may see behind its eye, which glTF's does not, so the eye moves back."""
    if not camera.is_orthographic or (near := camera.depth_range(bounds)[0]) >= 0:
        return camera
    far = None if camera.far is None else camera.far - near
    return replace(camera, eye=camera.eye - near * camera.rotation[2], near=0, far=far)


def _is_at(world: Array, camera: Camera) -> bool:
    axes = world[:3, 1:3].T
    return bool(
        axes.any(axis=1).all()
        and np.allclose(unit(axes), camera.rotation[1:], rtol=0, atol=1e-6)
        and np.allclose(world[:3, 3], camera.eye, rtol=1e-12, atol=1e-9)
    )


def _lens(camera: Camera, bounds: Array | None, metres: float) -> Json:
    """glTF measures these in the world, whatever the scale of the camera's node."""
    farthest = camera.depth_range(bounds)[1]
    if camera.height is not None:
        near, far, half = camera.near or 0, camera.far or _FAR * farthest, metres * camera.height / 2
        lens = {
            "xmag": half * (camera.aspect or 1),
            "ymag": half,
            "znear": metres * near,
            "zfar": metres * far,
        }
        return {"type": "orthographic", "orthographic": lens}
    near = metres * (camera.near or _NEAR * farthest)
    lens, aspect = {"yfov": math.radians(camera.fov_y or 0), "znear": near}, camera.aspect
    if camera.K is not None:  # the picture is taken to have the principal point at its middle
        across, down = (max(camera.K[axis, 2] + 0.5, 0.5) / camera.K[axis, axis] for axis in range(2))
        lens["yfov"], aspect = 2 * math.atan(down), float(across / down)
    if camera.far is not None:
        lens["zfar"] = metres * camera.far
    return {"type": "perspective", "perspective": lens | {"aspectRatio": aspect} if aspect else lens}
