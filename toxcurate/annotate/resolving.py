"""From answers to labels and transcripts. Each is worked out afresh, so a changed answer changes it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import cast

from toxcurate.annotate.deciding import Decider, Decision
from toxcurate.annotate.gold_set.settling import GoldItem, settle_gold
from toxcurate.annotate.panels import Panel, load_panels
from toxcurate.annotate.rounds.gates import check_gate
from toxcurate.annotate.statistics.consensus import likeliest_classes
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.transcripts import store_transcripts
from toxcurate.display import tabular
from toxcurate.schemas.annotation_settings import Method
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import running_items
from toxcurate.workspace.queries.changes import METHOD_KEY, Stage, changed_items, checkpoint, save_checkpoint
from toxcurate.workspace.queries.labels import store_resolutions


@dataclass(slots=True)
class Resolution:
    """Items with the same votes share `classes` and `votes`, so copy those before changing them."""

    item: str
    classes: Mapping[str, str | None]  # None where a task is not settled, or does not apply
    votes: Mapping[str, dict[str, int]]  # task -> class -> count
    # labelled, open, needs-expert, bad-clip or held; from a table, labelled or unresolved
    state: str
    method: str | None = None  # None: it has no label on any task
    detail: str | None = None  # why an expert is needed
    methods: Mapping[str, str] = field(default_factory=dict, repr=False)  # by task, where not `method`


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
        gold = settle_gold(workspace)
        decisions = _resolve_panels(workspace, load_panels(workspace), gold, None)
    unsettled = dict.fromkeys(workspace.recipe.task_names)
    classes = cache(lambda decision: {**unsettled, **decision.label})
    return [
        Resolution(item, classes(one), one.votes, one.state, one.method, one.problem, one.methods)
        for item, one in decisions.items()
        if one.state != "unsent"
    ]


def resolve_changes(workspace: Workspace, *since: Stage) -> dict[str, Panel]:
    """Brings up to date the items that have changed since they were resolved, or since the stages named.

    Returns their panels, and those of the running items. The method last used stays in force.
    """
    with workspace.transaction():
        gold = settle_gold(workspace)
        changed = changed_items(workspace, "resolve", *since)
        # With Dawid-Skene, each answer bears on every label.
        everything = changed is None or (changed and _method(workspace) == "dawid-skene")
        scope = None if everything else running_items(workspace).union(changed or ())
        panels = load_panels(workspace, scope)
        if changed != set():
            _resolve_panels(workspace, panels, gold, scope)
        return panels


def _method(workspace: Workspace) -> Method:
    return cast(Method, workspace.get_meta(METHOD_KEY) or workspace.recipe.annotation.consensus)


def _estimates(workspace: Workspace, panels: Mapping[str, Panel]) -> dict[str, dict[str, str | None]]:
    """Dawid-Skene's class of each item, by task. Empty where the majority decides."""
    if _method(workspace) != "dawid-skene":
        return {}
    votes = [(item, name, vote) for item, panel in panels.items() for name, vote in panel.votes().items()]
    estimates = {}
    for task in workspace.recipe.tasks:
        rows = ((item, name, vote.get(task.name)) for item, name, vote in votes)
        estimates[task.name] = likeliest_classes(Ratings.collect(task.name, task.class_names, rows))
    return estimates


def _resolve_panels(
    workspace: Workspace, panels: Mapping[str, Panel], gold: Sequence[GoldItem], scope: set[str] | None
) -> dict[str, Decision]:
    """`panels` are those of the items in `scope`, which None leaves open."""
    decider = Decider(workspace.recipe, active(workspace, "annotator"), _estimates(workspace, panels))
    decisions = {item: decider.decide(panel) for item, panel in panels.items()}
    for entry in gold:
        if entry.classes is None and (decision := decisions.get(entry.item)):
            # The experts' second look may yet settle the transcript too.
            problem = decision.problem if entry.state == "needs-expert" else None
            decisions[entry.item] = replace(decision, state=entry.state, problem=problem)
    transcripts = {item: one.transcript.leading for item, one in decisions.items() if one.transcript}
    store_transcripts(workspace, transcripts, scope)
    _store(workspace, decisions, scope)
    check_gate(workspace, panels, decider)
    save_checkpoint(workspace, "resolve", checkpoint(workspace))
    return decisions


def _store(workspace: Workspace, decisions: Mapping[str, Decision], scope: Collection[str] | None) -> None:
    @cache
    def label_row(one: Decision) -> tuple[str | None, ...]:
        return json.dumps(one.label), json.dumps(one.votes), one.method, json.dumps(one.methods)

    @cache
    def state_row(one: Decision) -> tuple[str | None, ...]:
        return one.state, one.problem, one.problem and json.dumps(one.for_expert), one.follow_up

    labels, states = {}, {}
    for item, decision in decisions.items():
        if decision.method not in (None, "imported"):
            labels[item] = (item, *label_row(decision))
        if decision.state != "unsent" or decision.problem or decision.follow_up:
            states[item] = (item, *state_row(decision))
    store_resolutions(workspace, labels, states, scope)
