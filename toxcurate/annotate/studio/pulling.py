"""Fetching annotations, and appending them to the workspace as validated judgments."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import Any, NamedTuple

from toxcurate.annotate.studio.client import Client, open_client, task_filter
from toxcurate.annotate.studio.form import Verdict
from toxcurate.annotate.studio.form_history import FormHistory
from toxcurate.annotate.studio.keys import TaskCipher, task_key
from toxcurate.annotate.studio.projects import Project, find_projects
from toxcurate.annotate.studio.recovery import OrphanTask, adopt_tasks, restore_items
from toxcurate.annotate.studio.revisions import Revision, open_revisions, revision_behind
from toxcurate.annotate.studio.upgrading import rejudge_old_answers
from toxcurate.progress import say, track
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.judgments import add_judgments, latest_verdicts
from toxcurate.workspace.queries.studio_forms import version_of_guidelines

# A stock server stamps an annotation before it commits it, so each pull looks back this far.
COMMIT_DELAY = timedelta(seconds=30)

# `include` applies to tasks and to their annotations alike.
_FIELDS = "id,data,annotations,result,was_cancelled,lead_time,completed_by,updated_by,updated_at"


@dataclass
class Pull:
    """What was new. The first four are the judgments stored, by outcome."""

    answers: int = 0
    skips: int = 0
    bad_clips: int = 0
    invalid: int = 0
    changed: int = 0  # of those, how many follow an earlier judgment of the same assignment
    corrections: int = 0  # and how many carry a corrected transcript
    overwritten: int = 0  # annotations written or changed by someone other than the project's owner


class LeftOver(NamedTuple):
    """What a project holds for items that the workspace lacks."""

    tasks: list[OrphanTask]
    answers: int


def pull(workspace: Workspace) -> Pull:
    """Stores every answer given or changed since the last pull."""
    pulled, left_over = Pull(), {}
    with open_client(workspace) as client:
        projects = find_projects(workspace, client)
        with track("Pulling", len(projects)) as advance:
            for name, project in projects.items():
                left_over[name] = pull_project(workspace, client, project, pulled)
                advance(1)
        # This waits for everyone's answers, since an item that has one is not replaced.
        if restore_items(workspace, (task for left in left_over.values() for task in left.tasks)):
            left_over = {name: pull_project(workspace, client, projects[name], pulled) for name in projects}
    for name, left in left_over.items():
        if left.answers:
            say(
                f"Warning: {name}'s project has {counted(left.answers, 'answer')} to tasks that this "
                "workspace has no items for. They stay on the server. After a restore, scrape, transcribe "
                "and cut the same videos again, and they come back."
            )
    with workspace.transaction():
        pulled.answers += rejudge_old_answers(workspace)
    return pulled


def pull_project(workspace: Workspace, client: Client, project: Project, pulled: Pull) -> LeftOver:
    """Adds to `pulled`. The judgments and the cursor are stored together, so a kill loses nothing."""
    known = sent.known_project(workspace, project.annotator)
    cursor = known.cursor
    if client.guarded:
        reply = client.get(f"/toxcurate/projects/{project.id}/answers/", cursor=cursor or "")
        annotations, next_cursor = reply["annotations"], reply["cursor"]
    else:
        annotations, next_cursor = _fetch_from_stock_server(client, project, cursor)
    keys, orphans = {annotation["key"] for annotation in annotations}, []
    if project.task_count != known.task_count or len(sent.tasks_with_keys(workspace, keys)) < len(keys):
        held = list(client.tasks(project.id, include="id,data"))
        orphans = adopt_tasks(workspace, project.annotator, held)
    forms = FormHistory(workspace, client, project, annotations)
    if next_cursor == cursor and not annotations:
        return LeftOver(orphans, 0)
    with workspace.transaction():
        unknown = _store(workspace, client, project, forms, annotations, pulled) if annotations else 0
        # Answers to unknown tasks are fetched again, since a restored workspace may yet get their items.
        if not unknown:
            sent.update_project(workspace, project.annotator, cursor=next_cursor)
    return LeftOver(orphans, unknown)


def _fetch_from_stock_server(
    client: Client, project: Project, cursor: str | None
) -> tuple[list[dict[str, Any]], str]:
    # Not an export: each of those leaves a copy on the server that `forget` could not remove.
    now = parsedate_to_datetime(client.send("GET", "/health/").headers["Date"])
    changed = task_filter(("updated_at", "Datetime", "greater", cursor)) if cursor else {}
    tasks = client.tasks(project.id, fields="all", include=_FIELDS, query=json.dumps(changed))
    annotations = [
        annotation | {"key": task_key(task), "revisions": task["data"].get("revisions")}
        for task in tasks
        for annotation in task["annotations"]
    ]
    return annotations, (now - COMMIT_DELAY).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _store(
    workspace: Workspace,
    client: Client,
    project: Project,
    forms: FormHistory,
    annotations: list[dict[str, Any]],
    pulled: Pull,
) -> int:
    """Appends what is new, and returns the number of annotations whose task is not ours."""
    name = project.annotator
    tasks = sent.tasks_with_keys(workspace, (annotation["key"] for annotation in annotations))
    ours = {task["key"]: task for task in tasks if task["annotator"].lower() == name.lower()}
    stored = latest_verdicts(workspace, (task["item"] for task in ours.values()), name)
    standing = {assignment: Verdict(*fields) for assignment, _, *fields in stored}
    version_of = cache(partial(version_of_guidelines, workspace))
    cipher = TaskCipher(workspace, name)

    newest: dict[int, str] = {}
    seen: dict[int, str] = {}  # by assignment, the transcript that its page showed, if its task shows another
    judgments, unknown, foreign = [], 0, 0
    timed = [(_in_utc(annotation["updated_at"]), annotation) for annotation in annotations]
    for submitted_at, annotation in sorted(timed, key=lambda pair: pair[0]):
        if annotation["key"] not in ours:
            unknown += 1
            continue
        _, assignment, _, _, shown_text, answered_at, questions = ours[annotation["key"]]
        if submitted_at <= (answered_at or ""):
            continue
        newest[assignment] = submitted_at
        earlier = standing.get(assignment)
        asked = None if questions is None else tuple(json.loads(questions))
        revisions = open_revisions(cipher, annotation.get("revisions")) or [Revision.plain(shown_text)]
        revision = revision_behind(annotation, revisions, guarded=client.guarded)
        verdict, guidelines = forms.read(annotation, revision.box, asked)
        if verdict.outcome != "skipped":
            verdict = verdict._replace(text=revision.correction(verdict.text))
        if others := {annotation["completed_by"], annotation["updated_by"]} - {project.owner, None}:
            foreign += 1
            if earlier:  # The annotator's own answer is safe here, and stands.
                continue
            verdict = Verdict("invalid", problem=f"written or overwritten by Label Studio user {min(others)}")
        # A team's server lets a skip overwrite an answer, which the person cannot have meant to erase.
        erases = earlier and (earlier.outcome, verdict.outcome) == ("answered", "skipped")
        if verdict.outcome != "skipped" and (revision != revisions[-1] or revision.text != shown_text):
            seen[assignment] = revision.text
        if verdict != earlier and not erases:
            standing[assignment] = verdict
            seconds = _plausible_seconds(annotation["lead_time"])
            judgments.append((assignment, *verdict, seconds, version_of(guidelines), submitted_at))
            pulled.answers += verdict.outcome == "answered"
            pulled.skips += verdict.outcome == "skipped"
            pulled.bad_clips += verdict.outcome == "bad-clip"
            pulled.invalid += verdict.outcome == "invalid"
            pulled.changed += earlier is not None
            pulled.corrections += bool(verdict.text)

    add_judgments(workspace, judgments)
    sent.set_answer_times(workspace, newest)
    sent.set_seen_texts(workspace, seen)
    pulled.overwritten += foreign
    if foreign:
        say(
            f"Warning: someone else wrote or changed {foreign} of the answers in {project.annotator}'s "
            f"project. None of that counts; what was pulled earlier from {project.annotator} stands."
        )
    return unknown


def _in_utc(timestamp: str) -> str:
    """In one fixed width, so that text order is time order."""
    return datetime.fromisoformat(timestamp).astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"


def _plausible_seconds(lead_time: float | None) -> float | None:
    """The browser measures it, by a clock that can be set back."""
    return lead_time if lead_time is not None and 0 <= lead_time < math.inf else None
