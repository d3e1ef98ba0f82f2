"""Glass, gold, lacquer and velvet, in a sea of 2,000 columns. Each is its own node, and moves in every frame.

It opens a window, or writes demo.png where there is no display. `demo.py N` stops after N frames.
"""

import sys

import numpy as np
from shapes import cushion, knot, prism

import vsgpy as vsg

BACKGROUND = (0.04, 0.08, 0.14)
PALETTE = np.array([[0.45, 0.7, 0.7], [0.12, 0.47, 0.57], [0.07, 0.27, 0.45], [0.07, 0.17, 0.32], BACKGROUND])
GLASS = vsg.Material(roughness=0, transmission=1, thickness=0.5, ior=1.9)
GOLD = vsg.Material((1, 0.84, 0.56), metallic=1, roughness=0.17)
LACQUER = vsg.Material((0.7, 0.02, 0.06), metallic=0.6, roughness=0.4, clearcoat=1)
VELVET = vsg.Material((0.2, 0.02, 0.22), roughness=1, sheen_color=(1, 0.6, 0.95), sheen_roughness=0.5)
STONE = vsg.Material((0.72, 0.72, 0.73), roughness=0.7)


def sky():
    """A latitude-longitude picture of linear radiance. The path of an .hdr file would do as well."""
    height, bearing = np.mgrid[90:-90:256j, -180:180:512j]  # in degrees
    bands = [[0.24, 0.17, 0.14], [0.02, 0.02, 0.04], [1.2, 0.7, 0.4], [0.1, 0.11, 0.18], [0.2, 0.22, 0.3]]
    light = np.stack([np.interp(height, [-60, -2, 1, 22, 90], each) for each in np.transpose(bands)], axis=-1)
    light[np.hypot(height - 42, bearing + 165) < 2] = 2300, 2000, 1600  # the sun
    light[(abs(height - 38) < 17) & (abs(abs(bearing - 45) - 15) < 13)] = 4  # a window of two panes
    light[(abs(height - 42) < 4) & (abs(bearing + 70) < 50)] = 3, 4, 5  # a strip behind, for bright rims
    return light


def placed(mesh, position, size):
    return vsg.MatrixTransform(vsg.translate(position) @ vsg.scale(size), [mesh])


across, along = (grid.ravel() for grid in np.meshgrid(np.arange(-30, 31), np.arange(-30, 31)))
spots = np.stack([(across + along / 2) * 0.52, 0 * across, along * 0.45], axis=1)
spots = spots[np.linalg.norm(spots, axis=1) < 12.2]
distances = np.linalg.norm(spots, axis=1)
colors = np.stack([np.interp(distances, np.linspace(1, 12, 5), channel) for channel in PALETTE.T], axis=1)

column = prism(6)
columns = [
    vsg.MatrixTransform(None, [vsg.StateGroup([column], material=vsg.Material(color, roughness=0.3))])
    for color in colors
]
sea = vsg.TransformSet(columns)
jewel = vsg.MatrixTransform(None, [knot(material=GOLD)])
exhibits = [
    placed(jewel, (-0.1, 3.2, 0), 1.5),
    placed(vsg.sphere(segments=80, material=GLASS), (0.85, 3.3, 5.2), 0.72),
    placed(vsg.sphere(segments=80, material=LACQUER), (-3.2, 2.4, 1.2), 0.95),
    placed(prism(6, material=STONE), (-3.2, 0, 1.2), (1.15, 1.45, 1.15)),
    placed(cushion(material=VELVET), (3.7, 1.9, -0.6), (1.25, 1.05, 1.25)),
    placed(prism(6, material=STONE), (3.7, 0, -0.6), (1.4, 1.9, 1.4)),
]
scene = vsg.Group([*columns, *exhibits, vsg.EnvironmentLight(sky())])


def pose(seconds):
    swell = np.sin(1.2 * distances - 1.5 * seconds + np.arctan2(spots[:, 0], spots[:, 2]) * 2)
    heights = 0.7 + 0.45 * swell * np.minimum(distances / 3, 1)
    sizes = np.stack([np.full_like(heights, 0.28), heights, np.full_like(heights, 0.28)], axis=1)
    sea.matrices = vsg.translate(spots) @ vsg.scale(sizes)
    jewel.matrix = vsg.rotate(15 + 25 * seconds, (0, 1, 0))


pose(0)
camera = vsg.Camera.look_at((0, 7.6, 13.5), (0.2, 2.1, 0), fov_y=27)
effects = {"shadows": True, "ambient_occlusion": True}
view = vsg.View(scene, camera, **effects)
try:
    window = vsg.Window(1200, 700, "vsgpy demo")
except vsg.DeviceError as error:
    print(error)
    with vsg.Renderer(1200, 700, background=BACKGROUND, **effects) as renderer:
        renderer.render(scene, camera).save("demo.png")
    print("Wrote demo.png")
else:
    with window, vsg.Viewer(vsg.CommandGraph(window, view, BACKGROUND)) as viewer:
        window.handlers.append(vsg.OrbitControls(viewer, view))
        viewer.animations.append(lambda tick: pose(tick.time))
        viewer.run(int(sys.argv[1]) if sys.argv[1:] else None)
