"""What goes to an expert: only the questions that need one, with the votes but without the voters' names."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from toxcurate.annotate.deciding import Decider
from toxcurate.annotate.panels import Panel, load_panels
from toxcurate.annotate.questions.base import IMPORTED_LABEL, Ask
from toxcurate.annotate.questions.transcript import TranscriptQuestion
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.assignments import Assignment, Workload
from toxcurate.annotate.settling import Settlement, unavailable
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome
from toxcurate.tables import Role, read_table
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import open_work, withdraw
from toxcurate.workspace.queries.items import raw_text
from toxcurate.workspace.queries.labels import add_referrals, expert_problems, label_standing


def adjudications(workspace: Workspace, decider: Decider, panels: Mapping[str, Panel]) -> list[Assignment]:
    """The new assignments that experts need. Those that were settled otherwise, or are out of date, go."""
    wanted = {}
    for item, problem, questions in expert_problems(workspace, panels):
        lines = [f"To settle: {problem}.", *_describe_votes(decider, panels[item], json.loads(questions))]
        lines += _describe_transcripts(workspace, decider, panels[item])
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
        if free := _free_experts(panel, experts, questions):
            expert = workload.pick(free, item)
            assignments.append(
                Assignment(item, expert, panel.round, "adjudication", note, questions=questions)
            )
    return assignments


def _free_experts(panel: Panel, experts: Sequence[str], questions: Sequence[str]) -> list[str]:
    """Not one who declined the item or voted on it, or whose ruling left these very questions unsettled."""
    others = [
        Ask(person, reply.purpose, reply.outcome) for person, reply in panel.pages if not reply.is_ruling
    ]
    taken = unavailable(others)
    taken.update(panel.votes())
    for person, reply in panel.pages:
        ruled_on = reply.classes.keys() | panel.recipe.ruled_out(reply.classes)
        if reply.is_ruling and questions and ruled_on.issuperset(questions):
            taken.add(person)
    return [name for name in experts if name not in taken]


def _describe_votes(decider: Decider, panel: Panel, asked: Sequence[str]) -> list[str]:
    asks, settlements, lines = panel.asks(), decider.decide(panel).settlements, []
    for name, question in decider.questions.items():
        if not (asked and question.is_asked):
            continue
        imported = [ask.value for ask in asks[name] if ask.purpose == IMPORTED_LABEL]
        if question.is_required and name not in asked:
            if value := settlements[name].leading.value:
                lines.append(f"{question.prompt} Settled: {question.title_of(value)}")
        elif question.is_required and imported:
            lines.append(f"{question.prompt} Imported: {question.title_of(imported[0] or '')}")
        else:
            lines += question.describe([ask for ask in asks[name] if ask.is_vote])
    for outcome, said in (("bad-clip", "flagged a bad clip"), ("skipped", "skipped it")):
        if count := panel.count_people(outcome):
            lines.append(f"{count} {said}")
    return lines


def _describe_transcripts(workspace: Workspace, decider: Decider, panel: Panel) -> list[str]:
    transcript = decider.decide(panel).transcript
    if not (transcript and transcript.leading.proposals):
        return []
    proposed = TranscriptQuestion().describe(transcript.leading.proposals)
    return [f"The machine's transcript: {raw_text(workspace, panel.item)}", *proposed]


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
        decider, panels = Decider(recipe, []), load_panels(workspace, [item for item, _ in cells])
        for item, task in cells:
            doubted = [task] if task else tasks or recipe.task_names
            settlements = decider.decide(panels[item]).settlements if item in panels else {}
            outcome = _check_referral(workspace, item, [settlements[name] for name in doubted if settlements])
            outcomes.append(outcome)
            if outcome.status == "done":
                add_referrals(workspace, ((item, name) for name in doubted))
    return outcomes


def _check_referral(workspace: Workspace, item: str, tasks: Sequence[Settlement]) -> Outcome:
    """`tasks` is empty where the campaign has settled nothing of the item."""
    if (row := label_standing(workspace, item)) is None or row["superseded"]:
        return Outcome(
            item, "failed", "no-item", "No current item has this id. `curate list items` gives the ids."
        )
    if tasks and all(task.is_doubted or task.method == "expert" for task in tasks):
        return Outcome(item, "skipped", "referred", "An expert has it, or has ruled on it.")
    if tasks and all(task.method == "gold" for task in tasks):
        return Outcome(item, "skipped", "gold", "It is gold. Change that with `curate annotate gold FILE`.")
    if row["method"] is None:
        return Outcome(
            item, "failed", "no-label", "It has no label yet. Hand it out with `curate annotate sync`."
        )
    if not row["sendable"]:
        return Outcome(item, "failed", "held", "A flag holds it back. Clear that with `curate edit`.")
    return Outcome(item, "done")
