"""The light of an environment, from a file or from an array."""

from vsgpy.scene import ImageBasedLight


class EnvironmentLight(ImageBasedLight):
    """Light from all round. Under a radiance of 1, a white surface is white.

    source: a latitude-longitude picture, as an (h, w, 3) array of linear radiance, or as another light's `panorama`
    up: where its top row is. With +Y up, its centre column looks along +X, and those to the right turn towards +Z
    rotation: in degrees, anticlockwise about `up`
    background: show it behind the scene
    shadows: its strongest source, such as a sun, casts them
    """

    __slots__ = ()
