"""An export's folder: whole or absent, and never in the place of someone's own files."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from toxcurate.datasets.reading import CHECKSUMS_FILE, is_export, read_checksums
from toxcurate.errors import CurateError
from toxcurate.files import file_hash, write_text

_FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `out` once the block has succeeded."""
    _check_replaceable(out)
    checked = _stamps(out)
    work = out.with_name(f".{out.name}.exporting")
    new, old = work / "new", work / "old"
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CurateError(f"Another command is exporting to {out}. Wait for it to end, or stop it.") from None

    def tidy() -> None:
        # A command that was stopped between the two renames below left the earlier export here.
        if old.exists() and not out.exists():
            old.rename(out)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)

    try:
        tidy()
        new.mkdir()
        yield new
        if _stamps(out) != checked:
            _check_replaceable(out)
        if out.exists():
            out.rename(old)
        new.rename(out)
    finally:
        try:
            tidy()
        finally:
            lock.release()
        shutil.rmtree(work, ignore_errors=True)


def hash_files(folder: Path, known: Mapping[str, str] | None = None) -> dict[str, str]:
    """Every file's SHA-256, by its path in the folder. `known` has those that need not be read again."""
    return {name: (known or {}).get(name) or file_hash(folder / name) for name in _files(folder)}


def write_checksums(folder: Path, known: Mapping[str, str]) -> None:
    """Lists every file as `sha256sum --check` reads it."""
    lines = (f"{checksum}  {name}\n" for name, checksum in hash_files(folder, known).items())
    write_text(folder / CHECKSUMS_FILE, "".join(lines))


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _stamps(folder: Path) -> dict[str, int]:
    return {name: (folder / name).lstat().st_mtime_ns for name in _files(folder)}


def _check_replaceable(out: Path) -> None:
    if Path.cwd().is_relative_to(out):
        raise CurateError(
            f"An export replaces its folder, and this command runs in {out}. Name a new folder."
        )
    if not out.exists() or (out.is_dir() and all(p.name in _FILE_BROWSER_LITTER for p in out.iterdir())):
        return
    if not (is_export(out) and (out / CHECKSUMS_FILE).is_file()):
        raise CurateError(f"{out} exists and is not an export, so it is left alone. Name a new folder.")
    written = read_checksums(out)
    for name in _files(out):
        file = out / name
        if name not in written and name != CHECKSUMS_FILE and file.name not in _FILE_BROWSER_LITTER:
            raise CurateError(f"{file} is no part of the earlier export. Move it away, or name a new folder.")
        if name in written and file_hash(file) != written[name]:
            raise CurateError(f"{file} was edited after the export. Move it away, or name a new folder.")
