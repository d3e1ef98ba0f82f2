"""Pictures of public sample files. The Khronos test models draw their own pass marks, which these look for."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.io.inspection import draws_of
from tests.raycast import agreement
from vsgpy.scene.viewpoints import SIDES, framing, side_direction

MODELS = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "models"
NAMES = sorted(json.loads((MODELS / "expected.json").read_text()))
UP = (0, 1, 0)
ENVIRONMENTS = "studio_small_03_1k.hdr", "venice_sunset_1k.hdr"
# A model, and settings that take one layer or map from it.
LAYERS = [
    ("AnisotropyBarnLamp/AnisotropyBarnLamp.gltf", {"anisotropy_texture": None}),
    ("AnisotropyStrengthTest.glb", {"anisotropy_strength": 0}),
    ("AttenuationTest.glb", {"attenuation_color": (1, 1, 1)}),
    ("ClearCoatTest.glb", {"clearcoat": 0}),
    ("GlassVaseFlowers.glb", {"transmission": 0}),
    ("IridescenceSuzanne.glb", {"iridescence": 0}),
    ("SheenCloth/SheenCloth.gltf", {"sheen_color": (0, 0, 0)}),
    ("SpecularTest.glb", {"specular": 1, "specular_texture": None}),
    ("TransmissionRoughnessTest.glb", {"ior": 1.5}),
]


class Picture:
    """An orthographic view of a model, from which patches are cut by world x and y."""

    def __init__(self, device, name, size=(600, 600), direction=(0, 0, 1)):
        model = vsg.load(MODELS / "gltf" / name)
        camera = framing(vsg.summarize(model).bounds, direction, UP, size[0] / size[1], orthographic=True)
        with vsg.Renderer(*size, device=device) as renderer:
            self.frame = renderer.render(model, camera)

    def patch(self, x, y, half_width, half_height=None):
        """(3, h, w): red, green and blue."""
        half_height = half_height or half_width
        camera, size = self.frame.camera, self.frame.size
        reach = np.rint(np.array([half_width, half_height]) * size[1] / camera.height).astype(int)
        middle = np.rint(camera.project((x, y, 0), size)).astype(int)
        (left, top), (right, bottom) = middle - reach, middle + reach + 1
        return self.frame.color[top:bottom, left:right, :3].astype(int).transpose(2, 0, 1)


def share_of(channel, patch):
    """How much of a patch is strongly that primary: 0 for red, 1 for green, 2 for blue."""
    return (patch[channel] > np.delete(patch, channel, axis=0).max(axis=0) + 60).mean()


def is_tick(patch):
    """Green strokes and no red, with the long stroke at the upper right."""
    half = patch.shape[1] // 2
    upper_left, upper_right = share_of(1, patch[:, :half, :half]), share_of(1, patch[:, :half, half:])
    return 0.1 < share_of(1, patch) < 0.4 and share_of(0, patch) == 0 and upper_right > 1.5 * upper_left


def test_all_the_samples_are_here():
    assert len(NAMES) == 47


@pytest.mark.parametrize("name", NAMES)
def test_it_draws_something(vulkan, name):
    with vsg.Renderer(128, 128, background=(0, 0, 0, 0), device=vulkan) as renderer:
        frame = renderer.render(vsg.load(MODELS / name), outputs=("color", "depth"))
    assert (frame.color[..., :3].max(axis=2) > 40).sum() > 10 and (frame.depth > 0).sum() > 10


def test_alpha_blend_mode_test(vulkan):
    picture = Picture(vulkan, "AlphaBlendModeTest.glb", (1200, 400))

    def stripes(x, alpha):
        """How blue the stripes are at a mark of a panel's scale. The marble behind is never blue."""
        red, _, blue = picture.patch(x, 1.867 - 1.592 * alpha, 0.3, 0.015)
        return (blue - red).max()

    assert min(stripes(-2.87, alpha) for alpha in (0.05, 0.5, 0.95)) > 100
    fading = [stripes(-1.37, alpha) for alpha in (0.05, 0.35, 0.65, 0.95)]
    assert fading[0] < 10 and np.diff(fading).min() > 15
    for x, cutoff in (0.13, 0.25), (1.63, 0.5), (3.13, 0.75):
        assert stripes(x, cutoff - 0.04) < 10 and stripes(x, cutoff + 0.04) > 100
        assert share_of(1, picture.patch(x + 0.44, 1.867 - 1.592 * cutoff, 0.04)) > 0.2  # the green arrow
    for x in -2.61, -1.10:
        mark = picture.patch(x, 0, 0.1, 0.06)
        assert share_of(1, mark) > 0.03 and share_of(0, mark) == 0


def test_negative_scale_test(vulkan):
    picture = Picture(vulkan, "NegativeScaleTest.glb")
    assert all(is_tick(picture.patch(x, y, 0.4)) for x in (0, 1.9, 3.82) for y in (2.68, 1.52))
    for y in -1, -2.25, -3.5:  # each mirrored sphere is lit as its twin is, and from above
        plain, mirrored = picture.patch(1, y, 0.33), picture.patch(3, y, 0.33)
        assert np.abs(plain - mirrored).mean() < 8
        assert mirrored[:, :10].mean() > mirrored[:, -10:].mean()


@pytest.mark.parametrize("name", ["TextureSettingsTest.glb", "TextureSettingsTest_quantized.glb"])
def test_texture_settings_test(vulkan, name):
    picture = Picture(vulkan, name)
    for row in range(8):
        mark = picture.patch(0.454, 2.546 - 1.035 * row, 0.38)
        assert share_of(1, mark) == 1 if row in (2, 3) else is_tick(mark), row


def test_vertex_color_test(vulkan):
    picture = Picture(vulkan, "VertexColorTest.glb")
    for channel, x in enumerate((-0.547, 0, 0.59)):
        test, sample = picture.patch(x, 0.34, 0.2), picture.patch(x, -0.528, 0.2)
        assert share_of(channel, test) == pytest.approx(share_of(channel, sample), abs=0.03)
        assert share_of(channel, test) > 0.15
        assert np.delete(test, channel, axis=0).max() < 60  # a cross would show in the other channels


@pytest.mark.parametrize("side", SIDES)
def test_orientation_test(vulkan, side):
    model, direction = vsg.load(MODELS / "gltf/OrientationTest.glb"), side_direction(side, UP)
    camera = framing(vsg.summarize(model).bounds, direction, UP, 1, orthographic=True)
    with vsg.Renderer(400, 400, device=vulkan) as renderer:
        frame = renderer.render(model, camera, ("color", "id"))
    axis, positive = np.abs(direction).argmax(), direction.sum() > 0
    nodes, suffix = {node.name: node for node in model.children}, "XYZ"[axis] + "21"[int(positive)]
    masks = [frame.mask(nodes[kind + suffix]) for kind in ("Arrow", "Target")]
    arrow, target = (np.argwhere(mask) - 199.5 for mask in masks)
    tip = arrow[np.linalg.norm(arrow, axis=1).argmax()]
    assert np.linalg.norm(target - tip, axis=1).min() < 6
    for mask in masks:  # red, green or blue on the positive side, and its complement on the other
        color = np.median(frame.color[mask][:, :3], axis=0)
        assert (color > 90).tolist() == [(channel == axis) == positive for channel in range(3)]


@pytest.mark.parametrize("name", ["Fox/Fox.gltf", "Fox_meshopt.glb"])
def test_the_fox_walks(vulkan, name):
    fox = vsg.load(MODELS / "gltf" / name)
    walk, camera = fox.animations[1], vsg.Camera.orthographic((300, 40, -10), (0, 40, -10), UP, 100)

    def poses():
        for share in 0, 0.25, 0.5, 0.75, 1:
            walk.apply(share * walk.duration)
            yield camera

    with vsg.Renderer(200, 100, background=(0, 0, 0, 0), device=vulkan) as renderer:
        shapes = np.array([frame.color[..., 3] > 127 for frame in renderer.render_many(fox, poses())])

    def change(first, second):
        return (first ^ second).sum() / (first | second).sum()

    bodies, legs = shapes[:, 25:55, 50:130], shapes[:, 70:]
    assert change(shapes[0], shapes[-1]) < 0.02
    for step in range(4):
        assert change(*legs[step : step + 2]) > 0.4 and change(*bodies[step : step + 2]) < 0.15
        assert 87 <= np.flatnonzero(shapes[step].any(axis=1))[-1] <= 92  # a foot is on the ground


@pytest.mark.parametrize(("name", "axis"), [("stl/arm.STL", 2), ("ply/test_pos_color.ply", 0)])
def test_depth_and_ids_agree_with_a_ray_cast(vulkan, name, axis):
    """Each library reads the file itself. Two copies overlap, so that one hides part of the other."""
    model, mesh = vsg.load(MODELS / name), trimesh.load_mesh(MODELS / name)
    places = [np.eye(4), vsg.translate(0.4 * mesh.extents)]
    meshes = [mesh.copy().apply_transform(matrix) for matrix in places]
    nodes = [vsg.MatrixTransform(matrix, [model]) for matrix in places]
    # Near an axis, since trimesh tests every triangle in the box round a ray, and keeps them all in memory.
    camera = framing(vsg.summarize(vsg.Group(nodes)).bounds, np.eye(3)[axis] + 0.02, UP, 1, fov_y=15)
    with vsg.Renderer(96, 96, device=vulkan) as renderer:
        assert agreement(renderer, meshes, nodes, camera) > 0.995


@pytest.fixture(scope="module")
def environments():
    return [vsg.EnvironmentLight(MODELS.parent / "environments" / name) for name in ENVIRONMENTS]


@pytest.mark.parametrize(("name", "without"), LAYERS, ids=[Path(name).stem for name, _ in LAYERS])
def test_a_layer_shows_under_each_environment_and_only_where_it_is(vulkan, environments, name, without):
    model, sky = vsg.load(MODELS.parent / "materials" / name), vsg.Switch(environments)
    scene, camera = vsg.Group([model, sky]), vsg.Camera.framing(model, direction=(0, 0.1, 1))

    def frames(renderer):
        for environment in environments:
            sky.select(environment)
            yield renderer.render(scene, camera, ("linear", "id"))

    with vsg.Renderer(200, 200, samples=1, device=vulkan) as renderer:
        layered, edited = list(frames(renderer)), np.zeros((200, 200), bool)
        for draw in [draw for draw in draws_of(model) if differs(draw.material, without)]:
            edited |= layered[0].mask(draw)
            for setting, value in without.items():
                setattr(draw.material, setting, value)
        plain = list(frames(renderer))
    for first, second in zip(layered, plain, strict=True):
        changed = (np.abs(first.linear - second.linear) > 0.1 * second.linear + 1e-3).any(axis=2)
        assert changed[edited].mean() > 0.3 and changed[~edited].mean() < 0.002


def differs(material, settings):
    plain = vsg.Material(**settings)
    return any(getattr(material, name) != getattr(plain, name) for name in settings)
