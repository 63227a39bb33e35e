"""Joining a Ray cluster, or starting one that listens on loopback and contacts nothing."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from toxcurate.errors import CurateError

_CONNECT_SECONDS = 5
_OWN_CLUSTER: dict[str, Any] = {
    "include_dashboard": False,
    "object_store_memory": 256 * 2**20,  # it holds only the pieces of files in transit
    "resources": {"TPU": 0},  # Ray asks Google's metadata server about any device that looks like one
}


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A program that has called `ray.init` itself keeps its own connection."""
    if ray.is_initialized():
        yield
        return
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    # Ray reports a worker's death on stdout, which belongs to the command's JSON, whatever it is told.
    with kept_private(), patch("ray._private.worker.print_to_stdstream", lambda *_, **__: None):
        try:
            _connect(address)
            yield
        finally:
            ray.shutdown()


@contextmanager
def kept_private() -> Iterator[None]:
    """Nodes that start in this block stay on loopback. If Ray renames what is replaced here, none starts."""
    with (
        # Ray's switch for a single machine, on every system. Without it, Ray listens on the network, at an
        # address that it finds by opening a socket towards 8.8.8.8.
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and the statistics off, this process asks three clouds' metadata servers
        # where it is. No setting stops that, and nothing here needs the process.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _connect(address: str) -> None:
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            ray.init(address, **quiet, **_OWN_CLUSTER)
            return
        if address != "auto":
            _knock(address)
        with patch.dict(os.environ, RAY_gcs_server_port_wait_time_s="1"):  # attempts, in fact
            ray.init(address, **quiet)
    except Exception as error:  # Ray raises many kinds, some of them bare
        # After "Last" comes a log or a traceback.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].partition(" Last ")[0].rstrip(".")
        if address == "local":
            raise CurateError(
                f"Ray could not start ({cause}). Remove the cause, or leave out --ray."
            ) from error
        raise CurateError(
            f"The Ray cluster at {address} cannot be reached ({cause}). Give the HOST:PORT that "
            "`ray start --head` printed, and run this on a machine that has joined the cluster."
        ) from error


def _knock(address: str) -> None:
    """Ray itself takes minutes to give up on a wrong address."""
    parts = urlsplit(address if address.startswith("ray://") else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("it is not of the form HOST:PORT")
    socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
