"""The forms that Label Studio has shown, and the answers that were once read against the wrong one."""

import sqlite3
from collections.abc import Iterable

from toxcurate.workspace.queries.rows import first_value
from toxcurate.workspace.store import Workspace


def save_form(workspace: Workspace, stamp: str, definition: str) -> None:
    workspace.db.execute("INSERT OR IGNORE INTO studio_forms VALUES (?, ?)", (stamp, definition))


def form_definitions(workspace: Workspace) -> dict[str, str]:
    return dict(workspace.db.execute("SELECT stamp, definition FROM studio_forms").fetchall())


def guidelines_text(workspace: Workspace, version: int | None) -> str | None:
    text: str | None = first_value(workspace, "SELECT text FROM guidelines WHERE version = ?", version)
    return text


def version_of_guidelines(workspace: Workspace, text: str) -> int:
    """Records them as a new version if the workspace has none with this text, as after a restore."""
    known = first_value(workspace, "SELECT max(version) FROM guidelines WHERE text = ?", text)
    return known or workspace.db.execute("INSERT INTO guidelines (text) VALUES (?)", (text,)).lastrowid or 0


def misjudged_answers(workspace: Workspace) -> list[sqlite3.Row]:
    """Those that still stand, unless their author has since answered about that item again."""
    query = """SELECT latest.* FROM misjudged_answers CROSS JOIN judgments ON judgments.id = judgment
        CROSS JOIN latest_judgments AS latest ON latest.assignment = judgments.assignment
        WHERE latest.id = judgment AND NOT EXISTS (
            SELECT 1 FROM latest_judgments AS later
            WHERE (later.item, later.annotator, later.reason) = (latest.item, latest.annotator, latest.reason)
                AND later.assignment > latest.assignment AND later.outcome = 'answered')"""
    return workspace.db.execute(query).fetchall()


def mark_rejudged(workspace: Workspace, judgments: Iterable[int]) -> None:
    workspace.db.executemany("DELETE FROM misjudged_answers WHERE judgment = ?", zip(judgments))
