"""Meshes as (positions, triangles), wound anticlockwise from outside, and the faults that files give them."""

import numpy as np

BOX_FACES = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])


def box(low=(0, 0, 0), high=(1, 1, 1), other_diagonals=False):
    """Its faces look along -x, +x, -y, +y, -z and +z, with two triangles each."""
    points = np.where(np.arange(8)[:, None] >> np.arange(3) & 1, np.array(high, float), np.array(low, float))
    return points, np.roll(BOX_FACES, other_diagonals, axis=1)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def grid(points):
    """From (rows, columns, 3) points."""
    rows, columns, _ = points.shape
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return points.reshape(-1, 3), (first + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)


def sheet(rows, columns, height=lambda x, y: 0 * x):
    """Over the unit square, looking along +z."""
    x, y = np.meshgrid(np.linspace(0, 1, rows + 1), np.linspace(0, 1, columns + 1), indexing="ij")
    return grid(np.stack([x, y, height(x, y)], -1))


def lathe(profile, sides=16):
    """A profile of (radius, z), anticlockwise, turned round z. Its closing seam differs by rounding."""
    radius, z = np.array(profile, float).T
    turn = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    return grid(np.stack([radius * np.cos(turn), radius * np.sin(turn), z + 0 * turn], -1))


def sphere(rings=12):
    down = np.linspace(np.pi, 0, rings + 1)
    return lathe(np.stack([np.sin(down), np.cos(down)], 1), 2 * rings)


def pipe(inner, outer, sides=16):
    return lathe([(inner, 0), (outer, 0), (outer, 1), (inner, 1), (inner, 0)], sides)


def patchwork_box(random):
    """The unit box with each face divided in its own way, so that it has T-junctions along its edges."""
    points, faces = box()[0], []
    for origin, across, _, upward in points[BOX_FACES]:
        flat, triangles = sheet(*random.integers(1, 6, 2))
        faces.append((origin + flat[:, :1] * (across - origin) + flat[:, 1:2] * (upward - origin), triangles))
    return merged(*faces)


def merged(*meshes):
    starts = np.cumsum([0] + [len(points) for points, _ in meshes])
    triangles = [rows + start for (_, rows), start in zip(meshes, starts, strict=False)]
    return np.concatenate([points for points, _ in meshes]), np.concatenate(triangles)


def soup(mesh):
    return mesh[0][mesh[1].ravel()], np.arange(mesh[1].size).reshape(-1, 3)


def inverted(mesh):
    return mesh[0], mesh[1][:, ::-1]


def moved(mesh, offset=0, matrix=None):
    return (mesh[0] if matrix is None else mesh[0] @ matrix.T) + offset, mesh[1]


def single(mesh):
    return mesh[0].astype(np.float32), mesh[1].astype(np.uint32)


def some_flipped(mesh, random, share=0.2):
    return mesh[0], np.where(random.random((len(mesh[1]), 1)) < share, mesh[1][:, ::-1], mesh[1])


def some_doubled(mesh, random):
    return mesh[0], np.concatenate([mesh[1], mesh[1][random.random(len(mesh[1])) < 0.2]])


def shaken(mesh, random):
    """As a soup whose corners were each rounded in their own way."""
    points, triangles = soup(mesh)
    return points + random.uniform(-2e-7, 2e-7, points.shape) * np.abs(points).max(), triangles


def rotation(random):
    matrix = np.linalg.qr(random.normal(size=(3, 3)))[0]
    return matrix * np.linalg.det(matrix)
