"""Your own pass: a line round every part, found in the id output. docs/passes.md explains it."""

import struct
from pathlib import Path

from shapes import knot, prism, save

import vsgpy as vsg

FRAGMENT = (Path(__file__).parent / "shaders/outline.frag.spv").read_bytes()


class Outline(vsg.Pass):
    name = "outline"
    reads = ("id",)
    colors = ("color",)

    def __init__(self, color=(0, 0, 0, 1)):
        self.color = color

    def record(self, recording):
        recording.draw_screen(FRAGMENT, struct.pack("4f", *self.color), blend=True)

    def state(self):
        return self.color  # until this changes, the last recording serves


scene = vsg.Group(
    [
        knot(material=vsg.Material((1, 0.8, 0.4))),
        vsg.sphere(0.5, (1.3, -0.6, 0.9)),
        vsg.MatrixTransform(vsg.translate((0, -1.5, 0)) @ vsg.scale((2, 0.3, 2)), [prism(6)]),
    ]
)

with vsg.Renderer(640, 480, background=(0.55, 0.7, 0.85), passes=[Outline()]) as renderer:
    save(renderer.render(scene).color, "outline_pass.png")
