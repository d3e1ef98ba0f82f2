"""Every public glTF sample, saved and loaded again."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.khronos import validation_errors

DATA = Path(__file__).resolve().parents[2].parent / "shared" / "data"
SAMPLES = sorted(
    path
    for folder in ("models", "materials")
    for path in (DATA / folder).rglob("*")
    if path.suffix in (".glb", ".gltf")
)
by_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each in the other of the two forms. A warning would fail it."""
    folder, paths = tmp_path_factory.mktemp("saved"), {}
    for sample in SAMPLES:
        paths[sample] = folder / f"{sample.stem}{'.glb' if sample.suffix == '.gltf' else '.gltf'}"
        vsg.save(vsg.load(sample), paths[sample])
    return paths


@pytest.fixture(scope="module")
def renderer():
    """One for all, since most of the time goes on pipelines."""
    with vsg.Renderer(96, 96) as renderer:
        yield renderer


def test_the_validator_finds_no_error(saved):
    assert len(saved) == 38
    assert validation_errors(*saved.values()) == []


@by_sample
def test_trimesh_reads_every_triangle_in_its_place(saved, sample):
    summary, theirs = vsg.summarize(model := vsg.load(sample)), trimesh.load_scene(saved[sample])
    meshes = [theirs.geometry[theirs.graph[node][1]] for node in theirs.graph.nodes_geometry]
    triangles = sum(len(getattr(mesh, "faces", ())) for mesh in meshes)
    if sample.stem == "24_gpu_instancing":  # it shows one of many instances, as it does of the sample itself
        assert triangles == len(trimesh.load_mesh(sample).faces)
        return
    assert triangles == summary.triangles
    if not model.animations:  # it applies neither skins nor morphs
        np.testing.assert_allclose(theirs.bounds, summary.bounds, atol=1e-5 * np.ptp(summary.bounds))


@by_sample
def test_it_draws_the_same_at_rest_in_each_animation_and_in_each_variant(renderer, saved, sample):
    models = first, second = vsg.load(sample), vsg.load(saved[sample])
    camera = vsg.Camera.framing(vsg.summarize(first).bounds)

    def compare():
        before, after = (renderer.render(model, camera).color.astype(int) for model in models)
        assert np.ptp(before[..., :3], axis=(0, 1)).any()
        assert np.abs(before - after).max() <= 1

    compare()
    assert (list(first.cameras), first.variants) == (list(second.cameras), second.variants)
    assert [each.name for each in first.animations] == [each.name for each in second.animations]
    for animations in zip(first.animations, second.animations, strict=True):
        for share in 0.3, 0.8:
            for animation in animations:
                animation.apply(share * animation.duration)
            compare()
        for animation in animations:
            animation.reset()
    for name in first.variants:
        first.variant = second.variant = name
        compare()
