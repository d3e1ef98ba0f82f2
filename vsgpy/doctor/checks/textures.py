"""Sampling pictures: filters, wrapping, mipmaps, cut-outs, backgrounds and colour scales."""

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, FLAT, SIZE, TRIANGLES, UVS, WIDTH, Card, facing, trace
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import Outputs, mix, opaque, unlit
from vsgpy.gpu.types import Array
from vsgpy.scene.color import srgb_to_linear

TEXELS = np.random.default_rng(0).integers(70, 256, (3, 5, 3), np.uint8)
TEXEL_BLUR = 1.0  # in pixels: a sixteenth of one of those, when they cover SLANTED
SLANTED = Card((0, 0, 0), (1.4, 0.1, -0.4), (-0.1, 0.9, -0.1))


def nearest(texels: Array, uvs: Array) -> Array:
    """From an sRGB picture that repeats."""
    columns, rows = (np.floor(uvs * texels.shape[1::-1]).astype(int) % texels.shape[1::-1]).T
    return srgb_to_linear(texels[rows, columns] / 255)


def _bilinear(texels: Array, uvs: Array) -> Array:
    size = np.array(texels.shape[1::-1])
    corners, shares = np.divmod(uvs * size - 0.5, 1)
    texel = [[nearest(texels, (corners + np.array([x, y])) / size) for x in (0.5, 1.5)] for y in (0.5, 1.5)]
    top, bottom = (mix(left, right, shares[:, :1]) for left, right in texel)
    return mix(top, bottom, shares[:, 1:])


def filters(rig: Rig) -> Findings:
    """Each card shows more than the whole picture: the left one repeats it, and the right one mirrors it."""
    cards = [Card((x, 0, 0), (0.7, 0, -0.1), (0, 0.9, -0.2)) for x in (-0.75, 0.75)]
    textures = (
        vsg.Texture(TEXELS, filter="nearest", mipmaps=False),
        vsg.Texture(TEXELS, wrap="mirror", mipmaps=False),
    )
    draws = [card.unlit(texture=texture) for card, texture in zip(cards, textures, strict=True)]
    for draw in draws:
        draw.uvs = 0.1 + 1.4 * UVS  # so that no edge of a card is also an edge of a texel
    mirrored = np.pad(TEXELS, [(0, 3), (0, 5), (0, 0)], "symmetric")

    def expected(places: Array) -> Outputs:
        hits = trace(cards, ASKEW.rays(places))
        uvs = 0.1 + 1.4 * hits.uv
        return unlit(
            hits, np.where(hits.nearest[:, None], _bilinear(mirrored, uvs / 2), nearest(TEXELS, uvs))
        )

    yield from rig.compare(rig.render(draws, ASKEW.camera()), expected, blur=TEXEL_BLUR)


def mipmaps(rig: Rig) -> Findings:
    """Each quarter is a fine chequer of two colours, which must merge into their mean in linear light."""
    pairs, (rows, columns) = TEXELS[:2, :4].reshape(2, 2, 2, 3), np.indices((1024, 1024))
    texture = vsg.Texture(pairs[rows // 512, columns // 512, (rows // 2 + columns // 2) % 2], wrap="clamp")

    def expected(places: Array) -> Outputs:
        hits = trace([SLANTED], ASKEW.rays(places))
        column, row = (hits.uv > 0.5).astype(int).T
        return unlit(hits, srgb_to_linear(pairs / 255).mean(axis=2)[row, column])

    frame = rig.render([SLANTED.unlit(texture=texture)], ASKEW.camera())
    yield from rig.compare(frame, expected, blur=4, color=5)  # each of four levels is rounded


def cut_outs(rig: Rig) -> Findings:
    is_solid = np.indices(TEXELS.shape[:2]).sum(axis=0) % 2 == 0
    texels = np.dstack([TEXELS, np.where(is_solid, 255, 0).astype(np.uint8)])
    wall, texture = (
        facing(0, 0, -1, 3, 2, (0.3, 0.3, 0.4)),
        vsg.Texture(texels, wrap="clamp", filter="nearest"),
    )
    draws = [wall.unlit(), SLANTED.unlit(texture=texture, alpha_mode="mask")]

    def expected(places: Array) -> Outputs:
        hits = trace([wall, SLANTED], rays := ASKEW.rays(places))
        colors, behind = nearest(texels, hits.uv), unlit(trace([wall], rays))
        shows = (hits.nearest == 1) & (colors[:, 3] > 0.5)
        return {
            name: np.where(shows, own.T, behind[name].T).T for name, own in unlit(hits, colors[:, :3]).items()
        }

    yield from rig.compare(
        rig.render(draws, ASKEW.camera(), ("color", "depth", "id")), expected, draws, TEXEL_BLUR
    )


def background_picture(rig: Rig) -> Findings:
    """It has the frame's size, so each pixel shows one texel."""
    picture = np.kron(TEXELS, np.ones((21, 19, 1), np.uint8))[:, :WIDTH]

    def expected(places: Array) -> Outputs:
        behind = opaque(nearest(picture, (places / SIZE).clip(0, 0.999)))
        return unlit(trace(CROSSING[:1], ASKEW.rays(places)), background=behind)

    frame = rig.render([CROSSING[0].unlit()], ASKEW.camera(), background=picture)
    yield from rig.compare(frame, expected, blur=0.5)


def color_scale(rig: Rig) -> Findings:
    """The vertex shader reads the field from a float texture."""
    card, ends = facing(0, 0, 0, 80, 50), np.array([[0.2, 0.4, 0.9], [1.0, 0.8, 0.3]])
    fields = {"heat": 1e6 + UVS @ (3, 1)}
    draw = vsg.VertexIndexDraw(card.corners, TRIANGLES, material=card.unlit().material, fields=fields)
    draw.color_scale = vsg.ColorScale("heat", (1e6, 1e6 + 4), ends)

    def expected(places: Array) -> Outputs:
        hits = trace([card], FLAT.rays(places))
        return unlit(hits, srgb_to_linear(mix(ends[0], ends[1], hits.uv @ [[0.75], [0.25]])))

    yield from rig.compare(rig.render([draw], FLAT.camera()), expected)
