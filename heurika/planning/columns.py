"""Tells a table's settings from its results, and from the columns that a category fixes."""

import math
import shlex
from collections.abc import Collection, Hashable, Sequence
from itertools import product, takewhile

import numpy as np
import pandas as pd

from heurika.core.arrays import Floats
from heurika.core.errors import InputError
from heurika.core.wording import listed
from heurika.datasets.checks import identity

#: A pattern counts as evidence if chance would give it less often than this.
_CHANCE = 0.002
#: The shares of a column's variance that are left where it is predicted well, and in part.
_WELL, _IN_PART = 0.1, 0.5
_LEAST_ROWS, _MOST_ROWS, _MOST_SETTINGS, _FEW_LEVELS = 6, 100, 20, 12


def fixed_by_category(cells: pd.DataFrame, free: Collection[Hashable]) -> dict[Hashable, pd.Series]:
    """The ``free`` columns that a category fixes, but for a few typos, each by that category.

    >>> cells = pd.DataFrame({"gas": ["Ar", "N2", "O2"] * 4, "mass": [40.0, 28, 32] * 4})
    >>> fixed = fixed_by_category(cells.assign(T=[300.0, 400] * 6), ["mass", "T"])
    >>> list(fixed), fixed["mass"].to_dict()
    (['mass'], {'Ar': 40.0, 'N2': 28.0, 'O2': 32.0})
    """
    fixed: dict[Hashable, pd.Series] = {}
    levels, typos = cells.nunique(), min(len(cells) // 12, 3)
    categories = sorted(cells.select_dtypes(exclude="number"), key=lambda name: -levels[name])
    for category, name in product(categories, free):
        possible = name != category and levels[name] <= levels[category] + typos
        if not possible or category in fixed or name in fixed:
            continue
        pairs = cells[[category, name]].value_counts()
        usual = pairs[~pairs.index.get_level_values(0).duplicated()]
        rows, agreeing = int(pairs.sum()), int(usual.sum())
        alike = (cells[name].value_counts(normalize=True) ** 2).sum()  # two rows, by chance
        wrong = rows - agreeing
        if wrong <= typos and alike ** (agreeing - len(usual)) * math.comb(rows, wrong) < _CHANCE:
            fixed[name] = usual.index.to_frame(index=False).set_index(category)[name]
    return fixed


def other_results(
    cells: pd.DataFrame,
    goals: pd.DataFrame,
    headings: Sequence[Hashable],
    free: Collection[Hashable],
    parts: Collection[Hashable],
    settled: Collection[Hashable],
) -> dict[Hashable, str]:
    """Those of the ``free`` columns that were measured and not set, each with the evidence.

    Each sign scores 1 or 2. A column loses 1 if its values look set, and 1 if it stands before a
    setting. With 2 left it is a result. With 1 it could be either, and is refused unless the user
    has ``settled`` that it is then a setting. The ``parts`` of a mixture predict each other,
    so only their place among the ``headings`` counts.
    """
    # Where a goal stands before every setting, the order of the columns says little.
    first_goal = min(map(headings.index, goals))
    ordered = not set(cells).isdisjoint(headings[:first_goal])
    after = set(headings[first_goal:] if ordered else ())
    numbers = cells.select_dtypes("number")
    rounded = {name for name, column in numbers.items() if _is_round(column)}
    fine = {name for name, column in numbers.items() if _is_fine(column)} - after
    looks_set = {n for n in cells if n not in numbers or n in rounded or _favours_ends(numbers[n])}
    leading = set(takewhile(lambda name: name not in looks_set, cells))
    before_a_design = not ordered and looks_set and leading | looks_set == set(cells)
    signs: dict[Hashable, dict[str, int]] = {n: {} for n in cells}
    factors: set[Hashable] = set()
    for goal, y in goals.items():
        found = identity(numbers, y)
        # A goal that follows from all the settings, and from nothing else, is merely computed.
        if not found or not looks_set.union(set(cells) - set(found.columns)):
            continue
        factors.update(found.columns)
        scores = {n: 1 + (found.kind != "weighted sum" and n not in looks_set) for n in factors}
        # The first of two may be a setting, as in yield = loading × turnovers. Its digits speak
        # against that only if no other setting has as many.
        if len(found.columns) == 2:
            scores[found.columns[0]] = int(fine <= factors)
        for name in filter(scores.get, found.columns):
            signs[name][f'gives "{goal}" by an identity'] = scores[name]
    ranks = cells.apply(
        lambda c: c.rank(pct=True).fillna(0.5) if c.name in numbers else pd.factorize(c)[0]
    )
    results, unsure = dict[Hashable, str](), dict[Hashable, str]()
    later_settings: list[Hashable] = []
    for place, name in reversed(list(enumerate(cells))):
        own, others = signs[name], set(numbers) - {name, *factors, *after}
        before_a_setting = ordered and not after.issuperset(later_settings)
        if name in after:
            own["stands after a goal"] = 2
        if name not in free or name in set(parts) - after:
            own.clear()
        elif name in numbers:
            causes = [*cells.columns[:place], *filter(looks_set.__contains__, later_settings)]
            if score := _predictability(numbers[name], ranks[causes[-_MOST_SETTINGS:]]):
                own["is predicted by the settings"] = score
            unlike = 2 * len(others & rounded) > len(others) and name in fine - looks_set - factors
            if unlike and not (before_a_setting and others & fine):
                own["has more digits than the settings"] = 1
            if before_a_design and name in leading and not own:
                own["stands between a goal and the settings"] = 1
        score = sum(own.values()) - (name in looks_set) - before_a_setting
        if score > (name in settled):
            (results if score > 1 else unsure)[name] = listed(own)
        if not own:
            later_settings.append(name)
    if unsure:
        raise _two_readings(dict(reversed(unsure.items())))
    return dict(reversed(results.items()))


def _two_readings(unsure: dict[Hashable, str]) -> InputError:
    names = shlex.quote(",".join(map(str, unsure)))
    why = "; ".join(f'"{name}" {evidence}' for name, evidence in unsure.items())
    return InputError(
        f"cannot tell settings from results: {why}. For what is measured give --results {names}, "
        f"and for what you set, --keep {names}"
    )


def _is_round(column: pd.Series) -> bool:
    """Whether it has a few levels, or mostly numbers such as 0.25, 350 and 7."""
    values, count = column.dropna().unique(), column.count()
    if len(values) <= max(2, min(_FEW_LEVELS, count / 2), count / 20):
        return True
    values = values[:_MOST_ROWS]
    digits, by_fives = _digits(values), _in_last_digits(values) % 5 == 0
    return bool(np.mean(digits <= np.where(by_fives, 4, 1)) >= 0.75)


def _is_fine(column: pd.Series) -> bool:
    """Whether its numbers have more digits than `suggest` would ask anyone to dial."""
    values = column.dropna().unique()[:_MOST_ROWS]
    return bool((_digits(values) > 2).any() and np.ptp(_in_last_digits(values)) > 250)


def _favours_ends(column: pd.Series) -> bool:
    """Designs often take the ends of a range, where measurements thin out."""
    margin = (column.max() - column.min()) / 50
    ends = column <= column.min() + margin, column >= column.max() - margin
    return bool(min(end.sum() for end in ends) >= max(3, column.count() / 10))


def _in_last_digits(values: Floats) -> Floats:
    """As whole numbers, by shifting the decimal point as little as will do."""
    shifted = (values * 10.0**places for places in range(16))
    return np.round(next((x for x in shifted if np.allclose(x, x.round(), 1e-12, 0)), values))


def _digits(values: Floats) -> np.ndarray:
    """How many significant digits each has."""
    return np.array([len(f"{abs(x):.9e}"[:11].replace(".", "").rstrip("0")) for x in values])


def _predictability(column: pd.Series, settings: pd.DataFrame) -> int:
    """2 if the settings predict the column well, 1 if in part, and else 0.

    ``settings`` holds ranks from 0 to 1, and whole numbers for categories. The model is kernel
    ridge regression, scored by leaving each row out. One row stands for each value of the column,
    or else a setting would be predicted from its own repeats.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(column.notna()))
    rows = rows[~column.iloc[rows].duplicated().to_numpy()][:_MOST_ROWS]
    if len(rows) < _LEAST_ROWS or not settings.shape[1]:
        return 0
    y = column.iloc[rows].rank().to_numpy()
    y = (y - y.mean()) / y.std()
    X = settings.iloc[rows].to_numpy(float).T
    squares = (X[:, :, None] - X[:, None, :]) ** 2
    squares[squares >= 1] = 0.25  # between two categories
    # Few rows show more with one setting alone: the one whose near rows have the nearest values.
    nearness = np.exp(-20 * squares) - np.eye(len(y))
    alone = np.argmax(y @ nearness @ y / nearness.sum(axis=(1, 2)))
    unexplained = 1.0
    for distances, length in product([squares.mean(axis=0), squares[alone]], [0.5, 4]):
        inverse = np.linalg.inv(np.exp(-distances / length) + 1 + 0.005 / length * np.eye(len(y)))
        unexplained = min(unexplained, np.mean((inverse @ y / inverse.diagonal()) ** 2))
    # The likelihood ratio of a regression says how often chance would do as well.
    by_chance = unexplained ** (len(y) / 2 - 1) * len(squares) > _CHANCE
    return 0 if by_chance else int(unexplained <= _WELL) + int(unexplained <= _IN_PART)
