"""How a surface looks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import real_array, require_finite
from vsgpy.scene.color import as_color
from vsgpy.scene.setting import Setting, number_in, one_of, optional
from vsgpy.scene.texture import Texture

AlphaMode = Literal["auto", "opaque", "mask", "blend"]

# In the order of the shaders' bindings.
SLOTS = ("texture", "metallic_roughness_texture", "normal_texture", "occlusion_texture", "emissive_texture")
SRGB_SLOTS = ("texture", "emissive_texture")


@dataclass(frozen=True)
class UvMapping:
    """Where a texture is sampled: at `matrix @ (u, v, 1)`, from `uvs` (set 0) or `uvs2` (set 1)."""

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
    by_slot = dict(zip(SLOTS, value, strict=True)) if isinstance(value, tuple) else value
    if not all(slot in SLOTS and isinstance(mapping, UvMapping) for slot, mapping in by_slot.items()):
        raise ValueError(f"{name} must map some of {', '.join(SLOTS)} to UvMapping objects")
    return tuple(by_slot.get(slot, PLAIN_MAPPINGS[0]) for slot in SLOTS)


class Material:
    """glTF's metallic-roughness model. Setting an attribute shows in the next frame.

    color: sRGB in 0..1, with optional alpha; it multiplies the texture and the vertex colours
    unlit: show the colour as it is
    alpha_mode: "mask" cuts holes where alpha is under `alpha_cutoff`; "auto" blends if the colour, the
        texture or the vertex colours have any transparency
    point_size: in pixels
    emissive: sRGB in 0..1, times `emissive_strength` and `emissive_texture`
    metallic_roughness_texture: its green multiplies `roughness`, and its blue `metallic`
    occlusion_texture: its red dims the light that comes from all round
    uv_mappings: {the name of a texture argument: its UvMapping}
    """

    __slots__ = (
        "_alpha_cutoff",
        "_alpha_mode",
        "_color",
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
        "_roughness",
        "_texture",
        "_unlit",
        "_uv_mappings",
        "name",
    )

    color = Setting(as_color)
    texture = Setting(optional(Texture))
    metallic = Setting(number_in(0, 1))
    roughness = Setting(number_in(0, 1))
    unlit = Setting(one_of(False, True))
    double_sided = Setting(one_of(False, True))
    alpha_mode = Setting(one_of("auto", "opaque", "mask", "blend"))
    alpha_cutoff = Setting(number_in(0, 1e6))
    point_size = Setting(number_in(1, 64))
    emissive = Setting(as_color)
    emissive_strength = Setting(number_in(0, 1e12))
    emissive_texture = Setting(optional(Texture))
    metallic_roughness_texture = Setting(optional(Texture))
    normal_texture = Setting(optional(Texture))
    normal_scale = Setting(number_in(-1e6, 1e6))
    occlusion_texture = Setting(optional(Texture))
    occlusion_strength = Setting(number_in(0, 1))
    uv_mappings = Setting(_as_mappings)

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
    ) -> None:
        self.color = color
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
    def textures(self) -> tuple[Texture | None, ...]:
        """One for each of SLOTS."""
        return (
            self.texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
        )

    @property
    def blends(self) -> bool:
        if self.alpha_mode != "auto":
            return self.alpha_mode == "blend"
        return self.color[3] < 1 or (self.texture is not None and self.texture.has_transparency)


def checked_material(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"material must be a Material or None, not {type(material).__name__}")
    return material
