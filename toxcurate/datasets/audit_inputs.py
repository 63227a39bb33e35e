"""What can be audited: an export, a workspace, or anyone's files."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from urllib.parse import urlsplit

import pandas as pd

from toxcurate.arguments import one_or_many
from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.curate.scraping.identity import as_url, youtube_id
from toxcurate.datasets.audit import Audit, audit_frame, audit_rows
from toxcurate.datasets.audit.links import LinkRules
from toxcurate.datasets.layouts import tables
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.datasets.layouts.file_names import files_in, split_of_file
from toxcurate.datasets.layouts.headings import COMMON_HEADINGS, LABEL_HEADINGS, TEXT_HEADINGS
from toxcurate.datasets.reading import is_export, read_dataset
from toxcurate.datasets.rows import TABLE_SOURCE, labelled_rows
from toxcurate.datasets.splitting.pipeline import GROUP_BY_KEY, with_split_settings
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe
from toxcurate.schemas.tasks import loose_key
from toxcurate.tables import (
    TABLE_SUFFIXES,
    MissingColumns,
    heading_key,
    name_columns,
    read_table,
)
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.frames import map_distinct
from toxcurate.workspace.queries.splits import latest_splits

_SUFFIXES = (*TABLE_SUFFIXES, ".txt")
_GROUP_HEADINGS = ("recording", "video_id", "youtube_id", "group", "group_id", "source_id")
_VIDEO_HEADINGS = ("video", "url")
# Where nothing coarser is known, a file is its own recording.
_FILE_HEADINGS = ("file_name", "file", "path", "video_path", "audio_path")
_GROUPS_OF_EXPORTS = ("recording", "source", "video_id", "url", "channel", "speaker", "corpus")
_ROWS_TO_TELL = 200
_SOURCE = "source column"  # no label can have this name by chance
_MOST_CORPORA = 50  # a `source` column with more values than this names recordings
_OUR_SOURCE = re.compile(r"(?:file|web|video|import)-[0-9a-f]{16}|youtube-[\w-]{11}")
_NUMBERED = re.compile(r"(?:v|vid|video|rec|recording|clip|call|talk|episode|ep|s|src|source)?[ _-]?\d+")


@dataclass(frozen=True)
class Columns:
    """The headings to read in files whose columns are not found by themselves."""

    text: str | None = None
    group: str | None = None
    labels: Sequence[str] = ()


def audit(
    dataset: Workspace | str | Path, columns: Columns | None = None, *, published: bool = False
) -> Audit:
    """Audits a workspace, an export, a folder of files named after their splits, or a table with `split`.

    `published` asks for a workspace's imported splits, not its own.
    """
    if isinstance(dataset, Workspace):
        return audit_workspace(dataset, published=published)
    path = Path(dataset)
    if path.is_dir() and is_export(path):
        return _audit_export(path, columns or Columns())
    if not path.exists():
        raise CurateError(f"There is no dataset {path}. Check the path.")
    paths = [file for file in files_in(path, _SUFFIXES) if split_of_file(file)] if path.is_dir() else [path]
    if not paths:
        raise CurateError(
            f"No file in {path} has train, dev or test in its name. Name them with --train and --test, "
            "or audit a workspace with `curate -w DIR audit`."
        )
    return _audit_files([(file, None) for file in paths], columns)


def audit_files(
    files: Mapping[str, str | Path | Sequence[str | Path]], columns: Columns | None = None
) -> Audit:
    """`files` has each split's files, as in {"train": ["a.tsv"], "test": ["b.tsv"]}."""
    named = [(Path(file), split) for split in files for file in one_or_many(files[split])]
    return _audit_files(named, columns)


def audit_workspace(workspace: Workspace, *, published: bool = False) -> Audit:
    """Audits the splits of the latest export; or the imported ones, if asked or if there has been none."""
    if not published and not (ours := latest_splits(workspace)).empty:
        rows = labelled_rows(workspace)
        recipe = with_split_settings(workspace.recipe, None, workspace.get_meta(GROUP_BY_KEY))
        return audit_frame(rows.frame.merge(ours, on="id"), recipe, rows.copies)
    rows = labelled_rows(workspace, masked=False)
    if rows.frame["published_split"].isna().all():
        raise CurateError(
            "This workspace has no splits to audit. Run `curate export` or `curate import` first, "
            "or name a dataset."
        )
    frame = rows.frame.assign(split=rows.frame["published_split"])
    rules = replace(LinkRules.of(workspace.recipe), stock_phrase_words=0)
    return audit_rows(frame, rules, workspace.recipe.task_names, rows.copies)


def _audit_export(path: Path, columns: Columns) -> Audit:
    if columns.text or columns.labels:
        raise CurateError("An export names its own texts and labels. Leave out --text and --label.")
    export = read_dataset(path)
    rules = LinkRules.of(export.recipe)
    if columns.group:
        known = [name for name in _GROUPS_OF_EXPORTS if name in export.rows and export.rows[name].count()]
        if columns.group not in known:
            raise CurateError(
                f"{path} has no groups by {columns.group!r}. It has: {', '.join(known) or 'none'}."
            )
        rules = replace(rules, groups=(columns.group,))
    return audit_rows(export.rows, rules, export.recipe.task_names, export.manifest.get("copies", ()))


def _audit_files(files: Sequence[tuple[Path, str | None]], columns: Columns | None) -> Audit:
    columns = columns or Columns()
    recipes = [load_recipe(name) for name in built_in_recipes()]
    recipe = next((r for r in recipes if columns == Columns() and _is_layout(files, r)), None)
    if recipe:
        frames = [_read_published(path, split, recipe) for path, split in files]
    else:
        frames = [_read_any(path, split, columns, recipes) for path, split in files]
        frames = _with_source_as_group(frames)
    for (path, _), frame in zip(files, frames, strict=True):
        if frame["split"].isna().all():
            problem = "has no rows" if frame.empty else "has no split in its name, and no split column"
            raise CurateError(f"{path} {problem}. Name each split's file with --train and --test.")
    rows = pd.concat(frames, ignore_index=True)
    if "train" not in (splits := set(rows["split"].dropna())) or len(splits) < 2:
        raise CurateError(
            f"An audit compares train with other splits, and found only {', '.join(sorted(splits))}."
        )
    if not any(all(column in frame for frame in frames) for column in ("text", "recording")):
        raise CurateError(
            "The files have no text or group column in common. Name one with --text or --group."
        )
    tasks = recipe.task_names if recipe else [name for name in rows if name not in COMMON_HEADINGS]
    for task in () if recipe else tasks:
        keys = {label: loose_key(label) for label in rows[task].dropna().unique()}
        first_spelt = {key: label for label, key in reversed(keys.items())}
        rows[task] = rows[task].map({label: first_spelt[key] for label, key in keys.items()})
    result = audit_rows(rows, LinkRules(), tasks)
    # A column that was found by itself may not be the one that the user has in mind.
    heading = frames[0].attrs.get("group_heading", "recording")
    return replace(result, compared=[heading if name == "recording" else name for name in result.compared])


def _is_layout(files: Sequence[tuple[Path, str | None]], recipe: Recipe) -> bool:
    """Whether the files read as this recipe's, and one has every heading of its paper's."""
    headings = {column.heading: () for column in recipe.layout.columns}
    try:
        frames = [
            tables.read_layout(path, recipe, split=split, most_rows=_ROWS_TO_TELL) for path, split in files
        ]
        if not any(frame.attrs["listed"] for frame in frames):
            train = next(
                (path for path, split in files if (split or split_of_file(path)) == "train"), files[0][0]
            )
            with tables.published_encoding(train, recipe):
                found = read_table(train, headings, most_rows=0).columns
            return set(found) <= {*headings, "id"}
    except CurateError:
        return False
    return True


def _read_published(path: Path, split: str | None, recipe: Recipe) -> pd.DataFrame:
    frame = tables.read_layout(path, recipe, split=split, strict=False)
    in_corpus = frame["recording"].fillna(frame["name"] if recipe.unit != "comment" else frame["recording"])
    videos = listed_id(frame["video_id"]) if recipe.layout.lists else frame["video_id"]
    return frame.assign(recording=videos.fillna(frame["corpus"].fillna("") + "/" + in_corpus))


def _read_any(path: Path, split: str | None, columns: Columns, recipes: Sequence[Recipe]) -> pd.DataFrame:
    known_tasks = {
        task: [column.heading for column in recipe.layout.columns if column.field == task]
        for recipe in recipes
        for task in recipe.task_names
    }
    labels = {name: [name] for name in columns.labels} or {
        "label": list(LABEL_HEADINGS),
        **known_tasks,
    }
    group_headings = (*_GROUP_HEADINGS, *_VIDEO_HEADINGS, *_FILE_HEADINGS)
    wanted: dict[str, Sequence[str]] = {
        "text": [columns.text, "text"] if columns.text else TEXT_HEADINGS,
        "recording": [columns.group, "recording"] if columns.group else group_headings,
        **labels,
        **{name: COMMON_HEADINGS[name] for name in ("speaker", "corpus", "split")},
        **({} if columns.group else {_SOURCE: ["source"]}),
    }
    named = [name for name in (columns.text, columns.group, *columns.labels) if name]
    try:
        needed = [["text", "recording", *({_SOURCE} & wanted.keys())]]
        table = read_table(path, wanted, needed, only_wanted=True)
    except MissingColumns as error:
        raise CurateError(f"{error} If they have other headings, use --text or --group.") from error
    if absent := [name for name in named if name not in name_columns(table.headings, {name: ()})]:
        raise CurateError(
            f"{path} has no column {absent[0]!r}. It has: {', '.join(filter(None, table.headings))}."
        )
    frame = tables.table_frame(table, tuple(wanted)).replace("", None)
    cells = frame.get("split", pd.Series(index=frame.index, dtype="str"))
    frame["split"] = tables.splits_of_rows(path, cells, split)
    if "recording" in frame:
        heading = table.headings[table.names.index("recording")]
        # train/ and test/ may each hold a 1.wav of their own.
        are_files = not columns.group and heading_key(heading) in map(heading_key, _FILE_HEADINGS)
        folder = path.absolute().parent if are_files else None
        frame["recording"] = map_distinct(frame["recording"], lambda cell: _group_of(cell, folder))
        frame.attrs["group_heading"] = heading
    return frame


def _with_source_as_group(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """A column called `source` may name each row's recording, or else its corpus or platform.

    Every split has rows of each corpus, and that is no leak. So its values must show it to be the group.
    """
    values = {value for frame in frames if _SOURCE in frame for value in frame[_SOURCE].dropna().unique()}
    is_group = len(values) > _MOST_CORPORA or 2 * sum(map(_names_a_recording, values)) > len(values)
    for frame in frames:
        cells = frame.pop(_SOURCE) if _SOURCE in frame else None
        outranked = heading_key(frame.attrs.get("group_heading", "")) in map(heading_key, _GROUP_HEADINGS)
        if cells is not None and is_group and not outranked:
            frame["recording"], frame.attrs["group_heading"] = map_distinct(cells, _group_of), "source"
    return frames


def _names_a_recording(value: str) -> bool:
    if url := as_url(value):  # a site's front page is a platform
        return bool(urlsplit(url).path.strip("/"))
    return is_media_name(PurePath(value)) or any(
        form.fullmatch(value.lower()) for form in (_OUR_SOURCE, _NUMBERED)
    )


def _group_of(cell: str, folder: Path | None = None) -> str | None:
    """One name for every spelling of a video's address or a file's path.

    Our source for comments of unknown videos is no group.
    """
    if TABLE_SOURCE.fullmatch(cell):
        return None
    if "youtu" in cell.lower() and (video := youtube_id(as_url(cell) or cell)):
        return video
    return os.path.normpath(folder / cell) if folder else cell
