"""A workspace's votes as arrays, since a large campaign has millions."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from toxcurate.annotate.answers import Classes, class_reader, join_votes
from toxcurate.annotate.statistics.ratings import Indices, Numbering, Ratings, class_indices
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.judgments import independent_vote_rows, vote_rows

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Votes:
    """`rows` has a row per item and voter, oldest first: indices of the three lists, and the round."""

    items: Sequence[str]
    annotators: Sequence[str]
    answers: Sequence[Classes]  # the distinct ones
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
        index = class_indices(task.class_names)
        labels = np.array([index[answer.get(task.name)] for answer in self.answers], np.int64)
        item, annotator, answer, _ = self.rows.T
        items, annotators = (self.items, item), (self.annotators, annotator)
        ratings = Ratings.from_indices(task.name, task.class_names, items, annotators, labels[answer])
        return replace(ratings, ordinal=task.ordinal)


def standing_votes(workspace: Workspace) -> Votes:
    """The votes behind the labels."""
    return _read(workspace, vote_rows(workspace))


def independent_votes(workspace: Workspace, rounds: Iterable[int] | None = None) -> Votes:
    """The votes that agreement rests on: of full panels, and as they stood before a failed gate."""
    return _read(workspace, independent_vote_rows(workspace, rounds))


def _read(workspace: Workspace, cursor: sqlite3.Cursor) -> Votes:
    items, annotators, answers = Numbering(), Numbering(), Numbering()
    parts = [np.empty((0, 4), np.int64)]
    while fetched := cursor.fetchmany(_ROWS_AT_ONCE):
        numbered = [(items[item], annotators[name], answers[given], n) for item, name, given, n in fetched]
        parts.append(np.array(numbered, np.int64))
    classes = list(map(class_reader(workspace.recipe), answers))
    rows = _joined(workspace.recipe, np.concatenate(parts), len(annotators), classes)
    return Votes(list(items), list(annotators), classes, rows)


def _joined(recipe: Recipe, rows: Indices, people: int, answers: list[Classes]) -> Indices:
    """Folds each follow-up into the same person's first row on the item. `answers` gains what that makes."""
    _, firsts, voter = np.unique(rows[:, 0] * people + rows[:, 1], return_index=True, return_inverse=True)
    first_rows = firsts[voter]
    is_first = first_rows == np.arange(len(rows))

    @cache
    def joined(earlier: int, later: int) -> int:
        answers.append(join_votes(recipe, answers[earlier], answers[later]))
        return len(answers) - 1

    for first, later in zip(first_rows[~is_first].tolist(), rows[~is_first, 2].tolist(), strict=True):
        rows[first, 2] = joined(int(rows[first, 2]), later)
    return np.compress(is_first, rows, axis=0)
