"""The system's and SQLite's errors, put as a cause and a remedy."""

import errno
import sqlite3

_AGAIN = "and run the command again: finished work is kept."
_FULL = f"The disk is full. Free some space, {_AGAIN}"
_DENIED = f"Check the owner and the permissions, {_AGAIN}"
_DAMAGED = "A database is damaged. `curate doctor` checks curate.db: restore that from a backup."

_BY_ERRNO = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: f"Your disk quota is used up. Free some space, {_AGAIN}",
    errno.EFBIG: f"The disk, or `ulimit -f`, allows no file that large. Use another, {_AGAIN}",
    errno.EROFS: f"Use a disk that can be written, {_AGAIN}",
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
}
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: _FULL,
    # What a full disk gives when SQLite cannot make or grow its side files.
    sqlite3.SQLITE_IOERR: f"The disk may be full, or failing. Free some space, {_AGAIN}",
    sqlite3.SQLITE_CANTOPEN: f"The disk may be full, or the folder read-only. Check both, {_AGAIN}",
    sqlite3.SQLITE_READONLY: _DENIED,
    sqlite3.SQLITE_BUSY: f"Another program keeps the database locked. Let it end or close it, {_AGAIN}",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: OSError | sqlite3.Error) -> str:
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename and error.strerror else ""
        said, remedy = f"{error.strerror or error}{where}", _BY_ERRNO.get(error.errno or 0)
    else:
        # The low byte is the kind of error; the rest says in which operation it came.
        said, remedy = f"SQLite: {error}", _BY_SQLITE_CODE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    return f"{said}. {remedy or f'Remove the cause, {_AGAIN}'}"
