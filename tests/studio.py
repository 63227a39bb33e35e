"""A real Label Studio, started once per test session and shared between workspaces.

studio.attach(workspace)                               use the shared server; clips are uploaded to it
studio.answer(workspace, "a", {"severity": "0", ...})  log in as "a" and answer everything waiting
studio.answer(workspace, "a", lambda item_id: Answer(skip=True))
studio.workspace                                       the server's own toxcmm workspace, whose clips it reads
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import pytest

from toxcurate.annotate.studio import environment
from toxcurate.annotate.studio.client import Session
from toxcurate.annotate.studio.connection import Connection, saved_connection
from toxcurate.annotate.studio.projects import Account, log_in
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.annotate.studio.server import connect_server, running_server
from toxcurate.workspace import Workspace


@dataclass
class Studio:
    url: str
    token: str
    workspace: Workspace | None = None

    def attach(self, workspace):
        connect_server(workspace, self.url, self.token)
        return workspace

    def answer(self, workspace, name, answer, again=False):
        """`answer` is a dict of classes, an Answer or None, or a function from an item's id to those."""

        def choose(item_id):
            chosen = answer(item_id) if callable(answer) else answer
            return Answer(chosen) if isinstance(chosen, dict) else chosen

        return answer_as(workspace, name, choose, again=again)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    with (
        Workspace.create(tmp_path_factory.mktemp("studio"), "toxcmm") as workspace,
        running_server(workspace, port=0) as server,
    ):
        yield Studio(server.url, saved_connection(workspace).token, workspace)


@contextmanager
def stock_server(data):
    """Label Studio as a team would run it, with nothing added, reached by a personal access token."""
    python = environment.server_python()
    (data / environment.DATABASE_FILE).write_bytes(environment.empty_database().read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, owner = f"http://127.0.0.1:{port}", Account("owner@example.org", os.urandom(8).hex())
    command = [python, "-m", "label_studio.server", "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", str(port), "--username", owner.email, "--password", owner.password]
    with (data / "log").open("wb") as log:
        process = subprocess.Popen(command, env=environment.server_variables(data), stdout=log, stderr=log)
    try:
        while not _is_up(url):
            assert process.poll() is None, (data / "log").read_text(encoding="utf-8")
            time.sleep(0.2)
        with Session(Connection(url, "", url, own=False)) as session:
            assert log_in(session, owner)
            token = session.post("/api/token/", {})["token"]
        yield Studio(url, token)
    finally:
        process.kill()
        process.wait()


def _is_up(url):
    try:
        return httpx.get(f"{url}/health/", trust_env=False).is_success
    except httpx.TransportError:
        return False
