"""The ledger: a copy of the lasting tables beside the database, which a restore does not take back.

Each commit that adds lasting rows is followed by one new file in `ledger/`, before the command goes on. A
command that is killed between the two has not acted on those rows, and the next command writes the file.
A file never changes and is named after its content, so copying an older ledger over a newer one loses
nothing. The database lists the files that it has taken in, and so notices both a restore and a lost file.
"""

import base64
import json
import os
import re
import shutil
import sqlite3
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import file_hash, write_text
from toxcurate.progress import say
from toxcurate.workspace import database
from toxcurate.workspace.queries import lasting
from toxcurate.workspace.queries.lasting import RowBatch

_FILE_NAME = re.compile(r"(?P<number>\d{9})-(?P<hash>[0-9a-f]{16})\.jsonl")
_DAMAGED_SUFFIX = ".damaged"
_MOST_FILES = 500  # More files are merged into one, since every command lists them.


class Ledger:
    """The ledger in `folder`, as one connection to the database sees it."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self._folder, self._db = folder, db
        self._tables = lasting.lasting_tables(db)

    def has_unread_files(self) -> bool:
        """Whether the database may lack rows that the ledger has, as it does after a restore."""
        return bool(self._sizes().keys() - lasting.known_files(self._db).keys())

    def replay(self) -> int:
        """Adds the rows that the database lacks, oldest first, and returns how many there were."""
        added = 0
        with database.transaction(self._db):
            sizes, known = self._sizes(), lasting.known_files(self._db)
            for name in sorted(sizes.keys() - known.keys()):
                added += sum(lasting.add_missing_rows(self._db, batch) for batch in self._read(name))
                if self._is_whole(name):
                    known[name] = sizes[name]
                else:
                    self._report_damage(name)
                    known[name] = -1  # No file has this size, so `fill` replaces it.
            lasting.set_known_files(self._db, known)
        return added

    def copy_new_rows(self) -> None:
        """Writes the rows that were committed since the last file. Call it outside any transaction."""
        if not lasting.has_uncopied_rows(self._db, self._tables):
            return
        with database.transaction(self._db):
            written = self._write(uncopied_only=True)
            lasting.set_known_files(self._db, lasting.known_files(self._db) | written)

    def fill(self, *, check_contents: bool = False) -> bool:
        """Makes the ledger hold every lasting row of the database. Returns whether a file had been lost.

        A file counts as lost if it is missing or has another size. `check_contents` also reads each one.
        """
        known, sizes = lasting.known_files(self._db), self._sizes()
        is_lost = not known.items() <= sizes.items()
        if check_contents and not is_lost:
            is_lost = not all(map(self._is_whole, known))
        if is_lost or len(known) > _MOST_FILES:
            self._rewrite()
        else:
            self.copy_new_rows()
        return is_lost

    def damaged_files(self) -> list[Path]:
        """The files that were found damaged when the database needed them."""
        return sorted(self._folder.glob(f"*{_DAMAGED_SUFFIX}"))

    def _rewrite(self) -> None:
        """Replaces the files that the database has taken in by one file with all their rows."""
        with database.transaction(self._db):
            replaced = lasting.known_files(self._db)
            written = self._write(uncopied_only=False)
            lasting.set_known_files(self._db, written)
            for name in replaced.keys() - written.keys():
                (self._folder / name).unlink(missing_ok=True)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        with suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in entries:
                if _FILE_NAME.fullmatch(entry.name):
                    with suppress(FileNotFoundError):  # Another command may be merging the files.
                        sizes[entry.name] = entry.stat().st_size
        return sizes

    def _write(self, *, uncopied_only: bool) -> dict[str, int]:
        """Writes a new file, with a line for each batch of rows. Returns its size by its name."""
        lasting.note_source_contents(self._db)
        batches = lasting.read_batches(self._db, uncopied_only=uncopied_only)
        version = database.format_version(self._db)
        text = "".join(
            json.dumps({"format": version, **batch._asdict()}, separators=(",", ":"), default=_encode_blob)
            + "\n"
            for batch in batches
        )
        lasting.mark_all_copied(self._db)
        if not text:  # Another command has written the rows while this one waited for the lock.
            return {}
        last = max((int(name.partition("-")[0]) for name in self._sizes()), default=0)
        name = f"{last + 1:09d}-{sha256(text.encode()).hexdigest()[:16]}.jsonl"
        write_text(self._folder / name, text)
        _sync_folder(self._folder)
        _sync_folder(self._folder.parent)
        return {name: len(text)}  # The text is ASCII, so this is its size in bytes.

    def _read(self, name: str) -> list[RowBatch]:
        """The lines that can be read, which in a damaged file need not be all."""
        batches = []
        for line in (self._folder / name).read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                fields = json.loads(line, object_hook=_decode_blob)
                if fields["format"] > database.format_version(self._db):
                    raise CurateError(f"{self._folder} was written by a newer toxcurate. Upgrade toxcurate.")
                batch = RowBatch(fields["table"], fields["columns"], fields["rows"])
                if lasting.fits_its_table(self._db, batch):
                    batches.append(batch)
        return batches

    def _is_whole(self, name: str) -> bool:
        return name.endswith(f"-{file_hash(self._folder / name)[:16]}.jsonl")

    def _report_damage(self, name: str) -> None:
        """Keeps a copy of the file, of which `doctor` reminds the user."""
        damaged = shutil.copyfile(self._folder / name, self._folder / f"{name}{_DAMAGED_SUFFIX}")
        say(f"Warning: {explain_damage(damaged)}")


def explain_damage(file: Path) -> str:
    return (
        f"{file} is damaged, so some splits, holds or takedowns may not have come back. Put a whole copy of "
        f"{file.stem} beside it, or else make the latest holds and takedowns again. Then delete it."
    )


def _encode_blob(blob: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(blob).decode()}


def _decode_blob(fields: dict[str, str]) -> object:
    return base64.b64decode(fields["base64"]) if "base64" in fields else fields


def _sync_folder(folder: Path) -> None:
    """Makes a new file's name survive a power cut. Windows and some network disks cannot sync a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
