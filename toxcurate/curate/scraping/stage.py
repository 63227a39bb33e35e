"""The scrape stage: sends each input to the code that reads its kind."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toxcurate.arguments import one_or_many
from toxcurate.curate.copies import fingerprint_older_sources
from toxcurate.curate.scraping.comments import add_comment_table
from toxcurate.curate.scraping.corpus import add_corpus_table, locate
from toxcurate.curate.scraping.downloads import add_saved_comments
from toxcurate.curate.scraping.lists import LIST_SUFFIXES, ListEntry, read_list
from toxcurate.curate.scraping.local import add_file, media_files
from toxcurate.display import tabular
from toxcurate.errors import CurateError, Unclear
from toxcurate.options import ScrapeOptions
from toxcurate.progress import track
from toxcurate.schemas.addresses import as_url, hide_secrets
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import has_imported_items

if TYPE_CHECKING:
    from toxcurate.curate.scraping.remote import Fetcher

DEFAULT_SEARCH_RESULTS = 20
_RESULTS_READ_PER_RESULT_WANTED = 10  # filters turn many away
_COUNTED_REASONS = ("already-scraped", "dry-run", "incomplete-comments")  # towards --limit


@tabular
def scrape(
    workspace: Workspace,
    sources: str | Path | Iterable[str | Path] = (),
    options: ScrapeOptions | None = None,
    **settings: Any,
) -> list[Outcome]:
    """Stores what the addresses, files, folders and tables hold. A failed input never stops the others.

    `settings` are fields of `ScrapeOptions`, as in `search="hindi roast", limit=50, after="2024-01-01"`.
    """
    return list(iter_scrape(workspace, sources, ScrapeOptions.of(options, **settings)))


def iter_scrape(
    workspace: Workspace,
    sources: str | Path | Iterable[str | Path] = (),
    options: ScrapeOptions | None = None,
) -> Iterator[Outcome]:
    """Yields each outcome as its source is stored. Its subject is the source's id, where there is one."""
    options = options or ScrapeOptions()
    sources = list(one_or_many(sources))
    if not (sources or options.search or options.from_file):
        raise CurateError("Nothing to scrape. Give an address, a file or a folder, --search or --from-file.")
    with workspace.exclusive("scrape"), ExitStack() as cleanup, track("Sources") as advance:
        if not options.dry_run:
            fingerprint_older_sources(workspace)
        # An imported row can be told to name one file only when all are here. Until then none may be cut.
        has_rows, waiting = not options.dry_run and has_imported_items(workspace), []
        inputs = _Inputs(workspace, options, cleanup)
        for outcomes in (
            *map(inputs.argument, sources),
            *(inputs.list_file(Path(path)) for path in options.from_file),
            *map(inputs.search, options.search),
        ):
            for outcome in outcomes:
                if has_rows and outcome.subject.startswith("file-"):
                    waiting.append(outcome)
                else:
                    yield outcome
                advance(1)
        if has_rows:
            from toxcurate.curate.imported.joining import join_scraped

            join_scraped(workspace)
        yield from waiting


class _Inputs:
    def __init__(self, workspace: Workspace, options: ScrapeOptions, cleanup: ExitStack) -> None:
        self._workspace, self._options, self._cleanup = workspace, options, cleanup
        self._for_comments = workspace.recipe.unit == "comment"

    @cached_property
    def _fetcher(self) -> "Fetcher":
        # Local files should not wait for yt-dlp to load.
        from toxcurate.curate.scraping.remote import Fetcher

        fetcher = Fetcher(self._workspace, self._options)
        self._cleanup.callback(fetcher.client.close)
        return fetcher

    def argument(self, source: str | Path) -> Iterator[Outcome]:
        text = str(source)
        path = locate(Path(), text) if text and "://" not in text else None
        if path and path.is_file() and path.suffix.lower() in LIST_SUFFIXES:
            yield from self.list_file(path)
        elif entry := path or (as_url(text.strip()) if isinstance(source, str) else None):
            yield from _limited(self._entry(entry), self._options.limit)
        else:
            detail = (
                "It is not a file, a folder, or an address that starts with https://. Check its spelling."
            )
            yield Outcome(hide_secrets(text), "failed", "not-found", detail)

    def search(self, words: str) -> Iterator[Outcome]:
        limit = self._options.limit or DEFAULT_SEARCH_RESULTS
        results = self._fetcher.fetch(f"ytsearch{limit * _RESULTS_READ_PER_RESULT_WANTED}:{words}")
        yield from _limited(results, limit)

    def list_file(self, path: Path) -> Iterator[Outcome]:
        try:
            listed = read_list(path, self._workspace.recipe, self._options)
        except CurateError as error:
            reason = Unclear.reason if isinstance(error, Unclear) else "bad-list"
            yield Outcome(str(path), "failed", reason, str(error).removeprefix(f"{path}: "))
            return
        if isinstance(listed, list):
            outcomes = (outcome for entry in listed for outcome in self._entry(entry))
            yield from _limited(outcomes, self._options.limit)
        elif self._for_comments:
            yield from add_comment_table(
                self._workspace, listed.table, listed.videos, dry_run=self._options.dry_run
            )
        else:
            yield from add_corpus_table(self._workspace, listed.table, listed.videos, self._options)

    def _entry(self, entry: ListEntry) -> Iterator[Outcome]:
        if isinstance(entry, Outcome):
            yield entry
        elif isinstance(entry, str):
            yield from self._fetcher.fetch(entry)
        elif self._for_comments:
            yield from add_saved_comments(self._workspace, entry, self._options)
        else:
            files = list(media_files(self._workspace, entry)) if entry.is_dir() else [entry]
            if not files:
                yield Outcome(str(entry), "failed", "no-videos", "The folder holds no audio or video files.")
            for file in files:
                yield add_file(self._workspace, file, self._options)


def _limited(outcomes: Iterator[Outcome], limit: int | None) -> Iterator[Outcome]:
    """Videos that are here already count too, so that running a command again fetches nothing new."""
    taken = set()
    for outcome in outcomes:
        yield outcome
        if outcome.status == "done" or outcome.reason in _COUNTED_REASONS:
            taken.add(outcome.subject)
            if len(taken) == limit:
                return
