"""Counts, lists and other people's text in messages."""

from collections.abc import Sequence

_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def counted(count: int, one: str, many: str | None = None) -> str:
    """`counted(1, "task")` is "1 task", and `counted(1200, "task")` is "1,200 tasks".

    Give `many` where an added s will not do, as in `counted(n, "item has", "items have")`.
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 20) -> str:
    """`listed(["a", "b", "c"], 2)` is "a, b and 1 more". Long names are cut short."""
    shown = ", ".join(name[:80] for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def printable(text: str) -> str:
    """Titles and comments come from strangers, and must not be able to steer the terminal."""
    return text.translate(_CONTROL_CHARACTERS)
