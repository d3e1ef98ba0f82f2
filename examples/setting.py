"""The light, the floor and the picture size that the gallery's examples share."""

import sys

import numpy as np

import vsgpy as vsg


def picture_size():
    """16:9, and 960 pixels wide unless the program's first argument is another width."""
    width = int(sys.argv[1]) if sys.argv[1:] else 960
    return width, width * 9 // 16


def directions():
    """The elevation and the bearing, in degrees, of each texel of a latitude-longitude picture."""
    return np.mgrid[90:-90:128j, -180:180:256j]


def gradient(values, stops, colors):
    """The colours at some values, between those that are given at the stops."""
    return np.stack([np.interp(values, stops, channel) for channel in np.transpose(colors)], axis=-1)


def chequered(squares, light=(0.46, 0.47, 0.5), dark=(0.41, 0.42, 0.45)):
    """A matt material, with so many squares along each side."""
    odd = (np.indices((1024, 1024)) * squares // 1024).sum(axis=0) % 2
    return vsg.Material(texture=vsg.Texture(np.uint8(255 * np.array([light, dark]))[odd]), roughness=0.9)


def softboxes(**options):
    """A photographer's studio. The path of an .hdr file would do in place of the array of radiance."""
    elevation, bearing = directions()
    light = gradient(elevation, [-40, 0, 60], [(0.3, 0.29, 0.28), (0.12, 0.12, 0.14), (0.45, 0.47, 0.52)])
    light[(abs(elevation - 40) < 14) & (abs(bearing - 140) < 20)] = 6, 5.6, 5
    light[(abs(elevation - 22) < 18) & (abs(bearing - 15) < 7)] = 3, 3.4, 4
    light[np.hypot(elevation - 52, bearing - 130) < 2.5] = 330, 315, 285  # the lamp that casts shadows
    return vsg.EnvironmentLight(light, **options)


def daylight(sun_elevation=35, **options):
    """A clear sky with a sun."""
    elevation, bearing = directions()
    colors = [(0.25, 0.23, 0.2), (0.75, 0.76, 0.78), (0.36, 0.52, 0.78), (0.16, 0.3, 0.62)]
    light = gradient(elevation, [-8, 0, 18, 70], colors)
    light[np.hypot(elevation - sun_elevation, bearing) < 2] = 1150, 980, 740
    return vsg.EnvironmentLight(light, **options)
