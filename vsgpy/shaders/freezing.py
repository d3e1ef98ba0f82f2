"""Writing the values of specialisation constants into one of our own SPIR-V modules.

SwiftShader keeps the code that such constants switch off. With the large shaders that makes it slow, and it has been
seen to draw rubbish. It does remove what ordinary constants switch off.
"""

from array import array
from collections.abc import Sequence

_TRUE, _FALSE, _CONSTANT, _VARIABLE, _DECORATE, _CONSTRUCT, _LABEL = 41, 42, 43, 59, 71, 80, 248
_SPEC_TRUE, _SPEC_FALSE, _SPEC_CONSTANT, _SPEC_COMPOSITE, _SPEC_OPERATION = range(48, 53)
_SPEC_ID, _HEADER_WORDS = 1, 5


def frozen(code: bytes, constants: Sequence[int]) -> bytes:
    """What is worked out from the constants moves to the start of `main`, so no array may take its size from one."""
    words, values = array("I", code), dict[int, int]()
    kept, moved, start, in_main = words[:_HEADER_WORDS], array("I"), _HEADER_WORDS, False
    while (opcode := words[start] & 0xFFFF) == _VARIABLE or not in_main:
        length = words[start] >> 16
        operands = words[start + 1 : start + length]
        if opcode == _DECORATE and operands[1] == _SPEC_ID:
            values[operands[0]] = constants[operands[2]]
        elif opcode in (_SPEC_TRUE, _SPEC_FALSE):
            kept.extend([length << 16 | (_TRUE if values[operands[1]] else _FALSE), *operands])
        elif opcode == _SPEC_CONSTANT:
            kept.extend([length << 16 | _CONSTANT, *operands[:2], values[operands[1]]])
        elif opcode == _SPEC_COMPOSITE:
            moved.extend([length << 16 | _CONSTRUCT, *operands])
        elif opcode == _SPEC_OPERATION:
            moved.extend([length - 1 << 16 | operands[2], *operands[:2], *operands[3:]])
        else:
            kept += words[start : start + length]
        start, in_main = start + length, in_main or opcode == _LABEL
    return (kept + moved + words[start:]).tobytes()
