"""Bounds for algorithms that know of none: a smooth map from all of space into the cube."""

import numpy as np

from heurika.core.arrays import Floats, largest_size

#: The depth, either side of a face of the cube, over which `to_cube` bends.
MARGIN = 0.05
WALL = 1 + MARGIN


def to_cube(points: Floats) -> Floats:
    """Mirror points at the faces, with the crease rounded off; well inside, change nothing.

    A slope that ends at a face becomes a bowl, on which a search converges as on any other.

    >>> to_cube(np.array([0.3, 1.05, 1.6])).round(9).tolist()
    [0.3, 1.0, 0.5]
    """
    if (reach := largest_size(points)) <= 1 - MARGIN:
        return points
    if reach > WALL:
        points = mirror(points)[0]
    depth = WALL - np.abs(points)
    return np.where(depth < 2 * MARGIN, np.copysign(1 - depth**2 / (4 * MARGIN), points), points)


def mirror(points: Floats) -> tuple[Floats, Floats]:
    """The images between the walls, and -1 for each coordinate whose direction that reverses.

    >>> [part.round(9).tolist() for part in mirror(np.array([0.3, 1.6, 4.4]))]
    [[0.3, 0.5, 0.2], [1.0, -1.0, 1.0]]
    """
    crossings = np.rint(points / (2 * WALL))
    signs = (-1.0) ** crossings
    return signs * (points - 2 * WALL * crossings), signs


def from_cube(point: Floats) -> Floats:
    """A point that `to_cube` maps to this one.

    >>> from_cube(np.array([0.3, 1.0])).round(9).tolist()
    [0.3, 1.05]
    """
    bent = np.copysign(WALL - np.sqrt(4 * MARGIN * (1 - np.abs(point))), point)
    return np.where(np.abs(point) <= 1 - MARGIN, point, bent)
