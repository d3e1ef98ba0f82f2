"""Simulate an airborne laser scan of a village, write it to scan.laz, and draw that file coloured by height.

It needs `pip install "vsgpy[las]"`. The scan is classified, and is in UTM zone 32 north.
"""

import laspy
import numpy as np
import pyproj
from setting import picture_size
from shapes import save
from village import UP, village

import vsgpy as vsg

ORIGIN = np.array([500_000, 5_300_000, 400])  # of the village, on the map
CLASSES = {"ground": 2, "trees": 5, "houses": 6, "water": 9}  # as LAS numbers them
width, height = picture_size()

# Each pixel of a depth picture is a point, and its id tells the class.
model, passes = village(), []
lit = vsg.Group([model, vsg.DirectionalLight(direction=(1, 1, -2)), vsg.AmbientLight()])
with vsg.Renderer(width // 2, width // 2, samples=1) as scanner:
    for eye in (-150, -150, 400), (150, -100, 400), (0, 150, 400):
        frame = scanner.render(lit, vsg.Camera.look_at(eye, (0, 0, 0), UP, 42), ("color", "depth", "id"))
        classes = frame.labels({part: CLASSES[part.name] for part in model.children})
        passes.append(np.dstack([frame.world_points(), frame.color[..., :3], classes])[frame.depth > 0])
points, colors, classes = np.split(np.vstack(passes), [3, 6], axis=1)

header = laspy.LasHeader(point_format=7)
header.offsets, header.scales = ORIGIN, [0.001] * 3
header.add_crs(pyproj.CRS.from_epsg(32632))
las = laspy.LasData(header)
las.xyz, las.classification = points + ORIGIN, np.uint8(classes[:, 0])
las.red, las.green, las.blue = np.uint16(257 * colors.T)
las.write("scan.laz")

scan = vsg.load("scan.laz")
scan.color_scale = vsg.ColorScale("height", (400, 435), "turbo")
scan.point_diameter, scan.round_points = 0.8, True
camera = vsg.Camera.look_at(np.add(ORIGIN, (70, -170, 115)), np.add(ORIGIN, (0, 20, 9)), UP, fov_y=31)
with vsg.Renderer(width, height, background=(0.05, 0.06, 0.1), eye_dome_lighting=True) as renderer:
    save(vsg.with_color_bar(renderer.render(scan, camera), scan), "laser_scan.png")
