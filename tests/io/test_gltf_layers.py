"""The KHR_materials extensions."""

import math
from contextlib import nullcontext

import pytest

from tests.io.inspection import only_draw
from tests.io.writers import RED, Gltf, picture
from vsgpy.errors import LoadWarning
from vsgpy.io import load
from vsgpy.scene import Material, UvMapping
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.material import LAYER_SLOTS
from vsgpy.scene.setting import RareSetting

ARRAYS = {"NORMAL": [0, 0, 1], "TANGENT": [1, 0, 0, -1], "TEXCOORD_0": [0, 0], "TEXCOORD_1": [1, 1]}
LAYERS = "ior", "specular", "clearcoat", "sheen", "transmission", "volume", "iridescence", "anisotropy"
# The extension, the key and the setting; a good value; a value out of range, and what it becomes.
NUMBERS = [
    ("ior", "ior", "ior", 2.42, 0.5, 1),
    ("ior", "ior", "ior", 0, 1e300, 1e6),
    ("specular", "specularFactor", "specular", 0.25, 2, 1),
    ("clearcoat", "clearcoatFactor", "clearcoat", 0.25, 2, 1),
    ("clearcoat", "clearcoatRoughnessFactor", "clearcoat_roughness", 0.25, -1, 0),
    ("sheen", "sheenRoughnessFactor", "sheen_roughness", 0.25, 2, 1),
    ("transmission", "transmissionFactor", "transmission", 0.25, 2, 1),
    ("volume", "thicknessFactor", "thickness", 25, -1, 0),
    ("volume", "attenuationDistance", "attenuation_distance", 25, 0, math.inf),
    ("iridescence", "iridescenceFactor", "iridescence", 0.25, 2, 1),
    ("iridescence", "iridescenceIor", "iridescence_ior", 1.8, 0, 1),
    ("iridescence", "iridescenceThicknessMinimum", "iridescence_thickness_minimum", 900, -1, 0),
    ("iridescence", "iridescenceThicknessMaximum", "iridescence_thickness_maximum", 50, -1, 0),
    ("anisotropy", "anisotropyStrength", "anisotropy_strength", 0.25, 2, 1),
]


def layered(gltf, **layers):
    extensions = {f"KHR_materials_{name}": fields for name, fields in layers.items()}
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = list(extensions)
    attributes = {name: gltf.accessor([row] * 3) for name, row in ARRAYS.items()}
    return gltf.show(material=gltf.add("materials", extensions=extensions), **attributes)


def material_with(tmp_path, gltf=None, **layers):
    return only_draw(layered(gltf or Gltf(), **layers).save(tmp_path)).material


def place_of(slot):
    """The extension and the key of a map."""
    first, *others = slot.split("_")
    return first.replace("thickness", "volume"), first + "".join(map(str.title, others))


def test_empty_extensions_change_nothing_and_are_not_called_ignored(tmp_path):
    path = layered(Gltf(), **{name: {} for name in LAYERS}).save(tmp_path)
    material, plain = only_draw(path).material, Material()
    for name, setting in vars(Material).items():
        if isinstance(setting, RareSetting):
            assert getattr(material, name) == getattr(plain, name), name
    assert not material.layers
    assert load(path).facts["ignored_extensions"] == []


@pytest.mark.parametrize(("layer", "key", "setting", "good", "bad", "clamped"), NUMBERS)
def test_factors_are_read_and_clamped(tmp_path, layer, key, setting, good, bad, clamped):
    assert getattr(material_with(tmp_path, **{layer: {key: good}}), setting) == good
    with pytest.warns(LoadWarning, match=f"negative: .*_{layer}.{key}. ") if bad < 0 else nullcontext():
        assert getattr(material_with(tmp_path, **{layer: {key: bad}}), setting) == clamped
    with pytest.warns(LoadWarning, match="number"):
        spoilt = material_with(tmp_path, **{layer: {key: math.nan}})
    assert getattr(spoilt, setting) == getattr(Material(), setting)


def test_negative_factors_are_one_warning_that_names_the_first_and_counts_the_rest(tmp_path):
    gltf = layered(
        Gltf(), sheen={"sheenColorFactor": [1, -1, -1]}, specular={"specularColorFactor": [-1, 1, 1]}
    )
    (fields,) = gltf.json["materials"]
    fields |= {"pbrMetallicRoughness": {"roughnessFactor": -0.5}, "extras": [-1]}
    fields["extensions"]["EXT_other"] = {"offset": -1}
    with pytest.warns(LoadWarning, match=r"\[0\].pbrMetallicRoughness.roughnessFactor, and 2 more") as caught:
        material = only_draw(gltf.save(tmp_path)).material
    assert len(caught) == 1
    assert (material.roughness, material.sheen_color[1], material.specular_color[0]) == (0, 0, 0)


def test_colours_become_srgb_and_angles_degrees(tmp_path):
    material = material_with(
        tmp_path,
        specular={"specularColorFactor": [10, 0.5, 0]},
        sheen={"sheenColorFactor": [10, 0.5, 0]},
        volume={"attenuationColor": [0.25, 0.5, 1]},
        anisotropy={"anisotropyRotation": -math.pi / 2},
    )
    assert srgb_to_linear(material.specular_color[:3]) == pytest.approx([10, 0.5, 0])
    assert srgb_to_linear(material.sheen_color[:3]) == pytest.approx([1, 0.5, 0])
    assert srgb_to_linear(material.attenuation_color[:3]) == pytest.approx([0.25, 0.5, 1])
    assert material.anisotropy_rotation == pytest.approx(-90)


def test_glass_is_not_blended(tmp_path):
    material = material_with(tmp_path, transmission={"transmissionFactor": 1})
    assert (material.alpha_mode, material.color[3]) == ("opaque", 1)


def test_every_map_has_its_own_texture_uv_set_and_transform(tmp_path):
    gltf, layers = Gltf(), {}
    for number, slot in enumerate(LAYER_SLOTS):
        layer, key = place_of(slot)
        layers.setdefault(layer, {})[key] = {
            "index": gltf.texture(picture([[[number, 0, 0]]])),
            "texCoord": number % 2,
            "scale": -3,
            "extensions": {"KHR_texture_transform": {"offset": [number, 0]}},
        }
    material = material_with(tmp_path, gltf, **layers)
    for number, slot in enumerate(LAYER_SLOTS):
        assert getattr(material, slot).pixels[0, 0, 0] == number
        assert material.uv_mapping(slot) == UvMapping(number % 2, [[1, 0, number], [0, 1, 0]])
    assert material.clearcoat_normal_scale == -3


@pytest.mark.parametrize(
    ("slot", "factor"),
    [
        ("transmission_texture", {"transmissionFactor": 1}),
        ("clearcoat_texture", {"clearcoatFactor": 1}),
        ("sheen_color_texture", {"sheenColorFactor": [1, 1, 1]}),
        ("iridescence_texture", {"iridescenceFactor": 1}),
        ("anisotropy_texture", {"anisotropyStrength": 1}),
    ],
)
def test_a_layer_goes_with_the_map_that_says_where_it_is(tmp_path, slot, factor):
    gltf, (layer, key) = Gltf(), place_of(slot)
    assert material_with(tmp_path, **{layer: factor}).layers
    gone = {"index": gltf.add("textures", source=gltf.add("images", uri="gone.png"))}
    with pytest.warns(LoadWarning, match="gone.png"):
        assert not material_with(tmp_path, gltf, **{layer: factor | {key: gone}}).layers


@pytest.mark.parametrize(
    ("layers", "arrays"),
    [
        ({"clearcoat": {"clearcoatFactor": 1}}, []),
        ({"clearcoat": {"clearcoatFactor": 1, "clearcoatNormalTexture": {"index": 0}}}, ["uvs", "tangents"]),
        ({"anisotropy": {"anisotropyStrength": 1}}, ["uvs", "tangents"]),
        ({"anisotropy": {"anisotropyStrength": 1, "anisotropyTexture": {"index": 0}}, "unlit": {}}, []),
    ],
)
def test_tangents_are_loaded_for_the_layers_that_have_a_direction(tmp_path, layers, arrays):
    gltf = Gltf()
    gltf.texture(picture([[RED]]))
    vertices = only_draw(layered(gltf, **layers).save(tmp_path)).vertices
    assert [*vertices.layout.columns] == ["positions", "normals", *arrays]
