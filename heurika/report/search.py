"""The summary and the figures of a search."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from heurika.core.errors import InputError
from heurika.core.lean_trials import LeanTrials
from heurika.core.result import Result
from heurika.core.wording import shown
from heurika.report import search_figures
from heurika.report.front import plot_front
from heurika.report.page import Page, Picture, Section, Tone
from heurika.report.style import plain

FRONT_ROWS = 10


def summary(result: Result) -> Page:
    history, sections = result.history, []
    if len(history.directions) == 1:
        title = {"minimize": "Minimization", "maximize": "Maximization"}[history.directions[0]]
        if result.failures < result.evaluations:
            sections.append(Section("The best candidate", [_best(result)]))
    else:
        title = f"Search with {len(history.directions)} objectives"
        if result.feasible and not isinstance(history, LeanTrials):
            sections.append(Section("Along the Pareto front", [_along_the_front(result)]))
    warnings = (
        [f"The first failure: {history.errors[min(history.errors)]}"] if history.errors else []
    )
    verdict = f"{result.finding[0].upper()}{result.finding[1:]}, from {result.effort}."
    tone: Tone = "neutral" if result.feasible else "caution"
    return Page(title, verdict, sections, tone=tone, warnings=warnings)


def pictures(result: Result, names: Sequence[str] | None = None) -> dict[str, Picture]:
    """``names`` label the objectives."""
    history, found = result.history, {}
    if len(history.directions) > 1:
        if result.feasible:
            found["front"] = Picture(partial(plot_front, result, names))
    elif names is not None and (isinstance(names, str) or len(names) != 1):
        raise InputError(f"expected a list of one name, not {names!r}")
    elif result.feasible:
        label = plain(names[0]) if names else "value"
        found = search_figures.pictures({result.optimizer.label: result}, label)
    if found and len(history.log.rows(len(history))[0]) > 1:
        found["diversity"] = Picture(partial(search_figures.diversity, result))
    return found


def _best(result: Result) -> pd.DataFrame:
    params = result.params
    named = params if isinstance(params, Mapping) else result.history.space.flatten(params)
    cells = [shown(value, digits=6) for value in named.values()]
    return pd.DataFrame({"value": cells}, pd.Index(list(named), name="parameter"))


def _along_the_front(result: Result) -> pd.DataFrame:
    """Trials from one end of the front to the other, with their values first."""
    front = result.front.drop(columns=["violation", "error", "details"], errors="ignore")
    count = len(result.history.directions)
    rows = np.unique(np.linspace(0, len(front) - 1, FRONT_ROWS).round().astype(int))
    return front.iloc[rows, np.roll(np.arange(front.shape[1]), count)]
