"""What the options of an import mean for a recipe's tasks."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS
from toxcurate.schemas.recipe import RESERVED_NAMES, Recipe
from toxcurate.tables.classes import Meanings
from toxcurate.tables.headings import heading_key, heading_words
from toxcurate.tables.votes import AnswerColumns, answer_columns

_LONGEST_NAME = 34  # leaves room for a prefix within a task's 40 characters


def named_answers(options: ImportOptions) -> list[AnswerColumns]:
    """The columns of labels, votes, counts and shares that the user has named."""
    labels = [*options.labels, *filter(None, [(options.columns or {}).get("label")])]
    return [
        *answer_columns("label", labels),
        *answer_columns("votes", options.votes),
        *answer_columns("counts", options.counts),
        *answer_columns("shares", options.shares),
    ]


def answers_in(recipe: Recipe, options: ImportOptions) -> list[AnswerColumns]:
    """The `named_answers`, each under the name of the recipe's task that it is for."""
    answers = [replace(each, task=_task_for(recipe, each)) for each in named_answers(options)]
    for one, other in combinations(answers, 2):
        if (one.task, one.shape == "label") == (other.task, other.shape == "label"):
            raise CurateError(
                f"{one.headings[0]!r} and {other.headings[0]!r} would both be the task {one.task}. "
                "Name each one's, as in TASK=COLUMN."
            )
    return answers


def label_files(options: ImportOptions) -> list[tuple[str | None, Path]]:
    """The files of `--labels-from`, each with its task if the user has named it."""
    files: list[tuple[str | None, Path]] = []
    for entry in map(str, one_or_many(options.labels_from)):
        task, _, name = entry.partition("=")
        if name and not Path(entry).exists():
            files.append((task_name(task), Path(name)))
        else:
            files.append((None, Path(entry)))
    return files


def meanings_in(recipe: Recipe, options: ImportOptions) -> Meanings:
    """The values that are renamed or are no answer. Where the user and the recipe differ, the user wins."""
    renames = {**recipe.layout.label_map, **(options.label_map or {})}
    missing = [value for value in recipe.layout.missing or () if value not in (options.label_map or ())]
    return Meanings(renames, [*missing, *options.missing])


def task_name(heading: str, number: int = 1) -> str:
    """`isHate` is is_hate. A heading in another script gives way to the task's `number`."""
    name = heading if re.fullmatch("[a-z][a-z0-9_]*", heading) else "_".join(heading_words(heading))
    name = re.sub("[^a-z0-9]+", "_", name).strip("_")[:_LONGEST_NAME] or str(number)
    return f"label_{name}" if name in RESERVED_NAMES or name in LAYOUT_FIELDS or name[0].isdigit() else name


def _task_for(recipe: Recipe, columns: AnswerColumns) -> str:
    """The task that was named, or that the layout has this heading for; or else the recipe's only one."""
    layout = recipe.layout
    known = {heading_key(heading): task for task, votes in layout.votes.items() for heading in votes.headings}
    known |= {heading_key(c.heading): c.field for c in layout.columns if c.field in recipe.allowed_answers}
    name = task_name(columns.task)
    if not columns.is_task_named:
        name = known.get(heading_key(columns.headings[0]), name)
    if name in recipe.allowed_answers:
        return name
    if not columns.is_task_named and len(recipe.tasks) == 1:
        return recipe.task_names[0]
    raise CurateError(
        f"This workspace has no task {columns.task!r}, only {', '.join(recipe.task_names)}. Write "
        f"TASK={','.join(columns.headings)}, add the task to curate.toml, or name a new folder with "
        "`curate -w DIR import ...`."
    )
