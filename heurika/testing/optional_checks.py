"""The checks that a surrogate's optional methods agree with it. The name of each is its title."""

from typing import Any

import numpy as np
from sklearn.base import clone

from heurika.testing.findings import Fault
from heurika.testing.tested_surrogate import ROWS, TOLERANCE, SurrogateUnderTest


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


def has_a_positive_uncertainty_for_each_row(tested: SurrogateUnderTest) -> str | None:
    X, y = tested.table()
    rows = np.vstack([X, tested.table(1)[0]])
    if (found := clone(tested.model).fit(X, y).uncertainty(rows)) is None:
        return "it has none, so its intervals all have one width"
    if np.shape(found) != (len(rows),) or not (np.isfinite(found) & (found > 0)).all():
        mend = "return a deviation that includes the noise, so that it is not 0 on a training row"
        raise Fault("its uncertainty is not one finite number above 0 for each row", mend)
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
