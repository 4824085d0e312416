"""The model ``auto``: tune several surrogates, and blend those that help."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone

from heurika.surrogates.blend import Blend
from heurika.tuning.effort import Effort
from heurika.tuning.recipe import Context, Fit, Settings, TuningRecipe
from heurika.tuning.sample import Sample
from heurika.tuning.search_space import Tunable

MEMBERS = ("gp", "svr", "krr")


@dataclass(frozen=True)
class BlendingRecipe:
    members: tuple[TuningRecipe, ...]
    label: str = "auto"

    @classmethod
    def plan(cls, settings: Settings, sample: Sample, seconds: float) -> "BlendingRecipe":
        share = seconds / len(MEMBERS)
        return cls(
            tuple(TuningRecipe.plan(Tunable.of(m), settings, sample, share) for m in MEMBERS)
        )

    @property
    def effort(self) -> Effort:
        each = [member.effort for member in self.members]
        return Effort(
            sum(e.budget for e in each), min(e.rows for e in each), sum(e.seconds for e in each)
        )

    def fit(self, sample: Sample, context: Context) -> Fit:
        searches, predictions, estimators = {}, [], []
        for member in self.members:
            member = replace(member, effort=replace(member.effort, rows=self.effort.rows))
            objective = member.objective(sample, context)
            search = member.search(
                objective, replace(context, name=f"{context.name} {member.label}")
            )
            searches[member.label] = search
            predictions.append(objective.predictions(objective.data, [search.params])[0])
            estimators.append(clone(member.model.estimator).set_params(**search.params))
        P = np.array(predictions)
        y = objective._measured
        weights = nnls(
            np.vstack([(P - y).T / y.std(), np.ones(len(P))]), np.r_[np.zeros(len(y)), 1]
        )[0]
        weights /= weights.sum()
        fit = Fit.of(Blend(estimators, weights.tolist()), {}, sample)
        params = {
            n: {"weight": w, **s.params} for (n, s), w in zip(searches.items(), weights.tolist())
        }
        score = float(objective.metric.measure(y, weights @ P, objective._shares))
        return replace(
            fit, params=params, searches=dict(reversed(searches.items())), selection_score=score
        )
