"""The journal's SQLite file, and its format. Opening it for a different problem is an error."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from heurika.core.arrays import Floats
from heurika.core.component import Spec
from heurika.core.errors import InputError
from heurika.core.space import Space
from heurika.core.wording import listed, stable_repr
from heurika.running.fingerprint import Fingerprint
from heurika.running.journal.description import difference, is_json, rebuild_space
from heurika.running.plan import Location
from heurika.running.storage import Database

#: For each table but that of trials: the key of a row, and the other cells under its checksum.
_CHECKED = {
    "searches": ("id", "name, problem, fingerprint"),
    "segments": ("id", "search, cause, settings"),
    "batches": ("segment, first", "stage, figures"),
    "proposals": ("id", "segment, number, numbers, asked"),
}
MIGRATIONS = (
    """
    CREATE TABLE searches (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, problem TEXT NOT NULL
    );
    CREATE TABLE segments (
        id INTEGER PRIMARY KEY, search INTEGER NOT NULL, cause TEXT NOT NULL, settings TEXT NOT NULL
    );
    CREATE TABLE trials (
        segment INTEGER, number INTEGER, numbers BLOB NOT NULL, error TEXT, details TEXT,
        checksum INTEGER NOT NULL, PRIMARY KEY (segment, number)
    ) WITHOUT ROWID;
    CREATE TABLE proposals (
        id INTEGER PRIMARY KEY, segment INTEGER NOT NULL, number INTEGER NOT NULL,
        numbers BLOB NOT NULL, asked INTEGER NOT NULL DEFAULT 0
    )
    """,
    """
    ALTER TABLE searches ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE trials ADD COLUMN inequalities BLOB;
    ALTER TABLE trials ADD COLUMN equalities BLOB;
    CREATE TABLE batches (
        segment INTEGER, first INTEGER, stage TEXT NOT NULL, figures TEXT,
        PRIMARY KEY (segment, first)
    ) WITHOUT ROWID
    """,
    "ALTER TABLE trials ADD COLUMN curve BLOB; ALTER TABLE trials ADD COLUMN time REAL; "
    "ALTER TABLE trials ADD COLUMN residuals BLOB; "
    "UPDATE trials SET checksum = checksum + ((segment * 1000003 + number) % (1 << 30) << 32)"
    + "".join(
        f"; ALTER TABLE {table} ADD checksum; UPDATE {table} SET checksum = crc({key}, {cells})"
        for table, (key, cells) in _CHECKED.items()
    ),
)
MOST_CHANGES_SHOWN = 4


@with_config(ConfigDict(extra="allow"))
class _Problem(TypedDict, total=False):
    direction: Annotated[list[Literal["minimize", "maximize"]], Field(min_length=1)]
    space: dict[str, Any]


class _Settings(TypedDict):
    optimizer: Spec
    label: NotRequired[str]
    budget: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]
    start: list[list[float | None]]
    batch_size: Annotated[int, Field(ge=1)]
    in_flight: NotRequired[Annotated[int, Field(ge=1)]]
    noisy: NotRequired[bool | None]
    constraints: NotRequired[list[str]]


PROBLEM = TypeAdapter(_Problem)
SETTINGS = TypeAdapter(_Settings)
STATISTICS = TypeAdapter(dict[str, float])
FINGERPRINT = TypeAdapter(dict[str, str])


class JournalFile(Database):
    """A connection to a journal. Sent to a worker, it connects again there."""

    noun = "journal"
    application_id = 0x48455552  # "HEUR"
    migrations = MIGRATIONS

    def __init__(self, path: Location | None, *, copy: bool = False) -> None:
        super().__init__(path, copy=copy)
        #: Whether to resume without checking that the stored values still hold.
        self.assume_same = False
        #: How many trials it held when this run began.
        self.reused = 0
        self.fingerprints: dict[int, Fingerprint] = {}
        self._is_checked = False

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.path and self.path.resolve(),), {"assume_same": self.assume_same}

    def count(self) -> int:
        """The number of trials, of all searches."""
        return int(self.read("SELECT count(*) FROM trials")[0][0])

    def problems(self) -> dict[str, dict[str, Any]]:
        """The description of each search's problem, by the search's name."""
        self._check_rows()
        searches = self.read("SELECT name, problem FROM searches ORDER BY id")
        return {name: self._problem(text) for name, text in searches}

    def claim_search(self, name: str, problem: Mapping[str, Any]) -> int:
        """The id of the search of this name, which must be new or be for this very problem.

        What JSON holds must be equal. The rest must have the same fingerprint.
        """
        self._check_rows()
        code = {key: thing for key, thing in problem.items() if not is_json(thing)}
        facts = json.dumps({key: fact for key, fact in problem.items() if key not in code})
        # No checksum covers the index, and damage to it would hide the search.
        query = "SELECT id, problem, fingerprint FROM searches NOT INDEXED WHERE name = ?"
        if not self.read(query, name):
            self.write(("INSERT INTO searches (name, problem) VALUES (?, ?)", [(name, facts)]))
        ((search, text, record),) = self.read(query, name)
        stored = self._problem(text)
        printed = {key: stored.pop(key) for key in code if key in stored}  # as format 1 knew them
        if found := difference(stored, json.loads(facts)):
            raise InputError(f'the journal "{self.path}" is for {found}; name a new journal')
        if code:
            fingerprint = Fingerprint(code)
            changed = fingerprint.changes(self.valid(record, FINGERPRINT))
            changed += [key for key in printed if printed[key] != stable_repr(code[key])]
            if changed and not self.assume_same and self.count():
                shown = listed(changed, MOST_CHANGES_SHOWN)
                raise self.refusal(f"was written with other code or data (changed: {shown})")
            self.write(("UPDATE searches SET problem = ? WHERE id = ?", [(facts, search)]))
            self.fingerprints[search] = fingerprint
            if not self.count():  # else it has yet to be seen whether the stored values hold
                self.store_fingerprint(search)
        return int(search)

    def store_fingerprint(self, search: int) -> None:
        """Store a search's fingerprint, less what its code has changed of itself by running."""
        if fingerprint := self.fingerprints.get(search):
            ((text,),) = self.read("SELECT fingerprint FROM searches WHERE id = ?", search)
            stored = self.valid(text, FINGERPRINT)
            if (record := fingerprint.record(stored)) != stored:
                update = "UPDATE searches SET fingerprint = ? WHERE id = ?"
                self.write((update, [(json.dumps(record), search)]))

    @contextmanager
    def storing_fingerprints(self) -> Iterator[None]:
        """On leaving, store those of the searches that were claimed meanwhile, unless refused."""
        earlier, refused = set(self.fingerprints), False
        try:
            yield
        except InputError:
            refused = True
            raise
        finally:
            for search in self.fingerprints.keys() - earlier:
                if not refused:
                    self.store_fingerprint(search)
                del self.fingerprints[search]

    def refusal(self, cause: str) -> InputError:
        """The error for stored values that may no longer hold."""
        return InputError(
            f'the journal "{self.path}" {cause}; name a new journal or, to keep its values, go on '
            "with --assume-same (assume_same=True)"
        )

    def last_settings(self) -> dict[str, Any]:
        """The plan of the latest segment, if there is one."""
        latest = self.read("SELECT settings FROM segments WHERE settings != '{}' ORDER BY id")
        return self.settings(latest[-1][0]) if latest else {}

    def settings(self, text: str) -> dict[str, Any]:
        """A segment's plan; nothing, for measurements."""
        return {} if text == "{}" else self.valid(text, SETTINGS)

    def matrix(self, blobs: Sequence[bytes], width: int) -> Floats:
        """Rows of little-endian doubles."""
        if not all(isinstance(blob, bytes) and len(blob) == 8 * width for blob in blobs):
            raise self.damaged("its trials do not fit its space")
        return np.frombuffer(b"".join(blobs), "<f8").reshape(len(blobs), width)

    def space(self, described: Mapping[str, Any]) -> Space:
        try:
            return rebuild_space(described)
        except InputError as error:
            raise self.damaged(str(error)) from None

    def _migrate(self) -> None:
        """And have SQLite give each row its checksum, whenever this connection writes one."""
        self._db.create_function("crc", -1, lambda *cells: zlib.crc32(ascii(cells).encode()))
        super()._migrate()
        triggers = [
            f"CREATE TEMP TRIGGER {table}_{event[:6]} AFTER {event} ON {table} BEGIN "
            f"UPDATE {table} SET checksum = crc({key}, {cells}) "
            f"WHERE ({key}) = (new.{key.replace(', ', ', new.')}); END"
            for table, (key, cells) in _CHECKED.items()
            for event in ("INSERT", f"UPDATE OF {cells}")
        ]
        self._db.executescript(";".join(["PRAGMA temp_store = MEMORY", *triggers]))

    def _check_rows(self) -> None:
        """Refuse a file with a damaged row. Each trial's own checksum is checked as it is read."""
        faults = {t: f"checksum IS NOT crc({key}, {cells})" for t, (key, cells) in _CHECKED.items()}
        faults["trials"] = "segment NOT IN (SELECT id FROM segments) OR (number >= 0) IS NOT 1"
        for table, fault in () if self._is_checked else faults.items():
            if self.read(f"SELECT 1 FROM {table} WHERE {fault} LIMIT 1"):
                raise self.damaged(f"a row of its {table} fails its checksum")
        self._is_checked = True

    def _problem(self, text: str) -> dict[str, Any]:
        problem = self.valid(text, PROBLEM)
        if ("space" in problem) != ("direction" in problem):
            raise self.damaged("a search needs both a space and a direction")
        return problem

    def valid(self, text: str, shape: TypeAdapter[Any]) -> dict[str, Any]:
        """Stored JSON, which must have this shape."""
        try:
            return dict(shape.validate_python(self.parse(text), strict=True))
        except ValidationError as error:
            fault = error.errors()[0]
            raise self.damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
