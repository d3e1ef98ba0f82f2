"""A figure that the first release pickled moves as one that is made today does."""

import pickle
from pathlib import Path

import numpy as np

import vsgpy as vsg

PICKLED = Path(__file__).with_name("first_release.pickle")  # it holds what `figure` returned in that release


def figure():
    """Every kind of channel, on a triangle with a skin and morph targets, and on one with a skin alone."""
    random = np.random.default_rng(0)
    hand = vsg.MatrixTransform(vsg.translate((0, 1, 0)))
    arm = vsg.MatrixTransform(vsg.translate((1, 0, 0)), [vsg.Group([hand])])
    root, weights = vsg.Group([arm]), vsg.MorphWeights([0.5, 0])
    skin = {"skin": vsg.Skin(root, [hand, arm]), "joints": [[0], [1], [0]], "weights": np.ones((3, 1))}
    morphs = {"morph_weights": weights, "morph_positions": random.normal(size=(2, 3, 3))}
    for parts in skin | morphs, skin:
        material = vsg.Material((0.9, 0.5, 0.1), double_sided=True)
        root.add(vsg.VertexIndexDraw(np.eye(3), material=material, deformation=vsg.Deformation(**parts)))
    channels = [
        vsg.Channel(weights, "weights", [0, 2], random.random((2, 2))),
        vsg.Channel(hand, "translation", [0, 1, 2], random.random((3, 3, 3)), "cubic"),
        vsg.Channel(arm, "rotation", [0, 2], random.normal(size=(2, 4))),
        vsg.Channel(hand, "scale", [0, 1], 1 + random.random((2, 3)), "step"),
    ]
    return root, vsg.Animation("wave", channels)


def test_it_moves_and_is_drawn_alike(vulkan):
    old = pickle.loads(PICKLED.read_bytes())
    figures = figure(), old, pickle.loads(pickle.dumps(old))
    with vsg.Renderer(32, 32, samples=1, device=vulkan) as renderer:
        for seconds in 0.4, 1.7, None:
            for _, animation in figures:
                animation.reset() if seconds is None else animation.apply(seconds)
            positions = [[draw.drawn_positions() for draw in root.children[1:]] for root, _ in figures]
            depths = [renderer.render(root, outputs=["depth"]).depth for root, _ in figures]
            assert np.allclose(positions, positions[0]) and np.allclose(depths, depths[0])
            assert len(np.unique(depths[0])) > 10
