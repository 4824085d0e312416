"""The space of a search, and its map from points in the cube to candidates."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.conditions import Conditions
from heurika.core.errors import InputError, unknown
from heurika.core.parameters import Choice, Parameter, Range, Real, centre_and_radius

Params: TypeAlias = dict[str, Any]

MAX_PARAMETERS = 100_000


class Space:
    """Parameters by name, or a list of bounds for a function of one array.

    In a mapping, a ``(low, high)`` tuple is a `Real`, a list is a `Choice`, and any other value is
    a constant. Constants take no dimension of the cube.

    >>> space = Space({"rate": (0, 10), "depth": [2, 4], "verbose": False})
    >>> space.dimensions
    2
    >>> space.decode(np.array([[0.0, 1.0]]))
    [{'rate': 5.0, 'depth': 4, 'verbose': False}]
    """

    def __init__(self, parameters: "SpaceLike") -> None:
        self.named: bool = getattr(parameters, "named", isinstance(parameters, Mapping))
        self.parameters: dict[str, Parameter] = _parameters(parameters)
        self.conditions = Conditions(self.parameters)
        listed = list(self.parameters.values())
        #: The parameters that vary, by their column in a matrix of codes: one a dimension.
        self.free = {column: each for column, each in enumerate(listed) if each.size > 1}
        self.dimensions = len(self.free)
        self._centre = np.array([each.resolve(np.zeros(1))[0] for each in listed])
        self._box = _box(listed)

    def __repr__(self) -> str:
        return f"Space({self.parameters if self.named else list(self.parameters.values())})"

    @cached_property
    def size(self) -> float:
        """The number of distinct candidates; infinite if a real parameter varies."""
        return self.conditions.count(dict(enumerate(p.size for p in self.parameters.values())))

    def decode(self, points: Floats) -> Any:
        """The candidates at these points: a list of dicts, or for bounds a matrix."""
        return self.candidates(self.resolve(np.atleast_2d(points)))

    def encode(self, candidates: Iterable[Any]) -> Floats:
        """The points of these candidates."""
        return self.locate(self.codes(candidates))

    def resolve(self, points: Floats) -> Floats:
        """Points to codes: a row a candidate and a column a parameter, NaN where it is inactive."""
        if self._box is not None:
            centre, radius, low, high = self._box
            codes: Floats = points * radius
            codes += centre
            np.maximum(codes, low, out=codes)
            np.minimum(codes, high, out=codes)
            return codes
        codes = np.repeat(self._centre[None], len(points), axis=0)
        for coordinates, (column, parameter) in zip(points.T, self.free.items(), strict=True):
            codes[:, column] = parameter.resolve(coordinates)
        self.conditions.blank_inactive(codes)
        return codes

    def locate(self, codes: Floats) -> Floats:
        """Codes to points. Integers and choices lie mid-bin, and inactive parameters at 0."""
        points = np.empty((len(codes), self.dimensions))
        for dimension, (column, parameter) in enumerate(self.free.items()):
            points[:, dimension] = parameter.locate(codes[:, column])
        return np.nan_to_num(points, copy=False)

    def candidates(self, codes: Floats) -> Any:
        """Codes to fresh candidates, which the receiver is free to change."""
        if not self.named:
            return codes.copy()
        readers = [(name, parameter.value) for name, parameter in self.parameters.items()]
        return [
            {name: read(c) for (name, read), c in zip(readers, row, strict=True) if c == c}
            for row in codes.tolist()
        ]

    def codes(self, candidates: Iterable[Any]) -> Floats:
        """Candidates to codes, exactly. A candidate that is not in the space is refused."""
        given = [self._by_name(candidate) for candidate in candidates]
        codes = np.full((len(given), len(self.parameters)), np.nan)
        names = list(self.parameters)
        for column in self.conditions.order:
            name, parameter = names[column], self.parameters[names[column]]
            for row in np.flatnonzero(self.conditions.active(column, codes)):
                if name in given[row]:
                    try:
                        codes[row, column] = parameter.code(given[row][name])
                    except InputError as error:
                        raise InputError(f'parameter "{name}": {error}') from None
                elif parameter.size == 1:
                    codes[row, column] = self._centre[column]
                else:
                    raise InputError(f'the candidate {given[row]} lacks the parameter "{name}"')
        return codes

    def _by_name(self, candidate: Any) -> Mapping[str, Any]:
        if isinstance(candidate, Mapping):
            for name in candidate.keys() - self.parameters.keys():
                raise unknown("parameter", name, self.parameters)
            return candidate
        if self.named or np.shape(candidate) != (len(self.parameters),):
            form = "a dict of parameters" if self.named else f"{len(self.parameters)} numbers"
            raise InputError(f"expected a list of candidates, each {form}, but found {candidate!r}")
        return dict(zip(self.parameters, candidate, strict=True))


SpaceLike: TypeAlias = Space | Mapping[str, Any] | Sequence[Any] | Floats


def _parameters(given: SpaceLike) -> dict[str, Parameter]:
    if isinstance(given, Space):
        return given.parameters
    if not isinstance(given, Mapping | Sequence | np.ndarray):
        raise InputError(
            f"a space is a list of (low, high) bounds or a dict of parameters, not {given!r}"
        )
    if len(given) > MAX_PARAMETERS:
        raise InputError(f"a space has at most {MAX_PARAMETERS:,} parameters, not {len(given):,}")
    if isinstance(given, Mapping):
        return {name: _named_parameter(entry) for name, entry in given.items()}
    return {f"x{position}": _bounds(entry) for position, entry in enumerate(given)}


def _named_parameter(entry: Any) -> Parameter:
    if isinstance(entry, Parameter):
        return entry
    if isinstance(entry, tuple) and _is_pair(entry):
        return Real(*entry)
    return Choice(entry if isinstance(entry, list | tuple | range | np.ndarray) else [entry])


def _bounds(entry: Any) -> Parameter:
    if isinstance(entry, Range) and not entry.when:
        return entry
    if isinstance(entry, Sequence | np.ndarray) and _is_pair(entry):
        return Real(float(entry[0]), float(entry[1]))
    raise InputError(
        f"a list of bounds holds (low, high) pairs, as in [(-5, 5)] * 3, not {entry!r}; "
        "choices and conditions need a dict of parameters"
    )


def _is_pair(entry: Any) -> bool:
    return len(entry) == 2 and all(
        isinstance(end, numbers.Real) and not isinstance(end, bool) for end in entry
    )


def _box(parameters: list[Parameter]) -> tuple[Floats, ...] | None:
    """Centres, radii and ends, if all are plain reals and so resolve in one array operation."""
    plain = [p for p in parameters if isinstance(p, Real) and not p.log and p.size > 1]
    if not plain or len(plain) < len(parameters):
        return None
    rows = [(*centre_and_radius(p.low, p.high), p.low, p.high) for p in plain]
    return tuple(np.array(rows, float).T.copy())
