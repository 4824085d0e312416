"""`tune_each`: several targets of one table, on the same folds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Indices
from heurika.core.errors import InputError
from heurika.core.seeds import resolve_seed
from heurika.datasets.reading.evidence import linked
from heurika.datasets.table import Table
from heurika.tuning.dataset import Dataset
from heurika.tuning.splitting import Splitting, make_folds
from heurika.tuning.tune import Tuned, tune

__all__ = ["Tuned", "tune_each"]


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
    for option in options.keys() & {"groups", "sample_weight"}:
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
    keys = [pd.Index(zip(t.X.index, _occurrences(t.X.index), strict=True)) for t in tables]
    every = keys[0].append(keys[1:]).unique()
    places = [every.get_indexer(each) for each in keys]
    datasets = [Dataset.of(table, None, 1) for table in tables]

    def spread(values: Floats | Indices, place: Indices) -> pd.Series:
        return pd.Series(values, place).reindex(range(len(every)))

    groups = linked([spread(d.groups, p).to_numpy() for d, p in zip(datasets, places, strict=True)])
    times = (spread(d.time, p) for d, p in zip(datasets, places, strict=True) if d.time is not None)
    time = next((each.ffill().bfill().to_numpy() for each in times), None)
    aligned = []
    for table, dataset, place in zip(tables, datasets, places, strict=True):
        if len(set(groups[place])) < len(set(dataset.groups)):
            table = replace(table, groups=pd.Series(groups[place] + 1, table.X.index, name="group"))
        if time is not None:
            table = replace(table, time=pd.Series(time[place], table.X.index))
        aligned.append(table)
    if all(np.array_equal(place, range(len(every))) for place in places):
        return [(table, cv) for table in aligned]  # the same rows and seed give the same folds
    rows = np.arange(len(every), dtype=float)
    whole = Dataset.of(Table(pd.DataFrame({"row": rows}), pd.Series(rows + 2)), None, 1)
    folds = make_folds(cv, replace(whole, groups=groups, time=time), [seed, 1])
    own = (
        [(np.flatnonzero(np.isin(place, a)), np.flatnonzero(np.isin(place, b))) for a, b in folds]
        for place in places
    )
    kept = [[fold for fold in each if all(map(len, fold))] for each in own]
    return list(zip(aligned, kept, strict=True))


def _occurrences(index: pd.Index) -> pd.Series:
    """How often each row's name has come before."""
    return pd.Series(0, index).groupby(level=list(range(index.nlevels))).cumcount()
