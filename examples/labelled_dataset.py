"""A data set of things on a table, under varied light and materials, with COCO annotations and BOP poses.

It needs `pip install pycocotools scipy trimesh`, and writes to dataset/. Lengths are in millimetres and +z is up,
as in BOP. For things of your own, fill `models` from their PLY files. To score poses of symmetric things, such as
these, add their symmetries to models_info.json.
"""

import json
from pathlib import Path

import numpy as np
import pycocotools.mask
import trimesh
from PIL import Image
from scipy.spatial.distance import pdist
from shapes import cushion, knot, prism

import vsgpy as vsg

SCENES, VIEWS, THINGS = 4, 2, 7
WIDTH, HEIGHT, UP = 400, 300, (0, 0, 1)
K = np.array([[480, 0, 201.5], [0, 480, 148.0], [0, 0, 1]])
DEPTH_SCALE = 0.1  # millimetres to a level of a depth picture
SHAPES = {1: ("knot", knot()), 2: ("cushion", cushion()), 3: ("block", prism(4)), 4: ("wedge", prism(3))}
ROOT = Path("dataset")
random = np.random.default_rng(0)


def write_model(draw, path):
    """Centre a shape of +y up, stand it on +z, and make it 120 mm long. Returns its entry in models_info.json."""
    mesh = trimesh.Trimesh(draw.positions, draw.indices.reshape(-1, 3))
    if draw.normals is None:
        mesh.unmerge_vertices()  # so that its edges stay sharp
    mesh.apply_translation(-mesh.bounds.mean(axis=0))
    mesh.apply_transform(vsg.rotate(90, (1, 0, 0)) @ vsg.scale(120 / mesh.extents.max()))
    mesh.export(path, encoding="ascii", vertex_normal=True)
    names = "diameter", "min_x", "min_y", "min_z", "size_x", "size_y", "size_z"
    return dict(
        zip(names, (pdist(mesh.convex_hull.vertices).max(), *mesh.bounds[0], *mesh.extents), strict=True)
    )


def random_environment():
    """A tinted sky with a sun. The path of an .hdr file would do in place of the array."""
    sky = np.linspace(random.uniform(0.25, 0.6, 3), random.uniform(0.1, 0.3, 3), 64)[:, None].repeat(
        128, axis=1
    )
    sky[random.integers(12, 24), 0] = random.uniform(1000, 2000) * random.uniform((1, 0.8, 0.6), 1)
    return vsg.EnvironmentLight(sky, up=UP, rotation=random.uniform(0, 360), background=True, shadows=True)


def random_table():
    tiles = random.uniform(0.35, 0.7, 3) + random.uniform(-0.12, 0.12, (*random.integers(4, 40, 2), 1))
    material = vsg.Material(texture=vsg.Texture(tiles, filter="nearest"), roughness=random.uniform(0.4, 1))
    return vsg.plane(900, normal=UP, material=material)


def random_thing(model, spot):
    """A model in a new material, which lies on the table near a spot."""
    finish = random.choice([{}, {"metallic": 1}, {"clearcoat": 1}, {"sheen_color": (0.8, 0.8, 0.8)}])
    material = vsg.Material(random.uniform(0.15, 0.95, 3), roughness=random.uniform(0.2, 0.8), **finish)
    turn = vsg.rotate(random.uniform(0, 360), UP) @ vsg.rotate(random.choice([0, 180]), (1, 0, 0))
    place = vsg.translate((*(spot + random.uniform(-8, 8, 2)), vsg.summarize(model).extent[1, 2]))
    return vsg.MatrixTransform(place @ turn, [vsg.StateGroup([model], override_material=material)])


def random_camera():
    bearing, reach = random.uniform(0, 2 * np.pi), random.uniform(500, 650)
    eye = reach * np.cos(bearing), reach * np.sin(bearing), random.uniform(200, 500)
    return vsg.Camera.from_opencv(K, vsg.Camera.look_at(eye, random.uniform(-30, 30, 3), UP).world_to_camera)


def rigid(matrix, suffix):
    return {f"cam_R_{suffix}": matrix[:3, :3].ravel().tolist(), f"cam_t_{suffix}": matrix[:3, 3].tolist()}


def write_png(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_view(folder, view, frame, things, alone):
    """Write BOP's pictures, and return the view's entry in each of the scene's JSON files."""
    write_png(frame.color[..., :3], folder / f"rgb/{view:06}.png")
    (folder / "depth").mkdir(exist_ok=True)
    frame.save_depth(folder / f"depth/{view:06}.png", scale=1 / DEPTH_SCALE)
    to_camera, poses, infos = frame.camera.world_to_camera, [], []
    for number, (thing, kind) in enumerate(things.items()):
        seen, whole = frame.mask(thing), alone[thing].mask(thing)
        inside = whole[HEIGHT:-HEIGHT, WIDTH:-WIDTH]
        inside |= seen  # on another canvas, a pixel on an edge may be rounded the other way
        write_png(inside * np.uint8(255), folder / f"mask/{view:06}_{number:06}.png")
        write_png(seen * np.uint8(255), folder / f"mask_visib/{view:06}_{number:06}.png")
        whole_box = alone[thing].boxes([thing])[0] - (WIDTH, HEIGHT, 0, 0)
        poses.append({"obj_id": kind, **rigid(to_camera @ frame.pose(thing), "m2c")})
        infos.append(
            {
                "bbox_obj": whole_box.tolist() if seen.any() else [-1] * 4,
                "bbox_visib": frame.boxes([thing])[0].tolist() if seen.any() else [-1] * 4,
                "px_count_all": int(whole.sum()),
                "px_count_valid": int((frame.depth[inside] > 0).sum()),
                "px_count_visib": int(seen.sum()),
                "visib_fract": seen.sum() / max(whole.sum(), 1),
            }
        )
    camera = {"cam_K": K.ravel().tolist(), "depth_scale": DEPTH_SCALE, **rigid(to_camera, "w2c")}
    return {"scene_camera": camera, "scene_gt": poses, "scene_gt_info": infos}


def add_to_coco(coco, file_name, frame, things):
    image = len(coco["images"]) + 1
    coco["images"].append({"id": image, "file_name": file_name, "width": WIDTH, "height": HEIGHT})
    for category, mask, box in zip(things.values(), frame.masks(things), frame.boxes(things), strict=True):
        if mask.any():
            runs = pycocotools.mask.encode(np.asfortranarray(mask))
            coco["annotations"].append(
                {
                    "id": len(coco["annotations"]) + 1,
                    "image_id": image,
                    "category_id": category,
                    "segmentation": runs | {"counts": runs["counts"].decode()},
                    "bbox": box.tolist(),
                    "area": int(mask.sum()),
                    "iscrowd": 0,
                }
            )


(ROOT / "models").mkdir(parents=True, exist_ok=True)
paths = {number: ROOT / f"models/obj_{number:06}.ply" for number in SHAPES}
sizes = {number: write_model(draw, paths[number]) for number, (_, draw) in SHAPES.items()}
(ROOT / "models/models_info.json").write_text(json.dumps(sizes))
models = {number: vsg.load(path) for number, path in paths.items()}

categories = [{"id": number, "name": name} for number, (name, _) in SHAPES.items()]
coco = {"info": {}, "categories": categories, "images": [], "annotations": []}
spots = 165 * (np.indices((3, 3)).reshape(2, -1).T - 1)
with (
    vsg.Renderer(WIDTH, HEIGHT, ambient_occlusion=True) as renderer,
    vsg.Renderer(3 * WIDTH, 3 * HEIGHT, samples=1, device=renderer.device) as wide_renderer,
):
    for number in range(SCENES):
        kinds, places = random.choice(list(models), THINGS).tolist(), random.permutation(spots)[:THINGS]
        things = {random_thing(models[kind], spot): kind for kind, spot in zip(kinds, places, strict=True)}
        scene = vsg.Group([*things, random_table(), random_environment()])
        folder, entries = ROOT / f"train_pbr/{number:06}", {}
        for view in range(VIEWS):
            frame = renderer.render(scene, random_camera(), ("color", "depth", "id"))
            # BOP's visible fraction also counts what lies outside the picture, up to its width or height away.
            wide = frame.camera.cropped(frame.size, -WIDTH, -HEIGHT)
            alone = {thing: wide_renderer.render(scene, wide, "id", only=thing) for thing in things}
            for name, entry in write_view(folder, view, frame, things, alone).items():
                entries.setdefault(name, {})[view] = entry
            add_to_coco(coco, f"train_pbr/{number:06}/rgb/{view:06}.png", frame, things)
        for name, by_view in entries.items():
            (folder / f"{name}.json").write_text(json.dumps(by_view))

(ROOT / "coco.json").write_text(json.dumps(coco))
print(f"Wrote {len(coco['images'])} views, with {len(coco['annotations'])} boxes, to {ROOT}/")
