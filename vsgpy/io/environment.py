"""The light of an environment, from a file or from an array."""

import os

from numpy.typing import ArrayLike

from vsgpy.scene import ImageBasedLight
from vsgpy.scene.node import Y_UP
from vsgpy.scene.panorama import Panorama


class EnvironmentLight(ImageBasedLight):
    """Lights the scene from all round with a panorama. Under a radiance of 1, a white surface is white.

    source: a latitude-longitude picture: the path of a Radiance .hdr, OpenEXR, PNG or JPEG file, an (h, w, 3) array
        of linear radiance, or another light's `panorama`. A file that cannot be used raises LoadError
    intensity: multiplies the radiance
    up: the direction of the picture's top row. With +Y up, its centre column looks along +X, and the columns to the
        right turn towards +Z
    rotation: in degrees, anticlockwise about `up`
    background: show the panorama behind the scene
    shadows: its strongest source of light, such as a sun, casts shadows
    shadow_map_size: as for a DirectionalLight
    name: by default, the file's name
    """

    __slots__ = ()

    def __init__(
        self,
        source: str | os.PathLike[str] | ArrayLike | Panorama,
        intensity: float = 1.0,
        up: ArrayLike = Y_UP,
        rotation: float = 0.0,
        background: bool = False,
        *,
        shadows: bool = False,
        shadow_map_size: int | None = None,
        name: str = "",
    ) -> None:
        if isinstance(source, str | os.PathLike):
            from vsgpy.io.panoramas import read_panorama  # imported on first use, as the readers are

            source = read_panorama(source)
        super().__init__(
            source, intensity, up, rotation, background, shadows=shadows, shadow_map_size=shadow_map_size
        )
        self.name = name or self.panorama.name
