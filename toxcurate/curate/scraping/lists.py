"""Files given to `scrape`: lists of videos, tables of comments, and tables of a corpus's files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath

from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.curate.scraping.comments import COMMENT_COLUMNS
from toxcurate.curate.scraping.corpus import CORPUS_COLUMNS, locate
from toxcurate.curate.scraping.identity import as_url, hide_secrets
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome
from toxcurate.tables import (
    ID_COLUMNS,
    TABLE_SUFFIXES,
    MissingColumns,
    Row,
    Table,
    check_letters_survive,
    id_damage,
    read_lines,
    read_table,
)

LIST_SUFFIXES = frozenset({*TABLE_SUFFIXES, ".txt", ".list", ".tab"})

_VIDEO_COLUMNS = {
    "url": ("video_url", "youtube_url", "webpage_url", "link", "video_link", "youtube_link", "urls", "links"),
    "video_id": ("youtube_id", "yt_id", "video"),
    "id": (),
}
_BULLET = re.compile(r"(?:[-*+>]\s|[•◦▪‣·–—]|\(?\d{1,6}[.):]\s|\d{1,6}\t)\s*(?:\[[ xX]\]\s+)?")
_START = r"(?:https?://|(?:(?:www|m|music)\.)?(?:youtube\.com|youtu\.be)/)"
# An address ends at a space or at the next one in the list. One that it holds, as in ?to=https://, stays.
_ADDRESS = re.compile(rf"(?:(?<![\w./@-])|(?=http)){_START}(?:(?![,;|]{_START}|\]\()[^\s<>\"“”`])+", re.I)
_OPENING_OF = {")": "(", "]": "["}
_BETWEEN_ENTRIES = re.compile(r"\s*[,;|\t\n]\s*")
_ID_LIKE = re.compile(r"[A-Za-z0-9_-]{9,12}")  # 11 characters, unless it was copied badly
_STREWN_CAPITALS = re.compile(r".[A-Z].*[a-z]|[a-z].*[A-Z]")
_WORDY = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,4}[_-])[_-]?)+\d*")
_QUOTES = "\"'“”‘’`"

Entry = str | Path | Outcome  # an address, a local file or folder, or why a line is neither


def read_list(path: Path, *, for_comments: bool) -> Table | list[Entry]:
    """By its header, a table of comments or of a corpus. Else videos or paths on each row or line."""
    # A damaged id in a list of videos costs only its own line.
    videos = _table(path, _VIDEO_COLUMNS, list(_VIDEO_COLUMNS), ids=frozenset())
    # A list of videos may also count their comments, or say where each is to be saved.
    if for_comments:
        table = _table(path, COMMENT_COLUMNS, ["text"])
        texts = list(_column(table, "text")) if table else []
        if table and texts and not (videos and all(map(_is_count, texts))):
            return table
        if not texts and (table or _table(path, COMMENT_COLUMNS, ["author", "author_id"])):
            raise CurateError(f"{path} looks like comments, but has none in a column called text or comment.")
    elif table := _table(path, CORPUS_COLUMNS, ["file"]):
        has_addresses = videos and {"url", "video_id"} & set(videos.columns)
        if not has_addresses or any(locate(path.parent, name) for name in _column(table, "file")):
            return table
    if videos:
        lines = [(row.line, _videos_of(row)) for row in videos.rows]
    else:
        lines = [(number, line) for number, line in read_lines(path) if not _is_remark(line)]
    entries = [entry for number, line in lines for entry in _entries(path, number, line, is_id=bool(videos))]
    if all(isinstance(entry, Outcome) for entry in entries):
        damage = next(filter(None, (id_damage(line) for _, line in lines)), None)
        other = "text (comments)" if for_comments else "file (a speech corpus)"
        remedy = f"List addresses or paths in it, or give a table with a column called url, id or {other}."
        raise CurateError(f"{path} names no video or file that exists. {damage or remedy}")
    return entries


def _table(
    path: Path, columns: Mapping[str, Sequence[str]], one_of: list[str], ids: frozenset[str] = ID_COLUMNS
) -> Table | None:
    try:
        table = read_table(path, columns, [one_of], ids=ids)
    except MissingColumns:
        return None
    if any(map(_ADDRESS.search, table.headings)):  # a line such as "Video, https://..." is no header
        return None
    if not table.rows:
        raise CurateError(f"{path} has a header but no rows.")
    if "text" in table.names:
        check_letters_survive(path, table.lines, table.column("text"))
    return table


def _column(table: Table, name: str) -> Iterator[str]:
    return (row.cells[name] for row in table.rows if row.cells[name])


def _is_count(cell: str) -> bool:
    return cell.replace(",", "").isdigit()


def _is_remark(line: str) -> bool:
    return line.lstrip('"').startswith(("#", ";", "```")) and not id_damage(line)


def _videos_of(row: Row) -> str:
    """The row's best column, and the addresses that a separator has spilled out of it."""
    cell = next(filter(None, map(row.cells.get, _VIDEO_COLUMNS)), "")
    return "\t".join([cell, *filter(as_url, row.overflow)])


def _entries(path: Path, number: int, line: str, *, is_id: bool) -> list[Entry]:
    """What one line or cell names. Its number or bullet, titles and remarks are passed over."""

    def entry(text: str) -> str | Path | None:
        text = text.strip(_QUOTES)
        return None if not text or "://" in text else locate(path.parent, text) or as_url(text, is_id=is_id)

    def failure(text: str) -> Outcome:
        unknown = f"{hide_secrets(text)[:80]!r} is not an address, a YouTube id or a file that exists."
        return Outcome(f"{path}, line {number}", "failed", "not-found", id_damage(text) or unknown)

    listed = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
    if not _ADDRESS.search(line) and (whole := entry(line) or entry(listed)):
        return [whole]
    found = [as_url(url) or failure(url) for url in map(_without_punctuation, _ADDRESS.findall(listed))]
    parts = [part.strip(_QUOTES) for part in _BETWEEN_ENTRIES.split(_ADDRESS.sub("\t", listed))]
    words = [word.strip(_QUOTES + "()[]:") for part in parts for word in part.split()]
    if not found and words and all(named := list(map(entry, words))):
        return list(filter(None, named))
    # Beside an address, a file's name says where its video was saved.
    files = [entry(part) or failure(part) for part in parts if not found and is_media_name(PurePath(part))]
    # Among other words, an id stands between separators, or at either end of a title that has no address.
    ids = [word for word in words if _is_plainly_an_id(word)]
    if ids != words:
        alone = parts if found else {*parts, *words[:1], *words[-1:]}
        ids = [word for word in ids if word in alone]
    return [*found, *files, *(entry(word) or failure(word) for word in ids)] or [failure(line)]


def _is_plainly_an_id(word: str) -> bool:
    """A title's word may be as long, but not with capitals strewn among them."""
    return bool(_ID_LIKE.fullmatch(word) and _STREWN_CAPITALS.search(word) and not _WORDY.fullmatch(word))


def _without_punctuation(address: str) -> str:
    """Takes off what the sentence around an address has added, and a title after a separator."""
    if youtube := re.match(r"(?:https?://)?[\w.]*youtu(?:be\.com|\.be)/[^,;|]*", address, re.I):
        address = youtube[0]
    address = address.rstrip(".,;:!?|*'’")
    if address[-1] in _OPENING_OF and _OPENING_OF[address[-1]] not in address:
        address = address.rstrip(")]").rstrip(".,;'")
    return address
