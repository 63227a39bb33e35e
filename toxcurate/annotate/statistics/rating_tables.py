"""From the votes in files to ratings: one spelling for each class and annotator, and the classes in order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from toxcurate.annotate.statistics.rating_cells import MAX_CLASSES, as_number, class_key, class_names
from toxcurate.annotate.statistics.rating_files import RatingColumns, read_votes
from toxcurate.annotate.statistics.rating_shapes import TaskVotes
from toxcurate.annotate.statistics.ratings import Numbering, Ratings, class_indices
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.tables import heading_key

Files = str | Path | Iterable[str | Path]
_Part = tuple[list[int], TaskVotes]  # a task's votes in one file, after the number of each row's item


def read_ratings(
    files: Files,
    tasks: Sequence[str] = (),
    ordinal: Mapping[str, Sequence[str]] | None = None,
    **columns: Unpack[RatingColumns],
) -> list[Ratings]:
    """Ratings for each of `tasks`, or for each task that the files have. All list the same items.

    `ordinal` gives, per ordinal task, its classes in rising order; numbers need no order.
    """
    if unknown := columns.keys() - RatingColumns.__annotations__.keys():
        raise TypeError(f"There is no argument {min(unknown)!r}.")
    paths, wanted = list(dict.fromkeys(map(Path, one_or_many(files)))), list(one_or_many(tasks))
    items = Numbering()
    found: dict[str, list[_Part]] = defaultdict(list)
    for file in read_votes(paths, [*wanted, *(ordinal or ())], columns):
        numbers = [items[item] for item in file.items]
        for task in file.tasks:
            found[heading_key(task.task)].append((numbers, task))
    where = ", ".join(map(str, paths))
    if not found:
        raise CurateError(f"{where} has no task. Add a column of classes, or name one with --task.")
    for name in (*wanted, *(ordinal or ())):
        if heading_key(name) not in found:
            listed = ", ".join(parts[0][1].task for parts in found.values())
            raise CurateError(f"{where} has no task {name!r}. Its tasks are: {listed}.")
    orders = {heading_key(name): order for name, order in (ordinal or {}).items()}
    chosen = dict.fromkeys(map(heading_key, wanted)) or found
    return [_ratings(list(items), found[key], orders.get(key)) for key in chosen]


def _ratings(items: list[str], parts: list[_Part], order: Sequence[str] | None) -> Ratings:
    task = parts[0][1].task
    votes = [
        (item, annotator, cell)
        for numbers, part in parts
        for item, row in zip(numbers, part.votes, strict=True)
        for annotator, cell in row
    ]
    shares = [
        (item, cell, share)
        for numbers, part in parts
        for item, row in zip(numbers, part.shares or (), strict=False)
        for cell, share in row.items()
    ]
    if votes and shares:
        raise CurateError(f"Some files give {task} as votes, and some only as shares. Name them apart.")
    names = class_names([cell for _, _, cell in votes] or [cell for _, cell, _ in shares])
    classes = _in_order(task, sorted(set(names.values())), order)
    index = class_indices(classes)
    votes = [vote for vote in votes if vote[2] in names]
    anonymous = any(part.is_anonymous for _, part in parts)
    people, spellings, seen = Numbering(), dict[str, str](), Counter[int]()
    annotators = []
    for item, annotator, _ in votes:
        seen[item] += 1
        # Where nobody is named, an item's second vote is by its second rater.
        name = str(seen[item]) if anonymous else str(annotator)
        annotators.append(people[spellings.setdefault(name.casefold(), name)])
    # An entry without a class for each item keeps them all, in their order.
    unrated = [-1] * len(items)
    ratings = Ratings.from_indices(
        task,
        classes,
        (items, np.array([*range(len(items)), *(item for item, _, _ in votes)], dtype=np.int64)),
        (list(people), np.array(unrated + annotators, dtype=np.int64)),
        np.array(unrated + [index[names[cell]] for _, _, cell in votes], dtype=np.int64),
    )
    if shares:
        given = np.zeros((len(items), len(classes)))
        for item, cell, share in shares:
            given[item, index[names[cell]]] = share
        ratings = replace(ratings, given_shares=given)
    return replace(ratings, ordinal=order is not None, anonymous=anonymous)


def _in_order(task: str, classes: list[str], order: Sequence[str] | None) -> list[str]:
    if len(classes) > MAX_CLASSES:
        raise CurateError(
            f"{task!r} has {len(classes):,} different values, and a task has at most {MAX_CLASSES} classes. "
            "Name the columns that are tasks with --task."
        )
    if order:
        ranks = {class_key(name): rank for rank, name in enumerate(order)}
        if unknown := [name for name in classes if class_key(name) not in ranks]:
            raise CurateError(f"The order given for {task} lacks the class {unknown[0]!r}. Add it.")
        return sorted(classes, key=lambda name: ranks[class_key(name)])
    if None not in map(as_number, classes):
        return sorted(classes, key=lambda name: as_number(name) or 0)
    if order is not None:
        raise CurateError(
            f"The classes of {task} are not numbers, so give their order, lowest first: "
            f"--ordinal {task}={','.join(classes)}"
        )
    return classes
