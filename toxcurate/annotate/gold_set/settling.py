"""The gold set: items whose classes, and the reasons for them, experts have settled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from toxcurate.annotate.answers import Classes, Judgment, class_reader, standing_answers
from toxcurate.annotate.questions import compared_questions, questions_of
from toxcurate.annotate.questions.base import Ask
from toxcurate.annotate.rounds.assignments import Assignment
from toxcurate.annotate.settling import is_unanimous
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import NO_ROUND, open_work
from toxcurate.workspace.queries.gold import gold_rows, save_gold

_LOOKS = 2  # an expert answers blind, and once more with the others' answers and reasons in view
_SECOND_LOOK_NOTE = "The experts differ. Discuss this item, then answer again."


@dataclass(slots=True)
class GoldItem:
    item: str
    classes: Classes | None  # None until it is settled; it may lack a task
    rationale: str
    origin: str
    phase: int | None
    sendable: bool
    state: str = "labelled"  # or open, needs-expert (the curator must settle it), bad-clip, held
    opinions: Sequence[Judgment] = ()  # each expert's latest
    to_ask: Sequence[str] = ()


def gold_items(workspace: Workspace) -> list[GoldItem]:
    read = class_reader(workspace.recipe)
    return [
        GoldItem(item, read(stored) if stored else None, rationale, origin, phase, bool(free))
        for item, stored, rationale, origin, phase, free in gold_rows(workspace)
    ]


def usable_gold(workspace: Workspace) -> dict[str, GoldItem]:
    """The settled gold items that can be handed out and scored against."""
    return {gold.item: gold for gold in gold_items(workspace) if gold.classes and gold.sendable}


def settle_gold(workspace: Workspace) -> list[GoldItem]:
    """Stores the classes of the gold items on which all experts agree, and says where the others stand."""
    items, experts = gold_items(workspace), active(workspace, "expert")
    if not any(gold.origin == "experts" for gold in items):
        return items
    answers: dict[str, list[Judgment]] = defaultdict(list)
    for answer in standing_answers(workspace, ["gold-setting"]):
        answers[answer.item].append(answer)
    waiting: dict[str, set[str]] = defaultdict(set)
    for _, item, expert, *_ in open_work(workspace, ["gold-setting"]):
        waiting[item].add(expert)
    for gold in items:
        if gold.origin == "experts":
            before = gold.classes, gold.rationale
            _settle(workspace.recipe, gold, answers[gold.item], waiting[gold.item], experts)
            if (gold.classes, gold.rationale) != before:
                save_gold(workspace, gold.item, gold.classes, gold.rationale, gold.origin)
    return items


def _settle(
    recipe: Recipe, gold: GoldItem, answers: list[Judgment], waiting: set[str], experts: list[str]
) -> None:
    latest = {a.annotator: a for a in answers if a.outcome in ("answered", "bad-clip")}
    for answer in answers:
        # Someone who stands by their answer need not type its reason again.
        if (last := latest.get(answer.annotator)) and not last.rationale and last.classes == answer.classes:
            last.rationale = answer.rationale
    gold.opinions = opinions = [latest[name] for name in sorted(latest)]
    was_settled, gold.classes, gold.rationale = gold.classes is not None, None, ""
    differ = len({answer.outcome for answer in opinions}) != 1 or not all(
        is_unanimous(question, _votes(opinions, question.name))
        for question in questions_of(recipe).values()
        if question.is_required
    )
    looks = {name: sum(a.annotator == name for a in answers) for name in experts if name not in waiting}
    # An expert who joins later is not asked about what the others have already settled.
    unasked = [] if was_settled else [name for name, count in looks.items() if not count]
    if waiting or unasked:
        gold.state, gold.to_ask = "open", unasked
    elif differ:
        gold.to_ask = [name for name, count in looks.items() if count < _LOOKS and name in latest]
        gold.state = "open" if gold.to_ask else "needs-expert"
    elif opinions[0].outcome == "bad-clip":
        gold.state = "bad-clip"
    else:
        gold.classes = agreed_classes(recipe, opinions)
        gold.rationale = reasons_for(recipe, gold.classes, opinions)
    if not gold.sendable and gold.classes is None:
        gold.state, gold.to_ask = "held", ()


def _votes(opinions: Sequence[Judgment], name: str) -> list[Ask]:
    return [
        Ask(one.annotator, one.reason, one.outcome, one.classes[name])
        for one in opinions
        if name in one.classes
    ]


def agreed_classes(recipe: Recipe, opinions: Sequence[Judgment]) -> Classes:
    """What all of them were asked: each task on which they agree, and each tick box by their majority."""
    agreed = {}
    for name, question in questions_of(recipe).items():
        votes = _votes(opinions, name)
        if (
            votes
            and len(votes) == len(opinions)
            and (is_unanimous(question, votes) or not question.is_required)
        ):
            agreed[name] = question.consensus(votes, len(votes), is_final=True).value
    return {name: value for name, value in agreed.items() if value is not None}


def reasons_for(recipe: Recipe, classes: Classes, opinions: Sequence[Judgment]) -> str:
    """The rationales of those who gave these classes. An overruled one would teach the wrong answer."""
    backing = (
        answer
        for answer in opinions
        if answer.outcome == "answered"
        and all(
            answer.classes[task] == classes[task]
            for task in classes.keys() & answer.classes.keys() & set(recipe.task_names)
        )
    )
    return " / ".join(dict.fromkeys(answer.rationale.strip() for answer in backing if answer.rationale))


def gold_assignments(workspace: Workspace) -> list[Assignment]:
    """The experts' work on gold: a blind first look, and a second one where they differ."""
    assignments = []
    for gold in settle_gold(workspace):
        looked = {answer.annotator for answer in gold.opinions}
        for expert in gold.to_ask:
            lines = (describe_opinion(workspace.recipe, answer) for answer in gold.opinions)
            note = "\n".join([_SECOND_LOOK_NOTE, *lines]) if expert in looked else None
            assignments.append(Assignment(gold.item, expert, NO_ROUND, "gold-setting", note))
    return assignments


def describe_opinion(recipe: Recipe, answer: Judgment) -> str:
    answered = [question for question in compared_questions(recipe) if question.name in answer.classes]
    said = "; ".join(f"{one.prompt} {one.title_of(answer.classes[one.name])}" for one in answered)
    reason = f" ({answer.rationale.strip()})" if answer.rationale else ""
    heard = f" Transcript: {answer.text}" if answer.text else ""
    return f"{answer.annotator}: {'bad clip' if answer.outcome == 'bad-clip' else said}{reason}{heard}"
