"""Support vector regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import positive
from heurika.core.folds import FoldData
from heurika.core.parameters import Parameter
from heurika.core.surrogate import FitError
from heurika.core.transforms import Scaling
from heurika.surrogates.kernel_model import KernelMachine, log_range

TOLERANCE = 1e-4  # of the folds' solutions, in standard deviations of the target
POLISHING_WORK = 1e9  # what a fit may spend on going from a good solution to an exact one


@dataclass(eq=False, repr=False)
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
    title = "support vector regression"
    citation = """@article{smola2004svr,
  author = {Smola, Alex J. and Schölkopf, Bernhard},
  title = {A Tutorial on Support Vector Regression},
  journal = {Statistics and Computing},
  volume = {14},
  pages = {199--222},
  year = {2004}
}"""

    C: float = 1.0
    epsilon: float = 0.1
    sigma: Any = 2.0
    kernel: str = "gaussian"
    degree: int = 3
    per_descriptor: bool = False
    scale: bool = True

    def default_space(self, X: Floats, y: Floats) -> dict[str, Parameter]:
        self._checked_settings()
        spread = float(self.spreads(y))
        return {
            "C": log_range(0.1, 1000, spread / self.kernel_size(X)),
            "epsilon": log_range(1e-3, 1, spread),
            **self.kernel_space(X),
        }

    def cost(self, rows: int, descriptors: int) -> float:
        # Half as much again as the mean over the space, since searches linger where C is large.
        solving = (18e-8 if self.kernel == "polynomial" else 6e-8) * rows**2
        return 1.5e-4 + solving + self.kernel_cost(rows, descriptors)

    def fit_scaled(self, X: Floats, y: Floats, weights: Floats) -> None:
        from heurika.surrogates.solvers.svr import solve_svr  # loads numba

        kernel = self.chosen_kernel(X.shape[1])
        C, epsilon, convex = self._checked_settings()
        scaling = Scaling.of(y, weights)
        centre, spread = float(scaling.mean), float(scaling.spread)
        problem = (kernel.gram(X), y - centre, C * weights, epsilon)
        tolerance, limit = TOLERANCE * spread, work_limit(len(y))
        # A second try has more slack than any fold, so what the folds could fit fits here too.
        rough = solve_svr(*problem, tolerance, limit, convex)
        rough = rough or solve_svr(*problem, 10 * tolerance, 10 * limit, convex)
        if rough is None:
            raise FitError(
                f"svr did not converge with C={C:g} and the {kernel.name} kernel; "
                f"lower C{'' if self.scale else ', or use scale=True'}"
            )
        exact = solve_svr(*problem, 1e-10 * spread, POLISHING_WORK, start=rough) if convex else None
        beta, _, intercept = exact or rough
        self.keep(kernel, X[beta != 0], beta[beta != 0], intercept + centre)

    def predict_folds(self, data: FoldData) -> Floats:
        from heurika.surrogates.solvers.svr import solve_svr

        C, epsilon, convex = self._checked_settings()
        if not convex:  # rounding decides among its local solutions, so folds can share nothing
            return super().predict_folds(data)
        y, spread, fold_weights = data.shared("svr", lambda: _prepared(data))
        gram, limit, errors = self.gram(data), work_limit(len(y)), []
        for weights, (_, test) in zip(fold_weights, data.folds, strict=True):
            solution = solve_svr(gram, y, C * weights, epsilon, TOLERANCE * spread, limit)
            if solution is None:
                raise FitError("svr did not converge")
            errors.append(solution.intercept - solution.residuals[test])
        return np.asarray(data.y[data.held_out] + np.concatenate(errors))

    def _checked_settings(self) -> tuple[float, float, bool]:
        epsilon = positive("epsilon", self.epsilon, or_zero=True)
        return positive("C", self.C), epsilon, self.kernel != "sigmoid"


def work_limit(rows: int) -> float:
    """The multiplications that a fold may take: far more than any in the default space does."""
    return 5e7 + 5e3 * rows**2


def _prepared(data: FoldData) -> tuple[Floats, float, list[Floats]]:
    """The centred target, its spread, and each fold as weights that are 0 outside its training."""
    scaling = Scaling.of(data.y, data.weights)
    folds = [data.row_weights * np.bincount(a, minlength=len(data.y)) for a, _ in data.folds]
    return data.y - scaling.mean, float(scaling.spread), folds
