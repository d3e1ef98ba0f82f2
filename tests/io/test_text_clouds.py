"""XYZ, PTS and CSV, as people save them."""

import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import only_draw, refusal
from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io import load
from vsgpy.io.clouds import pieces

POINTS = np.array([[500000.001, 5400000.25, 10.5], [500003.5, 5400001.002, -1.25], [500001, 5400007.75, 3]])


def rows(form, points=POINTS):
    """A line for each point. Besides x, y and z, `form` may use its number n."""
    return "".join(form.format(x=x, y=y, z=z, n=n) + "\n" for n, (x, y, z) in enumerate(points.tolist(), 1))


CSV, SPACED = rows("{x},{y},{z}"), rows("{x} {y} {z}")
GROUPED = rows("{x:,};{y:,};{z}")
SAVED = {
    "spaces": SPACED,
    "aligned": rows("{x:14.3f}{y:14.3f}{z:9.3f}  "),
    "commas and spaces": rows("{x}, {y} , {z}"),
    "tabs": rows("{x}\t{y}\t{z}"),
    "runs of tabs": SPACED.replace(" ", "\t\t", 1).replace(" ", "\t"),
    "tabs and spaces": rows("{x} {y} {z}\t1\t2\t3"),
    "bars": rows("{x}|{y}|{z}"),
    "decimal commas": "sep=;\nx;y;z\n" + rows("{x};{y};{z}").replace(".", ","),
    "decimal commas and spaces": SPACED.replace(".", ","),
    "decimal commas in quotes": rows('"{x}","{y}","{z}"').replace(".", ","),
    "thousands": GROUPED,
    "thousands in quotes": rows('"{x:,}","{y:,}",{z}'),
    "thousands and decimal commas": GROUPED.translate(str.maketrans(",.", ".,")),
    "thousands with spaces": GROUPED.translate(str.maketrans(",.", "\xa0,")),
    "thousands with spaces, in millimetres": rows("{x:,.3f};{y:,.3f};{z:.3f}").translate(
        str.maketrans(",.", " ,")
    ),
    "scientific": rows("{x:+.12E} {y:.12e} {z:e}"),
    "minus signs": CSV.replace("-", "\u2212"),
    "trailing separators": "x,y,z,\n" + rows("{x},{y},{z},,"),
    "spaces and a last semicolon": rows("{x} {y} {z};"),
    "an empty first column": ",x,y,z\n" + rows(",{x},{y},{z}"),
    "empty rows": ",,\n\n" + CSV.replace("\n", "\n \n,,\n"),
    "comments": "# 1 2 3\n// a\n% b\n" + rows('{x} {y} {z} # it is 4\n  # 5 6 7 "'),
    "titles": "Survey of 12 03 2024\nSite 4 2024\n\n" + SPACED,
    "a title above a header": "Site 4, north,\nexported 2024-03-12,,\nX,Y,Z\nm,m,m\n" + CSV,
    "a title that names the axes": "Points as X Y Z in metres\n" + SPACED,
    "a footer": "x,y,z\n" + CSV + "\nEnd of export,,\n",
    "joined files": "x,y,z\n" + CSV.replace("\n", "\nx,y,z\n", 1),
    "CloudCompare": "//X,Y,Z\n3\n" + CSV,
    "numpy": "# z y x\n" + rows("{z},{y},{x}"),
    "pandas": ",0,1,2\n" + rows("{n},{x},{y},{z}"),
    "pandas with tabs": "\tz\ty\tx\n" + rows("7\t{z}\t{y}\t{x}"),
    "a header of two lines": '"Z\n(m)",Y,X\n' + rows("{z},{y},{x}"),
    "pandas with no index": "0,1,2\n" + CSV,
    "pandas with no index, and colours": "0,1,2,3,4,5\n" + rows("{x},{y},{z},255,0,9"),
    "pandas with no index, and decimal commas": "0;1;2\n" + rows("{x};{y};{z}").replace(".", ","),
    "a title with commas": "Survey 2024, site 3, day 2\n" + CSV,
    "German, for short": "HW;RW;Höhe\n" + rows("{y};{x};{z}"),
    "Spanish": "Norte;Este;Cota\n" + rows("{y};{x};{z}"),
    "R": '"V1","V2","V3"\n' + CSV,
    "R with row names": '"z" "y" "x"\n' + rows('"{n}" {z} {y} {x}'),
    "ParaView": '"Id","Points:0","Points:1","Points:2"\n' + rows("7,{x},{y},{z}"),
    "units": "Z (m) Y [m] X (m)\n" + rows("{z} {y} {x}"),
    "unlike units": "x_m,y_m,z_mm\n" + rows("{x},{y},{z}", POINTS * [1, 1, 1000]),
    "trimmed names": "PosZ;y_coord;position.x\n" + rows("{z};{y};{x}"),
    "a survey": "Point,Northing,Easting,Elevation,Description\n" + rows('CP{n},{y},{x},{z},12" oak, #4'),
    "German": "Nr;Hochwert;Rechtswert;Höhe\n" + rows("{n};{y};{x};{z}"),
    "quoted text": "name,x,y,z\n" + rows('"a, ""b"",\n{n}",{x},{y},{z}'),
    "numbered": rows("{n} {x} {y} {z}"),
    "named": rows("P{n} {x} {y} {z}"),
    "PNEZD in UTM": rows("{n},{y},{x},{z},TREE 12"),
    "PENZD in UTM": rows("{n} {x} {y} {z} big oak").replace(" oak", "", 1),
}
RESAVES = {
    "as it is": str.encode,
    "crlf, bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr, no last one": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.fixture(params=[2**20, 20], ids=["whole", "in pieces"])
def save(tmp_path, monkeypatch, request):
    monkeypatch.setattr(pieces, "_PIECE", request.param)
    return lambda content, suffix="csv": write(tmp_path / f"scan.{suffix}", content)


def fields_of(draw):
    return {name: values.tolist() for name, values in draw.fields.items()}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_points_however_they_were_saved(save, name):
    for resave in RESAVES.values():
        draw = only_draw(save(resave(SAVED[name])))
        np.testing.assert_allclose(draw.positions, POINTS, rtol=0, atol=1e-5)


@pytest.mark.parametrize("suffix", ["xyz", "pts", "csv", "txt", "asc"])
def test_a_bare_cloud_has_z_up_and_no_colours(save, suffix):
    fractions = []
    model = load(save("1 2 3", suffix), progress=fractions.append)
    (draw,) = model.children
    assert (model.up, draw.topology, draw.positions.tolist()) == ((0, 0, 1), "points", [[1, 2, 3]])
    assert (draw.colors, draw.normals, len(draw.fields), model.facts) == (None, None, 0, {})
    assert fractions == sorted(fractions) and len(set(fractions)) > 2


def test_text_that_is_a_grid_or_another_table_is_no_cloud(save):
    grid = "NCOLS 3\nNROWS 2\nXLLCORNER 0\nYLLCORNER 0\nCELLSIZE 1\n1 2 3\n4 5 6\n"
    assert "Esri ASCII grid" in refusal(save(grid, "asc"))
    assert "no columns are named as coordinates" in refusal(save("price\tcount\ttotal\n2.5\t2\t5\n", "txt"))


def test_named_columns_are_colours_normals_and_fields(save):
    text = "Class,B,G,R,x,y,z,Nx,Ny,Nz,Intensity (dB),GPS time,note,Température,x\n"
    text += "2,0,128,255,0,0,0,0,0,1,-5,1000000000.25,a,,7\n6,3,2,1,1,0,0,1,0,0,300,0,b,1.5,8\n"
    model = load(save(text))
    (draw,) = model.children
    assert draw.colors.tolist() == [[255, 128, 0, 255], [1, 2, 3, 255]]
    assert draw.normals.tolist() == [[0, 0, 1], [1, 0, 0]]
    expected = {"classification": [2, 6], "intensity": [-5, 300], "GPS time": [1e9 + 0.25, 0]}
    np.testing.assert_equal(fields_of(draw), expected | {"Température": [np.nan, 1.5], "x (15)": [7, 8]})
    assert draw.fields["classification"].dtype == np.uint8 and model.facts == {"ignored_properties": ["note"]}


COLORS = np.array([[255, 128, 0], [51, 102, 204], [0, 60, 70]])
NORMALS = np.array([[0.6, 0.8, 0], [0, 0, -1], [0, 0.6, 0.8]])
PARTS = {
    "rgb": COLORS,
    "unit-rgb": COLORS / 255,
    "wide-rgb": COLORS * 257,
    "normal": NORMALS,
    "byte": np.array([[90], [0], [200]]),
    "signed": np.array([[-2048], [0], [2047]]),
    "fraction": np.array([[0.5], [0.25], [1]]),
    "label": np.array([[2], [2], [6]]),
}


@pytest.mark.parametrize(
    "order",
    [
        *(
            "byte",
            "rgb",
            "unit-rgb",
            "wide-rgb",
            "normal",
            "byte rgb",
            "signed rgb",
            "fraction rgb",
            "rgb signed",
        ),
        *("rgb fraction", "rgb label", "normal byte", "rgb normal", "normal rgb", "normal unit-rgb"),
        *("byte rgb normal", "rgb fraction normal"),
    ],
)
def test_columns_with_no_names_are_told_by_what_they_hold(save, order):
    table = np.hstack([POINTS, *map(PARTS.get, order.split())])
    draw = only_draw(save("".join(" ".join(f"{each:.12g}" for each in row) + "\n" for row in table), "xyz"))
    np.testing.assert_equal(
        None if draw.colors is None else draw.colors[:, :3], COLORS if "rgb" in order else None
    )
    np.testing.assert_equal(draw.normals, NORMALS.astype("f4") if "normal" in order else None)
    alone = [PARTS[name][:, 0].tolist() for name in order.split() if PARTS[name].shape[1] == 1]
    assert fields_of(draw) == ({"intensity": alone[0]} if alone else {})


def test_an_intensity_of_bytes_is_told_from_the_channels_of_a_photograph(save):
    random = np.random.default_rng(0)
    colors, intensity = (
        random.integers(0, 200, (40, 1)) + random.integers(0, 50, (40, 3)),
        random.integers(0, 255, (40, 1)),
    )
    for table in np.hstack([colors, intensity]), np.hstack([intensity, colors]):
        draw = only_draw(save("".join(f"0.5 1 2 {' '.join(map(str, row))}\n" for row in table), "xyz"))
        np.testing.assert_array_equal(draw.colors[:, :3], colors)


def test_codes_are_no_colours(save):
    draw = only_draw(save("0.5 0 0 180 1 2\n1.5 0 0 90 2 2\n", "xyz"))
    assert draw.colors is None and fields_of(draw) == {
        "column 4": [180, 90],
        "column 5": [1, 2],
        "column 6": [2, 2],
    }


def test_whole_numbers_with_commas_that_cannot_be_decimal(save):
    draw = only_draw(save("0,0,0,255,0,0\n1,2,3,0,255,0\n"))
    assert (draw.positions.tolist(), draw.colors[1].tolist()) == ([[0, 0, 0], [1, 2, 3]], [0, 255, 0, 255])
    assert only_draw(save("x,y,z,r,g,b\n1,5,2,5,3,5\n")).positions.tolist() == [[1, 5, 2]]


def test_pts_scans_follow_each_other_and_their_counts_may_lie(save):
    scan = rows("{x} {y} {z} -{n} 10 20 30")
    draw = only_draw(save(f"3\n{scan}0\n2\n{scan}", "pts"))
    assert fields_of(draw) == {"intensity": [-1, -2, -3] * 2} and draw.colors[5].tolist() == [10, 20, 30, 255]
    with pytest.warns(LoadWarning, match="it has 6 points, but promises 1,003"):
        assert len(only_draw(save(f"3\n{scan}1000\n{scan}", "pts")).positions) == 6
    assert "cut short" in refusal(save(f"9\n{scan[:-2]}", "pts"))


@pytest.mark.parametrize("missing", ["", "nan", "NA", "#N/A", "null", "-", "1.#QNAN"])
def test_missing_values(save, missing):
    with pytest.warns(LoadWarning, match="draw: 1 position\\."):
        draw = only_draw(save(f"x,y,z,t\n1.5,{missing},3,4\n5,6,7,{missing}\n8,9,10,11\n"))
    np.testing.assert_equal([draw.positions, draw.fields["t"]], [[[5, 6, 7], [8, 9, 10]], [np.nan, 11]])


def test_named_points_with_no_position_are_counted(save):
    with pytest.warns(LoadWarning, match="draw: 2 positions"):
        draw = only_draw(save("name,x,y,z,note\nA,n/a,2,3,a\nB,4,5,6,b\nC,,,,\nD,7,8,9\n"))
    assert draw.positions.tolist() == [[4, 5, 6], [7, 8, 9]]


def test_a_packed_colour_in_a_named_column(save):
    for word in "16744448", repr(float(np.uint32(16744448).view("f4"))):
        assert only_draw(save(f"x,y,z,rgb\n0.5,0,0,{word}\n")).colors.tolist() == [[255, 128, 0, 255]]


def test_a_little_text_in_a_field_is_counted(save):
    with pytest.warns(LoadWarning, match='1 value of text among numbers, such as "1O" on line 3'):
        draw = only_draw(save("id,x,y,z,t\n1,0,0,0,5\n2,1,0,0,1O\nCP,2,0,0,7\n"))
    np.testing.assert_equal(fields_of(draw), {"t": [5, np.nan, 7]})


@pytest.mark.parametrize("longitude", [9.0, 179.9995])
def test_degrees_become_metres_on_the_earth(save, longitude):
    east = (longitude + 0.001 + 180) % 360 - 180
    places = np.array([[60, longitude, 100], [60, east, 100], [60.001, longitude, 130]])
    model = load(save("Latitude,Longitude,Altitude (ft)\n" + rows("{x},{y},{z}", places / [1, 1, 0.3048])))
    points = model.children[0].positions
    np.testing.assert_allclose(points[1:] - points[0], [[55.8, 0, 0], [0, 111.41, 30]], atol=0.02)
    np.testing.assert_allclose(model.georeference.to_map(points), places, rtol=1e-7)


DEGREES = "9.0001,47.0002,400\n9.0011,47.0005,420\n9.0005,47.0012,410\n"


def test_units_say_that_a_needle_is_meant(save):
    assert only_draw(save("x (m),y (m),z (m)\n" + DEGREES)).positions[:, 2].tolist() == [400, 420, 410]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "1,5,2,5,3,5\n4,25,0,0,-6,125\n",
            'line 1: in "1,5,2,5,3,5", a comma may part columns or be a decimal',
        ),
        ("x,y,z\n1,5,2,5,3,5\n", "line 1: it names 3 columns, but line 2 has 6. If its commas are decimal"),
        ("1,5,2,3\n1,2,3\n1,5,2,3\n", "line 2: it has 3 values, where a point of this file has 4"),
        ("1.5;2.5;3.5\n1,234;2.5;3.5\n", 'line 2: "1,234" is not written like the other numbers'),
        ('"1,234","5,678",9\n', 'in "1,234", the comma may mark thousands'),
        ("x y z\nabout 1.5 2.5 3.5\n" + SPACED, 'line 2: "about 1.5 2.5 3.5" is not a whole point'),
        ("O.5 2.5 3.5\n" + SPACED, 'line 1: "O.5" is not a number'),
        (DEGREES, "look like degrees"),
        ("x,y,z\n" + DEGREES, '"longitude,latitude,height"'),
        ("lon,lat,h\n9,47,0\n9,147,0\n", "point 2: longitude 9, latitude 147 is no place"),
        ("1,5000.5,5100.5,10.5,TREE\n2,5001.5,5102.5,11.5,KERB\n", "whether northing or easting comes first"),
        ("".join(f"{n} 7 8 9\n" for n in range(9)), "its first column counts up"),
        ("n e z\n1.5 2 3 4.5 5\n", "line 1: it names 3 columns, but line 2 has 5"),
        (SPACED + "\n1.5 2.5", "line 5: it has 2 values, where a point of this file has 3"),
        (SPACED + "1.5 2.5 3.5 4.5\n", "line 4: it has 4 values"),
        (SPACED + "17\n" + SPACED, "line 4: it has 1 value,"),
        ("1.5 2.5\n" + SPACED, "line 1: it has 2 values"),
        ("x y z\n1.5\n" + SPACED, 'line 2: "1.5" is not a whole point'),
        ("1.5 two 3.5\n" + SPACED, 'line 1: "two" is not a number'),
        (CSV + "1.2.3,4,5\n", 'line 4: "1.2.3" is not a number'),
        (CSV + "1 2,4,5\n", 'line 4: "1 2" is not a number'),
        ("x,y,z\n" + CSV + "y,x,z\n" + CSV, 'line 5: "y" begins a line among the points that is not one'),
        (CSV + "\0\0\0\n" + CSV, "line 4: it holds a NUL byte"),
        ("3\nwater\nO 0.0 0.0 0.1\nH 0.0 0.7 -0.5\nH 0.0 -0.7 -0.5\n", "molecule"),
        ("3\n\n8 0.0 0.0 0.1\n1 0.0 0.7 -0.5\n1 0.0 -0.7 -0.5\n", "molecule"),
        (
            "name,age,height,weight\nAda,36,1.7,60\n",
            'line 1: no columns are named as coordinates: they are "name, age',
        ),
        ("x,y,rain\n1.5,2,3\n", "none of its columns is named as a height"),
        ("name,town\nAda,London\n", "not a point cloud"),
        ("x,y,z\n", "none of its first lines has three numbers"),
        ("1.5 " * 25, "it has 25 columns, none named as a coordinate"),
        ("1.5 " * 1001, "line 1: it has over 1,000 columns"),
        ("nan nan nan\n", "not a finite number"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(save, content, cause):
    assert cause in refusal(save(content))


def test_any_damaged_byte_gives_points_or_a_load_error(tmp_path, recwarn):
    random, outcomes = np.random.default_rng(0), set()
    for text in SAVED.values():
        content = text.encode()
        for place in random.integers(0, len(content), 12):
            damage = bytes([random.choice(list(b'09 \n\r\t\0\xff-.,;ex"#'))])
            try:
                outcomes.add(
                    len(
                        load(
                            write(tmp_path / "a.csv", content[:place] + damage + content[place + 1 :])
                        ).children
                    )
                )
            except LoadError:
                outcomes.add("refused")
    assert outcomes == {1, "refused"} and all(each.category is LoadWarning for each in recwarn)
