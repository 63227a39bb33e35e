"""Ratings from any table of `item`, `annotator` and a column per task."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace.spreadsheets import Table, heading_key, read_table

MAX_CLASSES = 100
_KEYS = {
    "item": ("item_id", "id", "question"),
    "annotator": ("annotator_id", "rater", "rater_id", "worker", "worker_id", "coder"),
}
# What R, pandas, SQL and spreadsheets write for no value. "none" is not here: it is a common class.
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]\d{1,30})?(?:[eE][+-]?\d{1,2})?")
_SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|REF!|VALUE!|NUM!|NULL!|NAME\?)")


def read_ratings(
    path: Path, tasks: Sequence[str] = (), ordinal: Mapping[str, Sequence[str]] | None = None
) -> list[Ratings]:
    """Ratings for each of `tasks`, or for every column other than the item's and the annotator's.

    `ordinal` gives, per ordinal task, its classes in rising order; numbers need no order.
    """
    table = read_table(path, _KEYS)
    columns = [name for name in table.columns if name not in _KEYS]
    if not columns:
        raise CurateError(f"{path} has no task. Add a column of classes beside item and annotator.")
    orders = {_find_column(table, columns, name): order for name, order in (ordinal or {}).items()}
    # pandas and R number the rows in a column without a heading.
    numbered = all(row.overflow and row.overflow[0].isdigit() for row in table.rows)
    for row in table.rows:
        if not (row.cells["item"] and row.cells["annotator"]):
            raise CurateError(f"{path}, line {row.line}: the item or the annotator is empty. Fill it in.")
        if len(row.overflow) > numbered:
            raise CurateError(
                f"{path}, line {row.line}: {row.overflow[-1]!r} is under no heading. "
                "Give its column one, or remove it."
            )
    if not table.rows:
        raise CurateError(f"{path} has a header and no rows. Add a row per item and annotator.")
    chosen = dict.fromkeys(_find_column(table, columns, name) for name in one_or_many(tasks)) or columns
    return [_ratings(table, column, orders.get(column)) for column in chosen]


def _find_column(table: Table, columns: list[str], name: str) -> str:
    for column in columns:
        if heading_key(column) == heading_key(name):
            return column
    raise CurateError(f"{table.path} has no task {name!r}. Its tasks are: {', '.join(columns)}.")


def _ratings(table: Table, column: str, order: Sequence[str] | None) -> Ratings:
    cells = [row.cells[column] for row in table.rows]
    names = _class_names(cells)
    classes = sorted(set(names.values()))
    if error := next(filter(_SPREADSHEET_ERROR.fullmatch, names), None):
        line = table.rows[cells.index(error)].line
        raise CurateError(
            f"{table.path}, line {line}: {column} is {error}, a formula's error. Mend or empty it."
        )
    if len(classes) > MAX_CLASSES:
        raise CurateError(
            f"{table.path}: {column!r} has {len(classes):,} different values, and a task has at most "
            f"{MAX_CLASSES} classes. Name the columns that are tasks with --task."
        )
    numeric = all(_NUMBER.fullmatch(name) for name in classes)
    if order:
        ranks = {class_key(name): rank for rank, name in enumerate(order)}
        if unknown := [name for name in classes if class_key(name) not in ranks]:
            raise CurateError(f"The order given for {column} lacks the class {unknown[0]!r}. Add it.")
        classes.sort(key=lambda name: ranks[class_key(name)])
    elif numeric:
        classes.sort(key=float)
    elif order is not None:
        raise CurateError(
            f"The classes of {column} are not numbers, so give their order, lowest first: "
            f"--ordinal {column}={','.join(classes)}"
        )
    people: dict[str, str] = {}
    rows = (
        (
            row.cells["item"],
            people.setdefault((name := row.cells["annotator"]).casefold(), name),
            names.get(cell),
        )
        for row, cell in zip(table.rows, cells, strict=True)
    )
    return replace(Ratings.collect(column, classes, rows), ordinal=order is not None)


def _class_names(cells: Iterable[str]) -> dict[str, str]:
    """The class behind each spelling. A class is named by its commonest one, or as a plain number."""
    by_key: dict[str, str] = {}
    return {
        cell: by_key.setdefault(class_key(cell), class_key(cell) if _NUMBER.fullmatch(cell) else cell)
        for cell, _ in Counter(cells).most_common()
        if cell.casefold() not in _MISSING
    }


def class_key(cell: str) -> str:
    """The form in which a cell is compared with a class."""
    if _NUMBER.fullmatch(cell := cell.strip()):
        # A column of whole numbers with a gap in it is often saved as 1.0, 2.0, ...
        return f"{Decimal(cell.replace(',', '.')).normalize() + 0:f}"
    return spelling_key(cell) or cell
