"""How a surface looks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntFlag
from typing import Any, Literal

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import real_array, require_finite
from vsgpy.scene.color import Color, as_color
from vsgpy.scene.edges import line_width
from vsgpy.scene.setting import ALL_DEFAULTS, RareSetting, Setting, number_in, one_of, optional, or_none
from vsgpy.scene.slot_store import SlotStore
from vsgpy.scene.texture import Texture

AlphaMode = Literal["auto", "opaque", "mask", "blend"]

COLORS = SlotStore(4)  # of every material in the process
FACTOR = "factor"  # the news of a setting that only scales something, and so never changes a pipeline


class Layer(IntFlag):
    """What a material has besides metallic-roughness. shaders/constants.glsl has the same."""

    SPECULAR = 1  # its ior, or the strength or colour of its reflection
    CLEARCOAT = 2
    SHEEN = 4
    TRANSMISSION = 8
    VOLUME = 16
    IRIDESCENCE = 32
    ANISOTROPY = 64
    SHADOW_CATCHER = 128


# In the order of the shaders' slots.
SLOTS = ("texture", "metallic_roughness_texture", "normal_texture", "occlusion_texture", "emissive_texture")
LAYER_SLOTS = {
    "specular_texture": Layer.SPECULAR,
    "specular_color_texture": Layer.SPECULAR,
    "clearcoat_texture": Layer.CLEARCOAT,
    "clearcoat_roughness_texture": Layer.CLEARCOAT,
    "clearcoat_normal_texture": Layer.CLEARCOAT,
    "sheen_color_texture": Layer.SHEEN,
    "sheen_roughness_texture": Layer.SHEEN,
    "transmission_texture": Layer.TRANSMISSION,
    "thickness_texture": Layer.VOLUME,
    "iridescence_texture": Layer.IRIDESCENCE,
    "iridescence_thickness_texture": Layer.IRIDESCENCE,
    "anisotropy_texture": Layer.ANISOTROPY,
}
ALL_SLOTS = (*SLOTS, *LAYER_SLOTS)
SRGB_SLOTS = ("texture", "emissive_texture", "specular_color_texture", "sheen_color_texture")

_NO_LAYERS = Layer(0)
_SPECULAR_SETTINGS = "ior", "specular", "specular_color", "specular_texture", "specular_color_texture"
_WHITE, _BLACK = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class UvMapping:
    """Where a texture is sampled: at `matrix @ (u, v, 1)`.

    uv_set: 0 takes u and v from the vertices' `uvs`, and 1 from their `uvs2`
    matrix: (2, 3)
    """

    uv_set: int = 0
    matrix: Any = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))

    def __post_init__(self) -> None:
        matrix = real_array(self.matrix, "matrix")
        if self.uv_set not in (0, 1) or matrix.shape != (2, 3):
            raise ValueError(f"uv_set must be 0 or 1 and matrix (2, 3), not {self.uv_set} and {matrix.shape}")
        require_finite(matrix, "matrix")
        object.__setattr__(self, "matrix", tuple(map(tuple, matrix.astype(float).tolist())))


PLAIN_MAPPINGS = (UvMapping(),) * len(SLOTS)


def _as_mappings(
    value: Mapping[str, UvMapping] | tuple[UvMapping, ...] | None, name: str
) -> tuple[UvMapping, ...]:
    if not value:
        return PLAIN_MAPPINGS
    by_slot = dict(zip(ALL_SLOTS, value, strict=False)) if isinstance(value, tuple) else value
    if not all(slot in ALL_SLOTS and isinstance(mapping, UvMapping) for slot, mapping in by_slot.items()):
        raise ValueError(f"{name} must map some of {', '.join(ALL_SLOTS)} to UvMapping objects")
    slots = ALL_SLOTS if by_slot.keys() & LAYER_SLOTS else SLOTS
    return tuple(by_slot.get(slot, PLAIN_MAPPINGS[0]) for slot in slots)


def _as_ior(value: Any, name: str) -> float:
    return 0.0 if value == 0 else number_in(1, 1e6)(value, name)


def _as_tint(value: ArrayLike, name: str) -> Color:
    """sRGB that may go past 1."""
    array = real_array(value, name)
    if array.shape not in ((3,), (4,)) or not ((array >= 0) & (array <= 1000)).all():
        raise ValueError(f"{name} must be (r, g, b), each from 0 to 1000, not {array.tolist()}")
    red, green, blue = map(float, array[:3].tolist())
    return red, green, blue, 1.0


def _fraction(default: float) -> RareSetting[float]:
    return RareSetting(number_in(0, 1), default)


def _map() -> RareSetting[Texture | None]:
    return RareSetting(optional(Texture), None)


class Material:
    """How a surface looks, in glTF's metallic-roughness model. Setting an attribute shows in the next frame.

    color: sRGB in 0..1, with optional alpha; it multiplies the texture and the vertex colours
    metallic, roughness: from 0 to 1
    unlit: show the colour as it is, with no lighting
    double_sided: also draw the backs of triangles
    alpha_mode: "mask" cuts holes where alpha is under `alpha_cutoff`; "auto" blends if the colour, the
        texture or the vertex colours have any transparency
    point_size: in pixels
    point_diameter: in scene units, in place of `point_size`. A point is still from 1 to 64 pixels wide
    round_points: draw points as discs, not squares
    line_width: in pixels. None leaves lines to the driver, which draws them one pixel wide
    emissive: sRGB in 0..1, times `emissive_strength` and `emissive_texture`
    metallic_roughness_texture: its green channel multiplies `roughness`, and its blue channel `metallic`
    occlusion_texture: its red channel dims the light that comes from all round
    uv_mappings: {the name of a texture argument: its UvMapping}
    layers: the settings of glTF's KHR_materials extensions, by their names there, such as `ior`, `specular`,
        `clearcoat`, `sheen_color`, `transmission`, `thickness`, `iridescence` and `anisotropy_strength`; and
        `shadow_catcher`. Colours are sRGB, and angles are in degrees. docs/materials.md lists them all
    """

    __slots__ = (
        "_alpha_cutoff",
        "_alpha_mode",
        "_double_sided",
        "_emissive",
        "_emissive_strength",
        "_emissive_texture",
        "_metallic",
        "_metallic_roughness_texture",
        "_normal_scale",
        "_normal_texture",
        "_occlusion_strength",
        "_occlusion_texture",
        "_point_size",
        "_rare",
        "_roughness",
        "_texture",
        "_unlit",
        "_uv_mappings",
        "color_slot",
        "name",
    )
    _colors = COLORS  # reachable from __del__ even while the interpreter shuts down

    texture = Setting(optional(Texture))
    metallic = Setting(number_in(0, 1), FACTOR)
    roughness = Setting(number_in(0, 1), FACTOR)
    unlit = Setting(one_of(False, True))
    double_sided = Setting(one_of(False, True))
    alpha_mode = Setting(one_of("auto", "opaque", "mask", "blend"))
    alpha_cutoff = Setting(number_in(0, 1e6))
    point_size = Setting(number_in(1, 64))
    emissive = Setting(as_color, FACTOR)
    emissive_strength = Setting(number_in(0, 1e12), FACTOR)
    emissive_texture = Setting(optional(Texture))
    metallic_roughness_texture = Setting(optional(Texture))
    normal_texture = Setting(optional(Texture))
    normal_scale = Setting(number_in(-1e6, 1e6), FACTOR)
    occlusion_texture = Setting(optional(Texture))
    occlusion_strength = Setting(number_in(0, 1))
    uv_mappings = Setting(_as_mappings)

    # The index of refraction. With 0, `specular_color` is the reflection, as in specular-glossiness.
    ior = RareSetting(_as_ior, 1.5)
    specular = _fraction(1.0)
    specular_texture = _map()
    specular_color = RareSetting(_as_tint, _WHITE)
    specular_color_texture = _map()
    clearcoat = _fraction(0.0)
    clearcoat_texture = _map()
    clearcoat_roughness = _fraction(0.0)
    clearcoat_roughness_texture = _map()
    clearcoat_normal_texture = _map()
    clearcoat_normal_scale = RareSetting(number_in(-1e6, 1e6), 1.0)
    sheen_color = RareSetting(as_color, _BLACK)
    sheen_color_texture = _map()
    sheen_roughness = _fraction(0.0)
    sheen_roughness_texture = _map()
    transmission = _fraction(0.0)
    transmission_texture = _map()
    thickness = RareSetting(number_in(0, 1e30), 0.0)
    thickness_texture = _map()
    attenuation_distance = RareSetting(number_in(1e-30, math.inf), math.inf)
    attenuation_color = RareSetting(as_color, _WHITE)
    iridescence = _fraction(0.0)
    iridescence_texture = _map()
    iridescence_ior = RareSetting(number_in(1, 1e6), 1.3)
    iridescence_thickness_minimum = RareSetting(number_in(0, 1e6), 100.0)
    iridescence_thickness_maximum = RareSetting(number_in(0, 1e6), 400.0)
    iridescence_thickness_texture = _map()
    anisotropy_strength = _fraction(0.0)
    anisotropy_rotation = RareSetting(number_in(-1e6, 1e6), 0.0)
    anisotropy_texture = _map()
    shadow_catcher = RareSetting(one_of(False, True), False)
    point_diameter = RareSetting(or_none(number_in(1e-30, 1e30)), None)
    round_points = RareSetting(one_of(False, True), False)
    line_width = RareSetting(or_none(line_width), None)

    def __init__(
        self,
        color: ArrayLike = (1.0, 1.0, 1.0, 1.0),
        texture: Texture | None = None,
        metallic: float = 0.0,
        roughness: float = 0.5,
        unlit: bool = False,
        double_sided: bool = False,
        *,
        alpha_mode: AlphaMode = "auto",
        alpha_cutoff: float = 0.5,
        point_size: float = 3.0,
        emissive: ArrayLike = (0.0, 0.0, 0.0),
        emissive_strength: float = 1.0,
        emissive_texture: Texture | None = None,
        metallic_roughness_texture: Texture | None = None,
        normal_texture: Texture | None = None,
        normal_scale: float = 1.0,
        occlusion_texture: Texture | None = None,
        occlusion_strength: float = 1.0,
        uv_mappings: Mapping[str, UvMapping] | None = None,
        name: str = "",
        **layers: Any,
    ) -> None:
        self._rare = ALL_DEFAULTS
        for setting, value in layers.items():
            if not isinstance(getattr(Material, setting, None), RareSetting):
                raise TypeError(f"a Material has no setting named {setting!r}")
            setattr(self, setting, value)
        self.color_slot = COLORS.allocate(as_color(color, "color"))
        self.texture = texture
        self.metallic = metallic
        self.roughness = roughness
        self.unlit = unlit
        self.double_sided = double_sided
        self.alpha_mode = alpha_mode
        self.alpha_cutoff = alpha_cutoff
        self.point_size = point_size
        self.emissive = emissive
        self.emissive_strength = emissive_strength
        self.emissive_texture = emissive_texture
        self.metallic_roughness_texture = metallic_roughness_texture
        self.normal_texture = normal_texture
        self.normal_scale = normal_scale
        self.occlusion_texture = occlusion_texture
        self.occlusion_strength = occlusion_strength
        self.uv_mappings = uv_mappings
        self.name = name

    @property
    def color(self) -> Color:
        """(r, g, b, a), in sRGB from 0 to 1. Use a MaterialSet to set many materials' colours at once."""
        red, green, blue, alpha = COLORS.values[self.color_slot].tolist()
        return red, green, blue, alpha

    @color.setter
    def color(self, color: ArrayLike) -> None:
        COLORS.write(self.color_slot, as_color(color, "color"))

    @property
    def textures(self) -> tuple[Texture | None, ...]:
        """In the order of ALL_SLOTS. It ends after SLOTS if no later one has a texture."""
        core = (
            self.texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
        )
        return (
            (*core, *map(self._rare.get, LAYER_SLOTS))
            if self._rare and self._rare.keys() & LAYER_SLOTS
            else core
        )

    def uv_mapping(self, slot: str) -> UvMapping:
        """Return the UvMapping of one texture. `slot` is its argument's name, such as "normal_texture"."""
        index, mappings = ALL_SLOTS.index(slot), self.uv_mappings
        return mappings[index] if index < len(mappings) else PLAIN_MAPPINGS[0]

    @property
    def layers(self) -> Layer:
        """Those that show."""
        if not self._rare:
            return _NO_LAYERS
        if self.shadow_catcher or self.unlit:
            return Layer.SHADOW_CATCHER if self.shadow_catcher else _NO_LAYERS
        shown = {
            Layer.SPECULAR: self._rare.keys() & _SPECULAR_SETTINGS,
            Layer.CLEARCOAT: self.clearcoat,
            Layer.SHEEN: any(self.sheen_color[:3]),
            Layer.TRANSMISSION: self.transmission,
            Layer.VOLUME: self.transmission and self.thickness,
            Layer.IRIDESCENCE: self.iridescence,
            Layer.ANISOTROPY: self.anisotropy_strength,
        }
        return Layer(sum(layer for layer, shows in shown.items() if shows))

    @property
    def blends(self) -> bool:
        """Whether it is alpha blended, judging by its `alpha_mode`, its colour and its texture."""
        if self.alpha_mode != "auto":
            return self.alpha_mode == "blend"
        return self.color[3] < 1 or (self.texture is not None and self.texture.has_transparency)

    def __del__(self) -> None:
        if slot := getattr(self, "color_slot", 0):
            self._colors.free(slot)

    def __getstate__(self) -> tuple[dict[str, Any] | None, dict[str, Any]]:
        state: Any = super().__getstate__()
        del state[1]["color_slot"]
        return state[0], state[1] | {"_color": self.color}

    def __setstate__(self, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        values: dict[str, Any] = {"_rare": ALL_DEFAULTS} | (state[0] or {}) | state[1]
        self.color_slot = COLORS.allocate(values.pop("_color"))
        for name, value in values.items():
            setattr(self, name, value)


def checked_material(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"material must be a Material or None, not {type(material).__name__}")
    return material
