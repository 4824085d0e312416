"""From a column's cells to its numbers, its unit, and what is wrong with it."""

import re
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from statistics import mode

import numpy as np

from heurika.core.arrays import Floats
from heurika.datasets.reading.cells import OTHER_MARK, UNCALCULATED, Cells, read_cell
from heurika.datasets.reading.headings import option, quoted_names

_MOST_LISTED = 20
_NINES = re.compile(r"-99+(?:\.9+)?|999+(?:\.9+)?|-?9\.9\d*e\+\d\d|-?1e\+(?:[3-9]\d)|-32768")


@dataclass(frozen=True)
class Conventions:
    """What the user or the rest of the file says of how its numbers are written.

    ``decimal``, ``missing`` and ``censored`` are as in `read_table`. ``likely`` is the decimal mark
    that a cell such as 1,234 may be taken to have, if any. ``grouping`` are the marks that part
    the thousands in some cell of the file, as in 1,234.5.
    """

    decimal: str | None = None
    missing: Set[str] = frozenset()
    censored: str | None = None
    likely: Set[str] = frozenset(".")
    grouping: Set[str] = frozenset()


@dataclass(frozen=True)
class Measurements:
    """``values`` has NaN for a gap and for a bad cell. The others are by position.

    ``faults`` has the first cell of each kind that cannot be read, with the cause. ``censored``
    are the cells that give only a limit or a range, and ``undetected`` the gaps that may stand for
    one. ``remarks`` say how the cells were read, where that took a decision.
    """

    values: Floats
    unit: str | None = None
    faults: dict[int, str] = field(default_factory=dict)
    censored: dict[int, str] = field(default_factory=dict)
    undetected: dict[int, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()


def measure(cells: Cells, conventions: Conventions) -> Measurements:
    """Read a column as numbers.

    >>> found = measure(Cells("41 ± 3 MPa\\n3,5 MPa\\n<2 MPa"), Conventions(censored="limit"))
    >>> found.values.tolist(), found.unit, found.censored
    ([41.0, 3.5, 2.0], 'MPa', {2: '<2 MPa'})
    """
    mark, faults = _decimal_mark(cells, conventions)
    values, odd = cells.numbers(mark), cells.odd
    undetected = {i: cell.text for i, cell in odd.items() if cell.kind == "gap"}
    censored = {i: cell.text for i, cell in odd.items() if cell.censored and cell.kind != "gap"}
    if strays := [i for i, cell in odd.items() if not (cell.marks or cell.censored)]:
        faults[strays[0]] = _why_no_number(list(dict.fromkeys(odd[i].text for i in strays)))
    units = {i: cell.unit for i, cell in odd.items() if cell.unit and cell.marks}
    exact = np.setdiff1d(np.flatnonzero(~np.isnan(values)), [*censored]).tolist() if units else []
    # Limits give the unit only to a column that has nothing else, and a zero needs none.
    unit = mode([units[i] for i in units if i not in censored or not exact] or [None])
    if unit and (mixed := [i for i in exact if units.get(i, "" if values[i] else unit) != unit]):
        written, usual = cells.written(), next(i for i in units if units[i] == unit)
        both = f'"{written[mixed[0]]}" and "{written[usual]}"'
        faults[mixed[0]] = f"{both} are not in one unit; write every cell in the same, or in none"
    unlike = [i for i in censored if units.get(i, unit) != unit]
    if unlike and conventions.censored != "drop":
        faults[unlike[0]] = (
            f'"{censored[unlike[0]]}" gives only a limit or a range, and in another unit than the '
            "column; write it in the same, or leave such rows out: --censored drop"
        )
    elif censored and conventions.censored is None:
        faults[min(censored)] = (
            f"{_listed(censored.values(), 'gives', 'give')} only a limit or a range; --censored "
            "limit takes the limit or the range's middle as the value, and --censored drop leaves "
            "such rows out"
        )
    if conventions.censored is not None:
        censored, undetected = censored | undetected, {}
        # Where no figure is given for the limit, the lowest value of the column stands for it.
        limits = np.nan_to_num(values[list(censored)], nan=np.fmin.reduce(values))
        values[list(censored)] = np.nan if conventions.censored == "drop" else limits
    applying = {
        f"the unit is {unit}": unit,
        "each value was read without its uncertainty": any(c.uncertain for c in odd.values()),
        "both the point and the comma were read as decimal marks": len(cells.marks) > 1,
        "n.d. was read as a gap; --censored limit reads it as not detected": undetected,
    }
    remarks = tuple(remark for remark, applies in applying.items() if applies)
    return Measurements(values, unit, faults, censored, undetected, remarks)


def _decimal_mark(cells: Cells, conventions: Conventions) -> tuple[str, dict[int, str]]:
    """The mark with which to read cells like 1,234, and the fault if nothing settles it."""
    if conventions.decimal:
        return conventions.decimal, {}
    marks = set()
    for doubted, other in OTHER_MARK.items():
        if cells.holds(doubted, ",."):
            decimal = doubted in (cells.marks or conventions.likely)
            elsewhere = doubted in conventions.grouping
            thousands = cells.holds(doubted, other) or (elsewhere and not decimal)
            marks.add(doubted if decimal else other)
            if thousands == decimal or len(marks) > 1:
                position, figure = next(
                    (position, cell.figure)
                    for position, cell in enumerate(map(read_cell, cells.written()))
                    if cell.marks == ",." and doubted in cell.figure
                )
                cause = (
                    f'"{figure}" could be {figure.replace(",", ".")} or '
                    f'{figure.replace(doubted, "")}; give the decimal mark: --decimal "{doubted}" '
                    f'for the first, --decimal "{other}" for the second'
                )
                return ".", {position: cause}
    return max(marks or cells.marks or "."), {}


def _why_no_number(cells: list[str]) -> str:
    """The cause for all of a column's cells that are no numbers, so that one run mends them."""
    if UNCALCULATED in cells:
        return "its formula has no stored value; open the workbook in a spreadsheet and save it"
    one = len(cells) == 1
    cause = _listed(cells, "is not a number", "are not numbers")
    if cells[_MOST_LISTED:] or any(len(c) > 80 or read_cell(c).kind == "number" for c in cells):
        return f"{cause}; write {'a plain one' if one else 'plain ones'}, or empty the cell"
    fix = "correct it, or read it as a gap" if one else "correct them, or read them as gaps"
    return f"{cause}; {fix}: {missing_options(cells)}"


def _listed(cells: Iterable[str], singular: str, plural: str) -> str:
    """The distinct cells, and the words that agree with their number."""
    distinct = [cell[:40] for cell in dict.fromkeys(cells)]
    return f"{quoted_names(distinct, most=5)} {plural if distinct[1:] else singular}"


def missing_options(cells: Iterable[str]) -> str:
    """The options that make these cells gaps."""
    return " ".join(option("missing", cell) for cell in cells)


def find_markers(columns: Mapping[Hashable, Floats]) -> dict[Hashable, float]:
    """The number, such as -999, that stands for a missing value in each column that has one.

    It lies far from the column's other values, and is all nines, or is a negative number that
    also stands apart in another column of the same row, or is a round one that recurs.

    >>> find_markers({"T": np.array([21, -999, 25, 23.5]), "x": np.array([0, 0, 7, 8.0])})
    {'T': -999.0}
    """
    apart = [(name, end) for name, values in columns.items() for end in _far_ends(values)]
    sharing: dict[float, Floats] = {}
    for name, end in apart:
        sharing[end] = sharing.get(end, 0) + (columns[name] == end) * 1.0
    return {
        name: end
        for name, end in apart
        if _NINES.fullmatch(f"{end:.10g}")
        or (end < 0 and _is_filler(columns[name], end, sharing[end]))
    }


def _is_filler(values: Floats, end: float, sharing: Floats) -> bool:
    """``sharing`` counts, for each row, the columns in which ``end`` stands apart."""
    rows = values == end
    recurs = end % 100 == 0 and rows.sum() > 1
    return bool(len(np.unique(values)) > 3 and (recurs or sharing[rows].max() > 1))


def _far_ends(values: Floats) -> list[float]:
    """The lowest and the highest value, if each is further from the rest than those are wide."""
    values = values[np.isfinite(values)]
    lowest, highest = values.min(initial=np.inf), values.max(initial=-np.inf)
    inner = values[(lowest < values) & (values < highest)]
    if not len(inner):
        return []
    low, high = (lowest, inner.min()), (inner.max(), highest)
    lone_negative = low[0] <= -99 and low[1] >= 0
    ends = [low[0]] if lone_negative or low[1] - low[0] > high[1] - low[1] else []
    if high[1] - high[0] > high[0] - low[len(ends)]:
        ends.append(high[1])
    return [float(end) for end in ends]
