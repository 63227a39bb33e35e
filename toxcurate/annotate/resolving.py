"""From answers to labels and transcripts. Each is worked out afresh, so a changed answer changes it."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from toxcurate.annotate.answers import Answer
from toxcurate.annotate.gold_set.settling import settle_gold
from toxcurate.annotate.rounds.gates import check_gate
from toxcurate.annotate.rounds.panels import Panel, load_panels
from toxcurate.annotate.statistics.consensus import likeliest_classes, majority
from toxcurate.annotate.statistics.rating_tables import read_ratings
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.display import tabular
from toxcurate.schemas.annotation_settings import Method
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import labels as label_queries
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import running_items
from toxcurate.workspace.queries.changes import METHOD_KEY, Stage, changed_items, checkpoint, save_checkpoint
from toxcurate.workspace.queries.rounds import all_rounds

Estimates = Mapping[str, Mapping[str, str | None]]  # task -> item -> Dawid-Skene's class
_RESTORED = "restored"  # the author of a correction that puts the earlier text back


@dataclass(slots=True)
class Resolution:
    """Items with the same votes share `classes` and `votes`, so copy those before changing them."""

    item: str
    classes: Mapping[str, str | None]  # None where a task is not settled
    votes: dict[str, dict[str, int]]  # task -> class -> count
    state: str  # labelled, open, needs-expert, bad-clip or held; from a table, labelled or unresolved
    method: str | None = None
    detail: str | None = None  # why an expert is needed


@tabular
def resolve_table(
    path: str | Path, method: Method = "majority", tasks: Sequence[str] = ()
) -> list[Resolution]:
    """A class per task for each item of a table, in the table's order."""
    by_task = {ratings.task: ratings for ratings in read_ratings(Path(path), tasks)}
    counts = {task: ratings.counts().tolist() for task, ratings in by_task.items()}
    estimates = {task: likeliest_classes(r) for task, r in by_task.items() if method == "dawid-skene"}
    resolutions = []
    for at, item in enumerate(next(iter(by_task.values())).items):
        votes = {task: ratings.votes(counts[task][at]) for task, ratings in by_task.items()}
        classes = {task: estimates[task][item] if estimates else majority(votes[task]) for task in by_task}
        state = "unresolved" if None in classes.values() else "labelled"
        resolutions.append(Resolution(item, classes, votes, state, method))
    return resolutions


@tabular
def resolve(
    workspace: Workspace, method: Method | None = None, *, keep_method: bool = False
) -> list[Resolution]:
    """Brings labels, corrected transcripts, gold and the gate up to date with the stored answers.

    `method` overrides the recipe's. With `keep_method`, the override of the last call stays in force.
    """
    with workspace.transaction():
        if not keep_method:
            workspace.set_meta(METHOD_KEY, method or "")
        return _resolve_panels(workspace, load_panels(workspace), None)


def resolve_changes(workspace: Workspace, *since: Stage) -> dict[str, Panel]:
    """Brings up to date the items that have changed since they were resolved, or since the stages named.

    Returns their panels, and those of the running items. The method last used stays in force.
    """
    with workspace.transaction():
        changed = changed_items(workspace, "resolve", *since)
        # With Dawid-Skene, each answer bears on every label.
        everything = changed is None or (changed and _method(workspace) == "dawid-skene")
        scope = None if everything else running_items(workspace).union(changed or ())
        panels = load_panels(workspace, scope)
        if changed != set():
            _resolve_panels(workspace, panels, scope)
        return panels


def _method(workspace: Workspace) -> Method:
    return cast(Method, workspace.get_meta(METHOD_KEY) or workspace.recipe.annotation.consensus)


def _ratings(task: Task, panels: Mapping[str, Panel]) -> Ratings:
    rows = (
        (item, name, answer.classes.get(task.name))
        for item, panel in panels.items()
        for name, answer in panel.votes.items()
    )
    return Ratings.collect(task.name, task.class_names, rows)


def _resolve_panels(
    workspace: Workspace, panels: dict[str, Panel], scope: set[str] | None
) -> list[Resolution]:
    """`panels` are those of the items in `scope`, which None leaves open. Gold is always included."""
    recipe, annotators = workspace.recipe, active(workspace, "annotator")
    estimates = None
    if _method(workspace) == "dawid-skene":
        estimates = {t.name: likeliest_classes(_ratings(t, panels)) for t in recipe.tasks}
    reviewed = {batch.number for batch in all_rounds(workspace) if batch.adjudicate_all}
    resolutions, transcripts = [], {}
    alike: dict[tuple[int, ...], Resolution] = {}
    for panel in panels.values():
        strict = recipe.annotation.adjudicate == "disagreement" or panel.round in reviewed
        # Most panels are plain, and have one of a few patterns of votes. Equal answers are one object.
        if estimates is None and panel.is_plain:
            pattern = (strict, *[id(answer.classes) for answer in panel.votes.values()])
            if (same := alike.get(pattern)) is None:
                same = alike[pattern] = _resolve_item(recipe, panel, annotators, None, strict)
            resolutions.append(
                Resolution(panel.item, same.classes, same.votes, same.state, same.method, same.detail)
            )
            continue
        resolution = _resolve_item(recipe, panel, annotators, estimates, strict)
        if resolution.state != "open" and (winner := panel.winning_transcript()):
            transcripts[panel.item] = winner
        resolutions.append(resolution)
    for gold in settle_gold(workspace):
        classes = gold.classes or dict.fromkeys(recipe.task_names)
        resolutions.append(Resolution(gold.item, classes, {}, gold.state, "gold" if gold.classes else None))
        if gold.transcript:
            transcripts[gold.item] = gold.transcript
    scope = None if scope is None else scope.union(resolution.item for resolution in resolutions)
    _store(workspace, resolutions, scope)
    _apply_transcripts(workspace, transcripts, scope)
    check_gate(workspace, panels, annotators)
    save_checkpoint(workspace, "resolve", checkpoint(workspace))
    return resolutions


def _resolve_item(
    recipe: Recipe, panel: Panel, annotators: Sequence[str], estimates: Estimates | None, strict: bool
) -> Resolution:
    """With `strict`, only a unanimous panel settles an item without an expert."""
    tasks = panel.tasks
    votes = {name: panel.count(name) for name in (*tasks, *(box.name for box in recipe.features))}
    unsettled = dict.fromkeys(tasks)
    if panel.is_bad_clip:
        return Resolution(panel.item, unsettled, votes, "bad-clip")
    if panel.ruling and all(task in panel.ruling.classes for task in tasks):
        ruled = {name: panel.ruling.classes.get(name, "not-sure") for name in votes}
        return Resolution(panel.item, ruled, votes, "labelled", "expert")

    complete = panel.is_complete(annotators)
    unanimous = all(len(votes[task]) == 1 for task in tasks)
    classes = {task: majority(votes[task], panel.slots) for task in tasks}
    method = "majority"
    if estimates is not None and complete and 2 * len(panel.votes) > panel.slots:
        classes, method = {task: estimates[task][panel.item] for task in tasks}, "dawid-skene"
    problem = None
    if missing := [task for task, name in classes.items() if name is None]:
        problem = f"no majority on {', '.join(missing)}"
    elif rule := recipe.broken_constraint(cast(dict[str, str], classes)):
        problem = f"the votes break the rule that {rule}"
        classes |= dict.fromkeys([*rule.when, *rule.then])
    elif strict and not (complete and unanimous):
        problem = "the annotators disagree"
        classes = {
            task: name if complete and len(votes[task]) == 1 else None for task, name in classes.items()
        }

    if problem is None:
        classes |= {box.name: majority(votes[box.name]) or "not-sure" for box in recipe.features}
        conflict = complete and panel.sendable and panel.transcripts_conflict()
        detail = "conflicting transcripts" if conflict else None
        return Resolution(panel.item, classes, votes, "labelled", method, detail)
    if not panel.sendable:
        return Resolution(panel.item, classes, votes, "held")
    # A lone opinion is no dispute: while the team is short of people, the item waits for them.
    alone = len(annotators) < panel.slots and len(panel.votes) + len(panel.declined) < min(2, panel.slots)
    if not complete or alone:
        return Resolution(panel.item, classes, votes, "held" if panel.stuck else "open")
    return Resolution(panel.item, classes, votes, "needs-expert", None, problem)


def _store(workspace: Workspace, resolutions: list[Resolution], scope: Collection[str] | None) -> None:
    shared = {id(part): part for r in resolutions for part in (r.classes, r.votes)}
    encoded = {key: json.dumps(part) for key, part in shared.items()}
    labels = {
        r.item: (r.item, encoded[id(r.classes)], encoded[id(r.votes)], r.method, "{}")
        for r in resolutions
        if r.state == "labelled"
    }
    states = {r.item: (r.item, r.state, r.detail, None) for r in resolutions}
    label_queries.store_resolutions(workspace, labels, states, scope)


def _apply_transcripts(workspace: Workspace, winners: dict[str, Answer], scope: Iterable[str] | None) -> None:
    """Gives each item its winning transcript.

    An item in `scope` (None: any) whose accepted proposal no longer wins gets its earlier text back. What the
    curator wrote after a proposal was made stands over it.
    """
    lexicon = None
    for item in dict.fromkeys([*winners, *label_queries.corrected_by_annotators(workspace, scope)]):
        if (history := label_queries.transcript_history(workspace, item)) is None:
            continue
        current, own_text, own_time = history
        text, author = own_text, _RESTORED
        if (winner := winners.get(item)) and winner.text and winner.submitted_at > own_time:
            text, author = winner.text.strip(), winner.annotator
        if text != current:
            # Romanising loads word lists, which a sync with nothing new should not wait for.
            from toxcurate.curate.items import add_correction

            lexicon = lexicon or load_lexicon(workspace.recipe.lexicon, workspace.root)
            add_correction(workspace, item, text, author, lexicon)
            label_queries.accept_newest_correction(workspace)
