"""From answers to labels and transcripts. Each is worked out afresh, so a changed answer changes it."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import cast

from toxcurate.annotate.deciding import Estimates, Resolution, decide
from toxcurate.annotate.gold_set.settling import GoldItem, settle_gold
from toxcurate.annotate.rounds.gates import check_gate
from toxcurate.annotate.rounds.listening import could_second, listeners_of
from toxcurate.annotate.rounds.panels import Panel, load_panels
from toxcurate.annotate.statistics.consensus import likeliest_classes
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.transcripts import Choice, apply_transcripts, choose_transcripts
from toxcurate.display import tabular
from toxcurate.schemas.annotation_settings import Method
from toxcurate.schemas.tasks import Task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import running_items
from toxcurate.workspace.queries.changes import METHOD_KEY, Stage, changed_items, checkpoint, save_checkpoint
from toxcurate.workspace.queries.labels import store_resolutions
from toxcurate.workspace.queries.rounds import all_rounds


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
        return _resolve_panels(workspace, load_panels(workspace), gold, None)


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


def _ratings(task: Task, panels: Mapping[str, Panel]) -> Ratings:
    rows = (
        (item, name, vote.get(task.name))
        for item, panel in panels.items()
        for name, vote in panel.votes.items()
    )
    return Ratings.collect(task.name, task.class_names, rows)


def _resolve_panels(
    workspace: Workspace, panels: dict[str, Panel], gold: Sequence[GoldItem], scope: set[str] | None
) -> list[Resolution]:
    """`panels` are those of the items in `scope`, which None leaves open."""
    annotators = active(workspace, "annotator")
    resolutions = _decide_all(workspace, panels, annotators)
    for entry in gold:
        if entry.classes is None and entry.item in resolutions:
            resolutions[entry.item].state = entry.state
    unfinished = {item for item, resolution in resolutions.items() if resolution.state == "open"}
    transcripts = choose_transcripts(workspace, scope, unfinished)
    apply_transcripts(workspace, transcripts)
    disputed = {item: choice for item, choice in transcripts.items() if choice.dispute and item in panels}
    listeners = listeners_of(workspace, disputed)
    for item, choice in disputed.items():
        _pass_on_transcript(resolutions[item], panels[item], choice, listeners[item], annotators)
    kept = [r for r in resolutions.values() if r.state != "unsent" or r.detail or r.follow_up]
    _store(workspace, kept, scope)
    check_gate(workspace, panels, annotators)
    save_checkpoint(workspace, "resolve", checkpoint(workspace))
    return [resolution for resolution in kept if resolution.state != "unsent"]


def _decide_all(
    workspace: Workspace, panels: Mapping[str, Panel], annotators: Sequence[str]
) -> dict[str, Resolution]:
    recipe, team = workspace.recipe, set(annotators)
    estimates: Estimates | None = None
    if _method(workspace) == "dawid-skene":
        estimates = {task.name: likeliest_classes(_ratings(task, panels)) for task in recipe.tasks}
    reviewed = {batch.number for batch in all_rounds(workspace) if batch.adjudicate_all}
    resolutions = {}
    alike: dict[tuple[object, ...], Resolution] = {}
    for item, panel in panels.items():
        strict = recipe.annotation.adjudicate == "disagreement" or panel.round in reviewed
        estimated = [classes.get(item) for classes in (estimates or {}).values()]
        key = (panel.pattern(team) or item, strict, *estimated)
        if key not in alike:
            alike[key] = decide(panel, annotators, estimates, strict)
        resolutions[item] = alike[key].for_item(item)
    return resolutions


def _pass_on_transcript(
    resolution: Resolution,
    panel: Panel,
    choice: Choice,
    listeners: Mapping[str, str],
    annotators: Sequence[str],
) -> None:
    """A disputed transcript goes to a second listener, or to an expert once nobody is working on it."""
    if not panel.sendable or resolution.state in ("open", "bad-clip", "held"):
        return
    if could_second(choice, listeners, annotators):
        resolution.follow_up = "due"
    elif "open" not in listeners.values() and None not in panel.waiting.values():
        resolution.detail = "; ".join(filter(None, [resolution.detail, choice.dispute]))


def _store(workspace: Workspace, resolutions: list[Resolution], scope: Collection[str] | None) -> None:
    encoded: dict[int, str] = {}

    def encode(part: Mapping[str, object]) -> str:
        if id(part) not in encoded:
            encoded[id(part)] = json.dumps({name: value for name, value in part.items() if value})
        return encoded[id(part)]

    labels = {
        r.item: (r.item, encode(r.classes), encode(r.votes), r.method, encode(r.methods))
        for r in resolutions
        if r.method not in (None, "imported")
    }
    states = {
        r.item: (r.item, r.state, r.detail, r.detail and json.dumps(r.questions), r.follow_up)
        for r in resolutions
    }
    store_resolutions(workspace, labels, states, scope)
