"""Give each new row a split, without moving a row that has one and without parting rows that are linked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from toxcurate.datasets.audit.links import Grouping
from toxcurate.datasets.audit.near_duplicates import Amounts, Indices, Mask
from toxcurate.datasets.splitting.stratify import stratify
from toxcurate.schemas.dataset_settings import TRIGGER_SPLIT

# In the order in which they are filled when there are too few groups for all.
PLACES = ("train", "test", "validation", TRIGGER_SPLIT, "withheld")
TRAIN, TEST, VALIDATION, TRIGGER, WITHHELD = range(len(PLACES))
NEW = -1
_SIZE_ERROR_TO_MEND = 0.05

# Given the rows that are free to place, their groups and each group's sort key: the trigger test's groups.
SetAside = Callable[[Indices, Indices, Amounts], Indices]


@dataclass(frozen=True)
class Problem:
    groups: Grouping
    texts: Grouping
    strata: Indices  # kinds x rows: for each task, and the corpus, a column of `stratify`'s counts
    counted: Mask  # the rows that the ratios are about
    ratios: Amounts  # of train, test and validation
    sort_keys: Amounts
    set_aside: SetAside | None = None


def place_rows(problem: Problem, earlier: Indices) -> Indices:
    """An index into `PLACES` per row. `earlier` has the same, or `NEW`."""
    if not (earlier == NEW).any():
        return earlier
    return parting_if_need_be(problem, partial(_place, problem, earlier))


def parting_if_need_be(problem: Problem, place: Callable[[Grouping, Mask], Indices]) -> Indices:
    """`place` takes all the links, and which of them are binding.

    Videos that share a text go to one split. But "super" stands under every video, and following it would
    join them all. When that spoils the sizes, such videos part, and the text keeps to one of their splits.
    """
    links = Grouping.join([problem.groups, problem.texts])
    places = place(links, np.ones(len(links.rows), dtype=bool))
    error = size_error(problem, places)
    if error > _SIZE_ERROR_TO_MEND and len(problem.texts.rows):
        binding = np.concatenate([np.ones(len(problem.groups.rows), dtype=bool), _mostly_copied(problem)])
        parted = place(links, binding)
        if size_error(problem, parted) < error - _SIZE_ERROR_TO_MEND:
            return parted
    return places


def split_sizes(problem: Problem, places: Indices) -> Indices:
    return np.bincount(places[problem.counted], minlength=len(PLACES))[: len(problem.ratios)]


def size_error(problem: Problem, places: Indices) -> float:
    """The largest miss of a split's share. One that is wrongly empty, or wrongly not, is a whole miss."""
    sizes = split_sizes(problem, places)
    misses = np.abs(sizes / max(sizes.sum(), 1) - problem.ratios)
    return float(misses.max() + ((sizes == 0) == (problem.ratios > 0)).sum())


def _mostly_copied(problem: Problem) -> Mask:
    """Per link of a text: whether over half of its row's group is found in other groups too."""
    texts, group = problem.texts, problem.groups.components(len(problem.sort_keys))
    is_shared = np.zeros(len(group), dtype=bool)
    is_shared[texts.rows[texts.disagree(group)]] = True
    shares = np.bincount(group, is_shared) / np.maximum(np.bincount(group), 1)
    return np.asarray(shares[group[texts.rows]] > 0.5)


def _place(problem: Problem, earlier: Indices, links: Grouping, binding: Mask) -> Indices:
    """A link that is not `binding` draws no group along. Its row is withheld if it ends up astray."""
    row_count, is_new = len(earlier), earlier == NEW
    # Bit s is set for a key, or a new row, that is linked to a row already in split s.
    old = links.only(~is_new[links.rows] & (earlier[links.rows] != WITHHELD))
    key_bits = np.zeros(links.key_count, dtype=np.int64)
    np.bitwise_or.at(key_bits, old.keys, 1 << earlier[old.rows])
    row_bits = np.zeros(row_count, dtype=np.int64)
    bound = links.only(binding & is_new[links.rows])
    np.bitwise_or.at(row_bits, bound.rows, key_bits[bound.keys])
    bridges = np.bitwise_count(row_bits) > 1

    rows = np.flatnonzero(is_new & ~bridges)
    free_links = bound.only((key_bits[bound.keys] == 0) & ~bridges[bound.rows])
    groups = np.unique(free_links.components(row_count)[rows], return_inverse=True)[1]
    pulls = np.zeros((groups.max(initial=-1) + 1, WITHHELD))
    np.add.at(pulls, groups, row_bits[rows, None] >> np.arange(WITHHELD) & 1)
    pulled = np.asarray(pulls.any(axis=1))[groups]

    places = np.where(bridges, WITHHELD, earlier)
    places[rows[pulled]] = pulls.argmax(axis=1)[groups[pulled]]
    _place_free(problem, places, rows[~pulled], groups[~pulled])
    places[_astray(places, is_new, links, binding, key_bits)] = WITHHELD
    return places


def _place_free(problem: Problem, places: Indices, rows: Indices, groups: Indices) -> None:
    groups, sort_keys = numbered_groups(problem, rows, groups)
    is_free = np.ones(len(sort_keys), dtype=bool)
    if problem.set_aside:
        is_free[problem.set_aside(rows, groups, sort_keys)] = False
    open_splits = np.flatnonzero(problem.ratios > 0)
    settled = np.flatnonzero(places != NEW)
    placed = count_strata(problem, settled, places[settled], len(PLACES))[open_splits]
    counts = count_strata(problem, rows, groups, len(sort_keys))[is_free]
    splits = np.full(len(sort_keys), TRIGGER)
    splits[is_free] = open_splits[stratify(counts, placed, problem.ratios[open_splits], sort_keys[is_free])]
    places[rows] = splits[groups]


def numbered_groups(problem: Problem, rows: Indices, groups: Indices) -> tuple[Indices, Amounts]:
    """These rows' groups, numbered from 0, and a sort key for each."""
    _, first, numbers = np.unique(groups, return_index=True, return_inverse=True)
    # The first row's sort key, since the least or the mean would tell a large group from a small one.
    return numbers, problem.sort_keys[rows[first]]


def count_strata(problem: Problem, rows: Indices, bins: Indices, bin_count: int) -> Amounts:
    """Bins x strata. The first column has the counted rows, and the last all others."""
    width = int(problem.strata.max(initial=0)) + 2
    counted = problem.counted[rows]
    cells = [bins * width + np.where(counted, 0, width - 1)]
    cells += [(bins * width + kind[rows])[counted] for kind in problem.strata]
    return np.bincount(np.concatenate(cells), minlength=bin_count * width).reshape(-1, width).astype(float)


def _astray(places: Indices, is_new: Mask, links: Grouping, binding: Mask, key_bits: Indices) -> Indices:
    """The new rows with a key whose home is another split: where it was, else where most of it is."""
    live = is_new[links.rows] & (places[links.rows] != WITHHELD)
    new, splits = links.only(live), places[links.rows[live]]
    votes = np.zeros((links.key_count, WITHHELD), dtype=np.float32)
    np.add.at(votes, (new.keys, splits), np.where(binding[live], len(places), 1))
    home_bits = np.where(key_bits > 0, key_bits, 1 << votes.argmax(axis=1))
    return np.asarray(new.rows[home_bits[new.keys] != 1 << splits])
