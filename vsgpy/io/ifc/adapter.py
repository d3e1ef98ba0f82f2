"""From an IFC file's products to a tree of elements, in metres. It runs in the library's process."""

import math
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import ifcopenshell
import ifcopenshell.util.element
import ifcopenshell.util.unit
import numpy as np

from vsgpy.io.ifc.bodies import Body, bodies_of
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.scene import IfcElement, Model, Unit
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Z_UP
from vsgpy.scene.units import METRE

_HOLLOW = "IfcSpace", "IfcSpatialZone", "IfcExternalSpatialElement", "IfcVirtualElement"
_CUTTERS = "IfcFeatureElementSubtraction"
_RECORD = re.compile(rb";\s*#\d+\s*=")
_MOST_LOST = 0.01  # of the records
_MAP_CONVERSION = "Eastings", "Northings", "OrthogonalHeight", "XAxisAbscissa", "XAxisOrdinate", "Scale"


def convert(source: Source, data: bytes) -> Model:
    file = _opened(source, data)
    source.progress(0.1)
    products = [each for each in file.by_type("IfcProduct") if not each.is_a(_CUTTERS)]
    solid = [each for each in products if each.Representation and not any(map(each.is_a, _HOLLOW))]
    bodies = bodies_of(source, file, solid)
    if lost := [each for each in solid if each.id() not in bodies and _has_body(each)]:
        if not bodies:
            raise source.error("", f"ifcopenshell can make the shape of none of its {len(lost):,} elements")
        names = ", ".join(f"{quoted(str(each.Name or each.is_a()))} ({each.GlobalId})" for each in lost[:3])
        cause = f"loaded without the shapes of {len(lost):,} of its elements, which cannot be made: {names}"
        source.warn(cause + ", ..." * (len(lost) > 3), "Export it again if they matter")
    tree = _Tree(bodies)
    for each in products:
        if each.id() in bodies or each.is_a("IfcElement") or _is_spatial(each):
            tree.add(each)
    source.claim(PLACEMENT_BYTES * len(tree.nodes), "elements")
    model = tree.model
    model.up, model.unit = Z_UP, METRE
    classes = Counter(tree.nodes[number].ifc_class for number in sorted(bodies))
    model.facts = {"schema": file.schema_identifier, "elements": dict(classes.most_common())} | _facts(file)
    return model


def _opened(source: Source, data: bytes) -> Any:
    """The library goes on after damage, and only logs it."""
    ifcopenshell.get_log()  # which empties it
    try:
        file = ifcopenshell.file.from_string(data.decode("ascii"))
    except ifcopenshell.SchemaError as error:
        schema = quoted(str(error).rpartition(": ")[2])
        raise source.error(
            "", f"the schema {schema} is not supported", "Export it as IFC2X3, IFC4 or IFC4X3"
        ) from None
    errors = re.findall(r"^\[Error\] \[[^]]*\] (.*)", ifcopenshell.get_log(), re.MULTILINE)
    first = f": the first fault is {quoted(errors[0])}" if errors else ""
    written = sum(1 for _ in _RECORD.finditer(data))
    if (lost := written - len(file.wrapped_data.entity_names())) > max(_MOST_LOST * written, 1):
        raise source.error("", f"{lost:,} of its {written:,} records cannot be read{first}")
    if count := max(len(errors), lost):
        source.warn(f"loaded without {count:,} values that are missing or damaged{first}", "Export it again")
    return file


def _has_body(product: Any) -> bool:
    shapes = product.Representation.Representations
    return any(each.RepresentationIdentifier in ("Body", "Facetation") for each in shapes) or not shapes


def _is_spatial(product: Any) -> bool:
    return bool(product.is_a("IfcSpatialStructureElement") or product.is_a("IfcSpatialElement"))


def _facts(file: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {"ignored": ["textures"] * bool(file.by_type("IfcSurfaceTexture"))}
    with suppress(Exception):  # it raises many kinds on a file with no project, or no units
        facts["file_unit"] = Unit.of(metres := ifcopenshell.util.unit.calculate_unit_scale(file)).name
        for conversion in [] if file.schema == "IFC2X3" else file.by_type("IfcMapConversion")[:1]:
            given = {name: getattr(conversion, name) for name in _MAP_CONVERSION}
            map_unit = getattr(conversion.TargetCRS, "MapUnit", None)
            facts["map_conversion"] = {
                "system": plain(str(getattr(conversion.TargetCRS, "Name", ""))),
                **{
                    name: each
                    for name, each in given.items()
                    if isinstance(each, int | float) and math.isfinite(each)
                },
                "file_unit_metres": metres,
                "map_unit_metres": _metres_in(map_unit) if map_unit else metres,
            }
    return facts


def _metres_in(unit: Any) -> float:
    if unit.is_a("IfcConversionBasedUnit"):
        factor = unit.ConversionFactor
        return float(factor.ValueComponent.wrappedValue) * _metres_in(factor.UnitComponent)
    return float(ifcopenshell.util.unit.get_prefix_multiplier(unit.Prefix))


class _Tree:
    """Each element is under what it is a part of, or else under the storey or space that contains it."""

    def __init__(self, bodies: dict[int, Body]) -> None:
        self.model, self.nodes = Model(), dict[int, IfcElement]()
        self._bodies, self._to_local = bodies, dict[int, Array]()

    def add(self, product: Any) -> None:
        path = {}  # from it up to a node that is there already
        while product is not None and product.id() not in self.nodes and product.id() not in path:
            path[product.id()], product = product, _parent_of(product)
        above = product.id() if product is not None and product.id() in self.nodes else 0
        for number, each in reversed(path.items()):
            to_local = self._to_local.get(above, np.eye(4))
            ifc_class, guid = each.is_a(), plain(str(each.GlobalId or ""))
            node = IfcElement(name=plain(str(each.Name or ifc_class)), guid=guid, ifc_class=ifc_class)
            if body := self._bodies.get(number):
                node.matrix, to_local = to_local @ body.matrix, _inverse(body.matrix)
                node.add(body.node)
            self.nodes.get(above, self.model).add(node)
            self.nodes[number], self._to_local[number], above = node, to_local, number


def _parent_of(product: Any) -> Any:
    element = ifcopenshell.util.element
    parent = element.get_aggregate(product) or element.get_parent(product)
    if parent is not None and parent.is_a(_CUTTERS):  # a window is in an opening, which is in a wall
        parent = element.get_parent(parent)
    return parent if parent is not None and parent.is_a("IfcRoot") else None


def _inverse(matrix: Array) -> Array:
    inverse = np.eye(4)
    inverse[:3, :3] = np.linalg.pinv(matrix[:3, :3])
    inverse[:3, 3] = -inverse[:3, :3] @ matrix[:3, 3]
    return inverse
