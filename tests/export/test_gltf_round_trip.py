"""Random scenes, saved as glTF and loaded again."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.export.random_scenes import COLORS, FRACTIONS, RandomScene
from tests.khronos import validation_errors
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.material import ALL_SLOTS

pytestmark = pytest.mark.filterwarnings("ignore::vsgpy.SaveWarning")

SEEDS = [*range(40), 209]  # the last has anisotropy, and uvs only for its clearcoat
MOMENTS = 0, 0.3, 1, 1.7


class Shown(NamedTuple):
    corners: np.ndarray
    draw: vsg.VertexIndexDraw
    material: vsg.Material
    tint: np.ndarray


def shown_in(node, matrix=None, inherited=None, override=None):
    """Each instance of each draw."""
    matrix = np.eye(4) if matrix is None else matrix
    if isinstance(node, vsg.VertexIndexDraw):
        positions = node.deformation.posed_positions() if node.deformation else node.positions
        material = override or node.material or inherited or vsg.Material()
        for number, each in enumerate([matrix] if node.instances is None else matrix @ node.instances):
            tint = np.ones(4) if node.instance_colors is None else node.instance_colors[number] / 255
            yield Shown(
                (positions @ each[:3, :3].T + each[:3, 3])[node.primitives.ravel()], node, material, tint
            )
    if isinstance(node, vsg.MatrixTransform):
        matrix = matrix @ node.matrix
    if isinstance(node, vsg.StateGroup):
        inherited, override = node.material or inherited, node.override_material or override
    for child in node.children:
        if not isinstance(node, vsg.Switch) or node.is_enabled(child):
            yield from shown_in(child, matrix, inherited, override)


def paired(first, second):
    """In order, but that the reader moves skinned draws to the end."""
    before, after = (
        sorted(shown_in(model), key=lambda each: bool(each.draw.deformation and each.draw.deformation.skin))
        for model in (first, second)
    )
    return zip(before, after, strict=True)


def assert_same_places(first, second):
    for before, after in paired(first, second):
        assert after.draw.topology == before.draw.topology
        np.testing.assert_allclose(
            after.corners, before.corners, atol=1e-4 * max(1, np.abs(before.corners).max())
        )


def mapped_uvs(shown, slot):
    """None if that map does not show."""
    mapping, vertices = shown.material.uv_mapping(slot), shown.draw.vertices
    uvs = vertices.get("uvs2" if mapping.uv_set and vertices.get("uvs2") is not None else "uvs")
    if uvs is None or getattr(shown.material, slot) is None:
        return None
    return np.column_stack([uvs, np.ones(len(uvs))]) @ np.transpose(mapping.matrix)


def assert_same_looks(before, after):
    old, new = before.material, after.material
    np.testing.assert_allclose(
        *(srgb_to_linear(each.material.color[:3]) * srgb_to_linear(each.tint[:3]) for each in (before, after))
    )
    assert (new.color[3], new.double_sided) == (old.color[3], old.double_sided)
    is_clear = old.blends or (old.alpha_mode == "auto" and before.draw.vertices.has_transparency)
    assert new.alpha_mode == ("blend" if is_clear else "mask" if old.alpha_mode == "mask" else "opaque")
    assert old.alpha_mode != "mask" or new.alpha_cutoff == old.alpha_cutoff
    np.testing.assert_array_equal(after.draw.colors, before.draw.colors)
    np.testing.assert_equal(dict(after.draw.fields), dict(before.draw.fields))
    if before.draw.corners < 3 and before.draw.normals is None:
        return
    idle = set() if before.draw.uvs is not None else {"anisotropy_strength"}
    for slot in ALL_SLOTS:
        if (uvs := mapped_uvs(before, slot)) is None:
            idle.add(slot.replace("texture", "strength" if slot == "occlusion_texture" else "scale"))
        elif slot != "anisotropy_texture" or "anisotropy_strength" not in idle:
            np.testing.assert_allclose(mapped_uvs(after, slot), uvs, atol=1e-5)
            for setting in "pixels", "wrap", "filter", "min_filter", "mipmaps":
                np.testing.assert_equal(*(getattr(getattr(each, slot), setting) for each in (old, new)))
    for setting in {*FRACTIONS, *COLORS} - idle:
        assert getattr(new, setting) == pytest.approx(getattr(old, setting)), setting


def saved(scene, folder, seed):
    vsg.save(scene, path := folder / f"{seed}{'.gltf' if seed % 4 == 0 else '.glb'}")
    return path


@pytest.mark.parametrize("seed", SEEDS)
def test_a_scene_comes_back_with_the_same_shapes_looks_and_motions(seed, tmp_path):
    first = RandomScene(seed).model
    second = vsg.load(saved(first, tmp_path, seed))
    assert_same_places(first, second)
    for before, after in paired(first, second):
        assert_same_looks(before, after)
    by_name = {animation.name: animation for animation in second.animations}
    for animation in first.animations:
        for seconds in MOMENTS:
            animation.apply(seconds)
            if animation.name in by_name:  # otherwise it must move nothing that shows
                by_name[animation.name].apply(seconds)
            assert_same_places(first, second)


@pytest.mark.parametrize("seed", range(5))
def test_saving_changes_nothing_in_the_scene(seed, tmp_path):
    def state_of(model):
        return [
            (each.corners.tobytes(), each.draw.vertices.packed.tobytes(), pickle.dumps(each.material))
            for each in shown_in(model)
        ]

    model = RandomScene(seed).model
    model.up, model.color_scale = (0, 0, 1), "height"
    before = state_of(model)
    saved(model, tmp_path, seed)
    assert state_of(model) == before


def test_the_validator_and_trimesh_accept_them(tmp_path):
    scenes = [RandomScene(seed).model for seed in SEEDS]
    paths = [saved(scene, tmp_path, seed) for seed, scene in zip(SEEDS, scenes, strict=True)]
    assert validation_errors(*paths) == []
    for scene, path in zip(scenes, paths, strict=True):
        theirs = trimesh.load_scene(path)
        meshes = [theirs.geometry[theirs.graph[node][1]] for node in theirs.graph.nodes_geometry]
        assert sum(len(getattr(mesh, "faces", ())) for mesh in meshes) == vsg.summarize(scene).triangles


def test_they_draw_the_same(vulkan, tmp_path):
    with vsg.Renderer(96, 96, device=vulkan, samples=1) as renderer:
        for seed in range(4):
            first = RandomScene(seed, is_plain=True).model
            second, camera = (
                vsg.load(saved(first, tmp_path, seed)),
                vsg.Camera.framing(vsg.summarize(first).bounds),
            )
            before, after = (renderer.render(each, camera).color.astype(int) for each in (first, second))
            assert (before != before[0, 0]).any(axis=2).mean() > 0.02
            assert (np.abs(before - after).max(axis=2) > 1).mean() < 0.002
