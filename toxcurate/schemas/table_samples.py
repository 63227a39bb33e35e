"""Knowing a table again, although it was mended, from a sample of its former rows."""

from collections.abc import Collection
from collections.abc import Set as AbstractSet

SAMPLED_ROWS = 64
_MOST_OF_A_SAMPLE = 0.75


def is_same_table(sample: Collection[object], rows: AbstractSet[object]) -> bool:
    """A large table is not a tiny one merely because it has that one's few rows too."""
    is_telling = len(sample) >= min(SAMPLED_ROWS, len(rows) / 2)
    return is_telling and sum(row in rows for row in sample) > _MOST_OF_A_SAMPLE * len(sample)
