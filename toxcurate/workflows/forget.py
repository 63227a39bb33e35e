"""Honouring a takedown: a source leaves the workspace and Label Studio, and a tombstone keeps it out."""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from toxcurate.annotate.studio.client import changing_server
from toxcurate.annotate.studio.purging import finish_takedowns
from toxcurate.curate.copies import copies_of
from toxcurate.curate.forgotten import remember_sound
from toxcurate.curate.scraping.intake import storable
from toxcurate.datasets.exporting.provenance import export_has_source
from toxcurate.errors import CurateError
from toxcurate.files import file_hash
from toxcurate.schemas.addresses import hide_secrets, source_id_for_url, video_address
from toxcurate.workspace import Workspace, takedowns
from toxcurate.workspace.queries import tombstones
from toxcurate.workspace.queries.outputs import backup_has_source, outputs_with_source, written_folders
from toxcurate.workspace.queries.source_names import UnknownSource, find_source
from toxcurate.workspace.queries.sources import get_source, resolve_alias
from toxcurate.workspace.queries.splits import pass_on_placements
from toxcurate.workspace.queries.stage_runs import CUT, TRANSCRIBE

# These would write the source's files again, or copy them.
_ACTIVITIES = ("forget", "scrape", TRANSCRIBE, CUT, "import", "export")


@dataclass(frozen=True)
class Takedown:
    """What forgetting a source takes away."""

    source: str
    title: str | None = None
    items: int = 0
    judgments: int = 0
    copies: list[str] = field(default_factory=list)  # other sources with some of its recording, which stay
    already_forgotten: bool = False


@dataclass(frozen=True)
class Forgotten:
    takedown: Takedown
    studio_tasks: int  # deleted from Label Studio
    unfinished: list[str]  # what could not be done yet, and why. Forgetting again takes it up
    exports: list[Path]  # those that this workspace wrote and that still hold the source, untouched
    backups: list[Path]  # likewise
    reports: list[Path]  # those that this workspace wrote with some of its words, and that are still there
    tables: list[Path]  # likewise, of edit tables, gold tables and other tables
    models: list[Path]  # likewise, of the adapted models that learnt from it


def forget(
    workspace: Workspace,
    source: str | Path,
    *,
    reason: str | None = None,
    confirm: Callable[[Takedown], bool] | None = None,
) -> Forgotten:
    """`source` is an id, address, title or scraped file. This cannot be undone: `confirm` may say no."""
    takedown = plan_takedown(workspace, source)
    if confirm and not takedown.already_forgotten and not confirm(takedown):
        raise CurateError("Nothing was forgotten.")
    with ExitStack() as locks:
        for activity in _ACTIVITIES:
            locks.enter_context(workspace.exclusive(activity))
        locks.enter_context(changing_server(workspace))
        if not takedown.already_forgotten:
            _delete_records(workspace, takedown, reason)
        studio_tasks, unfinished = finish_takedowns(workspace)
    exports = _holding(written_folders(workspace, "export"), export_has_source, takedown.source)
    backups = _holding(written_folders(workspace, "backup"), backup_has_source, takedown.source)
    reports, tables, models = (
        outputs_with_source(workspace, kind, takedown.source) for kind in ("report", "table", "model")
    )
    return Forgotten(takedown, studio_tasks, unfinished, exports, backups, reports, tables, models)


def plan_takedown(workspace: Workspace, source: str | Path) -> Takedown:
    source_id = _find(workspace, str(source))
    if (stored := get_source(workspace, source_id)) is None:
        return Takedown(source_id, already_forgotten=True)
    items = len(tombstones.clips_by_item(workspace, source_id))
    judgments = tombstones.count_source_judgments(workspace, source_id)
    return Takedown(source_id, stored.title, items, judgments, copies_of(workspace, source_id))


def _find(workspace: Workspace, text: str) -> str:
    candidates: list[tuple[str, str | None]] = [(storable(text) or "", None)]
    if url := video_address(text.strip(), on_youtube=True):
        candidates.append((source_id_for_url(url), None))
    if "://" not in text and Path(text).is_file():
        content_hash = file_hash(Path(text))
        candidates.append((f"table-{content_hash[:16]}", content_hash))
    for source_id, known_hash in candidates:
        own_id = resolve_alias(workspace, source_id)
        if found := tombstones.find_source_or_tombstone(workspace, own_id, known_hash):
            return found
    with suppress(UnknownSource):
        return find_source(workspace, text, exact=True)
    raise CurateError(
        f"This workspace has no source {hide_secrets(text)!r}. Give its address, its file, or a title "
        "or id from `curate list sources`."
    )


def _holding(folders: list[Path], has_source: Callable[[Path, str], bool], source_id: str) -> list[Path]:
    def may_hold(folder: Path) -> bool:
        try:
            return has_source(folder, source_id)
        except (CurateError, OSError, sqlite3.Error):  # One that cannot be read is not known to be clean.
            return True

    return list(filter(may_hold, folders))


def _delete_records(workspace: Workspace, takedown: Takedown, reason: str | None) -> None:
    with workspace.transaction():
        pass_on_placements(workspace, takedown.source, takedown.copies)
        tombstones.add_tombstone(workspace, takedown.source, reason)
        remember_sound(workspace, takedown.source)
        takedowns.delete_records(workspace, takedown.source)
