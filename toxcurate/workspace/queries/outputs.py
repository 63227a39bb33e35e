"""The files and folders that this workspace has written, and which of them can hold a source's words."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from toxcurate.workspace.queries.rows import first_column, tuples
from toxcurate.workspace.store import DATABASE_FILE, Workspace

FolderKind = Literal["export", "backup"]  # These can be opened, and asked what they hold.
OutputKind = Literal["report", "table", "model"]

_HASH_BYTES = 4


def record_folder(workspace: Workspace, kind: FolderKind, folder: Path) -> None:
    """Call this before the folder is in place, so that a kill leaves none unrecorded."""
    rows = [(kind, path) for path in _spellings(workspace, folder)]
    with workspace.transaction() as db:
        db.executemany("INSERT OR IGNORE INTO outputs (kind, path) VALUES (?, ?)", rows)


@contextmanager
def writing_output(
    workspace: Workspace, kind: OutputKind, path: Path, sources: Iterable[str]
) -> Iterator[None]:
    """Records that the block writes words of these sources to `path`, in place of what it held before."""
    hashes = b"".join(sorted(set(map(_source_hash, sources))))
    started_at = datetime.now(UTC).isoformat(timespec="microseconds")
    keys = [(kind, spelling, started_at) for spelling in _spellings(workspace, path)]
    statement = "INSERT OR IGNORE INTO outputs VALUES (?, ?, ?, ?, ?)"
    with workspace.transaction() as db:
        db.executemany(statement, [(*key, False, hashes) for key in keys])
    yield
    with workspace.transaction() as db:
        db.executemany(statement, [(*key, True, None) for key in keys])


def written_folders(workspace: Workspace, kind: FolderKind) -> list[Path]:
    """Each place where one may be now. It may since have been moved, replaced or deleted."""
    stored = first_column(workspace, "SELECT path FROM outputs WHERE kind = ?", kind)
    places = {_place(workspace, path) for path in stored}
    return sorted(places - {workspace.root})  # A backup that is used as a workspace has a record of itself.


def outputs_with_source(workspace: Workspace, kind: OutputKind, source_id: str) -> list[Path]:
    """Those that are still there, unless they have since been written again without the source."""
    query = """SELECT path, sources FROM outputs AS own
        WHERE kind = ? AND sources IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM outputs
            WHERE kind = own.kind AND path = own.path AND started_at > own.started_at AND finished
        )"""
    wanted, places = _source_hash(source_id), set()
    for path, hashes in tuples(workspace.db, query, [kind]):
        if any(hashes[start : start + _HASH_BYTES] == wanted for start in range(0, len(hashes), _HASH_BYTES)):
            places.add(_place(workspace, path))
    return sorted(filter(os.path.exists, places))


def backup_has_source(folder: Path, source_id: str) -> bool:
    """Opens its database directly, since opening it as a workspace would migrate it."""
    if not (folder / DATABASE_FILE).is_file():
        return False
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as db:
        return db.execute("SELECT 1 FROM sources WHERE id = ?", (source_id,)).fetchone() is not None


def _spellings(workspace: Workspace, path: Path) -> list[bytes]:
    """The path relative to the workspace and, if it lies outside, the absolute path too."""
    path = Path(os.path.realpath(path.expanduser()))
    paths = [] if path.is_relative_to(workspace.root) else [path]
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        paths.append(Path(os.path.relpath(path, workspace.root)))
    return [os.fsencode(spelling.as_posix()) for spelling in paths]


def _place(workspace: Workspace, spelling: bytes) -> Path:
    return Path(os.path.realpath(workspace.path(os.fsdecode(spelling))))


def _source_hash(source_id: str) -> bytes:
    """Short, since a table may hold 100,000 sources. A chance match only names one file too many."""
    return zlib.crc32(source_id.encode()).to_bytes(_HASH_BYTES)
