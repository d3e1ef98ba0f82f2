"""Matrices from a translation, a rotation and a scale, and back."""

import numpy as np

from vsgpy.scene.arrays import Array


def compose(translations: Array, rotations: Array, scales: Array) -> Array:
    """(n, 4, 4) from (n, 3) translations, (n, 4) xyzw quaternions of any length, and (n, 3) scales."""
    x, y, z, w = quaternions = np.asarray(rotations.T, np.float64)
    norms = np.einsum("in,in->n", quaternions, quaternions)
    doubled = quaternions[:3] * (2 / np.where(norms < 1e-300, np.inf, norms))
    (xx, xy, xz), (yy, yz), zz, (wx, wy, wz) = x * doubled, y * doubled[1:], z * doubled[2], w * doubled
    columns = np.zeros((4, 4, len(norms)))
    columns[0, :3] = 1 - yy - zz, xy - wz, xz + wy
    columns[1, :3] = xy + wz, 1 - xx - zz, yz - wx
    columns[2, :3] = xz - wy, yz + wx, 1 - xx - yy
    columns[:3, :3] *= scales.T
    columns[:3, 3], columns[3, 3] = translations.T, 1
    return np.ascontiguousarray(columns.transpose(2, 0, 1))


def decompose(matrices: Array) -> Array:
    """(n, 10): translation, the nearest rotation, and scale. A mirror is taken to be along x."""
    axes = matrices[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1)
    scales[np.linalg.det(axes) < 0, 0] *= -1
    (a, b, c), (d, e, f), (g, h, i) = (axes / np.where(scales == 0, 1, scales)[:, None]).transpose(1, 2, 0)
    # The quaternion is this matrix's leading eigenvector, which exists even when an axis has no length.
    fit = np.array(
        [
            [a - e - i, b + d, c + g, h - f],
            [b + d, e - a - i, f + h, c - g],
            [c + g, f + h, i - a - e, d - b],
            [h - f, c - g, d - b, a + e + i],
        ]
    )
    return np.hstack([matrices[:, :3, 3], np.linalg.eigh(fit.transpose(2, 0, 1))[1][..., -1], scales])
