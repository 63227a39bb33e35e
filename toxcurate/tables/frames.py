"""A table's columns as a pandas frame, with its texts whole and its times in seconds."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.tables.cells import is_missing, parse_seconds, whole_ids
from toxcurate.tables.table import Table


def table_frame(table: Table, roles: Iterable[str]) -> pd.DataFrame:
    """A column for each of the `roles` that the table has, indexed by line. Stray cells are refused."""
    cells = {role: table.column(role) for role in roles if role in table}
    if any(spills := table.overflows()):
        cells["text"] = _joined_text(table, spills)
    for role in {"id", "published_id"} & cells.keys():
        cells[role] = whole_ids(cells[role])
    frame = pd.DataFrame(cells, index=table.lines, dtype="str")
    times = {"start", "end"} & cells.keys()
    # Where a comma is the decimal sign, spreadsheets separate cells with something else.
    has_commas = table.separator != "," and any("," in cell for role in times for cell in cells[role])
    thousands = "," if table.separator == "," else "." if has_commas else None
    for role in times:
        written = zip(cells[role], table.lines, strict=True)
        frame[role] = [_seconds(table, line, cell, thousands) for cell, line in written]
    return frame


def _joined_text(table: Table, spills: list[tuple[str, ...]]) -> list[str]:
    """Text spills into the cells right of it, up to the next heading. Any other stray cell is refused."""
    first = table.roles["text"][0] if "text" in table else 0
    last = next((place for place, heading in enumerate(table.headings) if heading and place > first), None)
    # A header that is not padded shows that the separator was the text's own, and was not quoted.
    glue = f"{table.separator} " if first == len(table.headings) - 1 and table.separator != "\t" else " "
    texts = []
    for line, record, spill in zip(table.lines, table.records, spills, strict=True):
        pieces = [cell for cell in record[first + 1 : last] if cell]
        if len(pieces) < len(spill) or (spill and "text" not in table):
            raise CurateError(
                f"{table.path}, line {line}: {spill[-1][:60]!r} stands under no heading. If a text there "
                "holds the separator, put it in double quotes; else give the column a heading."
            )
        texts.append(glue.join(filter(None, (record[first], *pieces))))
    return texts


def _seconds(table: Table, line: int, cell: str, thousands: str | None) -> float:
    """`thousands` is the sign that this table may part them with."""
    try:
        if thousands and re.fullmatch(rf"[1-9]\d{{0,2}}[{thousands}]\d{{3}}", cell):
            raise ValueError(f"{cell!r} may be thousands or a fraction; write the time without {thousands!r}")
        return math.nan if is_missing(cell) else parse_seconds(cell)
    except ValueError as error:
        raise CurateError(f"{table.path}, line {line}: {error}.") from error
