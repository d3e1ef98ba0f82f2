"""From a 3MF file's build to a graph, in the file's own unit."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.archive import Archive
from vsgpy.io.printable import plain, quoted
from vsgpy.io.repairs import Repairs, finite_rows
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.io.three_mf.meshes import Meshes
from vsgpy.io.three_mf.parts import Part
from vsgpy.io.xml_tree import numbers_in, parse
from vsgpy.scene import Group, MatrixTransform, Model, Node, Unit
from vsgpy.scene.node import Z_UP

_METRES = {
    "micron": 1e-6,
    "millimeter": 1e-3,
    "centimeter": 0.01,
    "inch": 0.0254,
    "foot": 0.3048,
    "meter": 1.0,
}
_DEEPEST = 100  # components within components
_SLICER_NAMES = "Metadata/model_settings.config"  # where Bambu Studio and OrcaSlicer keep them


class _Object(NamedTuple):
    """size: its nodes, counted once for each path"""

    name: str
    nodes: list[Node]
    size: int


def read(source: Source) -> Model:
    archive = Archive(source, source.read(), "3MF")
    graph = _Graph(source, archive)
    part = graph.part(_root_member(source, archive))
    if (unit := part.root.get("unit", "millimeter").strip().lower()) not in _METRES:
        raise source.error("", f"its unit {quoted(unit)} is none of {', '.join(_METRES)}")
    model = Model(graph.build(part))
    model.up, model.unit = Z_UP, Unit.of(_METRES[unit])
    about = {each.get("name"): (each.text or "").strip() for each in part.root.iterfind("metadata")}
    model.facts = {
        name.lower(): plain(about[name]) for name in ("Title", "Designer", "Application") if about.get(name)
    }
    return model


def _root_member(source: Source, archive: Archive) -> str:
    named = ["3D/3dmodel.model"]
    if (member := archive.find("_rels/.rels")) is not None:
        links = parse(source, "Relationships", "3MF", archive.read(member))
        named[:0] = [each.get("Target", "") for each in links if each.get("Type", "").endswith("/3dmodel")]
    if (member := next(filter(None, map(archive.find, named)), None)) is None:
        raise source.error("", "the archive holds no 3D model", "Check its extension")
    return member


class _Graph:
    def __init__(self, source: Source, archive: Archive) -> None:
        self._source, self._archive, self._repairs = source, archive, Repairs()
        self._meshes = Meshes(source, archive, self._repairs)
        self._parts: dict[str, Part] = {}
        self._objects: dict[Element, _Object] = {}
        self._names: dict[str | None, str] = {}
        if (member := archive.find(_SLICER_NAMES)) is not None:
            settings = parse(source, "config", "3MF", archive.read(member))
            for holder in *settings.iter("part"), *settings.iter("object"):
                for each in holder.iterfind("metadata[@key='name']"):
                    self._names[holder.get("id")] = each.get("value", "")

    def part(self, member: str) -> Part:
        if member not in self._parts:
            self._parts[member] = Part(self._source, self._archive, member)
        return self._parts[member]

    def build(self, part: Part) -> list[Node]:
        items = part.root.findall("build/item")
        if not items:  # a library of objects
            used = {each.get("objectid") for each in part.root.iter("component")}
            objects = part.root.iterfind("resources/object")
            items = [
                Element("item", objectid=each.get("id", "")) for each in objects if each.get("id") not in used
            ]
        nodes, size = self._placed(part, items, 0)
        self._source.claim(PLACEMENT_BYTES * size, "objects")
        self._repairs.report(self._source)
        return nodes

    def _placed(self, part: Part, references: list[Element], depth: int) -> tuple[list[Node], int]:
        """For items or components."""
        nodes, size = list[Node](), 0
        for reference in references:
            own, number = part, reference.get("objectid", "").strip()
            if path := reference.get("path"):
                if (member := self._archive.find(path, part.name)) is None:
                    raise self._source.error(
                        "", f"it refers to the part {quoted(path)}, which it does not hold"
                    )
                own = self.part(member)
            if (element := own.resources.get(number)) is None or element.tag != "object":
                raise self._source.error(
                    "", f"it refers to the object {quoted(number)}, which it does not have"
                )
            if element.get("type") == "other" and depth:  # a slicer's modifier, which is not printed
                continue
            shown, matrix = self._object(own, element, depth), np.eye(4)
            if text := reference.get("transform"):
                with self._source.blaming(f"object {quoted(number)}"):
                    matrix[:3] = numbers_in(text, "its transform", 12).reshape(4, 3).T
            if finite_rows(matrix) is None:
                nodes.append(MatrixTransform(matrix, shown.nodes, name=shown.name))
                size += 1 + shown.size
            else:
                self._repairs.count("transform")
        return nodes, size

    def _object(self, part: Part, element: Element, depth: int) -> _Object:
        if element not in self._objects:
            number = element.get("id")
            if depth > _DEEPEST:
                cause = f"it is a component of itself, or components are more than {_DEEPEST} deep"
                raise self._source.error(f"object {quoted(number or '')}", cause)
            name = plain(
                element.get("name")
                or self._names.get(number)
                or element.get("partnumber")
                or f"object {number}"
            )
            nodes, size = self._placed(part, element.findall("components/component"), depth + 1)
            if (mesh := element.find("mesh")) is not None:
                with self._source.blaming(f"object {quoted(number or '')}"):
                    draws = self._meshes.draws(part, element, mesh, name)
                nodes += [Group(draws, name=name)] if len(draws) > 1 else draws
                size += len(draws)
            self._objects[element] = _Object(name, nodes, size)
        return self._objects[element]
