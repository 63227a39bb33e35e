"""The utterances around each row, in its own recording."""

from bisect import bisect_left
from collections import defaultdict

import pandas as pd

from toxcurate.models.base import texts_of

Utterance = tuple[float, float, str]  # start and end in seconds, and text
# An optional column: in each cell, every utterance of the row's recording, in order of time.
UTTERANCES = "utterances"


def neighbours(rows: pd.DataFrame, count: int, seconds: float) -> tuple[list[str], list[str]]:
    """Per row, the text of up to `count` utterances that end within `seconds` before it; likewise after.

    They are found among `rows`, so that no split lends its words to another.
    """
    befores, afters = [""] * len(rows), [""] * len(rows)
    if not {"source", "start", "end"} <= set(rows.columns):
        return befores, afters
    rows = rows.reset_index(drop=True)
    timed = rows.assign(text=texts_of(rows)).dropna(subset=["source", "start", "end"])
    spoken: dict[str, list[Utterance]] = defaultdict(list)
    for row in timed.sort_values(["start", "end", "text"]).itertuples():
        spoken[row.source].append((row.start, row.end, row.text))
    for row in timed.itertuples():
        around = getattr(row, UTTERANCES, None) or spoken[row.source]
        place = bisect_left(around, (row.start, row.end, row.text))
        earlier, later = around[max(place - count, 0) : place], around[place + 1 : place + 1 + count]
        befores[row.Index] = " ".join(text for _, end, text in earlier if row.start - end <= seconds)
        afters[row.Index] = " ".join(text for start, _, text in later if start - row.end <= seconds)
    return befores, afters
