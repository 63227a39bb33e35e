"""Talking to Label Studio. Plain httpx, since the SDK is slow to import and every sync would pay for it."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import count
from typing import Any, Self

import httpx

from toxcurate.annotate.studio.connection import Connection, saved_connection
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace

TIMEOUT = httpx.Timeout(600, connect=15)
_ACCESS_TOKEN_SECONDS = 200  # The server grants 300.
_TASKS_PER_PAGE = 5000
_PORT_TAKEN = "Another server has taken that port: start this workspace's with `curate annotate serve`."


class StudioError(CurateError):
    """Label Studio refused a request (`status`), or could not be reached (`status` is None)."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Session:
    """Requests that give JSON or a `StudioError`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        # A proxy named in the environment must not see requests meant for this machine.
        self.http = httpx.Client(
            base_url=connection.url, timeout=TIMEOUT, trust_env=not connection.is_loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def get(self, path: str, **parameters: Any) -> Any:
        return self.call("GET", path, params=parameters)

    def post(self, path: str, body: object, **parameters: Any) -> Any:
        return self.call("POST", path, json=body, params=parameters)

    def call(self, method: str, path: str, **options: Any) -> Any:
        response, url = self.send(method, path, **options), self.connection.url
        if response.status_code == 401:
            remedy = (
                _PORT_TAKEN
                if self.connection.own
                else "It has expired, or was revoked or mistyped. Copy a new one from the server's Account & "
                "Settings page, and run `curate annotate connect`."
            )
            raise StudioError(f"Label Studio at {url} does not accept the token. {remedy}", 401)
        if response.is_server_error:
            raise StudioError(
                f"Label Studio at {url} failed on {method} {path}, with status {response.status_code}. "
                "Check that it runs, its free disk space and its log, and run the command again.",
                response.status_code,
            )
        try:
            body = response.json() if response.content or not response.is_success else None
        except ValueError:
            raise StudioError(
                f"{url} did not answer {path} as Label Studio does (status {response.status_code}). "
                "Check the address, and the server's log.",
                response.status_code,
            ) from None
        if not response.is_success:
            cause = body.get("validation_errors") or body.get("detail") if isinstance(body, dict) else body
            raise StudioError(
                f"Label Studio at {url} refused {method} {path} with status {response.status_code}: "
                f"{str(cause)[:500]}",
                response.status_code,
            )
        return body

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        if self.connection.is_loopback:
            # With an HTTPS public URL the cookies are marked secure, yet this machine comes in by HTTP.
            for cookie in self.http.cookies.jar:
                cookie.secure = False
        try:
            return self.http.request(method, path, **options)
        except httpx.RequestError as error:
            remedy = (
                "Start it with `curate annotate serve`, and leave that running."
                if self.connection.own
                else "Check the address and the network, and run the command again."
            )
            raise StudioError(
                f"Cannot reach Label Studio at {self.connection.url} ({error}). {remedy}"
            ) from error


class Client(Session):
    """The curator's session."""

    _renew_at = 0.0

    def call(self, method: str, path: str, **options: Any) -> Any:
        token = self.connection.token
        if "." not in token:
            self.http.headers["Authorization"] = f"Token {token}"
        elif time.time() >= self._renew_at:
            # A personal access token is a JWT, good only for getting short-lived ones.
            self.http.headers.pop("Authorization", None)
            access = super().call("POST", "/api/token/refresh/", json={"refresh": token})["access"]
            self.http.headers["Authorization"] = f"Bearer {access}"
            # By the wall clock, which unlike the monotonic one goes on while the machine sleeps.
            self._renew_at = time.time() + _ACCESS_TOKEN_SECONDS
        return super().call(method, path, **options)

    def check_token(self) -> None:
        self.get("/api/current-user/whoami")

    @cached_property
    def served_workspace(self) -> str | None:
        """The folder that `annotate serve` runs this server from. None for a stock Label Studio."""
        try:
            # The server reads file names as UTF-8, and this process may not.
            folder = self.get("/toxcurate/hello/")["workspace"]
            return os.fsdecode(folder.encode(errors="surrogateescape"))
        except StudioError as error:
            if error.status != 404:
                raise
            if self.connection.own:
                raise StudioError(f"{self.connection.url} is not this workspace's. {_PORT_TAKEN}") from error
            return None

    @property
    def guarded(self) -> bool:
        """Whether the server has the guard and the endpoints of `addon/`."""
        return self.served_workspace is not None

    def projects(self) -> Iterator[dict[str, Any]]:
        fields = "id,description,created_at,task_number,label_config"
        for page in count(1):
            reply = self.get("/api/projects/", page=page, page_size=100, include=fields)
            yield from reply["results"]
            if not reply["next"]:
                return

    def tasks(self, project: int, **parameters: Any) -> Iterator[dict[str, Any]]:
        """A project's tasks, in the order of their ids."""
        parameters |= {"project": project, "page_size": _TASKS_PER_PAGE, "resolve_uri": False}
        seen = 0
        for page in count(1):
            reply = self.get("/api/tasks/", page=page, **parameters)
            yield from reply["tasks"]
            seen += len(reply["tasks"])
            if seen >= reply["total"]:
                return


def open_client(workspace: Workspace) -> Client:
    """A session with the workspace's server, to use in a `with`. It fails now if it is refused."""
    connection = saved_connection(workspace)
    if connection is None:
        raise StudioError(
            "This workspace has no Label Studio yet. Start one with `curate annotate serve` and leave it "
            "running, or use your team's with `curate annotate connect URL`."
        )
    client = Client(connection)
    try:
        if not connection.own:
            client.check_token()
        # A copy of a workspace has the original's address and token, and must not write to its projects.
        elif client.served_workspace != str(workspace.root):
            raise StudioError(
                f"The Label Studio at {connection.url} was started for {client.served_workspace}. "
                "Start this workspace's with `curate annotate serve`."
            )
    except StudioError:
        client.http.close()
        raise
    return client


def changing_server(workspace: Workspace) -> AbstractContextManager[None]:
    """Commands take turns to write to the server, since `sync --watch` may be doing so at any moment."""
    return workspace.exclusive("annotate push", wait=True)


def task_filter(*conditions: tuple[str, str, str, object]) -> dict[str, Any]:
    """The Data Manager's way to say that each (field, type, operator, value) must hold."""
    items = [
        {"filter": f"filter:tasks:{name}", "type": kind, "operator": operator, "value": value}
        for name, kind, operator, value in conditions
    ]
    return {"filters": {"conjunction": "and", "items": items}}
