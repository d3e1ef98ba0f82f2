"""A school of 300 fish. They share one mesh, and each has its own skeleton, which bends it on the GPU."""

from itertools import pairwise

import numpy as np
from setting import gradient, picture_size
from shapes import save, surface

import vsgpy as vsg

FISH, JOINTS = 300, 6
random = np.random.default_rng(2)

# A fish is 1 long, from its nose at x = 0 to its tail at x = -1.
along, turn = np.meshgrid(np.linspace(0, 1, 33), np.linspace(0, 2 * np.pi, 17), indexing="ij")
plump = np.sin(np.pi * np.minimum(along / 0.86, 1) ** 0.65)
depth = np.maximum(0.14 * plump, np.interp(along, [0.7, 0.8, 1], [0, 0.025, 0.15]))
shape = surface(np.stack([-along, depth * np.cos(turn), (0.06 * plump + 0.002) * np.sin(turn)], axis=-1))

# Each vertex follows the two joints that it lies between.
position = along.ravel() * (JOINTS - 1)
first = np.minimum(position.astype(int), JOINTS - 2)
influences = {"joints": np.c_[first, first + 1], "weights": np.c_[first + 1 - position, position - first]}
inverse_bind = vsg.translate(np.outer(np.linspace(0, 1, JOINTS), (1, 0, 0)))


def fish(color):
    """The node of a fish, and its joints from nose to tail."""
    spine = [vsg.MatrixTransform() for _ in range(JOINTS)]
    for parent, child in pairwise(spine):
        parent.add(child)
    node = vsg.Group([spine[0]])
    deformation = vsg.Deformation(skin=vsg.Skin(node, spine, inverse_bind), **influences)
    material = vsg.Material(color, roughness=0.35)
    node.add(vsg.VertexIndexDraw(shape.vertices, shape.indices, material=material, deformation=deformation))
    return node, spine


bearings, radii, heights = random.uniform((0, 2.6, -1), (360, 5.5, 1), (FISH, 3)).T
colors = gradient(radii, [2.4, 4, 5.5], [(1, 0.85, 0.3), (1, 0.5, 0.12), (0.95, 0.25, 0.15)])
nodes, spines = zip(*map(fish, colors), strict=True)
joints, phases = (
    vsg.TransformSet(joint for spine in spines for joint in spine),
    random.uniform(0, 7, (FISH, 1)),
)


def swim(seconds):
    """Pose every joint of every fish in one assignment."""
    bends = 24 * np.sin(phases + 8 * seconds - 0.9 * np.arange(JOINTS))
    matrices = vsg.translate((-1 / (JOINTS - 1), 0, 0)) @ vsg.rotate(bends, (0, 1, 0))
    places = vsg.translate(np.c_[np.zeros(FISH), heights, radii])
    matrices[:, 0] = vsg.rotate(bearings + 15 * seconds, (0, 1, 0)) @ places
    joints.matrices = matrices.reshape(-1, 4, 4)


swim(0)
sun = vsg.DirectionalLight((1, 0.97, 0.9), 3.2, direction=(0.3, -1, -0.5))
scene = vsg.Group([*nodes, sun, vsg.AmbientLight((0.6, 0.85, 1), 1)])
water = gradient(np.linspace(0, 1, 90), [0, 1], [(0.05, 0.42, 0.55), (0.01, 0.07, 0.18)])
camera = vsg.Camera.look_at((0, 6.5, 9), (0, -1, 0.8), fov_y=38)
with vsg.Renderer(*picture_size(), background=water[:, None].repeat(160, axis=1)) as renderer:
    save(renderer.render(scene, camera).color, "skinned_crowd.png")
