"""Where to look: the table's own ranges, categories and mixtures, as changed by the user."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.core.errors import InputError
from heurika.core.parameters import Choice, Integer, Mixture, Parameter, Range, Real, Scalar
from heurika.core.parameters.ranges import TOLERANCE, at_steps
from heurika.core.space import Space
from heurika.datasets.mixtures import find_mixtures
from heurika.datasets.reading.cells import spell
from heurika.datasets.reading.headings import find

#: A range is cut into no more steps than this. A coarser step must leave so many.
_MOST_STEPS, _LEAST_STEPS = 125, 20


def region(
    settings: pd.DataFrame, given: Mapping[str, Parameter], extra: Mapping[str, Parameter]
) -> Space:
    """A parameter for each setting. ``extra`` are those that are no columns, such as a template's.

    >>> made = pd.DataFrame({"T": [700.0, 925, 800], "gas": ["Ar", "N2", "Ar"]})
    >>> [each.describe() for each in region(made, {}, {}).parameters.values()]
    ['from 700 to 925 in steps of 5', 'among Ar and N2']
    """
    given = dict(given)
    mixed = (each.headings(name) for name, each in given.items() if isinstance(each, Mixture))
    free = settings.drop(columns=list(chain(*mixed)), errors="ignore")
    parameters: dict[str, Parameter] = {}
    for parts, total in find_mixtures(free.select_dtypes("number"), given).items():
        own = {part: given.pop(part) for part in list(given) if part in parts}
        parameters[" + ".join(map(str, parts))] = _mixture(free[list(parts)], total, own)
        free = free.drop(columns=list(parts))
    for name, cells in free.items():
        parameters[name] = given.get(name) or _as_tried(cells)
    parameters |= {**extra, **given}
    numbers = free.select_dtypes("number")
    return Space({n: _with_usable_step(each, numbers.get(n)) for n, each in parameters.items()})


def spelt_as_in(settings: pd.DataFrame, space: Space, extra: Collection[str] = ()) -> Space:
    """The space, with its names and categories as the table has them, whatever case was typed.

    It may also have the ``extra`` names.
    """
    if not len(settings):
        return space
    known, parameters = [*settings.columns, *extra], {}
    for name, each in space.parameters.items():
        if isinstance(each, Mixture) and isinstance(parts := each.components, Mapping):
            each = replace(each, components={cast(str, find(p, known)): parts[p] for p in parts})
        elif (name := cast(str, find(name, known))) in extra:
            pass
        elif settings[name].dtype.kind == "f":
            if not all(part.numeric for part in each.parts):
                raise InputError(f'"{name}" holds numbers, so --space must give it numbers too')
        elif isinstance(each, Choice):
            cells = settings[name].dropna().unique()
            usual = {cell.lower(): cell for cell in cells} | {cell: cell for cell in cells}
            options = (usual.get(o, o) if isinstance(o, str) else o for o in each.options)
            each = Choice(list(options), when=each.when)
        else:
            raise InputError(f'"{name}" holds categories, so --space must list some, as {name}=a,b')
        parameters[name] = each
    return Space(parameters)


def as_column(part: Scalar, codes: Floats, tried: pd.Series | None) -> Floats | pd.Categorical:
    """Its values as the table has them: categories, or numbers with no more digits than matter."""
    if part.options:
        places = np.nan_to_num(codes, nan=-1).astype(int)
        if part.numeric if tried is None else tried.dtype.kind == "f":
            return np.asarray(np.array([*part.options, np.nan])[places])
        return pd.Categorical([*(spell(each) or None for each in part.options), None])[places]
    if isinstance(part, Real) and part.log and part.step is None:
        digits = 2 if part.high >= 10 * part.low else 3
        rounded = [float(f"{code:.{digits}g}") for code in codes.tolist()]
        return np.asarray(np.clip(rounded, part.low, part.high), float)
    return codes


def within(rows: pd.DataFrame, parts: Mapping[Any, Parameter]) -> Mask:
    """Which rows lie in the ranges and among the choices of the parts that they have."""
    inside = np.ones(len(rows), bool)
    for name, part in parts.items():
        if name in rows:
            cells, ends = rows[name], part.extremes()
            if isinstance(part, Range):
                held = cells.astype(float).between(part.low, part.high)
            else:
                held = cells.isin(ends if cells.dtype.kind == "f" else map(spell, ends))
            inside &= held.to_numpy()
    return inside


def precision(width: float, values: Floats | None = None) -> float:
    """A step that a person would dial, over a range of this width.

    It is the last digit of the ``values``, or a round step that fits them all, but no finer than
    about a hundredth of the width.

    >>> columns = [0.25, 1.5], [700, 900], [1, 3], [1.0, 451.52136]
    >>> [precision(np.ptp(values), np.array(values)) for values in columns]
    [0.05, 10.0, 1.0, 5.0]
    """
    finest = math.floor(math.log10(width / _MOST_STEPS))
    steps = [float(f"{m}e{e}") for e in range(finest, finest + 4) for m in (1, 2, 5)]
    steps = [step for step in steps if step * _MOST_STEPS >= width]
    if values is None:
        return steps[0]
    even = [s for s in steps if np.allclose(values / s, np.round(values / s), 0, TOLERANCE)]
    digits = [s for s in even if s <= 1 and f"{s:e}".startswith("1")]
    return max([steps[0], *digits, *(s for s in even if s * _LEAST_STEPS <= width)])


def _as_tried(cells: pd.Series) -> Parameter:
    values = cells.dropna().unique()
    if cells.dtype.kind != "f":  # a blank is a gap, unless it is the only other value
        return Choice([*values, *[None] * (cells.hasnans and len(values) < 2)])
    low, high = float(values.min()), float(values.max())
    least = float(values[values > 0].min(initial=math.inf))
    # A log scale leaves out 0, so beside a control it takes a decade more.
    wide = low >= 0 and high >= (100 if low else 1000) * least
    if not (wide and np.mean(values < high / 10) > 1 / 3):
        return Real(low, high)
    kind = Real if (values % 1).any() or high >= 2**53 else Integer
    return kind(_plain(least), _plain(high), log=True)


def _with_usable_step(parameter: Parameter, tried: pd.Series | None) -> Parameter:
    """A continuous range or mixture in steps that can be set by hand."""
    if isinstance(parameter, Mixture) and parameter.step is None:
        return _in_steps(parameter, precision(_width(parameter)))
    if not isinstance(parameter, Real) or parameter.size < math.inf or parameter.log:
        return parameter
    low, high = parameter.low, parameter.high
    values = np.empty(0) if tried is None else tried.dropna().unique()
    step = precision(high - low, np.append([low, high], values) if len(values) > 1 else None)
    counts = [math.ceil(low / step - TOLERANCE), math.floor(high / step + TOLERANCE)]
    first, last = at_steps(np.array(counts, float), step)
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
        mixture = Mixture(bounds, total)
        return _in_steps(mixture, min(steps, default=precision(_width(mixture), values)))
    except InputError as error:
        raise InputError(
            f"{', '.join(map(str, bounds))} add up to {total:g}, but {error}"
        ) from None


def _in_steps(mixture: Mixture, step: float) -> Mixture:
    """With this step, or a finer one where that cannot reach the total."""
    for finer in (step, step / 10, step / 100):
        with suppress(InputError):
            return replace(mixture, step=float(f"{finer:.12g}"))
    return mixture


def _width(mixture: Mixture) -> float:
    """The width that sets a mixture's step: its total, or less for the sake of a minor part."""
    widths = [np.ptp(part.extremes()) for part in mixture.parts]
    return float(min([mixture.total, *(5 * width for width in widths if width)]))


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else float(number)
