"""Counts in messages."""


def counted(count: int, one: str, many: str | None = None) -> str:
    """`counted(1, "task")` is "1 task", and `counted(1200, "task")` is "1,200 tasks".

    Give `many` where an added s will not do, as in `counted(n, "item has", "items have")`.
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"
