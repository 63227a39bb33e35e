"""No command tries to contact anything that the user did not name."""

import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from typer.main import get_command
from uv import find_uv_bin

from tests.journey import browsing, watch
from tests.journey.hub import OWNER
from toxcurate.cli.main import app

# A server of our own on a second loopback address stands for another machine.
CONTROL = """
import contextlib, socket, subprocess, sys
from tests.journey.watch import mark_step
with socket.create_server(("127.0.0.1", 8001)), socket.create_server(("127.0.0.2", 8002)):
    mark_step(1)
    socket.create_connection(("127.0.0.1", 8001))
    mark_step(2)
    socket.create_connection(("127.0.0.2", 8002))
    mark_step(3)
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"a datagram", ("127.0.0.2", 8003))
mark_step(4)
with contextlib.suppress(socket.gaierror):
    socket.getaddrinfo("python.invalid", 80)
mark_step(5)
variables = {"UV_DEFAULT_INDEX": "http://native.invalid", "UV_HTTP_RETRIES": "0", "UV_NO_CACHE": "1"}
command = [sys.argv[1], "pip", "compile", "--no-config", "--python", sys.executable, "-"]
subprocess.run(command, input=b"anything", env=variables)
"""


def commands(group, above=()):
    for name, command in group.commands.items():
        yield from commands(command, (*above, name)) if hasattr(command, "commands") else [(*above, name)]


def test_the_watch_sees_connections_datagrams_and_lookups(can_watch, tmp_path, pytestconfig):
    command = watch.watched([sys.executable, "-c", CONTROL, find_uv_bin()], tmp_path / "trace")
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
    assert watch.attempts(tmp_path / "trace") == {
        2: {"127.0.0.2:8002"},
        3: {"127.0.0.2:8003"},
        4: {"python.invalid"},
        5: {"native.invalid"},
    }


def test_the_journey_takes_every_command(journey):
    taken = {tuple(step.arguments[:length]) for step in journey.steps for length in (1, 2)}
    assert set(commands(get_command(app))) - taken == set(), "add it to tests/journey/steps.py"


def test_nothing_tries_to_leave_the_machine(can_watch, journey):
    names = {step.number: str(step) for step in journey.steps}
    tried = {names.get(number): targets for number, targets in watch.attempts(journey.trace).items()}
    # The browser has errands of its own. What our pages ask of it is the next test's matter.
    assert {name: targets for name, targets in tried.items() if not str(name).startswith(browsing.STEP)} == {}


def test_the_pages_ask_only_the_server_that_they_came_from(journey):
    step = next((step for step in journey.steps if step.arguments[0] == browsing.STEP), None)
    if step is None:
        pytest.skip("chromium is not installed")
    assert step.as_expected, step.output
    addresses = [urlsplit(line) for line in step.output.splitlines()]
    [control] = [address for address in addresses if address.path == "/control"]
    [server] = {address.netloc for address in addresses if address.netloc and address != control}
    assert server.startswith("127.0.0.1:")
    assert any("/clips/" in address.path for address in addresses)
    assert sum(address.scheme == "file" for address in addresses) == 1


def test_a_cached_model_loads_without_asking_the_hub(journey):
    assert {str(s): s.hub_requests for s in journey.steps if s.hub_requests and not s.may_download} == {}


def test_a_download_asks_only_for_the_model(journey):
    requests = {path for step in journey.steps for path in step.hub_requests}
    assert any(path.endswith("model.safetensors") for path in requests)
    from_xet = {path for path in requests if path.startswith("/cas/") and "/reconstructions" in path}
    assert from_xet
    about_models = {path for path in requests if path.removeprefix("/api/models").startswith(f"/{OWNER}/")}
    assert requests - about_models - from_xet == set()


def test_no_library_keeps_events_to_send_later(journey):
    signs = ("intel", "microsoft", "onnxruntime", "telemetry", "agent", "usage")
    left = [path.relative_to(journey.home).as_posix().lower() for path in journey.home.rglob("*")]
    assert [name for name in left if any(sign in name for sign in signs)] == []


def test_importing_the_hub_first_does_not_switch_its_telemetry_on():
    code = "import huggingface_hub.constants as c, toxcurate; assert c.HF_HUB_DISABLE_TELEMETRY"
    subprocess.run([sys.executable, "-c", code], env={}, check=True)
