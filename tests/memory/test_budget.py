"""The memory budget is never exceeded, and what fits in it draws."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, PROFILES, mesh, textured
from tests.memory.walk import assert_draws

BUDGET = 8 * MIB


def budgeted(device, budget=BUDGET):
    """A renderer whose budget is checked at each allocation, and not only between frames."""
    renderer = vsg.Renderer(8, 8, device=device, memory_budget=budget)
    renderer.render(mesh(KIB))
    overhead = device.allocated_bytes - renderer.viewer.stats.reserved_bytes
    allocate = device.allocate_memory

    def allocate_within_budget(size, type_index):
        assert device.allocated_bytes + size - overhead <= budget + 32 * KIB  # the draw table is outside it
        return allocate(size, type_index)

    device.allocate_memory = allocate_within_budget
    return renderer


@pytest.mark.parametrize(
    ("make", "wanted"),
    [
        (lambda: [mesh(12 * MIB)], "12,582,912"),
        (lambda: [mesh(3 * MIB) for _ in range(3)], "9,437,184"),
        (lambda: [mesh(6 * MIB), textured(1024, mipmaps=False)], "4,194,304"),
    ],
)
def test_too_large_a_scene_names_what_it_wanted_and_then_a_smaller_one_draws(mock, make, wanted):
    with budgeted(mock) as renderer:
        scene = vsg.Group(make())
        for _ in range(2):
            with pytest.raises(vsg.OutOfMemoryError, match=f"{wanted} more bytes.*budget of 8,388,608 bytes"):
                renderer.render(scene)
        stats = assert_draws(renderer, vsg.Group([mesh(3 * MIB), textured(512)]))
        assert stats.used_bytes <= stats.reserved_bytes <= BUDGET


@pytest.mark.parametrize("share", [0.004, 0.07, 0.13, 0.33, 0.99])
def test_equal_meshes_can_fill_the_budget(mock, share):
    scene = vsg.Group([mesh(int(share * BUDGET)) for _ in range(int(0.99 / share))])
    with budgeted(mock) as renderer:
        assert 0.9 * BUDGET < assert_draws(renderer, scene).reserved_bytes <= BUDGET


def test_textures_get_the_room_that_a_geometry_block_has_to_spare(mock):
    scene = vsg.Group([mesh(KIB), *(textured(256, mipmaps=False) for _ in range(31))])
    with budgeted(mock) as renderer:
        assert assert_draws(renderer, scene).used_bytes > 0.96 * BUDGET


@pytest.mark.parametrize("profile", PROFILES)
def test_a_scene_that_fits_draws_however_it_came_about(profile):
    random, scene, sizes = np.random.default_rng(PROFILES.index(profile)), vsg.Group(), {}
    with vsg.MockDevice(profile) as device, budgeted(device) as renderer:
        for _ in range(15):
            for child in scene.children:
                if random.random() < 0.2:
                    scene.remove(child)
                    del sizes[child]
            for _ in range(30):
                is_texture, side = random.random() < 0.3, int(random.choice([128, 256, 512]))
                size = 4 * side * side if is_texture else int(2 ** random.uniform(12, 21.5))
                if sum(sizes.values()) + size < 0.99 * BUDGET:
                    child = textured(side, mipmaps=False) if is_texture else mesh(size)
                    scene.add(child)
                    sizes[child] = size
            stats = assert_draws(renderer, scene)
            assert 0.9 * BUDGET < stats.used_bytes <= stats.reserved_bytes <= BUDGET


def test_meshes_with_no_host_copy_are_moved_on_the_device_to_make_room(mock):
    scene = vsg.Group([mesh(64 * KIB, keep_host_copy=False) for _ in range(100)])
    kept = [child.positions.tobytes() for child in scene.children[::2]]
    with budgeted(mock) as renderer:
        renderer.render(scene)
        for child in scene.children[1::2]:
            scene.remove(child)
        scene.add(large := mesh(4 * MIB))
        renderer.render(scene)
        assert {draw.positions.tobytes() for draw in mock.drawn()} == {*kept, large.positions.tobytes()}


def test_on_a_shared_device_the_smallest_budget_holds_while_its_renderer_is_open(mock):
    large = mesh(3 * MIB)
    with vsg.Renderer(8, 8, device=mock) as unlimited:
        with vsg.Renderer(8, 8, device=mock, memory_budget=MIB), pytest.raises(vsg.OutOfMemoryError):
            unlimited.render(large)
        assert_draws(unlimited, large)


@pytest.mark.parametrize("budget", [0, -1, float("nan"), float("inf")])
def test_a_budget_must_be_a_positive_number(mock, budget):
    with pytest.raises(ValueError, match="memory_budget"):
        vsg.Renderer(8, 8, device=mock, memory_budget=budget)
