"""Assignments, and the seeded draws that order them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import add_assignments, record_guidelines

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


def random_key(seed: int, *names: str) -> float:
    """A uniform draw from [0, 1) that depends only on the seed and the names, so it can be drawn again."""
    drawn = hashlib.blake2b("\n".join((str(seed), *names)).encode(), digest_size=_KEY_BITS // 8)
    return int.from_bytes(drawn.digest()) / (1 << _KEY_BITS)


def assign(workspace: Workspace, assignments: Iterable[Assignment]) -> None:
    """Stores assignments. Each person gets an order of their own, in which checks lie among the rest."""
    seed = workspace.recipe.annotation.seed

    def position(a: Assignment) -> int:
        return int(
            (a.block + random_key(seed, "order", a.annotator, a.item, a.reason)) * _POSITIONS_PER_BLOCK
        )

    rows = [(position(a), a.item, a.annotator, a.round, a.reason, a.note) for a in assignments]
    with workspace.transaction():
        record_guidelines(workspace)
        # Inserted in that order too, since Label Studio can show the ids: a block of late ones would
        # give the checks away.
        add_assignments(workspace, sorted(rows, key=lambda row: row[0]))
