import numpy as np
import pytest
import trimesh

from tests import meshes
from tests.meshes import box, inverted, lathe, merged, moved, pipe, sheet, single, soup
from vsgpy.scene import filling, sheets, sweep
from vsgpy.scene.solids import Solids, cut_all, prepare

MIDDLE, UP = (0, 0, 0.5), (0, 0, 1)


def area_of(cap, mesh, point, normal):
    """Also checks all that a cap promises."""
    if cap is None:
        return 0
    normal = np.array(normal) / np.linalg.norm(normal)
    size = np.ptp(mesh[0], axis=0).max()
    assert np.abs((cap.positions - point) @ normal).max() < 1e-6 * size
    assert cap.sources.shape == (len(cap.positions),)
    assert np.isin(cap.sources, mesh[1]).all()
    a, b, c = cap.positions[cap.triangles.T]
    areas = np.cross(b - a, c - a) @ normal / 2
    assert areas.min() > -1e-9 * size * size
    return areas.sum()


def areas(parts, point=MIDDLE, normal=UP):
    (caps,) = cut_all([(Solids(parts), point, normal)])
    return [area_of(cap, mesh, point, normal) for cap, mesh in zip(caps, parts, strict=True)]


def area(mesh, point=MIDDLE, normal=UP):
    return pytest.approx(areas([mesh], point, normal)[0], rel=2e-5, abs=0)


def polygon(radius, sides=16):
    return sides / 2 * np.sin(2 * np.pi / sides) * radius**2


def cube(half):
    return box(np.subtract(MIDDLE, half), np.add(MIDDLE, half))


def walls(*spans):
    return [box((x0, y0, 0), (x1, y1, 1)) for x0, y0, x1, y1 in spans]


RING = [
    (0, 0, 1, 1),
    (1, 0, 3, 1),
    (3, 0, 4, 1),
    (3, 1, 4, 3),
    (3, 3, 4, 4),
    (1, 3, 3, 4),
    (0, 3, 1, 4),
    (0, 1, 1, 3),
]
SOLIDS = {
    "box": (box(), 1),
    "cylinder": (lathe([(0, 0), (1, 0), (1, 1), (0, 1)]), polygon(1)),
    "sphere": (moved(meshes.sphere(), MIDDLE), polygon(1, 24)),
    "pipe": (pipe(1, 2), polygon(2) - polygon(1)),
    "pipe in a pipe": (merged(pipe(1, 2), pipe(3, 4)), polygon(1) * (4 - 1 + 16 - 9)),
    "hollow": (merged(cube(2), inverted(cube(1))), 12),
    "island": (merged(cube(3), inverted(cube(2)), cube(1)), 24),
    "buried": (merged(cube(2), cube(1)), 16),
    "overlapping walls": (merged(*walls((0, 0, 4, 1), (0, 3, 4, 4), (0, 0, 1, 4), (3, 0, 4, 4))), 12),
    "butting walls": (merged(*walls((0, 0, 4, 1), (0, 3, 4, 4), (0, 1, 1, 3), (3, 1, 4, 3))), 12),
    "walls that share faces": (merged(*walls(*RING)), 12),
    "other diagonals": (merged(box(), box((1, 0, 0), (2, 1, 1), other_diagonals=True)), 2),
    "boxes that share an edge": (merged(*walls((0, 0, 1, 1), (1, 1, 2, 2))), 2),
    "boxes on one base": (merged(box(), box(high=(1, 1, 2))), 1),
    "crossing walls": (merged(*walls((0, 1, 3, 2), (1, 0, 2, 3))), 5),
    "t-junctions": (meshes.patchwork_box(np.random.default_rng(0)), 1),
}
FAULTS = {
    "none": lambda mesh, random: mesh,
    "soup": lambda mesh, random: soup(mesh),
    "inside out": lambda mesh, random: inverted(mesh),
    "rounded": meshes.shaken,
    "doubled faces": meshes.some_doubled,
    "flipped faces": lambda mesh, random: meshes.some_flipped(mesh, random, 0.05),
    "all doubled": lambda mesh, random: merged(mesh, mesh),
    "backs": lambda mesh, random: merged(mesh, inverted(mesh)),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", SOLIDS)
def test_a_solid_is_capped_whatever_its_file_did_to_it(name, fault):
    random, (mesh, expected) = np.random.default_rng(3), SOLIDS[name]
    mesh, turn = FAULTS[fault](mesh, random), meshes.rotation(random)
    assert area(mesh) == expected
    assert area(single(moved(mesh, 2, turn)), turn @ MIDDLE + 2, turn @ UP * -3) == expected


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 5e6)])
@pytest.mark.parametrize("name", ["sphere", "island", "overlapping walls", "t-junctions"])
def test_size_and_place_do_not_matter(name, scale, offset):
    (mesh, expected), turn = SOLIDS[name], meshes.rotation(np.random.default_rng(4))
    assert (
        area(moved(mesh, offset, scale * turn), scale * turn @ MIDDLE + offset, turn @ UP)
        == expected * scale**2
    )


TUBE = lathe([(1, 0), (1, 1)])
OPEN = {
    "tube": TUBE,
    "tube with a back": merged(TUBE, inverted(TUBE)),
    "cup": (box()[0], box()[1][:10]),
    "box with a hole": (box()[0], box()[1][:11]),
    "hill": sheet(8, 8, lambda x, y: np.sin(np.pi * x) * np.sin(np.pi * y)),
    "large hill": sheet(200, 200, lambda x, y: np.sin(np.pi * x) * np.sin(np.pi * y)),
    "sheet with a back": merged(
        (box()[0], box()[1][:2]), inverted((box()[0], box(other_diagonals=True)[1][:2]))
    ),
    "no faces": (box()[0], np.empty((0, 3), int)),
    "no area": (np.zeros((8, 3)), box()[1]),
}


@pytest.mark.parametrize("name", OPEN)
def test_an_open_mesh_is_not_capped(name):
    assert not Solids([OPEN[name]]).any
    assert areas([OPEN[name]]) == [0]


@pytest.mark.parametrize("name", OPEN)
def test_a_solid_is_capped_beside_open_meshes(name):
    mesh = merged(OPEN[name], box((1, 0, 0), (3, 1, 1)))
    assert Solids([mesh]).any
    assert area(mesh) == 2


def test_a_height_map_is_not_searched_for_solids():
    assert [len(rows) for _, rows in sheets.without_sheets([OPEN["large hill"], sheet(2, 2)])] == [0, 0]
    block = merged(OPEN["large hill"], inverted(sheet(1, 1)))
    assert areas([block], (0.5, 0, 0), (1, 0, 0)) == pytest.approx([2 / np.pi], rel=1e-4)


def test_a_huge_survey_is_not_searched_but_the_solids_beside_it_are(monkeypatch):
    monkeypatch.setattr(sheets, "_HUGE", 300)
    points, triangles = soup(moved(meshes.sphere(), 0, 9 * np.eye(3)))
    dome = triangles[points[triangles, 2].min(axis=1) > -5]
    ball, expected = SOLIDS["sphere"]
    given = [(points, dome[::2]), merged((points, dome[1::2]), ball)]
    assert [len(rows) for _, rows in sheets.without_sheets(given)] == [0, len(ball[1])]
    assert areas(given) == pytest.approx([0, expected])


def test_sheets_that_hang_on_solids_change_nothing():
    points, triangles = box()
    assert area((points, np.concatenate([triangles, [[0, 3, 7], [0, 7, 4]]]))) == 1
    pane = np.array([[1, 0, 0], [2, 0, 0], [2, 0, 1], [1, 0, 1]]), np.array([[0, 1, 2], [0, 2, 3]])
    assert area(merged(*walls((0, 0, 1, 1), (2, 0, 3, 1)), pane)) == 2


def test_a_mirrored_box_that_overlaps_another_makes_no_hole():
    first, second = walls((0, 0, 2, 2), (1, 1, 3, 3))
    assert area(merged(first, inverted(second))) == 7


def test_a_box_whose_backs_have_other_diagonals_is_capped():
    assert area(merged(box(), inverted(box(other_diagonals=True)))) == 1


def test_what_lies_in_the_plane_is_kept():
    assert area(box(), (0, 0, 1)) == 0
    assert area(box(), (0, 0, 0)) == 1
    assert area(box(), (0, 0, 0), (1, -1, 0)) == 2**0.5
    assert area(box(), (1, 0, 0), (1, 1, 1)) == 3**0.5 / 2
    assert area(box(), (0, 0, 0), (1, 1, 1)) == 0
    assert area(box(), (0, 0, 0), (1, 1, 0)) == 0
    assert area(merged(box(), box((0, 0, 1), (1, 1, 2))), (0, 0, 1)) == 1


def test_a_solid_of_several_meshes_goes_to_the_one_with_most_of_the_outline():
    points, triangles = box()
    side, rest, lids = (points, triangles[:2]), soup((points, triangles[2:8])), (points, triangles[8:])
    assert areas([side, box(high=(2, 2, 2)), rest, lids, TUBE]) == pytest.approx([0, 4, 1, 0, 0])
    assert areas([side, rest, lids], (0, 0.5, 0), (0, 1, 0))[0] == 0
    assert areas([side, rest]) == [0, 0]
    assert areas([box(), box()]) == pytest.approx([1, 1])
    assert areas([side, merged(rest, lids, inverted(box((0.25,) * 3, (0.75,) * 3)))]) == pytest.approx(
        [0, 0.75]
    )


def test_sources_are_near():
    positions, _ = mesh = soup(meshes.sphere(24))
    [[cap]] = cut_all([(Solids([mesh]), (0.1, 0.2, 0.3), (1, 2, 3))])
    assert np.linalg.norm(positions[cap.sources] - cap.positions, axis=1).max() < 0.1


def test_parts_cut_together_get_the_caps_that_they_get_alone():
    random = np.random.default_rng(5)
    given = [mesh for mesh, _ in SOLIDS.values()] + list(OPEN.values()) + [meshes.sphere(60)]
    parts = [Solids([TUBE, mesh]) for mesh in given]
    prepare(parts[::2])
    jobs = [(part, random.random(3), random.normal(size=3)) for part in parts * 2]
    for mesh, (_, point, normal), (none, cap) in zip(given * 2, jobs, cut_all(jobs), strict=True):
        assert none is None
        assert area_of(cap, mesh, point, normal) == area(mesh, point, normal)
    assert cut_all([]) == []
    assert cut_all([(Solids([]), MIDDLE, UP)]) == [[]]


def covering(cap, samples, normal):
    """How many of the cap's triangles each of the points on its plane lies in."""
    if cap is None:
        return np.zeros(len(samples), int)
    corners = cap.positions[cap.triangles.T]
    inward = np.cross(normal, np.roll(corners, -1, axis=0) - corners)
    return (inward @ samples.T > (inward * corners).sum(axis=2, keepdims=True)).all(axis=0).sum(axis=0)


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_the_cap_of_merged_boxes_covers_their_union_once(seed, on_grid):
    random = np.random.default_rng(seed)
    count = random.integers(2, 25)
    lows = random.integers(0, 4, (count, 3)) if on_grid else random.uniform(0, 3, (count, 3))
    sizes = random.integers(1, 3, (count, 3)) if on_grid else random.uniform(0.2, 2.5, (count, 3))
    turns = [np.eye(3) if on_grid else meshes.rotation(random) for _ in lows]
    boxes = list(zip(lows, sizes, turns, strict=True))
    mesh = merged(
        *(moved(box(high=size, other_diagonals=random.integers(2)), low, turn) for low, size, turn in boxes)
    )
    frame, point = meshes.rotation(random) if seed % 2 else np.eye(3), random.uniform(1, 3, 3)
    [[cap]] = cut_all([(Solids([mesh]), point, frame[2])])
    samples = point + random.uniform(-3, 3, (600, 2)) @ frame[:2]
    inside = [(np.abs((samples - low) @ turn - size / 2) < size / 2).all(axis=1) for low, size, turn in boxes]
    assert (covering(cap, samples, frame[2]) == np.any(inside, axis=0)).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_cap_of_a_bumpy_ring_is_what_trimesh_finds_inside(seed):
    random, ring = np.random.default_rng(seed), trimesh.creation.torus(2, 0.8, 20, 10)
    ring.vertices += random.uniform(-0.12, 0.12, ring.vertices.shape)
    frame, point = meshes.rotation(random) if seed else np.eye(3), random.uniform(-0.7, 0.7, 3)
    [[cap]] = cut_all([(Solids([soup((ring.vertices, ring.faces))]), point, frame[2])])
    samples = point + random.uniform(-3, 3, (300, 2)) @ frame[:2]
    assert (covering(cap, samples, frame[2]) == ring.contains(samples)).all()


def test_many_loops_get_few_triangles():
    places = np.random.default_rng(6).uniform(0, 0.4, (1600, 2)) + np.indices((40, 40)).reshape(2, -1).T
    posts = merged(*walls(*np.hstack([places, places + 0.5])))
    plate = merged(box((-1, -1, -1), (41, 41, 2)), inverted(posts))
    for mesh, expected in (posts, 400), (plate, 42**2 - 400):
        [[cap]] = cut_all([(Solids([mesh]), MIDDLE, UP)])
        assert area_of(cap, mesh, MIDDLE, UP) == pytest.approx(expected, rel=1e-5)
        assert len(cap.triangles) < 100 * 1600


def test_many_rings_round_one_centre():
    rings = merged(*(pipe(radius, radius + 0.5) for radius in range(1, 301)))
    assert area(rings) == sum(polygon(radius + 0.5) - polygon(radius) for radius in range(1, 301))


@pytest.fixture
def small_limits(monkeypatch):
    limits = {"_MOST_EARCUT_POINTS": 4, "_SWEEP_BUDGET": 0, "_LAST_SWEEP_BUDGET": 1}
    for name, limit in limits.items():
        monkeypatch.setattr(filling, name, limit)
    monkeypatch.setattr(sweep, "_PIECES_PER_SIDE", 0)


def test_a_body_that_is_too_much_for_the_sweep_is_capped_all_the_same(small_limits):
    mesh, expected = SOLIDS["pipe"]
    assert area(mesh) == expected


def test_a_tangle_that_cannot_be_filled_says_so(small_limits):
    corners = np.exp(4j * np.pi * np.arange(5) / 5)
    zeros = np.zeros(5, np.intp)
    with pytest.warns(RuntimeWarning, match="no cap"):
        assert not len(filling.filled(corners, zeros, zeros, zeros, zeros > 0).triangles)


def test_a_cap_has_no_cracks():
    places = np.random.default_rng(7).uniform(0, 0.4, (400, 2)) + np.indices((20, 20)).reshape(2, -1).T
    plate = merged(
        box((-1, -1, -1), (21, 21, 2)), inverted(merged(*walls(*np.hstack([places, places + 0.5]))))
    )
    [[cap]] = cut_all([(Solids([plate]), MIDDLE, UP)])
    edges, counts = np.unique(
        np.sort(cap.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0, return_counts=True
    )
    first, second = cap.positions[edges[counts == 1].T]
    assert np.linalg.norm(first - second, axis=1).sum() == pytest.approx(4 * 22 + 400 * 2, rel=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_any_tangle_of_triangles_can_be_cut(seed):
    random = np.random.default_rng(seed)
    count = random.integers(4, 12)
    points = random.integers(0, 3, (count, 3)).astype(float) if seed % 2 else random.random((count, 3)) * 2
    parts = [(points, random.integers(count, size=(random.integers(1, 150), 3))) for _ in range(seed % 3 + 1)]
    assert all(0 <= found <= 12 for found in areas(parts, (1, 1, 1), random.integers(1, 3, 3)))


@pytest.mark.parametrize("seed", range(6))
def test_a_solid_whose_faces_were_meshed_apart_is_capped_across_its_cracks(seed):
    """As CAD programs export it: each face of a pipe has its own number of sides."""
    random, outline = np.random.default_rng(seed), [(1, 0), (2, 0), (2, 1), (1, 1), (1, 0)]
    faces = [lathe(outline[n : n + 2], sides) for n, sides in enumerate((150, 151, 157, 163))]
    mesh, normal = merged(*faces), np.array([1, 0, 0]) + random.normal(0, 0.1, 3)
    exact = areas([lathe(outline, 150)], MIDDLE, normal)[0]
    assert areas([inverted(mesh) if seed % 2 else mesh], MIDDLE, normal)[0] == pytest.approx(exact, rel=3e-3)
    assert sum(areas(faces, MIDDLE, normal)) == pytest.approx(exact, rel=3e-3)
    assert areas([merged(*faces[:3])], MIDDLE, normal) == [0]


def test_openings_that_balance_each_other_are_not_taken_for_cracks():
    positions, triangles = soup(cube(0.5))
    middles = positions.reshape(6, 6, 3).mean(axis=1).repeat(6, axis=0)
    assert areas([(middles + 0.9 * (positions - middles), triangles)]) == [0]
