"""Labels, the state of each item that was sent out, and the labels referred to an expert."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import Any

from toxcurate.workspace.queries.assignments import ASKS_LABELS, FIRST_ROUND, NO_ROUND, SENDABLE
from toxcurate.workspace.queries.rows import among, first_column, first_value, replace_rows, tuples
from toxcurate.workspace.store import Workspace

Rows = dict[str, tuple[Any, ...]]  # whole rows of a table, by item


def labelled_items(workspace: Workspace) -> set[str]:
    return set(first_column(workspace, "SELECT item FROM labels"))


def save_imported_labels(workspace: Workspace, rows: Iterable[tuple[str, str, str]]) -> None:
    """From rows of item, classes and votes (JSON). A label made in this workspace stays."""
    workspace.db.executemany(
        "INSERT INTO labels (item, classes, votes, method) VALUES (?, ?, ?, 'imported') "
        "ON CONFLICT DO UPDATE SET classes = excluded.classes, votes = excluded.votes "
        "WHERE method = 'imported'",
        rows,
    )


def delete_imported_label(workspace: Workspace, item: str) -> None:
    workspace.db.execute("DELETE FROM labels WHERE item = ? AND method = 'imported'", (item,))


def newest_labels(workspace: Workspace, count: int) -> dict[str, str]:
    """Classes as JSON by item, oldest first."""
    query = "SELECT item, classes FROM labels ORDER BY rowid DESC LIMIT ?"
    return dict(reversed(workspace.db.execute(query, (count,)).fetchall()))


def imported_label_rows(workspace: Workspace, items: Iterable[str] | None) -> sqlite3.Cursor:
    """Item, classes and votes (JSON) as they were imported. Of two rows for an item, the later stands."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, classes, votes FROM imported_labels WHERE {wanted}
        UNION ALL SELECT item, classes, votes FROM labels WHERE method = 'imported' AND {wanted}"""
    return tuples(workspace.db, query, parameters * 2)


def imported_and_not_followed_up(workspace: Workspace) -> sqlite3.Cursor:
    """Item and classes (JSON) of the labels from elsewhere that could be sent out for what they lack."""
    query = f"""SELECT item, classes FROM labels CROSS JOIN items ON id = item
        WHERE {SENDABLE} AND (method = 'imported' OR item IN (SELECT item FROM imported_labels)
            OR EXISTS (SELECT 1 FROM assignments WHERE item = items.id AND reason = 'imported'))
        AND item NOT IN (SELECT item FROM item_states WHERE follow_up IS NOT NULL) ORDER BY items.rowid"""
    return tuples(workspace.db, query)


def count_imported_by_classes(workspace: Workspace) -> dict[str, int]:
    """The purely imported labels of current items."""
    query = """SELECT classes, count(*) FROM labels WHERE method = 'imported'
        AND item NOT IN (SELECT id FROM items WHERE superseded) GROUP BY 1"""
    return dict(tuples(workspace.db, query))


def label_standing(workspace: Workspace, item: str) -> sqlite3.Row | None:
    """Whether the item is `superseded`, `sendable` and `imported`, and its label's `method`."""
    query = f"""SELECT superseded, {SENDABLE} AS sendable, method,
            method = 'imported' OR id IN (SELECT item FROM imported_labels) AS imported
        FROM items LEFT JOIN labels ON item = id WHERE id = ?"""
    return next(workspace.db.execute(query, (item,)), None)


def sampled_labels(workspace: Workspace) -> list[sqlite3.Row]:
    """Item, its rowid and its classes (JSON or None), of the usable items that this campaign sent out."""
    return workspace.db.execute(
        f"""SELECT item, items.rowid, classes FROM item_states JOIN items ON items.id = item
        LEFT JOIN labels USING (item) WHERE state NOT IN ('bad-clip', 'held', 'unsent')
        AND method IS NOT 'imported' AND item NOT IN (SELECT item FROM imported_labels) AND NOT EXISTS (
            SELECT 1 FROM assignments
            WHERE item = items.id AND round = {NO_ROUND} AND reason IN {FIRST_ROUND!r})"""
    ).fetchall()


def count_states(workspace: Workspace) -> dict[str, int]:
    query = "SELECT state, count(*) FROM item_states WHERE state != 'unsent' GROUP BY state"
    return dict(workspace.db.execute(query).fetchall())


def count_follow_ups(workspace: Workspace) -> dict[str, int]:
    """The items whose follow-up is `due`, and those whose has been `sent`."""
    query = "SELECT follow_up, count(*) FROM item_states WHERE follow_up IS NOT NULL GROUP BY 1"
    return dict(workspace.db.execute(query).fetchall())


def due_follow_ups(workspace: Workspace, most: int) -> list[str]:
    """The newest round's come first, since its gate then judges the new question early."""
    query = """SELECT item FROM item_states WHERE follow_up = 'due'
        ORDER BY (SELECT max(round) FROM assignments WHERE item = item_states.item) DESC, item LIMIT ?"""
    return first_column(workspace, query, max(0, most))


def count_expert_problems(workspace: Workspace) -> int:
    return int(first_value(workspace, "SELECT count(*) FROM item_states WHERE detail IS NOT NULL"))


def expert_problems(workspace: Workspace, items: Iterable[str]) -> list[sqlite3.Row]:
    """Item, why an expert is needed, and the questions (JSON), for those of the items that need one."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, detail, questions FROM item_states
        WHERE detail IS NOT NULL AND {wanted} ORDER BY item"""
    return workspace.db.execute(query, parameters).fetchall()


def add_referrals(workspace: Workspace, rows: Iterable[tuple[str, str]]) -> None:
    """From rows of item and task."""
    workspace.db.executemany("INSERT OR IGNORE INTO referrals VALUES (?, ?)", rows)


def referral_rows(workspace: Workspace, items: Iterable[str] | None) -> sqlite3.Cursor:
    wanted, parameters = among("item", items)
    return tuples(workspace.db, f"SELECT item, task FROM referrals WHERE {wanted}", parameters)


def store_resolutions(
    workspace: Workspace, labels: Rows, states: Rows, scope: Collection[str] | None
) -> None:
    """Replaces the campaign's labels and states of the items in `scope` (None: all).

    `labels` has no purely imported ones. An imported label is put aside while the campaign has changed it,
    and comes back when that ends.
    """
    db, (wanted, parameters) = workspace.db, among("item", scope)
    changed = {item for item, row in states.items() if item in labels or row[1] == "bad-clip"}
    imported = f"SELECT item FROM labels WHERE method = 'imported' AND {wanted}"
    for item in changed.intersection(first_column(workspace, imported, *parameters)):
        db.execute(
            "REPLACE INTO imported_labels SELECT item, classes, votes FROM labels WHERE item = ?", [item]
        )
        db.execute("DELETE FROM labels WHERE item = ?", [item])
    # A label on an item that was never sent out is not the campaign's to withdraw.
    is_ours = f"""method != 'imported' AND {wanted} AND (item IN (SELECT item FROM item_states)
        OR EXISTS (SELECT 1 FROM assignments WHERE item = labels.item AND {ASKS_LABELS}))"""
    _replace(workspace, "labels", is_ours, parameters, labels)
    _replace(workspace, "item_states", wanted, parameters, states)
    for item in first_column(workspace, f"SELECT item FROM imported_labels WHERE {wanted}", *parameters):
        if item not in changed:
            statement = "DELETE FROM imported_labels WHERE item = ? RETURNING item, classes, votes"
            save_imported_labels(workspace, tuples(db, statement, [item]).fetchall())


def _replace(workspace: Workspace, table: str, condition: str, parameters: list[str], wanted: Rows) -> None:
    """Makes the rows that meet `condition` into `wanted`, which it uses up. Equal rows are not touched."""
    outdated = []
    for row in tuples(workspace.db, f"SELECT * FROM {table} WHERE {condition}", parameters):
        if wanted.get(row[0]) == row:
            del wanted[row[0]]
        else:
            outdated.append(row[:1])
    workspace.db.executemany(f"DELETE FROM {table} WHERE item = ?", outdated)
    replace_rows(workspace, table, sorted(wanted.values()))  # Rows go in quicker in the order of their key.
