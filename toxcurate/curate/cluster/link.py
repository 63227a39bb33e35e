"""The driver's end of one worker: calling it, and moving files to and from it in pieces."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from toxcurate.curate.cluster.worker import PIECE_BYTES, Place, Worker, file_mark, sweep, versions
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.progress import say

_POLL_SECONDS = 0.25
_SLOW_START_SECONDS = 60
_SWEEP_SECONDS = 60
# Bounds the driver's memory, whatever the number of workers and the size of the files.
_pieces_in_transit = threading.Semaphore(16)


class Link:
    """Ray's errors pass through, and mean that the worker is lost or broken."""

    def __init__(self, place: Place, closed: threading.Event) -> None:
        self.place, self._closed = place, closed
        self.on_gpu = False
        self._on_its_node = NodeAffinitySchedulingStrategy(place.node, soft=False)
        self._actor: Any = (
            ray.remote(Worker)
            .options(num_cpus=place.cores, num_gpus=int(place.gpu), scheduling_strategy=self._on_its_node)
            .remote(place.cores)
        )

    def wait_until_ready(self) -> None:
        slow = f"Waiting for free cores on {self.place.host}: another job may be using them."
        theirs, self.on_gpu = self.call("describe", self.place.gpu, if_slow=slow)
        if theirs != versions():
            raise CurateError(f"it has {theirs}, and this machine has {versions()}")

    def close(self) -> None:
        ray.kill(self._actor)

    def sweep(self) -> None:
        """After the worker was lost, deletes its copy of a source, if its machine is still there."""
        task = ray.remote(sweep).options(num_cpus=0, max_retries=0, scheduling_strategy=self._on_its_node)
        with suppress(RayError):
            ray.get(task.remote(), timeout=_SWEEP_SECONDS)

    def call(self, method: str, *arguments: object, if_slow: str = "") -> Any:
        answer, began = getattr(self._actor, method).remote(*arguments), time.monotonic()
        while not self._closed.is_set():
            try:
                return ray.get(answer, timeout=_POLL_SECONDS)
            except RayTaskError as error:
                if isinstance(error.cause, CurateError):
                    raise CurateError(f"On {self.place.host}: {error.cause}") from None
                raise
            except GetTimeoutError:
                if if_slow and time.monotonic() - began > _SLOW_START_SECONDS:
                    say(if_slow)
                    if_slow = ""
        raise CurateError("The work on the cluster was stopped.")

    def provide(self, media: Path) -> Path:
        """Where the worker can read this file: at the same path if it is shared, or else in a copy."""
        if self.call("sees", media, file_mark(media)):
            return media
        return self.send([media], "media") / media.name

    def send(self, files: list[Path], folder_name: str) -> Path:
        """Returns the worker's folder, which lasts for this task."""
        folder: Path = self.call("scratch") / folder_name
        for path in files:
            with path.open("rb") as file:
                more = True
                while more:
                    with _pieces_in_transit:
                        self.call("append", folder / path.name, file.read(PIECE_BYTES))
                    more = bool(file.peek(1))
        return folder

    def fetch(self, theirs: Path, ours: Path) -> None:
        with atomic_path(ours) as partial, partial.open("wb") as file:
            more = True
            while more:
                with _pieces_in_transit:
                    more = file.write(self.call("read", theirs, file.tell())) == PIECE_BYTES
