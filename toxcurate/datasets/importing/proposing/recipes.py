"""The recipe that fits some tables, or some exports of Label Studio's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import tomlkit

from toxcurate.annotate.statistics.rating_columns import first_column, is_bookkeeping
from toxcurate.annotate.studio_exports import is_studio_export, read_export
from toxcurate.curate.media.suffixes import VIDEO_SUFFIXES
from toxcurate.datasets.importing.named_columns import NamedColumns, task_name
from toxcurate.datasets.importing.proposing.columns import (
    CONTENT,
    holds_clips,
    media_suffixes,
    read_sample,
    task_columns,
)
from toxcurate.datasets.importing.proposing.tasks import condition_of, propose_classes
from toxcurate.datasets.layouts.label_cells import LabelHints, check_hints
from toxcurate.datasets.layouts.published_ids import ID_HEADINGS
from toxcurate.datasets.layouts.tables import read_cells, read_layout
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import parse_recipe

Document = dict[str, Any]  # a recipe, as TOML holds it

_GUIDELINES = "These labels were imported. To label more items, describe each class here first.\n"
_UNKNOWN_CLASSES = ["?", "??"]  # with which a draft can read the files' cells


def propose_recipe(
    name: str, files: Sequence[Path], named: NamedColumns, hints: LabelHints, *, has_media: bool
) -> str:
    """The text of a recipe under which all of the files can be read."""
    name = re.sub("[^A-Za-z0-9]+", "-", name).strip("-")[:60] or "dataset"
    if is_studio_export(files[0]):
        return _written(_for_annotations(name, files, named, hints))[0]
    document, headings = _draft(name, files, named, hints, has_media)
    draft, exploring = _written(document)[1], replace(hints, classes_are_known=False)
    cells = pd.concat([read_cells(file, draft, exploring) for file in files], ignore_index=True)
    for task in document["tasks"]:
        task["classes"] = propose_classes(task["name"], cells, hints, headings)
    recipe = _written(document)[1]
    check_hints(recipe, hints)
    tables = [read_layout(file, recipe, hints, split="train") for file in files]
    for count, task in enumerate(document["tasks"], 1):
        if condition := condition_of([rows[list(recipe.task_names[:count])] for rows in tables], recipe):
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


def _draft(
    name: str, files: Sequence[Path], named: NamedColumns, hints: LabelHints, has_media: bool
) -> tuple[Document, list[str]]:
    """A recipe that lacks only its classes and conditions, and the first table's headings."""
    for file in files:
        named.check(file, with_labels=not hints.label_files)
    samples = [read_sample(file, named) for file in files]
    labels, votes = task_columns(samples, named, has_label_files=bool(hints.label_files))
    first = samples[0]
    are_clips = has_media or holds_clips(first)
    content = (*CONTENT, "start", "end") if are_clips else ("text",)
    fields = {"published_id": first_column(first, ID_HEADINGS) or "id"}
    fields |= {field: h for field, h in zip(first.names, first.headings, strict=True) if field in content}
    # `export --format paper` writes a class for each task, so one that has only votes needs a heading too.
    tasks = {task: labels.get(task, f"{task}_class") for task in (*labels, *votes)}
    document = _document(name, media_suffixes(first) if are_clips else None, fields | {**named.fields}, tasks)
    if votes:
        document["layout"]["votes"] = {
            task: of.model_dump(exclude_defaults=True) for task, of in votes.items()
        }
    if hints.label_map:
        document["layout"]["label_map"] = {**hints.label_map}
    return document, first.headings


def _for_annotations(name: str, files: Sequence[Path], named: NamedColumns, hints: LabelHints) -> Document:
    """A task for each control that is named, or else for each with a single choice."""
    exported = [task for file in files for task in read_export(file, named.fields.get("text"))]
    given = [annotation.choices for task in exported for annotation in task.annotations]
    choices = pd.DataFrame(
        [{control: of[0] for control, of in chosen.items()} for chosen in given], dtype="str"
    )
    multiple = {control for chosen in given for control, of in chosen.items() if len(of) > 1}
    single = [control for control in choices if control not in multiple and choices[control].nunique() > 1]
    tasks = named.tasks()[0] or {
        task_name(control, number): control
        for number, control in enumerate(single, 1)
        if not is_bookkeeping(control, choices[control].dropna().tolist())
    }
    files_named = [
        name for task in exported for kind, name in task.fields().items() if kind in ("video", "audio")
    ]
    document = _document(
        name, {PurePath(file).suffix.lower() for file in files_named} or None, {"text": "text"}, tasks
    )
    cells = choices.rename(columns={control: task for task, control in tasks.items()})
    for task in document["tasks"]:
        task["classes"] = propose_classes(task["name"], cells, hints, list(choices))
    return document


def _document(
    name: str, suffixes: set[str] | None, fields: dict[str, str], tasks: dict[str, str]
) -> Document:
    """`suffixes` are those of the clips' files, or None for texts. `fields` and `tasks` give headings."""
    media = (
        []
        if suffixes is None
        else ["audio"]
        if suffixes and suffixes.isdisjoint(VIDEO_SUFFIXES)
        else ["video", "audio"]
    )
    return {
        "name": name,
        "unit": "utterance" if media else "comment",
        "modalities": [*media, "text"],
        "guidelines": _GUIDELINES,
        "tasks": [{"name": task, "question": task, "classes": _UNKNOWN_CLASSES} for task in tasks],
        "layout": {
            "columns": [{"heading": heading, "field": field} for field, heading in (fields | tasks).items()]
        },
    }
