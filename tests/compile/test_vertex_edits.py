"""Edits to the vertices of many small meshes: what they do, and what they cost in counts."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.compile.test_batching import python_calls
from tests.shapes import FRONT, QUAD_INDICES, corners

POINTS = corners().astype(np.float32)
SHRUNK = POINTS / 2
UVS = POINTS[:, :2].copy()
OPAQUE, FAINT = np.full((4, 4), 255, np.uint8), np.full((4, 4), 128, np.uint8)

# Each with the most calls, to Python or to numpy, that it may make.
EDITS = {
    "positions": (lambda draw: setattr(draw, "positions", SHRUNK), 24),
    "float64": (lambda draw: setattr(draw, "positions", SHRUNK.astype(float)), 46),
    "far": (lambda draw: setattr(draw, "positions", SHRUNK + np.float64(1000)), 64),
    "uvs": (lambda draw: setattr(draw, "uvs", UVS), 24),
    "colors": (lambda draw: setattr(draw, "colors", OPAQUE), 26),
    "replace": (lambda draw: draw.replace(positions=SHRUNK, normals=POINTS), 28),
    "update": (lambda draw: draw.update(0, SHRUNK), 24),
    "update a part": (lambda draw: draw.update(1, SHRUNK[:2], POINTS[:2]), 28),
}


def full_draw(**options):
    return vsg.VertexIndexDraw(POINTS, QUAD_INDICES, POINTS, UVS, OPAQUE, **options)


def row_boxes(renderer):
    rows = renderer._recorder.scene.rows
    return rows.boxes.array[:, : rows.size].copy()


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_makes_few_calls(name):
    (edit, most), draw = EDITS[name], full_draw(fields={"heat": np.arange(4)})
    assert min(python_calls(lambda: edit(draw)) for _ in range(3)) <= most


def test_a_draw_is_made_with_few_calls():
    indices = np.array(QUAD_INDICES, np.uint32)
    assert min(python_calls(lambda: vsg.VertexIndexDraw(POINTS, indices, POINTS)) for _ in range(3)) <= 26


@pytest.mark.parametrize("name", EDITS)
def test_the_frame_makes_no_calls_for_each_edited_mesh(vulkan, name):
    def frame_with(count):
        draws = [full_draw() for _ in range(count)]
        scene, calls = vsg.Group(draws), []
        with vsg.Renderer(8, 8, samples=1, device=vulkan) as renderer:
            for _ in range(3):
                for draw in draws:
                    EDITS[name][0](draw)
                calls.append(python_calls(lambda: renderer.render(scene, FRONT)))
        return min(calls)

    assert frame_with(500) <= frame_with(20) + 100


def test_only_the_edited_rows_are_uploaded(mock):
    draws = [full_draw() for _ in range(30)]
    scene, stride = vsg.Group(draws), draws[0].vertices.packed[0].nbytes
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, FRONT)
        for draw in draws[:10]:
            draw.update(1, SHRUNK[:1])
            draw.positions = SHRUNK
        for draw in draws[10:20]:
            draw.update(0, SHRUNK[:1])
            draw.update(2, SHRUNK[:2])
        assert renderer.render(scene, FRONT).stats.uploaded_bytes == 10 * (4 + 3) * stride


def test_meshes_of_mixed_sizes_and_layouts_end_up_as_if_made_so(mock):
    rng = np.random.default_rng(0)

    def arrays_for(number, count):
        colors = np.full((count, 4), 255, np.uint8)
        colors[rng.integers(count), 3] = rng.choice([128, 255])
        positions = rng.uniform(-0.01, 0.01, (count, 3)) + rng.uniform(-0.5, 0.5, 3)
        arrays = {"positions": positions.astype(rng.choice(["f4", "f8"]))}
        return (
            arrays
            | ({"colors": colors} if number % 2 else {})
            | ({"normals": positions} if number % 3 else {})
        )

    def drawn():
        return [(each.positions.tolist(), each.pipeline) for each in mock.drawn()]

    counts = [*rng.choice([3, 6, 30, 1998], 80), 3000]
    draws = [vsg.VertexIndexDraw(**arrays_for(number, count)) for number, count in enumerate(counts)]
    edits = [arrays_for(number, count) for number, count in enumerate(counts)]
    scene = vsg.Group(draws)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, FRONT)
        for number, (draw, arrays) in enumerate(zip(draws, edits, strict=True)):
            draw.replace(**arrays) if number % 5 else draw.update(0, **arrays)
        renderer.render(scene, FRONT)
        boxes, edited = row_boxes(renderer), drawn()
        renderer.render(vsg.Group([vsg.VertexIndexDraw(**arrays) for arrays in edits]), FRONT)
    assert edited == drawn()
    expected = [[*arrays["positions"].min(axis=0), *arrays["positions"].max(axis=0)] for arrays in edits]
    np.testing.assert_allclose(boxes.T, expected, atol=1e-6)


def test_an_assignment_leaves_earlier_views_alone_and_an_update_shows_in_them():
    draw = full_draw()
    positions, normals = draw.positions, draw.normals
    draw.positions = SHRUNK
    draw.update(0, normals=SHRUNK)
    assert (positions == POINTS).all() and (normals == POINTS).all()
    positions = draw.positions
    draw.update(0, POINTS * 3)
    assert (positions == POINTS * 3).all()


@pytest.mark.parametrize("count", [4, 3000])
def test_an_update_may_swap_a_draws_own_arrays(count):
    first, second = np.random.default_rng(0).random((2, count, 3), np.float32)
    draw = vsg.VertexIndexDraw(first, normals=second, topology="points")
    draw.update(0, draw.normals, draw.positions)
    assert (draw.positions == second).all() and (draw.normals == first).all()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"normals": POINTS * np.float32([1, np.nan, 1])}, r"normals\[0, 1\] is not a finite"),
        ({"normals": POINTS * np.float64(1e60)}, "largest that a GPU takes"),
        ({"normals": POINTS.astype(complex)}, "real numbers"),
        ({"normals": np.zeros((5, 3), np.float32)}, "rows"),
        ({"uvs": POINTS}, r"uvs must have shape \(n, 2\)"),
        ({"colors": np.zeros((4, 1), np.float32)}, "colors must have shape"),
        ({"colors": POINTS * 9}, "must lie in 0..1"),
    ],
)
@pytest.mark.parametrize("positions", [SHRUNK, SHRUNK + np.float64(1000)])
def test_one_bad_array_changes_nothing(arrays, message, positions):
    draw = full_draw()
    before = draw.vertices.packed.copy()
    for edit in draw.replace, lambda **given: draw.update(0, **given):
        with pytest.raises(ValueError, match=message):
            edit(positions=positions, **arrays)
    assert (draw.vertices.packed == before).all() and (draw.positions == POINTS).all()


def test_the_boxes_of_many_turned_rows(mock):
    """Enough of them to be worked on in blocks, with some left over."""
    matrices = np.tile(np.eye(4), (500, 1, 1))
    matrices[:, :3] = np.random.default_rng(0).normal(size=(500, 3, 4))
    draw = vsg.VertexIndexDraw(POINTS + np.float32(1), QUAD_INDICES, instances=matrices)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(draw, FRONT)
        boxes = row_boxes(renderer)
    placed = draw.positions @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
    np.testing.assert_allclose(boxes.T, np.hstack([placed.min(axis=1), placed.max(axis=1)]), atol=1e-12)
