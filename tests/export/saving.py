"""Saving, and looking at what was saved."""

import warnings

import numpy as np

import vsgpy as vsg
from vsgpy.scene.world_visitor import WorldVisitor

FLAT = [".ply", ".obj", ".stl"]
FORMATS = [".glb", ".gltf", *FLAT]
UTM = np.array([500_000.0, 5_300_000.0, 400.0])


def save(scene, path, **options):
    """The text of the one warning, or "" if there was none."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", vsg.SaveWarning)
        vsg.save(scene, path, **options)
    assert len(caught) <= 1
    return str(caught[0].message) if caught else ""


def again(scene, path, **options):
    save(scene, path, **options)
    return vsg.load(path)


def checks(side=8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)


def textured(name="wood", seed=0, **options):
    return vsg.box(material=vsg.Material(texture=vsg.Texture(checks(seed=seed), name=name), **options))


class _Placed(WorldVisitor):
    def __init__(self, scene):
        super().__init__()
        self.draws = []
        self.traverse(scene)

    def visit_vertex_index_draw(self, draw):
        for matrix in [np.eye(4)] if draw.instances is None else draw.instances:
            self.draws.append((draw, self.matrix @ matrix))


def draws_of(scene):
    return [draw for draw, _ in _Placed(scene).draws]


def primitives_of(scene, corners=3):
    """(m, corners, 3) in the world, wound as they are seen."""
    found = [np.empty((0, corners, 3))]
    for draw, matrix in _Placed(scene).draws:
        if draw.corners == corners:
            points = draw.positions.astype(float) @ matrix[:3, :3].T + matrix[:3, 3]
            found.append(points[draw.primitives[:, :: -1 if np.linalg.det(matrix) < 0 else 1]])
    return np.concatenate(found)


def area_vectors(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def assert_same(found, expected, within=1e-5):
    """Primitives, in any order and from any corner, but facing the same way."""
    assert found.shape == expected.shape
    if len(found):
        found, expected = (
            np.hstack(
                [
                    each.min(axis=1),
                    each.max(axis=1),
                    each.mean(axis=1),
                    area_vectors(each[:, [0, -2 % each.shape[1], -1]]),
                ]
            )
            for each in (found, expected)
        )
        order = np.random.default_rng(0).random(12)
        found, expected = (each[np.argsort(each @ order)] for each in (found, expected))
        np.testing.assert_allclose(found, expected, rtol=0, atol=within)
