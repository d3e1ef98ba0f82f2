"""What more views of one scene cost, and what reading outputs back does. One JSON line for each.

    python sharing.py

Every part of 1,000 moves in every frame. Read-back is at 1920 x 1080, beside a plain copy of the same arrays.
"""

import json

import numpy as np
import parts
import workload as w

import vsgpy as vsg

COUNT = 1000


def moving_scene():
    positions, centres = w.parts(COUNT)
    nodes = [
        vsg.MatrixTransform(matrix, [vsg.VertexIndexDraw(box, w.INDICES, normals=w.NORMALS)])
        for box, matrix in zip(positions, vsg.translate(centres), strict=True)
    ]
    moving = vsg.TransformSet(nodes)
    return vsg.Group(nodes), lambda frame: setattr(moving, "matrices", vsg.translate(w.moved(centres, frame)))


def camera(frame):
    return vsg.Camera.look_at(w.eye(COUNT, frame), (0, 0, 0), (0, 1, 0), w.FOV_Y, *w.near_far(COUNT))


def views(count):
    scene, move = moving_scene()
    strips = [vsg.View(scene, camera(i), viewport=(i / count, 0, 1 / count, 1)) for i in range(count)]
    with (
        vsg.Framebuffer(32 * count, 32, 1, readback=False) as target,
        vsg.Viewer(vsg.CommandGraph(target, strips)) as viewer,
    ):
        host_ms = parts.median_frame(lambda frame: (move(frame), viewer.frame(), target.device.wait_idle()))[
            1
        ]
        stats = viewer.stats
    return {
        "views": count,
        "uploaded_bytes": stats.uploaded_bytes,
        "allocations": stats.allocations,
        "host_ms": host_ms,
    }


def read_back(renderer, scene, outputs):
    frame = renderer.render(scene, camera(0), outputs)
    wall_ms, host_ms = parts.median_frame(lambda turn: renderer.render(scene, camera(turn), outputs))
    copy_ms = parts.median_frame(lambda _: [np.copy(getattr(frame, name)) for name in outputs])[1]
    return {"outputs": " ".join(outputs), "frame_ms": wall_ms, "host_ms": host_ms, "copy_ms": copy_ms}


def main():
    rows = [views(1), views(128)]
    scene, _ = moving_scene()
    with vsg.Renderer(1920, 1080, samples=1) as renderer:
        everything = "color", "depth", "normal", "id"
        rows += [read_back(renderer, scene, everything[:count]) for count in (1, 2, 4)]
    for row in rows:
        print(json.dumps({key: round(float(x), 2) if isinstance(x, float) else x for key, x in row.items()}))


if __name__ == "__main__":
    main()
