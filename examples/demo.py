"""A golden knot over a sea of 2,000 columns, each its own node, all moving in every frame.

It opens a window, or writes demo.png where there is no display. `demo.py N` stops after N frames.
"""

import sys

import numpy as np
from shapes import knot, prism, save

import vsgpy as vsg

BACKGROUND = (0.07, 0.08, 0.12)
PALETTE = np.array(
    [[1.0, 0.55, 0.35], [0.9, 0.3, 0.45], [0.45, 0.3, 0.75], [0.15, 0.55, 0.85], [0.3, 0.85, 0.8]]
)

across, along = (grid.ravel() for grid in np.meshgrid(np.arange(-30, 31), np.arange(-30, 31)))
spots = np.stack([(across + along / 2) * 0.3, 0 * across, along * 0.26], axis=1)
spots = spots[np.linalg.norm(spots, axis=1) < 7.05]
distances = np.linalg.norm(spots, axis=1)
colors = np.stack([np.interp(distances, np.linspace(0, 7, 5), channel) for channel in PALETTE.T], axis=1)

column = prism(6)
columns = [
    vsg.MatrixTransform(None, [vsg.StateGroup([column], material=vsg.Material(color, roughness=0.4))])
    for color in colors
]
sea = vsg.TransformSet(columns)
jewel = vsg.MatrixTransform(None, [knot(material=vsg.Material((1.0, 0.84, 0.5), metallic=1, roughness=0.25))])
scene = vsg.Group([*columns, jewel])


def pose(seconds):
    swell = np.sin(1.7 * distances - 1.5 * seconds + np.arctan2(spots[:, 0], spots[:, 2]) * 2)
    heights = 0.55 + 0.4 * swell * np.minimum(distances / 2, 1)
    sizes = np.stack([np.full_like(heights, 0.16), heights, np.full_like(heights, 0.16)], axis=1)
    sea.matrices = vsg.translate(spots) @ vsg.scale(sizes)
    jewel.matrix = vsg.translate((0, 3.2, 0)) @ vsg.rotate(20 + 25 * seconds, (0, 1, 0)) @ vsg.scale(1.7)


pose(0)
camera = vsg.Camera.look_at((0, 8.5, 16.5), (0, 0.5, 0), fov_y=36)
view = vsg.View(scene, camera)
try:
    window = vsg.Window(1200, 700, "vsgpy demo")
except vsg.DeviceError as error:
    print(error)
    with vsg.Renderer(1200, 700, background=BACKGROUND) as renderer:
        save(renderer.render(scene, camera).color, "demo.png")
else:
    with window, vsg.Viewer(vsg.CommandGraph(window, view, BACKGROUND)) as viewer:
        window.handlers.append(vsg.OrbitControls(viewer, view))
        viewer.animations.append(lambda tick: pose(tick.time))
        viewer.run(int(sys.argv[1]) if sys.argv[1:] else None)
