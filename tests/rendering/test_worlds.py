"""Worlds: each is the picture that the scene gives when it is edited to match."""

import sys

import numpy as np
import pytest

import vsgpy as vsg
from tests.rendering.table_top import ALL, assert_alike, circling, table_top
from tests.shapes import BLUE, FRONT, RED, moved, quad, rgb
from vsgpy.record.views import layout


def poses(count, nodes, seed=0):
    random = np.random.default_rng(seed)
    return np.array(
        [
            [
                node.matrix
                @ vsg.translate(random.uniform(0, 0.3, 3))
                @ vsg.rotate(random.uniform(0, 60), random.normal(size=3))
                for node in nodes
            ]
            for _ in range(count)
        ]
    )


@pytest.mark.parametrize(("each", "most"), [(1, 256), (2, 256), (1, 2), (2, 3), (3, 2)])
def test_every_camera_sees_its_own_world(vulkan, monkeypatch, each, most):
    monkeypatch.setattr(layout, "_MOST_VIEWS", most)
    (scene, bodies), cameras, random = table_top(), circling(5 * each), np.random.default_rng(1)
    toy, sun = bodies[0].children[0], vsg.DirectionalLight(direction=(0, -1, 0))
    scene.add(sun)
    worlds, stack, colors = vsg.Worlds(scene, 5), poses(5, bodies), random.uniform(0, 1, (5, 1, 3))
    stack[2, 1] = stack[2, 1] @ vsg.scale((-1, 1, 1))
    directions, intensities, shown = (
        random.uniform(-1, (1, -0.5, 1), (5, 1, 3)),
        random.uniform(1, 3, (5, 1)),
        [[1], [0], [1], [1], [0]],
    )
    worlds.set_matrices(bodies, stack)
    worlds.set_colors([toy], colors)
    worlds.set_lights([sun], directions, intensities)
    worlds.set_visible([bodies[2]], shown)
    with vsg.Renderer(40, 40, 1, device=vulkan) as renderer:
        frames = renderer.render_views(worlds, cameras, ALL)
        assert np.allclose(frames.pose(bodies[2]), (stack[:, 1] @ stack[:, 2]).repeat(each, axis=0))
        for number, frame in enumerate(frames):
            world = number // each
            vsg.TransformSet(bodies).matrices = stack[world]
            toy.material.color, sun.direction, sun.intensity = (
                colors[world, 0],
                directions[world, 0],
                intensities[world, 0],
            )
            alone = renderer.render(
                scene,
                cameras[number],
                ALL,
                only=None if shown[world][0] else [scene.children[0], toy, bodies[1].children[0].children[0]],
            )
            assert_alike(frame, alone)
            assert np.allclose(frame.pose(bodies[2]), worlds.pose(bodies[2])[world])


@pytest.mark.parametrize(
    "light",
    [
        None,
        vsg.DirectionalLight(direction=(1, -2, 0.5)),
        vsg.SpotLight(position=(0, 3, 1), direction=(0, -1, -0.3), intensity=20),
        vsg.PointLight(position=(0, 0.5, 0)),
    ],
    ids=str,
)
def test_shadows_stay_in_their_own_world(vulkan, light):
    (scene, bodies), cameras = table_top(), circling(4)
    scene.add(light or vsg.Group())
    worlds, stack = vsg.Worlds(scene, 4), poses(4, bodies)
    worlds.set_matrices(bodies, stack)
    worlds.set_visible(bodies[:2], [[1, 1]] * 3 + [[0, 0]])
    with vsg.Renderer(64, 64, 1, device=vulkan, shadows=True) as renderer:
        frames = renderer.render_views(worlds, cameras)
        for world in range(3):
            vsg.TransformSet(bodies).matrices = stack[world]
            assert_alike(frames[world], renderer.render(scene, cameras[world]))
        renderer.shadows = False
        assert_alike(frames[3], renderer.render(scene, cameras[3], only=scene.children[0]), share=0)


def test_a_colour_may_be_transparent_in_one_world(renderer):
    scene, bodies = table_top()
    worlds, camera, toy = vsg.Worlds(scene, 2), circling(1)[0], bodies[0].children[0]
    worlds.set_colors([bodies[0]], colors := [[(0, 1, 1, 1)], [(1, 1, 0, 0.3)]])
    frames = renderer.render_views(worlds, camera, ALL[:4])
    for frame, (toy.material.color,) in zip(frames, colors, strict=True):
        assert_alike(frame, renderer.render(scene, camera, ALL[:4]))
    assert frames.mask(toy).any(axis=(1, 2)).tolist() == [True, False]


def test_worlds_follow_the_scene_and_leave_it_alone(renderer):
    (scene, bodies), camera = table_top(), circling(1)[0]
    before, worlds = renderer.render(scene, camera), vsg.Worlds(scene, 2)
    worlds.set_matrices(bodies[2:], stack := poses(2, bodies[2:]))
    renderer.render_views(worlds, camera)
    assert np.array_equal(renderer.render(scene, camera).color, before.color)
    bodies[1].matrix = vsg.translate((0, 0, -1))
    bodies[2].add(quad(extent=(0, 0, 0.5, 0.5)))
    frames = renderer.render_views(worlds, camera)
    bodies[2].matrix = stack[1, 0]
    assert_alike(frames[1], renderer.render(scene, camera))
    worlds.reset()
    assert_alike(renderer.render_views(worlds, camera)[0], renderer.render(scene, camera))


def test_cameras_follow_a_body(renderer):
    scene, bodies = table_top()
    worlds = vsg.Worlds(scene, 3)
    worlds.set_matrices(bodies, poses(3, bodies))
    cameras = vsg.Cameras.look_at((0, 2, 0.1), (0, 0.5, 0)).moved(worlds.pose(bodies[2]))
    boxes = renderer.render_views(worlds, cameras, "id").boxes(bodies[2:])
    assert boxes.all() and np.ptp(boxes, axis=0).max() <= 1


@pytest.mark.parametrize("shadows", [False, True])
def test_no_python_runs_for_each_view_and_nothing_is_uploaded(vulkan, shadows):
    scene, bodies = table_top()

    def calls(count):
        worlds, stack, events = vsg.Worlds(scene, count), poses(count, bodies), []
        for step in range(2):
            sys.setprofile((lambda *event: events.append(None)) if step else None)
            try:
                worlds.set_matrices(bodies, stack[::-1] if step else stack)
                frames = renderer.render_views(worlds, circling(count), ("color", "id"))
            finally:
                sys.setprofile(None)
        assert frames.stats.uploaded_bytes == 0
        return len(events)

    with vsg.Renderer(8, 8, 1, device=vulkan, shadows=shadows) as renderer:
        assert calls(150) < calls(4) + 100


def test_views_that_do_not_fit_are_drawn_in_smaller_groups(mock, monkeypatch):
    allocate = mock.allocate_memory

    def small_only(size, index):
        if size > 2**20 and not sizes.append(size):
            raise vsg.OutOfMemoryError("no room")
        return allocate(size, index)

    with vsg.Renderer(64, 64, 1, background=(1, 0, 0), device=mock) as renderer:
        renderer.render(scene := quad(), FRONT)
        sizes = []
        monkeypatch.setattr(mock, "allocate_memory", small_only)
        frames = renderer.render_views(vsg.Worlds(scene, 200), FRONT)
        assert sizes and frames.stats.triangles == 400 and (frames.color == (255, 0, 0, 255)).all()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda worlds, bodies: worlds.set_matrices(bodies, np.zeros((3, 2, 4, 4))), r"shape \(2, 3, 4, 4\)"),
        (lambda worlds, bodies: worlds.set_matrices(bodies, np.full((2, 3, 4, 4), np.nan)), "finite"),
        (
            lambda worlds, bodies: worlds.set_matrices(
                [vsg.MatrixTransform(name="stray")], poses(2, bodies[:1])
            ),
            "stray.* not in the scene",
        ),
        (
            lambda worlds, bodies: worlds.set_matrices([worlds.scene], poses(2, bodies[:1])),
            "takes MatrixTransform",
        ),
        (lambda worlds, bodies: worlds.set_colors(bodies, np.full((2, 3, 3), 200)), "0..1"),
        (lambda worlds, bodies: worlds.set_visible(bodies[0], [[1], [0]]), "a list of nodes"),
        (lambda worlds, bodies: FRONT.moved(worlds.pose(bodies[0])), "for many, use Cameras"),
        (lambda worlds, bodies: vsg.Worlds(worlds.scene, 0), "at least 1"),
        (lambda worlds, bodies: vsg.Cameras.look_at(np.ones((2, 3)), np.zeros((3, 3))), "eyes 2, targets 3"),
        (lambda worlds, bodies: vsg.Cameras.look_at([(0, 0, 1), (0, 1, 0)], (0, 0, 0)), "camera 1: up"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, message):
    scene, bodies = table_top()
    with pytest.raises((ValueError, TypeError), match=message):
        mistake(worlds := vsg.Worlds(scene, 2), bodies)
    assert not (worlds.matrices or worlds.linear_colors or worlds.visible)


def test_the_cameras_must_be_a_multiple_of_the_worlds(mock):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        with pytest.raises(ValueError, match="3 cameras are no multiple of 2 worlds"):
            renderer.render_views(worlds := vsg.Worlds(quad(), 2), circling(3))
        with pytest.raises(TypeError, match="render_views"):
            renderer.render(worlds)
        with pytest.raises(TypeError, match="render_views"):
            renderer.render(worlds, vsg.Camera.from_opencv(np.diag([9, 9, 1]), np.eye(4), (0.1, 0, 0, 0)))


def test_a_world_that_hides_its_lights_is_dark_whatever_the_others_do(renderer):
    scene, camera = table_top()[0], circling(1)[0]
    scene.add(sun := vsg.DirectionalLight(direction=(0, -1, 0)))
    worlds, sun.intensity = vsg.Worlds(scene, 2), 0
    dark, sun.intensity = renderer.render(scene, camera), 3
    for other in True, False:
        worlds.set_visible([sun], [[False], [other]])
        assert_alike(renderer.render_views(worlds, camera)[0], dark)


def test_the_nearest_colour_wins_on_a_shared_draw(renderer):
    parent = moved(draw := quad(extent=(-0.2, -0.2, 0.2, 0.2)))
    worlds = vsg.Worlds(vsg.Group([parent, moved(draw, 0.7), moved(draw, -0.7)]), 1)
    worlds.set_colors([parent, draw], [[RED, BLUE]])
    assert rgb(renderer.render_views(worlds, FRONT)[0], 0, 0) == (0, 0, 255)
