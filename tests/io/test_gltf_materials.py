import numpy as np
import pytest
from PIL import Image

from tests.io.inspection import draws_of, only_draw
from tests.io.writers import GREEN, RED, Gltf, data_uri, picture, write
from vsgpy.errors import LoadWarning
from vsgpy.io import load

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
        ({"minFilter": 9987}, (("repeat", "repeat"), "linear", True)),
        (
            {"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729},
            (("clamp", "mirror"), "nearest", False),
        ),
    ],
)
def test_samplers(tmp_path, gltf, sampler, expected):
    index = gltf.texture(picture([[RED]]), sampler=gltf.add("samplers", **sampler))
    texture = only_draw(
        show_with(gltf, {"baseColorTexture": {"index": index}}).save(tmp_path)
    ).material.texture
    assert (texture.wrap, texture.filter, texture.mipmaps) == expected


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
    np.testing.assert_allclose(
        only_draw(show_with(gltf, {"baseColorTexture": reference}).save(tmp_path)).uvs, expected
    )


def test_the_factors_are_scaled_by_the_mean_of_their_map(tmp_path, gltf):
    index = gltf.texture(picture([[[255, 102, 0], [255, 204, 102]]]))
    show_with(gltf, {"metallicRoughnessTexture": {"index": index}, "roughnessFactor": 0.5})
    material = only_draw(gltf.save(tmp_path)).material
    assert (material.metallic, material.roughness, material.texture) == (
        pytest.approx(0.2),
        pytest.approx(0.3),
        None,
    )


def test_only_images_in_use_are_decoded_and_each_once(tmp_path, gltf, monkeypatch):
    opened, open_image = [], Image.open
    monkeypatch.setattr(
        Image, "open", lambda file, **options: opened.append(file) or open_image(file, **options)
    )
    used, unused = gltf.texture(picture([[RED]])), gltf.texture(picture([[GREEN]]))
    same, clamped = (
        gltf.add("textures", source=0),
        gltf.add("textures", source=0, sampler=gltf.add("samplers", wrapS=33071)),
    )
    for index in (used, same, clamped):
        pbr = {"baseColorTexture": {"index": index}, "metallicRoughnessTexture": {"index": used}}
        show_with(gltf, pbr, normalTexture={"index": unused})
    first, second, third = (draw.material.texture for draw in draws_of(load(gltf.save(tmp_path))))
    assert first is second is not third
    assert len(opened) == 1


def test_a_missing_image_warns_once_and_leaves_no_metal(tmp_path, gltf):
    reference = {"index": gltf.add("textures", source=gltf.add("images", uri="gone.png"))}
    show_with(gltf, {"baseColorTexture": reference, "metallicRoughnessTexture": reference})
    with pytest.warns(LoadWarning, match="gone.png") as caught:
        material = only_draw(gltf.save(tmp_path)).material
    assert (len(caught), material.texture, material.metallic) == (1, None, 0)
