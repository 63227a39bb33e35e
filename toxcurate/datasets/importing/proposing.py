"""Proposing a recipe for labelled tables, from the columns that the user names and the cells in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import tomlkit

from toxcurate.annotate.statistics.rating_columns import first_column, is_bookkeeping
from toxcurate.annotate.statistics.rating_shapes import TaskVotes, could_be_counts, numbers_in
from toxcurate.annotate.statistics.shape_finding import find_votes
from toxcurate.annotate.studio_exports import is_studio_export, read_export
from toxcurate.curate.media.suffixes import VIDEO_SUFFIXES, is_media_name
from toxcurate.curate.scraping.comments import COMMENT_COLUMNS
from toxcurate.datasets.importing.named_columns import NamedColumns, task_name
from toxcurate.datasets.importing.proposing_tasks import condition_of, propose_classes, votes_behind
from toxcurate.datasets.layouts.headings import COMMON_HEADINGS, LABEL_HEADINGS
from toxcurate.datasets.layouts.label_cells import LabelHints, check_hints
from toxcurate.datasets.layouts.published_ids import ID_HEADINGS
from toxcurate.datasets.layouts.tables import read_cells, read_layout
from toxcurate.datasets.layouts.vote_cells import votes_column
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import VoteColumns
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import parse_recipe
from toxcurate.workspace.spreadsheets import MissingColumns, Table, heading_key, read_table

Document = dict[str, Any]  # a recipe, as TOML holds it

_ROWS_TO_TELL = 5000
_CONTENT = ("text", "name", "video", "audio", "video_id", "url")
_GUIDELINES = "These labels were imported. To label more items, describe each class here first.\n"


def propose_recipe(
    name: str, files: Sequence[Path], named: NamedColumns, hints: LabelHints, *, has_media: bool
) -> str:
    """The text of a recipe under which all of the files can be read."""
    name = re.sub("[^A-Za-z0-9]+", "-", name).strip("-")[:60] or "dataset"
    if is_studio_export(files[0]):
        return _written(_for_annotations(name, files, named, hints))[0]
    for file in files:
        named.check(file, with_labels=not hints.label_files)
    samples = [_sample(file, named) for file in files]
    labels, votes = _task_columns(samples, named, has_label_files=bool(hints.label_files))
    tasks = list(dict.fromkeys([*labels, *votes]))
    fields = {
        f: h
        for f, h in zip(samples[0].names, samples[0].headings, strict=True)
        if f in (*_CONTENT, "start", "end")
    }
    unit = _unit(samples[0], has_media)
    if unit["unit"] == "comment":
        fields = {"text": fields["text"]}
    fields = {"published_id": first_column(samples[0], ID_HEADINGS) or "id"} | fields | {**named.fields}
    # `export --format paper` writes a class for each task, so one that has only votes needs a heading too.
    fields |= {task: labels.get(task, f"{task}_class") for task in tasks}
    layout: Document = {
        "columns": [{"heading": heading, "field": field} for field, heading in fields.items()]
    }
    if votes:
        layout["votes"] = {task: columns.model_dump(exclude_defaults=True) for task, columns in votes.items()}
    if hints.label_map:
        layout["label_map"] = {**hints.label_map}
    blank = [{"name": task, "question": labels.get(task, task), "classes": ["?", "??"]} for task in tasks]
    document = {"name": name, **unit, "guidelines": _GUIDELINES, "tasks": blank, "layout": layout}

    draft, exploring = _written(document)[1], replace(hints, classes_are_known=False)
    cells = pd.concat([read_cells(file, draft, exploring) for file in files], ignore_index=True)
    cells = cells.reindex(columns=[*tasks, *map(votes_column, tasks)])
    for task in document["tasks"]:
        task["classes"] = propose_classes(task["name"], cells, hints, samples[0])
    recipe = _written(document)[1]
    check_hints(recipe, hints)
    tables = [read_layout(file, recipe, hints, split="train") for file in files]
    for place, task in enumerate(document["tasks"]):
        if condition := condition_of([rows[tasks[: place + 1]] for rows in tables], recipe):
            task["only_if"] = condition
    return _written(document)[0]


def summary(recipe: Recipe) -> str:
    parts = [f"its items are {'texts' if recipe.unit == 'comment' else 'clips'}"]
    for task in recipe.tasks:
        condition = "".join(f", only if {name} is {' or '.join(of)}" for name, of in task.only_if.items())
        votes = recipe.layout.votes.get(task.name)
        voted = f", with votes from {', '.join(votes.headings)}" if votes else ""
        parts.append(f"{task.name} is {' or '.join(task.class_names)}{condition}{voted}")
    return f"{'; '.join(parts)}."


def _written(document: Document) -> tuple[str, Recipe]:
    text = tomlkit.dumps(document)
    return text, parse_recipe(text, "What fits these columns")


def _sample(file: Path, named: NamedColumns) -> Table:
    """The first rows, with the fields under their names and every other column under its heading."""
    labels = [*(heading for _, heading in named.labels), *(h for _, c in named.votes for h in c.headings)]
    fields = {field: [*names] for field, names in COMMON_HEADINGS.items() if field not in ("name", *labels)}
    fields["text"] = [*fields.get("text", ()), *COMMENT_COLUMNS["text"], "post"]
    fields["name"] = ["file_name", "file", "path", "video_file_name", "audio_file", "clip", "name"]
    fields |= {field: [heading, field] for field, heading in named.fields.items() if field != "published_id"}
    try:
        wanted = {**dict.fromkeys(labels, ()), **fields}
        return read_table(file, wanted, [_CONTENT], most_rows=_ROWS_TO_TELL)
    except MissingColumns as error:
        raise CurateError(
            f"{error} Name the texts' column with --text, and a file of labels with --labels-from."
        ) from error


def _task_columns(
    samples: list[Table], named: NamedColumns, *, has_label_files: bool
) -> tuple[dict[str, str], dict[str, VoteColumns]]:
    """By task, its label's heading and its votes. Only a column that is named, or called label, is a task."""
    table = max(samples, key=lambda sample: len(sample.columns))
    others = [name for name in table.columns if name not in COMMON_HEADINGS]
    found = find_votes(table, others)
    if not (named.labels or named.votes):
        voted = {column for shape in found for column in shape.columns}
        headings = (*LABEL_HEADINGS, "majority", "majority_voting", "majority_vote", "gold")
        plain = (c for heading in headings if (c := first_column(table, [heading])) and c not in voted)
        lone = found[0].columns if len(found) == 1 else []
        if heading := next(plain, None) or (
            lone[0] if len(lone) == 1 else "label" if has_label_files else None
        ):
            named = replace(named, labels=[(None, heading)])
        elif lone:
            named = replace(named, votes=[(found[0].task, _columns_of(table, found[0]))])
        else:
            likely = [name for name in others if not is_bookkeeping(name, table.column(name))]
            raise CurateError(
                f"Name the labels' column with --label. "
                f"{table.path} has: {', '.join(likely or table.columns)}."
            )
    labels, votes = named.tasks()
    for task, heading in list(labels.items()):
        if task not in votes and (column := first_column(table, [heading])):
            if shape := next((shape for shape in found if shape.columns == [column]), None):
                del labels[task]
            else:
                shape = votes_behind(
                    table.column(column), [s for s in found if not set(s.columns) & {*labels.values()}]
                )
            if shape:
                votes[task] = _columns_of(table, shape)
    return labels, votes


def _columns_of(table: Table, found: TaskVotes) -> VoteColumns:
    numbers = [numbers_in(table, column) for column in found.columns]
    if any(rater for row in found.votes for rater, _ in row) or any(column is None for column in numbers):
        return VoteColumns(raters=tuple(found.columns))
    are_counts = all(column is not None and could_be_counts(column) for column in numbers)
    return VoteColumns(**{"counts" if are_counts else "shares": tuple(found.columns)})


def _unit(table: Table, has_media: bool) -> Document:
    """Rows are clips if they name files or stretches of a recording, or have no text."""
    names = (
        cell for field in ("name", "video", "audio") if field in table.names for cell in table.column(field)
    )
    suffixes = {path.suffix.lower() for path in map(PurePath, names) if is_media_name(path)}
    has_times = {"start", "end"} <= set(table.names) and {*_CONTENT[1:], "recording"} & set(table.names)
    text = heading_key(table.headings[table.names.index("text")]) if "text" in table.names else None
    is_speech = text in ("transcript", "utterance") and {"video_id", "url"} & set(table.names)
    return _unit_settings(bool(has_media or suffixes or has_times or is_speech or not text), suffixes)


def _unit_settings(are_clips: bool, suffixes: set[str]) -> Document:
    if not are_clips:
        return {"unit": "comment", "modalities": ["text"]}
    has_picture = not suffixes or not suffixes.isdisjoint(VIDEO_SUFFIXES)
    return {"unit": "utterance", "modalities": [*["video"] * has_picture, "audio", "text"]}


def _for_annotations(name: str, files: Sequence[Path], named: NamedColumns, hints: LabelHints) -> Document:
    """For Label Studio's exports: a task for each control with a single choice, or for those named."""
    exported = [task for file in files for task in read_export(file)]
    given = [annotation.choices for task in exported for annotation in task.annotations]
    choices = pd.DataFrame(
        [{name: " and ".join(of) for name, of in chosen.items()} for chosen in given], dtype="str"
    )
    multiple = {name for chosen in given for name, of in chosen.items() if len(of) > 1}
    labels: Mapping[str, str] = named.tasks()[0] or {
        task_name(control, number): control
        for number, control in enumerate(choices, 1)
        if control not in multiple
        and choices[control].nunique() > 1
        and not is_bookkeeping(control, choices[control].dropna().tolist())
    }
    cells = choices.rename(columns={control: task for task, control in labels.items()})
    cells = cells.reindex(columns=[*labels, *map(votes_column, labels)])
    table = Table(files[0], list(choices), list(choices), [], [])
    fields = [task.fields() for task in exported]
    media = {PurePath(f[kind]).suffix.lower() for f in fields for kind in ("video", "audio") if kind in f}
    columns = {"text": "text", **labels}
    return {
        "name": name,
        **_unit_settings(bool(media), media),
        "guidelines": _GUIDELINES,
        "tasks": [
            {"name": t, "question": h, "classes": propose_classes(t, cells, hints, table)}
            for t, h in labels.items()
        ],
        "layout": {"columns": [{"heading": heading, "field": field} for field, heading in columns.items()]},
    }
