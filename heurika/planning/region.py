"""Where to look: the table's own ranges, categories and mixtures, as changed by the user."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.parameters import Choice, Mixture, Parameter, Range, Real
from heurika.core.parameters.steps import TOLERANCE, at_steps
from heurika.core.space import Space
from heurika.datasets.mixtures import find_mixtures
from heurika.datasets.reading.headings import find

#: A range is cut into no more steps than this. A coarser step must leave so many.
_MOST_STEPS, _LEAST_STEPS = 5000, 20
#: A range over this ratio is searched on a log scale.
WIDE_RATIO = 1000


def region(
    settings: pd.DataFrame, given: Mapping[str, Parameter], extra: Mapping[str, Parameter]
) -> Space:
    """A parameter for each setting. ``extra`` are those that are no columns, such as a template's.

    >>> made = pd.DataFrame({"T": [700.0, 925, 800], "gas": ["Ar", "N2", "Ar"]})
    >>> [each.describe() for each in region(made, {}, {}).parameters.values()]
    ['from 700 to 925 in steps of 5', 'among Ar and N2']
    """
    given = dict(_as_in_table(name, each, settings, extra) for name, each in given.items())
    covered = {
        part
        for name, each in given.items()
        if isinstance(each, Mixture)
        for part in each.headings(name)
    }
    free = settings.drop(columns=list(covered), errors="ignore")
    parameters: dict[str, Parameter] = {}
    for parts, total in find_mixtures(free.select_dtypes("number")).items():
        own = {part: given.pop(part) for part in list(given) if part in parts}
        parameters[" + ".join(map(str, parts))] = _mixture(free[list(parts)], total, own)
        free = free.drop(columns=list(parts))
    for name, cells in free.items():
        parameters[name] = given.get(name) or _as_tried(cells)
    parameters |= {**extra, **given}
    tried = {
        name: cells.dropna().to_numpy() for name, cells in free.select_dtypes("number").items()
    }
    return Space(
        {name: _with_usable_step(each, tried.get(name)) for name, each in parameters.items()}
    )


def precision(values: Floats, width: float) -> float:
    """The step in which these were set: their last digit, or a round step that fits them all.

    >>> columns = [0.25, 1.5], [700, 900], [1, 3], [1.0, 451.52136]
    >>> [precision(np.array(values), np.ptp(values)) for values in columns]
    [0.05, 10.0, 1.0, 0.1]
    """
    finest = math.ceil(math.log10(width / _MOST_STEPS))
    steps = [float(f"{m}e{e}") for e in range(finest, finest + 5) for m in (1, 5)]
    even = [s for s in steps if np.allclose(values / s, np.round(values / s), 0, TOLERANCE)]
    digits = [s for s in even if s <= 1 and f"{s:e}".startswith("1")]
    return max([steps[0], *digits, *(s for s in even if s * _LEAST_STEPS <= width)])


def _as_in_table(
    name: str, parameter: Parameter, settings: pd.DataFrame, extra: Mapping[str, Parameter]
) -> tuple[str, Parameter]:
    """The parameter under its column's name, which may have been typed in another case."""
    if not len(settings):
        return name, parameter
    known = [*settings.columns, *extra]
    if isinstance(parameter, Mixture) and isinstance(parameter.components, Mapping):
        bounds = {cast(str, find(part, known)): ends for part, ends in parameter.components.items()}
        return name, replace(parameter, components=bounds)
    name = cast(str, find(name, known))
    numeric = all(part.numeric for part in parameter.parts)
    if name in settings and settings[name].dtype.kind == "f" and not numeric:
        raise InputError(f'"{name}" holds numbers, so --space must give it numbers too')
    if name in settings and settings[name].dtype.kind != "f" and isinstance(parameter, Range):
        raise InputError(f'"{name}" holds categories, so --space must list some, as in {name}=a,b')
    return name, parameter


def _as_tried(cells: pd.Series) -> Parameter:
    if cells.dtype.kind != "f":
        return Choice([None if pd.isna(cell) else cell for cell in cells.unique()])
    low, high = float(cells.min()), float(cells.max())
    return Real(low, high, log=0 < WIDE_RATIO * low <= high)


def _with_usable_step(parameter: Parameter, tried: Floats | None) -> Parameter:
    """A continuous range or mixture in steps that can be set by hand."""
    if isinstance(parameter, Mixture) and parameter.step is None:
        ends = [end for part in parameter.parts for end in part.extremes()]
        step = min(
            precision(np.array([*ends, parameter.total]), parameter.total),
            _hundredth(parameter.total),
        )
        return _in_steps(parameter, step)
    if not isinstance(parameter, Real) or parameter.size < math.inf or parameter.log:
        return parameter
    low, high = parameter.low, parameter.high
    inside = () if tried is None else tried
    step = precision(np.array([low, high, *inside]), high - low)
    if tried is None or not np.ptp(tried):
        step = min(step, _hundredth(high - low))
    first, last = at_steps(
        np.array([math.ceil(low / step - TOLERANCE), math.floor(high / step + TOLERANCE)], float),
        step,
    )
    return replace(parameter, low=_plain(first), high=_plain(last), step=_plain(step))


def _mixture(parts: pd.DataFrame, total: float, given: Mapping[str, Parameter]) -> Parameter:
    parts = parts.fillna(0)
    bounds = {name: (float(cells.min()), float(cells.max())) for name, cells in parts.items()}
    for name, parameter in given.items():
        if not isinstance(parameter, Range) and parameter.size > 1:
            raise InputError(f'"{name}" is part of a mixture, so give it a range or one amount')
        bounds[name] = (min(parameter.extremes()), max(parameter.extremes()))
    steps = [each.step for each in given.values() if isinstance(each, Range) and each.step]
    values = np.append(parts.to_numpy().ravel(), [total, *np.ravel(list(bounds.values()))])
    try:
        return _in_steps(Mixture(bounds, total), min(steps, default=precision(values, total)))
    except InputError as error:
        raise InputError(
            f"{', '.join(map(str, bounds))} add up to {total:g}, but {error}"
        ) from None


def _in_steps(mixture: Mixture, step: float) -> Mixture:
    """With this step, or a finer one where that cannot reach the total."""
    for finer in (step, step / 10, step / 100):
        try:
            return replace(mixture, step=float(f"{finer:.12g}"))
        except InputError:
            continue
    return mixture


def _hundredth(width: float) -> float:
    """The power of ten that parts this width in a hundred steps or more."""
    return float(f"1e{math.floor(math.log10(width) + TOLERANCE) - 2}")


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else float(number)
