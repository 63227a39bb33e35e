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
from toxcurate.annotate.studio.controls import TRANSCRIPT
from toxcurate.annotate.studio.form import shows_clip, takes_corrections
from toxcurate.annotate.studio.keys import TaskCipher, task_key
from toxcurate.annotate.studio.projects import Project
from toxcurate.annotate.studio.pulling import Pull, pull_project
from toxcurate.annotate.studio.revisions import (
    REVISION_CONTROL,
    Revision,
    result_entry,
    revision_mark,
    revisions_of,
    with_revisions,
)
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent

_ITEMS_PER_BATCH = 2000
_IDS_PER_REQUEST = 250  # They go into an address, which proxies limit to about 8 kB.
_CHECKED = "studio_checked"  # a meta key: the newest entry in the log of changes that tasks were checked for


def update_tasks(
    workspace: Workspace, client: Client, projects: Mapping[str, Project], pulled: Pull
) -> tuple[int, list[Outcome]]:
    """Returns how many tasks were changed, and a failure for each item whose waiting tasks have no clip now.

    Answers that had to be fetched first are added to `pulled`.
    """
    _mark_outdated(workspace)
    if not sent.outdated_items(workspace):
        return 0, []
    for project in projects.values():  # A task that has been answered keeps its transcript.
        pull_project(workspace, client, project, pulled)
    items, updated, failures = sent.outdated_items(workspace), 0, []
    with track("Updating tasks", len(items)) as advance:
        for first in range(0, len(items), _ITEMS_PER_BATCH):
            batch = items[first : first + _ITEMS_PER_BATCH]
            count, failed = _update_items(workspace, client, projects, batch)
            updated += count
            failures += failed
            advance(len(batch))
    return updated, failures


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
) -> tuple[int, list[Outcome]]:
    tasks = sent.outdated_tasks(workspace, items)
    on_server = [task for task in tasks if task.task is not None and task.annotator in projects]
    waiting = {task.item for task in on_server if task.answered_at is None}
    _make_missing_clips(workspace, {task.item for task in on_server}, waiting)
    contents = contents_of(workspace, items)
    shown, failures = players(workspace, client, [contents[item] for item in {t.item for t in on_server}])
    updated = 0
    for name, project in projects.items():
        own = [task for task in on_server if task.annotator == name]
        updated += _update_project(workspace, client, project, own, contents, shown)
    stems = delete_old_media(workspace, client, contents.values())
    # Our server is asked even if no task changed just now, since a killed delivery may have changed them.
    if stems or (client.guarded and any(content.withholds for content in contents.values())):
        erase_leftovers(client, stems)
    # A task that waits without its clip stays outdated, so that every delivery tries again.
    failures = [failure for failure in failures if failure.subject in waiting]
    done = contents.keys() - {failure.subject for failure in failures}
    digests = {item: contents[item].digest for item in done}
    rows = [
        (t.assignment, t.answered_at, t.text if t.answered else contents[t.item].text, digests[t.item])
        for t in tasks
        if t.item in done
    ]
    with workspace.transaction():
        sent.record_updates(workspace, rows)
    return updated, failures


def _make_missing_clips(workspace: Workspace, items: set[str], waiting: set[str]) -> None:
    """A restore loses clips, and a lift needs one again. One that was deleted after its answers stays so."""
    if not shows_clip(workspace.recipe):
        return
    lacking = [
        item.id
        for item in sent.shown_items(workspace, items)
        if item.clip is None or (item.id in waiting and not workspace.path(item.clip).exists())
    ]
    if lacking:
        from toxcurate.curate.clips import ensure_clips  # PyAV is slow to import, and rarely needed here.

        ensure_clips(workspace, lacking)


def _update_project(
    workspace: Workspace,
    client: Client,
    project: Project,
    tasks: Sequence[sent.OutdatedTask],
    contents: Mapping[str, Content],
    shown_players: Mapping[str, str],
) -> int:
    """Compares one person's tasks with the server's copies, and returns how many differed."""
    by_key, cipher = {task.key: task for task in tasks}, TaskCipher(workspace, project.annotator)
    can_mask_answers = client.guarded and takes_corrections(workspace.recipe)
    changes, updated = [], 0
    for copy in _fetch(client, project, [task.task for task in tasks if task.task is not None]):
        if (task := by_key.get(task_key(copy) or "")) is None:
            continue
        content = contents[task.item]
        data = _revised(copy["data"], task, content, shown_players[task.item], cipher)
        change = {"id": copy["id"], "data": data}
        if task.answered and can_mask_answers and "revisions" in data:
            changes.append(change | _revised_answer(data, task, content))
        elif data != copy["data"]:
            changes.append(change)
        updated += data != copy["data"]
    _send_changes(client, project, changes)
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
    box = content.masked(written)
    revision = Revision.plain(text, roman) if box == written else Revision(text, roman, box, written)
    if revision != revisions[-1]:
        revisions.append(revision)
    return with_revisions(cipher, data | content.fields(text, roman, task.note, player), revisions)


def _revised_answer(data: TaskData, task: sent.OutdatedTask, content: Content) -> dict[str, Any]:
    """An answer holds the text of its box, which needs the same masks. Only our add-on can change that.

    A team's server would record the curator as having overwritten the answer.
    """
    box = content.masked(task.text if task.correction is None else task.correction)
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
