"""Checking the installation and a workspace, and repairing what can be recomputed."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from datetime import date
from importlib.metadata import version
from pathlib import Path

import av

from toxcurate.display import tabular
from toxcurate.workflows.doctor_media import check_media
from toxcurate.workflows.doctor_speech import check_speech
from toxcurate.workflows.findings import Finding
from toxcurate.workspace import Workspace
from toxcurate.workspace.database import find_damage
from toxcurate.workspace.failures import explain
from toxcurate.workspace.files import PARTIAL_PREFIX, cache_folder, remove_abandoned
from toxcurate.workspace.queries.tombstones import unfinished_takedowns

_STALE_DOWNLOADER_DAYS = 90  # the age at which yt-dlp itself starts to warn
_LOW_SPACE_BYTES = 1_000_000_000


@tabular
def doctor(workspace: Workspace | None = None, *, speech: bool = True) -> list[Finding]:
    """Checks the installation, and the workspace if one is given. Contacts nothing.

    `speech` transcribes a minute of known speech, which takes most of the time.
    """
    findings = [_encoders(), _downloader(), _space("cache", cache_folder())]
    if workspace is not None:
        findings.append(_space("workspace", workspace.root))
        if damage := find_damage(workspace.db):
            findings.append(Finding("database", "failed", f"{damage}. Restore curate.db from a backup."))
        else:
            findings += [Finding("database", "ok"), *_files(workspace)]
    if speech:
        findings.append(check_speech(workspace))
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
        return Finding(name, "failed", f"Cannot write in {folder}. {explain(error)}")
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e9:,.1f} GB free in {folder}"
    if free < _LOW_SPACE_BYTES:
        return Finding(name, "warning", f"Only {detail}. Free some space.")
    return Finding(name, "ok", detail)


def _files(workspace: Workspace) -> Iterator[Finding]:
    credentials = workspace.credentials.path
    if os.name == "posix" and credentials.exists() and stat.S_IMODE(credentials.stat().st_mode) & 0o077:
        credentials.chmod(0o600)
        yield Finding("credentials", "repaired", f"Others could read {credentials.name}, and no longer can.")

    # Before the clips, since encoding one would delete the leftovers beside it uncounted.
    leftovers = remove_abandoned(workspace.root.rglob(f"{PARTIAL_PREFIX}*"))
    yield from check_media(workspace)
    if leftovers:
        yield Finding(
            "leftovers", "repaired", f"Half-written files of killed commands deleted: {leftovers:,}."
        )

    for source_id in unfinished_takedowns(workspace):
        yield Finding("takedowns", "failed", f"One is unfinished. Run `curate forget {source_id}` again.")
