"""A failure of the machine is never blamed on the file, and never leaves a grey model."""

import errno
import subprocess
import sys

import DracoPy
import numpy as np
import pytest
from PIL import Image, ImageFile

import vsgpy as vsg
from tests.files import write
from tests.io.writers import RED, TRIANGLE, Gltf, picture, textured_obj
from tests.osgb.writers import OldFile

LIMITED = """
import os, resource, sys, warnings
import vsgpy as vsg
warnings.simplefilter("error")
vsg.load(sys.argv[1])
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
for spare in range(10, 200, 15):
    resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, resource.RLIM_INFINITY))
    try:
        vsg.load(sys.argv[2])
    except MemoryError:
        print("memory")
    else:
        print("loaded")
"""


def failing_with(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.fixture(params=["obj", "glb", "osgb"])
def textured(request, tmp_path):
    jpeg = picture([[RED[:3]]], "JPEG")
    if request.param == "obj":
        return textured_obj(tmp_path, jpeg)
    if request.param == "osgb":
        writer = OldFile()
        return write(tmp_path / "a.osgb", writer.file(writer.tile(writer.embedded(jpeg))))
    gltf = Gltf()
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": gltf.texture(jpeg)}})
    return gltf.show(material=material).save(tmp_path)


@pytest.mark.parametrize("error", [MemoryError(), OSError("out of memory when reading image file")])
def test_memory_that_runs_out_in_a_texture_is_named(textured, monkeypatch, error):
    monkeypatch.setattr(ImageFile.ImageFile, "load", failing_with(error))
    with pytest.raises(MemoryError, match="memory ran out while decoding the texture"):
        vsg.load(textured)


def test_a_decoder_that_cannot_be_loaded_is_not_a_bad_texture(tmp_path, monkeypatch):
    path = textured_obj(tmp_path, picture([[RED]]))
    monkeypatch.setattr(Image, "preinit", failing_with(OSError(errno.EMFILE, "Too many open files")))
    with pytest.raises(OSError, match="Too many open files"):
        vsg.load(path)


@pytest.mark.parametrize(("format", "options"), [("JPEG", {"progressive": True}), ("WEBP", {"method": 0})])
def test_decoders_that_call_a_lack_of_memory_broken_data(tmp_path, format, options):
    paths = [
        textured_obj(tmp_path / str(side), picture(Image.new("RGB", (side, side), "red"), format, **options))
        for side in (8, 2800)
    ]
    run = subprocess.run([sys.executable, "-c", LIMITED, *paths], capture_output=True, text=True)
    assert set(run.stdout.split()) == {"memory", "loaded"} and not run.returncode, run.stderr


def test_memory_that_runs_out_in_draco_is_not_damage(tmp_path, monkeypatch):
    gltf = Gltf()
    primitive = gltf.draco_primitive(TRIANGLE, np.array([[0, 1, 2]]))
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive]))
    monkeypatch.setattr(DracoPy, "decode", failing_with(MemoryError("std::bad_alloc")))
    with pytest.raises(MemoryError, match="Draco"):
        vsg.load(gltf.save(tmp_path))
