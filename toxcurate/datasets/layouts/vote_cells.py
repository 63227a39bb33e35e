"""A table's votes as a cell per row and task: JSON with each class's count, or its share as a float."""

import json
from collections import Counter
from collections.abc import Collection, Mapping

import pandas as pd

from toxcurate.annotate.statistics.consensus import majority
from toxcurate.annotate.statistics.rating_cells import is_missing
from toxcurate.annotate.statistics.rating_columns import first_column
from toxcurate.annotate.statistics.rating_shapes import TaskVotes, stated_votes
from toxcurate.datasets.layouts.label_cells import LabelHints, decode_labels, spellings_of
from toxcurate.schemas.layout_settings import VoteColumns
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import look_up
from toxcurate.tables import Table
from toxcurate.workspace.queries.frames import map_distinct

_CONTENT = ("item", "text", "name", "corpus", "video_id", "url", "start", "end", "split")


def votes_column(task: str) -> str:
    """No task or field has a space in its name."""
    return f"{task} votes"


def read_votes(table: Table, layout: Mapping[str, VoteColumns]) -> dict[str, list[str]]:
    """By `votes_column`, the cells of the tasks whose votes this table has, with classes as written."""
    cells = {}
    for task, columns in layout.items():
        if present := [heading for heading in columns.headings if first_column(table, [heading])]:
            stated = [",".join(present if columns.raters else columns.headings)]
            shape = "votes" if columns.raters else "counts" if columns.counts else "shares"
            cells[votes_column(task)] = vote_cells(stated_votes(table, **{shape: stated})[0])
    return cells


def vote_cells(found: TaskVotes) -> list[str]:
    rows = found.shares or (Counter(label for _, label in row) for row in found.votes)
    return [json.dumps(row) if row else "" for row in rows]


def fold_annotators(frame: pd.DataFrame, tasks: Collection[str]) -> pd.DataFrame:
    """A table with a row per item and `annotator` becomes one with a row per item, and its votes."""
    has_shared_ids = "published_id" in frame and frame["published_id"].duplicated().any()
    key = [name for name in (*_CONTENT, *["published_id"] * bool(has_shared_ids)) if name in frame]
    if not has_shared_ids and (frame.get("item", pd.Series()).is_unique and len(key) > 1):
        key = [name for name in key if name != "item"]  # it numbers the rows
    if not key or frame.duplicated(key, keep=False).mean() <= (0 if has_shared_ids else 0.5):
        return frame
    frame = frame.drop_duplicates([*key, "annotator"])  # an annotator's first rating counts
    items = frame.groupby(key, dropna=False, sort=False).ngroup()
    folded = frame[~items.duplicated()].drop(
        columns=[] if has_shared_ids else ["published_id"], errors="ignore"
    )
    for task in set(tasks) & set(frame):
        votes: dict[int, Counter[str]] = {item: Counter() for item in items.tolist()}
        for item, cell in zip(items.tolist(), frame[task].tolist(), strict=True):
            votes[item].update(() if is_missing(cell) else [cell])
        folded[task] = ""
        folded[votes_column(task)] = [json.dumps(row) if row else "" for row in votes.values()]
    return folded


def decode_votes(cells: pd.Series, task: str, recipe: Recipe, hints: LabelHints) -> pd.Series:
    """The same cells with the task's own classes, in its order. A vote that is mapped to skip is left out."""
    firsts = cells[cells != ""].drop_duplicates()
    written = firsts.map(lambda cell: list(json.loads(cell))).explode().astype("str")
    classes = dict(zip(written, decode_labels(written, task, recipe, hints), strict=True))

    def decode(cell: str) -> str | None:
        votes: Counter[str] = Counter()
        for spelling, count in json.loads(cell or "{}").items():
            votes[classes[spelling]] += count
        known = {name: votes[name] for name in recipe.allowed_answers[task] if votes[name]}
        return json.dumps(known) if known else None

    return map_distinct(cells, decode)


def winners(votes: pd.Series, task: str, recipe: Recipe, hints: LabelHints) -> pd.Series:
    """The class with more than half of each row's votes. An even split has none, unless 0.5 is mapped."""
    on_a_tie = (
        look_up("0.5", spellings_of(task, recipe, hints)) if len(recipe.allowed_answers[task]) == 2 else None
    )
    return map_distinct(votes, lambda cell: majority(json.loads(cell)) or on_a_tie)
