"""The intensity and the classification in the batch table of a pnts file."""

import json
import struct

import DracoPy
import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import only_draw
from tests.io.writers import TRIANGLE
from vsgpy.errors import LoadWarning

START = {"byteOffset": 0}
INTENSITY = {"Intensity": START | {"componentType": "UNSIGNED_SHORT", "type": "SCALAR"}}


@pytest.fixture
def fields(tmp_path):
    def fields(batch, batch_body=b"", body=None, **features):
        features = {"POINTS_LENGTH": 3, "POSITION": START} | features
        body = body or TRIANGLE.astype("<f4").tobytes()
        parts = json.dumps(features).encode(), body, json.dumps(batch).encode(), batch_body
        header = struct.pack("<4s6I", b"pnts", 1, 28 + sum(map(len, parts)), *map(len, parts))
        draw = only_draw(write(tmp_path / "a.pnts", header + b"".join(parts)))
        return {name: values.tolist() for name, values in draw.fields.items()}

    return fields


def test_in_the_body_and_in_json_beside_a_point_that_is_left_out(fields):
    body = np.array([[0, 0, 0], [np.nan, 0, 0], [1, 0, 0]], "<f4").tobytes()
    with pytest.warns(LoadWarning, match="1 position"):
        found = fields(INTENSITY | {"classification": [2, 5, 6]}, struct.pack("<3H", 1, 2, 900), body)
    assert found == {"intensity": [1, 900], "classification": [2, 6]}


def test_in_draco_data(fields):
    values = {7: np.array([[1], [2], [900]], "u2")}
    body = DracoPy.encode(TRIANGLE, generic_attributes=values, preserve_order=True)
    ids = {each["attribute_type"]: each["unique_id"] for each in DracoPy.decode(body).attributes}
    name = "3DTILES_draco_point_compression"
    batch = INTENSITY | {"extensions": {name: {"properties": {"Intensity": 7}}}}
    extensions = {name: START | {"properties": {"POSITION": ids[0]}, "byteLength": len(body)}}
    assert fields(batch, body=body, extensions=extensions) == {"intensity": [1, 2, 900]}


def test_names_and_the_values_of_features_are_no_fields(fields):
    assert fields({"Classification": ["ground", "tree", None]}) == {}
    assert fields({"Classification": [1, 2, 3]}, BATCH_ID=START) == {}


def test_a_damaged_batch_table_loses_no_points(fields):
    with pytest.warns(LoadWarning, match="without the fields of its batch table"):
        assert fields(INTENSITY, b"\0") == {}
