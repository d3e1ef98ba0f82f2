"""What `vsgpy render MODEL -o OUT.png` does, scripted in a peer: load, frame, light, draw 1024x768, save.

python one_picture.py {vtk,pygfx,pyrender} MODEL.glb OUT.png
"""

import os
import sys

WIDTH, HEIGHT = 1024, 768


def vtk(model, output):
    import vtkmodules.vtkRenderingOpenGL2  # noqa: F401  (it registers the render window)
    from vtkmodules.vtkIOImage import vtkPNGWriter
    from vtkmodules.vtkIOImport import vtkGLTFImporter
    from vtkmodules.vtkRenderingCore import vtkRenderWindow, vtkWindowToImageFilter

    window, importer = vtkRenderWindow(), vtkGLTFImporter()
    window.SetOffScreenRendering(1)
    window.SetMultiSamples(4)
    window.SetSize(WIDTH, HEIGHT)
    importer.SetRenderWindow(window)
    importer.SetFileName(model)
    importer.Update()
    importer.GetRenderer().ResetCamera()
    grab, writer = vtkWindowToImageFilter(), vtkPNGWriter()
    grab.SetInput(window)
    writer.SetInputConnection(grab.GetOutputPort())
    writer.SetFileName(output)
    writer.Write()


def pygfx(model, output):
    import numpy as np
    import pygfx as gfx
    from PIL import Image
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=(WIDTH, HEIGHT), pixel_ratio=1)
    renderer, scene = gfx.WgpuRenderer(canvas, pixel_ratio=1), gfx.Scene()
    camera = gfx.PerspectiveCamera(35, WIDTH / HEIGHT)
    scene.add(gfx.load_gltf(model, quiet=True).scene, gfx.AmbientLight(), camera.add(gfx.DirectionalLight()))
    camera.show_object(scene)
    canvas.request_draw(lambda: renderer.render(scene, camera))
    Image.fromarray(np.asarray(canvas.draw())).save(output, compress_level=3)


def pyrender(model, output):
    os.environ.setdefault("PYOPENGL_PLATFORM", "osmesa")
    import numpy as np
    import trimesh
    from PIL import Image

    vars(np)["infty"] = np.inf  # pyrender 0.1.45 predates numpy 2
    import pyrender as pr

    scene = pr.Scene.from_trimesh_scene(trimesh.load(model, force="scene"), ambient_light=(0.3, 0.3, 0.3))
    pose = np.eye(4)
    pose[:3, 3] = scene.centroid + np.array([0, 0, 1.3 * scene.scale])
    scene.add(pr.DirectionalLight(intensity=3), parent_node=scene.add(pr.PerspectiveCamera(0.6), pose=pose))
    Image.fromarray(pr.OffscreenRenderer(WIDTH, HEIGHT).render(scene)[0]).save(output, compress_level=3)


if __name__ == "__main__":
    {"vtk": vtk, "pygfx": pygfx, "pyrender": pyrender}[sys.argv[1]](*sys.argv[2:])
