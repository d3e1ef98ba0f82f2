"""A small labelled data set: colour, depth, classes, boxes and cameras, of things scattered on a floor."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from shapes import knot, prism, sphere

import vsgpy as vsg

VIEWS, THINGS, SIZE = 8, 7, (480, 360)
CLASSES = {"background": 0, "floor": 1, "ball": 2, "knot": 3, "block": 4}
PALETTE = [0, 0, 0, 90, 90, 90, 230, 80, 60, 250, 200, 60, 70, 140, 230]
SHAPES = {  # each stands on y = 0
    "ball": vsg.MatrixTransform(vsg.translate((0, 1, 0)), [sphere()]),
    "knot": vsg.MatrixTransform(vsg.translate((0, 1.25, 0)), [knot()]),
    "block": vsg.MatrixTransform(vsg.scale((1, 1.4, 1)), [prism(4)]),
}

random = np.random.default_rng(0)
things = {}
for kind in np.resize(list(SHAPES), THINGS).tolist():
    painted = vsg.StateGroup([SHAPES[kind]], material=vsg.Material(random.uniform(0.2, 0.95, 3)))
    things[vsg.MatrixTransform(None, [painted])] = kind
floor = vsg.MatrixTransform(vsg.scale((3.4, 0.1, 3.4)) @ vsg.translate((0, -1, 0)), [prism(64)])
scene = vsg.Group([floor, *things])
numbers = {floor: CLASSES["floor"]} | {thing: CLASSES[kind] for thing, kind in things.items()}


def cameras():
    """Each frame shows the scene as it was when its camera was yielded."""
    for _ in range(VIEWS):
        for place, thing in zip(random.permutation(THINGS), things, strict=True):
            spot = vsg.rotate(360 * place / THINGS, (0, 1, 0)) @ vsg.translate(
                (random.uniform(1.7, 2.5), 0, 0)
            )
            thing.matrix = (
                spot @ vsg.rotate(random.uniform(0, 360), (0, 1, 0)) @ vsg.scale(random.uniform(0.4, 0.7))
            )
        yield vsg.Camera.look_at((random.uniform(-3, 3), random.uniform(2.5, 5), 6), (0, 0, 0))


def visible_things(frame):
    for thing, kind in things.items():
        rows, columns = np.nonzero(frame.mask(thing))
        if len(rows):
            box = [int(edge) for edge in (columns.min(), rows.min(), columns.max(), rows.max())]
            yield {"class": kind, "box": box, "pixels": len(rows)}


folder = Path("dataset")
folder.mkdir(exist_ok=True)
views = []
with vsg.Renderer(*SIZE) as renderer:
    for view, frame in enumerate(renderer.render_many(scene, cameras(), ("color", "depth", "id"))):
        frame.save(folder / f"{view:04}.color.png")
        frame.save_depth(folder / f"{view:04}.depth.png", scale=1000)
        labels = Image.fromarray(frame.labels(numbers).astype(np.uint8))
        labels.putpalette(PALETTE)  # the pixels stay class numbers, and a viewer shows them in colour
        labels.save(folder / f"{view:04}.labels.png")
        pose = frame.camera.world_to_camera.tolist()
        views.append(
            {"K": frame.intrinsics.tolist(), "world_to_camera": pose, "things": [*visible_things(frame)]}
        )

(folder / "index.json").write_text(json.dumps({"classes": CLASSES, "depth_scale": 1000, "views": views}))
print(f"Wrote {len(views)} views, with {sum(len(view['things']) for view in views)} boxes, to {folder}/")
