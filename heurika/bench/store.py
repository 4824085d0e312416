"""The file that keeps every run of a benchmark, and from which it goes on and grows."""

import ast
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from heurika.bench.centre_bias import CentreBias
from heurika.bench.run import Complexity, Run, checkpoints
from heurika.bench.setup import CENTRE_BIAS, COMPLEXITY, Key, Setup, digest
from heurika.running.plan import Location
from heurika.running.storage import Database

T = TypeVar("T")

#: Its name in the folder of a report.
STORE = "runs.sqlite"
_VALUES = "VALUES (?, ?, ?, ?, ?)"
_validator = cache(TypeAdapter)


class Store(Database):
    """Results by `Key`, each written as it comes."""

    noun = "benchmark store"
    application_id = 0x686B6263
    migrations = (
        "CREATE TABLE records (name TEXT PRIMARY KEY, content TEXT)",
        """CREATE TABLE subjects (id TEXT PRIMARY KEY, name TEXT, facts TEXT, libraries TEXT,
            fingerprint TEXT);
        CREATE TABLE results (optimizer TEXT, problem TEXT, budget INTEGER, seed INTEGER,
            content TEXT, PRIMARY KEY (optimizer, problem, budget, seed))""",
    )

    def __init__(self, path: Location | None, *, copy: bool = False) -> None:
        super().__init__(path, copy=copy)
        self._result = cache(self._parse_result)  # a resume asks for each run three times
        if self.record("format", str):
            self._convert_format_1()

    def stored_version(self) -> int:
        unmarked = self.read("PRAGMA application_id") == [(0,)]
        if unmarked and self.record("format", str) == "heurika benchmark 1":
            return 1
        return super().stored_version()

    def record(self, name: str, kind: type[T]) -> T | None:
        """Something other than a result, such as the versions."""
        rows = self.read("SELECT content FROM records WHERE name = ?", name)
        return self._validated(kind, rows[0][0]) if rows else None

    def save_record(self, name: str, content: object) -> None:
        self.write(("REPLACE INTO records VALUES (?, ?)", [(name, _json(content))]))

    def save_setup(self, setup: Setup) -> None:
        """Make this the benchmark that is read from the store. Earlier ones are kept."""
        self.save_record(f"setup {digest(_json(setup))}", setup)

    def setups(self) -> list[Setup]:
        """Each benchmark that was run into the store, the last first."""
        query = "SELECT content FROM records WHERE name LIKE 'setup%' ORDER BY rowid DESC"
        return [self._validated(Setup, text) for (text,) in self.read(query)]

    def stored_keys(self) -> set[Key]:
        return {Key(*row) for row in self.read(f"SELECT {', '.join(Key._fields)} FROM results")}

    def lacking(self, keys: Iterable[Key]) -> list[Key]:
        stored = self.stored_keys()
        return [key for key in dict.fromkeys(keys) if key not in stored]

    def results(self, keys: Iterable[Key]) -> dict[Key, Any]:
        """The `Run`, `CentreBias` or `Complexity` of each of these keys that has one."""
        query = f"SELECT content FROM results WHERE ({', '.join(Key._fields)}) = (?, ?, ?, ?)"
        found = {key: self._result(key, text) for key in keys for (text,) in self.read(query, *key)}
        return {key: result for key, result in found.items() if result}

    def save(self, results: Mapping[Key, object], replace: bool = True) -> None:
        rows = [(*key, _json(result)) for key, result in results.items()]
        self.write((f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO results {_VALUES}", rows))

    def subjects(self, name: str, facts: str) -> list[tuple[str, str, str, Any]]:
        """The id, facts, libraries and fingerprint of each version of this, the last used first."""
        query = "SELECT * FROM subjects WHERE name = ? AND facts IN (?, '') ORDER BY rowid DESC"
        return [(r[0], r[2], r[3], self.parse(r[4])) for r in self.read(query, name, facts)]

    def save_subject(self, id: str, name: str, facts: str, libraries: str, record: object) -> None:
        row = id, name, facts, libraries, _json(record)
        self.write((f"REPLACE INTO subjects {_VALUES}", [row]))

    def copy_results(self, id: str, other: str) -> None:
        """Give an optimizer or a problem the stored results of another."""
        for column in "optimizer", "problem":
            fields = ", ".join("?" if field == column else field for field in Key._fields)
            copy = f"SELECT {fields}, content FROM results WHERE {column} = ?"
            self.write((f"INSERT OR IGNORE INTO results {copy}", [(id, other)]))

    def merge(self, other: "Store", replace: bool = False) -> None:
        """Add another store's results: in place of all for the same pairs, if ``replace``."""
        pairs = other.read("SELECT DISTINCT optimizer, problem FROM results") if replace else []
        self.write(
            ("DELETE FROM results WHERE optimizer = ? AND problem = ?", pairs),
            (f"INSERT OR IGNORE INTO results {_VALUES}", other.read("SELECT * FROM results")),
            (f"REPLACE INTO subjects {_VALUES}", other.read("SELECT * FROM subjects")),
        )
        self.add_versions(other.versions())

    def versions(self) -> dict[str, list[str]]:
        """By package, the versions that made the stored runs."""
        return self.record("versions", dict[str, list[str]]) or {}

    def add_versions(self, versions: Mapping[str, list[str]]) -> None:
        used = self.versions()
        for package, numbers in versions.items():
            used[package] = list(dict.fromkeys([*used.get(package, []), *numbers]))
        self.save_record("versions", used)

    def _parse_result(self, key: Key, text: str) -> object:
        if key.problem == CENTRE_BIAS:  # in place of a test that failed there is nothing, or a text
            bias = self._validated(CentreBias | str | None, text)
            return isinstance(bias, CentreBias) and bias
        if key.problem.startswith(COMPLEXITY):
            return self._validated(Complexity, text)
        if len((run := self._validated(Run, text)).curve) != len(checkpoints(key.budget)):
            raise self.damaged("a run's curve does not fit its budget")
        return run

    def _validated(self, kind: Any, text: str) -> Any:
        try:
            return _validator(kind).validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            raise self.damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None

    def _convert_format_1(self) -> None:
        """Format 1 held one benchmark, whose runs were records with tuples for names."""
        records = dict(self.read("SELECT name, content FROM records"))
        try:
            setup = _format_1_setup(self.parse(records["settings"]), self.versions())
            results = [
                (*_format_1_key(setup, name, self.parse(content)), content)
                for name, content in records.items()
                if name.startswith("(")
            ]
        except (LookupError, TypeError, ValueError, SyntaxError) as error:
            raise self.damaged(repr(error)) from None
        subjects = [(entry.id, entry.label) for entry in setup.optimizers.values()]
        subjects += [(entry.instances[0].id, entry.title) for entry in setup.problems.values()]
        self.write(
            (f"INSERT INTO results {_VALUES}", results),
            ("INSERT INTO subjects VALUES (?, ?, '', '', '{}')", subjects),
            ("DELETE FROM records WHERE name != 'versions'", [()]),
            ("INSERT INTO records VALUES ('setup', ?)", [(_json(setup),)]),
        )


def _json(content: object) -> str:
    return to_json(content).decode()


def _format_1_setup(settings: Any, versions: dict[str, list[str]]) -> Setup:
    for label, entry in settings["optimizers"].items():
        entry.update(id=digest(entry), label=label, heading=label)
    for name, entry in settings["problems"].items():
        id = digest([name, entry["dimensions"], entry["function"]])
        entry.update(name=name, instances=[{"id": id, "optimum": entry["optimum"]}])
    return Setup(**settings | {"seeds": {settings["seed"]: settings["runs"]}, "versions": versions})


def _format_1_key(setup: Setup, name: str, content: Any) -> Key:
    """That of a record named (optimizer, problem, number): a run, or else the centre bias."""
    label, problem, _ = ast.literal_eval(name)
    optimizer = setup.optimizers[label].id
    if entry := setup.problems.get(problem):
        return Key(optimizer, entry.instances[0].id, entry.budget, content["seed"])
    return setup.bias_keys()[label]
