"""Answering as an annotator from a program, through their own login, for demos and tests."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from toxcurate.annotate.people import find_people
from toxcurate.annotate.studio.client import Session, StudioError, open_client
from toxcurate.annotate.studio.contents import TaskData
from toxcurate.annotate.studio.form import Answer, takes_corrections, to_annotation
from toxcurate.annotate.studio.form_history import FormHistory
from toxcurate.annotate.studio.projects import account_of, find_projects, log_in
from toxcurate.annotate.studio.revisions import revision_mark
from toxcurate.annotate.studio.tasks import is_answered
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import tasks_of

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
    As on the page, a skip changes no answer, and choices for questions that a task does not ask are left out.
    """
    name = find_people(workspace, [name])[0].name
    items = {row["task"]: row["item"] for row in tasks_of(workspace, name) if row["task"] is not None}
    if not items:
        return 0
    submitted = 0
    with annotator_session(workspace, name) as session, open_client(workspace) as client:
        project = find_projects(workspace, client)[name]
        forms = FormHistory(workspace, client, project, [])
        # By the server, since some answers may not have been pulled yet.
        held = list(client.tasks(project.id, include="id,data,total_annotations,cancelled_annotations"))
        data = {task["id"]: task["data"] for task in held}
        answered = {task["id"] for task in held if is_answered(task)}
        for task, item in items.items():
            if (task in answered) == again and (answer := choose(item)) and not (again and answer.skip):
                body = _as_a_page_sends(answer, data.get(task, {}), workspace.recipe, forms)
                if again:
                    latest = session.get(f"/api/tasks/{task}/")["annotations"][-1]
                    session.call("PATCH", f"/api/annotations/{latest['id']}/", json=body)
                else:
                    session.post(f"/api/tasks/{task}/annotations/", body)
                submitted += 1
    return submitted


def _as_a_page_sends(answer: Answer, data: TaskData, recipe: Recipe, forms: FormHistory) -> dict[str, Any]:
    """A page submits the transcript in its box even when that is untouched, and names its revision."""
    form, text = forms.shown_form, answer.text
    if text is None and takes_corrections(form):
        text = data.get("text")
    answer = replace(answer, choices=_as_shown(answer.choices, recipe, form), text=text)
    body = to_annotation(form, answer, forms.shown_stamp)
    if not answer.skip:
        body["result"] += revision_mark(data)
    return body


def _as_shown(choices: Mapping[str, str], recipe: Recipe, form: Recipe) -> dict[str, str]:
    """The recipe may be ahead of the form until the next sync, with new questions or new names of classes."""
    new = recipe.allowed_answers.keys() - form.allowed_answers.keys()
    old_names = {
        (task.name, recipe.task(task.name).spellings().get(spelling_key(name))): name
        for task in form.tasks
        if task.name in recipe.task_names
        for name in task.class_names
    }
    return {name: old_names.get((name, value), value) for name, value in choices.items() if name not in new}
