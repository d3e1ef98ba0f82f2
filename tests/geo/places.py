"""Files of several kinds and systems, each of which holds one level square at a known place."""

import numpy as np
from pyproj import CRS, Transformer

import vsgpy as vsg
from tests.files import write
from tests.io.writers import Gltf, ply
from tests.osgb import writers as w
from tests.tiles.tile_writers import columns, save, tile

UTM = "EPSG:32632"
HERE = np.array([700_000.0, 5_300_000, 400])
FACES = [(0, 1, 2), (0, 2, 3)]


def square(east=0.0, north=0.0, up=0.0, side=50.0):
    """Its corners, in UTM."""
    return np.multiply(w.SQUARE, side) + HERE + (east, north, up)


def converted(points, system, start=UTM):
    transformer = Transformer.from_crs(CRS(start).to_3d(), CRS(system).to_3d(), always_xy=True)
    return np.stack(transformer.transform(*np.transpose(points)), axis=-1)


def survey(folder, corners, system=UTM):
    points = converted(corners, system)
    origin = points[0].round()
    w.write_tile(folder / "Data/T/T.osgb", positions=points - origin)
    w.write_metadata(folder, system, ",".join(map(str, origin)))
    return folder


def mesh(path, points):
    faces = ("list uchar int vertex_indices", [[face] for face in FACES])
    return write(path, ply("ascii", {"vertex": ("double x, double y, double z", points), "face": faces}))


def tileset(folder, *squares, system="EPSG:4978"):
    """With a tile for each square."""

    def volume(points, origin):
        low, high = points.min(axis=0) - origin, points.max(axis=0) - origin
        return {"box": [*(low + high) / 2, *np.diag((high - low) / 2 + 0.01).ravel()]}

    placed, children = [converted(corners, system) for corners in squares], []
    for number, points in enumerate(placed):
        write(folder / f"{number}.glb", Gltf().show(points - points[0], FACES).glb())
        transform = columns(vsg.translate(points[0]))
        children.append(tile(f"{number}.glb", boundingVolume=volume(points, points[0]), transform=transform))
    return save(folder, tile(None, children, boundingVolume=volume(np.vstack(placed), 0)), gltfUpAxis="Z")


def corners_in(node, matrix=None):
    """The world positions of all its vertices, with every page loaded."""
    matrix = np.eye(4) if matrix is None else matrix
    if isinstance(node, vsg.VertexIndexDraw):
        return node.positions @ matrix[:3, :3].T + matrix[:3, 3]
    if isinstance(node, vsg.MatrixTransform):
        matrix = matrix @ node.matrix
    children = [node.source()] if isinstance(node, vsg.Level) and node.source else node.children
    return np.vstack([np.empty((0, 3)), *(corners_in(child, matrix) for child in children)])


def assert_at(model, expected, system=UTM, within=0.003):
    """Every vertex, as the model's georeference gives it, is at its place in UTM."""
    found = model.georeference.to_map(corners_in(model))
    if model.georeference.native is None:
        found, system = found[:, [1, 0, 2]], "EPSG:4326"
    assert_same_points(converted(found, UTM, system), expected, within)


def assert_same_points(found, squares, within=0.01):
    distances = np.linalg.norm(found[:, None] - np.vstack(squares), axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < within
