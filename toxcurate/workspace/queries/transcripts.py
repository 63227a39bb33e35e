"""What annotators and experts said of transcripts, and the transcripts that most need a listener."""

import sqlite3
from collections.abc import Iterable

from toxcurate.workspace.queries.assignments import OPEN, SENDABLE, VOTES, made_for
from toxcurate.workspace.queries.corrections import WORST_FIRST
from toxcurate.workspace.queries.judgments import IS_COUNTED
from toxcurate.workspace.queries.rows import among, first_column, tuples
from toxcurate.workspace.store import Workspace

# The answers that bear on a transcript. Hidden checks and qualification test the person instead.
_HEARD = (*VOTES, "transcript", "adjudication", "gold-setting")


def typed_on(workspace: Workspace, items: Iterable[str] | None) -> dict[str, tuple[str, str, str]]:
    """For those of the current items (None: all) on which any answer ever had a transcript: the item's text,
    its text but for annotators' and experts' corrections, and when the curator wrote that."""
    wanted, parameters = among("item", items)
    tables = "judgments CROSS JOIN assignments" if items is None else "assignments CROSS JOIN judgments"
    query = f"""SELECT item.id, item.text, coalesce(own.text, raw_text), coalesce(own.created_at, '')
        FROM current_items AS item LEFT JOIN corrections AS own ON own.id = (
            SELECT max(id) FROM standing_corrections AS fix
            WHERE fix.item = item.id AND id NOT IN (SELECT correction FROM accepted_corrections)
        ) WHERE item.id IN (
            SELECT item FROM {tables} ON assignment = assignments.id WHERE text IS NOT NULL AND {wanted})"""
    return {row[0]: row[1:] for row in tuples(workspace.db, query, parameters)}


def hearing_rows(workspace: Workspace, items: Iterable[str]) -> sqlite3.Cursor:
    """Item, and the fields of `annotate.transcripts.Hearing`, of each answer that stands, oldest first."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, annotator, reason, text,
            (SELECT text FROM studio_tasks WHERE assignment = latest.assignment), submitted_at,
            (SELECT created_at FROM assignments WHERE id = latest.assignment)
        FROM latest_judgments AS latest
        WHERE {wanted} AND outcome = 'answered' AND {made_for(_HEARD)} AND {IS_COUNTED}
        ORDER BY submitted_at, id"""
    return tuples(workspace.db, query, parameters)


def accept_newest_correction(workspace: Workspace) -> None:
    """Marks it as an annotator's or an expert's, as against the curator's own."""
    workspace.db.execute("INSERT INTO accepted_corrections SELECT max(id) FROM corrections")


def listener_rows(workspace: Workspace, items: Iterable[str]) -> sqlite3.Cursor:
    """Item, annotator and outcome ("open" without one) of those who were asked for the transcript alone."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, annotator, outcome FROM latest_judgments
            WHERE reason = 'transcript' AND outcome != 'withdrawn' AND {wanted}
        UNION ALL SELECT item, annotator, 'open' FROM assignments
            WHERE reason = 'transcript' AND {wanted} AND id IN (SELECT id FROM open_assignments)"""
    return tuples(workspace.db, query, parameters * 2)


def worst_transcripts(workspace: Workspace) -> list[str]:
    """The transcripts that nobody has vouched for or is working on: the flagged, then the least sure."""
    query = f"""SELECT id FROM current_items AS items
        WHERE NOT corrected AND (start IS NOT NULL OR coalesce(audio, video) IS NOT NULL) AND {SENDABLE}
        AND id NOT IN (SELECT item FROM gold UNION ALL SELECT item FROM {OPEN} UNION ALL
            SELECT item FROM latest_judgments WHERE {made_for(["transcript", "adjudication"])}
                AND outcome IN ('answered', 'bad-clip') AND {IS_COUNTED})
        ORDER BY {WORST_FIRST}"""
    return first_column(workspace, query)
