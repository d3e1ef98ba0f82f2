"""What a model holds, as lines of plain text. However large the model, they are few and short."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from vsgpy import Camera, IfcElement, Level, Light, Material, Model, Node, Texture, VertexIndexDraw, Visitor
from vsgpy.io.printable import plain, quoted
from vsgpy.scene.material import ALL_SLOTS, Layer

MEASURED = "points", "bounds_min", "bounds_max"  # the facts of a scan that was measured, and not kept

_TREE_LINES, _TREE_DEPTH, _CHILDREN_LISTED, _ITEMS_LISTED, _LONGEST_FACT = 40, 8, 8, 12, 400
_FIELDS_LISTED = 48
_Item = TypeVar("_Item")


class Contents(Visitor):
    """Each once, in the order of the file."""

    def __init__(self, model: Model) -> None:
        self.materials: dict[Material, None] = {}
        self.lights: list[Light] = []
        self.fields: list[str] = []
        self._seen: set[Node] = set()
        self.traverse(model)
        self.textures = dict.fromkeys(
            filter(None, (t for material in self.materials for t in material.textures))
        )

    def visit_node(self, node: Node) -> bool:
        if node in self._seen:
            return False
        self._seen.add(node)
        if isinstance(node, Light):
            self.lights.append(node)
        if isinstance(node, VertexIndexDraw):
            self.fields += (name for name in node.fields if name not in self.fields)
        if material := getattr(node, "material", None):
            self.materials[material] = None
        return True


def sections(model: Model, contents: Contents) -> dict[str, list[str]]:
    """By heading. Those with nothing in them are left out."""
    tree = list(islice(_tree(model, 0), _TREE_LINES + 1))
    tree[_TREE_LINES:] = ["..."] * (len(tree) > _TREE_LINES)
    facts = {name: fact for name, fact in model.facts.items() if fact != [] and name not in MEASURED}
    fields = facts.pop("fields", contents.fields)
    found = {
        "About the file": _listed(list(facts.items()), _fact),
        "Fields": _listed(fields, plain, _FIELDS_LISTED),
        "Tree": [] if "points" in model.facts else tree,
        "Materials": _listed(list(contents.materials), _material),
        "Variants": _listed(model.variants, quoted),
        "Textures": _listed(list(contents.textures), _texture),
        "Animations": _listed(
            list(enumerate(model.animations)),
            lambda pair: f"{pair[0]} {_named(pair[1].name)}: {pair[1].duration:.4g} s",
        ),
        "Cameras": _listed(
            list(enumerate(model.cameras.items())), lambda pair: f"{pair[0]} {_camera(*pair[1])}"
        ),
        "Lights": _listed(contents.lights, _light),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _listed(items: Sequence[_Item], describe: Callable[[_Item], str], most: int = _ITEMS_LISTED) -> list[str]:
    lines = [describe(item) for item in items[:most]]
    return lines if len(lines) == len(items) else [*lines, f"... and {len(items) - len(lines):,} more"]


def _tree(node: Node, depth: int) -> Iterator[str]:
    yield "  " * depth + _node(node)
    shown = node.children[: _CHILDREN_LISTED if depth < _TREE_DEPTH else 0]
    for child in shown:
        yield from _tree(child, depth + 1)
    if hidden := len(node.children) - len(shown):
        yield "  " * (depth + 1) + f"... and {hidden:,} more"


def _node(node: Node) -> str:
    label = type(node).__name__ + (f" {quoted(node.name)}" if node.name else "")
    if isinstance(node, IfcElement):
        return f"{node.ifc_class} {quoted(node.name)}: {node.guid}"
    if isinstance(node, Level) and node.source is not None:
        return f"{label}: paged"
    if not isinstance(node, VertexIndexDraw):
        return label
    details = [f"{node.primitive_count:,} {node.topology}"]
    if node.instances is not None:
        details.append(f"{len(node.instances):,} instances")
    if node.deformation is not None:
        details.append("deformed")
    if node.material is not None and node.material.name:
        details.append(f"material {quoted(node.material.name)}")
    return f"{label}: {', '.join(details)}"


def _material(material: Material) -> str:
    details = [_hex(material.color)]
    details.append(
        "unlit" if material.unlit else f"metallic {material.metallic:.2g}, roughness {material.roughness:.2g}"
    )
    details += _layers(material)
    details += ["blended"] * material.blends + ["masked"] * (material.alpha_mode == "mask")
    details += ["double-sided"] * material.double_sided
    details += [
        slot.replace("_", " ") for slot, texture in zip(ALL_SLOTS, material.textures, strict=False) if texture
    ]
    return f"{_named(material.name)}: {', '.join(details)}"


def _layers(material: Material) -> list[str]:
    details = {
        Layer.SPECULAR: _specular(material),
        Layer.CLEARCOAT: f"clearcoat {material.clearcoat:.2g}",
        Layer.SHEEN: f"sheen {_hex(material.sheen_color)}",
        Layer.TRANSMISSION: f"transmission {material.transmission:.2g}",
        Layer.VOLUME: f"volume {material.thickness:.3g} thick",
        Layer.IRIDESCENCE: f"iridescence {material.iridescence:.2g}",
        Layer.ANISOTROPY: f"anisotropy {material.anisotropy_strength:.2g}",
        Layer.SHADOW_CATCHER: "shadow catcher",
    }
    return [details[layer] for layer in material.layers]


def _specular(material: Material) -> str:
    tint = material.specular_color[:3]
    kind = f"ior {material.ior:.3g}" if material.ior else "specular-glossiness"
    strength = f"{kind}, specular {material.specular:.2g}"
    return strength if tint == (1, 1, 1) else f"{strength} x ({', '.join(f'{each:.2g}' for each in tint)})"


def _texture(texture: Texture) -> str:
    width, height = texture.size
    return f"{_named(texture.name)}: {width}x{height}{', with alpha' if texture.has_transparency else ''}"


def _camera(name: str, camera: Camera) -> str:
    if camera.height is not None:
        return f"{_named(name)}: orthographic, {camera.height:.4g} high"
    return f"{_named(name)}: perspective" + (f", {camera.fov_y:.4g} degrees" if camera.fov_y else "")


def _light(light: Light) -> str:
    return f"{_node(light)}: {_hex(light.color)}, intensity {light.intensity:.4g}"


def _fact(fact: tuple[str, Any]) -> str:
    name, value = fact
    parts = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, dict):
        parts = [f"{key} {each}" for key, each in value.items()]
    text = ", ".join(part if isinstance(part, str) else json.dumps(part) for part in parts)
    return plain(f"{name.replace('_', ' ')}: {text[:_LONGEST_FACT]}{'...' * (len(text) > _LONGEST_FACT)}")


def _named(name: str) -> str:
    return quoted(name) if name else "unnamed"


def _hex(color: Sequence[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in color[: 3 if color[3] == 1 else 4]).hex()
