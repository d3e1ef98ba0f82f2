"""What a frame says of its scene: poses, masks, boxes, instances and object coordinates."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.table_top import circling, table_top
from tests.shapes import BLUE, FRONT, GREEN, QUAD_INDICES, RED, as_bytes, corners, moved, quad, rgb, unlit


def test_a_pose_is_that_of_its_own_frame(renderer):
    child = moved(quad(), y=0.1)
    parent = moved(child)

    def cameras():
        for step in range(5):
            parent.matrix = vsg.translate((step, 0, 0))
            yield FRONT

    frames = list(renderer.render_many(parent, cameras(), "id"))
    parent.clear()
    assert [frame.pose(child)[:2, 3].tolist() for frame in frames] == [[step, 0.1] for step in range(5)]
    with pytest.raises(ValueError, match="was not in the scene"):
        frames[0].pose(quad())


def test_a_shared_node_has_a_pose_under_each_parent(renderer):
    shared = quad()
    frame = renderer.render(vsg.Group([moved(shared, 1), right := moved(shared, 2)]), FRONT, "id")
    assert frame.pose((right, shared))[0, 3] == 2
    with pytest.raises(ValueError, match="2 times"):
        frame.pose(shared)


def test_only_gives_an_amodal_mask_with_no_upload(renderer):
    hidden, cover = moved(quad(RED, (0, 0, 0.5, 0.5)), -0.5), quad(BLUE, z=1)
    scene = vsg.Group([hidden, cover])
    whole, alone = (
        renderer.render(scene, FRONT, "id"),
        renderer.render(scene, FRONT, ("color", "id"), only=hidden),
    )
    assert not whole.mask(hidden).any() and alone.boxes([hidden, cover]).tolist() == [
        [16, 16, 16, 16],
        [0, 0, 0, 0],
    ]
    assert alone.stats.uploaded_bytes == 0 and np.array_equal(
        renderer.render(scene, FRONT, "id").id, whole.id
    )
    assert np.array_equal(renderer.render_views(scene, [FRONT] * 2, "id", only=[hidden]).id[1], alone.id)
    with pytest.raises(ValueError, match="not in the scene"):
        renderer.render(scene, FRONT, only=quad())


def test_masks_and_boxes_of_nested_nodes(renderer):
    scene, bodies = table_top()
    scene.add(unseen := moved(quad(), y=99))
    nodes, frames = [*bodies, scene, unseen, bodies[0]], renderer.render_views(scene, circling(4), "id")
    masks, boxes = frames.masks(nodes), frames.boxes(nodes)
    assert masks.shape == (4, 6, 64, 64) and masks[:, 2].any() and (masks[:, 1] >= masks[:, 2]).all()
    for frame, own_masks, own_boxes in zip(frames, masks, boxes, strict=True):
        assert np.array_equal(frame.masks(nodes), own_masks) and np.array_equal(frame.boxes(nodes), own_boxes)
        for node, mask, box in zip(nodes, own_masks, own_boxes, strict=True):
            places = np.argwhere(mask)[:, ::-1]
            assert np.array_equal(mask, frame.mask(node))
            assert box.tolist() == (
                [*places.min(axis=0), *np.ptp(places, axis=0) + 1] if len(places) else [0] * 4
            )
    assert np.array_equal(frames.labels({bodies[1]: 1, bodies[2]: 2}), masks[:, 1:3].sum(axis=1))
    with pytest.raises(ValueError, match=r"stray.* was not in the scene"):
        frames.boxes([vsg.Group(name="stray")])


def test_instances_and_object_coordinates(renderer):
    places = [vsg.translate((x, 0, 0)) @ vsg.scale(0.25) for x in (0.5, -0.5)]
    twins = vsg.VertexIndexDraw(corners(), QUAD_INDICES, instances=places)
    holder = moved(twins, y=0.5)
    frame = renderer.render(vsg.Group([quad(extent=(-1, -1, 1, -0.5)), holder]), FRONT, ("depth", "id"))
    assert frame.instances()[(16, 16, 60, 40), (48, 16, 5, 5)].tolist() == [0, 1, -1, -1]
    assert np.allclose(frame.object_points()[8, (8, 40)], (-15 / 16, 15 / 16, 0), atol=1e-4)
    assert np.allclose(frame.object_points(holder)[8, 8], (-0.75 + 1 / 64, 0.25 - 1 / 64, 0), atol=1e-4)
    assert np.array_equal(np.isnan(frame.object_points(holder)[..., 0]), ~frame.mask(twins))


@pytest.mark.parametrize("samples", [1, 4])
def test_the_alpha_from_which_glass_is_measured(vulkan, samples):
    materials = [vsg.Material((*RED, alpha)) for alpha in (0, 0.2, 0.7)] + [
        vsg.Material(transmission=1),
        vsg.Material(),
    ]
    panes = [
        quad(extent=(-1 + 0.4 * n, -1, -0.6 + 0.4 * n, 1), material=each) for n, each in enumerate(materials)
    ]
    scene, outputs = vsg.Group(panes), ("color", "depth", "id")
    with vsg.Renderer(20, 20, samples, device=vulkan) as renderer:
        for renderer.solid_alpha, counted in (0.5, "00111"), (0, "01111"), (0.6, "00101"), (1, "00001"):
            for frame in (
                renderer.render(scene, FRONT, outputs),
                renderer.render_views(scene, FRONT, outputs)[0],
            ):
                assert "".join(str(int(mask.any())) for mask in frame.masks(panes)) == counted
                assert np.array_equal(frame.depth > 0, frame.id > 0)


def test_a_models_materials_can_be_overridden_and_restored(renderer):
    model = vsg.StateGroup([draw := quad(RED)], override_material=unlit(GREEN))
    assert rgb(renderer.render(model, FRONT), 0, 0) == as_bytes(GREEN)
    model.override_material = None
    assert rgb(renderer.render(model, FRONT), 0, 0) == as_bytes(RED) and vsg.materials_of(model) == [
        draw.material
    ]
