"""A paper's own files, written from their description in the recipe's `[layout]`."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from toxcurate.datasets.layouts import file_names
from toxcurate.datasets.layouts.clip_lists import render_clip_list
from toxcurate.datasets.layouts.label_cells import encode_labels
from toxcurate.schemas.layout_settings import LayoutColumn
from toxcurate.schemas.recipe import Recipe
from toxcurate.tables import guard_cell
from toxcurate.workspace.queries.frames import map_distinct

_PLAIN_FIELDS = ("name", "corpus", "recording", "speaker", "start", "end", "text")


def render_layout(frame: pd.DataFrame, recipe: Recipe) -> Iterator[tuple[str, str]]:
    """The name and text of each file. A recipe without a layout gets a plain CSV file per split."""
    layout = recipe.layout
    frame = frame.assign(
        name=frame["name"].fillna(frame["id"]),
        roman=frame["roman"].mask(frame["roman"].fillna("") == "", frame["text"]),
        published_id=frame["published_id"].fillna(frame["id"]),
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
