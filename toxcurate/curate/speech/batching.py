"""Hearing many recordings' windows in full batches, two batches at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import pairwise
from math import ceil

from toxcurate.curate.speech.jobs import Heard, Job
from toxcurate.curate.speech.runtime import LANES, Runtime
from toxcurate.curate.speech.windows import Window
from toxcurate.devices import halved_after, is_out_of_memory

Batch = list[tuple[Job, Window]]

_MOST_OPEN_RECORDINGS = 128  # each holds a file open


class Batcher:
    def __init__(self, runtime: Runtime, hear: Callable[[Batch], list[Heard]]) -> None:
        self._runtime, self._hear, self._lanes = runtime, hear, LANES
        self._waiting: deque[Batch] = deque()  # the parts that `_divide` makes
        self._running: dict[Future[list[Heard]], tuple[Batch, bool]] = {}  # and whether it runs alone

    def complete(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Yields the jobs in turn, once they have no windows left to hear. It reads ahead in `jobs`."""
        unopened, opened = iter(jobs), deque[Job]()
        threads = ThreadPoolExecutor(LANES)
        try:
            while True:
                while opened and not opened[0].unheard:
                    yield opened.popleft()
                self._collect(done for done in list(self._running) if done.done())
                is_short = sum(map(len, self._waiting)) < self._runtime.batch_size
                if is_short and len(opened) < _MOST_OPEN_RECORDINGS and (job := next(unopened, None)):
                    opened.append(job)
                    self._waiting += self._divide(job)
                elif self._waiting and len(self._running) < self._lanes:
                    batch = self._next_batch()
                    self._running[threads.submit(self._hear, batch)] = batch, self._lanes == 1
                elif self._running:
                    self._collect(wait(self._running, return_when=FIRST_COMPLETED).done)
                elif not opened:
                    return
        finally:
            threads.shutdown(wait=False)

    def _divide(self, job: Job) -> list[Batch]:
        """Equal parts, as many for each lane. They depend on the recording alone."""
        windows = [(job, window) for window in job.unheard]
        count = min(len(windows), LANES * ceil(len(windows) / LANES / self._runtime.batch_size))
        edges = [part * len(windows) // count for part in range(count)]
        return [windows[start:end] for start, end in pairwise([*edges, len(windows)])]

    def _next_batch(self) -> Batch:
        """Leaves a share of the waiting windows to any other lane that is free."""
        share = ceil(sum(map(len, self._waiting)) / (self._lanes - len(self._running)))
        batch = self._waiting.popleft()
        while self._waiting and len(batch) + len(self._waiting[0]) <= min(share, self._runtime.batch_size):
            if not self._runtime.mixes_recordings:
                break
            batch += self._waiting.popleft()
        return batch

    def _collect(self, finished: Iterable[Future[list[Heard]]]) -> None:
        for future in finished:
            batch, was_alone = self._running.pop(future)
            try:
                results = future.result()
            except Exception as error:
                self._make_room(batch, error, was_alone)
                continue
            for (job, window), heard in zip(batch, results, strict=True):
                job.add(window, heard)
                if not job.unheard:
                    job.plan_next_attempt()
                    self._waiting.extendleft(self._divide(job))

    def _make_room(self, batch: Batch, error: Exception, was_alone: bool) -> None:
        """Short of memory, the batches first take turns, and then are halved. Any other error is raised."""
        if was_alone or not is_out_of_memory(error):
            self._runtime.batch_size = halved_after(error, len(batch))
        self._lanes, size = 1, self._runtime.batch_size
        self._waiting.extendleft(batch[first : first + size] for first in range(0, len(batch), size))
