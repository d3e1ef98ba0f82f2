"""MuJoCo simulates many worlds, and vsgpy draws every camera of them all in one call a step.

It needs `pip install "mujoco>=4.2"`. The model, rover.xml, has a fixed camera and one that follows the rover.
The last step is saved in worlds.npz, and as a contact sheet in worlds.png.
"""

from pathlib import Path

import mujoco
import numpy as np
from mujoco.batch import Batch
from shapes import prism, save, surface

import vsgpy as vsg

WORLDS, STEPS, SUBSTEPS, SIZE = 12, 8, 50, (192, 144)
Geom = mujoco.mjtGeom


def rounded(radii, half_length=0):
    """An ellipsoid, whose halves are drawn apart along z to make a capsule."""
    rise, turn = np.radians(np.meshgrid(np.r_[-89.9:-0.1:9j, 0.1:89.9:9j], np.r_[0:360:33j], indexing="ij"))
    points = np.stack([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)], -1) * radii
    points[..., 2] += half_length * np.sign(rise)
    return surface(points)


def upright(sides, half_sizes):
    """A prism along z, centred. With four sides it is a box."""
    centred = vsg.rotate(90, (1, 0, 0)) @ vsg.translate((0, -1, 0)) @ vsg.scale((1, 2, 1))
    return vsg.MatrixTransform(vsg.scale(half_sizes) @ vsg.rotate(45, (0, 0, 1)) @ centred, [prism(sides)])


def shape_of(model, geom):
    x, y, z = geom.size
    match Geom(geom.type[0]):
        case Geom.mjGEOM_PLANE:
            x, y = x or 100, y or 100  # a size of 0 is endless
            return surface(np.array([[(-x, -y, 0), (x, -y, 0)], [(-x, y, 0), (x, y, 0)]]))
        case Geom.mjGEOM_SPHERE:
            return rounded(x)
        case Geom.mjGEOM_ELLIPSOID:
            return rounded((x, y, z))
        case Geom.mjGEOM_CAPSULE:
            return rounded(x, half_length=y)
        case Geom.mjGEOM_CYLINDER:
            return upright(32, (x, x, y))
        case Geom.mjGEOM_BOX:
            return upright(4, (x * 2**0.5, y * 2**0.5, z))
        case Geom.mjGEOM_MESH:
            mesh = geom.dataid[0]
            return vsg.VertexIndexDraw(
                model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]],
                model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]],
            )
        case other:
            raise ValueError(f"geom {geom.id} is a {other.name}, which this example does not draw")


def node_of(model, geom):
    material = vsg.Material(geom.rgba, roughness=0.5)
    return vsg.MatrixTransform(None, [vsg.StateGroup([shape_of(model, geom)], material=material)])


def geom_poses(batch):
    """(worlds, geoms, 4, 4)"""
    poses = np.tile(np.eye(4), (*batch.geom_xpos.shape[:2], 1, 1))
    poses[..., :3, :3] = batch.geom_xmat.reshape(batch.nsim, -1, 3, 3)
    poses[..., :3, 3] = batch.geom_xpos
    return poses


def cameras_of(batch):
    """All of the first world's, then all of the second's, and so on. Each looks along its -z, with +y up."""
    eyes, axes = batch.cam_xpos.reshape(-1, 3), batch.cam_xmat.reshape(-1, 3, 3)
    return vsg.Cameras.look_at(
        eyes, eyes - axes[..., 2], axes[..., 1], np.tile(batch.model.cam_fovy, batch.nsim)
    )


model = mujoco.MjModel.from_xml_path(str(Path(__file__).with_name("rover.xml")))
batch = Batch(model, WORLDS)
for field in ("geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat"):
    batch.bind(field)  # only these are copied out of each simulation

geoms = [node_of(model, model.geom(number)) for number in range(model.ngeom)]
sun = vsg.DirectionalLight(shadows=True)
worlds = vsg.Worlds(vsg.Group([*geoms, sun, vsg.AmbientLight(intensity=0.5)]), WORLDS)

random = np.random.default_rng(0)
half_turn = random.uniform(-0.6, 0.6, WORLDS)
batch.joint("rover").qpos[:, [3, 6]] = np.c_[np.cos(half_turn), np.sin(half_turn)]  # a quaternion's w and z
painted = [geoms[model.geom(name).id] for name in ("floor", "ball", "crate", "log", "rock")]
worlds.set_colors(painted, random.uniform(0.35, 0.85, (WORLDS, len(painted), 3)))
worlds.set_lights(
    [sun],
    directions=random.uniform((-1, -1, -1), (1, 1, -0.6), (WORLDS, 1, 3)),
    intensities=random.uniform(2, 4, (WORLDS, 1)),
)

with vsg.Renderer(*SIZE, background=(0.1, 0.12, 0.16)) as renderer:
    frames = None
    for _ in range(STEPS):
        batch.ctrl = random.uniform(0, 9, (WORLDS, model.nu))  # a policy would choose these from `frames`
        batch.step(nstep=SUBSTEPS, stage=mujoco.mjtStage.mjSTAGE_POS)  # or the poses lag by a substep
        worlds.set_matrices(geoms, geom_poses(batch))
        frames = renderer.render_views(worlds, cameras_of(batch), ("color", "depth"), out=frames)

color, depth = (each.reshape(WORLDS, model.ncam, *each.shape[1:]) for each in (frames.color, frames.depth))
np.savez_compressed("worlds.npz", qpos=batch.qpos, color=color, depth=depth)
print(f"Drew {len(frames)} views of {WORLDS} worlds at each of {STEPS} steps")
save(np.vstack([np.hstack(row) for row in np.split(frames.color, WORLDS // 3)]), "worlds.png")
