import json
import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx
import pytest

import toxcurate as tc
from tests.annotate.studio.builders import assign, clip_url, make_items, server_tasks
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio import environment
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.client import StudioError
from toxcurate.annotate.studio.pulling import pull
from toxcurate.annotate.studio.purging import purge_copies
from toxcurate.annotate.studio.scripted import Answer, annotator_session
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import held_copies


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_answers_survive_a_killed_server_and_a_moved_workspace(workspace, curate, tmp_path):
    items = make_items(workspace, 2)
    assign(workspace, "one", items)
    command = [
        sys.executable,
        "-m",
        "toxcurate",
        "-w",
        workspace.root,
        "annotate",
        "serve",
        "--port=0",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as serving:
        try:
            url = json.loads(serving.stdout.readline())["url"]
            workspace.close()
            assert not workspace.path("curate.db-wal").exists()  # so a backup can be put back now
            login = create_account(workspace, "one")
            send(workspace)
            tc.annotate.answer_as(
                workspace, "one", {items[0]: Answer({"severity": "0", "sentiment": "neutral"})}.get
            )
            assert "Another command" in curate(workspace, "annotate", "serve", ok=False).stderr
            workspace.close()
            with Workspace(shutil.copytree(workspace.root, tmp_path / "copy")) as copy:  # noqa: SIM117
                with pytest.raises(StudioError, match="was started for"):
                    send(copy)
        finally:
            serving.kill()
    while is_listening(url):  # The server follows its parent.
        time.sleep(0.05)
    assert "curate annotate serve" in curate(workspace, "annotate", "pull", ok=False).stderr
    if os.name == "posix":
        assert (workspace.root / "studio").stat().st_mode & 0o077 == 0

    workspace.close()
    with Workspace(workspace.root.rename(tmp_path / "moved é")) as moved:
        with tc.annotate.serve(moved, urlsplit(url).port, public_url="https://label.example.org/") as server:
            assert server.url == url
            assert (pull(moved).answers, send(moved).added) == (1, 0)
            remote = create_account(moved, "one")
            assert (remote.url, remote.password) == ("https://label.example.org/user/login/", login.password)
            with annotator_session(moved, "one") as session:
                for task in server_tasks(moved, "one"):
                    assert session.send("GET", clip_url(task)).status_code == 200
            for host, status in {"label.example.org": 200, "elsewhere.example.org": 400}.items():
                page = httpx.get(f"{url}/user/login/", headers={"Host": host}, trust_env=False)
                assert page.status_code == status
        assert not is_listening(url)
        assert purge_copies(moved, held_copies(moved, items)) == 2  # It starts the server for itself.


def test_a_busy_port_is_an_error(workspace, curate):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            f"Cannot listen on port {port}"
            in curate(workspace, "annotate", "serve", "--port", port, ok=False).stderr
        )


def test_the_server_inherits_no_setting_that_would_open_it_up(monkeypatch, tmp_path):
    for name in ("HOST", "DATABASE_NAME", "LABEL_STUDIO_COLLECT_ANALYTICS", "PYTHONPATH"):
        monkeypatch.setenv(name, "inherited")
    variables = environment.server_variables(tmp_path)
    assert "inherited" not in variables.values()
    assert variables["LABEL_STUDIO_COLLECT_ANALYTICS"] == "false"


def test_connecting_checks_the_token_and_says_what_is_enforced(studio, stock_studio, workspace, curate):
    def connect(server, token, ok=True):
        return curate(workspace, "annotate", "connect", server.url + "/", "--token", token, "--json", ok=ok)

    assert "no Label Studio yet" in curate(workspace, "annotate", "pull", ok=False).stderr
    assert "does not accept the token" in connect(studio, "0" * 40, ok=False).stderr
    assert "does not accept the token" in connect(stock_studio, "a.b.c", ok=False).stderr
    assert connect(studio, studio.token).rows[0]["blind"]
    stock = connect(stock_studio, f" {stock_studio.token}\n")
    assert not stock.rows[0]["blind"]
    assert "no roles" in stock.stderr
    assign(workspace, "one", [])
    assert create_account(workspace, "one") == create_account(workspace, "one")
    with pytest.raises(CurateError, match="reset_password"):
        create_account(workspace, "one", reset=True)


def test_changing_server_is_deliberate_and_rebuilds_the_projects(
    studio, stock_studio, make_workspace, curate
):
    workspace = stock_studio.attach(make_workspace("dravidian-sentiment"))
    assign(workspace, "one", make_items(workspace, 2))
    send(workspace)
    connect = [workspace, "annotate", "connect", studio.url, "--token", studio.token]
    assert "--replace" in curate(*connect, ok=False).stderr
    assert "--replace" in curate(workspace, "annotate", "serve", ok=False).stderr
    curate(*connect, "--replace")
    assert send(workspace).added == 2
    assert studio.answer(workspace, "one", {"sentiment": "mixed"}) == pull(workspace).answers == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["connect", "label.example.org", "--token", "x"], "not a server's address"),
        (["connect", "http://127.0.0.1:port", "--token", "x"], "not a server's address"),
        (["serve", "--public-url", "https://example.org/label"], "cannot have a path"),
        (["serve", "--database", "mysql://localhost/labels"], "postgresql://"),
    ],
)
def test_bad_options_are_named(workspace, curate, arguments, message):
    assert message in curate(workspace, "annotate", *arguments, ok=False).stderr
