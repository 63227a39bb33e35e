"""Import one published table, or list of clips, with its labels and its split."""

import json
import shlex
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from heapq import nsmallest
from pathlib import Path

import pandas as pd

from toxcurate.datasets.importing.storing import (
    OUR_ID,
    ImportOutcome,
    are_anonymous,
    class_counts,
    meet_scraped_media,
    store_items,
)
from toxcurate.datasets.layouts.cells import KEPT
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.datasets.layouts.tables import DecodedRows, votes_column
from toxcurate.errors import CurateError
from toxcurate.files import digest, file_hash
from toxcurate.schemas.addresses import VIDEO_ID
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.records import OutcomeStatus
from toxcurate.schemas.table_samples import SAMPLED_ROWS, is_same_table
from toxcurate.schemas.tasks import Task
from toxcurate.tables import Table, check_letters_survive
from toxcurate.tables.headings import heading_words
from toxcurate.tables.roles import ask
from toxcurate.tables.suggestions import likeliest_column, option_for
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records, map_distinct
from toxcurate.workspace.queries.items import item_id
from toxcurate.workspace.queries.splits import save_published

_IDENTITY = ["corpus", "name", "video_id", "start", "end", "text"]
_ROWS_TO_RECOGNISE = 500


def import_table(
    workspace: Workspace, rows: DecodedRows, recipe: Recipe
) -> tuple[pd.DataFrame, ImportOutcome]:
    """The stored rows, with their `id` and `source`, and what was done."""
    check_rows(rows, recipe)
    path, frame, is_list = rows.path, rows.frame, rows.cells is None
    frame["name"] = frame["name"].fillna(frame["video"]).fillna(frame["audio"])
    frame["classes"] = class_patches(frame, recipe, path)
    frame["votes"] = vote_patches(frame, recipe)
    with workspace.transaction():
        key = _identify(
            workspace, frame, by_clip=recipe.layout.lists is not None, names_items=rows.names_items
        )
        if rows.cells and rows.names_items:
            frame["item"] = _named_items(workspace, frame, rows.cells.table)
        notes = _withhold_ids(frame, recipe)
        frame, added = store_items(workspace, frame, key, path, ids_are_listed=is_list)
        _check_same_rows(workspace, rows, added)
        if is_list:
            _check_list(workspace, frame, path)
        _check_repeats(frame, path)
        # An imported label would end the annotators' say, even on an item that they have not settled yet.
        is_theirs = frame["id"].isin(imports.items_with_annotators(workspace))
        ours = frame.loc[~is_theirs & frame["classes"].notna(), ["id", "classes", "votes"]].sort_values("id")
        changed = _retract(workspace, rows, frame[~is_theirs & ~frame["is_new"]]) + frame["is_moved"].sum()
        changed += imports.patch_labels(workspace, as_records(ours.fillna({"votes": "{}"})))
        changed += imports.patch_extras(workspace, _extras(frame))
        imports.hold_mended_rows(
            workspace, frame["id"][frame["is_new"] & frame["published_id"].notna()].tolist()
        )
        changed += save_published(workspace, as_records(frame[["id", "split"]].dropna().sort_values("id")))
        replaced = meet_scraped_media(workspace, frame)
    ties = [frame[task].isna() & frame[votes_column(task)].notna() for task in recipe.task_names]
    others = {
        "matched": frame["is_matched"].sum(),
        "left_to_annotators": (is_theirs & frame["classes"].notna()).sum(),
        "unlabelled": frame["classes"].isna().sum(),
        "no_majority": pd.concat(ties, axis=1).any(axis=1).sum(),
        "forgotten": len(rows.frame) - len(frame),
        "cuts_replaced": replaced,
    }
    counts = {"rows": len(rows.frame), "added": added} | {name: int(n) for name, n in others.items() if n}
    named = ", ".join(frame["split"].dropna().unique())
    notes.insert(0, f"Published split: {named}." if named else "No published split.")
    if rows.cells:
        notes += [*rows.cells.notes, *_hints(rows.cells.table, frame)]
    columns = rows.cells.columns if rows.cells else {}
    status: OutcomeStatus = "done" if added or changed else "skipped"
    return frame, ImportOutcome(
        str(path), status, None, " ".join(notes), counts, columns, class_counts(frame, recipe)
    )


def check_rows(rows: DecodedRows, recipe: Recipe) -> None:
    path, frame = rows.path, rows.frame
    if frame.empty:
        raise CurateError(f"{path} has no rows.")
    if (backwards := frame["end"] < frame["start"]).any():
        raise CurateError(f"{path}, line {backwards.idxmax()}: the row ends before it starts. Mend it.")
    if recipe.unit == "comment" and not rows.names_items and (frame["text"] == "").all():
        raise CurateError(f"{path} has no texts. Name their column with --text.")
    check_letters_survive(path, frame.index, frame["text"].tolist())


def _hints(table: Table, stored: pd.DataFrame) -> Iterator[str]:
    """What the user may have meant to say, and can still say by importing the table again."""
    unused = [table.headings[place] for place in table.ignored]
    ids = [heading for heading in unused if heading_words(heading)[-1:] == ["id"]]
    if ids and "id" not in table and "published_id" not in table:
        yield f"No id was kept. If {ids[0]} is the id, import it again with {shlex.join(['--id', ids[0]])}."
    if (
        "site" not in table
        and stored["video_id"][stored["url"].isna()].str.fullmatch(VIDEO_ID, na=False).any()
    ):
        yield "Its videos have no addresses. If their ids are YouTube's, import it again with --site youtube."


def _named_items(workspace: Workspace, frame: pd.DataFrame, table: Table) -> pd.Series:
    """The item behind each id in a table of only ids and labels. An id may be ours or a published one."""
    given, ours = frame["item"].fillna(frame["published_id"]), imports.item_index(workspace).index
    published = imports.published_ids(workspace).drop_duplicates("published_id", keep=False)
    items = given.map(published.set_index("published_id")["id"]).astype("str").fillna(given)
    # A row that names a file is an item even without that file.
    is_lost = ~items.isin(ours) & (frame["name"].isna() | given.str.fullmatch(OUR_ID, na=False))
    if is_lost.any():
        problem = (
            f"The row on line {is_lost.idxmax()} has no text, and no one item has the id "
            f"{given[is_lost].fillna('').iloc[0][:60]!r}. Name the texts' column with --text, import their "
            "table with --labels-from this one, or make the items first."
        )
        raise ask(table, problem, option_for("--text ", likeliest_column(table, "text")))
    return items


def _withhold_ids(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """Empties the `published_id` that are not to be stored. Returns a note if the user would miss them."""
    ids = frame["published_id"].mask(frame["published_id"].str.fullmatch(f"{OUR_ID}|.*://.*", na=False))
    is_unsafe = recipe.unit == "comment" and not are_anonymous(ids)
    frame["published_id"] = pd.Series(index=frame.index, dtype="str") if is_unsafe else ids
    return ["Its ids may lead back to the commenters, and were not kept."] if is_unsafe else []


def _extras(frame: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each item's id, and a JSON patch with its published id, votes, recording and kept columns.

    Votes are stored here as well as with a label, since an evenly split vote gives no label.
    """
    # A clip's own file becomes its source, so the recording that it was cut from must be noted.
    is_part = frame["name"].notna() & frame["recording"].fillna(frame["video_id"]).notna()
    extras = frame[["id", "published_id", "votes", KEPT]].assign(recording=frame["own_source"].where(is_part))
    for item, published, votes, kept, recording in as_records(extras.dropna(thresh=2).sort_values("id")):
        patch = {"published_id": published, "votes": votes and json.loads(votes), "recording": recording}
        patch["kept"] = kept and json.loads(kept)
        yield item, json.dumps({key: value for key, value in patch.items() if value})


def _identify(workspace: Workspace, frame: pd.DataFrame, *, by_clip: bool, names_items: bool) -> str:
    """Sets `id`, and returns the table's key.

    Rows that repeat, in one table or across tables, are separate items. But a table that shares most of its
    rows with an earlier one is that table again, renamed or mended perhaps, and its rows keep their ids.
    Where lists point into a table, a clip's id is the same in both.
    """
    identity = frame[_IDENTITY].assign(video_id=frame["video_id"].fillna(frame["url"][frame["name"].isna()]))
    if names_items and workspace.recipe.unit == "comment":
        identity = frame[["item", "published_id"]]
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
    checksums = {zlib.crc32(row.encode()) for row in rows}
    for key, its_split, its_corpus, size, its_sample in earlier:
        if (its_split, its_corpus) == (split, corpus):
            # After a restore or a takedown, the sample is all that is left of a table.
            if is_same_table(its_sample, checksums):
                return key
            known = imports.count_imported(workspace, [item_id(key, row) for row in sample])
            if known * len(rows) / len(sample) > min(size, len(rows)) / 2:
                return key
    rows = sorted(rows)
    # The very same rows, once with a split and once without, are one table whose split was told later.
    same = (
        key
        for key, its_split, _, size, _ in earlier
        if size == len(rows) and (its_split is None) != (split is None) and key == digest(its_split, rows)
    )
    key = next(same, None) or digest(split, rows)
    imports.save_table(workspace, key, split, corpus, len(rows), nsmallest(SAMPLED_ROWS, checksums))
    return key


def _check_same_rows(workspace: Workspace, rows: DecodedRows, added: int) -> None:
    """Refuses a file that was imported before with other columns, whose rows would be here twice."""
    splits = list(rows.frame["split"].dropna().unique())
    key = f"imported:{digest(rows.path.name, file_hash(rows.path), splits)}"
    if added and workspace.get_meta(key):
        raise CurateError(
            f"{rows.path}: It was imported before with other columns as its texts, files or times, so its "
            "rows would be here twice. Give the same columns again, or import it into a new folder."
        )
    workspace.set_meta(key, "yes")


def _retract(workspace: Workspace, rows: DecodedRows, stored: pd.DataFrame) -> int:
    """Takes back what an earlier import made of the values that are now named as missing."""
    changed = 0
    for task, lines in rows.retracted.items():
        own = stored[stored.index.isin(lines)]
        changed += imports.retract_class(workspace, task, own["id"][own[task].isna()])
        changed += imports.retract_votes(workspace, task, own["id"][own[votes_column(task)].isna()])
    return changed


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


def class_patches(frame: pd.DataFrame, recipe: Recipe, path: Path) -> pd.Series:
    """Each row's classes as a JSON merge patch, or NA if it has none. An absent task stays as it is."""
    names = list(recipe.allowed_answers)
    kinds = frame.groupby(names, dropna=False, sort=False).ngroup()
    firsts, patches = kinds.drop_duplicates().index, {}
    for line, *cells in as_records(frame.loc[firsts, names].reset_index()):
        given = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        if given.keys() & set(recipe.task_names):
            try:
                patches[kinds[line]] = json.dumps(_classes(given, recipe))
            except InvalidAnswers as error:
                raise CurateError(f"{path}, line {line}: {error}. Mend that row, or the recipe.") from error
    return kinds.map(patches).astype("str")


def vote_patches(frame: pd.DataFrame, recipe: Recipe) -> pd.Series:
    """Each row's votes as a JSON merge patch, or NA if it has none."""
    patches = pd.Series("", frame.index, dtype="str")
    for task in recipe.tasks:
        entries = map_distinct(frame[votes_column(task.name)], partial(_with_nulls, task))
        patches += (f', "{task.name}": ' + entries).fillna("")
    return ("{" + patches.str.removeprefix(", ") + "}").mask(patches == "")


def _with_nulls(task: Task, votes: str) -> str:
    """A class that got no votes is null, which takes an earlier count away."""
    return json.dumps(dict.fromkeys(task.class_names) | json.loads(votes))


def _classes(given: Mapping[str, str], recipe: Recipe) -> dict[str, str | None]:
    """The given classes, those that the constraints decide, and None for tasks that do not apply."""
    ruled_out = recipe.ruled_out(given)
    for task in map(recipe.task, sorted(ruled_out & given.keys())):
        condition = " and ".join(
            f"{name} is {' or '.join(classes)}" for name, classes in task.only_if.items()
        )
        raise InvalidAnswers(f"{task.name} applies only if {condition}")
    known = recipe.derive(given)
    if rule := recipe.broken_constraint(known):
        raise InvalidAnswers(f"the answers break the rule that {rule}")
    return {**known, **dict.fromkeys(sorted(ruled_out))}
