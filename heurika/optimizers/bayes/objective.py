"""What is known of one objective: its model, on a scale where that is nearly normal."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

from heurika.core.arrays import Floats
from heurika.optimizers.bayes.improvement import log_expected_approach, log_expected_improvement
from heurika.optimizers.bayes.warped_gp import InputWarpedGP

#: Another model's predictions for rows: means, or means and deviations.
Predictor: TypeAlias = Callable[[Floats], Floats | tuple[Floats, Floats]]

COVERAGE = 0.9


class ObjectiveModel:
    """A process on an objective's values, which are to be low or to ``match`` a number.

    With a ``predictor``, the process only tells what is uncertain, and what pending rows settle.
    """

    def __init__(
        self,
        process: InputWarpedGP,
        match: float | None = None,
        predictor: Predictor | None = None,
        warp: bool = True,
    ) -> None:
        self.process, self._match, self._predictor = process, match, predictor
        self._warped = warp and match is None and predictor is None

    def fit(self, X: Floats, values: Floats, trials: int) -> Floats:
        """Learn from values that are not all the same, and return them on the model's scale."""
        self._lowest, self._count = values.min(), len(values)
        gaps = values - self._lowest
        positive = np.sort(gaps[gaps > 0])
        self._unit = max(2 * positive[len(positive) // 2], 1e-200)
        y = self._to_scale(values)
        self.process.fit(X, y, trials)
        return y

    def predict(self, X: Floats, pending: bool = True) -> tuple[Floats, Floats]:
        """The mean and the deviation at these rows, on the model's scale."""
        mean, deviation = self.process.predict(X, pending)
        if self._predictor is None:
            return mean, deviation
        if not isinstance(other := self._predictor(X), tuple):
            return self._to_scale(other), deviation
        unsettled = deviation / self.process.predict(X, pending=False)[1]
        return self._to_scale(other[0]), np.maximum(unsettled * other[1] / self._unit, 1e-9)

    def loss(self, y: Floats) -> Floats:
        """What is to be low, for values on the model's scale."""
        return y if self._match is None else np.abs(y - self._to_scale(np.array(self._match)))

    def log_improvement(self, losses: Floats, mean: Floats, deviation: Floats) -> Floats:
        """The log expected improvement on each of these losses: a row a prediction."""
        if self._match is None:
            return log_expected_improvement(losses - mean[:, None], deviation[:, None])
        return log_expected_approach(losses, self.loss(mean)[:, None], deviation[:, None])

    def interval(self, X: Floats) -> Floats:
        """The median of a new measurement, and the ends of its interval, in the values' units."""
        mean, deviation = self.predict(X, pending=False)
        width = stdtrit(self._count - 1, (1 + COVERAGE) / 2) * np.hypot(
            deviation, self.process.noise
        )
        y = mean + np.outer([0, -1, 1], width)
        if self._warped:  # the logarithm's floor is no fact about the values, so go on straight
            y = np.where(y < 0, y, np.expm1(np.minimum(y, 300)))
        return np.asarray(self._lowest + self._unit * y)

    def _to_scale(self, values: Floats) -> Floats:
        """Output warping: linear up to the median, then logarithmic.

        Otherwise a few terrible values would hide the differences among the good ones.
        """
        gaps = (values - self._lowest) / self._unit
        return np.asarray(np.log1p(gaps) if self._warped else gaps)
