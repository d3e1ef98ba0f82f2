"""Opaque surfaces, and the outputs that measure them."""

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, FLAT, TRIANGLES, WIDTH, Card, facing, trace, under
from vsgpy.doctor.results import Finding, NotRun
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import unlit
from vsgpy.record.outputs import OUTPUTS

_CLEAR = 0.0, 0.0, 0.0, 0.0


def every_output(rig: Rig) -> Findings:
    draws = [card.unlit() for card in CROSSING]
    frame = rig.render(draws, ASKEW.camera(), OUTPUTS, background=_CLEAR)
    yield from rig.compare(
        frame, lambda places: unlit(trace(CROSSING, ASKEW.rays(places)), None, _CLEAR), draws
    )


def smooth_edges(rig: Rig) -> Findings:
    """A band that rises by one pixel across the picture sweeps over every sample, wherever the samples are."""
    band = Card(under([(WIDTH / 2, 30.5)])[0], (WIDTH / 2, 0.5, 0), (0, 4, 0))
    coverage = rig.render([band.unlit()], FLAT.camera(), background=_CLEAR).color[..., 3] / 255
    covered = coverage * rig.samples
    yield Finding("thickness", abs(coverage.sum() / WIDTH - 8), 0.125)
    yield Finding("steps", np.abs(covered - covered.round()).max(), 0.05)
    # Two steps may be missing, if samples share rows.
    yield Finding("steps missing", rig.samples + 1 - len(np.unique(covered.round())), 2)


def far_from_the_origin(rig: Rig) -> Findings:
    """A compiler that reorders sums would lose the low parts of these map coordinates."""
    origin = 4_321_987.654, 1_234_567.891, -5_678_901.234
    places = [vsg.translate(np.add(origin, card.center)) for card in CROSSING]
    draws = [card._replace(center=(0, 0, 0)).unlit() for card in CROSSING]
    nodes = [vsg.MatrixTransform(place, [draw]) for place, draw in zip(places, draws, strict=True)]
    frame = rig.render(nodes, ASKEW.camera(origin), ("color", "depth"))
    yield from rig.compare(frame, lambda places: unlit(trace(CROSSING, ASKEW.rays(places))))


def instances(rig: Rig) -> Findings:
    grid = np.array([(x, y, 0.1 * x * y) for x in (-1.2, -0.4, 0.4, 1.2) for y in (-0.7, 0, 0.7)])
    matrices = [vsg.translate(place) @ vsg.rotate(9 * n, (1, 2, 3)) for n, place in enumerate(grid)]
    colors, tile = np.random.default_rng(0).uniform(0.3, 1, (len(grid), 3)), facing(0, 0, 0, 0.5, 0.4)
    cards = [tile.moved(matrix)._replace(color=color) for matrix, color in zip(matrices, colors, strict=True)]
    draw = tile.unlit()
    draw.set_instances(matrices, colors)
    frame = rig.render([draw], ASKEW.camera(), ("color", "id"))
    for name, drawn in ("color", frame.color), ("id", frame.instances() + 1):
        yield rig.compare_output(name, drawn, lambda places: unlit(trace(cards, ASKEW.rays(places))))


def skins_and_morphs(rig: Rig) -> Findings:
    """A morph target moves the right edge, and a joint has a share in the top one. So the card stays a card."""
    card, widening, shift = facing(-0.3, -0.2, 0, 1.4, 1, (0.9, 0.6, 0.3)), (0.8, 0.2, -0.4), (0.6, 0.8, 0.5)
    joints, weights = [vsg.MatrixTransform(), vsg.MatrixTransform()], vsg.MorphWeights([0.0])
    figure = vsg.Group(joints)
    deformation = vsg.Deformation(
        skin=vsg.Skin(figure, joints),
        joints=[[0, 1]] * 4,
        weights=[[1.0, 0.0]] * 2 + [[0.5, 0.5]] * 2,
        morph_weights=weights,
        morph_positions=[np.outer((0, 1, 1, 0), widening)],
    )
    figure.add(
        vsg.VertexIndexDraw(card.corners, TRIANGLES, material=card.unlit().material, deformation=deformation)
    )
    turn, wider, taller = (
        vsg.rotate(20, (0, 1, 1)),
        np.multiply(widening, 0.75 / 2),
        np.multiply(shift, 0.5 / 2),
    )
    posed = Card(card.center + wider + taller, card.right + wider, card.up + taller, card.color).moved(turn)
    with rig.renderer() as renderer:
        renderer.render(figure, ASKEW.camera())
        weights.values, joints[0].matrix, joints[1].matrix = [0.75], turn, turn @ vsg.translate(shift)
        frame = renderer.render(figure, ASKEW.camera(), ("color", "depth", "normal"))
    yield from rig.compare(frame, lambda places: unlit(trace([posed], ASKEW.rays(places))))


def clip_planes(rig: Rig) -> Findings:
    """A slanting cut takes the left part off a card, and the front off a box, whose cap must meet its top and side."""
    if "clip distance" not in rig.device.info.features:
        raise NotRun("the device has no clip distances")
    blue, slant = (0.4, 0.6, 0.9), vsg.translate((-0.7, -0.55, -0.28))
    slant[2, 0] = 0.4  # the box is sheared to match the cut, so that what is left of each face is a card
    faces = (
        facing(0, 0, 0, 1.6, 0.6, blue),
        Card((0, 0.3, -0.5), (0.8, 0, 0), (0, 0, -0.5), blue),
        Card((0.8, 0, -0.5), (0, 0, -0.5), (0, 0.3, 0), blue),
    )
    card = facing(0, 0.7, 0, 2.4, 0.4, (0.9, 0.5, 0.3))
    box = vsg.box((1.6, 0.6, 2), material=faces[0].unlit().material)
    scene = vsg.Group([card.unlit(), vsg.MatrixTransform(slant, [box])])
    scene.clip_planes = [vsg.ClipPlane((0, 0, 0), (-0.4, 0, 1))]
    left = [facing(0.6, 0.7, 0, 1.2, 0.4, card.color), *(face.moved(slant) for face in faces)]
    frame = rig.render([scene], ASKEW.camera(), ("color", "depth"))
    yield from rig.compare(frame, lambda places: unlit(trace(left, ASKEW.rays(places))))


def depth_prepass(rig: Rig) -> Findings:
    """Textured cards that lie several deep."""
    if not rig.device.info.is_software:
        raise NotRun("vsgpy uses this pass only on software drivers")
    colors = np.random.default_rng(0).integers(60, 256, (12, 3), np.uint8)
    depths = np.arange(12) * 5 % 12 / 20
    cards = [
        facing(0.1 * n - 0.6, 0.3 - 0.06 * n, z, 1.8, 1.2, colors[n] / 255) for n, z in enumerate(depths)
    ]
    draws = [
        card._replace(color=(1, 1, 1)).unlit(texture=vsg.Texture(np.tile(color, (4, 4, 1))))
        for card, color in zip(cards, colors, strict=True)
    ]
    frame = rig.render(draws, ASKEW.camera())
    yield from rig.compare(frame, lambda places: unlit(trace(cards, ASKEW.rays(places))))


def picking(rig: Rig) -> Findings:
    draws, places = (
        [card.unlit() for card in CROSSING],
        np.array([[22, 28], [45, 40], [62, 18], [3, 60]]) + 0.5,
    )
    hits = trace(CROSSING, ASKEW.rays(places))
    with rig.renderer() as renderer:
        renderer.render(vsg.Group(draws), ASKEW.camera())
        found = [renderer.viewer.hit(renderer.view, x, y) for x, y in places]
    for hit, index, point, normal in zip(found, hits.nearest, hits.points, hits.normals, strict=True):
        yield Finding("node", (hit and hit.node) is not [*draws, None][index])
        if hit:
            yield Finding("point", np.abs(hit.point - point).max(), 0.01)  # a quarter of a pixel
            yield Finding("normal", np.abs(hit.normal - normal).max(), 0.001)
