"""On a real device, edits lead to exactly the picture that a fresh renderer draws."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.edits import EDITS, Editor
from tests.memory.scenes import UPLOADS

CAMERA = vsg.Camera.look_at((17.3, 11.9, 41.7), (0, 0, 0), (0, 1, 0), near=1, far=2000)
OUTPUTS = ("color", "depth", "normal", "id")


class PictureEditor(Editor):
    """Its scenes also have surfaces that coincide, vertex alpha, cut-outs, skins and lights."""

    def __init__(self, seed):
        self.lights, self.joints = [], [vsg.MatrixTransform() for _ in range(3)]
        super().__init__(seed)
        self.skeleton = vsg.Group(self.joints)
        self.roots[0].add(self.skeleton)

    def edit(self, count):
        for _ in range(count):
            getattr(self, self._pick(PICTURE_EDITS if self._chance(0.5) else EDITS))()

    def add_twin(self):
        """It lies exactly on another draw."""
        draw = self._pick(self.draws)
        twin = vsg.VertexIndexDraw(
            draw.positions, draw.indices, material=self._material(), topology=draw.topology
        )
        self._pick([group for group in self.groups if group.count(draw)] or self.groups).add(twin)
        self.draws.append(twin)

    def add_skinned(self):
        deformation = vsg.Deformation(
            skin=vsg.Skin(self.skeleton, self.joints),
            joints=self.random.integers(0, 3, (12, 2)),
            weights=self.random.random((12, 2)),
        )
        draw = vsg.VertexIndexDraw(self._points(12), material=self._material(), deformation=deformation)
        self._pick(self.groups).add(draw)

    def move_joint(self):
        self._pick(self.joints).matrix = self._matrix()

    def reparent_joint(self):
        last = self.joints[-1]
        for parent in self.skeleton, *self.joints:
            if parent.count(last):
                parent.remove(last)
        self._pick([self.skeleton, *self.joints[:-1]]).add(last)

    def add_lights(self):
        lamps = [
            vsg.PointLight(self.random.random(3), 30, self._points(1)[0], range=self._pick([None, 9, 15]))
            for _ in range(self._pick([1, 1, 20]))
        ]
        self.lights += lamps
        self._pick(self.groups).add(vsg.Group([*lamps, vsg.AmbientLight(intensity=0.2)]))

    def edit_light(self):
        if self.lights:
            self._pick(self.lights).color = self.random.random(3)

    def set_vertex_alpha(self):
        draw = self._pick(self.draws)
        draw.colors = self._bytes(draw.vertices.count, 4)

    def set_alpha_mode(self):
        self._pick(self.materials).alpha_mode = self._pick(["auto", "mask", "blend", "opaque"])


PICTURE_EDITS = [name for name in vars(PictureEditor) if not name.startswith("_") and name != "edit"] + [
    "add_twin"
]


@pytest.fixture(scope="module")
def second_device():
    """On the same one, a fresh renderer would share the edited one's memory, faults and all."""
    with vsg.open_device() as device:
        yield device


@pytest.mark.parametrize(
    ("upload", "samples", "settling_count"), [*zip(UPLOADS, (1, 4), (3, 2048), strict=True)]
)
def test_the_picture_after_random_edits_is_that_of_a_fresh_renderer(
    vulkan, second_device, monkeypatch, upload, samples, settling_count
):
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", settling_count)
    editor, memory = PictureEditor(samples), vsg.MemoryOptions(staging_bytes=4096)
    scene, pictures = vsg.Group(editor.roots), set()
    with vsg.Renderer(48, 48, samples, device=vulkan, upload=upload, memory=memory) as renderer:
        for _ in range(6):
            for _ in range(4):
                editor.edit(5)
                frame = renderer.render(scene, CAMERA, OUTPUTS)
            with vsg.Renderer(48, 48, samples, device=second_device) as fresh:
                expected = fresh.render(scene, CAMERA, OUTPUTS)
            for output in OUTPUTS[:3]:
                np.testing.assert_array_equal(getattr(frame, output), getattr(expected, output))
            numbers = {draw: number for number, draw in enumerate(editor.draws, 1)}
            np.testing.assert_array_equal(frame.labels(numbers), expected.labels(numbers))
            pictures.add(frame.color.tobytes())
    assert len(pictures) > 4
