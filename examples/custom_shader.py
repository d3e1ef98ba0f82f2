"""Your own shaders in a StateGroup: contour lines over flat tones. docs/extending.md has the interface."""

from pathlib import Path

from shapes import knot, save

import vsgpy as vsg

folder = Path(__file__).parent / "shaders"
contours = vsg.Shader.from_files(folder / "contours.vert.spv", folder / "contours.frag.spv")
scene = vsg.StateGroup([knot()], shader=contours, material=vsg.Material((0.4, 0.8, 1.0)))

with vsg.Renderer(640, 480) as renderer:
    save(renderer.render(scene).color, "custom_shader.png")
