"""A tuned model, with the error to expect of it."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.display import Plottable
from heurika.core.surrogate import transform_of
from heurika.core.wording import shown
from heurika.models.model import Model
from heurika.tuning.dataset import LEAST_GROUPS, Dataset, is_count
from heurika.tuning.diagnostics import NewGroups, dominant_rows, importance, new_groups, refitted
from heurika.tuning.held_out import HeldOut
from heurika.tuning.metrics import Scores
from heurika.tuning.nested_cv import NestedCV
from heurika.tuning.search_space import is_blend
from heurika.tuning.splitting import FOLDS, goes_forward, grouped_folds, splits_groups
from heurika.tuning.tuner import Fit, Tuner


class Tuned(Plottable, page="tuning"):
    """What `tune` returns. Without outer folds, what rests on them is None.

    Attributes:
        model: The `Model`, refitted on all rows.
        params: Its hyperparameters; for a blend, each member's with its weight.
        search: The search on all rows. A blend has one for each tuned member, in ``searches``.
        selection_score: The search's own best value. It flatters the model.
        score: ``rmse``, ``mae``, ``mape`` (per cent), ``cc``, ``r2`` and any metric of your own,
            on rows that the search never saw. Classes have ``log_loss``, ``accuracy``,
            ``balanced_accuracy`` and ``auc``.
        baseline: The same for predicting the training rows' mean, or their classes' shares.
            With folds in time it is the better of that and the mean of the latest rows, and
            ``baseline_name`` says which.
        beats_baseline: Whether the model is better by more than two paired standard errors.
        grouping: The curves or batches that were found to be the groups, if any.
        predictions: The measured and the held-out predicted target of each row; for classes, also
            each one's probability.
        folds: For each repeat, the (train, test) positions of its outer folds.
        scores_by_repeat: The scores of each repeat, whose mean is ``score``. It is also called
            ``scores_by_draw``.
        transform: The scale on which the final model takes the target, such as "log".
        reused: How many trials the journal held already.

    >>> import heurika as hk
    >>> x = np.arange(12.0)
    >>> tuned = hk.tune("linear", x[:, None], 2 * x + 1, cv=3, seed=0)
    >>> round(tuned.score["r2"], 9), tuned.beats_baseline, tuned.model.predict([[20]]).round(9)
    (1.0, True, array([41.]))
    """

    score: Any = None
    baseline: Any = None
    beats_baseline: bool | None = None
    predictions: Any = None
    scores_by_repeat: Any = None
    scores_by_draw: Any = None

    def __init__(self, nested: NestedCV, tuner: Tuner, fits: list[Fit]) -> None:
        self.dataset, self.metric, self.seed = nested.dataset, nested.dataset.metric, nested.seed
        self.grouping, self._ungrouped = nested.grouping, nested.ungrouped
        self._fit, *self._outer_fits = fits
        self.protocol, self.label = nested.protocol, tuner.label
        self.is_blend, self.baseline_name = is_blend(tuner.label), self.dataset.kind.baseline_name
        #: The unfitted model by its label, or each member of a blend.
        self.estimators = {t.label: t.estimator for t in getattr(tuner, "members", [tuner])}
        self.transform = transform_of(self._fit.estimator).name
        self.search_rows = min(tuner.rows, len(self.dataset))
        self.params, self.selection_score = self._fit.params, self._fit.selection_score
        self.searches, self.search = self._fit.searches, next(iter(self._fit.searches.values()))
        self.reused = nested.journal.reused if nested.journal else 0
        self.folds = nested.outer.repeats if self._outer_fits else []
        self._is_nested = bool(self.folds) and self.protocol == "nested"
        self.model = self._model(self._fit, self.dataset)
        if not self.folds:
            return
        self.held_out = held_out = nested.outer.of(fit.predicted for fit in self._outer_fits)
        baselines = nested.outer.baselines
        self.baseline_name = min(baselines, key=lambda name: baselines[name].loss)
        self._baseline = baselines[self.baseline_name]
        self.score, self.baseline = held_out.score, self._baseline.score
        self.scores_by_repeat = self.scores_by_draw = held_out.by_repeat
        self.predictions = held_out.frame()
        if self._is_nested:
            self.beats_baseline = all(map(held_out.beats, baselines.values()))
            self.model = self._calibrated(self.model)

    def _model(self, fit: Fit, dataset: Dataset) -> Model:
        return dataset.kind.model(
            estimator=fit.estimator,
            columns=dataset.columns,
            fill=fit.fill,
            training=dataset.given,
            target=dataset.target,
            target_unit=dataset.table.units.get(dataset.target, ""),
            measured=dataset.y,
            params=self.params,
            seed=self.seed,
        )

    def _calibrated(self, model: Model) -> Model:
        """With the outer folds' score, and the intervals or sets that their errors give."""
        rows, predicted = self.held_out.rows, self.held_out.predicted
        residuals = self.dataset.kind.residuals(self.dataset.y[rows], predicted)
        model = replace(model, score=self.score, baseline=self.baseline)
        model = replace(model, residuals=residuals, residual_groups=self.dataset.groups[rows])
        return model.calibrated(rows, predicted, [fit.uncertainty for fit in self._outer_fits])

    @cached_property
    def intervals(self) -> pd.DataFrame | None:
        """The 90% bounds, or sets of classes, of ``predictions["predicted"]``.

        A table of over 4,000 rows has no bounds.
        """
        if not self._is_nested:
            return None
        found = self.model.held_out_intervals(self.held_out.predicted, self.held_out.places[0])
        return pd.DataFrame(found, self.predictions.index) if found else None

    @cached_property
    def errors_by_group(self) -> pd.DataFrame | None:
        """Each group's held-out rows, RMSE, MAE and mean residual (``bias``), the worst first.

        Classes have log loss and accuracy.
        """
        labels = self.dataset.labels
        if not self.folds or labels is None or not pd.Index(labels).has_duplicates:
            return None
        rows, held_out, error = self.held_out.rows, self.held_out, self.dataset.kind.error
        name = getattr(self.dataset.table.groups, "name", None) or "group"
        by = pd.Series(labels[rows], name=name)
        each = self.dataset.kind.row_errors(self.dataset.y[rows], held_out.predicted)
        errors = pd.DataFrame(each).groupby(by).mean()
        errors[error.name] **= 1 / error.power
        errors.insert(0, "rows", pd.Series(rows).groupby(by).nunique())
        return errors.sort_values(error.name, ascending=False, kind="stable")

    @cached_property
    def training_score(self) -> Scores:
        """The metrics on the rows that the model was fitted to, which flatter it most of all."""
        is_holdout = self.protocol == "holdout"
        rows = self.dataset.take(self.folds[0][0][0]) if is_holdout else self.dataset
        return rows.scores(self._fit.predict(rows))

    @cached_property
    def importance(self) -> pd.Series | None:
        """The rise in held-out RMSE, or log loss, when each column is scrambled, largest first."""
        if not self.folds:
            return None
        return importance(self.dataset, self.folds[0], self._outer_fits, self.seed)

    @property
    def evaluation(self) -> str:
        """How the score was measured, in words."""
        if not self.folds:
            return "no outer folds"
        if self.protocol == "holdout":
            return f"one holdout of {len(self.predictions)} rows, which also chose the model"
        folds, groups = self.folds[0], len(np.unique(self.dataset.groups))
        how = f", repeated {len(self.folds)} times" if self.folds[1:] else ""
        if goes_forward(folds, self.dataset):
            how = ", predicted from earlier rows"
        elif len(folds) == groups < len(self.dataset) and not splits_groups(folds, self.dataset):
            how = ", one for each group"
        stratified = is_count(self.dataset.cv) and self.dataset.kind.strata(self.dataset.y).any()
        if stratified and not goes_forward(folds, self.dataset):
            how = f", stratified{how}"
        if self.grouping and self.grouping.is_curve:
            how = f" of whole curves{how}"
        return f"nested cross-validation, {len(folds)} outer fold{'s' * (len(folds) > 1)}{how}"

    @property
    def verdict(self) -> str:
        """Whether the model beats predicting the mean, in plain words."""
        if self.score is None:
            return "The model was not evaluated on held-out rows, so its error is unknown."
        figures, baseline = self.held_out.against(self._baseline), f"the {self.baseline_name}"
        ours, theirs = self.held_out.loss, self._baseline.loss
        if self.protocol == "holdout":
            return (
                f"The model has {figures} for {baseline}, on the same test rows that chose it. "
                "That is a selection score: expect a larger error on new samples."
            )
        rows = f" on new {self.grouping.plural}" if self.grouping else ""
        if self._failure:
            rows += f" for known {self._failure.grouping.plural}"
        against = f"predicting {baseline}{rows}: {figures}"
        if self.beats_baseline:
            said = f"The model beats {against}, beyond two standard errors."
            return f"{said} {self.condition}".strip()
        if ours < theirs and not math.isclose(ours, theirs):
            return f"The model is not shown to beat {against}, a gain within the noise."
        return f"The model does not beat {against}."

    @cached_property
    def other_scores(self) -> dict[str, Scores]:
        """The scores on other kinds of row than ``score`` is for, such as 'a new value of "lot"'.

        They come from refitting the tuned model, with no new search.
        """
        found = {each.grouping.new: each.model.score for each in self._new_groups}
        if self.grouping and self._is_nested:
            folds = grouped_folds(self._ungrouped, FOLDS, seed=0)
            known = refitted(self._fit, HeldOut(self._ungrouped, [folds]))
            found = {self.grouping.known: known.score} | found
        return found

    @property
    def condition(self) -> str:
        """For which new rows the model does not beat the mean, although it does by its score."""
        if (found := self._failure) is None:
            return ""
        new, plain = found.grouping.new, self.dataset.kind.baseline_name
        figures = found.model.against(found.mean)
        return f"For {new} it is not shown to beat the {plain}: {figures}.{found.caution}"

    @cached_property
    def caveats(self) -> list[str]:
        """What the score hides: rows that make most of the error, or another kind of new row."""
        if not self._is_nested:
            return []
        said = list(dominant_rows(self.held_out))
        said += self.dataset.kind.caveats(self.dataset.y, self.held_out.folds)
        if grouping := self.grouping:
            tested = self.metric.tested
            known = shown(self.other_scores[grouping.known][tested.name])
            said.append(
                f"{grouping.reason} For {grouping.known}, expect {tested.label} {known}; "
                '--group none (groups="none") tunes for that, and may do better.'
            )
        for each in self._new_groups:
            if each is not self._failure:
                figures = f"{each.model.against(each.mean)} for the {self.model.baseline_name}"
                said.append(
                    f"The score is for known {each.grouping.plural}. For {each.grouping.new}, "
                    f"expect {figures}.{each.caution}"
                )
        for values in [e.grouping for e in self._new_groups if not e.grouping.is_curve][-1:]:
            advice = f" If {values.names} marks batches, give that column as the group."
            enough = values.groups.max() + 1 >= LEAST_GROUPS  # or the advice would be refused
            said.append(
                f"The {self.model.intervals_name} are for known values too.{advice * bool(enough)}"
            )
        return said

    @cached_property
    def _new_groups(self) -> list[NewGroups]:
        return list(new_groups(self.held_out, self._fit)) if self._is_nested else []

    @property
    def _failure(self) -> NewGroups | None:
        failures = (each for each in self._new_groups if not each.beats_mean)
        return next(failures, None) if self.beats_baseline else None
