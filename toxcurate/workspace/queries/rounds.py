"""Batches of items, and the verdicts of the gate that follows each."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from toxcurate.workspace.queries.assignments import FIRST_ROUND, SENDABLE, made_for
from toxcurate.workspace.queries.rows import among, first_column, insert_statement, tuples
from toxcurate.workspace.store import Workspace


@dataclass(frozen=True)
class Round:
    number: int
    size: int  # as planned; it may hold fewer items
    slots: int  # judgments per item
    # Up to rowid `newest_item`, every item whose random key under `seed` is below `cutoff` has been sent.
    newest_item: int
    seed: int
    cutoff: float
    has_ended: bool
    has_failed: bool  # its gate, now or earlier
    adjudicate_all: bool


def all_rounds(workspace: Workspace) -> list[Round]:
    query = """SELECT number, size, seats, newest_item, seed, lot_cutoff, checked IS NOT NULL,
        frozen_at IS NOT NULL, adjudicate_all FROM rounds ORDER BY number"""
    return [Round(*row) for row in workspace.db.execute(query)]


def save_round(workspace: Workspace, number: int, size: int, slots: int, cutoff: float) -> None:
    """Starts a round, or records that more items have joined it."""
    workspace.db.execute(
        "INSERT INTO rounds (number, size, seats, newest_item, seed, lot_cutoff) "
        "VALUES (?, ?, ?, (SELECT max(rowid) FROM items), ?, ?) "
        "ON CONFLICT DO UPDATE SET size = excluded.size, "
        "newest_item = excluded.newest_item, seed = excluded.seed, lot_cutoff = excluded.lot_cutoff",
        (number, size, slots, workspace.recipe.annotation.seed, cutoff),
    )


def add_short_panels(workspace: Workspace, items: Iterable[str]) -> None:
    """Marks items whose last annotators are asked only on disagreement."""
    workspace.db.executemany("INSERT INTO short_panels VALUES (?)", zip(items))


def panel_rows(workspace: Workspace, items: Iterable[str] | None) -> sqlite3.Cursor:
    """Item, round, reason, slots, is short and is sendable, of the current items put to a vote."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, round, reason, seats, item IN (SELECT item FROM short_panels), {SENDABLE}
        FROM (
            SELECT item, round, reason, min(id) FROM assignments
            WHERE {made_for(FIRST_ROUND)} AND {wanted} GROUP BY item
        )
        CROSS JOIN items ON items.id = item LEFT JOIN rounds ON number = round
        WHERE NOT superseded ORDER BY items.rowid"""
    return tuples(workspace.db, query, parameters)


def items_beside_batches(workspace: Workspace, items: Iterable[str] | None) -> set[str]:
    """Those of the items (None: all) that the campaign deals with, whether or not they are in a batch."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item FROM gold WHERE {wanted} UNION ALL SELECT item FROM referrals WHERE {wanted}
        UNION ALL SELECT item FROM assignments
            WHERE reason IN ('follow-up', 'transcript', 'adjudication') AND {wanted}"""
    return set(first_column(workspace, query, *parameters * 3))


def sendable_by_item(workspace: Workspace, items: Iterable[str]) -> dict[str, bool]:
    """For those of the items that are current."""
    wanted, parameters = among("id", items)
    query = f"SELECT id, {SENDABLE} FROM items WHERE {wanted} AND NOT superseded ORDER BY rowid"
    return {item: bool(sendable) for item, sendable in tuples(workspace.db, query, parameters)}


def stored_gates(workspace: Workspace, *, since: int = 0, holding: bool = False) -> list[dict[str, Any]]:
    """The verdicts from round `since` on. With `holding`, only the failures that nobody has released."""
    query = """SELECT gates.*, iif(verdict = 'failed', released_at, NULL) AS released_at,
            iif(verdict = 'failed', release_note, NULL) AS release_note
        FROM rounds JOIN gates ON number = round
        WHERE number >= ? AND (NOT ? OR verdict = 'failed' AND released_at IS NULL)
        ORDER BY round, gates.rowid"""
    rows = workspace.db.execute(query, (since, holding))
    return [{**row, "causes": json.loads(row["causes"])} for row in rows]


def last_decided(workspace: Workspace, before: int) -> dict[str, int]:
    """By task, the last round before this one whose gate had enough items for a verdict."""
    query = "SELECT task, max(round) FROM gates WHERE round < ? AND verdict != 'undecided' GROUP BY task"
    return dict(workspace.db.execute(query, (before,)).fetchall())


def end_round(workspace: Workspace, number: int, gates: Iterable[Mapping[str, Any]]) -> None:
    """Replaces the round's verdicts. The first failure notes the newest judgment, which `frozen_at` holds."""
    db, failed = workspace.db, False
    judged = first_column(workspace, "DELETE FROM gates WHERE round = ? RETURNING task", number)
    for gate in gates:
        row = {**gate, "causes": json.dumps(gate["causes"])}
        del row["released_at"], row["release_note"]  # the round holds those
        db.execute(insert_statement("gates", row), list(row.values()))
        failed |= gate["verdict"] == "failed"
        if gate["verdict"] == "failed" and gate["task"] not in judged:  # no release was meant for a new task
            db.execute("UPDATE rounds SET released_at = NULL WHERE number = ?", (number,))
    db.execute(
        "UPDATE rounds SET checked = 'ended', "
        "frozen_at = coalesce(frozen_at, (SELECT max(id) FROM judgments WHERE ?)) WHERE number = ?",
        (failed, number),
    )


def release_round(workspace: Workspace, number: int, note: str | None, *, adjudicate_all: bool) -> None:
    workspace.db.execute(
        "UPDATE rounds SET released_at = strftime('%Y-%m-%dT%H:%M:%fZ'), release_note = ?, "
        "adjudicate_all = ? WHERE number = ?",
        (note, adjudicate_all, number),
    )
