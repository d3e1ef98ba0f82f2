"""Write a synthetic textured OSGB survey of any size, through OpenSceneGraph's osgconv.

python benchmarks/survey_generator.py FOLDER [--roots 2000] [--levels 1] [--texture 256] [--grid 8]

The layout is that of real surveys: version 91, embedded JPEG, no normals, and in each file four quarters that
share a texture and each page a finer file. Starting osgconv takes far longer than converting a tile, so one
run converts a group of many tiles. At version 91 objects have no block sizes and these tiles share nothing, so
the result is cut between the group's children, and each piece behind the same header is a file. Every byte of
a tile is thus from OSG's writer.
"""

import argparse
import math
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

ROOT_SIDE = 100.0  # metres
SRS, SRS_ORIGIN = "EPSG:32632", (500000.0, 5300000.0, 400.0)

_TILES_PER_RUN = 128
_HEADER_SIZE = 25  # magic, kind, version, attributes and the compressor "0"
_TILE_START = re.compile(rb"\x0a\0\0\0osg::Group.{4}\x04\0\0\0tile", re.DOTALL)
_QUARTERS = ((0, 0), (1, 0), (0, 1), (1, 1))
_BLOCK, _STREET = 25.0, 6.0  # metres
_ROOFS = np.array([(170, 80, 60), (150, 150, 155), (70, 120, 60), (195, 175, 140), (90, 95, 120)], np.uint8)
_ASPHALT = (55, 55, 60)


class Tile(NamedTuple):
    """One file. `place` has a digit for the quarter taken at each level below the root."""

    root: str
    place: str
    x: float
    y: float
    side: float

    @property
    def file_name(self) -> str:
        return f"{self.root}_L{16 + len(self.place)}_{self.place}.osgb" if self.place else f"{self.root}.osgb"

    def quarters(self) -> list["Tile"]:
        half = self.side / 2
        return [
            Tile(self.root, self.place + str(number), self.x + east * half, self.y + north * half, half)
            for number, (east, north) in enumerate(_QUARTERS)
        ]


def height_at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of the ground, in the survey's local coordinates."""
    return 20 * np.sin(x / 310) * np.cos(y / 270) + 3 * np.sin(x / 23) * np.sin(y / 29)


def write_survey(folder: Path, roots: int, levels: int = 1, texture: int = 256, grid: int = 8) -> Path:
    """Returns `folder`. The roots fill a square from (0, 0), a column at a time, each ROOT_SIDE wide.

    levels: each one after the first has four times the files of the one before
    texture: the side of each file's JPEG, in pixels
    grid: a quarter has this many cells each way, so a file has 8 x grid x grid triangles
    """
    if min(roots, levels, texture, grid) < 1:
        raise ValueError("roots, levels, texture and grid must each be at least 1")
    tiles = list(_tiles(roots, levels))
    runs = [tiles[start : start + _TILES_PER_RUN] for start in range(0, len(tiles), _TILES_PER_RUN)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda run: _write_tiles(folder / "Data", run, levels, texture, grid), runs))
    origin = ",".join(map(str, SRS_ORIGIN))
    (folder / "metadata.xml").write_text(
        '<?xml version="1.0" encoding="utf-8"?>\n<ModelMetadata version="1">\n'
        f"\t<SRS>{SRS}</SRS>\n\t<SRSOrigin>{origin}</SRSOrigin>\n</ModelMetadata>\n"
    )
    return folder


def osgconv(text: str, folder: Path, options: str) -> bytes:
    """The .osgb for a scene in the text format of version 91, whose pictures are in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "scene.osgt"), Path(scratch, "scene.osgb")
        source.write_text(f"#Ascii Scene\n#Version 91\n#Generator vsgpy 1\n{text}\n")
        settings = {"OSG_OPTIMIZER": "OFF", "OSG_FILE_PATH": str(folder)}
        command = ["osgconv", "-O", options, source, target]
        subprocess.run(command, cwd=folder, env=os.environ | settings, check=True, capture_output=True)
        return target.read_bytes()


def _tiles(roots: int, levels: int) -> Iterator[Tile]:
    rows = math.isqrt(roots - 1) + 1
    for column, row in (divmod(number, rows) for number in range(roots)):
        level = [Tile(f"Tile_{column:+04}_{row:+04}", "", column * ROOT_SIDE, row * ROOT_SIDE, ROOT_SIDE)]
        yield from level
        for _ in range(levels - 1):
            level = [quarter for tile in level for quarter in tile.quarters()]
            yield from level


def _write_tiles(data_folder: Path, tiles: list[Tile], levels: int, texture: int, grid: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ids, texts = count(2), []
        for number, tile in enumerate(tiles):
            _photograph(tile, texture).save(Path(scratch, f"{number}.jpg"), quality=80)
            is_finest = len(tile.place) == levels - 1
            texts.append(_tile_text(tile, ids, f"{number}.jpg", None if is_finest else texture, grid))
        text = f"osg::Group {{ UniqueID 1 Children {len(tiles)} {{ {' '.join(texts)} }} }}"
        data = osgconv(text, Path(scratch), "WriteImageHint=IncludeFile TargetFileVersion=91")
    cuts = [match.start() for match in _TILE_START.finditer(data)]
    for tile, start, end in zip(tiles, cuts, [*cuts[1:], len(data)], strict=True):
        if b"JFIF" not in data[start:end]:  # osgconv reports success whatever it left out
            raise RuntimeError("osgconv did not embed a texture: is its JPEG plugin installed?")
        (data_folder / tile.root).mkdir(parents=True, exist_ok=True)
        (data_folder / tile.root / tile.file_name).write_bytes(data[:_HEADER_SIZE] + data[start:end])


def _photograph(tile: Tile, size: int) -> Image.Image:
    """Streets and roofs that agree from level to level, with grain so that the JPEG is of a real size."""
    along = (np.arange(size) + 0.5) * (tile.side / size)
    (columns, east), (rows, north) = (
        np.divmod(tile.x + along, _BLOCK),
        np.divmod(tile.y + along[::-1], _BLOCK),
    )
    kinds = (columns.astype(int) ** 2 * 3 + 1)[None, :] + (rows.astype(int) * 7)[:, None] // 2
    pixels = _ROOFS.take(kinds % len(_ROOFS), axis=0)
    pixels[north < _STREET] = _ASPHALT
    pixels[:, east < _STREET] = _ASPHALT
    return Image.fromarray(pixels + _grain(size))


@cache
def _grain(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 32, (size, size, 1), np.uint8).repeat(3, axis=2)


def _tile_text(tile: Tile, ids: Iterator[int], picture: str, refine_after: int | None, grid: int) -> str:
    """refine_after: the texture's side, beyond which it pages finer files; None at the finest level"""
    group, state = next(ids), next(ids)
    state_text = f"""TextureModeList 1 {{ Data 1 {{ GL_TEXTURE_2D ON }} }}
        TextureAttributeList 1 {{ Data 1 {{ osg::Texture2D {{ UniqueID {next(ids)}
        WRAP_S CLAMP_TO_EDGE WRAP_T CLAMP_TO_EDGE
        Image TRUE {{ UniqueID {next(ids)} FileName "{picture}" WriteHint 0 2 }} }} Value OFF }} }}"""
    children = []
    for number, quarter in enumerate(tile.quarters()):
        unit_square, triangles, uvs = _lattice(grid, number)
        x, y = (unit_square * quarter.side + (quarter.x, quarter.y)).T
        positions = np.stack([x, y, height_at(x, y)], axis=1)
        bound = "Indices FALSE Binding BIND_PER_VERTEX Normalize 0"
        child = f"""osg::Geode {{ UniqueID {next(ids)} Drawables 1 {{ osg::Geometry {{ UniqueID {next(ids)}
            StateSet TRUE {{ osg::StateSet {{ UniqueID {state} {"" if number else state_text} }} }}
            PrimitiveSetList 1 {{ DrawElementsUInt GL_TRIANGLES {6 * grid * grid} {{ {triangles} }} }}
            VertexData {{ Array TRUE ArrayID {next(ids)} Vec3fArray {len(x)} {{ {_words(positions)} }} {bound} }}
            TexCoordData 1 {{ Data {{ Array TRUE ArrayID {next(ids)} Vec2fArray {len(x)} {{ {uvs} }} {bound} }} }}
            }} }} }}"""
        if refine_after is not None:
            low, high = positions.min(axis=0), positions.max(axis=0)
            radius = math.dist(low, high) / 2
            size = 2 * radius * refine_after / tile.side  # on screen, when a texel covers a pixel
            child = f"""osg::PagedLOD {{ UniqueID {next(ids)}
                CenterMode USER_DEFINED_CENTER UserCenter {_words((low + high) / 2)} {radius}
                RangeMode PIXEL_SIZE_ON_SCREEN RangeList 2 {{ 0 {size} {size} 1e30 }}
                RangeDataList 2 {{ "" "{quarter.file_name}" }} PriorityList 2 {{ 0 1 0 1 }}
                Children 1 {{ {child} }} }}"""
        children.append(child)
    return f'osg::Group {{ UniqueID {group} Name "tile" Children 4 {{ {" ".join(children)} }} }}'


@cache
def _lattice(grid: int, quarter: int) -> tuple[np.ndarray, str, str]:
    """Points in the unit square; and, as text, their triangles and their place in the file's texture."""
    steps = np.linspace(0, 1, grid + 1)
    points = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    cells = (np.arange(grid)[:, None] * (grid + 1) + np.arange(grid)).reshape(-1, 1)
    triangles = cells + np.array([0, 1, grid + 2, 0, grid + 2, grid + 1])
    return points, " ".join(map(str, triangles.ravel())), _words((points + _QUARTERS[quarter]) / 2)


def _words(numbers: np.ndarray) -> str:
    return "%.5f " * numbers.size % tuple(numbers.ravel().tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--roots", type=int, default=2000)
    parser.add_argument("--levels", type=int, default=1)
    parser.add_argument("--texture", type=int, default=256, help="the side of each JPEG, in pixels")
    parser.add_argument("--grid", type=int, default=8, help="a file has 8 x GRID x GRID triangles")
    arguments = parser.parse_args()
    if min(arguments.roots, arguments.levels, arguments.texture, arguments.grid) < 1:
        parser.error("each number must be at least 1")
    sizes = [path.stat().st_size for path in write_survey(**vars(arguments)).rglob("*.osgb")]
    print(f"{arguments.folder}: {len(sizes):,} tiles, {sum(sizes) / 2**20:,.1f} MiB")


if __name__ == "__main__":
    main()
