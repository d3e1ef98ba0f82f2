"""IFC building models, plain or zipped, through IfcOpenShell."""

from vsgpy.io.archive import Archive, is_zip
from vsgpy.io.exchange import whole_text
from vsgpy.io.native import Library
from vsgpy.io.source import Source
from vsgpy.scene import Model

__all__ = ["read"]

IFC_OPEN_SHELL = Library("ifcopenshell", "ifc", "vsgpy.io.ifc.adapter", seconds_for_a_megabyte=60)


def read(source: Source) -> Model:
    IFC_OPEN_SHELL.require(source)
    if is_zip(data := source.read(unpack=True)):
        archive = Archive(source, data, "zipped IFC")
        if len(names := archive.ending_in(".ifc") or archive.ending_in(".ifcxml")) != 1:
            raise source.error(
                "", f"it holds {len(names)} IFC files, not one", "Unpack it, and open what it holds"
            )
        data = archive.read(names[0])
    model: Model = IFC_OPEN_SHELL.convert(source, whole_text(source, data, "IFC"))
    return model
