import os
import socket
import subprocess
import time

import httpx
import pytest

from tests.studio import Studio, studio  # noqa
from toxcurate.annotate.studio import environment
from toxcurate.annotate.studio.client import Connection, Session
from toxcurate.annotate.studio.users import Account, log_in


@pytest.fixture(scope="session")
def stock_studio(tmp_path_factory):
    """Label Studio as a team would run it, with nothing added, reached by a personal access token."""
    python, data = environment.server_python(), tmp_path_factory.mktemp("stock")
    (data / environment.DATABASE_FILE).write_bytes(environment.empty_database().read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, owner = f"http://127.0.0.1:{port}", Account("owner@example.org", os.urandom(8).hex())
    command = [python, "-m", "label_studio.server", "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", str(port), "--username", owner.email, "--password", owner.password]
    with (data / "log").open("wb") as log:
        process = subprocess.Popen(command, env=environment.server_variables(data), stdout=log, stderr=log)
    try:
        while not answers(url):
            assert process.poll() is None, (data / "log").read_text(encoding="utf-8")
            time.sleep(0.2)
        with Session(Connection(url, "", url, own=False)) as session:
            assert log_in(session, owner)
            token = session.post("/api/token/", {})["token"]
        yield Studio(url, token)
    finally:
        process.kill()
        process.wait()


def answers(url):
    try:
        return httpx.get(f"{url}/health/", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(params=["studio", "stock_studio"])
def any_studio(request):
    return request.getfixturevalue(request.param)
