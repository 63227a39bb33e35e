"""What annotators and experts said of transcripts, and the transcripts that most need a listener."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from toxcurate.workspace.queries.assignments import IS_LATEST, OPEN, SENDABLE, VOTES, made_for
from toxcurate.workspace.queries.corrections import WORST_FIRST
from toxcurate.workspace.queries.judgments import IS_COUNTED
from toxcurate.workspace.queries.rows import among, first_column, tuples
from toxcurate.workspace.store import Workspace

# The answers that bear on a transcript. Hidden checks and qualification test the person instead.
_HEARD = (*VOTES, "transcript", "adjudication", "gold-setting")


def typed_on(workspace: Workspace, items: Iterable[str] | None) -> dict[str, tuple[str, str]]:
    """For those of the current items (None: all) on which any answer ever had a transcript: the text that
    answers cannot take back, and when that was written. It is the machine's where nobody wrote one."""
    wanted, parameters = among("item", items)
    tables = "judgments CROSS JOIN assignments" if items is None else "assignments CROSS JOIN judgments"
    query = f"""SELECT item.id, coalesce(own.text, raw_text), coalesce(own.created_at, '')
        FROM current_items AS item LEFT JOIN corrections AS own ON own.id = (
            SELECT max(id) FROM standing_corrections AS fix WHERE fix.item = item.id
                AND id NOT IN (SELECT correction FROM accepted_corrections WHERE NOT is_final)
        ) WHERE item.id IN (
            SELECT item FROM {tables} ON assignment = assignments.id WHERE text IS NOT NULL AND {wanted})"""
    return {row[0]: row[1:] for row in tuples(workspace.db, query, parameters)}


def transcript_pages(workspace: Workspace, items: Iterable[str]) -> sqlite3.Cursor:
    """The pages, open or done, that show these items' transcripts, in the order in which they were done."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, annotator, reason, iif(open.id IS NULL, outcome, 'open') AS outcome,
            judgments.text, studio_tasks.text AS shown, submitted_at, created_at AS assigned_at
        FROM assignments
        LEFT JOIN (SELECT id FROM open_assignments) AS open ON open.id = assignments.id
        LEFT JOIN judgments ON {IS_LATEST}
        LEFT JOIN studio_tasks ON studio_tasks.assignment = assignments.id
        WHERE {wanted} AND {made_for(_HEARD)} AND {IS_COUNTED} AND (open.id OR outcome != 'withdrawn')
        ORDER BY submitted_at, judgments.id"""
    return workspace.db.execute(query, parameters)


def waiting_transcripts(workspace: Workspace, items: Iterable[str] | None) -> dict[str, str]:
    wanted, parameters = among("item", items)
    return dict(
        tuples(workspace.db, f"SELECT item, text FROM waiting_transcripts WHERE {wanted}", parameters)
    )


def add_waiting_transcript(workspace: Workspace, item: str, text: str, roman: str) -> None:
    workspace.db.execute("INSERT INTO waiting_transcripts VALUES (?, ?, ?)", (item, text, roman))


def drop_waiting_transcripts(workspace: Workspace, items: Iterable[str]) -> None:
    workspace.db.executemany("DELETE FROM waiting_transcripts WHERE item = ?", zip(items))


def accept_newest_correction(workspace: Workspace) -> None:
    """Marks it as an annotator's or an expert's, as against the curator's own."""
    workspace.db.execute("INSERT INTO accepted_corrections (correction) SELECT max(id) FROM corrections")


def listeners_of(workspace: Workspace, items: Iterable[str]) -> dict[str, set[str]]:
    """By item, those who have answered or declined a page that asks for the transcript alone."""
    wanted, parameters = among("item", items)
    query = f"""SELECT item, annotator FROM latest_judgments
        WHERE reason = 'transcript' AND outcome != 'withdrawn' AND {wanted}"""
    listeners = defaultdict(set)
    for item, annotator in tuples(workspace.db, query, parameters):
        listeners[item].add(annotator)
    return listeners


def worst_transcripts(workspace: Workspace) -> list[str]:
    """The transcripts that nobody has vouched for or is working on: the flagged, then the least sure."""
    query = f"""SELECT id FROM current_items AS items
        WHERE NOT corrected AND (start IS NOT NULL OR coalesce(audio, video) IS NOT NULL) AND {SENDABLE}
        AND id NOT IN (SELECT item FROM gold UNION ALL SELECT item FROM waiting_transcripts UNION ALL
            SELECT item FROM {OPEN} UNION ALL
            SELECT item FROM latest_judgments WHERE {made_for(["transcript", "adjudication"])}
                AND outcome IN ('answered', 'bad-clip') AND {IS_COUNTED})
        ORDER BY {WORST_FIRST}"""
    return first_column(workspace, query)
