"""Materials and textures as the older formats can have them."""

from collections.abc import Iterable

import numpy as np

from vsgpy.io.export.mesh import uvs_of
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.parts import Part
from vsgpy.io.export.shown import DEFAULT_MATERIAL
from vsgpy.io.pictures import PNG, picture_bytes, shows_alike_everywhere
from vsgpy.scene import Material, Texture
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import LINEAR, Color, linear_to_srgb, srgb_to_linear
from vsgpy.scene.material import SLOTS
from vsgpy.scene.texture import RenderedTexture

WHITE = 1.0, 1.0, 1.0, 1.0


def texture_of(part: Part, output: Output, slot: str = "texture") -> Texture | None:
    """The one in that slot, if it shows and can be read."""
    texture: Texture | None = getattr(part.material, slot)
    if (
        texture is None
        or (part.scale and slot == "texture")
        or uvs_of(part.draw, part.material.uv_mapping(slot)) is None
    ):
        return None
    if isinstance(texture, RenderedTexture):
        output.left_out("textures that exist only on a device")
        return None
    return texture


def tint_of(part: Part) -> Color:
    """What its material multiplies its colours by."""
    red, green, blue, alpha = part.material.color
    alpha = alpha if shows_alpha(part.material) else 1.0
    return (1.0, 1.0, 1.0, alpha) if part.scale else (red, green, blue, alpha)


def shows_alpha(material: Material) -> bool:
    return material.alpha_mode in ("auto", "blend")


def base_picture(texture: Texture, material: Material, tint: Color = WHITE) -> Array:
    """(h, w, 3 or 4) bytes: the texture times a colour, with the alpha that the material's mode makes of it."""
    levels = np.arange(256)
    colors = np.rint(255 * linear_to_srgb(LINEAR[:, None] * srgb_to_linear(tint[:3])))
    alphas = np.rint(levels * tint[3]) if shows_alpha(material) else np.full(256, 255)
    if material.alpha_mode == "mask":
        alphas *= levels / 255 * material.color[3] >= material.alpha_cutoff
    is_opaque = alphas[255] == 255 and (alphas.min() == 255 or not texture.has_transparency)
    table, pixels = (
        np.column_stack([colors, alphas]).astype(np.uint8),
        texture.pixels[..., : 3 if is_opaque else 4],
    )
    channels = range(pixels.shape[2])
    return pixels if (levels == table[:, channels].T).all() else table[pixels, channels]


def written(pixels: Array, source: Texture, output: Output) -> str:
    """Saves a picture that was made from a texture beside the model, and gives the file's name."""
    jpeg = source.jpeg
    is_as_read = jpeg and np.array_equal(pixels, source.pixels[..., :3]) and shows_alike_everywhere(jpeg)
    name, file = output.beside(source.name or "texture", ".jpg" if is_as_read else ".png")
    with file:
        file.write(jpeg if jpeg and is_as_read else picture_bytes(pixels, PNG))
    return name


def has_finish(material: Material) -> bool:
    """Whether it says more of a surface than its colour."""
    is_usual = (material.metallic, material.roughness) == (
        DEFAULT_MATERIAL.metallic,
        DEFAULT_MATERIAL.roughness,
    )
    return (
        not is_usual
        or any(material.emissive[:3])
        or any(material.textures[1 : len(SLOTS)])
        or bool(material.layers)
    )


def report_finishes(parts: list[Part], output: Output) -> None:
    if any(
        map(has_finish, {part.material for part in parts if _can_be_lit(part) and not part.material.unlit})
    ):
        output.left_out("all of its materials but their colours")


def _can_be_lit(part: Part) -> bool:
    return part.draw.corners == 3 or "normals" in part.draw.vertices.layout.columns


def report_unlit(parts: Iterable[Part], output: Output) -> None:
    if any(part.material.unlit and _can_be_lit(part) for part in parts):
        output.left_out("unlit shading")


def report_sampling(texture: Texture, can_clamp: bool, output: Output) -> None:
    if texture.filter == "nearest":
        output.left_out("nearest-texel filtering")
    if texture.wrap != ("repeat", "repeat") and not (can_clamp and texture.wrap == ("clamp", "clamp")):
        output.left_out("the wrap modes of textures")


def report_names(parts: list[Part], output: Output) -> None:
    if len({(part.owner.name, part.draw.name) for part in parts}) > 1:
        output.left_out("the names of its parts")


def report_fields(parts: list[Part], output: Output) -> None:
    if names := {name for part in parts for name in part.draw.fields}:
        output.left_out(counted(len(names), "field"))
