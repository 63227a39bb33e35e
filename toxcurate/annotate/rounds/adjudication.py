"""Sending unsettled items to an expert, with the votes and without the voters' names."""

from collections.abc import Mapping

from toxcurate.annotate.corrections import proposals
from toxcurate.annotate.rounds.allocation import Workload
from toxcurate.annotate.rounds.assignments import Assignment
from toxcurate.annotate.rounds.panels import Panel
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import open_work, withdraw
from toxcurate.workspace.queries.labels import expert_problems


def adjudications(workspace: Workspace, panels: Mapping[str, Panel]) -> list[Assignment]:
    """The new assignments that experts need. Those that were settled otherwise, or are out of date, go."""
    disputes = expert_problems(workspace, panels).items()
    notes = {item: expert_note(workspace.recipe, panels[item], problem) for item, problem in disputes}
    outdated = []
    for work in open_work(workspace, ["adjudication"]):
        if notes.get(work["item"]) == work["note"]:
            del notes[work["item"]]
        else:
            outdated.append(work["id"])
    withdraw(workspace, outdated)
    experts, workload = active(workspace, "expert"), Workload(workspace)
    return [
        Assignment(item, expert, panels[item].round, "adjudication", note)
        for item, note in notes.items()
        for expert in workload.pick(panels[item].can_ask(experts), item, 1)
    ]


def expert_note(recipe: Recipe, panel: Panel, problem: str) -> str:
    lines = [f"To settle: {problem}."]
    for task in recipe.tasks:
        if (votes := panel.count(task.name)) and task.asked:
            cast = (f"{votes[c.name]} for {c.title or c.name}" for c in task.classes if c.name in votes)
            lines.append(f"{task.name}: {'; '.join(cast)}")
    for box in recipe.features:
        if count := panel.count(box.name).get("yes"):
            lines.append(f"{box.name}: {count} of {len(panel.votes)} ticked it")
    for outcome, said in (("bad-clip", "flagged a bad clip"), ("skipped", "skipped it")):
        if count := panel.count_declined(outcome):
            lines.append(f"{count} {said}")
    lines += sorted(
        f"Transcript from {len(group)}: {group[0].text}" for group in proposals(panel.votes.values())
    )
    return "\n".join(lines)
