"""The residuals of a fit's trials, and the standard errors of the parameters that they give."""

from itertools import chain

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.parameters import Real
from heurika.core.space import Space

#: The relative step that measures a slope best. A longer one curves, and a shorter one rounds.
SLOPE_SPACING = 1e-6
#: A parameter near 0 is taken to be this share of its range in size.
LEAST_SIZE = 1e-4
#: Two measurements of the Jacobian agree along a direction if they differ by less than this share.
AGREEMENT = 0.1
#: Beside slopes of 1, one below the first is rounding, as is one below the second that disagrees.
ROUNDING, FLAT = 1e-9, 1e-4
#: A difference of rounded residuals gives a slope if it spans so many units of rounding.
LEAST_UNITS = 50


class Residuals(dict[int, Floats]):
    """By trial, only those of the latest, the best, and those that show the slopes at the best."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._codes: dict[int, Floats] = {}

    def thin(self, first: int, codes: Floats, best: int) -> None:
        """Note the candidates of a batch whose residuals were just added, and let go of others."""
        self._codes |= {trial: codes[trial - first].copy() for trial in self if trial >= first}
        latest = max(len(codes), 32)  # an optimizer reads those of its last batch
        if len(self) > 2 * (latest + self._space.dimensions):
            neighbours = self._neighbours(best)[1] if best in self else []
            for trial in self.keys() - {best, *np.ravel(neighbours), *list(self)[-latest:]}:
                del self[trial]
            self._codes = {trial: self._codes[trial] for trial in self}  # snapshots have the old

    def standard_errors(self, best: int) -> dict[str, float]:
        """Those of the real parameters of this trial.

        The Jacobian is measured twice, from different trials. What they do not settle is NaN.
        """
        if best not in self:
            return {}
        reals, neighbours = self._neighbours(best)
        codes, residuals = self._codes[best], self[best]
        errors, sizes = np.full(reals.sum(), np.nan), typical_sizes(self._space, codes)[reals]
        if len(neighbours) == 2:
            steps = np.array([[self._codes[t] - codes for t in each] for each in neighbours])
            changes = np.array([[self[t] - residuals for t in each] for each in neighbours])
            first, second = np.linalg.solve(steps[..., reals] / sizes, changes).swapaxes(1, 2)
            errors = sizes * standard_errors(residuals, first, first - second)
        names = np.array(list(self._space.parts))[reals]
        return dict(zip(names.tolist(), errors.tolist(), strict=True))

    def _neighbours(self, best: int) -> tuple[Mask, list[list[int]]]:
        """The real parameters, and up to two sets of trials that each give the slopes along them.

        A trial that moves no residual by many units of rounding says nothing of a slope. The
        nearest may move none at all, so the slightest moves are looked at for that unit too.
        """
        here = self[best]
        moves = {t: np.abs(r - here).max() for t, r in self.items() if len(r) == len(here)}
        slightest = sorted(filter(moves.get, moves), key=moves.__getitem__)[:6]
        reals, found = self._nearest(best, np.array(list(moves)))
        changes = np.array([self[t] - here for t in chain(slightest, *found)])
        near = changes[len(slightest) :]
        least = LEAST_UNITS * (rounding_unit(changes) or (near.any() and rounding_unit(near)))
        if least or not near.any():
            return self._nearest(best, np.array([best, *(t for t in moves if moves[t] > least)]))
        return reals, found

    def _nearest(self, best: int, trials: Indices) -> tuple[Mask, list[list[int]]]:
        """A QR decomposition with pivoting picks steps of different ways, the exactest first."""
        from scipy.linalg import qr

        sizes = typical_sizes(self._space, self._codes[best])
        steps = np.nan_to_num(np.array([self._codes[t] for t in trials]) - self._codes[best])
        reals = ~np.isnan(sizes)
        distinct = np.unique(steps, axis=0, return_index=True)[1]
        alike = distinct[~steps[distinct][:, ~reals].any(axis=1)]
        trials, steps = trials[alike], steps[alike][:, reals] / sizes[reals]
        weighted = steps / (np.vecdot(steps, steps)[:, None] + SLOPE_SPACING**2)
        found: list[list[int]] = []
        while len(found) < 2 and 0 < (needed := reals.sum()) <= len(trials):
            triangle, order = qr(weighted.T, mode="r", pivoting=True)
            if abs(triangle[-1, needed - 1]) < 1e-6:  # no step goes that way
                break
            found.append(trials[order[:needed]].tolist())
            trials, weighted = trials[order[needed:]], weighted[order[needed:]]
        return reals, found


def typical_sizes(space: Space, codes: Floats) -> Floats:
    """What a step in each `Real` of a candidate is relative to; NaN for the other codes.

    >>> typical_sizes(Space({"rate": (0, 9), "n": [1, 2]}), np.array([3.0, 0])).tolist()
    [3.0, nan]
    """
    sizes = np.full(space.width, np.nan)
    for _, real, _, columns in space.varying:
        if isinstance(real, Real) and real.size == np.inf:
            width, size = real.high - real.low, abs(codes[columns.start])
            sizes[columns] = min(max(size, 0 if real.log else LEAST_SIZE * width), width)
    return sizes


def rounding_unit(changes: Floats) -> float:
    """What these changes of residuals are all multiples of, as a solver's printed digits make them.

    A row is of one trial. It is 0 if there is no such unit, and infinite if nothing has changed.

    >>> rounding_unit(np.array([[0, 0.75, -0.5]])), rounding_unit(np.array([[0, 0.7, np.pi]]))
    (0.25, 0.0)
    """
    sizes = np.unique(np.abs(np.append(changes, 0)))
    gaps = np.diff(sizes)
    unit = gaps.min(initial=np.inf, where=gaps > 1e-5 * sizes[-1])
    if np.allclose(sizes / unit, np.round(sizes / unit), 0, 1e-3):
        return float(unit)
    # Weights give each residual a unit of its own, which shows where it has changed twice.
    sizes = np.abs(changes[:, np.count_nonzero(changes, axis=0) > 1])
    units = sizes.min(axis=0, initial=np.inf, where=sizes > 0)
    whole = np.isclose(sizes / units, np.round(sizes / units), 0, 1e-6).all(axis=0)
    whole &= units > 1e-5 * sizes.max(initial=0)
    return float(np.median(units[whole])) if whole.any() else 0.0


def standard_errors(residuals: Floats, jacobian: Floats, mismatch: Floats) -> Floats:
    """The roots of the diagonal of s²(JᵀJ)⁻¹, where J is known only to within ``mismatch``.

    They are infinite for parameters that can move, alone or together, and change no residual.
    """
    norms = np.linalg.norm(jacobian, axis=0)
    lost = AGREEMENT * norms <= np.linalg.norm(mismatch, axis=0)
    norms[lost & (norms <= FLAT * norms.max())] = np.inf  # such a column is nothing but error
    _, slopes, directions = np.linalg.svd(np.linalg.qr(jacobian / norms, mode="r"))
    slopes = np.r_[slopes, np.zeros(len(norms) - len(slopes))]
    unsure = np.linalg.norm(mismatch / norms @ directions.T, axis=0) > AGREEMENT * slopes
    flat = slopes < np.where(unsure, FLAT, ROUNDING)
    if (unsure & ~flat).any():
        return np.full(len(norms), np.nan)
    freedom = len(residuals) - np.count_nonzero(~flat)
    deviation = np.linalg.norm(residuals) / freedom**0.5 if freedom else np.nan
    errors = deviation * np.linalg.norm(directions[~flat] / slopes[~flat, None], axis=0) / norms
    return np.where(np.linalg.norm(directions[flat], axis=0) > 10 * FLAT, np.inf, errors)
