"""From a URDF file's links and joints to a Robot."""

import math
import re
from typing import cast, get_args
from xml.etree.ElementTree import Element

from vsgpy.io.loader import xacro_refusal
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.io.urdf.values import child_of, numbers_of, origin_of, text_of
from vsgpy.io.urdf.visuals import Visuals
from vsgpy.io.xml_tree import numbers_in, parse
from vsgpy.scene import Joint, MatrixTransform, Robot
from vsgpy.scene.arrays import read_only
from vsgpy.scene.joint import ONE_AXIS, JointType
from vsgpy.scene.units import METRE

_SUBSTITUTION = re.compile(r"\$[{(]")
_READ = "link", "joint", "material"
_NAMES_SHOWN, _WARNINGS_SHOWN = 8, 5


def read(source: Source) -> Robot:
    root = parse(source, "robot", "URDF")
    _refuse_xacro(source, root)
    link_elements, joint_elements = _by_name(source, root, "link"), _by_name(source, root, "joint")
    if not link_elements:
        raise source.error("", "it has no links", "Check that it is the robot's whole description")
    links = {name: MatrixTransform(name=plain(name)) for name in link_elements}
    joints, parents = [], dict[str, str]()
    for name, element in joint_elements.items():
        with source.blaming(f"joint {quoted(name)}"):
            parent, child = (_link_named(element, end, links) for end in ("parent", "child"))
            if child in parents:
                above = f"{quoted(parents[child])} and {quoted(parent)}"
                raise ValueError(f"link {quoted(child)} has two parents, {above}, which makes a cycle")
            parents[child] = parent
            joints.append(_joint(name, element, links[child]))
    roots, below = _tree(source, list(links), parents)
    _warn_of_lost_mimics(source, joints)
    with source.blaming(""):
        robot = Robot([], links, joints)  # before the meshes, so that a bad joint is refused at once
    visuals = Visuals(source, root)
    for name, element in link_elements.items():
        for node in visuals.of(name, element):
            links[name].add(node)
    for child in reversed(below):  # from the leaves up, which spares `add` its search for a cycle
        links[parents[child]].add(links[child])
    for name in roots:
        robot.add(links[name])
    _shorten_warnings(source)
    robot.facts = {"robot": root.get("name", ""), "links": len(links), "joints": robot.joint_names}
    robot.facts |= visuals.facts
    robot.unit = METRE
    return robot


def _refuse_xacro(source: Source, root: Element) -> None:
    """What is left in other elements, such as <gazebo>, changes nothing that is drawn."""
    declared = (name for name, uri in root.items() if name.startswith("xmlns:") and uri.endswith("xacro"))
    prefixes = ("xacro:", *(f"{name.removeprefix('xmlns:')}:" for name in declared))
    for element in (each for child in root for each in (child.iter() if child.tag in _READ else [child])):
        if element.tag.startswith(prefixes):
            raise xacro_refusal(source, f"it uses <{element.tag}>, so it")
        if element.tag != "gazebo" and (
            value := next(filter(_SUBSTITUTION.search, element.attrib.values()), "")
        ):
            raise xacro_refusal(source, f"it holds {quoted(value)}, so it")


def _by_name(source: Source, root: Element, tag: str) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    for number, element in enumerate(root.findall(tag), 1):
        with source.blaming(f"{tag} {number}"):
            name = text_of(element, "name")
        if elements.setdefault(name, element) is not element:
            raise source.error("", f"two {tag}s are named {quoted(name)}", "Rename one")
    return elements


def _link_named(joint: Element, end: str, links: dict[str, MatrixTransform]) -> str:
    if (name := text_of(child_of(joint, end), "link")) not in links:
        raise ValueError(f"its {end} is {quoted(name)}, but there is no link of that name")
    return name


def _joint(name: str, element: Element, link: MatrixTransform) -> Joint:
    if (written := text_of(element, "type")) not in get_args(JointType):
        raise ValueError(
            f"the type {quoted(written)} is not supported: URDF has {', '.join(get_args(JointType))}"
        )
    kind, origin = cast(JointType, written), read_only(origin_of(element))
    link.matrix = origin
    if kind not in ONE_AXIS:  # exporters leave anything in the other elements of a fixed joint
        return Joint(name, kind, link, origin)
    limit, mimic = None if kind == "continuous" else element.find("limit"), element.find("mimic")
    lower, upper = -math.inf, math.inf
    if limit is not None and {"lower", "upper"} & limit.attrib.keys():
        lower, upper = (
            numbers_in(limit.get(end) or "0", f"the {end} of <limit>", 1).item() for end in ("lower", "upper")
        )
    return Joint(
        name,
        kind,
        link,
        origin,
        tuple(numbers_of(element.find("axis"), "xyz", 3, default="1 0 0").tolist()),
        lower,
        upper,
        None if mimic is None else text_of(mimic, "joint"),
        numbers_of(mimic, "multiplier", 1, default="1").item(),
        numbers_of(mimic, "offset", 1, default="0").item(),
    )


def _tree(source: Source, links: list[str], parents: dict[str, str]) -> tuple[list[str], list[str]]:
    """The links that have no parent; and the others, each after its parent and its later siblings."""
    children: dict[str, list[str]] = {name: [] for name in links}
    for child, parent in reversed(parents.items()):
        children[parent].append(child)
    roots = [name for name in links if name not in parents]
    order = roots.copy()
    for name in order:
        order += children[name]
    if len(order) < len(links):
        cycle = " > ".join(_shown(_cycle_above(min(set(links) - set(order)), parents)))
        raise source.error("", f"its joints make a cycle of links: {cycle}", "Remove one of those joints")
    if roots[1:]:
        cause = f"no joint connects the links {', '.join(_shown(roots))}, so each lies at the origin"
        source.warn(cause, "Add joints between them")
    return roots, order[len(roots) :]


def _cycle_above(link: str, parents: dict[str, str]) -> list[str]:
    """From parent to child, with the first link again at the end."""
    places: dict[str, int] = {}
    while link not in places:
        places[link], link = len(places), parents[link]
    return [link, *reversed(list(places)[places[link] :])]


def _warn_of_lost_mimics(source: Source, joints: list[Joint]) -> None:
    names = {joint.name for joint in joints}
    if lost := {joint.mimic: None for joint in joints if joint.mimic and joint.mimic not in names}:
        cause = f"the joints that mimic {', '.join(_shown(list(lost)))} stay still: no joint has such a name"
        source.warn(cause, "Correct their <mimic>")


def _shorten_warnings(source: Source) -> None:
    """Each of dozens of meshes may lack the same kind of file."""
    if len(messages := list(source.warnings)) > _WARNINGS_SHOWN + 1:
        transient = [source.warnings.pop(message).transient for message in messages[_WARNINGS_SHOWN:]]
        cause = f"{len(transient)} more warnings are not shown"
        source.warn(cause, "Mend the first ones, or load a mesh by itself", transient=any(transient))


def _shown(names: list[str]) -> list[str]:
    return [*map(quoted, names[:_NAMES_SHOWN]), *(["..."] if names[_NAMES_SHOWN:] else [])]
