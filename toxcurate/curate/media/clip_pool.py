"""Encoding clips on every core. It knows files and spans, and nothing of the workspace."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from toxcurate.curate.media.encoding import ClipWriter
from toxcurate.curate.media.recording import MediaError

Job = TypeVar("Job")
Result = TypeVar("Result")

# Neighbouring clips share a decoder. Longer batches would leave cores idle at the end.
_MOST_CUTS_PER_BATCH = 8


@dataclass(frozen=True)
class Cut:
    key: str
    start: float
    end: float
    files: dict[str, Path]  # by "video" and "audio"; a file that exists already is left as it is


Encoded = list[tuple[Cut, MediaError | None]]


def encode_cuts(by_media: Mapping[Path, list[Cut]], workers: int | None = None) -> Iterator[Encoded]:
    """Yields a few cuts at a time as they are finished, each with the reason if it could not be made."""
    workers = workers or _cores()
    size = max(1, min(_MOST_CUTS_PER_BATCH, sum(map(len, by_media.values())) // (4 * workers)))
    batches = []
    for media, cuts in by_media.items():
        in_order = sorted(cuts, key=lambda cut: cut.start)
        batches += [(media, in_order[first : first + size]) for first in range(0, len(cuts), size)]
    return in_threads(lambda batch, stop: _encode(*batch, stop), batches, workers)


def in_threads(
    work: Callable[[Job, threading.Event], Result], jobs: Iterable[Job], workers: int | None = None
) -> Iterator[Result]:
    """Results as they are finished. PyAV releases the GIL while it works, so threads fill the cores.

    `work` is also given an event, which is set once nobody waits for its result.
    """
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers or _cores())
    try:
        for future in as_completed([pool.submit(work, job, stop) for job in jobs]):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def is_there(path: Path) -> bool:
    # A power cut can leave a renamed file empty.
    return path.is_file() and path.stat().st_size > 0


def _encode(media: Path, cuts: list[Cut], stop: threading.Event) -> Encoded:
    try:
        writer = ClipWriter(media)
    except MediaError as error:
        return [(cut, error) for cut in cuts]
    results: Encoded = []
    with writer:
        for cut in cuts:
            if stop.is_set():
                break
            try:
                for kind, path in cut.files.items():
                    if not is_there(path):
                        write = writer.write_video if kind == "video" else writer.write_audio
                        write(cut.start, cut.end, path)
                results.append((cut, None))
            except MediaError as error:
                results.append((cut, error))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
