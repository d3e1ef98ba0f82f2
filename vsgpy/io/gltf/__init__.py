"""glTF 2.0, as JSON or as GLB."""

from vsgpy.io.gltf.reader import read, read_bytes

__all__ = ["read", "read_bytes"]
