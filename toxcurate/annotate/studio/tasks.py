"""Adding, removing and recounting a project's tasks, so that a kill at any point can be resumed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from toxcurate.annotate.studio.archive import add_to_store
from toxcurate.annotate.studio.client import Client, StudioError, task_filter
from toxcurate.annotate.studio.contents import TaskData
from toxcurate.annotate.studio.keys import task_key
from toxcurate.annotate.studio.projects import Project
from toxcurate.annotate.studio.recovery import adopt_tasks
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent

_UNANSWERED = task_filter(
    ("total_annotations", "Number", "equal", 0), ("cancelled_annotations", "Number", "equal", 0)
)


class NewTask(NamedTuple):
    data: TaskData
    text: str  # its transcript, without masks
    content: str  # the digest of its item's `Content`


def add_tasks(workspace: Workspace, client: Client, project: Project, tasks: dict[int, NewTask]) -> None:
    """Imports a task for each assignment, in order."""
    with _changing_count(workspace, project) as change:
        with workspace.transaction():
            sent.record_tasks(workspace, ((id, task.data["key"], task.text) for id, task in tasks.items()))
            sent.set_contents(workspace, {id: task.content for id, task in tasks.items()})
        path = "/toxcurate/projects/{}/import/" if client.guarded else "/api/projects/{}/import"
        body = [{"data": task.data} for task in tasks.values()]
        reply = client.post(path.format(project.id), body, return_task_ids=True)
        ids = reply.get("task_ids", ())
        if not len(tasks) == reply.get("task_count") == len(ids):
            raise StudioError(
                f"Label Studio confirmed {len(ids)} of the {len(tasks)} tasks sent to {project.annotator}. "
                "Run the command again: it recounts, and sends what is missing."
            )
        change.update(zip(tasks, ids, strict=True))


def remove_unanswered(workspace: Workspace, client: Client, project: Project, tasks: dict[int, int]) -> int:
    """Removes tasks (by assignment), but for any that was answered just now. Returns how many went."""
    with _changing_count(workspace, project) as change:
        removed = delete_tasks(workspace, client, project, list(tasks.values()))
        if removed == len(tasks):
            change.update(dict.fromkeys(tasks))
    if removed != len(tasks):
        recount(workspace, client, project)
    return removed


def delete_tasks(
    workspace: Workspace, client: Client, project: Project, ids: list[int], *, even_answered: bool = False
) -> int:
    if not ids:  # To Label Studio, an empty selection means every task.
        return 0
    # Label Studio numbers an import from its highest task id. Without a placeholder above these, their ids
    # could be used again, and an answer from a page still open on one would land on another item.
    add_to_store(workspace, client)
    selection = {"selectedItems": {"all": False, "included": ids}, **({} if even_answered else _UNANSWERED)}
    reply = client.post("/api/dm/actions/", selection, id="delete_tasks", project=project.id)
    return int(reply["processed_items"])


def recount(workspace: Workspace, client: Client, project: Project) -> None:
    """Learns from the server which tasks it holds, and removes unanswered duplicates."""
    held = list(client.tasks(project.id, include="id,data,total_annotations,cancelled_annotations"))
    ids: dict[str, int] = {}
    duplicates = []
    for task in sorted(held, key=is_answered, reverse=True):
        if (key := task_key(task)) and ids.setdefault(key, task["id"]) != task["id"]:
            duplicates.append(task["id"])
    count = len(held) - delete_tasks(workspace, client, project, duplicates)
    with workspace.transaction():
        # Those that wait for their items stay out of the count, so that every delivery looks again.
        count -= len(adopt_tasks(workspace, project.annotator, held))
        rows = sent.tasks_of(workspace, project.annotator)
        sent.set_task_ids(workspace, {row["assignment"]: ids.get(row["key"]) for row in rows})
        sent.update_project(workspace, project.annotator, task_count=count)


def is_answered(task: dict[str, Any]) -> bool:
    return bool(task["total_annotations"] or task["cancelled_annotations"])


@contextmanager
def _changing_count(workspace: Workspace, project: Project) -> Iterator[dict[int, int | None]]:
    """Yields a dict for each assignment's task id, or None if removed. Meanwhile the count is unknown."""
    before = sent.known_project(workspace, project.annotator).task_count or 0
    sent.update_project(workspace, project.annotator, task_count=None)
    change: dict[int, int | None] = {}
    yield change
    with workspace.transaction():
        sent.set_task_ids(workspace, change)
        added = sum(-1 if task is None else 1 for task in change.values())
        sent.update_project(workspace, project.annotator, task_count=before + added)
