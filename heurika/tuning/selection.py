"""`select`: find the descriptors that matter."""

from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from heurika.core.transforms import IDENTITY
from heurika.models.columns import Columns
from heurika.models.model import Model
from heurika.plugins.lookup import OptimizerLike, get_optimizer
from heurika.surrogates.blend import Blend
from heurika.tuning.dataset import Dataset
from heurika.tuning.nested.nested_cv import NestedCV, Options, nested_cv
from heurika.tuning.nested.tuner import Fit
from heurika.tuning.search_space import Ranges, get_regressor
from heurika.tuning.subsets.tuner import SubsetFit, SubsetTuner
from heurika.tuning.tuned import Tuned


class Selection(Tuned):
    """What `select` returns: all that `Tuned` has, for a model of the chosen descriptors.

    Attributes:
        descriptors: The names of those that are chosen on all rows.
        frequency: The share of outer folds in which each is chosen, the most often first.
        front: By ``size``, each subset with a lower ``selection_score`` than any smaller one.
        screening_rows: On how many rows subsets were screened before the search, if they were.

    >>> X = np.random.default_rng(0).normal(size=(20, 2))
    >>> front = select("linear", X, X[:, 0] + 5 * X[:, 1], evaluate=False, seed=0).front
    >>> front["descriptors"].tolist()
    [['x1'], ['x0', 'x1']]
    """

    def __init__(self, nested: NestedCV, tuner: SubsetTuner, fits: list[Fit]) -> None:
        super().__init__(nested, tuner, fits)
        names = self.dataset.columns.names
        self.screening_rows = tuner.screening.rows if tuner.screening else None
        final, *outer = cast(list[SubsetFit], fits)
        self.descriptors = [names[column] for column in final.subset]
        self.front = pd.DataFrame(
            [(len(subset), error, [names[c] for c in subset]) for error, subset in final.front],
            columns=["size", "selection_score", "descriptors"],
        )
        self.frequency: Any = None
        if outer:
            chosen = np.concatenate([fit.subset for fit in outer])
            shares = np.bincount(chosen, minlength=len(names)) / len(outer)
            self.frequency = pd.Series(shares, pd.Index(names, name="descriptor"), name="frequency")
            self.frequency = self.frequency.sort_values(ascending=False, kind="stable")
        self.model = self._calibrated(_narrowed(self.model, self.dataset, self.descriptors))

    def __repr__(self) -> str:
        return f"descriptors {', '.join(self.descriptors)}\n{super().__repr__()}"


def select(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    optimizer: OptimizerLike = "auto",
    space: Ranges = None,
    ranges: Ranges = None,
    evaluate: bool = True,
    **options: Unpack[Options],
) -> Selection:
    """Search subsets of descriptors together with a surrogate's hyperparameters.

    The choice is repeated without each outer fold, so ``score`` does not profit from it. The
    optimizer ``"auto"`` tries every subset where that is cheap; ``"nsga2"`` searches for the Pareto
    front of error against size. The other arguments are those of `tune`.

    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> select("krr", X, X[:, 1] * X[:, 3], evaluate=False, seed=0).descriptors
    ['x1', 'x3']
    """
    tuner = SubsetTuner(*get_regressor(model), get_optimizer(optimizer), space, ranges)
    with nested_cv(X, y, options, select) as nested:
        tuner = nested.prepare(tuner)
        nested.claim_journal([tuner], "subsets for ")
        return Selection(nested, tuner, nested.run([tuner], evaluate)[0])


def _narrowed(model: Model, dataset: Dataset, chosen: list[str]) -> Model:
    """The same model, asking new rows only for the columns that it uses."""
    if not isinstance(dataset.given, pd.DataFrame):
        return model  # the columns of an array are known by their position
    used = [c for c in dataset.given if set(Columns.learn(dataset.given[[c]]).names) & set(chosen)]
    given = dataset.given[used]
    columns = Columns.learn(given)
    subset = [columns.names.index(name) for name in chosen]
    narrow = replace(dataset, given=given, matrix=columns.encode(given), columns=columns)
    (member,) = model.estimator.members
    whole = len(subset) == len(columns.names)  # unless only some values of a category were chosen
    scale = model.estimator.target_transform
    bare = whole and scale is IDENTITY
    fit = Fit.of(member if bare else Blend([member], [1.0], [subset], scale.name), {}, narrow)
    return replace(model, estimator=fit.estimator, columns=columns, fill=fit.fill, training=given)
