"""The rows of the lasting tables, on their way to and from the ledger."""

import sqlite3
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

_ROWS_IN_A_BATCH = 1000


class RowBatch(NamedTuple):
    table: str
    columns: list[str]
    rows: list[list[Any]]


def lasting_tables(db: sqlite3.Connection) -> tuple[str, ...]:
    return tuple(name for (name,) in db.execute("SELECT name FROM lasting_tables ORDER BY rowid"))


def has_uncopied_rows(db: sqlite3.Connection, tables: tuple[str, ...]) -> bool:
    return db.execute(_uncopied_query(tables)).fetchone() is not None


@cache
def _uncopied_query(tables: tuple[str, ...]) -> str:
    """One statement for all the tables, since it runs after every commit."""
    tests = [f"(name = '{table}' AND copied < (SELECT max(rowid) FROM {table}))" for table in tables]
    return f"SELECT 1 FROM lasting_tables WHERE {' OR '.join(tests) or 'false'}"


def note_source_contents(db: sqlite3.Connection) -> None:
    """Adds a row to `source_contents` for each source that an uncopied row names."""
    query = """SELECT own.name, copied FROM lasting_tables AS own, pragma_table_info(own.name) AS info
        WHERE info.name = 'source' AND own.name != 'source_contents'"""
    for table, copied in db.execute(query).fetchall():
        statement = f"""INSERT OR IGNORE INTO source_contents SELECT content_hash, id FROM sources
            WHERE content_hash IS NOT NULL AND id IN (SELECT source FROM {table} WHERE rowid > ?)"""
        db.execute(statement, [copied])


def read_batches(db: sqlite3.Connection, *, uncopied_only: bool) -> Iterator[RowBatch]:
    for table, copied in db.execute("SELECT name, copied FROM lasting_tables ORDER BY rowid").fetchall():
        query = f"SELECT * FROM {table} WHERE rowid > ? ORDER BY rowid"
        cursor = db.execute(query, [copied if uncopied_only else 0])
        while rows := cursor.fetchmany(_ROWS_IN_A_BATCH):
            yield RowBatch(table, rows[0].keys(), [list(row) for row in rows])


def mark_all_copied(db: sqlite3.Connection) -> None:
    for table in lasting_tables(db):
        statement = f"""UPDATE lasting_tables SET copied = (SELECT coalesce(max(rowid), 0) FROM {table})
            WHERE name = ?"""
        db.execute(statement, [table])


def fits_its_table(db: sqlite3.Connection, batch: RowBatch) -> bool:
    query = (
        "SELECT info.name FROM lasting_tables AS own, pragma_table_info(own.name) AS info WHERE own.name = ?"
    )
    columns = {name for (name,) in db.execute(query, [batch.table])}
    is_square = all(len(row) == len(batch.columns) for row in batch.rows)
    return bool(batch.columns) and columns.issuperset(batch.columns) and is_square


def add_missing_rows(db: sqlite3.Connection, batch: RowBatch) -> int:
    """Returns how many of the rows were missing."""
    columns = ", ".join(f'"{column}"' for column in batch.columns)
    values = ", ".join("?" for _ in batch.columns)
    statement = f"INSERT INTO {batch.table} ({columns}) VALUES ({values}) ON CONFLICT DO NOTHING"
    return db.executemany(statement, batch.rows).rowcount


def known_files(db: sqlite3.Connection) -> dict[str, int]:
    """By name, the size in bytes of each file of the ledger whose rows the database has."""
    return dict(db.execute("SELECT name, bytes FROM ledger_files").fetchall())


def set_known_files(db: sqlite3.Connection, sizes: Mapping[str, int]) -> None:
    db.execute("DELETE FROM ledger_files")
    db.executemany("INSERT INTO ledger_files VALUES (?, ?)", sizes.items())
