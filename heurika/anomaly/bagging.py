"""`bag`: fit a model to many random subsets of the rows, and predict those left out."""

from collections.abc import Sized
from dataclasses import replace
from numbers import Real
from typing import Any

from sklearn.base import clone

from heurika.anomaly.distributions import Bags
from heurika.anomaly.sampler import SIZE, BagSampler, FixedModel
from heurika.core.errors import InputError, whole_number
from heurika.core.loop import resolve_seed
from heurika.datasets.table import Table
from heurika.models.model import Model
from heurika.running.workers.evaluation import Workers
from heurika.tuning.dataset import Dataset
from heurika.tuning.search_space import get_regressor
from heurika.tuning.tune import Tuned, tune

LEAST_GROUPS, MOST_ROWS = 10, 5_000
LEAST_BAGS, MOST_BAGS = 100, 10**9
#: A cross-validated error above this share of the target's deviation is that of the mean.
NO_BETTER = 0.95
#: On a smooth target in many descriptors, a rough kernel's own errors would hide anomalies. So this
#: one takes its place if its error is below this share of the other's.
SMOOTH_KERNEL, CLEARLY_BETTER = "gaussian", 0.8
FEW_GROUPS = "The groups are too few to leave out whole, so bags are drawn without regard to them."
NO_FUNCTION = (
    "No single function of the descriptors predicts the target better than its mean, so the "
    "model was set to follow each row's nearest neighbours."
)


def bag(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    bags: int | None = None,
    size: float = SIZE,
    groups: Any = None,
    seed: int | None = None,
    workers: Workers = 1,
    progress: bool = False,
) -> Bags:
    """The distribution of each row's predictions by the bags that leave it out.

    >>> import heurika as hk
    >>> model = hk.KRR(alpha=0.01, sigma=0.5, scale=False)
    >>> bags = bag(model, hk.load("bifurcation"), bags=5000, size=0.35, seed=0)
    >>> len(bags.modes[5]), len(bags.modes[60])
    (1, 2)

    Args:
        model: A name, which is tuned first; or a regressor, `Tuned` or `Model`, whose settings
            are kept. KRR needs no refits, and is by far the quickest.
        X: The descriptors, or a whole `Table`.
        y: The target.
        bags: How many to draw. By default it is scaled to the table and the model.
        size: Each bag's share of the rows, drawn without replacement.
        groups: A label a row. Rows with one label, one name or equal descriptors are in or out
            of a bag together.
        seed: Repeats a run. Without it one is drawn, and kept in the result.
        workers: Threads that share the bags; -1 is one a core, and ``"auto"`` is that unless the
            model is your own code. The result does not depend on it.
        progress: Show a bar.
    """
    (bags, size), seed = checked_bags(bags, size), resolve_seed(seed)
    dataset = checked_dataset(model, X, y, groups)
    sampler = BagSampler(fixed_model(model, dataset, seed), dataset, seed, workers)
    return Bags(dataset, sampler.chunks(size, bags, progress=progress), size, seed)


def checked_dataset(model: Any, X: Any, y: Any, groups: Any) -> Dataset:
    """The rows, with the columns of the model if it is a fitted one."""
    given = X.X if isinstance(X, Table) else X
    if isinstance(given, Sized) and len(given) > MOST_ROWS:
        raise InputError(
            f"bagging takes at most {MOST_ROWS:,} rows, not {len(given):,}, because its time grows "
            "with their cube; analyse the table in parts"
        )
    dataset = Dataset.of(X, y, LEAST_GROUPS, groups)
    if not dataset.kind.has_outliers:
        raise InputError(
            f'anomalies needs a target of numbers, and "{dataset.target}" holds classes'
        )
    if groups is None and dataset.labels is not None and dataset.groups.max() + 1 < LEAST_GROUPS:
        table = replace(dataset.table, groups=None, notes=(*dataset.table.notes, FEW_GROUPS))
        dataset = Dataset.of(table, None, LEAST_GROUPS)
    # Bags mix the times, so the model is tuned to predict between its rows, not after them.
    dataset = replace(dataset, time=None)
    if (count := dataset.groups.max() + 1) < LEAST_GROUPS:
        raise InputError(
            f"bagging needs at least {LEAST_GROUPS} groups of rows, not {count}; rows with the "
            "same descriptors, name or group count as one"
        )
    model = model.model if isinstance(model, Tuned) else model
    if isinstance(model, Model):
        columns = model.columns
        given = columns.select(dataset.given) if columns.named else dataset.given
        return replace(dataset, given=given, matrix=columns.encode(dataset.given), columns=columns)
    return dataset


def fixed_model(model: Any, dataset: Dataset, seed: int) -> FixedModel:
    """A name is tuned; anything else is taken as it is."""
    if isinstance(model, str):
        return _tuned(model, dataset, seed)
    if isinstance(model, Tuned):
        model = model.model
    if isinstance(model, Model):
        return FixedModel(clone(model.estimator), model.params)
    return FixedModel(clone(get_regressor(model)[0]), {})


def _tuned(name: str, dataset: Dataset, seed: int) -> FixedModel:
    tuned = tune(name, dataset, evaluate=False, seed=seed)
    given, error = tuned.estimators.get(tuned.label), tuned.selection_score or 0
    local = {"alpha": 0.01, "sigma": float(dataset.matrix.shape[1])}
    if given is not None and tuned.params.keys() == local.keys():  # a kernel's penalty and width
        if "kernel" in given.get_params() and "kernel" not in given.given_settings():
            ranges = {"kernel": SMOOTH_KERNEL}
            smooth = tune(given, dataset, ranges=ranges, evaluate=False, seed=seed)
            if (smooth.selection_score or 0) < CLEARLY_BETTER * error:
                return fixed_model(smooth, dataset, seed)
        if error > NO_BETTER * dataset.y.std():
            # The tuned model is flat, and a flat model shows no disagreement between rows.
            return FixedModel(clone(given).set_params(**local), local, (NO_FUNCTION,))
    return fixed_model(tuned, dataset, seed)


def checked_bags(bags: int | None, size: object) -> tuple[int | None, float]:
    """The number of bags, and the share of the rows in each."""
    bags = None if bags is None else whole_number("bags", bags, LEAST_BAGS, MOST_BAGS)
    if not isinstance(size, Real) or not 0 < float(size) < 1:
        raise InputError(f"size is a bag's share of the rows, between 0 and 1; not {size!r}")
    return bags, float(size)
