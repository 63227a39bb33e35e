"""Annotators' answers. They are append-only: the view `latest_judgments` says which one stands."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain
from typing import Any

from toxcurate.workspace.queries.assignments import IS_LATEST, OPEN, VOTES, in_rounds, made_for
from toxcurate.workspace.queries.rows import among, first_value, tuples
from toxcurate.workspace.store import Workspace

IS_COUNTED = "annotator NOT IN (SELECT name FROM annotators WHERE state = 'discarded')"
_IS_VOTE = f"outcome = 'answered' AND {made_for(VOTES)}"
_VERDICT = "outcome, answers, text, rationale, problem"


def add_judgments(workspace: Workspace, rows: Iterable[Sequence[object]]) -> None:
    """From rows of assignment, the five fields of a verdict, seconds, guideline version and time."""
    workspace.db.executemany(
        f"INSERT INTO judgments (assignment, {_VERDICT}, seconds, guideline_version, submitted_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        rows,
    )


def has_judgments_or_gold(workspace: Workspace) -> bool:
    return bool(first_value(workspace, "SELECT 1 FROM judgments UNION ALL SELECT 1 FROM gold"))


def latest_verdicts(workspace: Workspace, items: Iterable[str], annotator: str) -> list[sqlite3.Row]:
    """Assignment, time and the five fields of the verdict, for each answer of someone's to these items."""
    wanted, parameters = among("item", items)
    query = (
        f"SELECT assignment, submitted_at, {_VERDICT} FROM latest_judgments WHERE {wanted} AND annotator = ?"
    )
    return workspace.db.execute(query, (*parameters, annotator)).fetchall()


def answer_rows(
    workspace: Workspace, reasons: Sequence[str], items: Iterable[str] | None, *, discarded: bool
) -> sqlite3.Cursor:
    """The fields of `annotate.answers.Judgment` for each judgment that stands, oldest assignment first."""
    wanted, parameters = among("item", items)
    query = f"""SELECT id, item, annotator, round, reason, outcome, answers, text, rationale, seconds,
            submitted_at, guideline_version, (SELECT questions FROM assignments WHERE id = assignment)
        FROM latest_judgments
        WHERE outcome != 'withdrawn' AND {made_for(reasons)} AND {wanted}
            AND {"true" if discarded else IS_COUNTED}
        ORDER BY assignment"""
    return tuples(workspace.db, query, parameters)


def page_rows(workspace: Workspace, items: Iterable[str] | None) -> Iterator[tuple[Any, ...]]:
    """Item, annotator, reason, outcome, questions and answers (JSON) of the pages that bear on labels.

    Those with a judgment come first, oldest assignment first. Then come annotators' open ones.
    """
    wanted, parameters = among("item", items)
    judged = f"""SELECT item, annotator, reason, outcome, questions, answers FROM assignments
        CROSS JOIN judgments ON {IS_LATEST}
        WHERE outcome != 'withdrawn' AND {made_for((*VOTES, "adjudication"))} AND {wanted} AND {IS_COUNTED}
        ORDER BY assignments.id"""
    unanswered = f"""SELECT item, annotator, reason, 'open', questions, '{{}}' FROM {OPEN}
        WHERE {made_for(VOTES)} AND {wanted}"""
    return chain(tuples(workspace.db, judged, parameters), tuples(workspace.db, unanswered, parameters))


def vote_rows(workspace: Workspace) -> sqlite3.Cursor:
    """Item, annotator, answers (JSON) and round of each vote on a label, oldest assignment first."""
    query = f"""SELECT item, annotator, answers, round FROM latest_judgments
        WHERE {IS_COUNTED} AND {_IS_VOTE} ORDER BY assignment"""
    return tuples(workspace.db, query)


def independent_vote_rows(workspace: Workspace, rounds: Iterable[int] | None) -> sqlite3.Cursor:
    """Item, annotator, answers (JSON) and round of each vote that agreement rests on.

    A failed gate shows the curator what was disputed, and annotators then hear of it. So in such a round an
    answer counts as it stood at the failure, although a later change still reaches the label.
    """
    query = f"""SELECT item, annotator, answers, round
        FROM (SELECT id AS latest, assignment AS asked, item, annotator, round, reason FROM latest_judgments)
        LEFT JOIN rounds ON number = round
        CROSS JOIN judgments ON id = iif(frozen_at IS NULL, latest, coalesce(
            (SELECT max(id) FROM judgments WHERE assignment = asked AND id <= frozen_at), latest))
        WHERE {IS_COUNTED} AND {_IS_VOTE} AND {"true" if rounds is None else in_rounds(rounds)}
            AND item NOT IN (SELECT item FROM gold) AND item NOT IN (SELECT item FROM short_panels)
        ORDER BY asked"""
    return tuples(workspace.db, query)


def timing_rows(workspace: Workspace, first_day: date | None, last_day: date | None) -> sqlite3.Cursor:
    """Annotator, item, reason, outcome and the seconds taken, of each page that was done on these days (UTC).

    A page counts on the day of its first answer, so that a later change does not count it in a second period.
    """
    query = """SELECT annotator, item, reason, outcome, seconds FROM latest_judgments AS latest
        WHERE outcome != 'withdrawn'"""
    if not (first_day or last_day):
        return tuples(workspace.db, query)
    day = "(SELECT date(min(submitted_at)) FROM judgments WHERE assignment = latest.assignment)"
    days = [str(first_day or date.min), str(last_day or date.max)]
    return tuples(workspace.db, f"{query} AND {day} BETWEEN ? AND ?", days)


def clip_seconds(workspace: Workspace) -> dict[str, float]:
    return dict(tuples(workspace.db, "SELECT id, end - start FROM items WHERE end > start"))
