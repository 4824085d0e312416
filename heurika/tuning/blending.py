"""The model ``auto``: several surrogates, weighted by their out-of-fold errors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.folds import Fold, with_params
from heurika.core.optimizer import Optimizer
from heurika.core.result import Result
from heurika.core.space import Params
from heurika.core.surrogate import Surrogate
from heurika.core.transforms import Transform, scales_to_try
from heurika.plugins.lookup import get_optimizer
from heurika.surrogates.blend import Blend
from heurika.surrogates.trees import ranked_descriptors
from heurika.tuning.cross_validation import Folded
from heurika.tuning.dataset import Dataset
from heurika.tuning.search_space import BLEND, Ranges, get_regressor
from heurika.tuning.splitting import inner_folds, some_rows
from heurika.tuning.tuner import Fit, RunSearch, Tuner, candidate_seconds

#: One kernel follows kinks, and one is smooth and weighs each descriptor. Trees follow steps and
#: rare values. The last two take over where there is little signal. Each says if a table suits it.
MEMBERS = ("krr", "gp", "elm", "trees", "boosting", "linear", "mean")
#: A member's search is kept short, so that the time of a large table goes to fitting it.
MOST_SEARCH_SECONDS = 2.0
#: With so many trials, a simplex finds a few real settings sooner than a Bayesian search does.
SIMPLEX_BUDGET = 40
#: So many rows settle the members' weights. The blend is then fitted to all.
CHOOSING_ROWS = 10_000
#: Another scale of the target has to lower the error by this share.
LEAST_SCALE_GAIN = 0.01
#: Squared errors fix the weights from fewer rows than others do; see `blend_weights`.
PRIOR_ROWS_OF_SQUARES, PRIOR_ROWS = 8, 24
#: Choosing a member's descriptors flatters it as tuning so many settings would. This was measured,
#: as the gap between inner and outer errors on tables of formulas.
SCREENING = 32
#: A member stays only if the error would be larger by this share without it.
LEAST_GAIN = 0.002
#: One that errs so many times as much as the best is not tried: it may err without bound.
WORST_RATIO = 5
FINEST_STEP = 1 / 256


@dataclass(frozen=True)
class Blender(Tuner):
    """Tune each member, choose the target's scale, and weigh the members by the metric."""

    #: With none, `sized` takes the default members that suit the table.
    members: tuple[Tuner, ...] = ()

    @classmethod
    def of(cls, models: Sequence[object] | None, optimizer: Optimizer, space: Ranges) -> "Blender":
        if isinstance(models, str) or (models is not None and not models):
            raise InputError(f'members is a list of models, such as ["krr", "gp"], not {models!r}')
        members = tuple(Tuner(*get_regressor(model), optimizer) for model in models or ())
        labels = [member.label for member in members]
        for member in members:
            if not isinstance(member.estimator, Surrogate):
                raise InputError(f"a blend's members are surrogates, and {member.label} is not one")
            if labels.count(member.label) > 1:
                raise InputError(f"{member.label} is among the members twice; name each once")
        return cls(Blend([], []), BLEND, optimizer, space, members=members)

    def _default_members(self, dataset: Dataset) -> list[Tuner]:
        _, metric = dataset.kind.blend_metrics
        names = [*MEMBERS, *([] if metric.is_squared else ["trees:average=median"])]
        table = *dataset.matrix.shape, bool(dataset.columns.formulas)
        every = [Tuner(*get_regressor(name), self.optimizer) for name in names]
        if dataset.kind.targets(dataset.y)[1:]:  # tuning itself anew for each class does not pay
            every = [e for e in every if type(e.estimator).own_settings is Surrogate.own_settings]
        return [each for each in every if each.estimator.suits_default_blend(*table)]

    def sized(self, dataset: Dataset, budget: int | None, seconds: float) -> Self:
        if self.space is not None or self.ranges:
            raise InputError(f'a space is for one model, and "{BLEND}" is several; name the model')
        given = self.members or self._default_members(dataset)
        if budget is None:
            dataset = some_rows(dataset, CHOOSING_ROWS, self.seed)
        searched = [each.label for each in given if each.space_for(dataset).dimensions]
        searched = searched or [given[0].label]  # a result has at least one search
        fits, (rows, width) = len(dataset.kind.targets(dataset.y)), dataset.matrix.shape

        def sized(member: Tuner) -> Tuner:
            member = replace(member, optimizer=self.optimizer, seed=self.seed)
            part = dataset.narrowed(_columns(member, range(width)))
            fitting = fits * candidate_seconds(member.estimator, *part.matrix.shape) / 2
            if member.label not in searched:
                return replace(member, budget=0, rows=rows, seconds=fitting)
            share = seconds / 2 / len(searched)  # half of the time is left for fitting
            member = member.sized(part, budget, min(share, MOST_SEARCH_SECONDS))
            quick = not self.members and budget is None and member.budget >= SIMPLEX_BUDGET
            if quick and self.optimizer.automatic and np.isinf(member.space_for(part).size):
                member = replace(member, optimizer=get_optimizer("nelder-mead"))
            return replace(member, seconds=member.seconds + fitting)

        members = tuple(map(sized, given))
        return replace(
            self,
            members=members,
            budget=sum(member.budget for member in members),
            rows=min(member.rows for member in members),
            seconds=sum(member.seconds for member in members),
        )

    def fit(self, dataset: Dataset, run: RunSearch, final: bool) -> Fit:
        part, kind = some_rows(dataset, max(self.rows, CHOOSING_ROWS), self.seed), dataset.kind
        scales = scales_to_try(self.transform, dataset.y)
        # A splitter may shuffle anew each time, so the folds are made once.
        folds = inner_folds(part.cv, part, self.seed)
        rows = part.take(np.concatenate([test for _, test in folds]))
        members, searches = self._tuned_members(part, folds, scales[0], run)
        members = _on_best_scale(members, scales, rows)
        weights, _, scores = _weighed(members, rows)
        order = np.argsort(-weights, stable=True)
        kept = {members[i]: float(weights[i]) for i in order if weights[i]}
        shared = list(kept.values()), [each.columns for each in kept], members[0].scale.name
        blends = [Blend([each.model(k) for each in kept], *shared) for k in range(len(scores))]
        [predicted] = kind.predictions(scores[:, None], rows.y, rows.row_weights)
        return Fit.of(
            kind.predictor(blends, lambda: (scores, rows.y, rows.row_weights)),
            dataset,
            params={each.tuner.label: {"weight": kept[each], **each.searched} for each in kept},
            selection_score=float(rows.score(predicted)),
            searches=searches,
        )

    def _tuned_members(
        self, dataset: Dataset, folds: list[Fold], scale: Transform, run: RunSearch
    ) -> tuple[list["Member"], dict[str, Result]]:
        kind, ranked = dataset.kind, list(range(dataset.matrix.shape[1]))
        if any(_columns(each, ranked) != ranked for each in self.members):
            X = dataset.inputs(dataset.fill_for(self.estimator))
            ranked = ranked_descriptors(X, kind.targets(scale.apply(dataset.y)), dataset.weights)
        dataset = replace(dataset, kind=kind.judged_by(kind.blend_metrics[0]))
        members, searches = [], dict[str, Result]()
        for tuner in self.members:
            columns, params = _columns(tuner, ranked), {}
            if tuner.budget:
                part = dataset if tuner.rows < len(dataset) else replace(dataset, cv=folds)
                tuner = replace(tuner, transform=scale.name)
                name = tuner.label if searches else ""  # the first search has the fit's own name
                searches[tuner.label] = tuner.search(part.narrowed(columns), run, name)
                params = searches[tuner.label].params
            members.append(Member(tuner, columns, params, dataset, folds, scale).self_tuned())
        return members, searches


def _columns(member: Tuner, ranked: Sequence[int]) -> list[int]:
    """As many as it takes of these columns, of which the first matter most."""
    return sorted(ranked[: member.estimator.most_descriptors])


@dataclass(frozen=True, eq=False)
class Member:
    """A member's columns, the settings that its search found, and those learnt for each target."""

    tuner: Tuner
    columns: list[int]
    searched: Params
    dataset: Dataset
    folds: list[Fold]
    scale: Transform
    learnt: Sequence[Params] = ()

    def model(self, target: int) -> Any:
        return with_params(self.tuner.estimator, self.searched | self.learnt[target])

    def self_tuned(self) -> Self:
        model = with_params(self.tuner.estimator, self.searched)
        return replace(self, learnt=list(map(model.own_settings, self._folded().parts)))

    @cached_property
    def scores(self) -> Floats:
        """Out of fold, for each target end to end, less the optimism of tuning on the same rows."""
        folded, scores = self._folded(), []
        for target, data in enumerate(folded.parts):
            measured = data.y[data.held_out]
            errors = self.model(target).rough_out_of_fold(data) - measured
            tuned = sum(map(np.size, (self.searched | self.learnt[target]).values()))
            tuned += SCREENING * (len(self.columns) < self.dataset.matrix.shape[1])
            # Akaike's final prediction error, to first order.
            scores.append(measured + errors * (1 + tuned / len(data.y)))
        return folded.unscaled(scores).ravel()

    def _folded(self) -> Folded:
        part = self.dataset.narrowed(self.columns)
        return Folded(self.tuner.estimator, part, self.folds, self.scale)


def _on_best_scale(members: list[Member], scales: list[Transform], rows: Dataset) -> list[Member]:
    """The members as they are, on the first of the scales, unless another is clearly better."""
    if len(scales) == 1:
        return members
    # Once they are tuned, these are the quickest to try again.
    tuned = [each for each in members if each.searched or any(each.learnt)] or members
    moved = [{each: replace(each, scale=scale) for each in members} for scale in scales[1:]]
    errors = [(1 - LEAST_SCALE_GAIN) * _weighed(tuned, rows)[1]]
    errors += [_weighed([own[each] for each in tuned], rows)[1] for own in moved]
    if not (best := int(np.nan_to_num(errors, nan=np.inf).argmin())):
        return members
    return [each.self_tuned() if any(each.learnt) else each for each in moved[best - 1].values()]


def _weighed(members: list[Member], rows: Dataset) -> tuple[Floats, float, Floats]:
    """The members' weights, the error that they reach, and their scores of each target."""
    targets, (_, metric) = rows.kind.targets(rows.y), rows.kind.blend_metrics
    y, undo = np.concatenate(targets), members[0].scale.undo
    weights = None if rows.weights is None else np.tile(rows.weights, len(targets))
    perfect = metric(y, y, weights)

    def error(scores: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.abs(metric(y, undo(scores), weights) - perfect)

    scores = np.array([each.scores for each in members])
    prior = max(PRIOR_ROWS_OF_SQUARES if metric.is_squared else PRIOR_ROWS, rows.kind.prior_rows)
    shares = blend_weights(scores, error, len(targets) * prior)
    blended = shares[shares > 0] @ scores[shares > 0]
    return shares, float(error(blended)), undo(blended).reshape(len(targets), -1)


def blend_weights(predicted: Floats, error: Callable[[Floats], Floats], prior_rows: int) -> Floats:
    """A weight for each row of ``predicted``, none negative and 1 in sum, with the least error.

    ``error`` gives a value for each row of predictions, 0 if they are perfect. Each member costs
    `LEAST_GAIN` of it. Few rows cannot tell how errors cancel, so ``prior_rows`` imaginary ones, on
    which the members err independently, draw the weights towards the inverse of each member's
    squared error.

    >>> predicted = np.array([[1.0, -1.0], [-3.0, 3.0], [9.0, 9.0]])  # of a target that is 0
    >>> blend_weights(predicted, lambda p: abs(p).mean(axis=1), 0).tolist()
    [0.75, 0.25, 0.0]
    """
    alone, unit = np.nan_to_num(error(predicted), nan=np.inf, posinf=np.inf), np.eye(len(predicted))
    weights: Floats = unit[alone.argmin()]
    if not 0 < (least := alone.min()) < np.inf:
        return weights
    members = np.flatnonzero(alone < WORST_RATIO * least)
    predicted, relative = np.nan_to_num(predicted), alone.clip(max=WORST_RATIO * least) / least

    def loss(candidates: Floats) -> Floats:
        prior = prior_rows / predicted.shape[1] * ((candidates * relative) ** 2).sum(axis=1)
        found = np.hypot(error(candidates @ predicted) / least, np.sqrt(prior))
        found *= (1 + LEAST_GAIN) ** np.count_nonzero(candidates, axis=1)
        return np.where(np.isnan(found), np.inf, found)

    # A step of one member's weight, or all of it, moves to another for as long as that helps.
    step = 0.5
    while step >= FINEST_STEP:
        moves = product(np.flatnonzero(weights), members, (step, 1))
        tried = [weights + min(size, weights[a]) * (unit[b] - unit[a]) for a, b, size in moves]
        losses = loss(np.array([weights, *tried]))
        if losses.min() < (1 - 1e-6) * losses[0]:
            weights = tried[losses.argmin() - 1]
        else:
            step /= 2
    return weights
