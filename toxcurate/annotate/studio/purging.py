"""Removing Label Studio's copies of items, for a takedown."""

from collections.abc import Iterable, Mapping

from toxcurate.annotate.studio.client import changing_server
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.server import client_even_if_stopped
from toxcurate.annotate.studio.tasks import delete_tasks, task_key
from toxcurate.annotate.studio.uploads import delete_uploads
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import held_copies


def purge_items(workspace: Workspace, item_ids: Iterable[str]) -> int:
    """Deletes the items' tasks, annotations, uploaded clips and leftover exports. Returns the tasks deleted.

    Call it while the items' assignments still exist. The workspace's own server is started if it is stopped.
    """
    return purge_copies(workspace, held_copies(workspace, item_ids))


def purge_copies(workspace: Workspace, copies: Mapping[str, list[str]]) -> int:
    """Deletes tasks, given as keys by item, and the items' clips. The items may have left the workspace."""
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
