"""A paper's own files, written and read from the one description in the recipe's `[layout]`."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from toxcurate.curate.scraping.comments import COMMENT_COLUMNS
from toxcurate.datasets.layouts import file_names
from toxcurate.datasets.layouts.clip_lists import is_clip_list, read_clip_list, render_clip_list
from toxcurate.datasets.layouts.label_cells import LabelHints, decode_labels, encode_labels
from toxcurate.datasets.reading import is_export
from toxcurate.errors import CurateError
from toxcurate.schemas.dataset_settings import LAYOUT_FIELDS, LayoutColumn, NamePattern
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace.queries.frames import map_distinct
from toxcurate.workspace.spreadsheets import Table, guard_cell, parse_seconds, read_table

# Headings that any table may use, beside those of its layout.
COMMON_HEADINGS = {
    "text": ("text", "comment", "comment_text", "comments", "sentence", "transcript", "utterance", "tweet"),
    "roman": ("roman",),
    "name": ("file_name", "file", "path", "name", "id"),
    "corpus": ("corpus", "dataset"),
    "video_id": ("video_id", "youtube_id"),
    "recording": ("recording",),
    "channel": ("channel", "channel_id"),
    "speaker": ("speaker", "speaker_id", "author"),
    "start": ("start", "start_time", "starting", "begin"),
    "end": ("end", "end_time", "ending"),
    "video": ("video_path", "video"),
    "audio": ("audio_path", "audio"),
    "split": ("split",),
}
MAX_TEXT_CHARACTERS = 100_000
LABEL_HEADINGS = ("label", "labels", "category", "class")
_NOT_OF_COMMENTS = ("name", "start", "end", "video", "audio")
_PLAIN_FIELDS = ("name", "corpus", "recording", "speaker", "start", "end", "text")


def render_layout(frame: pd.DataFrame, recipe: Recipe) -> Iterator[tuple[str, str]]:
    """The name and text of each file. A recipe without a layout gets a plain CSV file per split."""
    layout = recipe.layout
    frame = frame.assign(
        name=frame["name"].fillna(frame["id"]),
        roman=frame["roman"].mask(frame["roman"].fillna("") == "", frame["text"]),
        video_id=frame["video_id"].fillna(frame["source"]),
    )
    if layout.table:
        yield layout.table, _render_table(frame, recipe, layout.table)
    for split, rows in frame.groupby("split"):
        if layout.lists:
            name = {**layout.lists.files}.get(split, f"{split}_list.txt")
            yield name, render_clip_list(rows, recipe, layout.lists)
        if not layout.table:
            name = {**layout.files}.get(split, f"{split}.csv")
            corpora = rows["corpus"].fillna("")
            prefixes = map_distinct(corpora, lambda corpus: file_names.language_prefix(corpus, layout))
            for prefix, part in rows.groupby(prefixes):
                yield f"{prefix}{name}", _render_table(part, recipe, name)


def _render_table(frame: pd.DataFrame, recipe: Recipe, name: str) -> str:
    media = [modality for modality in recipe.modalities if modality != "text"]
    columns = recipe.layout.columns or [
        LayoutColumn(heading=field, field=field)
        for field in (*_PLAIN_FIELDS, *media, *recipe.allowed_answers)
    ]
    text = io.StringIO()
    # CSV's own line ending, under which a carriage return inside a text is quoted.
    writer = csv.writer(text, delimiter="\t" if name.endswith(".tsv") else ",")
    writer.writerow(column.heading for column in columns)
    writer.writerows(zip(*(_cells(frame, column, recipe) for column in columns), strict=True))
    return text.getvalue()


def _cells(frame: pd.DataFrame, column: LayoutColumn, recipe: Recipe) -> list[str]:
    values = frame[column.field]
    if column.field in ("start", "end"):
        return ["" if np.isnan(time) else f"{time:.9f}".rstrip("0").rstrip(".") for time in values.tolist()]
    if column.field in recipe.allowed_answers:
        values = encode_labels(values, column, recipe, frame["language"])
    cells: list[str] = values.astype("str").fillna("").tolist()
    # An id such as -fx0zhyNQK8 is left as the authors' own scripts expect it. It can call no function.
    of_ids = column.field == "video_id"
    return [c if of_ids and re.sub("[-_]", "", c).isalnum() else guard_cell(c.strip()) for c in cells]


def read_layout(
    path: Path,
    recipe: Recipe,
    hints: LabelHints | None = None,
    *,
    split: str | None = None,
    strict: bool = True,
    most_rows: int | None = None,
) -> pd.DataFrame:
    """One file's rows, indexed by line: `LAYOUT_FIELDS`, `item`, `language`, and each task and feature.

    What the file does not say is NA. `attrs["listed"]` is set for a list of clips. Without `strict`, unknown
    labels stand as they are written.
    """
    layout = recipe.layout
    listed = layout.lists is not None and is_clip_list(path)
    if layout.lists and listed:
        frame = read_clip_list(path, recipe, layout.lists)
    else:
        headings = _headings(recipe)
        table = read_table(
            path, headings, _required(recipe), most_rows=most_rows, quoted=is_export(path.parent)
        )
        frame = table_frame(table, tuple(headings))
        try:
            for name in [name for name in recipe.allowed_answers if name in frame]:
                frame[name] = decode_labels(frame[name], name, recipe, hints or LabelHints(), strict=strict)
        except CurateError as error:
            raise CurateError(f"{path}: {error}") from error
    frame = with_all_fields(frame, recipe)
    if (too_long := frame["text"].str.len() > MAX_TEXT_CHARACTERS).any():
        raise CurateError(
            f"{path}, line {too_long.idxmax()}: the text is over {MAX_TEXT_CHARACTERS:,} characters. "
            "Look for an unclosed quotation mark, or split the row."
        )
    if layout.lists and (lacking := frame[["video_id", "start"]].isna().any(axis=1)).any():
        raise CurateError(f"{path}, line {lacking.idxmax()}: the row needs a video id and a start time.")
    frame["split"] = splits_of_rows(path, frame["split"], split)
    if languages := file_names.languages_of_file(path, layout):
        frame["language"], frame["corpus"] = languages[0], frame["corpus"].fillna("-".join(languages))
    for pattern in layout.names:
        _read_names(frame, pattern)
    frame.attrs["listed"] = listed
    return frame


def with_all_fields(frame: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """`frame` with every column that `read_layout` gives, and no other."""
    frame = frame.reindex(columns=[*LAYOUT_FIELDS, "item", "language", *recipe.allowed_answers])
    times = frame[["start", "end"]].astype(float)
    frame = frame.astype("str").replace("", None).assign(start=times["start"], end=times["end"])
    frame["text"] = frame["text"].fillna(frame["roman"]).fillna("")
    return frame


def table_frame(table: Table, names: tuple[str, ...]) -> pd.DataFrame:
    """The columns among `names`, indexed by line, with spilled text joined and times in seconds."""
    cells = {name: table.column(name) for name in names if name in table.names}
    if any(spills := table.overflows()):
        cells["text"] = _joined_text(table, spills)
    frame = pd.DataFrame(cells, index=table.lines, dtype="str")
    for name in {"start", "end"} & set(cells):
        frame[name] = [
            _seconds(cell, table, line) for cell, line in zip(cells[name], table.lines, strict=True)
        ]
    return frame


def _joined_text(table: Table, spills: list[tuple[str, ...]]) -> list[str]:
    """Text spills into the cells right of it, up to the next heading. Any other stray cell is refused."""
    first = table.names.index("text") if "text" in table.names else 0
    last = next((index for index, name in enumerate(table.names) if name and index > first), None)
    # A header that is not padded shows that the separator was the text's own, and was not quoted.
    glue = f"{table.separator} " if table.names[-1] == "text" and table.separator != "\t" else " "
    texts = []
    for line, record, spill in zip(table.lines, table.records, spills, strict=True):
        pieces = [cell for cell in record[first + 1 : last] if cell]
        if len(pieces) < len(spill) or (spill and "text" not in table.names):
            raise CurateError(
                f"{table.path}, line {line}: {spill[-1][:60]!r} stands under no heading. If a text there "
                "holds the separator, put it in double quotes; else give the column a heading."
            )
        texts.append(glue.join(filter(None, (record[first], *pieces))))
    return texts


def splits_of_rows(path: Path, cells: pd.Series, given: str | None) -> pd.Series:
    """The split that is `given`; else the one in the file's name; else those in its `split` column."""
    if given:
        return pd.Series(given, cells.index, dtype="str")
    written = [cell for cell in cells.dropna().unique() if cell]
    # A name such as train_test_split.csv leaves it to the column.
    by_column = written and len(file_names.splits_named(path.stem)) > 1
    if not by_column and (named := file_names.split_of_file(path)):
        if len(listed := sorted(set().union(*map(file_names.splits_named, written)))) > 1:
            raise CurateError(
                f"{path} is named as {named}, but its split column has {' and '.join(listed)}. "
                "To go by the column, rename the file. To go by the name, remove the column."
            )
        return pd.Series(named, cells.index, dtype="str")
    names = {cell: file_names.split_named(cell) for cell in written}
    if unknown := [cell for cell, split in names.items() if not split]:
        raise CurateError(
            f"{path}, line {(cells == unknown[0]).idxmax()}: {unknown[0][:60]!r} is not a split. "
            "Write train, validation or test."
        )
    return cells.map(names).astype("str")


def _seconds(cell: str, table: Table, line: int) -> float:
    try:
        # Where a comma is the decimal sign, spreadsheets separate cells with something else.
        if table.separator == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise ValueError(f"{cell!r} may be thousands or a fraction; write the time without a comma")
        return parse_seconds(cell) if cell and cell.lower() not in ("nan", "na", "n/a", "null") else np.nan
    except ValueError as error:
        raise CurateError(f"{table.path}, line {line}: {error}.") from error


def _headings(recipe: Recipe) -> dict[str, list[str]]:
    """By field, best first: the layout's heading, the common ones, and a one-hot column as a last resort."""
    headings = {}
    for field in (*recipe.allowed_answers, *LAYOUT_FIELDS):
        columns = [column for column in recipe.layout.columns if column.field == field]
        plain = [name for c in columns if not c.one_hot for name in (c.heading, *c.other_headings)]
        one_hot = [name for c in columns if c.one_hot for name in (c.heading, *c.other_headings)]
        common = COMMON_HEADINGS.get(field, LABEL_HEADINGS if recipe.task_names == (field,) else ())
        own = () if field in common else (field,)
        headings[field] = [*plain, *own, *common, *one_hot]
    if recipe.unit == "comment":
        # A comment's own name or id is not kept: either would lead back to its author.
        headings = {field: names for field, names in headings.items() if field not in _NOT_OF_COMMENTS}
        for field, theirs in (("text", "text"), ("speaker", "author"), ("video_id", "video")):
            headings[field] += [theirs, *COMMENT_COLUMNS[theirs]]
    # This one is only compared with the workspace's own ids, and never stored.
    return headings | {"item": ["item", "item_id", "id"]}


def _required(recipe: Recipe) -> list[str | list[str]]:
    tasks = [task.name for task in recipe.tasks if task.asked]
    if recipe.unit == "comment":
        return ["text", *tasks]
    if recipe.layout.lists:
        return ["video_id", "start", *tasks]
    return [["text", "roman", "name", "video_id", "video", "audio"], *tasks]


def _read_names(frame: pd.DataFrame, pattern: NamePattern) -> None:
    in_corpus = map_distinct(frame["corpus"], spelling_key) == spelling_key(pattern.corpus)
    names = frame.loc[in_corpus, "name"].dropna()
    matches = [pattern.pattern.fullmatch(Path(name).stem) for name in names.tolist()]
    for field, template in (("recording", pattern.recording), ("speaker", pattern.speaker)):
        if template:
            found = [match and match.expand(template) for match in matches]
            frame[field] = frame[field].fillna(pd.Series(found, names.index, dtype="str"))
