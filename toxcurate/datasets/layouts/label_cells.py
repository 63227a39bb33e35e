"""Turning the cells of a label column into classes. What is not known is reported, never guessed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from toxcurate.annotate.statistics.rating_cells import class_names
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import LayoutColumn
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import FEATURE_SPELLINGS, look_up, spelling_key
from toxcurate.wording import counted

SKIP = "(skip)"  # in place of a class: the row is not wanted
_MOST_LISTED = 8
_ONE_HOT = re.compile(r"[\[(]\s*[01](?:[.,]0*)?(?:[\s,;]+[01](?:\.0*)?)+\s*[\])]")


@dataclass(frozen=True)
class LabelHints:
    """What a user can tell us about a file's labels."""

    label_map: Mapping[str, str] = field(default_factory=dict)  # "label" or "task:label" -> class or "skip"
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # task -> classes of its one-hot lists
    label_files: Sequence[tuple[str | None, Path]] = ()  # each with its task, if the user has named it
    classes_are_known: bool = True  # not while a recipe is being proposed


def spellings_of(name: str, recipe: Recipe, hints: LabelHints) -> dict[str, str]:
    """A task's or feature's classes, by the `spelling_key` of each way that a file may write them."""
    known = recipe.task(name).spellings() if name in recipe.task_names else dict(FEATURE_SPELLINGS)
    for column in recipe.layout.columns:
        if column.field == name:
            for spellings in (column.spellings, *column.language_spellings.values()):
                known |= {spelling_key(spelling): label for label, spelling in spellings.items()}
    mapped = {}
    for source, target in {**recipe.layout.label_map, **hints.label_map}.items():
        task, spelling = _task_and_spelling(source, recipe)
        label = known.get(spelling_key(target), SKIP if spelling_key(target) == "skip" else None)
        if label and (task == name or (task is None and name in recipe.task_names)):
            mapped[spelling_key(spelling)] = label
    return known | mapped


def check_hints(recipe: Recipe, hints: LabelHints) -> None:
    for source, target in {**recipe.layout.label_map, **hints.label_map}.items():
        task, _ = _task_and_spelling(source, recipe)
        tasks = [task] if task else recipe.task_names
        classes = [label for name in tasks for label in recipe.allowed_answers[name]]
        known = {key for name in tasks for key in spellings_of(name, recipe, LabelHints())}
        if spelling_key(target) not in {*known, "skip"}:
            raise CurateError(f"Cannot map {source!r} to {target!r}. Use one of: {', '.join(classes)}, skip.")
    for task, order in hints.orders.items():
        if task not in recipe.task_names:
            raise CurateError(f"{task!r} is not a task; the tasks are {', '.join(recipe.task_names)}.")
        classes = list(recipe.task(task).class_names)
        if sorted(order) != sorted(classes):
            raise CurateError(f"The order of {task} must name each class once: {','.join(classes)}.")


def _task_and_spelling(source: str, recipe: Recipe) -> tuple[str | None, str]:
    task, _, spelling = source.partition(":")
    return (task, spelling) if spelling and task in recipe.allowed_answers else (None, source)


def decode_labels(
    cells: pd.Series, name: str, recipe: Recipe, hints: LabelHints, *, strict: bool = True
) -> pd.Series:
    """A class per cell, or NA for a missing one. `cells` is indexed by line.

    Without `strict`, a cell that cannot be read stands as it is.
    """
    counts = cells[cells != ""].value_counts()
    spellings = spellings_of(name, recipe, hints)
    classes = {cell: label for cell in counts.index if (label := look_up(cell, spellings))}
    places = {cell: _hot_place(cell, len(recipe.allowed_answers[name])) for cell in counts.index}
    if lists := {cell: place for cell, place in places.items() if place is not None and cell not in classes}:
        per_place = counts.groupby(lists).sum().to_dict()
        if order := hints.orders.get(name) or _order_by_counts(name, recipe, per_place):
            classes |= {cell: order[place] for cell, place in lists.items()}
        elif strict:
            found = ", ".join(
                f"place {place + 1} has {counted(rows, 'row')}" for place, rows in per_place.items()
            )
            raise CurateError(
                f"{name} has one-hot lists, and it is unclear which place is which class ({found}). "
                f"Name them in order, as in --order {name}={','.join(recipe.allowed_answers[name])}."
            )
    # NULL and its like say that there is no label, unless they spell a class.
    ratings = class_names(counts.index)
    unknown = [cell for cell in counts.index if cell not in classes and cell in ratings]
    if unknown and strict:
        listed = [
            f"{cell[:60]!r} ({counted(counts[cell], 'row')}, first on line {(cells == cell).idxmax()})"
            for cell in unknown[:_MOST_LISTED]
        ]
        raise unknown_labels(name, recipe, listed, len(unknown))
    return cells.map(classes | {cell: cell for cell in unknown}).astype("str")


def unknown_labels(name: str, recipe: Recipe, listed: Sequence[str], count: int) -> CurateError:
    more = f" and {count - len(listed):,} more" if count > len(listed) else ""
    return CurateError(
        f"Unknown labels for {name}: {', '.join(listed)}{more}. The classes are "
        f"{', '.join(recipe.allowed_answers[name])}. Say what each means with --map 'LABEL=CLASS', "
        "or leave its rows out with --map 'LABEL=skip'."
    )


def encode_labels(labels: pd.Series, column: LayoutColumn, recipe: Recipe, languages: pd.Series) -> pd.Series:
    """The cells that `decode_labels` reads back."""
    classes = recipe.allowed_answers[column.field]
    if column.one_hot:
        return labels.map({label: str([int(other == label) for other in classes]) for label in classes})
    cells = labels.replace(column.spellings) if column.spellings else labels
    for language, spellings in column.language_spellings.items():
        cells = cells.mask((languages == language) & labels.isin(spellings), labels.map(spellings))
    return cells


def _hot_place(cell: str, class_count: int) -> int | None:
    if not _ONE_HOT.fullmatch(cell):
        return None
    digits = re.findall(r"(?<![.\d])[01]", cell)
    return digits.index("1") if len(digits) == class_count and digits.count("1") == 1 else None


def _order_by_counts(name: str, recipe: Recipe, per_place: Mapping[int, int]) -> list[str] | None:
    """The order in which each place's count is within 1% of one class's published count, and no other's."""
    published = next((c.published_counts for c in recipe.layout.columns if c.field == name and c.one_hot), {})
    fits = [
        [label for label, rows in published.items() if abs(per_place.get(place, 0) - rows) <= rows / 100]
        for place in range(len(recipe.allowed_answers[name]))
    ]
    order = [labels[0] for labels in fits if len(labels) == 1]
    return order if len(set(order)) == len(fits) else None
