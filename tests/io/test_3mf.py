import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import box_of, mesh_3mf, model_3mf, three_mf, zipped
from tests.io.inspection import corners, draws_of, only_draw, refusal
from tests.io.robot_writers import textured_dae
from tests.io.writers import picture
from vsgpy.io import unpacking

RED, GREEN, BLUE = [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]
SQUARE = f'<object id="1">{mesh_3mf()}</object>'
BASES = """<basematerials id="7"><base name="PLA" displaycolor="#FF0000"/><base name="glass" displaycolor="#0000ff33"/>
</basematerials>"""
COLORS = """<m:colorgroup id="8"><m:color color="#FF0000"/><m:color color="#00FF00"/><m:color color="#0000FF33"/>
</m:colorgroup>"""


def square(folder, resources, first="", second="", default="", more=None):
    model = model_3mf(f'{resources}<object id="1" {default}>{mesh_3mf(first, second)}</object>')
    return write(folder / "a.3mf", three_mf(model, more))


def test_components_in_another_part_are_placed_and_shared(tmp_path):
    turned = '<component p:path="/3D/Objects/a.model" objectid="1" transform="0 1 0 -1 0 0 0 0 1 0 0 5"/>'
    modifier = '<component p:path="/3D/Objects/a.model" objectid="3"/>'
    root = model_3mf(
        f'<object id="2" name="枠"><components>{turned}{modifier}</components></object>',
        '<item objectid="2"/><item objectid="2" transform="1 0 0 0 1 0 0 0 1 500000.001 0 0"/>',
        'unit="inch" requiredextensions="p"',
    )
    more = {
        "3D/Objects/a.model": model_3mf(f'{SQUARE}<object id="3" type="other">{mesh_3mf()}</object>', ""),
        "Metadata/model_settings.config": '<config><part id="1"><metadata key="name" value="lid"/></part></config>',
    }
    model = vsg.load(write(tmp_path / "a.3mf", three_mf(root, more)))
    assert (model.unit.name, model.up, box_of(model)) == (
        "inch",
        (0, 0, 1),
        [[-10, 0, 5], [500000.001, 10, 5]],
    )
    assert model.find("枠").children == (model.find("lid"),)
    one, other = draws_of(model)
    assert one is other


def test_base_materials_of_an_object_and_of_a_triangle(tmp_path):
    draws = draws_of(vsg.load(square(tmp_path, BASES, 'p1="0"', default='pid="7" pindex="1"')))
    assert [(draw.material.name, draw.material.color) for draw in draws] == [
        ("PLA", (1, 0, 0, 1)),
        ("glass", (0, 0, 1, 0.2)),
    ]
    assert corners(draws[0]).tolist() == [[[0, 0, 0], [10, 0, 0], [10, 10, 0]]]


def test_colours_at_corners(tmp_path):
    draw = only_draw(square(tmp_path, COLORS, 'pid="8" p1="0" p2="1" p3="2"', 'pid="8" p1="1"'))
    assert corners(draw, "colors").tolist() == [[RED, GREEN, [0, 0, 255, 51]], [GREEN] * 3]


@pytest.mark.parametrize(
    ("group", "color"),
    [
        (
            '<m:multiproperties id="9" pids="7 8"><m:multi pindices="0 2"/></m:multiproperties>',
            (0.8, 0, 0.2, 1),
        ),
        (
            '<m:compositematerials id="9" matid="8" matindices="0 1">'
            '<m:composite values="1 1"/></m:compositematerials>',
            (0.735, 0.735, 0, 1),
        ),
    ],
)
def test_layered_and_mixed_colours(tmp_path, group, color):
    draw = only_draw(square(tmp_path, BASES + COLORS + group, default='pid="9" pindex="0"'))
    assert draw.material.color == pytest.approx(color, abs=0.003)


def test_a_texture_comes_only_from_the_archive(tmp_path):
    uvs = "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in ((0, 0), (1, 0), (1, 1), (0, 1)))
    resources = '<m:texture2d id="4" path="/wood.png" tilestyleu="mirror"/>'
    resources += f'<m:texture2dgroup id="5" texid="4">{uvs}</m:texture2dgroup>'
    faces, wood = ('pid="5" p1="0" p2="1" p3="2"', 'pid="5" p1="0" p2="2" p3="3"'), picture([[RED], [BLUE]])
    draw = only_draw(square(tmp_path, resources, *faces, more={"Wood.png": wood}))
    assert (
        draw.material.texture.wrap == ("mirror", "repeat")
        and draw.material.texture.pixels[0, 0].tolist() == RED
    )
    np.testing.assert_array_equal(draw.uvs, draw.positions[:, :2] / (10, -10) + (0, 1))
    write(tmp_path / "wood.png", wood)
    with pytest.warns(vsg.LoadWarning, match="not in the archive"):
        assert only_draw(square(tmp_path, resources, *faces)).material.texture is None


@pytest.mark.parametrize("choice", ['pid="8" pindex="3"', 'pid="66" pindex="0"'])
def test_a_colour_that_is_not_there_costs_only_the_colour(tmp_path, choice):
    with pytest.warns(vsg.LoadWarning, match="without the colours"):
        assert only_draw(square(tmp_path, COLORS, default=choice)).primitive_count == 2


def doubling(levels):
    twice = '<object id="{}"><components><component objectid="{n}"/><component objectid="{n}"/></components></object>'
    return model_3mf(
        SQUARE + "".join(twice.format(n + 1, n=n) for n in range(1, levels)), f'<item objectid="{levels}"/>'
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (model_3mf(SQUARE.replace('v3="3"', 'v3="4"')), "not among its 4"),
        (model_3mf(SQUARE.replace('z="0"', "", 1)), "a vertex lacks a number"),
        (model_3mf(SQUARE, '<item objectid="5"/>'), 'the object "5"'),
        (model_3mf(SQUARE, '<item objectid="1" p:path="../../b.model"/>'), "which it does not hold"),
        (
            model_3mf('<object id="1"><components><component objectid="1"/></components></object>'),
            "of itself",
        ),
        (model_3mf(SQUARE, attributes='requiredextensions="b" xmlns:b="beams"'), "not supported"),
        (
            model_3mf(SQUARE).replace("<model", '<!DOCTYPE model [<!ENTITY a SYSTEM "b.model">]><model'),
            "DOCTYPE",
        ),
        (model_3mf(SQUARE)[:-80], "cut short"),
        (doubling(40), "decodes to more than"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals(tmp_path, model, message):
    write(tmp_path / "b.model", model_3mf(SQUARE))
    assert message in refusal(write(tmp_path / "a.3mf", three_mf(model)))


@pytest.mark.parametrize(
    ("name", "member"), [("a.3mf", "3D/3dmodel.model"), ("a.ifczip", "a.ifc"), ("a.zae", "a.dae")]
)
def test_the_limit_on_unpacked_size(tmp_path, monkeypatch, name, member):
    monkeypatch.setattr(unpacking, "LARGEST_UNPACKED", 2**20)
    assert "more than 1 MiB" in refusal(write(tmp_path / name, zipped({member: " " * (2**20 + 1)})))


def test_zipped_collada_has_its_pictures_inside(tmp_path):
    members = {
        "manifest.xml": "<dae_root>./in/my%20b.dae#scene</dae_root>",
        "a.dae": "",
        "Maps/wood.png": picture([[RED]]),
    }
    path = write(tmp_path / "a.zae", zipped(members | {"in/my b.dae": textured_dae("../maps/wood.png")}))
    assert only_draw(path).material.texture.pixels.tolist() == [[RED]]
