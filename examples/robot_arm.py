"""A URDF robot with a camera on its hand. The inset is what that camera sees."""

from pathlib import Path

import numpy as np
from setting import chequered, picture_size, softboxes
from shapes import save

import vsgpy as vsg

UP = (0, 0, 1)

robot = vsg.load(Path(__file__).with_name("arm.urdf"))
robot.set_joints({"shoulder": 0.2, "elbow": 1.3, "wrist": 1.3, "grip": 0.04})

table = vsg.plane(5, (0, 1.2, 0), normal=UP, material=chequered(40))
things = [
    vsg.box(0.07, (0.55, 0.04, 0.035), color=(0.85, 0.2, 0.2)),
    vsg.sphere(0.04, (0.63, -0.07, 0.04), color=(0.2, 0.55, 0.9)),
    vsg.cylinder(0.03, 0.08, (0.47, -0.09, 0.04), axis=UP, color=(0.3, 0.75, 0.4)),
]
scene = vsg.Group([robot, table, *things, softboxes(up=UP, shadows=True)])

# The camera is made in the hand's own space, and then moved to where the hand is.
mounted = vsg.Camera.look_at(eye=(-0.05, 0, 0.08), target=(0.02, 0, 0.5), up=(-1, 0, 0), fov_y=42)
on_hand = mounted.moved(vsg.pose_in(scene, robot.find("hand")))

width, height = picture_size()
with vsg.Renderer(width // 3, width // 4, ambient_occlusion=True) as renderer:
    inset = np.pad(renderer.render(scene, on_hand).color, ((2, 2), (2, 2), (0, 0)), constant_values=255)
    scene.add(vsg.frustum(on_hand, 4 / 3, depth=0.25, color=(1, 0.85, 0.3)))
    renderer.resize(width, height)
    picture = renderer.render(scene, vsg.Camera.look_at((1.0, -1.7, 1.2), (0.54, 0, 0.3), UP, 24)).color

margin = width // 48
picture[margin : margin + inset.shape[0], -margin - inset.shape[1] : -margin] = inset
save(picture, "robot_arm.png")
