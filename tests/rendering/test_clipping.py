"""Clip planes and their caps, against closed forms and against the same solid modelled short."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import BLUE, FRONT, GREEN, RED, ball, box, floor, matt, moved, quad, rgb, unlit
from vsgpy.compile import CompiledScene, download
from vsgpy.scene import solids

ALL = "color", "depth", "normal", "id", "linear"
OBLIQUE = vsg.Camera.look_at((2.1, 1.7, 4.3), (0, 0, 0), (0, 1, 0), near=1, far=12)


def cut(nodes, point=(0, 0, 0), normal=(0, 0, 1), **options):
    group = vsg.Group(nodes)
    group.clip_planes = [vsg.ClipPlane(point, normal, **options)]
    return group


def assert_alike(one, other, most=6):
    """But for so many pixels on edges."""
    assert (np.abs(one.color.astype(int) - other.color).max(axis=2) > 2).sum() <= most
    assert (np.abs(one.depth - other.depth) > 2e-3).sum() <= most
    assert (np.abs(one.normal - other.normal).max(axis=2) > 1e-2).sum() <= most
    assert (np.abs(one.linear - other.linear).max(axis=2) > 1e-2).sum() <= most


def merged(*draws):
    starts = np.cumsum([0, *(len(draw.positions) for draw in draws)])
    indices = [draw.indices + start for draw, start in zip(draws, starts, strict=False)]
    return vsg.VertexIndexDraw(np.vstack([draw.positions for draw in draws]), np.vstack(indices))


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize(
    "material", [matt(RED), matt((0, 1, 0, 0.6), double_sided=True), vsg.Material(transmission=1)]
)
def test_a_cut_box_is_a_shorter_box_in_every_output(vulkan, samples, material):
    whole = box((-0.7, -0.7, -0.7), (0.7, 0.7, 0.7), material)
    scene = cut([whole], (0, 0, 0.2))
    scene.clip_planes = [*scene.clip_planes, vsg.ClipPlane((0, 0.3, 0), (0, 5, 0))]
    with vsg.Renderer(64, 64, samples, device=vulkan) as renderer:
        frame = renderer.render(scene, OBLIQUE, ALL)
        expected = renderer.render(box((-0.7, -0.7, -0.7), (0.7, 0.3, 0.2), material), OBLIQUE, ALL)
    clips_whole_pixels = "SwiftShader" in vulkan.info.name  # so that the cut's outline is not smoothed
    assert_alike(frame, expected, 6 if samples == 1 else 80 if clips_whole_pixels else 16)
    assert len(np.unique(frame.id)) == 2 and np.array_equal(frame.mask(whole), frame.depth > 0)


def surrounded(mask):
    return mask[:-2, 1:-1] & mask[2:, 1:-1] | mask[1:-1, :-2] & mask[1:-1, 2:]


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("case", ["box", "mirrored ball", "two planes"])
def test_nothing_shows_through_the_seams_of_a_cap(vulkan, samples, case):
    """The solids are convex. Only a driver with few subpixel bits, such as SwiftShader, often leaves such gaps."""
    solid = ball(unlit(RED), 1.2, 8) if "ball" in case else vsg.box((2, 0.6, 2), material=unlit(RED))
    turn = vsg.scale((-1, 0.8, 1)) if "mirrored" in case else None
    scene = cut([vsg.MatrixTransform(turn, [solid])], (0, 0, 0.3), (-0.4, 0, 1))
    if case == "two planes":
        scene.clip_planes = [*scene.clip_planes, vsg.ClipPlane((0, 0.2, 0), (0.05, 1, 0.1), cap_color=BLUE)]
    # SwiftShader clips whole pixels, so it can also lose a sample between two sides, close to the cut.
    strays = 2 if samples > 1 and "SwiftShader" in vulkan.info.name else 0
    with vsg.Renderer(640, 480, samples, (0, 0, 0, 0), vulkan) as renderer:
        for step in range(8 if samples == 1 else 3):
            camera = vsg.Camera.look_at((0.95 + 0.05 * step, 1.05 + 0.03 * step, 4 - step % 2), (0, 0, 0))
            frame = renderer.render(scene, camera, ("color", "depth", "id"))
            is_inside = np.lib.stride_tricks.sliding_window_view(frame.depth > 0, (5, 5)).all(axis=(2, 3))
            alphas = frame.color[2:-2, 2:-2, 3][is_inside]
            assert len(alphas) > 20_000 and np.count_nonzero(alphas < 255) <= strays
            for seen in frame.depth > 0, frame.mask(solid):
                assert seen[1:-1, 1:-1][surrounded(seen)].all()


def test_what_is_cut_away_casts_no_shadow(renderer):
    sun, ground = vsg.DirectionalLight(direction=(-1, -1, 0), shadows=True), moved(floor(3, matt()), y=-0.7)
    tower = cut([box((-0.3, -0.7, -0.3), (0.3, 2, 0.3))], (0, 0.5, 0), (0, 1, 0))
    scene = vsg.Group([sun, ground, tower])
    before = renderer.render(scene, OBLIQUE).color
    tower.clip_planes[0].point = 0, -0.2, 0
    frame = renderer.render(scene, OBLIQUE).color
    expected = renderer.render(
        vsg.Group([sun, ground, box((-0.3, -0.7, -0.3), (0.3, -0.2, 0.3))]), OBLIQUE
    ).color
    assert (np.abs(frame.astype(int) - expected).max(axis=2) > 60).sum() <= 4
    assert (np.abs(frame.astype(int) - before).max(axis=2) > 60).sum() > 40


@pytest.mark.parametrize("as_one_mesh", [False, True])
def test_a_floor_plan_has_solid_walls_and_open_rooms(renderer, as_one_mesh):
    """The walls overlap at the corners, and stand right on the floor."""
    spans = [
        (-0.75, -0.75, 0.75, -0.5),
        (-0.75, 0.5, 0.75, 0.75),
        (-0.75, -0.75, -0.5, 0.75),
        (0.5, -0.75, 0.75, 0.75),
    ]
    parts = [box((a, b, 0), (c, d, 3)) for a, b, c, d in spans]
    parts += box((-1, -1, -0.25), (1, 1, 0)), box((-1, -1, 3), (1, 1, 3.25))
    depth = renderer.render(
        cut([merged(*parts)] if as_one_mesh else parts, (0, 0, 1.25)), FRONT, "depth"
    ).depth
    expected = np.full((64, 64), 10.0)
    expected[8:56, 8:56], expected[16:48, 16:48] = 8.75, 10
    np.testing.assert_allclose(depth, expected, atol=1e-3)


def tube_and_lids(**options):
    solid = box((-0.5,) * 3, (0.5,) * 3)
    return [vsg.VertexIndexDraw(solid.positions, rows, **options) for rows in np.split(solid.indices, [8])]


def is_capped(renderer, scene):
    return renderer.render(scene, FRONT, "depth").depth[32, 32] == pytest.approx(10, abs=1e-3)


def test_a_cap_comes_and_goes_with_the_lids_of_its_solid(renderer):
    tube, lids = tube_and_lids()
    scene = cut([tube])
    assert not is_capped(renderer, scene)
    scene.add(lids)
    assert is_capped(renderer, scene)
    lids.positions = lids.positions * 1.1
    assert not is_capped(renderer, scene)
    lids.positions = tube.positions
    assert is_capped(renderer, scene)
    scene.remove(lids)
    assert not is_capped(renderer, scene)


def test_draws_with_the_same_instances_make_solids_together(renderer):
    tube, lids = tube_and_lids(instances=[vsg.translate((3, 0, 0)), np.eye(4)])
    scene = cut([tube, lids])
    assert is_capped(renderer, scene)
    lids.instances = [vsg.translate((3, 0, 0)), vsg.translate((0, 5, 0))]
    assert not is_capped(renderer, scene)


def test_markers_beside_a_solid_leave_it_be_and_are_freed(mock, monkeypatch):
    scene, examined, examine = cut([ball(rings=40), *tube_and_lids()]), [], solids._examine
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene)
        monkeypatch.setattr(solids, "_examine", lambda parts: (examined.append(len(parts)), examine(parts)))
        scene.add(marker := vsg.box(0.1))
        renderer.render(scene)
        scene.remove(marker)
        renderer.render(scene)
        assert examined == [1]
        marker = weakref.ref(marker)
        gc.collect()
        assert marker() is None


def test_a_new_part_leaves_the_caps_of_the_others_on_the_device(mock):
    scene = cut([moved(ball(rings=40), x) for x in range(20)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene)
        scene.add(moved(quad()))
        assert renderer.render(scene).stats.uploaded_bytes < 1000


def test_caps_catch_up_after_an_interrupt(renderer, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    renderer.render(scene := cut([box((-0.5,) * 3, (0.5,) * 3)], (0, 0, 0.25)), FRONT)
    scene.clip_planes[0].point = 0, 0, 0
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CompiledScene, "needs", interrupt)
        renderer.render(scene, FRONT)
    assert is_capped(renderer, scene)


def test_a_solid_of_several_draws_is_capped_and_an_open_tube_is_not(renderer):
    tube, lids = tube_and_lids()
    assert renderer.render(cut([tube, lids]), FRONT, "depth").depth[32, 32] == pytest.approx(10, abs=1e-3)
    assert renderer.render(cut([tube]), FRONT, "depth").depth[32, 32] == 0


@pytest.mark.parametrize("height", [0.5, 0.5 - 1e-7, 0.5 + 1e-7])
def test_a_plane_in_a_face_leaves_no_hole(renderer, height):
    depth = renderer.render(cut([box((-0.5,) * 3, (0.5,) * 3)], (0, 0, height)), FRONT, "depth").depth
    np.testing.assert_allclose(depth[16:48, 16:48], 9.5, atol=1e-3)


def test_caps_follow_instances_mirrors_and_colours(renderer):
    draw = ball(unlit(), 0.25, 12)
    matrices = [vsg.translate((-0.5, 0, 0)), vsg.translate((0.5, 0, 0.1)) @ vsg.scale((-1, 2, 1))]
    draw.set_instances(matrices, [RED, GREEN])
    scene = cut([draw])
    frame = renderer.render(scene, FRONT, ALL)
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0.3)) == ((255, 0, 0), (0, 255, 0))
    assert frame.instances()[32, [16, 48]].tolist() == [0, 1]
    np.testing.assert_allclose(frame.normal[32, [16, 48]], [(0, 0, 1)] * 2, atol=1e-3)
    draw.instance_colors = [BLUE, RED]
    assert rgb(renderer.render(scene, FRONT), -0.5, 0) == (0, 0, 255)
    scene.clip_planes[0].cap_color = GREEN
    red, green, blue = rgb(renderer.render(scene, FRONT), -0.5, 0)
    assert green > 150 > max(red, blue)
    scene.clip_planes[0].cap = False
    assert not renderer.render(scene, FRONT, "depth").depth.any()


def test_a_cut_holds_its_millimetres_at_map_coordinates(renderer):
    site, (x, _, z) = np.array([4_123_456.789, 612_345.678, 4_812_345.123]), np.eye(3)
    camera = vsg.Camera.orthographic(site + z, site, (0, 1, 0), 0.064)
    scene = cut([box(site - 0.1, site + 0.1)], site + 0.003 * z)
    scene.clip_planes = [*scene.clip_planes, vsg.ClipPlane(site + 0.005 * x, x)]
    depth = renderer.render(scene, camera, "depth").depth
    np.testing.assert_allclose(depth[:, :37], 0.997, atol=1e-5)
    assert not depth[:, 37:].any()


def test_points_and_lines_are_cut_and_what_is_outside_the_node_is_not(renderer):
    ends = [(-0.5, 0.5, 0), (0.5, 0.5, 0)]
    points = vsg.VertexIndexDraw(ends, topology="points")
    lines = [
        moved(vsg.VertexIndexDraw(ends, topology="lines", material=vsg.Material(line_width=width)), y=y)
        for width, y in ((None, -0.52), (6, -1))
    ]
    scene = vsg.Group([cut([points, *lines], normal=(1, 0, 0)), quad(extent=(0.8, -1, 1, 1))])
    seen = renderer.render(scene, FRONT, "depth").depth > 0
    assert all(seen[top : top + 16, :32].any() for top in (8, 24, 40))
    assert not seen[:, 33:56].any() and seen[:, 60].all()


def test_a_morphed_solid_is_capped_as_it_stands(renderer):
    rest, weights = box((-0.25,) * 3, (0.25,) * 3), vsg.MorphWeights([0])
    deformation = vsg.Deformation(morph_weights=weights, morph_positions=[rest.positions])
    scene = cut([vsg.VertexIndexDraw(rest.positions, rest.indices, deformation=deformation)])
    for weights.values, side in ([0], 16), ([1], 32):
        assert np.count_nonzero(renderer.render(scene, FRONT, "depth").depth) == side**2


def test_many_views_and_tiles_have_the_same_caps(vulkan):
    scene = cut([ball(matt(RED), rings=12)], normal=(0.3, 0.2, 1))
    scene.edges = True
    with (
        vsg.Renderer(160, 160, device=vulkan) as whole,
        vsg.Renderer(160, 160, device=vulkan, tile_size=112) as tiled,
    ):
        frame = whole.render(scene, OBLIQUE, ALL)
        assert_alike(whole.render_views(scene, [FRONT, OBLIQUE], ALL)[1], frame)
        assert_alike(tiled.render(scene, OBLIQUE, ALL), frame, 30)


def test_worlds_refuse_caps_that_they_cannot_share(renderer):
    part = moved(box((-0.25,) * 3, (0.25,) * 3, unlit(RED, double_sided=True)))
    scene = cut([part], normal=(1, 0, 0))
    worlds = vsg.Worlds(scene, 2)
    worlds.set_matrices([part], [[vsg.translate((x, 0, 0))] for x in (0, -0.5)])
    with pytest.raises(ValueError, match="cap=False"):
        renderer.render_views(worlds, FRONT)
    scene.clip_planes[0].cap = False
    assert np.count_nonzero(renderer.render_views(worlds, FRONT, "depth").depth, axis=(1, 2)).tolist() == [
        128,
        256,
    ]


def test_moving_a_plane_uploads_only_the_caps(mock):
    scene = cut([ball(rings=80), *(moved(ball(rings=8), z=5 + n) for n in range(50))])
    with vsg.Renderer(64, 64, device=mock) as renderer:
        first = renderer.render(scene).stats
        assert renderer.render(scene).stats.uploaded_bytes == 0
        for step in range(40):
            scene.clip_planes[0].point = 0, 0, 0.5 + step / 100
            stats = renderer.render(scene).stats
            assert 0 < stats.uploaded_bytes < first.uploaded_bytes / 10
        assert stats.used_bytes < 1.1 * first.used_bytes


def test_a_device_that_cannot_clip_says_so_and_goes_on():
    with vsg.MockDevice("minimal") as device, vsg.Renderer(8, 8, device=device) as renderer:
        with pytest.raises(vsg.DeviceError, match="clip planes"):
            renderer.render(cut([quad()]))
        assert renderer.render(quad()).stats.triangles == 2


def test_a_renderer_recovers_from_edges_that_do_not_fit(mock):
    scene = cut([solid := ball(rings=40)])
    with vsg.Renderer(8, 8, device=mock, memory_budget=2**19) as renderer:
        capped = renderer.render(scene).stats.triangles
        scene.edges = vsg.Edges(0)
        with pytest.raises(vsg.OutOfMemoryError):
            renderer.render(scene)
        scene.edges = None
        assert renderer.render(scene).stats.triangles == capped > solid.primitive_count


def test_a_solid_that_drops_its_host_copy_is_capped_all_the_same(renderer):
    solid = box((-0.5,) * 3, (0.5,) * 3)
    solid.keep_host_copy, scene = False, cut([solid])
    for height in 0, 0.25:
        scene.clip_planes[0].point = 0, 0, height
        assert renderer.render(scene, FRONT, "depth").depth[32, 32] == pytest.approx(10 - height, abs=1e-3)
    assert not solid.has_host_copy


def test_moving_a_plane_reads_nothing_more_back_from_the_device(renderer, monkeypatch):
    rest, reads, read = box((-0.5,) * 3, (0.5,) * 3), [], download._download
    monkeypatch.setattr(download, "_download", lambda *arguments: reads.append(1) or read(*arguments))
    solid = vsg.VertexIndexDraw(
        rest.positions, rest.indices, colors=[GREEN] * 8, material=unlit(), keep_host_copy=False
    )
    renderer.render(scene := vsg.Group([solid]))
    scene.clip_planes = [plane := vsg.ClipPlane((0, 0, 0), (0, 0, 1))]
    renderer.render(scene)
    at_first = len(reads)
    for plane.point in (0, 0, 0.1), (0, 0, 0.2):
        assert rgb(renderer.render(scene, FRONT), 0, 0) == (0, 255, 0)
    assert len(reads) == at_first > 0
    solid.replace(positions=rest.positions, indices=rest.indices, colors=[RED] * 8)
    assert rgb(renderer.render(scene, FRONT), 0, 0) == (255, 0, 0)


@pytest.mark.parametrize("is_morphed", [False, True])
def test_draws_that_have_dropped_their_host_copies_look_the_same(renderer, is_morphed):
    def pictures(keep_host_copy):
        rest, site = box((-0.5,) * 3, (0.5,) * 3), np.array([4e6, 0, 0])
        morph = vsg.Deformation(morph_weights=vsg.MorphWeights([0.2]), morph_positions=[rest.positions])
        options = {"colors": [GREEN] * len(rest.positions), "keep_host_copy": keep_host_copy}
        deformation = morph if is_morphed else None
        solid = vsg.VertexIndexDraw(rest.positions + site, rest.indices, deformation=deformation, **options)
        line = vsg.VertexIndexDraw(
            ends := 1.5 * rest.positions + site,
            [(0, 1), (1, 2)],
            topology="lines",
            material=unlit(),
            **options,
        )
        renderer.render(scene := vsg.MatrixTransform(vsg.translate(-site), [solid, line]))
        assert solid.has_host_copy == line.has_host_copy == keep_host_copy
        scene.edges, scene.clip_planes = True, [vsg.ClipPlane((0, 0, 0), (0, 0, 1))]
        for line.material.line_width in 3, 12:
            yield renderer.render(scene, OBLIQUE).color
        line.replace(positions=ends + 0.1, colors=[RED] * len(ends))
        yield renderer.render(scene, OBLIQUE).color

    np.testing.assert_array_equal(list(pictures(False)), list(pictures(True)))


def test_bad_planes_are_refused_and_good_ones_are_kept(mock):
    for point, normal in ((0, 0, 0), (0, 0, 0)), ((np.nan, 0, 0), (1, 0, 0)), ((0, 0), (1, 0, 0)):
        with pytest.raises(ValueError, match=r"point|normal"):
            vsg.ClipPlane(point, normal)
    inner = cut([quad()])
    with pytest.raises(TypeError, match="ClipPlane"):
        inner.clip_planes = [(0, 0, 1, 0)]
    outer = vsg.Group([inner])
    outer.clip_planes = [vsg.ClipPlane((n, 0, 0), (1, 0, 0)) for n in range(6)]
    with vsg.Renderer(8, 8, device=mock) as renderer:
        with pytest.raises(ValueError, match="at most 6"):
            renderer.render(outer)
        outer.clip_planes = None
        assert renderer.render(outer).stats.triangles == 2
    for twin in pickle.loads(pickle.dumps(inner)), copy.deepcopy(inner):
        assert twin.clip_planes[0].normal.tolist() == [0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_a_scene_looks_the_same_whatever_edits_made_it(vulkan, seed):
    random, plane = np.random.default_rng(seed), vsg.ClipPlane((0, 0, 0), (0, 0, 1))
    solids = [ball(matt(random.random(3)), 0.2, 3) for _ in range(3)]
    line = vsg.VertexIndexDraw(
        random.random((4, 3)) - 0.5, topology="lines", material=vsg.Material(line_width=3)
    )
    solids[0].instances = [np.eye(4), vsg.translate((0, 0.5, 0))]
    places = [moved(each, n / 2 - 0.8) for n, each in enumerate([*solids, solids[1], line])]
    scene = vsg.Switch(places)

    def any_of(items):
        return items[random.integers(len(items))]

    def reshape(draw):
        draw.positions = draw.positions * random.uniform(0.9, 1.1)

    edits = [
        lambda: setattr(any_of([scene, *places]), "clip_planes", any_of([[plane], [plane], None])),
        lambda: setattr(any_of([scene, *places]), "edges", any_of([True, False, None, vsg.Edges(0, RED, 3)])),
        lambda: setattr(plane, "point", (0, 0, random.uniform(-0.2, 0.2))),
        lambda: setattr(plane, "cap_color", any_of([None, BLUE])),
        lambda: setattr(plane, "cap", random.random() < 0.7),
        lambda: setattr(line.material, "line_width", any_of([None, 1, 3, 3.5, 12])),
        lambda: setattr(any_of([*solids, line]).material, "color", random.random(3)),
        lambda: setattr(
            solids[0], "instance_colors", any_of([None, random.random((2, 4)), random.random((2, 3))])
        ),
        lambda: setattr(
            place := any_of(places), "matrix", vsg.translate((0, 0, random.normal(0, 0.1))) @ place.matrix
        ),
        lambda: reshape(any_of([*solids, line])),
        lambda: scene.set_enabled(any_of(scene.children), random.random() < 0.6),
        lambda: scene.remove(place) if scene.count(place := any_of(places[1:])) else scene.add(place),
    ]
    scene.clip_planes = [plane]
    with vsg.Renderer(64, 64, 1, device=vulkan) as edited, vsg.Renderer(64, 64, 1, device=vulkan) as fresh:
        for _ in range(40):
            for _ in range(random.integers(1, 4)):
                any_of(edits)()
            frame = edited.render(scene, OBLIQUE, ("color", "depth"))
            expected = fresh.render(copy.deepcopy(scene), OBLIQUE, ("color", "depth"))
            assert frame.stats.triangles == expected.stats.triangles
            assert np.array_equal(frame.color, expected.color) and np.array_equal(frame.depth, expected.depth)
