"""The SQLite database as a whole: opening it, its format and other single values, and its upkeep."""

import runpy
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.workspace.failures import explain

# Folder N holds the scripts that take format N-1 to N. A released folder is never edited.
MIGRATIONS = Path(__file__).parent / "migrations"
BUSY_SECONDS = 120
# Taken only as needed. Ids are hashes, so in a large table each insert misses SQLite's default 2 MB.
_CACHE_KILOBYTES = 64_000


def connect(path: Path, migrations: Path = MIGRATIONS) -> sqlite3.Connection:
    """A connection in autocommit mode: group writes with `transaction`."""
    try:
        with ExitStack() as on_failure:
            db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
            on_failure.callback(db.close)
            db.row_factory = sqlite3.Row
            _migrate(db, path, sorted(migrations.glob("[0-9]*")))
            db.execute("PRAGMA foreign_keys = ON")
            db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            on_failure.pop_all()
    except sqlite3.DatabaseError as error:
        raise CurateError(f"Cannot open {path}. {explain(error)}") from error
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """All or nothing, and may be nested. The write lock is taken first, so what is read inside stays true."""
    nested = db.in_transaction
    db.execute("SAVEPOINT nested" if nested else "BEGIN IMMEDIATE")
    try:
        yield db
        db.execute("RELEASE nested" if nested else "COMMIT")
    except BaseException:
        # SQLite has already rolled back by itself after some errors, a full disk among them.
        if db.in_transaction:
            for statement in ("ROLLBACK TO nested", "RELEASE nested") if nested else ("ROLLBACK",):
                db.execute(statement)
        raise


def format_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def get_meta(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: sqlite3.Connection, key: str, value: str | None) -> None:
    if value is None:
        db.execute("DELETE FROM meta WHERE key = ?", (key,))
    else:
        db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def find_damage(db: sqlite3.Connection) -> str | None:
    """The first thing that is wrong with the file or with the references between its rows."""
    try:
        verdict: str = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:  # the check itself cannot get past some damage
        return str(error)
    if verdict != "ok":
        return verdict
    orphan = db.execute("PRAGMA foreign_key_check").fetchone()
    return f"A row of {orphan['table']} has lost its row in {orphan['parent']}" if orphan else None


def erase_deleted_rows(db: sqlite3.Connection) -> bool:
    """They stay readable in free pages and in the write-ahead log. False if a reader keeps the log in use."""
    db.execute("VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _migrate(db: sqlite3.Connection, path: Path, steps: list[Path]) -> None:
    def remaining() -> list[Path]:
        if (version := format_version(db)) > len(steps):
            raise CurateError(
                f"{path} was written by a newer toxcurate: it has format {version}, and this one knows up to "
                f"{len(steps)}. Upgrade toxcurate."
            )
        return steps[version:]

    if not remaining():
        return
    _use_write_ahead_log(db)
    # A backup may be migrated again later, and must then give its lasting rows the same keys.
    db.create_function("digest", -1, digest, deterministic=True)
    with transaction(db):
        # Read again: another command may have migrated while this one waited for the lock.
        for step in remaining():
            for script in sorted([*step.glob("*.sql"), *step.glob("*.py")]):
                _run_script(db, script, path.parent)
        db.execute(f"PRAGMA user_version = {len(steps)}")


def _run_script(db: sqlite3.Connection, script: Path, folder: Path) -> None:
    """A script in Python does what SQL cannot, such as changing a file in the workspace's `folder`."""
    if script.suffix == ".py":
        runpy.run_path(str(script))["migrate"](db, folder)
        return
    for statement in _statements(script.read_text(encoding="utf-8")):
        db.execute(statement)


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """When two commands switch at once, SQLite refuses one of them without waiting."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the surrounding transaction.
    pending = ""
    for line in script.splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
    yield pending
