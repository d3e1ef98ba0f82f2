"""A sunlit colonnade through two cameras with OpenCV's calibration: a pinhole, and a fisheye of 180 degrees."""

import numpy as np
from setting import chequered, daylight, picture_size
from shapes import knot, save

import vsgpy as vsg

STONE = vsg.Material((0.9, 0.8, 0.66), roughness=0.9)

bays = vsg.translate([(x, 0, z) for x in (-2.2, 2.2) for z in np.arange(-24, 6, 2)])
lacquer = vsg.Material((0.8, 0.1, 0.1), clearcoat=1)
scene = vsg.Group(
    [
        vsg.cylinder(0.24, 3.6, (0, 1.8, 0), instances=bays, material=STONE),
        vsg.box((0.7, 0.2, 0.7), (0, 0.1, 0), instances=bays, material=STONE),
        vsg.box((0.6, 0.35, 2), (0, 3.75, 0), instances=bays, material=STONE),
        vsg.box((5.6, 0.22, 0.22), (2.2, 4.03, 0), instances=bays[:15], color=(0.45, 0.28, 0.16)),
        vsg.plane((8, 32), (0, 0, -10), material=chequered(16, (0.85, 0.82, 0.76), (0.7, 0.45, 0.35))),
        vsg.plane(400, (0, -0.05, 0), color=(0.42, 0.52, 0.3)),
        vsg.cylinder(0.45, 0.8, (0, 0.4, -1), material=STONE),
        vsg.MatrixTransform(vsg.translate((0, 1.5, -1)) @ vsg.scale(0.62), [knot(material=lacquer)]),
        daylight(rotation=-35, background=True, shadows=True),
    ]
)

width, height = picture_size()
width //= 2
pose = vsg.Camera.look_at((0.3, 1.5, 1.3), (0, 1.6, -1)).world_to_camera


def intrinsics(focal_length):
    return [[focal_length, 0, (width - 1) / 2], [0, focal_length, (height - 1) / 2], [0, 0, 1]]


pinhole = vsg.Camera.from_opencv(intrinsics(0.6 * width), pose)
fisheye = vsg.Camera.from_opencv(intrinsics(0.315 * width), pose, (0, 0, 0, 0), fisheye=True)
with vsg.Renderer(width, height, background=(0, 0, 0), exposure=0.85) as renderer:
    save(np.hstack([renderer.render(scene, camera).color for camera in (pinhole, fisheye)]), "fisheye.png")
