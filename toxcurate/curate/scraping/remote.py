"""Walking from an address to its videos, and storing each one's media or comments."""

from collections.abc import Iterator
from dataclasses import replace

from yt_dlp.utils import unsmuggle_url

from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.client import YtdlpClient
from toxcurate.curate.scraping.comments import store_fetched_comments
from toxcurate.curate.scraping.descriptions import PLAYLISTS, Info, described_source, lasting_address
from toxcurate.curate.scraping.failures import FetchError, Refusals, is_final
from toxcurate.curate.scraping.filters import length_objection, needs_full_metadata, video_objection
from toxcurate.curate.scraping.pacing import Pacer
from toxcurate.files import file_hash
from toxcurate.options import ScrapeOptions
from toxcurate.schemas.addresses import is_newest_first, public_url, site_of, youtube_id
from toxcurate.schemas.records import Outcome, Source, SourceState
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.source_names import former_id
from toxcurate.workspace.queries.sources import (
    add_alias,
    drop_failed_source,
    get_source,
    resolve_alias,
    source_with_content,
)
from toxcurate.workspace.queries.stage_runs import finished_key

MAX_NESTING = 5  # a channel holds tabs, which hold playlists, which hold videos

_POINTERS = ("url", "url_transparent")
_DESCRIBING = ("title", "timestamp", "upload_date", "channel", "uploader", "license")
# So many in a row from before --after end a channel. One alone may be out of its place.
_OLDER_IN_A_ROW = 3


class Fetcher:
    def __init__(self, workspace: Workspace, options: ScrapeOptions) -> None:
        self.workspace, self.options = workspace, options
        self.client = YtdlpClient(workspace.recipe, options)
        self._pacer = Pacer(options.pause)
        self._wants_comments = workspace.recipe.unit == "comment"
        self._refusals = Refusals(workspace, self._ask)
        self._published: str | None = None  # of the video last visited, where it is known

    def fetch(self, url: str) -> Iterator[Outcome]:
        """An outcome for each video behind the address. Nothing is asked for before it is needed."""
        return self._visit({"_type": "url", "url": public_url(url) if youtube_id(url) else url}, url, ())

    def _visit(self, entry: Info, page: str, parents: tuple[str, ...]) -> Iterator[Outcome]:
        url = _address(entry, page)
        listed = described_source(entry, url)
        if listed.id in parents and entry.get("_type") in _POINTERS:
            return  # a list that holds itself
        self._published = None
        try:
            if len(parents) > MAX_NESTING:
                raise FetchError("too-deep", "failed", f"Lists are nested over {MAX_NESTING} deep here.")
            result = self._without_asking(listed) or self._pacer.attempt(
                site_of(url), lambda: self._resolve(entry, url, listed)
            )
            if isinstance(result, Outcome):
                yield result
            else:
                yield from self._visit_entries(result, url, (*parents, listed.id))
        except FetchError as error:
            refused, error = self._refusals.add(listed, error)
            if error.nature == "block":  # also while turning a list's pages
                self._pacer.note(site_of(url), error)
            # A block puts right the records of the videos that were refused before it was seen.
            yield [self._failed(source, error) for source in refused][-1]

    def _visit_entries(self, playlist: Info, url: str, parents: tuple[str, ...]) -> Iterator[Outcome]:
        is_empty, older, after = True, 0, self.options.after
        ends_by_date = after and is_newest_first(playlist.get("webpage_url") or url)
        for entry in self.client.entries(playlist):
            is_empty = False
            yield from self._visit(entry, url, parents)
            if self._pacer.is_blocked(site_of(url)):
                raise FetchError(
                    "not-tried", "block", "The rest of this list was not tried. Run it again later."
                )
            if ends_by_date and self._published:
                older = older + 1 if self._published < str(after) else 0
                if older == _OLDER_IN_A_ROW:
                    break
        self._published = None
        if is_empty and len(parents) == 1:
            yield Outcome(
                public_url(url), "failed", "no-videos", "It lists no videos. Check the address or words."
            )
        elif not self.options.dry_run:
            # An earlier run may have recorded the list itself as a failure.
            drop_failed_source(self.workspace, parents[-1])

    def _failed(self, source: Source, error: FetchError) -> Outcome:
        if error.reason == "not-tried":
            subject = source.id if youtube_id(source.url or "") else source.url or source.id
            return Outcome(subject, "failed", error.reason, str(error))
        state: SourceState = "unavailable" if error.nature == "unavailable" else "failed"
        detail = str(error) if youtube_id(source.url or "") else f"{source.url}: {error}"
        return self._set_aside(source, "filtered" if error.reason == "live" else state, error.reason, detail)

    def _set_aside(self, source: Source, state: SourceState, reason: str, detail: str) -> Outcome:
        source = replace(source, kind="comments" if self._wants_comments else "media")
        return intake.set_aside(self.workspace, source, state, reason, detail, dry_run=self.options.dry_run)

    def _without_asking(self, listed: Source) -> Outcome | None:
        """What the workspace, or a playlist's own line about the video, already settles."""
        id = resolve_alias(self.workspace, listed.id)
        if forgotten := intake.if_forgotten(self.workspace, id):
            return forgotten
        known = get_source(self.workspace, id)
        self._published = known.published if known else self._published
        if known and self._is_complete(known):
            if not self.options.dry_run:  # a command may have been killed just after it stored the file
                intake.clear_download(self.workspace, id)
            return Outcome(id, "skipped", "already-scraped")
        if known and not self.options.retry:
            if known.reason in ("date", "licence") and (objection := video_objection(known, self.options)):
                return Outcome(id, "skipped", *objection)
            # Only on YouTube, where each request is rationed and "removed" is more than a 404.
            if is_final(known) and youtube_id(known.url or ""):
                return Outcome(id, "failed", known.reason, f"{known.detail} Pass --retry to ask again.")
        if objection := length_objection((known and known.duration) or listed.duration, self.options):
            return self._set_aside(known or listed, "filtered", *objection)
        if self.options.dry_run and listed.title and not needs_full_metadata(self.options):
            return _would_fetch(listed) if youtube_id(listed.url or "") else None
        return None

    def _is_complete(self, source: Source) -> bool:
        if not self._wants_comments:
            return intake.has_media(self.workspace, source)
        asked_for = finished_key(self.workspace, "comments", source.id)
        return asked_for is not None and float(asked_for) >= (self.options.max_comments or float("inf"))

    def _resolve(self, entry: Info, url: str, listed: Source) -> Outcome | Info:
        """Stores the video that the entry leads to, or returns the playlist that it leads to."""
        site, info = site_of(url), entry
        self._pacer.wait_turn(site)
        for _ in range(MAX_NESTING):
            if info.get("_type") not in _POINTERS:
                break
            pointer = info
            info = self.client.describe(info["url"], self._pacer.request_pause(site), info.get("ie_key"))
            if pointer["_type"] == "url_transparent":  # a feed knows the title of the file that it points to
                kept = {key: pointer[key] for key in _DESCRIBING if pointer.get(key) is not None}
                info = info | kept | ({"direct": False} if "timestamp" in kept else {})
        else:
            raise FetchError("too-deep", "failed", "The address leads from page to page, but to no video.")
        if info.get("_type") in PLAYLISTS:
            self._pacer.give_turn_back(site)
            return info
        source = described_source(info, lasting_address(info, url) or url)
        outcome = (source.id != listed.id and self._without_asking(source)) or self._store(source, info)
        self._published = source.published
        self._refusals.note_success(url)
        if not self.options.dry_run:
            add_alias(self.workspace, listed.id, outcome.subject)
        return outcome

    def _store(self, source: Source, video: Info) -> Outcome:
        objection = video_objection(source, self.options)
        if video.get("is_live") or video.get("live_status") in ("is_live", "is_upcoming", "post_live"):
            objection = "live", "Live streams are not fetched. Try again once it has ended."
        if objection:
            return self._set_aside(source, "filtered", *objection)
        chosen = video if self._wants_comments else self.client.choose(video)
        if said := self.client.passed_filter_objection(chosen):
            return self._set_aside(source, "filtered", "ytdlp-filter", f"{said}.")
        if self.options.dry_run:
            return _would_fetch(source)
        return (self._store_comments if self._wants_comments else self._store_media)(source, chosen)

    def _store_media(self, source: Source, chosen: Info) -> Outcome:
        asked_for = source.id
        try:
            file = self.client.download(chosen, intake.download_folder(self.workspace, asked_for))
            info, content_hash = probe(file), file_hash(file)
            same_file = source_with_content(self.workspace, content_hash)
            known_id = same_file.id if same_file else former_id(self.workspace, content_hash)
            source = replace(source, id=known_id or source.id, content_hash=content_hash)
            if forgotten := intake.if_forgotten(self.workspace, source.id, content_hash):
                outcome = forgotten
            elif same_file and intake.has_media(self.workspace, same_file):
                outcome = Outcome(
                    same_file.id, "skipped", "already-scraped", f"{source.url} is the same file."
                )
            elif objection := length_objection(info.duration, self.options):
                outcome = self._set_aside(replace(source, duration=info.duration), "filtered", *objection)
            else:
                outcome = intake.store_media(self.workspace, source, file, info, move=True)
        except MediaError as error:
            outcome = self._set_aside(source, "failed", error.reason, str(error))
        intake.clear_download(self.workspace, asked_for)
        return outcome

    def _store_comments(self, source: Source, video: Info) -> Outcome:
        found, error = self.client.comments(video)
        if found is None:
            detail = "Its comments are off, or unreadable."
            return self._set_aside(source, "unavailable", "no-comments", detail)
        if error:
            self._pacer.note(site_of(source.url or ""), error)
        expected, most = video.get("comment_count"), self.options.max_comments
        return store_fetched_comments(self.workspace, source, found, most, expected, error)

    def _ask(self, url: str) -> None:
        """Raises if the site refuses the video. Nothing is downloaded."""
        site = site_of(url)
        self._pacer.wait_turn(site)
        video = self.client.describe(url, self._pacer.request_pause(site))
        if video.get("_type", "video") == "video":
            self.client.choose(video)


def _address(entry: Info, page: str) -> str:
    if entry.get("_type") in _POINTERS:
        return str(unsmuggle_url(entry["url"])[0])
    # A video embedded in a page has no page of its own: its file stands for it.
    files = entry.get("formats") or [entry]
    only_file = files[0].get("url") if len(files) == 1 else None
    return str(entry.get("webpage_url") or only_file or f"{page}#{entry.get('id')}")


def _would_fetch(source: Source) -> Outcome:
    return Outcome(source.id, "skipped", "dry-run", f"Would fetch {source.title} ({source.url}).")
