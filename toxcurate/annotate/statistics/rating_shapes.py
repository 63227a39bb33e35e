"""Votes in a table with a row per item: a column per rater, counts per class, a list, or a share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any

import numpy as np

from toxcurate.annotate.statistics.coefficients import Floats
from toxcurate.annotate.statistics.rating_cells import (
    as_list,
    as_number,
    class_names,
    is_missing,
    with_separators,
)
from toxcurate.annotate.statistics.rating_columns import (
    ANNOTATOR_HEADINGS,
    RATER_WORDS,
    heading_words,
    named_column,
)
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.tables import Table, cell_text, heading_key

Vote = tuple[str | None, str]  # the annotator, where the table tells them apart, and the class as written

DEFAULT_TASK = "label"
MAX_VOTES = 50_000_000
COUNT_WORDS = frozenset({"count", "counts", "votes", "n", "num"})
_TOTAL_WORDS = frozenset(
    {"total", "judgments", "ratings", "annotations", *(f"{word}s" for word in RATER_WORDS)}
)
_SHARE_ROUNDING = 0.0051  # of a share that is given to two places
_SUM_ROUNDING = 0.11  # of a row's shares together, which may be given to one place


@dataclass(frozen=True)
class TaskVotes:
    task: str
    columns: list[str]
    votes: list[list[Vote]]  # per row of the table
    shares: list[dict[str, float]] | None = None  # per row and class, where the votes are not known

    @property
    def is_anonymous(self) -> bool:
        return self.shares is not None or any(who is None for row in self.votes for who, _ in row)


def stated_votes(
    table: Table, votes: Iterable[str] = (), counts: Iterable[str] = (), shares: Iterable[str] = ()
) -> list[TaskVotes]:
    """As the user gives them, each as `[TASK=]COLUMN,COLUMN`. A single column of `votes` holds lists."""
    found = []
    for task, columns in _stated(table, votes):
        if len(columns) > 1:
            found.append(rater_votes(table, task, columns))
        else:
            found.append(TaskVotes(task, columns, listed_votes(table, columns[0]).get(columns[0], [])))
    found += [counted_votes(table, task, columns) for task, columns in _stated(table, counts)]
    for task, columns in _stated(table, shares):
        found += shared_tasks(table, columns) if task == DEFAULT_TASK else [share_votes(table, task, columns)]
    return found


def _stated(table: Table, entries: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    for entry in one_or_many(entries):
        task, _, listed = entry.rpartition("=")
        columns = [named_column(table, name) for name in listed.split(",")]
        yield task.strip() or (columns[0] if len(columns) == 1 else DEFAULT_TASK), columns


def rater_votes(table: Table, task: str, columns: Sequence[str]) -> TaskVotes:
    by_rater = [table.column(column) for column in columns]
    given = class_names(chain(*by_rater))
    rows = zip(*by_rater, strict=True)
    votes: list[list[Vote]] = [
        [(rater, cell) for rater, cell in zip(columns, row, strict=True) if cell in given] for row in rows
    ]
    return TaskVotes(task, list(columns), votes)


def counted_votes(table: Table, task: str, columns: Sequence[str]) -> TaskVotes:
    counts = np.column_stack([_checked(table, column, share=False) for column in columns])
    return TaskVotes(task, list(columns), _from_counts(table, _classes_of(columns), counts))


def shared_tasks(table: Table, columns: Sequence[str]) -> list[TaskVotes]:
    """Shares that add up to 1 are of one task's classes. Otherwise each column is a question of its own."""
    if len(columns) > 1 and _line_off_the_whole(table, _shares_in(table, columns)) is None:
        return [share_votes(table, DEFAULT_TASK, columns)]
    return [share_votes(table, column, [column]) for column in columns]


def share_votes(table: Table, task: str, columns: Sequence[str]) -> TaskVotes:
    """One column is the share of the class 1, against 0. With the number of raters, the votes follow."""
    shares, classes = _shares_in(table, columns), _classes_of(columns)
    if len(columns) == 1:
        shares, classes = np.column_stack([1 - shares, shares]), ["0", "1"]
    elif line := _line_off_the_whole(table, shares):
        raise CurateError(
            f"{table.path}, line {line}: the shares of {task}'s classes do not add up to 1. Mend them; or, "
            f"if each column is a question of its own, name them apart, as in --share {columns[0]}."
        )
    for raters in rater_totals(table):
        counts = np.round(shares * raters[:, None])
        off = np.abs(shares * raters[:, None] - counts) > _SHARE_ROUNDING * raters[:, None]
        if not off.any() and (raters[~np.isnan(shares).all(axis=1)] > 0).all():
            return TaskVotes(task, list(columns), _from_counts(table, classes, counts))
    by_row = [
        {name: share for name, share in zip(classes, row, strict=True) if share > 0}
        for row in shares.round(12).tolist()
    ]
    return TaskVotes(task, list(columns), [[] for _ in by_row], by_row)


def _shares_in(table: Table, columns: Sequence[str]) -> Floats:
    return np.column_stack([_checked(table, column, share=True) for column in columns])


def _line_off_the_whole(table: Table, shares: Floats) -> int | None:
    """The first line whose shares do not add up to 1. A row without any was not rated."""
    totals = np.nansum(shares, axis=1)
    return next(compress(table.lines, (totals > 0) & (np.abs(totals - 1) > _SUM_ROUNDING)), None)


def numbers_in(table: Table, column: str) -> Floats | None:
    """With NaN for what is missing; None unless the column holds numbers and nothing else."""
    cells = table.column(column)
    values = {cell: as_number(cell) for cell in class_names(cells)}
    if not values or None in values.values():
        return None
    return np.array([values.get(cell, np.nan) for cell in cells], dtype=np.float64)


def could_be_counts(numbers: Floats) -> bool:
    return not ((numbers < 0) | (numbers % 1 > 0)).any()


def listed_votes(table: Table, column: str) -> dict[str, list[list[Vote]]]:
    """By task: the column itself, or each key of the objects that its cells list."""
    tasks: dict[str, list[list[Vote]]] = defaultdict(lambda: [[] for _ in table.records])
    annotator_keys = set(map(heading_key, ANNOTATOR_HEADINGS))
    for row, cell in enumerate(with_separators(table.column(column))):
        for entry in _entries(table, as_list(cell)):
            fields = entry if isinstance(entry, dict) else {column: entry}
            who = next((key for key in fields if heading_key(key) in annotator_keys and key != column), None)
            for task, value in fields.items():
                if task != who and not isinstance(value, list | dict):
                    tasks[task][row].append((who and cell_text(fields[who]), cell_text(value)))
    for task, votes in tasks.items():
        given = class_names(label for row in votes for _, label in row)
        tasks[task] = [[vote for vote in row if vote[1] in given] for row in votes]
    return dict(tasks)


def _entries(table: Table, parsed: list[Any] | dict[str, Any]) -> list[Any]:
    """An object gives the count of each class, or else a list for each key of the raters' answers."""
    if isinstance(parsed, list):
        return parsed
    if all(isinstance(count, int) and count >= 0 for count in parsed.values()):
        _check_total(table, sum(parsed.values()) * len(table.records))
        return [name for name, count in parsed.items() for _ in range(count)]
    lists = {key: values for key, values in parsed.items() if isinstance(values, list)}
    return [dict(zip(lists, answers, strict=True)) for answers in zip(*lists.values(), strict=False)]


def is_total(column: str) -> bool:
    """`count`, `n_raters` or `toxicity_annotator_count`."""
    words = set(heading_words(column)) - {"of", "number"}
    counts_raters = words & COUNT_WORDS and words & set(RATER_WORDS)
    return bool(counts_raters) or words <= COUNT_WORDS | _TOTAL_WORDS


def rater_totals(table: Table) -> list[Floats]:
    numbers = (numbers_in(table, column) for column in table.columns if is_total(column))
    return [total for total in numbers if total is not None and could_be_counts(total)]


def _checked(table: Table, column: str, *, share: bool) -> Floats:
    cells = table.column(column)
    for cell in class_names(cells):
        number = as_number(cell)
        if number is None or number < 0 or (number > 1 if share else not number.is_integer()):
            wanted = "a share from 0 to 1" if share else "a number of votes"
            line = table.lines[cells.index(cell)]
            raise CurateError(f"{table.path}, line {line}: {column} is {cell[:40]!r}, not {wanted}. Mend it.")
    numbers = numbers_in(table, column)
    return np.full(len(cells), np.nan) if numbers is None else numbers


def _classes_of(columns: Sequence[str]) -> list[str]:
    """`toxic_votes` and `n_toxic` count the class toxic."""
    marker = "|".join(COUNT_WORDS)
    bare = [re.sub(rf"^(?:{marker})[ _.]+|[ _.]+(?:{marker})$", "", c, flags=re.IGNORECASE) for c in columns]
    return list(columns) if len(set(bare)) < len(columns) or any(map(is_missing, bare)) else bare


def _from_counts(table: Table, classes: Sequence[str], counts: Floats) -> list[list[Vote]]:
    _check_total(table, np.nansum(counts))
    one_each: list[Vote] = [(None, name) for name in classes]
    return [
        [vote for vote, count in zip(one_each, row, strict=True) for _ in range(count)]
        for row in np.nan_to_num(counts).astype(int).tolist()
    ]


def _check_total(table: Table, votes: float) -> None:
    if votes > MAX_VOTES:
        raise CurateError(f"{table.path} counts over {MAX_VOTES:,} votes. Check its columns, or split it.")
