"""Reading maps back as a GIS would, and an independent answer for their heights."""

from typing import Any, NamedTuple

import numpy as np
import rasterio
from pyproj import CRS, Transformer

import vsgpy as vsg
from tests.cli.running import run
from tests.files import write
from tests.io.writers import Gltf
from tests.osgb import writers as w
from tests.tiles.tile_writers import columns, save, tile
from vsgpy.ortho import write_ortho

FACES = np.array([(0, 1, 2), (0, 2, 3)])


class Map(NamedTuple):
    """x and y are of each pixel's centre, as rasterio gives them. `heights` is NaN where there are none."""

    photo: np.ndarray
    heights: np.ndarray
    x: np.ndarray
    y: np.ndarray
    crs: Any
    bounds: tuple

    def at(self, x, y):
        return np.unravel_index(np.hypot(self.x - x, self.y - y).argmin(), self.x.shape)


def read_map(folder):
    with rasterio.open(folder / "photo.tif") as photo, rasterio.open(folder / "heights.tif") as heights:
        assert (photo.shape, photo.transform, photo.crs) == (heights.shape, heights.transform, heights.crs)
        x, y = np.reshape(heights.xy(*np.indices(heights.shape).reshape(2, -1)), (2, *heights.shape))
        values = heights.read(1, masked=True).astype(float).filled(np.nan)
        return Map(photo.read().transpose(1, 2, 0).astype(int), values, x, y, photo.crs, tuple(photo.bounds))


def mapped(scene, folder, resolution, device, **options):
    """A scene with Z up, or a georeferenced one."""
    files = folder / "photo.tif", folder / "heights.tif"
    write_ortho(scene, *files, resolution=resolution, device=device, **{"up": (0, 0, 1)} | options)
    return read_map(folder)


def ortho(folder, *arguments, status=0):
    return run(
        "ortho", "-o", folder / "photo.tif", "--heights", folder / "heights.tif", *arguments, status=status
    )


def first_hits(triangles, starts, ends):
    """(n, 3): where each ray first meets (m, 3, 3) triangles, or NaN. This is Möller and Trumbore's test."""
    tip, side, other = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    hits = np.full(np.shape(starts), np.nan)
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        across, offset = np.cross(end - start, other), start - tip
        turned = np.cross(offset, side)
        with np.errstate(all="ignore"):
            u, v, t = np.array(
                [(offset * across).sum(axis=1), turned @ (end - start), (other * turned).sum(axis=1)]
            ) / (side * across).sum(axis=1)
            inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
        if inside.any():
            hits[number] = start + t[inside].min() * (end - start)
    return hits


def assert_heights(found, triangles, system=None, where=True, count=300, within=0.002):
    """At some pixels, against plumb lines. `system` is that of the triangles, if it is not the map's."""
    pixels = np.flatnonzero(np.broadcast_to(where, found.x.shape))
    pixels = np.random.default_rng(0).permutation(pixels)[:count]
    x, y, heights = (values.ravel()[pixels] for values in (found.x, found.y, found.heights))
    ends = [
        np.stack([x, y, np.full(len(x), z)]) for z in (np.nanmax(heights) + 200, np.nanmin(heights) - 200)
    ]
    if system is None:
        expected = first_hits(triangles, *(end.T for end in ends))[:, 2]
    else:
        between = Transformer.from_crs(CRS(found.crs.to_wkt()).to_3d(), CRS(system).to_3d(), always_xy=True)
        hits = first_hits(triangles, *(np.transpose(between.transform(*end)) for end in ends))
        expected = between.transform(*hits.T, direction="INVERSE")[2]
    assert np.isfinite(expected).sum() >= min(len(pixels) / 20, 10)
    np.testing.assert_allclose(heights, expected, atol=within, rtol=0)


def square(x=0.0, y=0.0, z=0.0, side=10.0, color=(1, 1, 1), faces=FACES, **material):
    corners = np.add(np.multiply(w.SQUARE, side), (x, y, z))
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
    return vsg.VertexIndexDraw(corners, faces, uvs=uvs, material=vsg.Material(color, **material))


def ground(x, y, side, cells, roughness=1.0):
    """The points and faces of a square of rough ground. Its heights depend on the place alone."""
    east, north = np.meshgrid(*(np.linspace(start, start + side, cells + 1) for start in (x, y)))
    heights = 8 * np.sin(east / 31) * np.cos(north / 17) + roughness * np.sin(east * north * 12.9898)
    firsts = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1, 1)
    faces = firsts + np.array([(0, 1, cells + 2), (0, cells + 2, cells + 1)])
    points = np.stack([east, north, heights], axis=-1).reshape(-1, 3)
    return points.astype(np.float32).astype(float), faces.reshape(-1, 3)


def survey(folder, system="EPSG:32632", origin=(500_000, 5_300_000, 400), side=40.0, cells=12):
    """2 x 2 roots that each page one finer file, as late as can be. Returns the triangles of both levels."""
    levels, writer = ([], []), w.OldFile()
    for number, (x, y, _) in enumerate(np.multiply(w.SQUARE, side)):
        for level, name in enumerate([f"T{number}.osgb", f"F{number}.osgb"]):
            points, faces = ground(x, y, side, cells if level else 2)
            levels[level].append(points[faces] + origin)
            data = writer.tile(
                None, None if level else f"F{number}.osgb", 1e20, points, faces.ravel().tolist()
            )
            write(folder / f"Data/T{number}" / name, writer.file(data))
    if system:
        w.write_metadata(folder, system, ",".join(map(str, origin)))
    return tuple(map(np.concatenate, levels))


def tileset(folder, meshes, refine="REPLACE", coarse=None, radius=None):
    """A root, with a child for each of some (points, faces). Returns its path, and their triangles as stored."""

    def entry(name, points, faces):
        centre = points.mean(axis=0)
        local = (points - centre).astype(np.float32)
        gltf = Gltf().show(local, faces)
        gltf.json["nodes"][0]["matrix"] = columns(vsg.translate(centre))
        write(folder / name, gltf.glb())
        stored.append((local + centre)[faces])
        return tile(name, boundingVolume=sphere(points), error=0.0)

    def sphere(points, radius=None):
        centre = points.mean(axis=0)
        return {"sphere": [*centre, radius or np.linalg.norm(points - centre, axis=1).max() + 1]}

    stored = []
    root = entry("root.glb", *coarse) if coarse else tile()
    stored.clear()
    children = [entry(f"{number}.glb", *mesh) for number, mesh in enumerate(meshes)]
    volume = sphere(np.vstack([points for points, _ in meshes]), radius)
    root |= {"children": children, "boundingVolume": volume, "refine": refine}
    return save(folder, root, gltfUpAxis="Z"), np.concatenate(stored)


def on_earth(points, latitude, longitude, height=0.0):
    """From east, north and up at a place to Earth-centred coordinates."""
    pipeline = f"+proj=topocentric +ellps=WGS84 +lat_0={latitude} +lon_0={longitude} +h_0={height}"
    moved = Transformer.from_pipeline(pipeline).transform(*np.moveaxis(points, -1, 0), direction="INVERSE")
    return np.stack(moved, axis=-1)
