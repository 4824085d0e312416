"""Dividing rows into folds, so that rows that belong together stay together, and time runs on."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import get_routing_for_object

from heurika.core.arrays import Mask
from heurika.core.errors import InputError, whole_number
from heurika.core.folds import Fold
from heurika.tuning.dataset import LEAST_GROUPS, Dataset, is_count

FOLDS = 5
#: Under so many rows, the outer folds are shuffled so many times.
SMALL_TABLE, REPEATS = 200, 3

#: A number of folds, a scikit-learn splitter, or (train, test) pairs of rows.
Splitting: TypeAlias = int | BaseCrossValidator | Iterable[Fold] | None


class LeakWarning(UserWarning):
    """The folds that the user gave separate rows that belong together, or ignore their time."""


def grouped_folds(dataset: Dataset, count: int, seed: int | list[int]) -> list[Fold]:
    """Shuffled folds of about equal size; fewer than ``count`` if the groups are fewer.

    They are stratified: a group counts under its rarest class, and goes where that has fewest rows.
    """
    _, group_of_row, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("all rows share their descriptors, name or group, so none can be held out")
    order = np.random.default_rng(seed).permutation(len(sizes))
    # Large groups go first to even out the folds, and the rest keep their random order.
    large = sizes[order] > len(dataset) / (2 * count)
    order, strata = np.r_[order[large], order[~large]], np.zeros(len(sizes), int)
    np.maximum.at(strata, group_of_row, dataset.kind.strata(dataset.y))
    filled, fold_of_group = [0] * min(count, len(sizes)), np.empty(len(sizes), int)
    for stratum in np.unique(strata):
        own = [(0, rows) for rows in filled]  # each fold's rows of the stratum, and of all
        for group in order[strata[order] == stratum].tolist():
            fold_of_group[group] = emptiest = own.index(min(own))
            filled[emptiest] += (size := int(sizes[group]))
            own[emptiest] = own[emptiest][0] + size, filled[emptiest]
    fold_of_row = fold_of_group[group_of_row]
    return [_fold(fold_of_row != fold, fold_of_row == fold) for fold in range(len(filled))]


def forward_folds(dataset: Dataset, count: int) -> list[Fold]:
    """The later half of the rows in stretches, the last first, each predicted from earlier rows.

    Rows of one time stay together, so there may be fewer than ``count``, or none.
    """
    time, groups = dataset.time, dataset.groups
    if time is None:
        return []
    starts = np.unique(np.quantile(time, np.linspace(0.5, 1, count + 1)[:-1], method="higher"))
    folds = []
    for number, (start, end) in enumerate(pairwise([*starts, np.inf])):
        train, test = time < start, (start <= time) & (time < end)
        shared = np.intersect1d(groups[train], groups[test])
        if 2 * np.isin(groups[train], shared).sum() > train.sum():
            # These groups recur throughout, so each side takes half of them, in turn.
            test &= ~np.isin(groups, shared[1 - number % 2 :: 2])
        train &= ~np.isin(groups, groups[test])
        if train.any() and test.any():
            folds.append(_fold(train, test))
    return folds[::-1]


def goes_forward(folds: Sequence[Fold], dataset: Dataset) -> bool:
    """Whether the rows have a time, and no fold trains on a row later than one that it tests."""
    time = dataset.time
    return time is not None and all(time[a].max() <= time[b].min() for a, b in folds)


def make_folds(cv: Splitting, dataset: Dataset, seed: int | list[int]) -> list[Fold]:
    """The folds that ``cv`` stands for, checked."""
    if is_count(cv):
        count = whole_number("cv", FOLDS if cv is None else cv, 2)
        return forward_folds(dataset, count) or grouped_folds(dataset, count, seed)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv is a number, a splitter or a list of (train, test) rows, not {cv!r}")
    rows = np.arange(len(dataset))
    try:
        pairs: Any = _split(cv, dataset) if hasattr(cv, "split") else cv
        folds: list[Fold] = [(rows[np.asarray(a)], rows[np.asarray(b)]) for a, b in pairs]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot divide these {len(rows)} rows: {error}") from None
    if not folds or any(not len(a) or not len(b) or np.isin(b, a).any() for a, b in folds):
        raise InputError(
            "each fold of cv needs training rows, and test rows that are not among them"
        )
    return folds


def outer_repeats(dataset: Dataset, seed: int) -> list[list[Fold]]:
    """The outer folds of each repeat. A small table has several, as its shuffle matters."""
    cv, groups = dataset.cv, len(np.unique(dataset.groups))
    if groups < LEAST_GROUPS:
        raise InputError(
            f"nested folds need at least {LEAST_GROUPS} groups of rows, and rows with the same "
            "descriptors, name or group count as one"
        )
    first = make_folds(cv, dataset, [seed, 1])
    shuffled = is_count(cv) and not goes_forward(first, dataset)
    # With a fold for each group, every shuffle gives the same folds.
    count = REPEATS if shuffled and len(first) < groups and len(dataset) < SMALL_TABLE else 1
    return [first, *(make_folds(cv, dataset, [seed, 1 + each]) for each in range(1, count))]


def inner_folds(cv: Splitting, dataset: Dataset, seed: int) -> list[Fold]:
    """The folds of a search on part of a table: those of ``cv``, if it can divide that part."""
    # It may name the whole table's rows, or want more than the part has.
    with suppress(InputError):
        folds, strata = make_folds(cv, dataset, seed), dataset.kind.strata(dataset.y)
        # A class that is never held out, as an early one in time, would seem impossible.
        if not is_count(cv) or np.isin(strata, strata[np.hstack([b for _, b in folds])]).all():
            return folds
        dataset = replace(dataset, time=None)
    if not np.ptp(dataset.groups):  # as the first in time may be; these folds give no score
        dataset = replace(dataset, groups=np.arange(len(dataset)))
    return make_folds(None, dataset, seed)


def some_rows(dataset: Dataset, most: int, seed: int) -> Dataset:
    """At ``most`` so many rows, drawn at random; but all, if its folds are listed."""
    if len(dataset) <= most or isinstance(dataset.cv, list):
        return dataset
    return dataset.take(np.sort(np.random.default_rng(seed).permutation(len(dataset))[:most]))


def splits_groups(folds: Sequence[Fold], dataset: Dataset) -> bool:
    """Whether any test row belongs with one of its fold's training rows."""
    return any(np.isin(dataset.groups[test], dataset.groups[train]).any() for train, test in folds)


def warn_of_leaks(folds: Sequence[Fold], dataset: Dataset) -> None:
    """Warn of the user's folds, if they would make the error look smaller than it is."""
    if is_count(dataset.cv):
        return
    if splits_groups(folds, dataset):
        leak = "splits rows with the same descriptors, name or group between training and test"
        better = "GroupKFold"
    elif dataset.time is not None and not goes_forward(folds, dataset):
        leak, better = "trains on rows that are later than those it tests", "TimeSeriesSplit"
    else:
        return
    message = f"cv {leak}, so the error may look smaller than it is; leave cv out, or use {better}"
    warnings.warn(message, LeakWarning, stacklevel=3)


def _fold(train: Mask, test: Mask) -> Fold:
    return np.flatnonzero(train), np.flatnonzero(test)


def _split(splitter: BaseCrossValidator, dataset: Dataset) -> Any:
    own = not hasattr(splitter, "get_metadata_routing")
    wanted = own or get_routing_for_object(splitter).consumes("split", ["groups"])
    groups = dataset.groups if dataset.labels is None else dataset.labels
    return splitter.split(dataset.given, dataset.y, groups if wanted else None)
