"""Where the campaign stands, and what to do next. Only a few quick queries: `status` calls this."""

import json
from dataclasses import dataclass, field
from typing import Any

from toxcurate.annotate.people import everyone
from toxcurate.annotate.rounds.assignments import count_unsent, open_counts
from toxcurate.display import tabular
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest

_RESOLVED_KEY = "resolved_up_to"
_SYNC = "curate annotate sync"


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

    def describe(self) -> list[str]:
        """A headline, and for a failure a line each on classes, annotators and items."""
        start = f"Round {self.round}, {self.task}"
        if self.reason:
            return [f"{start}: {self.verdict}, as {self.reason}."]
        lines = [
            f"{start}: {self.verdict}, with kappa {self.kappa:.3f} on {counted(self.items, 'item')} "
            f"against {self.threshold:g}."
        ]
        if self.causes:
            classes = (
                f"{c['class']} (kappa {c['kappa']:.2f}, mistaken for {c['confused_with']})"
                for c in self.causes["classes"][:3]
            )
            people = (
                f"{c['annotator']} (agrees {c['agreement']:.0%}"
                + ("" if c["kappa_without"] is None else f", kappa {c['kappa_without']:.2f} without them")
                + ")"
                for c in self.causes["annotators"][:3]
            )
            items = (c["item"] for c in self.causes["items"][:5])
            lines += [
                f"  Classes: {', '.join(classes)}",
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
    waiting_for_expert: int  # includes labelled items whose transcripts conflict
    bad_clips: int
    unresolved: int  # sent out, and without a label for any reason
    gold: int
    gold_disputed: int
    stale: bool  # answers have come in, or the recipe has changed, since the counts were made
    next_step: str  # a sentence
    next_command: str | None


@tabular
def all_gates(workspace: Workspace, condition: str = "1") -> list[Gate]:
    """Every verdict so far, by round and task."""
    rows = workspace.db.execute(
        f"SELECT gates.* FROM gates JOIN rounds ON number = round WHERE {condition} "
        "ORDER BY round, gates.rowid"
    )
    return [Gate(**{**row, "causes": json.loads(row["causes"])}) for row in rows]


def failed_gates(workspace: Workspace) -> list[Gate]:
    return all_gates(workspace, "verdict = 'failed' AND released_at IS NULL")


def mark_resolved(workspace: Workspace) -> None:
    workspace.set_meta(_RESOLVED_KEY, _basis_of_labels(workspace))


def _basis_of_labels(workspace: Workspace) -> str:
    """Changes with each new answer, and with the settings by which answers become labels."""
    newest = workspace.db.execute("SELECT max(id) FROM judgments").fetchone()[0]
    return "0" if newest is None else digest(newest, labelling_rules(workspace))


def labelling_rules(workspace: Workspace) -> dict[str, Any]:
    return workspace.recipe.model_dump(
        mode="json", include={"tasks", "features", "constraints", "annotation"}
    )


def campaign_state(workspace: Workspace) -> CampaignState:
    db = workspace.db

    def count(query: str) -> int:
        return int(db.execute(f"SELECT count(*) FROM {query}").fetchone()[0])

    team = [person for person in everyone(workspace) if person.state == "active"]
    waiting = open_counts(workspace)
    states = dict(db.execute("SELECT state, count(*) FROM item_states GROUP BY 1").fetchall())
    disputed = count("gold CROSS JOIN item_states USING (item) WHERE state = 'needs-expert'")
    transcripts = count("item_states WHERE state = 'labelled' AND detail IS NOT NULL")
    facts: dict[str, Any] = {
        "people": {role: sum(p.role == role for p in team) for role in ("candidate", "annotator", "expert")},
        "open_assignments": {person.name: waiting.get(person.name, 0) for person in team},
        "round": db.execute("SELECT max(number) FROM rounds").fetchone()[0],
        "failed_gates": failed_gates(workspace),
        "unsent": count_unsent(workspace),
        "labelled": states.get("labelled", 0),
        "in_progress": states.get("open", 0),
        "waiting_for_expert": states.get("needs-expert", 0) - disputed + transcripts,
        "bad_clips": states.get("bad-clip", 0),
        "unresolved": sum(states.values()) - states.get("labelled", 0),
        "gold": count("gold WHERE classes IS NOT NULL"),
        "gold_disputed": disputed,
        "stale": (workspace.get_meta(_RESOLVED_KEY) or "0") != _basis_of_labels(workspace),
    }
    step, command = _next_step(workspace, CampaignState(**facts, next_step="", next_command=None))
    return CampaignState(**facts, next_step=step, next_command=command)


def _next_step(workspace: Workspace, state: CampaignState) -> tuple[str, str | None]:
    settings = workspace.recipe.annotation
    busy = {name: count for name, count in state.open_assignments.items() if count}
    lacking = settings.annotators - state.people["annotator"]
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
        return (
            f"The experts have not settled {counted(state.gold_disputed, 'gold item')}. Write the set to a "
            "table, fill in its empty classes, and read it back.",
            "curate annotate gold --out gold.csv",
        )
    if state.people["candidate"] and not state.gold and not busy:
        return "Candidates need a gold set, from experts or from a table.", "curate annotate gold --sample"
    if lacking > 0 and not state.people["candidate"] and (state.unsent or state.in_progress):
        return (
            f"Each item needs {counted(settings.annotators, 'annotator')}, and the team has "
            f"{state.people['annotator']}. Add {lacking}, or lower `annotators` in curate.toml.",
            "curate annotate add NAME...",
        )
    if state.waiting_for_expert and not state.people["expert"] and not (busy or state.unsent):
        return (
            f"{need_expert} An export now would leave out those without a label.",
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
    if state.waiting_for_expert:
        return (
            f"{need_expert} Those that every expert has skipped stay unresolved until you add another.",
            _SYNC,
        )
    if state.labelled:
        return export_step(workspace, "Annotation is complete.")
    return "There is nothing to label yet.", None


def export_step(workspace: Workspace, situation: str) -> tuple[str, str]:
    """The advice once there is nothing left to label."""
    if workspace.db.execute("SELECT 1 FROM current_export WHERE stage = 'finished'").fetchone():
        return (
            f"{situation} Nothing has changed since the last export.",
            "curate train MODEL DATASET --out RUN",
        )
    return situation, "curate export DIR"
