"""The page of a search. With one objective, ``print`` loads no heavy library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from heurika.core.lean_trials import LeanTrials
from heurika.core.result import Result
from heurika.core.wording import listed, setting, shown
from heurika.reports.front import objective_names, plot_front
from heurika.reports.page import Block, Detail, Page, Picture, Section
from heurika.reports.progress import diversity, progress_pictures

if TYPE_CHECKING:
    import pandas as pd

FILES = (
    *("trials.csv", "front.csv"),
    *("convergence.svg", "parameters.svg", "front.svg", "diversity.svg", "curves.svg"),
    *("values.svg", "pair.svg"),
)
FRONT_ROWS = 20
_TITLES = {"minimize": "Minimization", "maximize": "Maximization"}
_COUNTS = "evaluations", "failures", "pruned", "reused"
_ABOUT = ("feasible", "reason", *_COUNTS, "made_by", "seed", "in_flight")


def page(
    result: Result, *, names: Sequence[str] | None = None, parameters: Sequence[str] | None = None
) -> Page:
    """``names`` label the objectives, and the figure "pair" has the two ``parameters``."""
    history, finding, effort, where = result.history, result.finding, result.effort, ""
    sections, progress, errors = [], [], history.errors
    warnings = [f"The first failure: {errors[min(errors)]}"] if errors else []
    if len(history.directions) > 1:
        title = f"Search with {len(history.directions)} objectives"
        if result.feasible:
            front = Picture("front", partial(plot_front, result, names))
            sections = [Section("Along the Pareto front", [front, _along_the_front(result)])]
    else:
        title = _TITLES[history.directions[0]]
        [label] = objective_names(result, names)
        if result.history.has_value:
            where = f" at {shown(result.params, digits=6)}"
            if np.isfinite(list(result.parameter_errors.values())).any():
                where += f"\nstandard errors {shown(result.parameter_errors, digits=2)}"
            if remark := _remark_on_fit(result):
                warnings.append(remark)
                where += f"\n{remark}"
            sections = [Section("The best candidate", [_best(result)])]
        if result.feasible:
            progress = progress_pictures(result, label, parameters)
    if result.feasible and len(history.log.rows(len(history))[0]) > 1:
        progress.append(diversity(result))
    return Page(
        title,
        f"{finding[0].upper()}{finding[1:]}, from {effort}.",
        [
            *sections,
            Section("Progress", progress),
            Section("Trials", [Detail(partial(_trials, result))]),
        ],
        tone="neutral" if result.feasible else "caution",
        warnings=warnings,
        brief=f"{finding}{where}\n{effort}",
        data=partial(_data, result),
        files=partial(_files, result),
    )


def spelt_out(trials: pd.DataFrame) -> pd.DataFrame:
    """With the choice None as text, which a table would leave blank like an inactive parameter."""
    names = trials.columns[trials.dtypes == "object"].drop(["error", "details"], errors="ignore")
    spelt = {name: trials[name].map(lambda v: "None" if v is None else v) for name in names}
    return trials.assign(**spelt)


def best_first(trials: pd.DataFrame, direction: str) -> pd.DataFrame:
    """The feasible trials by their first value, then the rest; empty columns are left out."""
    value = "value" if "value" in trials else "value_1"
    trials = trials.sort_values(
        ["violation", value], ascending=[True, direction == "minimize"], kind="stable"
    )
    silent = {
        "violation": not (trials["violation"] > 0).any(),
        "error": trials["error"].isna().all(),
    }
    return trials.drop(columns=[name for name in silent if silent[name]])


def _remark_on_fit(result: Result) -> str:
    if result.undetermined:
        return f"The data do not determine {listed(result.undetermined)}."
    if np.isnan(list(result.parameter_errors.values())).any():
        return 'The trials give no standard errors; let "auto" converge, on smooth residuals.'
    return ""


def _best(result: Result) -> dict[str, list[Any]]:
    params = result.params
    named = params if isinstance(params, Mapping) else result.history.space.flatten(params)
    best = {"parameter": list(named), "value": [setting(each, digits=6) for each in named.values()]}
    if errors := result.parameter_errors:
        best["standard error"] = [shown(errors.get(name, ""), digits=2) for name in named]
    return best


def _along_the_front(result: Result) -> pd.DataFrame | None:
    """Trials from one end of the front to the other, with their values first."""
    if isinstance(result.history, LeanTrials):
        return None
    front = spelt_out(result.front).drop(columns=["violation", "error", "details"], errors="ignore")
    values = objective_names(result, None)
    rows = np.unique(np.linspace(0, len(front) - 1, FRONT_ROWS).round().astype(int))
    return front.iloc[rows][[*values, *front.columns.drop(values)]]


def _trials(result: Result) -> list[Block]:
    history = result.history
    if isinstance(history, LeanTrials) or history.directions[1:] or not result.evaluations:
        return []
    trials = best_first(spelt_out(result.trials), history.directions[0])
    return ["The best values come first. All are in trials.csv.", trials]


def _data(result: Result) -> dict[str, Any]:
    succeeded = result.history.has_value
    found: dict[str, Any] = {"params": None, "value": None}
    if len(result.history.directions) > 1:
        front = result.front.drop(columns=["violation", "error"]) if succeeded else None
        found = {"front": [] if front is None else front.to_dict("records")}
    elif succeeded:
        found = {name: getattr(result, name) for name in ("params", "value", "standard_error")}
        if result.history.residuals:
            found |= {name: getattr(result, name) for name in ("parameter_errors", "undetermined")}
    return found | {name: getattr(result, name) for name in _ABOUT}


def _files(result: Result) -> dict[str, Any]:
    if isinstance(result.history, LeanTrials):
        return {}
    files = {"trials.csv": spelt_out(result.trials)}
    if result.history.directions[1:] and result.feasible:
        files["front.csv"] = spelt_out(result.front)
    return files
