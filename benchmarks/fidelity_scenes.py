"""The scenes of fidelity.py, as plain data that belongs to neither renderer.

+Y is up. Materials and lights have glTF's meaning, under vsgpy's names, so their colours are sRGB.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import workload

SIDES = 96
ROUGHNESSES = (0.05, 0.2, 0.35, 0.5, 0.7, 0.95)
GOLD, COPPER, STEEL = (1.0, 0.89, 0.62), (0.98, 0.82, 0.75), (0.85, 0.86, 0.88)
RED, AMBER, GREEN, BLUE = (0.8, 0.16, 0.13), (0.93, 0.66, 0.18), (0.2, 0.58, 0.45), (0.14, 0.35, 0.72)
CHALK, SLATE = (0.88, 0.86, 0.82), (0.3, 0.32, 0.36)


@dataclass(frozen=True)
class Mesh:
    positions: np.ndarray
    indices: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray
    material: dict = field(default_factory=dict)

    def at(self, place, size=1.0, tilt=0.0, turn=0.0, **material):
        """A copy that is scaled, tilted about X, turned about Y and moved. Angles are in degrees."""
        (cos_x, cos_y), (sin_x, sin_y) = np.cos(np.radians([tilt, turn])), np.sin(np.radians([tilt, turn]))
        about_x = np.array([[1, 0, 0], [0, cos_x, -sin_x], [0, sin_x, cos_x]])
        rotation = np.array([[cos_y, 0, sin_y], [0, 1, 0], [-sin_y, 0, cos_y]]) @ about_x
        return replace(
            self,
            positions=self.positions * size @ rotation.T + place,
            normals=unit(self.normals / size @ rotation.T),
            material=material,
        )


@dataclass(frozen=True)
class Scene:
    meshes: list
    eye: tuple
    target: tuple
    fov_y: float
    environment: np.ndarray | None = None
    lights: tuple = ()  # each is (the name of vsgpy's class, its arguments)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def turned(radii, heights):
    """A profile turned about Y, with u going round. It faces outwards where the profile climbs."""
    u, v = np.meshgrid(np.linspace(0, 1, SIDES + 1), np.linspace(0, 1, len(radii)))

    def round_the_axis(out, up):
        parts = out[:, None] * -np.sin(2 * np.pi * u), up[:, None], out[:, None] * -np.cos(2 * np.pi * u)
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, 3)

    radii, heights = np.maximum(radii, 1e-4), np.asarray(heights, float)
    normals = round_the_axis(np.gradient(heights, edge_order=2), -np.gradient(radii, edge_order=2))
    corner = (np.arange(len(radii) - 1)[:, None] * (SIDES + 1) + np.arange(SIDES)).reshape(-1, 1)
    indices = (corner + np.array([0, 1, SIDES + 2, 0, SIDES + 2, SIDES + 1])).reshape(-1, 3)
    return Mesh(round_the_axis(radii, heights), indices, unit(normals), np.stack([u.ravel(), v.ravel()], 1))


_ALONG = np.linspace(0, 1, 49)
_SINE, _COSINE = np.sin(np.pi * _ALONG), np.cos(np.pi * _ALONG)
BALL = turned(_SINE, -_COSINE)
DRUM = turned(_SINE**0.2, -np.sign(_COSINE) * np.abs(_COSINE) ** 0.2)
RING = turned(0.7 - 0.3 * np.cos(2 * np.pi * _ALONG), -0.3 * np.sin(2 * np.pi * _ALONG))
VASE = turned(_SINE**0.3 * (0.42 + 0.22 * np.sin(2.6 * _COSINE)), 1 - _COSINE)
BLOCK = Mesh(
    workload.BOX, workload.INDICES, workload.NORMALS, np.tile([[0, 0], [1, 0], [1, 1], [0, 1]], (6, 1))
)


def ground(color=CHALK, reach=20):
    return BLOCK.at((0, -0.1, 0), (reach, 0.1, reach), color=color, roughness=0.9)


def directions(height=512):
    """Where each pixel of an environment looks: the centre column along +X, and those right of it towards +Z."""
    down, round_ = np.meshgrid(
        (np.arange(height) + 0.5) / height * np.pi,
        (np.arange(2 * height) + 0.5) / height * np.pi - np.pi,
        indexing="ij",
    )
    return np.stack([np.sin(down) * np.cos(round_), np.cos(down), np.sin(down) * np.sin(round_)], axis=-1)


def gradient(towards, stops):
    """`stops` is {the height of a direction: linear RGB}."""
    return np.stack(
        [np.interp(towards[..., 1], list(stops), each) for each in zip(*stops.values(), strict=True)], -1
    )


def sunny_sky():
    """The sun is three degrees across, and some thousands of times as bright as the sky."""
    towards = directions()
    earth = {-1: (0.1, 0.085, 0.07), -0.03: (0.2, 0.17, 0.13)}
    sky = gradient(towards, earth | {0.0: (0.7, 0.7, 0.7), 0.15: (0.36, 0.5, 0.72), 1: (0.1, 0.22, 0.55)})
    degrees_off = np.degrees(np.arccos(np.clip(towards @ unit(np.array([-0.6, 0.62, 0.5])), -1, 1)))
    sun = 1800 * np.clip((1.7 - degrees_off) / 0.4, 0, 1) + 0.8 * np.exp(-degrees_off / 12)
    return sky + sun[..., None] * (1.0, 0.9, 0.74)


def overcast_sky():
    return gradient(directions(), {-1: (0.2, 0.2, 0.2), 0: (0.6, 0.6, 0.62), 1: (1.15, 1.17, 1.22)})


def softboxes():
    towards = directions()
    room = gradient(towards, {-1: (0.14, 0.13, 0.12), -0.1: (0.06, 0.062, 0.07), 1: (0.22, 0.23, 0.26)})
    for axis, half_size, radiance in (
        ((-0.7, 0.6, 0.55), (0.34, 0.26), (9.0, 8.4, 7.6)),
        ((0.95, 0.25, 0.2), (0.1, 0.5), (4.0, 4.7, 6.0)),
        ((0.15, 0.9, -0.45), (0.6, 0.12), (5.0, 5.0, 5.0)),
    ):
        ahead = unit(np.array(axis))
        right = unit(np.cross(ahead, (0, 1, 0)))
        across = towards @ np.stack([right, np.cross(right, ahead)], axis=1)
        off_centre = np.abs(across) / np.maximum(towards @ ahead, 1e-6)[..., None]
        room += np.clip((half_size - off_centre).min(axis=-1) / 0.03, 0, 1)[..., None] * radiance
    return room


def on_show(shapes, materials, environment):
    """Two rows of three, in the air, so that the materials count for more than the shadows."""
    places = [(x, y, 0) for y in (1.15, -1.15) for x in (-2.4, 0, 2.4)]
    meshes = [
        shape.at(place, **material) for shape, place, material in zip(shapes, places, materials, strict=True)
    ]
    return Scene(meshes, (0, 1.2, 13), (0, 0, 0), 22, environment)


def plastics():
    colors = RED, AMBER, GREEN, BLUE, SLATE, CHALK
    materials = [{"color": c, "roughness": r} for c, r in zip(colors, ROUGHNESSES, strict=True)]
    return on_show([BALL] * 6, materials, softboxes())


def metals():
    colors = (STEEL, GOLD, COPPER) * 2
    materials = [
        {"color": c, "metallic": 1, "roughness": r} for c, r in zip(colors, ROUGHNESSES, strict=True)
    ]
    return on_show([BALL] * 6, materials, sunny_sky())


def clearcoat():
    materials = [
        {"color": color, "metallic": metallic, "roughness": base, "clearcoat": 1, "clearcoat_roughness": coat}
        for metallic, base, colors in ((1, 0.45, (RED, BLUE, GREEN)), (0, 0.8, ((0.1,) * 3, AMBER, RED)))
        for color, coat in zip(colors, (0.03, 0.12, 0.25), strict=True)
    ]
    ring = RING.at((0, 0, 0), 1.05, tilt=55, turn=-25)
    return on_show([BALL, ring] * 3, materials, softboxes())


def anisotropy():
    materials = [
        {"color": color, "metallic": 1, "roughness": 0.25, "anisotropy_strength": strength}
        for color, strength in zip((STEEL, GOLD, COPPER) * 2, (0.3, 0.5, 0.7) * 2, strict=True)
    ]
    ball, drum = BALL.at((0, 0, 0), tilt=30), DRUM.at((0, 0, 0), (0.9, 0.55, 0.9), tilt=40, turn=-20)
    return on_show([ball] * 3 + [drum] * 3, materials, softboxes())


def still_life():
    meshes = [
        ground((0.72, 0.7, 0.66)),
        VASE.at((-0.5, 0, -0.7), 1.15, color=BLUE, roughness=0.25),
        BLOCK.at((1.5, 0.35, -0.4), (0.8, 0.35, 0.6), turn=-25, color=CHALK, roughness=0.7),
        RING.at((1.5, 1.35, -0.4), 0.65, tilt=90, turn=-20, color=GOLD, metallic=1, roughness=0.45),
        BALL.at((0.3, 0.45, 1.1), 0.45, color=RED, roughness=0.35),
        BALL.at((1.4, 0.25, 1.5), 0.25, color=AMBER, roughness=0.5),
        DRUM.at((-1.9, 0.45, 0.6), 0.45, color=GREEN, roughness=0.5),
    ]
    spot = {"position": (3.5, 5, 2.5), "direction": (-3, -5, -2.2), "inner_angle": 15, "outer_angle": 24}
    lights = (
        ("DirectionalLight", {"color": (1, 0.98, 0.94), "intensity": 2.4, "direction": (0.8, -0.7, -0.45)}),
        ("SpotLight", {"color": (0.75, 0.86, 1), "intensity": 55, **spot}),
        ("PointLight", {"color": (1, 0.72, 0.45), "intensity": 3.5, "position": (-1.1, 1.3, 1.9)}),
    )
    return Scene(meshes, (0.5, 4.6, 8), (0, 0.75, 0), 27, lights=lights)


def cluster():
    """Towers round a heap of balls, under a sky with no sun: all the shade is occlusion."""
    random = np.random.default_rng(3)
    meshes = [ground()]
    for x, z in np.ndindex(7, 5):
        if not (2 <= x <= 4 and z >= 2):
            half = random.uniform(0.15, 0.95 - 0.15 * z)
            color = (CHALK, CHALK, CHALK, AMBER, GREEN)[random.integers(5)]
            place = 0.8 * (x - 3), half, 0.8 * (z - 2)
            meshes.append(BLOCK.at(place, (0.31, half, 0.31), color=color, roughness=0.9))
    for level in range(3):
        for x, z in np.ndindex(3 - level, 3 - level):
            place = 0.66 * (x + level / 2 - 1), 0.33 + 0.467 * level, 0.66 * (z + level / 2) + 0.3
            meshes.append(BALL.at(place, 0.33, color=RED if level == 2 else CHALK, roughness=0.8))
    return Scene(meshes, (3.4, 5.6, 8), (0, 0.35, 0), 26, overcast_sky())


def glass():
    """Solid balls and panes: smooth, rough and tinted."""
    tiles = [
        BLOCK.at((x - 6, -0.1, z - 8), (0.5, 0.1, 0.5), color=SLATE if (x + z) % 2 else CHALK, roughness=0.9)
        for x, z in np.ndindex(13, 13)
    ]
    kinds = (
        {"roughness": 0},
        {"roughness": 0.3},
        {"roughness": 0, "attenuation_color": (0.35, 0.8, 0.7), "attenuation_distance": 0.6},
    )
    meshes = []
    for x, kind, color in zip((-1.9, 0, 1.9), kinds, (RED, BLUE, AMBER), strict=True):
        meshes += [
            BALL.at((0.8 * x, 0.5, 1.7), 0.5, transmission=1, thickness=1.0, **kind),
            BLOCK.at((x, 0.81, -0.2), (0.75, 0.8, 0.1), transmission=1, thickness=0.2, **kind),
            VASE.at((1.1 * x + 0.3, 0, -1.2), 0.85, color=color, roughness=0.5),
        ]
    return Scene(tiles + meshes, (0, 4.4, 8.6), (0, 0.55, 0.2), 24, softboxes())


def sunlit():
    """The still life out of doors, where the only light is the environment."""
    return replace(still_life(), environment=sunny_sky(), lights=())


def mirror_ball():
    """Each direction has a colour of its own, so a turned or mirrored environment shows."""
    ball = BALL.at((0, 0, 0), metallic=1, roughness=0)
    return Scene([ball], (2, 1.5, 3), (0, 0, 0), 35, 0.4 + 0.3 * directions(128))


SCENES = {
    scene.__name__: scene
    for scene in (plastics, metals, clearcoat, anisotropy, still_life, sunlit, cluster, glass)
}
