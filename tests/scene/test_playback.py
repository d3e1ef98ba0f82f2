"""Animations that are applied one after another are worked out together, and nobody can tell."""

import gc
import pickle
import threading
import weakref

import numpy as np
import pytest

import vsgpy as vsg
from vsgpy.scene.hierarchy import multiply_down


def slide(node, to, name="slide"):
    return vsg.Animation(name, [vsg.Channel(node, "translation", [0, 1], [[0, 0, 0], [to, 0, 0]])])


def random_animation(random):
    """With its targets."""
    nodes = [vsg.MatrixTransform(vsg.translate(random.normal(size=3))) for _ in range(random.integers(3))]
    morphs = [vsg.MorphWeights(np.zeros(random.integers(1, 5))) for _ in range(random.integers(not nodes, 3))]
    aims = [(morph, "weights", len(morph.values)) for morph in morphs]
    for node in nodes:
        aims += [(node, "translation", 3), (node, "rotation", 4), (node, "scale", 3)][random.integers(3) :]
    channels = []
    for target, path, width in aims:
        times, kind = (
            np.sort(random.integers(0, 9, random.integers(1, 12))),
            random.choice(["step", "linear", "cubic"]),
        )
        values = random.normal(size=(len(times), 3, width) if kind == "cubic" else (len(times), width))
        channels.append(vsg.Channel(target, path, times, values, str(kind)))
    return vsg.Animation("random", channels), nodes, morphs


def pose_of(nodes, morphs):
    return np.concatenate([*(morph.values for morph in morphs), *(node.matrix.ravel() for node in nodes)])


def test_any_mix_of_animations_comes_to_what_each_does_alone():
    random = np.random.default_rng(0)
    cast = [random_animation(random) for _ in range(12)]
    for _ in range(40):
        for index in random.integers(len(cast), size=random.integers(3)):
            cast[index] = random_animation(random)
        chosen = [cast[index] for index in random.permutation(len(cast))[: random.integers(2, 12)]]
        for _ in range(2):
            times = random.uniform(-1, 10, len(chosen))
            for (animation, _, _), seconds in zip(chosen, times, strict=True):
                animation.apply(seconds)
            together = [pose_of(*each[1:]) for each in chosen]
        for (animation, *targets), seconds, expected in zip(chosen, times, together, strict=True):
            animation, *targets = pickle.loads(pickle.dumps((animation, *targets)))
            animation.reset()
            animation.apply(seconds)
            np.testing.assert_allclose(pose_of(*targets), expected, atol=1e-12)


def test_the_last_word_wins():
    node = vsg.MatrixTransform()
    left, right = slide(node, -1), slide(node, 1)
    for animation in left, right, left:
        animation.apply(1)
    assert node.matrix[0, 3] == -1
    right.apply(1)
    node.matrix = vsg.translate((5, 0, 0))
    assert node.matrix[0, 3] == 5
    right.apply(0.5)
    assert vsg.TransformSet([node]).matrices[0, 0, 3] == 0.5
    right.apply(1)
    right.reset()
    assert node.matrix[0, 3] == 0


@pytest.mark.parametrize("order", [("step", "linear"), ("linear", "step")])
def test_of_two_channels_for_one_property_the_later_wins(order):
    node = vsg.MatrixTransform()
    channels = [vsg.Channel(node, "translation", [0], [[x, 0, 0]], kind) for x, kind in enumerate(order, 1)]
    vsg.Animation("both", channels).apply(0)
    assert node.matrix[0, 3] == 2


def test_a_jump_at_the_first_key_has_already_happened_before_it():
    channel = vsg.Channel(vsg.MorphWeights([0]), "weights", [1, 1, 2], [[5], [7], [9]])
    assert [channel.at(seconds)[0] for seconds in (-np.inf, 0, 1, 1.5, np.inf)] == [7, 7, 7, 8, 9]


def test_weights_that_are_set_or_copied_after_an_animation():
    morph = vsg.MorphWeights([0])
    animation = vsg.Animation("smile", [vsg.Channel(morph, "weights", [0, 1], [[0], [1]])])
    animation.apply(0.25)
    assert pickle.loads(pickle.dumps(morph)).values == [0.25]
    animation.apply(1)
    morph.values = [0.5]
    assert morph.values == [0.5]


def test_a_crowd_is_freed_one_by_one_and_then_its_keys():
    animations = [slide(vsg.MatrixTransform(), 1) for _ in range(3)]
    for animation in animations:
        animation.apply(1)
    del animation
    nodes = [weakref.ref(next(iter(each.rest))) for each in animations]
    assert nodes[0]().matrix[0, 3] == 1
    keys = weakref.ref(animations[0]._keys.numbers.base)
    animations.pop()
    assert [each() is None for each in nodes] == [False, False, True]
    animations.clear()
    gc.collect()
    assert keys() is None


def test_threads_each_see_their_own_last_pose():
    wrong = []

    def play():
        nodes = [vsg.MatrixTransform() for _ in range(3)]
        animations = [slide(node, 256) for node in nodes]
        for step in range(256):
            for animation in animations:
                animation.apply(step / 256)
            wrong.extend(step for node in nodes if node.matrix[0, 3] != step)

    threads = [threading.Thread(target=play) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


def test_keys_that_would_overflow_are_refused_at_once():
    with pytest.raises(ValueError, match="values holds a number past"):
        vsg.Channel(vsg.MatrixTransform(), "scale", [0], [[1e300, 1, 1]])


@pytest.mark.parametrize("reach", [1, 5, 200, 3000])
def test_world_matrices_of_deep_and_wide_trees(reach):
    random = np.random.default_rng(reach)
    parents = np.maximum(np.arange(3000) - random.integers(1, reach + 1, 3000), 0)
    world = vsg.translate(random.normal(size=(3000, 3))) @ vsg.rotate(random.uniform(0, 360, 3000), (1, 2, 3))
    world[0] = np.eye(4)
    expected = world.copy()
    for child in range(1, 3000):
        expected[child] = expected[parents[child]] @ expected[child]
    multiply_down(world, parents, parents.nonzero()[0])
    np.testing.assert_allclose(world, expected, atol=1e-9)
