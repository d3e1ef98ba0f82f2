"""Every example, and every Python block of the manual, runs."""

import re

import numpy as np
import pytest
import trimesh
from PIL import Image

from tests.programs import ROOT, python, succeeded

# name: (arguments, whether it opens a window, what it prints)
EXAMPLES = {
    "camera_flight": ([], True, "Arrived at [0. 0. 6.]"),
    "custom_shader": ([], False, "Wrote"),
    "custom_visitor": ([], False, "20 pi"),
    "demo": ([], False, "Wrote demo.png"),
    "floor_plan": ([], False, "Wrote floor_plan.png"),
    "outline_pass": ([], False, "Wrote"),
    "pipeline_by_hand": ([], False, "draw_calls=2"),
    "qt_app": ([1], True, "0 allocations left"),
    "render_to_texture": ([], False, "G7: record studio\nG8: record screen"),
    "schedule_overload": ([], False, "frame"),
    "schedule_plans": ([], False, "G0: input, particles, audio"),
    "two_windows": ([3], True, "record 0, record 1"),
}
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()
]


def test_every_example_is_listed():
    elsewhere = {"labelled_dataset", "mujoco_worlds"}  # test_learning_examples.py runs them
    assert {path.stem for path in ROOT.glob("examples/*.py")} - {"shapes"} == EXAMPLES.keys() | elsewhere


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, tmp_path, display):
    arguments, windowed, expected = EXAMPLES[name]
    result = python(
        ROOT / "examples" / f"{name}.py", *arguments, cwd=tmp_path, DISPLAY=display if windowed else None
    )
    assert expected in succeeded(result)
    for path in tmp_path.glob("*.png"):
        with Image.open(path) as picture:
            assert len(np.unique(np.asarray(picture.convert("L")))) > 20


def test_the_outline_example_draws_a_thin_line_round_its_parts(tmp_path):
    succeeded(python(ROOT / "examples/outline_pass.py", cwd=tmp_path))
    with Image.open(tmp_path / "outline_pass.png") as picture:
        colors = np.asarray(picture.convert("RGB"))
    line, background = ~colors.any(axis=2), (colors == colors[0, 0]).all(axis=2)
    parts = ~(line | background)
    assert 0.005 < line.mean() < 0.05 and parts.mean() > 0.1
    assert not (parts[:, 1:] & background[:, :-1]).any() and not (parts[1:] & background[:-1]).any()


def test_the_demo_in_a_window(tmp_path, display):
    assert succeeded(python(ROOT / "examples/demo.py", 2, cwd=tmp_path, DISPLAY=display)) == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual(page, tmp_path, display):
    (tmp_path / "model.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    trimesh.creation.box().export(tmp_path / "model.glb")
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    # Nobody is there to close a window.
    preamble = "import functools, vsgpy\nvsgpy.show = functools.partial(vsgpy.show, frames=2)\n"
    (tmp_path / "page.py").write_text(preamble + "\n".join(blocks))
    result = python("page.py", cwd=tmp_path, DISPLAY=display)
    assert result.returncode == 0 and "Validation" not in result.stderr, result.stderr
