import copy
import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import QUAD_INDICES, corners

POINTS = corners()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"positions": np.zeros((4, 2))}, r"positions must have shape \(n, 3\), not \(4, 2\)"),
        ({"positions": [[0, 0, 0], [1, 1]]}, "rows differ in length"),
        ({"positions": POINTS * [1, np.nan, 1]}, r"positions\[0, 1\] is not a finite"),
        ({"positions": POINTS * 1e60}, "largest that a GPU takes"),
        ({"positions": POINTS.astype(complex)}, "real numbers"),
        ({"indices": [[0, 1, 4]]}, "holds 4, past the last of 4 vertices"),
        ({"indices": [[0, 1, -1]]}, "holds -1"),
        ({"indices": np.array([0, 1, 2**32], np.uint64)}, "past the last"),
        ({"indices": [0, 1, 1.5]}, "whole numbers"),
        ({"indices": [0, 1, np.nan]}, "whole numbers"),
        ({"indices": [0, 1, np.inf]}, "past the last"),
        ({"indices": [[0, 1, 2, 3]]}, r"shape \(n, 3\)"),
        ({"indices": [0, 1, 2, 3]}, "multiple of 3"),
        ({"indices": None}, 'topology="points"'),
        ({"normals": POINTS[:3]}, "normals has 3 rows, but positions has 4"),
        ({"uvs": POINTS}, r"uvs must have shape \(n, 2\)"),
        ({"colors": np.full((4, 3), 255)}, "uint8"),
        ({"topology": "quads"}, "topology"),
        ({"instances": np.eye(4)}, r"\(n, 4, 4\)"),
    ],
)
def test_bad_arrays_are_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        vsg.VertexIndexDraw(**{"positions": POINTS, "indices": QUAD_INDICES} | arguments)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "i1", ">i4", "u2", "u8"])
def test_any_real_type_and_stride_gives_the_same_mesh(dtype):
    positions = np.asfortranarray((POINTS + 1).astype(dtype))
    draw = vsg.VertexIndexDraw(positions, np.repeat(np.ravel(QUAD_INDICES), 2).astype(dtype)[::2])
    assert draw.positions.tolist() == (POINTS + 1).tolist() and draw.indices.tolist() == QUAD_INDICES


def test_a_draw_owns_its_arrays():
    positions, indices = POINTS.astype(np.float32), np.array(QUAD_INDICES, np.uint32)
    draw = vsg.VertexIndexDraw(positions, indices, instances=np.eye(4)[None])
    positions[:], indices[:] = 7, 99
    assert draw.positions.tolist() == POINTS.tolist() and draw.indices.max() == 3
    for array in draw.positions, draw.indices, draw.instances:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_no_edit_can_leave_an_index_past_the_vertices():
    draw = vsg.VertexIndexDraw(POINTS, QUAD_INDICES)
    with pytest.raises(ValueError, match="index 3 is in use"):
        draw.positions = POINTS[:3]
    with pytest.raises(ValueError, match="past the last"):
        draw.indices = [0, 1, 4]
    with pytest.raises(ValueError, match="past the last"):
        draw.replace(positions=POINTS[:3], indices=QUAD_INDICES)
    assert len(draw.positions) == 4 and draw.indices.tolist() == QUAD_INDICES
    draw.replace(positions=POINTS[:3], indices=[0, 1, 2])
    assert len(draw.positions) == 3


def test_shared_vertices_cannot_shrink_under_another_draws_indices():
    first = vsg.VertexIndexDraw(POINTS, [0, 1, 2])
    vsg.VertexIndexDraw(first.vertices, [0, 2, 3])
    with pytest.raises(ValueError, match="index 3 is in use"):
        first.replace(positions=POINTS[:3], indices=[0, 1, 2])


def test_a_refused_update_changes_nothing():
    draw = vsg.VertexIndexDraw(POINTS, QUAD_INDICES, normals=POINTS)
    with pytest.raises(ValueError, match="not a finite"):
        draw.update(0, positions=[[5, 5, 5]], normals=[[0, np.inf, 0]])
    for start in -1, 3:
        with pytest.raises(ValueError, match="do not fit in 4 vertices"):
            draw.update(start, positions=POINTS[:2])
    with pytest.raises(ValueError, match="no uvs"):
        draw.update(0, uvs=[[0, 0]])
    assert draw.positions.tolist() == POINTS.tolist()


def test_map_coordinates_keep_their_millimetres():
    positions = POINTS * 0.001 + [4_510_731.123, 698_402.456, 4_439_870.789]
    draw = vsg.VertexIndexDraw(positions, QUAD_INDICES)
    draw.update(1, positions=positions[1:2] + 0.001)
    positions[1] += 0.001
    np.testing.assert_allclose(draw.positions, positions, rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("pixels", "rgba"),
    [
        ([[0.5]], [128, 128, 128, 255]),
        (np.array([[[7, 9]]], np.uint8), [7, 7, 7, 9]),
        (np.array([[[65535, 257, 0]]], np.uint16), [255, 1, 0, 255]),
    ],
)
def test_textures_become_rgba_bytes(pixels, rgba):
    assert vsg.Texture(pixels).pixels[0, 0].tolist() == rgba


@pytest.mark.parametrize(
    "options", [{"color": (255, 0, 0)}, {"color": (1, 0)}, {"roughness": 2}, {"alpha_mode": "clear"}]
)
def test_bad_material_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        vsg.Material(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eye": (0, 0, 0)}, "eye and target"),
        ({"up": (0, 0, 1)}, "up"),
        ({"eye": (0, np.nan, 1)}, "eye"),
        ({"fov_y": 180}, "fov_y"),
        ({"near": 0}, "near"),
        ({"near": 2, "far": 1}, "near"),
    ],
)
def test_bad_cameras_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        vsg.Camera.look_at(**{"eye": (0, 0, 1), "target": (0, 0, 0), "up": (0, 1, 0)} | options)


def test_a_view_cannot_be_made_writable():
    draw = vsg.VertexIndexDraw(POINTS, QUAD_INDICES, instances=[np.eye(4)])
    for view in draw.positions, draw.indices, draw.instances, vsg.Texture([[0.5]]).pixels:
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.setflags(write=True)


def test_what_no_frame_would_follow_cannot_be_assigned():
    joint = vsg.MatrixTransform()
    skin = vsg.Skin(joint, [joint])
    deformation = vsg.Deformation(skin=skin, joints=[[0]] * 4, weights=[[1]] * 4)
    draw = vsg.VertexIndexDraw(POINTS, QUAD_INDICES, deformation=deformation)
    fixed = {draw: ["corners", "index_count"], deformation: ["skin", "morph_weights"], skin: ["joints"]}
    for owner, names in fixed.items():
        for name in names:
            value = getattr(owner, name)
            with pytest.raises(AttributeError):
                setattr(owner, name, value)


def test_copied_vertices_are_edited_apart():
    original = vsg.Vertices(POINTS)
    vsg.VertexIndexDraw(copy.copy(original), QUAD_INDICES).update(0, positions=[[9, 9, 9]])
    assert original.get("positions").tolist() == POINTS.tolist()


def test_map_coordinates_streamed_into_zeros_keep_their_precision():
    points = np.random.default_rng(0).random((6, 3)) + np.array([500_000, 5_400_000, 300])
    draw = vsg.VertexIndexDraw(np.zeros((8, 3)), colors=np.zeros((8, 3)), topology="points")
    draw.update(1, positions=points[:3], colors=np.ones((5, 3)))
    draw.update(4, positions=points[3:])
    draw.colors = None
    assert np.abs(draw.positions[1:7] - points).max() < 1e-6
    assert not draw.positions[[0, 7]].any()


@pytest.mark.parametrize("carrier", [bytes, memoryview])
def test_arrays_pickled_out_of_band_are_the_new_nodes_own(carrier):
    original = vsg.VertexIndexDraw(POINTS, QUAD_INDICES, material=vsg.Material(texture=vsg.Texture([[0.0]])))
    buffers = []
    data = pickle.dumps(original, 5, buffer_callback=buffers.append)
    arrived = pickle.loads(data, buffers=map(carrier, buffers))
    arrived.update(0, positions=[[9, 9, 9]])
    arrived.material.texture.update(0, 0, [[1.0]])
    assert (arrived.positions[0, 0], arrived.material.texture.pixels[0, 0, 0]) == (9, 255)
    assert original.positions.tolist() == POINTS.tolist()
