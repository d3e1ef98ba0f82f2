"""The lights of many views, as arrays. Every view lists them all, and one that is off in a world is black there."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import VIEW_LIGHTS
from vsgpy.gpu.types import Array
from vsgpy.record.lighting import (
    STUDIO_KEY,
    Environment,
    Lighting,
    beams_of,
    environment_of,
    in_view_space,
    key_of,
    light_table,
    nearest_rotation,
    sun,
)
from vsgpy.record.shadows.windows import Beams
from vsgpy.record.views.group import Group
from vsgpy.scene import Light, Worlds
from vsgpy.scene.color import srgb_to_linear


class Lights(NamedTuple):
    """As ViewLights, with a first axis for the views. Those that cast are by world, but the studio's is by view."""

    lighting: Lighting
    ambient: Array
    listed: Array
    tables: Array | None = None
    environment: Environment | None = None
    casting: tuple[Beams | None, ...] = ()


def lights_of(scene: CompiledScene, group: Group, all_cast: bool) -> Lights:
    environment = _environment(scene, group, all_cast) if scene.environments else None
    if not len(scene.lights) and environment is None:
        return _studio(group, all_cast)
    lights, cameras, worlds = scene.lights, group.cameras, group.world_of_view
    matrices = group.rows.matrices.of(lights["transform"])
    shown = np.isfinite(matrices).all(axis=(2, 3)) & (~lights["fill"] | (environment is None))
    colors, directions = (np.tile(lights[name], (len(matrices), 1, 1)) for name in ("color", "direction"))
    in_level = True if group.active_levels is None else group.active_levels[:, lights["level"]]
    if environment is None and not (shown[worlds] & in_level).any():
        return _studio(group, all_cast)  # but a world that hides its lights is dark, whatever its group has
    if (given := group.worlds) and (given.visible or given.directions or given.intensities):
        _apply(scene, group, given, colors, directions, shown)
    lit = shown[worlds] & in_level
    ambient = (colors[worlds] * (lit & lights["ambient"])[..., None]).sum(axis=1)
    (lamps,) = (lit.any(axis=0) & ~lights["ambient"]).nonzero()
    casts = (lights["shadows"][lamps] | all_cast) & colors[:, lamps].any(axis=(0, 2))
    lamps = lamps[np.argsort(~casts, kind="stable")]
    lights, matrices = lights[lamps], np.where(shown[:, lamps, None, None], matrices[:, lamps], np.eye(4))
    axes = np.einsum("wnij,wnj->wni", matrices[..., :3, :3], directions[:, lamps])
    positions = np.einsum("wnij,nj->wni", matrices[..., :3, :3], lights["position"]) + matrices[..., :3, 3]
    colors = colors[:, lamps][worlds] * lit[:, lamps, None]
    packed = in_view_space(
        lights, colors, axes[worlds], positions[worlds] - cameras.eye[:, None], cameras.rotation
    )
    with np.errstate(divide="ignore"):
        ranges = np.maximum(lights["reach"], 0) ** -0.5
    casting = [
        key_of(environment),
        *map(beams_of, lights[: casts.sum()], axes.swapaxes(0, 1), positions.swapaxes(0, 1), ranges),
    ]
    if environment is not None:
        environment = environment._replace(
            orientation=environment.orientation[worlds], intensity=np.take(environment.intensity, worlds)
        )
    effects = environment, tuple(casting) if any(casting) else ()
    if len(lamps) <= VIEW_LIGHTS:
        return Lights(Lighting.FEW_LIGHTS, ambient, packed, None, *effects)
    tables = np.stack([light_table(each, ranges) for each in packed])
    return Lights(Lighting.MANY_LIGHTS, ambient, packed[:, :VIEW_LIGHTS], tables, *effects)


def _studio(group: Group, casts: bool) -> Lights:
    rotations = (
        group.cameras.rotation if group.turns is None else group.turns.swapaxes(1, 2) @ group.cameras.rotation
    )
    casting = (sun(-STUDIO_KEY @ rotations),) if casts else ()
    return Lights(Lighting.STUDIO, np.ones(3), np.empty((len(rotations), 0, 3, 4)), casting=casting)


def _apply(
    scene: CompiledScene, group: Group, worlds: Worlds, colors: Array, directions: Array, shown: Array
) -> None:
    for number, placement in enumerate(scene.light_placements):
        light = placement.node
        assert isinstance(light, Light)
        if light in worlds.directions:
            directions[:, number] = worlds.directions[light][group.span]
        if light in worlds.intensities:
            colors[:, number] = srgb_to_linear(light.color[:3]) * worlds.intensities[light][group.span, None]
        shown[:, number] &= group.shows(placement)


def _environment(scene: CompiledScene, group: Group, all_cast: bool) -> Environment | None:
    """By world."""
    if (
        found := environment_of(
            scene, None if group.active_levels is None else group.active_levels.max(axis=0), all_cast
        )
    ) is None:
        return None
    light, is_shown = found.light, np.isfinite(scene.transforms.world[:, 0, 0])
    placement = next(each for each in scene.placements.of[light] if is_shown[each.transform])
    orientation = (
        nearest_rotation(group.rows.matrices.of(np.array([placement.transform]))[:, 0, :3, :3])
        @ light.orientation
    )
    own = group.worlds.intensities.get(light) if group.worlds else None
    return found._replace(
        orientation=orientation,
        intensity=(light.intensity if own is None else own[group.span]) * group.shows(placement),
    )
