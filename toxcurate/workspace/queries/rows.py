"""Reading rows, and moving records between their dataclasses and their tables."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from toxcurate.schemas.records import Item, Source, Span, Word
from toxcurate.workspace.store import Workspace

Record = TypeVar("Record", Source, Item, Word, Span)

_ROWS_PER_STATEMENT = 1000  # SQLite takes 32,766 values in one.

COLUMNS = {kind: tuple(field.name for field in fields(kind)) for kind in (Source, Item, Word, Span)}
_decode_tuple = lru_cache(maxsize=1024)(lambda stored: tuple(json.loads(stored)))
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "flags": _decode_tuple,
    "sounds_like": _decode_tuple,
    "extra": lambda stored: {} if stored == "{}" else json.loads(stored),
    "has_video": bool,
    "has_audio": bool,
}
_GETTERS = {kind: itemgetter(*names) for kind, names in COLUMNS.items()}
_ATTRIBUTES = {kind: attrgetter(*names) for kind, names in COLUMNS.items()}
_ENCODED = {
    kind: [(place, _DECODERS[name]) for place, name in enumerate(names) if name in _DECODERS]
    for kind, names in COLUMNS.items()
}


def from_row(kind: type[Record], row: sqlite3.Row) -> Record:
    return _from_values(kind, list(_GETTERS[kind](row)))


def select_records(workspace: Workspace, kind: type[Record], rest: str, *parameters: object) -> list[Record]:
    """The records that "SELECT" and `rest` find. Quicker than `from_row`, which looks each column up."""
    rows = tuples(workspace.db, f"SELECT {', '.join(COLUMNS[kind])} {rest}", parameters)
    return [_from_values(kind, list(row)) for row in rows]


def _from_values(kind: type[Record], values: list[Any]) -> Record:
    for place, decode in _ENCODED[kind]:
        values[place] = decode(values[place])
    return kind(*values)


def to_row(record: Record) -> list[Any]:
    values = list(_ATTRIBUTES[type(record)](record))
    for place, _ in _ENCODED[type(record)]:
        values[place] = _encode(values[place])
    return values


def _encode(value: object) -> object:
    if isinstance(value, tuple):
        return json.dumps(value) if value else "[]"
    if isinstance(value, dict):
        return json.dumps(value) if value else "{}"
    return value


def insert_statement(table: str, names: Iterable[str]) -> str:
    names = list(names)
    return f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"


def replace_rows(workspace: Workspace, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows share a statement, which is three times as quick where a table has triggers or references."""
    for first in range(0, len(rows), _ROWS_PER_STATEMENT):
        batch = rows[first : first + _ROWS_PER_STATEMENT]
        places = ", ".join([f"({', '.join('?' * len(batch[0]))})"] * len(batch))
        workspace.db.execute(f"REPLACE INTO {table} VALUES {places}", list(chain.from_iterable(batch)))


def update_row(workspace: Workspace, table: str, id: str, values: Mapping[str, object]) -> None:
    changes = ", ".join(f"{name} = ?" for name in values)
    workspace.db.execute(f"UPDATE {table} SET {changes} WHERE id = ?", (*map(_encode, values.values()), id))


def first_value(workspace: Workspace, query: str, *parameters: object) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = workspace.db.execute(query, parameters).fetchone()
    return row[0] if row else None


def first_column(workspace: Workspace, query: str, *parameters: object) -> list[Any]:
    return [row[0] for row in tuples(workspace.db, query, parameters)]


def among(column: str, values: Iterable[str] | None) -> tuple[str, list[str]]:
    """An SQL condition, with its parameters, that keeps a column to these values. None stands for any."""
    if values is None:
        return "true", []
    return f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(list(values))]


def tuples(
    db: sqlite3.Connection, query: str, parameters: Sequence[object] | Mapping[str, object] = ()
) -> sqlite3.Cursor:
    """A query's rows as plain tuples, which come quicker than named ones."""
    cursor = db.cursor()
    cursor.row_factory = None
    return cursor.execute(query, parameters)


@contextmanager
def snapshot(workspace: Workspace) -> Iterator[None]:
    """What is read inside belongs together, whatever other commands write meanwhile. It takes no lock."""
    workspace.db.execute("SAVEPOINT snapshot")
    try:
        yield
    finally:
        if workspace.db.in_transaction:
            workspace.db.execute("RELEASE snapshot")
