"""A real Ray cluster of several nodes, on loopback, in a process of its own."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

_PROGRAM = """
import json, sys
from ray.cluster_utils import Cluster
from toxcurate.curate.cluster.connection import kept_private

with kept_private():
    cluster = Cluster()
    for gpus in sys.argv[1:]:
        cluster.add_node(num_cpus=1, num_gpus=int(gpus), resources={"TPU": 0}, include_dashboard=False)
    print(cluster.gcs_address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
"""


@dataclass
class Nodes:
    address: str
    environment: dict  # for the driver
    process: psutil.Process

    def running(self, method):
        """The workers of this cluster that are inside this method now. Ray puts it in their titles."""
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if "".join(child.cmdline()).strip() == f"ray::Worker.{method}":
                    found.append(child)
        return found


@contextmanager
def ray_environment():
    """Ray's files go to a folder of their own, with a path short enough for its sockets."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        yield os.environ | {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_ADDRESS": ""}


@contextmanager
def loopback_cluster(gpus=(0, 0), **variables):
    """A node of one core for each entry, which is the number of GPUs that it claims to have."""
    command = [sys.executable, "-c", _PROGRAM, *map(str, gpus)]
    with (
        ray_environment() as environment,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment | variables, text=True
        ) as process,
    ):
        address = process.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield Nodes(address, environment, psutil.Process(process.pid))
        process.communicate()
