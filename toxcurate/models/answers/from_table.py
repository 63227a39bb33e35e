"""The answers in a table of someone's own predictions, joined to the dataset by id."""

from pathlib import Path

import numpy as np
import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.answers.base import Answers
from toxcurate.models.answers.class_map import ClassMap
from toxcurate.models.answers.table_columns import identifying_roles, read_verdicts, with_answer_roles
from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.data import PUBLISHED_ID, Data
from toxcurate.models.scoring.decisions import where_applying
from toxcurate.models.scoring.metrics import NO_ANSWER
from toxcurate.progress import say
from toxcurate.tables import Table, find_table
from toxcurate.tables.cells import whole_ids
from toxcurate.tables.roles import ask
from toxcurate.tables.suggestions import likeliest_column, option_for, say_ignored, unexplained_columns
from toxcurate.wording import counted, listed

_FEWEST_ROWS_TO_DOUBT = 20  # a perfect score on fewer may be luck


def table_answers(given: str | Path | pd.DataFrame, mapping: ClassMap, split: str) -> Answers:
    """Rows of the dataset's other splits are ignored. Each row to be scored must have an answer."""
    table, data = with_answer_roles(_read(given, mapping), mapping), mapping.data
    name, rows = str(table.path), data.rows_to_score(split)
    its_ids = whole_ids(table.column("id"))
    ids = _ids_in_use(pd.Series(its_ids, dtype="str"), data, rows, name)
    place_of = {id: place for place, id in enumerate(its_ids)}
    if not ids.isin(place_of).any():
        raise CurateError(f"{name} answers no {split} row. Name the split that it answers with --split.")
    classes, probs = mapping.translate(read_verdicts(table, list(map(place_of.get, ids)), mapping), name)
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
        if (numbers == labels)[labelled].all():
            _doubt_perfect_score(table, task, int(labelled.sum()))
    if "scores" not in table:  # what `predict` writes is read as it is
        say_ignored(table)
    return Answers(Path(name).name, data, split, rows, classes, probs)


def _read(given: str | Path | pd.DataFrame, mapping: ClassMap) -> Table:
    roles = identifying_roles(mapping)
    if not isinstance(given, pd.DataFrame):
        # Shared tasks take their answers as two columns without a header.
        return find_table(Path(given), roles, unheaded=("id", "prediction"))
    frame = given.reset_index(drop=given.index.name in (None, *given.columns)).rename(columns=str)
    return Table.of(Path("The table"), frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _doubt_perfect_score(table: Table, task: str, rows: int) -> None:
    """The column that was read may be the true labels, in a copy of the test set."""
    if f"prediction of {task}" not in table and f"label of {task}" in table:
        heading = table.heading(f"label of {task}")
        if others := unexplained_columns(table):
            problem = (
                f"{heading!r} has every label of {task} right, so it may be the truth and not the answers. "
                "Name the column of predictions, even if it is that one."
            )
            raise ask(
                table, problem, option_for(f"--column {task}=", likeliest_column(table, "prediction", others))
            )
    if rows >= _FEWEST_ROWS_TO_DOUBT:
        say(f"{table.path} has every label of {task} right. Check that its column holds predictions.")


def _ids_in_use(given: pd.Series, data: Data, rows: pd.DataFrame, name: str) -> pd.Series:
    """The ids of `rows`, of the kind that the table uses: ours, or those that they were published with."""
    kinds = [kind for kind in ("id", PUBLISHED_ID) if kind in rows]
    kind = max(kinds, key=lambda kind: given.isin(data.rows[kind].dropna().astype("str")).sum())
    ids = rows[kind].fillna(rows["id"]).astype("str")
    known = data.rows[kind].fillna(data.rows["id"]).astype("str")
    remedy = "Give each row of the split one line, under its id or published_id."
    if PUBLISHED_ID not in rows or data.rows[PUBLISHED_ID].isna().all():
        remedy += " The dataset has no published_id: to keep a table's own ids, import it with --id COLUMN."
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
                + remedy
            )
    # Published files often number each split from 1, so an id alone may not say which row it is.
    if len(shared := ids[ids.duplicated()].unique().tolist()):
        raise CurateError(
            f"{name} uses published ids, which several rows of the split share: {listed(shared)}. "
            "Use the export's own id column."
        )
    return ids
