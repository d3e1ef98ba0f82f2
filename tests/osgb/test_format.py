"""Versions, containers, nodes and geometry, mostly against files from OpenSceneGraph's own writer."""

import gzip
import math
import zlib

import numpy as np
import pytest

import vsgpy as vsg
from tests.osgb import writers as w
from tests.osgb.inspection import color_at, nodes_of, only_draw
from vsgpy.scene import LOD, PagedLOD, VertexIndexDraw, summarize

# Both sides of each version at which a field comes or goes.
VERSIONS = [80, 91, 94, 95, 96, 97, 98, 99, 111, 112, 141, 142, 144, 145, 146, 147, 148, 149]
VERSIONS += [150, 151, 153, 154, 155, 156, 161]


def varied_scene(folder):
    (folder / "t.png").write_bytes(w.encoded(w.quadrants(), "PNG"))
    small = [
        "CullFace",
        "FrontFace",
        "ShadeModel",
        "BlendFunc",
        "AlphaFunc",
        "PolygonMode",
        "LineWidth",
        "TexEnv",
    ]
    look = w.texture_state("t.png", w.material((1, 1, 1, 1), "OFF", *map(w.item, small)))
    values = [w.item("StringValueObject", 'Value "text"'), w.item("DoubleValueObject", "Value 2")]
    values += [w.item(f"{kind}ValueObject") for kind in ("Int", "Bool", "Short", "Vec3f", "Quat", "Matrixf")]
    container = w.item("DefaultUserDataContainer", w.listed("UDC_UserObjects", values))
    first = w.geode(look=look, uvs=w.SQUARE_UVS)
    second = w.geode(look=f"StateSet TRUE {{ {w.again(look[16:])} }}", uvs=w.SQUARE_UVS)
    moved = w.group(
        [second], kind="MatrixTransform", after=f"Matrix {{ {w.words(vsg.translate((5, 0, 2)).T)} }}"
    )
    paged = w.paged_lod([("", 0, 100), ("finer.osgb", 100, 1e30)], [first])
    return w.group([paged, moved], f'Name "all" UserDataContainer TRUE {{ {container} }}')


def assert_varied_scene(path):
    model = vsg.load(path)
    summary = summarize(model)
    assert (summary.triangles, summary.meshes, summary.textures, summary.materials) == (4, 2, 1, 1)
    np.testing.assert_array_equal(summary.bounds, [(0, 0, 0), (6, 1, 2)])
    [lod] = nodes_of(model, PagedLOD)
    assert [level.range for level in lod.levels] == [(0, 100), (100, math.inf)]
    assert str(lod.levels[1].source) == str(path.with_name("finer.osgb"))
    assert (*lod.volume.center, lod.volume.radius, lod.metric) == (0.5, 0.5, 0, 0.75, "pixels")
    assert tuple(color_at(nodes_of(model, VertexIndexDraw)[1], 0.25, 0.75)[:3]) == w.RED
    assert (model.children[0].name, model.up) == ("all", (0, 0, 1))


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_is_read_with_no_block_sizes_to_hide_a_miscount(tmp_path, version):
    options = "WriteImageHint=IncludeFile RobustBinaryFormat=false"
    path = w.convert(tmp_path / "a.osgb", varied_scene(tmp_path), version, options)
    assert path.read_bytes()[12:20] == w.numbers(version, 0)
    assert_varied_scene(path)


@pytest.mark.parametrize("version", [100, 148, 149, 161])
@pytest.mark.parametrize("options", ["", "Compressor=zlib SchemaData=true", "Compressor=null"])
def test_block_sizes_schemas_and_compressors(tmp_path, version, options):
    options += " WriteImageHint=IncludeFile"
    assert_varied_scene(w.convert(tmp_path / "a.OSGB", varied_scene(tmp_path), version, options))


@pytest.mark.parametrize("version", [80, 91])
@pytest.mark.parametrize("compress", [None, gzip.compress, zlib.compress])
def test_files_as_old_exporters_write_them(tmp_path, version, compress):
    writer = w.OldFile()
    root = writer.tile(writer.embedded(w.encoded(w.quadrants(32))), "finer.osgb")
    data = writer.file(compress(root), version, "zlib") if compress else writer.file(root, version)
    (tmp_path / "a.osgb").write_bytes(data)
    draw = only_draw(vsg.load(tmp_path / "a.osgb"))
    np.testing.assert_array_equal(draw.positions, w.SQUARE)
    np.testing.assert_allclose(color_at(draw, 0.25, 0.25)[:3], w.BLUE, atol=8)


HEXAGON = [(0, 0, 0), (2, 0, 0), (3, 1, 0), (2, 2, 0), (0, 2, 0), (-1, 1, 0)]
MODES = {
    "POINTS": [[0], [1], [2], [3], [4], [5]],
    "LINES": [[0, 1], [2, 3], [4, 5]],
    "LINE_STRIP": [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]],
    "LINE_LOOP": [[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0]],
    "TRIANGLES": [[0, 1, 2], [3, 4, 5]],
    "TRIANGLE_STRIP": [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]],
    "TRIANGLE_FAN": [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 5]],
    "QUADS": [[0, 1, 2], [0, 2, 3]],
    "QUAD_STRIP": [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]],
    "POLYGON": [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 5]],
}


@pytest.mark.parametrize("version", [91, 161])
def test_every_mode_in_every_kind_of_set(tmp_path, version):
    geodes, expected = [], []
    for mode, indices in MODES.items():
        sets = [w.elements(mode, range(6), kind) for kind in ("UByte", "UShort", "UInt")]
        geodes += [w.geode(HEXAGON, [each]) for each in (*sets, f"DrawArrays GL_{mode} 0 6")]
        geodes.append(w.geode([(9, 9, 9), *HEXAGON * 2], [f"DrawArraysLength GL_{mode} 1 2 {{ 6 6 }}"]))
        expected += [indices] * 4 + [np.concatenate([np.add(indices, 1), np.add(indices, 7)]).tolist()]
    model = vsg.load(w.convert(tmp_path / "a.osgb", w.group(geodes), version))
    found = [sorted(draw.indices.tolist()) for draw in nodes_of(model, VertexIndexDraw)]
    assert found == [sorted(indices) for indices in expected]


def test_each_set_of_a_geometry_keeps_its_own_mode(tmp_path):
    sets = [
        w.elements("TRIANGLES", [0, 1, 2, 3]),
        w.elements("TRIANGLE_STRIP", [0, 1, 5, 4]),
        w.elements("TRIANGLE_STRIP", []),
        w.elements("TRIANGLES", [3, 4, 5]),
        w.elements("LINES", [0, 3]),
    ]
    triangles, lines = nodes_of(
        vsg.load(w.convert(tmp_path / "a.osgb", w.geode(HEXAGON, sets))), VertexIndexDraw
    )
    assert triangles.indices.tolist() == [[0, 1, 2], [3, 4, 5], [0, 1, 5], [1, 4, 5]]
    assert lines.indices.tolist() == [[0, 3]]
    assert lines.vertices is triangles.vertices


def test_an_array_with_indices_of_its_own(tmp_path):
    writer = w.OldFile()
    geometry = writer.geometry(None, w.SQUARE, [0, 1, 2], position_indices=[3, 1, 2])
    (tmp_path / "a.osgb").write_bytes(writer.file(writer.group([geometry], "Geode")))
    assert only_draw(vsg.load(tmp_path / "a.osgb")).positions.tolist() == [[0, 1, 0], [1, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize("version", [91, 161])
def test_map_coordinates_in_doubles_keep_their_millimetres(tmp_path, version):
    positions = np.add(w.SQUARE, (500_000.001, 5_300_000.002, 400))
    model = vsg.load(w.convert(tmp_path / "a.osgb", w.geode(positions, kind="Vec3d"), version))
    np.testing.assert_allclose(only_draw(model).positions, positions, rtol=0, atol=1e-5)


def test_position_attitude_scale_and_pivot(tmp_path):
    half = math.sqrt(0.5)
    fields = f"Position 10 0 0 Attitude 0 0 {half} {half} Scale 2 3 1 PivotPoint 1 0 0"
    text = w.group([w.geode()], kind="PositionAttitudeTransform", after=fields)
    bounds = summarize(vsg.load(w.convert(tmp_path / "a.osgb", text))).bounds
    np.testing.assert_allclose(bounds, [(7, -2, 0), (10, 0, 0)], atol=1e-9)


def test_a_lod_with_no_sphere_takes_its_childrens_and_a_hidden_child_keeps_its_range(tmp_path):
    children = [w.group([w.geode()], "NodeMask 0x0"), w.geode(np.multiply(w.SQUARE, (6, 8, 0)))]
    text = w.group(children, kind="LOD", after="RangeList 2 { 50 1000 0 50 }")
    [lod] = nodes_of(vsg.load(w.convert(tmp_path / "a.osgb", text)), LOD)
    assert (type(lod), lod.metric, *lod.volume.center, lod.volume.radius) == (LOD, "distance", 3, 4, 0, 5)
    assert [(level.range, summarize(level).triangles) for level in lod.levels] == [
        ((50, 1000), 0),
        ((0, 50), 2),
    ]


def test_a_shared_node_is_one_node(tmp_path):
    shared = w.geode()
    summary = summarize(
        vsg.load(w.convert(tmp_path / "a.osgb", w.group([shared, w.group([w.again(shared)])])))
    )
    assert (summary.triangles, summary.meshes) == (4, 1)


def test_an_unknown_class_is_skipped_if_it_has_a_size_and_else_named(tmp_path):
    text = w.group([w.item("LightSource"), w.geode()])
    with pytest.warns(vsg.LoadWarning, match="osg::LightSource"):
        assert summarize(vsg.load(w.convert(tmp_path / "a.osgb", text, 161))).triangles == 2
    with pytest.raises(vsg.LoadError, match=r'byte \d+: the class "osg::LightSource"'):
        vsg.load(w.convert(tmp_path / "a.osgb", text, 91))


def test_nesting_far_deeper_than_the_call_stack(tmp_path):
    writer = w.OldFile()
    openings = b"".join(writer.group([b""]) for _ in range(5000))
    (tmp_path / "a.osgb").write_bytes(writer.file(openings + writer.tile()))
    assert summarize(vsg.load(tmp_path / "a.osgb")).triangles == 2
