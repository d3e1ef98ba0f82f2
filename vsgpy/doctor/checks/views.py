"""Several pictures at once: worlds, real lenses, tiles, and one picture inside another."""

from functools import partial

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, SIZE, Card, Eye, Rays, dot, trace
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import BLACK, Outputs, colors_of, unlit
from vsgpy.gpu.types import Array
from vsgpy.record.outputs import OUTPUTS

_CENTER = np.divide(SIZE, 2)


def _seen(cards: list[Card], eye: Eye, places: Array) -> Outputs:
    return unlit(trace(cards, eye.rays(places)))


def worlds(rig: Rig) -> Findings:
    """Three worlds with two cameras each. The second step uses the first one's commands again."""
    draws, eyes = [card.unlit() for card in CROSSING], [Eye((0.3 * n - 0.7, 0.5, 4)) for n in range(6)]
    moving, colors = vsg.MatrixTransform(None, draws[:1]), np.eye(3) * 0.6 + 0.3
    turns = np.array([vsg.translate((0, 0.2 * n, 0.2)) @ vsg.rotate(15 * n, (0, 0, 1)) for n in range(3)])
    copies = vsg.Worlds(vsg.Group([moving, *draws[1:]]), 3)
    copies.set_colors(draws[1:2], colors[:, None])
    with rig.renderer() as renderer:
        for matrices in turns[::-1], turns:
            copies.set_matrices([moving], matrices[:, None])
            frames = renderer.render_views(copies, [eye.camera() for eye in eyes], ("color", "depth", "id"))
    for number, eye in enumerate(eyes):
        cards = [
            CROSSING[0].moved(turns[number // 2]),
            CROSSING[1]._replace(color=colors[number // 2]),
            *CROSSING[2:],
        ]
        yield from rig.compare(frames[number], partial(_seen, cards, eye), draws)


def _through_lens(rig: Rig, eye: Eye, focal: float, k1: float, fisheye: bool) -> Findings:
    """Both of OpenCV's models take a radius r to r (1 + k1 r^2). A fisheye's r is the angle, and not its tangent."""
    K = np.array([[focal, 0, _CENTER[0] - 0.5], [0, focal, _CENTER[1] - 0.5], [0, 0, 1]])
    pose = np.column_stack([eye.axes, -eye.axes @ eye.position])
    radii = np.linspace(0, 1.5, 3000)

    def expected(places: Array) -> Outputs:
        bent = (places - _CENTER) / focal
        length = np.sqrt(dot(bent, bent)).clip(1e-9)
        radius = np.interp(length, radii * (1 + k1 * radii**2), radii)
        ways = bent / length * (np.tan(radius) if fisheye else radius) @ eye.axes[:2] + eye.axes[2]
        return unlit(trace(CROSSING, Rays(np.broadcast_to(eye.position, ways.shape), ways)))

    draws, camera = (
        [card.unlit() for card in CROSSING],
        vsg.Camera.from_opencv(K, pose, (k1, 0, 0, 0), fisheye),
    )
    # Where two cards cross, resampling may carry one of them half a pixel past the other.
    yield from rig.compare(rig.render(draws, camera, OUTPUTS), expected, draws, blur=0.75, depth=0.02)


def distorting_lens(rig: Rig) -> Findings:
    return _through_lens(rig, Eye((0.3, 0.4, 2.2)), 62, -0.14, fisheye=False)


def fisheye_lens(rig: Rig) -> Findings:
    return _through_lens(rig, Eye((0.2, 0.3, 1.1)), 40, 0.03, fisheye=True)


def tiles(rig: Rig) -> Findings:
    size, draws = (150, 110), [card.unlit() for card in CROSSING]
    with vsg.Renderer(*size, rig.samples, BLACK, rig.device, tile_size=96) as renderer:
        frame = renderer.render(vsg.Group(draws), ASKEW.camera(), ("color", "id"))
    yield from rig.compare(frame, lambda places: unlit(trace(CROSSING, ASKEW.rays(places, size))), draws)


def render_to_texture(rig: Rig) -> Findings:
    """A screen must show the picture that another task draws in the same frame, and not the one before."""
    screen, inner = Card((0, 0, 0), (1.4, 0, -0.2), (0, 1, 0)), vsg.View(CROSSING[2].unlit(), ASKEW.camera())

    def expected(places: Array) -> Outputs:
        hits = trace([screen], ASKEW.rays(places))
        return unlit(hits, colors_of(trace(CROSSING, ASKEW.rays(hits.uv * SIZE))))

    with (
        vsg.Framebuffer(*SIZE, 1, rig.device) as source,
        vsg.Framebuffer(*SIZE, rig.samples, rig.device) as target,
    ):
        outer = vsg.View(screen.unlit(texture=source.texture), ASKEW.camera())
        with vsg.Viewer(
            [vsg.CommandGraph(target, outer, BLACK), vsg.CommandGraph(source, inner, BLACK)]
        ) as viewer:
            viewer.frame()
            inner.scene = vsg.Group(card.unlit() for card in CROSSING)
            viewer.frame()
            drawn = target.read()
    yield rig.compare_output("color", drawn, expected, blur=1.25)
