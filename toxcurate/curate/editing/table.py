"""The table that a curator edits: writing it so that it survives a spreadsheet, and reading it back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from toxcurate.curate.editing.changes import parse_flags
from toxcurate.curate.editing.span_text import tidy
from toxcurate.files import digest
from toxcurate.schemas.records import Item
from toxcurate.tables import Role, Row, parse_seconds, read_table, write_table_to_edit
from toxcurate.text.lexicon import Lexicon

COLUMNS = ("item", "source", "start", "end", "text", "flags", "check")
_READ_ONLY = ("confidence", "suspected")
FIELDS = ("span", "text", "flags")

_BETWEEN_IDS = re.compile(r"[\s,;+]+")
_CHECK = re.compile(r"c([0-9a-f]{6})([0-9a-f]{6})([0-9a-f]{6})(\d{0,12})")
_UNTYPED = (".csv", ".tsv")
# In those, spreadsheets rewrite what looks like a number, a date or a truth value: 007, 1/2, May 5, true.
_REWRITABLE = re.compile(r"'*(?:true|false|(?=.*\d)\S+(?: \S+){0,2})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class EditRow:
    """A row as the curator left it. None stands for a column that the table lacks, or an empty time."""

    line: int
    items: list[str]  # several to merge them, none to add an item
    source: str
    start: float | None
    end: float | None
    text: str | None
    flags: tuple[str, ...] | None
    # By field, a digest of the value that was written out. It tells the curator's changes from those that
    # the workspace has had since, which an old table must not undo.
    checks: dict[str, str]
    revision: int | None  # of the workspace's edits, when the table was written
    applied: frozenset[tuple[str, str]] = frozenset()  # fields, with values that this row gave them before


def field_check(value: object) -> str:
    return digest(value)[:6]


def span_value(start: float | None, end: float | None) -> list[int | None]:
    return [None if edge is None else round(edge * 1000) for edge in (start, end)]


def field_values(item: Item) -> dict[str, object]:
    return {"span": span_value(item.start, item.end), "text": tidy(item.text), "flags": sorted(item.flags)}


def write_edit_table(path: Path, items: Iterable[Item], lexicon: Lexicon, revision: int = 0) -> int:
    """Returns the number of rows."""
    written, is_plain_text = 0, path.suffix.lower() in _UNTYPED

    def row(item: Item) -> list[object]:
        nonlocal written
        written += 1
        check = "c" + "".join(map(field_check, field_values(item).values())) + str(revision)
        text = tidy(item.text)
        text = f"'{text}" if is_plain_text and _REWRITABLE.fullmatch(text) else text
        suspected = " ".join(lexicon.suspected(item.text, item.sounds_like))
        editable = [item.id, item.source, item.start, item.end, text, " ".join(item.flags)]
        return [*editable, check, item.confidence, suspected]

    write_table_to_edit(path, (*COLUMNS, *_READ_ONLY), map(row, items))
    return written


def read_edit_table(path: Path) -> tuple[list[EditRow], dict[int, str]]:
    """The rows that can be read, and by line what is wrong with the others."""
    other_headings = {"item": ["id"], "text": ["transcript"]}
    roles = [Role(name, declared=[name, *other_headings.get(name, ())]) for name in COLUMNS]
    table = read_table(path, roles, ["item", ("text", "flags", "start", "end")])
    rows, problems = [], {}
    for row in table.rows:
        try:
            rows.append(_parse(row, is_plain_text=bool(table.separator)))
        except ValueError as error:
            problems[row.line] = str(error)
    return rows, problems


def _parse(row: Row, *, is_plain_text: bool) -> EditRow:
    cells = row.cells
    if row.overflow:
        raise ValueError("it has more cells than the header; put text with a separator in double quotes")
    check = _CHECK.fullmatch(cells.get("check", "").lower())
    if cells.get("check") and not check:
        raise ValueError("its check cell has changed; put it back, and quote any text that holds a separator")
    text = cells.get("text")
    if is_plain_text and text and text[0] == "'" and _REWRITABLE.fullmatch(text[1:]):
        text = text[1:]
    return EditRow(
        line=row.line,
        items=list(dict.fromkeys(filter(None, _BETWEEN_IDS.split(cells["item"].lower())))),
        source=cells.get("source", ""),
        start=round(parse_seconds(cells["start"]), 3) if cells.get("start") else None,
        end=round(parse_seconds(cells["end"]), 3) if cells.get("end") else None,
        text=None if text is None else tidy(text),
        flags=parse_flags(cells["flags"]) if "flags" in cells else None,
        checks=dict(zip(FIELDS, check.groups()[:-1], strict=True)) if check else {},
        revision=int(check[4] or 0) if check else None,
    )
