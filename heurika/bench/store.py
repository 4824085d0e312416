"""The file from which an interrupted benchmark continues."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from heurika.core.errors import InputError

FORMAT = "heurika benchmark 1"


class Store:
    """Results by name, each written as it comes. Only the same settings can add to them."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read(self) -> dict[str, Any]:
        rows = self._connection.execute("SELECT name, content FROM records")
        return {name: json.loads(content) for name, content in rows}

    def write(self, name: str, content: Any) -> None:
        self._connection.execute("REPLACE INTO records VALUES (?, ?)", (name, json.dumps(content)))


@contextmanager
def open_store(path: str | Path | None, settings: Mapping[str, Any]) -> Iterator[Store]:
    """The store at this path, new or with these same settings. With no path it is in memory."""
    if path is not None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", isolation_level=None)) as connection:
            store = Store(connection)
            connection.execute("BEGIN IMMEDIATE")
            if not connection.execute("SELECT name FROM sqlite_master").fetchone():
                connection.execute("CREATE TABLE records (name TEXT PRIMARY KEY, content TEXT)")
                store.write("format", FORMAT)
                store.write("settings", settings)
            connection.execute("COMMIT")
            _refuse_others(path, store.read(), json.loads(json.dumps(settings)))
            yield store
    except sqlite3.Error as error:
        raise InputError(f'"{path}" cannot hold the runs of a benchmark: {error}') from error


def _refuse_others(path: object, stored: dict[str, Any], settings: dict[str, Any]) -> None:
    if stored.get("format") != FORMAT:
        raise InputError(f'"{path}" has a format that this release cannot read; upgrade heurika')
    for difference in _differences(stored["settings"], settings, ()):
        raise InputError(
            f'"{path}" holds another benchmark: {difference}; '
            "choose another place, or start afresh with --force"
        )


def _differences(there: Any, here: Any, place: tuple[str, ...]) -> Iterator[str]:
    if isinstance(there, dict) and isinstance(here, dict):
        if added := [name for name in here if name not in there]:
            yield f"its {' '.join(place)} lack {added[0]}"
        if dropped := [name for name in there if name not in here]:
            yield f"its {' '.join(place)} include {dropped[0]}"
        for name in here:
            yield from _differences(there[name], here[name], (*place, name))
    elif there != here:
        yield f"{'.'.join(place)} is {there} there and {here} here"
