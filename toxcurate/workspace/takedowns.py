"""The part of a takedown that concerns the workspace's own records and files.

Deleting the records also notes what is left to do elsewhere, in the same transaction, so that a kill loses
none of it. `curate forget` does that work, and then marks the takedown as finished.
"""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypedDict

from toxcurate.files import safe_name
from toxcurate.progress import say
from toxcurate.wording import counted
from toxcurate.workspace import database
from toxcurate.workspace.credentials import STUDIO_CONNECTION
from toxcurate.workspace.queries import tombstones
from toxcurate.workspace.queries.studio import held_copies
from toxcurate.workspace.store import CLIPS_FOLDER, DATABASE_FILE, LEDGER_FOLDER, SOURCES_FOLDER, Workspace


class Remains(TypedDict):
    """What may be left of a source whose records are deleted."""

    items: list[str]
    clips: list[str]  # An item that an import moved to the source has its clip in its first source's folder.
    studio: dict[str, list[str]]  # by item, the keys of its tasks in Label Studio


def replay_ledger(workspace: Workspace) -> None:
    """Puts back the lasting rows that the database lacks, and repeats the takedowns among them.

    Both happen in one transaction, so that no command can see a source that was forgotten since a backup.
    """
    with database.transaction(workspace.db):
        before = set(tombstones.forgotten_sources(workspace))
        restored_rows = workspace.ledger.replay()
        forgotten = sorted(set(tombstones.forgotten_sources(workspace)) - before)
        for source_id in forgotten:
            for stored_id in tombstones.ids_of_forgotten(workspace, source_id):
                tombstones.add_tombstone(workspace, stored_id, None)
                delete_records(workspace, stored_id)
    if restored_rows:
        say(f"{DATABASE_FILE} lacked later splits, holds or takedowns, and {LEDGER_FOLDER}/ put them back.")
    if forgotten:
        say(f"Forgot {counted(len(forgotten), 'source')} again.")
        pending = unfinished(workspace)
        # Whatever is not done here stays noted, and `status` and `doctor` ask for it.
        with suppress(OSError, sqlite3.OperationalError):
            if erase_files(workspace, pending) and not workspace.credentials.get(STUDIO_CONNECTION):
                mark_finished(workspace, pending)


def delete_records(workspace: Workspace, source_id: str) -> None:
    """Deletes all records of a source that has a tombstone, human work included."""
    with workspace.transaction():
        items = tombstones.clips_by_item(workspace, source_id)
        clips = [clip for of_item in items.values() for clip in of_item]
        remains = Remains(items=list(items), clips=clips, studio=held_copies(workspace, list(items)))
        workspace.set_meta(tombstones.UNFINISHED + source_id, json.dumps(remains))
        tombstones.delete_source(workspace, source_id, items)


def unfinished(workspace: Workspace) -> dict[str, Remains]:
    """By source, the remains of each takedown that is not finished."""
    return {
        source_id: json.loads(workspace.get_meta(tombstones.UNFINISHED + source_id) or "{}")
        for source_id in tombstones.unfinished_takedowns(workspace)
    }


def erase_files(workspace: Workspace, pending: Mapping[str, Remains]) -> bool:
    """Deletes media and clips, and rewrites the database. False if a reader keeps old text in its files."""
    for source_id, remains in pending.items():
        for parent in (SOURCES_FOLDER, CLIPS_FOLDER):
            if (folder := workspace.path(parent) / safe_name(source_id)).exists():
                shutil.rmtree(folder)
        for clip in remains["clips"]:
            workspace.path(clip).unlink(missing_ok=True)
    return database.erase_deleted_rows(workspace.db)


def mark_finished(workspace: Workspace, source_ids: Iterable[str]) -> None:
    with workspace.transaction():
        for source_id in source_ids:
            workspace.set_meta(tombstones.UNFINISHED + source_id, None)
