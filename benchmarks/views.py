"""Views a second, colour and depth at 640x480, of a 10,000-triangle textured model: vsgpy beside pyrender.

    python benchmarks/views.py [--seconds 5] [--rounds 3] [--pyrender-python PATH]

Each has a process of its own, and they take turns. pyrender takes four samples a pixel on EGL, as vsgpy does
by default, but one on OSMesa, so there is a pair of each. `scripts/bench` makes an environment that has it.
"""

import argparse
import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

WIDTH, HEIGHT, FOV_Y = 640, 480, 45.0
RINGS, SIDES = 100, 50  # two triangles to a cell
VIEWS = 24
LEAST_AGREEMENT = 0.98


def model():
    """A torus: positions, indices, normals, uvs and a 1024x1024 red and blue texture."""
    u, v = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, RINGS + 1), np.linspace(0, 1, SIDES + 1)))
    spine = np.stack([np.sin(2 * np.pi * u), 0 * u, np.cos(2 * np.pi * u)], axis=1)
    normals = np.cos(2 * np.pi * v)[:, None] * spine + np.outer(np.sin(2 * np.pi * v), (0, 1, 0))
    corner = (np.arange(SIDES)[:, None] * (RINGS + 1) + np.arange(RINGS)).reshape(-1, 1)
    indices = (corner + np.array([0, 1, RINGS + 2, 0, RINGS + 2, RINGS + 1])).reshape(-1, 3)
    squares = np.add.outer(np.arange(1024) // 64, np.arange(1024) // 64) % 2
    texture = np.array([(220, 40, 40), (40, 40, 220)], np.uint8)[squares]
    return spine + 0.45 * normals, indices, normals, np.stack([u, v], axis=1), texture


def eyes():
    turns = 2 * np.pi * np.arange(VIEWS) / VIEWS
    return np.stack([2.8 * np.sin(turns), 2 + 0.5 * np.sin(2 * turns), 2.8 * np.cos(turns)], axis=1)


def vsgpy_views(many, **options):
    """Returns the device's name, and colour and depth for ever."""
    import vsgpy as vsg

    *arrays, texture = model()
    scene = vsg.VertexIndexDraw(*arrays, material=vsg.Material(texture=vsg.Texture(texture)))
    renderer, outputs = vsg.Renderer(WIDTH, HEIGHT, **options), ("color", "depth")
    cameras = (vsg.Camera.look_at(eye, (0, 0, 0), fov_y=FOV_Y) for eye in itertools.cycle(eyes()))
    if many:
        frames = renderer.render_many(scene, cameras, outputs)
    else:
        frames = (renderer.render(scene, camera, outputs) for camera in cameras)
    return renderer.device.info.name, ((frame.color, frame.depth) for frame in frames)


def pyrender_views(platform):
    os.environ["PYOPENGL_PLATFORM"] = platform
    os.environ.setdefault("EGL_PLATFORM", "surfaceless")
    np.infty = np.inf  # noqa: NPY201 - pyrender predates numpy 2
    import pyrender

    positions, indices, normals, uvs, texture = model()
    material = pyrender.MetallicRoughnessMaterial(
        baseColorTexture=texture, metallicFactor=0, roughnessFactor=0.5
    )
    primitive = pyrender.Primitive(positions, normals, texcoord_0=uvs, indices=indices, material=material)
    scene = pyrender.Scene(bg_color=(0.2, 0.2, 0.2), ambient_light=(0.3, 0.3, 0.3))
    scene.add(pyrender.Mesh([primitive]))
    camera = scene.add(pyrender.PerspectiveCamera(math.radians(FOV_Y), 0.5, 10))
    scene.add(pyrender.DirectionalLight(intensity=3), parent_node=camera)
    renderer = pyrender.OffscreenRenderer(WIDTH, HEIGHT)

    def draw(eye):
        backward, right = eye / np.linalg.norm(eye), np.cross((0, 1, 0), eye) / math.hypot(eye[0], eye[2])
        pose = np.eye(4)
        pose[:3] = np.stack([right, np.cross(backward, right), backward, eye], axis=1)
        scene.set_pose(camera, pose)
        return renderer.render(scene)

    return platform, map(draw, itertools.cycle(eyes()))


CASES = {
    "pyrender, 4 samples": partial(pyrender_views, "egl"),
    "vsgpy render_many": partial(vsgpy_views, many=True),
    "vsgpy render": partial(vsgpy_views, many=False),
    "pyrender, 1 sample": partial(pyrender_views, "osmesa"),
    "vsgpy render_many, 1 sample": partial(vsgpy_views, many=True, samples=1),
}


def measure(case, seconds, destination):
    """Whole orbits, so that every renderer draws the same views, and the last is the same too."""
    device, views = CASES[case]()
    for _ in range(VIEWS):
        next(views)
    start, count = time.perf_counter(), 0
    while count % VIEWS or not count or time.perf_counter() < start + seconds:
        color, depth = next(views)
        count += 1
    np.savez(destination, rate=count / (time.perf_counter() - start), device=device, color=color, depth=depth)


def in_own_process(case, options):
    python = options.pyrender_python if case.startswith("pyrender") else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.npz"
        command = [python, __file__, "--seconds", str(options.seconds), "--measure", case, result]
        if subprocess.run(command).returncode:
            raise SystemExit(f"{case} failed under {python}; --help says what it needs")
        with np.load(result) as arrays:
            return dict(arrays)


def check(case, result, reference):
    """Returns the share of the model's pixels at which the two depths agree."""
    depth, color = result["depth"], result["color"].astype(int)
    redness = (color[..., 0] - color[..., 2])[depth > 0]
    if (depth > 0).mean() < 0.2 or min((redness > 30).mean(), (redness < -30).mean()) < 0.3:
        raise SystemExit(f"{case} did not draw the model with its texture")
    either = (depth > 0) | (reference["depth"] > 0)
    agreement = np.isclose(depth, reference["depth"], rtol=0.01)[either].mean()
    if agreement < LEAST_AGREEMENT:
        raise SystemExit(f"the depth of {case} agrees with pyrender's at only {agreement:.1%} of pixels")
    return agreement


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=5, help="for each renderer in each round")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--pyrender-python", default=sys.executable, help="an interpreter that has pyrender")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.measure:
        measure(options.measure[0], options.seconds, options.measure[1])
        return

    rounds = [{case: in_own_process(case, options) for case in CASES} for _ in range(options.rounds)]
    rates = {case: statistics.median(float(results[case]["rate"]) for results in rounds) for case in CASES}
    agreements = {
        case: min(check(case, each[case], each["pyrender, 1 sample"]) for each in rounds) for case in CASES
    }
    print(f"{len(model()[1]):,} textured triangles, colour and depth at {WIDTH}x{HEIGHT}")
    print(f"{'':<28}{'views/s':>8}{'/ pyrender 4':>14}{'/ pyrender 1':>14}{'same depth':>12}  device")
    for case, rate in rates.items():
        ratios = "".join(f"{rate / rates[peer]:>14.2f}" for peer in CASES if peer.startswith("pyrender"))
        figures = f"{rate:>8.1f}{ratios}{agreements[case]:>12.1%}"
        print(f"{case:<28}{figures}  {rounds[0][case]['device']}")


if __name__ == "__main__":
    main()
