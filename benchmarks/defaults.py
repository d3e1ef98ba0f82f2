"""Time one renderer with four samples a pixel, which is vsgpy's default, and print one JSON line.

    python defaults.py {vsgpy,vtk} COUNT                       the parts workload, at 512 x 512
    python defaults.py {vsgpy,vtk,pygfx,pyrender} MODEL.glb    a textured model, at 1920 x 1080

The figures are those of parts.py. For a model, `first_ms` includes reading the file. pygfx has no multisampling, and
smooths edges with a filter of its own instead.
"""

import inspect
import json
import math
import os
import sys

import numpy as np
import parts
import workload as w

WIDTH, HEIGHT, SAMPLES = 1920, 1080, 4


def vsgpy_parts():
    import vsgpy as vsg

    def build(positions, centres, near, far):
        scene = vsg.Group(
            vsg.MatrixTransform(
                matrix, [vsg.VertexIndexDraw(box, w.INDICES.copy(), normals=w.NORMALS.copy())]
            )
            for box, matrix in zip(positions, parts.translations(centres), strict=True)
        )
        renderer = vsg.Renderer(w.SIZE, w.SIZE, background=(0, 0, 0, 1))
        return lambda eye: (
            renderer.render(scene, vsg.Camera.look_at(eye, (0, 0, 0), (0, 1, 0), w.FOV_Y, near, far)).color
        )

    return build


def vtk_parts():
    build_plainly = parts.vtk()

    def build(*arguments):
        draw, _ = build_plainly(*arguments)
        inspect.getclosurevars(draw).nonlocals["window"].SetMultiSamples(SAMPLES)  # parts.py stays as it is
        return draw

    return build


def vsgpy_model():
    import vsgpy as vsg

    def build(path, target):
        scene, renderer = vsg.load(path), vsg.Renderer(WIDTH, HEIGHT, background=(0, 0, 0, 1))
        return lambda eye: (
            renderer.render(scene, vsg.Camera.look_at(target + eye, target, fov_y=w.FOV_Y)).color
        )

    return build


def vtk_model():
    import vtk as v
    from vtk.util import numpy_support as ns

    def build(path, target):
        window, importer, pixels = v.vtkRenderWindow(), v.vtkGLTFImporter(), v.vtkUnsignedCharArray()
        window.SetOffScreenRendering(1)
        window.SetMultiSamples(SAMPLES)
        window.SetSize(WIDTH, HEIGHT)
        importer.SetRenderWindow(window)
        importer.SetFileName(path)
        importer.Update()
        renderer = importer.GetRenderer()
        camera = renderer.GetActiveCamera()
        camera.SetViewAngle(w.FOV_Y)
        camera.SetFocalPoint(*target)

        def draw(eye):
            camera.SetPosition(*target + eye)
            renderer.ResetCameraClippingRange()
            window.Render()
            window.GetRGBACharPixelData(0, 0, WIDTH - 1, HEIGHT - 1, 1, pixels)
            return ns.vtk_to_numpy(pixels).reshape(HEIGHT, WIDTH, 4)

        return draw

    return build


def pose(target, eye):
    matrix = parts.pose(eye)
    matrix[:3, 3] += target
    return matrix


def pygfx_model():
    import pygfx as gfx
    from rendercanvas.offscreen import RenderCanvas

    def build(path, target):
        canvas = RenderCanvas(size=(WIDTH, HEIGHT), pixel_ratio=1)
        renderer, scene = gfx.WgpuRenderer(canvas, pixel_ratio=1), gfx.Scene()
        camera = gfx.PerspectiveCamera(w.FOV_Y, 1)
        scene.add(
            gfx.load_gltf(path, quiet=True).scene, gfx.AmbientLight(), camera.add(gfx.DirectionalLight())
        )
        canvas.request_draw(lambda: renderer.render(scene, camera))

        def draw(eye):
            camera.local.matrix = pose(target, eye)
            return np.asarray(canvas.draw())

        return draw

    return build


def pyrender_model():
    os.environ |= {"PYOPENGL_PLATFORM": "egl", "EGL_PLATFORM": "surfaceless"}  # there it takes four samples
    vars(np)["infty"] = np.inf  # pyrender 0.1.45 predates numpy 2
    import pyrender as pr
    import trimesh

    def build(path, target):
        loaded = trimesh.load(path, force="scene")
        scene = pr.Scene.from_trimesh_scene(loaded, bg_color=(0, 0, 0), ambient_light=(0.3, 0.3, 0.3))
        camera = scene.add(pr.PerspectiveCamera(math.radians(w.FOV_Y)))
        scene.add(pr.DirectionalLight(intensity=3), parent_node=camera)
        renderer = pr.OffscreenRenderer(WIDTH, HEIGHT)

        def draw(eye):
            scene.set_pose(camera, pose(target, eye))
            return renderer.render(scene)[0]

        return draw

    return build


PARTS = {"vsgpy": vsgpy_parts, "vtk": vtk_parts}
MODEL = {"vsgpy": vsgpy_model, "vtk": vtk_model, "pygfx": pygfx_model, "pyrender": pyrender_model}


def orbit_of(path):
    """The middle of a model, and the eye about that in each frame, from where its height about fills the picture."""
    import trimesh

    low, high = trimesh.load(path, force="scene", skip_materials=True).bounds
    distance = 0.45 * np.linalg.norm(high - low) / math.tan(math.radians(w.FOV_Y / 2))
    return (
        low + high
    ) / 2, lambda frame: distance * np.array([math.sin(0.05 * frame), 0.3, math.cos(0.05 * frame)])


def main(name, workload):
    if workload.isdigit():
        count, build = int(workload), PARTS[name]()
        arguments, eye = (*w.parts(count), *w.near_far(count)), lambda frame: w.eye(count, frame)
    else:
        build, (target, eye) = MODEL[name](), orbit_of(workload)
        arguments = workload, target
    build_ms, _, draw = parts.timed(lambda: build(*arguments))
    draw_ms, _, image = parts.timed(lambda: draw(eye(0)))
    row = {"first_ms": build_ms + draw_ms, "coverage": (image[..., :3] != image[0, 0, :3]).any(axis=2).mean()}
    row["orbit_ms"], row["orbit_host_ms"] = parts.median_frame(lambda frame: draw(eye(frame)))
    print(json.dumps({"renderer": name} | {key: round(float(x), 4) for key, x in row.items()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
