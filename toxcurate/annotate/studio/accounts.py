"""Giving an annotator a way in."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from toxcurate.annotate.people import find_people
from toxcurate.annotate.studio.client import changing_server, open_client
from toxcurate.annotate.studio.projects import (
    account_of,
    create_project,
    ensure_user,
    find_projects,
    update_access,
    update_form,
)
from toxcurate.annotate.studio.tasks import recount
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import known_project


@dataclass(frozen=True)
class Login:
    name: str
    url: str
    email: str  # what the login page asks for; no mail is sent
    password: str = field(repr=False)


def create_account(workspace: Workspace, name: str, *, reset: bool = False) -> Login:
    """Makes a known annotator's account and project, or gives the same login again.

    `reset` sets a new password, which also logs the person out everywhere.
    """
    name = find_people(workspace, [name])[0].name
    with changing_server(workspace), open_client(workspace) as client:
        account = account_of(workspace, name, new_password=reset and client.guarded)
        if reset and not client.guarded:
            raise CurateError(
                "A team's own Label Studio has no API for passwords. On that server, run "
                f"`label-studio reset_password --username {account.email}`."
            )
        if project := find_projects(workspace, client).get(name):
            ensure_user(client, account)
            if not project.task_count and known_project(workspace, name).task_count is None:
                # A killed command made it. With no tasks it has no answers, so its form is safe to set.
                update_form(workspace, client, project)
                recount(workspace, client, project)
        else:
            project = create_project(workspace, client, name)
        update_access(workspace, client, {name: project})
        url = f"{client.connection.public_url}/user/login/"
        if not client.guarded:
            url += "?" + urlencode({"next": f"/projects/{project.id}/data?labeling=1"})
    return Login(name, url, account.email, account.password)
