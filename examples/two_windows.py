"""Two windows, each with its own camera, on one copy of a scene. `two_windows.py N` stops after N frames."""

import sys

from shapes import knot

import vsgpy as vsg

scene = knot(material=vsg.Material((0.4, 0.7, 0.9)))
views = vsg.View(scene), vsg.View(scene, vsg.Camera.orthographic((0, 5, 0), (0, 0, 0), (0, 0, -1), 3))

with vsg.Window(640, 480, "Perspective") as first, vsg.Window(480, 480, "Top", device=first.device) as second:
    pairs = list(zip((first, second), views, strict=True))
    with vsg.Viewer([vsg.CommandGraph(window, view) for window, view in pairs]) as viewer:
        for window, view in pairs:
            window.handlers.append(vsg.OrbitControls(viewer, view))
        print(viewer.schedule.plan)
        viewer.run(int(sys.argv[1]) if sys.argv[1:] else None)
