"""Host time of each kind of edit, made to many things at once, and of the frame that shows it. One JSON line.

    python edit_kinds.py [KIND ...]

Figures are medians, in milliseconds of the calling thread's CPU time. It runs on 0.1.0 too, which has no array call
for colours.
"""

import json
import sys

import numpy as np
import parts
import workload as w
from edits import drawer

import vsgpy as vsg

FRAMES = 11
UVS = np.tile(np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32), (6, 1))


def boxes(count, materials=None, uvs=None):
    """The parts workload's transforms, and the draw under each."""
    positions, centres = w.parts(count)
    draws = [
        vsg.VertexIndexDraw(box, w.INDICES, normals=w.NORMALS, uvs=uvs, material=material)
        for box, material in zip(positions, materials or [None] * count, strict=True)
    ]
    matrices = vsg.translate(centres)
    return [vsg.MatrixTransform(matrix, [draw]) for matrix, draw in zip(matrices, draws, strict=True)], draws


def random_colors(count):
    """For each frame."""
    return np.random.default_rng(0).uniform(0.1, 1, (FRAMES + 1, count, 3))


def textured(random, alpha=1.0):
    pixels = random.integers(60, 256, (8, 8, 3), np.uint8)
    return vsg.Material((1, 1, 1, alpha), texture=vsg.Texture(pixels))


def matrices(count=10_000):
    nodes, _ = boxes(count)
    stacks = [vsg.translate(w.moved(w.parts(count)[1], frame)) for frame in range(FRAMES + 1)]

    def edit(frame):
        for node, matrix in zip(nodes, stacks[frame], strict=True):
            node.matrix = matrix

    return vsg.Group(nodes), count, edit


def colors(count=10_000):
    materials, values = [vsg.Material() for _ in range(count)], random_colors(count).tolist()

    def edit(frame):
        for material, color in zip(materials, values[frame], strict=True):
            material.color = color

    return vsg.Group(boxes(count, materials)[0]), count, edit


def colors_in_one_call(count=10_000):
    materials, values = [vsg.Material() for _ in range(count)], random_colors(count)
    together = vsg.MaterialSet(materials)
    return (
        vsg.Group(boxes(count, materials)[0]),
        count,
        lambda frame: setattr(together, "colors", values[frame]),
    )


def positions(count=10_000):
    nodes, draws = boxes(count)
    shapes = [w.parts(count)[0] * np.float32(1 - 0.02 * frame) for frame in range(FRAMES + 1)]

    def edit(frame):
        for draw, shape in zip(draws, shapes[frame], strict=True):
            draw.positions = shape

    return vsg.Group(nodes), count, edit


def character(random, joint_count):
    """A column of boxes, each bound to two joints of a chain; and the channels that sway it."""
    step, joints = 0.8 / joint_count, []
    for _ in range(joint_count):
        joints.insert(0, vsg.MatrixTransform(vsg.translate((0, step, 0)), joints[:1]))
    joints[0].matrix, heights = np.eye(4), step * np.arange(joint_count)[:, None] * (0, 1, 0)
    root = vsg.Group(joints[:1])
    own = np.repeat(np.arange(joint_count), len(w.BOX))
    deformation = vsg.Deformation(
        skin=vsg.Skin(root, joints, vsg.translate(-heights)),
        joints=np.stack([own, np.maximum(own - 1, 0)], axis=1),
        weights=np.tile((0.7, 0.3), (len(own), 1)),
    )
    root.add(
        vsg.VertexIndexDraw(
            (w.BOX * (0.2, step / 2, 0.2) + heights[:, None]).reshape(-1, 3).astype(np.float32),
            (w.INDICES + len(w.BOX) * np.arange(joint_count)[:, None, None]).reshape(-1, 3),
            normals=np.tile(w.NORMALS, (joint_count, 1)),
            deformation=deformation,
        )
    )
    turns = np.zeros((joint_count, 5, 4))
    turns[..., 2], turns[..., 3] = random.uniform(-0.04, 0.04, (joint_count, 5)), 1
    return root, [
        vsg.Channel(joint, "rotation", range(5), keys) for joint, keys in zip(joints, turns, strict=True)
    ]


def crowd(count, joint_count):
    random = np.random.default_rng(0)
    roots, channels = zip(*(character(random, joint_count) for _ in range(count)), strict=True)
    places = vsg.translate(w.parts(count)[1])
    placed = [vsg.MatrixTransform(place, [root]) for place, root in zip(places, roots, strict=True)]
    return vsg.Group(placed), channels


def characters(count=500, joint_count=20):
    """Each has an Animation of its own, as loaded models do, and is at its own time in it."""
    scene, channels = crowd(count, joint_count)
    animations = [vsg.Animation("sway", own) for own in channels]

    def edit(frame):
        for number, animation in enumerate(animations):
            animation.apply(0.3 * frame + number / count)

    return scene, count, edit


def characters_in_one_animation(count=500, joint_count=20):
    scene, channels = crowd(count, joint_count)
    animation = vsg.Animation("sway", [channel for own in channels for channel in own])
    return scene, count, lambda frame: animation.apply(0.3 * frame)


def textures_still(count=5000):
    """Only the camera moves, as it does in every kind."""
    random = np.random.default_rng(0)
    return (
        vsg.Group(boxes(count, [textured(random) for _ in range(count)], UVS)[0]),
        count,
        lambda frame: None,
    )


def textures_swap(count=5000):
    """One part goes, and a new one with a new texture takes its place in the picture."""
    scene, random = textures_still(count)[0], np.random.default_rng(1)
    old = [scene.children[index] for index in random.permutation(count)[: FRAMES + 1]]
    draws = boxes(len(old), [textured(random) for _ in old], UVS)[1]
    new = [vsg.MatrixTransform(node.matrix, [draw]) for node, draw in zip(old, draws, strict=True)]
    return scene, count, lambda frame: (scene.remove(old[frame]), scene.add(new[frame]))


def state_group(count=10_000):
    group = vsg.StateGroup(boxes(count)[0], material=vsg.Material())
    materials = [vsg.Material(color) for color in random_colors(1)[:, 0]]
    return group, count, lambda frame: setattr(group, "material", materials[frame])


def blended(count=10_000):
    """The parts lie at different depths, so that back to front the two textures alternate."""
    random = np.random.default_rng(0)
    two = [textured(random, 0.5) for _ in range(2)]
    materials = [two[index] for index in random.integers(0, 2, count)]
    nodes, _ = boxes(count, materials, UVS)
    vsg.TransformSet(nodes).matrices = vsg.translate(w.moved(w.parts(count)[1], 0) * (1, 1, 10))
    return vsg.Group(nodes), count, lambda frame: None


KINDS = {
    kind.__name__: kind
    for kind in (
        matrices,
        colors,
        colors_in_one_call,
        positions,
        characters,
        characters_in_one_animation,
        textures_still,
        textures_swap,
        state_group,
        blended,
    )
}


def measure(name):
    scene, count, edit = KINDS[name]()
    with vsg.Renderer(w.SIZE, w.SIZE, samples=1, background=(0, 0, 0, 1)) as renderer:
        draw, times = drawer(renderer, scene, count), []
        for frame in range(1, FRAMES + 1):
            edit_ms = parts.timed(lambda frame=frame: edit(frame))[1]
            _, frame_ms, picture = parts.timed(lambda frame=frame: draw(frame))
            times.append((edit_ms, frame_ms, edit_ms + frame_ms))
        assert picture.color[..., :3].any(axis=2).mean() > 0.1, "the scene was not drawn"
    return dict(zip((f"{name} edit", f"{name} frame", name), np.median(times, axis=0), strict=True))


def main(names):
    names = names or [name for name in KINDS if name != "colors_in_one_call" or hasattr(vsg, "MaterialSet")]
    row = {figure: round(float(value), 4) for name in names for figure, value in measure(name).items()}
    print(json.dumps(row))


if __name__ == "__main__":
    main(sys.argv[1:])
