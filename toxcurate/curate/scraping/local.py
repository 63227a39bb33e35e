"""Copying local media, and the subtitles or transcript beside it, into the workspace."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.downloads import claimed_video, require_whole
from toxcurate.curate.scraping.identity import source_id_for_url
from toxcurate.curate.scraping.options import ScrapeOptions
from toxcurate.curate.transcripts.subtitles.storing import store_subtitles
from toxcurate.curate.transcripts.timed_words import transcript_kind
from toxcurate.errors import CurateError
from toxcurate.files import file_hash
from toxcurate.schemas.records import Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.source_paths import add_source_path
from toxcurate.workspace.queries.sources import add_alias, get_source, save_sources, source_with_content

_PARTS_KEPT = 3  # of a path: enough to tell corpus/train/1.wav from its namesakes
_SUBTITLE_SUFFIXES = (".srt", ".vtt")


def media_files(workspace: Workspace, folder: Path) -> Iterator[Path]:
    """In name order, through subfolders, without hidden files or the workspace's own media."""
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
    name = intake.storable(path.name)
    try:
        if not path.is_file():
            return Outcome(str(path), "failed", "not-found", "There is no such file. Check the path.")
        content_hash = file_hash(path)
    except OSError as error:
        return Outcome(str(path), "failed", "unreadable", f"{error.strerror}. Check the file's permissions.")
    source, notes = Source(f"file-{content_hash[:16]}", title=name), []
    try:
        if video := claimed_video(workspace, path, url):
            if forgotten := intake.if_forgotten(workspace, video.id):
                return forgotten
            require_whole(workspace, video, path)
            source = video
    except CurateError as error:
        notes.append(f"It stands as a file, without an address. {error}")
    if forgotten := intake.if_forgotten(workspace, source.id, content_hash):
        return forgotten
    known = source_with_content(workspace, content_hash) or get_source(workspace, source.id)
    source = replace(source, content_hash=content_hash, corpus=corpus, channel=source.channel or channel)
    source = replace(source, id=known.id) if known else source
    if known and intake.has_media(workspace, known):
        other_name = (
            f"{name} is the same file as {known.title}." if not known.url and name != known.title else None
        )
        outcome = Outcome(known.id, "skipped", "already-scraped", other_name)
    else:
        outcome = _store(workspace, source, path, options)
    if outcome.status == "failed":
        return outcome
    try:
        if not options.dry_run:
            _complete(workspace, source, path)
    except CurateError as error:
        notes.append(f"Its subtitles were left out. {error}")
    return replace(outcome, detail=intake.storable(" ".join(filter(None, [outcome.detail, *notes]))))


def _store(workspace: Workspace, source: Source, path: Path, options: ScrapeOptions) -> Outcome:
    try:
        info = probe(path)
        source = replace(source, duration=info.duration)
        # A plain file has neither date nor licence to filter by.
        if objection := options.objection(source) if source.url else options.length_objection(info.duration):
            return intake.set_aside(workspace, source, "filtered", *objection, dry_run=options.dry_run)
        if options.dry_run:
            return Outcome(source.id, "skipped", "dry-run", f"Would copy {intake.storable(path.name)}.")
        return intake.store_media(workspace, source, path, info, move=False)
    except MediaError as error:
        detail = intake.storable(error) or ""
        return intake.set_aside(workspace, source, "failed", error.reason, detail, dry_run=options.dry_run)


def _complete(workspace: Workspace, source: Source, path: Path) -> None:
    """Subtitles and a corpus's name may turn up, and subtitles may change, after the file was stored."""
    with workspace.transaction():  # another command may be writing this source's language and flags
        stored = get_source(workspace, source.id)
        if stored is None or stored.state != "ready":
            return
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
    if subtitles := _subtitles_beside(path, stored.chosen_language or workspace.recipe.language):
        store_subtitles(workspace, stored, subtitles, intake.source_folder(workspace, source.id))


def _subtitles_beside(path: Path, language: str | None) -> Path | None:
    """A recogniser's JSON if it times each word; else subtitles, which someone may have corrected."""
    transcripts = _beside(path, (".json",))
    kinds = {file: transcript_kind(file) for file in transcripts.values()}
    transcript = _in_language({tag: file for tag, file in transcripts.items() if kinds[file]}, language)
    if transcript and kinds[transcript] == "words":
        return transcript
    return _in_language(_beside(path, _SUBTITLE_SUFFIXES), language) or transcript


def _beside(path: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    by_stem = _files_in(path.parent.absolute(), suffixes, path.parent.stat().st_mtime_ns)
    return by_stem.get(path.stem.casefold(), {}) | by_stem.get(path.name.casefold(), {})


def _in_language(found: dict[str, Path], language: str | None) -> Path | None:
    """talk.hi.srt where the language is Hindi, else talk.srt. Another language's would be a translation."""
    if language is None and len(found) == 1:
        return next(iter(found.values()))
    return found.get(language or "") or found.get("")


@lru_cache(maxsize=64)
def _files_in(folder: Path, suffixes: tuple[str, ...], _modified: int) -> dict[str, dict[str, Path]]:
    """By their media's stem, then by language. Cached, since a folder may hold thousands of files."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in suffixes and path.is_file():
            stem = path.stem.casefold()
            found[stem].setdefault("", path)
            before, _, tag = stem.rpartition(".")
            if (language := tag.partition("-")[0]).isalpha() and len(language) in (2, 3):
                found[before].setdefault(language, path)
    return found
