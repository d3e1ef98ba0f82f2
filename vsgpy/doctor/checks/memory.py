"""Getting data to the device and moving it there: edits, large uploads, compaction and chunks."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import ASKEW, CROSSING, TRIANGLES, Card, facing, pixel_centers, trace
from vsgpy.doctor.checks.textures import SLANTED, TEXEL_BLUR, TEXELS, nearest
from vsgpy.doctor.results import Finding
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import Outputs, colors_of, unlit
from vsgpy.gpu.types import Array

_CHUNKING_SECONDS = 45  # it takes under one, unless the machine is very busy


def _textured(cards: list[Card], texels: Array, places: Array) -> Outputs:
    """The first card has the texture."""
    hits = trace(cards, ASKEW.rays(places))
    return unlit(
        hits, np.where(hits.nearest[:, None] == 0, nearest(texels, hits.uv.clip(0, 0.999)), colors_of(hits))
    )


def _texture_of(texels: Array) -> vsg.Texture:
    return vsg.Texture(texels, wrap="clamp", filter="nearest", mipmaps=False)


def _padded(card: Card, vertex_count: int) -> vsg.VertexIndexDraw:
    """Its corners are spread from the first to the last of so many vertices."""
    positions, used = np.zeros((vertex_count, 3), np.float32), np.linspace(0, vertex_count - 1, 4).astype(int)
    positions[used] = card.corners
    return vsg.VertexIndexDraw(positions, used[TRIANGLES], material=vsg.Material(card.color, unlit=True))


def edits(rig: Rig) -> Findings:
    """Each is made while earlier frames are in flight, and must show in none of those."""
    cards, texels, texture = [SLANTED, *CROSSING[:2]], TEXELS.copy(), _texture_of(TEXELS)
    material, reshaped = vsg.Material(cards[1].color, unlit=True), cards[2].unlit()
    moving = vsg.MatrixTransform(None, [vsg.VertexIndexDraw(cards[1].corners, TRIANGLES, material=material)])
    scene, states = vsg.Group([SLANTED.unlit(texture=texture), moving, reshaped]), []

    def steps() -> Iterator[None]:
        yield
        moving.matrix = vsg.translate((0.3, -0.3, 0.4))
        cards[1] = cards[1].moved(moving.matrix)
        yield
        material.color = color = 0.9, 0.8, 0.2
        cards[1] = cards[1]._replace(color=color)
        yield
        cards[2] = cards[2].moved(vsg.rotate(40, (0, 0, 1)))
        reshaped.update(0, positions=cards[2].corners)
        yield
        texels[:2, 3:] = 255 - texels[:2, 3:]
        texture.update(3, 0, texels[:2, 3:])
        yield
        scene.remove(reshaped)
        cards[2] = facing(0.8, -0.4, 0.8, 0.7, 0.5, (0.7, 0.3, 0.8))
        scene.add(cards[2].unlit())
        yield

    def cameras() -> Iterator[vsg.Camera]:
        for _ in steps():
            states.append(partial(_textured, cards.copy(), texels.copy()))
            yield ASKEW.camera()

    with rig.renderer() as renderer:
        frames = list(renderer.render_many(scene, cameras()))
    for frame, expected in zip(frames, states, strict=True):
        yield from rig.compare(frame, expected, blur=TEXEL_BLUR)


def large_uploads(rig: Rig) -> Findings:
    """A mesh and a texture that are each larger than the staging ring, uploaded in both ways."""
    ring = vsg.MemoryOptions().staging_bytes
    scale = int(np.sqrt(1.2 * ring / 4 / TEXELS[..., 0].size))
    # The second has other data, since new memory may still hold the first's.
    for upload, texels, card in ("deferred", TEXELS, CROSSING[0]), ("immediate", TEXELS[::-1], CROSSING[1]):
        texture = _texture_of(texels.repeat(scale, axis=0).repeat(scale, axis=1))
        frame = rig.render(
            [SLANTED.unlit(texture=texture), _padded(card, ring // 10)], ASKEW.camera(), upload=upload
        )
        yield from rig.compare(frame, partial(_textured, [SLANTED, card], texels))


def compaction(rig: Rig) -> Findings:
    """Three in four meshes of a MiB each go, so the device must copy the rest to a smaller block."""
    colors = np.random.default_rng(0).uniform(0.3, 1, (40, 3))
    places = pixel_centers((8, 5)) * 0.4 - (1.6, 1)
    cards = [facing(x, y, 0, 0.35, 0.35, color) for (x, y), color in zip(places, colors, strict=True)]
    draws = [_padded(card, 2**20 // 12) for card in cards]
    with rig.renderer() as renderer:
        before = renderer.render(scene := vsg.Group(draws), ASKEW.camera()).stats
        for draw in set(draws) - set(draws[::4]):
            scene.remove(draw)
        frames = [renderer.render(scene, ASKEW.camera()) for _ in range(12)]
    yield Finding("share still reserved", frames[-1].stats.reserved_bytes / before.reserved_bytes, 0.6)
    yield from rig.compare(frames[-1], lambda places: unlit(trace(cards[::4], ASKEW.rays(places))))


def large_mesh(rig: Rig) -> Findings:
    """A card of 135,200 triangles in no order, most of them out of view. No chunk that is in view may be missing."""
    card, side = Card((1, 0.5, 0), (5, 0, -1), (0, 4, -0.5), (0.4, 0.7, 0.9)), 260
    positions = card.points_at((pixel_centers((side + 1, side + 1)) - 0.5) / side)
    top_left = np.arange(len(positions)).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    corners = top_left + np.array([side + 1, side + 2, 1, 0])
    triangles = np.random.default_rng(0).permutation(corners[:, TRIANGLES].reshape(-1, 3))
    mesh = vsg.VertexIndexDraw(positions, triangles, material=card.unlit().material)
    with rig.renderer() as renderer:
        deadline = time.monotonic() + _CHUNKING_SECONDS
        while time.monotonic() < deadline and renderer.render(mesh, ASKEW.camera()).stats.triangles == len(
            triangles
        ):
            time.sleep(0.02)  # another thread makes the chunks
        frame = renderer.render(mesh, ASKEW.camera())
    yield Finding("share drawn", frame.stats.triangles / len(triangles), 0.6)
    yield from rig.compare(frame, lambda places: unlit(trace([card], ASKEW.rays(places))))
