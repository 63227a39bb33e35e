"""Scraping, transcribing and cutting at the same time, each in a thread of its own."""

import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from toxcurate.curate.cluster import RayChoice
from toxcurate.curate.cutting import iter_cut
from toxcurate.curate.scraping import ScrapeOptions, iter_scrape
from toxcurate.curate.transcription import with_items
from toxcurate.curate.transcripts.stage import TranscriptionStage
from toxcurate.display import tabular
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source
from toxcurate.workspace.queries.stage_runs import progress_of

STAGES = ("scrape", "transcribe", "cut")

_Inbox = SimpleQueue[str | None]  # ids of sources that a stage may take up; None ends them


@tabular
def run(
    workspace: Workspace,
    sources: str | Path | Iterable[str | Path] = (),
    options: ScrapeOptions | None = None,
    *,
    model: str | None = None,
    subtitles: bool | None = None,
    clips: bool = True,
    ray: RayChoice = False,
    **settings: Any,
) -> list[tuple[str, Outcome]]:
    """`scrape`, `transcribe` and `cut`, overlapped. Returns each outcome with the name of its stage.

    It also finishes what earlier commands left waiting. `model` and `subtitles` redo only the named sources.
    `ray` is True or a cluster's address, to transcribe and encode on Ray. `settings` are those of `scrape`.
    """
    options = ScrapeOptions.of(options, **settings)
    return list(iter_run(workspace, sources, options, model=model, subtitles=subtitles, clips=clips, ray=ray))


def iter_run(
    workspace: Workspace,
    sources: str | Path | Iterable[str | Path] = (),
    options: ScrapeOptions | None = None,
    *,
    model: str | None = None,
    subtitles: bool | None = None,
    clips: bool = True,
    ray: RayChoice = False,
) -> Iterator[tuple[str, Outcome]]:
    """Yields the outcomes as they come."""
    if options and options.dry_run:
        yield from (("scrape", outcome) for outcome in iter_scrape(workspace, sources, options))
        return
    has_inputs = bool(sources or (options and (options.search or options.from_file)))
    transcription = TranscriptionStage(workspace, model, subtitles)
    to_transcribe, to_cut = _Inbox(), _Inbox()

    def scraping() -> Iterator[Outcome]:
        named = set()
        for outcome in iter_scrape(workspace, sources, options) if has_inputs else ():
            yield outcome
            if outcome.status != "failed" and get_source(workspace, outcome.subject):
                named.add(outcome.subject)
                to_transcribe.put(outcome.subject)
        for source_id, progress in progress_of(workspace).items():
            if source_id not in named and (progress.awaits_transcription or progress.awaits_cutting):
                (to_transcribe if progress.awaits_transcription else to_cut).put(source_id)

    def transcribing() -> Iterator[Outcome]:
        for batch in _batches(to_transcribe):
            wordless = dict.fromkeys(batch)
            for outcome in with_items(workspace, transcription.run(batch, cluster)):
                yield outcome
                del wordless[outcome.subject]
                if outcome.status != "failed":
                    to_cut.put(outcome.subject)
            for source_id in wordless:
                to_cut.put(source_id)

    def cutting() -> Iterator[Outcome]:
        for batch in _batches(to_cut):
            yield from iter_cut(workspace, batch, clips=clips, ray=cluster)

    with transcription.open_cluster(ray) as cluster:
        transcription.remember_overrides()
        yield from _side_by_side(
            workspace, [(scraping, to_transcribe), (transcribing, to_cut), (cutting, _Inbox())]
        )


def _batches(inbox: _Inbox) -> Iterator[list[str]]:
    """Whatever has arrived since the last batch, each id once. Waits only while there is nothing."""
    seen: set[str] = set()
    ended = False
    while not ended:
        arrived = [inbox.get()]
        arrived += [inbox.get() for _ in range(inbox.qsize())]
        ended = None in arrived
        if batch := [source for source in dict.fromkeys(arrived) if source and source not in seen]:
            seen.update(batch)
            yield batch


def _side_by_side(
    workspace: Workspace, stages: list[tuple[Callable[[], Iterator[Outcome]], _Inbox]]
) -> Iterator[tuple[str, Outcome]]:
    """If one stage raises, the others stop after their current source, and the error is raised here."""
    results: SimpleQueue[tuple[str, Outcome] | BaseException | None] = SimpleQueue()
    stop = threading.Event()

    def work(name: str, stage: Callable[[], Iterator[Outcome]], following: _Inbox) -> None:
        try:
            for outcome in stage():
                results.put((name, outcome))
                if stop.is_set():
                    break
        except BaseException as error:
            stop.set()
            results.put(error)
        finally:
            workspace.close()  # this thread's connection
            following.put(None)
            results.put(None)

    # Daemons, so that Ctrl-C need not wait for an hour of audio. Every write is atomic.
    for name, (stage, following) in zip(STAGES, stages, strict=True):
        threading.Thread(target=work, args=(name, stage, following), daemon=True).start()
    errors = []
    try:
        for _ in stages:
            while (result := results.get()) is not None:
                if isinstance(result, BaseException):
                    errors.append(result)
                else:
                    yield result
    finally:
        stop.set()
    if errors:
        raise errors[0]
