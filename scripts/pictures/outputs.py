"""Draw docs/images/outputs.png: four outputs of one frame."""

import numpy as np
from strip import CAMERA, save_strip, still_life

import vsgpy as vsg

ID_COLORS = np.array([(0, 0, 0), (68, 119, 170), (238, 102, 119), (34, 136, 51), (204, 187, 68)])

with vsg.Renderer(240, 210) as renderer:
    frame = renderer.render(still_life(), CAMERA, outputs=("color", "depth", "normal", "id"))

is_drawn = frame.depth > 0
grey = np.interp(frame.depth, (frame.depth[is_drawn].min(), frame.depth.max()), (255, 40)) * is_drawn
pictures = {
    "color": frame.color,
    "depth": np.dstack([grey] * 3),
    "normal": 127.5 * (frame.normal + 1) * is_drawn[..., None],
    "id": ID_COLORS[frame.id],
}
save_strip("outputs.png", pictures)
