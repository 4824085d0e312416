"""The journal's format: its tables, and what the JSON in them must look like."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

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
)


@with_config(ConfigDict(extra="allow"))
class _Problem(TypedDict, total=False):
    direction: Annotated[list[Literal["minimize", "maximize"]], Field(min_length=1)]
    space: dict[str, Any]


class _Spec(TypedDict):
    name: str
    settings: dict[str, Any]


class _Settings(TypedDict):
    optimizer: _Spec
    label: NotRequired[str]
    budget: Annotated[int, Field(ge=1)]
    seed: Annotated[int, Field(ge=0)]
    start: list[list[float | None]]
    batch_size: Annotated[int, Field(ge=1)]
    in_flight: NotRequired[Annotated[int, Field(ge=1)]]
    noisy: NotRequired[bool | None]


PROBLEM = TypeAdapter(_Problem)
SETTINGS = TypeAdapter(_Settings)
STATISTICS = TypeAdapter(dict[str, float])
FINGERPRINT = TypeAdapter(dict[str, str])
