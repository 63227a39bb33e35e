"""Answering as an annotator from a program, through their own login, for demos and tests."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from toxcurate.annotate.people import find_people
from toxcurate.annotate.studio.client import Session, StudioError, open_client
from toxcurate.annotate.studio.form import Answer, to_annotation
from toxcurate.annotate.studio.projects import account_of, log_in
from toxcurate.annotate.studio.tasks import is_answered
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import known_project, tasks_of

__all__ = ["Answer", "annotator_session", "answer_as"]


@contextmanager
def annotator_session(workspace: Workspace, name: str) -> Iterator[Session]:
    """Logged in as that person, with their rights and no more."""
    name = find_people(workspace, [name])[0].name
    with open_client(workspace) as client, Session(client.connection) as session:
        if not log_in(session, account_of(workspace, name)):
            raise StudioError(f"{name} cannot log in. Make their account with `curate annotate add`.")
        yield session


def answer_as(
    workspace: Workspace, name: str, choose: Callable[[str], Answer | None], *, again: bool = False
) -> int:
    """Submits `choose(item id)` for each task waiting for this person, in order, and returns how many.

    None leaves a task as it is. With `again`, tasks that have an answer are offered instead, to change it.
    """
    items = {row["task"]: row["item"] for row in tasks_of(workspace, name) if row["task"] is not None}
    if not items:
        return 0
    submitted = 0
    with annotator_session(workspace, name) as session, open_client(workspace) as client:
        # By the server, since some answers may not have been pulled yet.
        project = known_project(workspace, name).project
        held = client.tasks(project, include="id,total_annotations,cancelled_annotations")
        answered = {task["id"] for task in held if is_answered(task)}
        for task, item in items.items():
            if (task in answered) == again and (answer := choose(item)):
                body = to_annotation(workspace.recipe, answer)
                if again:
                    latest = session.get(f"/api/tasks/{task}/")["annotations"][-1]
                    session.call("PATCH", f"/api/annotations/{latest['id']}/", json=body)
                else:
                    session.post(f"/api/tasks/{task}/annotations/", body)
                submitted += 1
    return submitted
