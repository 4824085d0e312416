"""`tune`: search a model's hyperparameters, and measure the error to expect on new samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from heurika.core.errors import InputError, showing_options, unknown
from heurika.core.loop import resolve_seed
from heurika.datasets.reading.evidence import linked
from heurika.datasets.table import Table
from heurika.plugins.lookup import OptimizerLike, get_optimizer
from heurika.tuning.blending import Blender
from heurika.tuning.dataset import Dataset
from heurika.tuning.groupings import regrouped
from heurika.tuning.nested_cv import DEFAULTS, nested_cv
from heurika.tuning.search_space import BLEND, Ranges, get_regressor, is_blend
from heurika.tuning.splitting import Splitting, make_folds
from heurika.tuning.tuned import Tuned
from heurika.tuning.tuner import Tuner

__all__ = ["Tuned", "tune", "tune_each"]


@showing_options(DEFAULTS)
def tune(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    optimizer: OptimizerLike = "auto",
    space: Ranges = None,
    ranges: Ranges = None,
    members: Sequence[Any] | None = None,
    evaluate: bool = True,
    protocol: Literal["nested", "holdout"] = "nested",
    **options: Any,
) -> Tuned:
    """Tune a model, and score it by repeating the whole search without each outer fold.

    >>> import heurika as hk
    >>> X, y = hk.load("double-perovskites", return_X_y=True)
    >>> tune("krr", X, y, optimizer="gsa", budget=60, seed=0).beats_baseline
    False

    Args:
        model: A surrogate or its name; ``"auto"``, which blends several; or any scikit-learn
            regressor, classifier or pipeline, with a ``space``. What you set on a surrogate is not
            searched.
        X: The descriptors, or a whole `Table`.
        y: The target: numbers, or classes by their labels.
        optimizer: A name, ``"name:setting=value"``, or an instance.
        space: The hyperparameters to search, in place of the surrogate's default space.
        ranges: Hyperparameters to change in the default space, or to add to it.
        members: The surrogates that ``"auto"`` blends, in place of its own. Plugins will do.
        evaluate: False skips the outer folds, and gives no score.
        protocol: ``"holdout"`` chooses the model on a fifth of the rows and reports the error on
            those same rows, as many papers do. That figure is not the error to expect.

    Other Parameters:
        budget: Candidates in each search. By default it is scaled to the table.
        cv: A number of folds (5), a splitter, or (train, test) pairs; for inner and outer folds.
        groups: A label a row. Rows with one label, one name or equal descriptors share a fold.
            Without it, so do the rows of a curve, where a new curve is much harder to predict.
        sample_weight: Weights of the rows, in fitting and in every metric.
        metric: What the search optimizes: ``rmse``, ``mae``, ``mape``, ``cc``, ``r2``; for
            classes ``log_loss``, ``accuracy``, ``balanced_accuracy`` or ``auc``; or a `Metric` of
            your own. By default, the first.
        classes: Whether a target of whole numbers holds classes. By default that is guessed.
        transform: The scale on which the target is modelled: ``none``, ``nonnegative``, ``sqrt`` or
            ``log``. By default, ``auto``, it is chosen inside each fold. Scores keep the units.
        seed: Repeats a run. Without it one is drawn, and kept in the result.
        workers: Processes that share the folds; -1 is one a core, and ``"auto"`` is that where
            it pays and none of the code is your own. ``executor``, ``timeout``, ``journal``,
            ``assume_same``, ``batch_size`` and ``progress`` are as for `minimize`.
    """
    if protocol not in ("nested", "holdout"):
        raise unknown("protocol", protocol, ("nested", "holdout"))
    given = tuners_for([(model, space)], optimizer, members)
    with nested_cv(tune, X, y, options, given) as nested:
        tuner = nested.prepare(replace(given[0], ranges=ranges))
        holdout = protocol == "holdout"
        fits = nested.run_holdout(tuner) if holdout else nested.run([tuner], evaluate)[0]
        return Tuned(nested, tuner, fits)


def tuners_for(
    models: Sequence[tuple[Any, Ranges]], optimizer: OptimizerLike, members: Any = None
) -> list[Tuner]:
    """A tuner for each model and its space."""
    if members is not None and not any(is_blend(model) for model, _ in models):
        raise InputError(f'members are those of the blend, so they need the model "{BLEND}"')
    optimizer = get_optimizer(optimizer)
    return [
        Blender.of(members, optimizer, space)
        if is_blend(model)
        else Tuner(*get_regressor(model), optimizer, space)
        for model, space in models
    ]


@showing_options({**(tune.__kwdefaults__ or {}), **DEFAULTS})
def tune_each(model: Any, tables: Sequence[Table], **options: Any) -> dict[str, Tuned]:
    """Tune a model for each of several targets. None of them is a descriptor of another.

    A row is in the same outer fold for every target that it has. The result is by target.

    >>> import heurika as hk
    >>> frame = pd.DataFrame({"x": np.sin(range(20)), "a": np.cos(range(20))}).eval("b = x + a")
    >>> tuned = tune_each("linear", [hk.read_table(frame, target=name) for name in "ab"])
    >>> tuned["b"].model.columns.labels
    ('x',)

    Args:
        model: As for `tune`.
        tables: One table read for each target.
        options: Those of `tune`, but for ``groups`` and ``sample_weight``. Each target gets a
            ``journal`` of its own, with its number added to the name.
    """
    targets = [table.y.name for table in tables]
    if not targets or len(set(map(str, targets))) < len(targets):
        raise InputError(f"expected a table for each of some different targets, not {targets}")
    for option in ("groups", "sample_weight"):
        if options.get(option) is not None:
            raise InputError(f"{option} belongs to the rows of one table, so tune_each takes none")
    tables = [replace(t, X=t.X.drop(columns=targets, errors="ignore")) for t in tables]
    journal = options.pop("journal", None)
    # A journal's own seed would do for one target, but all must have the same.
    seed = options.pop("seed", None)
    seed = 0 if journal and seed is None else resolve_seed(seed)
    found = {}
    for number, (table, cv) in enumerate(_aligned(tables, options.pop("cv", None), seed), 1):
        own = journal and Path(journal).with_stem(f"{Path(journal).stem}-{number}")
        found[str(table.y.name)] = tune(model, table, cv=cv, seed=seed, journal=own, **options)
    return found


def _aligned(tables: Sequence[Table], cv: Splitting, seed: int) -> list[tuple[Table, Splitting]]:
    """The tables with the groups and the time that any of them has, each with its ``cv``."""
    datasets = [regrouped(Dataset.of(table, None, 1, cv=cv))[0] for table in tables]
    # A row is known by its name, and by how often that has come before.
    names = [pd.Series(table.X.index.to_flat_index()) for table in tables]
    keys = [pd.Index(zip(n, n.groupby(n, dropna=False).cumcount(), strict=True)) for n in names]
    every = keys[0].append(keys[1:]).unique()
    pairs = [(dataset, every.get_indexer(own)) for dataset, own in zip(datasets, keys, strict=True)]
    rows, cv = np.arange(len(every)), datasets[0].cv
    groups = linked([pd.Series(d.groups, at).reindex(rows).to_numpy() for d, at in pairs])
    times = (pd.Series(d.time, at).reindex(rows) for d, at in pairs if d.time is not None)
    time = next((each.ffill().bfill().to_numpy() for each in times), None)
    whole = Dataset.of(Table(pd.DataFrame({"row": rows}), pd.Series(rows + 0.5)), None, 1)
    # The same rows and seed give the same folds. Others get their part of the folds of all rows.
    alike = all(np.array_equal(at, rows) for _, at in pairs)
    folds = [] if alike else make_folds(cv, replace(whole, groups=groups, time=time), [seed, 1])
    aligned = []
    for table, (dataset, at) in zip(tables, pairs, strict=True):
        table = table if alike else dataset.table  # given folds, tune will not look for curves
        if len(set(groups[at])) < len(set(dataset.groups)):
            table = replace(table, groups=pd.Series(groups[at] + 1, table.X.index, name="group"))
        if time is not None:
            table = replace(table, time=pd.Series(time[at], table.X.index))
        own = [(np.flatnonzero(np.isin(at, a)), np.flatnonzero(np.isin(at, b))) for a, b in folds]
        aligned.append((table, cv if alike else [fold for fold in own if all(map(len, fold))]))
    return aligned
