"""A shaft in two ball bearings. A clip plane opens the housing and caps the cut, and edges outline the parts."""

import numpy as np
from setting import picture_size
from shapes import save

import vsgpy as vsg

SIDES = 96


def turned(profile, color):
    """The solid that a closed, anticlockwise profile of (x, radius) corners sweeps round the X axis."""
    x, radius = np.transpose(profile)[:, :, None]
    angle = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    points = np.stack(np.broadcast_arrays(x, radius * np.cos(angle), radius * np.sin(angle)), axis=-1)
    here = np.arange(len(profile) * SIDES).reshape(-1, SIDES)
    along, around, both = (np.roll(here, -1, axis) for axis in (0, 1, (0, 1)))
    indices = np.stack([here, along, both, here, both, around], axis=-1)
    material = vsg.Material(color, roughness=0.45)
    return vsg.smooth_normals(vsg.VertexIndexDraw(points.reshape(-1, 3), indices.ravel(), material=material))


def tube(left, right, inner, outer, color):
    return turned([(left, inner), (right, inner), (right, outer), (left, outer)], color)


def circle(count, x, radius):
    """The matrices of `count` places round the X axis."""
    return vsg.rotate(np.arange(count) * 360 / count + 20, (1, 0, 0)) @ vsg.translate((x, radius, 0))


STEEL, BRASS, BLUE, ORANGE = (0.78, 0.8, 0.83), (0.9, 0.72, 0.3), (0.25, 0.5, 0.75), (0.92, 0.45, 0.2)
bore = [(-50, 40), (-28, 40), (-28, 34), (28, 34), (28, 40), (50, 40)]
outside = [(50, 64), (40, 64), (40, 48), (-40, 48), (-40, 64), (-50, 64)]
cut = vsg.Group([turned(bore + outside, BLUE)])
whole = vsg.Group([vsg.cylinder(15, 190, axis=(1, 0, 0), color=STEEL), tube(-28, 28, 15, 20, STEEL)])
for side in (-1, 1):
    left, right = sorted((28 * side, 48 * side))
    cut.add(tube(left, right, 34, 40, BRASS))
    cut.add(tube(*sorted((50 * side, 58 * side)), 17, 64, ORANGE))
    whole.add(tube(left, right, 15, 21, BRASS))
    whole.add(vsg.sphere(6.5, instances=circle(12, 38 * side, 27.5), color=STEEL))
    cut.add(vsg.cylinder(6, 5, axis=(1, 0, 0), segments=6, instances=circle(6, 60.5 * side, 54), color=STEEL))

cut.clip_planes = [vsg.ClipPlane(point=(0, 0, 0), normal=(0, 1, 0.35))]
scene = vsg.Group([cut, whole])
scene.edges = vsg.Edges(color=(0.08, 0.1, 0.14), width=1.3)

camera = vsg.Camera.look_at((170, 170, 300), (6, -13, 0), fov_y=22)
with vsg.Renderer(*picture_size(), background=(0.96, 0.96, 0.97), ambient_occlusion=True) as renderer:
    save(renderer.render(scene, camera).color, "section.png")
