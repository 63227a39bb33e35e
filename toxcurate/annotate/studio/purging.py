"""Removing Label Studio's copies of items, for a takedown."""

import json
from collections.abc import Iterable

from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.projects import Project, find_projects
from toxcurate.annotate.studio.server import client_even_if_stopped
from toxcurate.annotate.studio.tasks import delete_tasks, task_key, upload_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.progress import say


def purge_items(workspace: Workspace, item_ids: Iterable[str]) -> int:
    """Deletes the items' tasks, annotations, uploaded clips and leftover exports. Returns the tasks deleted.

    Call it while the items' assignments still exist. The workspace's own server is started if it is stopped.
    """
    sent = workspace.db.execute(
        "SELECT annotator, key FROM assignments JOIN studio_tasks ON assignment = id "
        "WHERE item IN (SELECT value FROM json_each(?))",
        (json.dumps(list(item_ids)),),
    ).fetchall()
    if not sent:
        return 0
    keys, people = {row["key"] for row in sent}, {row["annotator"].lower() for row in sent}
    with workspace.exclusive("annotate push"), client_even_if_stopped(workspace) as client:
        projects = [
            found for name, found in find_projects(workspace, client).items() if name.lower() in people
        ]
        deleted = sum(_purge_project(client, project, keys) for project in projects)
        if client.guarded:
            client.post("/toxcurate/erase/", {"keys": sorted(keys)})
        else:
            say(
                f"Warning: {client.connection.url} no longer serves these items, but its API cannot erase files. "
                "Ask its administrator to empty its export folders, and to delete the files under media/upload "
                f"whose names contain: {' '.join(sorted(keys))}"
            )
    return deleted


def _purge_project(client: Client, project: Project, keys: set[str]) -> int:
    # By the server's own listing, which includes whatever a killed push left there.
    ids = [task["id"] for task in client.tasks(project.id, include="id,data") if task_key(task) in keys]
    deleted = delete_tasks(client, project, ids, even_answered=True)
    path = f"/api/projects/{project.id}/file-uploads"
    if uploads := [
        upload["id"] for upload in client.get(path, all=True) if upload_key(upload["file"]) in keys
    ]:
        client.call("DELETE", path, json={"file_upload_ids": uploads})
    return deleted
