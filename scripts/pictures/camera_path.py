"""Draw docs/images/camera-path.jpg: the keys of a flight, and the eye at equal steps of time."""

import numpy as np
from strip import IMAGES, still_life

import vsgpy as vsg

KEYS = [
    vsg.CameraKey((-4, 1, 2), (0, 0.5, 0)),
    vsg.CameraKey((2, 1, 4), (0, 0.5, 0)),
    vsg.CameraKey((4, 2, -2), (0, 0.5, 0)),
    vsg.CameraKey((9, 2, -2), (5, 0.5, 0)),
]
path = vsg.CameraPath(KEYS, times=range(len(KEYS)))
eyes = np.array([camera.eye for camera in path.cameras(fps=16)])
scene = vsg.Group([still_life(), vsg.sphere(0.05, instances=vsg.translate(eyes), color=(1, 0.7, 0.2))])
for number, key in enumerate(KEYS):
    scene.add(vsg.frustum(path.at(number), depth=1.1, color=(1, 1, 1)))
    anchor, down = ("top", 12) if number < 2 else ("bottom", -6)
    scene.add(vsg.Label(f"key {number + 1}", key.eye, anchor=anchor, offset=(0, down)))
with vsg.Renderer(800, 360) as renderer:
    camera = vsg.Camera.look_at((2.2, 13, 15), (2.2, 0.6, 0.9), fov_y=20)
    renderer.render(scene, camera).save(IMAGES / "camera-path.jpg")
