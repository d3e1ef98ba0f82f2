"""What a robot's links show."""

from xml.etree.ElementTree import Element

from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import PLACEMENT_BYTES, Source
from vsgpy.io.urdf.files import Files
from vsgpy.io.urdf.materials import Materials
from vsgpy.io.urdf.meshes import Meshes
from vsgpy.io.urdf.shapes import SHAPES
from vsgpy.io.urdf.values import numbers_of, origin_of, text_of
from vsgpy.scene import MatrixTransform, Node, StateGroup, scale


class Visuals:
    """Making it finds every mesh, so that a missing one is refused before any is read."""

    def __init__(self, source: Source, root: Element) -> None:
        self._source, self._files, self._meshes = source, Files(source), Meshes(source)
        self._materials = Materials(source, self._files, root)
        places: dict[str, str] = {}
        for link in root.findall("link"):
            with source.blaming(place := _place(link.get("name", ""))):
                for mesh in link.findall("visual/geometry/mesh"):
                    places.setdefault(text_of(mesh, "filename").strip(), place)
        self._files.find_meshes(places)
        self._shares = {name: (n / len(places), (n + 1) / len(places)) for n, name in enumerate(places)}

    @property
    def facts(self) -> dict[str, object]:
        return {"undefined_materials": list(self._materials.undefined)}

    def of(self, name: str, link: Element) -> list[Node]:
        """A MatrixTransform for each visual."""
        pairs = [
            (visual, shape) for visual in link.findall("visual") for shape in visual.findall("geometry/*")
        ]
        nodes = (self._visual(visual, shape, _place(name)) for visual, shape in pairs)
        return [node for node in nodes if node is not None]

    def _visual(self, visual: Element, shape: Element, place: str) -> Node | None:
        definition, name = self._materials.definition(visual), plain(visual.get("name", ""))
        with self._source.blaming(place):
            matrix = origin_of(visual)
            if shape.tag == "mesh":
                factors = numbers_of(shape, "scale", 1, 3, default="1")
                matrix = matrix @ scale(factors.repeat(3 // len(factors)))
            draw = SHAPES[shape.tag](shape) if shape.tag in SHAPES else None
        if draw is not None:
            self._source.claim(draw.vertices.packed.nbytes + draw.packed_indices.nbytes, place)
            draw.material = self._materials.material(definition, has_uvs=True)
            return MatrixTransform(matrix, [draw], name=name)
        if shape.tag == "mesh":
            return MatrixTransform(matrix, [self._mesh(shape, definition, place)], name=name)
        cause = f"loaded without the geometry {quoted(shape.tag)}, which is not supported"
        self._source.warn(cause, f"Use a mesh, or one of {', '.join(SHAPES)}")
        return None

    def _mesh(self, shape: Element, definition: Element | None, place: str) -> Node:
        name = text_of(shape, "filename").strip()
        mesh = self._meshes.get(self._files.mesh(name), definition is not None, place, self._shares[name])
        self._source.claim(mesh.size * PLACEMENT_BYTES, place)
        if not mesh.bare:
            return mesh.node
        has_uvs = all(draw.uvs is not None for draw in mesh.bare)
        return StateGroup([mesh.node], material=self._materials.material(definition, has_uvs))


def _place(link: str) -> str:
    return f"link {quoted(link)}"
