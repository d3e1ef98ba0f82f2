"""The SPIR-V of the built-in shaders, and the GLSL that users' shaders include.

`scripts/build_shaders.py` writes all that is beside this file, from `shaders/`.
"""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


def shader_include_dir() -> Path:
    """Return the folder that holds `vsgpy.glsl`, for a shader compiler's `-I` option."""
    return _FOLDER


@cache
def spirv(name: str) -> bytes:
    return (_FOLDER / f"{name}.spv").read_bytes()
