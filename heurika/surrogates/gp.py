"""Gaussian process regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, one_of, positive, seed_of, whole_number
from heurika.core.folds import Fold, FoldData
from heurika.core.space import Params
from heurika.core.surrogate import checked_weights
from heurika.surrogates.kernel_model import RidgeExpansion, checked_widths
from heurika.surrogates.krr import local_ridge_folds, ridge_folds
from heurika.surrogates.solvers.duplicates import merge_repeats
from heurika.surrogates.solvers.gaussian_process import (
    Hyperparameters,
    learn,
    learn_with_smoothness,
)
from heurika.surrogates.solvers.kernels import MATERN


@dataclass(eq=False, repr=False)
class GP(RidgeExpansion):
    """A Gaussian process with a Matérn kernel, which learns one length scale a descriptor.

    It tunes itself by marginal likelihood, on at most ``subset`` rows, and then conditions on all.
    ``smoothness`` is Matérn's ν: 0.5, 1.5, 2.5, or None to learn it too. The length scales are
    ``sigma_``, and ``noise_`` is the noise's variance over the signal's. Given ``sigma`` and
    ``noise``, it learns nothing.

    >>> X = np.random.default_rng(0).uniform(-2, 2, (40, 2))
    >>> model = GP().fit(X, np.sin(X[:, 0]))
    >>> bool(model.sigma_[1] > 10 * model.sigma_[0])  # the second descriptor does not matter
    True
    """

    name = "gp"
    title = "Gaussian process regression"
    citation = """@book{rasmussen2006gp,
  author = {Rasmussen, Carl Edward and Williams, Christopher K. I.},
  title = {Gaussian Processes for Machine Learning},
  publisher = {MIT Press},
  year = {2006}
}"""
    most_descriptors = 24

    smoothness: float | None = None
    subset: int = 500
    random_state: int | None = 0
    scale: bool = True
    sigma: Any = None
    noise: float | None = None

    def suits_default_blend(self, rows: int, descriptors: int, of_formulas: bool) -> bool:
        # On many varied compounds it took a third of the time, and gained nothing.
        varied = of_formulas and rows > 300 and descriptors > 120
        return not varied and super().suits_default_blend(rows, descriptors, of_formulas)

    def cost(self, rows: int, descriptors: int) -> float:
        learning = min(0.8 * rows, self.subset) ** 2 * (8e-6 + 7e-8 * descriptors)
        return 0.04 + learning + 4e-8 * rows**2 + 2e-11 * rows**3

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        # A row entered twice would pass for proof that there is no noise.
        X, y, weights = merge_repeats(X, y, weights)
        chosen = self._hyperparameters(X, y, weights)
        self.noise_ = chosen.noise
        self.solve(chosen.kernel, X, y, chosen.noise / weights)

    def own_settings(self, data: FoldData) -> Params:
        chosen = self._hyperparameters(*merge_repeats(data.X, data.y, data.weights))
        lengths = tuple(chosen.lengths.tolist())
        return {"sigma": lengths, "noise": chosen.noise, "smoothness": chosen.smoothness}

    def rough_out_of_fold(self, data: FoldData) -> Floats:
        chosen = self._hyperparameters(*merge_repeats(data.X, data.y, data.weights))
        return local_ridge_folds(chosen.kernel, chosen.noise, data)

    def predict_held_out(
        self, X: Any, y: Any, folds: Sequence[Fold], sample_weight: Any = None
    ) -> Floats:
        """Each fold's predictions, end to end, at the hyperparameters that `fit` learnt.

        This takes one factorisation. The hyperparameters have seen the held-out rows, so the
        errors are a little too small: use them to choose or blend, and never as a score.
        """
        X, y = self._scaled_rows(X), self.y_scaling_.apply(np.asarray(y, float))
        data = FoldData(X, y, folds, checked_weights(sample_weight, len(y)))
        kernel = self.fitted_kernel()
        return self.y_scaling_.undo(ridge_folds(lambda: kernel.gram(X), self.noise_, data))

    def _hyperparameters(self, X: Floats, y: Floats, weights: Floats) -> Hyperparameters:
        smoothness, subset, seed = self._checked_settings()
        if self.sigma is not None:
            lengths = np.ones(X.shape[1]) * checked_widths(self.sigma, X.shape[1])
            return Hyperparameters(lengths, positive("noise", self.noise), smoothness or 2.5)
        rows = np.random.default_rng(seed).permutation(len(y))[:subset]
        sample = X[rows], y[rows], weights[rows] / weights.mean()
        if smoothness is None:
            learnt = learn_with_smoothness(*sample)
        else:
            learnt = learn(*sample, smoothness=smoothness)
        return replace(learnt, noise=float(learnt.noise * weights.mean()))

    def _checked_settings(self) -> tuple[float | None, int, int]:
        if (self.sigma is None) != (self.noise is None):
            raise InputError("give gp both sigma and noise, or neither so that it learns them")
        smoothness = one_of("smoothness", self.smoothness, [*MATERN, None])
        return smoothness, whole_number("subset", self.subset, 2), seed_of(self.random_state)
