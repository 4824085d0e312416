"""What a model can learn from trials that failed, broke a constraint, or were stopped early."""

import numpy as np

from heurika.core.arrays import Floats, Indices, Mask
from heurika.core.losses import FAILED, INFEASIBLE, LARGEST_EXACT, compress, to_losses
from heurika.core.objective import signs_of
from heurika.core.trials import Trials
from heurika.optimizers.operators.halving import steps_to_settle

#: A trial learnt fast if it settled within this share of its steps, or if its first two steps left
#: no more than this share of the way down from a poor trial's first report.
SOON, LITTLE_LEFT = 0.2, 0.13


def results(trials: Trials) -> tuple[Floats, Mask]:
    """The values as if there were no constraints, NaN for a failure; and which are feasible.

    Until one is, the violation is the only objective.
    """
    losses = trials.losses.reshape(len(trials), len(trials.directions))
    values = tamed_values(trials) if len(trials) else losses
    if len(screened := trials.screened):
        values[screened, 0] = _reports(trials, screened, -1)
        losses = to_losses(values * signs_of(trials.directions), trials.violations)
    scored, feasible = losses[:, 0] < FAILED, losses[:, 0] < INFEASIBLE
    if feasible.any():
        return values, feasible
    stand_ins = np.full(losses.shape, np.nan)
    stand_ins[scored, 0] = compress(losses[scored, 0])
    return stand_ins * signs_of(trials.directions), scored


def misleading(trials: Trials) -> Indices:
    """The screened trials, if the first whole one shows that early steps say little of the end.

    So it is if that one failed, broke a constraint, gained nothing on them, or learnt so fast
    that slower ones may pass it.
    """
    if not len(screened := trials.screened):
        return screened
    after = np.arange(len(trials)) >= max(trials.to_screen, screened[-1])
    if not (whole := ~trials.pruned & after | ~np.isnan(trials.values)).any():
        return screened[:0]
    first, (sign,) = int(whole.argmax()), signs_of(trials.directions)
    curve = sign * trials.curves[first].values if first in trials.curves else np.zeros(1)
    if not trials.losses[first] < (sign * _reports(trials, screened, -1)).min():
        return screened
    firsts = sign * _reports(trials, screened, 0)
    untrained = np.quantile(np.where(abs(firsts) < LARGEST_EXACT, firsts, curve[0]), 0.75)
    leapt = curve[:2].min() - curve.min() <= LITTLE_LEFT * (untrained - curve.min())
    return screened if leapt or steps_to_settle(curve) <= SOON * len(curve) else screened[:0]


def _reports(trials: Trials, rows: Indices, step: int) -> Floats:
    curves = trials.curves
    return np.array([curves[row].values[step] for row in rows]).clip(-LARGEST_EXACT, LARGEST_EXACT)


def tamed_values(trials: Trials) -> Floats:
    """A column an objective, with NaN for a failure. Huge values are compressed, as losses are."""
    # Signed values have a guess for each pruned trial.
    signs = signs_of(trials.directions)
    values = trials.signed_values.reshape(len(trials), len(signs)) * signs
    tamed = to_losses(values, np.zeros(len(values)))
    return np.where(np.isnan(values), np.nan, tamed)
