"""From a COLLADA file's scene to a graph, in metres."""

from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.collada.document import Document, place_of
from vsgpy.io.collada.draws import Draws, Instance
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs, finite_rows
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.io.xml_tree import numbers_in
from vsgpy.scene import MatrixTransform, Model, Node, rotate, scale, translate
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Y_UP, Z_UP
from vsgpy.scene.pose import pose_towards
from vsgpy.scene.units import METRE

_UP_AXES = {"X_UP": (1.0, 0.0, 0.0), "Y_UP": Y_UP, "Z_UP": Z_UP}
_IGNORED = {"animations": "animation", "cameras": "camera", "lights": "light"}
_TRANSFORMS = {"matrix": 16, "translate": 3, "scale": 3, "rotate": 4, "lookat": 9, "skew": 7}


def read(source: Source) -> Model:
    document = Document(source)
    root, nodes = document.root, _Graph(document).nodes()
    if (metres := _metres(source, root)) != 1:
        nodes = [MatrixTransform(scale(metres), nodes)]
    model = Model(nodes)
    model.unit = METRE
    model.up = _UP_AXES.get(root.findtext("asset/up_axis", "").strip().upper(), Y_UP)
    model.facts["ignored"] = [name for name, tag in _IGNORED.items() if root.find(f"*/{tag}") is not None]
    return model


def _metres(source: Source, root: Element) -> float:
    if (element := root.find("asset/unit[@meter]")) is None:
        return 1.0
    with source.blaming("unit"):
        if not 0 < (metres := float(numbers_in(element.get("meter"), "meter", 1)[0])) < 1e30:
            raise ValueError(f"meter must be a positive number, not {metres}")
    return metres


class _Graph:
    def __init__(self, document: Document) -> None:
        self._document, self._source = document, document.source
        self._draws, self._repairs = Draws(document), Repairs()
        self._built: dict[Element, Node | None] = {}
        self._sizes: dict[Element, int] = {}  # of each subgraph, with a node counted for every path to it
        self._skins: list[Node] = []

    def nodes(self) -> list[Node]:
        root = self._document.root
        if (chosen := root.find("scene/instance_visual_scene")) is not None:
            scene: Element | None = self._document.require("visual_scene", chosen.get("url"))
        else:
            scene = root.find("library_visual_scenes/visual_scene")
        if scene is None:  # a library of geometry
            geometries = root.findall("library_geometries/geometry")
            nodes: list[Node] = [draw for each in geometries for draw in self._draws.of((Instance(each),))]
        else:
            self._build(scene)
            nodes = [node for each in self._below(scene) if (node := self._built[each])] + self._skins
        self._draws.finish()
        self._repairs.report(self._source)
        return nodes

    def _build(self, scene: Element) -> None:
        """Children first, and without recursion."""
        path, total = {scene: iter(self._below(scene))}, sum(1 for _ in self._document.root.iter("node"))
        while True:
            element = next(reversed(path))
            if (child := next(path[element], None)) is None:
                path.popitem()
                if not path:
                    break
                self._built[element] = self._node(element)
                self._source.progress(0.2 + 0.8 * len(self._built) / total)
            elif child in path:
                raise self._source.error(place_of(child), "it is instanced under itself, which makes a cycle")
            elif child not in self._built:
                path[child] = iter(self._below(child))
        self._source.claim(PLACEMENT_BYTES * sum(map(self._sizes.__getitem__, self._below(scene))), "nodes")

    def _below(self, element: Element) -> list[Element]:
        return [
            each if each.tag == "node" else self._document.require("node", each.get("url"))
            for each in element
            if each.tag in ("node", "instance_node")
        ]

    def _node(self, element: Element) -> Node | None:
        instances = tuple(
            Instance.of(self._document.require("geometry", each.get("url")), each)
            for each in element.findall("instance_geometry")
        )
        children: list[Node] = [*self._draws.of(instances)]
        name, below = plain(element.get("name") or element.get("id", "")), self._below(element)
        for each in element.findall("instance_controller"):
            children += self._controlled(each, name)
        self._sizes[element] = 1 + len(children) + sum(map(self._sizes.__getitem__, below))
        children += filter(None, map(self._built.get, below))
        with self._source.blaming(place_of(element)):
            matrix = np.eye(4)
            for each in element:
                if each.tag in _TRANSFORMS:
                    matrix = matrix @ _transform(
                        each.tag, numbers_in(each.text, f"<{each.tag}>", _TRANSFORMS[each.tag])
                    )
            return self._placed(matrix, children, name)

    def _controlled(self, instance: Element, name: str) -> list[Node]:
        """A morph is its base mesh. A skin is in its bind pose, where its joints place it and not its node."""
        controller, skin, seen = self._document.require("controller", instance.get("url")), None, set()
        while controller not in seen:
            seen.add(controller)
            skin = controller.find("skin") if skin is None else skin
            url = next((each.get("source") for each in controller if each.tag in ("skin", "morph")), None)
            if (
                self._document.get("geometry", url) is None
                and (inner := self._document.get("controller", url)) is not None
            ):
                controller = inner
        draws: list[Node] = [
            *self._draws.of((Instance.of(self._document.require("geometry", url), instance),))
        ]
        if skin is None:
            return draws
        with self._source.blaming(place_of(controller)):
            text = skin.findtext("bind_shape_matrix")
            matrix = numbers_in(text, "<bind_shape_matrix>", 16).reshape(4, 4) if text else np.eye(4)
            self._skins += filter(None, [self._placed(matrix, draws, name)])
        return []

    def _placed(self, matrix: Array, children: list[Node], name: str) -> Node | None:
        if finite_rows(matrix) is None:
            return MatrixTransform(matrix, children, name=name)
        self._repairs.count("transform", bool(children))
        return None


def _transform(kind: str, numbers: Array) -> Array:
    if not np.isfinite(numbers).all():
        return np.full((4, 4), np.nan)
    if kind == "matrix":
        return numbers.reshape(4, 4)
    if kind == "rotate":
        return rotate(numbers[3], numbers[:3]) if numbers[:3].any() else np.eye(4)
    if kind in ("translate", "scale"):
        return translate(numbers) if kind == "translate" else scale(numbers)
    if kind == "skew":
        if numbers[0]:
            raise ValueError("<skew> is not supported: bake the transforms into matrices")
        return np.eye(4)
    eye, target, up = numbers.reshape(3, 3)
    matrix = translate(eye)
    try:
        matrix[:3, :3] = pose_towards(eye, target, up)[1].T
    except ValueError:  # it faces nowhere, and is left out as any transform that is not finite is
        matrix[:3, :3] = np.nan
    return matrix
