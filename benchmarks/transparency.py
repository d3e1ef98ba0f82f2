"""Milliseconds a frame for one textured, double-sided mesh in each alpha mode. One JSON line for each.

python transparency.py
"""

import json

import numpy as np
import parts
import trimesh

import vsgpy as vsg


def torus(alpha_mode):
    mesh = trimesh.creation.torus(1, 0.4, major_sections=100, minor_sections=50)
    texels = np.full((256, 256, 4), 200, np.uint8)
    if alpha_mode == "mask":
        texels[..., 3] = 255 * (np.indices((256, 256)).sum(axis=0) // 16 % 2)
    material = vsg.Material(texture=vsg.Texture(texels), alpha_mode=alpha_mode, double_sided=True)
    return vsg.VertexIndexDraw(
        mesh.vertices, mesh.faces, mesh.vertex_normals, mesh.vertices[:, :2], material=material
    )


def frame_ms(renderer, scene):
    camera = vsg.Camera.look_at((0, -2.2, 2.2), (0, 0, 0), (0, 0, 1))
    renderer.render(scene, camera)
    return round(parts.median_frame(lambda _: renderer.render(scene, camera))[0], 1)


if __name__ == "__main__":
    for samples in 1, 4:
        with vsg.Renderer(1024, 768, samples) as renderer:
            row = {mode: frame_ms(renderer, torus(mode)) for mode in ("opaque", "mask", "blend")}
        print(json.dumps({"samples": samples} | row))
