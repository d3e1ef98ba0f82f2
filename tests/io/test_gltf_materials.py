import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import draws_of, only_draw
from tests.io.writers import BLUE, GREEN, RED, Gltf, data_uri, picture
from vsgpy.errors import LoadWarning
from vsgpy.io import images, load
from vsgpy.scene import UvMapping
from vsgpy.scene.color import srgb_to_linear

UVS = [[0, 0], [1, 0], [0, 1]]
HALF_IN_SRGB = 0.735357


@pytest.fixture
def gltf():
    return Gltf()


def show_with(gltf, pbr, **fields):
    material = gltf.add("materials", pbrMetallicRoughness=pbr, **fields)
    return gltf.show(material=material, TEXCOORD_0=gltf.accessor(UVS), TEXCOORD_1=gltf.accessor(UVS[::-1]))


def test_the_defaults_are_those_of_gltf(tmp_path, gltf):
    material = only_draw(show_with(gltf, {}).save(tmp_path)).material
    assert material.color == pytest.approx((1, 1, 1, 1))
    assert (material.metallic, material.roughness, material.alpha_mode) == (1, 1, "opaque")
    assert not material.double_sided
    assert not material.unlit


def test_factors_and_flags(tmp_path, gltf):
    pbr = {"baseColorFactor": [0.5, 0, 1.5, 0.5], "metallicFactor": 0.25, "roughnessFactor": 0.75}
    extensions = {"KHR_materials_unlit": {}, "ACME_fur": {}}
    show_with(
        gltf, pbr, name="net", alphaMode="MASK", alphaCutoff=0.3, doubleSided=True, extensions=extensions
    )
    material = only_draw(gltf.save(tmp_path)).material
    assert material.color == pytest.approx((HALF_IN_SRGB, 0, 1, 0.5))
    assert (material.name, material.metallic, material.roughness) == ("net", 0.25, 0.75)
    assert (material.alpha_mode, material.alpha_cutoff) == ("mask", 0.3)
    assert material.double_sided
    assert material.unlit


@pytest.mark.parametrize(
    ("dtype", "full", "normalized"),
    [(np.float32, 1, False), (np.uint8, 255, True), (np.uint8, 255, False), (np.uint16, 65535, False)],
)
def test_vertex_colours_become_srgb_and_their_alpha_does_not(tmp_path, gltf, dtype, full, normalized):
    colors = gltf.accessor([[full, full / 5, 0, full / 5]] * 3, dtype, normalized=normalized)
    draw = only_draw(gltf.show(COLOR_0=colors).save(tmp_path))
    assert (draw.colors[0].tolist(), draw.material.color) == ([255, 124, 0, 51], (1, 1, 1, 1))


@pytest.mark.parametrize("storage", ["view", "data", "file", "webp"])
def test_an_image_is_read_from_wherever_it_is(tmp_path, gltf, storage):
    encoded = picture([[RED], [GREEN]], "WEBP" if storage == "webp" else "PNG", lossless=True)
    write(tmp_path / "my wood.png", encoded)
    places = {"data": {"uri": data_uri(encoded)}, "file": {"uri": "my%20wood.png"}}
    source = {"source": gltf.add("images", **places.get(storage, {"bufferView": gltf.view(encoded)}))}
    texture = gltf.add(
        "textures", **({"extensions": {"EXT_texture_webp": source}} if storage == "webp" else source)
    )
    draw = only_draw(show_with(gltf, {"baseColorTexture": {"index": texture}}).save(tmp_path))
    assert (draw.material.texture.pixels.tolist(), draw.uvs.tolist()) == ([[RED], [GREEN]], UVS)


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({"minFilter": 9987}, (("repeat", "repeat"), "linear", "linear", True)),
        ({"minFilter": 9986}, (("repeat", "repeat"), "linear", "nearest", True)),
        (
            {"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729},
            (("clamp", "mirror"), "nearest", "linear", False),
        ),
    ],
)
def test_samplers(tmp_path, gltf, sampler, expected):
    index = gltf.texture(picture([[RED]]), sampler=gltf.add("samplers", **sampler))
    texture = only_draw(
        show_with(gltf, {"baseColorTexture": {"index": index}}).save(tmp_path)
    ).material.texture
    assert (texture.wrap, texture.filter, texture.min_filter, texture.mipmaps) == expected


@pytest.mark.parametrize(
    ("number", "transform", "expected"),
    [
        (1, None, UVS[::-1]),
        (0, {"texCoord": 1}, UVS[::-1]),
        (0, {"offset": [10, 20], "scale": [2, 3], "rotation": np.pi / 2}, [[10, 20], [10, 18], [13, 20]]),
    ],
)
def test_the_texture_chooses_and_transforms_the_uvs(tmp_path, gltf, number, transform, expected):
    extensions = {"KHR_texture_transform": transform} if transform else {}
    reference = {"index": gltf.texture(picture([[RED]])), "texCoord": number, "extensions": extensions}
    draw = only_draw(show_with(gltf, {"baseColorTexture": reference}).save(tmp_path))
    mapping = draw.material.uv_mappings[0]
    assert (mapping.uv_set, draw.vertices.get("uvs2")) == (0, None)
    np.testing.assert_allclose(np.c_[draw.uvs, np.ones(3)] @ np.transpose(mapping.matrix), expected)


def test_every_map_has_its_own_texture_and_mapping(tmp_path, gltf):
    maps = [{"index": gltf.texture(picture([[[n, 0, 0]]]))} for n in range(5)]
    moved = {"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}
    show_with(
        gltf,
        {"baseColorTexture": maps[0], "metallicRoughnessTexture": maps[1], "roughnessFactor": 0.5},
        normalTexture=maps[2] | moved | {"scale": -2},
        occlusionTexture=maps[3] | {"texCoord": 1, "strength": 0.25},
        emissiveTexture=maps[4],
        emissiveFactor=[1, 0.5, 0],
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    )
    draw = only_draw(gltf.save(tmp_path))
    material, plain = draw.material, UvMapping()
    assert [texture.pixels[0, 0, 0] for texture in material.textures] == [0, 1, 2, 3, 4]
    assert material.uv_mappings == (plain, plain, UvMapping(0, [[1, 0, 0.5], [0, 1, 0]]), UvMapping(1), plain)
    assert (draw.uvs.tolist(), draw.vertices.get("uvs2").tolist()) == (UVS, UVS[::-1])
    assert (material.metallic, material.roughness) == (1, 0.5)
    assert (material.normal_scale, material.occlusion_strength, material.emissive_strength) == (-2, 0.25, 8)
    assert material.emissive[:3] == pytest.approx((1, HALF_IN_SRGB, 0))


def test_a_third_uv_set_costs_only_the_least_important_map(tmp_path, gltf):
    maps = [{"index": gltf.texture(picture([[RED]])), "texCoord": n} for n in range(3)]
    show_with(gltf, {"baseColorTexture": maps[2]}, normalTexture=maps[1], occlusionTexture=maps[0])
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_2"] = gltf.accessor([[7, 7]] * 3)
    with pytest.warns(LoadWarning, match="occlusionTexture: it uses a third uv set"):
        draw = only_draw(gltf.save(tmp_path))
    assert (draw.uvs.tolist(), draw.vertices.get("uvs2").tolist()) == (UVS[::-1], [[7, 7]] * 3)
    assert (draw.material.uv_mappings[0].uv_set, draw.material.occlusion_texture) == (1, None)


def test_only_the_arrays_that_the_material_needs_are_loaded(tmp_path, gltf):
    bumps = {"normalTexture": {"index": gltf.texture(picture([[BLUE]]))}}
    arrays = {"NORMAL": [0, 0, 1], "TANGENT": [1, 0, 0, -1], "TEXCOORD_0": [0, 0], "TEXCOORD_1": [1, 1]}
    attributes = {name: gltf.accessor([row] * 3) for name, row in arrays.items()}
    for fields in {}, bumps | {"extensions": {"KHR_materials_unlit": {}}}, bumps:
        gltf.show(material=gltf.add("materials", **fields), **attributes)
    plain, unlit, bumpy = (draw.vertices for draw in draws_of(load(gltf.save(tmp_path))))
    assert [*plain.layout.columns] == [*unlit.layout.columns] == ["positions", "normals"]
    assert [*bumpy.layout.columns] == ["positions", "normals", "uvs", "tangents"]
    assert bumpy.get("tangents").tolist() == [[1, 0, 0, -1]] * 3


def specular_glossiness(tmp_path, gltf, **fields):
    gltf.json["extensionsRequired"] = ["KHR_materials_pbrSpecularGlossiness"]
    show_with(gltf, {}, extensions={"KHR_materials_pbrSpecularGlossiness": fields})
    return only_draw(gltf.save(tmp_path)).material


def test_specular_glossiness_factors(tmp_path, gltf):
    material = specular_glossiness(
        tmp_path, gltf, diffuseFactor=[1, 0.5, 0, 0.5], specularFactor=[0, 2, 0.5], glossinessFactor=0.75
    )
    assert material.color == pytest.approx((1, HALF_IN_SRGB, 0, 0.5))
    assert material.specular_color[:3] == pytest.approx((0, 1, HALF_IN_SRGB))
    assert (material.ior, material.metallic, material.roughness) == (0, 0, 0.25)


def test_a_specular_map_without_alpha_needs_no_roughness_map(tmp_path, gltf):
    glossy = {"index": gltf.texture(picture([[RED]]))}
    material = specular_glossiness(tmp_path, gltf, specularGlossinessTexture=glossy, glossinessFactor=0.75)
    assert material.specular_color_texture.pixels.tolist() == [[RED]]
    assert (material.metallic_roughness_texture, material.roughness) == (None, 0.25)


def test_a_lost_specular_map_leaves_no_mirror(tmp_path, gltf):
    gone = {"index": gltf.add("textures", source=gltf.add("images", uri="gone.png"))}
    with pytest.warns(LoadWarning, match="gone.png"):
        material = specular_glossiness(tmp_path, gltf, specularGlossinessTexture=gone)
    assert srgb_to_linear(material.specular_color[:3]) == pytest.approx([0.04] * 3)
    assert material.roughness == 0.5


def test_specular_glossiness_maps(tmp_path, gltf):
    diffuse, glossy = (
        {"index": gltf.texture(picture([row]))} for row in ([RED], [[9, 9, 9, 0], [9, 9, 9, 200]])
    )
    material = specular_glossiness(
        tmp_path, gltf, diffuseTexture=diffuse, specularGlossinessTexture=glossy, glossinessFactor=0.5
    )
    assert (material.texture.pixels.tolist(), material.metallic, material.roughness) == ([[RED]], 0, 1)
    assert material.metallic_roughness_texture.pixels[0, :, 1].tolist() == [255, 155]
    assert material.specular_color_texture.pixels[0, :, :3].tolist() == [[9, 9, 9]] * 2


def test_only_images_in_use_are_decoded_and_each_once(tmp_path, gltf, monkeypatch):
    decoded, decode = [], images.rgba_of
    monkeypatch.setattr(images, "rgba_of", lambda image: decoded.append(image) or decode(image))
    used, unused = gltf.texture(picture([[RED]])), gltf.texture(picture([[GREEN]]))
    gltf.add("materials", normalTexture={"index": unused})
    same = gltf.add("textures", source=0)
    clamped = gltf.add("textures", source=0, sampler=gltf.add("samplers", wrapS=33071))
    for index in (used, same, clamped):
        show_with(gltf, {"baseColorTexture": {"index": index}, "metallicRoughnessTexture": {"index": used}})
    first, second, third = (draw.material.texture for draw in draws_of(load(gltf.save(tmp_path))))
    assert first is second is not third
    assert len(decoded) == 1


def test_a_missing_image_warns_once_and_leaves_no_metal_or_glow(tmp_path, gltf):
    reference = {"index": gltf.add("textures", source=gltf.add("images", uri="gone.png"))}
    pbr = {"baseColorTexture": reference, "metallicRoughnessTexture": reference}
    show_with(gltf, pbr, emissiveTexture=reference, emissiveFactor=[1, 1, 1])
    with pytest.warns(LoadWarning, match="gone.png") as caught:
        material = only_draw(gltf.save(tmp_path)).material
    assert (len(caught), material.texture, material.metallic, material.emissive[:3]) == (
        1,
        None,
        0,
        (0, 0, 0),
    )


def test_a_filter_of_minus_one_is_the_default(tmp_path, gltf):
    index = gltf.texture(picture([[RED]]), sampler=gltf.add("samplers", minFilter=-1, magFilter=-1))
    texture = only_draw(
        show_with(gltf, {"baseColorTexture": {"index": index}}).save(tmp_path)
    ).material.texture
    assert (texture.filter, texture.mipmaps) == ("linear", True)


def test_a_primitive_with_no_material_has_the_default_one(tmp_path, gltf):
    gltf.show(material=gltf.add("materials")).show().show(COLOR_0=gltf.accessor(np.ones((3, 4)) / 2))
    looks = {
        (*np.round(each.color, 9), each.metallic, each.roughness, each.double_sided, each.alpha_mode)
        for each in (draw.material for draw in draws_of(load(gltf.save(tmp_path))))
    }
    assert looks == {(1, 1, 1, 1, 1, 1, False, "opaque")}


@pytest.mark.parametrize("mode", [0, 1, 3])
def test_points_and_lines_without_normals_show_their_colour_plus_their_glow(tmp_path, gltf, mode):
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorFactor": [0.5, 0, 0.5, 1]},
        emissiveFactor=[0, 1, 0.25],
        emissiveTexture={"index": gltf.texture(picture([[(255, 255, 255), (0, 0, 0)]]))},
    )
    colors, uvs = gltf.accessor([[1, 1, 0.5]] * 2), gltf.accessor([[0.25, 0], [1.75, 0]])
    gltf.show(np.eye(3)[:2], mode=mode, material=material, COLOR_0=colors, TEXCOORD_0=uvs)
    draw = only_draw(gltf.save(tmp_path))
    assert draw.colors.tolist() == [[188, 255, 188, 255], [188, 0, 137, 255]]
    assert (draw.material.color, draw.material.emissive[:3]) == ((1, 1, 1, 1), (0, 0, 0))
