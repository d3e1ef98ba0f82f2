import re
import warnings
from contextlib import suppress

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal, triangle_areas
from tests.io.robot_writers import (
    CORNER,
    QUAD,
    SQUARE,
    dae,
    diffuse,
    effect,
    instance,
    source,
    textured_dae,
)
from tests.io.writers import RED, picture
from tests.programs import python, succeeded


@pytest.fixture
def file(tmp_path):
    write(tmp_path / "in/model/wood.png", picture([[RED]]))
    return lambda text: write(tmp_path / "in/model/a.dae", text)


def bounds(path):
    return vsg.summarize(vsg.load(path)).bounds


@pytest.mark.parametrize(
    "primitives",
    [
        QUAD,
        f"<triangles>{CORNER}<p>0 1 2</p><p>0 2 3</p></triangles>",
        f"<polylist>{CORNER}<vcount>4</vcount><p>0 1 2 3</p></polylist>",
        f"<polygons>{CORNER}<p>0 1 2</p><p/><p>0 2 3</p></polygons>",
        f"<trifans>{CORNER}<p>0 1 2 3</p></trifans>",
        f"<tristrips>{CORNER}<p>0 1 3 2</p></tristrips>",
        f'<triangles count="0">{CORNER}</triangles>{QUAD}<extra/>',
        f'<triangles>{CORNER}<input semantic="WEIGHT" source="#none" offset="1"/>'
        "<p>0 9 1 9 2 9 0 9 2 9 3 9</p></triangles>",
    ],
)
def test_each_way_to_write_a_square(file, primitives):
    assert triangle_areas(only_draw(file(dae(primitives)))).tolist() == [[0, 0, 0.5]] * 2


def test_a_concave_polygon_is_not_overfilled(file):
    arrow = source("p", "0 0 0  2 1 0  0 2 0  1 1 0")
    draw = only_draw(file(dae(f"<polygons>{CORNER}<p>0 1 2 3</p></polygons>", positions=arrow)))
    assert triangle_areas(draw)[:, 2].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "lines", ["<lines>{}<p>0 1 1 2</p></lines>", "<linestrips>{}<p>0 1 2</p></linestrips>"]
)
def test_lines(file, lines):
    draw = only_draw(file(dae(lines.format(CORNER))))
    assert corners(draw)[..., :2].tolist() == [[[0, 0], [1, 0]], [[1, 0], [1, 1]]]


@pytest.mark.parametrize(
    "positions",
    [
        source("p", "0,0 0 0  1,0 0 0  1 1,0 0  0 1 0"),
        source("p", "7  0 0 0 9  1 0 0 9  1 1 0 9  0 1 0", stride=4, offset=1),
        source("p", "9 0 0 0  9 1 0 0  9 1 1 0  9 0 1 0", "_XYZ"),
        source("p", SQUARE, "___"),
    ],
)
def test_layouts_of_a_source(file, positions):
    assert only_draw(file(dae(positions=positions))).positions.ravel().tolist() == [
        *map(float, SQUARE.split())
    ]


def test_each_corner_has_its_own_normal_and_colour(file):
    inputs = (
        '<input semantic="NORMAL" source="#n" offset="1"/><input semantic="COLOR" source="#c" offset="1"/>'
    )
    sources = source("n", "0 0 1  0 1 0") + source("c", "1 0 0 1  0 0 1 1", "RGBA")
    text = dae(f"<triangles>{CORNER}{inputs}<p>0 0 1 0 2 0  0 1 2 1 3 1</p></triangles>", sources=sources)
    draw = only_draw(file(text))
    assert corners(draw, "normals").tolist() == [[[0, 0, 1]] * 3, [[0, 1, 0]] * 3]
    assert corners(draw, "colors")[:, 0].tolist() == [RED, [0, 0, 255, 255]]
    assert draw.material.color == (1, 1, 1, 1)


@pytest.mark.parametrize(("axis", "up"), [("Z_UP", (0, 0, 1)), ("X_UP", (1, 0, 0)), ("", (0, 1, 0))])
def test_the_unit_scales_and_the_up_axis_turns_only_the_camera(file, axis, up):
    path = file(dae(asset=f'<unit meter="0,01"/><up_axis>{axis}</up_axis>'))
    assert vsg.load(path).up == up and np.allclose(bounds(path), [[0, 0, 0], [0.01, 0.01, 0]])


@pytest.mark.parametrize(
    ("transforms", "expected"),
    [
        (
            "<translate>1 2 3</translate><rotate>0 0 2 90</rotate><scale>2 3 1</scale>",
            [[-2, 2, 3], [1, 4, 3]],
        ),
        ("<matrix>1 0 0 5 0 1 0 6 0 0 1 7 0 0 0 1</matrix><rotate>0 0 0 0</rotate>", [[5, 6, 7], [6, 7, 7]]),
        ("<lookat>5 0 0  0 0 0  0 0 2</lookat>", [[5, 0, 0], [5, 1, 1]]),
    ],
)
def test_transforms(file, transforms, expected):
    assert np.allclose(bounds(file(dae(nodes=f"<node>{transforms}{instance()}</node>"))), expected)


def test_instances_share_their_draw_and_nodes_are_found_by_name(file):
    library = f'<library_nodes><node><node id="n">{instance()}</node></node></library_nodes>'
    nodes = f'<node name="a"><instance_node url="#n"/></node><node name="b">{instance()}</node>'
    model = vsg.load(file(dae(nodes=nodes, libraries=library)))
    assert len(draws_of(model)) == 2 and draws_of(model.find("a")) == draws_of(model.find("b"))


def test_a_deep_graph(file):
    nodes = "<node><translate>1 0 0</translate>" * 2000 + instance() + "</node>" * 2000
    assert bounds(file(dae(nodes=nodes)))[0, 0] == 2000


def test_deep_nesting_in_an_effect_does_not_overflow_the_stack(file):
    junk = "<extra>" + "<a>" * 100_000 + "</a>" * 100_000 + "</extra>"
    assert only_draw(file(dae(libraries=effect(diffuse("1 0 0 1") + junk)))).material.color == (1, 0, 0, 1)


def test_a_skin_over_a_morph_is_in_its_bind_pose(file):
    shape = "<bind_shape_matrix>1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    library = f"""<library_controllers><controller id="skin"><skin source="#morph">{shape}</skin></controller>
<controller id="morph"><morph source="#g"/></controller></library_controllers>"""
    nodes = f"<node><translate>0 9 0</translate>{instance('controller', '#skin')}</node>"
    assert bounds(file(dae(nodes=nodes, libraries=library))).tolist() == [[5, 0, 0], [6, 1, 0]]


def test_what_is_not_drawn_may_be_broken(file):
    library = '<library_lights><light id="l"/></library_lights><library_effects><effect/></library_effects>'
    nodes = f'<node><instance_camera url="#none"/><instance_light url="#l"/>{instance()}</node>'
    model = vsg.load(file(dae(nodes=nodes, libraries=library)))
    assert vsg.summarize(model).triangles == 2 and model.facts["ignored"] == ["lights"]


def test_a_prefix_on_every_tag(file):
    text = re.sub(r"<(/?)(?=\w)", r"<\1ns0:", dae()).replace("xmlns=", "xmlns:ns0=")
    assert only_draw(file(text)).primitive_count == 2


def test_colours(file):
    slots = (
        diffuse("1 0,5 0 1")
        + "<emission><color>0 0 0.25</color></emission><shininess><float>30</float></shininess>"
    )
    material = only_draw(file(dae(libraries=effect(slots)))).material
    assert (material.color, material.emissive[:3], material.roughness) == ((1, 0.5, 0, 1), (0, 0, 0.25), 0.5)
    material = only_draw(file(dae(libraries=effect(slots, shading="constant")))).material
    assert material.unlit and material.color == (0, 0, 0.25, 1)


def transparency(amount, mode="A_ONE", color="1 1 1 1"):
    transparent = f'<transparent opaque="{mode}"><color>{color}</color></transparent>'
    return f"{transparent}<transparency><float>{amount}</float></transparency>"


@pytest.mark.parametrize(
    ("slots", "opacity"),
    [
        (transparency(1), 1),
        (transparency(0.5, color="0 0 0 0.5"), 0.25),
        (transparency(0.25, "RGB_ZERO"), 0.75),
        (transparency(1, "RGB_ZERO"), 1),
        (transparency(0), 1),
        (diffuse("1 1 1 0.5"), 0.5),
    ],
)
def test_opacity(file, slots, opacity):
    material = only_draw(file(dae(libraries=effect(slots)))).material
    assert material.color[3] == opacity and material.blends == (opacity < 1)


def two_sided(front, back):
    primitives = QUAD + f'<triangles material="b">{CORNER}<p>2 1 0 3 2 0</p></triangles>'
    nodes = f"<node>{instance(m='front', b='back')}</node>"
    return dae(primitives, nodes=nodes, libraries=effect(front, "front") + effect(back, "back"))


def test_an_exporter_that_writes_0_for_opaque_inverts_the_others_too(file):
    draws = draws_of(vsg.load(file(two_sided(transparency(0), transparency(0.25)))))
    assert [draw.material.color[3] for draw in draws] == [1, 0.75]


def test_faces_that_lie_back_to_back_show_only_their_fronts(file):
    draws = draws_of(vsg.load(file(two_sided(diffuse("1 0 0 1"), diffuse("0 1 0 1")))))
    assert [draw.material.double_sided for draw in draws] == [False, False]
    assert only_draw(file(dae())).material.double_sided


SURFACE = '<newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>'
SAMPLER = '<newparam sid="sampler"><sampler2D>{}<wrap_t>CLAMP</wrap_t></sampler2D></newparam>'


@pytest.mark.parametrize(
    "text",
    [
        textured_dae(texture="sampler", params=SURFACE + SAMPLER.format("<source>surface</source>")),
        textured_dae(texture="sampler", params=SURFACE + SAMPLER.format("<source>renamed</source>")),
        textured_dae(
            "file:///C:/My%20files/wood.png",
            "sampler",
            SAMPLER.format('<instance_image url="#image"/>'),
            "<init_from><ref>{}</ref></init_from>",
        ),
    ],
    ids=["1.4", "a broken name", "1.5"],
)
def test_textures(file, text):
    draw = only_draw(file(text))
    assert draw.material.texture.pixels.tolist() == [[RED]] and draw.material.texture.wrap == (
        "repeat",
        "clamp",
    )
    assert draw.material.color == (1, 1, 1, 1) and draw.uvs.tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]


def test_a_texture_takes_the_uvs_that_are_bound_to_it(file):
    second = '<input semantic="TEXCOORD" source="#other" offset="0" set="1"/><p>'
    text = (
        textured_dae()
        .replace("<p>", second)
        .replace("<vertices", source("other", "2 0 9 " * 4, "STP") + "<vertices")
    )
    bound = '"#paint"><bind_vertex_input semantic="UV" input_set="1"/></instance_material>'
    assert only_draw(file(text.replace('"#paint"/>', bound))).uvs.tolist() == [[2, 1]] * 4


def test_a_texture_outside_the_allowed_folders_is_not_read(file, tmp_path):
    write(tmp_path / "secret.png", picture([[RED]]))
    path = file(textured_dae("../../secret.png"))
    with pytest.warns(vsg.LoadWarning, match="secret.png.*outside"):
        assert only_draw(path).material.texture is None
    assert only_draw(path, root=tmp_path).material.texture is not None


@pytest.mark.parametrize(
    ("text", "warning", "triangles"),
    [
        (dae(positions=source("p", SQUARE[:-1] + "NaN")), "1 position", 1),
        (dae(positions=source("p", SQUARE[:-1] + "-1.#IND00")), "1 position", 1),
        (
            dae(nodes=f"<node>{instance()}</node><node><scale>nan 1 1</scale>{instance()}</node>"),
            "1 transform",
            2,
        ),
        (dae(nodes=f"<node>{instance(m='lost')}</node>"), 'material "#lost"', 2),
        (dae(libraries=effect(diffuse("red"))), 'material "#paint"', 2),
        (
            dae(f"<polygons>{CORNER}<ph><p>0 1 2 3</p><h>0 1 2</h></ph></polygons>"),
            "holes are not supported",
            2,
        ),
        (dae().replace("mesh>", "spline>"), "not supported", 0),
        (textured_dae(image="<data>00</data>"), "embedded ones are not supported", 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_left_out_has_one_warning(file, text, warning, triangles):
    with pytest.warns(vsg.LoadWarning, match=warning) as caught:
        assert vsg.summarize(vsg.load(file(text))).triangles == triangles
    assert len(caught) == 1


DOUBLING = "".join(
    f'<node id="n{n}">' + f'<instance_node url="#n{n + 1}"/>' * 2 + "</node>" for n in range(60)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dae()[:-100], "cut short"),
        ("<robot/>", "not a COLLADA file"),
        (dae().replace("0 2 3<", "0 2 4<"), 'geometry "g"'),
        (dae().replace("0 2 3<", "0 2 -1<"), "negative"),
        (dae().replace("0 2 3<", "0 2<"), 'geometry "g"'),
        (dae(positions=source("p", SQUARE + " x 0 0")), 'geometry "g"'),
        (dae(f"<polylist>{CORNER}<vcount>5</vcount><p>0 1 2 3</p></polylist>"), "5 corners"),
        (dae(nodes=f"<node>{instance(url='#lost')}</node>"), 'geometry "#lost"'),
        (dae(nodes=f"<node>{instance(url='b.dae#g')}</node>"), "another file.*not supported"),
        (dae(nodes='<node id="n"><node><instance_node url="#n"/></node></node>'), 'node "n".*cycle'),
        (dae(nodes=DOUBLING + '<node id="n60"/>'), "decodes to more than"),
        (dae(nodes="<node><translate>1 2</translate></node>"), "translate> must be 3 numbers"),
        (dae(asset='<unit meter="0"/>'), "meter must be a positive"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(file, text, message):
    assert re.search(message, refusal(file(text)))


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_the_library_does_not_blame_the_file_for_what_stops_it(file, monkeypatch, failure):
    def fromstring(text, dtype, sep):
        if dtype == np.int32:
            raise failure
        return np.array(text.split(), dtype)

    monkeypatch.setattr(np, "fromstring", fromstring)
    with pytest.raises(failure):
        vsg.load(file(dae()))


@pytest.mark.parametrize(
    "text",
    [
        textured_dae(texture="sampler", params=SURFACE + SAMPLER.format("<source>surface</source>")),
        two_sided(transparency(0.5), diffuse("1 0 0 1") + "<shininess><float>3</float></shininess>"),
        dae(
            f"<polylist>{CORNER}<vcount>4</vcount><p>0 1 2 3</p></polylist><linestrips>{CORNER}<p>0 1</p></linestrips>"
        ),
    ],
    ids=["texture", "sides", "polygons"],
)
def test_any_damaged_value_gives_a_scene_or_a_load_error(file, text):
    loaded = 0
    for value in re.finditer(r'(?<==")[^"]*| \w+="[^"]*"|-?[\d.]+(?=[ <])|<\w+[^<>]*/>', text):
        for damage in "", "-1", "0", "nan", "99999999999999999999":
            with suppress(vsg.LoadError), warnings.catch_warnings(action="ignore", category=vsg.LoadWarning):
                loaded += bool(vsg.load(file(text[: value.start()] + damage + text[value.end() :])))
    assert loaded > 20


def test_the_library_is_imported_on_first_use(file):
    program = "import sys, vsgpy; print('collada' in sys.modules, vsgpy.load(sys.argv[1]), 'collada' in sys.modules)"
    assert succeeded(python("-c", program, file(dae()))).strip() == "False <Model 'a.dae'> True"
