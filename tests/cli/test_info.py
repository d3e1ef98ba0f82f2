import json

import numpy as np
import pytest

import vsgpy as vsg
from tests.cli.running import run
from tests.shapes import RED, moved, quad
from vsgpy.cli.parameters import BYTE_COUNT
from vsgpy.ui.tools.bindings import BINDINGS


def furnished(name):
    texture = vsg.Texture(np.zeros((2, 4, 3)), name=name)
    node = moved(quad(material=vsg.Material(RED, texture, name=name), name=name))
    model = vsg.Model([node, vsg.PointLight(intensity=2, name=name)], name=name)
    model.animations.append(vsg.Animation(name, [vsg.Channel(node, "scale", [0, 1.5], np.ones((2, 3)))]))
    model.cameras[name] = vsg.Camera.look_at((0, 0, 1), (0, 0, 0))
    model.facts = {"reference_system": name, "origin": [1.5, 2, 3], name: {name: 1}, "triangles": "no"}
    return model


def test_the_summary_lists_what_a_model_holds(serve):
    serve(furnished("a"))
    lines = [line.strip() for line in run("info", "model.glb").stdout.splitlines()]
    assert {
        "triangles   2",
        "bounds min  -1 -1 0",
        "reference system: a",
        "origin: 1.5, 2, 3",
        'VertexIndexDraw "a": 2 triangles, material "a"',
        '"a": #ff0000, metallic 0, roughness 0.5, texture',
        '"a": 4x2',
        '0 "a": 1.5 s',
        '0 "a": perspective, 45 degrees',
        'PointLight "a": #ffffff, intensity 2',
    } <= set(lines)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        ("-0.4 0 -0.001", "10.4 8.4 0.3", np.float32),
        ("100.1 -2000.3 0", "100.4 -2000.1 0", np.float32),
        ("1e-07 0 0", "3.5e-06 1.234567e-06 0", np.float32),
        ("4123456.789 612345.25 -0.4", "4123467.25 612399.001 10.4", float),
        ("8.1234567 47.7654321 0", "8.1299999 47.77 0", float),
    ],
)
def test_bounds_are_printed_with_the_digits_that_they_have(serve, low, high, dtype):
    corners = np.array([low.split(), high.split()], float).astype(dtype)
    serve(model := vsg.Model([vsg.VertexIndexDraw(corners, topology="points")]))
    assert f"bounds min  {low}\nbounds max  {high}\n" in run("info", "model.glb").stdout
    facts = json.loads(run("info", "model.glb", "--json").stdout)
    assert [facts["bounds_min"], facts["bounds_max"]] == vsg.summarize(model).bounds.tolist()


def test_json_has_the_facts_beside_the_counts(serve):
    serve(furnished("a"))
    facts = json.loads(run("info", "model.glb", "--json").stdout)
    assert (facts["triangles"], facts["materials"], facts["lights"], facts["origin"]) == (
        2,
        1,
        1,
        [1.5, 2, 3],
    )
    assert (facts["animations"], facts["cameras"]) == ([{"name": "a", "duration": 1.5}], ["a"])


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_names_are_plain_text(serve, options):
    serve(furnished("\x1b]0;x\x07\x9b2J\r\u202e"))
    lines = run("info", "model.glb", *options).stdout_bytes.decode().rstrip().split("\n")
    assert all(line.isprintable() for line in lines)


def test_a_huge_model_has_a_short_summary(serve):
    deep = vsg.Group([quad(name="x" * 10_000) for _ in range(300)])
    wide = vsg.Group([deep] * 20)
    for _ in range(3000):
        deep = vsg.Group([deep])
    serve(vsg.Model([deep, wide]))
    lines = run("info", "model.glb").stdout.splitlines()
    assert len(lines) < 80 and max(map(len, lines)) < 300 and "  ... and 288 more" in lines


def test_urls_and_their_options_reach_load_unchanged(serve):
    calls, url = serve(vsg.Model()), "https://tiles.invalid//a/tileset.json?v=1"
    run("info", url)
    run(
        "info",
        url,
        "--header",
        "A: b: c",
        "--header",
        "D:e",
        "--allow-origin",
        "https://x.invalid",
        "--earth-centred",
    )
    (path, plain), (_, full) = calls
    assert path == url and set(plain) == {"root", "progress"}
    given = {name: full[name] for name in full.keys() - plain.keys()}
    assert given == {
        "headers": {"A": "b: c", "D": "e"},
        "allow_origins": ["https://x.invalid"],
        "earth_centred": True,
    }


def test_amounts_of_memory():
    amounts = [BYTE_COUNT(text) for text in ("512M", "2g", "1.5GiB", "64 kB", "1000")]
    assert amounts == [2**29, 2**31, 3 * 2**29, 2**16, 1000]


def test_view_lists_its_keys():
    lines = [" ".join(line.split()) for line in run("view", "--help").stdout.splitlines()]
    assert all(f"{binding.label} {binding.meaning}" in lines for binding in BINDINGS)
