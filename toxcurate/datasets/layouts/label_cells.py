"""Turning the cells of a label column into classes. What is not known is reported, never guessed."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from toxcurate.annotate.questions.choice import majority
from toxcurate.datasets.layouts.options import answers_in, meanings_in
from toxcurate.errors import CurateError
from toxcurate.options import ImportOptions
from toxcurate.schemas.layout_settings import LayoutColumn
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import FEATURE_SPELLINGS, look_up, spelling_key
from toxcurate.tables.cells import is_missing
from toxcurate.tables.classes import class_key, refuse_several_labels, task_and_value
from toxcurate.wording import counted

_MOST_LISTED = 8
_ONE_HOT = re.compile(r"[\[(]\s*[01](?:[.,]0*)?(?:[\s,;]+[01](?:\.0*)?)+\s*[\])]")


def check_options(recipe: Recipe, options: ImportOptions) -> None:
    """Refuses what names a task or a class that the recipe lacks."""
    answers_in(recipe, options)
    for source, target in meanings_in(recipe, options).renames.items():
        task, _ = task_and_value(source, recipe.allowed_answers)
        tasks = [task] if task else recipe.task_names
        if not any(_class_of(target, _spellings(name, recipe)) for name in tasks):
            classes = ", ".join(label for name in tasks for label in recipe.allowed_answers[name])
            raise CurateError(
                f"Cannot map {source!r} to {target!r}, since the classes are {classes}. A value that is no "
                "answer belongs in --missing, or in the layout's `missing`."
            )
    for entry in options.ties:
        task, value = task_and_value(entry, recipe.task_names)
        if not any(
            _class_of(value, _spellings(name, recipe)) for name in ([task] if task else recipe.task_names)
        ):
            raise CurateError(f"--ties names {value!r}, which is no class. Check its spelling.")
    for task, order in (options.orders or {}).items():
        if task not in recipe.task_names:
            raise CurateError(f"{task!r} is not a task; the tasks are {', '.join(recipe.task_names)}.")
        classes = ",".join(recipe.task(task).class_names)
        if sorted(order) != sorted(recipe.task(task).class_names):
            raise CurateError(f"The order of {task} must name each class once: {classes}.")


def known_classes(
    cells: Iterable[str], name: str, recipe: Recipe, options: ImportOptions
) -> dict[str, str | None]:
    """The class of each cell of a task or feature, or None if it is missing. Unknown cells are left out."""
    spellings = _spellings(name, recipe)
    meanings = meanings_in(recipe, options).of_task(name, recipe.allowed_answers)
    found: dict[str, str | None] = {}
    for cell in cells:
        meant = meanings.get(class_key(cell), cell)
        if meant and (label := _class_of(meant, spellings) or _class_of(cell, spellings)):
            found[cell] = label
        elif not meant or is_missing(cell):  # NULL and its like are missing, unless they spell a class
            found[cell] = None
    return found


def named_missing(cells: Iterable[str], task: str, recipe: Recipe, options: ImportOptions) -> list[str]:
    """The cells that the user or the layout says are no answer."""
    meanings = meanings_in(recipe, options).of_task(task, recipe.allowed_answers)
    return [cell for cell in cells if meanings.get(class_key(cell), cell) is None]


def decode_labels(
    cells: pd.Series, name: str, recipe: Recipe, options: ImportOptions, *, strict: bool = True
) -> pd.Series:
    """A class per cell, or NA for a missing one. `cells` is indexed by line.

    Without `strict`, a cell that cannot be read stands as it is.
    """
    counts = cells.value_counts()
    classes = known_classes(counts.index, name, recipe, options)
    places = {cell: _hot_place(cell, len(recipe.allowed_answers[name])) for cell in counts.index}
    if lists := {cell: place for cell, place in places.items() if place is not None and cell not in classes}:
        per_place = counts.groupby(lists).sum().to_dict()
        if order := (options.orders or {}).get(name) or _order_by_counts(name, recipe, per_place):
            classes |= {cell: order[place] for cell, place in lists.items()}
        elif strict:
            found = ", ".join(
                f"place {place + 1} has {counted(rows, 'row')}" for place, rows in per_place.items()
            )
            raise CurateError(
                f"{name} has one-hot lists, and it is unclear which place is which class ({found}). "
                f"Name them in order, as in --order {name}={','.join(recipe.allowed_answers[name])}."
            )
    unknown = [cell for cell in counts.index if cell not in classes]
    if unknown and strict:
        refuse_several_labels(name, unknown[:_MOST_LISTED])
        listed = [
            f"{cell[:60]!r} ({counted(counts[cell], 'row')}, first on line {(cells == cell).idxmax()})"
            for cell in unknown[:_MOST_LISTED]
        ]
        raise unknown_labels(name, recipe, listed, len(unknown))
    return cells.map(classes | {cell: cell for cell in unknown}).astype("str")


def decode_votes(votes: pd.DataFrame, task: str, recipe: Recipe, options: ImportOptions) -> pd.DataFrame:
    """For each line, the `label` that has more than half of one task's votes, and their `tally`.

    That is JSON, with each class's count, or its share as a float.
    """
    classes = decode_labels(votes["value"].set_axis(votes["item"]), task, recipe, options)
    weight = "count" if votes["count"].any() else "share"
    tallies = votes.assign(value=classes.array).groupby(["item", "value"])[weight].sum().unstack(fill_value=0)
    tallies = tallies[[name for name in recipe.allowed_answers[task] if name in tallies]]
    if tallies.empty:
        return pd.DataFrame(columns=["label", "tally"], dtype="str")
    ties = (task_and_value(entry, recipe.task_names) for entry in options.ties)
    winners = [_class_of(name, _spellings(task, recipe)) for its, name in ties if its in (None, task)]
    decoded = []
    for row in tallies.drop_duplicates().to_dict("records"):
        tally = {name: number for name, number in row.items() if number}
        tied = (name for name in winners if name and 2 * tally.get(name, 0) == sum(tally.values()))
        decoded.append((majority(tally) or next(tied, None), json.dumps(tally)))
    kinds = tallies.groupby(list(tallies), sort=False).ngroup()
    return pd.DataFrame(decoded, columns=["label", "tally"], dtype="str").take(kinds).set_axis(tallies.index)


def unknown_labels(name: str, recipe: Recipe, listed: Sequence[str], count: int) -> CurateError:
    more = f" and {count - len(listed):,} more" if count > len(listed) else ""
    return CurateError(
        f"Unknown labels for {name}: {', '.join(listed)}{more}. The classes are "
        f"{', '.join(recipe.allowed_answers[name])}. Say what each means with --map 'LABEL=CLASS', "
        "or that it is no answer with --missing LABEL."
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


def _spellings(name: str, recipe: Recipe) -> dict[str, str]:
    """A task's or feature's classes, by the `spelling_key` of each of their spellings in the recipe."""
    known = recipe.task(name).spellings() if name in recipe.task_names else dict(FEATURE_SPELLINGS)
    for column in recipe.layout.columns:
        if column.field == name:
            for spellings in (column.spellings, *column.language_spellings.values()):
                known |= {spelling_key(spelling): label for label, spelling in spellings.items()}
    return known


def _class_of(cell: str, spellings: Mapping[str, str]) -> str | None:
    return look_up(cell, spellings) or look_up(class_key(cell), spellings)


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
