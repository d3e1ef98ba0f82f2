"""The parts workload as an expert would give it to VTK or Panda3D, knowing that the scene is static.

    python experts.py {vtk-composite,panda3d-flattened} COUNT

vtk-composite      one mapper for a multi-block data set. The parts are no longer actors with transforms of
                   their own: their positions are baked in.
panda3d-flattened  flattenStrong() merges the parts into a few meshes, after which none can move or be picked.
"""

import json
import resource
import sys

import numpy as np
import parts
import workload as w


def vtk_composite():
    import vtk as v
    from vtk.util import numpy_support as ns

    def build(positions, centres, near, far):
        blocks = v.vtkMultiBlockDataSet()
        for number, baked in enumerate((positions + centres[:, None]).astype(np.float32)):
            points, cells, data = v.vtkPoints(), v.vtkCellArray(), v.vtkPolyData()
            points.SetData(ns.numpy_to_vtk(baked, deep=True))
            cells.SetData(3, ns.numpy_to_vtkIdTypeArray(w.INDICES.astype(np.int64).ravel(), deep=True))
            data.SetPoints(points)
            data.SetPolys(cells)
            data.GetPointData().SetNormals(ns.numpy_to_vtk(w.NORMALS, deep=True))
            blocks.SetBlock(number, data)
        mapper, actor = v.vtkCompositePolyDataMapper(), v.vtkActor()
        mapper.SetInputDataObject(blocks)
        mapper.StaticOn()
        actor.SetMapper(mapper)
        renderer, window, pixels = v.vtkRenderer(), v.vtkRenderWindow(), v.vtkUnsignedCharArray()
        renderer.AddActor(actor)
        window.SetOffScreenRendering(1)
        window.SetMultiSamples(0)
        window.SetSize(w.SIZE, w.SIZE)
        window.AddRenderer(renderer)
        camera = renderer.GetActiveCamera()
        camera.SetViewAngle(w.FOV_Y)

        def draw(eye):
            camera.SetPosition(*eye)
            camera.SetClippingRange(near, far)
            window.Render()
            window.GetRGBACharPixelData(0, 0, w.SIZE - 1, w.SIZE - 1, 1, pixels)
            return ns.vtk_to_numpy(pixels).reshape(w.SIZE, w.SIZE, 4)

        return draw

    return build


def panda3d_flattened():
    build_plainly = parts.panda3d()

    def build(*arguments):
        from direct.showbase import ShowBaseGlobal

        draw, _ = build_plainly(*arguments)
        model = ShowBaseGlobal.base.render.attachNewNode("model")
        ShowBaseGlobal.base.render.findAllMatches("+GeomNode").reparentTo(model)
        model.flattenStrong()
        return draw

    return build


def main(name, count):
    build = {"vtk-composite": vtk_composite, "panda3d-flattened": panda3d_flattened}[name]()
    positions, centres = w.parts(count)
    build_ms, _, draw = parts.timed(lambda: build(positions, centres, *w.near_far(count)))
    draw_ms, _, image = parts.timed(lambda: draw(w.eye(count, 0)))
    row = {"first_ms": build_ms + draw_ms, "coverage": (image[..., :3] != image[0, 0, :3]).any(axis=2).mean()}
    row["orbit_ms"], row["orbit_host_ms"] = parts.median_frame(lambda frame: draw(w.eye(count, frame)))
    row["peak_mib"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        json.dumps({"renderer": name, "parts": count} | {key: round(float(x), 2) for key, x in row.items()})
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
