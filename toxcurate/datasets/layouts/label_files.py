"""Labels that lie in a file of their own, and are joined to a table's rows by id."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from toxcurate.annotate.statistics.rating_cells import class_names
from toxcurate.annotate.statistics.rating_columns import RATER_HEADINGS
from toxcurate.datasets.layouts.file_names import splits_named
from toxcurate.datasets.layouts.headings import LABEL_HEADINGS, id_headings, label_headings
from toxcurate.datasets.layouts.label_cells import LabelHints, spellings_of
from toxcurate.datasets.layouts.published_ids import whole_ids
from toxcurate.datasets.layouts.vote_cells import fold_annotators, read_votes
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import look_up
from toxcurate.tables import MissingColumns, Table, read_table
from toxcurate.wording import counted

_ANY_TASK = "any task"


def join_labels(frame: pd.DataFrame, path: Path, recipe: Recipe, hints: LabelHints) -> list[str]:
    """Adds the columns that the table lacks and its label files have. Returns notes on ids without a row."""
    own, notes = set(frame), []
    for task, file in hints.label_files:
        if (its := splits_named(file.stem)) and (ours := splits_named(path.stem)) and not its & ours:
            continue
        labels = _read_labels(file, task, recipe, hints)
        if not (lacking := [name for name in labels if name not in own]):
            continue
        ids = next((frame[name] for name in ("published_id", "name", "video_id") if name in frame), None)
        if ids is None:
            raise CurateError(f"{path} has no id by which to join {file}. Name its column with --id.")
        for name in lacking:
            earlier, given = frame.get(name, pd.Series("", frame.index)), ids.map(labels[name]).fillna("")
            if (differs := (earlier != "") & (given != "") & (earlier != given)).any():
                raise CurateError(
                    f"{file} and another file of labels differ on the id {ids[differs].iloc[0]!r}. "
                    "Import each table with its own labels alone."
                )
            frame[name] = earlier.mask(earlier == "", given).astype("str")
        if 0 < len(strays := labels.index.difference(ids)) < len(labels):
            notes.append(f"{file.name} has {counted(len(strays), 'id')} of no row here, such as {strays[0]}.")
    joined = frame[[name for name in frame if name not in own]]
    if len(joined.columns) and len(frame) and not (joined != "").any(axis=None):
        raise CurateError(f"{path} has none of the ids in the files of labels. Name its column with --id.")
    return notes


def read_by_id(
    file: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str | Sequence[str]], unheaded: str
) -> Table:
    """Shared tasks publish labels, and take answers, as two columns without a header: id and `unheaded`."""
    try:
        return read_table(file, columns, required)
    except MissingColumns:
        with suppress(MissingColumns):
            table = read_table(file, {"id": (), unheaded: ()}, header=False)
            if not any(table.overflows()):
                return table
        raise


def _read_labels(file: Path, task: str | None, recipe: Recipe, hints: LabelHints) -> pd.DataFrame:
    """By id, the cells of each task and of its votes."""
    labels: Mapping[str, Sequence[str]] = {**label_headings(recipe), _ANY_TASK: LABEL_HEADINGS}
    ids = [*id_headings(recipe), "file", "video_id"]
    table = read_by_id(
        file, {"id": ids, **labels, "annotator": RATER_HEADINGS}, ["id", list(labels)], _ANY_TASK
    )
    cells = {name: table.column(name) for name in recipe.allowed_answers if name in table.names}
    cells |= read_votes(table, recipe.layout.votes)
    if not cells and _ANY_TASK in table.names:
        column = table.column(_ANY_TASK)
        cells = {task: column} if (task := task or _task_of(file, column, recipe, hints)) else {}
    frame = pd.DataFrame({"published_id": whole_ids(table.column("id")), **cells}, table.lines, dtype="str")
    if "annotator" in table.names:
        rated = frame.assign(annotator=table.column("annotator"))
        frame = fold_annotators(rated, recipe.allowed_answers).drop(columns="annotator")
    frame = frame.drop_duplicates()
    if (again := frame["published_id"].duplicated()).any():
        raise CurateError(
            f"{file}, line {again.idxmax()}: an earlier row gives this id another label. Keep one."
        )
    return frame[frame["published_id"] != ""].set_index("published_id")


def _task_of(file: Path, cells: list[str], recipe: Recipe, hints: LabelHints) -> str | None:
    """The task of a column without a heading of its own: the only one, or the only one with these classes."""
    fitting = [
        name
        for name in recipe.task_names
        if len(recipe.tasks) == 1
        or all(look_up(cell, spellings_of(name, recipe, hints)) for cell in class_names(cells))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if hints.classes_are_known:
        raise CurateError(
            f"It is unclear which task {file} holds. Name one of {', '.join(recipe.task_names)}, as in "
            f"--labels-from {recipe.task_names[0]}={file}."
        )
    return None
