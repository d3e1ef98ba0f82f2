"""Writing glTF and GLB."""

from vsgpy.io.export.gltf.writer import write

__all__ = ["write"]
