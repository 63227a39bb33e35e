"""Annotators' users on the server: their credentials, signing up and logging in."""

import re
import secrets
from dataclasses import dataclass, field

from toxcurate.annotate.studio.client import Client, Session
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest

_PASSWORDS = "studio_passwords"
_PASSWORD_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # without look-alikes; 16 of them are 79 bits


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
