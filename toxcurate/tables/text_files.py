"""Turning a user's file into text, without guessing its encoding."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.tables.table import MAX_TABLE_BYTES

_STRAY_NULLS = 1  # a comment may hold one; binary files start with more
_named_encoding: str | None = None  # not a context variable, which the stages' threads would not see


class UnknownEncoding(CurateError):
    """The file is text, but not in the encoding in which it was read."""


@contextmanager
def text_encoding(name: str) -> Iterator[None]:
    """Within the block, text files that are neither UTF-8 nor UTF-16 are read in this encoding."""
    global _named_encoding
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise CurateError(f"There is no encoding {name!r}. Name one such as cp1252 or shift_jis.") from error
    before, _named_encoding = _named_encoding, name
    try:
        yield
    finally:
        _named_encoding = before


def read_text(path: Path, most_bytes: int = MAX_TABLE_BYTES, otherwise: str | None = None) -> str:
    """A file that a user wrote: UTF-8, UTF-16 with its byte-order mark, or else in a named encoding.

    That is `otherwise`, or what `text_encoding` has set.
    """
    with readable(path, most_bytes):
        content = path.read_bytes()
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return _decode(path, content, "utf-16" if is_utf16 else "utf-8")
    except CurateError:
        # One command may read several files, and the named encoding must not garble those in Unicode.
        if named := otherwise or _named_encoding:
            return _decode(path, content, named)
        raise


def without_fence(text: str) -> str:
    """Markdown's, around a table that was copied from a chat or a README. Lines keep their numbers."""
    opening = re.match(r"\s*```\w*", text)
    return text.replace(opening[0].lstrip(), "", 1).rstrip().removesuffix("```") if opening else text


def _decode(path: Path, content: bytes, encoding: str) -> str:
    if content[:4096].decode(encoding, "replace").count("\0") > _STRAY_NULLS:
        raise CurateError(
            f"{path} is not a text file in {encoding.upper()}. Save it as UTF-8 text or as .xlsx, "
            "or name its encoding with --encoding."
        )
    try:
        # SQLite's text functions would stop at a null.
        return content.decode(encoding).removeprefix("\ufeff").replace("\0", "")
    except UnicodeDecodeError as error:
        lines = content[: error.end].decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
        number, shown = lines.count("\n") + 1, lines[-30:].rpartition("\n")[2]
        raise UnknownEncoding(
            f"{path}, line {number}: {shown!r} is not {encoding.upper()}. Mend that line, or save the file "
            "as UTF-8. If all of it is in another encoding, name that, as in --encoding cp1252."
        ) from error


@contextmanager
def readable(path: Path, most_bytes: float) -> Iterator[None]:
    """Refuses a file that is absent or too large, or that the block is not allowed to read."""
    try:
        if not path.is_file():
            raise CurateError(f"There is no file {path}. Check the path.")
        if path.stat().st_size > most_bytes:
            raise CurateError(
                f"{path} is over {most_bytes:,} bytes. Check it, or split it into smaller files."
            )
        yield
    except OSError as error:
        raise CurateError(f"Cannot read {path}: {error.strerror}. Check its name and permissions.") from error
