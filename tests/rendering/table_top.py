"""A small scene for many cameras, and what it means for two of its pictures to be alike."""

import numpy as np

import vsgpy as vsg
from tests.shapes import BLUE, GREEN, RED, ball, box, floor, moved

ALL = "color", "depth", "normal", "id", "linear"


def table_top():
    """The scene, and its three bodies. The last is a child of the second."""
    hand = moved(box((-0.1, 0, -0.1), (0.1, 0.5, 0.1), vsg.Material(BLUE)), 0, 0.6)
    arm = moved(vsg.Group([box((-0.3, 0, -0.2), (0.3, 0.6, 0.2), vsg.Material(GREEN)), hand]), 0.8)
    toy = moved(ball(vsg.Material(RED, roughness=0.4), 0.4, 8), -0.7, 0.4, 0.3)
    return vsg.Group([floor(2), toy, arm]), [toy, arm, hand]


def circling(count):
    turns = 0.3 + np.arange(count) * 2.4
    return vsg.Cameras.look_at(
        np.column_stack([3 * np.sin(turns), np.full(count, 2), 3 * np.cos(turns)]), (0, 0.3, 0)
    )


def assert_alike(one, other, share=0.01, names=ALL):
    """Apart from a few pixels on edges."""
    for name, tolerance in zip(ALL, (8, 1e-3, 0.02, 0, 0.05), strict=True):
        if name in names and (given := getattr(one, name)) is not None:
            differs = np.abs(given.astype(float) - getattr(other, name)) > tolerance
            assert differs.reshape(*given.shape[:2], -1).any(axis=2).mean() <= share, name
