"""A real Label Studio, started once per test session and shared between workspaces.

studio.attach(workspace)                               use the shared server; clips are uploaded to it
studio.answer(workspace, "a", {"severity": "0", ...})  log in as "a" and answer everything waiting
studio.answer(workspace, "a", lambda item_id: Answer(skip=True))
studio.workspace                                       the server's own toxcmm workspace, whose clips it reads
"""

from dataclasses import dataclass

import pytest

from toxcurate.annotate.studio.client import saved_connection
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
        """`answer` is a dict of classes, an Answer or None, or a function from an item's id to one of those."""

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
