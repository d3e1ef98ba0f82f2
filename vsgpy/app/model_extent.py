"""The box that cameras placed round a model must frame."""

from vsgpy.app.renderer import Renderer
from vsgpy.scene import Model, summarize
from vsgpy.scene.arrays import Array


def extent_of(model: Model, renderer: Renderer) -> Array | None:
    """Tight for a mesh. A survey's is not known until the renderer has paged in its index."""
    return summarize(model).extent if model.georeference is None else renderer.extent(model)
