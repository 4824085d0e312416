"""Rows of means, totals or deviations in a table, which are no samples."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import compress, islice

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats, Mask
from heurika.datasets.reading.cells import read_cell
from heurika.datasets.reading.sheet import Sheet

#: The most summary rows that are looked for, and the fewest samples that they can summarise.
_MOST_SUMMARIES, _LEAST_SAMPLES = 6, 3
#: Summaries among the samples are made by hand, in small tables.
_MOST_ROWS, _MOST_COLUMNS = 5_000, 12
#: So many rows at the end are searched for the names of statistics.
_LAST_ROWS = 30
#: How often a design ends with its centre point, which is the mean of its few levels.
_CENTRE_POINT = 0.1
_STATISTIC_NAME = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|mean|average|avg|median|std|stdev|sd|standard deviation|min"
    r"|max|minimum|maximum|count|summe|gesamt|mittelwert|σ|∑)[.:]?",
    re.IGNORECASE,
)

_Statistic = Callable[[Floats], float]
#: A column's values in the samples, and its value in the row that may summarise them.
_Pair = tuple[Floats, float]
_STATISTICS: dict[str, _Statistic] = {
    "mean": np.mean,
    "total": np.sum,
    "standard deviation": lambda values: values.std(ddof=1),
    "population's standard deviation": np.std,
    "standard error": lambda values: values.std(ddof=1) / len(values) ** 0.5,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
    "count": len,
}
#: No sample is expected to equal one of the first in every column, as it may one of the second.
_DECISIVE, _COMMON = ("mean", "total"), ("median", "minimum", "maximum", "count")
#: These also name people and places, so alone they need a column that bears them out.
_NAMESAKES = {"min": "minimum", "max": "maximum", "sd": "standard deviation"}


def without_summaries(sheet: Sheet) -> Sheet:
    """The sheet less its summary rows, with a note for each statistic.

    >>> rows = [["C1", 41], ["C2", 38], ["C3", 44], ["C4", 36], ["Moyenne", 39.75]]
    >>> without_summaries(Sheet.of(pd.DataFrame(rows))).notes
    ('Passed over as the mean of the samples above: row 4.',)
    """
    found, notes = _find_summaries(sheet), []
    for statistic in dict.fromkeys(found.values()):
        rows = ", ".join(str(sheet.rows[row]) for row in found if found[row] == statistic)
        notes.append(f"Passed over as the {statistic} of the samples above: row {rows}.")
    return sheet.without(list(found), notes) if found else sheet


@np.errstate(all="ignore")
def _find_summaries(sheet: Sheet) -> dict[int, str]:
    """The statistic that each summary row holds, by the row's position.

    Rows are summaries if samples would hardly have their values by chance, so any language will
    do. The more their labels say so too, the less the values need to show.
    """
    numeric = islice(filter(sheet.is_numeric, sheet.names), _MOST_COLUMNS)
    columns = [sheet.measured(name).values for name in numeric]
    named = _named_rows(sheet, columns)
    for suspects in _suspects(sheet, len(named)):
        found, chance = {}, 1.0
        for row, samples in _blocks(suspects):
            pairs = [(_known(v[samples]), v[row]) for v in columns if not np.isnan(v[row])]
            name, coincidence = _statistic(pairs)
            if name is None and row not in named:
                break
            found[row], chance = name or "summary", chance * coincidence
        else:
            unlikely = chance < 0.01 or (chance < 0.5 and _is_labelled(sheet, suspects))
            if unlikely or found.keys() <= named:
                return found
    return {}


def statistic_label(row: Sequence[str]) -> str | None:
    """The row's only text, if that is a word such as "Mean" or "Total:"."""
    words = [cell for cell in row if read_cell(cell).kind == "word"]
    return words[0] if len(words) == 1 and _STATISTIC_NAME.fullmatch(words[0]) else None


def _named_rows(sheet: Sheet, columns: list[Floats]) -> set[int]:
    """The last rows that have a statistic's name. One that several rows share is a category."""
    last, end = sheet.last_rows(_LAST_ROWS), len(sheet.rows)
    labels: list[str] = []
    while len(last) > 2 and (label := statistic_label(last.pop())):
        if any(label in row for row in last):
            break
        labels.append(label)
    if len(labels) == 1 and (statistic := _NAMESAKES.get(labels[0].casefold())):
        pairs = ((_known(values[:-1]), values[-1]) for values in columns)
        return {end - 1} if any(_holds(_STATISTICS[statistic], p) for p in pairs) else set()
    return set(range(end - len(labels), end))


def _statistic(pairs: list[_Pair]) -> tuple[str | None, float]:
    """The statistic that a row holds, if any, and the chance that a sample would seem to."""
    for name, statistic in _STATISTICS.items():
        if pairs and all(_holds(statistic, pair) for pair in pairs):
            return name, _chance(name, pairs) if name in _DECISIVE else 1
    # Some columns may be summarised otherwise, as without their failed samples. The middle of a
    # column's range is then no evidence, since a design's centre point has it too.
    small = [(above, value) for above, value in pairs if len(above) <= _MOST_ROWS]
    for name in (name for name in _STATISTICS if name not in _COMMON):
        held = [pair for pair in small if _holds(_STATISTICS[name], pair)]
        evidence = [pair for pair in held if not _holds(_midrange, pair)]
        if len(evidence) > 1 and 2 * len(held) >= len(pairs):
            chance = math.comb(len(pairs), len(held)) * _chance(name, evidence)
            if chance < 1e-4:
                return name, chance
    return None, 1


def _midrange(values: Floats) -> float:
    return float(values.min() + values.max()) / 2


def _suspects(sheet: Sheet, named: int) -> Iterator[Mask]:
    """Sets of rows to test: the last few, with and without earlier ones that have their labels."""
    rows = len(sheet.rows)
    labelling = sheet.names[:2] if rows <= _MOST_ROWS else []
    labels = [pd.factorize(np.array(sheet.text(name), object))[0] for name in labelling]
    for count in range(max(named, min(_MOST_SUMMARIES, rows - _LEAST_SAMPLES)), 0, -1):
        sets = [*(np.isin(each, each[-count:]) for each in labels), np.arange(rows) >= rows - count]
        yield from {each.tobytes(): each for each in sets}.values()  # most are the same


def _blocks(suspects: Mask) -> Iterator[tuple[int, slice]]:
    """Each suspect's position, with the run of other rows above it."""
    samples, last = slice(0), -1
    for row in np.flatnonzero(suspects).tolist():
        if row > last + 1:
            samples = slice(last + 1, row)
        last = row
        yield row, samples


def _is_labelled(sheet: Sheet, suspects: Mask) -> bool:
    """Whether in some column the suspects differ in kind from all the samples."""
    for name in sheet.names[:_MOST_COLUMNS]:
        kinds = [c and (c.endswith(":"), any(map(str.isdigit, c))) for c in sheet.text(name)]
        if set(compress(kinds, suspects)) - set(compress(kinds, ~suspects)):
            return True
    return False


def _known(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _last_digit(values: Sequence[float]) -> float:
    """The unit of the last digit that any of these shows, short of a float's own error."""
    digits = (Decimal(f"{each:.10g}").normalize() for each in values)
    return 10.0 ** min(int(each.as_tuple().exponent) for each in digits)


def _holds(statistic: _Statistic, pair: _Pair) -> bool:
    above, value = pair
    rounding = min(0.501 * _last_digit([value]), 0.501, 0.05 * abs(value)) + 1e-9 * abs(value)
    return len(above) > 1 and abs(statistic(above) - value) <= rounding


def _chance(name: str, pairs: list[_Pair]) -> float:
    """Roughly how likely a sample is to come this close to the statistic in every column."""
    if name == "total" and all(len(a) >= 5 and abs(value) > abs(a).max() for a, value in pairs):
        return 0
    chance = 1.0
    for above, value in pairs:
        if np.ptp(above) and len(np.unique(above)) <= 5 and value == np.median(np.unique(above)):
            return _CENTRE_POINT
        chance *= min(1, _last_digit([*above[:20], value]) / np.ptp(above))
    return chance
