"""Each person's user and project on the server, whose form is kept in step with the recipe."""

import re
import secrets
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from toxcurate.annotate.studio.client import Client, Session
from toxcurate.annotate.studio.form import instructions, label_config
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.assignments import guideline_version

_PASSWORDS = "studio_passwords"
_PASSWORD_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # without look-alikes; 16 of them are 79 bits
_TITLE_CHARACTERS = 50


@dataclass(frozen=True)
class Account:
    email: str
    password: str = field(repr=False)


def scoped_key(workspace: Workspace, name: str) -> str:
    """Stands for something of this workspace's, on a server that several workspaces may share."""
    if workspace.get_meta("studio_key") is None:
        with workspace.transaction():
            workspace.set_meta("studio_key", workspace.get_meta("studio_key") or secrets.token_hex(8))
    return digest(workspace.get_meta("studio_key"), name)


def person_key(workspace: Workspace, name: str) -> str:
    return scoped_key(workspace, f"person {name}")[:8]


def account_of(workspace: Workspace, name: str, *, new_password: bool = False) -> Account:
    """The password is saved before any server hears of it, so a killed command cannot lock anyone out."""
    passwords = workspace.credentials.get(_PASSWORDS) or {}
    if new_password or name not in passwords:
        fresh = {name: "-".join("".join(secrets.choice(_PASSWORD_LETTERS) for _ in "1234") for _ in "1234")}
        passwords = workspace.credentials.update(
            _PASSWORDS, lambda stored: (stored or {}) | fresh if new_password else fresh | (stored or {})
        )
    # Label Studio wants an e-mail address, and sends nothing to it.
    local_part = "-".join(re.findall("[a-z0-9]+", name.lower()))[:30] or "annotator"
    return Account(f"{local_part}@{person_key(workspace, name)}.invalid", passwords[name])


def ensure_user(client: Client, account: Account) -> int:
    """The id of a user who can log in with these credentials."""
    if client.guarded:
        return int(client.post("/toxcurate/accounts/", vars(account))["id"])
    # A user made through the stock API cannot log in, so this goes the way an invited person would.
    with Session(client.connection) as session:
        if not log_in(session, account):
            invitation = client.get("/api/invite")["token"]
            if not _submit_form(session, "/user/signup/", account, {"token": invitation}):
                raise CurateError(
                    f"{client.connection.url} lets {account.email} neither log in nor sign up. If the "
                    f"account exists, run `label-studio reset_password --username {account.email}` on the "
                    f"server, and set the password kept under {_PASSWORDS} in the workspace's credentials."
                )
        return int(session.get("/api/current-user/whoami")["id"])


def log_in(session: Session, account: Account) -> bool:
    return _submit_form(session, "/user/login/", account, {})


def _submit_form(session: Session, path: str, account: Account, parameters: dict[str, str]) -> bool:
    page = session.send("GET", path, params=parameters)
    csrf_token = session.http.cookies.get("csrftoken") or ""
    fields = vars(account) | {"csrfmiddlewaretoken": csrf_token}
    reply = session.send("POST", path, params=parameters, data=fields, headers={"Referer": str(page.url)})
    return reply.is_redirect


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
        known = sent.known_project(workspace, name)
        entry, owner = by_identity.get((known.project, known.created_at)), known.owner
        if entry is None and (entry := by_marker.get(_marker(workspace, name))):
            # Made by a command that was killed before it could record that.
            owner = int(entry["description"].rpartition(":")[2])
            sent.record_project(workspace, name, entry["id"], entry["created_at"], owner)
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
        sent.record_project(workspace, name, entry["id"], entry["created_at"], owner)
        _record_form(workspace, name, settings)
        sent.update_project(workspace, name, task_count=0)
        sent.set_task_ids(workspace, {row["assignment"]: None for row in sent.tasks_of(workspace, name)})
    return Project(name, entry["id"], owner, 0, entry["label_config"])


def form_is_current(workspace: Workspace, client: Client, project: Project) -> bool:
    settings = _settings(workspace, client, project.annotator)
    known = sent.known_project(workspace, project.annotator)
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
        known = sent.known_project(workspace, name)
        if known.admitted != (admitted := known.state == "active"):
            client.post(f"/toxcurate/accounts/{project.owner}/", {"admitted": admitted})
            sent.update_project(workspace, name, admitted=admitted)


def _marker(workspace: Workspace, name: str) -> str:
    return f"toxcurate:{person_key(workspace, name)}"


def _settings(workspace: Workspace, client: Client, name: str) -> dict[str, Any]:
    role = sent.known_project(workspace, name).role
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
    version = guideline_version(workspace)
    sent.update_project(workspace, name, form=digest(settings), guideline_version=version)
