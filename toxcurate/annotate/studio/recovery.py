"""Taking in the tasks that the server holds and a restored database has no record of, with their items."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from toxcurate.annotate.studio.contents import HELD_NOTICE
from toxcurate.annotate.studio.controls import asked_questions
from toxcurate.annotate.studio.form import DOUBT_NOTICE
from toxcurate.annotate.studio.keys import SealedAssignment, TaskCipher, source_tag, task_key
from toxcurate.annotate.studio.revisions import revisions_of, without_revision
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries import studio_recovery as queries
from toxcurate.workspace.queries.items import span_item_id

_MOST_NAMED = 5


class OrphanTask(NamedTuple):
    """A task of this workspace's whose item the workspace lacks."""

    id: int
    sealed: SealedAssignment
    first_text: str  # the transcript that it was sent with, without masks


def adopt_tasks(workspace: Workspace, annotator: str, held: Sequence[dict[str, Any]]) -> list[OrphanTask]:
    """Gives each unknown task of a person's an assignment. Returns those that must wait for their items."""
    cipher, orphans, rounds = TaskCipher(workspace, annotator), [], []
    with workspace.transaction():
        known = {row["key"] for row in sent.tasks_of(workspace, annotator)}
        unknown = {key: task for task in held if (key := task_key(task)) and key not in known}
        ours = {key: sealed for key in unknown if (sealed := cipher.read_key(key))}
        items = queries.existing_items(workspace, (sealed.item for sealed in ours.values()))
        for key, sealed in ours.items():
            task, data = unknown[key], without_revision(unknown[key]["data"])
            revisions = revisions_of(cipher, data)
            if sealed.item not in items:
                orphans.append(OrphanTask(task["id"], sealed, revisions[0].text))
                continue
            note = data["note"].removesuffix(DOUBT_NOTICE).removesuffix(HELD_NOTICE).strip() or None
            id = queries.reinstate_assignment(
                workspace, annotator, sealed.item, sealed.round, sealed.reason, asked_questions(data), note
            )
            sent.record_tasks(workspace, [(id, key, revisions[-1].text)])
            sent.set_task_ids(workspace, {id: task["id"]})
            rounds.append(sealed.round)
        if rounds:
            queries.reinstate_rounds(workspace, max(rounds))
            # As many tasks may have left the server as have come, so only a recount can tell which.
            sent.update_project(workspace, annotator, task_count=None)
    return orphans


def restore_items(workspace: Workspace, orphans: Iterable[OrphanTask]) -> int:
    """Makes the items of these tasks again, where their source has been cut. Returns how many were made.

    Each takes the place of the cut items that it mostly overlaps, unless people have worked on those.
    """
    first_tasks: dict[str, OrphanTask] = {}  # A later task may show one annotator's unconfirmed correction.
    for task in sorted(orphans, key=lambda task: task.id):
        if task.sealed.start is not None:
            first_tasks.setdefault(task.sealed.item, task)
    if not first_tasks:
        return 0
    from toxcurate.curate.editing.history import restore_span  # It is slow to import, and rarely needed.

    sources = {source_tag(id): (id, content) for id, content in queries.cut_sources(workspace)}
    made, doubled = 0, []
    for item, task in first_tasks.items():
        source, content = sources.get(task.sealed.source, ("", ""))
        start, end = task.sealed.start or 0.0, task.sealed.end or 0.0
        if not source or span_item_id(content, start, end) != item:  # The source has other media now.
            continue
        try:
            with workspace.transaction():
                if queries.existing_items(workspace, [item]):  # Another command has just made it.
                    continue
                rivals = queries.items_mostly_overlapping(workspace, source, start, end)
                replaced = [rival for rival, has_work in rivals if not has_work]
                restore_span(workspace, source, start, end, task.first_text, replaced)
        except CurateError as error:
            say(f"Warning: {error} Its answers stay on the server.")
            continue
        made += 1
        doubled += [f"{item} and {rival}" for rival, has_work in rivals if has_work]
    if made:
        say(f"Made {counted(made, 'item')} again that only Label Studio still had.")
    if doubled:
        more = f", and {len(doubled) - _MOST_NAMED:,} more pairs" if len(doubled) > _MOST_NAMED else ""
        say(
            "Warning: these items cover the same speech, and people have worked on both, so both stay: "
            f"{'; '.join(doubled[:_MOST_NAMED])}{more}. Look at them with `curate review`."
        )
    return made
