"""Running the workspace's own Label Studio, or pointing the workspace at a team's."""

import re
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from toxcurate.annotate.studio import environment
from toxcurate.annotate.studio.client import Client, StudioError, open_client
from toxcurate.annotate.studio.connection import Connection, save_connection, saved_connection
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import has_sent_tasks

DATA_FOLDER = "studio"
LOG_FILE = "server.log"
DEFAULT_PORT = 8080
# With a login that ends too late, Django would quote part of the password as a bad port.
_DATABASE_URL = re.compile(r"postgres(?:ql)?://[^/?#]*(?:/[^@?]*)?(?:\?[^@]*)?")
_SERVER_OPTIONS = "studio_server"
_SERVE = "annotate serve"


@dataclass(frozen=True)
class Server:
    url: str  # on this machine
    public_url: str  # as annotators reach it
    log: Path
    process: "subprocess.Popen[bytes]"

    def wait(self) -> None:
        """Blocks until interrupted. The server never ends by itself unless it fails."""
        self.process.wait()
        raise _failure("Label Studio stopped", self.log)


@contextmanager
def running_server(
    workspace: Workspace,
    port: int | None = None,
    *,
    public_url: str | None = None,
    database: str | None = None,
    replace: bool = False,
) -> Iterator[Server]:
    """Runs Label Studio on 127.0.0.1 for the length of the block, installing it on first use.

    `port` 0 takes any free one, this once. `public_url` is the address of a proxy in front of it, and
    `database` a postgresql:// URL. These three are remembered; an empty string clears the last two.
    """
    # Purging imports this module, since it may have to start a server.
    from toxcurate.annotate.studio.purging import resume_takedowns

    with workspace.exclusive(_SERVE):
        connection = saved_connection(workspace)
        defaults = {"port": DEFAULT_PORT, "public_url": "", "database": "", "token": secrets.token_hex(20)}
        options: dict[str, Any] = defaults | (workspace.credentials.get(_SERVER_OPTIONS) or {})
        if connection and (not connection.own or database not in (None, options["database"])):
            _refuse_to_strand_answers(workspace, replace)
        if public_url and urlsplit(public_url := _checked_url(public_url)).path:
            raise CurateError(
                f"The public URL cannot have a path: give it a host of its own, not {public_url}."
            )
        if database and not _DATABASE_URL.fullmatch(database):
            raise CurateError(
                "The database must be a URL such as postgresql://user:password@host/name. "
                "In the password, write / as %2F, ? as %3F and # as %23."
            )
        given = {"port": port or None, "public_url": public_url, "database": database}
        options |= {name: value for name, value in given.items() if value is not None}
        with _launched(workspace, options | ({"port": 0} if port == 0 else {})) as server:
            workspace.credentials.set(_SERVER_OPTIONS, options)
            connection = Connection(server.url, options["token"], server.public_url, own=True)
            save_connection(workspace, connection)
            resume_takedowns(workspace)  # The server's database may come from the same backup.
            # Left open for weeks, its log would be written into a backup that was put back meanwhile.
            workspace.close()
            yield server


@contextmanager
def client_even_if_stopped(workspace: Workspace) -> Iterator[Client]:
    """Like `open_client`, but runs the workspace's own server for the moment, on a spare port, if need be."""
    with ExitStack() as stack:
        try:
            client = open_client(workspace)
        except StudioError:
            connection = saved_connection(workspace)
            if not (connection and connection.own):
                raise
            stack.enter_context(workspace.exclusive(_SERVE))
            options = workspace.credentials.get(_SERVER_OPTIONS) | {"port": 0}
            url = stack.enter_context(_launched(workspace, options)).url
            client = Client(Connection(url, connection.token, connection.public_url, own=True))
        yield stack.enter_context(client)


def connect_server(workspace: Workspace, url: str, token: str, *, replace: bool = False) -> bool:
    """Uses a server that someone else runs. Returns whether it keeps annotators apart."""
    url, token = _checked_url(url), token.strip()
    if not (token.isascii() and token.isprintable() and token):
        raise CurateError("That is not a token. Copy one from Label Studio's Account & Settings page.")
    connection = Connection(url, token, url, own=False)
    if url.startswith("http:") and not connection.is_loopback:
        say(
            f"Warning: {url} is not encrypted, so tokens, passwords and clips cross the network in the clear."
        )
    with workspace.exclusive(_SERVE):
        if (previous := saved_connection(workspace)) and previous.url != url:
            _refuse_to_strand_answers(workspace, replace)
        with Client(connection) as client:
            client.check_token()
            save_connection(workspace, connection)
            return client.guarded


def _checked_url(url: str) -> str:
    url = url.strip().rstrip("/")
    if "@" in url or "?" in url:  # not quoted, since it may hold a password
        raise CurateError("Write the server's address with no login or query, as https://label.example.org.")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise CurateError(f"{url!r} is not a server's address. Write it as https://label.example.org.")


def _refuse_to_strand_answers(workspace: Workspace, replace: bool) -> None:
    if not replace and has_sent_tasks(workspace):
        raise CurateError(
            "This workspace has sent items to another Label Studio or database, and answers not yet pulled "
            "would stay there. Run `curate annotate pull` against it, then repeat this with --replace."
        )


@contextmanager
def _launched(workspace: Workspace, options: dict[str, Any]) -> Iterator[Server]:
    python = environment.server_python()
    data = workspace.root / DATA_FOLDER
    data.mkdir(mode=0o700, exist_ok=True)
    if not options["database"] and not (data / environment.DATABASE_FILE).exists():
        with atomic_path(data / environment.DATABASE_FILE) as partial:
            shutil.copyfile(environment.empty_database(), partial)
    variables = environment.server_variables(data) | {
        "SECRET_KEY": workspace.credentials.get_or_create("studio_secret", secrets.token_hex),
        "TOXCURATE_WORKSPACE": str(workspace.root),
        **{f"TOXCURATE_{name.upper()}": str(value) for name, value in options.items()},
    }
    log = data / LOG_FILE
    with log.open("wb") as log_file:
        process = subprocess.Popen(
            [python, environment.LAUNCHER, "serve"],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log_file,
        )
    # It also exits when its stdin closes, in case this process is killed. Answers are committed as they come.
    with process, ExitStack() as stack:
        stack.callback(process.kill)
        assert process.stdout is not None
        port = process.stdout.readline().decode().strip()
        if not port:
            raise _failure(
                f"Cannot listen on port {options['port']}. Free it, or choose another with --port", log
            )
        url = f"http://127.0.0.1:{port}"
        try:
            with Client(Connection(url, options["token"], url, own=True)) as client:
                client.check_token()  # Waits in the port's queue until the server is up.
        except StudioError as error:
            raise _failure("Label Studio did not start", log) from error
        yield Server(url, options["public_url"] or url, log, process)


def _failure(what: str, log: Path) -> CurateError:
    last_lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1:]
    return CurateError(f"{what}. {log} ends: {''.join(last_lines).strip() or '(nothing)'}")


# Their names in `tc.annotate`.
connect, serve = connect_server, running_server
