"""A survey that was delivered in blocks, each with a metadata.xml and an origin of its own."""

import math
from pathlib import Path

import numpy as np

from vsgpy.io import earth
from vsgpy.io.osgb import layout
from vsgpy.io.osgb.metadata import Metadata
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array


def find_blocks(folder: Path) -> list[Path]:
    """The metadata.xml of each survey directly under a folder that is not one itself, in order of name."""
    if layout.is_data_folder(folder) or layout.metadata_in(folder) or layout.data_in(folder):
        return []
    inner = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [found for path in inner if layout.data_in(path) and (found := layout.metadata_in(path))]


def block_matrix(source: Source, block: Metadata, first: Metadata) -> Array:
    """The (4, 4) from a block's coordinates to those of the first block."""
    between: Array
    if block.tangent_point and first.tangent_point:
        between = np.linalg.inv(_plane_on_earth(first.tangent_point)) @ _plane_on_earth(block.tangent_point)
        between[3] = 0, 0, 0, 1
    elif block.system.split() == first.system.split():
        between = np.eye(4)
    else:
        cause = (
            f"its blocks are in different reference systems, {quoted(first.label)} and {quoted(block.label)}"
        )
        raise source.error("", cause, "Open one block, or place them all on the Earth with earth_centred")
    between[:3, 3] += between[:3, :3] @ block.origin - first.origin
    return between


def _plane_on_earth(point: tuple[float, ...]) -> Array:
    latitude, longitude = map(math.radians, point)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (
        earth.east_north_up(longitude, latitude),
        earth.cartesian(longitude, latitude, 0),
    )
    return matrix
