"""The settings of materials' layers, of shadows and of environments."""

import copy
import math
import pickle
from functools import partial

import numpy as np
import pytest

from vsgpy import AmbientLight, DirectionalLight, EnvironmentLight, Material, PointLight, SpotLight, Texture
from vsgpy.scene import UvMapping
from vsgpy.scene.material import Layer

FACTORS = {
    "ior": 1.3,
    "specular": 0.5,
    "clearcoat": 0.5,
    "clearcoat_roughness": 0.5,
    "sheen_roughness": 0.5,
    "transmission": 0.5,
    "thickness": 2,
    "iridescence": 0.5,
    "iridescence_ior": 2,
    "iridescence_thickness_minimum": 50,
    "iridescence_thickness_maximum": 500,
    "anisotropy_strength": 0.5,
}
COLORS = "specular_color", "sheen_color", "attenuation_color"
NOT_FINITE = math.nan, math.inf, -math.inf
BAD_VALUES = [
    *((name, (-0.1, *NOT_FINITE, "much")) for name in FACTORS),
    *((name, [(0, value, 0) for value in (-0.1, *NOT_FINITE)] + [(1, 1)]) for name in COLORS),
    ("ior", [0.5]),
    ("attenuation_distance", (0, -1, math.nan)),
    ("anisotropy_rotation", NOT_FINITE),
    ("clearcoat_normal_scale", NOT_FINITE),
]
DUPLICATES = copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))
environment = partial(EnvironmentLight, np.ones((2, 4, 3)))


def assert_refused(make, name, values):
    thing = make()
    before = getattr(thing, name)
    for value in values:
        with pytest.raises(ValueError, match=rf"^{name}\b"):
            make(**{name: value})
        with pytest.raises(ValueError, match=rf"^{name}\b"):
            setattr(thing, name, value)
    assert getattr(thing, name) == before


@pytest.mark.parametrize(("name", "values"), BAD_VALUES)
def test_a_bad_factor_is_named(name, values):
    assert_refused(Material, name, values)


@pytest.mark.parametrize(
    ("make", "name", "values"),
    [
        (environment, "intensity", (-1, *NOT_FINITE)),
        (environment, "rotation", NOT_FINITE),
        (environment, "up", [(0, 0, 0), (0, math.nan, 0)]),
        (environment, "background", ["yes"]),
        (DirectionalLight, "shadows", ["yes"]),
        (SpotLight, "shadow_map_size", (0, -512, 1000, math.nan)),
    ],
)
def test_a_bad_setting_of_a_light_is_named(make, name, values):
    assert_refused(make, name, values)


def test_a_misspelt_setting_or_a_map_that_is_no_texture_is_named():
    for name, value in ("clear_coat", 1), ("clearcoat_texture", np.ones((2, 2))):
        with pytest.raises(TypeError, match=name):
            Material(**{name: value})


@pytest.mark.parametrize(
    ("settings", "layers"),
    [
        ({"ior": 1.5, "clearcoat_roughness": 1, "sheen_roughness": 1, "thickness": 1}, Layer(0)),
        ({"ior": 0}, Layer.SPECULAR),
        ({"transmission": 1, "thickness": 1}, Layer.TRANSMISSION | Layer.VOLUME),
        ({"sheen_color": (1, 0, 0), "clearcoat": 1}, Layer.SHEEN | Layer.CLEARCOAT),
        ({"clearcoat": 1, "unlit": True}, Layer(0)),
    ],
)
def test_a_material_has_only_the_layers_that_show(settings, layers):
    assert Material(**settings).layers == layers


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_a_copy_of_a_material_has_its_settings_for_itself(duplicate):
    settings = FACTORS | dict.fromkeys(COLORS, (0.5, 0.25, 0, 1))
    mappings = {"thickness_texture": UvMapping(1)}
    material = Material(thickness_texture=Texture([[1.0]]), uv_mappings=mappings, **settings)
    twin = duplicate(material)
    assert {name: getattr(twin, name) for name in settings} == settings
    assert (twin.thickness_texture.size, twin.uv_mapping("thickness_texture")) == ((1, 1), UvMapping(1))
    twin.clearcoat, duplicate(Material()).clearcoat = 1, 1
    assert (material.clearcoat, Material().clearcoat) == (0.5, 0)


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize("make", [DirectionalLight, PointLight, SpotLight, environment])
def test_a_copy_of_a_light_has_its_shadows_for_itself(make, duplicate):
    light = make(shadows=True, shadow_map_size=512)
    twin = duplicate(light)
    assert (twin.shadows, twin.shadow_map_size) == (True, 512)
    twin.shadows = False
    assert (light.shadows, make().shadows) == (True, False)
    assert duplicate(AmbientLight(fill=True)).fill


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 2), (0, -1, 0), (1, 2, 3)])
def test_an_environment_turns_anticlockwise_about_its_up(up):
    still, turned = (environment(up=up, rotation=angle).orientation for angle in (0, 90))
    np.testing.assert_allclose(turned[:, 1], up / np.linalg.norm(up), atol=1e-12)
    np.testing.assert_allclose(turned[:, 0], np.cross(turned[:, 1], still[:, 0]), atol=1e-12)
