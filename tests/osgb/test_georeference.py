"""metadata.xml, and placing a survey on the Earth."""

import pickle
import sys

import numpy as np
import pytest
from pyproj import CRS, Transformer

import vsgpy as vsg
from tests.osgb import writers as w
from tests.osgb.inspection import nodes_of
from vsgpy.scene import MatrixTransform, summarize

FAR = (20_000, 15_000, 100)


@pytest.fixture
def folder(tmp_path):
    w.write_tile(tmp_path / "Data" / "A" / "A.osgb")
    w.write_tile(tmp_path / "Data" / "B" / "B.osgb", positions=np.add(np.multiply(w.SQUARE, 100), FAR))
    return tmp_path


def placed(model, point):
    """By the transform of the last root."""
    return (nodes_of(model, MatrixTransform)[-1].matrix @ (*point, 1))[:3]


@pytest.mark.parametrize("entry", [".", "Data/A/A.osgb"])
def test_a_point_is_described_in_the_surveys_own_system(folder, entry):
    w.write_metadata(folder, " epsg:4547 ", "512000.5, 2500000, 10")
    model = vsg.load(folder / entry)
    assert (model.facts["reference_system"], model.facts["origin"]) == ("EPSG:4547", [512000.5, 2500000, 10])
    assert (
        model.georeference.describe(np.array([1, 2, 3.25]))
        == "x 512001.500, y 2500002.000, z 13.250 (EPSG:4547)"
    )


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("GB2312", "gbk"), ("utf-8", "gbk"), ("utf-8", "utf-8-sig"), ("utf-16", "utf-16")],
)
def test_metadata_in_any_encoding(folder, declared, encoding):
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n<ModelMetadata><!--坐标系--><SRS>ENU:30.5,114.3</SRS>'
    (folder / "metadata.xml").write_bytes(f"{text}</ModelMetadata>".encode(encoding))
    assert vsg.load(folder).facts["reference_system"] == "ENU:30.5,114.3"


@pytest.mark.parametrize(
    ("system", "why"),
    [
        (None, "no metadata.xml"),
        ("", "no place"),
        ("LOCAL", "no place"),
        ("Mars", '"Mars" is not known'),
        ("ENU:114,30", "not known"),
    ],
)
def test_without_a_known_system_coordinates_are_local(folder, system, why):
    if system is not None:
        w.write_metadata(folder, system)
    model = vsg.load(folder)
    assert model.facts["reference_system"].startswith("local coordinates")
    assert why in model.facts["reference_system"]
    assert model.georeference.describe(np.ones(3)).endswith("(local)")
    with pytest.raises(vsg.LoadError, match=f"cannot be placed on the Earth: .*{why}"):
        vsg.load(folder, earth_centred=True)


@pytest.mark.parametrize("origin", ["1,5,2,5,3,5", "1,2", "1,2,nan", "<"])
def test_metadata_that_cannot_be_used_warns(folder, origin):
    w.write_metadata(folder, "EPSG:32632", origin)
    with pytest.warns(vsg.LoadWarning, match="local coordinates: metadata.xml cannot be used"):
        assert len(vsg.load(folder).children) == 2


@pytest.mark.parametrize("entry", [".", "Data/B/B.osgb"])
@pytest.mark.parametrize(
    "system", ["EPSG:32632", CRS("EPSG:32632").to_wkt("WKT1_GDAL", pretty=True)], ids=["code", "wkt"]
)
def test_a_tile_far_from_the_origin_of_a_grid_is_placed_to_millimetres(folder, entry, system):
    origin, corner = (700_000, 5_300_000, 400), np.add(FAR, (100, 100, 0))
    w.write_metadata(folder, system, ",".join(map(str, origin)))
    model = pickle.loads(pickle.dumps(vsg.load(folder / entry, earth_centred=True)))
    longitude, latitude = Transformer.from_crs(32632, 4326, always_xy=True).transform(*(corner + origin)[:2])
    expected = np.array(Transformer.from_crs(4979, 4978).transform(latitude, longitude, 500))
    np.testing.assert_allclose(placed(model, corner), expected, rtol=0, atol=1e-3)
    assert model.georeference.describe(expected).startswith("x 720100.000, y 5315100.000, z 500.000")
    assert np.degrees(np.arcsin(model.georeference.up_at(expected)[2])) == pytest.approx(latitude, abs=1e-4)
    assert np.dot(model.up, model.georeference.up_at(expected)) > 0.99999


def test_a_tangent_plane_is_one_rigid_motion(folder):
    w.write_metadata(folder, "ENU:0,90", "0,0,7")
    model = vsg.load(folder, earth_centred=True)
    np.testing.assert_allclose(placed(model, FAR), (-20_000, 6378137 + 107, 15_000), rtol=0, atol=1e-5)
    np.testing.assert_allclose(model.up, (0, 1, 0), atol=0.01)
    assert summarize(model).extent[0, 1] > 6.3e6


def test_a_grid_in_feet_has_heights_in_feet(folder):
    w.write_metadata(folder, "EPSG:2263", "1000000,200000,0")
    matrix = nodes_of(vsg.load(folder, earth_centred=True), MatrixTransform)[0].matrix
    np.testing.assert_allclose(np.linalg.norm(matrix[:3, :3], axis=0), 0.3048, rtol=1e-3)


@pytest.mark.parametrize(
    ("system", "cause"), [("EPSG:999999", "does not know"), ("EPSG:4326", "not a projected")]
)
def test_a_system_that_cannot_be_placed(folder, system, cause):
    w.write_metadata(folder, system)
    with pytest.raises(vsg.LoadError, match=cause):
        vsg.load(folder, earth_centred=True)


def test_only_placing_needs_pyproj(folder, monkeypatch):
    w.write_metadata(folder, "EPSG:32632")
    for module in "pyproj", "pyproj.exceptions":
        monkeypatch.setitem(sys.modules, module, None)
    assert vsg.load(folder).facts["reference_system"] == "EPSG:32632"
    with pytest.raises(vsg.LoadError, match=r"needs pyproj.*vsgpy\[geo\]"):
        vsg.load(folder, earth_centred=True)
