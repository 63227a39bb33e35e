"""Keeping a source's subtitles in the workspace, as UTF-8."""

import filecmp
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import atomic_path, digest, write_text
from toxcurate.schemas.records import Source
from toxcurate.tables import UnknownEncoding, read_text
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import update_source
from toxcurate.workspace.queries.stage_runs import restamp_transcript

MAX_SUBTITLE_BYTES = 50_000_000
# A source whose words came from its subtitles has one of these as its recogniser.
FROM_CUES, FROM_WHISPER, FROM_WHISPERX = "subtitles", "Whisper JSON", "WhisperX JSON"
_STEM, _AS_GIVEN = "subtitles", ".as-given"


def store_subtitles(
    workspace: Workspace, source: Source, given: Path, folder: Path, language: str | None
) -> Path:
    """Returns the stored file, whose name keeps the language. What cannot be read never replaces it.

    Subtitles in an unknown encoding wait as they were given, so that transcribing fails until it is named.
    """
    stem = f"{_STEM}.{language}" if language else _STEM
    decoded = folder / f"{stem}{given.suffix.lower()}"
    as_given = _as_given(decoded)
    try:
        text = read_text(given, MAX_SUBTITLE_BYTES)
    except UnknownEncoding:
        if source.subtitles is None or _awaits_decoding(source):
            _copy(given, as_given)
            update_source(workspace, source.id, subtitles=workspace.relative(as_given))
        elif is_stored(workspace, source, given):
            return workspace.path(source.subtitles)
        raise
    write_text(decoded, text)
    if filecmp.cmp(given, decoded, shallow=False):
        as_given.unlink(missing_ok=True)
    else:
        _copy(given, as_given)  # by which the same file is known when it comes again without its encoding
    if source.subtitles != (name := workspace.relative(decoded)):
        update_source(workspace, source.id, subtitles=name)
    return decoded


def is_stored(workspace: Workspace, source: Source, given: Path) -> bool:
    """Whether the source's subtitles were made from a file with these bytes."""
    if source.subtitles is None:
        return False
    stored = workspace.path(source.subtitles)
    copies = (stored, _as_given(stored))
    return any(copy.exists() and filecmp.cmp(given, copy, shallow=False) for copy in copies)


def drop_subtitles(workspace: Workspace, source: Source) -> None:
    """If the source's words came from them, it awaits transcription again, and keeps its words meanwhile."""
    with workspace.transaction():
        update_source(workspace, source.id, subtitles=None)
        if has_words_of_subtitles(source):
            restamp_transcript(workspace, source.id, digest("subtitles dropped"))


def has_words_of_subtitles(source: Source) -> bool:
    return source.recogniser in (FROM_CUES, FROM_WHISPER, FROM_WHISPERX)


def with_decoded_subtitles(workspace: Workspace, source: Source) -> Source:
    """Decodes subtitles that wait for their encoding, if it is named now. If not, reading them says so."""
    if _awaits_decoding(source):
        waiting = workspace.path(source.subtitles or "")
        with suppress(CurateError):
            decoded = store_subtitles(workspace, source, waiting, waiting.parent, stored_language(waiting))
            return replace(source, subtitles=workspace.relative(decoded))
    return source


def _awaits_decoding(source: Source) -> bool:
    return Path(source.subtitles or "").stem.endswith(_AS_GIVEN)


def stored_language(stored: Path) -> str | None:
    return stored.stem.removesuffix(_AS_GIVEN).partition(".")[2] or None


def subtitle_text(path: Path) -> str:
    return read_text(path, MAX_SUBTITLE_BYTES)


def _as_given(decoded: Path) -> Path:
    return decoded.with_stem(decoded.stem + _AS_GIVEN)


def _copy(given: Path, target: Path) -> None:
    with atomic_path(target) as partial:
        shutil.copyfile(given, partial)
