"""`compare`: several models and optimizers on the same outer folds."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.display import Plottable
from heurika.core.errors import InputError, showing_options, unknown
from heurika.core.space import Params
from heurika.core.wording import shown
from heurika.plugins.lookup import OptimizerLike, get_optimizer
from heurika.tuning.dataset import numeric_column
from heurika.tuning.held_out import HeldOut
from heurika.tuning.metrics import USUAL, Metric, Scores, reported
from heurika.tuning.nested_cv import DEFAULTS, NestedCV, nested_cv
from heurika.tuning.search_space import is_blend
from heurika.tuning.tune import tuners_for
from heurika.tuning.tuned import Tuned
from heurika.tuning.tuner import Tuner

MEAN = "mean"
BASELINES = (MEAN, "linear", "stepwise")


class Comparison(Plottable, page="comparison"):
    """What `compare` returns.

    Attributes:
        scores: The held-out metrics, a row a model, the best first.
        training_scores: The metrics on the rows that each model was fitted to.
        superiority: For each pair, by how many per cent the better is so in each metric, and
            whether that is ``beyond_noise``: more than two paired standard errors.
        predictions: The measured target, and each model's held-out prediction.
        tuned: Each model's `Tuned`, by its label.
        baselines: The labels of those that predict a mean: of all rows, and with folds in time
            also of the latest.
        notes: Sentences on anything that was left out, or needs care.

    >>> x, noise = np.random.default_rng(0).normal(size=(2, 20))
    >>> scores = compare(["linear"], x[:, None], x + noise / 10, cv=2, seed=0).scores
    >>> scores.index[-1], bool(scores.loc["linear", "rmse"] < 0.2)
    ('mean', True)
    """

    def __init__(
        self, outer: HeldOut, tuned: dict[str, Tuned], others: dict[str, HeldOut], notes: list[str]
    ) -> None:
        mean = tuned[MEAN]
        self.dataset, self.metric, self.seed = mean.dataset, mean.metric, mean.seed
        self.grouping, self.folds, self.reused = mean.grouping, mean.folds, mean.reused
        self.notes = [*notes, self.grouping.reason] if self.grouping else notes
        self.baselines, self.evaluation = list(outer.baselines), mean.evaluation
        plain = self.baselines[0]  # what the model of the mean predicts
        self.tuned = tuned = {plain if name == MEAN else name: tuned[name] for name in tuned}
        held_out = {name: each.held_out for name, each in tuned.items()} | outer.baselines | others
        self.scores = _frame({name: each.score for name, each in held_out.items()}).sort_values(
            self.metric.name, ascending=self.metric.direction == "minimize", kind="stable"
        )
        training = _frame({name: each.training_score for name, each in tuned.items()})
        self.training_scores = training.reindex(self.scores.index).where(self.scores.notna())
        rows, metrics = self.scores.loc, reported(self.metric)
        self.superiority = pd.DataFrame(
            {"model": better, "over": worse}
            | superiority(rows[better], rows[worse], metrics)
            | {"beyond_noise": held_out[better].beats(held_out[worse])}
            for better, worse in combinations(self.scores.index, 2)
        )
        self.predictions = held_out[plain].frame()[["measured"]].copy()
        for name in self.scores.index:
            self.predictions[name] = held_out[name].frame()["predicted"].to_numpy()

    @property
    def verdict(self) -> str:
        """Which model is best, and which it is not told apart from."""
        best = self.scores.index[0]
        against = self.superiority[self.superiority["model"] == best]
        level = list(against["over"][~against["beyond_noise"]])
        figure = f"{self.metric.label} {shown(float(self.scores[self.metric.name].iloc[0]))}"
        figure += f" on new {self.grouping.plural}" if self.grouping else ""
        if best in self.baselines:
            return f"No model beats predicting the {best} ({figure})."
        condition = self.tuned[best].condition if best in self.tuned else ""
        caution = condition and f" {condition}"
        if not level:
            return f"{best} is best ({figure}), and beats every other beyond the noise.{caution}"
        if unbeaten := [name for name in level if name in self.baselines]:
            caution = f" So it is not shown to beat predicting the {unbeaten[0]}."
        return f"{best} scores best ({figure}), within the noise of {', '.join(level)}.{caution}"


@showing_options(DEFAULTS)
def compare(
    models: Sequence[Any],
    X: Any,
    y: Any = None,
    *,
    optimizers: Sequence[OptimizerLike] = ("auto",),
    ranges: Any = None,
    members: Sequence[Any] | None = None,
    existing: Any = None,
    **options: Any,
) -> Comparison:
    """Tune each model with each optimizer, and score all on the same outer folds.

    The baselines ``mean``, ``linear`` and ``stepwise`` are always among them.

    >>> import heurika as hk
    >>> X, y = hk.load("diabetes", return_X_y=True)
    >>> compare(["elm:activation=sine"], X, y, optimizers=["grid"], seed=0).scores.index[-1]
    'mean'

    Args:
        models: What `tune` takes, or ``(regressor, space)`` pairs.
        optimizers: Each tunes every model that has something to search.
        ranges: Changes to the default spaces. Each applies to the models that have its name.
        members: The surrogates that the model ``"auto"`` blends.
        existing: Another model's prediction for each row, to be scored beside these.
        options: As for `tune`.
    """
    models = [models] if isinstance(models, str) else list(models)
    optimizers = [optimizers] if isinstance(optimizers, str) else list(optimizers)
    if not optimizers:
        raise InputError("name at least one optimizer")
    pairs = [model if isinstance(model, tuple) else (model, None) for model in models]
    given = _with_ranges(tuners_for(pairs, optimizers[0], members), ranges or {})
    with nested_cv(compare, X, y, options, given) as nested:
        tuners, notes = _tuners(given, optimizers, nested)
        outer, others = nested.outer, {}
        if existing is not None:
            name = str(getattr(existing, "name", None) or "existing")
            name = _unused(name, [*tuners, *outer.baselines, "measured"])
            what = f'the predictions "{name}"'
            values = numeric_column(existing, what, outer.dataset.given)
            others[name] = outer.of([outer.dataset.kind.given(values, what)[outer.rows]])
            notes.append(
                f'"{name}" is scored as given. If it was fitted to these rows, that flatters it.'
            )
        fits = zip(tuners.items(), nested.run(list(tuners.values())), strict=True)
        tuned = {name: Tuned(nested, tuner, each) for (name, tuner), each in fits}
        return Comparison(outer, tuned, others, notes)


def superiority(ours: Any, theirs: Any, metrics: Sequence[Metric] = USUAL) -> dict[str, float]:
    """By how many per cent one model is better than another; NaN where that is undefined.

    >>> ours, theirs = {"rmse": 0.9165, "cc": 0.9692}, {"rmse": 1.9611, "cc": 0.7116}
    >>> {name: round(gain, 2) for name, gain in superiority(ours, theirs).items()}
    {'rmse': 53.27, 'cc': 26.58}
    """

    def gain(metric: Metric) -> float:
        a, b = float(ours[metric.name]), float(theirs[metric.name])
        if metric.direction == "minimize":
            return 100 * (b - a) / b if b > 0 else np.nan
        return 100 * (a - b) / a if a > 0 and b > 0 else np.nan

    return {metric.name: gain(metric) for metric in metrics if metric.name in ours}


def _with_ranges(tuners: list[Tuner], ranges: dict[str, Any]) -> list[Tuner]:
    """Each range goes to the models that have its hyperparameter, and no space of their own."""
    known: list[Params] = [
        {} if is_blend(tuner.label) or tuner.space is not None else tuner.estimator.get_params()
        for tuner in tuners
    ]
    every = set().union(*known)
    for name in ranges.keys() - every:
        raise unknown("hyperparameter", name, sorted(every), "no model that is compared has it")
    return [
        replace(tuner, ranges={name: ranges[name] for name in ranges if name in own})
        for tuner, own in zip(tuners, known, strict=True)
    ]


def _tuners(
    given: list[Tuner], optimizers: Sequence[OptimizerLike], nested: NestedCV
) -> tuple[dict[str, Tuner], list[str]]:
    """Each model with each optimizer, then the baselines; and notes of any that is left out."""
    tuners: dict[str, Tuner] = {}
    for tuner in given:
        searched = is_blend(tuner.label) or tuner.space_for(nested.dataset).dimensions
        for optimizer in map(get_optimizer, optimizers if searched else optimizers[:1]):
            by = f" by {optimizer.label}" if searched and optimizers[1:] else ""
            label = _unused(tuner.label + by, tuners)
            tuners[label] = nested.prepare(replace(tuner, optimizer=optimizer))
    notes = []
    for name in (name for name in BASELINES if name not in tuners):
        try:
            tuners[name] = nested.prepare(*tuners_for([(name, None)], "auto"))
        except InputError as error:  # a table too large for a baseline is no reason to stop
            notes.append(f"The baseline {name} is left out: {error}.")
    return tuners, notes


def _unused(label: str, taken: Collection[str]) -> str:
    labels = (label if number == 1 else f"{label} ({number})" for number in count(1))
    return next(each for each in labels if each not in taken)


def _frame(scores: dict[str, Scores]) -> pd.DataFrame:
    return pd.DataFrame(scores, dtype=float).T.rename_axis("model")
