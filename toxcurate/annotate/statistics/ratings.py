"""Who gave which class to which item: the one input of agreement and consensus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from toxcurate.annotate.statistics.coefficients import Counts

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Ratings:
    """One task's ratings, at most one per item and annotator.

    `item`, `annotator` and `label` have an entry per rating, and index `items`, `annotators` and
    `classes`.
    """

    task: str
    classes: Sequence[str]
    ordinal: bool
    items: Sequence[str]
    annotators: Sequence[str]
    item: Indices
    annotator: Indices
    label: Indices
    repeats: int = 0  # later ratings of an item by the same annotator, which were left out

    @classmethod
    def collect(
        cls,
        task: str,
        classes: Sequence[str],
        rows: Iterable[tuple[str, str, str | None]],
        *,
        ordinal: bool = False,
    ) -> "Ratings":
        """From (item, annotator, class or None) rows. An annotator's first rating counts."""
        class_index = {name: index for index, name in enumerate(classes)}
        items: dict[str, int] = {}
        annotators: dict[str, int] = {}
        first: dict[tuple[int, int], int] = {}
        given = 0
        for item, annotator, label in rows:
            item_index = items.setdefault(item, len(items))
            if label is not None:
                given += 1
                key = item_index, annotators.setdefault(annotator, len(annotators))
                first.setdefault(key, class_index[label])
        keys = np.array(list(first), dtype=np.int64).reshape(-1, 2)
        return cls(
            task=task,
            classes=tuple(classes),
            ordinal=ordinal,
            items=list(items),
            annotators=list(annotators),
            item=keys[:, 0],
            annotator=keys[:, 1],
            label=np.array(list(first.values()), dtype=np.int64),
            repeats=given - len(first),
        )

    def counts(self) -> Counts:
        """Items x classes: how many annotators gave each class to each item."""
        shape = len(self.items), len(self.classes)
        cells = np.bincount(self.item * shape[1] + self.label, minlength=shape[0] * shape[1])
        return cells.reshape(shape)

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
