"""Host time of small edits to a large scene, of a million instances, and of the bare frame. One JSON line.

    python edits.py [PARTS [INSTANCES]]

Figures are medians, in milliseconds of the calling thread's CPU time, of the edit and the frame that shows it.
"""

import json
import sys

import numpy as np
import parts
import workload as w

import vsgpy as vsg


def drawer(renderer, scene, count):
    near, far = w.near_far(count)

    def draw(frame):
        camera = vsg.Camera.look_at(w.eye(count, frame), (0, 0, 0), (0, 1, 0), w.FOV_Y, near, far)
        return renderer.render(scene, camera)

    draw(0)
    return draw


def small_edits(renderer, count):
    positions, centres = w.parts(count)
    nodes = [
        vsg.MatrixTransform(matrix, [vsg.VertexIndexDraw(box, w.INDICES, normals=w.NORMALS)])
        for box, matrix in zip(positions, vsg.translate(centres), strict=True)
    ]
    scene = vsg.Group(nodes)
    draw = drawer(renderer, scene, count)
    picks = [nodes[index] for index in np.random.default_rng(0).permutation(count)[: parts.FRAMES + 1]]
    lifted = [vsg.translate((0, 0, 0.1)) @ node.matrix for node in picks]
    edits = {
        "camera_host_ms": lambda frame: None,
        "move_one_host_ms": lambda frame: setattr(picks[frame], "matrix", lifted[frame]),
        "remove_one_host_ms": lambda frame: scene.remove(picks[frame]),
        "add_one_host_ms": lambda frame: scene.add(picks[frame]),
    }
    row = {}
    for name, edit in edits.items():
        row[name] = parts.median_frame(lambda frame, edit=edit: (edit(frame), draw(frame)))[1]
    assert draw(0).stats.triangles == 12 * count
    return row


def instances(renderer, count):
    positions, centres = w.parts(count)
    scene = vsg.VertexIndexDraw(positions[0], w.INDICES, normals=w.NORMALS, instances=vsg.translate(centres))
    draw = drawer(renderer, scene, count)
    wall, host = np.median(
        [parts.timed(lambda frame=frame: draw(frame))[:2] for frame in (1, 5, 10, 15, 20)], axis=0
    )
    return {"instances_ms": wall, "instances_host_ms": host}


def empty_frame(device):
    """The whole built-in plan, with its submission, on a scene with nothing in it."""
    with (
        vsg.Framebuffer(1, 1, 1, device, readback=False) as target,
        vsg.Viewer(vsg.CommandGraph(target, vsg.View(vsg.Group(), vsg.Camera.framing(None)))) as viewer,
    ):
        return {"empty_frame_host_ms": np.median([parts.timed(viewer.frame)[1] for _ in range(1000)])}


def main(count=100_000, instance_count=1_000_000):
    with vsg.Renderer(w.SIZE, w.SIZE, samples=1, background=(0, 0, 0, 1)) as renderer:
        row = (
            empty_frame(renderer.device) | small_edits(renderer, count) | instances(renderer, instance_count)
        )
    print(json.dumps({name: round(float(value), 4) for name, value in row.items()}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
