"""`export`: a model as weights, an equation and a function that needs only numpy."""

import base64
import inspect
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from importlib.resources import files
from itertools import chain, count, product
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from heurika.core.arrays import Floats
from heurika.core.equation import Equation
from heurika.core.errors import InputError
from heurika.core.surrogate import Surrogate, transform_of
from heurika.core.transforms import IDENTITY, Scaling
from heurika.datasets.chemistry import descriptors, formulas, sites
from heurika.datasets.chemistry.descriptors import of_symbols
from heurika.datasets.chemistry.elements import atomic_numbers, data_file
from heurika.datasets.reading import cells
from heurika.datasets.writing import as_csv, claim_outputs, write_files
from heurika.models.class_model import ClassModel
from heurika.models.columns import BLANK, impute
from heurika.models.model import Model
from heurika.surrogates.blend import Blend
from heurika.surrogates.classifier import Classifier, scorer_of
from heurika.surrogates.solvers.softmax import LEAST_SCORE

FILES = ("weights.csv", "descriptors.csv", "equation.txt", "predict.py")
#: The coefficient of each product of columns. The constant's is that of no column.
Polynomial: TypeAlias = dict[tuple[int, ...], float]

LEAST_DIGITS, ALL_DIGITS = 2, 17
#: Rounding may move a prediction by this share of the predictions' deviation.
TOLERANCE = 1e-3
#: Linearity is tested so many deviations from the rows' centre, since a clipped line bends far out.
REACHES = (0.1, 1, 10, 1e3, 1e6)
#: A larger array is compressed, since Python compiles a long list slowly and in much memory.
MOST_WRITTEN_OUT = 10_000
#: These are copied, less their imports from heurika, so that both read a formula alike.
CHEMISTRY = (formulas, descriptors, sites)
_OWN_IMPORT = re.compile(r"^ *(?:>>> )?from heurika\..*\n", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Export:
    """The contents of the four files."""

    weights: pd.DataFrame
    descriptors: pd.DataFrame
    equation: str
    code: str

    def __repr__(self) -> str:
        return self.equation


def export(
    model: Model, folder: str | PathLike[str] | None = None, *, force: bool = False
) -> Export:
    """Write out a model, so that it can be published and used without heurika.

    With a ``folder``, it gets ``weights.csv``, ``descriptors.csv``, ``equation.txt`` and
    ``predict.py``, and nothing is replaced without ``force``.

    >>> import heurika as hk
    >>> model = hk.tune("linear", hk.load("bifurcation"), evaluate=False).model
    >>> export(model).weights["term"].tolist()
    ['1', 'z1']
    """
    if model.fill is None:
        raise _no_equation(scorer_of(model.estimator))
    rows = impute(model.columns.encode(model.training), model.fill)
    scorers = getattr(model.estimator, "scorers_", [model.estimator])
    sums = [list(_members_of(each, rows, list(range(rows.shape[1])), 1.0)) for each in scorers]
    members = list(chain(*sums))
    for label in model.columns.hashed:
        raise InputError(f'"{label}" is free text, which has no place in an equation; leave it out')
    exported = Export(
        _stacked([pd.DataFrame(member.equation.weights) for member in members]),
        _stacked([_scalings(model, member) for member in members]),
        (_rounded_equation(model, members, rows) if len(sums) == 1 else "")
        + _exact_equation(model, sums),
        _source_of(model, sums),
    )
    if folder is not None:
        claim_outputs(Path(folder), FILES, force)
        tables = as_csv(exported.weights), as_csv(exported.descriptors)
        contents = *tables, exported.equation, exported.code
        write_files(Path(folder), dict(zip(FILES, contents, strict=True)))
    return exported


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    numbered = [table.assign(member=k) for k, table in enumerate(tables, 1)]
    stacked = pd.concat([table for table in numbered if len(table)], ignore_index=True)
    return stacked[["member", *stacked.columns.drop("member")]]


@dataclass(frozen=True, eq=False)
class Member:
    """One term of the model's sum. A model that is no blend has only one."""

    share: float
    name: str
    used: list[int]
    equation: Equation
    x: Scaling
    y: Scaling


def _members_of(
    estimator: Surrogate, rows: Floats, used: list[int], share: float
) -> Iterator[Member]:
    """The members of an estimator that takes the ``used`` columns, with any blend taken apart."""
    if isinstance(estimator, Blend):
        for parts in zip(estimator.members_, estimator.subsets_, estimator.weights_, strict=True):
            member, subset, weight = parts
            yield from _members_of(member, rows, [used[j] for j in subset], share * float(weight))
        return
    name, symbols = getattr(estimator, "name", "model"), [f"z{j + 1}" for j in used]
    # One that writes its own fit and predict has no scaling.
    x = getattr(estimator, "x_scaling_", Scaling.of(rows[:, used], enabled=False))
    y = getattr(estimator, "y_scaling_", Scaling.of(rows[:, 0], enabled=False))
    equation = estimator.equation(symbols)
    if equation is None:
        line = _as_linear(lambda z: y.apply(estimator.predict(x.undo(z))), x.apply(rows[:, used]))
        if line is None:
            raise _no_equation(estimator)
        equation = Equation.polynomial(symbols, *line)
    yield Member(share, name, used, equation, x, y)


def _no_equation(estimator: object) -> InputError:
    return InputError(
        f"{type(estimator).__name__} cannot be written out; predict from its model file, or make "
        "it a Surrogate with the method equation"
    )


def _quoted(name: str) -> str:
    return name if name.isidentifier() else repr(name)


def _as_linear(predict: Callable[[Floats], Floats], rows: Floats) -> tuple[float, Floats] | None:
    """The intercept and the coefficients, if they give every prediction on and around the rows.

    >>> rows = np.array([[0.0], [2.0]])
    >>> _as_linear(lambda X: 3 * X[:, 0] + 1, rows), _as_linear(lambda X: abs(X[:, 0]), rows)
    ((1.0, array([3.])), None)
    """
    centre, spread = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)
    (middle,) = predict(centre[None])
    coefficients = (predict(centre + np.diag(spread)) - middle) / spread
    steps = np.random.default_rng(0).normal(size=(50, len(centre))) * spread
    for probes in (rows, *(centre + reach * steps for reach in REACHES)):
        predicted = predict(probes)
        gaps = predicted - middle - (probes - centre) @ coefficients
        if not np.abs(gaps).max() <= 1e-9 * np.abs(predicted).max():
            return None
    return float(middle - centre @ coefficients), coefficients


def _scalings(model: Model, member: Member) -> pd.DataFrame:
    """The symbol, the scaling and the stand-in for a gap of each descriptor of a member."""
    scaling, names = member.x, model.columns.names
    return pd.DataFrame(
        {
            "symbol": [f"z{j + 1}" for j in member.used],
            "descriptor": [names[j] for j in member.used],
            "mean": scaling.mean,
            "spread": scaling.spread,
            "if_missing": np.asarray(model.fill)[member.used],
        }
    )


def _left_side(model: Model) -> tuple[list[str], list[str]]:
    """The lines that lead from the sums of members to the target, and the name of each sum."""
    target, scale = _quoted(model.target), transform_of(model.estimator)
    if not isinstance(model, ClassModel):
        plain = scale is IDENTITY
        return ([], [target]) if plain else ([f"{target} = {scale.text.format('Y')}"], ["Y"])
    slope, power, *offsets = np.asarray(model.estimator.calibration).tolist()
    labels, priority = list(map(repr, model.classes)), np.ravel(model.estimator.priority).tolist()
    scores = [f"s({label})" for label in labels]
    lines = [
        f"{target} is the class with the highest priority·P, where the P sum to 1",
        f"P ∝ exp({slope!r}·s + {power!r}·ln(clip(s, {LEAST_SCORE}, 1)) + offset)",
        *map("For {}, offset = {!r} and priority = {!r}".format, labels, offsets, priority),
    ]
    return (lines, scores) if scores[2:] else ([*lines, " = 1 − ".join(scores)], scores[1:])


def _exact_equation(model: Model, sums: list[list[Member]]) -> str:
    """The equation with every digit, in standardised descriptors."""
    (lines, targets), members, numbers = _left_side(model), list(chain(*sums)), count(1)
    if len(members) > 1:
        totals = (" + ".join(f"{m.share!r}·y{next(numbers)}" for m in each) for each in sums)
        lines += [*map("{} = {}".format, targets, totals), ""]
    for k, member in enumerate(members, 1):
        name, share = targets[0], member.share
        if len(members) > 1:
            name, share = f"y{k}", 1.0
            lines.append(f"Member {k}, {member.name}:")
        mean, spread = share * float(member.y.mean), share * float(member.y.spread)
        lines.append(f"{name} = {mean!r} + {spread!r}·f")
        lines += member.equation.text
        for symbol, descriptor, mean, spread, _ in _scalings(model, member).values.tolist():
            sign = "+" if mean < 0 else "−"
            lines.append(f"{symbol} = ({_quoted(descriptor)} {sign} {abs(mean)!r}) / {spread!r}")
        lines.append("")
    return "\n".join(lines)


def _rounded_equation(model: Model, members: list[Member], rows: Floats) -> str:
    """A polynomial in the table's units, with as few digits as these rows need; else nothing."""
    if any(member.equation.constants.keys() != {"terms", "c", "b"} for member in members):
        return ""
    exact = _expanded(members)
    columns = np.column_stack([rows[:, list(term)].prod(axis=1) for term in exact])
    values = columns @ list(exact.values())
    allowed = TOLERANCE * (values.std() if exact.keys() - {()} else abs(values[0]))
    for digits in range(LEAST_DIGITS, ALL_DIGITS + 1):
        written = [f"{coefficient:.{digits}g}" for coefficient in exact.values()]
        if np.abs(columns @ np.array(written, float) - values).max() <= allowed:
            break
    names, (lines, [left]) = list(map(_quoted, model.columns.names)), _left_side(model)
    lines.insert(0, "In the table's own units:")
    for term, number in zip(exact, map(float, written), strict=True):
        size = f"{abs(number):.{max(digits, 6)}g}"
        if not term:
            lines.append(f"{left} = {'−' * (number < 0)}{size}")
        else:
            factors = "·".join(names[column] for column in term)
            lines.append(f"  {'−' if number < 0 else '+'} {size}·{factors}")
    return "\n".join([*lines, "", "With every digit, and the descriptors standardised:", ""])


def _expanded(members: list[Member]) -> Polynomial:
    """The sum of the members, with each z = (x − mean) / spread multiplied out."""
    total: Polynomial = defaultdict(float)
    for member in members:
        constants, factor = member.equation.constants, member.share * float(member.y.spread)
        total[()] += member.share * float(member.y.mean) + factor * float(np.sum(constants["b"]))
        mean, spread = member.x.mean, member.x.spread
        for term, c in zip(np.asarray(constants["terms"]), np.asarray(constants["c"]), strict=True):
            brackets = [
                [((member.used[j],), 1 / spread[j]), ((), -mean[j] / spread[j])]
                for j in term[term >= 0]
            ]
            for picked in product(*brackets):
                columns = tuple(sorted(column for columns, _ in picked for column in columns))
                total[columns] += factor * c * float(np.prod([number for _, number in picked]))
    kept = (term for term in total if total[term] or not term)
    return {term: total[term] for term in sorted(kept, key=lambda term: (len(term), term))}


def _source_of(model: Model, sums: list[list[Member]]) -> str:
    """A Python module whose function ``predict`` predicts as the model does.

    The user's names enter it only as string literals.
    """
    from jinja2 import Template

    columns = model.columns
    source = files(__package__).joinpath("predict.py.jinja").read_text(encoding="utf-8")
    call, numbers = "{0!r} * _member_{1}(x, **_WEIGHTS_{1})".format, count(1)
    totals = [" + ".join(call(m.share, next(numbers)) for m in each) for each in sums]
    levels = {_key(label): list(map(str, values)) for label, values in columns.levels.items()}
    template: Template = Template(source, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        target=ascii(str(model.target)),
        labels=ascii([_key(label) for label in columns.labels]),
        levels=ascii(levels),
        gaps=ascii(sorted(cells.TEXT_GAPS)),
        blank=ascii(BLANK if columns.blank_is_level else None),
        invisible=ascii(cells._INVISIBLE.pattern),
        sources=map(inspect.getsource, (cells.tidy, cells.label_key)),  # so that both read alike
        fill=_literal(np.asarray(model.fill)),
        total=transform_of(model.estimator).code.format(", ".join(totals)),
        classes=_class_constants(model.estimator) if isinstance(model, ClassModel) else None,
        symbols=ascii([_key(label) for label in columns.symbols]),
        elements=ascii([*atomic_numbers()]),
        properties=columns.elements and of_symbols([*atomic_numbers()], columns.elements).tolist(),
        formula=ascii(columns.formulas.column) if columns.formulas else None,
        made=ascii(list(columns.made)),
        element_data=columns.formulas and asdict(columns.formulas.elements),
        grammar=ascii(data_file("formula.lark")),
        chemistry=(_OWN_IMPORT.sub("", inspect.getsource(module)) for module in CHEMISTRY),
        members=[{"constants": _constants(m), "code": m.equation.code} for m in chain(*sums)],
    )


def _class_constants(classifier: Classifier) -> dict[str, str]:
    numbers = {"calibration": classifier.calibration, "priority": classifier.priority}
    literals = {name: _literal(np.asarray(each)) for name, each in numbers.items()}
    labels = [each if type(each) in (bool, int, float) else str(each) for each in classifier.labels]
    return literals | {"labels": ascii(labels), "least": repr(LEAST_SCORE)}


def _key(label: object) -> str | int:
    return label if type(label) is int else str(label)


def _constants(member: Member) -> dict[str, str]:
    x, y = member.x, member.y
    scalings = {"mean": x.mean, "spread": x.spread, "y_mean": y.mean, "y_spread": y.spread}
    constants = {"used": member.used, **scalings, **member.equation.constants}
    return {name: _literal(value) for name, value in constants.items()}


def _literal(value: ArrayLike) -> str:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():  # text would run as code
        raise InputError("the model holds something other than finite numbers; tune it again")
    if not array.ndim:
        return repr(array.item())
    if not array.size:
        return f"np.empty({array.shape}, {'int' if array.dtype.kind == 'i' else 'float'})"
    if array.size > MOST_WRITTEN_OUT:
        np.savez_compressed(packed := io.BytesIO(), array=array)
        text = base64.b64encode(packed.getvalue())
        return f'np.load(io.BytesIO(base64.b64decode({text!r})))["array"]'
    if array.ndim == 1:
        return f"np.array({array.tolist()})"
    return "np.array([\n" + "".join(f"        {row},\n" for row in array.tolist()) + "    ])"
