"""Reading the answers that stand, in the recipe's present terms."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from sys import intern

from toxcurate.annotate.rounds.assignments import FIRST_ROUND, made_for
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rows import among, tuples

_COLUMNS = (
    "judgments.id, item, annotator, round, reason, outcome, answers, text, rationale, seconds, submitted_at, "
    "coalesce(judgments.guideline_version, assignments.guideline_version)"
)
LATEST = "(SELECT max(id) FROM judgments WHERE assignment = assignments.id)"
COUNTED = "annotator NOT IN (SELECT name FROM annotators WHERE state = 'discarded')"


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
    workspace: Workspace,
    reasons: Sequence[str],
    items: Iterable[str] | None = None,
    *,
    discarded: bool = False,
) -> Iterator[Answer]:
    """The latest judgment of each assignment made for one of `reasons`, oldest assignment first."""
    read = class_reader(workspace.recipe)
    wanted, parameters = among("item", items)
    rows = tuples(
        workspace.db,
        f"SELECT {_COLUMNS} FROM assignments CROSS JOIN judgments ON judgments.id = {LATEST} "
        f"WHERE {made_for(reasons)} AND outcome != 'withdrawn' AND {'true' if discarded else COUNTED} "
        f"AND {wanted} ORDER BY assignments.id",
        parameters,
    )
    for judgment, item, name, number, reason, outcome, stored, text, why, seconds, time, version in rows:
        name, reason, outcome = intern(name), intern(reason), intern(outcome)
        yield Answer(
            judgment, item, name, number, reason, outcome, read(stored), text, why, seconds, time, version
        )


def first_round_judgments(workspace: Workspace) -> dict[str, list[Answer]]:
    """The votes behind each item's label, one an annotator. Gold, repeats and experts are not among them."""
    votes: dict[str, dict[str, Answer]] = {}
    for answer in standing_answers(workspace, FIRST_ROUND):
        if answer.outcome == "answered":
            votes.setdefault(answer.item, {}).setdefault(answer.annotator, answer)
    return {item: list(by_person.values()) for item, by_person in votes.items()}
