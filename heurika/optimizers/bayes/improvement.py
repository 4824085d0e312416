"""Expected improvement, of one loss or of the hypervolume of several."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import erfcx

from heurika.core.arrays import Floats

#: What no known point dominates is cut into at most about so many boxes.
MOST_BOXES = 400
#: The reference point lies beyond the front's worst losses by this share of its extent.
MARGIN = 0.1


def log_expected_improvement(gain: Floats, deviation: Floats) -> Floats:
    """log E[max(g, 0)] for normal gains g, in a form that ranks hopeless points too."""
    deviation = np.maximum(deviation, gain / 25)  # beyond this the gain is certain
    z = np.maximum(gain / deviation, -1e4)
    # E = σ·φ(z)·(1 + z·Φ(z)/φ(z)), as in Ament et al., NeurIPS 2023
    tail = np.log1p(z * math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2)))
    return np.asarray(np.log(deviation / math.sqrt(2 * math.pi)) - z * z / 2 + tail)


def log_expected_approach(radius: Floats, miss: Floats, deviation: Floats) -> Floats:
    """log E[max(radius − |m|, 0)] for normal misses m: a tent, which is the sum of three ramps."""
    radius = np.maximum(radius, 1e-3 * deviation)  # the ramps of a narrower one cancel in rounding
    near, middle, far = (
        log_expected_improvement(side * radius - np.abs(miss), deviation) for side in (1, 0, -1)
    )
    share = np.maximum(1 - 2 * np.exp(middle - near) + np.exp(far - near), 1e-12)
    return np.asarray(near + np.log(share))


class Boxes:
    """The region that a set of losses does not dominate, up to a reference point, in boxes.

    The boxes stand on a grid over all objectives but the last, and reach up to the front in that.

    Attributes:
        edges: For each objective the losses, in rising order, at which boxes end.
    """

    def __init__(self, front: Floats, reference: Floats) -> None:
        most = max(int(MOST_BOXES ** (1 / (len(reference) - 1))) - 1, 0)
        *sides, tops = (
            np.unique(np.append(column, end))
            for column, end in zip(front.T, reference, strict=True)
        )
        sides = [
            side[np.unique(np.linspace(len(side) - 1, 0, most + 1).round().astype(int))]
            for side in sides
        ]
        corners = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, 1, len(sides))
        heights = np.where((front[:, :-1] < corners).all(axis=2), front[:, -1], reference[-1])
        self.edges = [*sides, tops]
        self._tops = tops.searchsorted(heights.min(axis=1))

    def log_expected_gain(self, log_improvements: Sequence[Floats]) -> Floats:
        """The expected gain in hypervolume (Emmerich et al., 2006), of independent objectives.

        It takes each objective's log expected improvement on each of its `edges`, a row a point.
        """
        scales = [each[:, -1:] for each in log_improvements]
        *sides, tops = (np.exp(a - b) for a, b in zip(log_improvements, scales, strict=True))
        bases = np.ones((len(tops), 1))
        for side in sides:
            widths = np.diff(side, axis=1, prepend=0)
            bases = (bases[:, :, None] * widths[:, None]).reshape(len(tops), -1)
        volumes = np.einsum("ij,ij->i", bases, tops[:, self._tops])
        # Where that underflows, a point is ranked by its promise in any one objective.
        hopeless = np.max([each[:, 0] for each in log_improvements], axis=0) - 1000
        gains = np.log(np.maximum(volumes, 1e-300)) + sum(scales)[:, 0]  # type: ignore[index]
        return np.asarray(np.where(volumes > 1e-300, gains, hopeless))


def reference_point(front: Floats, losses: Floats, far: bool) -> Floats:
    """Just beyond the front. If ``far``, at least the worst losses, so that a short front grows."""
    extent = np.maximum(np.ptp(front, axis=0), np.median(losses, axis=0) - front.min(axis=0))
    beyond = front.max(axis=0) + MARGIN * np.where(extent > 0, extent, 1)
    return np.asarray(np.maximum(beyond, losses.max(axis=0)) if far else beyond)
