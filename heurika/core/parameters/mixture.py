"""A parameter whose parts sum to a total."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.errors import InputError, positive, unknown
from heurika.core.parameters.base import Scalar
from heurika.core.parameters.ranges import TOLERANCE, Real, at_steps, is_whole
from heurika.core.parameters.simplex import Simplex
from heurika.core.parameters.vector import KEY, Vector, check_names, count_or_entries
from heurika.core.wording import listed, shown

MAX_COMPONENTS = 1000
#: The most that the steps in the total, times the number of parts, may come to.
MAX_STEPS = 10_000_000
#: Parts may miss their total by this share of it, as rounding makes them.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Mixture(Vector):
    """Parts that sum to ``total``, each within its bounds and, with a ``step``, a multiple of that.

    ``components`` is their number, their names, their ``(low, high)`` bounds, or a dict of names
    and bounds. A single number in place of bounds fixes a part. With names the value is a dict,
    and without them an array.

    >>> Mixture({"Ni": (0.6, 1), "Co": (0, 0.2), "Mn": (0, 0.2)}, step=0.1).size
    9
    """

    components: int | Sequence[Any] | Mapping[str, Any]
    total: float = 1
    step: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        positive("the total of a Mixture", self.total)
        if self.step is not None:
            positive("a step", self.step)
        given, free = self.components, (0, self.total)
        entries = count_or_entries("Mixture", given, MAX_COMPONENTS)
        if isinstance(entries, int):
            components: Any = entries
        elif isinstance(given, Mapping) or isinstance(entries[0], str):
            check_names("Mixture", entries)
            bounds = given if isinstance(given, Mapping) else dict.fromkeys(entries, free)
            components = {name: _bounds(name, each) for name, each in bounds.items()}
        else:
            components = tuple(_bounds(place, each) for place, each in enumerate(entries))
        object.__setattr__(self, "components", components)
        self._check_reachable()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.components) if isinstance(self.components, Mapping) else ()

    @cached_property
    def size(self) -> float:
        return self._simplex.count() if self.step else math.inf if self.axes else 1

    @property
    def axes(self) -> Sequence[Scalar]:
        return [KEY] * self._simplex.dimensions

    @cached_property
    def parts(self) -> Sequence[Scalar]:
        ends = zip(self._lows.tolist(), self._highs.tolist(), strict=True)
        return [Real(low, high, step=self.step if low < high else None) for low, high in ends]

    def resolve(self, coordinates: Floats) -> Floats:
        return self._codes(self._simplex.shares(coordinates))

    def locate(self, codes: Floats) -> Floats:
        shares = codes - self._lows
        return self._simplex.coordinates((shares / self.step).round() if self.step else shares)

    def code(self, value: Any, strict: bool = True) -> list[float]:
        codes, slip = [], ROUNDING * self.total
        labels = self.names or range(len(self.parts))
        for label, part, cell in zip(labels, self.parts, self.split(value), strict=True):
            try:
                number = part.code(cell, strict=False)
                nearest = min(max(number, part.low), part.high)  # type: ignore[attr-defined]
                codes.append(part.code(nearest if abs(nearest - number) <= slip else cell, strict))
            except InputError as error:
                raise InputError(f"part {label}: {error}") from None
        if strict and abs(sum(codes) - self.total) > slip:
            raise InputError(f"the parts sum to {sum(codes):.12g}, not to {self.total}")
        return codes

    def array(self, codes: Floats) -> Any:
        return self.join(codes.T.copy()) if self.names else codes.copy()

    def values(self, codes: Floats) -> list[Any]:
        return list(map(self.join, codes.tolist()) if self.names else codes.copy())

    def join(self, cells: Sequence[Any] | Floats) -> Any:
        return dict(zip(self.names, cells, strict=True)) if self.names else list(cells)

    def split(self, value: Any) -> list[Any]:
        if not (self.names and hasattr(value, "keys")):  # a dict, or a row of a table
            return self._cells(value)
        for name in set(value.keys()) ^ set(self.names):
            if name in self.names:
                raise InputError(f'the part "{name}" is missing')
            raise unknown("part", name, self.names)
        return [value[name] for name in self.names]

    def features(self, codes: Floats) -> Floats:
        lows = np.maximum(self._lows, self.total - self._highs.sum() + self._highs)
        highs = np.minimum(self._highs, self.total - self._lows.sum() + self._lows)
        varying = highs - lows > ROUNDING * self.total
        shares: Floats = (codes - lows)[:, varying] / (highs - lows)[varying]
        return 2 * shares - 1

    def every_code(self) -> Floats:
        return self._codes(self._simplex.every())

    def grid_size(self, levels: int) -> int:
        if self.size < math.inf:
            return int(self.size)
        return math.comb(levels + self._simplex.varying - 2, self._simplex.varying - 1)

    def grid(self, count: int, rng: np.random.Generator) -> Floats:
        """With no step, a simplex-lattice design (Scheffé, 1958), drawn in to fit the bounds."""
        if self.step:
            return super().grid(count, rng)
        levels = next(n for n in range(2, count + 3) if self.grid_size(n) >= count)
        lattice = Mixture(self._simplex.varying, levels - 1, step=1)
        design = self._simplex.transported(lattice.resolve(lattice.grid(count, rng)))
        cells = self.features(self.resolve(design)).round(9)
        return design[np.unique(cells, return_index=True, axis=0)[1]]  # bounds make a few coincide

    def describe(self) -> str:
        named = [f"{n} {p.describe()}" for n, p in zip(self.names, self.parts, strict=False)]
        parts = listed(named) if named else f"{len(self.parts):,} parts"
        step = f" in steps of {shown(self.step)}" if self.step and not named else ""
        return f"of {parts}{step}, summing to {shown(self.total)}"

    def to_json(self) -> dict[str, Any]:
        lows, highs = self._given.T.tolist()
        return {
            "names": list(self.names),
            "lows": lows,
            "highs": highs,
            "total": float(self.total),
            "step": self.step and float(self.step),
        }

    @cached_property
    def _given(self) -> Floats:
        """The bounds as given, a row a part."""
        given = self.components
        if isinstance(given, int):
            return np.tile([0.0, self.total], (given, 1))
        return np.array(list(given.values() if isinstance(given, Mapping) else given))

    @cached_property
    def _lows(self) -> Floats:
        return self._on_steps(self._given[:, 0], 1)

    @cached_property
    def _highs(self) -> Floats:
        return self._on_steps(self._given[:, 1], -1)

    def _on_steps(self, ends: Floats, inwards: int) -> Floats:
        """The nearest multiples of the step inside these ends. A fixed part need not be one."""
        if not self.step:
            return ends
        steps = inwards * np.ceil(inwards * ends / self.step - TOLERANCE)
        return np.where(np.ptp(self._given, axis=1) > 0, at_steps(steps, self.step), ends)

    @cached_property
    def _simplex(self) -> Simplex:
        caps, spare = self._highs - self._lows, self.total - self._lows.sum()
        if self.step:
            return Simplex((caps / self.step).round(), round(spare / self.step), whole=True)
        return Simplex(caps, spare if spare > ROUNDING * self.total else 0, whole=False)

    def _codes(self, shares: Floats) -> Floats:
        if self.step:
            codes = at_steps((self._lows / self.step).round() + shares, self.step)
        else:
            codes = self._lows + shares
        return np.minimum(np.maximum(codes, self._lows), self._highs)

    def _check_reachable(self) -> None:
        total, step, slip = self.total, self.step, ROUNDING * self.total
        for place in np.flatnonzero(self._lows > self._highs):
            label, (low, high) = self.names[place] if self.names else place, self._given[place]
            raise InputError(f"part {label} has no multiple of {step} from {low:g} to {high:g}")
        steps = f" in steps of {step}" if step else ""
        if (least := self._lows.sum()) > total + slip:
            raise InputError(
                f"the parts of a Mixture sum to at least {least:.12g}{steps}, above its total of "
                f"{total}; lower their bounds, or give another total"
            )
        if (most := self._highs.sum()) < total - slip:
            raise InputError(
                f"the parts of a Mixture sum to at most {most:.12g}{steps}, short of its total of "
                f"{total}; raise their bounds, or give another total"
            )
        if step and not is_whole(spare := (total - least) / step):
            under, over = least + step * (np.floor(spare) + np.arange(2))
            raise InputError(
                f"steps of {step} sum to {under:.12g} or {over:.12g}, but never to the total of "
                f"{total}; give another step or total"
            )
        if step and (total - least) / step * len(self._lows) > MAX_STEPS:
            raise InputError(f"a step of {step} is too fine for this Mixture; leave it out")


def _bounds(label: object, given: object) -> tuple[float, float]:
    ends: Any = given if isinstance(given, Sequence | np.ndarray) else (given, given)
    if len(ends) != 2 or not all(isinstance(e, numbers.Real) and math.isfinite(e) for e in ends):
        raise InputError(f"part {label} needs (low, high) bounds or one number, not {given!r}")
    if ends[0] > ends[1]:
        raise InputError(f"low is above high in part {label}: {given}; swap them")
    return float(ends[0]), float(ends[1])
