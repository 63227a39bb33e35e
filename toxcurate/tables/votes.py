"""A table's votes in one shape, whichever way its columns hold them.

Votes are a frame with a row for each `item`, `question`, `person` and `value`. `person` is NA where the table
does not say who voted. `count` is how many people the row stands for. Where only their `share` is known,
`count` is 0.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.tables.cells import as_list, as_number, cell_text, is_missing, whole_ids
from toxcurate.tables.classes import several_labels
from toxcurate.tables.damage import check_formulas
from toxcurate.tables.headings import USUAL_HEADINGS, heading_key
from toxcurate.tables.own_exports import counted_classes
from toxcurate.tables.roles import Role, ask
from toxcurate.tables.suggestions import likeliest_column, option_for
from toxcurate.tables.table import Table

Shape = Literal["label", "votes", "counts", "shares"]

DEFAULT_TASK = "label"
MAX_VOTES = 50_000_000
_COUNT_WORD = "(?:counts?|votes|n|num)"
_SHARE_ROUNDING = 0.0051  # of a share that is given to two places
_SUM_ROUNDING = 0.11  # of a row's shares together, which may be given to one place
_FEWEST_TELLING_LISTS = 3  # among fewer, the raters may all have disagreed


@dataclass(frozen=True)
class AnswerColumns:
    """The columns that answer one question: a label, a column per rater or of lists, counts, or shares."""

    task: str
    shape: Shape
    headings: tuple[str, ...]
    is_task_named: bool = True  # otherwise `task` is the column's heading, or `DEFAULT_TASK` for several

    @property
    def role(self) -> str:
        return f"{self.shape} of {self.task}"

    def as_role(self, *, may_be_absent: bool = False) -> Role:
        return Role(self.role, named=self.headings, may_be_absent=may_be_absent)


def answer_columns(shape: Shape, entries: str | Iterable[str]) -> list[AnswerColumns]:
    """From options of the form `[TASK=]COLUMN,COLUMN`. Labels and shares without a task are a task each."""
    found = []
    for entry in one_or_many(entries):
        task, _, listed = (part.strip() for part in entry.rpartition("="))
        if not (headings := tuple(filter(None, map(str.strip, listed.split(","))))):
            raise CurateError(f"{entry!r} names no column. Write COLUMN or TASK=COLUMN.")
        if task and shape == "label" and len(headings) > 1:
            raise CurateError(f"The task {task} has one label. For its raters' columns, use --votes.")
        if task:
            found.append(AnswerColumns(task, shape, headings))
        elif shape in ("label", "shares") or len(headings) == 1:
            found += [AnswerColumns(heading, shape, (heading,), False) for heading in headings]
        else:
            found.append(AnswerColumns(DEFAULT_TASK, shape, headings, False))
    return found


def stated_classes(table: Table, answers: AnswerColumns) -> list[str]:
    """The classes that the file itself lists, in its order: a `ClassLabel`'s, or one for each column."""
    headings = [table.headings[place] for place in table.roles[answers.role]]
    if answers.shape in ("label", "votes"):
        return list(table.class_labels.get(headings[0]) or counted_classes(table.path, headings[0]))
    if answers.shape == "shares" and len(headings) == 1:
        return ["0", "1"]
    # The class low may be headed low_votes, n_low or, in the task level, level.low.
    marker = rf"^{re.escape(answers.task)}\.|^{_COUNT_WORD}[ _.]+|[ _.]+{_COUNT_WORD}$"
    bare = [re.sub(marker, "", heading, flags=re.IGNORECASE) for heading in headings]
    return headings if len(set(bare)) < len(bare) or any(map(is_missing, bare)) else bare


def read_votes(table: Table, answers: AnswerColumns) -> pd.DataFrame:
    """Each `item` is the line of its row, and each `value` is as the table writes it."""
    places = table.roles[answers.role]
    for place in places:
        check_formulas(table, place)
    people = _filled(table, table.roles["annotator"]) if "annotator" in table else None
    if answers.shape == "label":
        votes = _votes(table.lines, people, table.cells_at(places[0]))
    elif answers.shape == "votes" and len(places) > 1:
        by_rater = (_votes(table.lines, table.headings[place], table.cells_at(place)) for place in places)
        votes = pd.concat(by_rater).sort_values("item", kind="stable")
    elif answers.shape == "votes":
        votes = _listed_votes(table, answers)
    else:
        votes = _tallied_votes(table, answers, people)
    if votes["count"].astype(float).sum() > MAX_VOTES:
        raise _too_many(table)
    votes["question"] = answers.task
    if "task" in table:
        votes["question"] = votes["item"].map(pd.Series(_filled(table, table.roles["task"]), table.lines))
    return votes[votes["value"] != ""].reset_index(drop=True)


def no_votes() -> pd.DataFrame:
    return _votes([], [], []).assign(question=pd.Series(dtype="str"))


def first_votes(votes: pd.DataFrame) -> pd.DataFrame:
    """Without a person's later votes on the same item and question."""
    people = votes.assign(person=votes["person"].str.casefold())
    return votes[votes["person"].isna() | ~people.duplicated(["item", "question", "person"])]


def item_keys(tables: Sequence[Table], content: Sequence[str], *, id_is_named: bool) -> list[pd.Series]:
    """For each table, by line: what its rows' items are known by, which is their id or else their `content`.

    `content` are the roles that say what was rated. They show an id up when it does not name an item.
    """
    parts = []
    for table in tables:
        places = [table.roles[role][0] for role in content if role in table]
        cells = {
            "key": _filled(table, table.roles.get("id", places)),
            "content": _joined(table, places) if places else "",
            "person": table.column("annotator") if "annotator" in table else "",
        }
        parts.append(pd.DataFrame(cells, table.lines, dtype="str"))
    rows = pd.concat(dict(enumerate(parts)))
    if "id" in tables[0] and not id_is_named and heading_key(tables[0].heading("id")) != "item":
        _check_ids_recur(tables[0], rows)
    rated = rows.loc[rows["content"] != "", ["key", "content"]].drop_duplicates()
    if (again := rated["key"].duplicated()).any():
        (number, line), id = again.idxmax(), rated["key"][again].iloc[0]
        first, second = rated.loc[rated["key"] == id, "content"].iloc[:2]
        role = next(role for role in content if role in tables[number])
        raise ask(
            tables[number],
            f"On line {line}, the id {id[:40]!r} has several texts, {first[:40]!r} and {second[:40]!r}, "
            f"so it does not name one item. Go by the {role} as below, or by the id with --column {role}=.",
            ["--column", "id="],
        )
    return [part["key"] for part in parts]


def _check_ids_recur(table: Table, rows: pd.DataFrame) -> None:
    """With a row per rating, an id that never comes back is likelier to number the rows."""
    if not rows["key"].is_unique or rows["person"].nunique() < 2:
        return
    if (rows["content"] == "").all():
        options = option_for("--id ", likeliest_column(table, "id"))
    elif rows["content"].duplicated(keep=False).mean() > 0.5:
        options = ["--column", "id="]
    else:
        return
    heading = table.heading("id")
    problem = f"No value of {heading!r} comes back, so it may number the ratings and not the items."
    raise ask(table, f"{problem} If it does name the items, give --id {heading}.", options)


def _joined(table: Table, places: Sequence[int]) -> list[str]:
    columns = [whole_ids(table.cells_at(place)) for place in places]
    if len(columns) == 1:
        return columns[0]
    return [" | ".join(parts) if any(parts) else "" for parts in zip(*columns, strict=True)]


def _filled(table: Table, places: Sequence[int]) -> list[str]:
    if "" in (cells := _joined(table, places)):
        line, heading = table.lines[cells.index("")], table.headings[places[0]]
        raise CurateError(f"{table.path}, line {line}: {heading} is empty. Fill it in.")
    return cells


def _votes(items: Any, people: Any, values: Any, counts: Any = 1, shares: Any = 0.0) -> pd.DataFrame:
    votes = pd.DataFrame({"item": items, "person": people, "value": values, "count": counts, "share": shares})
    return votes.astype({"item": int, "person": "str", "value": "str", "count": int, "share": float})


def _listed_votes(table: Table, answers: AnswerColumns) -> pd.DataFrame:
    heading, cells = table.heading(answers.role), table.column(answers.role)
    classes = counted_classes(table.path, heading)

    @cache
    def votes_in(cell: str) -> list[tuple[str | None, str, int]]:
        try:
            parsed = [] if is_missing(cell) else as_list(cell)
            return list(_entries(dict(zip(classes, parsed, strict=False)) or parsed, answers.task))
        except ValueError as error:
            line = table.lines[cells.index(cell)]
            raise CurateError(
                f"{table.path}, line {line}: {heading} holds {error}, which is no list of votes. Give each "
                "item a row of its own, and each vote a class."
            ) from None

    rows = [(line, *vote) for line, cell in zip(table.lines, cells, strict=True) for vote in votes_in(cell)]
    if any(count > MAX_VOTES for *_, count in rows):
        raise _too_many(table)
    votes = _votes(*(zip(*rows, strict=True) if rows else ([], [], [])))
    if classes:
        return votes
    per_item = votes.groupby("item").agg(votes=("count", "sum"), values=("value", "nunique"))
    several = per_item[per_item["votes"] > 1]
    if several.empty and rows:
        raise CurateError(
            f"{table.path}: no cell of {heading} lists more than one vote. Part the votes with commas or "
            "semicolons, or name all the raters' columns, as in --votes a,b,c."
        )
    is_never_repeated = len(several) >= _FEWEST_TELLING_LISTS and several["votes"].equals(several["values"])
    if is_never_repeated and votes["person"].isna().all():
        raise several_labels(heading, cells[table.lines.index(several.index[0])])
    return votes


def _entries(parsed: list[Any] | dict[str, Any], task: str) -> Iterator[tuple[str | None, str, int]]:
    """Person, value and count. A vote is a class, or an object with its annotator and its label."""
    if isinstance(parsed, dict):
        if all(isinstance(count, int) and count >= 0 for count in parsed.values()):
            yield from ((None, cell_text(name), count) for name, count in parsed.items() if count)
            return
        if not all(isinstance(values, list) for values in parsed.values()):
            raise ValueError("an object of neither counts nor lists")
        # Hugging Face stores a list of objects as an object of lists.
        parsed = [dict(zip(parsed, vote, strict=True)) for vote in zip(*parsed.values(), strict=False)]
    for entry in parsed:
        person = None
        if isinstance(entry, dict):
            people = _values_under(entry, USUAL_HEADINGS["annotator"])
            values = _values_under(entry, [task]) or _values_under(entry, USUAL_HEADINGS["label"])
            if len(values) != 1 or len(people) > 1:
                raise ValueError(f"objects without exactly one key called {task} or label")
            person, entry = cell_text(people[0]) if people else None, values[0]
        if isinstance(entry, list | tuple | dict):
            raise ValueError("lists within a list")
        yield person, cell_text(entry), 1


def _values_under(entry: dict[Any, Any], headings: Sequence[str]) -> list[Any]:
    keys = set(map(heading_key, headings))
    return [value for key, value in entry.items() if heading_key(str(key)) in keys]


def _tallied_votes(table: Table, answers: AnswerColumns, people: list[str] | None) -> pd.DataFrame:
    """From a number for each class. With the number of `raters`, shares are as good as counts."""
    places, are_counts = table.roles[answers.role], answers.shape == "counts"
    numbers = np.column_stack([_numbers(table, place, are_counts=are_counts) for place in places])
    if not are_counts and len(places) == 1:
        numbers = np.column_stack([1 - numbers, numbers])
    numbers = np.nan_to_num(numbers).round(12)
    totals = numbers.sum(axis=1)
    if not are_counts and (is_off := (totals > 0) & (np.abs(totals - 1) > _SUM_ROUNDING)).any():
        raise CurateError(
            f"{table.path}, line {table.lines[is_off.argmax()]}: the shares of {answers.task}'s classes do "
            "not add up to 1. Mend them; or, if each column is a question of its own, leave out TASK=."
        )
    if not are_counts and "raters" in table:
        numbers, are_counts = _counts_of_shares(table, numbers), True
    if numbers.sum() > MAX_VOTES:
        raise _too_many(table)
    rows, columns = np.nonzero(numbers)
    lines, values = np.array(table.lines)[rows], np.array(stated_classes(table, answers))[columns]
    if not are_counts:
        return _votes(lines, None, values, 0, numbers[rows, columns])
    is_one_each = people is not None and numbers.sum(axis=1).max(initial=0) <= 1
    return _votes(lines, np.array(people)[rows] if is_one_each else None, values, numbers[rows, columns])


def _counts_of_shares(table: Table, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    raters = np.nan_to_num(_numbers(table, table.roles["raters"][0], are_counts=True))[:, None]
    counts: NDArray[np.float64] = np.round(shares * raters)
    is_off = (np.abs(shares * raters - counts) > _SHARE_ROUNDING * raters) | ((shares > 0) & (raters == 0))
    if is_off.any():
        line, heading = table.lines[is_off.any(axis=1).argmax()], table.heading("raters")
        problem = f"On line {line}, the share is no whole number of the {heading}. Mend it, or ignore them."
        raise ask(table, problem, ["--column", "raters="])
    return counts


def _numbers(table: Table, place: int, *, are_counts: bool) -> NDArray[np.float64]:
    """With NaN for what is missing."""
    cells = table.cells_at(place)
    values = {cell: as_number(cell) for cell in dict.fromkeys(cells) if not is_missing(cell)}
    for cell, number in values.items():
        if number is None or number < 0 or (not number.is_integer() if are_counts else number > 1):
            wanted = "a number of votes" if are_counts else "a share from 0 to 1"
            line, heading = table.lines[cells.index(cell)], table.headings[place]
            raise CurateError(
                f"{table.path}, line {line}: {heading} is {cell[:40]!r}, not {wanted}. Mend it."
            )
    return np.array([values.get(cell, np.nan) for cell in cells], dtype=np.float64)


def _too_many(table: Table) -> CurateError:
    return CurateError(f"{table.path} counts over {MAX_VOTES:,} votes. Check its columns, or split it.")
