"""On a real device, edits lead to the picture that a fresh renderer draws."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.edits import Editor
from tests.memory.scenes import UPLOADS

CAMERA = vsg.Camera.look_at((17.3, 11.9, 41.7), (0, 0, 0), (0, 1, 0), near=1, far=2000)


class TieFreeEditor(Editor):
    """Rows that tie in depth are drawn in an order that follows their history, so here none do."""

    def _points(self, count):
        return self.random.uniform(-8, 8, (count, 3))

    def _matrix(self):
        return vsg.translate(self.random.uniform(-1, 1, 3)) @ super()._matrix()

    def _link(self, parent, child):
        super()._link(parent, vsg.MatrixTransform(self._matrix(), [child]))

    def share_vertices(self):
        super().share_vertices()
        draw = self.draws[-1]
        (parent,) = (group for group in self.groups if group.count(draw))
        parent.remove(draw)
        self._link(parent, draw)


@pytest.fixture(scope="module")
def second_device():
    """On the same one, a fresh renderer would share the edited one's memory, faults and all."""
    with vsg.open_device() as device:
        yield device


@pytest.mark.parametrize("upload", UPLOADS)
def test_the_picture_after_random_edits_is_that_of_a_fresh_renderer(vulkan, second_device, upload):
    editor, memory = TieFreeEditor(UPLOADS.index(upload)), vsg.MemoryOptions(staging_bytes=4096)
    scene, pictures = vsg.Group(editor.roots), set()
    with vsg.Renderer(48, 48, samples=1, device=vulkan, upload=upload, memory=memory) as renderer:
        for _ in range(8):
            for _ in range(4):
                editor.edit(6)
                picture = renderer.render(scene, CAMERA).color
            with vsg.Renderer(48, 48, samples=1, device=second_device) as fresh:
                np.testing.assert_array_equal(picture, fresh.render(scene, CAMERA).color)
            pictures.add(picture.tobytes())
    assert len(pictures) > 5
