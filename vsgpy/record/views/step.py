"""All that the host works out for one group of views."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import pack_views
from vsgpy.compile.render_state import TRANSMITS
from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import BUFFER_ALIGNMENT, Array
from vsgpy.record.cull import in_views, planes_of
from vsgpy.record.effects import (
    SHADOWS_SPILL,
    TURNED,
    environment_images,
    pack_effects,
    settled_effects,
    spilled,
    wanted_effects,
)
from vsgpy.record.lighting import Lighting
from vsgpy.record.picture_view import Subgraphs, included_rows
from vsgpy.record.shadows.casters import bounds_of
from vsgpy.record.view_recorder import UNBOUNDED_REACH
from vsgpy.record.views.draws import Draws
from vsgpy.record.views.group import Group
from vsgpy.record.views.lights import Lights, lights_of
from vsgpy.record.views.shadows import shadow_maps
from vsgpy.scene import View


class Step(NamedTuple):
    stacks: dict[str, Array]  # for the frame's buffer. Most have a row for each view or each shadow map
    lighting: Lighting
    effects: int
    environment_images: tuple[Image | None, Image | None]
    map_areas: Array
    projections: Array
    primitives: tuple[int, int]  # triangles and points


def step_of(
    scene: CompiledScene,
    view: View,
    group: Group,
    draws: Draws,
    areas: Array,
    pixel_scale: float,
    only: Subgraphs | None,
    shades: bool,
    count: int,
) -> Step:
    """view: for its settings
    areas: (views, 4), where each is drawn
    count: how many of the views are wanted. The others fill the sheet, and draw nothing
    """
    cameras, size, boxes = group.cameras, (int(areas[0, 2]), int(areas[0, 3])), group.boxes_by_view()
    projections = cameras.projections(size, *_depth_ranges(scene, group, draws, boxes))
    visible = in_views(boxes, cameras.eye, planes_of(cameras.rotation, projections))
    visible[:, draws.unculled] = ~np.isnan(boxes[:, 0, draws.unculled])
    included = included_rows(scene, group.active_levels, only)
    visible[count:] = False
    commands = draws.commands(
        group.rows, group.world_of_view, visible if included is None else visible & included
    )
    primitives, lights = draws.primitives(commands), lights_of(scene, group, view.shadows)
    draws.sort_back_to_front(commands, boxes, cameras.rotation[:, 2])
    uniforms = pack_views(
        cameras.eye, cameras.rotation, projections, areas, pixel_scale, lights.ambient, lights.listed
    )
    stacks = {"views": aligned(uniforms), "commands": commands}
    if group.rows.table is not None:
        stacks["rows"], stacks["details"] = group.rows.table
    if lights.tables is not None:
        stacks["tables"] = lights.tables
    step = Step(stacks, lights.lighting, 0, (None, None), np.empty((0, 4), int), projections, primitives)
    return _with_effects(step, scene, view, group, draws, lights, areas, included) if shades else step


def aligned(blocks: Array) -> Array:
    """(n, words, 4) float32, with room after each so that it can be bound by itself."""
    padded = np.zeros(
        (len(blocks), blocks.shape[1] + -blocks.shape[1] % (BUFFER_ALIGNMENT // 16), 4), np.float32
    )
    padded[:, : blocks.shape[1]] = blocks
    return padded


def _depth_ranges(scene: CompiledScene, group: Group, draws: Draws, boxes: Array) -> tuple[Array, Array]:
    cameras = group.cameras
    if not (np.isnan(cameras.near).any() or np.isnan(cameras.far).any()):
        return cameras.near, cameras.far
    bounds, eyes = bounds_of(boxes), cameras.eye[:, None]
    if len(draws.unbounded) or scene.commands:
        reach = UNBOUNDED_REACH * np.nan_to_num(np.abs(bounds - eyes).max(axis=(1, 2), keepdims=True), nan=1)
        bounds = eyes + reach * np.array([[-1], [1]])
    return cameras.depth_ranges(bounds)


def _with_effects(
    step: Step,
    scene: CompiledScene,
    view: View,
    group: Group,
    draws: Draws,
    lights: Lights,
    areas: Array,
    included: Array | None,
) -> Step:
    has_glass = scene.materials.any_transmit and any(
        run.batch.key.layers & TRANSMITS for runs in draws.runs.values() for run in runs
    )
    is_studio, stacks, size = (
        lights.lighting == Lighting.STUDIO,
        step.stacks,
        (int(areas[0, 2]), int(areas[0, 3])),
    )
    turns = group.turns if is_studio else None
    effects = wanted_effects(
        view, lights.environment is not None, bool(lights.casting), has_glass
    ) | TURNED * (turns is not None)
    if not effects:
        return step
    words = np.empty((len(areas), 0, 4), np.float32)
    if lights.casting and (maps := shadow_maps(scene, group, lights.casting, is_studio, size, included)):
        words, step, windows = maps.words, step._replace(map_areas=maps.areas), maps.windows
        unlit = np.zeros(3), np.empty((len(maps.areas), 0, 3, 4))
        stacks["maps"] = aligned(
            pack_views(windows.eye, windows.rotation, windows.projection, maps.areas, 1, *unlit)
        )
        stacks["map commands"] = draws.commands(group.rows, maps.worlds, windows.casts)
    effects = settled_effects(
        effects, lights.lighting, lights.listed.shape[1], lights.casting, words.shape[1]
    )
    shadow_count = len(lights.casting) if words.size else 0
    if effects & SHADOWS_SPILL:
        stacks["tables"], words = spilled(lights.tables, words)
    blocks = pack_effects(
        group.cameras.rotation, view.exposure, lights.environment, areas, (0, 0), shadow_count, words
    )
    if turns is not None:
        blocks[:, :3, :3] = turns.swapaxes(1, 2)
    stacks["effects"] = aligned(blocks)
    return step._replace(effects=effects, environment_images=environment_images(scene, lights.environment))
