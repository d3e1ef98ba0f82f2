"""What Renderer does, spelt out, with two views side by side that share one copy of the geometry."""

from shapes import knot, save

import vsgpy as vsg

scene = knot(material=vsg.Material((0.9, 0.4, 0.3)))
left = vsg.View(scene, viewport=(0, 0, 0.5, 1))
right = vsg.View(
    scene, vsg.Camera.orthographic((0, 5, 0), (0, 0, 0), (0, 0, -1), 3), viewport=(0.5, 0, 0.5, 1)
)

with vsg.open_device() as device, vsg.Framebuffer(800, 400, samples=4, device=device) as target:
    task = vsg.RecordAndSubmitTask([vsg.CommandGraph(target, [left, right])], upload="immediate")
    with vsg.Viewer([task]) as viewer:
        print(viewer.compile()[device])
        print(viewer.schedule.plan)
        viewer.frame()
        print(viewer.stats)
        save(target.read(), "pipeline_by_hand.png")
