"""Making each person's project hold their open assignments."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from toxcurate.annotate.studio import tasks
from toxcurate.annotate.studio.archive import store_project
from toxcurate.annotate.studio.client import Client, StudioError, changing_server, open_client
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.annotate.studio.contents import Content, TaskData, contents_of, players
from toxcurate.annotate.studio.controls import asked_field
from toxcurate.annotate.studio.form import shows_clip
from toxcurate.annotate.studio.keys import SealedAssignment, TaskCipher, source_tag
from toxcurate.annotate.studio.projects import (
    Project,
    create_project,
    find_projects,
    form_is_current,
    update_access,
    update_form,
)
from toxcurate.annotate.studio.pulling import Pull, pull_project
from toxcurate.annotate.studio.revisions import Revision, with_revisions
from toxcurate.annotate.studio.updating import update_tasks
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.assignments import due_today, people_with_open_work

TASKS_PER_IMPORT = 5000
_STORE = "studio_store"  # a meta key: the `_clip_source` of the tasks sent so far


@dataclass
class Delivery:
    added: int = 0
    removed: int = 0
    updated: int = 0  # tasks that were changed in place
    waiting: int = 0  # tasks on the server with no answer pulled yet
    failures: list[Outcome] = field(default_factory=list)  # items that have no clip
    pulled: Pull = field(default_factory=Pull)  # answers that had to be fetched before a change


def deliver(workspace: Workspace) -> Delivery:
    """Sends what is missing or was deleted, updates what is outdated, and takes back what was withdrawn.

    An item whose clip has not been made is not sent, and is listed among the failures.
    """
    delivery = Delivery()
    with changing_server(workspace), open_client(workspace) as client:
        projects = find_projects(workspace, client)
        for name in people_with_open_work(workspace):
            if name not in projects:
                projects[name] = create_project(workspace, client, name)
        update_access(workspace, client, projects)
        clip_source = _clip_source(workspace, client)
        clips_moved = workspace.get_meta(_STORE) not in (None, clip_source)
        for project in projects.values():
            _bring_in_step(workspace, client, project, delivery, clips_moved)
        if workspace.get_meta(_STORE) != clip_source:
            workspace.set_meta(_STORE, clip_source)
        delivery.updated, delivery.failures = update_tasks(workspace, client, projects, delivery.pulled)
        _send_due(workspace, client, projects, delivery)
        if delivery.added:
            _verify_counts(workspace, client)
    delivery.waiting = sent.count_waiting(workspace)
    return delivery


def _clip_source(workspace: Workspace, client: Client) -> str:
    """Changes when the URLs of clips sent so far stop working, as when their project has been deleted."""
    if client.connection.own or not shows_clip(workspace.recipe):
        return "workspace"
    return str(store_project(workspace, client)["created_at"])


def _bring_in_step(
    workspace: Workspace, client: Client, project: Project, delivery: Delivery, take_all_back: bool
) -> None:
    if project.task_count != sent.known_project(workspace, project.annotator).task_count:
        tasks.recount(workspace, client, project)
    refresh_form(workspace, client, project, delivery.pulled)
    unwanted = partial(sent.unanswered_tasks, workspace, project.annotator, withdrawn_only=not take_all_back)
    if unwanted():
        pull_project(workspace, client, project, delivery.pulled)
        delivery.removed += tasks.remove_unanswered(workspace, client, project, unwanted())


def refresh_form(workspace: Workspace, client: Client, project: Project, pulled: Pull) -> None:
    if not form_is_current(workspace, client, project):
        # The pull comes first, since an answer without a stamp is read against the form that is on show.
        pull_project(workspace, client, project, pulled)
        update_form(workspace, client, project)


def items_without_clips(workspace: Workspace) -> list[str]:
    """The items to encode before a delivery: those that are due, and those whose clip went missing."""
    if not shows_clip(workspace.recipe):
        return []
    # A team's server has its own copy of a waiting task's clip.
    connection = saved_connection(workspace)
    waiting = sent.waiting_clips(workspace) if connection and connection.own else {}
    return _lacking(workspace, waiting | {row["item"]: row["clip"] for row in _due(workspace)[0]})


def _lacking(workspace: Workspace, clips: Mapping[str, str | None]) -> list[str]:
    root = str(workspace.root)
    # os.path, since pathlib would triple the cost of this check, which every sync makes.
    return [item for item, clip in clips.items() if not (clip and os.path.exists(f"{root}/{clip}"))]  # noqa: PTH110


def _due(workspace: Workspace) -> tuple[list[sqlite3.Row], Counter[str]]:
    """The assignments to send now, and how many the daily cap holds back, by name in lower case."""
    unsent = sent.tasks_to_send(workspace)
    due = due_today(workspace) if unsent else set()
    held_back = Counter(row["annotator"].lower() for row in unsent if row["id"] not in due)
    return [row for row in unsent if row["id"] in due], held_back


def _send_due(workspace: Workspace, client: Client, projects: dict[str, Project], delivery: Delivery) -> None:
    due, held_back = _due(workspace)
    clips = {row["item"]: row["clip"] for row in due} if shows_clip(workspace.recipe) else {}
    lacking = dict.fromkeys(_lacking(workspace, clips))
    for item in lacking:
        delivery.failures.append(
            Outcome(item, "failed", "no-clip", "Run `curate annotate push` to make its clip.")
        )
    due = [row for row in due if row["item"] not in lacking]
    if not due:
        return
    contents = contents_of(workspace, {row["item"] for row in due})
    shown, failures = players(workspace, client, list(contents.values()))
    delivery.failures += failures
    unsilenced = {failure.subject for failure in failures}
    due = [row for row in due if row["item"] not in unsilenced]
    digests = {item: content.digest for item, content in contents.items()}
    cipher_of = cache(partial(TaskCipher, workspace))
    queues: dict[str, dict[int, tasks.NewTask]] = {name.lower(): {} for name in projects}
    for row, key in zip(due, _keys(workspace, due, cipher_of), strict=True):
        name, content = row["annotator"].lower(), contents[row["item"]]
        data = {"key": key} | _task_data(row, content, shown[content.item], cipher_of(name))
        data["later"] = held_back[name]  # for the page's count of what is left
        queues[name][row["id"]] = tasks.NewTask(data, content.text, digests[content.item])
    with track("Sending", len(due)) as advance:
        for name, project in projects.items():
            queue = list(queues[name.lower()].items())
            for first in range(0, len(queue), TASKS_PER_IMPORT):
                batch = dict(queue[first : first + TASKS_PER_IMPORT])
                tasks.add_tasks(workspace, client, project, batch)
                delivery.added += len(batch)
                advance(len(batch))


def _keys(
    workspace: Workspace, due: list[sqlite3.Row], cipher_of: Callable[[str], TaskCipher]
) -> Iterator[str]:
    """Yields the key of each assignment. One that was sent before keeps its own."""
    taken = {
        key for keys in sent.held_copies(workspace, {row["item"] for row in due}).values() for key in keys
    }
    for row in due:
        sealed = SealedAssignment(
            row["item"], source_tag(row["source"]), row["round"], row["reason"], row["start"], row["end"]
        )
        taken.add(key := row["key"] or cipher_of(row["annotator"].lower()).new_key(sealed, taken))
        yield key


def _task_data(row: sqlite3.Row, content: Content, player: str, cipher: TaskCipher) -> TaskData:
    data = content.fields(content.text, content.roman, row["note"], player)
    data |= {"batch": row["round"], "asked": asked_field(json.loads(row["questions"] or "null"))}
    return with_revisions(cipher, data, [Revision(content.text, content.roman, data["text"], content.text)])


def _verify_counts(workspace: Workspace, client: Client) -> None:
    """An import's reply can be right while the project is not: a killed push may have finished meanwhile."""
    for project in find_projects(workspace, client).values():
        expected = sent.known_project(workspace, project.annotator).task_count
        if project.task_count != expected:
            tasks.recount(workspace, client, project)
            if project.task_count < (expected or 0):
                raise StudioError(
                    f"{project.annotator}'s project holds {counted(project.task_count, 'task')}, "
                    f"not {expected}. Run the command again to send what is missing."
                )
