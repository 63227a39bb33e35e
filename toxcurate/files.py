"""Files that are whole or absent, and the digests that name things."""

import hashlib
import json
import os
import platform
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

PARTIAL_PREFIX = ".partial-"

# A partial's name says which machine and process write it, so that others can tell when it is abandoned.
_PARTIAL_NAME = re.compile(re.escape(PARTIAL_PREFIX) + r"(?P<machine>[0-9a-f]{6})-(?P<process>\d{1,9})-")
_ABANDONED_SECONDS = 3600  # another machine's running command has touched its partials more recently
_SORTED_JSON = json.JSONEncoder(sort_keys=True)  # `json.dumps` would make one for every digest


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a path with the same suffix, for a file or a folder. It replaces `path` if the block succeeds.

    What killed commands left half-written beside `path` is deleted.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep_once(path.parent.absolute())
    partial = path.with_name(
        f"{PARTIAL_PREFIX}{_machine()}-{os.getpid()}-{secrets.token_hex(6)}{path.suffix}"
    )
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, or the partial, which means nothing to the user.
        if error.errno and (error.filename is None or PARTIAL_PREFIX in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        remove(partial)


def remove_abandoned(partials: Iterable[Path]) -> int:
    """Deletes those whose writer has died, and returns how many there were."""
    removed = 0
    for partial in list(partials):
        with suppress(OSError):  # another command may be doing the same
            if _is_abandoned(partial):
                remove(partial)
                removed += 1
    return removed


@lru_cache(maxsize=4096)  # Listing a folder for each of its files would take quadratic time.
def _sweep_once(folder: Path) -> None:
    # By the whole pattern, since the folder may be the user's own.
    remove_abandoned(path for path in folder.glob(f"{PARTIAL_PREFIX}*") if _PARTIAL_NAME.match(path.name))


def _is_abandoned(partial: Path) -> bool:
    if (name := _PARTIAL_NAME.match(partial.name)) and name["machine"] == _machine():
        from psutil import pid_exists

        return not pid_exists(int(name["process"]))
    return time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS


def remove(path: Path) -> None:
    """A file or a folder, if it is there. A link goes, and what it leads to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@cache
def _machine() -> str:
    return digest(platform.node())[:6]


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Writes UTF-8 atomically. A private file is never readable by others, not even while it is written."""
    with atomic_path(path) as partial:
        partial.touch(mode=0o600 if private else 0o666)
        with partial.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """16 hex digits that stand for JSON-like values, the same on every machine."""
    return hashlib.sha256(_SORTED_JSON.encode(parts).encode()).hexdigest()[:16]


def safe_name(id: str) -> str:
    """An id as a file name that is valid on every system. Ids that this package makes stay as they are."""
    return id if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{4,79}", id) else f"id-{digest(id)}"


def cache_folder() -> Path:
    """Where converted models and the Label Studio environment live. All of it can be made again."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TOXCURATE_CACHE") or user_cache_path("toxcurate")).absolute()
