"""A user's own shaders, and the little reading of SPIR-V that fitting them to a pipeline takes."""

import struct
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from vsgpy.scene.material import SLOTS

_MAGIC = 0x07230203
_OP_ENTRY_POINT, _OP_VARIABLE, _OP_DECORATE = 15, 59, 71
_LOCATION, _BINDING, _DESCRIPTOR_SET = 30, 33, 34
_INPUT = 1
_EXECUTION_MODELS = {"vertex": 0, "fragment": 4}
_MAIN = struct.unpack("<2I", b"main\0\0\0\0")
_LAST_LOCATION = 12  # docs/extending.md lists them


@dataclass(frozen=True)
class Shader:
    """A vertex and a fragment shader in SPIR-V, written against the interface in docs/extending.md."""

    vertex: bytes = field(repr=False)
    fragment: bytes = field(repr=False)
    input_locations: frozenset[int] = field(init=False, compare=False)
    texture_slots: frozenset[int] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        locations, bindings = _interface(self.vertex, "vertex")
        bindings |= _interface(self.fragment, "fragment")[1]
        if max(locations, default=0) > _LAST_LOCATION:
            raise ValueError(
                f"the vertex shader reads location {max(locations)}; the last is {_LAST_LOCATION}"
            )
        slots = {binding for descriptor_set, binding in bindings if descriptor_set == 1}
        if others := bindings - {(0, 0)} - {(1, slot) for slot in range(len(SLOTS))}:
            descriptor_set, binding = min(others)
            raise ValueError(f"a shader uses set {descriptor_set}, binding {binding}, where nothing is bound")
        object.__setattr__(self, "input_locations", frozenset(locations))
        object.__setattr__(self, "texture_slots", frozenset(slots))

    @classmethod
    def from_files(cls, vertex: str | PathLike[str], fragment: str | PathLike[str]) -> "Shader":
        return cls(Path(vertex).read_bytes(), Path(fragment).read_bytes())


def _interface(code: bytes, stage: str) -> tuple[set[int], set[tuple[int, int]]]:
    """The input locations and the (set, binding) pairs of one stage."""
    if not isinstance(code, bytes) or len(code) % 4 or code[:4] != struct.pack("<I", _MAGIC):
        raise ValueError(f"{stage} must be SPIR-V bytes; compile GLSL with glslc first")
    words = struct.unpack(f"<{len(code) // 4}I", code)
    decorations: dict[int, dict[int, int]] = {_LOCATION: {}, _BINDING: {}, _DESCRIPTOR_SET: {}}
    inputs, has_main, at = set(), False, 5
    while at < len(words):
        length, opcode = divmod(words[at], 0x10000)
        if not 0 < length <= len(words) - at:
            raise ValueError(f"the {stage} SPIR-V is cut short or damaged at byte {at * 4}")
        operands = words[at + 1 : at + length]
        if opcode == _OP_ENTRY_POINT:
            has_main |= operands[:1] == (_EXECUTION_MODELS[stage],) and operands[2:4] == _MAIN
        elif opcode == _OP_VARIABLE and operands[2:3] == (_INPUT,):
            inputs.add(operands[1])
        elif opcode == _OP_DECORATE and len(operands) == 3 and operands[1] in decorations:
            decorations[operands[1]][operands[0]] = operands[2]
        at += length
    if not has_main:
        raise ValueError(f'{stage} is not a {stage} shader with an entry point named "main"')
    locations = {location for target, location in decorations[_LOCATION].items() if target in inputs}
    sets = decorations[_DESCRIPTOR_SET]
    return locations, {(sets.get(target, 0), binding) for target, binding in decorations[_BINDING].items()}
