"""Reading the answers that stand, in the recipe's present terms."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from sys import intern

from toxcurate.annotate.questions import questions_of
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import VOTES
from toxcurate.workspace.queries.judgments import answer_rows

Classes = dict[str, str]  # a class per task and a value per feature; often shared, so never change one
QuestionNames = tuple[str, ...] | None  # the tasks and features of an assignment; None is the whole form


@dataclass(slots=True)
class Judgment:
    """The judgment that stands for one assignment."""

    judgment: int
    item: str
    annotator: str
    round: int
    reason: str
    outcome: str  # answered, bad-clip, skipped or invalid
    classes: Classes
    text: str | None
    rationale: str | None
    seconds: float | None
    submitted_at: str
    guideline_version: int
    questions: QuestionNames

    @property
    def is_vote(self) -> bool:
        """On the item's label. Gold, repeats and experts' rulings are not."""
        return self.outcome == "answered" and self.reason in VOTES


def class_reader(recipe: Recipe) -> Callable[[str], Classes]:
    """Decodes a stored answer or label, finding what was renamed by its alias. An unknown class raises.

    A task that the recipe no longer has, or that no longer applies, is left out.
    """
    names, questions = recipe.present_names, questions_of(recipe)

    @cache
    def read(stored: str) -> Classes:
        given = {names[name]: value for name, value in json.loads(stored).items() if name in names}
        return recipe.with_derived(
            {name: questions[name].from_stored(value) for name, value in given.items()}
        )

    return read


def question_reader(recipe: Recipe) -> Callable[[str | None], QuestionNames]:
    """Decodes an assignment's questions into the names that they have now."""
    names = recipe.present_names

    @cache
    def read(stored: str | None) -> QuestionNames:
        return None if stored is None else tuple(names[name] for name in json.loads(stored) if name in names)

    return read


def join_votes(recipe: Recipe, earlier: Classes, later: Classes) -> Classes:
    """Adds someone's later answer on an item to their first, which counts where both have a task."""
    return recipe.with_derived(later | earlier)


def standing_answers(
    workspace: Workspace,
    reasons: Sequence[str],
    items: Iterable[str] | None = None,
    *,
    discarded: bool = False,
) -> Iterator[Judgment]:
    """The latest judgment of each assignment made for one of `reasons`, oldest assignment first."""
    read, read_questions = class_reader(workspace.recipe), question_reader(workspace.recipe)
    for row in answer_rows(workspace, reasons, items, discarded=discarded):
        judgment, item, name, number, reason, outcome, stored, text, why, seconds, time, version, asked = row
        # An invalid answer is stored as it came, with its problem, and may name a class that never was.
        classes = read(stored if outcome == "answered" else "{}")
        verdict = intern(outcome), classes, text, why
        yield Judgment(
            judgment,
            item,
            intern(name),
            number,
            intern(reason),
            *verdict,
            seconds,
            time,
            version,
            read_questions(asked),
        )
