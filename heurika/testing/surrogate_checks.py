"""The checks of a surrogate. The name of each is its title."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cloudpickle
import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import has_fit_parameter

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, one_line
from heurika.core.folds import FoldData
from heurika.core.space import Params, Space
from heurika.core.surrogate import Surrogate, is_scaled
from heurika.core.transforms import Scaling
from heurika.testing.findings import (
    SEEDING,
    Fault,
    global_random_state_kept,
    prerequisite,
    reporting_errors,
)

ROWS, CANDIDATES = 40, 6
#: As a share of the target's spread. An iterative solver stops short of the exact answer.
TOLERANCE = 0.01


@dataclass
class SurrogateUnderTest:
    """A surrogate, with a smooth table that has some rows twice."""

    model: Surrogate
    seed: int

    def table(self, number: int = 0) -> tuple[Floats, Floats]:
        rng = np.random.default_rng([self.seed, number])
        X = rng.uniform(-1, 1, (ROWS, 3))
        X[-3:] = X[:3]
        y = 2 * X[:, 0] - X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(0, 0.1, ROWS)
        return 3 * X + 5, 10 * y + 50

    @cached_property
    def candidates(self) -> list[Params]:
        """The model as it is, then some from all over its default space."""
        if not (parameters := self.model.default_space(*self.table())):
            return [{}]
        space, rng = Space(parameters), np.random.default_rng(self.seed)
        return [{}, *space.decode(rng.uniform(-1, 1, (CANDIDATES, space.dimensions)))]

    @cached_property
    def first_predictions(self) -> Floats:
        """Those of a fit before any other, so that no state that it keeps has a part in them."""
        return self.predictions(*self.table())

    def predictions(self, X: Floats, y: Floats) -> Floats:
        """Of all rows, by a copy that is fitted to the first three quarters."""
        known = slice(3 * len(y) // 4)
        return np.asarray(clone(self.model).fit(X[known], y[known]).predict(X))

    def fold_data(self, number: int, folds: Any, weights: Floats | None = None) -> FoldData:
        """A table as `CrossValidation` would pass it."""
        X, y = (
            Scaling.of(part, weights, is_scaled(self.model)).apply(part)
            for part in self.table(number)
        )
        return FoldData(X, y, folds, weights)


@prerequisite
def fits_and_predicts(tested: SurrogateUnderTest) -> None:
    predicted = tested.first_predictions
    if predicted.shape != (ROWS,) or not np.isfinite(predicted).all():
        raise Fault(
            f"for {ROWS} rows it predicted the shape {predicted.shape}, or NaN or infinity",
            "return one finite number a row",
        )


def repeats_a_fit(tested: SurrogateUnderTest) -> None:
    X, y = tested.table()
    used = clone(tested.model).fit(*tested.table(1))
    again = pickle.loads(cloudpickle.dumps(used.fit(X[: 3 * ROWS // 4], y[: 3 * ROWS // 4])))
    if not np.allclose(again.predict(X), tested.first_predictions, rtol=1e-9):
        raise Fault(
            "the same rows gave another model the second time: it keeps state between fits, or "
            "has an unseeded source of randomness",
            f"set every fitted attribute anew in each fit; {SEEDING}",
        )


def passes_the_estimator_checks(tested: SurrogateUnderTest) -> None:
    with global_random_state_kept():  # scikit-learn's checks draw from it themselves
        results = check_estimator(tested.model, on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    failed.pop("check_estimators_pickle", None)  # a lone file's class goes by cloudpickle
    # scikit-learn excuses its own iterative and randomised models from this one.
    inexact = failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    for name, error in failed.items():
        raise Fault(
            f"{len(failed)} failed; the first is {name}, with {one_line(error):.300}",
            "sklearn.utils.estimator_checks.check_estimator shows it in full; most often, __init__ "
            "does more than store its arguments, or a fitted attribute lacks its last underscore",
        )
    if inexact:
        raise Fault(
            "a weight of 2 is not the same as a row given twice, to seven digits",
            "weight every sum over rows; with an iterative or randomised solver, this is expected",
            "warning",
        )


def honours_sample_weights(tested: SurrogateUnderTest) -> str | None:
    if not has_fit_parameter(tested.model, "sample_weight"):
        return "its fit takes none, so they are refused"
    X, y = tested.table()
    # Each row is there twice, so that a model that passes through its rows must weigh them too.
    X, y, raised = X.repeat(2, axis=0), y.repeat(2), np.arange(2 * ROWS) % 2
    light, heavy = (
        clone(tested.model).fit(X, y + 10 * y.std() * raised, sample_weight=weights)
        for weights in (np.where(raised, 0.1, 1.9), np.where(raised, 1.9, 0.1))
    )
    unseen = tested.table(1)[0]
    if not heavy.predict(unseen).mean() > light.predict(unseen).mean() + TOLERANCE * y.std():
        mend = "use the weights in fitting, or write a fit that has no parameter sample_weight"
        raise Fault("more weight on the rows with high targets does not raise it", mend)
    return None


@prerequisite
def has_a_usable_default_space(tested: SurrogateUnderTest) -> None:
    mend = "default_space must give ranges, by the names in __init__, over which the model fits"
    with reporting_errors("with candidates from its default space", mend):
        refitted = _refit(tested, tested.fold_data(0, _folds(2)))
    if (failures := int(np.isnan(refitted).any(axis=1).sum())) > len(refitted) / 2:
        raise Fault(f"{failures} of {len(refitted)} candidates could not be fitted", mend)


def beats_the_mean_on_a_smooth_table(tested: SurrogateUnderTest) -> str | None:
    if get_tags(tested.model).regressor_tags.poor_score:
        return "not asked of it, as its tags say poor_score"
    data = tested.fold_data(0, _folds(5))
    errors = _refit(tested, data) - data.y[data.held_out]
    if not (share := np.nanmin((errors**2).mean(axis=1)) / data.y.var()) < 0.8:
        raise Fault(
            f"the best of {len(errors)} candidates has an R² of {1 - share:.2f}",
            "look for a fault in fitting or in default_space; a baseline sets scikit-learn's tag "
            "regressor_tags.poor_score",
        )
    return None


def has_a_fast_path_that_equals_the_refit(tested: SurrogateUnderTest) -> str | None:
    if type(tested.model).out_of_fold is Surrogate.out_of_fold:
        return "it has none, so each fold is refitted"
    rng = np.random.default_rng(tested.seed)
    rows = np.arange(ROWS)
    cases = {
        "uneven folds": tested.fold_data(1, _folds(3, rng.permutation(ROWS))),
        "single rows held out": tested.fold_data(3, _folds(ROWS)[:4]),
        "folds that leave rows unused": tested.fold_data(
            4, [(rows[:20], rows[20:25]), (rows[10:], rows[:4])]
        ),
    }
    if has_fit_parameter(tested.model, "sample_weight"):
        cases["sample weights"] = tested.fold_data(2, _folds(4), rng.uniform(0.2, 3, ROWS))
    mend = (
        "out_of_fold must give what fit and predict give on each of data.folds, with data.weights, "
        "in the order of data.held_out; or remove it, and the folds are refitted"
    )
    for what, data in cases.items():
        expected = _refit(tested, data)
        with reporting_errors(f"with {what}", mend):
            fast = np.asarray(tested.model.out_of_fold(data, tested.candidates))
        if fast.shape != expected.shape:
            raise Fault(f"with {what} it gave the shape {fast.shape}, not {expected.shape}", mend)
        for params, given, right in zip(tested.candidates, fast, expected, strict=True):
            spread = max(data.y.std(), np.abs(right - data.y.mean()).max())
            gap = np.abs(given - right).max() / spread
            if np.isnan(given).any() != np.isnan(right).any() or gap > TOLERANCE:
                detail = f"with {what} and {params or 'its defaults'}, it differs from the refit"
                raise Fault(f"{detail} by {gap:.2g} of the predictions' spread", mend)
    return None


def scores_each_candidate_by_itself(tested: SurrogateUnderTest) -> None:
    model, candidates = tested.model, tested.candidates
    together = model.out_of_fold(tested.fold_data(0, _folds(3)), candidates)
    data = tested.fold_data(0, _folds(3))
    alone = [model.out_of_fold(data, [params])[0] for params in reversed(candidates)][::-1]
    if not np.allclose(alone, together, rtol=1e-6, atol=1e-6 * data.y.std(), equal_nan=True):
        raise Fault(
            "a candidate's predictions depend on the others in its batch, or on those before it",
            "carry nothing from one candidate to the next, change nothing in data, and put in the "
            "key of data.shared every parameter that the shared thing depends on",
        )


def has_an_equation_that_predicts_the_same(tested: SurrogateUnderTest) -> str | None:
    model = clone(tested.model).fit(*tested.table())
    if (equation := model.equation(["z1", "z2", "z3"])) is None:
        return "it has none, so it is exported only if it is linear"
    X, _ = tested.table(1)
    scaled = hasattr(model, "x_scaling_")
    names: dict[str, Any] = {"np": np, "z": model.x_scaling_.apply(X) if scaled else X}
    names.update(equation.constants)
    exec("\n".join(equation.code), names)
    predicted = model.y_scaling_.undo(names["f"]) if scaled else names["f"]
    if not np.allclose(predicted, model.predict(X), rtol=1e-6):
        mend = "make its code compute f from z just as predict_scaled does"
        raise Fault("the code of its equation predicts other values than it does", mend)
    return None


def has_fast_bags_that_equal_the_refit(tested: SurrogateUnderTest) -> str | None:
    rows = np.arange(ROWS)
    left_out = np.random.default_rng(tested.seed).permutation(rows).reshape(4, -1)
    data = tested.fold_data(0, [(np.delete(rows, test), test) for test in left_out])
    if (bags := tested.model.fast_bags(data.X, data.y)) is None:
        return "it has none, so each bag is refitted"
    refitted = data.y[data.held_out] - tested.model.out_of_fold(data, [{}])[0]
    if not np.allclose(bags.residuals(left_out).ravel(), refitted, atol=TOLERANCE * data.y.std()):
        mend = "return measured less predicted, by the model fitted without those rows"
        raise Fault("its fast bags leave other residuals than refitting does", mend)
    return None


def has_a_positive_uncertainty_for_each_row(tested: SurrogateUnderTest) -> str | None:
    X, y = tested.table()
    rows = np.vstack([X, tested.table(1)[0]])
    if (found := clone(tested.model).fit(X, y).uncertainty(rows)) is None:
        return "it has none, so its intervals all have one width"
    if np.shape(found) != (len(rows),) or not (np.isfinite(found) & (found > 0)).all():
        mend = "return a deviation that includes the noise, so that it is not 0 on a training row"
        raise Fault("its uncertainty is not one finite number above 0 for each row", mend)
    return None


def ignores_the_units(tested: SurrogateUnderTest) -> str | None:
    if getattr(tested.model, "scale", True) is False:
        return "not asked of it, as it is set not to scale"
    X, y = tested.table()
    cases = {
        "the target is shifted by 1,000": tested.predictions(X, y + 1000) - 1000,
        "a descriptor is in other units": tested.predictions(X * [1000, 1, 1], y),
    }
    for what, predicted in cases.items():
        if np.abs(predicted - tested.first_predictions).max() > TOLERANCE * y.std():
            raise Fault(
                f"its predictions change when {what}",
                "give __init__ a parameter scale=True, and write fit_scaled and predict_scaled",
            )
    return None


def copes_with_a_constant_column_and_three_rows(tested: SurrogateUnderTest) -> None:
    X, y = tested.table()
    mend = "guard each division by a spread; refuse too few rows with hk.InputError, in check_size"
    with reporting_errors("with a constant column", mend):
        predicted = tested.predictions(X * [1, 1, 0], y)
    with reporting_errors("with three rows", mend), suppress(InputError):
        predicted = np.r_[predicted, tested.predictions(X[:4], y[:4])]
    if not np.isfinite(predicted).all():
        raise Fault("it predicted NaN or infinity", mend)


def _folds(count: int, order: Any = None) -> list[tuple[Floats, Floats]]:
    rows = np.arange(ROWS) if order is None else order
    return [(np.setdiff1d(rows, test), test) for test in np.array_split(rows, count)]


def _refit(tested: SurrogateUnderTest, data: FoldData) -> Floats:
    """The slow and obvious out-of-fold predictions, and NaN for a candidate that cannot fit."""
    predictions = np.full((len(tested.candidates), len(data.held_out)), np.nan)
    for row, params in enumerate(tested.candidates):
        clone(tested.model).set_params(**params)  # a wrong name is no mere failure to fit
        with suppress(ArithmeticError, RuntimeError, ValueError):
            predictions[row] = Surrogate.out_of_fold(tested.model, data, [params])[0]
    return predictions
