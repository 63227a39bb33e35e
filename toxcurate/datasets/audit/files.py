"""Anyone's files as one frame of rows to audit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from toxcurate.datasets.audit.placeholders import are_placeholders
from toxcurate.datasets.layouts.cells import published_encoding
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.datasets.layouts.file_names import split_of_file
from toxcurate.datasets.layouts.tables import read_layout, splits_of_rows
from toxcurate.datasets.rows import TABLE_SOURCE
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.progress import say
from toxcurate.schemas.addresses import as_url, youtube_id
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe
from toxcurate.tables import USUAL_HEADINGS, Role, find_table, heading_key, read_table, usual_role
from toxcurate.tables.cells import is_missing
from toxcurate.tables.classes import class_key
from toxcurate.tables.frames import table_frame
from toxcurate.tables.own_exports import known_tasks
from toxcurate.tables.roles import check_role_names, places_among
from toxcurate.wording import counted
from toxcurate.workspace.queries.frames import map_distinct

SplitFile = tuple[Path, str | None]  # with its split, if the user has named it

# What a row may be grouped by, the coarsest first. Where nothing coarser is known, a file is its own group.
_GROUPS = ("group", "recording", "video_id", "url", "video", "file", "audio")
_OTHERS = ("speaker", "corpus", "split")
_ROWS_TO_TELL = 200


@dataclass(frozen=True)
class Columns:
    """The headings to read in files whose columns are not found by themselves."""

    text: str | None = None
    group: str | None = None
    labels: Sequence[str] = ()
    others: Mapping[str, str] = field(default_factory=dict)  # by role; "" if no column has it


@dataclass(frozen=True)
class FileRows:
    frame: pd.DataFrame  # with `split`, the `row`'s file and line, and what there is to compare
    tasks: dict[str, str]  # the frame's column for each
    headings: dict[str, str]  # of the columns `text` and `recording`, where the files have their own
    ignored: list[str]  # the headings of the columns that were not read


def read_files(files: Sequence[SplitFile], columns: Columns) -> FileRows:
    check_role_names(columns.others, ("text", *_GROUPS, *_OTHERS))
    recipes = map(load_recipe, built_in_recipes() if columns == Columns() else ())
    if recipe := next((recipe for recipe in recipes if _is_layout(files, recipe)), None):
        parts = [_read_published(path, split, recipe) for path, split in files]
    else:
        # Splits may head their texts differently, and then the named heading is for those that have it.
        having = {path for path, _ in files if columns.text and _has_heading(path, columns.text)}
        others = replace(columns, text=None) if having else columns
        parts = [_read_any(path, split, columns if path in having else others) for path, split in files]
    for (path, _), part in zip(files, parts, strict=True):
        if part.frame["split"].isna().all():
            problem = "has no rows" if part.frame.empty else "has no split in its name, and no split column"
            raise CurateError(f"{path} {problem}. Name each split's file with --train and --test.")
        if unplaced := int(part.frame["split"].isna().sum()):
            say(f"{path}: {counted(unplaced, 'row')} without a split, and so not checked.")
        part.frame["row"] = f"{path}, line " + part.frame.index.astype("str")
    rows = pd.concat([part.frame for part in parts], ignore_index=True)
    if "train" not in (splits := set(rows["split"].dropna())) or len(splits) < 2:
        raise CurateError(
            f"An audit compares train with other splits, and found only {', '.join(sorted(splits))}."
        )
    if not any(all(column in part.frame for part in parts) for column in ("text", "recording")):
        raise CurateError(
            "The files have no text or group column in common. Name one with --text or --group."
        )
    tasks = {task: column for part in parts for task, column in part.tasks.items()}
    for task in tasks.values():
        keys = {label: class_key(label) for label in rows[task].dropna().unique() if not is_missing(label)}
        first_spelt = {key: label for label, key in reversed(keys.items())}
        rows[task] = rows[task].map({label: first_spelt[key] for label, key in keys.items()})
    ignored = dict.fromkeys(heading for part in parts for heading in part.ignored)
    return FileRows(rows, tasks, parts[0].headings, list(ignored))


def _has_heading(path: Path, heading: str) -> bool:
    return bool(places_among(find_table(path, [Role("text", named=[heading])], most_rows=0), [heading]))


def _is_layout(files: Sequence[SplitFile], recipe: Recipe) -> bool:
    """Whether the files read as this recipe's, and the one for training has just its paper's headings."""
    try:
        read = [
            read_layout(p, recipe, ImportOptions(split=split), most_rows=_ROWS_TO_TELL) for p, split in files
        ]
        if any(rows.cells is None for rows in read):  # a list of clips
            return True
        train = next(
            (path for path, split in files if (split or split_of_file(path)) == "train"), files[0][0]
        )
        headings = [column.heading for column in recipe.layout.columns]
        with published_encoding(train, recipe):
            return not read_table(train, [*headings, "id"], headings, most_rows=0).ignored
    except CurateError:
        return False


def _read_published(path: Path, split: str | None, recipe: Recipe) -> FileRows:
    rows = read_layout(path, recipe, ImportOptions(split=split), strict=False)
    frame = rows.frame
    in_corpus = frame["recording"].fillna(frame["name"] if recipe.unit != "comment" else frame["recording"])
    videos = listed_id(frame["video_id"]) if recipe.layout.lists else frame["video_id"]
    frame = frame.assign(recording=videos.fillna(frame["corpus"].fillna("") + "/" + in_corpus))
    return FileRows(frame, {task: task for task in recipe.task_names}, {}, [])


def _read_any(path: Path, split: str | None, columns: Columns) -> FileRows:
    short = {role: heading for role, heading in (("text", columns.text), ("group", columns.group)) if heading}
    named = short | {**columns.others}
    groups = ("group",) if named.get("group") else _GROUPS
    labels = [Role(f"label of {heading}", named=[heading]) for heading in columns.labels] or [
        Role("label of label", usual=USUAL_HEADINGS["label"], option="--label "),
        *(Role(f"label of {task}", declared=[task]) for task in known_tasks(path) if task != "label"),
    ]
    roles = [usual_role("text", named, "--text "), *labels]
    roles += [usual_role(role, named, "--group ") for role in groups]
    roles += [usual_role(role, named) for role in _OTHERS]
    table = read_table(path, roles, [("text", *groups)], only_wanted=True)
    group = next((role for role in groups if role in table), None)
    tasks = {role.name.removeprefix("label of "): role.name for role in labels if role.name in table}
    used = ["text", *tasks.values(), *_OTHERS, *filter(None, [group])]
    frame = table_frame(table, used).replace("", None)
    frame["split"] = splits_of_rows(
        path, frame.get("split", pd.Series(index=frame.index, dtype="str")), split
    )
    headings = {"text": table.heading("text")} if "text" in table else {}
    if group:
        # train/ and test/ may each hold a 1.wav of their own.
        are_files = group in ("file", "audio") or heading_key(table.heading(group)) == "videopath"
        folder = path.absolute().parent if are_files else None
        names = frame.pop(group)
        frame["recording"] = map_distinct(
            names.mask(are_placeholders(names)), lambda cell: _group_of(cell, folder)
        )
        headings["recording"] = table.heading(group)
    read = {table.heading(role) for role in used if role in table}
    return FileRows(frame, tasks, headings, [name for name in table.headings if name and name not in read])


def _group_of(cell: str, folder: Path | None) -> str | None:
    """One name for every spelling of a video's address or a file's path.

    Our source for comments of unknown videos is no group.
    """
    if TABLE_SOURCE.fullmatch(cell):
        return None
    if "youtu" in cell.lower() and (video := youtube_id(as_url(cell) or cell)):
        return video
    return os.path.normpath(folder / cell) if folder else cell
