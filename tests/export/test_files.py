"""A save replaces its own files, only those, and only when it is complete."""

import os
import signal
from pathlib import Path

import pytest

import vsgpy as vsg
from tests.export.saving import FORMATS, again, checks, draws_of, save, textured
from tests.files import contents
from tests.programs import python
from tests.project.test_saving import full_disk

WITH_COMPANIONS = [".gltf", ".obj", ".ply"]


def picture_of(path):
    return draws_of(vsg.load(path))[0].material.texture.pixels[..., :3]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_or_a_cancel_leaves_the_old_files(tmp_path, suffix):
    def cancel(fraction):
        raise KeyboardInterrupt

    save(textured(), path := tmp_path / f"a{suffix}")
    before = contents(tmp_path)
    with pytest.raises(OSError, match=rf"File too large.*a\{suffix}"), full_disk():
        save(textured("other", 1), path)
    with pytest.raises(KeyboardInterrupt):
        save(textured("other", 1), path, progress=cancel)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", [1, 2])
def test_ctrl_c_just_after_a_companion_has_moved_puts_it_back(tmp_path, monkeypatch, moves):
    save(textured(), tmp_path / "a.obj")
    before, rename, done = contents(tmp_path), os.replace, []

    def interrupted(source, target):
        rename(source, target)
        done.append(target)
        if len(done) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(textured(seed=1, roughness=1), tmp_path / "a.obj")
    assert contents(tmp_path) == before


def test_being_terminated_leaves_nothing(tmp_path):
    code = (
        "import signal, vsgpy; vsgpy.save(vsgpy.box(), 'a.obj', progress=lambda _: signal.raise_signal(15))"
    )
    assert python("-c", code, cwd=tmp_path).returncode == -signal.SIGTERM and not contents(tmp_path)


@pytest.mark.parametrize("suffix", WITH_COMPANIONS)
@pytest.mark.parametrize("stem", ["a", "nul", "my café\n.v2", "é" * 120])
def test_saving_again_does_not_pile_up_files(tmp_path, suffix, stem):
    save(textured(), path := tmp_path / f"{stem}{suffix}")
    names = set(contents(tmp_path))
    save(vsg.load(path), path)
    assert set(contents(tmp_path)) == names
    save(textured("stone", 1), path)
    assert len(contents(tmp_path)) == len(names) and (picture_of(path) == checks(seed=1)).all()
    assert not any(name.startswith("nul.") for name in contents(tmp_path) if name != path.name)


def test_files_of_one_stem_keep_out_of_each_others_way(tmp_path):
    for _ in range(2):
        for seed, suffix in enumerate(WITH_COMPANIONS):
            save(textured(seed=seed), tmp_path / f"a{suffix}")
    for seed, suffix in enumerate(WITH_COMPANIONS):
        assert (picture_of(tmp_path / f"a{suffix}") == checks(seed=seed)).all()


@pytest.mark.parametrize("suffix", WITH_COMPANIONS)
def test_the_companions_of_a_renamed_model_are_left_to_it(tmp_path, suffix):
    save(textured(), path := tmp_path / f"a{suffix}")
    kept = path.rename(tmp_path / f"kept{suffix}")
    for seed in 1, 2:
        save(textured(seed=seed), path)
    assert (picture_of(kept) == checks()).all() and (picture_of(path) == checks(seed=2)).all()


def test_another_programs_files_are_never_replaced(tmp_path):
    save(textured(), path := tmp_path / "a.obj")
    path.write_text(path.read_text().replace("vsgpy", "another program"))
    theirs = {name: data for name, data in contents(tmp_path).items() if name != "a.obj"}
    for seed in 1, 2:
        save(textured(seed=seed), path)
    assert theirs.items() <= contents(tmp_path).items() and len(contents(tmp_path)) == 5


def test_a_picture_that_a_user_added_to_the_library_stays(tmp_path):
    save(textured(), path := tmp_path / "a.obj")
    (tmp_path / "a-obj-wood.png").rename(tmp_path / "mine.png")
    (library := tmp_path / "a.mtl").write_text(library.read_text().replace("a-obj-wood", "mine"))
    again(vsg.load(path), path)
    assert (tmp_path / "mine.png").exists()


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("a.fbx", ValueError, r"must end in one of \.glb"),
        ("nowhere/a.ply", FileNotFoundError, r"nowhere/a\.ply"),
        ("folder.obj", IsADirectoryError, "it is a folder"),
    ],
)
def test_a_bad_target_is_named(tmp_path, name, error, words):
    (tmp_path / "folder.obj").mkdir()
    with pytest.raises(error, match=words):
        vsg.save(vsg.box(), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.obj"]


@pytest.mark.parametrize(
    "options",
    [
        {"box": [1, 2, 3]},
        {"box": [0, 0, 1, float("nan")]},
        {"box": [0, 0, 1, 1], "map_box": [0, 0, 1, 1]},
        {"map_box": [0, 0, 1, 1]},
        {"box": [5, 5, 6, 6]},
        {"resolution": 0},
        {"origin": "middle"},
        {"memory_budget": -1},
    ],
)
def test_wrong_arguments_write_nothing(tmp_path, options):
    with pytest.raises(ValueError, match="|".join(options).replace("map_", "")):
        vsg.save(vsg.box(), tmp_path / "a.glb", **options)
    assert not contents(tmp_path)


def test_swapped_arguments_are_explained():
    with pytest.raises(TypeError, match="a node and then a path"):
        vsg.save(Path("a.glb"), vsg.box())
