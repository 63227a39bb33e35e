"""Finishing takedowns, whose last step is to remove Label Studio's copies."""

from collections.abc import Mapping

from toxcurate.annotate.gold_set.qualification import purge_feedback
from toxcurate.annotate.studio.archive import ClipName, delete_uploads, erase_leftovers, upload_stem
from toxcurate.annotate.studio.client import changing_server
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.annotate.studio.contents import lead_in_name
from toxcurate.annotate.studio.delivery import refresh_form
from toxcurate.annotate.studio.keys import TaskCipher, source_tag, task_key
from toxcurate.annotate.studio.projects import find_projects
from toxcurate.annotate.studio.pulling import Pull
from toxcurate.annotate.studio.server import client_even_if_stopped
from toxcurate.annotate.studio.tasks import delete_tasks
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.workspace import Workspace, takedowns
from toxcurate.workspace.queries.annotators import phase_scores
from toxcurate.workspace.queries.tombstones import forgotten_sources


def finish_takedowns(workspace: Workspace) -> tuple[int, list[str]]:
    """Does what is left of every takedown. Returns the tasks deleted, and what still could not be done."""
    pending = takedowns.unfinished(workspace)
    if not pending:
        return 0, []
    problems, deleted = [], 0
    with changing_server(workspace):
        for remains in pending.values():
            purge_feedback(workspace, remains["items"])
        if not takedowns.erase_files(workspace, pending):
            problems.append(
                "Another program is reading the database, so old text remains in its files. Close it."
            )
        try:
            copies = {item: keys for remains in pending.values() for item, keys in remains["studio"].items()}
            deleted = purge_copies(workspace, copies)
        except CurateError as error:
            problems.append(f"Label Studio still holds its copies. {error}")
        if not problems:
            takedowns.mark_finished(workspace, pending)
    return deleted, problems


def resume_takedowns(workspace: Workspace) -> None:
    """Finishes the takedowns that a restore repeated or a kill cut short. A problem stops no other work."""
    for problem in finish_takedowns(workspace)[1]:
        say(f"Warning: a takedown is not finished. {problem}")


def purge_copies(workspace: Workspace, copies: Mapping[str, list[str]]) -> int:
    """Deletes the tasks and clips of items, given with their known keys, and of every forgotten source.

    The items may have left the workspace. A restored one may never have had them, and their keys find those.
    The workspace's own server is started if it is stopped. Returns the number of tasks deleted.
    """
    keys = {key for of_item in copies.values() for key in of_item}
    if not (keys or saved_connection(workspace)):
        return 0
    items, sources, deleted = set(copies), set(map(source_tag, forgotten_sources(workspace))), 0
    with changing_server(workspace), client_even_if_stopped(workspace) as client:
        for project in find_projects(workspace, client).values():
            # By the server's own listing, which includes whatever a killed push left there.
            ids, cipher = [], TaskCipher(workspace, project.annotator)
            for task in client.tasks(project.id, include="id,data"):
                sealed = cipher.read_key(key := task_key(task))
                if sealed and sealed.source in sources:
                    items.add(sealed.item)
                if key in keys or (sealed and sealed.item in items):
                    ids.append(task["id"])
            deleted += delete_tasks(workspace, client, project, ids, even_answered=True)
            if phase_scores(workspace, project.annotator):  # Their instructions hold their feedback.
                refresh_form(workspace, client, project, Pull())
        names = sorted({*items, *map(lead_in_name, items)})
        # The plain stems are named even if they are gone: a killed takedown may have deleted them.
        plain = [upload_stem(workspace, ClipName(name)) for name in names]
        erase_leftovers(client, sorted({*plain, *delete_uploads(workspace, client, names)}))
    return deleted
