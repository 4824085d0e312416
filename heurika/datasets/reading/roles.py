"""The one decision on each column's role: what the user said, and guesses that fit together."""

import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property, partial
from operator import attrgetter

import numpy as np
import pandas as pd

from heurika.core.errors import InputError
from heurika.datasets.reading import evidence, guesses
from heurika.datasets.reading.column import Column
from heurika.datasets.reading.guesses import LEAST_GROUPS, Guess, Role
from heurika.datasets.reading.headings import is_unnamed, quoted_names
from heurika.datasets.reading.hints import Hint
from heurika.datasets.reading.sheet import Sheet

#: How a note opens and ends, for each role that can be guessed.
_NOTES = {
    Role.NAME: ("Row names", "--keep makes it a descriptor"),
    Role.GROUP: ("Groups", "each stays in one fold; --keep makes it a descriptor"),
    Role.TIME: ("Time", "folds predict later rows from earlier ones; --ignore overrides that"),
    Role.DESCRIPTOR: ("Kept", "--ignore leaves it out"),
    Role.UNUSED: ("Left out", "--keep makes it a descriptor"),
}


def guess_target(sheet: Sheet, given: Mapping[Hashable, Role]) -> Hashable:
    """The column to predict, of those that have no role yet."""
    free = (name for name in sheet.names if name not in given and not is_unnamed(name))
    numeric = [Column(sheet, name, pd.Series()) for name in free if sheet.has_numbers(name)]
    if not numeric:
        raise InputError(
            f"no column of numbers is left to be the target, among {quoted_names(sheet.names)}; "
            "check --delimiter, --header-row and --sheet"
        )
    return guesses.guess_target(numeric).name


def naming_column(sheet: Sheet, used: Iterable[Hashable]) -> Hashable | None:
    """The column that names the rows of a table with no target, of those not ``used``."""
    unknown = pd.Series(np.full(len(sheet.rows), np.nan))
    roles = Roles(sheet, dict.fromkeys(used, Role.ASIDE), unknown, closed=True)
    return next(iter(roles[Role.NAME]), None)


class Roles:
    """``roles[Role.GROUP]`` lists the columns in that role, and ``notes`` explain the guesses.

    With ``closed``, the ``given`` descriptors are the only ones. With ``fixed``, every column
    stays a descriptor, so the guesses can only keep the folds honest. ``also_descriptors`` are
    those that have another role too.
    """

    def __init__(
        self,
        sheet: Sheet,
        given: Mapping[Hashable, Role],
        target: pd.Series,
        *,
        closed: bool = False,
        fixed: bool = False,
    ) -> None:
        self._given, self._closed, self._fixed = given, closed, fixed
        self.also_descriptors: list[Hashable] = []
        # Weakly, since a cycle would keep a large sheet in memory after it has been read.
        others = partial(attrgetter("_explaining"), weakref.proxy(self))
        self.columns = {name: Column(sheet, name, target, others) for name in sheet.names}
        free = (column for name, column in self.columns.items() if name not in given)
        self._guesses = {column.name: guesses.guess(column) for column in free}
        if closed:
            self._revise(self._guessed(Role.DESCRIPTOR), Guess(Role.UNUSED))
        self._settle_counters()
        self._settle_time()
        self._settle_names()
        self._settle_groups()

    def __getitem__(self, role: Role) -> list[Hashable]:
        return [name for name in self._given if self._given[name] is role] + self._guessed(role)

    @property
    def notes(self) -> list[str]:
        """A sentence for each guess that does not go without saying, with what overrides it."""
        alike = defaultdict(list)
        for name, (role, reason, _) in self._guesses.items():
            if reason and not (self._closed and role is Role.UNUSED):
                alike[role, reason].append(name)
        return [
            f"{opening}: {quoted_names(names)} ({reason}; {ending})."
            for each, (opening, ending) in _NOTES.items()
            for (role, reason), names in alike.items()
            if role is each
        ]

    def reason(self, name: Hashable) -> str:
        return self._guesses[name].reason

    def _guessed(self, role: Role) -> list[Hashable]:
        return [name for name, guess in self._guesses.items() if guess.role is role]

    def _revise(self, names: list[Hashable], guess: Guess) -> None:
        self._guesses |= dict.fromkeys(names, guess)

    @cached_property
    def _explaining(self) -> list[Column]:
        return [
            column
            for name, column in self.columns.items()
            if self._given.get(name, Role.DESCRIPTOR) is Role.DESCRIPTOR
            and not guesses.companion(column)
        ]

    def _settle_counters(self) -> None:
        """A count or a time is a descriptor if there is no other, as x is in y for x = 1, 2, 3.

        If the target wanders along one that is a descriptor, it orders the folds as well.
        """
        bare = not (self._closed or self[Role.DESCRIPTOR] or self[Role.FORMULA])
        for name in self._guessed(Role.UNUSED):
            _, reason, otherwise = self._guesses[name]
            if bare and otherwise is Role.DESCRIPTOR:
                self._revise([name], Guess(otherwise))
            elif (bare or self._fixed) and otherwise is Role.TIME:
                self._revise([name], Guess(otherwise, f"{reason}, over which the target drifts"))
        if bare and not self[Role.DESCRIPTOR]:
            times = self._guessed(Role.TIME)[:1]
            self.also_descriptors = [name for name in times if self.columns[name].dates is None]

    def _settle_time(self) -> None:
        """One column orders the rows."""
        for name in self[Role.TIME][1:]:
            self._revise([name], Guess(Role.UNUSED, "another column gives the time"))

    def _settle_names(self) -> None:
        """One column names the rows. Another whose names recur still holds them together."""

        def rank(name: Hashable) -> int:
            column = self.columns[name]
            if column.filled <= 0.5 or column.count < 2:
                return 0
            hints = [Hint.LABEL, Hint.SUBSTANCE, Hint.BATCH, Hint.SAMPLE]
            ranks = [place for place, hint in enumerate(hints, 2) if hint.fits(name)]
            return max(ranks, default=int(column.count == len(column.y) or not self[Role.FORMULA]))

        names = self._guessed(Role.NAME)
        best = max(filter(rank, names), key=rank, default=None)
        for name in names:
            if name != best or self._fixed:
                role = Role.GROUP if self.columns[name].repeats and rank(name) > 1 else Role.UNUSED
                self._revise([name], self._guesses[name]._replace(role=role))

    def _settle_groups(self) -> None:
        """Rows with the same descriptors share a fold too, so a guess must leave enough groups."""
        if Role.GROUP in self._given.values():
            self._revise(self._guessed(Role.GROUP), Guess(Role.UNUSED, "--group names the groups"))
        linking = [name for name in self._guessed(Role.NAME) if self.columns[name].repeats]
        linking += self._guessed(Role.GROUP)
        keys = self._descriptor_keys() if linking else []
        for name in linking:
            column, (role, reason, otherwise) = self.columns[name], self._guesses[name]
            key = np.where(column.levels < 0, np.nan, column.levels)
            # A batch that cannot be left out is among the descriptors, and so tells rows apart.
            alone = self._fixed and otherwise is Role.UNUSED
            if _allow_folds([key] if alone else [*keys, key]):
                keys.append(key)
            elif otherwise is Role.DESCRIPTOR and column.recurs and not self._closed:
                self._revise([name], Guess(Role.DESCRIPTOR))
            elif role is Role.GROUP or (keys and _allow_folds(keys)):
                reason += "; as groups they would leave too few folds"
                self._revise([name], Guess(Role.UNUSED, reason))

    def _descriptor_keys(self) -> list[np.ndarray]:
        """Keys that are equal for rows of one formula, and for rows with the same descriptors."""
        keys = [self.columns[name].labels for name in self[Role.FORMULA]]
        if not keys and (names := self[Role.DESCRIPTOR]):
            levels = pd.DataFrame({i: self.columns[name].levels for i, name in enumerate(names)})
            keys.append(pd.util.hash_pandas_object(levels, index=False).to_numpy())
        return keys


def _allow_folds(keys: list[np.ndarray]) -> bool:
    sizes = np.bincount(evidence.linked(keys))
    return len(sizes) >= LEAST_GROUPS and sizes.max() <= 0.8 * sizes.sum()
