"""Whether a fragment shader fits the pass that runs it over the screen."""

from collections.abc import Iterator
from functools import lru_cache

from vsgpy.gpu.types import PUSH_CONSTANT_BYTES, Format, ImageSpec
from vsgpy.scene.reflection import STORAGE_BUFFER, Interface, interface_of

Reads = tuple[tuple[str, ImageSpec | None], ...]  # each name, and what its image is if it is no buffer
Colors = tuple[tuple[str | None, Format | None], ...]  # by location; the format is None if it is not drawn


def check_screen_shader(
    name: str, fragment: bytes, push_constants: bytes, reads: Reads, colors: Colors, blend: bool
) -> None:
    """Raise a TypeError or ValueError that names the pass."""
    for what, given in ("fragment", fragment), ("push_constants", push_constants):
        if not isinstance(given, bytes):
            how = "compile GLSL to SPIR-V with glslc" if what == "fragment" else "struct.pack makes them"
            raise TypeError(f"the pass {name!r}: {what} must be bytes, not {type(given).__name__}; {how}")
    _check(name, fragment, len(push_constants), reads, colors, blend)


@lru_cache(maxsize=256)
def _check(name: str, fragment: bytes, pushed: int, reads: Reads, colors: Colors, blend: bool) -> None:
    try:
        shader = interface_of(fragment, "fragment")
    except ValueError as error:
        raise ValueError(f"the pass {name!r}: {error}") from None
    for fault in (*_in_inputs(shader, pushed, reads), *_in_outputs(shader, colors, blend)):
        raise ValueError(f"the pass {name!r} {fault}")


def _in_inputs(shader: Interface, pushed: int, reads: Reads) -> Iterator[str]:
    if pushed > PUSH_CONSTANT_BYTES or pushed % 4:
        yield f"gives {pushed} bytes of push constants; it takes a multiple of 4, up to {PUSH_CONSTANT_BYTES}"
    if pushed < shader.push_constant_bytes:
        yield f"gives {pushed} bytes of push constants, but its shader declares {shader.push_constant_bytes}"
    if shader.inputs:
        yield f"has a shader with an input at location {min(shader.inputs)}; there is only gl_FragCoord"
    for (group, binding), declared in sorted(shader.bindings.items()):
        if group or binding >= len(reads):
            names = tuple(name for name, _ in reads)
            yield f"has a shader that uses set {group}, binding {binding}, but set 0 has only its reads, {names}"
        elif declared != (wanted := _glsl_type(reads[binding][1])):
            yield f"reads {reads[binding][0]!r}, which takes a {wanted}, but binding {binding} is: {declared}"


def _in_outputs(shader: Interface, colors: Colors, blend: bool) -> Iterator[str]:
    for location, (name, format) in enumerate(colors):
        if format is not None:
            wanted = "uint" if format is Format.R32_UINT else "float"
            if shader.outputs.get(location) != wanted:
                yield f"draws to {name!r}, but its shader has no {wanted} output at location {location}"
            if blend and wanted == "uint":
                yield f"blends onto {name!r}, which holds integers"


def _glsl_type(image: ImageSpec | None) -> str:
    if image is None:
        return STORAGE_BUFFER
    return "u" * (image.format is Format.R32_UINT) + "sampler2D" + "MS" * (image.samples > 1)
