"""A batch's environment and other lighting: what it draws, and what makes it draw again."""

from dataclasses import replace

import numpy as np
import OpenEXR
import pytest

import vsgpy as vsg
from tests.batch.models import SMALL, box, contents, json_of, run, views_in
from tests.cli.running import run as command
from tests.lighting_inputs import product, sky
from vsgpy.batch import Settings, render_batch
from vsgpy.compile.stores import textures
from vsgpy.io import panoramas

pytestmark = pytest.mark.usefixtures("no_cluster")

CAMERA = vsg.Camera.look_at((0, 0, 4), (0, 0, 0))


def light_in(folder):
    return [
        OpenEXR.File(str(folder / "0000.linear.exr")).channels()["RGBA"].pixels[8, 8, channel]
        for channel in range(3)
    ]


def test_an_edited_environment_is_drawn_again_and_a_moved_one_is_not(tmp_path):
    model, path = product(tmp_path / "models/a.glb"), sky(tmp_path / "sky.exr", 2)
    settings = Settings([CAMERA] * 2, (16, 16), ["linear"], environment=path)
    folder = run(tmp_path, settings).folders[model]
    assert light_in(folder)[0] == pytest.approx(2, rel=0.05) and not run(tmp_path, settings).rendered
    sky(path, 4)
    assert run(tmp_path, settings).rendered == [model] and light_in(folder)[0] == pytest.approx(4, rel=0.05)
    moved, views = replace(settings, environment=path.rename(tmp_path / "moved.exr")), views_in(folder)
    assert not run(tmp_path, moved).rendered
    (folder / "0001.linear.exr").unlink()
    assert run(tmp_path, moved).rendered == [model] and views_in(folder) == views
    with pytest.raises(vsg.Error, match=r"\(environment: \S+moved.exr before, \S+other.exr now\)"):
        run(tmp_path, replace(settings, environment=sky(tmp_path / "other.exr", 1)))


@pytest.mark.parametrize(
    ("change", "there", "back"),
    [
        ({"exposure": 2}, "exposure: 1 before, 2 now", "exposure: 2 before, 1 now"),
        ({"shadows": True}, "shadows: off before, on now", "shadows: on before, off now"),
        ({"ambient_occlusion": True}, "ambient_occlusion: off", "ambient_occlusion: on"),
        ({"ground": True}, "ground: off", "ground: on"),
        ({"variant": "red"}, "variant: none before, red now", "variant: red before, none now"),
        ({"scale_lights": False}, "scale_lights: on", "scale_lights: off"),
    ],
)
def test_other_lighting_is_refused_both_ways(tmp_path, change, there, back):
    model, changed = product(tmp_path / "models/a.glb"), replace(SMALL, **change)
    run(tmp_path)
    before = contents(tmp_path / "out")
    with pytest.raises(vsg.Error, match=there):
        run(tmp_path, changed)
    assert contents(tmp_path / "out") == before
    assert run(tmp_path, changed, replace=True).rendered == [model] and not run(tmp_path, changed).rendered
    with pytest.raises(vsg.Error, match=back):
        run(tmp_path)


def test_lighting_redoes_nothing_that_it_cannot_change(tmp_path):
    box(tmp_path / "models/a.ply")
    depth = replace(SMALL, outputs=["depth"])
    run(tmp_path, depth)
    lit = replace(depth, environment=sky(tmp_path / "sky.exr"), shadows=True, exposure=3)
    assert not run(tmp_path, lit).rendered


def test_a_worker_decodes_and_prefilters_the_environment_once(tmp_path, monkeypatch):
    calls = []
    for module, name in (panoramas, "read_panorama"), (textures, "prefilter"):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *given, name=name, real=real: calls.append(name) or real(*given)
        )
    for name in "abc":
        box(tmp_path / f"models/{name}.ply")
    assert len(run(tmp_path, replace(SMALL, environment=sky(tmp_path / "sky.exr"))).rendered) == 3
    assert calls == ["read_panorama", "read_panorama", "prefilter"]  # the first is the caller's check


def test_an_environment_that_changes_as_the_batch_starts_is_not_recorded_as_the_old_one(tmp_path):
    box(tmp_path / "models/a.ply")
    settings = replace(SMALL, environment=sky(tmp_path / "sky.exr"))
    with pytest.raises(vsg.Error, match=r"sky\.exr: it has changed"):
        run(tmp_path, settings, progress=lambda done, total: sky(settings.environment, 2))
    assert not views_in(tmp_path / "out")


def test_the_command_draws_what_render_does(tmp_path, vulkan, monkeypatch):
    monkeypatch.setattr("vsgpy.app.renderer.device_for", lambda choice: (vulkan, False))
    model, cameras = product(tmp_path / "a.glb", lux=5), tmp_path / "cameras.json"
    cameras.write_text('[{"eye": [3, 3, 5], "target": [0, 0, 0], "fov_y": 50}]')
    options = [
        "--environment",
        sky(tmp_path / "sky.exr", below=0.1),
        "--environment-background",
        "--size",
        "32x32",
    ]
    options += [
        "--exposure",
        0.5,
        "--shadows",
        "--ambient-occlusion",
        "--ground",
        "--variant",
        "red",
        "--no-scale-lights",
    ]
    command("render", model, "-o", tmp_path / "one.npz", "--eye", "3,3,5", "--fov", 50, *options)
    command(
        "batch",
        model,
        "-o",
        tmp_path / "out",
        "--cameras",
        cameras,
        "--format",
        "npz",
        "--outputs",
        "color,linear",
        *options,
    )
    with np.load(tmp_path / "one.npz") as one, np.load(*tmp_path.glob("out/*/0000.npz")) as other:
        for name in "color", "linear":
            np.testing.assert_array_equal(other[name], one[name])


def test_a_model_without_the_variant_fails_alone(tmp_path):
    having, lacking = product(tmp_path / "a.glb"), box(tmp_path / "b.ply")
    report = render_batch([having, lacking], tmp_path / "out", replace(SMALL, variant="blue"))
    assert report.rendered == [having] and "no variant named 'blue'" in report.failures[lacking]
    assert json_of(report.folders[having] / "record.json")["settings"]["variant"] == "blue"


@pytest.mark.parametrize("exposure", [-1, np.nan, np.inf])
def test_settings_refuse_a_bad_exposure(exposure):
    with pytest.raises(ValueError, match="exposure"):
        Settings(exposure=exposure)
