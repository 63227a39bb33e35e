"""Removing Label Studio's copies of items, for a takedown."""

from collections.abc import Iterable, Mapping

from toxcurate.annotate.studio.client import changing_server
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.annotate.studio.context import lead_in_name
from toxcurate.annotate.studio.delivery import refresh_form
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.pulling import Pull
from toxcurate.annotate.studio.server import client_even_if_stopped
from toxcurate.annotate.studio.tasks import delete_tasks
from toxcurate.annotate.studio.tickets import TaskKeys, source_tag, task_key
from toxcurate.annotate.studio.uploads import delete_uploads
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import phase_scores
from toxcurate.workspace.queries.studio import held_copies
from toxcurate.workspace.queries.tombstones import forgotten_sources


def purge_items(workspace: Workspace, item_ids: Iterable[str]) -> int:
    """Deletes the items' tasks, annotations, uploaded clips and leftover exports. Returns the tasks deleted.

    Call it while the items' assignments still exist. The workspace's own server is started if it is stopped.
    """
    return purge_copies(workspace, held_copies(workspace, item_ids))


def purge_copies(workspace: Workspace, copies: Mapping[str, list[str]]) -> int:
    """Deletes the tasks and clips of items, given with their known keys, and of every forgotten source.

    The items may have left the workspace. A restored one may never have had them, and tickets find those.
    """
    keys = {key for of_item in copies.values() for key in of_item}
    if not (keys or saved_connection(workspace)):
        return 0
    items, sources, deleted = set(copies), set(map(source_tag, forgotten_sources(workspace))), 0
    with changing_server(workspace), client_even_if_stopped(workspace) as client:
        for project in find_projects(workspace, client).values():
            # By the server's own listing, which includes whatever a killed push left there.
            ids, task_keys = [], TaskKeys(workspace, project.annotator)
            for task in client.tasks(project.id, include="id,data"):
                ticket = task_keys.open(key := task_key(task))
                if ticket and ticket.source in sources:
                    items.add(ticket.item)
                if key in keys or (ticket and ticket.item in items):
                    ids.append(task["id"])
            deleted += delete_tasks(workspace, client, project, ids, even_answered=True)
            if phase_scores(workspace, project.annotator):  # Their instructions hold their feedback.
                refresh_form(workspace, client, project, Pull())
        file_keys = delete_uploads(workspace, client, sorted({*items, *map(lead_in_name, items)}))
        if client.guarded:
            client.post("/toxcurate/erase/", {"keys": file_keys})
        else:
            say(
                f"Warning: {client.connection.url} no longer serves these items, but its API cannot erase "
                "files. Ask its administrator to empty its export folders, and to delete any file under "
                f"media/upload whose name contains one of: {' '.join(file_keys)}"
            )
    return deleted
