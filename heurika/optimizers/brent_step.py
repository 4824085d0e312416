"""A global search along each coordinate: a stage of `auto`."""

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.losses import compress
from heurika.core.optimizer import Optimizer
from heurika.core.task import Search, Task
from heurika.optimizers.bins import bin_widths

#: A gain counts if it is this share of the spread of losses along its line.
SIGNIFICANT = 1e-10
#: Reals nearer to each other than this are not split further.
RESOLUTION = 1e-7
#: Rounds without a gain on any line, after which the search ends.
PATIENCE = 60


class BrentStep(Optimizer):
    """Brent-STEP (Baudiš and Pošík, 2015) on every line through a point along a coordinate.

    Now and then it joins the best of each line into one point. That is the global optimum if the
    parameters act independently, however many local optima there are.
    """

    name = "brent-step"

    def search(self, task: Task) -> Search:
        if task.remaining <= 2 * task.dimensions:
            return "the budget does not reach the ends of every line"
        (base,) = start = task.initial(1)
        (loss,) = yield start
        widths = np.maximum(bin_widths(task.space), RESOLUTION)[:, None]
        lines = np.arange(task.dimensions)  # those with something left to try
        depth = max(task.batch_size // task.dimensions, 1)  # new places on a line, each round
        places, losses = base[:, None], np.full((task.dimensions, 1), loss)
        new = task.rng.uniform(-1, 1, (task.dimensions, max(depth, 2)))
        new[:, :2] = -1, 1
        best, joined = base.copy(), base
        idle = rounds = 0
        while True:
            points = np.tile(base, (new.size, 1))
            points[np.arange(new.size), lines.repeat(new.shape[1])] = new.ravel()
            found = (yield points).reshape(new.shape)
            gains = losses.min(axis=1) - found.min(axis=1)
            places, losses = np.hstack([places, new]), np.hstack([losses, found])
            rows, order = np.arange(len(lines)), places.argsort(axis=1)
            places, losses = places[rows[:, None], order], losses[rows[:, None], order]
            best[lines[gains > 0]] = new[rows, found.argmin(axis=1)][gains > 0]

            heights = compress(losses.ravel()).reshape(losses.shape)
            heights = heights - heights.min(axis=1, keepdims=True)
            spreads = heights.max(axis=1)
            idle = 0 if (gains > SIGNIFICANT * spreads).any() else idle + depth
            rounds += 1
            unfinished = (np.diff(places) > widths[lines]).any(axis=1)
            ending = idle >= PATIENCE or not unfinished.any() or task.remaining <= len(points) + 1
            if (ending or rounds % 8 == 3) and (best != joined).any():
                joined = best.copy()
                yield joined[None]
            if ending:
                return "no line has more to give"
            heights = heights[unfinished] / np.where(spreads > 0, spreads, 1)[unfinished, None]
            lines, places, losses = lines[unfinished], places[unfinished], losses[unfinished]
            new = easiest_midpoints(places, heights, widths[lines], depth)
            bottoms, promises = parabola_bottoms(places, heights, widths[lines])
            # Every third round, the best dip is refined even if it promises no new lowest point.
            worthwhile = promises < (np.inf if rounds % 3 == 0 else -SIGNIFICANT)
            new[worthwhile, 0] = bottoms[worthwhile]


def easiest_midpoints(places: Floats, heights: Floats, widths: Floats, count: int) -> Floats:
    """STEP: split the intervals in which the gentlest parabola would reach a new lowest point.

    A row is a line, with its places in order, and their heights above its lowest.
    """
    gaps = np.diff(places)
    roots = np.sqrt(heights + SIGNIFICANT)
    ease = (gaps > widths) * gaps / (roots[:, :-1] + roots[:, 1:])
    easiest = ease.argmax(axis=1)[:, None] if count == 1 else (-ease).argsort(axis=1)[:, :count]
    return np.take_along_axis(places[:, :-1] + gaps / 2, easiest, axis=1)


def parabola_bottoms(places: Floats, heights: Floats, widths: Floats) -> tuple[Floats, Floats]:
    """Brent: a place in each line's most promising dip, and the height promised (or infinity)."""
    gaps = np.maximum(np.diff(places), 1e-15)
    slopes = np.diff(heights) / gaps
    left, right, falling, rising = gaps[:, :-1], gaps[:, 1:], slopes[:, :-1], slopes[:, 1:]
    dips = (falling < -1e-100) & (rising > 0)
    curvatures = np.where(dips, (rising - falling) / (left + right), 1)
    tilts = falling + curvatures * left
    moves = -tilts / (2 * curvatures)
    floors = np.where(widths > RESOLUTION, widths / 2, 1e-9)
    promises = np.where(
        dips & (np.abs(moves) > floors), heights[:, 1:-1] + tilts * moves / 2, np.inf
    )
    chosen = np.arange(len(places)), promises.argmin(axis=1)
    left, right = left[chosen], right[chosen]
    # Parabolas crawl in a lopsided bracket, so its longer side is cut instead.
    lopsided = np.maximum(left, right) > 3 * np.minimum(left, right)
    move = np.where(lopsided, np.copysign(np.sqrt(left * right), right - left), moves[chosen])
    return (places[:, 1:-1][chosen] + move).clip(-1, 1), promises[chosen]
