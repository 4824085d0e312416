"""From what a user gives to a checked table and a model with fixed settings."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone

from heurika.anomaly.sampler import BagSampler
from heurika.core.errors import InputError, whole_number
from heurika.datasets.table import Table
from heurika.models.model import Model
from heurika.running.fingerprint import has_own_code
from heurika.running.workers.evaluation import Workers
from heurika.running.workers.pool import worker_count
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


def checked_dataset(model: Any, X: Any, y: Any, groups: Any) -> Dataset:
    """The rows, with the columns of the model if it is a fitted one."""
    given = X.X if isinstance(X, Table) else X
    if isinstance(given, Sized) and len(given) > MOST_ROWS:
        raise InputError(
            f"bagging takes at most {MOST_ROWS:,} rows, not {len(given):,}, because its time grows "
            "with their cube; analyse the table in parts"
        )
    dataset = Dataset.of(X, y, LEAST_GROUPS, groups)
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


class FixedModel(NamedTuple):
    """An estimator with fixed settings, those that tuning chose for it, and any notes on why."""

    estimator: BaseEstimator
    params: dict[str, Any]
    notes: tuple[str, ...] = ()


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


def thread_count(workers: Workers, estimator: BaseEstimator) -> int:
    """The user's own code may not be thread-safe, so ``"auto"`` does not try."""
    if workers == "auto":
        return worker_count(1 if has_own_code(estimator) else -1)
    return worker_count(workers)


def checked_bags(bags: int | None) -> int | None:
    if bags is not None and (bags := whole_number("bags", bags, LEAST_BAGS)) > MOST_BAGS:
        raise InputError(f"at most {MOST_BAGS:,} bags can be drawn, not {bags:,}")
    return bags


def default_bags(sampler: BagSampler, size: float) -> int:
    """A few seconds' worth, and enough to leave each row out about a hundred times."""
    return sampler.affordable(3.0, least=int(round(min(100 / (1 - size), 1e4), -2)), most=100_000)
