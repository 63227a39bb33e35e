"""Checking the installation and a workspace, and repairing what can be recomputed."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import av

from toxcurate.curate.backlog import HAS_MEDIA, select_sources
from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.scraping.ledger import has_media
from toxcurate.workflows.takedowns import unfinished_takedowns
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import PARTIAL_PREFIX, cache_folder

_STALE_DOWNLOADER_DAYS = 90  # the age at which yt-dlp itself starts to warn
_LOW_SPACE_BYTES = 1_000_000_000
_ABANDONED_SECONDS = 3600  # a running command has touched its partial files more recently


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "repaired", "warning", "failed"]
    detail: str = ""


def doctor(workspace: Workspace | None = None) -> list[Finding]:
    """Checks the installation, and the workspace if one is given. Contacts nothing."""
    findings = [_encoders(), _downloader(), _space("cache", cache_folder())]
    if workspace is not None:
        findings += [_space("workspace", workspace.root), database := _database(workspace)]
        if database.status == "ok":
            findings += _files(workspace)
    return findings


def _encoders() -> Finding:
    if missing := {"libx264", "aac"} - av.codecs_available:
        detail = f"PyAV lacks {', '.join(sorted(missing))}. Install it again from its official wheel."
        return Finding("encoders", "failed", detail)
    return Finding("encoders", "ok", f"PyAV {av.__version__}")


def _downloader() -> Finding:
    release = version("yt-dlp")
    year, month, day = map(int, release.split(".")[:3])
    if (date.today() - date(year, month, day)).days > _STALE_DOWNLOADER_DAYS:
        detail = f"yt-dlp {release} may be too old for YouTube. Run `pip install -U 'yt-dlp[default,deno]'`."
        return Finding("downloader", "warning", detail)
    return Finding("downloader", "ok", f"yt-dlp {release}")


def _space(name: str, folder: Path) -> Finding:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding(name, "failed", f"Cannot write in {folder}: {error.strerror}. Check its permissions.")
    free = shutil.disk_usage(folder).free
    return Finding(
        name, "ok" if free >= _LOW_SPACE_BYTES else "warning", f"{free / 1e9:,.1f} GB free in {folder}"
    )


def _database(workspace: Workspace) -> Finding:
    verdict = workspace.db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    if verdict == "ok" and (orphan := workspace.db.execute("PRAGMA foreign_key_check").fetchone()):
        verdict = f"A row of {orphan['table']} has lost its row in {orphan['parent']}"
    if verdict != "ok":
        return Finding("database", "failed", f"{verdict}. Restore curate.db from a backup.")
    return Finding("database", "ok")


def _files(workspace: Workspace) -> Iterator[Finding]:
    credentials = workspace.credentials.path
    if os.name == "posix" and credentials.exists() and stat.S_IMODE(credentials.stat().st_mode) & 0o077:
        credentials.chmod(0o600)
        yield Finding("credentials", "repaired", f"Others could read {credentials.name}, and no longer can.")

    lost = [source for source in select_sources(workspace, HAS_MEDIA) if not has_media(workspace, source)]
    if lost:
        first = lost[0].url or lost[0].title or lost[0].id
        yield Finding(
            "media",
            "failed",
            f"Sources without their file: {len(lost):,}, such as {first}. Scrape them again.",
        )
    else:
        yield Finding("media", "ok")

    encoded = workspace.db.execute("SELECT id FROM current_items WHERE coalesce(video, audio) IS NOT NULL")
    outcomes = ensure_clips(workspace, [row[0] for row in encoded])
    if remade := sum(outcome.status == "done" for outcome in outcomes):
        yield Finding("clips", "repaired", f"Missing clips encoded again: {remade:,}.")
    if failures := [outcome for outcome in outcomes if outcome.status == "failed"]:
        yield Finding("clips", "failed", f"Missing clips: {len(failures):,}. The first: {failures[0].detail}")
    elif not remade:
        yield Finding("clips", "ok")

    partials = [path for path in workspace.path("media").rglob(f"{PARTIAL_PREFIX}*") if path.is_file()]
    if abandoned := [path for path in partials if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS]:
        for path in abandoned:
            path.unlink(missing_ok=True)
        yield Finding(
            "leftovers", "repaired", f"Half-written files of killed commands deleted: {len(abandoned):,}."
        )

    for source_id in unfinished_takedowns(workspace):
        yield Finding("takedowns", "failed", f"One is unfinished. Run `curate forget {source_id}` again.")
