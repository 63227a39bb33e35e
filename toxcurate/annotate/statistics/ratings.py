"""Who gave which class to which item: the one input of agreement and consensus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from toxcurate.annotate.statistics.coefficients import Counts, Floats
from toxcurate.errors import CurateError

Indices = NDArray[np.int64]

MAX_CELLS = 20_000_000  # of all the confusion matrices that one method holds at once


class Numbering(dict[str, int]):
    """Numbers names from 0, as they are first looked up."""

    def __missing__(self, name: str) -> int:
        self[name] = number = len(self)
        return number


def class_indices(classes: Sequence[str]) -> dict[str | None, int]:
    """No answer is -1. A class that is not listed has no index, so it cannot pass for no answer."""
    return {None: -1} | {name: place for place, name in enumerate(classes)}


@dataclass(frozen=True)
class Ratings:
    """One task's ratings, at most one per item and annotator.

    `item`, `annotator` and `label` have an entry per rating, and index `items`, `annotators` and
    `classes`.
    """

    task: str
    classes: Sequence[str]
    items: Sequence[str]
    annotators: Sequence[str]
    item: Indices
    annotator: Indices
    label: Indices
    repeats: int = 0  # later ratings of an item by the same annotator, which were left out
    ordinal: bool = False
    # Items x classes, where it is not known who voted: whole numbers are counts, and floats are only shares.
    # There are then no single ratings.
    tallies: Counts | Floats | None = None

    @classmethod
    def collect(
        cls, task: str, classes: Sequence[str], rows: Iterable[tuple[str, str, str | None]]
    ) -> "Ratings":
        """From (item, annotator, class or None) rows. An annotator's first rating counts."""
        index, items, annotators = class_indices(classes), Numbering(), Numbering()
        numbered = [(items[item], annotators[annotator], index[label]) for item, annotator, label in rows]
        item, annotator, label = np.array(numbered, dtype=np.int64).reshape(-1, 3).T
        return cls.from_indices(task, classes, (list(items), item), (list(annotators), annotator), label)

    @classmethod
    def from_indices(
        cls,
        task: str,
        classes: Sequence[str],
        items: tuple[Sequence[str], Indices],
        annotators: tuple[Sequence[str], Indices],
        label: Indices,
    ) -> "Ratings":
        """From names, each with an index per rating. A label of -1 is none. Unused names are dropped."""
        given = label >= 0
        item_names, item = _renumbered(*items)
        people, annotator = _renumbered(annotators[0], annotators[1][given])
        item, label = item[given], label[given]
        first = np.sort(np.unique(item * len(people) + annotator, return_index=True)[1])
        return cls(
            task=task,
            classes=tuple(classes),
            items=item_names,
            annotators=people,
            item=item[first],
            annotator=annotator[first],
            label=label[first],
            repeats=len(label) - len(first),
        )

    @classmethod
    def from_tallies(
        cls, task: str, classes: Sequence[str], items: Sequence[str], tallies: Counts | Floats
    ) -> "Ratings":
        none = np.empty(0, np.int64)
        return cls(task, tuple(classes), items, [], none, none, none, tallies=tallies)

    @property
    def has_only_shares(self) -> bool:
        return self.tallies is not None and self.tallies.dtype == np.float64

    def require_room(self, matrices: int, remedy: str) -> None:
        """Refuses a method that needs annotators' confusion matrices, if they are unknown or too many."""
        if self.tallies is not None:
            raise CurateError(f"The ratings of {self.task} do not say who gave which. {remedy}")
        if matrices * len(self.classes) ** 2 > MAX_CELLS:
            raise CurateError(
                f"{self.task} has {len(self.annotators):,} annotators and {len(self.classes)} classes, whose "
                f"confusion matrices would take over {MAX_CELLS:,} cells. {remedy}"
            )

    def counts(self) -> Counts:
        """Items x classes: how many annotators gave each class to each item."""
        if self.tallies is not None and not self.has_only_shares:
            return self.tallies.astype(np.int64)
        shape = len(self.items), len(self.classes)
        cells = np.bincount(self.item * shape[1] + self.label, minlength=shape[0] * shape[1])
        return cells.reshape(shape)

    def shares(self) -> Floats:
        """Items x classes: the soft labels. An item that nobody rated has zeros."""
        if self.tallies is not None and self.has_only_shares:
            return self.tallies.astype(np.float64)
        counts = self.counts()
        shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return shares

    def votes(self, counts: Iterable[int]) -> dict[str, int]:
        """One item's row of `counts`, by the names of the classes that it was given."""
        return {name: int(count) for name, count in zip(self.classes, counts, strict=True) if count}

    def without(self, annotator: int) -> "Ratings":
        """The same ratings as if one annotator had not taken part."""
        kept = self.annotator != annotator
        return replace(self, item=self.item[kept], annotator=self.annotator[kept], label=self.label[kept])

    def peer_agreement(self) -> list[float | None]:
        """For each annotator, the share of other people's ratings of the same items that match theirs."""
        counts, people = self.counts(), len(self.annotators)
        matching = np.bincount(self.annotator, counts[self.item, self.label] - 1, people)
        compared = np.bincount(self.annotator, counts.sum(axis=1)[self.item] - 1, people)
        return [
            float(same / total) if total else None for same, total in zip(matching, compared, strict=True)
        ]


def _renumbered(names: Sequence[str], indices: Indices) -> tuple[list[str], Indices]:
    """The names that are used, in the order of their first use, and the indices into those."""
    used, first_use, among_used = np.unique(indices, return_index=True, return_inverse=True)
    order = np.argsort(first_use)
    return [names[index] for index in used[order].tolist()], np.argsort(order)[among_used]
