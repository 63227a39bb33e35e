"""Import one published table, or list of clips, with its labels and its split."""

import json
from pathlib import Path

import pandas as pd

from toxcurate.datasets.importing.frames import as_records
from toxcurate.datasets.importing.storing import store_items
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.datasets.layouts.label_cells import SKIP, LabelHints
from toxcurate.datasets.layouts.tables import read_layout
from toxcurate.datasets.rows import read_frame
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.spreadsheets.cells import check_letters_survive

_IDENTITY = ["corpus", "name", "video_id", "start", "end", "text"]
_ROWS_TO_RECOGNISE = 500

_WITH_ANNOTATORS = """
SELECT item FROM assignments WHERE NOT withdrawn UNION SELECT item FROM gold
UNION SELECT item FROM labels WHERE method != 'imported'
EXCEPT SELECT item FROM labels WHERE method = 'imported'
"""
# A list of clips names no features, so it is merged into the label that is there.
_SAVE_LABEL = """
INSERT INTO labels (item, classes, method) VALUES (?, ?, 'imported')
ON CONFLICT (item) DO UPDATE SET classes = json_patch(classes, excluded.classes)
WHERE json_patch(classes, excluded.classes) != json(classes)
"""
_SAVE_SPLIT = """
INSERT INTO splits VALUES (?, 'published', ?)
ON CONFLICT DO UPDATE SET split = excluded.split WHERE split != excluded.split
"""


def import_table(
    workspace: Workspace, path: Path, recipe: Recipe, hints: LabelHints, split: str | None
) -> tuple[pd.DataFrame, Outcome]:
    """The stored rows, with their `id` and `source`, and what was done."""
    frame = read_layout(path, recipe, hints, split=split)
    if frame.empty:
        raise CurateError(f"{path} has no rows.")
    check_letters_survive(path, frame.index, frame["text"].fillna("").tolist())
    is_list, row_count = frame.attrs["listed"], len(frame)
    frame["name"] = frame["name"].fillna(frame["video"]).fillna(frame["audio"])
    skipped = (frame[list(recipe.allowed_answers)] == SKIP).any(axis=1)
    frame["classes"] = _classes(frame[~skipped], recipe, path)
    with workspace.transaction() as db:
        table_key = _identify(workspace, frame, by_clip=recipe.layout.lists is not None)
        frame, added = store_items(workspace, frame[~skipped], table_key, path, ids_are_listed=is_list)
        if is_list:
            _check_list(workspace, frame, path)
        _check_repeats(frame, path)
        # An imported label would end the annotators' say, even on an item that they have not settled yet.
        is_theirs = frame["id"].isin(read_frame(db, _WITH_ANNOTATORS)["item"])
        changed = 0
        for statement, rows, column in (
            (_SAVE_LABEL, frame[~is_theirs], "classes"),
            (_SAVE_SPLIT, frame, "split"),
        ):
            known = rows.loc[rows[column].notna(), ["id", column]].sort_values("id")
            changed += db.executemany(statement, as_records(known)).rowcount
    others = {
        "matched": int(frame["is_matched"].sum()),
        "left_to_annotators": int((is_theirs & frame["classes"].notna()).sum()),
        "unlabelled": int(frame["classes"].isna().sum()),
        "skipped": int(skipped.sum()),
        "forgotten": row_count - int(skipped.sum()) - len(frame),
    }
    counts = {"rows": row_count, "added": added} | {name: count for name, count in others.items() if count}
    splits = ", ".join(frame["split"].dropna().unique())
    detail = f"Published split: {splits}." if splits else "No published split."
    status = "done" if added or changed else "skipped"
    return frame, Outcome(str(path), status, None, detail, counts)  # type: ignore[arg-type]


def _classes(frame: pd.DataFrame, recipe: Recipe, path: Path) -> pd.Series:
    """Each row's label as JSON, or NA for a row with no class at all."""
    names = list(recipe.allowed_answers)
    kinds = frame.groupby(names, dropna=False, sort=False).ngroup()
    firsts, labels = kinds.drop_duplicates(), {}
    for line, kind, cells in zip(
        firsts.index, firsts, as_records(frame.loc[firsts.index, names]), strict=True
    ):
        given = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        if given.keys() & set(recipe.task_names):
            try:
                complete = recipe.complete(given)
            except InvalidAnswers as error:
                raise CurateError(f"{path}, line {line}: {error}. Mend that row.") from error
            labels[kind] = json.dumps(given | {task: complete[task] for task in recipe.task_names})
    return kinds.map(labels).astype("str")


def _identify(workspace: Workspace, frame: pd.DataFrame, *, by_clip: bool) -> str:
    """Sets `id`, and returns the table's key.

    Rows that repeat, in one table or across tables, are separate items. But a table that shares most of its
    rows with an earlier one is that table again, renamed or mended perhaps, and its rows keep their ids.
    Where lists point into a table, a clip's id is the same in both.
    """
    identity = frame[_IDENTITY]
    if by_clip:
        identity = pd.DataFrame({"video": listed_id(frame["video_id"]), "start": frame["start"].round(3)})
    occurrence = identity.groupby(list(identity), dropna=False, sort=False).cumcount()
    rows = [repr(row) for row in as_records(identity.assign(occurrence=occurrence))]
    key = "clips" if by_clip else _table_key(workspace, frame, rows)
    frame["id"] = pd.Series([item_id(key, row) for row in rows], frame.index, dtype="str")
    return key


def _table_key(workspace: Workspace, frame: pd.DataFrame, rows: list[str]) -> str:
    split, corpus = (
        values[0] if len(values := frame[column].dropna().unique()) == 1 else None
        for column in ("split", "corpus")
    )
    sample = rows[:: max(1, len(rows) // _ROWS_TO_RECOGNISE)]
    db = workspace.db
    earlier = db.execute(
        "SELECT key, rows FROM imported_tables WHERE split IS ? AND corpus IS ?", (split, corpus)
    )
    for key, size in earlier.fetchall():
        ids = json.dumps([item_id(key, row) for row in sample])
        query = """SELECT count(*) FROM json_each(?)
            WHERE value IN (SELECT id FROM items) OR value IN (SELECT row FROM imported_rows)"""
        if db.execute(query, [ids]).fetchone()[0] * len(rows) / len(sample) > min(size, len(rows)) / 2:
            return str(key)
    rows = sorted(rows)
    # The very same rows, once with a split and once without, are one table whose split was told later.
    query = "SELECT key, split FROM imported_tables WHERE rows = ? AND (split IS NULL) != (? IS NULL)"
    for key, its_split in db.execute(query, (len(rows), split)).fetchall():
        if key == digest(its_split, rows):
            db.execute("UPDATE imported_tables SET split = coalesce(split, ?) WHERE key = ?", (split, key))
            return str(key)
    key = digest(split, rows)
    db.execute("INSERT OR IGNORE INTO imported_tables VALUES (?, ?, ?, ?)", (key, split, corpus, len(rows)))
    return key


def _check_repeats(frame: pd.DataFrame, path: Path) -> None:
    """Rows that name one item by its id must agree."""
    labels = frame.loc[frame["is_matched"], ["id", "classes"]].dropna().drop_duplicates()
    if (again := labels["id"].duplicated()).any():
        raise CurateError(
            f"{path}, line {again.idxmax()}: an earlier row gives {labels['id'][again].iloc[0]} another "
            "label. Keep one of the two."
        )


def _check_list(workspace: Workspace, frame: pd.DataFrame, path: Path) -> None:
    """A clip is one item, so it cannot take a second class or a second split from a list."""
    query = """SELECT json_patch(classes, ?) != json(classes), split FROM labels
        LEFT JOIN splits ON splits.item = labels.item AND origin = 'published' WHERE labels.item = ?
        AND method = 'imported'"""
    for line, (item, classes, split) in zip(
        frame.index, as_records(frame[["id", "classes", "split"]]), strict=True
    ):
        differs, earlier = workspace.db.execute(query, (classes, item)).fetchone() or (False, None)
        if differs or (split and earlier not in (None, split)):
            clash = "with another class" if differs else f"in {earlier}"
            raise CurateError(
                f"{path}, line {line}: this clip was imported before, {clash}. Mend one of the two files, "
                "or import this one into another workspace."
            )
