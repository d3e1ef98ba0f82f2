"""The attributes of URDF's elements. Each function raises ValueError, for `Source.blaming`."""

from xml.etree.ElementTree import Element

import numpy as np

from vsgpy.io.printable import quoted
from vsgpy.io.xml_tree import numbers_in
from vsgpy.scene import rotate, translate
from vsgpy.scene.arrays import Array

_LARGEST = 1e30  # products of a few still fit a float


def text_of(element: Element, attribute: str) -> str:
    if not (text := element.get(attribute, "")).strip():
        raise ValueError(f"<{element.tag}> has no {attribute}")
    return text


def child_of(element: Element, tag: str) -> Element:
    if (child := element.find(tag)) is None:
        raise ValueError(f"<{element.tag}> has no <{tag}>")
    return child


def numbers_of(element: Element | None, attribute: str, *counts: int, default: str | None = None) -> Array:
    """Without a `default`, the attribute must be there."""
    if element is None or (default and not element.get(attribute, "").strip()):
        return numbers_in(default, attribute, *counts)
    text, what = text_of(element, attribute), f"the {attribute} of <{element.tag}>"
    if not (np.abs(numbers := numbers_in(text, what, *counts)) < _LARGEST).all():
        raise ValueError(f"{what} must be finite and under {_LARGEST:g}, not {quoted(text)}")
    return numbers


def origin_of(element: Element) -> Array:
    """The (4, 4) matrix of its <origin>: roll, pitch and yaw about the fixed X, Y and Z, and then the offset."""
    origin = element.find("origin")
    roll, pitch, yaw = np.degrees(numbers_of(origin, "rpy", 3, default="0 0 0"))
    matrix = translate(numbers_of(origin, "xyz", 3, default="0 0 0"))
    for angle, axis in (yaw, (0, 0, 1)), (pitch, (0, 1, 0)), (roll, (1, 0, 0)):
        if angle:
            matrix = matrix @ rotate(angle, axis)
    return matrix
