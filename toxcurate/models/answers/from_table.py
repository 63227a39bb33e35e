"""The answers in a table of someone's own predictions, joined to the dataset by id."""

from pathlib import Path

import numpy as np
import pandas as pd

from toxcurate.datasets.layouts.label_files import read_by_id
from toxcurate.datasets.layouts.published_ids import ID_HEADINGS, INDEX_HEADINGS, whole_ids
from toxcurate.errors import CurateError
from toxcurate.models.answers.base import Answers
from toxcurate.models.answers.class_map import ClassMap
from toxcurate.models.answers.table_columns import read_verdicts
from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.data import PUBLISHED_ID, Data
from toxcurate.models.scoring.decisions import where_applying
from toxcurate.models.scoring.metrics import NO_ANSWER
from toxcurate.progress import say
from toxcurate.tables import cell_text, name_columns
from toxcurate.wording import counted, listed

# A saved frame's index may only number the table's own rows, and so is never taken for ids.
_ID_HEADINGS = ("id", "item", *(name for name in ID_HEADINGS if name not in INDEX_HEADINGS))
_FEWEST_ROWS_TO_DOUBT = 20  # a perfect score on fewer may be luck


def table_answers(table: str | Path | pd.DataFrame, mapping: ClassMap, split: str) -> Answers:
    """Rows of the dataset's other splits are ignored. Each row to be scored must have an answer."""
    data, name = mapping.data, "The table" if isinstance(table, pd.DataFrame) else str(table)
    rows, cells = data.rows_to_score(split), _read_cells(table, data)
    ids = _ids_in_use(cells["id"], data, rows, name)
    if not cells["id"].isin(ids).any():
        raise CurateError(f"{name} answers no {split} row. Name the split that it answers with --split.")
    cells = cells[cells["id"].isin(ids)].set_index("id").reindex(ids).fillna("").reset_index(drop=True)
    classes, probs = mapping.translate(read_verdicts(cells, mapping, name), name)
    # Any class in place of a missing answer shows whether the other answers make the task apply.
    applying = where_applying({task: np.abs(numbers) for task, numbers in classes.items()}, data.recipe)
    for task, numbers in classes.items():
        labels = class_numbers(rows, data.recipe.task(task))
        labelled, excused = labels != UNLABELLED, applying[task] == NO_ANSWER
        if (missing := labelled & (numbers == NO_ANSWER) & ~excused).any():
            raise CurateError(
                f"{name} has no answer to {task} for {missing.sum():,} of the "
                f"{counted(int(labelled.sum()), f'{split} row')}: {listed(ids[missing].tolist())}. "
                "Add them, or name the split that it answers with --split."
            )
        if task in probs and np.isnan(probs[task][labelled]).any():
            del probs[task]
        if labelled.sum() >= _FEWEST_ROWS_TO_DOUBT and (numbers == labels)[labelled].all():
            say(f"{name} has every label of {task} right. Check that its column holds predictions.")
    return Answers(Path(name).name, data, split, rows, classes, probs)


def _read_cells(table: str | Path | pd.DataFrame, data: Data) -> pd.DataFrame:
    published = (column.heading for column in data.recipe.layout.columns if column.field == PUBLISHED_ID)
    columns = {"id": [*_ID_HEADINGS, *published]}
    if isinstance(table, pd.DataFrame):
        frame = table.reset_index(drop=table.index.name in (None, *table.columns))
        frame.columns = name_columns(list(map(str, frame)), columns)
        if "id" not in frame:
            raise CurateError("The table needs a column called id.")
        cells = frame.astype(object).where(frame.notna(), None).map(cell_text)
    else:
        read = read_by_id(Path(table), columns, ["id"], "prediction")
        cells = pd.DataFrame({name: read.column(name) for name in read.columns}, dtype="str")
    return cells.assign(id=whole_ids(cells["id"].tolist()))


def _ids_in_use(given: pd.Series, data: Data, rows: pd.DataFrame, name: str) -> pd.Series:
    """The ids of `rows`, of the kind that the table uses: ours, or those that they were published with."""
    kinds = [kind for kind in ("id", PUBLISHED_ID) if kind in rows]
    kind = max(kinds, key=lambda kind: given.isin(data.rows[kind].dropna().astype("str")).sum())
    ids = rows[kind].fillna(rows["id"]).astype("str")
    known = data.rows[kind].fillna(data.rows["id"]).astype("str")
    problems = {
        "that the dataset lacks": given[~given.isin(known)].replace("", "(empty)"),
        "more than once": given[given.duplicated() & given.isin(ids)],
    }
    for problem, found in problems.items():
        if len(wrong := found.unique().tolist()):
            absent = ids[~ids.isin(given)].tolist()
            raise CurateError(
                f"{name} has {counted(len(wrong), 'id')} {problem}: {listed(wrong)}. "
                + (f"It lacks {len(absent):,} of the split's: {listed(absent)}. " if absent else "")
                + "Give each row of the split one line, under its id or published_id."
            )
    # Published files often number each split from 1, so an id alone may not say which row it is.
    if len(shared := ids[ids.duplicated()].unique().tolist()):
        raise CurateError(
            f"{name} uses published ids, which several rows of the split share: {listed(shared)}. "
            "Use the export's own id column."
        )
    return ids
