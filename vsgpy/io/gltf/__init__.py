"""glTF 2.0, as JSON or as GLB."""

from vsgpy.io.gltf.reader import read

__all__ = ["read"]
