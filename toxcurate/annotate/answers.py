"""Reading the answers that stand, in the recipe's present terms."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from sys import intern

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import FIRST_ROUND
from toxcurate.workspace.queries.judgments import answer_rows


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
    is_vote: bool  # on the item's label; gold, repeats and experts' rulings are not


def class_reader(recipe: Recipe) -> Callable[[str], dict[str, str]]:
    """Decodes a stored answer or label. A renamed class is found by its alias; an unknown one raises."""
    spellings = {task.name: task.spellings() for task in recipe.tasks}

    @cache
    def read(stored: str) -> dict[str, str]:
        classes: dict[str, str] = json.loads(stored)
        for task in spellings.keys() & classes.keys():
            if (name := spellings[task].get(spelling_key(classes[task]))) is None:
                raise CurateError(
                    f"Stored answers or labels give {task} the class {classes[task]!r}, which curate.toml "
                    "no longer has. Put it back, or list it among the aliases of the class that replaces it."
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
    for row in answer_rows(workspace, reasons, items, discarded=discarded):
        judgment, item, name, number, reason, outcome, stored, *rest = row
        # An invalid answer is stored as it came, with its problem, and may name a class that never was.
        classes = read(stored if outcome == "answered" else "{}")
        yield Answer(judgment, item, intern(name), number, intern(reason), intern(outcome), classes, *rest)


def first_round_judgments(workspace: Workspace) -> dict[str, list[Answer]]:
    """The votes behind each item's label, one an annotator. Gold, repeats and experts are not among them."""
    votes: dict[str, list[Answer]] = {}
    for answer in standing_answers(workspace, FIRST_ROUND):
        if answer.is_vote:
            votes.setdefault(answer.item, []).append(answer)
    return votes


def proposals(answers: Iterable[Answer]) -> list[list[Answer]]:
    """The different transcripts proposed, most backed first. Case and punctuation make no difference."""
    groups: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        if answer.text and answer.text.strip():
            groups[normalize(answer.text)].append(answer)
    return sorted(groups.values(), key=len, reverse=True)
