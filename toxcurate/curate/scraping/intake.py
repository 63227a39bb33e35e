"""What the workspace already holds or has refused, and taking a media file into it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from toxcurate.curate.comparing import describe_repeats
from toxcurate.curate.copies import store_fingerprint
from toxcurate.curate.forgotten import find_forgotten
from toxcurate.curate.media.encoding import is_there
from toxcurate.curate.media.landmarks import recording_fingerprint
from toxcurate.curate.media.probe import MediaInfo
from toxcurate.curate.media.recording import MediaError
from toxcurate.files import atomic_path, safe_name
from toxcurate.schemas.records import Outcome, Source, SourceState
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, save_sources
from toxcurate.workspace.queries.tombstones import find_tombstone
from toxcurate.workspace.store import SOURCES_FOLDER

SAME_LENGTH_SECONDS = 0.5


def if_forgotten(workspace: Workspace, source_id: str, content_hash: str | None = None) -> Outcome | None:
    if forgotten := find_tombstone(workspace, source_id, content_hash):
        return Outcome(forgotten, "skipped", "forgotten", "It was purged by `curate forget`, and stays out.")
    return None


def has_media(workspace: Workspace, source: Source) -> bool:
    return bool(source.media and is_there(workspace.path(source.media)))


def source_folder(workspace: Workspace, source_id: str) -> Path:
    return workspace.path(SOURCES_FOLDER) / safe_name(source_id)


def download_folder(workspace: Workspace, source_id: str) -> Path:
    return source_folder(workspace, source_id) / "download"


def clear_download(workspace: Workspace, source_id: str) -> None:
    shutil.rmtree(download_folder(workspace, source_id), ignore_errors=True)
    with suppress(OSError):
        source_folder(workspace, source_id).rmdir()  # only if nothing was stored in it


def storable(text: object) -> str | None:
    """File names and sites' JSON can hold half of a surrogate pair, which SQLite refuses."""
    return None if text in (None, "") else str(text).encode(errors="replace").decode()


def set_aside(
    workspace: Workspace, source: Source, state: SourceState, reason: str, detail: str, *, dry_run: bool
) -> Outcome:
    """Records why a source is not here. One that has been here keeps its record: items may depend on it."""
    known = get_source(workspace, source.id)
    if not dry_run and (known is None or known.state != "ready"):
        save_sources(workspace, [replace(source, state=state, reason=reason, detail=detail)])
    return Outcome(source.id, "skipped" if state == "filtered" else "failed", reason, detail)


def merged(known: Source | None, new: Source) -> Source:
    """`new` fills in what a source that was already in use lacks."""
    if known is None or known.state != "ready":
        return new
    # A measured 0.0, such as the Hindi share of an English video, is a value.
    kept: dict[str, Any] = {
        name: value for name, value in asdict(known).items() if value or isinstance(value, float)
    }
    if known.kind == "imported":  # it only stood in for what has now been fetched
        del kept["kind"]
    return replace(new, **kept)


def store_media(workspace: Workspace, source: Source, file: Path, info: MediaInfo, *, move: bool) -> Outcome:
    """`source` has the file's hash. A source that lost its file keeps its first hash, and its item ids."""
    known = get_source(workspace, source.id)
    restoring = known is not None and known.state == "ready" and known.media is not None
    if known and restoring and abs((known.duration or 0) - info.duration) > SAME_LENGTH_SECONDS:
        raise MediaError(
            "changed",
            f"It now lasts {info.duration:g} s, not {known.duration:g} s, so its items no longer fit. "
            f"Put the earlier file back at {known.media}.",
        )
    suffix = file.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]{1,5}", file.suffix) else ".bin"
    target = source_folder(workspace, source.id) / f"media{suffix}"
    source, fingerprint = replace(source, duration=info.duration), recording_fingerprint(file, info)
    forgotten = None if restoring else find_forgotten(workspace, source.id, fingerprint)
    if forgotten and forgotten.is_return:
        return Outcome(source.id, "skipped", "forgotten", forgotten.advice(source.id))
    reason = "truncated" if info.truncated else None if info.has_audio else "no-audio"
    detail = " ".join(_defects(workspace, info)) or None
    found = {"truncated": info.truncated, "unheard_track": info.unheard_tracks}
    source = replace(source, flags=tuple(flag for flag in found if found[flag]) or source.flags)
    if move:
        target.parent.mkdir(exist_ok=True)
        file.replace(target)
    else:
        with atomic_path(target) as partial:
            shutil.copyfile(file, partial)
    with workspace.transaction():  # Read again: another stage may have written to it during the copy.
        stored = replace(
            merged(get_source(workspace, source.id), replace(source, reason=reason, detail=detail)),
            media=workspace.relative(target),
            has_video=info.has_video,
            has_audio=info.has_audio,
        )
        save_sources(workspace, [stored])
        repeats = store_fingerprint(workspace, stored.id, fingerprint)
    summary = f"{stored.title or stored.url} ({info.duration:.1f} s){', restored' if restoring else ''}."
    repeat_reason, note = describe_repeats(workspace, repeats)
    sentences = [summary, detail, note, forgotten.advice(stored.id) if forgotten else None]
    return Outcome(stored.id, "done", reason or repeat_reason, " ".join(filter(None, sentences)))


def _defects(workspace: Workspace, info: MediaInfo) -> Iterator[str]:
    if not info.has_audio:
        yield "It has no sound."
    if not info.has_video and "video" in workspace.recipe.modalities:
        yield "It has no picture."
    if info.truncated:
        yield f"It breaks off after {info.duration:g} s, so its items will be held back."
    if info.unheard_tracks:
        yield "It has another sound track that differs, and is not heard."
