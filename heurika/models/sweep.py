"""What a model predicts as one or two descriptors, or amounts in a formula, change."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from heurika.core.arrays import Mask
from heurika.core.display import Plottable
from heurika.core.errors import InputError, one_of, unknown, whole_number
from heurika.core.surrogate import transform_of
from heurika.core.wording import listed
from heurika.datasets.chemistry.templates import Template
from heurika.datasets.reading.headings import find, match
from heurika.datasets.reading.sheet import ROW, Sheet
from heurika.models.explanation import TYPICAL_ROWS
from heurika.models.model import Model
from heurika.surrogates.solvers.calibration import LEVEL

STEPS, MAX_STEPS = 21, 10_000
#: Partial dependence is shown for so many of a category's commonest values.
MOST_LEVELS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Plottable, page="sweep"):
    """``table`` has a row for each step: the columns of `Model.predict_interval`.

    Its index holds what was varied, in two levels for a map. It also has a template's ``formula``,
    or the other parts of a mixture. ``base`` says in words where the other descriptors were held.
    """

    table: pd.DataFrame
    target: str
    level: float
    base: str
    logarithmic: bool = False
    units: dict[Hashable, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()


def sweep(
    model: Model,
    vary: str | Sequence[str],
    values: ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    base: str | int | None = None,
    fixed: Mapping[str, float | str] | None = None,
    steps: int = STEPS,
    level: float = LEVEL,
) -> Sweep:
    """Predict along a descriptor or a template such as ``Pb(Zr{x}Ti{1-x})O3``, or on a map of two.

    Args:
        model: A fitted model.
        vary: A descriptor's name, or a template for a model of formulas; or a list of two. A
            template may itself have two variables.
        values: The values to take, or a mapping that has them by name. By default, ``steps``
            across the training rows' range, every value of a category, or as much of 0 to 1 as
            leaves no amount negative.
        base: Where the other descriptors are held: a training row's label in the index, or any
            formula for a model of formulas. By default, at their medians.
        fixed: Descriptors to hold at other values.
        steps: How many values to take, if none are given.
        level: The share of new samples that an interval holds.

    >>> import heurika as hk
    >>> model = hk.tune("linear", hk.load("double-perovskites"), seed=0).model
    >>> sweep(model, "field_T", [5, 6, 9], base="Ho2CuMnO6").table["outside"].tolist()
    [False, False, True]
    """
    columns = model.columns
    template, varied = _what_varies(model, vary)
    row, held = _base_row(model, base)
    given = {find(name, columns.labels): value for name, value in (fixed or {}).items()}
    taken = [*varied, *(columns.made if template else ()), *given]
    for label in (label for label in taken if taken.count(label) > 1):
        raise InputError(f'"{label}" is varied by the sweep, so it cannot be given again')
    for label, value in given.items():
        if np.size(value) != 1:
            raise InputError(f'"{label}" is held at one value; vary it as well, for a map')
        row[label] = _checked(model, label, value)
        held += f", {label} = {value}"
    grid = _grid(model, template, varied, values, steps)
    rows = _combined(row, grid[varied])
    if grid.shape[1] > 1 and (possible := _possible(model, template, grid, rows, taken)).any():
        grid, rows = grid[possible], rows[possible]  # a map is left blank elsewhere
    rows = _rebalanced(model, rows, taken)
    mixed = (parts.labels for parts in model.constant_sums if {*varied} & {*parts.labels})
    following = [label for labels in mixed for label in labels if label not in taken]
    beside = rows[following]
    if template and columns.formulas:
        formulas = [template.fill(*at) for at in grid[template.variables].values]
        rows[columns.formulas.column] = formulas
        beside.insert(0, "formula", formulas)
        others = set(columns.labels) - {*columns.made, *varied}
        held = f"{template.text}, otherwise {held}" if others else template.text
    if following:
        held += f", with {listed(following, 4)} making up the total"
    table = pd.concat([beside, model.predict_interval(rows, level)], axis=1)
    table, said = table.set_axis(grid.set_index(list(grid)).index), remarks(model, table, level)
    return Sweep(table, model.target, level, held, model.spans_decades, model.units, said)


def partial_dependence(model: Model, label: Hashable) -> pd.Series:
    """The mean of sweeps from typical training rows, indexed by the descriptor's values.

    The mean is taken on the scale on which the target is modelled.

    >>> import heurika as hk
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 2, "b": [0] * 4 + [2] * 4})
    >>> model = hk.tune("linear", X, 2 * X["a"] - X["b"], evaluate=False).model
    >>> partial_dependence(model, "b").round(9).to_dict()
    {0.0: 3.0, 2.0: 1.0}
    """
    model = model.as_numbers()
    bases, seen = model.typical_rows(TYPICAL_ROWS), model.training_rows[[label]]
    if model.fill is not None:  # any other estimator may rely on the table's own types
        bases, seen = model.columns.plain(bases), model.columns.plain(seen)
    is_text = label in model.columns.levels
    values = _typical_values(seen[label].dropna(), is_text)
    for parts in model.constant_sums:
        if label in parts.labels:  # a mistyped training row may exceed the total
            values = values.clip(upper=parts.total)
    rows = _rebalanced(model, _combined(bases, values.to_frame(label)), [label])
    scale = transform_of(model.estimator)
    means = scale.undo(scale.apply(model.predict(rows)).reshape(len(values), -1).mean(axis=1))
    index = pd.Index(values.astype(str if is_text else float), name=label)
    return pd.Series(means, index, name=model.target)


def _what_varies(model: Model, vary: Any) -> tuple[Template | None, list[Hashable]]:
    """The template that is named, if any, and the descriptors."""
    labels = model.columns.labels
    names = [vary] if np.ndim(vary) == 0 or (isinstance(vary, tuple) and vary in labels) else vary
    texts = [n for n in names if isinstance(n, str) and "{" in n and match(n, labels) is None]
    if texts[1:] or (texts and not model.columns.formulas):
        raise InputError("a sweep takes one template, and a model tuned with --formula COLUMN")
    return Template(*texts) if texts else None, [find(n, labels) for n in names if n not in texts]


def _possible(
    model: Model,
    template: Template | None,
    grid: pd.DataFrame,
    rows: pd.DataFrame,
    held: Collection[Hashable],
) -> Mask:
    """Which steps leave no amount negative, in the template or in a mixture."""
    possible = np.ones(len(grid), bool)
    if template:
        possible &= [min(template.amounts(*at)) >= 0 for at in grid[template.variables].values]
    for parts in model.constant_sums:
        possible &= parts.remainder(rows, held) >= -parts.tolerance
    return possible


def _grid(
    model: Model, template: Template | None, varied: list[Hashable], values: Any, steps: int
) -> pd.DataFrame:
    """Every combination of the values of a template's variables and of the varied descriptors."""
    names: list[Hashable] = [*(template.variables if template else ()), *varied]
    if not 0 < len(set(names)) == len(names) <= 2:
        raise InputError(f"a sweep varies one or two different things, not {listed(names) or 0}")
    if not isinstance(values, Mapping | None):
        if names[1:]:
            raise InputError(f'give the values of a map by name, as in {{"{names[0]}": [...]}}')
        values = {names[0]: values}
    given = {find(name, names): each for name, each in (values or {}).items()}
    steps = whole_number("steps", steps, most=MAX_STEPS)
    axes: dict[Hashable, Any] = {}
    for name in names:
        if name in given:
            axes[name] = _checked(model, name, given[name])
        elif template and name not in varied:
            axes[name] = np.linspace(*_allowed(template, name), steps).round(10)
        elif name in model.columns.levels:
            axes[name] = model.columns.levels[name]
        else:
            seen = model.columns.plain(model.training_rows[[name]])[name]
            axes[name] = np.unique(np.linspace(seen.min(), seen.max(), steps))
    whole_number("the number of steps in all", math.prod(map(len, axes.values())), most=MAX_STEPS)
    return pd.DataFrame(product(*axes.values()), columns=names)


def _allowed(template: Template, variable: Hashable) -> tuple[float, float]:
    """The part of 0 to 1 in which this variable can leave no amount negative."""
    place = template.variables.index(str(variable))
    tried = [np.linspace(0, 1, 1201 if each == variable else 3) for each in template.variables]
    allowed = [at[place] for at in product(*tried) if min(template.amounts(*at)) >= 0] or [0]
    return min(allowed), max(allowed)


def _combined(bases: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """Every base row with each row of changes in turn."""
    rows = bases.iloc[np.tile(np.arange(len(bases)), len(changes))].reset_index(drop=True)
    for label, values in changes.items():
        rows[label] = values.repeat(len(bases)).array
    return rows


def _rebalanced(model: Model, rows: pd.DataFrame, held: Collection[Hashable]) -> pd.DataFrame:
    """Where a part of a mixture is held, the other parts keep its sum."""
    for parts in model.constant_sums:
        if {*held} & {*parts.labels}:
            rows = parts.rebalanced(rows, held)
    return rows


def _typical_values(cells: pd.Series, is_text: bool) -> pd.Series:
    """The commonest values of a category, or up to `STEPS` numbers across the cells' range."""
    if is_text:
        common = cells[cells.isin(cells.value_counts().index[:MOST_LEVELS])]
        return common.drop_duplicates().sort_values(key=lambda each: each.astype(str))
    values = cells.drop_duplicates().sort_values()
    if len(values) > STEPS and values.dtype.kind == "f":
        return pd.Series(np.linspace(values.iloc[0], values.iloc[-1], STEPS))
    return values.iloc[np.unique(np.linspace(0, len(values) - 1, STEPS).round().astype(int))]


def remarks(model: Model, table: pd.DataFrame, level: float) -> list[str]:
    """What a reader must know of these predictions."""
    reach, share = model.reach(level), f"{100 * level:g}%"
    name = model.intervals_name
    if math.isnan(reach):
        said = [f"There are no {name}, since the model was tuned without outer folds."]
    elif math.isinf(reach):
        count = model.group_count or len(model.training)
        what = "groups of rows" if model.group_count else "training rows"
        highest = math.floor(100 * count / (count + 1)) / 100
        said = [f"{count} {what} are too few for {share} {name}; --level {highest} has some."]
    else:
        what = "samples from new groups" if model.group_count else "new samples"
        said = [f"The {name} hold {share} of {what} like the training rows."]
    if count := int(table["outside"].sum()):
        verb = "lies" if count == 1 else "lie"
        said.append(
            f"{count} of {len(table)} {verb} outside the training data; expect larger errors."
        )
    score, baseline = model.score, model.baseline
    if score and baseline and (score[error := next(iter(score))] or 0) >= (baseline[error] or 0):
        plain = model.baseline_name
        said.append(f"On held-out rows this model did no better than predicting the {plain}.")
    return said


def _base_row(model: Model, base: str | int | None) -> tuple[pd.DataFrame, str]:
    """The one row of descriptors to start from, and its name in words."""
    columns, rows = model.columns, model.columns.plain(model.training_rows)
    names = list(map(str, rows.index))
    numbered = pd.api.types.is_numeric_dtype(rows.index) and columns.row_names is None
    if base is not None and str(base) in names:
        name = f"{ROW} {base}" if numbered else str(base)
        return rows.iloc[[names.index(str(base))]].copy(), name
    usual = pd.DataFrame(
        {
            n: [cells.mode()[0] if n in columns.levels else cells.median()]
            for n, cells in rows.items()
        }
    )
    if base is None:
        for parts in model.constant_sums:  # a training row adds up as it is, and medians do not
            usual = parts.rebalanced(usual, ())
        return usual, "the median row"
    if formulas := columns.formulas:
        try:
            made = formulas.apply(
                Sheet.of(pd.DataFrame({formulas.column: [base]}, ["--base"])), formulas.column
            )
            return usual.assign(**made.iloc[0]), f"the formula {base}"
        except InputError:
            if columns.row_names == formulas.column:  # else a row's name may have been meant
                raise
    if numbered:
        low, high = rows.index.min(), rows.index.max()
        raise InputError(f'"{base}" is no training row; their numbers lie from {low} to {high}')
    raise unknown(ROW, base, dict.fromkeys(names))


def _checked(model: Model, name: Hashable, values: ArrayLike) -> list[Any]:
    """Values of a category as it spells them, or else finite numbers."""
    cells, levels = np.ravel(values), model.columns.levels.get(name)
    if levels is not None:
        return [one_of(f'value of "{name}"', str(cell), levels) for cell in cells]
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    for cell in cells[~np.isfinite(numbers)]:
        raise InputError(f'"{name}" takes finite numbers, not "{cell}"')
    return list(numbers)
