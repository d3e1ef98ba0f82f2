"""KHR_materials_variants."""

import copy
import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner

from tests.files import write
from tests.io.inspection import draws_of, refusal
from tests.io.writers import RED, Gltf, picture
from vsgpy import LoadWarning, Model, Renderer, load
from vsgpy.cli.info import info

VARIANTS = "KHR_materials_variants"


def offering(*names):
    gltf = Gltf()
    gltf.json["extensions"] = {VARIANTS: {"variants": [{"name": name} for name in names]}}
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = [VARIANTS]
    return gltf


def mapped(*pairs):
    return {VARIANTS: {"mappings": [{"material": each, "variants": numbers} for each, numbers in pairs]}}


def shoe(names=("wine", "sea", "plain")):
    """Its upper changes in the first two variants, its sole in the second, and its lace in none."""
    gltf, unlit = offering(*names), {"KHR_materials_unlit": {}}
    white, red, blue = (
        gltf.add("materials", name=name, pbrMetallicRoughness={"baseColorFactor": color}, extensions=unlit)
        for name, color in {"white": [1, 1, 1, 1], "red": [1, 0, 0, 1], "blue": [0, 0, 1, 1]}.items()
    )
    gltf.show(material=white, extensions=mapped((red, [0]), (blue, [1])))
    gltf.show(np.zeros((3, 3)), extensions=mapped((blue, [1])))
    return gltf.show(np.zeros((3, 3)), material=white)


def worn(model):
    return [draw.material.name for draw in draws_of(model)]


def test_a_variant_changes_only_what_it_maps(tmp_path):
    model = load(shoe().save(tmp_path))
    assert (model.variants, model.variant) == (["wine", "sea", "plain"], None)
    assert model.facts["ignored_extensions"] == []
    default = ["white", "", "white"]
    assert worn(model) == default
    steps = ("sea", ["blue", "blue", "white"]), ("wine", ["red", "", "white"]), ("plain", default)
    for name, expected in *steps, steps[0], (None, default):
        model.variant = name
        assert (model.variant, worn(model)) == (name, expected)


def test_a_variant_shows_in_the_next_frame(tmp_path):
    model = load(shoe().save(tmp_path), variant="wine")
    with Renderer(32, 32, background=(0, 0, 0)) as renderer:
        assert renderer.render(model).color[..., :3].max(axis=(0, 1)).tolist() == [255, 0, 0]
        model.variant = "sea"
        assert renderer.render(model).color[..., :3].max(axis=(0, 1)).tolist() == [0, 0, 255]


def test_an_unknown_name_lists_the_known_ones_and_changes_nothing(tmp_path):
    model = load(shoe().save(tmp_path), variant="sea")
    with pytest.raises(ValueError, match="no variant named 'Sea': its variants are 'wine', 'sea', 'plain'"):
        model.variant = "Sea"
    assert (model.variant, worn(model)[0]) == ("sea", "blue")
    with pytest.raises(ValueError, match=r"model\.glb has no variant named 'sea': it has none"):
        load(Gltf().show().save(tmp_path), variant="sea")


def test_names_are_made_distinct(tmp_path):
    assert load(shoe(["a", "a", None]).save(tmp_path)).variants == ["a", "a (1)", "variant 2"]


def test_a_mapping_to_a_variant_that_is_not_there_is_refused(tmp_path):
    assert "mappings[1]: there is no variant 1: the file has 1" in refusal(shoe(["a"]).save(tmp_path))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_chooses_for_itself(tmp_path, duplicate):
    model = load(shoe().save(tmp_path), variant="sea")
    twin = duplicate(model)
    assert (twin.variant, worn(twin)[0]) == ("sea", "blue")
    twin.variant = "wine"
    assert (worn(twin)[0], worn(model)[0], model.variant) == ("red", "blue", "sea")


def test_a_model_that_was_stored_without_variants_has_none():
    state = Model().__getstate__()
    del state["variant_sets"]
    (model := Model.__new__(Model)).__setstate__(state)
    assert (model.variants, model.variant) == ([], None)


def test_several_files_offer_the_names_of_them_all(tmp_path):
    paths = [write(tmp_path / "a.glb", shoe().glb()), write(tmp_path / "b.glb", shoe(["sea", "sky"]).glb())]
    model = load(paths, variant="sea")
    assert (model.variants, worn(model)[::3]) == (["wine", "sea", "plain", "sky"], ["blue", "red"])
    model.variant = "sky"
    assert (model.variant, worn(model)[::3]) == ("sky", ["white", "blue"])
    assert [part.variant for part in model.children] == [None, "sky"]


def test_the_vertices_serve_every_variant(tmp_path):
    gltf = offering("bumpy", "third")
    maps = [{"index": gltf.texture(picture([[RED]])), "texCoord": number} for number in range(3)]
    own, bumpy, third = (
        gltf.add("materials", **{key: maps[number]})
        for key, number in (("emissiveTexture", 2), ("normalTexture", 0), ("occlusionTexture", 1))
    )
    arrays = {"NORMAL": [0, 0, 1], "TANGENT": [1, 0, 0, 1]} | {f"TEXCOORD_{n}": [n, n] for n in range(3)}
    attributes = {name: gltf.accessor([row] * 3) for name, row in arrays.items()}
    gltf.show(material=own, extensions=mapped((bumpy, [0]), (third, [1])), **attributes)
    with pytest.warns(LoadWarning, match="occlusionTexture: it uses a third uv set"):
        model = load(gltf.show(material=own, **attributes).save(tmp_path))

    def uv_of(draw, slot):
        return draw.vertices.get(("uvs", "uvs2")[draw.material.uv_mapping(slot).uv_set])[0].tolist()

    varied, fixed = draws_of(model)
    assert uv_of(varied, "emissive_texture") == uv_of(fixed, "emissive_texture") == [2, 2]
    model.variant = "bumpy"
    assert uv_of(varied, "normal_texture") == [0, 0]
    assert (varied.vertices.get("tangents") is None, fixed.vertices.get("tangents") is None) == (False, True)


def test_glowing_points_change_colour_with_the_variant(tmp_path):
    gltf = offering("on")
    off, on = (
        gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]}, emissiveFactor=glow)
        for glow in ([0, 0, 0], [0, 1, 0])
    )
    model = load(gltf.show(mode=0, material=off, extensions=mapped((on, [0]))).save(tmp_path))
    for name, color in (None, RED), ("on", [255, 255, 0, 255]), (None, RED):
        model.variant = name
        assert draws_of(model)[0].colors[0].tolist() == color


def test_info_lists_variants_and_layers(tmp_path):
    gltf = shoe()
    gltf.json["materials"][0]["extensions"] = {
        "KHR_materials_specular": {"specularColorFactor": [1, 0, 0]},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.5},
        "KHR_materials_transmission": {"transmissionFactor": 1},
    }
    path = str(gltf.save(tmp_path))
    text = CliRunner().invoke(info, [path]).output
    assert "roughness 1, ior 1.5, specular 1 x (1, 0, 0), clearcoat 0.5, transmission 1\n" in text
    assert '\nVariants\n  "wine"\n  "sea"\n  "plain"\n' in text
    figures = json.loads(CliRunner().invoke(info, [path, "--json"]).output)
    assert (figures["variants"], figures["layers"]) == (
        ["wine", "sea", "plain"],
        ["specular", "clearcoat", "transmission"],
    )
