"""What is sized in pixels: points and lines, and the eye-dome lighting of clouds."""

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import FLAT, HEIGHT, SIZE, WIDTH, pixel_centers, under
from vsgpy.doctor.comparison import compare
from vsgpy.doctor.rig import TOLERANCES, Findings, Rig
from vsgpy.doctor.shading import Outputs, opaque
from vsgpy.gpu.types import Array
from vsgpy.scene.color import srgb_to_linear

_COLORS = np.array([[0.9, 0.4, 0.3], [0.3, 0.8, 0.4], [0.4, 0.5, 1.0]])


def _painted(is_inside: Array) -> Outputs:
    """From (n, shapes) masks of shapes that do not overlap."""
    return {"color": opaque(is_inside @ srgb_to_linear(_COLORS)[: is_inside.shape[1]])}


def points(rig: Rig) -> Findings:
    """Vulkan lets a device round their sizes to whole pixels."""
    squares, discs = (np.array([[15.3, y], [44.6, y + 1.2], [73.5, y - 0.7]]) for y in (14.4, 43.7))
    draws = [
        vsg.VertexIndexDraw(under(centers), colors=_COLORS, topology="points", material=material)
        for centers, material in (
            (squares, vsg.Material((1, 1, 1), point_size=9)),
            (discs, vsg.Material((1, 1, 1), point_diameter=20, round_points=True)),
        )
    ]

    def expected(places: Array) -> Outputs:
        in_square = np.abs(places[:, None] - squares).max(axis=2) < 4.5
        return _painted(in_square | (np.linalg.norm(places[:, None] - discs, axis=2) < 10))

    yield from rig.compare(rig.render(draws, FLAT.camera()), expected, blur=0.25)


def lines(rig: Rig) -> Findings:
    """A wide line has round ends. The driver's own line runs along a row's centres, where every rule fills that row."""
    start, end, row = np.array([14.0, 40.0]), np.array([74.0, 14.0]), HEIGHT - 8
    thin = under([(-5, row + 0.5), (WIDTH + 5, row + 0.5)])
    draws = [
        vsg.VertexIndexDraw(
            under([start, end]), topology="lines", material=vsg.Material(_COLORS[0], line_width=11)
        ),
        vsg.VertexIndexDraw(thin, topology="lines", material=vsg.Material(_COLORS[1])),
    ]

    def expected(places: Array) -> Outputs:
        along = ((places - start) @ (end - start) / np.sum((end - start) ** 2)).clip(0, 1)
        return _painted(np.linalg.norm(places - start - np.outer(along, end - start), axis=1)[:, None] < 5.5)

    color = rig.render(draws, FLAT.camera()).color
    yield rig.compare_output("color", color[: row - 1], expected, blur=0.5)  # the ends are polygons
    rows = np.array([(0, 0, 0), _COLORS[1] * 255, (0, 0, 0)])
    strip = color[row - 1 : row + 2, :, :3]
    yield compare(
        "thin line", strip, lambda places: rows[places[:, 1].astype(int)], TOLERANCES["color"], slack=0
    )


def eye_dome_lighting(rig: Rig) -> Findings:
    """A rippled sheet has a point in each pixel. The more steeply eight neighbours rise over one, the darker it is."""

    def height_at(places: Array) -> Array:
        x, y = (np.floor(places).clip(0, np.subtract(SIZE, 1)) + 0.5).T
        return np.asarray(9 * np.sin(x / 7) * np.cos(y / 9))

    def expected(places: Array) -> Outputs:
        steps = np.array([(3, 0), (0, 3), (-3, 0), (0, -3), (1, 1), (-1, 1), (-1, -1), (1, -1)])
        slopes = [(height_at(places + step) - height_at(places)) / np.hypot(*step) for step in steps]
        shade = 1 / (1 + 1.4 * np.clip(slopes, 0, 8).mean(axis=0))
        return {"color": opaque(np.outer(shade, srgb_to_linear(_COLORS[0])))}

    positions = under(centers := pixel_centers()) + np.outer(height_at(centers), (0, 0, 1))
    cloud = vsg.VertexIndexDraw(positions, topology="points", material=vsg.Material(_COLORS[0], point_size=1))
    yield from rig.compare(rig.render([cloud], FLAT.camera(), eye_dome_lighting=True), expected)
