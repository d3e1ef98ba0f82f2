"""Small scenes that between them use every kind of material, output and target.

After a change that is meant to alter their pictures, write the references again and look at them:

    python -m tests.rendering.reference_scenes
"""

from pathlib import Path

import numpy as np
from PIL import Image

import vsgpy as vsg
from tests.programs import ROOT
from tests.shapes import QUAD_INDICES, QUAD_UVS, corners, moved, quad, unlit

FOLDER = Path(__file__).parent / "references"
SIZE = 96
CAMERA = vsg.Camera.look_at((1.1, 1.3, 3.4), (0, 0, 0), fov_y=40)
OUTPUTS = ("color", "depth", "normal", "id")


def ball(material=None, radius=1.0, smooth=True, colors=None, **options):
    u, v = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 25), np.linspace(0, 1, 13)))
    around, down = 2 * np.pi * u, np.pi * v
    normals = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=1)
    first = (np.arange(12)[:, None] * 25 + np.arange(24)).reshape(-1, 1)
    vertices = vsg.Vertices(
        radius * normals,
        normals if smooth else None,
        np.stack([u, v], axis=1),
        colors and colors(normals),
        uvs2=np.stack([v, u], axis=1),
        tangents=np.stack([np.cos(around), 0 * u, -np.sin(around), 0 * u - 1], axis=1)
        if options.pop("tangents", False)
        else None,
    )
    indices = (first + np.array([0, 25, 26, 0, 26, 1])).reshape(12, 24, 2, 3)
    has_area = np.ones((12, 24, 2), bool)
    has_area[0, :, 1] = has_area[-1, :, 0] = False  # at the poles; drivers differ on which way these face
    indices = indices[has_area]
    return vsg.VertexIndexDraw(vertices, indices, material=material, **options)


def waves(low, high, cycles=2):
    """A smooth picture, so that drivers agree on it however they filter."""
    turns = 2 * np.pi * cycles * (np.arange(32) + 0.5) / 32
    share = (0.5 + 0.5 * np.outer(np.sin(turns), np.sin(turns)))[..., None]
    return vsg.Texture(np.array(low) * (1 - share) + np.array(high) * share)


def rainbow(normals):
    return 0.5 + 0.5 * normals


def floor():
    points = corners(-2, -2, 2, 2)[:, [1, 2, 0]] - (0, 1, 0)
    return vsg.VertexIndexDraw(points, QUAD_INDICES, material=vsg.Material((0.7, 0.7, 0.7), roughness=1))


def every_map(**options):
    material = vsg.Material(
        texture=waves((0.9, 0.5, 0.2), (0.2, 0.5, 0.9)),
        metallic=1,
        roughness=1,
        metallic_roughness_texture=waves((0, 0.3, 0), (0, 0.8, 1), 1),
        normal_texture=waves((0.3, 0.5, 1), (0.7, 0.6, 1), 3),
        normal_scale=0.8,
        occlusion_texture=waves((0.3, 0, 0), (1, 0, 0), 1),
        occlusion_strength=0.7,
        emissive=(0.4, 0.1, 0),
        emissive_texture=waves((0, 0, 0), (1, 1, 1)),
        uv_mappings={
            "texture": vsg.UvMapping(0, [[1, 0.5, 0.1], [0, 1, 0.2]]),
            "occlusion_texture": vsg.UvMapping(1),
        },
    )
    return ball(material, **options)


def bent():
    joint, weights = vsg.MatrixTransform(vsg.rotate(40, (0, 0, 1))), vsg.MorphWeights([0.5])
    still, rest = vsg.MatrixTransform(), ball(radius=0.7)
    upper = np.clip(rest.positions[:, 1:2] + 0.5, 0, 1)
    figure = vsg.Group([still, joint])
    deformation = vsg.Deformation(
        skin=vsg.Skin(figure, [still, joint]),
        joints=np.tile([0, 1], (len(upper), 1)),
        weights=np.hstack([1 - upper, upper]),
        morph_weights=weights,
        morph_positions=[rest.positions * (0, 1, 0)],
    )
    figure.add(vsg.VertexIndexDraw(rest.positions, rest.indices, rest.normals, deformation=deformation))
    return figure


def lines_and_points():
    turns = np.linspace(0, 4 * np.pi, 40)
    helix = np.stack([np.cos(turns), turns / 7 - 0.9, np.sin(turns)], axis=1)
    pairs = np.stack([np.arange(39), np.arange(1, 40)], axis=1)
    lines = vsg.VertexIndexDraw(helix, pairs, material=unlit((1, 0.8, 0.2)), topology="lines")
    dots = vsg.Material(point_size=5)
    points = vsg.VertexIndexDraw(helix * 0.6, normals=helix, material=dots, topology="points")
    return vsg.Group([lines, points])


def contours():
    folder = ROOT / "examples/shaders"
    shader = vsg.Shader.from_files(folder / "contours.vert.spv", folder / "contours.frag.spv")
    return vsg.StateGroup([ball(vsg.Material((0.3, 0.8, 0.5)))], shader=shader)


def sheet(**options):
    texture = waves((0.9, 0.7, 0.1, 0.1), (0.9, 0.7, 0.1, 1), 1)
    return quad(z=0.8, uvs=QUAD_UVS, material=vsg.Material(texture=texture, **options))


def lamps():
    return [
        vsg.DirectionalLight((1, 0.9, 0.8), 1.5, (-1, -1, -1)),
        vsg.PointLight((0.2, 0.4, 1), 4, (-1.5, 0, 1.5), range=5),
        vsg.SpotLight((1, 0.2, 0.2), 20, (1.5, 2, 0), (0, -1, 0), 10, 30),
    ]


SCENES = {
    "plastic": lambda: ball(vsg.Material((0.8, 0.2, 0.2), roughness=0.35)),
    "metal": lambda: ball(vsg.Material((1, 0.8, 0.4), metallic=1, roughness=0.25)),
    "flat": lambda: ball(smooth=False),
    "vertex_colors": lambda: ball(colors=rainbow),
    "unlit_texture": lambda: ball(unlit(texture=waves((1, 0.5, 0), (0, 0.3, 1)))),
    "emissive": lambda: ball(vsg.Material((0.2, 0.2, 0.2), emissive=(0.1, 0.6, 0.2), emissive_strength=2)),
    "every_map": every_map,
    "every_map_with_tangents": lambda: every_map(tangents=True),
    "cut_out": lambda: vsg.Group([ball(radius=0.6), sheet(alpha_mode="mask")]),
    "blended": lambda: vsg.Group([ball(radius=0.6), sheet(), quad((0.2, 0.4, 1, 0.4), z=-0.8)]),
    "lamps": lambda: vsg.Group([ball(radius=0.8), floor(), *lamps()]),
    "ambient": lambda: vsg.Group([ball(radius=0.8), floor(), vsg.AmbientLight(intensity=2), lamps()[1]]),
    "instances": lambda: ball(
        radius=0.4, instances=vsg.translate([[-1, 0, 0], [0, 0, 0], [1, 0, 0]]) @ vsg.scale((-1, 2, 1))
    ),
    "deformed": bent,
    "lines_and_points": lines_and_points,
    "wireframe": lambda: vsg.StateGroup([ball(unlit((0.4, 1, 1)))], wireframe=True),
    "inside": lambda: vsg.StateGroup([ball()], cull="front"),
    "overlay": lambda: vsg.Group(
        [ball(), vsg.StateGroup([quad((0, 1, 0), (-0.3, -0.3, 0.3, 0.3), z=1.2)], depth_test=False)]
    ),
    "users_shader": contours,
}


def strip(frame):
    """Every output as a picture, side by side. Ids are given in the order in which they first appear."""
    opaque = np.full((*frame.depth.shape, 1), 255)
    depth = np.clip((frame.depth[..., None] - 2) * 64, 0, 255).repeat(3, axis=2)
    values, firsts, ranks = np.unique(frame.id, return_index=True, return_inverse=True)
    numbers = (np.argsort(np.argsort(firsts)) * (values > 0))[ranks].reshape(*frame.id.shape, 1)
    measures = depth, frame.normal * 127 + 128, numbers * (151, 83, 211) % 256
    return np.hstack([frame.color, *(np.dstack([np.rint(each), opaque]) for each in measures)]).astype(
        np.uint8
    )


def outputs_of(name, device):
    """The top row has one sample a pixel; the bottom row has four, and a clear background."""
    rows = []
    for samples, alpha in (1, 1), (4, 0):
        with vsg.Renderer(SIZE, SIZE, samples, (0.2, 0.2, 0.25, alpha), device) as renderer:
            rows.append(strip(renderer.render(SCENES[name](), CAMERA, OUTPUTS)))
    return np.vstack(rows)


def views_and_a_texture(device):
    """Two views side by side, one over both, and in it a picture that another target drew."""
    scene = SCENES["blended"]()
    with vsg.Framebuffer(32, 32, 4, device) as inner, vsg.Framebuffer(2 * SIZE, SIZE, 4, device) as outer:
        screen = quad(uvs=QUAD_UVS, material=unlit(texture=inner.texture))
        views = [
            vsg.View(scene, CAMERA, (0, 0, 0.5, 1)),
            vsg.View(scene, vsg.Camera.look_at((-2, 1, 3), (0, 0, 0)), (0.5, 0, 0.5, 1)),
            vsg.View(moved(screen, z=-3), CAMERA, (0.25, 0.25, 0.5, 0.75)),
        ]
        source = vsg.CommandGraph(inner, vsg.View(SCENES["metal"](), CAMERA), background=(0, 0.3, 0.6))
        with vsg.Viewer([vsg.CommandGraph(outer, views), source]) as viewer:
            viewer.frame()
            return outer.read()


def tiles(device):
    with vsg.Renderer(2 * SIZE, 2 * SIZE, 4, device=device, tile_size=128) as renderer:
        return strip(renderer.render(vsg.Group([SCENES["blended"](), floor()]), CAMERA, OUTPUTS))


PICTURES = {name: lambda device, name=name: outputs_of(name, device) for name in SCENES} | {
    "views_and_a_texture": views_and_a_texture,
    "tiles": tiles,
}

if __name__ == "__main__":
    with vsg.open_device("software") as software:
        for title, draw in PICTURES.items():
            Image.fromarray(draw(software)).save(FOLDER / f"{title}.png", optimize=True)
