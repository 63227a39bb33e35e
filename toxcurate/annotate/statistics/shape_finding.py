"""Telling from its headings and cells how a table with a row per item holds its votes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from toxcurate.annotate.statistics.rating_cells import (
    LIST_MARK,
    MAX_CLASSES,
    class_key,
    class_names,
    is_one_hot,
    with_separators,
)
from toxcurate.annotate.statistics.rating_columns import (
    RATER_WORDS,
    heading_words,
    is_bookkeeping,
    is_bookkeeping_heading,
)
from toxcurate.annotate.statistics.rating_shapes import (
    COUNT_WORDS,
    DEFAULT_TASK,
    TaskVotes,
    could_be_counts,
    counted_votes,
    is_total,
    listed_votes,
    numbers_in,
    rater_totals,
    rater_votes,
    shared_tasks,
)
from toxcurate.schemas.class_words import HARMLESS_WORDS
from toxcurate.tables import Table

_RATER = "|".join((*RATER_WORDS, "expert", "ann"))
_RATER_IN_HEADING = re.compile(rf"(?P<task>.*?)\b(?:{_RATER}) (?!count\b|ids?\b|name\b)\S+(?P<more>.*)")
_NUMBERED_HEADING = re.compile(r"(?P<task>.+?) (?:[ar] )?(?:\d+|[a-j])(?P<more>)")
_LIST_WORDS = frozenset({"votes", "ratings", "annotations", "judgments", "answers"})
_VERDICT_WORDS = frozenset({"class", "label", "majority", "maj", "gold", "final", "consensus", "truth"})


def find_votes(table: Table, columns: Sequence[str]) -> list[TaskVotes]:
    """The votes among `columns` whose shape is beyond doubt. A task counts in the shape that says most."""
    found: dict[str, TaskVotes] = {}
    left = [column for column in columns if not is_bookkeeping_heading(column)]
    for find in (_find_named_raters, _find_lists, _find_counts, _find_numbered_raters, _find_shares):
        if find is _find_shares and found:  # beside votes, a share only sums them up
            break
        for task in list(find(table, left)):
            if task.task not in found or found[task.task].is_anonymous:
                found[task.task] = task
            left = [column for column in left if column not in task.columns]
    return list(found.values())


def find_unmarked_votes(table: Table, columns: Sequence[str]) -> list[TaskVotes]:
    """For a table that is known to hold ratings: columns headed by raters' names, or by the classes.

    Finds nothing where its numbers could be either.
    """
    columns = _without_verdicts(columns)
    classes = {column: set(map(class_key, class_names(table.column(column)))) for column in columns}
    uses = Counter(name for names in classes.values() for name in names)
    alike = [column for column in columns if any(uses[name] > 1 for name in classes[column])]
    numbers = {column: n for column in columns if (n := numbers_in(table, column)) is not None}
    whole = [column for column, values in numbers.items() if could_be_counts(values)]
    if len(whole) > 1:
        values = np.column_stack([numbers[column] for column in whole])
        if np.nanmax(values) > 1 and any(set(heading_words(column)) & HARMLESS_WORDS for column in whole):
            return [counted_votes(table, DEFAULT_TASK, whole)]
        may_be_counts = np.nanmin(values) == 0 and np.nanmax(values) > 1 and np.nansum(values, axis=1).all()
        if set(alike) <= set(whole) and (may_be_counts or is_one_hot(list(map(table.column, whole)))):
            return []
    return [rater_votes(table, DEFAULT_TASK, alike)] if alike else []


def _find_named_raters(table: Table, columns: list[str]) -> Iterator[TaskVotes]:
    """`rater1` or `annotator_asha_severity`."""
    groups = _groups(table, columns, _RATER_IN_HEADING)
    for task, group in groups.items():
        found = rater_votes(table, task, group)
        # Beside `label_1` and `label_2`, `annotator_1` and `annotator_2` say who gave them.
        are_names = all(len({label for _, label in row}) == len(row) for row in found.votes)
        others = [column for column in columns if column not in group]
        if are_names and (len(groups) > 1 or _groups(table, others, _NUMBERED_HEADING)):
            continue
        yield found


def _find_numbered_raters(table: Table, columns: list[str]) -> Iterator[TaskVotes]:
    """`label_1` or `severity_b`."""
    unnamed = [
        column for column in columns if not _RATER_IN_HEADING.fullmatch(" ".join(heading_words(column)))
    ]
    for task, group in _groups(table, unnamed, _NUMBERED_HEADING).items():
        # OLID's subtask_a and subtask_b have no class in common.
        cells = list(map(table.column, group))
        classes = [set(class_names(column)) for column in cells]
        if len(set().union(*classes)) < sum(map(len, classes)) and not is_one_hot(cells):
            yield rater_votes(table, task if len(task) > 1 else DEFAULT_TASK, group)


def _groups(table: Table, columns: list[str], pattern: re.Pattern[str]) -> dict[str, list[str]]:
    """By task, the columns whose headings differ only in the rater."""
    groups = defaultdict(list)
    for column in columns:
        if match := pattern.fullmatch(" ".join(heading_words(column))):
            task = "_".join(f"{match['task']} {match['more']}".split()) or DEFAULT_TASK
            if not is_bookkeeping(task, table.column(column)):
                groups[task].append(column)
    return {task: group for task, group in groups.items() if len(group) > 1}


def _find_lists(table: Table, columns: list[str]) -> Iterator[TaskVotes]:
    for column in columns:
        is_headed = bool(_LIST_WORDS & set(heading_words(column)))
        cells = with_separators(table.column(column)) if is_headed else table.column(column)
        if not any(map(LIST_MARK.search, cells)):
            continue
        for task, votes in listed_votes(table, column).items():
            labels = [[label for _, label in row] for row in votes]
            is_plain = column == task and not is_headed
            # A list of all the classes that apply never repeats one, and a one-hot list is a single label.
            if is_plain and (
                all(len(set(row)) == len(row) for row in labels)
                or all(row.count("1") == 1 and set(row) == {"0", "1"} for row in labels)
                or numbers_in(table, column) is not None  # decimal commas
            ):
                continue
            if any(labels) and not is_bookkeeping(task, list(chain(*labels))):
                yield TaskVotes(task, [column], votes)


def _find_counts(table: Table, columns: list[str]) -> Iterator[TaskVotes]:
    """Columns headed as counts, or the longest run of columns that adds up to the number of raters."""
    numbers = {column: numbers_in(table, column) for column in _without_verdicts(columns)[: 2 * MAX_CLASSES]}
    whole = {c: np.nan_to_num(n) for c, n in numbers.items() if n is not None and could_be_counts(n)}
    headed = [c for c in whole if COUNT_WORDS & set(heading_words(c)) and not _counts_something_else(c)]
    if len(headed) > 1 and any((whole[column] == 0).any() for column in headed):
        yield counted_votes(table, DEFAULT_TASK, headed)
        return
    names, totals = list(whole), [np.nan_to_num(total) for total in rater_totals(table)]
    sums = np.cumsum([np.zeros(len(table.records)), *whole.values()], axis=0)
    for width in range(len(names), 1, -1):
        for first in range(len(names) - width + 1):
            run, total = names[first : first + width], sums[first + width] - sums[first]
            # Raters' numbers may have one sum by chance, but then hardly give one class all the votes.
            is_constant = (
                len(total) > 2 and total.min() == total.max() == max(whole[c].max() for c in run) > 1
            )
            if is_constant or any(np.array_equal(total, given) for given in totals):
                yield counted_votes(table, DEFAULT_TASK, run)
                return


def _counts_something_else(column: str) -> bool:
    counted = {"like", "view", "reply", "replie", "retweet", "word", "char", "token", "comment", "follower"}
    return any(word.removesuffix("s") in counted for word in heading_words(column))


def _find_shares(table: Table, columns: list[str]) -> Iterator[TaskVotes]:
    numbers = {column: numbers_in(table, column) for column in columns}
    shares = [
        column
        for column, values in numbers.items()
        if values is not None and not ((values < 0) | (values > 1)).any() and (values % 1 > 0).any()
    ]
    yield from shared_tasks(table, shares)


def _without_verdicts(columns: Iterable[str]) -> list[str]:
    """Leaves out the number of raters, and the class that their votes came to."""
    return [c for c in columns if not (set(heading_words(c)) <= _VERDICT_WORDS or is_total(c))]
