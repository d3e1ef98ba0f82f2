import pickle
import sys

import numpy as np
import pytest

from vsgpy.scene import Animation, Channel, MatrixTransform, MorphWeights, RestPose, rotate, scale, translate

AXIS = np.array([2, 3, 6]) / 7


def turn(degrees):
    return np.array([*AXIS * np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2)])


def matrix_at(seconds, *keys):
    node = MatrixTransform()
    Animation("a", [Channel(node, *keys)]).apply(seconds)
    return node.matrix


@pytest.mark.parametrize(
    ("seconds", "step", "linear"),
    [(-np.inf, 10, 10), (1, 10, 10), (1.5, 10, 15), (2, 50, 50), (5, 50, 20), (6, 10, 10), (np.inf, 10, 10)],
)
def test_step_and_linear_with_a_jump_and_clamped_ends(seconds, step, linear):
    keys = "translation", [1, 2, 2, 6], np.outer([10, 20, 50, 10], [1, 0, 0])
    assert (matrix_at(seconds, *keys, "step")[0, 3], matrix_at(seconds, *keys)[0, 3]) == (step, linear)


@pytest.mark.parametrize("seconds", [0.5, 0.7, 2, 3.1, 5])
def test_cubic_keys_reproduce_a_cubic(seconds):
    curve, times = np.polynomial.Polynomial([1, -2, 0.5, 3]), np.array([0.5, 2, 5])
    keys = np.stack([curve.deriv()(times), curve(times), curve.deriv()(times)], axis=1)
    keys[0, 0] = keys[-1, 2] = 999  # these tangents lead nowhere
    matrix = matrix_at(seconds, "scale", times, keys[..., None] * [1, 2, 3], "cubic")
    np.testing.assert_allclose(matrix, scale(curve(seconds) * np.array([1, 2, 3])))


@pytest.mark.parametrize("factor", [1, -1, 3])
@pytest.mark.parametrize(("end", "expected"), [(170, 50), (10, 10), (330, 0)])
def test_rotation_is_even_and_takes_the_short_way(end, expected, factor):
    matrix = matrix_at(0.25, "rotation", [0, 1], [turn(10), factor * turn(end)])
    np.testing.assert_allclose(matrix, rotate(expected, AXIS), atol=1e-12)


def test_a_cubic_rotation_stays_a_rotation():
    keys = [[np.zeros(4), turn(degrees), np.zeros(4)] for degrees in (0, 120)]
    np.testing.assert_allclose(
        matrix_at(0.5, "rotation", [0, 1], keys, "cubic"), rotate(60, AXIS), atol=1e-12
    )


def random_channels(rng, count):
    channels = []
    for _ in range(count):
        path = str(rng.choice(["translation", "rotation", "scale", "weights"]))
        interpolation, keys = str(rng.choice(["step", "linear", "cubic"])), rng.integers(1, 6)
        width = {"rotation": 4, "weights": rng.integers(1, 6)}.get(path, 3)
        target = MorphWeights(np.zeros(width)) if path == "weights" else MatrixTransform()
        values = rng.normal(size=(keys, 3, width) if interpolation == "cubic" else (keys, width))
        channels.append(Channel(target, path, np.sort(rng.random(keys)), values, interpolation))
    return channels


def test_channels_give_together_what_they_give_alone():
    channels = random_channels(np.random.default_rng(1), 60)
    together, alone = Animation("all", channels), [Animation("one", [channel]) for channel in channels]
    assert together.duration == max(channel.times[-1] for channel in channels)

    def pose():
        return np.concatenate(
            [c.target.values if c.path == "weights" else c.target.matrix.flat for c in channels]
        )

    for seconds in np.linspace(0, 1, 7):
        together.apply(seconds)
        expected = pose()
        together.reset()
        for animation in alone:
            animation.apply(seconds)
        np.testing.assert_allclose(pose(), expected, atol=1e-12)


@pytest.mark.parametrize("factors", [[2, 3, 4], [-2, 3, 4], [2, -3, 4], [0, 3, 4]])
@pytest.mark.parametrize("degrees", [40, 180])
def test_parts_without_a_channel_stay_at_rest(degrees, factors):
    shape = rotate(degrees, AXIS) @ scale(factors)
    node = MatrixTransform(translate([1, 2, 3]) @ shape)
    Animation("slide", [Channel(node, "translation", [0], [[7, 8, 9]])]).apply(0)
    np.testing.assert_allclose(node.matrix, translate([7, 8, 9]) @ shape, atol=1e-12)


def test_a_given_rest_pose_is_used():
    node = MatrixTransform(scale(0))
    rest = {node: RestPose(rotation=turn(40))}
    Animation("grow", [Channel(node, "scale", [0], [[2, 2, 2]])], rest=rest).apply(0)
    np.testing.assert_allclose(node.matrix, rotate(40, AXIS) @ scale(2), atol=1e-12)


def test_reset_restores_exactly_and_a_pickle_moves_its_own_copy():
    sheared = np.eye(4) + np.eye(4, k=1)
    node, weights = MatrixTransform(sheared), MorphWeights([0.5])
    channels = [
        Channel(node, "translation", [0], [[7, 8, 9]]),
        Channel(weights, "weights", [0, 4], [[0], [1]]),
    ]
    node_copy, weights_copy, copy = pickle.loads(pickle.dumps((node, weights, Animation("a", channels))))
    copy.apply(1)
    assert (node_copy.matrix[0, 3], weights_copy.values[0]) == (7, 0.25)
    assert (node.matrix[0, 3], weights.values[0]) == (0, 0.5)
    copy.reset()
    assert (node_copy.matrix.tolist(), weights_copy.values[0]) == (sheared.tolist(), 0.5)


def test_the_python_work_of_apply_does_not_grow_with_the_channels():
    def lines_run(count):
        channels = [Channel(MatrixTransform(), "rotation", [0, 1], [turn(0), turn(90)]) for _ in range(count)]
        animation, events, previous = Animation("a", channels), [], sys.gettrace()

        def trace(frame, event, argument):
            if frame.f_globals["__name__"] == Animation.__module__:
                events.append(event)
            return trace

        sys.settrace(trace)
        try:
            animation.apply(0.5)
        finally:
            sys.settrace(previous)
        return len(events)

    assert lines_run(2) == lines_run(200) > 0


@pytest.mark.parametrize(
    ("keys", "kind", "message"),
    [
        (("colour", [0], [[0, 0, 0]]), ValueError, "'colour' is not one of"),
        (("weights", [0], [[0]]), TypeError, "must be a MorphWeights"),
        (("scale", [], []), ValueError, "one or more"),
        (("scale", [1, 0], np.ones((2, 3))), ValueError, "never decrease"),
        (("rotation", [0], [[0, 0, 0]]), ValueError, r"shape \(1, 4\)"),
        (("scale", [0], [[1, 1, 1]], "cubic"), ValueError, r"shape \(1, 3, 3\)"),
    ],
)
def test_wrong_channels_are_refused(keys, kind, message):
    with pytest.raises(kind, match=message):
        Channel(MatrixTransform(), *keys)


def test_no_channels_and_no_time_are_refused():
    with pytest.raises(ValueError, match="one or more channels"):
        Animation("a", [])
    with pytest.raises(ValueError, match="NaN"):
        matrix_at(np.nan, "scale", [0], [[1, 1, 1]])
