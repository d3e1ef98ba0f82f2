"""What shadows, environments and layers cost, and when they cost nothing. It is all on the mock."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, QUAD_UVS, box, floor, moved, quad
from vsgpy.scene.material import ALL_SLOTS

CAMERA = vsg.Camera.look_at((0, 8, 12), (0, 0, 0))
EVERY_LAYER = {
    "clearcoat": 1,
    "sheen_color": (1, 1, 1),
    "transmission": 0.5,
    "thickness": 1,
    "iridescence": 1,
    "anisotropy_strength": 1,
}


def work_of(mock, renderer, scene, camera=CAMERA, outputs="color"):
    mock.log.clear()
    stats = renderer.render(scene, camera, outputs).stats
    return list(mock.log), stats.draw_calls


def test_a_shadow_map_is_drawn_only_when_something_in_it_has_changed(mock):
    parts = [moved(box((-0.5, 0, -0.5), (0.5, 1, 0.5)), x) for x in (-5, 5)]
    spots = [
        vsg.SpotLight(position=(x, 4, 0), direction=(0, -1, 0), outer_angle=30, shadows=True) for x in (-5, 5)
    ]
    scene = vsg.Group([floor(10), *parts, *spots])
    plain = ["opaque"], 2
    with vsg.Renderer(64, 64, device=mock) as renderer:
        assert work_of(mock, renderer, scene) == (["shadow maps", "opaque"], 4)
        assert len(mock.passes) == 1 and len(mock.drawn()) == 3
        assert work_of(mock, renderer, scene) == plain
        assert work_of(mock, renderer, scene, vsg.Camera.look_at((3, 9, 14), (0, 0, 0))) == plain
        parts[0].matrix = vsg.translate((-5.01, 0, 0))
        assert work_of(mock, renderer, scene) == (["shadow maps", "opaque"], 3)
        spots[0].intensity = 9
        scene.add(moved(box((0, 0, 0), (1, 1, 1))))
        assert work_of(mock, renderer, scene) == plain
        parts[1].matrix = vsg.translate((5.01, 0, 0))
        assert "shadow maps" not in work_of(mock, renderer, scene, outputs="depth")[0]
        assert work_of(mock, renderer, scene) == (["shadow maps", "opaque"], 3)


def test_going_round_a_model_keeps_its_suns_one_map_and_views_share_it(mock):
    scene = vsg.Group(
        [floor(1000), box((-1, 0, -1), (1, 2, 1)), vsg.DirectionalLight(direction=(1, -2, 0), shadows=True)]
    )
    views = [vsg.View(scene, CAMERA, (left, 0, 0.25, 1)) for left in (0, 0.25, 0.5, 0.75)]
    with (
        vsg.Framebuffer(256, 64, device=mock) as target,
        vsg.Viewer(vsg.CommandGraph(target, views)) as viewer,
    ):
        for turn in range(6):
            for number, view in enumerate(views):
                view.camera = CAMERA.moved(vsg.rotate(50 * turn + 7 * number, (0, 1, 0)))
            viewer.frame()
            assert viewer.stats.draw_calls == 8 + (turn == 0)


def test_lights_that_crowd_the_atlas_get_smaller_maps_and_too_many_is_an_error():
    def lamps(count):
        return [
            vsg.PointLight(position=(0.001 * n, 0, 0), shadows=True, shadow_map_size=8192)
            for n in range(count)
        ]

    room = box((-9, -9, -9), (9, 9, 9))
    with vsg.MockDevice("minimal") as device, vsg.Renderer(8, 8, device=device) as renderer:
        assert renderer.render(vsg.Group([room, *lamps(10)]), CAMERA).stats.draw_calls == 61
        with pytest.raises(vsg.DeviceError, match="shadow maps, and there is room for"):
            renderer.render(vsg.Group([room, *lamps(3000)]), CAMERA)


def test_an_environment_is_prefiltered_once_and_let_go_with_its_light(mock):
    light = vsg.EnvironmentLight(np.ones((8, 16, 3)))
    scene = vsg.Group([floor(1), light])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert "prefilter environment" in work_of(mock, renderer, scene)[0]
        light.intensity, light.rotation, light.up, light.background = 2, 30, (0, 0, 1), True
        assert work_of(mock, renderer, scene)[0] == ["background + opaque"]
        other = vsg.Group([floor(1), vsg.EnvironmentLight(light.panorama)])
        assert work_of(mock, renderer, other)[0] == ["opaque"]
        assert (
            renderer.render(other).stats.used_bytes
            > 2**24
            > 1000
            > renderer.render(floor(1)).stats.used_bytes
        )


def test_an_environment_past_the_budget_is_refused_until_it_is_taken_out(mock):
    scene = vsg.Group([floor(1)])
    with vsg.Renderer(8, 8, device=mock, memory_budget=2**23) as renderer:
        renderer.render(scene)
        scene.add(light := vsg.EnvironmentLight(np.ones((8, 16, 3))))
        for _ in range(2):
            with pytest.raises(vsg.OutOfMemoryError):
                renderer.render(scene)
        scene.remove(light)
        assert renderer.render(scene).stats.draw_calls == 1


def test_a_material_pays_only_for_what_it_has(mock):
    idle = vsg.Material(
        clearcoat_texture=vsg.Texture([[1.0]]), sheen_roughness=0.5, thickness=1, iridescence_ior=2
    )
    with vsg.Renderer(8, 8, device=mock) as renderer:
        shaders = []
        for material in vsg.Material(), idle, vsg.Material(clearcoat=1):
            assert work_of(mock, renderer, quad(uvs=QUAD_UVS, material=material), FRONT)[0] == ["opaque"]
            shaders.append(mock.drawn()[0].pipeline.fragment_shader)
            assert mock.drawn()[0].textures == ()
    assert shaders[0] == shaders[1] != shaders[2]


@pytest.mark.parametrize("profile", ["discrete", "integrated", "apple", "minimal"])
def test_everything_at_once_fits_sixteen_samplers_and_names_the_maps_that_it_loses(profile):
    def scene(textures):
        material = vsg.Material(name="all", **EVERY_LAYER, **dict(zip(ALL_SLOTS, textures, strict=True)))
        blended = vsg.Material((1, 1, 1, 0.5), clearcoat=1)
        draws = [
            moved(quad(uvs=QUAD_UVS, material=each), z=z) for z, each in enumerate([None, material, blended])
        ]
        return vsg.Group(
            [*draws, vsg.EnvironmentLight(np.ones((4, 8, 3)), background=True), vsg.DirectionalLight()]
        )

    textures, outputs = [vsg.Texture([[n / 20]]) for n in range(len(ALL_SLOTS))], ("color", "linear", "id")
    with (
        vsg.MockDevice(profile) as device,
        vsg.Renderer(8, 8, device=device, shadows=True, ambient_occlusion=True) as renderer,
    ):
        renderer.render(scene([textures[n % 4] for n in range(len(ALL_SLOTS))]), FRONT, outputs)
        with pytest.warns(
            UserWarning, match="'all' is drawn without its anisotropy_texture, .*sheen_roughness_texture"
        ) as caught:
            renderer.render(scene(textures), FRONT, outputs)
        assert len(caught) == 1
