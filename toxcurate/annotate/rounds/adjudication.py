"""What goes to an expert: only the questions that need one, with the votes but without the voters' names."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.assignments import Assignment, Workload
from toxcurate.annotate.rounds.panels import Panel, load_panels
from toxcurate.annotate.transcripts import Choice, choose_transcripts
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome
from toxcurate.tables import Role, read_table
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import open_work, withdraw
from toxcurate.workspace.queries.items import raw_text
from toxcurate.workspace.queries.labels import add_referrals, expert_problems, label_standing


def adjudications(workspace: Workspace, panels: Mapping[str, Panel]) -> list[Assignment]:
    """The new assignments that experts need. Those that were settled otherwise, or are out of date, go."""
    problems = expert_problems(workspace, panels)
    transcripts = choose_transcripts(workspace, [item for item, *_ in problems])
    wanted = {}
    for item, problem, questions in problems:
        lines = [f"To settle: {problem}.", *_describe_votes(panels[item], json.loads(questions))]
        if item in transcripts and transcripts[item].proposals:
            lines += _describe_transcripts(raw_text(workspace, item), transcripts[item])
        wanted[item] = "\n".join(lines), questions
    outdated = []
    for work in open_work(workspace, ["adjudication"]):
        if wanted.get(work["item"]) == (work["note"], work["questions"]):
            del wanted[work["item"]]
        else:
            outdated.append(work["id"])
    withdraw(workspace, outdated)
    experts, workload, assignments = active(workspace, "expert"), Workload(workspace), []
    for item, (note, stored) in wanted.items():
        panel, questions = panels[item], json.loads(stored)
        for expert in workload.pick(_free_experts(panel, experts, questions), item, 1):
            assignments.append(
                Assignment(item, expert, panel.round, "adjudication", note, questions=questions)
            )
    return assignments


def _free_experts(panel: Panel, experts: Sequence[str], questions: Sequence[str]) -> list[str]:
    """Not one whose ruling on these very questions has left them unsettled."""
    spent = [
        r.annotator for r in panel.rulings if questions and all(panel.covers(r.classes, q) for q in questions)
    ]
    return [name for name in panel.can_ask(experts) if name not in spent]


def _describe_votes(panel: Panel, questions: Sequence[str]) -> list[str]:
    recipe, leading, lines = panel.recipe, panel.leading(), []
    for task in recipe.tasks if questions else ():
        votes, given = panel.count(task.name), (panel.imported or {}).get(task.name)
        if not task.asked:
            continue
        if task.name not in questions:
            if name := leading[task.name]:
                lines.append(f"{task.question} Settled: {task.title_of(name)}")
        elif given:
            lines.append(f"{task.question} Imported: {task.title_of(given)}")
        elif votes:
            cast = (f"{votes[name]} for {task.title_of(name)}" for name in task.class_names if name in votes)
            lines.append(f"{task.question} {'; '.join(cast)}")
    for box in recipe.features if questions else ():
        if ticks := (votes := panel.count(box.name)).get("yes"):
            lines.append(f"{box.question}: {ticks} of {sum(votes.values())} ticked it")
    for outcome, said in (("bad-clip", "flagged a bad clip"), ("skipped", "skipped it")):
        if count := panel.count_declined(outcome):
            lines.append(f"{count} {said}")
    return lines


def _describe_transcripts(raw: str | None, choice: Choice) -> list[str]:
    proposed = sorted(f"Transcript from {len(group)}: {group[0].text}" for group in choice.proposals)
    return [f"The machine's transcript: {raw}", *proposed]


def refer_labels(
    workspace: Workspace, path: str | Path, tasks: Sequence[str] = (), size: int | None = None
) -> list[Outcome]:
    """Records that an expert is to rule on the items in a table's first `size` rows. An outcome per row.

    A row's `task` cell names the task in doubt. Without one it is `tasks`, or all. `tasks` also picks rows.
    """
    recipe, tasks = workspace.recipe, list(one_or_many(tasks))
    roles: list[Role | str] = [Role("id", declared=("id", "item", "item_id")), "task"]
    table = read_table(Path(path), roles, ["id"], only_wanted=True)
    cells = [(row.cells["id"], row.cells.get("task")) for row in table.rows]
    if unknown := {*tasks, *(task for _, task in cells if task)} - set(recipe.task_names):
        raise CurateError(
            f"There is no task {min(unknown)!r}. The tasks are: {', '.join(recipe.task_names)}."
        )
    cells = [(item, task) for item, task in cells if not (task and tasks) or task in tasks][:size]
    outcomes = []
    with workspace.transaction():
        if not active(workspace, "expert"):
            raise CurateError("There is no expert. Add one with `curate annotate add NAME --role expert`.")
        resolve_changes(workspace)
        panels = load_panels(workspace, [item for item, _ in cells])
        for item, task in cells:
            doubted = [task] if task else tasks or recipe.task_names
            outcomes.append(outcome := _check_referral(workspace, item, doubted, panels.get(item)))
            if outcome.status == "done":
                add_referrals(workspace, ((item, name) for name in doubted))
    return outcomes


def _check_referral(workspace: Workspace, item: str, tasks: Sequence[str], panel: Panel | None) -> Outcome:
    if (row := label_standing(workspace, item)) is None or row["superseded"]:
        return Outcome(
            item, "failed", "no-item", "No current item has this id. `curate list items` gives the ids."
        )
    methods = {name: method for name, (_, method) in panel.decided().items()} if panel else {}
    if panel and all(name in panel.referred or methods.get(name) == "expert" for name in tasks):
        return Outcome(item, "skipped", "referred", "An expert has it, or has ruled on it.")
    if all(methods.get(name) == "gold" for name in tasks):
        return Outcome(item, "skipped", "gold", "It is gold. Change that with `curate annotate gold FILE`.")
    if row["method"] is None:
        return Outcome(
            item, "failed", "no-label", "It has no label yet. Hand it out with `curate annotate sync`."
        )
    if not row["sendable"]:
        return Outcome(item, "failed", "held", "A flag holds it back. Clear that with `curate edit`.")
    return Outcome(item, "done")
