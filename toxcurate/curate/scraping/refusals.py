"""Telling a block from refusals of single videos, whatever words the site has for it."""

from collections.abc import Callable

from toxcurate.curate.scraping.failures import FetchError, blocked
from toxcurate.curate.scraping.identity import YOUTUBE, site_of, watch_url
from toxcurate.schemas.records import Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.addresses import fetched_addresses

_SAME_IN_A_ROW = 3
_ON_YOUTUBE_SINCE_2005 = watch_url("jNQXAC9IVRw")  # known to work, until a workspace has one of its own


class Refusals:
    """The same refusal several times running is a block, unless a video known to work still does."""

    def __init__(self, workspace: Workspace, ask: Callable[[str], None]) -> None:
        """`ask` raises a `FetchError` if the site refuses the video at an address."""
        self._workspace, self._ask = workspace, ask
        self._running: dict[str, tuple[str, list[Source]]] = {}  # by site: a wording, and who got it
        self._working: dict[str, str] = {}  # by site: the address that worked last

    def note_success(self, url: str) -> None:
        self._running.pop(site_of(url), None)
        self._working[site_of(url)] = url

    def add(self, source: Source, error: FetchError) -> tuple[list[Source], FetchError]:
        """The source and its error; or, if this shows a block, all that it has refused and the block."""
        if error.wording is None or error.nature in ("passing", "block") or error.reason == "unsupported":
            return [source], error
        site = site_of(source.url or "")
        wording, earlier = self._running.pop(site, ("", []))
        refused = [*earlier, source] if wording == error.wording else [source]
        if len(refused) < _SAME_IN_A_ROW:
            self._running[site] = error.wording, refused
        elif self._is_block(site, error):
            return refused, blocked(error)
        return [source], error

    def _is_block(self, site: str, refusal: FetchError) -> bool:
        stored = (url for url in fetched_addresses(self._workspace) if site_of(url) == site)
        witnesses = [
            self._working.get(site) or next(stored, None),
            site == YOUTUBE and _ON_YOUTUBE_SINCE_2005,
        ]
        # Ours may since have been removed like the others. Elsewhere, a missing file is only that.
        if site != YOUTUBE and (refusal.reason == "removed" or not witnesses[0]):
            return False
        return all(self._is_refused_alike(url, refusal) for url in witnesses if url)

    def _is_refused_alike(self, url: str, refusal: FetchError) -> bool:
        try:
            self._ask(url)
        except FetchError as error:
            return error.nature == "block" or error.wording == refusal.wording
        return False
