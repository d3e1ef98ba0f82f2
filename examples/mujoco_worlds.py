"""MuJoCo simulates many worlds, and vsgpy draws every camera of them all in one call a step.

It needs `pip install "mujoco>=4.2"`. The model, rover.xml, has a fixed camera and one that follows the rover.
The last step is saved in worlds.npz, and as a contact sheet in worlds.png.
"""

from pathlib import Path

import mujoco
import numpy as np
from mujoco.batch import Batch
from shapes import save

import vsgpy as vsg

WORLDS, STEPS, SUBSTEPS, SIZE = 12, 8, 50, (192, 144)
Geom = mujoco.mjtGeom
UP = (0, 0, 1)


def shape_of(model, geom):
    x, y, z = geom.size
    match Geom(geom.type[0]):
        case Geom.mjGEOM_PLANE:
            return vsg.plane((2 * x or 200, 2 * y or 200), normal=UP)  # a size of 0 is endless
        case Geom.mjGEOM_SPHERE:
            return vsg.sphere(x, segments=32)
        case Geom.mjGEOM_ELLIPSOID:
            return vsg.MatrixTransform(vsg.scale((x, y, z)), [vsg.sphere(segments=32)])
        case Geom.mjGEOM_CAPSULE:
            return vsg.capsule(x, 2 * y, axis=UP, segments=32)
        case Geom.mjGEOM_CYLINDER:
            return vsg.cylinder(x, 2 * y, axis=UP, segments=32)
        case Geom.mjGEOM_BOX:
            return vsg.box(2 * geom.size)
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
