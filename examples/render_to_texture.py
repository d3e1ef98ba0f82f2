"""One task draws a knot, and another shows that picture on a curved screen, in the same frame."""

import numpy as np
from shapes import knot, save, surface

import vsgpy as vsg

with (
    vsg.Framebuffer(640, 480) as picture,
    vsg.Framebuffer(512, 320, device=picture.device, readback=False) as feed,
):
    y, angle = np.meshgrid(np.linspace(-0.5, 0.5, 2), np.linspace(-0.8, 0.8, 33), indexing="ij")
    screen = surface(
        np.stack([np.sin(angle), y, -np.cos(angle)], axis=-1),
        material=vsg.Material(texture=feed.texture, unlit=True, double_sided=True),
    )
    studio = vsg.View(knot(material=vsg.Material((1.0, 0.8, 0.3))))

    # The order given does not matter: the viewer sees who samples whom.
    tasks = [
        vsg.RecordAndSubmitTask(vsg.CommandGraph(picture, vsg.View(screen)), name="screen"),
        vsg.RecordAndSubmitTask(vsg.CommandGraph(feed, studio, background=(0.1, 0.3, 0.5)), name="studio"),
    ]
    with vsg.Viewer(tasks) as viewer:
        viewer.frame()
        print(viewer.schedule.plan)
        save(picture.read(), "render_to_texture.png")
