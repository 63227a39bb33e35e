"""Storing who is asked about which item, sharing the work evenly, and hiding checks among it."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import assignments as queries

_KEY_BITS = 48
_POSITIONS_PER_BLOCK = 2**24


@dataclass(frozen=True, slots=True)
class Assignment:
    item: str
    annotator: str
    round: int
    reason: str
    note: str | None = None
    block: int = 0  # the part of the round that it lies in; each person's own order shuffles within it
    questions: Sequence[str] | None = None  # None: the whole form. Without any, only the transcript


def random_key(seed: int, *names: str) -> float:
    """A uniform draw from [0, 1) that depends only on the seed and the names, so it can be drawn again."""
    drawn = hashlib.blake2b("\n".join((str(seed), *names)).encode(), digest_size=_KEY_BITS // 8)
    return int.from_bytes(drawn.digest()) / (1 << _KEY_BITS)


def assign(workspace: Workspace, assignments: Iterable[Assignment]) -> None:
    """Stores assignments. Each person gets an order of their own, in which checks lie among the rest."""
    seed, rows = workspace.recipe.annotation.seed, []
    for a in assignments:
        place = a.block + random_key(seed, "order", a.annotator, a.item, a.reason)
        questions = None if a.questions is None else json.dumps(a.questions)
        position = int(place * _POSITIONS_PER_BLOCK)
        rows.append((position, a.item, a.annotator, a.round, a.reason, a.note, questions))
    with workspace.transaction():
        queries.record_guidelines(workspace)
        # Inserted in that order too, since Label Studio can show the ids: a block of late ones would
        # give the checks away.
        queries.add_assignments(workspace, sorted(rows, key=lambda row: row[0]))


class Workload:
    """Picks whoever has least to do. Random keys settle ties, so that every pair of people meets."""

    def __init__(self, workspace: Workspace) -> None:
        self._seed = workspace.recipe.annotation.seed
        self._open = Counter(queries.open_counts(workspace))

    def ordered(self, people: Sequence[str], item: str) -> list[str]:
        return sorted(people, key=lambda name: (self._open[name], random_key(self._seed, "seat", name, item)))

    def add(self, people: Iterable[str]) -> None:
        self._open.update(people)

    def pick(self, people: Sequence[str], item: str) -> str:
        chosen = self.ordered(people, item)[0]
        self.add([chosen])
        return chosen


def hidden_checks(
    workspace: Workspace,
    batch: Sequence[Assignment],
    gold: Collection[str],
    voted: Mapping[str, Collection[str]],
) -> list[Assignment]:
    """Gold and repeats in proportion to each person's part of `batch`, which is all of one round.

    `voted` has the items that can be repeated, each with its voters.
    """
    settings, number = workspace.recipe.annotation, batch[0].round
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, item, reason in queries.past_checks(workspace):
        seen[name, item].add(reason)
    checks = []
    for name, load in Counter(assignment.annotator for assignment in batch).items():
        # Gold from qualification comes last, since its answer was on a feedback page.
        fresh = [item for item in gold if seen.get((name, item), set()) <= {"qualification"}]
        fresh.sort(key=lambda item: ((name, item) in seen, random_key(settings.seed, "gold", item)))
        checks += [
            Assignment(item, name, number, "gold") for item in fresh[: round(load * settings.gold_share)]
        ]
        earlier = [item for item, voters in voted.items() if name in voters and (name, item) not in seen]
        earlier.sort(key=lambda item: random_key(settings.seed, "repeat", name, item))
        checks += [
            Assignment(item, name, number, "repeat")
            for item in earlier[: round(load * settings.repeat_share)]
        ]
    blocks = 1 + max(assignment.block for assignment in batch)
    return [
        replace(check, block=int(blocks * random_key(settings.seed, "block", check.annotator, check.item)))
        for check in checks
    ]
