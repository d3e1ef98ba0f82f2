"""Putting what exporters write into the forms that pycollada reads. It refuses or misreads the others.

What is beyond repair raises ValueError.
"""

import re
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from vsgpy.io.collada.document import Document
from vsgpy.io.printable import quoted
from vsgpy.io.xml_tree import with_decimal_points

_PRIMITIVES = "triangles", "tristrips", "trifans", "polylist", "polygons", "lines", "linestrips"
_SHADINGS = "phong", "blinn", "lambert", "constant"
_PARAMS = {"POSITION": "XYZ", "NORMAL": "XYZ", "TEXCOORD": "ST", "COLOR": "RGBA"}
_NOT_FINITE = re.compile(r"(?<!\S)[-+]?(?:nan|1\.#)\S*", re.IGNORECASE)  # the second is Visual C++'s


def mend_mesh(document: Document, mesh: Element) -> None:
    """In place. It leaves only the sources and primitives that are drawn."""
    primitives = [each for each in mesh if each.tag in _PRIMITIVES and _mend_primitive(document, each)]
    if not primitives:
        mesh.clear()
        return
    if (vertices := mesh.find("vertices")) is None:
        raise ValueError("it has no <vertices>")
    vertices[:] = [each for each in vertices if each.get("semantic") in _PARAMS]
    vertices.set("id", "vertices of the mesh")  # no id of a source has a space
    own, sources = {f"#{each.get('id')}": each for each in mesh.findall("source")}, dict[str, Element]()
    for each in (each for parent in (vertices, *primitives) for each in parent.findall("input")):
        url, semantic = each.get("source", ""), each.get("semantic", "")
        if semantic in _PARAMS:
            if url not in sources:
                found = own[url] if url in own else document.require("source", url)
                document.source.claim(
                    len(found.findtext("float_array", "")), "sources"
                )  # meshes may share one
                sources[url] = _mended_source(found, f"source {len(sources)}", _PARAMS[semantic])
            each.set("source", f"#{sources[url].get('id')}")
        else:  # one that is not read still has its place among the indices
            each.set("source", "#vertices of the mesh" if semantic == "VERTEX" else "#source 0")
            each.set("semantic", semantic if semantic == "VERTEX" else "TANGENT")
        each.attrib.setdefault("offset", "0")
    mesh[:] = [*sources.values(), vertices, *primitives]


def _mend_primitive(document: Document, primitive: Element) -> bool:
    """False if it is empty."""
    if holed := primitive.findall("ph/p"):
        document.source.warn(
            "polygons with holes are not supported, and are filled", "Export it as triangles"
        )
    lists = [each.text for each in primitive.findall("p") + holed if each.text and not each.text.isspace()]
    if primitive.tag == "linestrips":
        width = 1 + max((int(each.get("offset", 0)) for each in primitive.findall("input")), default=0)
        strips = (np.array(text.split()).reshape(-1, width) for text in lists)
        primitive.tag, lists = (
            "lines",
            [" ".join(np.ravel(pair)) for strip in strips for pair in pairwise(strip)],
        )
    if primitive.tag in ("triangles", "polylist", "lines") and lists:  # it reads only their first list
        lists = [" ".join(lists)]
    primitive[:] = [each for each in primitive if each.tag in ("input", "vcount")]
    for text in lists:
        SubElement(primitive, "p").text = text
    return bool(lists)


def _mended_source(source: Element, name: str, params: str) -> Element:
    """A new one, whose rows have just the columns that are read, with nothing between them."""
    text, accessor = source.findtext("float_array"), source.find("technique_common/accessor")
    if text is None or accessor is None:
        raise ValueError(f"source {quoted(source.get('id', ''))} has no <float_array>, or no <accessor>")
    text = with_decimal_points(text)
    if any(sign in text for sign in "aA#"):
        text = _NOT_FINITE.sub("inf", text)  # it would make NaN zero, which is a wrong place
    stride, offset = int(accessor.get("stride") or len(accessor)), int(accessor.get("offset") or 0)
    columns = [n for n, param in enumerate(accessor[:stride]) if param.get("name")]
    if len(columns) < len(params[:3]):  # an unnamed column is to be skipped, but some exporters name none
        columns = list(range(min(stride, len(params))))
    if len(columns := columns[: len(params)]) < len(params[:3]):
        raise ValueError(f"source {quoted(source.get('id', ''))} has only {stride} numbers to a vertex")
    if offset or stride != len(columns):
        words = text.split()[offset:]
        text = " ".join(map(" ".join, zip(*(words[column::stride] for column in columns), strict=False)))
    mended = Element("source", id=name)
    SubElement(mended, "float_array").text = text
    accessor = SubElement(SubElement(mended, "technique_common"), "accessor")
    accessor.extend(Element("param", name=param) for param in params[: len(columns)])
    return mended


def mended_effect(effect: Element) -> tuple[Element, dict[str, Element]]:
    """A new one with only its numbers; and by what they are for, its textures, of which it reads only some forms."""
    mended, textures = Element("effect"), dict[str, Element]()
    technique = SubElement(profile := SubElement(mended, "profile_COMMON"), "technique")
    params = effect.findall("profile_COMMON/newparam") + effect.findall("profile_COMMON/technique/newparam")
    profile.extend(param for param in params if any(value.tag.startswith("float") for value in param))
    for shading in effect.findall("profile_COMMON/technique/*"):
        if shading.tag in _SHADINGS:
            textures |= {slot.tag: texture for slot in shading for texture in slot.findall("texture")}
            SubElement(technique, shading.tag).extend(
                slot for slot in shading if len(slot) and slot.tag not in textures
            )
    for each in mended.iter():
        each.text = each.text and with_decimal_points(each.text)
    return mended, textures
