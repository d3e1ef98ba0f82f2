"""What vsgpy keeps in the `extras` of the files that it saves. Other programs show those files rightly without it."""

from typing import Any

from vsgpy.io.gltf.entry import Entry

AMBIENT_LIGHTS = "ambientLights"  # of a scene whose lights already suit the default exposure
FIELDS = "fields"  # of a primitive
GEOREFERENCE = "georeference"  # of a scene
IFC = "ifc"  # of a node that is an IfcElement
INSTANCES = "instances"  # of a node whose children are the instances of one draw

_KEY, _VERSION = "vsgpy", 1


def own_extras(values: dict[str, Any]) -> dict[str, Any]:
    """The value of an object's `extras`."""
    return {_KEY: {"version": _VERSION, **values}}


def extras_with(entry: Entry, key: str) -> Entry | None:
    """What `own_extras` gave the entry, if that has the key. Anyone's `extras` may hold anything."""
    extras = entry.fields.get("extras")
    own = extras.get(_KEY) if isinstance(extras, dict) else None
    if isinstance(own, dict) and own.get("version") == _VERSION and key in own:
        return entry.child("extras").child(_KEY)
    return None
