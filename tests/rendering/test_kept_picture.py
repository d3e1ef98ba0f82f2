"""A window of large meshes keeps its picture through all that does not show in it, and through nothing else."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.large import (
    FAR,
    SIZE,
    cloud,
    differing,
    refine,
    showing,
    small_budgets,  # noqa: F401
    terrain,
    wait_for_chunks,
)
from tests.shapes import moved, quad
from tests.ui.rigs import Surface
from vsgpy.record import progressive
from vsgpy.record.sight import Sight
from vsgpy.record.swapchain_target import SwapchainTarget


def swatch(*color):
    return np.full((4, 4, 3), color, np.uint8)


def edits(view, graph):
    """It makes one at each step, and says what."""
    texture, weights, joint = vsg.Texture(swatch(255, 0, 0)), vsg.MorphWeights([0.0]), vsg.MatrixTransform()
    uvs, material = np.zeros((4, 2)), vsg.Material(texture=texture)
    sign = quad(extent=(-1, 0, -0.5, 0.5), material=material, uvs=uvs)
    copies = quad(extent=(0, 0, 0.2, 0.2), instances=[vsg.translate((0, 0.3, 0))])
    figure = vsg.Group([joint])
    deformation = vsg.Deformation(
        skin=vsg.Skin(figure, [joint]),
        joints=[[0]] * 4,
        weights=[[1]] * 4,
        morph_weights=weights,
        morph_positions=np.full((1, 4, 3), 0.1),
    )
    figure.add(quad(extent=(0.5, 0.2, 0.8, 0.5), deformation=deformation))
    ground, points = terrain(100), cloud(17_000, colored=False, fields={"number": np.arange(17_000)})
    light, place = vsg.DirectionalLight(direction=(1, -1, -1)), vsg.MatrixTransform(np.eye(4), [ground])
    switch, state = vsg.Switch([sign]), vsg.StateGroup([place])
    lifted = vsg.MatrixTransform(vsg.translate((0, 0.3, 0.6)) @ vsg.scale(0.3), [points])
    view.scene = vsg.Group([state, switch, copies, figure, lifted, light])
    yield "scene"
    texture.update(0, 0, swatch(0, 255, 0))
    yield "part of a texture"
    texture.pixels = swatch(0, 0, 255)[:2]
    yield "a texture's size"
    material.color = 0.3, 0.3, 0.3
    yield "material"
    light.intensity *= 0.5
    yield "light"
    switch.set_enabled(sign, False)
    yield "switch"
    copies.instances = [vsg.translate((0.2, 0.3, 0))]
    yield "instances"
    joint.matrix = vsg.translate((0, 0.1, 0))
    yield "skin"
    weights.values = [1.0]
    yield "morph"
    points.color_scale = vsg.ColorScale("number", range=(0, 17_000))
    yield "colour scale"
    points.update(0, fields={"number": np.zeros(17_000)})
    yield "field"
    ground.indices = ground.indices[:, ::-1] // 2
    yield "indices"
    ground.indices = terrain(100).indices
    yield "indices again"
    view.shadows = True
    yield "shadows"
    place.matrix = vsg.translate((0, -0.1, 0))
    yield "transform"
    ground.update(0, positions=ground.positions[:5000] + np.float32((0, 0.1, 0)))
    yield "vertices"
    view.shadows, view.only = False, state
    yield "only"
    graph.background = 0.2, 0.9, 0.1
    yield "background"
    graph.background = picture = vsg.Texture(swatch(9, 90, 200))
    yield "background picture"
    picture.update(0, 0, swatch(200, 90, 9))
    yield "part of the background"
    state.wireframe = True
    yield "wireframe"


@pytest.mark.parametrize("first", ["window", "renderer"])
def test_every_edit_shows_whoever_on_the_device_compiles_it_first(vulkan, first):
    view, before = vsg.View(vsg.Group(), FAR), 0
    with (
        showing(vulkan, view, samples=1) as (screen, viewer),
        vsg.Renderer(*SIZE, 1, device=vulkan) as renderer,
    ):
        graph = viewer.tasks[0].command_graphs[0]

        def rendered():
            renderer.background, renderer.view.shadows = graph.background, view.shadows
            return renderer.render(view.scene, FAR, only=view.only).color

        for edit in edits(view, graph):
            if first == "renderer":
                rendered()
            assert viewer.tasks[0].has_edits, edit
            refine(viewer)
            assert viewer.tasks[0].is_progressive, edit
            picture = screen.read("color")
            assert differing(picture, before) > 10 and differing(picture, rendered()) <= 10, edit
            before = picture


def test_edits_to_an_overlay_and_to_another_scene_do_not_hold_up_refining(mock):
    texture, other = vsg.Texture(swatch(0, 0, 0)), quad()
    label = quad(material=vsg.Material(texture=texture), uvs=np.zeros((4, 2)))
    corner = vsg.View(vsg.StateGroup([label], depth_test=False), viewport=(0, 0, 0.25, 0.25))
    with (
        showing(mock, vsg.View(cloud(), FAR), corner) as (_, viewer),
        vsg.Renderer(8, 8, device=mock) as renderer,
    ):
        for step in range(150):
            texture.update(0, 0, swatch(step, 0, 0))
            label.update(0, positions=[(-1, -1, step / 1000)])
            other.update(0, positions=[(-1, -1, step / 1000)])
            renderer.render(other)
            viewer.frame()
        assert viewer.stats.refined == 1


class Idle(vsg.Pass):
    colors = ("color",)

    def record(self, recording):
        pass


def test_the_picture_of_a_pass_that_has_been_removed_is_not_kept(mock, monkeypatch):
    monkeypatch.setattr(progressive, "_REST_SECONDS", 0)
    with showing(mock, vsg.View(cloud(), FAR), passes=[Idle()]) as (_, viewer):
        refine(viewer)
        viewer.tasks[0].command_graphs[0].passes = ()
        viewer.frame()
        assert viewer.stats.refined < 1


def test_a_mesh_that_never_stands_still_is_simplified_and_not_left_as_points(mock):
    ground = terrain(150)
    with showing(mock, vsg.View(moved(ground), FAR)) as (_, viewer):
        store = viewer.resources[mock].geometry.chunks
        for step in range(6):
            ground.update(0, positions=[(-1, step / 100, -1)])
            viewer.frame()
            store.wait()
        assert viewer.stats.points == 0 < viewer.stats.triangles < ground.primitive_count
        assert not store.is_busy


def test_a_pick_leaves_nothing_out_unless_it_is_asked_to(vulkan, monkeypatch):
    monkeypatch.setattr(progressive.Progressive, "pick_budget", 16)
    view = vsg.View(terrain(keep_host_copy=False), FAR)
    with showing(vulkan, view) as (_, viewer):
        viewer.frame()
        assert viewer.pick(view, 90.5, 70.5, roughly=True) is None
        assert np.abs(viewer.pick(view, 90.5, 70.5)[1]) < 0.07


@pytest.mark.parametrize("profile", ["discrete", "minimal"])
def test_refining_survives_memory_that_moves_and_a_window_that_is_resized(profile):
    surface, scene = Surface(), vsg.Group([cloud(60_000)])
    with (
        vsg.MockDevice(profile) as device,
        SwapchainTarget(surface, device=device, frame_time=1e-4) as window,
        vsg.Viewer(vsg.CommandGraph(window, vsg.View(scene, FAR))) as viewer,
    ):
        resources = viewer.resources[device]
        for disturb in (
            lambda: wait_for_chunks(viewer, viewer.frame),
            lambda: setattr(surface, "size", (90, 70)),
            resources.shed_chunks,
            lambda: scene.add(vsg.EnvironmentLight(np.ones((8, 16, 3)), background=True)),
            lambda: resources.compact(urgent=True),
        ):
            disturb()
            for _ in range(3):
                viewer.frame()
        refine(viewer)
        assert not viewer.tasks[0].has_edits


def test_a_window_that_is_minimised_half_way_asks_for_no_frames(mock):
    surface = Surface()
    with (
        SwapchainTarget(surface, device=mock, frame_time=1e-4) as window,
        vsg.Viewer(vsg.CommandGraph(window, vsg.View(cloud(keep_host_copy=False), FAR))) as viewer,
    ):
        for surface.size in (200, 100), (0, 0), (200, 100):
            viewer.frame()
            assert viewer.tasks[0].has_edits == all(surface.size)


def test_a_moving_frame_looks_once_for_the_chunks_in_view(mock, monkeypatch):
    made, make = [], Sight.__init__
    monkeypatch.setattr(Sight, "__init__", lambda *arguments: made.append(make(*arguments)))
    view = vsg.View(terrain(150), FAR)
    with showing(mock, view) as (_, viewer):
        wait_for_chunks(viewer, viewer.frame)
        made.clear()
        view.camera = vsg.Camera.look_at((0, 0.5, 0.5), (0, 0, 0))
        viewer.frame()
        assert viewer.tasks[0].is_progressive and len(made) == 1
