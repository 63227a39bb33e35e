"""Reading the answers that stand, in the recipe's present terms."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from toxcurate.annotate.assignments import FIRST_ROUND
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task, spelling_key
from toxcurate.workspace import Workspace

_COLUMNS = (
    "judgments.id, item, annotator, round, reason, outcome, answers, text, rationale, seconds, submitted_at, "
    "coalesce(judgments.guideline_version, assignments.guideline_version)"
)
_LATEST = "(SELECT max(id) FROM judgments WHERE assignment = assignments.id)"
_COUNTED = "annotator NOT IN (SELECT name FROM annotators WHERE state = 'discarded')"


@dataclass(slots=True)
class Answer:
    """The judgment that stands for one assignment."""

    judgment: int
    item: str
    annotator: str
    round: int
    reason: str
    outcome: str  # answered, bad-clip, skipped or invalid
    classes: dict[str, str]  # a class per task and a value per feature; shared, so never change it
    text: str | None
    rationale: str | None
    seconds: float | None
    submitted_at: str
    guideline_version: int


def class_reader(recipe: Recipe) -> Callable[[str], dict[str, str]]:
    """Decodes stored answers. A class that was renamed since is found through its aliases."""
    spellings = {task.name: task.spellings() for task in recipe.tasks}

    @cache
    def read(stored: str) -> dict[str, str]:
        classes: dict[str, str] = json.loads(stored)
        for task in spellings.keys() & classes.keys():
            if (name := spellings[task].get(spelling_key(classes[task]))) is None:
                raise CurateError(
                    f"Stored answers give {task} the class {classes[task]!r}, which curate.toml no longer "
                    "has. Put it back, or list it among the aliases of the class that replaces it."
                )
            classes[task] = name
        return classes

    return read


def standing_answers(
    workspace: Workspace, reasons: Sequence[str], *, discarded: bool = False
) -> list[Answer]:
    """The latest judgment of each assignment made for one of `reasons`, oldest assignment first."""
    return _read(workspace, reasons, _LATEST, "1" if discarded else _COUNTED)


def first_round_judgments(workspace: Workspace) -> dict[str, list[Answer]]:
    """The votes behind each item's label, one an annotator. Gold, repeats and experts are not among them."""
    votes: dict[str, dict[str, Answer]] = {}
    for answer in standing_answers(workspace, FIRST_ROUND):
        if answer.outcome == "answered":
            votes.setdefault(answer.item, {}).setdefault(answer.annotator, answer)
    return {item: list(by_person.values()) for item, by_person in votes.items()}


def independent_answers(workspace: Workspace, rounds: Iterable[int] | None = None) -> list[Answer]:
    """The answers that agreement rests on.

    A failed gate shows the curator what was disputed, and annotators then hear of it. So in such a round an
    answer counts as it stood at the failure, although a later change still reaches the label.
    """
    frozen = "(SELECT frozen_at FROM rounds WHERE number = round)"
    standing = (
        f"coalesce((SELECT max(id) FROM judgments WHERE assignment = assignments.id AND id <= {frozen}), "
        f"{_LATEST})"
    )
    condition = (
        f"{_COUNTED} AND outcome = 'answered' AND item NOT IN (SELECT item FROM gold) "
        "AND item NOT IN (SELECT item FROM short_panels)"
    )
    if rounds is not None:
        condition += f" AND round IN ({', '.join(str(int(number)) for number in rounds)})"
    return _read(workspace, FIRST_ROUND, standing, condition)


def _read(workspace: Workspace, reasons: Sequence[str], standing: str, condition: str) -> list[Answer]:
    read = class_reader(workspace.recipe)
    rows: Iterable[sqlite3.Row] = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM assignments JOIN judgments ON judgments.id = {standing} "
        f"WHERE reason IN ({', '.join('?' * len(reasons))}) AND outcome != 'withdrawn' AND {condition} "
        "ORDER BY assignments.id",
        reasons,
    )
    return [
        Answer(judgment, item, annotator, number, reason, outcome, read(stored), *rest)
        for judgment, item, annotator, number, reason, outcome, stored, *rest in rows
    ]


def ratings_of(task: Task, answers: Iterable[Answer]) -> Ratings:
    rows = ((answer.item, answer.annotator, answer.classes.get(task.name)) for answer in answers)
    return Ratings.collect(task.name, task.class_names, rows, ordinal=task.ordinal)


def task_ratings(workspace: Workspace, rounds: Iterable[int] | None = None) -> list[Ratings]:
    """Each task's independent first-round ratings."""
    answers = independent_answers(workspace, rounds)
    return [ratings_of(task, answers) for task in workspace.recipe.tasks]
