"""A village in the sun, beside its orthophoto and its height map. It needs `pip install "vsgpy[ortho]"`.

The maps are also left as GeoTIFFs, in ortho.tif and heights.tif.
"""

import numpy as np
import rasterio
from setting import daylight, gradient, picture_size
from shapes import save
from village import SIDE, UP, village

import vsgpy as vsg
from vsgpy.ortho import write_ortho

width, height = picture_size()
model, side = village(), height // 2
write_ortho(model, "ortho.tif", "heights.tif", resolution=SIDE / height)
with rasterio.open("ortho.tif") as photo, rasterio.open("heights.tif") as heights:
    colors = photo.read(out_shape=(4, side, side)).transpose(1, 2, 0)
    metres = heights.read(1, out_shape=(side, side))
ramp = [(30, 40, 100, 255), (40, 150, 150, 255), (240, 220, 110, 255), (255, 255, 255, 255)]
maps = np.vstack([colors, np.uint8(gradient(metres, [0, 8, 20, 45], ramp))])

scene = vsg.Group([model, daylight(28, up=UP, rotation=-30, shadows=True)])
camera = vsg.Camera.look_at((-75, -150, 105), (-5, 0, 0), UP, fov_y=34)
with vsg.Renderer(width - side, 2 * side, background=(0.78, 0.85, 0.92), ambient_occlusion=True) as renderer:
    save(np.hstack([renderer.render(scene, camera).color, maps]), "orthophoto.png")
