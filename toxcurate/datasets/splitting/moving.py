"""After a change of ratios or grouping: move as few rows as will do, and none from test to train."""

from functools import partial

import numpy as np

from toxcurate.datasets.audit.links import Grouping
from toxcurate.datasets.audit.near_duplicates import Indices, Mask
from toxcurate.datasets.splitting import placing
from toxcurate.datasets.splitting.placing import NEW, PLACES, TEST, TRAIN, VALIDATION, WITHHELD, Problem
from toxcurate.datasets.splitting.stratify import stratify

_CLOSE_ENOUGH = 0.003  # a miss of this share of all rows is not worth a move
_FROM_SURPLUS_TO_NEED = ((TEST, VALIDATION), (VALIDATION, TEST), (TRAIN, TEST), (TRAIN, VALIDATION))


def move_rows(problem: Problem, earlier: Indices, once_test: Mask) -> Indices:
    """An index into `PLACES` per row. A row that was once test is withheld if its new group is in train."""
    refuge = VALIDATION if problem.ratios[VALIDATION] else TEST
    earlier = np.where(once_test & (earlier == TRAIN), refuge, earlier)
    places = placing.place_rows(problem, _with_groups_whole(problem, earlier))
    moved = placing.parting_if_need_be(problem, partial(_resized, problem, places, earlier, once_test))
    if placing.size_error(problem, moved) < placing.size_error(problem, places) - _CLOSE_ENOUGH:
        places = moved
    return np.where(once_test & (places == TRAIN), WITHHELD, places)


def _with_groups_whole(problem: Problem, earlier: Indices) -> Indices:
    """Each group goes where most of its rows were. In a draw, train loses."""
    placed = earlier != NEW
    groups = problem.groups.only(placed[problem.groups.rows]).components(len(earlier))
    votes = np.zeros((groups.max() + 1, WITHHELD))
    np.add.at(votes, (groups[placed], earlier[placed]), 1)
    votes[:, TRAIN] -= 0.5
    return np.where(placed, votes.argmax(axis=1)[groups], NEW)


def _resized(
    problem: Problem, places: Indices, earlier: Indices, once_test: Mask, links: Grouping, binding: Mask
) -> Indices:
    """Train can grow only from validation. So where test must shrink, its surplus goes there in turn."""
    places, bound = places.copy(), links.only(binding)
    groups = Grouping(bound.rows, bound.keys * len(PLACES) + places[bound.rows]).components(len(places))
    was_tested = np.isin(groups, groups[once_test])
    wanted = problem.ratios * placing.split_sizes(problem, places).sum()

    def surplus(split: int) -> float:
        return float(placing.split_sizes(problem, places)[split] - wanted[split])

    _move(problem, places, groups, (places == VALIDATION) & ~was_tested, TRAIN, -surplus(TRAIN))
    if surplus(TRAIN) < 0:  # The others share what train may not have.
        shares = problem.ratios[1:] if problem.ratios[1:].any() else np.array([1, 0])
        wanted[1:] = (wanted[1:].sum() - surplus(TRAIN)) * shares / shares.sum()
    for origin, target in _FROM_SURPLUS_TO_NEED:
        # First the groups with rows that go back to where they were, or that would be lost to train.
        returning = np.isin(groups, groups[(earlier == target) | once_test])
        for turn in (returning, ~returning):
            amount = min(surplus(origin), -surplus(target))
            _move(problem, places, groups, (places == origin) & turn, target, amount)
    return places


def _move(
    problem: Problem, places: Indices, groups: Indices, movable: Mask, target: int, amount: float
) -> None:
    """Gives `target` about `amount` rows, in whole groups that leave both splits their class shares."""
    rows = np.flatnonzero(movable)
    if not len(rows) or amount <= _CLOSE_ENOUGH * problem.counted.sum():
        return
    if problem.counted[rows].sum() > amount + 1e-6:
        ends, others = [places[rows[0]], target], np.flatnonzero(~movable)
        sizes = placing.split_sizes(problem, places)[ends] + np.array([-amount, amount])
        numbers, sort_keys = placing.numbered_groups(problem, rows, groups[rows])
        counts = placing.count_strata(problem, rows, numbers, len(sort_keys))
        fixed = placing.count_strata(problem, others, places[others], len(PLACES))[ends]
        rows = rows[stratify(counts, fixed, sizes / sizes.sum(), sort_keys)[numbers] == 1]
    places[rows] = target
