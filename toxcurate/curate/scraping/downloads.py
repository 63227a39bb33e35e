"""What yt-dlp fetched on another machine becomes the source that fetching it here would have made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from toxcurate.curate.media.probe import probe
from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.comments import store_fetched_comments
from toxcurate.curate.scraping.descriptions import INFO_SUFFIX, read_description
from toxcurate.curate.scraping.identity import public_url, source_id_for_url
from toxcurate.curate.scraping.options import ScrapeOptions
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, resolve_alias

_SAME_LENGTH_SECONDS = 2.0  # sites round a video's length, and their streams differ a little in theirs


def claimed_video(workspace: Workspace, path: Path, url: str | None) -> Source | None:
    """The video that a file is said to be, by the .info.json beside it or by `url`. Its name says nothing."""
    if (description := path.with_suffix(INFO_SUFFIX)).is_file():
        video = read_description(description)[0]
    elif url:
        video = Source(source_id_for_url(url), url=public_url(url))
    else:
        return None
    return replace(video, id=resolve_alias(workspace, video.id))


def require_whole(workspace: Workspace, video: Source, path: Path) -> None:
    """A release gives times in the whole video, so a part of it must be a source of its own."""
    stored = get_source(workspace, video.id)
    whole, length = video.duration or (stored and stored.duration), probe(path).duration
    if whole and abs(whole - length) > _SAME_LENGTH_SECONDS:
        raise CurateError(f"It lasts {length:.0f} s, but {video.url} lasts {whole:.0f} s.")


def add_saved_comments(workspace: Workspace, path: Path, options: ScrapeOptions) -> Iterator[Outcome]:
    """From a file that `yt-dlp --write-comments` wrote, or from those in a folder."""
    files = (
        sorted(path.rglob(f"*{INFO_SUFFIX}")) if path.is_dir() else [path] * path.name.endswith(INFO_SUFFIX)
    )
    if not files:
        detail = "This recipe labels comments. Give a video's address or .info.json, or a table of comments."
        yield Outcome(str(path), "failed", "not-comments", detail)
    for file in files:
        try:
            source, info = read_description(file)
        except CurateError as error:
            yield Outcome(str(file), "failed", "unreadable", str(error))
            continue
        found = info.get("comments")
        if forgotten := intake.if_forgotten(workspace, source.id):
            yield forgotten
        elif objection := options.objection(source):
            yield Outcome(source.id, "skipped", *objection)
        elif not (isinstance(found, list) and all(isinstance(comment, dict) for comment in found)):
            yield Outcome(str(file), "failed", "no-comments", "Have yt-dlp write it with --write-comments.")
        elif options.dry_run:
            yield Outcome(source.id, "skipped", "dry-run", f"Would read {file.name}.")
        else:
            yield store_fetched_comments(workspace, source, found, options.max_comments)
