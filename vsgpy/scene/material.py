"""How a surface looks."""

from typing import Literal

from numpy.typing import ArrayLike

from vsgpy.scene.color import as_color
from vsgpy.scene.setting import Setting, number_in, one_of, optional
from vsgpy.scene.texture import Texture

AlphaMode = Literal["auto", "opaque", "mask", "blend"]


class Material:
    """A metallic-roughness surface. Setting an attribute shows in the next frame.

    color: sRGB in 0..1, with optional alpha; it multiplies the texture and the vertex colours
    unlit: show the colour as it is
    alpha_mode: "mask" cuts holes where alpha is under `alpha_cutoff`; "auto" blends if the colour or the
        texture has any transparency
    point_size: in pixels
    """

    __slots__ = (
        "_alpha_cutoff",
        "_alpha_mode",
        "_color",
        "_double_sided",
        "_metallic",
        "_point_size",
        "_roughness",
        "_texture",
        "_unlit",
        "name",
    )

    color = Setting(as_color)
    texture = Setting(optional(Texture))
    metallic = Setting(number_in(0, 1))
    roughness = Setting(number_in(0, 1))
    unlit = Setting(one_of(False, True))
    double_sided = Setting(one_of(False, True))
    alpha_mode = Setting(one_of("auto", "opaque", "mask", "blend"))
    alpha_cutoff = Setting(number_in(0, 1))
    point_size = Setting(number_in(1, 64))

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
        self.name = name

    @property
    def blends(self) -> bool:
        if self.alpha_mode != "auto":
            return self.alpha_mode == "blend"
        return self.color[3] < 1 or (self.texture is not None and self.texture.has_transparency)


def checked_material(material: Material) -> Material:
    if not isinstance(material, Material):
        raise TypeError(f"material must be a Material or None, not {type(material).__name__}")
    return material
