import gzip
import re

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import Step, box_of, step_table
from tests.io.inspection import draws_of, refusal
from vsgpy.io.exchange import decoded
from vsgpy.io.step.records import Records


def part(inches=False):
    step = Step(inches)
    step.block("pin", (1, 2, 3))
    return step.text()


def assembly_of(*files):
    step = Step()
    whole = step.product("whole")
    for number, file in enumerate(files):
        step.place(whole, step.elsewhere(f"part {number}", file), (100 * number, 0, 0))
    return step.text()


def test_an_assembly_has_its_parts_by_name_in_their_places_and_colours(tmp_path):
    model = vsg.load(write(tmp_path / "a.step", step_table()))
    assert (model.unit.name, model.up, box_of(model)) == ("millimetre", (0, 0, 1), [[0, 0, 0], [100, 60, 75]])
    assert [node.name for node in model.find("table").children] == ["Joe's top; 1/2", "left", "trestle"]
    assert [node.name for node in model.find("left").children] == ["trestle"]
    assert box_of(model.find("trestle")) == [[96, 0, 0], [100, 60, 70]]
    top, *legs = draws_of(model)
    assert legs == draws_of(model.find("front leg")) * 4 and legs[0].name == "脚 groß"
    np.testing.assert_allclose(
        [top.material.color, legs[0].material.color], [(0.2, 0.4, 0.8, 1), (1, 0, 0, 1)], 0, 1e-4
    )
    assert top.material.metallic == 0


def test_a_file_in_inches_stays_in_inches(tmp_path):
    model = vsg.load(write(tmp_path / "a.stpZ", gzip.compress(step_table(inches=True).encode())))
    assert (model.unit.name, box_of(model)) == ("inch", [[0, 0, 0], [100, 60, 75]])


@pytest.mark.parametrize(
    ("literal", "text"),
    [
        (rb"\X4\0001F529\X0\ \S\D", "🔩 Ä"),
        (rb"\PE\\S\P", "\u0430"),
        (b"a\\\\b''\r\nc", "a\\b'c"),
        (rb"C:\x", r"C:\x"),
    ],
)
def test_escapes_in_strings(literal, text):
    assert decoded(literal) == text


def test_text_as_editors_and_exporters_leave_it(tmp_path):
    text = (
        part()
        .replace("'pin'", "'Bolt's ø'")
        .replace("DATA;", "DATA; /* it's ( #9999; */")
        .replace("\n", "\r\n")
    )
    assert box_of(vsg.load(write(tmp_path / "a.STP", f"\ufeff\n{text}\0".encode())).find("Bolt's ø"))[1] == [
        1,
        2,
        3,
    ]


def test_parts_in_other_files_are_shared_and_scaled(tmp_path):
    write(tmp_path / "parts/Pin #1.stp", part(inches=True))
    write(tmp_path / "beside.stp", part())
    names = r"parts\\pin #1.stp", "parts/Pin #1.stp", r"C:\\Users\\joe\\beside.stp"
    model = vsg.load(write(tmp_path / "a.step", assembly_of(*names)))
    assert box_of(model.find("part 1")) == [[100, 0, 0], [125.4, 50.8, 76.2]]
    assert box_of(model.find("part 2")) == [[200, 0, 0], [201, 2, 3]]
    assert len(draws := draws_of(model)) == 3 and draws[0] is draws[1]


def test_a_part_outside_the_folder_is_read_only_if_allowed(tmp_path):
    secret = write(tmp_path / "secret.stp", part())
    path = write(tmp_path / "model/a.step", text := assembly_of(secret))
    assert "outside the folders" in refusal(path)
    assert len(draws_of(vsg.load(path, root=tmp_path))) == 1
    given = Records(None, text.encode()).text  # to the library, which would open it
    assert not any(re.search(rb"[/\\.:~$]", string) for string in re.findall(rb"'([^']*)'", given))


def test_a_part_that_is_missing_or_is_the_assembly_itself(tmp_path):
    assert '"gone ø.stp" is missing' in refusal(
        write(tmp_path / "a.step", assembly_of("gone ø.stp").encode())
    )
    assert "part of itself" in refusal(write(tmp_path / "a.step", assembly_of("a.step")))


def test_a_face_that_is_lost_is_counted(tmp_path):
    with pytest.warns(vsg.LoadWarning, match="without 1 of its 12 faces"):
        model = vsg.load(write(tmp_path / "a.step", step_table().replace("=PLANE(", "=PLXNE(", 1)))
    assert vsg.summarize(model).triangles == 5 * 12 - 2


def test_a_damaged_record_is_refused_by_its_line(tmp_path):
    text = part().replace("=PLANE(", "=PLANE((", 1)
    line = text[: text.index("=PLANE")].count("\n") + 1
    assert f"line {line}: a record is damaged" in refusal(write(tmp_path / "a.step", text))


def test_placements_and_vertices_at_map_coordinates_keep_their_millimetres(tmp_path):
    far, step = np.array([691_234_567, 5_334_567_891, 512_003]), Step()
    site = step.product("site")
    step.place(site, step.block("placed", (100, 60, 5)), far, x=(0.6, 0.8, 0))
    step.place(site, step.block("drawn there", (7, 8, 9), corner=far + 1000), (0, 0, 0))
    model = vsg.load(write(tmp_path / "a.step", step.text()))
    np.testing.assert_allclose(box_of(model.find("placed")) - far, [[-48, 0, 0], [60, 116, 5]], 0, 0.001)
    np.testing.assert_allclose(
        box_of(model.find("drawn there")) - far, [[1000] * 3, [1007, 1008, 1009]], 0, 0.001
    )
