"""A user's own shaders."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from vsgpy.scene.material import SLOTS
from vsgpy.scene.reflection import interface_of

_LAST_LOCATION = 12  # docs/extending.md lists them


@dataclass(frozen=True)
class Shader:
    """A vertex and a fragment shader in SPIR-V, written against the interface in docs/extending.md."""

    vertex: bytes = field(repr=False)
    fragment: bytes = field(repr=False)
    input_locations: frozenset[int] = field(init=False, compare=False)
    texture_slots: frozenset[int] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        vertex, fragment = interface_of(self.vertex, "vertex"), interface_of(self.fragment, "fragment")
        locations, bindings = vertex.inputs, {*vertex.bindings, *fragment.bindings}
        if max(locations, default=0) > _LAST_LOCATION:
            raise ValueError(
                f"the vertex shader reads location {max(locations)}; the last is {_LAST_LOCATION}"
            )
        slots = {binding for descriptor_set, binding in bindings if descriptor_set == 1}
        if others := bindings - {(0, 0)} - {(1, slot) for slot in range(len(SLOTS))}:
            descriptor_set, binding = min(others)
            raise ValueError(f"a shader uses set {descriptor_set}, binding {binding}, where nothing is bound")
        object.__setattr__(self, "input_locations", locations)
        object.__setattr__(self, "texture_slots", frozenset(slots))

    @classmethod
    def from_files(cls, vertex: str | PathLike[str], fragment: str | PathLike[str]) -> "Shader":
        """Read a Shader from two compiled SPIR-V files. Raises ValueError if either is not usable."""
        return cls(Path(vertex).read_bytes(), Path(fragment).read_bytes())
