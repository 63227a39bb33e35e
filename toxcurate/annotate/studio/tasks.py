"""Adding, removing and recounting a project's tasks, so that a kill at any point can be resumed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from toxcurate.annotate.studio.client import Client, StudioError, task_filter
from toxcurate.annotate.studio.form import player
from toxcurate.annotate.studio.projects import Project, list_projects
from toxcurate.workspace import Workspace

# Label Studio takes 100 files and 250 MB in a request.
FILES_PER_UPLOAD = 25
TASKS_PER_IMPORT = 5000
_UNANSWERED = task_filter(
    ("total_annotations", "Number", "equal", 0), ("cancelled_annotations", "Number", "equal", 0)
)
_ID_KEEPER = {
    "title": "toxcurate: do not delete",
    "description": "Holds the highest task id, so that the ids of removed tasks are not used again.",
}


class Parcel(NamedTuple):
    """All that an annotator is shown of an assignment."""

    assignment: int
    key: str
    text: str
    roman: str
    note: str
    clip: str  # relative to the workspace; empty when there is none


def add_tasks(workspace: Workspace, client: Client, project: Project, parcels: Sequence[Parcel]) -> None:
    with _changing_count(workspace, project) as change:
        with workspace.transaction() as db:
            db.executemany(
                "INSERT INTO studio_tasks (assignment, key, text) VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET text = excluded.text",
                (parcel[:3] for parcel in parcels),
            )
        urls = _clip_urls(workspace, client, project, [parcel for parcel in parcels if parcel.clip])
        tasks = [{"data": _task_data(parcel, urls.get(parcel.key))} for parcel in parcels]
        reply = client.post(f"/api/projects/{project.id}/import", tasks, return_task_ids=True)
        ids = reply.get("task_ids", ())
        if not len(tasks) == reply.get("task_count") == len(ids):
            raise StudioError(
                f"Label Studio confirmed {len(ids)} of the {len(tasks)} tasks sent to {project.annotator}. "
                "Run the command again: it recounts, and sends what is missing."
            )
        change.extend((task, parcel.assignment) for task, parcel in zip(ids, parcels, strict=True))


def remove_unanswered(workspace: Workspace, client: Client, project: Project, tasks: dict[int, int]) -> int:
    """Removes tasks (by assignment), but for any that was answered just now. Returns how many went."""
    with _changing_count(workspace, project) as change:
        removed = delete_tasks(client, project, list(tasks.values()))
        change.extend((None, assignment) for assignment in tasks)
    if removed != len(tasks):
        recount(workspace, client, project)
    return removed


def delete_tasks(client: Client, project: Project, ids: list[int], *, even_answered: bool = False) -> int:
    if not ids:  # To Label Studio, an empty selection means every task.
        return 0
    _keep_ids_used(client)
    selection = {"selectedItems": {"all": False, "included": ids}, **({} if even_answered else _UNANSWERED)}
    reply = client.post("/api/dm/actions/", selection, id="delete_tasks", project=project.id)
    return int(reply["processed_items"])


def recount(workspace: Workspace, client: Client, project: Project) -> None:
    """Learns from the server which tasks it holds, and removes unanswered duplicates."""
    held = []
    if project.task_count or expected_count(workspace, project):
        held = list(client.tasks(project.id, include="id,data,total_annotations,cancelled_annotations"))
    ids: dict[str, int] = {}
    duplicates = []
    for task in sorted(held, key=lambda task: not task["total_annotations"] + task["cancelled_annotations"]):
        if (key := task_key(task)) and ids.setdefault(key, task["id"]) != task["id"]:
            duplicates.append(task["id"])
    count = len(held) - delete_tasks(client, project, duplicates)
    with workspace.transaction() as db:
        sent = db.execute(
            "SELECT key, assignment FROM studio_tasks JOIN assignments ON id = assignment WHERE annotator = ?",
            (project.annotator,),
        ).fetchall()
        db.executemany(
            "UPDATE studio_tasks SET task = ? WHERE assignment = ?",
            ((ids.get(key), assignment) for key, assignment in sent),
        )
        _set_count(workspace, project, count)


def expected_count(workspace: Workspace, project: Project) -> int | None:
    query = "SELECT task_count FROM studio_projects WHERE annotator = ?"
    count: int | None = workspace.db.execute(query, (project.annotator,)).fetchone()[0]
    return count


def task_key(task: dict[str, Any]) -> str | None:
    """None for a task that someone else put in the project."""
    key = task["data"].get("key")
    return key if isinstance(key, str) else None


def upload_key(file: str) -> str:
    """An upload is named for its task's key, and the server puts a random prefix before that."""
    return PurePosixPath(file).stem.rpartition("-")[2]


@contextmanager
def _changing_count(workspace: Workspace, project: Project) -> Iterator[list[tuple[int | None, int]]]:
    """Yields a list for (task id, or None if removed, assignment). Until that is stored, the count is unknown."""
    before = expected_count(workspace, project) or 0
    _set_count(workspace, project, None)
    change: list[tuple[int | None, int]] = []
    yield change
    with workspace.transaction() as db:
        db.executemany("UPDATE studio_tasks SET task = ? WHERE assignment = ?", change)
        _set_count(workspace, project, before + sum(-1 if task is None else 1 for task, _ in change))


def _set_count(workspace: Workspace, project: Project, count: int | None) -> None:
    workspace.db.execute(
        "UPDATE studio_projects SET task_count = ? WHERE annotator = ?", (count, project.annotator)
    )


def _keep_ids_used(client: Client) -> None:
    """Label Studio numbers an import from its highest task id.

    Were the newest tasks deleted, an answer from a page still open on one would land on another item.
    """
    keeper = next(
        (entry for entry in list_projects(client) if entry["description"] == _ID_KEEPER["description"]), None
    )
    keeper = keeper or client.post("/api/projects/", _ID_KEEPER)
    client.post(f"/api/projects/{keeper['id']}/import", [{"data": {"text": "placeholder"}}])


def _task_data(parcel: Parcel, url: str | None) -> dict[str, str]:
    return {
        "key": parcel.key,
        "player": player(url, video=parcel.clip.endswith(".mp4")) if url else "",
        "text": parcel.text,
        "roman": parcel.roman,
        "note": parcel.note,
    }


def _clip_urls(
    workspace: Workspace, client: Client, project: Project, parcels: list[Parcel]
) -> dict[str, str]:
    if client.connection.own:
        return {parcel.key: f"/toxcurate/clips/{quote(parcel.clip)}" for parcel in parcels}
    if not parcels:
        return {}
    files = {
        parcel.key: (parcel.key + PurePosixPath(parcel.clip).suffix, workspace.path(parcel.clip).read_bytes())
        for parcel in parcels
    }
    path = f"/api/projects/{project.id}"
    ids = client.call("POST", f"{path}/import", files=files, params={"commit_to_project": False})[
        "file_upload_ids"
    ]
    uploads = client.get(f"{path}/file-uploads", ids=str(ids))
    if len(uploads) != len(parcels):
        raise StudioError(f"Label Studio kept {len(uploads)} of {len(parcels)} clips. Run the command again.")
    prefix = client.http.base_url.path.rstrip("/")
    return {
        upload_key(upload["file"]): f"{prefix}/data/upload/{project.id}/{PurePosixPath(upload['file']).name}"
        for upload in uploads
    }
