"""Where the campaign stands, and what to do next. Only a few quick queries: `status` calls this."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toxcurate.annotate.answers import Classes, class_reader
from toxcurate.display import tabular
from toxcurate.schemas.recipe import Recipe
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.assignments import count_unsent, open_counts
from toxcurate.workspace.queries.changes import checkpoint, export_is_current, saved_checkpoint
from toxcurate.workspace.queries.gold import count_gold
from toxcurate.workspace.queries.labels import (
    count_expert_problems,
    count_follow_ups,
    count_imported_by_classes,
    count_states,
)
from toxcurate.workspace.queries.rounds import all_rounds, stored_gates

_SYNC = "curate annotate sync"
_GOLD_TABLES = ("gold.csv", "gold.xlsx")


@dataclass(frozen=True)
class Gate:
    round: int
    task: str
    verdict: str  # passed, failed, waived (kappa says nothing here) or undecided (too few items yet)
    kappa: float | None
    threshold: float
    items: int
    reason: str | None  # why it is waived or undecided
    causes: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # classes, annotators, items
    released_at: str | None = None  # when the curator let the campaign go on after this failure
    release_note: str | None = None

    def describe(self) -> list[str]:
        """A headline, and for a failure a line each on classes, annotators and items."""
        start = f"Round {self.round}, {self.task}"
        if self.reason:
            return [f"{start}: {self.verdict}, as {self.reason}."]
        lines = [
            f"{start}: {self.verdict}, with kappa {self.kappa:.3f} on {counted(self.items, 'item')} "
            f"against {self.threshold:g}."
        ]
        if self.released_at:
            lines[0] += f" Released: {self.release_note}" if self.release_note else " Released."
        if self.causes:
            classes = []
            for cause in self.causes["classes"][:3]:
                title, other = cause["titles"]  # as the form showed them
                classes.append(f"{title} (kappa {cause['kappa']:.2f}, mistaken for {other})")
            people = (
                f"{c['annotator']} (agrees {c['agreement']:.0%}"
                + ("" if c["kappa_without"] is None else f", kappa {c['kappa_without']:.2f} without them")
                + ")"
                for c in self.causes["annotators"][:3]
            )
            items = (c["item"] for c in self.causes["items"][:5])
            lines += [
                f"  Classes: {'; '.join(classes)}",
                f"  Annotators: {', '.join(people)}",
                f"  Items: {', '.join(items)}",
            ]
        return lines


@dataclass(frozen=True)
class CampaignState:
    people: dict[str, int]  # active people per role
    open_assignments: dict[str, int]  # per active person
    round: int | None
    failed_gates: list[Gate]  # those that hold the next round
    unsent: int  # items that are yet to go into a batch
    labelled: int
    in_progress: int
    to_follow_up: int  # items that annotators are yet to be asked about once more, as for a new question
    following_up: int  # and those that are out for it
    waiting_for_expert: int  # includes labelled items whose label or transcript is in doubt
    bad_clips: int
    unresolved: int  # sent out, and for any reason without a label on a task that was asked
    gold: int
    gold_disputed: int
    stale: bool  # answers have come in, or the recipe has changed, since the counts were made
    next_step: str  # a sentence
    next_command: str | None


@tabular
def all_gates(workspace: Workspace, since: int = 0) -> list[Gate]:
    """Every verdict, or those from round `since` on, by round and task."""
    return [Gate(**row) for row in stored_gates(workspace, since=since)]


def failed_gates(workspace: Workspace) -> list[Gate]:
    return [Gate(**row) for row in stored_gates(workspace, holding=True)]


def campaign_state(workspace: Workspace) -> CampaignState:
    team = [person for person in everyone(workspace) if person.state == "active"]
    waiting, states, (gold, disputed) = open_counts(workspace), count_states(workspace), count_gold(workspace)
    now, resolved = checkpoint(workspace), saved_checkpoint(workspace, "resolve")
    follow_ups = count_follow_ups(workspace)
    facts: dict[str, Any] = {
        "people": {role: sum(p.role == role for p in team) for role in ("candidate", "annotator", "expert")},
        "open_assignments": {person.name: waiting.get(person.name, 0) for person in team},
        "round": len(all_rounds(workspace)) or None,
        "failed_gates": failed_gates(workspace),
        "unsent": count_unsent(workspace),
        "labelled": states.get("labelled", 0),
        "in_progress": states.get("open", 0),
        "to_follow_up": follow_ups.get("due", 0),
        "following_up": follow_ups.get("sent", 0),
        "waiting_for_expert": count_expert_problems(workspace),
        "bad_clips": states.get("bad-clip", 0),
        "unresolved": sum(states.values()) - states.get("labelled", 0),
        "gold": gold,
        "gold_disputed": disputed,
        "stale": now.judgment != resolved.judgment or (now.judgment > 0 and now.rules != resolved.rules),
    }
    step, command = _next_step(workspace, CampaignState(**facts, next_step="", next_command=None))
    return CampaignState(**facts, next_step=step, next_command=command)


def _next_step(workspace: Workspace, state: CampaignState) -> tuple[str, str | None]:
    settings = workspace.recipe.annotation
    busy = {name: count for name, count in state.open_assignments.items() if count}
    lacking = settings.annotators - state.people["annotator"]
    again = state.to_follow_up + state.following_up
    need_expert = f"{counted(state.waiting_for_expert, 'item needs', 'items need')} an expert."
    if state.stale:
        return "The answers or the recipe have changed since the labels were made.", "curate annotate resolve"
    if state.failed_gates:
        tasks = ", ".join(gate.task for gate in state.failed_gates)
        return (
            f"Round {state.failed_gates[0].round} failed its gate on {tasks}. Go through the causes with the "
            "annotators and mend the guidelines, then release the next round.",
            "curate annotate release",
        )
    if state.gold_disputed:
        return _gold_step(workspace, state.gold_disputed)
    if state.people["candidate"] and state.gold < settings.least_gold and not busy:
        return (
            f"Candidates need at least {settings.least_gold} gold items, from experts or from a table.",
            "curate annotate gold --sample",
        )
    if lacking > 0 and not state.people["candidate"] and (state.unsent or state.in_progress or again):
        return (
            f"Each item needs {counted(settings.annotators, 'annotator')}, and the team has "
            f"{state.people['annotator']}. Add {lacking}, or lower `annotators` in curate.toml.",
            "curate annotate add NAME...",
        )
    if state.waiting_for_expert and not state.people["expert"] and not (busy or state.unsent or again):
        return (
            f"{need_expert} An export now would leave empty the tasks that are not settled.",
            "curate annotate add NAME --role expert",
        )
    if busy:
        return f"Waiting for {', '.join(f'{name} ({count:,})' for name, count in busy.items())}.", _SYNC
    if state.people["candidate"]:
        return "The candidates are ready for their next phase.", "curate annotate qualify"
    if state.unsent or state.in_progress:
        return (
            f"{counted(state.unsent + state.in_progress, 'item is', 'items are')} ready to hand out.",
            _SYNC if state.round else "curate annotate push",
        )
    if again:
        return f"{counted(again, 'item needs', 'items need')} a further answer, which is asked alone.", _SYNC
    if state.waiting_for_expert:
        return (
            f"{need_expert} Those that every expert has skipped stay unresolved until you add another.",
            _SYNC,
        )
    if state.labelled:
        return export_step(workspace, "Annotation is complete.")
    return "There is nothing to label yet.", None


def _gold_step(workspace: Workspace, disputed: int) -> tuple[str, str]:
    situation = f"The experts have not settled {counted(disputed, 'gold item')}."
    places = (folder / name for folder in (Path(), workspace.root) for name in _GOLD_TABLES)
    for table in filter(Path.is_file, places):
        return (
            f"{situation} Fill in the table's empty classes, and read it back. If it lacks those items, "
            "write the set to another file.",
            f"curate annotate gold {shlex.quote(os.path.relpath(table))}",
        )
    return (
        f"{situation} Write the set to a table, fill in its empty classes, and read it back.",
        f"curate annotate gold --out {_GOLD_TABLES[0]}",
    )


def lacks_a_task(recipe: Recipe, label: Classes) -> bool:
    """Or a feature. A task that does not apply is not lacking."""
    return not set(recipe.questions) <= label.keys() | recipe.ruled_out(label)


def export_step(workspace: Workspace, situation: str) -> tuple[str, str]:
    """The advice once there is nothing left to label."""
    read = class_reader(workspace.recipe)
    imported = count_imported_by_classes(workspace).items()
    if partial := sum(count for stored, count in imported if lacks_a_task(workspace.recipe, read(stored))):
        situation += (
            f" {counted(partial, 'imported label lacks', 'imported labels lack')} a task, which "
            "`curate annotate push --imported` would ask of annotators."
        )
    if export_is_current(workspace):
        return (
            f"{situation} Nothing has changed since the last export.",
            "curate train MODEL DATASET --out RUN",
        )
    return situation, "curate export DIR"


gates = all_gates  # its name in `tc.annotate`
