"""Bringing the tasks on the server up to date with the workspace, in place, so that open pages still work.

A task is first marked as outdated, and the mark is cleared last. A delivery that is killed is thus resumed.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toxcurate.annotate.studio.archive import erase_leftovers
from toxcurate.annotate.studio.client import Client, StudioError
from toxcurate.annotate.studio.contents import (
    NEAR_SECONDS,
    Content,
    TaskData,
    contents_of,
    delete_old_media,
    players,
)
from toxcurate.annotate.studio.form import takes_corrections
from toxcurate.annotate.studio.keys import TaskCipher, task_key
from toxcurate.annotate.studio.projects import Project
from toxcurate.annotate.studio.pulling import Pull, pull_project
from toxcurate.annotate.studio.questions import TRANSCRIPT
from toxcurate.annotate.studio.revisions import (
    REVISION_CONTROL,
    Revision,
    result_entry,
    revision_mark,
    revisions_of,
    with_revisions,
)
from toxcurate.progress import track
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent

_ITEMS_PER_BATCH = 2000
_IDS_PER_REQUEST = 250  # They go into an address, which proxies limit to about 8 kB.
_CHECKED = "studio_checked"  # a meta key: the newest entry in the log of changes that tasks were checked for


def update_tasks(workspace: Workspace, client: Client, projects: Mapping[str, Project], pulled: Pull) -> int:
    """Returns how many tasks were changed. Answers that had to be fetched first are added to `pulled`."""
    _mark_outdated(workspace)
    if not sent.outdated_items(workspace):
        return 0
    for project in projects.values():  # A task that has been answered keeps its transcript.
        pull_project(workspace, client, project, pulled)
    items, updated = sent.outdated_items(workspace), 0
    with track("Updating tasks", len(items)) as advance:
        for first in range(0, len(items), _ITEMS_PER_BATCH):
            batch = items[first : first + _ITEMS_PER_BATCH]
            updated += _update_items(workspace, client, projects, batch)
            advance(len(batch))
    return updated


def _mark_outdated(workspace: Workspace) -> None:
    """Looks only at the items that have changed since the last delivery, and at their neighbours."""
    checked, newest = int(workspace.get_meta(_CHECKED) or 0), sent.newest_change(workspace)
    if checked == newest:
        return
    tasks = (
        sent.tasks_near_changes(workspace, checked, NEAR_SECONDS) if sent.has_sent_tasks(workspace) else []
    )
    contents = contents_of(workspace, {item for _, item, _ in tasks})
    digests = {item: content.digest for item, content in contents.items()}
    with workspace.transaction():
        sent.set_contents(workspace, {id: None for id, item, shown in tasks if shown != digests[item]})
        workspace.set_meta(_CHECKED, str(newest))


def _update_items(
    workspace: Workspace, client: Client, projects: Mapping[str, Project], items: Sequence[str]
) -> int:
    tasks, contents = sent.outdated_tasks(workspace, items), contents_of(workspace, items)
    on_server = [task for task in tasks if task.task is not None and task.annotator in projects]
    shown = players(workspace, client, [contents[item] for item in {task.item for task in on_server}])
    updated, withheld = 0, False
    for name, project in projects.items():
        own, cipher = {t.key: t for t in on_server if t.annotator == name}, TaskCipher(workspace, name)
        changes = []
        for held in _fetch(client, project, [task.task or 0 for task in own.values()]):
            if (task := own.get(task_key(held) or "")) is None:
                continue
            content = contents[task.item]
            data = _revised(held["data"], task, content, shown[task.item], cipher)
            change = {"id": held["id"], "data": data}
            if (
                task.answered
                and "revisions" in data
                and client.guarded
                and takes_corrections(workspace.recipe)
            ):
                change |= _revised_answer(data, task, content)
            if data != held["data"] or "entries" in change:
                changes.append(change)
            updated += data != held["data"]
            withheld |= content.withholds and data != held["data"]
        _send_changes(client, project, changes)
    stems = delete_old_media(workspace, client, contents.values())
    # Our server is asked even if no task changed just now, since a killed delivery may have changed them.
    if stems or withheld or (client.guarded and any(content.withholds for content in contents.values())):
        erase_leftovers(client, stems)
    rows = [
        (
            t.assignment,
            t.answered_at,
            t.text if t.answered else contents[t.item].text,
            contents[t.item].digest,
        )
        for t in tasks
    ]
    with workspace.transaction():
        sent.record_updates(workspace, rows)
    return updated


def _fetch(client: Client, project: Project, ids: list[int]) -> Iterator[dict[str, Any]]:
    for first in range(0, len(ids), _IDS_PER_REQUEST):
        selection = {"selectedItems": {"all": False, "included": ids[first : first + _IDS_PER_REQUEST]}}
        yield from client.tasks(project.id, include="id,data", query=json.dumps(selection))


def _revised(
    data: TaskData, task: sent.OutdatedTask, content: Content, player: str, cipher: TaskCipher
) -> TaskData:
    """Returns a task's data as it should be. An answered task keeps the transcript that its author saw."""
    revisions = revisions_of(cipher, data)
    text, roman = content.text, content.roman
    if task.answered and task.text != text:
        text, roman = task.text, next((seen.roman for seen in revisions if seen.text == task.text), "")
    written = text if task.correction is None else task.correction
    box = content.shown(written, "")[0]
    revision = Revision.plain(text, roman) if box == written else Revision(text, roman, box, written)
    if revision != revisions[-1]:
        revisions.append(revision)
    return with_revisions(cipher, data | content.fields(text, roman, task.note, player), revisions)


def _revised_answer(data: TaskData, task: sent.OutdatedTask, content: Content) -> dict[str, Any]:
    """An answer holds the text of its box, which needs the same masks. Only our add-on can change that.

    A team's server would record the curator as having overwritten the answer.
    """
    box = content.shown(task.text if task.correction is None else task.correction, "")[0]
    entries = revision_mark(data)
    if box:
        entries.append(result_entry(TRANSCRIPT, "textarea", {"text": [box]}))
    return {"answered_at": task.answered_at, "controls": [TRANSCRIPT, REVISION_CONTROL], "entries": entries}


def _send_changes(client: Client, project: Project, changes: list[dict[str, Any]]) -> None:
    if not client.guarded:
        for change in changes:
            client.call("PATCH", f"/api/tasks/{change['id']}/", json={"data": change["data"]})
    elif changes:
        try:
            client.post(f"/toxcurate/projects/{project.id}/update/", changes)
        except StudioError as error:
            if error.status != 404:
                raise
            raise StudioError(
                f"The Label Studio at {client.connection.url} was started by an earlier toxcurate, and "
                "cannot update tasks. Stop it, start it with `curate annotate serve`, and run this again."
            ) from error
