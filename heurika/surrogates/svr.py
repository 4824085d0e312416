"""Support vector regression."""

from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import FoldData
from heurika.core.parameters import Parameter
from heurika.surrogates.kernel_model import KernelMachine, log_range
from heurika.surrogates.settings import positive


class SVR(KernelMachine):
    """Epsilon-insensitive support vector regression, with an intercept.

    Errors within ``epsilon`` are free, and the rest cost ``C`` a unit. ``sigma`` is the kernel's
    width, or a sequence with one for each descriptor; with ``per_descriptor``, the default space
    searches them all. With ``scale``, descriptors and target are standardised, and ``C``,
    ``epsilon`` and ``sigma`` are in those units.

    >>> model = SVR(C=100, epsilon=0.5, kernel="linear", scale=False).fit([[0], [1]], [0, 3])
    >>> model.predict([[0], [1]]).round(6).tolist()  # the flattest line within 0.5 of both
    [0.5, 2.5]
    """

    name = "svr"

    def __init__(
        self,
        C: float = 1.0,
        epsilon: float = 0.1,
        sigma: Any = 2.0,
        kernel: str = "gaussian",
        degree: int = 3,
        per_descriptor: bool = False,
        scale: bool = True,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.sigma = sigma
        self.kernel = kernel
        self.degree = degree
        self.per_descriptor = per_descriptor
        self.scale = scale

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        spread = float(self.spreads(y))
        return {
            "C": log_range(0.1, 1000, spread / self.kernel_size(X)),
            "epsilon": log_range(1e-3, 1, spread),
            **self.kernel_space(X),
        }

    def cost(self, rows: int, descriptors: int) -> float:
        return 1e-4 + 1e-7 * rows**2

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        from heurika.surrogates.svr_solver import solve_svr

        kernel = self.chosen_kernel(X.shape[1])
        C, epsilon = positive("C", self.C), positive("epsilon", self.epsilon, or_zero=True)
        beta, _, intercept = solve_svr(kernel.matrix(X, X), y, C * weights, epsilon, 1e-4, 20.0)
        if np.isnan(intercept):
            raise InputError(f"svr did not converge with C={C:g}; lower C, or use scale=True")
        self.keep(kernel, X[beta != 0], beta[beta != 0], intercept)

    def predict_folds(self, data: FoldData) -> Floats:
        from heurika.surrogates.svr_solver import solve_svr

        C, epsilon = positive("C", self.C), positive("epsilon", self.epsilon, or_zero=True)
        gram, predictions = self.gram(data), []
        for train, test in data.folds:
            counts = np.bincount(train, minlength=len(data.y))
            bounds = C * counts * (1.0 if data.weights is None else data.weights)
            _, fitted, intercept = solve_svr(gram, data.y, bounds, epsilon, 1e-4, 1.0)
            predictions.append(fitted[test] + intercept)
        return np.concatenate(predictions)
