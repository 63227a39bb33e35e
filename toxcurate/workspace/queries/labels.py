"""Labels, the state of each item that was sent out, and the corrections accepted from annotators."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import Any

from toxcurate.workspace.queries.assignments import FIRST_ROUND, NO_ROUND
from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

Rows = dict[str, tuple[Any, ...]]  # whole rows of a table, by item

_IS_RESOLVED = "method IN ('majority', 'dawid-skene', 'expert', 'gold')"


def labelled_items(workspace: Workspace) -> set[str]:
    return set(first_column(workspace, "SELECT item FROM labels"))


def merge_imported_labels(workspace: Workspace, rows: Iterable[tuple[str, str]]) -> int:
    """From rows of item and classes (JSON); returns how many changed. A task that a row lacks is kept."""
    statement = """INSERT INTO labels (item, classes, method) VALUES (?, ?, 'imported')
        ON CONFLICT (item) DO UPDATE SET classes = json_patch(classes, excluded.classes)
        WHERE json_patch(classes, excluded.classes) != json(classes)"""
    return workspace.db.executemany(statement, rows).rowcount


def save_imported_labels(workspace: Workspace, rows: Iterable[tuple[str, str, str]]) -> None:
    """From rows of item, classes and votes (JSON). A label made in this workspace stays."""
    workspace.db.executemany(
        "INSERT INTO labels (item, classes, votes, method) VALUES (?, ?, ?, 'imported') ON CONFLICT DO UPDATE "
        "SET classes = excluded.classes, votes = excluded.votes WHERE method = 'imported'",
        rows,
    )


def delete_imported_label(workspace: Workspace, item: str) -> None:
    workspace.db.execute("DELETE FROM labels WHERE item = ? AND method = 'imported'", (item,))


def newest_labels(workspace: Workspace, count: int) -> dict[str, str]:
    """Classes as JSON by item, oldest first."""
    query = "SELECT item, classes FROM labels ORDER BY rowid DESC LIMIT ?"
    return dict(reversed(workspace.db.execute(query, (count,)).fetchall()))


def sampled_labels(workspace: Workspace) -> list[sqlite3.Row]:
    """Item, its rowid and its classes (JSON or None), of the usable items that this campaign sent out."""
    return workspace.db.execute(
        f"""SELECT item, items.rowid, classes FROM item_states JOIN items ON items.id = item
        LEFT JOIN labels USING (item) WHERE state NOT IN ('bad-clip', 'held') AND NOT EXISTS (
            SELECT 1 FROM assignments
            WHERE item = items.id AND round = {NO_ROUND} AND reason IN {FIRST_ROUND!r})"""
    ).fetchall()


def count_states(workspace: Workspace) -> dict[str, int]:
    return dict(workspace.db.execute("SELECT state, count(*) FROM item_states GROUP BY state").fetchall())


def count_expert_problems(workspace: Workspace) -> int:
    return int(first_value(workspace, "SELECT count(*) FROM item_states WHERE detail IS NOT NULL"))


def expert_problems(workspace: Workspace, items: Iterable[str]) -> dict[str, str]:
    """Why an expert is needed, for those of the items that need one."""
    wanted, parameters = among("item", items)
    query = f"SELECT item, detail FROM item_states WHERE detail IS NOT NULL AND {wanted} ORDER BY item"
    return dict(workspace.db.execute(query, parameters).fetchall())


def store_resolutions(
    workspace: Workspace, labels: Rows, states: Rows, scope: Collection[str] | None
) -> None:
    """Replaces the campaign's labels and states of the items in `scope` (None: all). Imported labels stay."""
    wanted, parameters = among("item", scope)
    others = f"SELECT item FROM labels WHERE NOT {_IS_RESOLVED} AND {wanted}"
    for item in first_column(workspace, others, *parameters):
        labels.pop(item, None)
        states.pop(item, None)
    # A label on an item that was never sent out is not the campaign's to withdraw.
    was_sent = """item IN (SELECT item FROM item_states)
        OR EXISTS (SELECT 1 FROM assignments WHERE item = labels.item)"""
    _replace(workspace, "labels", f"{_IS_RESOLVED} AND {wanted} AND ({was_sent})", parameters, labels)
    _replace(workspace, "item_states", wanted, parameters, states)


def _replace(workspace: Workspace, table: str, condition: str, parameters: list[str], wanted: Rows) -> None:
    """Makes the rows that meet `condition` into `wanted`, which it uses up. Equal rows are not touched."""
    outdated = []
    for row in tuples(workspace.db, f"SELECT * FROM {table} WHERE {condition}", parameters):
        if wanted.get(row[0]) == row:
            del wanted[row[0]]
        else:
            outdated.append(row[:1])
    workspace.db.executemany(f"DELETE FROM {table} WHERE item = ?", outdated)
    if rows := sorted(wanted.values()):  # in the order of the key, which is quicker to insert
        workspace.db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def corrected_by_annotators(workspace: Workspace, items: Iterable[str] | None) -> list[str]:
    """Those of the items (None: all) for which an annotator's transcript was ever accepted."""
    wanted, parameters = among("item", items)
    query = f"""SELECT DISTINCT item FROM corrections CROSS JOIN accepted_corrections ON id = correction
        WHERE {wanted}"""
    return first_column(workspace, query, *parameters)


def transcript_history(workspace: Workspace, item: str) -> tuple[str, str, str] | None:
    """A current item's text, its text but for annotators' corrections, and when the curator wrote that."""
    query = """SELECT item.text, coalesce(own.text, raw_text), coalesce(own.created_at, '')
        FROM current_items AS item LEFT JOIN corrections AS own ON own.id = (
            SELECT max(id) FROM corrections
            WHERE item = ?1 AND id NOT IN (SELECT correction FROM accepted_corrections)
        ) WHERE item.id = ?1"""
    history: tuple[str, str, str] | None = tuples(workspace.db, query, (item,)).fetchone()
    return history


def accept_newest_correction(workspace: Workspace) -> None:
    """Marks it as an annotator's, as against the curator's own."""
    workspace.db.execute("INSERT INTO accepted_corrections SELECT max(id) FROM corrections")
