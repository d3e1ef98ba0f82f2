"""100,000 parts, each a node with its own transform and material. One assignment moves them all.

`many_parts.py WIDTH PARTS` sets the width of the picture and the number of parts.
"""

import sys

import numpy as np
from setting import gradient, picture_size, softboxes
from shapes import save

import vsgpy as vsg

COUNT = int(sys.argv[2]) if sys.argv[2:] else 100_000
PALETTE = [(1, 0.9, 0.6), (1, 0.55, 0.2), (0.85, 0.2, 0.35), (0.35, 0.2, 0.6), (0.1, 0.35, 0.6)]

# The seeds of a sunflower: each is a golden angle on from the last.
radii, angles = np.sqrt(np.arange(COUNT) / COUNT), np.arange(COUNT) * np.pi * (3 - np.sqrt(5))
waves = np.sin(22 * radii**0.7 - 3 * angles)
colors = gradient(radii - 0.12 * waves, np.linspace(-0.05, 0.7, len(PALETTE)), PALETTE)

block = vsg.box(np.array([1.4, 8, 1.4]) / np.sqrt(COUNT))
parts = [
    vsg.MatrixTransform(None, [vsg.StateGroup([block], material=vsg.Material(color))]) for color in colors
]
heights = 0.03 * waves * np.minimum(5 * radii, 1) + np.random.default_rng(0).uniform(0, 0.006, COUNT)
places = np.column_stack([radii * np.cos(angles), heights, radii * np.sin(angles)])
vsg.TransformSet(parts).matrices = vsg.translate(places) @ vsg.rotate(-np.degrees(angles), (0, 1, 0))

scene = vsg.Group([*parts, softboxes()])
camera = vsg.Camera.look_at((0, 0.3, 0.42), (0, 0, 0.02), fov_y=46)
with vsg.Renderer(*picture_size(), background=(0.05, 0.06, 0.1), shadows=True) as renderer:
    save(renderer.render(scene, camera).color, "many_parts.png")
