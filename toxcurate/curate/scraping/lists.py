"""Text files given to `scrape`: lists of videos, tables of comments, and tables of a corpus's files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from toxcurate.curate.scraping.comments import COMMENT_COLUMNS
from toxcurate.curate.scraping.corpus import CORPUS_COLUMNS, locate
from toxcurate.curate.scraping.identity import as_url, hide_secrets
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Outcome
from toxcurate.workspace.spreadsheets import (
    ID_COLUMNS,
    TABLE_SUFFIXES,
    MissingColumns,
    Table,
    check_letters_survive,
    read_table,
    read_text,
)

LIST_SUFFIXES = frozenset({*TABLE_SUFFIXES, ".txt", ".list", ".tab"})

_VIDEO_COLUMNS = {
    "url": ("video_url", "youtube_url", "webpage_url", "link", "video_link", "youtube_link", "urls", "links"),
    "video_id": ("youtube_id", "yt_id", "video"),
    "id": (),
}

Entry = str | Path | Outcome  # an address, a local file or folder, or why a line is neither


def read_list(path: Path, *, for_comments: bool) -> Table | list[Entry]:
    """By its header, a table of comments or of a corpus. Else a video or a path on each row or line."""
    videos = _table(path, _VIDEO_COLUMNS, list(_VIDEO_COLUMNS))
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
        names = [name for name in _VIDEO_COLUMNS if name in videos.columns]
        cells = [(row.line, next(filter(None, map(row.cells.get, names)), "")) for row in videos.rows]
    else:
        lines = enumerate((line.strip().strip("\"'") for line in read_text(path).splitlines()), 1)
        cells = [(number, line) for number, line in lines if line.strip(",;") and line[0] not in "#;"]
    entries = [_entry(path, line, cell, is_id=videos is not None) for line, cell in cells]
    if all(isinstance(entry, Outcome) for entry in entries):
        other = "text (comments)" if for_comments else "file (a speech corpus)"
        raise CurateError(
            f"{path} names no video or file that exists. Put an address or path on each line, or give a "
            f"table with a column called url, id or {other}."
        )
    return entries


def _table(path: Path, columns: Mapping[str, Sequence[str]], one_of: list[str]) -> Table | None:
    try:
        table = read_table(path, columns, [one_of], ids=() if columns is _VIDEO_COLUMNS else ID_COLUMNS)
    except MissingColumns:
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


def _entry(path: Path, line: int, cell: str, *, is_id: bool) -> Entry:
    if cell and "://" not in cell and (file := locate(path.parent, cell)):
        return file
    # An address has no spaces: what follows one is a remark.
    first = cell.split()[0].rstrip(",;") if "://" in cell else cell
    detail = f"{hide_secrets(cell)[:80]!r} is not an address, a YouTube id or a file that exists."
    return as_url(first, is_id=is_id) or Outcome(f"{path}, line {line}", "failed", "not-found", detail)
