"""An independent answer for depth and ids, from trimesh's ray caster."""

import numpy as np
import trimesh

import vsgpy as vsg


def agreement(renderer, meshes, nodes, camera):
    """The share of pixels at which each node is where its trimesh is, at the same depth to 1e-4."""
    frame = renderer.render(vsg.Group(nodes), camera, ("depth", "id"))
    width, height = frame.size
    x, y = (grid.ravel() for grid in np.meshgrid(range(width), range(height)))
    to_world = np.linalg.inv(camera.world_to_camera)
    rays = np.stack([x, y, np.ones_like(x)], axis=1) @ np.linalg.inv(frame.intrinsics).T @ to_world[:3, :3].T
    whole = trimesh.util.concatenate(meshes)
    origins = np.tile(to_world[:3, 3], (len(rays), 1))
    points, hit, faces = whole.ray.intersects_location(origins, rays, multiple_hits=False)
    depth, label = np.zeros(len(rays)), np.zeros(len(rays), int)
    depth[hit] = (points - to_world[:3, 3]) @ to_world[:3, 2]
    label[hit] = np.searchsorted(np.cumsum([len(mesh.faces) for mesh in meshes]), faces, "right") + 1
    assert len(hit) > 0.1 * len(rays)
    labels = frame.labels({node: number for number, node in enumerate(nodes, 1)})
    return (np.isclose(frame.depth.ravel(), depth, rtol=1e-4, atol=0) & (labels.ravel() == label)).mean()
