"""The roles that the user gave, matched to a sheet's columns."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias, TypedDict

from heurika.core.errors import InputError
from heurika.datasets.reading.guesses import Role
from heurika.datasets.reading.headings import find, match
from heurika.datasets.reading.sheet import Sheet

Names: TypeAlias = str | Sequence[str] | None


class RoleOptions(TypedDict, total=False):
    """The keywords of `read_table` that give columns their roles."""

    target: str | None
    features: Names
    keep: Names
    categories: Names
    ignore: Names
    aside: Names
    group: str | None
    time: str | None
    formula: str | None
    sites: bool | None


class GivenRoles:
    """The user's options, with each name resolved to a column.

    ``roles`` has one for each column that was named, and ``categories`` are to be read as text.
    ``descriptors`` may include the time or the group. ``derived`` are the features that are no
    columns, and so must be descriptors of the formula. If ``closed``, there are no others.
    """

    def __init__(self, sheet: Sheet, choices: RoleOptions) -> None:
        self._names = sheet.names
        self.roles: dict[Hashable, Role] = {}
        self._claim(_one("target", choices.get("target")), Role.TARGET)
        formula = self._claim(_one("formula", choices.get("formula")), Role.FORMULA)
        self.groups = self._claim(_one("group", choices.get("group")), Role.GROUP, shared=formula)
        #: ``time="none"`` says that the order of the rows means nothing.
        self.timeless = choices.get("time") == "none" and "none" not in self._names
        time = self._claim(_one("time", None if self.timeless else choices.get("time")), Role.TIME)
        self._claim(self._split(choices.get("aside")), Role.ASIDE)
        self._claim(self._split(choices.get("ignore")), Role.UNUSED)
        features = self._split(choices.get("features"))
        self.closed = bool(features)
        self.derived = [name for name in features if formula and match(name, self._names) is None]
        own = [name for name in features if name not in self.derived]
        self.categories = self._claim(self._split(choices.get("categories")), Role.DESCRIPTOR)
        wanted = [
            *self._claim(own, Role.DESCRIPTOR, shared=formula + time),
            *self._claim(self._split(choices.get("keep")), Role.DESCRIPTOR, self.groups + time),
            *self.categories,
        ]
        self.descriptors = [name for name in dict.fromkeys(wanted) if name not in formula]

    def _claim(
        self, wanted: Sequence[Hashable], role: Role, shared: Sequence[Hashable] = ()
    ) -> list[Hashable]:
        """Give these columns the role. Only those that are ``shared`` may have another already."""
        names = list(dict.fromkeys(find(name, self._names) for name in wanted))
        for name in names:
            if (held := self.roles.setdefault(name, role)) is not role and name not in shared:
                raise InputError(
                    f'the column "{name}" cannot be both {held.value} and {role.value}'
                )
        return names

    def _split(self, given: Names) -> list[str]:
        """Names from a list or from text with commas, leaving whole a column's own name."""
        names: list[str] = []
        for entry in [given] if isinstance(given, str) else () if given is None else given:
            whole = not isinstance(entry, str) or match(entry, self._names) is not None
            names += [entry] if whole else filter(None, map(str.strip, entry.split(",")))
        return names


def _one(option: str, name: Hashable | None) -> list[Hashable]:
    if isinstance(name, list):
        raise InputError(f"{option} takes one column, not {len(name)}; make a table for each")
    return [] if name is None else [name]
