"""Each person's project: finding it, making it, and keeping its form in step with the recipe."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.form import instructions, label_config
from toxcurate.annotate.studio.users import account_of, ensure_user, person_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.assignments import guideline_version
from toxcurate.workspace.queries.studio import (
    known_project,
    record_project,
    set_task_ids,
    tasks_of,
    update_project,
)

_TITLE_CHARACTERS = 50


@dataclass(frozen=True)
class Project:
    """A project as the server has it now."""

    annotator: str
    id: int
    owner: int
    task_count: int
    label_config: str


def list_projects(client: Client) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = []
    fields = "id,description,created_at,task_number,label_config"
    for page in count(1):
        reply = client.get("/api/projects/", page=page, page_size=100, include=fields)
        listed += reply["results"]
        if not reply["next"]:
            break
    return listed


def find_projects(workspace: Workspace, client: Client) -> dict[str, Project]:
    """The projects that exist, by annotator. Ids alone would mislead after a change of server."""
    listed = list_projects(client)
    by_identity = {(entry["id"], entry["created_at"]): entry for entry in listed}
    by_marker = {(entry["description"] or "").rpartition(":")[0]: entry for entry in listed}
    found = {}
    for name in (person.name for person in everyone(workspace)):
        known = known_project(workspace, name)
        entry, owner = by_identity.get((known.project, known.created_at)), known.owner
        if entry is None and (entry := by_marker.get(_marker(workspace, name))):
            # Made by a command that was killed before it could record that.
            owner = int(entry["description"].rpartition(":")[2])
            record_project(workspace, name, entry["id"], entry["created_at"], owner)
        if entry:
            found[name] = Project(name, entry["id"], owner, entry["task_number"], entry["label_config"])
    return found


def create_project(workspace: Workspace, client: Client, name: str) -> Project:
    """Makes the person's user if need be, and a project. Whatever an earlier one held counts as gone."""
    owner = ensure_user(client, account_of(workspace, name))
    suffix = f" ({workspace.recipe.name[:16]} {person_key(workspace, name)})"
    settings = _settings(workspace, client, name)
    naming = {"title": name[: _TITLE_CHARACTERS - len(suffix)] + suffix}
    # `addon/guard.py` reads the owner from the description.
    naming["description"] = f"{_marker(workspace, name)}:{owner}"
    entry = client.post("/api/projects/", settings | naming)
    with workspace.transaction():
        record_project(workspace, name, entry["id"], entry["created_at"], owner)
        _record_form(workspace, name, settings)
        update_project(workspace, name, task_count=0)
        set_task_ids(workspace, {row["assignment"]: None for row in tasks_of(workspace, name)})
    return Project(name, entry["id"], owner, 0, entry["label_config"])


def form_is_current(workspace: Workspace, client: Client, project: Project) -> bool:
    settings = _settings(workspace, client, project.annotator)
    known = known_project(workspace, project.annotator)
    unchanged = (known.form, known.guideline_version) == (digest(settings), guideline_version(workspace))
    return unchanged and project.label_config == settings["label_config"]


def update_form(workspace: Workspace, client: Client, project: Project) -> None:
    settings = _settings(workspace, client, project.annotator)
    client.call("PATCH", f"/api/projects/{project.id}/", json=settings)
    _record_form(workspace, project.annotator, settings)


def update_access(workspace: Workspace, client: Client, projects: dict[str, Project]) -> None:
    """Only active people can log in. A stock server has no way to say so."""
    if not client.guarded:
        return
    for name, project in projects.items():
        known = known_project(workspace, name)
        if known.admitted != (admitted := known.state == "active"):
            client.post(f"/toxcurate/accounts/{project.owner}/", {"admitted": admitted})
            update_project(workspace, name, admitted=admitted)


def _marker(workspace: Workspace, name: str) -> str:
    return f"toxcurate:{person_key(workspace, name)}"


def _settings(workspace: Workspace, client: Client, name: str) -> dict[str, Any]:
    role = known_project(workspace, name).role
    return {
        "label_config": label_config(workspace.recipe, expert=role == "expert", guarded=client.guarded),
        "expert_instruction": instructions(workspace.recipe),
        "show_instruction": not client.guarded,  # Our own server shows them on its start page.
        "show_skip_button": True,
        "show_collab_predictions": False,
        "maximum_annotations": 1,
        "sampling": "Sequential sampling",
    }


def _record_form(workspace: Workspace, name: str, settings: dict[str, Any]) -> None:
    update_project(workspace, name, form=digest(settings), guideline_version=guideline_version(workspace))
