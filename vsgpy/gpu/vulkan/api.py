"""The `vulkan` package's raw cffi functions, which are six times quicker than its wrappers."""

import re
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

from vsgpy.errors import DeviceError, OutOfMemoryError
from vsgpy.gpu.choice import no_driver_error
from vsgpy.gpu.vulkan.loader import declarations, open_loader

ffi: Any = declarations()
lib: Any = open_loader(ffi)
NULL = ffi.NULL
WHOLE_SIZE, QUEUE_FAMILY_IGNORED, LOD_CLAMP_NONE = 2**64 - 1, 2**32 - 1, 1000.0

# C pointers do not keep their targets alive, so each struct's are held here for as long as it lives.
_owned: "weakref.WeakKeyDictionary[Any, list[Any]]" = weakref.WeakKeyDictionary()
_OUT_OF_MEMORY = (
    lib.VK_ERROR_OUT_OF_HOST_MEMORY,
    lib.VK_ERROR_OUT_OF_DEVICE_MEMORY,
    lib.VK_ERROR_TOO_MANY_OBJECTS,
)


def struct(name: str, **fields: Any) -> Any:
    """A pointer to a new struct with its sType set. A pointer field takes a list, a string or a pointer."""
    pointer_type, defaults, item_types = _describe(name)
    owned = []
    for field in item_types.keys() & fields.keys():
        value = fields[field]
        if isinstance(value, str):
            value = ffi.new("char[]", value.encode())
        elif isinstance(value, list):
            items = [ffi.new("char[]", item.encode()) if isinstance(item, str) else item for item in value]
            owned.append(items)
            value = array(item_types[field], items)
        owned.append(value)
        fields[field] = value
    pointer = ffi.new(pointer_type, defaults | fields)
    if owned:
        _owned[pointer] = owned
    return pointer


def array(item_type: str, items: list[Any]) -> Any:
    """A C array of plain values, dicts of fields, or copies of structs, which the caller keeps alive."""
    if items and isinstance(items[0], ffi.CData) and ffi.typeof(items[0]).cname == f"{item_type} *":
        items = [item[0] for item in items]
    return ffi.new(f"{item_type}[]", items)


@cache
def _describe(name: str) -> tuple[Any, dict[str, int], dict[str, str]]:
    fields = dict(ffi.typeof(name).fields)
    defaults = {}
    if "sType" in fields:
        words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Z])", "_", name.removeprefix("Vk")).upper()
        defaults["sType"] = getattr(lib, f"VK_STRUCTURE_TYPE_{words}")
    pointers = {key: field.type.item.cname for key, field in fields.items() if field.type.kind == "pointer"}
    # Handles are pointers as well, but they own nothing.
    return (
        ffi.typeof(f"{name}*"),
        defaults,
        {k: v for k, v in pointers.items() if k[0] == "p" and k.lstrip("p")[:1].isupper()},
    )


def check(result: int, doing: str) -> int:
    """Raise for an error code; return any other."""
    if result >= 0:
        return result
    code = ffi.string(ffi.cast("VkResult", result))
    if result in _OUT_OF_MEMORY:
        raise OutOfMemoryError(f"out of memory while {doing} ({code})")
    if result == lib.VK_ERROR_DEVICE_LOST:
        raise DeviceError(f"the device was lost while {doing}; close this renderer and make a new one")
    if result == lib.VK_ERROR_INCOMPATIBLE_DRIVER:
        raise no_driver_error()
    raise DeviceError(f"Vulkan failed while {doing} ({code})")


def create(function: Callable[..., int], parent: Any, info: Any, handle_type: str) -> Any:
    """Call a vkCreate... function and return the handle."""
    handle = ffi.new(f"{handle_type}*")
    check(function(parent, info, NULL, handle), f"creating a {handle_type}")
    return handle[0]


def query(function: Callable[..., int | None], result_type: str, *arguments: Any) -> Any:
    """Call a function that fills one value, and return that value."""
    result = ffi.new(f"{result_type}*")
    check(function(*arguments, result) or 0, f"reading a {result_type}")
    return result[0]


def listing(function: Callable[..., int | None], item_type: str, *arguments: Any) -> Any:
    """Call a function that fills a list. Keep the result for as long as its items are in use."""
    count = ffi.new("uint32_t*")
    check(function(*arguments, count, NULL) or 0, f"listing each {item_type}")
    items = ffi.new(f"{item_type}[]", count[0])
    check(function(*arguments, count, items) or 0, f"listing each {item_type}")
    return items


def text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))
