"""The model ``auto``: several surrogates, weighted by their out-of-fold errors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone

from heurika.core.arrays import Floats
from heurika.core.space import Params
from heurika.surrogates.blend import Blend
from heurika.surrogates.gp import GP
from heurika.surrogates.kernel_model import MAX_ROWS
from heurika.tuning.cross_validation import CrossValidation
from heurika.tuning.effort import Effort, candidate_seconds
from heurika.tuning.recipe import Context, Fit, Settings, TuningRecipe
from heurika.tuning.sample import Sample
from heurika.tuning.search_space import Tunable

#: A smooth model that weighs each descriptor, and two that take over where there is little signal.
SELF_TUNING = ("gp", "linear", "mean")
LEAST_WEIGHT = 0.02
PRIOR_ROWS = 8


@dataclass(frozen=True)
class BlendingRecipe:
    """Tune a Laplacian KRR, which follows steps and kinks, and blend it with `SELF_TUNING`.

    Past the kernel models' limit on rows, an ELM stands in for them.
    """

    searched: TuningRecipe
    others: tuple[Tunable, ...]
    effort: Effort
    label: str = "auto"

    @classmethod
    def plan(cls, settings: Settings, sample: Sample, seconds: float) -> "BlendingRecipe":
        names = ("krr", *SELF_TUNING) if len(sample) <= MAX_ROWS else ("elm", *SELF_TUNING[1:])
        first, *others = map(Tunable.of, names)
        searched = TuningRecipe.plan(first, settings, sample, seconds / 2)
        fitting = sum(candidate_seconds(each.estimator, *sample.matrix.shape) for each in others)
        effort = replace(searched.effort, seconds=searched.effort.seconds + fitting / 2)
        return cls(searched, tuple(others), effort)

    def fit(self, sample: Sample, context: Context) -> Fit:
        objective = self.searched.objective(sample, context)
        search = self.searched.search(objective, context)
        members = [self.searched.model, *self.others]
        params: list[Params] = [search.params, *({} for _ in self.others)]
        predicted = np.vstack(
            [
                objective.predictions(objective.data, params[:1]),
                *(_out_of_fold(member, objective) for member in self.others),
            ]
        )
        weights = blend_weights(predicted - objective.measured, objective.shares)
        kept = [i for i in np.argsort(-weights, stable=True) if weights[i]]
        estimators = [clone(members[i].estimator).set_params(**params[i]) for i in kept]
        score = objective.metric.measure(objective.measured, weights @ predicted, objective.shares)
        return replace(
            Fit.of(Blend(estimators, weights[kept].tolist()), {}, sample),
            params={members[i].label: {"weight": float(weights[i]), **params[i]} for i in kept},
            selection_score=float(score),
            searches={self.searched.label: search},
        )


def blend_weights(errors: Floats, shares: Floats) -> Floats:
    """Weights of the rows of ``errors``, none negative and 1 in sum, with the least squared error.

    Few rows cannot tell how errors cancel, so `PRIOR_ROWS` imaginary ones, on which the members
    err independently, draw the weights towards the inverse of each member's squared error.

    >>> errors = np.tile([[1.0, -1.0], [-3.0, 3.0], [9.0, 9.0]], 5000)
    >>> blend_weights(errors, np.ones(10_000) / 10_000).round(2).tolist()
    [0.75, 0.25, 0.0]
    """
    usable = np.isfinite(errors).all(axis=1)
    scaled = errors[usable] * np.sqrt(shares)
    scaled /= np.linalg.norm(scaled, axis=1).max() or 1.0
    prior = np.diag(np.linalg.norm(scaled, axis=1) * np.sqrt(PRIOR_ROWS / np.count_nonzero(shares)))
    # The last equation keeps the solution from 0; its direction does not depend on that one's size.
    equations = np.vstack([scaled.T, prior, np.ones(len(scaled))])
    weights = np.zeros(len(errors))
    weights[usable] = nnls(equations, np.r_[np.zeros(len(equations) - 1), 1.0])[0]
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())


def _out_of_fold(member: Tunable, beside: CrossValidation) -> Floats:
    """A self-tuning member's predictions, on the rows and folds of the searched one."""
    rows = beside.sample
    if isinstance(member.estimator, GP):  # learning its length scales once is five times quicker
        fit = Fit.of(member.estimator, {}, rows)
        inputs = rows.inputs(fit.fill)
        return np.asarray(
            fit.estimator.predict_held_out(inputs, rows.y, beside.folds, rows.weights)
        )
    objective = CrossValidation(member, rows, cv=beside.folds)
    return objective.predictions(objective.data, [{}])
