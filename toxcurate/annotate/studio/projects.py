"""Each person's user and project on the server, whose form is kept in step with the recipe."""

import re
import secrets
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Any
from xml.etree.ElementTree import fromstring

from toxcurate.annotate.studio.archive import FormRecord, add_to_store, archived, clip_urls, scoped_key
from toxcurate.annotate.studio.client import Client, Session
from toxcurate.annotate.studio.contents import contents_of, playable_clips
from toxcurate.annotate.studio.form import form_definition, form_stamp, instructions, label_config
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import studio as sent
from toxcurate.workspace.queries.annotators import Person, everyone, phase_scores, save_person
from toxcurate.workspace.queries.studio_forms import save_form

_PASSWORDS = "studio_passwords"
_PASSWORD_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # without look-alikes; 16 of them are 79 bits
_TITLE_CHARACTERS = 50
_FEEDBACK_BODY = re.compile(r"<body[^>]*>(.*)</body>", re.DOTALL)
_FEEDBACK_CLIP = re.compile(r'<section id="([^"]+)">\s*<(video|audio)[^>]* src="\.\./[^"]+"></\2>')


@dataclass(frozen=True)
class Account:
    email: str
    password: str = field(repr=False)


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


def find_projects(workspace: Workspace, client: Client) -> dict[str, Project]:
    """The projects that exist, by annotator. Ids alone would mislead after a change of server."""
    listed = list(client.projects())
    by_identity = {(entry["id"], entry["created_at"]): entry for entry in listed}
    by_marker = {(entry["description"] or "").rpartition(":")[0]: entry for entry in listed}
    _recall_people(workspace, client, by_marker)
    found = {}
    for name in (person.name for person in everyone(workspace)):
        known = sent.known_project(workspace, name)
        entry, owner = by_identity.get((known.project, known.created_at)), known.owner
        if entry is None and (entry := by_marker.get(_marker(workspace, name))):
            # Made by a command that was killed before it could record that, or after a restored backup.
            owner = int(entry["description"].rpartition(":")[2])
            sent.record_project(workspace, name, entry["id"], entry["created_at"], owner)
        if entry:
            found[name] = Project(name, entry["id"], owner, entry["task_number"], entry["label_config"])
    return found


def _recall_people(workspace: Workspace, client: Client, markers: Container[str]) -> None:
    """Adds again those who have a password and a project, and whom a restored database does not know."""
    known = {person.name.casefold() for person in everyone(workspace)}
    logins = workspace.credentials.get(_PASSWORDS) or {}
    lost = [name for name in logins if name.casefold() not in known and _marker(workspace, name) in markers]
    if lost:
        records = {record.name: record for record in archived(workspace, client)}
        for name in lost:
            role, scripted = (
                (records[name].role, records[name].scripted) if name in records else ("annotator", False)
            )
            save_person(workspace, Person(name, role, "active", scripted))
        say(f"Warning: Label Studio had people whom the database lacked. They are back: {', '.join(lost)}.")


def create_project(workspace: Workspace, client: Client, name: str) -> Project:
    """Makes the person's user if need be, and a project. Whatever an earlier one held counts as gone."""
    owner = ensure_user(client, account_of(workspace, name))
    suffix = f" ({workspace.recipe.name[:16]} {person_key(workspace, name)})"
    settings = _settings(workspace, client, name)
    _archive_form(workspace, client, name)
    naming = {"title": name[: _TITLE_CHARACTERS - len(suffix)] + suffix}
    # `addon/pages.py` reads the owner from the description.
    naming["description"] = f"{_marker(workspace, name)}:{owner}"
    entry = client.post("/api/projects/", settings | naming)
    with workspace.transaction():
        sent.record_project(workspace, name, entry["id"], entry["created_at"], owner)
        _record_form(workspace, name, settings)
        sent.update_project(workspace, name, task_count=0)
        sent.set_task_ids(workspace, {row["assignment"]: None for row in sent.tasks_of(workspace, name)})
    return Project(name, entry["id"], owner, 0, entry["label_config"])


def form_is_current(workspace: Workspace, client: Client, project: Project) -> bool:
    settings = _settings(workspace, client, project.annotator, _controls(project))
    known = sent.known_project(workspace, project.annotator)
    unchanged = known.form == digest(settings, known.role)
    return unchanged and project.label_config == settings["label_config"]


def update_form(workspace: Workspace, client: Client, project: Project) -> None:
    # A program may have answered a task that was never on the form, such as one that the constraints derive.
    answered = client.get(f"/api/projects/{project.id}/summary/")["created_annotations"]
    unlisted = [found[1] for entry in answered if (found := re.fullmatch(r"(\w+)\|\w+\|choices", entry))]
    settings = _settings(workspace, client, project.annotator, [*_controls(project), *unlisted])
    _archive_form(workspace, client, project.annotator)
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


def _controls(project: Project) -> list[str]:
    return [control.attrib["name"] for control in fromstring(project.label_config).iter("Choices")]


def _marker(workspace: Workspace, name: str) -> str:
    return f"toxcurate:{person_key(workspace, name)}"


def _settings(workspace: Workspace, client: Client, name: str, retired: Iterable[str] = ()) -> dict[str, Any]:
    expert = sent.known_project(workspace, name).role == "expert"
    return {
        "label_config": label_config(
            workspace.recipe, expert=expert, guarded=client.guarded, retired=retired
        ),
        "expert_instruction": instructions(workspace.recipe) + _feedback_html(workspace, client, name),
        "show_instruction": not client.guarded,  # Our own server shows them on its start page.
        "show_skip_button": True,
        "show_collab_predictions": False,
        "maximum_annotations": 1,
        "sampling": "Sequential sampling",
    }


def _feedback_html(workspace: Workspace, client: Client, name: str) -> str:
    """A candidate's feedback pages, newest first. They join the instructions, to be read behind a login."""
    files = [workspace.path(score.feedback) for score in reversed(phase_scores(workspace, name))]
    texts = [file.read_text(encoding="utf-8") for file in files if file.exists()]
    pages = "".join(body for text in texts for body in _FEEDBACK_BODY.findall(text))
    if not pages:
        return ""
    contents = contents_of(workspace, [item for item, _ in _FEEDBACK_CLIP.findall(pages)])
    urls = clip_urls(workspace, client, playable_clips(workspace, contents.values())[0])

    def on_server(clip: re.Match[str]) -> str:
        if clip[1] not in urls:
            return "<section>"
        # Label Studio strips a player's controls. We put them back, and a team's server has the link.
        tag, url = clip[2], escape(urls[clip[1]])
        return f'<section><{tag} src="{url}"></{tag}> <a class="clip" href="{url}">Open the clip</a>'

    # `addon/pages.py` parts the feedback from the guidelines at this tag.
    return f'<div class="toxcurate-feedback">{_FEEDBACK_CLIP.sub(on_server, pages)}</div>'


def _archive_form(workspace: Workspace, client: Client, name: str) -> None:
    """Records the form before any page can show it, so that every answer's stamp can be looked up."""
    person = next(person for person in everyone(workspace) if person.name == name)
    stamp, definition = form_stamp(workspace.recipe), form_definition(workspace.recipe)
    save_form(workspace, stamp, definition)
    add_to_store(workspace, client, FormRecord(name, person.role, person.scripted, stamp, definition))


def _record_form(workspace: Workspace, name: str, settings: dict[str, Any]) -> None:
    sent.update_project(workspace, name, form=digest(settings, sent.known_project(workspace, name).role))
