"""From a tileset, or from one tile alone, to a Model."""

import numpy as np

from vsgpy.io import earth
from vsgpy.io.geo.georeference import IN_ITS_OWN_SPACE, ON_THE_GLOBE
from vsgpy.io.gltf.entry import Entry, parse_json
from vsgpy.io.gltf.reader import read_bytes, read_document
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.tiles.content import is_json, read_content
from vsgpy.io.tiles.implicit import ImplicitTile
from vsgpy.io.tiles.measuring import with_bounds
from vsgpy.io.tiles.pages import root_node
from vsgpy.io.tiles.tileset import root_tile, version_of
from vsgpy.scene import Model, summarize
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Z_UP
from vsgpy.scene.units import METRE
from vsgpy.scene.viewpoints import upright_axes

_HIGHEST_GROUND = 12_000.0  # metres from the ellipsoid, either way


def read(source: Source) -> Model:
    data = source.read(unpack=True)
    if data.startswith(b"glTF"):
        return read_bytes(source, data)
    if not is_json(data):
        model = Model(read_content(source, data, np.eye(4), "Y"))
        bounds = summarize(model).bounds
        return _located(model, np.zeros((2, 3)) if bounds is None else bounds)
    document = parse_json(source, data, "tileset")
    if "root" in document:
        return _tileset(document)
    if "meshes" in document:
        return read_document(document, None)
    raise source.error("", 'it has no "root" tile, so it is not a tileset', "Give the path of a tileset.json")


def _tileset(document: Entry) -> Model:
    root = root_tile(document)
    model, box = Model(), root.volume.box(np.eye(4))
    model.facts |= {
        "format": f"3D Tiles {plain(version_of(document))}",
        "refine": "ADD" if root.adds else "REPLACE",
        "geometric_error": document.child("root").fields.get("geometricError"),
        "implicit_tiling": isinstance(root, ImplicitTile),
    }
    _located(model, box)
    model.add(with_bounds(root_node(root), upright_axes(model.up)))
    return model


def _located(model: Model, box: Array) -> Model:
    """No file says whether it is on the globe, so that is judged by whether its (2, 3) box meets the ground."""
    center, reach = box.mean(axis=0), np.linalg.norm(box[1] - box[0]) / 2
    if abs(earth.geodetic(center)[2]) < reach + _HIGHEST_GROUND:
        model.georeference = ON_THE_GLOBE
        model.facts["reference_system"] = "EPSG:4978 (Earth-centred, WGS 84)"
    else:
        model.georeference = IN_ITS_OWN_SPACE
        model.facts["reference_system"] = "local"
    model.unit = METRE
    model.facts["centre"] = model.georeference.describe(center)
    model.up = model.georeference.up_at(center) if np.linalg.norm(center) > earth.RADIUS / 2 else Z_UP
    return model
