"""Removing Label Studio's copies of items, for a takedown."""

import json
from collections.abc import Iterable, Mapping

from toxcurate.annotate.studio.client import changing_server
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.server import client_even_if_stopped
from toxcurate.annotate.studio.tasks import delete_tasks, task_key
from toxcurate.annotate.studio.uploads import delete_uploads
from toxcurate.progress import say
from toxcurate.workspace import Workspace


def purge_items(workspace: Workspace, item_ids: Iterable[str]) -> int:
    """Deletes the items' tasks, annotations, uploaded clips and leftover exports. Returns the tasks deleted.

    Call it while the items' assignments still exist. The workspace's own server is started if it is stopped.
    """
    return purge_copies(workspace, held_copies(workspace, item_ids))


def held_copies(workspace: Workspace, item_ids: Iterable[str]) -> dict[str, list[str]]:
    """The task keys of each item that may have reached the server: all that `purge_copies` needs."""
    assigned = workspace.db.execute(
        "SELECT item, key FROM assignments JOIN studio_projects USING (annotator) "
        "LEFT JOIN studio_tasks ON assignment = id WHERE item IN (SELECT value FROM json_each(?))",
        (json.dumps(list(item_ids)),),
    ).fetchall()
    copies: dict[str, list[str]] = {item: [] for item, _ in assigned}
    for item, key in assigned:
        if key:  # Without one, a killed push may still have uploaded the clip.
            copies[item].append(key)
    return copies


def purge_copies(workspace: Workspace, copies: Mapping[str, list[str]]) -> int:
    """The rest of `purge_items`. It still works once the items have left the workspace."""
    if not copies:
        return 0
    keys = {key for of_item in copies.values() for key in of_item}
    deleted = 0
    with changing_server(workspace), client_even_if_stopped(workspace) as client:
        for project in find_projects(workspace, client).values():
            # By the server's own listing, which includes whatever a killed push left there.
            ids = [
                task["id"] for task in client.tasks(project.id, include="id,data") if task_key(task) in keys
            ]
            deleted += delete_tasks(workspace, client, project, ids, even_answered=True)
        file_keys = delete_uploads(workspace, client, sorted(copies))
        if client.guarded:
            client.post("/toxcurate/erase/", {"keys": file_keys})
        else:
            say(
                f"Warning: {client.connection.url} no longer serves these items, but its API cannot erase "
                "files. Ask its administrator to empty its export folders, and to delete any file under "
                f"media/upload whose name contains one of: {' '.join(file_keys)}"
            )
    return deleted
