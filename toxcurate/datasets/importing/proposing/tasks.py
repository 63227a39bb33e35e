"""What a table's cells say of a task: its classes, the votes behind it, and when it applies."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

from toxcurate.annotate.statistics.consensus import majority
from toxcurate.annotate.statistics.rating_cells import as_number, class_key, class_names
from toxcurate.annotate.statistics.rating_shapes import TaskVotes
from toxcurate.datasets.layouts.label_cells import SKIP, LabelHints
from toxcurate.datasets.layouts.vote_cells import vote_cells, votes_column
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe

_MOST_CLASSES = 30
# The share of rows on which a label must be the majority of some votes, for those to be the votes behind it.
_LEAST_AGREEMENT = 0.95
# With fewer rows on either side, a task may be empty after some class by chance.
_FEWEST_TELLING_ROWS = 2


def propose_classes(task: str, cells: pd.DataFrame, hints: LabelHints, headings: Sequence[str]) -> list[Any]:
    """As a recipe lists them. `cells` may have the labels and the votes, as they are written."""
    cells = cells.reindex(columns=[task, votes_column(task)]).astype("str").fillna("")
    labels, votes = cells[task], cells[votes_column(task)]
    if listed := next((cell for cell in labels.unique() if cell.startswith("[")), None):
        raise CurateError(
            f"{task} holds lists, such as {listed[:40]}. If they are votes, name the column with --votes."
        )
    voted = [name for cell in votes[votes != ""].unique() for name in json.loads(cell)]
    meanings = {class_key(cell.removeprefix(f"{task}:")): meant for cell, meant in hints.label_map.items()}
    names = class_names(meanings.get(class_key(cell), cell) for cell in [*labels.tolist(), *voted])
    names = {
        class_key(name): unicodedata.normalize("NFKC", name).removesuffix(".") for name in names.values()
    }
    aliases: dict[str, str] = {}
    for label, vote in (_pairs(labels, votes) or {}).items():
        if label in names and vote in names and names[label] != names[vote]:
            alias, name = (label, vote) if as_number(label) is not None else (vote, label)
            aliases[names[name]] = names[alias]
    classes = sorted(
        {name for name in names.values() if name not in aliases.values() and class_key(name) != "skip"},
        key=lambda name: (as_number(aliases.get(name, name)) or 0, name.casefold()),
    )
    if not 2 <= len(classes) <= _MOST_CLASSES:
        remedy = (
            "Import these rows together with some of its other classes, or list those in a recipe for "
            "`curate init`. If that is the wrong column, name another"
            if len(classes) < 2
            else "Name the labels' column"
        )
        raise CurateError(
            f"A task has 2 to {_MOST_CLASSES} classes, and {task} has {len(classes):,}. "
            f"{remedy} with --label. The columns are: {', '.join(filter(None, headings))}."
        )
    return [{"name": name, "aliases": [aliases[name]]} if name in aliases else name for name in classes]


def votes_behind(labels: list[str], found: Sequence[TaskVotes]) -> TaskVotes | None:
    """The votes whose majority these labels are. A share may be a model's score, and so is never taken."""
    cells = pd.Series(labels, dtype="str")
    return next(
        (v for v in found if not v.shares and _pairs(cells, pd.Series(vote_cells(v), dtype="str"))), None
    )


def condition_of(tables: list[pd.DataFrame], recipe: Recipe) -> dict[str, list[str]]:
    """`only_if` for the last of the columns: it is filled after some classes of one other, and never else.

    A test set may leave it empty after those too.
    """
    *earlier, task = tables[0].columns
    rows = pd.concat(tables, ignore_index=True)
    fullest = max(tables, key=lambda table: table[task].count())
    for other in reversed(earlier):
        before = set(rows[other][rows[task].notna()].dropna())
        known = fullest[fullest[other].notna() & (fullest[other] != SKIP)]
        is_filled = known[task].notna()
        is_telling = min(is_filled.sum(), (~is_filled).sum()) >= _FEWEST_TELLING_ROWS
        if is_telling and known[other].isin(before).equals(is_filled):
            return {other: [name for name in recipe.allowed_answers[other] if name in before]}
    return {}


def _pairs(labels: pd.Series, votes: pd.Series) -> dict[str, str] | None:
    """By `class_key`, the vote that each label is, as Davidson's 0 is hate_speech. None if they disagree."""
    leaders = votes.map({cell: majority(json.loads(cell or "{}")) for cell in votes.unique()})
    both = pd.DataFrame({"label": labels.map(class_names(labels)), "vote": leaders}).dropna().map(class_key)
    if both.empty:
        return None
    commonest = both.value_counts().reset_index().drop_duplicates("label")
    is_one_to_one = commonest["vote"].is_unique and commonest["count"].sum() >= _LEAST_AGREEMENT * len(both)
    return dict(zip(commonest["label"], commonest["vote"], strict=True)) if is_one_to_one else None
