"""Moving records between their dataclasses and their tables."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, TypeVar

from toxcurate.schemas.records import Item, Source, Span, Word

Record = TypeVar("Record", Source, Item, Word, Span)

_COLUMNS = {kind: tuple(field.name for field in fields(kind)) for kind in (Source, Item, Word, Span)}
_DECODERS: dict[str, Any] = {
    "flags": lambda stored: tuple(json.loads(stored)),
    "extra": json.loads,
    "has_video": bool,
    "has_audio": bool,
}


def columns(kind: type[Record]) -> tuple[str, ...]:
    return _COLUMNS[kind]


def from_row(kind: type[Record], row: sqlite3.Row) -> Record:
    return kind(*(_DECODERS[name](row[name]) if name in _DECODERS else row[name] for name in _COLUMNS[kind]))


def to_row(record: Record) -> list[Any]:
    return [_encode(getattr(record, name)) for name in _COLUMNS[type(record)]]


def _encode(value: object) -> object:
    if isinstance(value, tuple):
        return json.dumps(value) if value else "[]"
    if isinstance(value, dict):
        return json.dumps(value) if value else "{}"
    return value


def insert_statement(table: str, names: Iterable[str]) -> str:
    names = list(names)
    return f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
