"""Edits to many materials, and to the groups that hand them down, give the picture that a new scene would."""

import copy
import pickle
import weakref

import numpy as np
import pytest

import vsgpy as vsg
from tests.compile.test_batching import python_calls
from tests.shapes import BLACK, FRONT, QUAD_INDICES, QUAD_UVS, corners, quad, unlit
from vsgpy.scene.clip_plane import MOST_CLIP_PLANES


def tiles(materials, **options):
    """A square of lit tiles that fills FRONT's view."""
    side = int(np.ceil(len(materials) ** 0.5))
    starts = np.stack(np.divmod(np.arange(len(materials)), side), axis=1) * 2 / side - 1
    return [
        vsg.VertexIndexDraw(
            corners(*start, *start + 2 / side), QUAD_INDICES, uvs=QUAD_UVS, material=material, **options
        )
        for start, material in zip(starts, materials, strict=True)
    ]


def assert_as_if_new(renderer, scene):
    frame = renderer.render(scene, FRONT)
    with vsg.Renderer(64, 64, background=BLACK, device=renderer.device) as other:
        assert np.array_equal(frame.color, other.render(pickle.loads(pickle.dumps(scene)), FRONT).color)
    return frame


def test_one_array_colours_every_material(renderer):
    materials = [unlit() for _ in range(4)]
    scene, together = vsg.Group(tiles(materials)), vsg.MaterialSet(materials[::-1])
    renderer.render(scene, FRONT)
    together.colors = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [10, 20, 30]], np.uint8)
    corner_pixels = renderer.render(scene, FRONT).color[::63, ::63, :3].tolist()
    assert corner_pixels == [[[0, 0, 255], [255, 0, 0]], [[10, 20, 30], [0, 255, 0]]]
    materials[0].color = 0.5, 0.25, 0, 0.75
    assert materials[3].color == (1, 0, 0, 1) and together.colors[3].tolist() == [0.5, 0.25, 0, 0.75]


@pytest.mark.parametrize(
    ("colors", "message"),
    [
        ([[1, 0, 0]], "1 rows, but there are 2 materials"),
        ([1, 0, 0], r"shape \(n, 3\) or \(n, 4\)"),
        ([[1, 0, 0], [255, 0, 0]], r"colors\[1\] must lie in 0..1"),
        ([[np.nan, 0, 0], [1, 0, 0]], r"colors\[0\] must lie in 0..1"),
    ],
)
def test_wrong_colours_change_nothing(colors, message):
    together = vsg.MaterialSet([vsg.Material(), vsg.Material()])
    with pytest.raises(ValueError, match=message):
        together.colors = colors
    assert (together.colors == 1).all()


def test_a_set_takes_each_material_once_and_nothing_else():
    with pytest.raises(ValueError, match="twice"):
        vsg.MaterialSet([vsg.Material()] * 2)
    with pytest.raises(TypeError, match="not VertexIndexDraw"):
        vsg.MaterialSet([quad()])
    vsg.MaterialSet([]).colors = []


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_has_a_colour_of_its_own(duplicate):
    original = vsg.Material((0.1, 0.2, 0.3, 0.4))
    twin = duplicate(original)
    original.color = BLACK
    del original
    assert vsg.Material().color == (1, 1, 1, 1) and twin.color == (0.1, 0.2, 0.3, 0.4)


def test_a_pickled_set_moves_the_pickled_materials():
    original = vsg.MaterialSet([vsg.Material()])
    original.colors = [[1, 0, 0]]
    twin = pickle.loads(pickle.dumps(original))
    twin.colors = [[0, 1, 0]]
    assert (original.materials[0].color, twin.materials[0].color) == ((1, 0, 0, 1), (0, 1, 0, 1))


def test_random_edits_of_colours_and_factors(renderer):
    random = np.random.default_rng(0)
    materials = [vsg.Material(alpha_mode=mode) for mode in ("auto", "auto", "blend", "mask") * 4]
    draws, together = tiles(materials), vsg.MaterialSet(materials)
    scaled = vsg.StateGroup(draws[:3], color_scale="x")
    scene, last = vsg.Group([quad((0.5, 0.5, 0), z=-1), scaled, *draws[3:]]), None
    for step in range(12):
        if step % 3 == 1:
            alphas = random.choice([1, 1, 0.3, 0.99999999999], (16, 1))
            together.colors = np.hstack([random.random((16, 3)), alphas])
        for material in random.choice(materials, 6):
            name = random.choice(["color", "emissive", "metallic", "roughness", "emissive_strength", "unlit"])
            values = {"color": random.random(4), "emissive": random.random(3), "unlit": not material.unlit}
            setattr(material, name, values.get(name, random.random()))
        frame = assert_as_if_new(renderer, scene)
        assert last is None or not np.array_equal(frame.color, last.color)
        last = frame


def nested_groups(random):
    """Lit boxes, instances, wide lines and a label, under groups inside groups."""
    groups, draws = [vsg.StateGroup()], []
    for _ in range(4):
        groups.append(vsg.StateGroup())
        groups[random.integers(len(groups) - 1)].add(vsg.Group(groups[-1:]))
    for number in range(12):
        draw = vsg.box((0.4, 0.4, 0.4))
        if number == 0:
            draw = vsg.VertexIndexDraw(corners() * 0.3, [[0, 1], [1, 2], [2, 0]], topology="lines")
        elif number == 1:
            draw.instances = vsg.translate(random.normal(0, 0.3, (3, 3)))
        place = vsg.translate((*random.uniform(-0.7, 0.7, 2), 0)) @ vsg.rotate(40, random.normal(size=3))
        groups[number % 5].add(vsg.MatrixTransform(place, [draw]))
        draws.append(draw)
    groups[3].add(vsg.Label("label", (0, 0, 1)))
    return groups, draws


@pytest.mark.parametrize("seed", range(2))
def test_random_settings_of_nested_groups_and_materials_of_draws(renderer, seed):
    random = np.random.default_rng(seed)
    groups, draws = nested_groups(random)
    materials = [
        None,
        unlit((1, 0, 0), line_width=5),
        unlit((0, 1, 0), line_width=2),
        unlit((0, 0, 1, 0.5)),
        unlit(
            texture=vsg.Texture([[0.3, 0.9]]),
            uv_mappings={"texture": vsg.UvMapping(0, [[2, 0, 0], [0, 2, 0]])},
        ),
    ]
    choices = {
        "material": materials,
        "override_material": [None, *materials[:3]],
        "cull": [None, "front"],
        "edges": [None, True, vsg.Edges(color=(1, 1, 0), width=3)],
        "clip_planes": [
            (),
            (vsg.ClipPlane((0, 0, 0), (0, 0, -1)),),
            (vsg.ClipPlane((0, 0, 0.1), (0, 0.1, -1)),),
        ],
        "color_scale": [None, None, vsg.ColorScale("x", range=(-1, 1)), vsg.ColorScale("y", range=(-1, 1))],
    }
    for _ in range(14):
        for _ in range(3):
            name = random.choice(["material", *choices])
            setattr(groups[random.integers(5)], name, choices[name][random.integers(len(choices[name]))])
        for index in random.integers(-2, 12, 2).clip(0):
            draws[index].material = materials[random.integers(5)] if random.random() < 0.5 else None
        assert_as_if_new(renderer, groups[0])


def test_only_the_clip_planes_that_remain_count_towards_the_limit(renderer):
    old, new = (
        [vsg.ClipPlane((x, 0, 0), (side, 0, 0), cap=False) for x in np.linspace(0, 0.5, MOST_CLIP_PLANES)]
        for side in (1, -1)
    )
    inner = vsg.StateGroup([quad()])
    outer = vsg.StateGroup([inner, quad(z=-1)])
    outer.clip_planes = new
    renderer.render(outer, FRONT)
    inner.clip_planes, outer.clip_planes = old, ()
    assert_as_if_new(renderer, outer)
    outer.clip_planes = new
    outer.remove(inner)
    assert_as_if_new(renderer, outer)
    outer.children[-1].clip_planes = old
    with pytest.raises(ValueError, match="at most"):
        renderer.render(outer, FRONT)


def test_new_materials_leave_no_old_ones_behind(mock):
    group = vsg.StateGroup([vsg.StateGroup(draws := tiles([None] * 4), cull="none")])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        textures = []
        for _ in range(3):
            group.material, draws[0].material = (unlit(texture=vsg.Texture([[0.5]])) for _ in range(2))
            textures += (weakref.ref(each.material.texture) for each in (group, draws[0]))
            for _ in range(4):
                renderer.render(group, FRONT)
        assert [each() is None for each in textures] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("setting", ["material", "override_material", "double-sided material"])
def test_a_groups_new_material_takes_no_python_for_each_part(vulkan, setting):
    def calls_with(count):
        group = vsg.StateGroup([vsg.MatrixTransform(None, [each]) for each in tiles([None] * count)])
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:
            for step in range(3):
                material = unlit([step / 2] * 3, double_sided="double" in setting and step == 1)
                setattr(group, setting.split()[-1], material)
                calls = python_calls(lambda: renderer.render(group, FRONT))
            assert (renderer.render(group, FRONT).color == 255).all()
        return calls

    assert calls_with(1600) <= calls_with(100) * 1.2


def test_a_colour_wakes_only_the_viewer_that_shows_it(mock):
    shown, other = unlit(), unlit()
    graph = vsg.CommandGraph(vsg.Framebuffer(8, 8, device=mock), vsg.View(quad(material=shown), FRONT))
    with graph.target, vsg.Viewer(graph) as viewer:
        viewer.frame()
        other.color = BLACK
        assert not viewer.compile_manager.has_edits
        vsg.MaterialSet([shown]).colors = [BLACK]
        assert viewer.compile_manager.has_edits


@pytest.mark.parametrize("edit", ["one call", "setters"])
def test_new_colours_take_no_python_for_each_material_in_the_frame(vulkan, edit):
    def calls_with(count):
        together = vsg.MaterialSet(vsg.Material() for _ in range(count))
        scene = vsg.Group(tiles(together.materials))
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:

            def frame(level):
                if edit == "one call":
                    together.colors = np.full((count, 3), level)
                renderer.render(scene, FRONT)

            for level in 0.2, 0.4, 0.6:
                for material in together.materials if edit == "setters" else ():
                    material.color = [level] * 3
                calls = python_calls(lambda level=level: frame(level))
        return calls

    assert calls_with(1600) <= calls_with(100) * 1.2
