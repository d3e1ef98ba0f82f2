"""Draw docs/images/viewer.png: the viewer, with a wheel selected and the scene tree open."""

import numpy as np
from PIL import Image
from strip import IMAGES

import vsgpy as vsg
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.ui.image_canvas import ImageCanvas
from vsgpy.ui.session import Session

BLACK, GREY, BLUE = (0.15, 0.15, 0.16), (0.7, 0.71, 0.74), (0.2, 0.45, 0.8)
SIZE = 960, 560
CAMERA = vsg.Camera.look_at((4.8, 3.2, 5.4), (0.45, 0.95, -0.2), fov_y=30)

bolts = vsg.rotate(np.arange(0, 360, 60), (0, 0, 1)) @ vsg.translate((0.14, 0, 0))
wheel = vsg.Group(
    [
        vsg.cylinder(0.4, 0.24, axis=(0, 0, 1), color=BLACK, name="tyre"),
        vsg.cylinder(0.23, 0.26, axis=(0, 0, 1), color=GREY, name="rim"),
        vsg.cylinder(0.025, 0.3, axis=(0, 0, 1), color=BLACK, instances=bolts, name="bolts"),
    ],
    name="wheel",
)


def axle(name, x):
    shaft = vsg.cylinder(0.06, 1.4, axis=(0, 0, 1), color=GREY, name="shaft")
    left = vsg.MatrixTransform(vsg.translate((0, 0, -0.75)), [wheel], name="left")
    right = vsg.MatrixTransform(vsg.translate((0, 0, 0.75)), [wheel], name="right")
    return vsg.MatrixTransform(vsg.translate((x, 0.4, 0)), [shaft, left, right], name=name)


shoulder, elbow, wrist = (0.5, 0.9, 0), (0.15, 1.8, 0), (1.1, 1.85, 0)
arm = [
    vsg.cylinder(0.27, 0.16, shoulder, color=GREY, name="base"),
    vsg.cylinder(0.08, start=shoulder, end=elbow, color=BLUE, name="upper arm"),
    vsg.sphere(0.14, elbow, color=GREY, name="elbow"),
    vsg.cylinder(0.06, start=elbow, end=wrist, color=BLUE, name="forearm"),
    vsg.box(0.24, wrist, color=BLACK, name="camera"),
]
rover = vsg.Group(
    [
        vsg.box((2.2, 0.35, 1.2), (0, 0.65, 0), color=(0.9, 0.9, 0.92), name="chassis"),
        vsg.box((0.6, 0.28, 0.8), (-0.6, 0.965, 0), color=BLUE, name="battery"),
        axle("front axle", 0.8),
        axle("rear axle", -0.8),
        vsg.Group(arm, name="arm"),
    ],
    name="rover",
)

pictures = []
with (
    ImageCanvas(*SIZE, pictures.append) as canvas,
    Session(canvas, rover, CAMERA, lighting=LightingOptions(ground=True)) as session,
):
    session.run(2)
    canvas.input.move(*CAMERA.project((0.8, 0.1, 0.87), SIZE))  # the front right tyre
    canvas.input.press("left")
    canvas.input.release("left")
    for key in "t", "up", "k":
        session.run(2)
        canvas.input.press_key(key)
        canvas.input.release_key(key)
    session.run(5)
    Image.fromarray(pictures[-1][..., :3]).save(IMAGES / "viewer.png", optimize=True)
