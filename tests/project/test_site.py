"""The API reference is complete, and the site's own code works. `scripts/docs` checks the pages themselves."""

import importlib
import pkgutil
import re
import runpy
import shutil

import griffe
import pytest

from tests.programs import ROOT, python

PACKAGES = ["", ".batch", ".gpu.mock", ".io", ".ortho", ".qt", ".schedule", ".ui.notebook"]


def reference_entries():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/reference/*.md"))
    return re.findall(r"^::: (\S+)$", pages, re.M)


@pytest.mark.parametrize("package", [f"vsgpy{name}" for name in PACKAGES])
def test_the_reference_has_every_public_name(package):
    shown = [pkgutil.resolve_name(name) for name in reference_entries()]
    module = importlib.import_module(package)
    missing = [name for name in module.__all__ if not any(getattr(module, name) is each for each in shown)]
    assert not missing, f"add a line '::: {package}.{missing[0]}' to a page in docs/reference"


def test_what_the_reference_shows_is_described():
    extensions = griffe.load_extensions("dataclasses", str(ROOT / "scripts/site/docstrings.py"))
    modules = griffe.load("vsgpy", search_paths=[ROOT], extensions=extensions).modules_collection
    entries = [modules[name] for name in reference_entries()]
    methods = [
        each for cls in entries if cls.is_class for name, each in cls.members.items() if name[0] != "_"
    ]
    missing = []
    for each in entries + methods:
        text = each.docstring.value if each.docstring else ""
        # A class's text ends with a list of its attributes, which is no description of the class.
        if not text or text.startswith(("- ", "**", "It can be used in a `with`")):
            missing.append(each.canonical_path)
        properties = re.findall(r"^- \*\*`(\w+)`\*\* \(.*read-only\)$", text, re.M)
        missing += [f"{each.canonical_path}.{name}" for name in properties]
    assert methods and not missing


def test_arguments_become_a_list_and_prose_stays_prose():
    as_markdown = runpy.run_path(str(ROOT / "scripts/site/docstrings.py"))["as_markdown"]
    prose = "Every level is\nwanted: that suits an index.\n\n"
    assert as_markdown(prose + "near, far: along the\n    view: see docs/outputs.md\nK: a lens") == (
        prose
        + "- **`near`**, **`far`**: along the\n    view: see [outputs.md](../outputs.md)\n- **`K`**: a lens"
    )


@pytest.fixture
def build(tmp_path):
    """Builds a site with the project's settings and this one page."""
    shutil.copytree(ROOT / "scripts/site", tmp_path / "scripts/site")
    (tmp_path / "mkdocs.yml").write_text(f"INHERIT: {ROOT / 'mkdocs.yml'}\nwatch: []\nnav: [index.md]\n")
    (tmp_path / "docs").mkdir()

    def build(page):
        (tmp_path / "docs/index.md").write_text(page)
        return python("-m", "mkdocs", "build", "--strict", cwd=tmp_path, PYTHONPATH=ROOT)

    return build


def test_a_page_with_links_out_of_docs_and_a_class(build, tmp_path):
    (tmp_path / "NOTES.md").write_text("# Notes\n\n[home](docs/index.md#home) and [all](examples)")
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/first.py").write_text("# [no link](nowhere.md)")
    result = build(
        "# Home\n\n[a](../NOTES.md#notes) `[b](none.md)`\n\n::: vsgpy.SpotLight\n::: vsgpy.Texture\n"
    )
    assert result.returncode == 0, result.stderr

    home, notes, example = (
        (tmp_path / f"site/{name}.html").read_text()
        for name in ("index", "repository/NOTES", "repository/examples/first.py")
    )
    assert 'href="repository/NOTES.html#notes">a<' in home and "[b](none.md)" in home
    assert 'href="../index.html#home">home<' in notes and 'href="examples/index.html">all<' in notes
    assert "# [no link](nowhere.md)" in example
    assert "<code>inner_angle</code>" in home and "Setting" not in home
    assert 'id="vsgpy.Texture.update"' in home and "drop_host_copy" not in home
    assert not re.search(r'<(link|script|img)[^>]*(href|src)="(https?:)?//', home)


def test_what_is_broken_fails_the_build(build, tmp_path):
    (tmp_path / "NOTES.md").write_text("# Notes")
    (tmp_path / "docs/forgotten.md").write_text("# Forgotten")
    result = build('[a](../gone.py) [b](../NOTES.md#nowhere) <img alt="" src="lost.png">')
    warnings = "".join(re.findall(r"WARNING.*(?:\n  - .*)*", result.stderr))
    assert result.returncode == 1
    assert all(name in warnings for name in ("gone.py", "#nowhere", "lost.png", "forgotten.md"))
