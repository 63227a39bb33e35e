"""Check a dataset's splits for leaks, and for what else makes a score untrustworthy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from toxcurate.datasets.audit.links import ABSENT, Grouping, LinkRules, Links, Matches, column_keys
from toxcurate.datasets.audit.near_duplicates import Indices
from toxcurate.datasets.reading import split_order
from toxcurate.display import Listing, Record, tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe


@dataclass(frozen=True)
class TaskAudit:
    """Accuracies are shares of the split's labelled rows, and None when it or train has no label."""

    majority_accuracy: float | None  # of always answering train's commonest class
    lookup_accuracy: float | None  # of copying train's label for the same text, or else the same group
    conflicting_labels: int  # rows whose text has another label too, in this split or an earlier one
    missing_classes: list[str]  # in the dataset, but not in this split
    unseen_classes: list[str]  # in this split, but not in train


@dataclass(frozen=True)
class SplitAudit:
    """The counts are of this split's rows that match a row of an earlier split."""

    split: str
    rows: int
    leaking_rows: int  # those that any of the next three counts
    exact_duplicates: int  # the same text, after trimming
    near_duplicates: int  # nearly the same text; exact duplicates are not counted again
    shared_groups: int  # the same video, re-upload, or whatever else the splits are grouped by
    stock_phrases: int  # a short phrase spoken in another recording, which is no leak
    exact_duplicates_of_train: int
    shared_speakers: int  # a leak only where the splits are grouped by speaker
    shared_files: int  # the same file of the same corpus
    tasks: dict[str, TaskAudit]

    @property
    def leaks(self) -> bool:
        return self.leaking_rows > 0


@dataclass(frozen=True)
class Match:
    """A row that leaks, and one row of an earlier split that it matches."""

    split: str
    row: str  # its id, or its file and line
    by: str  # "exact", "near" or "group"
    earlier_split: str
    earlier_row: str
    value: str  # the text, or the group
    earlier_value: str


@dataclass(frozen=True)
class Audit(Record):
    splits: list[SplitAudit]  # every split but the first: validation, test, then any others
    compared: list[str]  # the columns that had anything to compare: text, and what the rows are grouped by
    matches: Callable[[], Listing[Match]] = field(repr=False, compare=False)  # call it to list them
    ignored_columns: list[str] = field(default_factory=list)
    unread_files: list[str] = field(default_factory=list)  # in the folder, with no split in their names

    @property
    def leaks(self) -> bool:
        return any(split.leaks for split in self.splits)


def audit_frame(
    frame: pd.DataFrame, recipe: Recipe, copies: Sequence[tuple[str, str]] = (), wider: Links | None = None
) -> Audit:
    """Audits rows that have a `split`, by the rules that `recipe` splits by."""
    return audit_rows(frame, LinkRules.of(recipe), recipe.task_names, copies, wider)


def audit_rows(
    frame: pd.DataFrame,
    rules: LinkRules,
    tasks: Sequence[str] | Mapping[str, str],
    copies: Sequence[tuple[str, str]] = (),
    wider: Links | None = None,
) -> Audit:
    """`tasks` are columns of the frame, or give the column of each."""
    frame = frame[frame["split"].notna()].reset_index(drop=True)
    if frame.empty:
        raise CurateError("There is nothing to audit: no row is in a split.")
    order = sorted({"train", *frame["split"].unique()}, key=split_order)
    ranks = pd.Index(order).get_indexer(frame["split"]).astype(np.int64)
    links = Links(frame, rules, copies, wider)
    matches = links.matches(ranks)
    is_exact, is_grouped = matches.exact != ABSENT, matches.group != ABSENT
    speakers = column_keys(frame, "speaker")
    counted = {
        "leaking_rows": matches.leaking,
        "exact_duplicates": is_exact,
        "near_duplicates": matches.near != ABSENT,
        "shared_groups": is_grouped,
        "stock_phrases": matches.is_stock,
        "exact_duplicates_of_train": Grouping.of(links.text.verbatim).seen_earlier(ranks.clip(max=1))
        & is_exact,
        "shared_speakers": Grouping.of(speakers).seen_earlier(ranks),
        "shared_files": Grouping.of(_file_keys(frame)).seen_earlier(ranks) & is_grouped,
    }
    texts = np.where(links.text.is_stock, ABSENT, links.text.verbatim)
    lookups = [texts, *(column_keys(frame, column) for column in rules.groups)]
    held_in = tasks if isinstance(tasks, Mapping) else {task: task for task in tasks}
    labels = {task: pd.factorize(frame[held], sort=True) for task, held in held_in.items() if held in frame}
    splits = []
    for rank, name in enumerate(order[1:], 1):
        counts = {key: int(found[ranks == rank].sum()) for key, found in counted.items()}
        by_task = {task: _audit_task(coded, ranks, rank, lookups) for task, coded in labels.items()}
        splits.append(SplitAudit(name, int((ranks == rank).sum()), **counts, tasks=by_task))
    columns = zip(("text", *rules.groups), [links.text.verbatim, *lookups[1:]], strict=True)
    compared = [name for name, keys in columns if len(np.unique(ranks[keys != ABSENT])) > 1]
    return Audit(splits, compared, partial(_list_matches, frame, matches, rules.groups))


@tabular
def _list_matches(frame: pd.DataFrame, matches: Matches, groups: Sequence[str]) -> Iterator[Match]:
    def cells(column: str) -> list[str]:
        return list(frame[column].fillna("")) if column in frame else [""] * len(frame)

    splits, names, texts = cells("split"), cells("row" if "row" in frame else "id"), cells("text")
    by_group, sources = list(map(cells, groups)), cells("source")
    for row in np.flatnonzero(matches.leaking).tolist():
        for by, earlier in (("exact", matches.exact), ("near", matches.near), ("group", matches.group)):
            if (other := earlier[row]) != ABSENT:
                # Rows that share no group's name are of sources that hold the same sound.
                shared = (group for group in by_group if group[row] and group[row] == group[other])
                values = next(shared, sources) if by == "group" else texts
                yield Match(
                    splits[row], names[row], by, splits[other], names[other], values[row], values[other]
                )


def _file_keys(frame: pd.DataFrame) -> Indices:
    names, recordings = column_keys(frame, "name"), column_keys(frame, "recording")
    keys = pd.factorize(names * (len(frame) + 1) + recordings + 1)[0]
    return np.where(names == ABSENT, ABSENT, keys)


def _audit_task(
    coded: tuple[Indices, pd.Index], ranks: Indices, rank: int, lookups: Sequence[Indices]
) -> TaskAudit:
    """`lookups` has the keys to cheat by, the best first. The first is the text."""
    labels, classes = coded
    known = labels != ABSENT
    train, own = known & (ranks == 0), known & (ranks == rank)
    in_train, in_own = (np.bincount(labels[rows], minlength=len(classes)) for rows in (train, own))

    texts = Grouping.of(np.where(known & (ranks <= rank), lookups[0], ABSENT))
    conflicts = int(own[texts.rows[texts.disagree(labels)]].sum())

    majority = lookup = None
    if train.any() and own.any():
        guesses = np.full(own.sum(), in_train.argmax())
        majority = float((guesses == labels[own]).mean())
        for keys in reversed(lookups):
            guessed = _commonest_label(keys[train], labels[train], in_train).reindex(keys[own]).to_numpy()
            guesses = np.where(np.isnan(guessed), guesses, guessed)
        lookup = float((guesses == labels[own]).mean())
    return TaskAudit(
        majority_accuracy=majority,
        lookup_accuracy=lookup,
        conflicting_labels=conflicts,
        missing_classes=classes[in_own == 0].tolist() if own.any() else [],
        unseen_classes=classes[(in_own > 0) & (in_train == 0)].tolist() if train.any() else [],
    )


def _commonest_label(keys: Indices, labels: Indices, overall: Indices) -> pd.Series:
    """By key. A tie goes to the class that is commoner overall."""
    cells, votes = np.unique((keys * len(overall) + labels)[keys != ABSENT], return_counts=True)
    cell_keys, cell_labels = np.divmod(cells, len(overall))
    best_first = np.lexsort((-overall[cell_labels], -votes))
    winners = pd.Series(cell_labels[best_first], cell_keys[best_first], dtype=float)
    return winners[~winners.index.duplicated()]
