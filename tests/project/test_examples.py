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
# These take the width of their picture, and many_parts also takes the number of its parts.
EXAMPLES |= {
    name: ([128, 1000] if name == "many_parts" else [128], False, f"Wrote {name}.png")
    for name in [
        "fisheye",
        "laser_scan",
        "many_parts",
        "materials",
        "orthophoto",
        "outputs",
        "robot_arm",
        "section",
        "skinned_crowd",
        "transparency",
    ]
}
HELPER_MODULES = {"setting", "shapes", "village"}
# The pages for newcomers get no model files, and each block of text in them is what their Python prints.
# name: the example that the page tells its reader to run first
FIRST_PAGES = {
    "README.md": None,
    "tutorial.md": None,
    "guide-viewing.md": ["floor_plan.py", "--save"],
    "guide-robot-learning.md": None,
    "guide-surveying.md": ["laser_scan.py", 128],
    "from-pyrender.md": None,
}
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()
]


def test_every_example_is_listed():
    elsewhere = {"labelled_dataset", "mujoco_worlds"}  # test_learning_examples.py runs them
    assert {path.stem for path in ROOT.glob("examples/*.py")} - HELPER_MODULES == EXAMPLES.keys() | elsewhere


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


def test_each_picture_of_the_gallery_is_small_and_is_followed_by_its_example():
    shown = re.findall(
        r"\(images/gallery/(\w+)\.jpg\)\n\n.*?\(\.\./examples/(\w+)\.py\)",
        (ROOT / "docs/gallery.md").read_text(),
    )
    pictures = list(ROOT.glob("docs/images/gallery/*"))
    assert pictures and sorted(shown) == sorted((path.stem, path.stem) for path in pictures)
    for path in pictures:
        assert (ROOT / f"examples/{path.stem}.py").is_file() and path.stat().st_size <= 80_000


def test_the_home_page_lists_every_page():
    linked = re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text())
    assert {*linked, "index.md"} == {page.name for page in ROOT.glob("docs/*.md")}


def blocks_of(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


def run_page(page, folder, display):
    # Nobody is there to close a window.
    preamble = "import functools, vsgpy\nvsgpy.show = functools.partial(vsgpy.show, frames=2)\n"
    (folder / "page.py").write_text(preamble + blocks_of(page, "python"))
    return python("page.py", cwd=folder, DISPLAY=display)


@pytest.mark.parametrize("name", FIRST_PAGES)
def test_a_page_for_newcomers_prints_what_it_says(name, tmp_path, display):
    (page,) = (page for page in PAGES if page.name == name)
    if "examples/" in blocks_of(page, "python"):
        (tmp_path / "examples").symlink_to(ROOT / "examples")
    if FIRST_PAGES[name]:
        example, argument = FIRST_PAGES[name]
        succeeded(python(ROOT / "examples" / example, argument, cwd=tmp_path))
    assert succeeded(run_page(page, tmp_path, display)) == blocks_of(page, "text")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name not in FIRST_PAGES], ids=lambda page: page.name
)
def test_manual(page, tmp_path, display):
    (tmp_path / "model.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    trimesh.creation.box().export(tmp_path / "model.glb")
    result = run_page(page, tmp_path, display)
    assert result.returncode == 0 and "Validation" not in result.stderr, result.stderr
