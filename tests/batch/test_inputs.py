"""Finding models, and reading manifests and cameras. Nothing is drawn."""

import json

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.files import write
from vsgpy.batch import Settings, read_cameras, read_manifest
from vsgpy.batch.cameras import cameras_round
from vsgpy.batch.inputs import Inputs
from vsgpy.batch.model_folder import ModelFolder

FILES = "a.obj a.mtl ._a.obj B.STL sub/a.obj .git/c.obj out/d.obj city/tileset.json city/0.glb x[1]/e.ply"


@pytest.fixture
def find(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in FILES.split():
        write(tmp_path / name)

    def find(*entries):
        found = Inputs(entries, tmp_path / "out")
        return [str(model.relative_to(tmp_path)) for model in found.models], list(found.failures.values())

    return find


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["."], "B.STL a.obj city sub/a.obj x[1]/e.ply"),
        (["a.*"], "a.obj"),
        (["s*/**/*.obj"], "sub/a.obj"),
        (["x[1]/*"], "x[1]/e.ply"),
        (["x[1]/e.ply"], "x[1]/e.ply"),
        (["sub", "sub/../sub/a.obj", "s?b"], "sub/a.obj"),
    ],
)
def test_folders_and_globs_give_each_model_once(find, entries, expected):
    assert find(*entries) == (expected.split(), [])


def test_a_search_passes_over_csv_and_text_files_unless_they_are_asked_for(find, tmp_path, monkeypatch):
    for name in "scans/a.xyz", "scans/b.CSV", "scans/c.csv", "scans/d.txt", "scans/e.asc":
        write(tmp_path / name)
    assert find("scans") == find("scans/*") == (["scans/a.xyz"], [])
    assert find("scans/b.CSV") == (["scans/b.CSV"], [])
    assert find("scans/*.txt", "scans/e.asc") == (["scans/d.txt", "scans/e.asc"], [])
    assert find("s*/c*.csv") == (["scans/c.csv"], [])
    monkeypatch.setitem(vsg.io.loader._readers, ".csv", print)
    assert find("scans") == (["scans/a.xyz", "scans/b.CSV", "scans/c.csv"], [])


def test_an_entry_with_no_model_is_a_failure(find):
    models, (absent, unmatched) = find("gone.obj", "*.gltf", "a.obj")
    assert models == ["a.obj"] and absent.startswith("gone.obj: there is no such file")
    assert unmatched.startswith("*.gltf: it holds or matches no model")


def test_a_manifest_is_relative_to_itself(find, tmp_path):
    manifest = write(
        tmp_path / "sub/list.txt", f"\ufeff# models\r\na.obj\r\n\r\n../*.STL\n{tmp_path}/a.obj\n"
    )
    assert find(*read_manifest(manifest)) == (["sub/a.obj", "B.STL", "a.obj"], [])
    for bad in write(tmp_path / "empty", "# none"), write(tmp_path / "binary", b"a\0"), tmp_path / "absent":
        with pytest.raises(vsg.LoadError, match=bad.name):
            read_manifest(bad)


def test_folder_names_differ_and_are_usable(tmp_path):
    names = [
        "a/m.obj",
        "b/m.obj",
        "a/M.obj",
        "a/m?.obj",
        "a/m*.obj",
        "a/.m.obj",
        "a/\udcff.obj",
        "模" * 80 + ".obj",
    ]
    folders = [ModelFolder(tmp_path / name, tmp_path).path for name in names]
    for folder in folders:
        folder.mkdir()
    assert len({folder.name.lower() for folder in tmp_path.glob("[!.]*")}) == len(names)


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1)])
def test_views_are_even_round_the_up_axis_and_see_it_all(up):
    mesh = trimesh.creation.box((1, 2, 9)).apply_translation((5, 6, 7))
    cameras = cameras_round(mesh.bounds, up, 6, 40, 2)
    offsets = np.array([camera.eye for camera in cameras]) - (5, 6, 7)
    np.testing.assert_allclose(offsets @ up, np.linalg.norm(offsets[0]) * np.sin(np.radians(40)))
    steps = np.linalg.norm(offsets - np.roll(offsets, 1, axis=0), axis=1)
    np.testing.assert_allclose(steps, np.linalg.norm(offsets, axis=1) * np.cos(np.radians(40)))
    reach = np.abs(
        np.array([camera.project(mesh.vertices, (200, 100)) for camera in cameras]) / (100, 50) - 1
    )
    assert 0.9 < reach.max() < 1


def test_three_kinds_of_camera(tmp_path):
    K, pose, aim = (
        [[9, 0, 3], [0, 8, 4], [0, 0, 1]],
        vsg.translate((1, 2, 3)),
        {"eye": [0, 0, 5], "target": [0, 0, 0]},
    )
    entries = [{"K": K, "world_to_camera": pose.tolist()}, aim | {"fov_y": 20}, aim | {"height": 3, "far": 9}]
    opencv, perspective, flat = read_cameras(write(tmp_path / "cameras.json", json.dumps(entries)))
    assert opencv.K.tolist() == K and np.array_equal(opencv.world_to_camera, pose)
    assert (perspective.fov_y, flat.height, flat.far) == (20, 3, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[", "Expecting"),
        ("[]", "one or more"),
        (
            '[{"eye": [0, 0, 1], "target": [0, 0, 0]}, {"eye": [0, 0, 1], "target": [0, 0, 1]}]',
            "camera 1: eye",
        ),
        ('[{"eye": [0, 0, 1], "target": [0, 0, 0], "fov": 3}]', "'fov'"),
        ('[{"K": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}]', "world_to_camera"),
    ],
)
def test_a_bad_camera_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(vsg.LoadError, match=f"cameras.json: .*{cause}"):
        read_cameras(write(tmp_path / "cameras.json", text))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("views", 0),
        ("views", []),
        ("outputs", ["colour"]),
        ("background", (255, 0, 0)),
        ("elevation", 90),
        ("format", "jpg"),
        ("depth_scale", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Settings(**{name: value})


def test_only_settings_that_have_an_effect_are_compared():
    def recorded(x, **more):
        return Settings([vsg.Camera.look_at((x, 0, 5), (0, 0, 0))], **more).as_json

    assert recorded(0) == recorded(0, elevation=3, depth_scale=7) != recorded(1e-9)
    assert recorded(0) != recorded(0, background=(1, 1, 1))
