"""Bounds for algorithms that know of none: a smooth map from all of space into the cube."""

import numpy as np

from heurika.core.arrays import Floats

#: The depth, either side of a face of the cube, over which `fold` bends.
MARGIN = 0.05


def fold(points: Floats) -> Floats:
    """Mirror points at the faces, with the crease rounded off; well inside, change nothing.

    A slope that ends at a face becomes a bowl, on which a search converges as on any other.

    >>> fold(np.array([0.3, 1.05, 1.6])).round(9).tolist()
    [0.3, 1.0, 0.5]
    """
    sizes = np.abs(points)
    if sizes.max() <= 1 - MARGIN:
        return points
    wall = 1 + MARGIN
    mirrored = np.abs((points - wall) % (4 * wall) - 2 * wall) - wall
    depth = wall - np.abs(mirrored)
    bent = np.copysign(1 - depth**2 / (4 * MARGIN), mirrored)
    return np.where(sizes <= 1 - MARGIN, points, np.where(depth < 2 * MARGIN, bent, mirrored))


def unfold(point: Floats) -> Floats:
    """A point that `fold` maps to this one."""
    bent = np.copysign(1 + MARGIN - np.sqrt(4 * MARGIN * (1 - np.abs(point))), point)
    return np.where(np.abs(point) <= 1 - MARGIN, point, bent)
