"""Where this workspace has written exports and backups."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from toxcurate.workspace.queries.rows import first_column
from toxcurate.workspace.store import DATABASE_FILE, Workspace

Kind = Literal["export", "backup"]


def record_folder(workspace: Workspace, kind: Kind, folder: Path) -> None:
    """`folder` is absolute. Call this before it is in place, so that a kill leaves none unrecorded."""
    paths = [] if folder.is_relative_to(workspace.root) else [folder]
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        paths.append(Path(os.path.relpath(folder, workspace.root)))
    rows = [(kind, os.fsencode(path.as_posix())) for path in paths]
    with workspace.transaction() as db:
        db.executemany("INSERT OR IGNORE INTO written_folders VALUES (?, ?)", rows)


def written_folders(workspace: Workspace, kind: Kind) -> list[Path]:
    """Each place where one may be now. It may since have been moved, replaced or deleted."""
    stored = first_column(workspace, "SELECT path FROM written_folders WHERE kind = ?", kind)
    places = {Path(os.path.realpath(workspace.path(os.fsdecode(path)))) for path in stored}
    return sorted(places - {workspace.root})  # A backup that is used as a workspace has a record of itself.


def backup_has_source(folder: Path, source_id: str) -> bool:
    """Opens its database directly, since opening it as a workspace would migrate it."""
    if not (folder / DATABASE_FILE).is_file():
        return False
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as db:
        return db.execute("SELECT 1 FROM sources WHERE id = ?", (source_id,)).fetchone() is not None
