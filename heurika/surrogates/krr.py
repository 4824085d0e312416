"""Kernel ridge regression."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import positive
from heurika.core.folds import FoldData
from heurika.core.parameters import Parameter
from heurika.core.space import Params
from heurika.core.surrogate import FastBags, FitError
from heurika.surrogates.kernel_model import KernelMachine, RidgeExpansion, log_range
from heurika.surrogates.solvers.kernels import Kernel
from heurika.surrogates.solvers.ridge import held_out_residuals, solve_ridge, stack_sets

REGION_ROWS = 2_000


@dataclass(eq=False, repr=False)
class KRR(RidgeExpansion, KernelMachine):
    """Kernel ridge regression with an unpenalised intercept.

    ``alpha`` is the penalty. ``sigma`` is the kernel's width, or a sequence with one for each
    descriptor; with ``per_descriptor``, the default space searches them all. With ``scale``,
    descriptors and target are standardised, and the widths are in those units.

    >>> model = KRR(alpha=1e-9).fit([[0], [1], [2]], [1, 3, 2])
    >>> model.predict([[1]]).round(6).tolist()
    [3.0]
    """

    name = "krr"
    title = "kernel ridge regression"
    citation = """@inproceedings{saunders1998ridge,
  author = {Saunders, Craig and Gammerman, Alexander and Vovk, Volodya},
  title = {Ridge Regression Learning Algorithm in Dual Variables},
  booktitle = {Proceedings of the 15th International Conference on Machine Learning},
  pages = {515--521},
  year = {1998}
}"""
    most_descriptors = 64

    alpha: float = 0.1
    sigma: Any = 10.0
    kernel: str = "laplacian"
    degree: int = 3
    per_descriptor: bool = False
    scale: bool = True

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        positive("alpha", self.alpha)
        return {"alpha": log_range(1e-6, 100, self.kernel_size(X)), **self.kernel_space(X)}

    def cost(self, rows: int, descriptors: int) -> float:
        return 1e-4 + 1.3e-8 * rows**2 + 2.3e-11 * rows**3 + self.kernel_cost(rows, descriptors)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        kernel, alpha = self.chosen_kernel(X.shape[1]), positive("alpha", self.alpha)
        try:
            self.solve(kernel, X, y, alpha / weights)
        except np.linalg.LinAlgError:
            raise FitError(
                f"krr's equations are singular with alpha={alpha:g}; raise alpha, or use scale=True"
            ) from None

    def predict_folds(self, data: FoldData) -> Floats:
        return ridge_folds(lambda: self.gram(data), positive("alpha", self.alpha), data)

    def out_of_fold_each(self, parts: Sequence[FoldData], candidates: Sequence[Params]) -> Floats:
        y, each = np.array([data.y for data in parts]), []
        for params in candidates:
            model = self._with(params)
            gram, alpha = partial(model.gram, parts[0]), positive("alpha", model.alpha)
            found = None if params.get("scale") else _at_once(gram, alpha, parts[0], y)
            each.append(super().out_of_fold_each(parts, [params])[:, 0] if found is None else found)
        return np.stack(each, axis=1)

    def rough_out_of_fold(self, data: FoldData) -> Floats:
        kernel = self.chosen_kernel(data.X.shape[1])
        return local_ridge_folds(kernel, positive("alpha", self.alpha), data)

    def fast_bags(self, X: Floats, y: Floats) -> FastBags | None:
        from heurika.surrogates.solvers.bags import RidgeBags  # loads numba

        if self.kernel == "sigmoid":  # its matrix is indefinite
            return None
        return RidgeBags(self.chosen_kernel(X.shape[1]), positive("alpha", self.alpha), X, y)


def ridge_folds(gram: Callable[[], Floats], alpha: float, data: FoldData) -> Floats:
    """Out-of-fold predictions of kernel ridge regression, given a maker of its kernel matrix."""
    if (found := _at_once(gram, alpha, data, data.y)) is not None:
        return found
    matrix, weights, predictions = gram(), data.row_weights, []
    for train, test in data.folds:
        train = train[weights[train] > 0]
        try:
            coefficients, intercept = solve_ridge(
                matrix[np.ix_(train, train)], data.y[train], alpha / weights[train]
            )
        except np.linalg.LinAlgError:
            return np.full(len(data.held_out), np.nan)
        predictions.append(matrix[np.ix_(test, train)] @ coefficients + intercept)
    return np.concatenate(predictions)


def _at_once(gram: Callable[[], Floats], alpha: float, data: FoldData, y: Floats) -> Floats | None:
    """The same for one target or several, where one factorisation serves all the folds."""
    if data.complementary and data.row_weights.all():
        stacks = data.shared("stacks", lambda: stack_sets([test for _, test in data.folds]))
        with suppress(np.linalg.LinAlgError):  # not positive definite, yet each fold may be solved
            residuals = held_out_residuals(gram(), y, alpha / data.row_weights, stacks)
            return np.asarray(y[..., data.held_out] - residuals)
    return None


def local_ridge_folds(kernel: Kernel, alpha: float, data: FoldData) -> Floats:
    """Nearly the same, in time that is linear in the rows: a large table is taken by regions."""
    predictions = np.empty(len(data.held_out))
    for region in _regions(data.X / kernel.sigma, np.arange(len(data.y))):
        place = np.full(len(data.y), -1)
        place[region] = np.arange(len(region))
        folds = [(place[a][place[a] >= 0], place[b][place[b] >= 0]) for a, b in data.folds]
        folds = [(train, test) for train, test in folds if len(test)]
        weights = data.row_weights[region]
        if not all(weights[train].any() for train, _ in folds):
            return ridge_folds(partial(kernel.gram, data.X), alpha, data)
        if folds:
            part = FoldData(data.X[region], data.y[region], folds, weights)
            found = ridge_folds(partial(kernel.gram, part.X), alpha, part)
            predictions[place[data.held_out] >= 0] = found
    return predictions


def _regions(X: Floats, rows: Indices) -> list[Indices]:
    """Halve the rows across their principal axis, until no part has more than `REGION_ROWS`."""
    if len(rows) <= REGION_ROWS:
        return [np.sort(rows)]
    centred = X[rows] - X[rows].mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    halves = np.array_split(rows[np.argsort(centred @ axis, stable=True)], 2)
    return [region for half in halves for region in _regions(X, half)]
