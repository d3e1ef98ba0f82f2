"""The little reading of SPIR-V that it takes to fit a user's shader to a pipeline."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

_MAGIC = 0x07230203
_MAIN = struct.unpack("<2I", b"main\0\0\0\0")
_EXECUTION_MODELS = {"vertex": 0, "fragment": 4}
_ENTRY_POINT, _CONSTANT, _SPEC_CONSTANT, _VARIABLE, _DECORATE, _MEMBER_DECORATE = 15, 43, 50, 59, 71, 72
_INT, _FLOAT, _VECTOR, _MATRIX, _IMAGE, _SAMPLER, _SAMPLED_IMAGE, _ARRAY, _ANY_ARRAY, _STRUCT = range(21, 31)
_POINTER = 32
_BUFFER_BLOCK, _ROW_MAJOR, _ARRAY_STRIDE, _MATRIX_STRIDE = 3, 4, 6, 7
_LOCATION, _BINDING, _DESCRIPTOR_SET, _OFFSET = 30, 33, 34, 35
_INPUT, _OUTPUT, _PUSH_CONSTANT, _STORAGE_BUFFER = 1, 3, 9, 12
_DIMENSIONS = "1D", "2D", "3D", "Cube", "2DRect", "Buffer", "Subpass"
_MOST_LOCATIONS = 256  # of one array; far more than any device has

STORAGE_BUFFER = "storage buffer"


class Interface(NamedTuple):
    """What one stage declares."""

    inputs: frozenset[int]  # their locations
    outputs: Mapping[int, str]  # by location: "float", "int" or "uint"
    bindings: Mapping[tuple[int, int], str]  # by set and binding: such as "usampler2D", or STORAGE_BUFFER
    push_constant_bytes: int


def interface_of(code: bytes, stage: str) -> Interface:
    """`stage` is "vertex" or "fragment". Code that is not such a shader is a ValueError."""
    if not isinstance(code, bytes) or len(code) % 4 or code[:4] != struct.pack("<I", _MAGIC):
        raise ValueError(f"{stage} must be SPIR-V bytes; compile GLSL with glslc first")
    return _interface(code, stage)


@lru_cache(maxsize=256)
def _interface(code: bytes, stage: str) -> Interface:
    try:
        return _Module(code, stage).interface()
    except (LookupError, RecursionError) as error:
        raise ValueError(f"the {stage} SPIR-V is cut short or damaged") from error


def _instructions(code: bytes, stage: str) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The opcode and operands of each."""
    words, at = struct.unpack(f"<{len(code) // 4}I", code), 5
    while at < len(words):
        length, opcode = divmod(words[at], 0x10000)
        if not 0 < length <= len(words) - at:
            raise ValueError(f"the {stage} SPIR-V is cut short or damaged at byte {at * 4}")
        yield opcode, words[at + 1 : at + length]
        at += length


class _Module:
    def __init__(self, code: bytes, stage: str) -> None:
        self._types: dict[int, tuple[int, ...]] = {}  # the opcode, and then the operands after the id
        self._constants: dict[int, int] = {}
        self._variables: list[tuple[int, ...]] = []
        self._decorations = defaultdict[object, dict[int, int]](dict)  # by id, or by (id, member)
        has_main = False
        for opcode, operands in _instructions(code, stage):
            if opcode == _ENTRY_POINT:
                has_main |= operands[:1] == (_EXECUTION_MODELS[stage],) and operands[2:4] == _MAIN
            elif _INT - 1 <= opcode <= _POINTER:  # from bool on
                self._types[operands[0]] = opcode, *operands[1:]
            elif opcode in (_CONSTANT, _SPEC_CONSTANT):
                self._constants[operands[1]] = operands[2]
            elif opcode == _VARIABLE:
                self._variables.append((operands[0], operands[1], operands[2]))
            elif opcode == _DECORATE:
                self._decorations[operands[0]][operands[1]] = operands[-1]
            elif opcode == _MEMBER_DECORATE:
                self._decorations[operands[:2]][operands[2]] = operands[-1]
        if not has_main:
            raise ValueError(f'{stage} is not a {stage} shader with an entry point named "main"')

    def interface(self) -> Interface:
        inputs, outputs, bindings, pushed = set[int](), dict[int, str](), {}, 0
        for pointer, variable, storage in self._variables:
            decorations, kind = self._decorations[variable], self._types[pointer][2]
            if _BINDING in decorations:
                place = decorations.get(_DESCRIPTOR_SET, 0), decorations[_BINDING]
                bindings[place] = STORAGE_BUFFER if storage == _STORAGE_BUFFER else self._resource(kind)
            elif storage == _PUSH_CONSTANT:
                pushed = max(pushed, self._size(kind, {}))
            elif storage == _INPUT and _LOCATION in decorations:
                inputs.add(decorations[_LOCATION])
            elif storage == _OUTPUT and _LOCATION in decorations:
                first, count = decorations[_LOCATION], min(self._length(kind), _MOST_LOCATIONS)
                outputs |= dict.fromkeys(range(first, first + count), self._scalar(kind))
        return Interface(frozenset(inputs), outputs, bindings, pushed)

    def _length(self, kind: int) -> int:
        """Of an array. It is 1 for anything else, and for a length that is worked out only later."""
        opcode, *operands = self._types[kind]
        return self._constants.get(operands[1], 1) if opcode == _ARRAY else 1

    def _scalar(self, kind: int) -> str:
        opcode, *operands = self._types[kind]
        if opcode in (_VECTOR, _MATRIX, _ARRAY):
            return self._scalar(operands[0])
        return ("uint", "int")[operands[1]] if opcode == _INT else "float"

    def _resource(self, kind: int) -> str:
        opcode, *operands = self._types.get(kind, (0,))
        if opcode == _SAMPLED_IMAGE:
            texel, dimensions, depth, layered, multisampled = (
                self._types[operands[0]][i] for i in range(1, 6)
            )
            prefix = {"float": "", "int": "i", "uint": "u"}[self._scalar(texel)]
            suffix = "MS" * multisampled + "Array" * layered + "Shadow" * (depth == 1)
            return f"{prefix}sampler{_DIMENSIONS[dimensions]}{suffix}"
        if opcode == _STRUCT:
            return STORAGE_BUFFER if _BUFFER_BLOCK in self._decorations[kind] else "uniform block"
        names = {_IMAGE: "image with no sampler", _SAMPLER: "sampler", _ARRAY: "array", _ANY_ARRAY: "array"}
        return names.get(opcode, "resource")

    def _size(self, kind: int, member: Mapping[int, int]) -> int:
        """In bytes, to the end of its last value. `member` has its decorations as a member of a struct."""
        opcode, *operands = self._types.get(kind, (_POINTER,))
        if opcode == _STRUCT:
            members = [(each, self._decorations[kind, index]) for index, each in enumerate(operands)]
            return max((its[_OFFSET] + self._size(each, its) for each, its in members), default=0)
        if opcode == _ARRAY:
            stride = self._decorations[kind][_ARRAY_STRIDE]
            return stride * (self._length(kind) - 1) + self._size(operands[0], member)
        if opcode == _MATRIX:
            column, columns = self._types[operands[0]], operands[1]
            count, length = (column[2], columns) if _ROW_MAJOR in member else (columns, column[2])
            return member[_MATRIX_STRIDE] * (count - 1) + length * self._size(column[1], member)
        if opcode == _VECTOR:
            return operands[1] * self._size(operands[0], member)
        return 8 if opcode == _POINTER else operands[0] // 8
