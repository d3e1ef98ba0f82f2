"""What a person takes for a part of a scene, and calls it. Paths here start at the window's root."""

from itertools import groupby, pairwise

from vsgpy.scene import LOD, Group, Hit, IfcElement, Node, PagedLOD, Part, VertexIndexDraw


def part_for(hit: Hit, root: Node) -> Part | None:
    """What a click on it means. None for paged data, whose tiles come and go."""
    path = list(hit.path[hit.path.index(root) :])
    if any(isinstance(node, PagedLOD) for node in path):
        return None
    if lods := [place for place, node in enumerate(path) if isinstance(node, LOD)]:
        del path[lods[0] + 1 :]  # its levels are all the same thing
    elif _instance_count(path[-1]) > 1:
        return Part(path, hit.instance)
    elif len(path) > 2 and _is_one_mesh(path[-2]):
        path.pop()
    return _named(path)


def parent_of(part: Part) -> Part:
    """A file, or the whole of the caller's scene, is its own parent."""
    if part.instance is None and len(part.path) <= 2:
        return part
    return _named(list(part.path[: -1 if part.instance is None else None]))


def is_everything(part: Part) -> bool:
    if part.instance is not None:
        return False
    for parent, child in pairwise(part.path):
        waiting, seen = list(parent.children), {child}
        while waiting:
            if (node := waiting.pop()) not in seen:
                if isinstance(node, VertexIndexDraw | PagedLOD):
                    return False
                seen.add(node)
                waiting += node.children
    return True


def is_in_scene(part: Part) -> bool:
    is_linked = all(
        isinstance(parent, Group) and parent.count(child) for parent, child in pairwise(part.path)
    )
    return is_linked and (part.instance is None or part.instance < _instance_count(part.node))


def name_of(part: Part) -> str:
    """A node with no name goes by the nearest one above it that has one."""
    name = next((str(node.name) for node in reversed(part.path) if node.name), type(part.node).__name__)
    return name if part.instance is None else f"{name}, instance {part.instance}"


def path_of(part: Part) -> str:
    return " / ".join(name for name, _ in groupby(str(node.name) for node in part.path if node.name))


def identity_of(part: Part) -> str:
    """The class and the GUID of the IFC element that it is, or is in; else nothing."""
    elements = (node for node in reversed(part.path) if isinstance(node, IfcElement))
    return next((f"{each.ifc_class} {each.guid}".strip() for each in elements), "")


def _named(path: list[Node]) -> Part:
    """Or the nearest node above it that has a name, and holds nothing else."""
    end = len(path)
    while end > 2 and not path[end - 1].name and len(path[end - 2].children) == 1:
        end -= 1
    return Part(path[:end])


def _is_one_mesh(node: Node) -> bool:
    """A file's mesh with several materials is a group of draws that all have its name.

    An OBJ's object with one material is a group with one draw, which has the material's name.
    """
    draws = node.children
    return bool(node.name) and all(
        isinstance(each, VertexIndexDraw)
        and (each.name == node.name or (len(draws) == 1 and _has_materials_name(each)))
        for each in draws
    )


def _has_materials_name(draw: VertexIndexDraw) -> bool:
    return bool(draw.name) and draw.material is not None and draw.name == draw.material.name


def _instance_count(node: Node) -> int:
    return len(node.instances) if isinstance(node, VertexIndexDraw) and node.instances is not None else 0
