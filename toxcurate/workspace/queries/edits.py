"""What a curator's edits leave behind: how to undo each, which items replace which, and the rows applied."""

import json
import sqlite3
from typing import NamedTuple

from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.rows import (
    among,
    first_column,
    first_value,
    insert_statement,
    tuples,
    update_row,
)
from toxcurate.workspace.store import Workspace


class AppliedRow(NamedTuple):
    """A row of an edit table as it was applied. The table `applied_rows` describes the fields."""

    key: str
    item: str
    start: float | None
    end: float | None
    text: str
    flags: str
    seen_texts: list[str]
    seen_flags: str | None


def begin_edit(workspace: Workspace, summary: str, items: list[str], source_id: str | None = None) -> int:
    """Notes how these items, and this source's language, stand before the edit. Returns its id."""
    statement = """INSERT INTO edits (summary, source, old_language)
        VALUES (?1, ?2, (SELECT chosen_language FROM sources WHERE id = ?2))"""
    edit = workspace.db.execute(statement, (summary, source_id)).lastrowid or 0
    named, parameters = among("id", items)
    workspace.db.execute(
        f"""INSERT INTO edited_items
        SELECT ?, id, origin, superseded, flags, flags, NULL FROM items WHERE {named}""",
        (edit, *parameters),
    )
    return edit


def note_created(workspace: Workspace, edit: int, item_id: str) -> None:
    workspace.db.execute("INSERT INTO edited_items (edit, item) VALUES (?, ?)", (edit, item_id))


def note_corrected(workspace: Workspace, edit: int, item_id: str) -> None:
    """The newest correction is this edit's."""
    statement = """UPDATE edited_items SET correction = (SELECT max(id) FROM corrections)
        WHERE edit = ? AND item = ?"""
    workspace.db.execute(statement, (edit, item_id))


def mark_edited(workspace: Workspace, edit: int, item: Item) -> None:
    """Stores its flags and makes it current."""
    flags = json.dumps(item.flags)
    update_row(workspace, "items", item.id, {"flags": flags, "superseded": False})
    _keep_from_cutting(workspace, item.id)
    statement = "UPDATE edited_items SET new_flags = ? WHERE edit = ? AND item = ?"
    workspace.db.execute(statement, (flags, edit, item.id))


def _keep_from_cutting(workspace: Workspace, item_id: str) -> None:
    """Cutting again replaces only the items that it made."""
    workspace.db.execute("UPDATE items SET origin = 'edit' WHERE id = ? AND origin = 'cut'", (item_id,))


def supersede(workspace: Workspace, edit: int, predecessor: str, successor: str) -> None:
    workspace.db.execute("INSERT OR IGNORE INTO successions VALUES (?, ?, ?)", (predecessor, successor, edit))
    update_row(workspace, "items", predecessor, {"superseded": True})


def superseded_ids(workspace: Workspace) -> set[str]:
    return set(first_column(workspace, "SELECT id FROM items WHERE superseded"))


def successors(workspace: Workspace, item_id: str) -> list[str]:
    return first_column(workspace, "SELECT successor FROM successions WHERE predecessor = ?", item_id)


def count_work(workspace: Workspace, items: list[str]) -> tuple[int, int, int]:
    """How many labels and answers these items have, and how many tasks on the server without one here."""
    named, parameters = among("item", items)
    query = f"""SELECT
        (SELECT count(*) FROM (SELECT item FROM labels WHERE {named}
            UNION SELECT item FROM gold WHERE classes IS NOT NULL AND {named})),
        (SELECT count(*) FROM latest_judgments WHERE outcome = 'answered' AND {named}),
        (SELECT count(*) FROM assignments JOIN studio_tasks ON assignment = id
            WHERE {named} AND task IS NOT NULL AND id IN (SELECT id FROM open_assignments))"""
    labels, answers, open_tasks = workspace.db.execute(query, parameters * 4).fetchone()
    return labels, answers, open_tasks


def last_edit(workspace: Workspace) -> sqlite3.Row | None:
    """The newest that `forget` has left anything of."""
    query = """SELECT * FROM edits WHERE source IS NOT NULL OR EXISTS (
        SELECT 1 FROM edited_items WHERE edit = edits.id) ORDER BY id DESC LIMIT 1"""
    return next(workspace.db.execute(query), None)


def made_by(workspace: Workspace, edit: int) -> list[str]:
    """The items that the edit created, or made current again."""
    query = "SELECT item FROM edited_items WHERE edit = ? AND old_superseded IS NOT 0"
    return first_column(workspace, query, edit)


def replaced_by(workspace: Workspace, edit: int) -> list[str]:
    """The items that the edit superseded."""
    query = """SELECT item FROM edited_items JOIN items ON id = item
        WHERE edit = ? AND superseded AND NOT old_superseded"""
    return first_column(workspace, query, edit)


def touched_by(workspace: Workspace, edit: int) -> list[str]:
    return first_column(workspace, "SELECT item FROM edited_items WHERE edit = ?", edit)


def undo_corrections(workspace: Workspace, edit: int) -> None:
    statement = """INSERT INTO undone_corrections
        SELECT correction FROM edited_items WHERE edit = ? AND correction IS NOT NULL"""
    workspace.db.execute(statement, (edit,))


def undo_edit(workspace: Workspace, edit: int) -> list[str]:
    """Puts the items and their flags back as they were. Returns the clips that no item needs any more."""
    db = workspace.db
    unused = db.execute(
        """DELETE FROM items WHERE id IN (SELECT item FROM edited_items WHERE edit = ? AND old_origin IS NULL)
            AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)
            AND NOT EXISTS (SELECT 1 FROM corrections WHERE item = items.id)
            AND NOT EXISTS (SELECT 1 FROM labels WHERE item = items.id)
            AND NOT EXISTS (SELECT 1 FROM gold WHERE item = items.id)
        RETURNING video, audio""",
        (edit,),
    ).fetchall()
    query = """SELECT item, old_origin, old_superseded, old_flags, new_flags, flags
        FROM edited_items JOIN items ON id = item WHERE edit = ?"""
    for item, origin, superseded, *flags in tuples(db, query, (edit,)).fetchall():
        if origin is None:
            update_row(workspace, "items", item, {"superseded": True})
        else:
            before = {"origin": origin, "superseded": superseded, "flags": _flags_without_edit(*flags)}
            update_row(workspace, "items", item, before)
    # Cutting again leaves out the span of an item that had to stay, so it would not make these anew.
    for item in first_column(workspace, "SELECT predecessor FROM successions WHERE edit = ?", edit):
        _keep_from_cutting(workspace, item)
    db.execute("DELETE FROM edits WHERE id = ?", (edit,))
    return [clip for clips in unused for clip in clips if clip]


def _flags_without_edit(*stored: str) -> tuple[str, ...]:
    """From the flags before the edit, after it and now. What other commands did since then stands."""
    before, after, now = map(json.loads, stored)
    kept = [flag for flag in before if flag in now or flag not in after]
    return tuple(dict.fromkeys(kept + [flag for flag in now if flag not in after]))


def current_revision(workspace: Workspace) -> int:
    """Grows with every table applied, so a fresh table can repeat what an older one did."""
    return int(first_value(workspace, "SELECT coalesce(max(id), 0) FROM applied_rows"))


def applied_rows(workspace: Workspace, file: str) -> list[AppliedRow]:
    """The rows of this file, each as it was last applied, oldest first."""
    query = """SELECT key, item, start, end, text, flags, seen FROM applied_rows AS row
        WHERE file = ?1 AND edit = (SELECT max(edit) FROM applied_rows WHERE file = ?1 AND key = row.key)
        ORDER BY id"""
    return [AppliedRow(*fields, *json.loads(seen)) for *fields, seen in tuples(workspace.db, query, (file,))]


def record_row(workspace: Workspace, edit: int, file: str, row: AppliedRow) -> None:
    seen = json.dumps([row.seen_texts, row.seen_flags])
    workspace.db.execute(
        insert_statement(
            "applied_rows", ("edit", "file", "key", "item", "start", "end", "text", "flags", "seen")
        ),
        (edit, file, row.key, row.item, row.start, row.end, row.text, row.flags, seen),
    )
