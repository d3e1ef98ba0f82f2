"""The lights of one view, as its shaders take them.

Those that reach nothing in view are left out. A few are simply listed. Many go into a table that cuts each axis
of view space into bins, and has for each bin a bit for each light that reaches it, so that a fragment visits
only the lights near it.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import VIEW_LIGHTS
from vsgpy.gpu.types import Array
from vsgpy.record.cull import frustum_planes
from vsgpy.record.shadows.windows import Beams
from vsgpy.scene import Camera, ImageBasedLight
from vsgpy.scene.arrays import unit

_FEW = 16  # lights with a range; listing more is slower than looking them up
_BINS = 64  # as in shaders/lighting.glsl
_LARGEST = 1e37
STUDIO_KEY = unit(np.array([-0.5, 0.62, 0.6]))  # as in shaders/surround.glsl


class Lighting(IntEnum):
    """As shaders/constants.glsl has them."""

    UNLIT = 0
    STUDIO = 1
    FEW_LIGHTS = 2
    MANY_LIGHTS = 3


class Environment(NamedTuple):
    """For many views, its orientation and its intensity have a first axis."""

    light: ImageBasedLight
    orientation: Array  # (3, 3): from its panorama's directions to the world's
    intensity: Array | float
    casts: bool


class ViewLights(NamedTuple):
    """casting: the studio's or the environment's key light or None, and then the first lights; empty if none casts"""

    lighting: Lighting
    ambient: Array
    listed: Array  # (n, 3, 4), for the View block: all of them, or else the brightest at the eye
    table: Array | None = None  # (n, 4) uint32
    environment: Environment | None = None
    casting: tuple[Beams | None, ...] = ()


STUDIO = ViewLights(Lighting.STUDIO, np.ones(3), np.empty((0, 3, 4)))


def lights_of(
    scene: CompiledScene,
    active_levels: Array | None,
    camera: Camera,
    projection: Array | None,
    bounds: Array | None,
    all_cast: bool,
) -> ViewLights:
    """`bounds` is the (2, 3) box round all that may be lit, or None if that is not known.

    With no `projection`, no light is left out for being out of reach.
    """
    lights = scene.lights
    environment = environment_of(scene, active_levels, all_cast) if scene.environments else None
    if len(lights):
        shown = np.isfinite(scene.transforms.world[lights["transform"]]).all(axis=(1, 2))
        shown = shown if environment is None else shown & ~lights["fill"]
        lights = lights[shown if active_levels is None else shown & active_levels[lights["level"]]]
    if not len(lights) and environment is None:
        return STUDIO._replace(casting=(sun(-STUDIO_KEY @ camera.rotation),)) if all_cast else STUDIO
    ambient, lights = lights["color"][lights["ambient"]].sum(axis=0), lights[~lights["ambient"]]
    world = scene.transforms.world[lights["transform"]]
    positions = np.einsum("nij,nj->ni", world[:, :3, :3], lights["position"]) + world[:, :3, 3]
    with np.errstate(divide="ignore"):
        ranges = np.maximum(lights["reach"], 0) ** -0.5
    if projection is not None and (ranges < math.inf).any():
        kept = _reach_something(positions, ranges, np.array(frustum_planes(camera, projection)), bounds)
        lights, world, positions, ranges = lights[kept], world[kept], positions[kept], ranges[kept]
    casting, axes = [key_of(environment)], np.einsum("nij,nj->ni", world[:, :3, :3], lights["direction"])
    if all_cast or lights["shadows"].any():
        casts = (lights["shadows"] | all_cast) & lights["color"].any(axis=1)
        order = np.argsort(~casts, kind="stable")
        lights, axes, positions, ranges = lights[order], axes[order], positions[order], ranges[order]
        casting += map(
            beams_of, lights[: np.count_nonzero(casts)], axes[:, None], positions[:, None], ranges.tolist()
        )
    effects = environment, tuple(casting) if any(casting) else ()
    packed = in_view_space(lights, lights["color"], axes, positions - camera.eye, camera.rotation)
    if len(packed) <= VIEW_LIGHTS and np.count_nonzero(ranges < math.inf) <= _FEW:
        return ViewLights(Lighting.FEW_LIGHTS, ambient, packed, None, *effects)
    squared = np.where(lights["reach"] < 0, 0, (packed[:, 0, :3] ** 2).sum(axis=1))
    brightest = np.sort(np.argsort(squared / (lights["intensity"] + 1e-30), kind="stable")[:VIEW_LIGHTS])
    return ViewLights(Lighting.MANY_LIGHTS, ambient, packed[brightest], light_table(packed, ranges), *effects)


def environment_of(scene: CompiledScene, active_levels: Array | None, all_cast: bool) -> Environment | None:
    found = None
    for placement, light in scene.environments.items():
        linear = scene.transforms.world[placement.transform, :3, :3]
        if np.isfinite(linear).all() and (active_levels is None or active_levels[placement.level]):
            if found is not None:
                raise ValueError(
                    f"a scene can show one environment, but has {found.light!r} and {light!r}; "
                    "remove one, or put them under a Switch"
                )
            found = Environment(
                light,
                nearest_rotation(linear) @ light.orientation,
                light.intensity,
                light.shadows or all_cast,
            )
    return found


def nearest_rotation(linear: Array) -> Array:
    """To (..., 3, 3) matrices, since an environment is never scaled."""
    left, _, right = np.linalg.svd(linear)
    rotation: Array = left @ right
    return rotation


def key_of(environment: Environment | None) -> Beams | None:
    if (
        environment is None
        or not environment.casts
        or not (key := environment.light.panorama.key_light).irradiance.any()
    ):
        return None
    return sun(environment.orientation @ -key.towards, environment.light.shadow_map_size or 0)


def sun(directions: Array, map_size: int = 0) -> Beams:
    return Beams(directions.reshape(-1, 3), None, math.inf, math.inf, map_size)


def beams_of(light: np.void, axes: Array, positions: Array, reach: float) -> Beams:
    """From a row of the lights' columns, and its (n, 3) axes and positions in the world."""
    (scale, offset), is_sun, has_axis = light["cone"], light["reach"] < 0, axes.any(axis=1, keepdims=True)
    cone = math.tan(math.acos(min(-offset / scale, 1.0))) if scale and has_axis.all() else math.inf
    axes = np.where(has_axis & (is_sun or cone < math.inf), axes, (0, 0, -1))
    return Beams(unit(axes), None if is_sun else positions, cone, reach, int(light["map_size"]))


def _reach_something(positions: Array, ranges: Array, planes: Array, bounds: Array | None) -> Array:
    gaps = (positions @ -planes[:, :3].T - planes[:, 3]) / np.linalg.norm(planes[:, :3], axis=1)
    reaches: Array = gaps.max(axis=1) < ranges
    if bounds is not None:
        reaches &= np.linalg.norm(positions - np.clip(positions, *bounds), axis=1) < ranges
    return reaches


def in_view_space(lights: Array, colors: Array, axes: Array, from_eye: Array, rotation: Array) -> Array:
    """(..., n, 3, 4), as the Light of shaders/vsgpy.glsl. All but `lights` may have a first axis for views."""
    axes = unit(axes @ rotation.swapaxes(-1, -2))
    packed = np.empty((*axes.shape, 4))
    packed[..., 0, :3] = np.where(lights["reach"][:, None] < 0, -axes, from_eye @ rotation.swapaxes(-1, -2))
    packed[..., 1, :3], packed[..., 2, :3] = colors / math.pi, axes
    packed[..., 0, 3], packed[..., 1:, 3] = lights["reach"], lights["cone"]
    return np.clip(packed, -_LARGEST, _LARGEST, out=packed)


def light_table(packed: Array, ranges: Array) -> Array:
    """Where the bins start, with the groups of 128 lights; their scale; each bin's bits; and then the lights.

    The bins span the lights' centres, and the outermost go on for ever.
    """
    centres, groups = packed[:, 0, :3], -(-len(packed) // 128)
    near = centres[ranges < math.inf] if (ranges < math.inf).any() else centres
    header = np.zeros((2, 4), np.float32)
    header[0, :3], header[1, :3] = near.min(axis=0), _BINS / np.maximum(np.ptp(near, axis=0), ranges.min())
    origin, scale = header[:, :3].astype(np.float64)
    reach = np.minimum(ranges, _LARGEST)[:, None] * scale + 1e-3  # for the shader's rounding
    first, last = (
        np.clip((centres - origin) * scale + side * reach, 0, _BINS - 1).astype(np.uint8).T
        for side in (-1, 1)
    )
    bins, reached = np.arange(_BINS, dtype=np.uint8)[:, None], np.zeros((3, _BINS, 128 * groups), bool)
    reached[..., : len(packed)] = (first[:, None] <= bins) & (bins <= last[:, None])
    parts = header, np.packbits(reached, axis=2, bitorder="little"), packed.astype(np.float32)
    table = np.concatenate([part.reshape(-1).view(np.uint32) for part in parts]).reshape(-1, 4)
    table[0, 3] = groups
    return table
