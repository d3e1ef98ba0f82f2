"""What is drawn over a finished scene: overlays, highlights, the head-up display and users' passes."""

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, FLAT, SIZE, TRIANGLES, UVS, Card, Eye, facing, trace
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import Outputs, colors_of, mix, opaque, unlit
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.hud import HUD_VERTEX, Hud, HudDraw
from vsgpy.scene.color import srgb_to_linear
from vsgpy.shaders import spirv


def no_depth_test(rig: Rig) -> Findings:
    hidden = facing(0, 0, -2, 1.5, 1, (1, 0.9, 0.3))

    def expected(places: Array) -> Outputs:
        rays = ASKEW.rays(places)
        return unlit(trace([hidden], rays), background=unlit(trace(CROSSING, rays))["color"])

    nodes = [vsg.StateGroup([hidden.unlit()], depth_test=False), *(card.unlit() for card in CROSSING)]
    yield from rig.compare(rig.render(nodes, ASKEW.camera()), expected)


def highlight(rig: Rig) -> Findings:
    """A part is tinted orange, and has an outline of two pixels, even where it is hidden."""
    cards = [facing(-10, 0, 0, 41, 31, (0.3, 0.5, 0.9)), facing(15, -10, 5, 41, 25, (0.3, 0.8, 0.4))]
    draws, outlined = [card.unlit() for card in cards], facing(-10, 0, 0, 45, 35)

    def expected(places: Array) -> Outputs:
        rays = FLAT.rays(places)
        alpha = trace([cards[0], outlined._replace(center=(-10, 0, -1))], rays).take([0.4, 1])
        return {"color": opaque(mix(colors_of(trace(cards, rays)), (1, 0.35, 0.02), alpha))}

    with rig.renderer() as renderer:
        renderer.view.highlighted = draws[0]
        frame = renderer.render(vsg.Group(draws), FLAT.camera())
    yield from rig.compare(frame, expected)


def head_up_display(rig: Rig) -> Findings:
    """A translucent panel, of which a clip rectangle leaves the right part."""
    vertices, color, clip = np.zeros(6, HUD_VERTEX), (250, 200, 90, 153), Rect(30, 0, 61, 63)
    vertices["position"], vertices["color"] = (UVS * (70, 35) + (10, 20))[TRIANGLES.ravel()], color
    white = vsg.Texture(np.ones((1, 1, 3)), mipmaps=False)

    def expected(places: Array) -> Outputs:
        is_inside = ((places > (30, 20)) & (places < (80, 55))).all(axis=1, keepdims=True)
        below = colors_of(trace(CROSSING, ASKEW.rays(places)))
        return {
            "color": opaque(mix(below, srgb_to_linear(np.divide(color[:3], 255)), is_inside * color[3] / 255))
        }

    view = vsg.View(vsg.Group(card.unlit() for card in CROSSING), ASKEW.camera())
    with vsg.Framebuffer(*SIZE, rig.samples, rig.device) as target:
        graph = vsg.CommandGraph(target, view, (0, 0, 0))
        graph.hud = Hud(vertices.tobytes(), (HudDraw(white, clip, len(vertices)),))
        with vsg.Viewer(graph) as viewer:
            viewer.frame()
            drawn = target.read()
    yield rig.compare_output("color", drawn, expected)


class _ShowDepth(vsg.Pass):
    name, reads, colors = "show depth", ("depth",), ("color",)

    def record(self, recording: vsg.PassRecording) -> None:
        recording.draw_screen(spirv("present.frag"))


def own_pass(rig: Rig) -> Findings:
    """It copies the depth into the red channel."""
    eye, card = Eye((0, 0, 0.6)), Card((0, 0, 0), (0.15, 0, -0.2), (0, 0.1, 0))
    frame = rig.render([card.unlit()], eye.camera(), passes=[_ShowDepth()])
    yield from rig.compare(
        frame, lambda places: {"color": opaque(np.outer(trace([card], eye.rays(places)).depth, (1, 0, 0)))}
    )
