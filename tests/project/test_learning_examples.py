"""What the examples for robot learning and synthetic data write is right, as other libraries read it."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from tests.programs import ROOT, python, succeeded


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    assert "Wrote 8 views" in succeeded(python(ROOT / "examples/labelled_dataset.py", cwd=folder))
    return folder / "dataset"


def pixels_of(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


def bop_views(dataset):
    """Each view's folder and file stem, with its entries in the three JSON files."""
    for folder in sorted(dataset.glob("train_pbr/*")):
        files = [
            json.loads((folder / f"scene_{name}.json").read_text()) for name in ("camera", "gt", "gt_info")
        ]
        for view in files[0]:
            yield folder, f"{int(view):06}", *(entries[view] for entries in files)


def box_of(mask):
    rows, columns = mask.nonzero()
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def test_pycocotools_finds_the_masks_boxes_and_classes_of_the_bop_files(dataset):
    coco = COCO(dataset / "coco.json")
    images = {dataset / image["file_name"]: image for image in coco.imgs.values()}
    assert len(images) == 8 and len(coco.anns) > 40
    for folder, stem, _, poses, _ in bop_views(dataset):
        image = images.pop(path := folder / f"rgb/{stem}.png")
        assert pixels_of(path).shape == (image["height"], image["width"], 3)
        masks = [pixels_of(each) > 0 for each in sorted(folder.glob(f"mask_visib/{stem}_*.png"))]
        shown = [(mask, pose) for mask, pose in zip(masks, poses, strict=True) if mask.any()]
        for annotation, (mask, pose) in zip(coco.imgToAnns[image["id"]], shown, strict=True):
            runs = coco.annToRLE(annotation)
            assert coco_mask.iou([runs], [coco_mask.encode(np.asfortranarray(mask))], [0]) == 1
            assert annotation["bbox"] == coco_mask.toBbox(runs).tolist()
            assert annotation["area"] == coco_mask.area(runs)
            assert annotation["category_id"] == pose["obj_id"] in coco.cats
    assert not images


def test_bop_poses_put_the_models_on_their_masks_and_depths(dataset):
    models = {int(path.stem[4:]): trimesh.load(path) for path in dataset.glob("models/obj_*.ply")}
    for number, info in json.loads((dataset / "models/models_info.json").read_text()).items():
        model = models[int(number)]
        assert np.allclose(
            [[info[f"{kind}_{axis}"] for axis in "xyz"] for kind in ("min", "size")],
            [model.bounds[0], model.extents],
        )
        assert model.extents.max() <= info["diameter"] <= np.linalg.norm(model.extents)
    hidden = truncated = 0
    for folder, stem, camera, poses, infos in bop_views(dataset):
        K = np.reshape(camera["cam_K"], (3, 3))
        depth = pixels_of(folder / f"depth/{stem}.png") * camera["depth_scale"]
        for number, (pose, info) in enumerate(zip(poses, infos, strict=True)):
            model, turn = models[pose["obj_id"]], np.reshape(pose["cam_R_m2c"], (3, 3))
            assert np.allclose(turn @ turn.T, np.eye(3))
            points = (model.vertices @ turn.T + pose["cam_t_m2c"]) @ K.T
            corners = points[:, :2] / points[:, 2:]
            inside, seen = (
                pixels_of(folder / f"{kind}/{stem}_{number:06}.png") > 0 for kind in ("mask", "mask_visib")
            )
            assert not (seen & ~inside).any()
            assert (info["px_count_valid"], info["px_count_visib"]) == (inside.sum(), seen.sum())
            assert info["visib_fract"] == seen.sum() / info["px_count_all"]
            hidden += seen.sum() < 0.8 * inside.sum()
            truncated += inside.sum() < 0.8 * info["px_count_all"]

            whole = silhouette(corners[model.faces], depth.shape)
            assert whole.sum() == pytest.approx(info["px_count_all"], rel=0.005)
            height, width = depth.shape
            assert (whole[height:-height, width:-width] != inside).sum() <= 0.005 * whole.sum()
            if seen.any():
                assert info["bbox_visib"] == box_of(seen)
                assert np.allclose(
                    info["bbox_obj"], np.subtract(box_of(whole), (width, height, 0, 0)), atol=1
                )
                rows, columns = (each[:: len(each) // 8 + 1] for each in seen.nonzero())
                measured = (
                    np.c_[columns, rows, np.ones(len(rows))] @ np.linalg.inv(K).T * depth[rows, columns, None]
                )
                _, misses, _ = model.nearest.on_surface((measured - pose["cam_t_m2c"]) @ turn)
                assert misses.max() < 0.2  # millimetres
    assert hidden and truncated


def silhouette(triangles, shape):
    """The pixels whose centres lie in any of (n, 3, 2) triangles, on a canvas three times as wide and high."""
    triangles = triangles + shape[::-1]
    low = np.ceil(triangles.min(axis=1))
    spans = (np.floor(triangles.max(axis=1)) - low + 1).astype(int)
    counts = spans.prod(axis=1)
    owner = np.arange(len(triangles)).repeat(counts)
    row, column = np.divmod(np.arange(len(owner)) - (counts.cumsum() - counts)[owner], spans[owner, 0])
    centres = (low[owner] + np.c_[column, row]).astype(int)
    x, y = (triangles[owner] - centres[:, None]).T
    sides = x * np.roll(y, 1, axis=0) - y * np.roll(x, 1, axis=0)
    covered = centres[(sides > 0).all(axis=0) | (sides < 0).all(axis=0)]
    canvas = np.zeros(np.multiply(shape, 3), bool)
    canvas[covered[:, 1], covered[:, 0]] = True
    return canvas


def test_the_depth_of_every_camera_in_every_world_is_that_of_mujocos_rays(tmp_path, monkeypatch):
    assert "Drew 24 views of 12 worlds" in succeeded(python(ROOT / "examples/mujoco_worlds.py", cwd=tmp_path))
    monkeypatch.setenv("MUJOCO_GL", "disable")  # or it would choose a build of GLFW for the windows' tests
    import mujoco

    with np.load(tmp_path / "worlds.npz") as saved:
        states, colors, depths = saved["qpos"], saved["color"], saved["depth"]
    model = mujoco.MjModel.from_xml_path(str(ROOT / "examples/rover.xml"))
    data, kinds, (height, width) = mujoco.MjData(model), set(), depths.shape[2:]
    rows, columns = np.mgrid[:height:3, :width:3].reshape(2, -1)
    for state, world in zip(states, depths, strict=True):
        data.qpos = state
        mujoco.mj_forward(model, data)
        for camera, depth in enumerate(world):
            focal = height / 2 / np.tan(np.radians(model.cam_fovy[camera]) / 2)
            local = (
                np.c_[columns - (width - 1) / 2, (height - 1) / 2 - rows, np.full(len(rows), -focal)] / focal
            )
            rays = (
                local @ data.cam_xmat[camera].reshape(3, 3).T
            )  # of depth 1, so a distance along one is a depth
            geoms, expected = np.zeros(len(rays), np.int32), np.zeros(len(rays))
            mujoco.mj_multiRay(
                model,
                data,
                data.cam_xpos[camera],
                rays.ravel(),
                None,
                True,
                -1,
                geoms,
                expected,
                None,
                len(rays),
                100,
            )
            errors = abs(depth[rows, columns] - expected.clip(0))
            assert np.mean(errors < 1e-4) > 0.8  # flat faces are exact, and round ones are faceted
            assert np.mean(errors < 5e-3) > 0.99
            kinds.update(model.geom_type[geoms[(geoms >= 0) & (errors < 1e-3)]])
    assert kinds == set(model.geom_type) and len(kinds) == 7
    assert len(np.unique(states[:, :2].round(2), axis=0)) == len(states)
    assert len(np.unique(np.median(colors[:, 0], axis=(1, 2)), axis=0)) == len(states)
