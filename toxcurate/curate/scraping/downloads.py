"""What yt-dlp fetched on another machine becomes the source that fetching it here would have made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.remuxing import join_streams
from toxcurate.curate.media.suffixes import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.comments import store_fetched_comments
from toxcurate.curate.scraping.descriptions import (
    INFO_SUFFIX,
    SAME_VIDEO_SECONDS,
    Description,
    read_description,
)
from toxcurate.curate.scraping.filters import video_objection
from toxcurate.errors import CurateError
from toxcurate.options import ScrapeOptions
from toxcurate.schemas.addresses import public_url, source_id_for_url
from toxcurate.schemas.records import Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, resolve_alias

PLAYLIST_NOTE = "It describes a playlist or a channel. Each video has files of its own."


def description_of(media: Path) -> Description | None:
    """talk.info.json describes talk.mp4, and also talk.f134.mp4 if it lists 134 among several formats."""
    if is_there(path := media.with_suffix(INFO_SUFFIX)):
        description = read_description(path)
        return None if description.is_playlist else description
    stem, _, format_id = media.stem.rpartition(".f")
    if stem and is_there(path := media.with_name(stem + INFO_SUFFIX)):
        description = read_description(path)
        if len(description.format_ids) > 1 and format_id in description.format_ids:
            return description
    return None


def is_unmerged(media: Path, description: Description) -> bool:
    """Whether the file is only the picture or the sound, which yt-dlp leaves apart without ffmpeg."""
    return media.with_suffix(INFO_SUFFIX) != description.path


def merged_name(description: Description) -> Path:
    """The file that yt-dlp makes of the picture and the sound where it can."""
    return _beside(description, f".{description.info.get('ext')}")


def join_parts(description: Description, folder: Path) -> Path:
    """Writes the unmerged picture and sound as one file in `folder`."""
    parts = []
    for format_id in description.format_ids:
        names = (_beside(description, f".f{format_id}{s}") for s in sorted(VIDEO_SUFFIXES | AUDIO_SUFFIXES))
        if (part := next(filter(is_there, names), None)) is None:
            raise MediaError(
                "missing-part",
                f"It is one part of a download, whose part .f{format_id} is not beside it. Run yt-dlp again, "
                "or rename this file to use it alone.",
            )
        parts.append(part)
    found = {part: probe(part) for part in parts}
    for part, info in found.items():
        if info.truncated:
            raise MediaError("truncated", f"{part.name} breaks off early. Copy or download it again.")
    pictures = [part for part in parts if found[part].has_video]
    sounds = [part for part in parts if not found[part].has_video]
    if len(pictures) != 1 or len(sounds) != 1:
        raise MediaError(
            "unreadable", "Its parts are not one picture and one sound. Install ffmpeg, and run yt-dlp again."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return join_streams(pictures[0], sounds[0], folder / "joined")


def _beside(description: Description, ending: str) -> Path:
    return description.path.parent / (description.path.name.removesuffix(INFO_SUFFIX) + ending)


def claimed_video(workspace: Workspace, description: Description | None, url: str | None) -> Source | None:
    """The video that a file is said to be, by its description or by `url`. Its name says nothing."""
    if description:
        video = description.video()
    elif url:
        video = Source(source_id_for_url(url), url=public_url(url))
    else:
        return None
    return replace(video, id=resolve_alias(workspace, video.id))


def require_whole(
    workspace: Workspace, video: Source, description: Description | None, length: float
) -> None:
    """Refuses a file of `length` seconds that is only part of the video, whose times a release gives."""
    stored = get_source(workspace, video.id)
    whole = video.duration or (stored and stored.duration)
    if whole and abs(whole - length) > SAME_VIDEO_SECONDS:
        raise CurateError(f"It lasts {length:.0f} s, but {video.url} lasts {whole:.0f} s.")
    if description and not description.is_whole(length):
        raise CurateError(f"It is a section of {video.url}.")


def add_saved_comments(workspace: Workspace, path: Path, options: ScrapeOptions) -> Iterator[Outcome]:
    """Stores the comments of a file that `yt-dlp --write-comments` wrote, or of a folder of them."""
    if path.is_dir():
        has_comments = False
        for file in sorted(path.rglob(f"*{INFO_SUFFIX}")):
            description = read_description(file)
            has_comments = has_comments or "comments" in description.info
            yield _add_comments(workspace, description, options)
        if not has_comments:
            detail = "No .info.json in it has comments. Run yt-dlp with --write-comments."
            yield Outcome(str(path), "failed", "no-comments", detail)
    elif path.name.endswith(INFO_SUFFIX):
        yield _add_comments(workspace, read_description(path), options)
    else:
        detail = "This recipe labels comments. Give a video's address or .info.json, or a table of comments."
        yield Outcome(str(path), "failed", "not-comments", detail)


def _add_comments(workspace: Workspace, description: Description, options: ScrapeOptions) -> Outcome:
    file, found = description.path, description.info.get("comments")
    if description.is_playlist:
        return Outcome(str(file), "skipped", "playlist", PLAYLIST_NOTE)
    try:
        source = description.video()
    except CurateError as error:
        return Outcome(str(file), "failed", "unreadable", str(error))
    if forgotten := intake.if_forgotten(workspace, source.id):
        return forgotten
    if objection := video_objection(source, options):
        return Outcome(source.id, "skipped", *objection)
    # Where comments are turned off, yt-dlp writes neither them nor their number.
    if found is None and not description.info.get("comment_count"):
        detail = "Its comments are turned off, or yt-dlp ran without --write-comments."
        return Outcome(str(file), "skipped", "no-comments", detail)
    if not (isinstance(found, list) and all(isinstance(comment, dict) for comment in found)):
        return Outcome(str(file), "failed", "no-comments", "Have yt-dlp write it with --write-comments.")
    if options.dry_run:
        return Outcome(source.id, "skipped", "dry-run", f"Would read {file.name}.")
    return store_fetched_comments(workspace, source, found, options.max_comments)
