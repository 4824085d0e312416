"""`SearchCV`: any optimizer in the place of ``GridSearchCV`` and ``RandomizedSearchCV``."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from time import perf_counter
from types import SimpleNamespace
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import _fit_and_score, _score
from sklearn.utils import indexable
from sklearn.utils.metaestimators import _safe_split

from heurika.core.arrays import Indices
from heurika.core.errors import InputError
from heurika.core.folds import with_params
from heurika.core.losses import LARGEST_EXACT
from heurika.core.objective import Objective, Outcome
from heurika.core.parameters import Choice, Integer, Parameter, Real
from heurika.core.result import Result
from heurika.core.space import Params, Space
from heurika.plugins.lookup import OptimizerLike, check_parameter_names, get_optimizer
from heurika.running.plan import Location, default_budget
from heurika.running.search import run_search
from heurika.tuning.tuner import least_batch

DEFAULT_BUDGET = 60
#: With no budget, "auto" runs a grid whole if it has at most so many cells.
LARGEST_WHOLE_GRID = 200
#: In a list of grids, the parameter that says which of them a candidate is from.
BRANCH = "grid"
MOST_PROBES = 5
NO_SCORE = 'the scorer failed or gave NaN; if it failed, error_score="raise" shows why'


@dataclass(eq=False, repr=False)
class SearchCV(BaseSearchCV):  # type: ignore[misc]
    """Search any estimator's hyperparameters by cross-validation, with scikit-learn's conventions.

    ``scoring``, ``cv``, ``n_jobs``, ``refit``, ``error_score``, ``return_train_score`` and the
    fitted attributes are those of ``GridSearchCV``. As there, ``best_score_`` is a selection
    score. ``search_`` is the `Result`.

    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = SearchCV(SVC(), {"C": loguniform(0.01, 100)}, budget=12, random_state=0)
    >>> search.fit(*load_iris(return_X_y=True)).best_score_ > 0.95
    True

    Args:
        space: A dict, or a list of dicts, of lists, heurika's parameters, and scipy's
            ``uniform``, ``loguniform`` and ``randint``. With several scores and no name in
            ``refit``, the first leads the search.
        budget: Candidates to try; 60 by default, or a whole grid of up to 200 cells.
        batch_size: Candidates proposed at a time, which is as many as ``n_jobs`` can share.
        timeout: Seconds after which a candidate is killed and counts as failed.
        journal: A file that stores each trial. Fitting again resumes from it.
        assume_same: Resume although the code of the estimator or of a scorer has changed.
        verbose: Show a progress bar.
    """

    estimator: Any
    space: Any
    _: KW_ONLY
    optimizer: OptimizerLike = "auto"
    budget: int | None = None
    scoring: Any = None
    cv: Any = None
    n_jobs: int | None = None
    refit: Any = True
    error_score: Any = np.nan
    random_state: Any = None
    return_train_score: bool = False
    batch_size: int = 4
    timeout: float | None = None
    journal: Location | None = None
    assume_same: bool = False
    verbose: int = 0

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, and refit. ``groups`` goes to the splitter, and the rest to the estimator."""
        # The base class's own fit evaluates every candidate itself, so none could come from a
        # journal or be killed for its time. These are its steps around our search.
        self._validate_params()
        X, y = indexable(X, y)
        objective = FoldScores(self, X, y, params)
        objective.check_single_rows()
        self.search_, self.n_splits_ = self._search(objective), len(objective.folds)
        self.cv_results_ = results = self._results(objective)
        self.scorer_ = getattr(objective.scorer, "_scorers", objective.scorer)
        # A function's scores are known only once it has been called.
        names = [key.removeprefix("rank_test_") for key in results if key.startswith("rank_test_")]
        self.multimetric_ = isinstance(self.scorer_, dict) or names != ["score"]
        if self.multimetric_:
            self._check_refit_for_multimetric(names)
        if self.refit or not self.multimetric_:
            name = self.refit if self.multimetric_ else "score"
            self.best_index_ = int(self._select_best_index(self.refit, name, results))
            self.best_params_ = results["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = float(results[f"mean_test_{name}"][self.best_index_])
        if self.refit:
            self.best_estimator_ = with_params(self.estimator, self.best_params_)
            began = perf_counter()
            self.best_estimator_.fit(*([X] if y is None else [X, y]), **objective.fit_params)
            self.refit_time_ = perf_counter() - began
        return self

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns that the best estimator was fitted to."""
        return self.best_estimator_.feature_names_in_

    def _search(self, objective: "FoldScores") -> Result:
        def reraise(error: BaseException) -> None:
            if self.error_score == "raise":
                raise error

        optimizer, space = get_optimizer(self.optimizer), objective.space
        affordable = LARGEST_WHOLE_GRID if space.size <= LARGEST_WHOLE_GRID else DEFAULT_BUDGET
        seed, budget = self.random_state, self.budget
        budget = default_budget(optimizer, space, affordable) if budget is None else budget
        return run_search(
            objective,
            optimizer=optimizer,
            budget=budget,
            seed=seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed,
            batch_size=max(self.batch_size, least_batch(optimizer, space, budget)),
            workers=joblib.effective_n_jobs(self.n_jobs),
            timeout=self.timeout,
            journal=self.journal,
            assume_same=self.assume_same,
            progress=bool(self.verbose),
            on_exception=reraise,
        )

    def _results(self, objective: "FoldScores") -> Any:
        """A row for each distinct candidate: a whole grid in its own order, else as tried."""
        trials: Any = self.search_.history
        rows = np.unique(np.nan_to_num(trials.codes, nan=-np.inf), axis=0, return_index=True)[1]
        if len(rows) < trials.space.size:
            rows.sort()
        records: list[Params] = []
        for row in rows.tolist():  # a candidate that was killed has only its cause
            records += trials.details.get(row) or [{"error": trials.errors[row]}] * self.n_splits_
        if causes := [record["error"] for record in records if "error" in record]:
            said = f"{len(causes)} fits failed, and count as {self.error_score}"
            warnings.warn(f"{said}; the first: {causes[0]}", FitFailedWarning, stacklevel=3)

        def in_full(record: Params) -> Params:
            return {key: record.get(key, 0.0) for key in ("fit_time", "score_time")} | {
                f"{part}_scores": {n: record.get(f"{part}_{n}", self.error_score) for n in names}
                for part in ("test", "train")
            }

        names = _score_names(records)
        candidates = list(map(objective.grids.params, trials.space.candidates(trials.codes[rows])))
        return self._format_results(candidates, self.n_splits_, list(map(in_full, records)))


class ParameterGrids:
    """One dict of lists, distributions and parameters, or a list of such dicts.

    >>> from scipy.stats import loguniform
    >>> ParameterGrids({"C": loguniform(0.1, 10)}).space
    Space({'C': Real(low=0.1, high=10.0, log=True)})
    """

    def __init__(self, given: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        grids = [given] if isinstance(given, Mapping) else given
        if not isinstance(grids, Sequence) or {isinstance(g, Mapping) for g in grids} != {True}:
            raise InputError(f"the space is a dict of parameters, or a list of them, not {given!r}")
        # Sorted, as scikit-learn orders a grid.
        self.grids = [
            {name: _parameter(name, grid[name]) for name in sorted(grid)} for grid in grids
        ]
        parameters = self.grids[0]
        if len(self.grids) > 1:
            parameters = {BRANCH: Choice(range(len(self.grids)))}
            for branch, grid in enumerate(self.grids):
                for name, parameter in grid.items():
                    when = {f"{branch} {p}": wanted for p, wanted in (parameter.when or {}).items()}
                    parameters[f"{branch} {name}"] = replace(
                        parameter, when=when | {BRANCH: branch}
                    )
        self.space = Space(parameters)

    def params(self, candidate: Params) -> Params:
        """A candidate under the estimator's own names."""
        if len(self.grids) == 1:
            return candidate
        return {name.partition(" ")[2]: v for name, v in candidate.items() if name != BRANCH}


def _parameter(name: str, entry: Any) -> Parameter:
    if isinstance(entry, Parameter):
        return entry
    if hasattr(entry, "rvs"):
        family = getattr(getattr(entry, "dist", None), "name", type(entry).__name__)
        if family not in ("uniform", "loguniform", "reciprocal", "randint"):
            raise InputError(
                f'"{name}" has the distribution {family}; use uniform, loguniform or randint'
            )
        low, high = map(float, entry.support())
        if family == "randint":
            return Integer(int(low), int(high))
        return Real(low, high, log=family != "uniform")
    if isinstance(entry, str) or not isinstance(entry, Iterable):
        raise InputError(f'"{name}" needs a list of values or a distribution, as in [{entry!r}]')
    return Choice(entry)


class FoldScores(Objective):
    """The mean over folds of the ``leading`` or first score. Details hold each fold's record."""

    directions = ("maximize",)
    deterministic = True
    space: Space

    def __init__(self, search: SearchCV, X: Any, y: Any, params: Params) -> None:
        self.estimator, self.X, self.y, self.config = search.estimator, X, y, get_config()
        self.error_score, self.train_score = search.error_score, search.return_train_score
        self.leading = search.refit if isinstance(search.refit, str) else None
        self.grids = ParameterGrids(search.space)
        self.space = self.grids.space
        for grid in self.grids.grids:
            check_parameter_names(self.estimator, grid)
        self.scorer, _ = search._get_scorers()
        self.scorers = getattr(self.scorer, "_scorers", {"score": self.scorer})
        if isinstance(search.scoring, set):  # whose order differs in each process
            self.scorers = self.scorer._scorers = dict(sorted(self.scorers.items()))
        routed = search._get_routed_params_for_fit(params)
        self.fit_params, self.score_params = dict(routed.estimator.fit), dict(routed.scorer.score)
        splitter = check_cv(search.cv, y, classifier=is_classifier(self.estimator))
        self.folds = list(splitter.split(X, y, **routed.splitter.split))

    def evaluate(self, candidates: Sequence[Params]) -> Iterator[Outcome]:
        for candidate in candidates:
            records = [_record(self._run(candidate, *fold)) for fold in self.folds]
            means = {
                name: np.mean([each.get(f"test_{name}", self.error_score) for each in records])
                for name in _score_names(records)
            }
            value = means.get(self.leading or "", next(iter(means.values()), np.nan))
            if self.leading is None and np.isnan(value) and np.isfinite([*means.values()]).any():
                value = -LARGEST_EXACT  # the worst, yet no failure: its other scores count
            cause = next((each["error"] for each in records if "error" in each), NO_SCORE)
            yield Outcome(float(value), error=cause if np.isnan(value) else None, details=records)

    def identity(self) -> Mapping[str, Any]:
        metadata = dict.fromkeys(self.scorers, self.score_params)
        return {
            "table": joblib.hash([_content(self.X), _content(self.y)]),
            "model": clone(self.estimator),
            "metric": (self.scorers, self.leading, self.error_score, self.train_score),
            "set of folds": joblib.hash(self.folds),
            "set of fit parameters": joblib.hash(self.fit_params),
            "code": SimpleNamespace(space=self.grids.grids, scorers_metadata=metadata),
        }

    def check_single_rows(self) -> None:
        """Try the scorers on one fitted model, since nothing declares how many rows they need.

        A score needs several rows if it depends on the targets of many, and yet scores some single
        prediction the same whether it is right or wrong.
        """
        train, test = min(self.folds, key=lambda fold: len(fold[1]))
        if len(test) > 1 or not (is_classifier(self.estimator) or is_regressor(self.estimator)):
            return

        def varying(rows: Indices, targets: list[np.ndarray]) -> set[str]:
            X, _ = _safe_split(model, self.X, self.y, rows, train)
            found = pd.DataFrame(
                _named(_score(model, X, y, self.scorer, {}, np.nan)) for y in targets
            )
            return set(found.columns[found[np.isfinite(found)].nunique() > 1])

        with warnings.catch_warnings(action="ignore"):
            train, [centre] = np.asarray(train), self.space.decode(np.zeros(self.space.dimensions))
            if (fit := self._run(centre, train, test))["fit_error"]:
                return  # the search will report it
            X, y = _safe_split(model := fit["estimator"], self.X, self.y, train)
            y, predicted = np.asarray(y), np.asarray(model.predict(X))
            useful = varying(train, [y, predicted, y[::-1], np.roll(y, 1, axis=0)])
            wrong = [y[[row]] for row in _unlike(y)]
            alone = [varying(train[[i]], [predicted[[i]], *wrong]) for i in _unlike(predicted)]
        for name in sorted(useful - set.intersection(*alone)):
            raise InputError(
                "a fold of cv tests a single row, and the score "
                f"{self.scorer if name == 'score' else name} needs several; use larger folds, or "
                'a score such as "neg_mean_squared_error" or "accuracy"'
            )

    def _run(self, candidate: Params, train: Indices, test: Indices) -> Any:
        """One fold, by the function that ``GridSearchCV`` calls."""
        with config_context(**self.config):  # a worker starts with the defaults
            return _fit_and_score(
                *(clone(self.estimator), self.X, self.y),
                parameters=self.grids.params(candidate),
                train=train,
                test=test,
                scorer=self.scorer,
                fit_params=self.fit_params,
                score_params=self.score_params,
                error_score=self.error_score,
                return_train_score=self.train_score,
                return_times=True,
                return_estimator=True,
                verbose=0,
            )


def _record(fit: Params) -> Params:
    """What a journal keeps of one fold: its times and scores, or the message of its traceback."""
    if traceback := fit["fit_error"]:
        lines = traceback.rpartition("Traceback")[2].splitlines()[1:]
        return {"error": " ".join(line for line in lines if not line.startswith(" "))}
    return {key: fit[key] for key in ("fit_time", "score_time")} | {
        f"{part}_{name}": float(score)
        for part in ("test", "train")
        for name, score in _named(fit.get(f"{part}_scores", {})).items()
    }


def _named(scores: Any) -> Params:
    return scores if isinstance(scores, dict) else {"score": scores}


def _score_names(records: list[Params]) -> list[str]:
    keys = dict.fromkeys(key for record in records for key in record)
    return [key.removeprefix("test_") for key in keys if key.startswith("test_")]


def _unlike(values: np.ndarray) -> Indices:
    """The positions of a few values that differ, the lowest and the highest among them."""
    firsts = np.unique(values.reshape(len(values), -1)[:, 0], return_index=True)[1]
    return np.asarray(firsts[np.unique(np.linspace(0, len(firsts) - 1, MOST_PROBES, dtype=int))])


def _content(data: Any) -> Any:
    """A table's cells alone, since how pandas lays them out differs between equal tables."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return pd.util.hash_pandas_object(data, index=False).to_numpy()
    return data
