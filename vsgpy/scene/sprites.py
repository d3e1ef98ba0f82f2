"""Flat shapes that face the camera."""

from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.setting import RareSetting, one_of


class Sprites(VertexIndexDraw):
    """Unlit triangles that keep their size on the screen. Its `Vertices` must have `tangents`.

    A vertex is drawn at the pixel corner nearest to where its position shows, plus the first two numbers of its
    tangent: so many screen units to the right, and down.

    on_top: it is drawn over everything. Otherwise nearer surfaces hide it
    """

    __slots__ = ()

    on_top = RareSetting(one_of(False, True), False)
