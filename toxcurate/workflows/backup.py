"""A consistent copy of everything in a workspace that cannot be recomputed."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from toxcurate.annotate.studio import environment
from toxcurate.annotate.studio.server import DATA_FOLDER
from toxcurate.errors import CurateError
from toxcurate.files import PARTIAL_PREFIX, atomic_path
from toxcurate.progress import say
from toxcurate.workspace import Workspace
from toxcurate.workspace.database import BUSY_SECONDS
from toxcurate.workspace.queries.counts import count_rows
from toxcurate.workspace.queries.outputs import record_folder
from toxcurate.workspace.store import CREDENTIALS_FILE, DATABASE_FILE, LEDGER_FOLDER, RECIPE_FILE

_STUDIO_DATABASE = f"{DATA_FOLDER}/{environment.DATABASE_FILE}"
_PARTIAL_FILES = shutil.ignore_patterns(f"{PARTIAL_PREFIX}*")


@dataclass(frozen=True)
class Backup:
    folder: Path
    judgments: int
    corrections: int
    has_studio: bool  # with the workspace's own Label Studio, and so with answers not yet pulled


def backup(workspace: Workspace, folder: str | Path) -> Backup:
    """Writes a new folder that is itself a workspace, without the media. Other commands may keep running."""
    folder = Path(folder).expanduser().resolve()
    refusal = CurateError(f"{folder} exists. A backup never replaces anything: name a new folder.")
    if folder.exists():
        raise refusal
    try:
        record_folder(workspace, "backup", folder)
    except (OSError, sqlite3.OperationalError) as error:  # A failing disk is when a backup is needed most.
        say(f"The workspace cannot be written to ({error}), so `forget` will not know of this backup.")
    try:
        with atomic_path(folder) as copy:
            _copy_workspace(workspace, copy)
            with Workspace(copy) as copied:
                judgments, corrections = count_rows(copied, "judgments"), count_rows(copied, "corrections")
    except OSError as error:
        if folder.exists():  # another backup was quicker
            raise refusal from error
        raise
    return Backup(folder, judgments, corrections, (folder / _STUDIO_DATABASE).exists())


def _copy_workspace(workspace: Workspace, copy: Path) -> None:
    copy.mkdir(mode=0o700)  # it holds the credentials
    # Ours first: the server may then know more than the copy does, which a pull mends, but never less.
    for name in (DATABASE_FILE, _STUDIO_DATABASE):
        if workspace.path(name).exists():
            _copy_database(workspace.path(name), copy / name)
    # Opening the copy would write a ledger from its database, but copying one is quicker.
    with suppress(OSError):
        shutil.copytree(workspace.path(LEDGER_FOLDER), copy / LEDGER_FOLDER, ignore=_PARTIAL_FILES)
    word_lists = filter(None, [workspace.recipe.annotation.seed_words, workspace.recipe.lexicon.file])
    for name in (RECIPE_FILE, CREDENTIALS_FILE, ".gitignore", *word_lists):
        file = Path(os.path.normpath(workspace.path(name)))
        if file.is_relative_to(workspace.root) and file.is_file():
            target = copy / workspace.relative(file)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)


def _copy_database(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with (
        closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        original.backup(copy)
