import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.mock.rig import AREA, PASS, PIPELINE, TRIANGLE, as_bytes, misuse, regions
from vsgpy.gpu.descriptors import Attribute
from vsgpy.gpu.types import REGION, Format

VERTEX = np.dtype([("position", "f4", 3), ("normal", "f4", 3), ("uv", "f4", 2), ("color", "u1", 4)])
ATTRIBUTES = (
    Attribute(0, 0, Format.RGB32_FLOAT, 0),
    Attribute(1, 0, Format.RGB32_FLOAT, 12),
    Attribute(2, 0, Format.RG32_FLOAT, 24),
    Attribute(3, 0, Format.RGBA8_UNORM, 32),
    *(Attribute(4 + n, 1, Format.RGBA32_FLOAT, 16 * n) for n in range(6)),
)


def test_every_attribute_is_decoded(rig):
    random = np.random.default_rng(0)
    vertices = np.zeros(6, VERTEX)
    for name in VERTEX.names:
        vertices[name] = random.uniform(0, 200, vertices[name].shape)
    instances = random.random((3, 6, 4), np.float32)
    instances[2, 0, 3], instances[2, 3, 0] = 2**30, 0.125
    with rig.submitting() as commands:
        rig.draw(
            commands,
            rig.filled(vertices),
            [(3, 0, 0, 0, 0), (3, 2, 1, 2, 1), (0, 1, 0, 0, 0)],
            rig.filled(np.uint32([99, 3, 0, 1])),
            rig.filled(instances),
            attributes=ATTRIBUTES,
            strides=(36, 96),
            render_pass=PASS._replace(samples=4),
        )
    first, draw = rig.device.drawn()
    assert_array_equal(first.color, instances[1, 4])
    for name in VERTEX.names:
        assert_array_equal(getattr(draw, name + "s"), vertices[name][2:], strict=True)
    assert_array_equal(draw.indices, np.uint32([3, 0, 1]), strict=True)
    assert_array_equal(draw.matrix[:, :3], [*instances[2, :3, :3], [0, 0, 0]])
    assert draw.matrix[0, 3] == 2**30 + 0.125
    assert_array_equal([draw.color, draw.factors], instances[2, 4:])
    assert (draw.topology, draw.samples, draw.viewport, draw.texture) == ("triangles", 4, AREA, None)
    assert (draw.push_constants, draw.pipeline.strides) == (bytes(128), (36, 96))
    assert rig.device.passes[-1].draw_calls == 1


@pytest.mark.parametrize("count", [1, 2])
def test_no_indices_and_missing_attributes(rig, count):
    attributes = ATTRIBUTES[:1]
    with rig.submitting() as commands:
        rig.draw(commands, rig.filled(TRIANGLE), [(2, 1, 1, 0, 777)] * count, attributes=attributes)
    draw = rig.device.drawn()[count - 1]
    assert_array_equal(draw.positions, TRIANGLE[1:])
    assert [draw.indices, draw.normals, draw.uvs, draw.colors, draw.matrix, draw.color] == [None] * 6


@pytest.mark.parametrize("company", [[], [(3, 1, 0, 0, 0)]], ids=["alone", "multi-draw"])
@pytest.mark.parametrize(
    ("row", "rule"),
    [
        ((3, 1, 1, 0, 0), "out of range: vertices"),
        ((3, 1, 3, 0, 0), "out of range: vertices"),
        ((1, 1, 998, 0, 0), "out of range: vertices"),
        ((3, 1, 0, 1, 0), "out of range: vertices"),
        ((3, 1, 0, -1, 0), "negative vertex offset"),
        ((3, 1, 998, 0, 0), "out of range: indices"),
        ((3, 2, 0, 0, 3), "out of range: instances"),
    ],
)
def test_draws_out_of_range(rig, company, row, rule):
    indices = np.zeros(1000, np.uint32)
    indices[[1, 2, 3, 998]] = 1, 2, 3, 3
    with rig.submitting() as commands:
        rig.draw(commands, rig.filled(TRIANGLE), [row, *company], rig.filled(indices))
    with misuse(rule):
        rig.device.wait_idle()


@pytest.mark.parametrize("gap", [1, 1000])
def test_what_lies_between_index_ranges_is_not_read(rig, gap):
    indices = rig.filled(np.uint32([0, 1, 2, *[999] * gap, 2, 1, 0]))
    with rig.submitting() as commands:
        rig.draw(commands, rig.filled(TRIANGLE), [(3, 1, 3 + gap, 0, 0), (3, 1, 0, 0, 0)], indices)
    assert [draw.indices.tolist() for draw in rig.device.drawn()] == [[2, 1, 0], [0, 1, 2]]


@pytest.mark.parametrize(
    "missing", ["pipeline", "viewport", "group is bound at 0", "group is bound at 1", "vertex", "index"]
)
def test_incomplete_draws(rig, missing):
    commands, buffer = rig.begin(), rig.buffer()
    commands.begin_pass(rig.target(commands)[0])
    commands.set_layout(PIPELINE.layout)
    steps = {
        "pipeline": lambda: commands.bind_pipeline(rig.pipeline(unused_groups=())),
        "viewport": lambda: commands.set_viewport(AREA),
        "group is bound at 0": lambda: commands.bind_group(0, rig.uniforms()),
        "group is bound at 1": lambda: commands.bind_group(1, rig.texture(rig.image())),
        "vertex": lambda: commands.bind_vertex_buffers([buffer, buffer], [0, 0]),
        "index": lambda: commands.bind_index_buffer(buffer),
    }
    for name, step in steps.items():
        if name != missing:
            step()
    with misuse(f"incomplete draw: no {missing}"):
        commands.draw_indirect(buffer, 0, 1, True)


def test_mistakes_in_recording(make_rig):
    rig = make_rig(max_draw_indirect_count=2)
    commands, buffer = rig.begin(), rig.buffer(40)
    with rig.drawing(commands):
        commands.bind_vertex_buffers([buffer, buffer], [0, 0])
        commands.draw_indirect(buffer, 4, 2, False)
        for offset, count, rule in [(0, 3, "draw count"), (2, 1, "misaligned"), (8, 2, "out of range")]:
            with misuse(rule):
                commands.draw_indirect(buffer, offset, count, False)
        with misuse("limit: 132 bytes"):
            commands.push_constants(bytes(132))
        commands.bind_pipeline(rig.pipeline(render_pass=PASS._replace(samples=4)))
        with misuse("wrong pass"):
            commands.draw_indirect(buffer, 0, 1, False)


@pytest.mark.parametrize("writer", ["host", "device"])
def test_passes_keep_the_bytes_that_they_saw(rig, writer):
    first_vertex = 65536 // 12  # across a page of the snapshot
    start = first_vertex * 12
    mapped, _, view = rig.mapped(start + 36)
    vertices = mapped if writer == "host" else rig.buffer(start + 36)
    for frame in range(20):
        view[start : start + 36] = as_bytes(TRIANGLE + frame // 2)
        with rig.submitting() as commands:
            if writer == "device" and frame % 2 == 0:
                commands.copy_buffer(mapped, vertices, regions((start, start, 36)))
                commands.barrier_after_transfer()
            rig.draw(commands, vertices, [(3, 1, first_vertex, 0, 0)])
        rig.device.wait_idle()
    view[:] = 0
    vertices.destroy()
    seen = [drawn.draws[0].positions for drawn in rig.device.passes]
    assert_array_equal(seen, [TRIANGLE + frame // 2 for frame in range(4, 20)])


@pytest.mark.parametrize("count", [1, 2])
def test_vertices_below_the_least_index_are_kept_too(rig, count):
    vertices, _, view = rig.mapped(12 * 6001)
    view[:36] = as_bytes(TRIANGLE)
    with rig.submitting() as commands:
        rig.draw(commands, vertices, [(1, 1, 0, 0, 0)] * count, rig.filled(np.uint32([6000])))
    rig.device.wait_idle()
    view[:] = 0
    assert_array_equal(rig.device.drawn()[0].positions[:3], TRIANGLE)


def test_a_hundred_thousand_regions_and_draws(rig):
    count = 100_000
    numbers = np.random.default_rng(0).permutation(count)
    meshes = np.zeros((count, 4, 3), np.float32)
    meshes[:, :3] = TRIANGLE + np.arange(count)[:, None, None]
    rows = np.zeros(count, REGION)
    rows["source"] = rows["destination"] = numbers * 48
    rows["size"] = 36
    draws = np.tile([3, 1, 0, 0, 0], (count, 1))
    draws[:, 3] = numbers * 4
    vertices = rig.buffer(meshes.nbytes)
    with rig.submitting() as commands:
        commands.copy_buffer(rig.filled(meshes), vertices, rows)
        commands.barrier_after_transfer()
        rig.draw(commands, vertices, draws, rig.filled(np.uint32([0, 1, 2])))
    drawn = rig.device.drawn()
    assert len(drawn) == count
    assert_array_equal(drawn[-1].positions, TRIANGLE + numbers[-1])
