"""Small tilesets and tiles."""

import json
import struct

import numpy as np

from tests.files import write
from tests.io.writers import Gltf

UNIT_BOX = {"box": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]}
EQUATOR = 6378137.0


def named(name):
    """A GLB of one triangle, whose draw has this name."""
    gltf = Gltf().show()
    gltf.json["meshes"][0]["name"] = name
    return gltf.glb()


def tile(uri=None, children=(), error=1.0, **fields):
    entry = {"boundingVolume": UNIT_BOX, "geometricError": error, "children": list(children)}
    return entry | ({"content": {"uri": uri}} if uri else {}) | fields


def tileset(root, **asset):
    return json.dumps({"asset": {"version": "1.1", **asset}, "geometricError": 99, "root": root}).encode()


def save(folder, root, *names, **asset):
    """The path of a new tileset.json. Each of `names` gets a GLB beside it."""
    for name in names:
        write(folder / f"{name}.glb", named(name))
    return write(folder / "tileset.json", tileset(root, **asset))


def columns(matrix):
    return np.transpose(matrix).ravel().tolist()


def with_table(magic, payload=b"", body=b"", is_uri=False, **fields):
    """A b3dm, i3dm or pnts file. Fields that are arrays go in the table's body."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            fields[name], body = {"byteOffset": len(body)}, body + value.tobytes()
    text, batch_table = json.dumps(fields).encode(), b'{"height":[1]}  '
    rest = (struct.pack("<I", not is_uri) if magic == b"i3dm" else b"") + text + body + batch_table + payload
    return struct.pack("<4s6I", magic, 1, 28 + len(rest), len(text), len(body), len(batch_table), 0) + rest


def composite(*tiles):
    return struct.pack("<4s3I", b"cmpt", 1, 16 + sum(map(len, tiles)), len(tiles)) + b"".join(tiles)
