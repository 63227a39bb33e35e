"""Walking from an address to its videos, and storing each one's media or comments."""

import re
from collections.abc import Iterator
from dataclasses import replace

from yt_dlp.utils import strftime_or_none, unsmuggle_url

from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.client import Client, Info
from toxcurate.curate.scraping.comments import Authors, Comment, store_comments
from toxcurate.curate.scraping.failures import FetchError
from toxcurate.curate.scraping.identity import public_url, site_of, source_id_for_url, youtube_id
from toxcurate.curate.scraping.options import ScrapeOptions
from toxcurate.curate.scraping.pacing import Pacer
from toxcurate.schemas.records import Outcome, Source, SourceState
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import file_hash
from toxcurate.workspace.queries.sources import (
    add_alias,
    drop_failed_source,
    get_source,
    resolve_alias,
    source_with_content,
)
from toxcurate.workspace.queries.stage_runs import finished_key, record_run

MAX_NESTING = 5  # a channel holds tabs, which hold playlists, which hold videos

_POINTERS, _PLAYLISTS = ("url", "url_transparent"), ("playlist", "multi_video")
_DESCRIBING = ("title", "timestamp", "upload_date", "channel", "uploader", "license")
# YouTube's count is rounded, and includes comments that it hides.
_COMPLETE_SHARE = 0.8
_GAVE_UP = re.compile(r"incomplete data.*(?:giving up|did not help)|comments looping", re.I)


class Fetcher:
    def __init__(self, workspace: Workspace, options: ScrapeOptions) -> None:
        self.workspace, self.options = workspace, options
        self.client = Client(workspace.recipe, options)
        self._pacer = Pacer(options.pause)
        self._wants_comments = workspace.recipe.unit == "comment"

    def fetch(self, url: str) -> Iterator[Outcome]:
        """An outcome for each video behind the address. Nothing is asked for before it is needed."""
        return self._visit({"_type": "url", "url": public_url(url) if youtube_id(url) else url}, url, ())

    def _visit(self, entry: Info, page: str, parents: tuple[str, ...]) -> Iterator[Outcome]:
        url = _address(entry, page)
        listed = _source(entry, url)
        if listed.id in parents and entry.get("_type") in _POINTERS:
            return  # a list that holds itself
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
            if error.nature == "block":  # also while turning a list's pages
                self._pacer.note(site_of(url), error)
            yield self._failed(listed, error)

    def _visit_entries(self, playlist: Info, url: str, parents: tuple[str, ...]) -> Iterator[Outcome]:
        is_empty = True
        for entry in self.client.entries(playlist):
            is_empty = False
            yield from self._visit(entry, url, parents)
            if self._pacer.is_blocked(site_of(url)):
                raise FetchError(
                    "not-tried", "block", "The rest of this list was not tried. Run it again later."
                )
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
        if known and self._is_complete(known):
            if not self.options.dry_run:  # a command may have been killed just after it stored the file
                intake.clear_download(self.workspace, id)
            return Outcome(id, "skipped", "already-scraped")
        if known and not self.options.retry:
            if known.reason in ("date", "licence") and (objection := self.options.objection(known)):
                return Outcome(id, "skipped", *objection)
            # Only on YouTube, where each request is rationed and "removed" is more than a 404.
            if known.reason in ("removed", "private") and youtube_id(known.url or ""):
                return Outcome(id, "failed", known.reason, f"{known.detail} Pass --retry to ask again.")
        if objection := self.options.length_objection((known and known.duration) or listed.duration):
            return self._set_aside(known or listed, "filtered", *objection)
        if self.options.dry_run and listed.title and not self.options.needs_full_metadata:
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
        if info.get("_type") in _PLAYLISTS:
            self._pacer.give_turn_back(site)
            return info
        # A redirect to a file often ends at a signed address that soon expires.
        source = _source(info, url if info.get("extractor") == "generic" else info.get("webpage_url") or url)
        outcome = (source.id != listed.id and self._without_asking(source)) or self._store(source, info)
        if not self.options.dry_run:
            add_alias(self.workspace, listed.id, outcome.subject)
        return outcome

    def _store(self, source: Source, video: Info) -> Outcome:
        objection = self.options.objection(source)
        if video.get("is_live") or video.get("live_status") in ("is_live", "is_upcoming", "post_live"):
            objection = "live", "Live streams are not fetched. Try again once it has ended."
        elif not objection and (said := self.client.passed_filter_objection(video)):
            objection = "ytdlp-filter", f"{said}."
        if objection:
            return self._set_aside(source, "filtered", *objection)
        if self.options.dry_run:
            return _would_fetch(source)
        return (
            self._store_comments(source, video) if self._wants_comments else self._store_media(source, video)
        )

    def _store_media(self, source: Source, video: Info) -> Outcome:
        asked_for = source.id
        try:
            file = self.client.download(video, intake.download_folder(self.workspace, asked_for))
            info, content_hash = probe(file), file_hash(file)
            twin = source_with_content(self.workspace, content_hash)
            source = replace(source, id=twin.id if twin else source.id, content_hash=content_hash)
            if forgotten := intake.if_forgotten(self.workspace, source.id, content_hash):
                outcome = forgotten
            elif twin and intake.has_media(self.workspace, twin):
                outcome = Outcome(twin.id, "skipped", "already-scraped", f"{source.url} is the same file.")
            elif objection := self.options.length_objection(info.duration):
                outcome = self._set_aside(replace(source, duration=info.duration), "filtered", *objection)
            else:
                outcome = intake.store_media(self.workspace, source, file, info, move=True)
        except MediaError as error:
            outcome = self._set_aside(source, "failed", error.reason, str(error))
        intake.clear_download(self.workspace, asked_for)
        return outcome

    def _store_comments(self, source: Source, video: Info) -> Outcome:
        found, most = self.client.comments(video), self.options.max_comments
        if found is None:
            return self._set_aside(
                source, "unavailable", "no-comments", "Its comments are off, or unreadable."
            )
        comments = [
            Comment(*(entry.get(key) or "" for key in ("text", "author", "author_id"))) for entry in found
        ]
        added = store_comments(
            self.workspace, replace(source, kind="comments"), comments[:most], Authors(comments)
        )
        outcome = Outcome(source.id, "done", detail=source.title, counts={"comments": added})
        expected = min(video.get("comment_count") or 0, most or float("inf"))
        if len(found) < _COMPLETE_SHARE * expected or any(map(_GAVE_UP.search, self.client.warnings)):
            detail = (
                f"Only {len(found):,} of about {video.get('comment_count') or 'its'} comments came. They are "
                "kept: run the command again for the rest, or accept these with --max-comments."
            )
            if not (most and len(found) >= most):
                outcome = replace(outcome, status="failed", reason="incomplete-comments", detail=detail)
        return record_run(self.workspace, "comments", str(most or float("inf")), outcome)


def _address(entry: Info, page: str) -> str:
    if entry.get("_type") in _POINTERS:
        return str(unsmuggle_url(entry["url"])[0])
    # A video embedded in a page has no page of its own: its file stands for it.
    files = entry.get("formats") or [entry]
    only_file = files[0].get("url") if len(files) == 1 else None
    return str(entry.get("webpage_url") or only_file or f"{page}#{entry.get('id')}")


def _source(info: Info, url: str) -> Source:
    # For a bare file yt-dlp gives the server's modification time, which is no date of publication.
    when = None if info.get("direct") else info.get("upload_date") or info.get("timestamp")
    return Source(
        source_id_for_url(url),
        url=intake.storable(public_url(url)),
        title=intake.storable(info.get("title")),
        channel=intake.storable(info.get("channel") or info.get("uploader")),
        channel_id=intake.storable(info.get("channel_id") or info.get("uploader_id")),
        published=strftime_or_none(when, "%Y-%m-%d"),
        licence=intake.storable(info.get("license")),
        duration=info.get("duration"),
    )


def _would_fetch(source: Source) -> Outcome:
    return Outcome(source.id, "skipped", "dry-run", f"Would fetch {source.title} ({source.url}).")
