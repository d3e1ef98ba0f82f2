"""An FBX file, and its pictures. Those are found and decoded here, and not in the library's process."""

import codecs
import re
from typing import NamedTuple

from vsgpy.io.attributes import WHITE
from vsgpy.io.native import Library
from vsgpy.io.obj.maps import Maps
from vsgpy.io.obj.mtl import Map
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.io.surfaces import alpha_mode_for
from vsgpy.scene import Material, Model, UvMapping

UFBX = Library("ufbx", "fbx", "vsgpy.io.fbx.adapter", seconds_for_a_megabyte=5)

_BINARY = b"Kaydara FBX Binary"
_STRING_OR_COMMENT = re.compile(rb'"[^"]*"|;[^\r\n]*')


class Picture(NamedTuple):
    """content: its bytes, if they are in the file"""

    spellings: tuple[str, ...]
    content: bytes
    clamp: bool
    mapping: UvMapping


def read(source: Source) -> Model:
    UFBX.require(source)
    if not (data := source.read()).startswith(_BINARY):
        data = _whole_text(source, data)
    converted: tuple[Model, dict[Material, dict[str, Picture]]] = UFBX.convert(source, data)
    model, pictures = converted
    source.expect(each.spellings for own in pictures.values() for each in own.values() if not each.content)
    maps = Maps(source)
    for material, own in pictures.items():
        _dress(material, own, {use: _map(source, each) for use, each in own.items()}, maps)
    return model


def _whole_text(source: Source, data: bytes) -> bytes:
    """ufbx reads what there is of a cut one."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error("", "UTF-16 is not supported", "Save it as UTF-8")
    if b"FBX" not in data and b"Objects" not in data:
        raise source.error("", "this is not an FBX file", "Check its extension")
    bare = _STRING_OR_COMMENT.sub(b"", data)
    if bare.count(b"{") > bare.count(b"}") or not re.search(rb"Connections\s*:\s*\{", bare):
        raise source.error("", 'a section does not end, or there is no "Connections" section', CUT_SHORT)
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")  # only that ends a comment


def _map(source: Source, picture: Picture) -> Map:
    if picture.content:
        source.embed(picture.spellings[0], picture.content)
    return Map(picture.spellings, None, (0, 0), (1, 1), picture.clamp, 1.0, b"")


def _dress(material: Material, pictures: dict[str, Picture], named: dict[str, Map], maps: Maps) -> None:
    """A picture replaces the colour or the number that it is attached to."""
    color, alpha = named.get("color"), named.get("opacity")
    material.texture = maps.colors(color, alpha)
    rgb = WHITE if color and maps.exists(color) else material.color[:3]
    material.color = (*rgb, 1.0 if alpha and maps.exists(alpha) else material.color[3])
    material.alpha_mode = alpha_mode_for(material.texture, material.color[3])
    if glow := named.get("glow"):
        material.emissive_texture = maps.colors(glow)
        material.emissive = WHITE if material.emissive_texture else (0, 0, 0)
    if normals := named.get("normals"):
        material.normal_texture = maps.normals(normals)
    if occlusion := named.get("occlusion"):
        material.occlusion_texture = maps.levels(occlusion)
    rough, metal = (
        each if each and maps.exists(each) else None for each in map(named.get, ("rough", "metal"))
    )
    material.metallic_roughness_texture = maps.finish(rough, metal, None)
    material.roughness, material.metallic = (
        1 if rough else material.roughness,
        1 if metal else material.metallic,
    )
    placed = {
        "texture": pictures.get("color") or pictures.get("opacity"),
        "emissive_texture": pictures.get("glow"),
        "normal_texture": pictures.get("normals"),
        "occlusion_texture": pictures.get("occlusion"),
        "metallic_roughness_texture": pictures.get("rough") or pictures.get("metal"),
    }
    material.uv_mappings = {
        slot: each.mapping for slot, each in placed.items() if each and getattr(material, slot)
    }
