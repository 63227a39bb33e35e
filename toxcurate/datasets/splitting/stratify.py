"""Deal groups of rows out to splits, so that each split gets its share of every class."""

from itertools import combinations

import numpy as np

from toxcurate.datasets.audit.near_duplicates import Amounts, Indices

_POOL = 96  # groups of one split that one step may move: half the heaviest, half the next in turn
_MOST_STEPS = 400
_HEAVY_SHARE = 0.005  # of any class
_CLOSE_ENOUGH = 0.05  # chi-squared; stopping here leaves the split as random as it was dealt


def stratify(counts: Amounts, placed: Amounts, ratios: Amounts, sort_keys: Amounts) -> Indices:
    """Return a split for each group.

    `counts` is groups x strata, with the number of rows in its first column and each class in
    another. `placed` is splits x strata, for the rows that already have a split. `ratios` sum to
    1, and their order says which split is filled first when the groups are too few. `sort_keys` holds
    a number per group, and is the only source of randomness.
    """
    if not len(counts):
        return np.zeros(0, dtype=np.int64)
    totals = counts.sum(axis=0) + placed.sum(axis=0)
    targets = np.outer(ratios, totals)
    # A rare class deserves a row in every split, once it has enough groups to go round.
    spreadable = (counts > 0).sum(axis=0) + (placed > 0).sum(axis=0) >= len(ratios)
    targets[:, spreadable] = np.maximum(targets[:, spreadable], 1.0)
    weights = 1 / np.maximum(targets, 1e-3)
    weights[:, 0] *= max(1.0, counts.shape[1] / 4)  # size keeps its say among many classes
    shares = counts / np.maximum(totals, 1)
    largest_share = shares.max(axis=1)
    splits, dealt = np.zeros(len(counts), dtype=np.int64), np.ones(len(counts), dtype=bool)
    attempts = []
    # The first round settles the heavy groups. The second deals the light ones into the room that is left.
    for _ in range(2):
        needs = targets - placed - _sums(counts[~dealt], splits[~dealt], len(ratios))
        splits[dealt] = _deal(counts[dealt], shares[dealt], np.maximum(needs, 1e-9), sort_keys[dealt])
        _fill_empty(splits, counts[:, 0], placed[:, 0], ratios, sort_keys)
        _mend(splits, counts, placed, targets, weights, largest_share, sort_keys)
        distance = (weights * (placed + _sums(counts, splits, len(ratios)) - targets) ** 2).sum()
        attempts.append((round(distance, 6), splits.copy()))
        dealt = largest_share < _HEAVY_SHARE
        if distance < 1 or not dealt.any():
            break
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _sums(counts: Amounts, splits: Indices, split_count: int) -> Amounts:
    return np.array([counts[splits == split].sum(axis=0) for split in range(split_count)])


def _deal(counts: Amounts, shares: Amounts, needs: Amounts, sort_keys: Amounts) -> Indices:
    """Shuffle the groups of each stratum, and cut the line of them in proportion to need."""
    strata = shares[:, 1:].argmax(axis=1) + 1
    splits = np.zeros(len(counts), dtype=np.int64)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        members = members[np.argsort(sort_keys[members], kind="stable")]
        amounts = np.maximum(counts[members, stratum], 1e-9)
        midpoints = (np.cumsum(amounts) - amounts / 2) / amounts.sum()
        cuts = np.cumsum(needs[:, stratum]) / needs[:, stratum].sum()
        splits[members] = np.searchsorted(cuts[:-1], midpoints)
    return splits


def _fill_empty(
    splits: Indices, sizes: Amounts, placed: Amounts, ratios: Amounts, sort_keys: Amounts
) -> None:
    """Give each empty split the smallest group that another can spare, or that a later one has."""
    for split in range(len(ratios)):
        groups = np.bincount(splits[sizes > 0], minlength=len(ratios)) + (placed > 0)
        if groups[split]:
            continue
        for donors in (groups > 1, np.arange(len(ratios)) > split):
            spare = np.flatnonzero(donors[splits] & (sizes > 0))
            if len(spare):
                splits[spare[np.lexsort((sort_keys[spare], sizes[spare]))[0]]] = split
                break


def _mend(
    splits: Indices,
    counts: Amounts,
    placed: Amounts,
    targets: Amounts,
    weights: Amounts,
    largest_share: Amounts,
    sort_keys: Amounts,
) -> None:
    """Move or swap groups, the best step first, while that lowers the chi-squared distance."""
    sums = placed + _sums(counts, splits, len(placed))
    queues = [
        _MovableGroups(np.flatnonzero(splits == split), largest_share, sort_keys)
        for split in range(len(placed))
    ]
    nothing = np.zeros((1, counts.shape[1]))
    idle_steps = 0
    for step in range(_MOST_STEPS):
        errors = sums - targets
        if idle_steps > 3 or (weights * errors**2).sum() < _CLOSE_ENOUGH:
            return
        idle_steps += 1
        for one, other in combinations(range(len(placed)), 2):
            going, coming = queues[one].pool(step), queues[other].pool(step)
            # The last row of each stands for no group, which makes a swap a plain move.
            out, back = np.vstack([counts[going], nothing]), np.vstack([counts[coming], nothing])
            errors = sums - targets
            slope = 2 * (weights[other] * errors[other] - weights[one] * errors[one])
            curve = weights[one] + weights[other]
            change = (
                (out @ slope + out**2 @ curve)[:, None]
                + (back**2 @ curve - back @ slope)[None, :]
                - 2 * (out * curve) @ back.T
            )
            moved = out[:, :1] - back[:, 0]
            change[(moved > 0) & (moved >= sums[one, 0])] = np.inf
            change[(moved < 0) & (-moved >= sums[other, 0])] = np.inf
            # Rounded, so that the last bits of a machine's arithmetic break no tie.
            row, column = np.unravel_index(change.round(7).argmin(), change.shape)
            if change[row, column] > -1e-6:
                continue
            idle_steps = 0
            sums[one] += back[column] - out[row]
            sums[other] += out[row] - back[column]
            for pool, index, old, new in ((going, row, one, other), (coming, column, other, one)):
                if index < len(pool):
                    splits[pool[index]] = new
                    queues[old].hand_over(pool[index], queues[new])


class _MovableGroups:
    """The groups of one split that may still move: the heaviest, and a random few thousand."""

    def __init__(self, groups: Indices, largest_share: Amounts, sort_keys: Amounts) -> None:
        groups = groups[np.argsort(sort_keys[groups], kind="stable")]
        heaviest = np.argsort(-largest_share[groups], kind="stable")[: _POOL // 2]
        self._heavy: list[int] = groups[heaviest].tolist()
        self._rest: list[int] = np.delete(groups, heaviest)[: _POOL * 50].tolist()

    def pool(self, step: int) -> list[int]:
        start = step * (_POOL // 2) % len(self._rest) if len(self._rest) > _POOL // 2 else 0
        return self._heavy + self._rest[start : start + _POOL // 2]

    def hand_over(self, group: int, other: "_MovableGroups") -> None:
        if group in self._heavy:
            self._heavy.remove(group)
            other._heavy.append(group)
        else:
            self._rest.remove(group)
            other._rest.append(group)
