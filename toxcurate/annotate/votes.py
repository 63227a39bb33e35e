"""A workspace's votes as arrays, since a large campaign has millions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from toxcurate.annotate.answers import COUNTED, LATEST, class_reader
from toxcurate.annotate.rounds.assignments import FIRST_ROUND, in_rounds, made_for
from toxcurate.annotate.statistics.ratings import Indices, Numbering, Ratings
from toxcurate.schemas.tasks import Task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rows import tuples

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Votes:
    """`rows` has a row per vote, oldest assignment first: indices of the three lists, and the round."""

    items: Sequence[str]
    annotators: Sequence[str]
    answers: Sequence[dict[str, str]]  # the distinct ones
    rows: Indices

    @property
    def rounds(self) -> Indices:
        return self.rows[:, 3]

    def where(self, kept: NDArray[np.bool_] | Indices) -> "Votes":
        return replace(self, rows=self.rows[kept])

    def by_round(self) -> dict[int, "Votes"]:
        order = np.argsort(self.rounds, kind="stable")
        numbers, starts = np.unique(self.rounds[order], return_index=True)
        return dict(zip(numbers.tolist(), map(self.where, np.split(order, starts[1:])), strict=False))

    def ratings(self, task: Task) -> Ratings:
        index = {name: place for place, name in enumerate(task.class_names)}
        labels = np.array([index.get(answer.get(task.name, ""), -1) for answer in self.answers], np.int64)
        item, annotator, answer, _ = self.rows.T
        return Ratings.from_indices(
            task.name,
            task.class_names,
            (self.items, item),
            (self.annotators, annotator),
            labels[answer],
            ordinal=task.ordinal,
        )


def standing_votes(workspace: Workspace) -> Votes:
    """Those of `answers.first_round_judgments`."""
    votes = _read(workspace, LATEST, "true")
    pairs = votes.rows[:, 0] * len(votes.annotators) + votes.rows[:, 1]
    return votes.where(np.sort(np.unique(pairs, return_index=True)[1]))


def independent_votes(workspace: Workspace, rounds: Iterable[int] | None = None) -> Votes:
    """The votes that agreement rests on.

    A failed gate shows the curator what was disputed, and annotators then hear of it. So in such a round an
    answer counts as it stood at the failure, although a later change still reaches the label.
    """
    frozen = "(SELECT frozen_at FROM rounds WHERE number = round)"
    at_failure = f"(SELECT max(id) FROM judgments WHERE assignment = assignments.id AND id <= {frozen})"
    has_failed = "round IN (SELECT number FROM rounds WHERE frozen_at)"
    standing = f"coalesce(iif({has_failed}, {at_failure}, NULL), {LATEST})"
    condition = "item NOT IN (SELECT item FROM gold) AND item NOT IN (SELECT item FROM short_panels)"
    return _read(workspace, standing, condition if rounds is None else f"{condition} AND {in_rounds(rounds)}")


def _read(workspace: Workspace, standing: str, condition: str) -> Votes:
    cursor = tuples(
        workspace.db,
        f"SELECT item, annotator, answers, round FROM assignments CROSS JOIN judgments "
        f"ON judgments.id = {standing} WHERE {made_for(FIRST_ROUND)} AND outcome = 'answered' AND {COUNTED} "
        f"AND {condition} ORDER BY assignments.id",
    )
    items, annotators, answers = Numbering(), Numbering(), Numbering()
    parts = [np.empty((0, 4), np.int64)]
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        numbered = [(items[item], annotators[name], answers[given], n) for item, name, given, n in rows]
        parts.append(np.array(numbered, np.int64))
    classes = list(map(class_reader(workspace.recipe), answers))
    return Votes(list(items), list(annotators), classes, np.concatenate(parts))
