"""Taking in the tasks that the server holds and a restored database has no record of."""

from collections.abc import Sequence
from typing import Any

from toxcurate.annotate.studio.contents import HELD_NOTICE
from toxcurate.annotate.studio.form import DOUBT_NOTICE
from toxcurate.annotate.studio.keys import TaskCipher, task_key
from toxcurate.annotate.studio.questions import asked_questions
from toxcurate.annotate.studio.revisions import revisions_of, without_revision
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.studio_recovery import existing_items, reinstate_assignment, reinstate_rounds


def adopt_tasks(workspace: Workspace, annotator: str, held: Sequence[dict[str, Any]]) -> int:
    """Gives each such task of a person's an assignment. Returns how many must wait for their items."""
    cipher = TaskCipher(workspace, annotator)
    with workspace.transaction():
        known = {row["key"] for row in sent.tasks_of(workspace, annotator)}
        unknown = {key: task for task in held if (key := task_key(task)) and key not in known}
        opened = {key: sealed for key in unknown if (sealed := cipher.read_key(key))}
        items = existing_items(workspace, (sealed.item for sealed in opened.values()))
        adopted = {key: sealed for key, sealed in opened.items() if sealed.item in items}
        for key, (item, _, round, reason, *_) in adopted.items():
            data = without_revision(unknown[key]["data"])
            note = data["note"].removesuffix(DOUBT_NOTICE).removesuffix(HELD_NOTICE).strip() or None
            id = reinstate_assignment(workspace, annotator, item, round, reason, asked_questions(data), note)
            sent.record_tasks(workspace, [(id, key, revisions_of(cipher, data)[-1].text)])
            sent.set_task_ids(workspace, {id: unknown[key]["id"]})
        reinstate_rounds(workspace, max((sealed.round for sealed in adopted.values()), default=0))
    return len(opened) - len(adopted)
