"""glTF's material model and lights, against the formulas."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import (
    BLACK,
    BLUE,
    FRONT,
    GREEN,
    QUAD_INDICES,
    QUAD_UVS,
    RED,
    as_bytes,
    corners,
    moved,
    quad,
    rgb,
    unlit,
)
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear

FACING = [[0, 0, 1]] * 4


def neutral(color):
    """Khronos PBR Neutral, then sRGB bytes."""
    color = np.broadcast_to(color, 3).astype(float)
    darkest = color.min()
    color -= darkest - 6.25 * darkest**2 if darkest < 0.08 else 0.04
    if (peak := color.max()) >= 0.76:
        new_peak = 1 - 0.24**2 / (peak + 0.24 - 0.76)
        whiteness = 1 - 1 / (0.15 * (peak - new_peak) + 1)
        color = color * new_peak / peak * (1 - whiteness) + new_peak * whiteness
    return pytest.approx(linear_to_srgb(color) * 255, abs=2)


def matte(**options):
    """Half grey in linear light. Head on it reflects 0.51 of lux / pi, with its faint highlight."""
    return quad(material=vsg.Material([float(linear_to_srgb(0.5))] * 3, roughness=1, **options), uvs=QUAD_UVS)


def seen(renderer, *nodes, at=(0, 0)):
    return rgb(renderer.render(vsg.Group(nodes), FRONT), *at)


@pytest.mark.parametrize("degrees", [0, 60])
def test_a_directional_light_follows_the_cosine_and_its_transform(renderer, degrees):
    light = vsg.MatrixTransform(vsg.rotate(degrees, (0, 1, 0)), [vsg.DirectionalLight(intensity=np.pi)])
    assert seen(renderer, matte(), light) == neutral(0.51 * np.cos(np.radians(degrees)))


def test_a_light_from_behind_or_switched_off_lights_nothing(renderer):
    assert seen(renderer, matte(), vsg.DirectionalLight(direction=(0, 0, 1))) == BLACK
    switch = vsg.Switch([vsg.DirectionalLight(RED), vsg.DirectionalLight(GREEN)])
    switch.select(switch.children[1])
    assert seen(renderer, matte(), switch) == neutral([0, 0.51, 0])


def test_a_point_light_falls_off_with_the_square_and_ends_at_its_range(renderer):
    light = vsg.PointLight(intensity=4 * np.pi)
    lamp = moved(light, z=2)
    scene = vsg.Group([matte(), lamp])
    assert seen(renderer, scene) == neutral(0.51)
    lamp.matrix = vsg.translate((0, 0, 4))
    assert seen(renderer, scene) == neutral(0.51 / 4)
    light.range = 5
    assert seen(renderer, scene) == neutral(0.51 / 4 * (1 - 0.8**4))


def test_a_spot_light_has_a_cone(renderer):
    spot = vsg.SpotLight(intensity=4 * np.pi, position=(0, 0, 2), inner_angle=10, outer_angle=20)
    assert seen(renderer, matte(), spot) == neutral(0.51)
    assert 0 < seen(renderer, matte(), spot, at=(0.55, 0))[0] < 130
    assert seen(renderer, matte(), spot, at=(0.8, 0)) == BLACK


def test_of_too_many_lights_the_brightest_are_kept(renderer):
    faint = [vsg.PointLight(intensity=1e-6, position=(0, 0, 50)) for _ in range(300)]
    assert seen(
        renderer, matte(), *faint, vsg.PointLight(intensity=4 * np.pi, position=(0, 0, 2))
    ) == neutral(0.51)


@pytest.mark.parametrize("strength", [0.5, 6])
def test_emission_is_tone_mapped(renderer, strength):
    color, dark = (1, 0.5, 0.25), vsg.AmbientLight(intensity=0)
    glowing = matte(emissive=color, emissive_strength=strength)
    assert seen(renderer, glowing, dark) == neutral(srgb_to_linear(color) * strength)
    mapped = matte(emissive=(1, 1, 1), emissive_strength=strength, emissive_texture=vsg.Texture([[color]]))
    assert seen(renderer, mapped, dark) == neutral(srgb_to_linear(color) * strength)


def test_a_material_that_starts_to_glow_shows_it(renderer):
    draw = matte()
    scene = vsg.Group([draw, vsg.AmbientLight(intensity=0)])
    assert seen(renderer, scene) == BLACK
    draw.material.emissive = GREEN
    assert seen(renderer, scene) == neutral([0, 1, 0])


def test_data_maps_are_linear_even_if_the_same_texture_is_also_a_colour(renderer):
    texture = vsg.Texture(np.array([[[255, 102, 204]]], np.uint8))
    mapped = vsg.Material(texture=texture, metallic=1, roughness=1, metallic_roughness_texture=texture)
    plain = vsg.Material((1, 0.4, 0.8), metallic=0.8, roughness=0.4)
    pictures = [seen(renderer, quad(material=material, uvs=QUAD_UVS)) for material in (mapped, plain)]
    assert pictures[0] == pytest.approx(pictures[1], abs=1)


def test_occlusion_dims_the_surround_but_not_a_lamp(renderer):
    def occluded(strength):
        return matte(occlusion_texture=vsg.Texture([[0.0]]), occlusion_strength=strength)

    assert seen(renderer, occluded(1)) == BLACK and seen(renderer, occluded(0)) == seen(renderer, matte())
    assert seen(renderer, occluded(1), vsg.DirectionalLight(), vsg.AmbientLight()) == neutral(0.51)


@pytest.mark.parametrize("tangents", [None, [[1, 0, 0, 1]] * 4])
@pytest.mark.parametrize(
    "matrix", [np.eye(4), vsg.scale((-1, 1, 1)), vsg.rotate(180, (0, 1, 0)), vsg.rotate(70, (0, 0, 1))]
)
def test_a_normal_map_has_x_right_and_y_up(renderer, tangents, matrix):
    texel = np.array([179, 204, 226], np.uint8)

    def shade(normals, **options):
        vertices = vsg.Vertices(corners(), normals, QUAD_UVS, tangents=tangents)
        draw = vsg.VertexIndexDraw(
            vertices, QUAD_INDICES, material=vsg.Material(double_sided=True, **options)
        )
        return seen(renderer, vsg.MatrixTransform(matrix, [draw]))

    bent = shade([texel / 127.5 - 1] * 4)
    assert shade(FACING, normal_texture=vsg.Texture(texel[None, None])) == pytest.approx(bent, abs=1)
    assert shade(None, normal_texture=vsg.Texture(texel[None, None])) == pytest.approx(bent, abs=1)
    assert (
        shade(FACING, normal_texture=vsg.Texture(texel[None, None]), normal_scale=0) == shade(FACING) != bent
    )


def test_each_texture_has_its_own_uvs_and_transform(renderer):
    stripes = vsg.Texture([[RED, GREEN, BLUE, BLACK]], filter="nearest")
    vertices = vsg.Vertices(corners(), uvs=[[0.1, 0]] * 4, uvs2=[[0.3, 0.6]] * 4)

    def color(mapping):
        material = unlit(texture=stripes, uv_mappings={"texture": mapping})
        return seen(renderer, vsg.VertexIndexDraw(vertices, QUAD_INDICES, material=material))

    assert color(vsg.UvMapping()) == as_bytes(RED) and color(vsg.UvMapping(1)) == as_bytes(GREEN)
    assert color(vsg.UvMapping(1, [[0, 1, 0], [1, 0, 0]])) == as_bytes(BLUE)
    assert color(vsg.UvMapping(0, [[2, 0, 0.4], [0, 1, 0]])) == as_bytes(BLUE)


def test_metal_mirrors_the_studio_in_its_own_colour(renderer):
    def tilted(degrees):
        gold = quad(material=vsg.Material((1, 0.8, 0.3), metallic=1, roughness=0.1))
        return seen(renderer, vsg.MatrixTransform(vsg.rotate(degrees, (1, 0, 0)), [gold]))

    ceiling, floor = tilted(-8), tilted(8)
    assert ceiling[0] > floor[0] + 60 and ceiling[0] > ceiling[2] + 80


def test_anisotropic_filtering_keeps_a_slanted_texture_sharp():
    stripes = unlit(texture=vsg.Texture(np.tile([1.0] * 16 + [0] * 16, (256, 8))))

    def contrast(anisotropy):
        with (
            vsg.open_device(anisotropy=anisotropy) as device,
            vsg.Renderer(64, 64, device=device) as renderer,
        ):
            scene = vsg.MatrixTransform(vsg.scale((1, 0.1, 1)), [quad(material=stripes, uvs=QUAD_UVS)])
            return np.ptp(renderer.render(scene, FRONT).color[32, :, 0])

    assert contrast(1) < 30 and contrast(16) > 150


def test_an_untextured_material_samples_nothing(mock):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(quad(uvs=QUAD_UVS, material=vsg.Material()), FRONT)
    (draw,) = mock.drawn()
    assert (
        draw.uvs is None
        and not vsg.Shader(draw.pipeline.vertex_shader, draw.pipeline.fragment_shader).texture_slots
    )


def test_a_texture_past_the_devices_limit_is_scaled_down():
    texture = vsg.Texture(np.tile(np.array([[[0, 0, 0, 0], [200, 100, 50, 0]]], np.uint8), (2, 4096, 1)))
    with vsg.MockDevice("minimal") as device, vsg.Renderer(8, 8, device=device) as renderer:
        renderer.render(quad(uvs=QUAD_UVS, material=unlit(texture=texture)), FRONT)
    assert device.drawn()[0].texture.shape == (2, 4096, 4) and device.drawn()[0].texture[0, 0].tolist() == [
        100,
        50,
        25,
        0,
    ]


def test_pipelines_are_cached_on_disk_and_a_damaged_cache_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def run():
        with vsg.Renderer(8, 8) as renderer:
            assert rgb(renderer.render(quad(RED), FRONT), 0, 0) == as_bytes(RED)
        (path,) = tmp_path.glob("vsgpy/*")
        return path

    path = run()
    assert path.name.startswith("pipelines-v1-") and path.stat().st_size >= 36
    path.write_bytes(b"\xff" * 10_000_000)
    assert not run().read_bytes().startswith(b"\xff" * 8)
