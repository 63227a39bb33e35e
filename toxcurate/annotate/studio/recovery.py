"""Taking in the tasks that the server holds and a restored database has no record of."""

from collections.abc import Sequence
from typing import Any

from toxcurate.annotate.studio.form import DOUBT_NOTICE
from toxcurate.annotate.studio.questions import asked_questions
from toxcurate.annotate.studio.tickets import TaskKeys, task_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.studio_recovery import existing_items, reinstate_assignment, reinstate_rounds


def adopt_tasks(workspace: Workspace, annotator: str, held: Sequence[dict[str, Any]]) -> int:
    """Gives each such task of a person's an assignment. Returns how many must wait for their items."""
    keys = TaskKeys(workspace, annotator)
    with workspace.transaction():
        known = {row["key"] for row in sent.tasks_of(workspace, annotator)}
        unknown = {key: task for task in held if (key := task_key(task)) and key not in known}
        tickets = {key: ticket for key in unknown if (ticket := keys.open(key))}
        items = existing_items(workspace, (ticket.item for ticket in tickets.values()))
        adopted = {key: ticket for key, ticket in tickets.items() if ticket.item in items}
        for key, (item, _, round, reason) in adopted.items():
            data = unknown[key]["data"]
            note = data["note"].removesuffix(DOUBT_NOTICE).strip() or None
            id = reinstate_assignment(workspace, annotator, item, round, reason, asked_questions(data), note)
            sent.record_tasks(workspace, [(id, key, data["text"])])
            sent.set_task_ids(workspace, {id: unknown[key]["id"]})
        reinstate_rounds(workspace, max((ticket.round for ticket in adopted.values()), default=0))
    return len(tickets) - len(adopted)
