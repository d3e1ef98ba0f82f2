"""The warning for materials whose factors are negative. Their readers clamp them."""

import math
from collections.abc import Iterable, Iterator

from vsgpy.io.gltf.entry import Entry

_MAY_BE_NEGATIVE = "anisotropyRotation", "extras"


def warn_of_negative_factors(materials: Iterable[Entry], extensions: set[str]) -> None:
    """Of the materials' extensions, only those that are named count."""
    found = [(each, place) for each in materials for place in _negative_places(each, extensions)]
    if found:
        material, place = found[0]
        others = f", and {len(found) - 1:,} more" * (len(found) > 1)
        cause = f"clamped a factor that is negative: {material.place}.{place}{others}"
        material.source.warn(cause, "Export it again if that matters")


def _negative_places(material: Entry, extensions: set[str]) -> Iterator[str]:
    owners = {"": material, "pbrMetallicRoughness.": material.child("pbrMetallicRoughness")}
    if "extensions" in material:
        for name in material.child("extensions").fields:
            if name in extensions and (extension := material.extension(name)):
                owners[f"extensions.{name}."] = extension
    for prefix, owner in owners.items():
        for key, value in owner.fields.items():
            if key.isalpha() and key not in _MAY_BE_NEGATIVE and _is_negative(value):
                yield prefix + key


def _is_negative(value: object) -> bool:
    """Minus infinity is not, since it is counted with the other numbers that are not finite."""
    numbers = value if isinstance(value, list) else [value]
    return any(isinstance(each, int | float) and -math.inf < each < 0 for each in numbers)
