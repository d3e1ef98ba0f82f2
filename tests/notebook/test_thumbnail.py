"""A node's own repr."""

import threading

import numpy as np
import pytest

import vsgpy as vsg
from tests.notebook.kernels import decoded
from tests.programs import python, succeeded, without_loader
from tests.shapes import GREEN, QUAD_UVS, RED, quad, unlit
from vsgpy.app import thumbnail


def test_it_is_the_default_picture_and_keeps_no_device(vulkan, monkeypatch):
    model, renderers = vsg.Model([quad(RED)]), []
    monkeypatch.setattr(
        thumbnail,
        "Renderer",
        lambda *size, **options: renderers.append(vsg.Renderer(*size, **options)) or renderers[0],
    )
    picture = decoded(model._repr_png_())
    assert renderers[0].device.closed
    with vsg.Renderer(480, 360, device=vulkan) as renderer:
        assert np.array_equal(picture, renderer.render(model).color[..., :3])


def test_it_shows_the_pages_that_come_in_time(monkeypatch):
    monkeypatch.setattr(thumbnail, "_PAGING_SECONDS", 120)
    assert tuple(decoded(vsg.PagedLOD([vsg.Level(lambda: quad(GREEN))], None)._repr_png_())[180, 240]) == (
        0,
        255,
        0,
    )
    monkeypatch.setattr(thumbnail, "_PAGING_SECONDS", 0.1)
    answer = threading.Event()
    assert vsg.PagedLOD([vsg.Level(lambda: answer.wait() and quad())], None)._repr_png_() is None
    answer.set()


def test_it_costs_no_host_copy():
    texture = vsg.Texture(np.zeros((2, 2, 3), np.uint8), keep_host_copy=False)
    textured = vsg.StateGroup([quad(material=None, uvs=QUAD_UVS)], material=unlit(texture=texture))
    draw = quad(keep_host_copy=False)
    assert vsg.Model([draw])._repr_png_() is None and textured._repr_png_() is None
    assert draw.positions.shape == (4, 3) and texture.has_host_copy


def doubled(node, times):
    for _ in range(times):
        node = vsg.Group([vsg.Group([node]), vsg.Group([node])])
    return node


def hidden():
    switch = vsg.Switch([child := quad()])
    switch.set_enabled(child, False)
    return switch


def billions_of_triangles():
    indices = np.zeros((100_000, 3), np.uint32)
    return vsg.VertexIndexDraw(np.eye(3), indices, instances=np.broadcast_to(np.eye(4), (50_000, 4, 4)))


@pytest.mark.parametrize(
    "make", [vsg.Model, vsg.AmbientLight, hidden, billions_of_triangles, lambda: doubled(quad(), 40)]
)
def test_nothing_and_too_much_are_text(make):
    assert make()._repr_png_() is None


def test_with_no_vulkan_it_is_text_and_elsewhere_it_is_not_even_imported(tmp_path):
    program = """
import sys, vsgpy as vsg
model = vsg.Model([vsg.VertexIndexDraw([[0, 0, 0], [1, 0, 0], [0, 1, 0]])], name="one")
print(repr(model), {"IPython", "anywidget", "vsgpy.app.thumbnail"} & set(sys.modules), model._repr_png_())
"""
    assert succeeded(python("-c", program, **without_loader(tmp_path))) == "<Model 'one'> set() None\n"
