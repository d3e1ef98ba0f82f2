"""An orthophoto and a height map of a survey, with world files.

    orthophoto.py [SURVEY [METRES_A_PIXEL]]

The picture is drawn piece by piece, and each piece pages in its own tiles, so a picture of any size has full
detail within a small memory budget. The survey must have Z up. With no survey, it makes some paged hills.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from shapes import save, surface

import vsgpy as vsg


def hills(x=0.0, y=0.0, side=512.0):
    """A tile of 16 x 16 cells, and a way to load the four below it."""
    east, north = np.meshgrid(np.linspace(x, x + side, 17), np.linspace(y, y + side, 17))
    heights = 40 + 25 * np.sin(east / 47) * np.cos(north / 61) + 6 * np.sin(east / 11 + north / 17)
    ground = surface(np.stack([east, north, heights], axis=-1), material=vsg.Material(unlit=True))
    ground.colors = np.stack(
        [heights / 80, 0.35 + heights / 150, np.full_like(heights, 0.25)], axis=-1
    ).reshape(-1, 3)
    if side <= 32:
        return ground
    levels = [vsg.Level(ground, 0, 16), vsg.Level(partial(quarters, x, y, side / 2), 16)]
    return vsg.PagedLOD(levels, vsg.Volume.of_box([[x, y, 0], [x + side, y + side, 80]]), "error", side / 4)


def quarters(x, y, side):
    return vsg.Group([hills(x + i * side, y + j * side, side) for i in (0, 1) for j in (0, 1)])


scene = vsg.load(sys.argv[1]) if sys.argv[1:] else hills()
metres = float(sys.argv[2]) if sys.argv[2:] else 0.5
origin = getattr(scene, "facts", {}).get("origin") or (0, 0, 0)

# The picture's size comes from the extent, which a large survey knows only once its roots are scanned.
with vsg.Renderer(64, 64, samples=1) as renderer:
    (west, south, _), (east, north, top) = renderer.extent(scene)

width, height = (int(np.ceil(span / metres)) for span in (east - west, north - south))
eye = np.array([west + width * metres / 2, north - height * metres / 2, top + 10])
camera = vsg.Camera.orthographic(eye, eye - (0, 0, 1), (0, 1, 0), height * metres)
with vsg.Renderer(
    width, height, background=(0, 0, 0, 0), memory_budget=512 * 2**20, tile_size=512
) as renderer:
    frame = renderer.render(scene, camera, ("color", "depth"))
if frame.stats.failed_tiles or frame.stats.limited_by_memory:
    print("Some of the picture is coarser than it could be:", frame.stats)

save(frame.color, "orthophoto.png")
heights = np.where(frame.depth > 0, eye[2] + origin[2] - frame.depth, np.nan).astype(np.float32)
Image.fromarray(heights).save("heights.tif")
print(f"Wrote heights.tif, from {np.nanmin(heights):.0f} to {np.nanmax(heights):.0f} m")

# A world file: the size and turn of a pixel, then the map coordinates of the top-left pixel's centre.
world = metres, 0, 0, -metres, origin[0] + west + metres / 2, origin[1] + north - metres / 2
for name in "orthophoto.pgw", "heights.tfw":
    Path(name).write_text("".join(f"{value:.6f}\n" for value in world))
