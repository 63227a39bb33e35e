"""The counts that `status`, the report and a backup give."""

import json
from typing import Literal

from toxcurate.workspace.queries.assignments import ASKS_LABELS
from toxcurate.workspace.queries.rows import first_value, tuples
from toxcurate.workspace.store import SOURCES_FOLDER, Workspace


def item_groups(workspace: Workspace) -> list[tuple[list[str], int, int]]:
    """Each set of flags, how many current items have it, and how many of those have a clip."""
    query = "SELECT flags, count(*), count(coalesce(video, audio)) FROM items WHERE NOT superseded GROUP BY 1"
    return [(json.loads(flags), items, clips) for flags, items, clips in tuples(workspace.db, query)]


def count_rows(workspace: Workspace, table: Literal["judgments", "corrections"]) -> int:
    return int(first_value(workspace, f"SELECT count(*) FROM {table}"))


def count_labels(workspace: Workspace) -> int:
    """Of current items. Subtracting the few others is quicker than looking up each label's item."""
    query = """SELECT (SELECT count(*) FROM labels)
        - (SELECT count(*) FROM items CROSS JOIN labels ON item = id WHERE superseded)"""
    return int(first_value(workspace, query))


def count_labels_by(workspace: Workspace, column: Literal["classes", "method"]) -> dict[str, int]:
    """The labels of current items, by their stored classes or by their method."""
    query = f"SELECT {column}, count(*) FROM labels JOIN items ON id = item WHERE NOT superseded GROUP BY 1"
    return dict(tuples(workspace.db, query))


def stored_label(workspace: Workspace, item_id: str) -> tuple[str, str] | None:
    """Its stored classes, and its method."""
    rows = tuples(workspace.db, "SELECT classes, method FROM labels WHERE item = ?", (item_id,))
    return next(rows, None)


def split_sizes(workspace: Workspace) -> dict[str, int]:
    """Those of the latest export."""
    return dict(tuples(workspace.db, "SELECT split, count(*) FROM splits WHERE origin = 'ours' GROUP BY 1"))


def answers_by_day(workspace: Workspace) -> dict[str, int]:
    """The standing answers of annotators, by ISO date (UTC)."""
    query = """SELECT date(submitted_at) AS day, count(*) FROM latest_judgments
        WHERE outcome = 'answered' AND reason != 'imported' AND day IS NOT NULL
        GROUP BY 1"""
    return dict(tuples(workspace.db, query))


def has_scraped_media(workspace: Workspace) -> bool:
    return bool(first_value(workspace, "SELECT 1 FROM sources WHERE media LIKE ?", f"{SOURCES_FOLDER}/%"))


def failures(workspace: Workspace, most: int) -> list[tuple[str, str | None, str, str | None, str | None]]:
    """Source, title, stage, reason and detail."""
    query = """
        SELECT id, title, 'scrape', reason, detail FROM sources WHERE state IN ('failed', 'unavailable')
        UNION ALL
        SELECT id, title, stage, stage_runs.reason, stage_runs.detail
        FROM stage_runs CROSS JOIN sources ON id = source WHERE status = 'failed'
        LIMIT ?"""
    return tuples(workspace.db, query, (most,)).fetchall()


def sources_without_items(workspace: Workspace) -> list[tuple[str, str, str | None, str, str | None]]:
    """Id, state, reason, stored flags, and the stage that failed on it with the reason, if one has."""
    query = """SELECT id, state, reason, flags,
            (SELECT stage || ' failed' || coalesce(': ' || stage_runs.reason, '') FROM stage_runs
                WHERE source = sources.id AND status = 'failed')
        FROM sources WHERE NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id AND NOT superseded)"""
    return tuples(workspace.db, query).fetchall()


def unlabelled_item_groups(workspace: Workspace) -> list[tuple[bool, str, str | None, str | None, int]]:
    """Whether they were sent out, their stored flags, their state and its detail, and their number."""
    query = f"""
        SELECT EXISTS (SELECT 1 FROM assignments WHERE item = items.id AND {ASKS_LABELS})
            OR id IN (SELECT item FROM gold), flags, state, detail, count(*)
        FROM items LEFT JOIN item_states ON item = id
        WHERE NOT superseded AND id NOT IN (SELECT item FROM labels) GROUP BY 1, 2, 3, 4"""
    return tuples(workspace.db, query).fetchall()
