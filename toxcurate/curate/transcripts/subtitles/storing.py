"""Keeping a source's subtitles in the workspace, as UTF-8."""

import filecmp
import shutil
from contextlib import suppress
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import atomic_path, write_text
from toxcurate.schemas.records import Source
from toxcurate.tables import UnknownEncoding, read_text
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import update_source

MAX_SUBTITLE_BYTES = 50_000_000
_DECODED, _AS_GIVEN = "subtitles", "subtitles.as-given"


def store_subtitles(workspace: Workspace, source: Source, given: Path, folder: Path) -> Path:
    """Returns the stored file. What cannot be read never replaces what is stored.

    Subtitles in an unknown encoding wait as they were given, so that transcribing fails until it is named.
    """
    decoded, as_given = (folder / f"{stem}{given.suffix.lower()}" for stem in (_DECODED, _AS_GIVEN))
    try:
        text = read_text(given, MAX_SUBTITLE_BYTES)
    except UnknownEncoding:
        if source.subtitles is None or awaits_decoding(source):
            _copy(given, as_given)
            update_source(workspace, source.id, subtitles=workspace.relative(as_given))
        elif any(kept.exists() and filecmp.cmp(given, kept, shallow=False) for kept in (decoded, as_given)):
            return decoded
        raise
    write_text(decoded, text)
    if filecmp.cmp(given, decoded, shallow=False):
        as_given.unlink(missing_ok=True)
    else:
        _copy(given, as_given)  # by which the same file is known when it comes again without its encoding
    if source.subtitles != (name := workspace.relative(decoded)):
        update_source(workspace, source.id, subtitles=name)
    return decoded


def awaits_decoding(source: Source) -> bool:
    return Path(source.subtitles or "").stem == _AS_GIVEN


def subtitle_text(path: Path) -> str:
    if path.stem == _DECODED:
        # Workspaces of formats 1 to 3 hold subtitles as they were given, and these encodings were taken.
        for encoding in ("cp1252", "utf-32", "latin-1"):
            with suppress(CurateError):
                return read_text(path, MAX_SUBTITLE_BYTES, encoding)
    return read_text(path, MAX_SUBTITLE_BYTES)


def _copy(given: Path, target: Path) -> None:
    with atomic_path(target) as partial:
        shutil.copyfile(given, partial)
