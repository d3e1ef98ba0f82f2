"""A house, cut to a floor plan with solid walls.

With `--show` it opens in a window: try X, M and Tab. With `--save` it is written to house.glb.
"""

import sys

import numpy as np
from shapes import save

import vsgpy as vsg

HEIGHT, OUTER, INNER = 2.6, 0.3, 0.12  # of the walls, in metres
DOOR, WINDOW = (0.0, 2.1), (0.9, 2.1)  # the bottom and the top of an opening
PLASTER, WOOD, TILES = (0.93, 0.91, 0.86), (0.72, 0.55, 0.36), (0.62, 0.25, 0.18)
GLASS = vsg.Material((0.6, 0.8, 0.95, 0.35))


def block(low, high, name, **look):
    return vsg.box(np.subtract(high, low), np.add(low, high) / 2, name=name, **look)


def wall(name, axis, ends, line, thickness, openings=()):
    """Along X or Y, from `line` to `line + thickness` on the other. An opening is (from, to, DOOR or WINDOW)."""

    def piece(start, stop, bottom, top, inset=0.0, **look):
        corners = np.array([(start, line + inset, bottom), (stop, line + thickness - inset, top)])
        return block(*corners[:, [axis, 1 - axis, 2]], name, **(look or {"color": PLASTER}))

    pieces, done = vsg.Group(name=name), ends[0]
    for start, stop, (bottom, top) in openings:
        pieces.add(piece(done, start, 0, HEIGHT))
        pieces.add(piece(start, stop, top, HEIGHT))
        if bottom:
            pieces.add(piece(start, stop, 0, bottom))
            pieces.add(piece(start, stop, bottom, top, thickness / 2 - 0.015, material=GLASS))
        done = stop
    pieces.add(piece(done, ends[1], 0, HEIGHT))
    return pieces


def roof():
    gable = [(-0.4, HEIGHT), (7.4, HEIGHT), (3.5, HEIGHT + 1.4)]
    corners = [(x, y, z) for x in (-0.4, 10.4) for y, z in gable]
    faces = [(0, 2, 1), (3, 4, 5), (0, 1, 4), (0, 4, 3), (1, 2, 5), (1, 5, 4), (2, 0, 3), (2, 3, 5)]
    return vsg.VertexIndexDraw(corners, faces, material=vsg.Material(TILES), name="roof")


def house():
    """It is 10 by 7 metres, with Z up."""
    inside = OUTER, 7 - OUTER
    parts = [
        block((0, 0, -0.2), (10, 7, 0), "floor", color=WOOD),
        wall("south wall", 0, (0, 10), 0, OUTER, [(1, 3, WINDOW), (4.4, 5.4, DOOR), (7.2, 9, WINDOW)]),
        wall("north wall", 0, (0, 10), 7 - OUTER, OUTER, [(1.2, 4.2, WINDOW), (7.6, 8.6, WINDOW)]),
        wall("west wall", 1, inside, 0, OUTER, [(2.5, 4.5, WINDOW)]),
        wall("east wall", 1, inside, 10 - OUTER, OUTER, [(1.2, 2.8, WINDOW)]),
        wall("hall wall", 1, inside, 6, INNER, [(2.6, 3.5, DOOR), (4.6, 5.4, DOOR)]),
        wall("bathroom wall", 0, (6 + INNER, 10 - OUTER), 4.2, INNER),
        block((1.6, 4.2, 0.7), (3.6, 5.2, 0.75), "table", color=(0.4, 0.26, 0.15)),
        block((2.4, 4.55, 0), (2.8, 4.85, 0.7), "table leg", color=(0.4, 0.26, 0.15)),
        block((0.5, 0.6, 0), (2.9, 1.5, 0.45), "sofa", color=(0.3, 0.45, 0.4)),
        block((7.6, 2.1, 0), (9.2, 4.1, 0.5), "bed", color=(0.45, 0.55, 0.75)),
        block((8.8, 4.5, 0), (9.6, 6.5, 0.55), "bath", color=(0.95, 0.97, 1.0)),
        roof(),
    ]
    model = vsg.Group(parts, name="house")
    model.up = (0, 0, 1)
    return model


if __name__ == "__main__":
    if "--show" in sys.argv:
        vsg.show(house())
    elif "--save" in sys.argv:
        vsg.save(house(), "house.glb")
        print("Wrote house.glb")
    else:
        plan = house()
        plan.clip_planes = [vsg.ClipPlane((0, 0, 1.2), (0, 0, 1), cap_color=(0.12, 0.12, 0.14))]
        from_above = vsg.Camera.orthographic((5, 3.5, 10), (5, 3.5, 0), (0, 1, 0), height=8)
        with vsg.Renderer(1100, 800, background=(1, 1, 1), ambient_occlusion=True) as renderer:
            save(renderer.render(plan, from_above).color, "floor_plan.png")
