import json

import numpy as np
import pytest
from PIL import Image

from tests.programs import ROOT, python, succeeded, vsgpy, without_loader


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "square.obj"
    path.write_text("v 0 0 0 1 0 0\nv 2 0 0 1 0 0\nv 2 1 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3 4\n")
    return path


def failed(result):
    """The one line that a failure prints."""
    assert result.returncode == 1, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def test_a_full_disk_is_one_line(model):
    program = "import sys; from vsgpy.cli import main; sys.stdout = open('/dev/full', 'w'); main()"
    assert "No space left" in failed(python("-c", program, "info", model))


def test_importing_the_package_loads_no_library_but_numpy():
    modules = succeeded(python("-c", "import sys, vsgpy; print(*sys.modules)")).split()
    assert "numpy" in modules and not {"click", "PIL", "httpx", "dask", "glfw", "vulkan"} & set(modules)
    assert "vsgpy.record.views" not in modules  # only render_views needs it


def test_rendering_a_plain_model_loads_nothing_that_it_does_not_use(model, tmp_path):
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import vsgpy.__main__"
    modules = set(succeeded(python("-c", program, "render", model, "-o", tmp_path / "out.png")).split())
    assert "vsgpy.cli.render" in modules
    assert (
        not {
            "hashlib",
            "httpx",
            "numpy.ma",
            "pyproj",
            "vsgpy.batch",
            "vsgpy.ui",
            "vsgpy.io.geo",
            "vsgpy.io.tiles",
        }
        & modules
    )


def test_render_writes_the_picture(model, tmp_path):
    succeeded(vsgpy("render", model, "-o", tmp_path / "out.png", "--size", "60x40"))
    with Image.open(tmp_path / "out.png") as picture:
        pixels = np.asarray(picture).astype(int)
    assert pixels.shape == (40, 60, 4) and pixels[20, 30, 0] > pixels[20, 30, 1] + 100


def test_info_needs_no_loader(model, tmp_path):
    facts = json.loads(succeeded(vsgpy("info", model, "--json", **without_loader(tmp_path))))
    assert [facts[key] for key in ("triangles", "lines", "points")] == [2, 0, 0]
    assert (facts["bounds_min"], facts["bounds_max"]) == ([0, 0, 0], [2, 1, 0])
    assert "2 1 0" in succeeded(vsgpy("info", model))


def test_the_compile_tests_need_no_loader(tmp_path):
    tests = ROOT / "tests/compile/test_rules.py"
    assert " passed" in succeeded(python("-m", "pytest", "-q", tests, cwd=ROOT, **without_loader(tmp_path)))


def test_view_draws_its_frames_and_prints_plan_and_profile(model, display):
    result = vsgpy(
        "view", model, model, "--frames", 3, "--size", "64x64", "--plan", "--profile", 99, DISPLAY=display
    )
    assert result.returncode == 0 and ": events" in result.stdout and "compile subgraph" in result.stderr


def test_doctor_reports_on_the_window(display):
    assert "Window      can open" in succeeded(vsgpy("doctor", DISPLAY=display))
    report = succeeded(vsgpy("doctor"))
    assert "Rendering   works" in report and "cannot open: no display" in report and "GiB" in report


@pytest.mark.parametrize("command", ["info", "render", "view"])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.obj", None, "no such file"),
        ("model.max", "1", ".stl"),
        ("bad.obj", "v 0 0 0\nf 1 2 3\n", "line 2"),
    ],
)
def test_a_bad_file_is_one_message(tmp_path, display, command, name, content, cause):
    if content:
        (tmp_path / name).write_text(content)
    output = ["-o", tmp_path / "out.png"] if command == "render" else []
    message = failed(vsgpy(command, tmp_path / name, *output, DISPLAY=display))
    assert name in message and cause in message.lower() and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("command", ["render", "view", "doctor"])
def test_a_machine_that_lacks_something_is_told_what_to_install(model, tmp_path, display, command):
    arguments = {"render": [model, "-o", tmp_path / "out.png"], "view": [model], "doctor": []}[command]
    assert "libvulkan1" in failed(vsgpy(command, *arguments, DISPLAY=display, **without_loader(tmp_path)))
    no_driver = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), tmp_path / "none.json")
    assert "mesa-vulkan-drivers" in failed(vsgpy(command, *arguments, DISPLAY=display, **no_driver))
    assert "no device matches" in failed(vsgpy(command, *arguments, "--device", "abacus", DISPLAY=display))


def test_view_refuses_a_sample_count_that_the_device_lacks(model, display):
    assert "samples must be" in failed(vsgpy("view", model, "--samples", 16, DISPLAY=display))


def test_no_display_points_to_render(model):
    assert "vsgpy render" in failed(vsgpy("view", model))


def test_a_picture_that_cannot_be_written(model, tmp_path):
    assert "cannot write" in failed(vsgpy("render", model, "-o", tmp_path / "no folder" / "out.png"))


def test_a_missing_texture_is_one_warning(model):
    model.write_text("mtllib lost.mtl\nusemtl a\n" + model.read_text())
    result = vsgpy("info", model)
    assert result.returncode == 0 and result.stderr.startswith("Warning: ") and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "arguments", [["render", "a.obj"], ["view", "a.obj", "--size", "0x5"], ["view"], ["paint"]]
)
def test_wrong_usage_is_status_2(arguments):
    assert vsgpy(*arguments).returncode == 2
