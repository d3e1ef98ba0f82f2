"""A small scene, and a way to set captioned pictures of it side by side."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import vsgpy as vsg

IMAGES = Path(__file__).resolve().parents[2] / "docs/images"
SIZE = 300, 240
CAMERA = vsg.Camera.look_at((2.4, 3.6, 6), (0, 0.4, 0), fov_y=30)


def still_life():
    return vsg.Group(
        [
            vsg.cylinder(1.7, 0.1, (0, -0.05, 0), color=(0.8, 0.8, 0.78)),
            vsg.box(1, (-0.7, 0.5, 0.1), color=(0.3, 0.55, 0.8)),
            vsg.sphere(0.5, (0.55, 0.5, 0.7), material=vsg.Material((0.95, 0.75, 0.3), roughness=0.3)),
            vsg.cone(0.55, start=(0.4, 0, -0.6), end=(0.4, 1.6, -0.6), color=(0.4, 0.7, 0.45)),
        ]
    )


def save_strip(name, pictures):
    """`pictures` maps each caption to an RGB or RGBA array of values from 0 to 255."""
    strip = Image.fromarray(np.hstack([picture[..., :3] for picture in pictures.values()]).astype(np.uint8))
    pen, font = ImageDraw.Draw(strip), ImageFont.load_default(15)
    for number, caption in enumerate(pictures):
        pen.text(((number + 0.5) * strip.width / len(pictures), 16), caption, font=font, anchor="mm")
    strip.save(IMAGES / name, quality=90, optimize=True)
