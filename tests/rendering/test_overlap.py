"""On Mesa's software driver, a pass with many small triangles is cut into slices, which changes no pixel."""

from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, quad
from vsgpy.gpu.protocol import Workload
from vsgpy.gpu.vulkan import overlap

OUTPUTS = "color", "depth", "id"


@pytest.mark.parametrize("samples", [1, 4])
def test_slices_change_no_pixel(vulkan, monkeypatch, samples):
    random, spans, cut = np.random.default_rng(0), [], overlap.Slices.cut
    corners = random.uniform(-1, 0.5, (200, 2))
    scene = vsg.Group(
        [quad(random.random(3), (*corner, *(corner + 0.5))) for corner in corners]
    )  # they all tie

    def noted(self, count):
        for span in cut(self, count):
            spans.append(span)
            yield span

    def render(count):
        monkeypatch.setattr("vsgpy.gpu.vulkan.commands.slice_count", lambda *arguments: count)
        with vsg.Renderer(96, 96, samples, device=vulkan) as renderer:
            return [renderer.render(scene, FRONT, OUTPUTS) for _ in range(2)][-1]

    monkeypatch.setattr(overlap.Slices, "cut", noted)
    whole, sliced = render(1), render(3)
    assert spans[:3] == [(0, 67), (67, 67), (134, 66)]
    assert all(np.array_equal(getattr(whole, name), getattr(sliced, name)) for name in OUTPUTS)
    assert whole.stats.draw_calls == sliced.stats.draw_calls


def test_a_pass_tells_the_device_its_workload(vulkan, monkeypatch):
    told = []
    monkeypatch.setattr(
        "vsgpy.gpu.vulkan.commands.slice_count", lambda _, workload: told.append(workload) or 1
    )
    with vsg.Renderer(8, 4, 4, device=vulkan) as renderer:
        renderer.render(vsg.Group([quad(), quad(), quad()]), FRONT)
    assert told == [Workload(commands=3, triangles=6, samples=128)]


@pytest.mark.parametrize(
    ("driver", "workload", "count"),
    [
        ("llvmpipe Mesa", Workload(10_000, 120_000, 512**2), 14),
        ("llvmpipe Mesa", Workload(10_000, 10**7, 512**2), overlap.MOST_SLICES),
        ("llvmpipe Mesa", Workload(2, 120_000, 512**2), 2),
        ("llvmpipe Mesa", Workload(10_000, 120_000, 2048**2), 1),
        ("llvmpipe Mesa", Workload(0, 0, 0), 1),
        ("SwiftShader driver", Workload(10_000, 120_000, 512**2), 1),
    ],
)
def test_only_many_small_triangles_are_sliced_and_only_for_that_driver(mock, driver, workload, count):
    assert overlap.slice_count(replace(mock.info, driver=driver), workload) == count
