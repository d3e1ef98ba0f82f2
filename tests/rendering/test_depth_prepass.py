"""Drawing depth first changes no pixel, and is done only where much is hidden."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, QUAD_UVS, quad
from vsgpy.record import view_recorder

OUTPUTS = "color", "depth", "id"


def sheet(random, extent, z, **options):
    pixels = random.integers(0, 256, (8, 8, 4 if options else 3), np.uint8)
    return quad(
        extent=extent, z=z, uvs=QUAD_UVS, material=vsg.Material(texture=vsg.Texture(pixels), **options)
    )


def pile():
    """Many tie in depth, and some have holes or are blended."""
    random, modes = np.random.default_rng(0), [{}, {}, {}, {"alpha_mode": "mask"}, {"alpha_mode": "blend"}]
    extents = np.hstack([random.uniform(-1, -0.2, (30, 2)), random.uniform(0.2, 1, (30, 2))])
    return vsg.Group(
        [sheet(random, extent, random.integers(3), **modes[n % 5]) for n, extent in enumerate(extents)]
    )


def has_prepass(renderer):
    return renderer.viewer.tasks[0].recorders[0].views[0].has_prepass


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("camera", [FRONT, vsg.Camera.look_at((1, 1, 4), (0, 0, 1))])
def test_it_changes_nothing(vulkan, monkeypatch, samples, camera):
    scene = pile()
    with vsg.Renderer(96, 96, samples, device=vulkan) as renderer:
        first = renderer.render(scene, camera, OUTPUTS)
        assert has_prepass(renderer) == (vulkan.info.is_software)
        monkeypatch.setattr(view_recorder, "hides_much", lambda *arguments: False)
        plain = renderer.render(scene, camera, OUTPUTS)
        assert not has_prepass(renderer)
    assert all(np.array_equal(getattr(first, name), getattr(plain, name)) for name in OUTPUTS)
    assert first.stats.draw_calls == plain.stats.draw_calls


def test_tiles_side_by_side_go_without(renderer):
    random, edges = np.random.default_rng(0), np.arange(-1, 1, 0.5)
    renderer.render(
        vsg.Group([sheet(random, (x, y, x + 0.5, y + 0.5), 0) for x in edges for y in edges]), FRONT
    )
    assert not has_prepass(renderer)
