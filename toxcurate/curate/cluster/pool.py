"""Keeping workers busy: a thread for each takes tasks from one queue, and replaces its worker if it dies."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError

from toxcurate.curate.cluster.link import Link
from toxcurate.curate.cluster.worker import Place, places_on
from toxcurate.curate.media.recording import MediaError
from toxcurate.errors import CurateError
from toxcurate.progress import say

Job = TypeVar("Job")
Result = TypeVar("Result")

ATTEMPTS = 3  # at a task, and at starting a worker
_SURVEY_SECONDS = 5
_LONGEST_REST_SECONDS = 60


@dataclass
class _QueuedCall:
    run: Callable[[Link], Any]
    speech: bool
    future: Future[Any] = field(default_factory=Future)
    attempts: int = 0


@dataclass(eq=False)
class _Slot:
    place: Place
    on_gpu: bool  # hoped for, until the worker has said
    failures: int = 0  # of tasks, in a row


class Pool:
    """Workers start when there is work for them. Machines may join and leave at any time."""

    def __init__(self, gpus: bool) -> None:
        self._gpus = gpus
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._speech: deque[_QueuedCall] = deque()
        self._clips: deque[_QueuedCall] = deque()
        self._slots: list[_Slot] = []
        self._nodes: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._why_empty = "none of its machines offers a core. Add one with `ray start --address HOST:PORT`."
        self._survey()
        self._spawn(self._watch)

    @property
    def size(self) -> int:
        return max(1, len(self._slots))

    def map(
        self, work: Callable[[Link, Job], Result], jobs: Iterable[Job], *, speech: bool
    ) -> Iterator[tuple[Job, Result | MediaError]]:
        """Results as they are finished, and an error for a job that every attempt lost its worker on.

        Jobs are taken only as fast as results are.
        """
        waiting = iter(jobs)
        running: dict[Future[Any], Job] = {}
        try:
            while True:
                for job in islice(waiting, max(0, 2 * self.size - len(running))):
                    task = _QueuedCall(partial(lambda job, link: work(link, job), job), speech)
                    running[task.future] = job
                    self._enqueue(task)
                if not running:
                    return
                for future in wait(running, _SURVEY_SECONDS, FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            with self._changed:
                for queue in (self._speech, self._clips):
                    for task in [task for task in queue if task.future in running]:
                        queue.remove(task)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _spawn(self, target: Callable[[], None]) -> None:
        thread = threading.Thread(target=target, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _watch(self) -> None:
        while not self._closed.wait(_SURVEY_SECONDS):
            self._survey()

    def _survey(self) -> None:
        joined = [node for node in ray.nodes() if node["Alive"] and node["NodeID"] not in self._nodes]
        with self._changed:
            for node in joined:
                self._nodes.add(node["NodeID"])
                for place in places_on(node, self._gpus):
                    self._slots.append(slot := _Slot(place, place.gpu))
                    self._spawn(partial(self._serve, slot))

    def _enqueue(self, task: _QueuedCall) -> None:
        with self._changed:
            (self._speech if task.speech else self._clips).append(task)
            self._announce()

    def _announce(self) -> None:
        """Called with the lock held, after any change to the queues or the slots."""
        for queue in (self._speech, self._clips):
            while queue and not self._slots:
                error = CurateError(f"The Ray cluster has no workers: {self._why_empty}")
                queue.popleft().future.set_exception(error)
        self._changed.notify_all()

    def _queue_for(self, slot: _Slot) -> deque[_QueuedCall] | None:
        """Waits for work. A GPU writes slightly other words than a CPU, so only one kind transcribes."""
        with self._changed:
            while not self._closed.is_set():
                if self._speech and (slot.on_gpu or not any(other.on_gpu for other in self._slots)):
                    return self._speech
                if self._clips:
                    return self._clips
                self._changed.wait()
            return None

    def _serve(self, slot: _Slot) -> None:
        bad_starts, cause = 0, "it stopped"
        try:
            while bad_starts < ATTEMPTS and self._queue_for(slot) is not None:
                with closing(Link(slot.place, self._closed)) as link:
                    try:
                        link.wait_until_ready()
                    except (RayError, CurateError) as error:
                        bad_starts, cause = bad_starts + 1, _cause(error)
                        continue
                    with self._changed:
                        bad_starts, slot.on_gpu = 0, link.on_gpu
                        self._announce()
                    self._work(slot, link)
                # Healthy workers get the retries, and one that fails at once cannot empty the queue.
                self._closed.wait(min(2 ** (slot.failures - 1), _LONGEST_REST_SECONDS))
        finally:
            problem = f"a worker cannot start on {slot.place.host} ({cause})."
            with self._changed:
                self._slots.remove(slot)
                self._why_empty = f"{problem} Install the same toxcurate[ray] on every machine."
                self._announce()
            if self._slots and not self._closed.is_set():
                say(f"Going on with the other workers: {problem}")

    def _work(self, slot: _Slot, link: Link) -> None:
        """Gives the worker tasks until it is lost, or the pool is closed."""
        while True:
            with self._changed:
                if (queue := self._queue_for(slot)) is None:
                    return
                task = queue.popleft()
            try:
                try:
                    result = task.run(link)
                finally:
                    link.call("clear")
            except RayError as error:
                slot.failures += 1
                self._retry(task, f"{link.place.host} ({_cause(error)})")
                link.sweep()
                return
            except Exception as error:
                task.future.set_exception(error)
            else:
                slot.failures = 0
                task.future.set_result(result)

    def _retry(self, task: _QueuedCall, where: str) -> None:
        task.attempts += 1
        if task.attempts < ATTEMPTS:
            say(f"A worker failed on {where}. Its source will be tried again.")
            self._enqueue(task)
        else:
            detail = f"{ATTEMPTS} workers failed on it, the last on {where}. Try it without --ray."
            task.future.set_result(MediaError("worker-failed", detail))


def _cause(error: Exception) -> str:
    """One line of Ray's report. After a traceback, the last says most."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    has_traceback = any(line.lstrip().startswith('File "') for line in lines)
    return lines[-1 if has_traceback else 0].rstrip(".")
