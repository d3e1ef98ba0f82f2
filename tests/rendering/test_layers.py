"""glTF's material extensions, against their specifications' formulas."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import BLACK, FRONT, QUAD_INDICES, QUAD_UVS, ball, corners, moved, quad
from vsgpy.scene.color import linear_to_srgb, srgb_to_linear
from vsgpy.scene.material import ALL_SLOTS

TINT = linear_to_srgb([0.8, 0.4, 0.1])
DARK = vsg.AmbientLight(intensity=0)


def response(renderer, material, to_light=(0, 0, 1), tilt=0):
    """Pi times the BRDF times the cosine, for a surface that faces +Z and is seen from `tilt` degrees towards +X."""
    scene = vsg.Group(
        [quad(uvs=QUAD_UVS, material=material), vsg.DirectionalLight(direction=np.negative(to_light))]
    )
    return renderer.render(scene, FRONT.moved(vsg.rotate(tilt, (0, 1, 0))), "linear").linear[32, 32, :3]


def peak(roughness):
    """Of a GGX highlight that is seen and lit head on, without its Fresnel term."""
    return 1 / (4 * roughness**4)


@pytest.mark.parametrize(
    ("options", "head_on"),
    [
        ({}, 0.04),
        ({"ior": 2.42}, (1.42 / 3.42) ** 2),
        ({"ior": 1}, 0),
        ({"specular": 0.5}, 0.02),
        ({"specular_color": TINT}, 0.04 * np.array([0.8, 0.4, 0.1])),
        ({"specular_color": (9, 9, 9), "specular": 0.5}, 0.5),
        ({"ior": 0, "specular_color": TINT}, np.array([0.8, 0.4, 0.1])),
    ],
)
def test_ior_and_specular_set_what_a_dielectric_reflects(renderer, options, head_on):
    np.testing.assert_allclose(
        response(renderer, vsg.Material(BLACK, **options)),
        peak(0.5) * head_on + np.zeros(3),
        rtol=0.01,
        atol=1e-4,
    )


def test_a_clearcoat_lies_over_the_base_and_its_glow(renderer):
    base = {"color": TINT, "emissive": (0, 0, 1), "roughness": 0.8}
    under = response(renderer, vsg.Material(**base))
    coated = response(renderer, vsg.Material(**base, clearcoat=0.5, clearcoat_roughness=0.3))
    np.testing.assert_allclose(coated, 0.98 * under + 0.02 * peak(0.3), rtol=0.01)


def test_anisotropy_stretches_the_highlight_along_its_direction(renderer):
    def expected(to_light, alphas):
        halfway = (to_light + np.array([0, 0, 1])) / np.linalg.norm(to_light + np.array([0, 0, 1]))
        visibility = 0.5 / (to_light[2] + np.linalg.norm(to_light * alphas))
        return to_light[2] * visibility / (alphas[0] * alphas[1] * ((halfway / alphas) ** 2).sum() ** 2)

    along = 0.09 + 0.91 * 0.6**2
    for rotation, to_light in (
        (0, (0.6, 0, 0.8)),
        (0, (0, 0.6, 0.8)),
        (90, (0, 0.6, 0.8)),
        (30, (0.48, 0.36, 0.8)),
    ):
        material = vsg.Material(
            metallic=1, roughness=0.3, anisotropy_strength=0.6, anisotropy_rotation=rotation
        )
        turned = vsg.rotate(-rotation, (0, 0, 1))[:3, :3] @ to_light
        assert response(renderer, material, to_light)[0] == pytest.approx(
            expected(turned, np.array([along, 0.09, 1])), rel=0.02
        )


def test_sheen_is_the_charlie_lobe(renderer):
    def masking(cosine):
        a, b, c, d, e = np.array([21.5473, 3.82987, 0.19823, -1.9776, -4.32054]) * (
            1 - 0.5625
        ) + 0.5625 * np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
        curve = [a / (1 + b * x**c) + d * x + e for x in (0.5, 1 - cosine)]
        return np.exp(2 * curve[0] - curve[1])

    velvet = vsg.Material(BLACK, specular=0, sheen_color=TINT, sheen_roughness=0.5)
    sine, cosine = np.sin(np.radians(50)), np.cos(np.radians(50))
    expected = (2 + 4) * sine**4 / 2 / (4 * cosine * (1 + 2 * masking(cosine)))
    np.testing.assert_allclose(
        response(renderer, velvet, (sine, 0, cosine), 50), expected * np.array([0.8, 0.4, 0.1]), rtol=0.02
    )


def test_velvet_is_not_black_in_the_studio(renderer):
    velvet = vsg.Material(BLACK, roughness=1, sheen_color=(1, 0, 0), sheen_roughness=0.6)
    red, green, _, _ = renderer.render(ball(velvet), FRONT).color[32, 4].tolist()
    assert red > 80 > 40 > green


@pytest.mark.parametrize("thickness", [0, 150, 300, 450])
def test_a_thin_film_reflects_what_airys_formula_gives(renderer, thickness):
    """Summed over the spectrum, with Wyman, Sloan and Shirley's one-lobe fit of the colour matching functions."""
    wavelengths = np.arange(380.0, 780)
    x = 1.065 * np.exp(-0.5 * ((wavelengths - 595.8) / 33.33) ** 2) + 0.366 * np.exp(
        -0.5 * ((wavelengths - 446.8) / 19.44) ** 2
    )
    y, z = (
        height * np.exp(-0.5 * (np.log(wavelengths / middle) / width) ** 2)
        for height, middle, width in ((1.014, 556.3, 0.075), (1.839, 449.8, 0.051))
    )
    top, bottom, turn = (
        (1 - 2) / (1 + 2),
        (2 - 1.5) / (2 + 1.5),
        np.exp(4j * np.pi * 2 * thickness / wavelengths),
    )
    spectrum = np.abs((top + bottom * turn) / (1 + top * bottom * turn)) ** 2
    to_rgb = np.array([[3.2405, -1.5371, -0.4985], [-0.9693, 1.876, 0.0416], [0.0556, -0.204, 1.0572]]) @ [
        x,
        y,
        z,
    ]
    film = vsg.Material(BLACK, iridescence=1, iridescence_ior=2, iridescence_thickness_maximum=thickness)
    np.testing.assert_allclose(
        response(renderer, film) / peak(0.5),
        np.maximum(to_rgb @ spectrum / to_rgb.sum(axis=1), 0),
        atol=0.035,
    )


EVERY_LAYER = {
    "roughness": 0.6,
    "metallic": 0.3,
    "specular": 0.9,
    "clearcoat": 0.8,
    "clearcoat_roughness": 0.7,
    "sheen_color": (1, 1, 1),
    "sheen_roughness": 0.8,
    "transmission": 0.6,
    "thickness": 0.5,
    "attenuation_color": TINT,
    "attenuation_distance": 0.5,
    "iridescence": 0.5,
    "iridescence_thickness_minimum": 0,
    "anisotropy_strength": 0.7,
}
MAPPED = {
    "specular_texture": ("specular", (255, 255, 255, 102)),
    "clearcoat_texture": ("clearcoat", (102, 255, 255, 255)),
    "clearcoat_roughness_texture": ("clearcoat_roughness", (255, 102, 255, 255)),
    "sheen_roughness_texture": ("sheen_roughness", (255, 255, 255, 102)),
    "transmission_texture": ("transmission", (102, 255, 255, 255)),
    "thickness_texture": ("thickness", (255, 102, 255, 255)),
    "iridescence_texture": ("iridescence", (102, 255, 255, 255)),
    "iridescence_thickness_texture": ("iridescence_thickness_maximum", (255, 102, 255, 255)),
    "anisotropy_texture": ("anisotropy_strength", (255, 128, 102, 255)),
    "sheen_color_texture": ("sheen_color", (102, 102, 102, 255)),
    "specular_color_texture": ("specular_color", (102, 102, 102, 255)),
}


def test_each_map_scales_its_factor_by_its_own_channel_and_mapping(renderer):
    """All seventeen are there at once. Each is white but for one texel, to which one mapping in turn points."""
    renderer.background, view = (1, 1, 1), ((0.5, 0.2, 0.6), 20)
    neutral = dict.fromkeys(ALL_SLOTS, (255,) * 4) | dict.fromkeys(
        ("normal_texture", "clearcoat_normal_texture"), (128, 128, 255, 255)
    )
    neutral["anisotropy_texture"] = 255, 128, 255, 255
    slots = ALL_SLOTS if renderer.device.info.limits.max_textures >= 24 else MAPPED
    textures = {
        slot: vsg.Texture(
            np.array([[neutral[slot], MAPPED.get(slot, (0, neutral[slot]))[1]]], np.uint8),
            filter="nearest",
            mipmaps=False,
        )
        for slot in slots
    }
    mappings = [vsg.UvMapping(0, [[0.01, 0, u], [0, 0.01, 0]]) for u in (0.2, 0.7)]

    def material(odd_one=None):
        return vsg.Material(
            **EVERY_LAYER, **textures, uv_mappings={each: mappings[each == odd_one] for each in textures}
        )

    plain = response(renderer, material(), *view)
    for slot, (setting, _) in MAPPED.items():
        setattr(scaled := material(), setting, np.multiply(getattr(scaled, setting), 0.4))
        expected = response(renderer, scaled, *view)
        assert (
            np.abs(response(renderer, material(slot), *view) - expected).max()
            < 0.2 * np.abs(plain - expected).max()
        ), slot


def test_a_clearcoat_has_a_normal_map_of_its_own_and_may_share_the_bases(renderer):
    tilted = vsg.Texture(np.array([[[0.5 + 0.5 * np.sin(0.3), 0.5, 0.5 + 0.5 * np.cos(0.3)]]]))
    coat, to_light = (
        {"color": BLACK, "specular": 0, "clearcoat": 1, "clearcoat_roughness": 0.3},
        (np.sin(0.6), 0, np.cos(0.6)),
    )
    for base in None, tilted:
        assert response(renderer, vsg.Material(**coat, normal_texture=base), to_light)[0] < 0.03
        seen = response(
            renderer, vsg.Material(**coat, normal_texture=base, clearcoat_normal_texture=tilted), to_light
        )
        assert seen[0] == pytest.approx(0.04 * peak(0.3) / np.cos(0.3), rel=0.05)


def glass(z=0, extent=(-1, -1, 1, 1), **options):
    return quad(z=z, extent=extent, material=vsg.Material(**{"roughness": 0, "transmission": 1} | options))


def seen(renderer, *nodes, camera=FRONT):
    return renderer.render(vsg.Group([*nodes, DARK]), camera, "linear").linear


def test_glass_shows_what_is_behind_it_tinted_and_never_what_is_before_it(renderer):
    behind = [
        quad((1, 1, 1), z=-3),
        quad((0, 0, 0, 0.5), (-1, 0, 1, 1), z=-2),
        glass(-1, (0, -1, 1, 1), color=TINT),
    ]
    tint = np.array([0.8, 0.4, 0.1]) * 0.96
    picture = seen(renderer, *behind, glass(color=TINT))
    np.testing.assert_allclose(
        picture[(50, 9, 50, 9), (9, 9, 50, 50), :3][:3], [tint, tint / 2, tint * tint], rtol=0.01
    )
    picture = seen(renderer, behind[0], glass(roughness=0.8), quad((1, 0, 0), (-1, -1, 0, 1), z=1))
    assert np.abs(picture[:, 33:, :3] - 0.96).max() < 0.01 and (picture[:, :32] == (1, 0, 0, 1)).all()


@pytest.mark.parametrize("scale", [1, 3])
def test_a_volume_absorbs_by_its_thickness_in_the_world(renderer, scale):
    slab = vsg.MatrixTransform(
        vsg.scale(scale), [glass(thickness=0.5, attenuation_color=TINT, attenuation_distance=2)]
    )
    expected = 0.96 * np.array([0.8, 0.4, 0.1]) ** (0.25 * scale)
    np.testing.assert_allclose(seen(renderer, quad(z=-3), slab)[32, 32, :3], expected, rtol=0.01)


def test_a_volume_bends_light_by_snells_law(renderer):
    slab = vsg.MatrixTransform(vsg.rotate(40, (0, 1, 0)), [glass(thickness=2)])
    shift = 2 * np.sin(np.radians(40) - np.arcsin(np.sin(np.radians(40)) / 1.5))
    row = seen(renderer, quad(z=-3, extent=(0, -1, 1, 1)), slab)[32, :54, 0]
    assert np.argmax(row > 0.45) == pytest.approx(32 + 32 * shift, abs=1)


def test_rough_glass_blurs_more_the_farther_a_thing_is_behind_it_and_air_never_does(renderer):
    def width(distance, **options):
        row = seen(
            renderer,
            quad(z=-distance, extent=(0, -1, 1, 1)),
            quad(BLACK, z=-distance - 0.01),
            glass(**options),
        )[32, :, 0]
        return np.count_nonzero((row > 0.1) & (row < 0.85))

    assert width(2) == width(2, roughness=1, ior=1) == 0
    assert 0 < width(0.3, roughness=0.5) < width(2, roughness=0.5) < width(2, roughness=0.8)


def test_clear_glass_keeps_a_plain_background_and_on_a_clear_one_is_clear(renderer):
    pane = vsg.Group([glass(ior=1), DARK])
    for renderer.background in (0.2, 0.21, 0.24), np.full((4, 4, 3), (0.7, 0.3, 0.1)):
        assert np.abs(renderer.render(pane, FRONT).color.astype(int) - renderer.render(DARK).color).max() <= 1
    renderer.background = (0, 0, 0, 0)
    frame = renderer.render(vsg.Group([glass(color=TINT), DARK]), FRONT, ("linear", "depth"))
    color, alpha = frame.linear[9, 9, :3], frame.linear[9, 9, 3]
    np.testing.assert_allclose(color * alpha + 1 - alpha, 0.96 * srgb_to_linear(TINT), rtol=0.01)
    assert frame.depth[9, 9] == 10


@pytest.mark.parametrize(
    "options", [{"color": (1, 1, 1, 0.5)}, {"alpha_mode": "mask"}, {"double_sided": True}]
)
def test_glass_may_be_blended_cut_out_or_two_sided(renderer, options):
    pane = vsg.VertexIndexDraw(
        corners(), QUAD_INDICES, material=vsg.Material(transmission=1, roughness=0, **options)
    )
    expected = 0.98 if "color" in options else 0.96
    assert seen(renderer, quad(z=-3), pane)[9, 9, 0] == pytest.approx(expected, abs=0.005)
    assert seen(renderer, quad(z=-3), pane, moved(pane, z=1))[9, 9, 0] == pytest.approx(expected**2, abs=0.02)
