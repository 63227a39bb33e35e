"""Copying local media, and the subtitles or transcript beside it, into the workspace."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.probe import MediaInfo, probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.curate.scraping import downloads, intake
from toxcurate.curate.scraping.descriptions import INFO_SUFFIX, Description, read_description
from toxcurate.curate.scraping.filters import length_objection, video_objection
from toxcurate.curate.scraping.sidecars import add_subtitles
from toxcurate.errors import CurateError
from toxcurate.files import file_hash
from toxcurate.options import ScrapeOptions
from toxcurate.schemas.addresses import source_id_for_url
from toxcurate.schemas.records import Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.source_names import add_source_path, former_id
from toxcurate.workspace.queries.sources import add_alias, get_source, save_sources, source_with_content

_PARTS_KEPT = 3  # of a path: enough to tell corpus/train/1.wav from its namesakes


def media_files(workspace: Workspace, folder: Path) -> Iterator[Path]:
    """A folder's media in name order, through subfolders, without hidden files or the workspace's own."""
    own = workspace.path("media")
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(n for n in folders if n[0] != "." and Path(parent, n).resolve() != own)
        for name in sorted(files):
            if name[0] != "." and is_media_name(Path(name)):
                yield Path(parent, name)


def add_file(
    workspace: Workspace,
    path: Path,
    options: ScrapeOptions,
    *,
    corpus: str | None = None,
    channel: str | None = None,
    url: str | None = None,
) -> Outcome:
    """Stores one file, unless it is here already. `url` is where the whole of it was downloaded from."""
    try:
        if not path.is_file():
            return Outcome(str(path), "failed", "not-found", "There is no such file. Check the path.")
    except OSError as error:
        return _unreadable(path, error)
    if path.name.endswith(INFO_SUFFIX) and read_description(path).is_playlist:
        return Outcome(str(path), "skipped", "playlist", downloads.PLAYLIST_NOTE)
    description = downloads.description_of(path)
    given = Source("", corpus=corpus, channel=channel, url=url)
    if not (description and downloads.is_unmerged(path, description)):
        return _add(workspace, path, path, description, given, options)
    try:
        with _merged(workspace, description) as media:
            return _add(workspace, media, downloads.merged_name(description), description, given, options)
    except MediaError as error:
        return Outcome(str(path), "failed", error.reason, intake.storable(error))


@contextmanager
def _merged(workspace: Workspace, description: Description) -> Iterator[Path]:
    """Yields one file with a download's picture and sound. They are joined only if there is none yet."""
    video = None
    with suppress(CurateError):  # Storing the file reports this.
        video = downloads.claimed_video(workspace, description, None)
    source_id = video.id if video else "unnamed"
    stored = get_source(workspace, source_id)
    if is_there(merged := downloads.merged_name(description)):
        yield merged
    elif stored and stored.media and intake.has_media(workspace, stored):
        yield workspace.path(stored.media)
    else:
        try:
            yield downloads.join_parts(description, intake.download_folder(workspace, source_id))
        finally:
            intake.clear_download(workspace, source_id)


def _add(
    workspace: Workspace,
    media: Path,
    path: Path,
    description: Description | None,
    given: Source,
    options: ScrapeOptions,
) -> Outcome:
    """`media` holds the content, `path` is what the user knows it as, and `given` is what a table says."""
    name = intake.storable(path.name)
    try:
        content_hash = file_hash(media)
    except OSError as error:
        return _unreadable(path, error)
    source, notes = Source(f"file-{content_hash[:16]}", title=name), []
    same_file = source_with_content(workspace, content_hash)
    probe_once = cache(lambda: probe(media))
    try:
        if video := downloads.claimed_video(workspace, description, given.url):
            if forgotten := intake.if_forgotten(workspace, video.id):
                return forgotten
            if same_file and same_file.duration and intake.has_media(workspace, same_file):
                length = same_file.duration
            else:
                length = probe_once().duration
            downloads.require_whole(workspace, video, description, length)
            source = video
    except CurateError as error:
        notes.append(f"It stands as a file, without an address. {error}")
    source = replace(source, id=former_id(workspace, content_hash) or source.id)
    if forgotten := intake.if_forgotten(workspace, source.id, content_hash):
        return forgotten
    known = same_file or get_source(workspace, source.id)
    channel = source.channel or given.channel
    source = replace(source, content_hash=content_hash, corpus=given.corpus, channel=channel)
    source = replace(source, id=known.id) if known else source
    if known and intake.has_media(workspace, known):
        other_name = (
            f"{name} is the same file as {known.title}." if not known.url and name != known.title else None
        )
        outcome = Outcome(known.id, "skipped", "already-scraped", other_name)
    else:
        outcome = _store(workspace, source, media, probe_once, name, options)
    if outcome.status == "failed" or outcome.reason == "forgotten":
        return outcome
    if not options.dry_run and (stored := _complete(workspace, source, path)):
        notes += add_subtitles(workspace, stored, path, description)
    return replace(outcome, detail=intake.storable(" ".join(filter(None, [outcome.detail, *notes]))))


def _unreadable(path: Path, error: OSError) -> Outcome:
    return Outcome(str(path), "failed", "unreadable", f"{error.strerror}. Check the file's permissions.")


def _store(
    workspace: Workspace,
    source: Source,
    path: Path,
    probe_once: Callable[[], MediaInfo],
    name: str | None,
    options: ScrapeOptions,
) -> Outcome:
    try:
        info = probe_once()
        source = replace(source, duration=info.duration)
        if source.url:
            objection = video_objection(source, options)
        else:  # A plain file has neither date nor licence to filter by.
            objection = length_objection(info.duration, options)
        if objection:
            return intake.set_aside(workspace, source, "filtered", *objection, dry_run=options.dry_run)
        if options.dry_run:
            return Outcome(source.id, "skipped", "dry-run", f"Would copy {name}.")
        return intake.store_media(workspace, source, path, info, move=False)
    except MediaError as error:
        detail = intake.storable(error) or ""
        return intake.set_aside(workspace, source, "failed", error.reason, detail, dry_run=options.dry_run)


def _complete(workspace: Workspace, source: Source, path: Path) -> Source | None:
    """An address or a corpus's name may turn up after the file was stored. Returns what is stored."""
    with workspace.transaction():  # another command may be writing this source's language and flags
        stored = get_source(workspace, source.id)
        if stored is None or stored.state != "ready":
            return None
        completed = intake.merged(stored, source)
        if source.url and not stored.url:  # a source with an address is exported with its title
            completed = replace(completed, title=source.title)
            fetched = get_source(workspace, source_id_for_url(source.url))
            if fetched is None or fetched.state != "ready":
                add_alias(workspace, source_id_for_url(source.url), stored.id)
        if completed != stored:
            save_sources(workspace, [completed])
        end_of_path = "/".join(path.absolute().parts[1:][-_PARTS_KEPT:])
        add_source_path(workspace, source.id, intake.storable(end_of_path))
    return completed
