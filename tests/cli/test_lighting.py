"""The options that light a model, through `vsgpy render`."""

from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import Image

from tests.batch.models import box
from tests.cli.running import run
from tests.lighting_inputs import product, sky
from vsgpy.io.exr import exr_bytes


@pytest.fixture(autouse=True)
def model(tmp_path, vulkan, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vsgpy.app.renderer.device_for", lambda choice: (vulkan, False))
    return product(tmp_path / "model.glb")


def arrays(*options, model="model.glb"):
    assert not run("render", model, "--size", "40x40", "-o", "out.npz", *options).stderr
    with np.load("out.npz") as file:
        return dict(file)


@pytest.mark.parametrize(("up", "expected"), [((), 0.5), (("--up", "z"), 1), (("--up", "-z"), 0)])
def test_the_environment_follows_up(up, expected):
    light = arrays("--environment", sky(Path("sky.exr"), below=0), "--direction", "0,0.1,1", *up)["linear"]
    assert light[20, 20, 0] == pytest.approx(expected, abs=0.06)


def test_the_environment_turns_and_is_shown_only_when_asked():
    pixels = np.ones((8, 16, 4), np.float32)
    pixels[:, :8, 1:3] = pixels[:, 8:, :2] = 0  # red towards -Z, and blue towards +Z
    Path("sky.exr").write_bytes(exr_bytes(pixels))
    options = "--environment", "sky.exr", "--direction", "front", "--background", "black"
    assert arrays(*options)["linear"][0, 0, :3].tolist() == [0, 0, 0]
    for degrees, color in (0, (1, 0, 0)), (180, (0, 0, 1)):
        shown = arrays(*options, "--environment-background", "--environment-rotation", degrees)
        np.testing.assert_allclose(shown["linear"][0, 0, :3], color, atol=0.01)


def test_exposure_changes_the_colour_and_not_the_light():
    plain, dim = arrays(), arrays("--exposure", 0.25)
    assert dim["color"][20, 20, 0] < 0.7 * plain["color"][20, 20, 0]
    np.testing.assert_array_equal(dim["linear"], plain["linear"])


@pytest.mark.parametrize("effect", [(), ("--ambient-occlusion",)])
def test_the_ground_adds_a_shadow_and_changes_neither_framing_nor_depth(effect):
    options, model = ("--background", "transparent", *effect), box(Path("box.ply"), (1, 1, 1))
    plain, grounded = arrays(*options, model=model), arrays(*options, "--ground", model=model)
    clear = plain["color"][..., 3] == 0
    assert (grounded["color"][clear, 3] > 20).sum() > 10 and grounded["color"][0, 0, 3] == 0
    for name in "depth", "id", "world_to_camera":
        np.testing.assert_allclose(grounded[name], plain[name], rtol=1e-5)


def test_shadows_fall_on_the_model_itself():
    corners = [
        (x * side, y, z * side)
        for side, y in ((2, 0), (0.5, 1))
        for x, z in ((-1, 1), (1, 1), (1, -1), (-1, -1))
    ]
    Path("table.obj").write_text(
        "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3 4\nf 5 6 7 8\n"
    )
    plain, shaded = (arrays(*options, model="table.obj")["linear"] for options in ((), ["--shadows"]))
    assert 10 < (shaded[..., 0] < 0.8 * plain[..., 0]).sum() < 200


def test_a_variant_is_chosen_and_an_unknown_one_is_named():
    red, _, blue, _ = arrays("--variant", "blue")["linear"][20, 20]
    assert blue > 5 * red
    message = run("render", "model.glb", "-o", "no.png", "--variant", "green", status=1).stderr
    assert all(word in message for word in ("model.glb", "'green'", "'red', 'blue'"))


def test_a_files_lights_can_keep_their_intensity(model):
    product(model, lux=100 * np.pi)
    assert arrays()["linear"][20, 20, 0] < 2
    assert arrays("--no-scale-lights")["linear"][20, 20, 0] == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("outputs", [("-o", "a.exr"), ("-o", "a.png", "--linear", "a.exr")])
def test_an_exr_holds_the_light_and_the_depth(outputs):
    lit = "--environment", sky(Path("sky.exr"), 8), "--eye", "0,0,4"
    run("render", "model.glb", "--size", "40x40", *outputs, *lit)
    channels = OpenEXR.File("a.exr", separate_channels=True).channels()
    assert channels["R"].pixels[20, 20] == pytest.approx(8, rel=0.05)
    assert channels["Z"].pixels[20, 20] == pytest.approx(4)


def test_a_picture_of_only_the_environment_is_a_warning():
    options = "--environment", sky(Path("sky.exr"), below=0), "--environment-background", "--size", "8x8"
    assert not run("render", "model.glb", "-o", "a.png", *options).stderr
    away = "--eye", "0,0,4", "--target", "0,0,9"
    assert "shows nothing" in run("render", "model.glb", "-o", "a.png", *options, *away).stderr


@pytest.mark.parametrize("command", [("render", "-o", "out.png"), ("batch", "-o", "out"), ("view",)])
@pytest.mark.parametrize(
    ("options", "status", "named"),
    [
        (("--environment", "gone.hdr"), 1, "gone.hdr"),
        (("--environment", "cut.exr"), 1, "cut.exr"),
        (("--environment", "square.png"), 1, "square.png"),
        (("--environment", "."), 1, "folder"),
        (("--exposure", "-1"), 2, "--exposure"),
        (("--exposure", "nan"), 2, "--exposure"),
        (("--exposure", "inf"), 2, "--exposure"),
        (("--environment-background",), 2, "give --environment"),
    ],
)
def test_bad_lighting_is_one_message_and_writes_nothing(command, options, status, named):
    Path("cut.exr").write_bytes(sky(Path("cut.exr")).read_bytes()[:-20])
    Image.fromarray(np.eye(16, dtype=np.uint8)).save("square.png")
    before = sorted(Path().iterdir())
    (message,) = run(*command, "model.glb", *options, status=status).stderr.split("Error: ")[1:]
    assert named in message and message.count("\n") == 1 and sorted(Path().iterdir()) == before
