"""The checks' geometry: flat cards, and what rays see of them.

It shares no arithmetic with the renderer, not even a camera's. Places in a picture are (n, 2) arrays of x and y in
pixels from its top-left corner, so the centre of the first pixel is (0.5, 0.5).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import vsgpy as vsg
from vsgpy.gpu.types import Array

SIZE = WIDTH, HEIGHT = 91, 63  # odd, so that no row is a multiple of anything that a driver likes
UVS = np.array([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])


def dot(one: Array, other: ArrayLike) -> Array:
    """Along the last axis, which is kept."""
    return np.asarray((one * np.asarray(other)).sum(axis=-1, keepdims=True))


def normalized(vectors: ArrayLike) -> Array:
    array = np.asarray(vectors, float)
    return np.asarray(array / np.sqrt(dot(array, array)))


def pixel_centers(size: tuple[int, int] = SIZE) -> Array:
    """Row by row."""
    return np.indices(size[::-1])[::-1].reshape(2, -1).T + 0.5


class Rays(NamedTuple):
    """(n, 3) each. A camera's directions reach one unit along its axis, so a distance along them is a depth."""

    origins: Array
    directions: Array


class Eye(NamedTuple):
    """A camera that looks at the origin, with +Y up. Its picture is `span` high at a depth of 1, or at any depth."""

    position: tuple[float, float, float]
    span: float = 0.6
    is_orthographic: bool = False

    @property
    def axes(self) -> Array:
        """Rows: right, down and forward."""
        forward = -normalized(self.position)
        right = normalized(np.cross(forward, (0, 1, 0)))
        return np.array([right, np.cross(forward, right), forward])

    def camera(self, origin: ArrayLike = (0, 0, 0)) -> vsg.Camera:
        """For a scene whose origin has been moved there."""
        position = np.add(origin, self.position)
        if self.is_orthographic:
            return vsg.Camera.orthographic(position, origin, (0, 1, 0), self.span)
        return vsg.Camera.look_at(position, origin, fov_y=np.degrees(2 * np.arctan(self.span / 2)))

    def rays(self, places: Array, size: tuple[int, int] = SIZE) -> Rays:
        axes = self.axes
        aside = (places - np.divide(size, 2)) * (self.span / size[1]) @ axes[:2]
        if self.is_orthographic:
            return Rays(self.position + aside, np.broadcast_to(axes[2], aside.shape))
        return Rays(np.broadcast_to(self.position, aside.shape), axes[2] + aside)


ASKEW = Eye((0.7, 0.9, 4))
FLAT = Eye((0, 0, 100), HEIGHT, is_orthographic=True)  # a unit is a pixel


def under(places: ArrayLike) -> Array:
    """The points of the plane z = 0 that FLAT sees at those places."""
    return FLAT.rays(np.asarray(places, float)).origins * (1, 1, 0)


class Card(NamedTuple):
    """A parallelogram. `right` and `up` reach from its centre to its edges, as seen from its front."""

    center: ArrayLike
    right: ArrayLike
    up: ArrayLike
    color: Sequence[float] = (1, 1, 1)
    metallic: float = 0.0
    roughness: float = 0.5

    @property
    def normal(self) -> Array:
        return normalized(np.cross(np.asarray(self.right), np.asarray(self.up)))

    @property
    def corners(self) -> Array:
        return self.points_at(UVS)

    def points_at(self, uvs: Array) -> Array:
        return np.asarray(np.asarray(self.center) + (2 * uvs - 1) * (1, -1) @ np.array([self.right, self.up]))

    def moved(self, matrix: Array) -> "Card":
        center, right, up = np.array(self[:3]) @ matrix[:3, :3].T
        return self._replace(center=center + matrix[:3, 3], right=right, up=up)

    def lit(self, **settings: Any) -> vsg.VertexIndexDraw:
        """settings: of its material"""
        material = vsg.Material(self.color, metallic=self.metallic, roughness=self.roughness, **settings)
        return vsg.VertexIndexDraw(self.corners, TRIANGLES, [self.normal] * 4, UVS, material=material)

    def unlit(self, **settings: Any) -> vsg.VertexIndexDraw:
        return self.lit(unlit=True, **settings)

    def meet(self, rays: Rays) -> tuple[Array, Array]:
        """How far along each ray its front is, or inf; and the uv of its plane there."""
        normal, offsets = self.normal, rays.origins - np.asarray(self.center)
        approach = np.minimum(rays.directions @ normal, -1e-12)
        distances = -(offsets @ normal) / approach
        inside = (offsets + distances[:, None] * rays.directions) @ np.linalg.pinv(np.array(self[1:3]))
        is_met = (np.abs(inside) <= 1).all(axis=1) & (distances > 0)
        return np.where(is_met, distances, np.inf), (inside * (1, -1) + 1) / 2


def facing(
    x: float, y: float, z: float, width: float, height: float, color: Sequence[float] = (1, 1, 1)
) -> Card:
    """A card that faces +Z."""
    return Card((x, y, z), (width / 2, 0, 0), (0, height / 2, 0), color)


class Hits(NamedTuple):
    """`nearest` is the number of the card that each ray meets. Where it meets none, that is -1 and `depth` is 0."""

    cards: Sequence[Card]
    rays: Rays
    nearest: Array
    depth: Array
    uv: Array

    @property
    def points(self) -> Array:
        return np.asarray(self.rays.origins + self.depth[:, None] * self.rays.directions)

    @property
    def normals(self) -> Array:
        return self.take([card.normal for card in self.cards])

    def take(self, values: ArrayLike, otherwise: ArrayLike = 0) -> Array:
        """(n, channels), from a value for each card."""
        rows = np.asarray(values, float).reshape(len(self.cards), -1)
        return np.asarray(np.vstack([rows, np.broadcast_to(otherwise, rows[0].shape)])[self.nearest])


def trace(cards: Sequence[Card], rays: Rays) -> Hits:
    distances, uvs = map(np.array, zip(*(card.meet(rays) for card in cards), strict=True))
    nearest = distances.argmin(axis=0), np.arange(distances.shape[1])
    is_met = np.isfinite(distances[nearest])
    return Hits(
        cards, rays, np.where(is_met, nearest[0], -1), np.where(is_met, distances[nearest], 0), uvs[nearest]
    )


# Two cut through each other and through the third. The last has its back to the eye.
CROSSING = (
    Card((-0.5, 0.1, 0), (0.7, 0.1, 0.5), (-0.1, 0.6, 0.1), (0.9, 0.35, 0.3)),
    Card((0.3, -0.1, 0.1), (0.9, -0.2, -0.6), (0.1, 0.5, -0.2), (0.3, 0.75, 0.4)),
    Card((0.1, 0.3, -0.3), (1.3, 0.1, 0), (0, 0.7, -0.1), (0.35, 0.45, 0.95)),
    Card((0.2, 0.2, 1), (-0.5, 0, 0), (0, 0.4, 0), (1, 1, 0.3)),
)
