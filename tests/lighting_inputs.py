"""Files for the tests of the options that light a model."""

import numpy as np

from tests.io.writers import Gltf
from vsgpy.io.exr import exr_bytes


def sky(path, above=(1, 1, 1), below=None):
    """An OpenEXR environment, with one radiance above the horizon and one below."""
    pixels = np.ones((8, 16, 4), np.float32)
    pixels[:4, :, :3], pixels[4:, :, :3] = above, above if below is None else below
    path.write_bytes(exr_bytes(pixels))
    return path


def product(path, lux=None):
    """A white square that faces +Z, whose variants are "red" and "blue". With `lux`, a sun shines on it."""
    gltf, name = Gltf(), "KHR_materials_variants"
    for color in [1, 1, 1, 1], [1, 0, 0, 1], [0, 0, 1, 1]:
        gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": color, "metallicFactor": 0})
    mappings = [{"material": 1 + number, "variants": [number]} for number in range(2)]
    corners = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    gltf.show(corners, [0, 1, 2, 0, 2, 3], material=0, extensions={name: {"mappings": mappings}})
    if lux:
        gltf.light(type="directional", intensity=lux)
    gltf.json.setdefault("extensions", {})[name] = {"variants": [{"name": "red"}, {"name": "blue"}]}
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gltf.glb())
    return path
