"""Many deformations are posed together, in one texture, however they come, go and move."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.compile.test_batching import python_calls
from tests.shapes import BLACK, FRONT, QUAD_INDICES, corners, unlit


class Figure:
    """One or two squares on a chain of joints, with morph targets, or with both."""

    def __init__(self, random, skinned=True, targets=0, keep_host_copy=True):
        self.joints = [vsg.MatrixTransform() for _ in range(random.integers(2, 5))]
        for parent, child in zip(self.joints, self.joints[1:], strict=False):
            parent.add(child)
        self.root = vsg.Group(self.joints[:1])
        self.weights = vsg.MorphWeights(np.zeros(targets)) if targets else None
        skin, self.draws = vsg.Skin(self.root, self.joints), []
        for _ in range(random.integers(1, 3)):
            parts = {}
            if skinned:  # the first joint moves no vertex itself
                joints = random.integers(1, len(self.joints), (4, 2))
                parts |= {"skin": skin, "joints": joints, "weights": random.random((4, 2))}
            if targets:
                parts |= {
                    "morph_weights": self.weights,
                    "morph_positions": random.normal(0, 0.1, (targets, 4, 3)),
                }
            self.draws.append(
                vsg.VertexIndexDraw(
                    corners() * 0.15 + random.uniform(-0.8, 0.8, 3),
                    QUAD_INDICES,
                    material=unlit(random.random(3), double_sided=True),
                    deformation=vsg.Deformation(**parts),
                    keep_host_copy=keep_host_copy,
                )
            )
            self.root.add(self.draws[-1])

    def move(self, random):
        if self.weights is not None and random.random() < 0.6:
            self.weights.values = random.normal(size=len(self.weights.values))
        else:
            turn = vsg.rotate(random.uniform(-40, 40), (0, 0, 1))
            random.choice(self.joints).matrix = vsg.translate(random.normal(0, 0.4, 3)) @ turn

    def posed_on_host(self):
        return [
            vsg.VertexIndexDraw(draw.deformation.posed_positions(), draw.indices, material=draw.material)
            for draw in self.draws
        ]


def any_figure(random):
    skinned = random.random() < 0.7
    return Figure(random, skinned, random.integers(not skinned, 4))


@pytest.mark.parametrize("seed", range(3))
def test_random_comings_goings_and_moves(vulkan, seed):
    random = np.random.default_rng(seed)
    figures = [any_figure(random) for _ in range(6)]
    scene = vsg.Group([figure.root for figure in figures])
    with (
        vsg.Renderer(64, 64, samples=1, background=BLACK, device=vulkan) as renderer,
        vsg.Renderer(64, 64, samples=1, background=BLACK, device=vulkan) as reference,
    ):
        for step in range(24):
            for _ in range(len(figures) if step == 12 else random.integers(2) if figures else 0):
                scene.remove(figures.pop(random.integers(len(figures))).root)
            for _ in range(0 if step == 12 else random.choice([0, 0, 1, 4])):
                figures.append(any_figure(random))
                scene.add(figures[-1].root)
            for figure in figures:
                if random.random() < 0.3:
                    figure.move(random)
                if random.random() < 0.05:
                    figure.draws[0].positions = corners() * 0.2 + random.uniform(-0.8, 0.8, 3)
            posed = vsg.Group([draw for figure in figures for draw in figure.posed_on_host()])
            frame, expected = renderer.render(scene, FRONT), reference.render(posed, FRONT)
            assert (frame.color != expected.color).any(axis=2).sum() <= 4
            assert frame.stats.triangles >= expected.stats.triangles


def test_a_joint_gets_a_new_parent_after_the_host_copy_has_gone(renderer):
    figure = Figure(np.random.default_rng(1), keep_host_copy=False)
    figure.joints[0].matrix = vsg.translate((9, 0, 0))
    assert not renderer.render(figure.root, FRONT).color[..., :3].any()
    figure.joints[0].remove(figure.joints[1])
    figure.root.add(figure.joints[1])
    assert renderer.render(figure.root, FRONT).color[..., :3].any()


def test_one_moving_figure_uploads_only_its_own_pose(renderer):
    random = np.random.default_rng(0)
    figures = [Figure(random) for _ in range(50)]
    scene = vsg.Group([figure.root for figure in figures])
    renderer.render(scene, FRONT)
    figures[20].joints[0].matrix = vsg.translate((0.1, 0, 0))
    assert 0 < renderer.render(scene, FRONT).stats.uploaded_bytes < 512


def test_a_frame_takes_no_python_for_each_animated_figure(vulkan):
    def calls_with(count):
        random = np.random.default_rng(0)
        figures = [Figure(random) for _ in range(count)]
        keys = [0, 1], [[0, 0, 0], [0.01, 0, 0]]
        animations = [
            vsg.Animation("sway", [vsg.Channel(joint, "translation", *keys) for joint in figure.joints])
            for figure in figures
        ]
        scene = vsg.Group([figure.root for figure in figures])
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:
            for step in range(6):
                applying = python_calls(lambda step=step: [each.apply(step / 6) for each in animations])
                calls = python_calls(lambda: renderer.render(scene, FRONT))
        assert applying < 8 * count
        return calls

    assert calls_with(300) <= calls_with(10) * 1.2
