"""Which files a model can reach, and how its textures are decoded."""

import os

import numpy as np
import pytest
from PIL import Image

from tests.files import write
from tests.io.inspection import only_draw, refusal
from tests.io.writers import GREEN, RED, Gltf, picture
from vsgpy.errors import LoadWarning
from vsgpy.io import images, load

MAPPED = "mtllib model.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "project" / "models"


def textured(folder, name):
    write(folder / "model.mtl", f"newmtl a\nmap_Kd {name}\n")
    return write(folder / "model.obj", MAPPED)


def warning_without_texture(path):
    with pytest.warns(LoadWarning) as caught:
        draw = only_draw(path)
    assert (draw.primitive_count, draw.material.texture, len(caught)) == (1, None, 1)
    return str(caught[0].message)


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("old wood.png", "old wood.png"),
        ('"old wood.png"', "old wood.png"),
        ("wood #2.png", "wood #2.png"),
        ("wood.png # the floor", "wood.png"),
        (r".\maps\\wood.png", "maps/wood.png"),
        ("MAPS/Wood.PNG", "maps/wood.png"),
        ("caf\u00e9.png", "cafe\u0301.png"),
        ("../textures/wood.png", "../textures/wood.png"),
        ("wood.png", "../textures/wood.png"),
        (r"C:\Users\ann\maps\wood.png", "maps/wood.png"),
        ("/home/ann/wood.png", "wood.png"),
        ("file:///D:/art/wood.png", "some/where/wood.png"),
    ],
)
def test_a_texture_is_found_as_exporters_name_it(folder, written, on_disk):
    path = textured(folder, written)
    write(folder / on_disk, picture([[RED]]))
    assert only_draw(path).material.texture.pixels.tolist() == [[RED]]


def test_the_folders_next_to_the_models_are_tried_after_every_other_place(folder):
    path = textured(folder, "maps/wood.png # oak")  # which has two spellings
    write(folder / "../maps/wood.png # oak", picture([[GREEN]]))
    assert only_draw(path).material.texture.pixels.tolist() == [[GREEN]]
    write(folder / "wood.png", picture([[RED]]))
    assert only_draw(path).material.texture.pixels.tolist() == [[RED]]


def test_a_texture_is_looked_for_beside_its_library_first(folder):
    write(folder / "materials" / "model.mtl", "newmtl a\nmap_Kd wood.png\n")
    write(folder / "wood.png", picture([[RED]]))
    path = write(folder / "model.obj", MAPPED.replace("model.mtl", r"materials\model.mtl"))
    assert only_draw(path).material.texture.pixels.tolist() == [[RED]]
    write(folder / "materials" / "wood.png", picture([[GREEN]]))
    assert only_draw(path).material.texture.pixels.tolist() == [[GREEN]]


@pytest.mark.parametrize("route", ["relative", "absolute", "link"])
def test_a_texture_beyond_the_parent_folder_needs_root(tmp_path, folder, route):
    outside = write(tmp_path / "private.png", picture([[RED]]))
    path = textured(folder, {"relative": "../../private.png", "absolute": outside, "link": "link.png"}[route])
    (folder / "link.png").symlink_to(outside)
    assert "root= or --root" in warning_without_texture(path)
    assert only_draw(path, root=tmp_path).material.texture.pixels.tolist() == [[RED]]


@pytest.mark.parametrize("uri", ["../data.bin", "%2e%2e/data.bin", "..\\data.bin", "link.bin"])
def test_a_buffer_beyond_the_models_folder_needs_root(folder, uri):
    gltf = Gltf().show()
    path = write(folder / "model.gltf", gltf.text(uri))
    (folder / "link.bin").symlink_to(write(folder.parent / "data.bin", gltf.binary))
    assert "root= or --root" in refusal(path)
    assert only_draw(path, root=folder.parent).primitive_count == 1


def test_a_model_reached_through_a_linked_folder_finds_its_files(tmp_path, folder):
    gltf = Gltf().show()
    write(folder / "model.gltf", gltf.text("data.bin"))
    write(folder / "data.bin", gltf.binary)
    (tmp_path / "shortcut").symlink_to(folder)
    assert only_draw(tmp_path / "shortcut" / "model.gltf").primitive_count == 1


def test_a_url_is_refused(folder, monkeypatch):
    monkeypatch.delattr("socket.socket")
    assert "is a URL" in warning_without_texture(textured(folder, "https://models.invalid/wood.png"))
    assert "is a URL" in refusal(write(folder / "a.gltf", Gltf().show().text("https://models.invalid/a.bin")))


@pytest.mark.parametrize("uri", ["gone.bin", "pipe.bin", ".", "a\0b", "x" * 5000, "loop.bin"], ids=range(6))
def test_a_buffer_must_be_a_regular_file(folder, uri):
    path = write(folder / "model.gltf", Gltf().show().text(uri))
    os.mkfifo(folder / "pipe.bin")
    (folder / "loop.bin").symlink_to("loop.bin")
    assert "buffers[0]" in (message := refusal(path))
    assert "missing, or is not a regular file" in message


def test_a_missing_texture_warns_once_however_often_it_is_named(folder):
    path = textured(folder, "gone.png\nmap_d gone.png")
    assert '"gone.png"' in warning_without_texture(path)


def test_a_missing_library_warns_once(folder):
    assert '"model.mtl"' in warning_without_texture(write(folder / "model.obj", MAPPED))


@pytest.mark.parametrize("content", [b"not a picture", picture(np.arange(4096).reshape(64, 64) % 251)[:90]])
def test_a_damaged_texture_warns(folder, content):
    write(folder / "wood.png", content)
    assert '"wood.png"' in warning_without_texture(textured(folder, "wood.png"))


def test_a_texture_past_the_pixel_limit_warns_and_one_near_it_loads_quietly(folder, monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 20)
    write(folder / "wood.png", picture(np.zeros((4, 4))))
    assert only_draw(textured(folder, "wood.png")).material.texture.size == (4, 4)
    write(folder / "wood.png", picture(np.zeros((5, 5))))
    assert "too many pixels" in warning_without_texture(textured(folder, "wood.png"))


@pytest.mark.parametrize(
    ("format", "options"), [("PNG", {}), ("JPEG", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_the_pixel_limit_of_pillow_is_neither_felt_nor_changed(folder, monkeypatch, format, options):
    write(folder / "wood.img", picture(np.full((8, 16), 77), format, **options))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    pixels = only_draw(textured(folder, "wood.img")).material.texture.pixels
    assert pixels.tolist() == [[[77, 77, 77, 255]] * 16] * 8
    assert Image.MAX_IMAGE_PIXELS == 10


def test_a_texture_of_photogrammetry_size_loads(folder):
    image = Image.new("1", (16384, 16384))
    image.putpixel((16383, 16383), 1)
    write(folder / "wood.png", picture(image, compress_level=1))
    pixels = only_draw(textured(folder, "wood.png")).material.texture.pixels
    assert pixels.shape == (16384, 16384, 4)
    assert pixels[-1, -2:].tolist() == [[0, 0, 0, 255], [255, 255, 255, 255]]


@pytest.mark.parametrize(
    ("image", "format", "expected"),
    [
        (Image.new("L", (8, 8), 77), "PNG", [77, 77, 77, 255]),
        (Image.new("LA", (8, 8), (77, 99)), "PNG", [77, 77, 77, 99]),
        (Image.new("1", (8, 8), 1), "PNG", [255, 255, 255, 255]),
        (Image.new("I;16", (8, 8), 77 * 257), "PNG", [77, 77, 77, 255]),
        (Image.new("F", (8, 8), 0.2), "TIFF", [51, 51, 51, 255]),
        (Image.new("RGB", (8, 8), (10, 200, 30)).quantize(), "PNG", [10, 200, 30, 255]),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", RED),
        (Image.new("RGB", (8, 8), (10, 200, 30)), "BMP", [10, 200, 30, 255]),
        (Image.new("RGBA", (8, 8), (10, 200, 30, 0)), "TGA", [10, 200, 30, 255]),
    ],
)
def test_every_kind_of_picture_has_the_right_colours(folder, image, format, expected):
    write(folder / "wood.img", picture(image, format))
    pixels = only_draw(textured(folder, "wood.img")).material.texture.pixels
    np.testing.assert_allclose(pixels[3, 3], expected, atol=1)


def test_each_search_is_reported_before_its_file_is_read(folder):
    path, searches = textured(folder, "old.png"), []

    def edit_library(search):
        searches.append(search)
        write(folder / "model.mtl", "newmtl a\nmap_Kd new.png\n")

    with pytest.warns(LoadWarning):
        load(path, on_search=edit_library)
    found = [(search.names[0], search.found) for search in searches]
    assert found == [("model.mtl", folder / "model.mtl"), ("new.png", None)]
