"""The stages on a real cluster of two nodes, against the same commands on one machine."""

import ipaddress
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import toxcurate as tc
from tests.cluster import loopback_cluster, ray_environment
from tests.command import run_curate
from tests.subtitled import make_subtitled
from toxcurate.curate import pipeline

pytest.importorskip("ray")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports several nodes on Linux only")

VIDEOS = sorted((Path(pipeline.__file__).parents[1] / "workflows" / "sample").glob("*.mp4"))[:3]
MODEL = ("--model", "openai/whisper-tiny")

# The nodes do share this disk, so the driver describes its files wrongly, and they have to be sent.
UNSHARED = """
from toxcurate.curate.cluster import jobs, link
link.file_mark = lambda path: None
jobs.folder_stamp = lambda folder: "elsewhere"
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def nodes(cache):
    """The second node claims a GPU that its worker cannot use."""
    with loopback_cluster(gpus=(0, 1), TOXCURATE_CACHE=str(cache), CUDA_VISIBLE_DEVICES="99") as started:
        yield started


@pytest.fixture(scope="module")
def on_one_machine(tmp_path_factory):
    with tc.Workspace.create(tmp_path_factory.mktemp("local"), "toxcmm") as workspace:
        run_curate(workspace, "run", *VIDEOS, *MODEL)
        found = contents(workspace)
    assert len(found["clips"]) == 2 * len(found["items"]) >= 20
    return found


def contents(workspace):
    lists = {kind: run_curate(workspace, "list", kind, "--json").rows for kind in ("words", "items")}
    spans, runs = (
        sorted(map(tuple, workspace.db.execute(f"SELECT * FROM {table}")))
        for table in ("spans", "stage_runs")
    )
    clips = {
        workspace.relative(path): path.read_bytes() for path in workspace.path("media/clips").rglob("*.*")
    }
    return lists | {"spans": spans, "runs": runs, "clips": clips}


def start(environment, workspace, *arguments, first=""):
    program = f"{first}\nfrom toxcurate.cli.main import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", program, "-w", str(workspace.root), *map(str, arguments), "--json"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )


def finish(driver, status=0):
    output, said = driver.communicate()
    assert driver.returncode == status, output + said
    assert "Traceback" not in said
    return [json.loads(line) for line in output.splitlines()], said


def worker_in(nodes, method, driver):
    while not (workers := nodes.running(method)):
        assert driver.poll() is None, driver.communicate()
        time.sleep(0.03)
    return workers[0]


def test_killed_workers_and_unshared_files_change_no_record_and_no_clip(
    nodes, cache, workspace, on_one_machine
):
    driver = start(
        nodes.environment, workspace, "run", "--ray", nodes.address, *VIDEOS, *MODEL, first=UNSHARED
    )
    for method in ("transcribe", "encode"):
        worker_in(nodes, method, driver).kill()
    _, said = finish(driver)
    assert "will be tried again" in said
    assert contents(workspace) == on_one_machine
    assert (cache / "checkpoints" / "elsewhere" / "model.safetensors").is_file()
    assert find_spec("silero_vad") or list(cache.glob("silero-vad-*.onnx"))
    assert list((cache / "cluster").iterdir()) == []


def test_bad_sources_stop_no_other_even_if_they_kill_every_worker(curate, nodes, workspace, tmp_path):
    files = [make_subtitled(tmp_path / f"{seed}.wav", seed=seed) for seed in range(4)]
    curate(workspace, "run", *files, "--subtitles", "--no-clips")
    sources = [row["id"] for row in curate(workspace, "list", "sources", "--json").rows]
    gone, damaged, deadly, _ = (next(workspace.path(f"media/sources/{id}").glob("*.wav")) for id in sources)
    gone.unlink()
    damaged.write_text("not a sound")
    crash = f"""
import os
from toxcurate.curate.cluster import jobs
encode = jobs._encode
def crash(link, media, cuts):
    if str(media) == {str(deadly)!r}:
        link.call("__ray_call__", lambda worker: os._exit(1))
    return encode(link, media, cuts)
jobs._encode = crash
"""
    rows, _ = finish(
        start(nodes.environment, workspace, "cut", "--ray", nodes.address, first=crash), status=1
    )
    assert [(row["reason"], row["clips"]) for row in rows] == [
        ("missing", 0),
        ("unreadable", 0),
        ("worker-failed", 0),
        (None, 3),
    ]


def test_workers_of_another_version_are_refused(curate, nodes, workspace, tmp_path):
    curate(workspace, "run", make_subtitled(tmp_path / "a.wav"), "--subtitles", "--no-clips")
    older = "import toxcurate; toxcurate.__version__ = '0.0.1'"
    _, said = finish(
        start(nodes.environment, workspace, "cut", "--ray", nodes.address, first=older), status=1
    )
    assert "has no workers" in said and "this machine has toxcurate 0.0.1" in said


def test_the_work_goes_on_when_a_whole_node_dies(curate, nodes, workspace, on_one_machine):
    """It comes last among the tests that use the cluster."""
    curate(workspace, "run", *VIDEOS, *MODEL, "--no-clips")
    driver = start(nodes.environment, workspace, "cut", "--ray", nodes.address)
    raylets = [child for child in nodes.process.children() if child.name() == "raylet"]
    second = max(raylets, key=psutil.Process.create_time)
    while not any(worker.parent() == second for worker in nodes.running("encode")):
        if driver.poll() is not None:
            pytest.skip("the first node had finished before the second began")
        time.sleep(0.03)
    for process in [second, *second.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    finish(driver)
    assert contents(workspace) == on_one_machine


def test_our_own_cluster_stays_on_loopback_and_ends_with_ctrl_c(workspace):
    with ray_environment() as environment:
        driver = start(environment, workspace, "run", "--ray", *VIDEOS, *MODEL)
        next(row for row in map(json.loads, driver.stdout) if row["stage"] == "transcribe")
        processes = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
        hosts, commands = set(), ""
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                commands += " ".join(process.cmdline())
                hosts |= {
                    end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end
                }
        driver.send_signal(signal.SIGINT)
        driver.communicate()
        _, alive = psutil.wait_procs(processes[1:], timeout=60)
    assert hosts and all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)
    assert "gcs_server" in commands and "dashboard.py" not in commands
    assert driver.returncode == 130
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_an_unreachable_cluster_is_one_clear_error(curate, workspace):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        said = curate(workspace, "transcribe", "--ray", address, ok=False, process=True).stderr
    assert f"The Ray cluster at {address} cannot be reached" in said
    assert "HOST:PORT" in curate(workspace, "cut", "--ray", "head", ok=False, process=True).stderr
