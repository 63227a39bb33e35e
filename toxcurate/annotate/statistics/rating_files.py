"""The votes in anyone's files: a row per rating, a row per item, or Label Studio's exports."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from toxcurate.annotate.statistics.rating_cells import as_number, class_key, is_one_hot
from toxcurate.annotate.statistics.rating_columns import (
    ANNOTATOR_HEADINGS,
    ITEM_HEADINGS,
    describes_annotator,
    first_column,
    is_bookkeeping,
    item_column,
    named_column,
)
from toxcurate.annotate.statistics.rating_shapes import TaskVotes, stated_votes
from toxcurate.annotate.statistics.shape_finding import find_unmarked_votes, find_votes
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.tables import Table, check_formulas, check_ids, heading_key, read_table

_RESPELT_NUMBER = re.compile(r"[1-9]\d*\.0|\d\.\d+E\+\d\d")


class RatingColumns(TypedDict, total=False):
    """The columns that a table's headings do not explain. The last three hold `[TASK=]COLUMN,COLUMN`."""

    id: Sequence[str]  # several, if only together they name the item
    annotator: str | None
    votes: Sequence[str]
    counts: Sequence[str]
    shares: Sequence[str]


@dataclass(frozen=True)
class FileVotes:
    items: list[str]  # per row of the tasks' votes
    tasks: list[TaskVotes]


def read_votes(paths: Sequence[Path], named: Collection[str], given: RatingColumns) -> list[FileVotes]:
    """`named` are tasks that the user asks for, even if they look like bookkeeping."""
    from toxcurate.annotate.studio_exports import is_studio_export, rating_rows

    exports = [] if any(given.values()) else list(filter(is_studio_export, paths))
    found = [_studio_votes(rating_rows(exports), named)] if exports else []
    for path in paths:
        if path not in exports:
            table = _read(path, given)
            found.append(_table_votes(table, named, given, one_of_several=len(paths) > 1))
            used = {column for task in found[-1].tasks for column in task.columns}
            for column in filter(used.__contains__, table.columns):
                check_formulas(table, column)
    return found


def _studio_votes(answers: list[tuple[str, str, dict[str, str]]], named: Collection[str]) -> FileVotes:
    by_control: dict[str, list[str]] = defaultdict(lambda: [""] * len(answers))
    for row, (_, _, choices) in enumerate(answers):
        for control, choice in choices.items():
            by_control[control][row] = choice
    items, people = [item for item, _, _ in answers], [annotator for _, annotator, _ in answers]
    return FileVotes(items, _task_columns(by_control, people, named))


def _read(path: Path, given: RatingColumns) -> Table:
    """With its columns under their own headings."""
    known = [*ITEM_HEADINGS, *ANNOTATOR_HEADINGS, *one_or_many(given.get("id") or ()), "label", "count"]
    table = read_table(path, dict.fromkeys(known, ()), [], ids=())
    if not table.records:
        raise CurateError(f"{path} has a header and no rows. Add a row per item and annotator.")
    # pandas and R number the rows in a column without a heading.
    overflows = table.overflows()
    numbered = all(cells and cells[0].isdigit() for cells in overflows)
    for line, cells in zip(table.lines, overflows, strict=True):
        if len(cells) > numbered:
            raise CurateError(
                f"{path}, line {line}: {cells[-1][:60]!r} is under no heading. "
                "Give its column one, or remove it."
            )
    return replace(table, names=table.headings)


def _table_votes(
    table: Table, named: Collection[str], given: RatingColumns, *, one_of_several: bool
) -> FileVotes:
    stated = stated_votes(table, given.get("votes", ()), given.get("counts", ()), given.get("shares", ()))
    annotator = None if stated else first_column(table, ANNOTATOR_HEADINGS)
    if name := given.get("annotator"):
        annotator = named_column(table, name)
    keys = [named_column(table, name) for name in one_or_many(given.get("id") or ())]
    keys = keys or list(filter(None, [item_column(table, annotator)]))
    items = _ids(table, keys) if keys else _row_numbers(table)
    others = {column: table.column(column) for column in table.columns if column not in (*keys, annotator)}
    is_row_per_item = len(set(items)) == len(items)
    may_be_author = is_row_per_item and heading_key(annotator or "").startswith("user")
    shapes = stated or (find_votes(table, list(others)) if may_be_author or not annotator else [])
    if not shapes:
        if annotator and not keys:
            raise CurateError(f"{table.path} has no column that names the item. Name it with --id.")
        if annotator:
            return FileVotes(items, _task_columns(others, _ids(table, [annotator]), named))
        if is_row_per_item and one_of_several:  # each annotator has filled in a copy
            text = None if keys else first_column(table, ITEM_HEADINGS)
            people = [str(table.path)] * len(items)
            return FileVotes(table.column(text) if text else items, _task_columns(others, people, named))
        plain = [column for column, cells in others.items() if not is_bookkeeping(column, cells)]
        if not is_row_per_item and len(plain) == 1:  # a second column might be the annotator's
            return FileVotes(items, _task_columns(others, [None] * len(items), named))
        shapes = find_unmarked_votes(table, plain) if is_row_per_item else []
    if not shapes:
        raise CurateError(
            f"{table.path} does not show who rated what. Name its annotator's column with --annotator. With "
            "a row per item, name the raters' columns with --votes, or the classes' with --counts or --share."
        )
    for task in () if stated else shapes:
        if task.columns != [task.task]:
            say(f"{task.task!r} is read from {', '.join(map(repr, task.columns))}.")
    return FileVotes([f"{table.path}:{n}" for n in items] if one_of_several and not keys else items, shapes)


def _task_columns(
    columns: Mapping[str, list[str]], people: Sequence[str | None], named: Collection[str]
) -> list[TaskVotes]:
    """With a row per rating, each column that is not bookkeeping is a task."""
    asked = set(map(heading_key, named))
    columns = _with_one_hot_joined(columns, asked)
    tasks = [
        column
        for column, cells in columns.items()
        if heading_key(column) in asked
        or not (is_bookkeeping(column, cells) or describes_annotator(column, cells, people))
    ]
    if not named and (others := [column for column in columns if column not in tasks]):
        say(f"Not read as tasks: {', '.join(map(repr, others))}. To read one, name it with --task.")
    return [
        TaskVotes(task, [task], [[vote] for vote in zip(people, columns[task], strict=True)])
        for task in tasks
    ]


def _with_one_hot_joined(columns: Mapping[str, list[str]], asked: set[str]) -> dict[str, list[str]]:
    """`level.low` and `level.high` are the task `level`, if each row has a 1 in just one of them."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        task, _, name = column.rpartition(".")
        if task and task not in columns and heading_key(column) not in asked:
            groups[task][name] = column
    joined = dict(columns)
    for task, group in groups.items():
        cells = [columns[column] for column in group.values()]
        if is_one_hot(cells):
            marked = ([as_number(cell) for cell in row].index(1) for row in zip(*cells, strict=True))
            joined = {name: cells for name, cells in joined.items() if name not in group.values()}
            joined[task] = list(map(list(group).__getitem__, marked))
    return joined


def _ids(table: Table, columns: list[str]) -> list[str]:
    by_column = [table.column(column) for column in columns]
    for column, cells in zip(columns, by_column, strict=True):
        check_ids(table.path, column, table.lines, cells)
    ids = [" | ".join(parts) if any(parts) else "" for parts in zip(*by_column, strict=True)]
    if "" in ids:
        raise CurateError(
            f"{table.path}, line {table.lines[ids.index('')]}: {columns[0]} is empty. Fill it in."
        )
    spellings: dict[str, str] = {}
    same = {name: spellings.setdefault(_id_key(name), name) for name in dict.fromkeys(ids)}
    return [same[name] for name in ids]


def _id_key(name: str) -> str:
    """12, 12.0 and 1.2E+01 are one id, but 012 and 1.20 are others."""
    name = unicodedata.normalize("NFKC", name)
    return class_key(name) if _RESPELT_NUMBER.fullmatch(name) else name


def _row_numbers(table: Table) -> list[str]:
    """The table's own, from a first column without a heading; or else counted from 1."""
    own = [cells[0] for cells in table.records]
    if not table.names[0] and all(own) and len(set(own)) == len(own):
        return _ids(table, [""])
    return [str(number) for number in range(1, len(own) + 1)]
