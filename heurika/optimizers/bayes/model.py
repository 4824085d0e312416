"""The model of one measured quantity: a Gaussian process, on a scale where it is nearly normal."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, softmax, stdtrit

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.transforms import Transform, scales_to_try
from heurika.surrogates.solvers.gaussian_process import (
    Hyperparameters,
    Posterior,
    Prior,
    Priors,
    condition,
    learn,
)


class Fitting(NamedTuple):
    """How a process is fitted: its priors, Matérn's ν, and the iterations of one fit.

    If ``compressed``, a goal is modelled logarithmically beyond its median, or a few terrible
    values would hide the differences among the good ones. ``exact`` values have next to no noise.
    """

    priors: Priors
    smoothness: float
    iterations: int
    compressed: bool = True
    exact: bool = False

    def learn(self, X: Floats, y: Floats, start: Hyperparameters | None) -> Hyperparameters:
        """From the ``start`` on, or from the priors' centres. With no iterations, the start."""
        priors, smoothness, iterations, *_ = self
        if start and not iterations:
            return start
        lengths = np.full(X.shape[1], math.exp(priors.log_length.centre) * math.sqrt(X.shape[1]))
        start = start or Hyperparameters(lengths, math.exp(priors.log_noise.centre))
        return learn(X, y, smoothness=smoothness, start=start, iterations=iterations, priors=priors)


_SHORT, _NOISY = Prior(-0.55, 0.7, 0.7, -7, 7), Prior(-4.5, 1.5, 1.5, -14, 3)
#: For computed values, which are learnt a few at a time. A cross-validated error has kinks.
COMPUTED = Fitting(
    Priors(_SHORT, Prior(-9, 2, 2, -18, 3), warp=Prior(0, 1.5, 1.5, -5, 5)), 1.5, 8, exact=True
)
#: For a few noisy measurements, which cannot tell a warp from chance, or that a column is idle.
MEASURED = Fitting(Priors(Prior(0, 0.4, 0.4, -7, 7), _NOISY), 2.5, 15)
#: A shorter, rougher kernel finds more of the good settings in a list of numbers. In a whole space
#: it would creep along beside the best, and it would learn too little across categories.
ROUGH = Fitting(Priors(_SHORT, _NOISY), 1.5, 15)

#: The normal prior on how well the rows outside the allowed region predict those inside.
_CORRELATION, _CORRELATION_DEVIATION = 0.5, 0.7
#: Fewer allowed rows cannot carry a model of their own, or show which of two models suits them.
_LEAST_ALLOWED, _LEAST_COMPARED = 3, 8
#: The allowed rows hold a value fixed if as many others would share it less often than this.
_BY_CHANCE = 0.02
#: An error is clearly lower than another at this share of it.
CLEARLY = 0.8
#: The most noise in a pending row. With a measurement's own, a batch would repeat one setting.
_PENDING_NOISE = 1e-4
UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Response:
    """A measured quantity, and what is wanted of it.

    Attributes:
        sign: 1 if it is to be low or to ``match`` a value, -1 if high, and 0 if it is no goal.
        limits: The lowest and the highest value that are acceptable.
        predictor: Another model's predictions for rows. The process then tells only what is
            uncertain.

    >>> Response("gap", match=1.5).loss(np.array([1.0, 1.75])).tolist()
    [0.5, 0.25]
    """

    name: Hashable
    sign: float = 1
    match: float | None = None
    limits: tuple[float, float] = UNLIMITED
    predictor: Callable[[Floats], Floats] | None = None

    @property
    def is_limited(self) -> bool:
        return self.limits != UNLIMITED

    def accepts(self, values: Floats) -> Mask:
        """Which values are known to be within the limits, if there are any."""
        return (self.limits[0] <= values) & (values <= self.limits[1]) | (not self.is_limited)

    def loss(self, values: Floats) -> Floats:
        return self.sign * values if self.match is None else np.abs(values - self.match)


class Observations(NamedTuple):
    """The trials so far.

    Attributes:
        rows: Their features, each in about [-1, 1].
        values: Those of one response, or a column for each. NaN is not measured.
        allowed: Which lie in the region of the candidates. The others are evidence only.
        groups: Rows with one number err together, as replicates do.
        time: Their order, if the results drift.
    """

    rows: Floats
    values: Floats
    allowed: Mask
    groups: Indices | None = None
    time: Floats | None = None

    def take(self, which: Mask | Indices) -> "Observations":
        return Observations._make(None if each is None else each[which] for each in self)


class Model:
    """A Gaussian process of one response, whose values are not all the same.

    Its *working scale* is the ``scale``, turned so that low is good, and perhaps compressed.

    >>> X = np.linspace(-1, 1, 15)[:, None]
    >>> model = Model(Response("y"), X, np.exp(3 * X[:, 0]), COMPUTED)
    >>> model.interval(np.array([[1 / 3]]), 0.9)[0].round(1).tolist()
    [2.7]
    """

    def __init__(
        self,
        response: Response,
        X: Floats,
        values: Floats,
        fitting: Fitting,
        scale: Transform | None = None,
        start: Hyperparameters | None = None,
    ) -> None:
        self.response, self.fitting = response, fitting
        self.scale = scale or scales_to_try("none", values)[0]
        self._X, self._values, self._sign = X, values, response.sign or 1
        self._compressed = fitting.compressed and response.sign != 0 and response.match is None
        losses = self._sign * self.scale.apply(values)
        self._lowest = losses.min()
        gaps = np.sort(losses[losses > self._lowest] - self._lowest)
        self._unit = max(2 * gaps[len(gaps) // 2], 1e-200) if len(gaps) else 1.0
        self._y = self.to_working(values)
        #: The standard deviation of the values, on the working scale.
        self.spread = float(self._y.std())
        self._related: Model | None = None
        self._fit(self._y, start)

    def _fit(self, y: Floats, start: Hyperparameters | None = None) -> None:
        self.learnt = self.fitting.learn(self._X, y, start)
        self._seen, self._noises = y, np.full(len(y), self.learnt.noise)
        self._observed = self._believed = self._given(self._X, y)

    def borrow(self, related: "Model") -> None:
        """Take the values as a multiple of what another model predicts, plus the process.

        This is the model of Kennedy and O'Hagan (2000). If the two disagree, the multiple is 0 or
        below.
        """
        y, predicted = self._y, related.predict(self._X)[0]
        # In this unit, the multiple is about the correlation between the two.
        unit = self.spread / max(predicted.std(), related.spread / 5)
        multiples, trend = np.linspace(-1.5, 1.5, 31), unit * predicted
        by_y, by_trend = (self._given(self._X, each).coefficients for each in (y, trend))
        squares = y @ by_y - 2 * multiples * (trend @ by_y) + multiples**2 * (trend @ by_trend)
        log_likelihood = -(len(y) - 1) / 2 * np.log(np.maximum(squares, 1e-12 * squares.max()))
        log_prior = -(((multiples - _CORRELATION) / _CORRELATION_DEVIATION) ** 2) / 2
        weights, slopes = softmax(log_likelihood + log_prior), unit * multiples
        self._related, self._centre, self._slope = related, predicted.mean(), weights @ slopes
        self._slope_variance = weights @ (slopes - self._slope) ** 2
        self._fit(y - self._slope * (predicted - self._centre))

    def predict(self, X: Floats, pending: bool = True) -> tuple[Floats, Floats]:
        """On the working scale, the mean and the standard deviation of the function."""
        posterior = self._believed if pending else self._observed
        mean, deviation = posterior.predict(self.learnt.warped(X))
        if self.response.predictor:
            mean = self.to_working(self.response.predictor(X))
        elif self._related:
            mean += self._slope * (self._related.predict(X)[0] - self._centre)
        return mean, deviation

    def add_pending(self, X: Floats, floor: float = -math.inf) -> None:
        """The kriging believer: take what is predicted at these rows, or the floor, as observed."""
        warped, noise = self.learnt.warped(X), min(self.learnt.noise, _PENDING_NOISE)
        self._seen = np.append(self._seen, np.maximum(self._believed.predict(warped)[0], floor))
        self._noises = np.append(self._noises, np.full(len(X), noise))
        rows = np.vstack([self._believed.X, warped])
        self._believed = condition(rows, self._seen, self.learnt.kernel, self._noises)

    @property
    def noise(self) -> float:
        """The standard deviation of a measurement about the function."""
        return 0 if self.fitting.exact else math.sqrt(self._observed.variance * self.learnt.noise)

    def loss(self, y: Floats) -> Floats:
        """What is to be low, for values on the working scale."""
        match = self.response.match
        return y if match is None else np.abs(y - self.to_working(np.array(match)))

    def log_chance(self, mean: Floats, deviation: Floats, slack: Floats | float = 0) -> Floats:
        """That a normal value on the working scale is within the limits, give or take a slack."""
        low, high = self._limits_in_deviations(mean, deviation, slack)
        # Φ(high) − Φ(low), from the tail in which the two do not cancel
        far, near = log_ndtr(np.where(low > 0, [-high, -low], [low, high]))
        with np.errstate(invalid="ignore"):
            return np.asarray(near + np.log1p(-np.fmin(np.exp(far - near), 1 - 1e-12)))

    def within_limits(self, X: Floats) -> tuple[Floats, Floats]:
        """For each row, a grid of the acceptable measurements, and weights that add up to 1."""
        mean, latent = self.predict(X)
        deviation = np.hypot(latent, self.noise)
        low, high = self._limits_in_deviations(mean, deviation)
        likeliest = np.clip(0, low, high)
        grid = np.linspace(np.maximum(likeliest - 4, low), np.minimum(likeliest + 4, high), 40)
        values = self.scale.undo(self._to_scale(mean + grid * deviation))
        return values.T, softmax(-(grid.T**2) / 2, axis=1)

    def interval(self, X: Floats, level: float) -> tuple[Floats, Floats]:
        """The median of a new measurement, and how far above it the process's own interval ends."""
        mean, deviation = self.predict(X, pending=False)
        variance = deviation**2 + self.noise**2
        if self._related:  # the variance of a product of two estimates
            theirs, their_rows = self._related.predict(X)[0], self._related._X
            # The columns that tell the two apart would make the other seem unknown everywhere.
            apart = (np.ptp(their_rows, axis=0) == 0) & (np.ptp(self._X, axis=0) == 0)
            their_deviation = self._related.predict(np.where(apart, their_rows[0], X))[1]
            # A few rows bear the multiple out only near themselves. Elsewhere it may differ by
            # as much as its own size, in the measure that the process is uninformed there.
            elsewhere = self._slope**2 * deviation**2 / self._observed.variance
            variance += (self._slope_variance + elsewhere) * (theirs - self._centre) ** 2
            variance += (self._slope_variance + self._slope**2) * their_deviation**2
        width = stdtrit(len(self._y) - 1, (1 + level) / 2) * np.sqrt(variance)
        centre, one_end, other_end = self._to_scale(mean + np.outer([0, -1, 1], width))
        values = self.scale.undo(centre)
        return values, self.scale.undo(centre + np.abs(one_end - other_end) / 2) - values

    @cached_property
    def left_out_errors(self) -> Floats:
        """The absolute error of each row when it is left out, in the values' own units."""
        left_out = self._y - self._observed.coefficients / self._observed.left_out_precisions
        return np.asarray(np.abs(self.scale.undo(self._to_scale(left_out)) - self._values))

    def to_working(self, values: Floats) -> Floats:
        gaps = (self._sign * self.scale.apply(values) - self._lowest) / self._unit
        return np.asarray(np.log1p(gaps, out=gaps, where=gaps > 0) if self._compressed else gaps)

    def _limits_in_deviations(
        self, mean: Floats, deviation: Floats, slack: Floats | float = 0
    ) -> tuple[Floats, Floats]:
        limits = np.array(self.response.limits)
        with np.errstate(divide="ignore", invalid="ignore"):  # a limit may lie below the scale
            ends = self.to_working(limits)
        ends = np.sort(np.where(np.isnan(ends) | (limits == -np.inf), -self._sign * np.inf, ends))
        return (ends[0] - slack - mean) / deviation, (ends[1] + slack - mean) / deviation

    def _to_scale(self, y: Floats) -> Floats:
        if self._compressed:
            y = np.where(y > 0, np.expm1(np.minimum(y, 300)), y)
        return np.asarray(self._sign * (self._lowest + self._unit * y))

    def _given(self, X: Floats, y: Floats) -> Posterior:
        return condition(self.learnt.warped(X), y, self.learnt.kernel, self.learnt.noise)


def model_of_measurements(response: Response, seen: Observations, fitting: Fitting) -> Model:
    """The model for the allowed region. The other rows may follow another law.

    A row that changes what the allowed rows hold fixed, as another substrate does, is only borrowed
    from. One that lies beyond a range or a constraint joins them, unless that predicts them worse.
    """
    X, values, allowed = seen[:3]

    def borrowing(own: Mask) -> Model:
        model = _on_best_scale(response, seen, own, fitting)
        if varies(values[~own]):
            model.borrow(_on_best_scale(response, seen, ~own, fitting))
        return model

    if response.predictor:
        return Model(response, X, values, fitting._replace(compressed=False))
    if allowed.all() or allowed.sum() < _LEAST_ALLOWED or not varies(values[allowed]):
        return _on_best_scale(response, seen, np.ones_like(allowed), fitting)
    same = X[allowed][0] == X
    fixed = same[allowed].all(axis=0) & (same.mean(axis=0) ** allowed.sum() < _BY_CHANCE)
    together = borrowing(alike := same[:, fixed].all(axis=1))
    if (alike == allowed).all() or allowed.sum() < _LEAST_COMPARED:
        return together
    apart, to_beat = borrowing(allowed), together.left_out_errors[allowed[alike]].mean()
    return apart if apart.left_out_errors.mean() <= CLEARLY * to_beat else together


def _on_best_scale(response: Response, seen: Observations, own: Mask, fitting: Fitting) -> Model:
    """Of the scales that `tune` would try, and that hold every value seen and any to match."""
    X, values = seen.take(own)[:2]
    wanted = np.append(seen.values, response.match if response.match is not None else [])
    scales = [each for each in scales_to_try("auto", values) if each.accepts(wanted)]
    # Two values, as of a yes or no, are alike on every scale.
    first, *others = scales if scales and len(set(values)) > 2 else [None]
    model = Model(response, X, values, fitting, first)
    unlearnt = fitting._replace(iterations=0)
    rivals = [Model(response, X, values, unlearnt, scale, model.learnt) for scale in others]
    best = min([model, *rivals], key=lambda each: each.left_out_errors.mean()) if others else model
    return model if best is model else Model(response, X, values, fitting, best.scale)


def varies(values: Floats) -> bool:
    return bool(len(values) and values.min() < values.max())
