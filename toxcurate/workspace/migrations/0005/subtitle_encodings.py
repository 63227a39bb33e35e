"""Formats 1 to 3 stored subtitles as they were given. They become UTF-8, decoded as those releases did."""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import write_text
from toxcurate.tables import read_text


def migrate(db: sqlite3.Connection, folder: Path) -> None:
    for (name,) in db.execute("SELECT subtitles FROM sources WHERE subtitles IS NOT NULL"):
        path = folder / name
        # A file with a longer name was stored by a later format.
        if path.stem == "subtitles" and _decoded(path, "utf-8") is None:
            _convert(path)


def _convert(path: Path) -> None:
    for encoding in ("cp1252", "utf-32", "latin-1"):
        if (text := _decoded(path, encoding)) is not None:
            # By this copy, the same file is known when it is scraped again.
            shutil.copyfile(path, path.with_stem("subtitles.as-given"))
            write_text(path, text)
            return


def _decoded(path: Path, encoding: str) -> str | None:
    with suppress(CurateError):
        return read_text(path, otherwise=encoding)
    return None
