"""Import one published table, or list of clips, with its labels and its split."""

import json
from pathlib import Path

import pandas as pd

from toxcurate.datasets.importing.storing import store_items
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.datasets.layouts.label_cells import SKIP, LabelHints
from toxcurate.datasets.layouts.tables import read_layout
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.queries.labels import merge_imported_labels
from toxcurate.workspace.queries.splits import save_published
from toxcurate.workspace.spreadsheets import check_letters_survive

_IDENTITY = ["corpus", "name", "video_id", "start", "end", "text"]
_ROWS_TO_RECOGNISE = 500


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
    with workspace.transaction():
        table_key = _identify(workspace, frame, by_clip=recipe.layout.lists is not None)
        frame, added = store_items(workspace, frame[~skipped], table_key, path, ids_are_listed=is_list)
        if is_list:
            _check_list(workspace, frame, path)
        _check_repeats(frame, path)
        # An imported label would end the annotators' say, even on an item that they have not settled yet.
        is_theirs = frame["id"].isin(imports.items_with_annotators(workspace))
        ours = frame.loc[~is_theirs, ["id", "classes"]].dropna().sort_values("id")
        changed = merge_imported_labels(workspace, as_records(ours))
        published = frame[["id", "split"]].dropna().sort_values("id")
        changed += save_published(workspace, as_records(published))
    others = {
        "matched": int(frame["is_matched"].sum()),
        "left_to_annotators": int((is_theirs & frame["classes"].notna()).sum()),
        "unlabelled": int(frame["classes"].isna().sum()),
        "skipped": int(skipped.sum()),
        "forgotten": row_count - int(skipped.sum()) - len(frame),
    }
    counts = {"rows": row_count, "added": added} | {name: count for name, count in others.items() if count}
    named = ", ".join(frame["split"].dropna().unique())
    detail = f"Published split: {named}." if named else "No published split."
    return frame, Outcome(str(path), "done" if added or changed else "skipped", None, detail, counts)


def _classes(frame: pd.DataFrame, recipe: Recipe, path: Path) -> pd.Series:
    """Each row's label as JSON, or NA for a row with no class at all."""
    names = list(recipe.allowed_answers)
    kinds = frame.groupby(names, dropna=False, sort=False).ngroup()
    firsts, labels = kinds.drop_duplicates().index, {}
    for line, *cells in as_records(frame.loc[firsts, names].reset_index()):
        given = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        if given.keys() & set(recipe.task_names):
            try:
                complete = recipe.complete(given)
            except InvalidAnswers as error:
                raise CurateError(f"{path}, line {line}: {error}. Mend that row.") from error
            labels[kinds[line]] = json.dumps(given | {task: complete[task] for task in recipe.task_names})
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
    earlier = imports.imported_tables(workspace)
    for key, its_split, its_corpus, size in earlier:
        if (its_split, its_corpus) == (split, corpus):
            known = imports.count_imported(workspace, [item_id(key, row) for row in sample])
            if known * len(rows) / len(sample) > min(size, len(rows)) / 2:
                return key
    rows = sorted(rows)
    # The very same rows, once with a split and once without, are one table whose split was told later.
    same = (
        key
        for key, its_split, _, size in earlier
        if size == len(rows) and (its_split is None) != (split is None) and key == digest(its_split, rows)
    )
    key = next(same, None) or digest(split, rows)
    imports.save_table(workspace, key, split, corpus, len(rows))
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
    stored = imports.imported_labels(workspace, frame["id"])
    for line, item, classes, split in as_records(frame[["id", "classes", "split"]].reset_index()):
        its_classes, earlier = stored.get(item, (classes, None))
        differs = not json.loads(classes).items() <= json.loads(its_classes).items()
        if differs or (split and earlier not in (None, split)):
            clash = "with another class" if differs else f"in {earlier}"
            raise CurateError(
                f"{path}, line {line}: this clip was imported before, {clash}. Mend one of the two files, "
                "or import this one into another workspace."
            )
