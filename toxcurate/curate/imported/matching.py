"""Telling which scraped item an imported row is."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

import pandas as pd

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.masking import mask_personal
from toxcurate.text.normalize import normalize
from toxcurate.workspace.queries.frames import as_records

OVERRUN_SECONDS = 0.5  # a row may end this far past its file, where the item was clipped
_SAME_END_SECONDS = 0.05
# A file as long as a row's span, to within this, has been cut already. Published times are rounded.
_CUT_SLACK_SECONDS = 1.0
_ID_IN_BRACKETS = re.compile(r".*\[([\w-]{11})\]")  # how yt-dlp names a download


def match_rows(recipe: Recipe, rows: pd.DataFrame, items: pd.DataFrame) -> dict[str, str]:
    """By the row's `id`, the one of `items` that it is. Comments' authors are pseudonyms in both."""
    if rows.empty or items.empty:
        return {}
    return _match_comments(rows, items) if recipe.unit == "comment" else _match_stretches(rows, items)


def named_path(name: str) -> PurePosixPath:
    """The path in a cell, which may come from Windows. Its letters are composed, which macOS's may not be."""
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def recording_name(file: PurePath) -> str:
    """What a table calls this file: its name without the suffix, or the YouTube id in it."""
    bracketed = _ID_IN_BRACKETS.fullmatch(file.stem)
    return bracketed[1] if bracketed else file.stem


def span_in_file(
    start: float | None, end: float | None, duration: float, *, may_be_cut: bool
) -> tuple[float, float]:
    """Where a row lies in a file. One that `may_be_cut` is named after the row, not after its recording."""
    start, end = start or 0.0, duration if end is None else end
    is_cut = may_be_cut and end > duration and abs(end - start - duration) <= _CUT_SLACK_SECONDS
    return (0.0, duration) if is_cut else (start, end)


class _TimedItem(NamedTuple):
    """An item of a recording."""

    id: str
    source: str
    text: str
    end: float
    corpus: str | None
    duration: float | None

    def fits(self, end: float | None, text: str, corpus: str | None) -> bool:
        """Whether a row that starts where this item does is this item."""
        if corpus and self.corpus and spelling_key(corpus) != spelling_key(self.corpus):
            return False
        runs_to_the_end = abs(self.end - (self.duration or 0)) <= _SAME_END_SECONDS
        if end is None:  # Two corpora may each have a 1.wav, and only the words can tell them apart.
            return runs_to_the_end and (not (text and self.text) or normalize(text) == normalize(self.text))
        overrun = OVERRUN_SECONDS if runs_to_the_end else _SAME_END_SECONDS
        return -_SAME_END_SECONDS <= end - self.end <= overrun


def _match_comments(rows: pd.DataFrame, items: pd.DataFrame) -> dict[str, str]:
    rows, items = (part.assign(text=part["text"].map(_comment_key)) for part in (rows, items))
    has_video = rows["video_id"].notna()
    found = _pair(rows[has_video], items, ["source", "text"])
    items = items[~items["id"].isin(set(found.values()))]
    # Without a video, an equal text proves little: many people write "super". It counts where the
    # table as a whole is made of the scraped comments, or holds most of them.
    by_text = _pair(rows[~has_video], items, ["text"])
    return found | by_text if 2 * len(by_text) > min((~has_video).sum(), len(items)) else found


def _comment_key(text: str) -> str:
    """The same for a comment as it was written, as it is stored, and as an export masks it."""
    return " ".join(mask_personal(text).split())


def _pair(rows: pd.DataFrame, items: pd.DataFrame, key: list[str]) -> dict[str, str]:
    """Pairs rows and items that agree in `key`, one to one: first those of one author, then in order."""
    found: dict[str, str] = {}
    for columns in ([*key, "speaker"], key):
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        for item, *values in as_records(items.loc[~items["id"].isin(set(found.values())), ["id", *columns]]):
            waiting[tuple(values)].append(item)
        for row, *values in as_records(rows.loc[~rows["id"].isin(found), ["id", *columns]].dropna()):
            if queue := waiting.get(tuple(values)):
                found[row] = queue.popleft()
    return found


def _match_stretches(rows: pd.DataFrame, items: pd.DataFrame) -> dict[str, str]:
    """A row is the one item that has its times, in its video or in a file of its name."""
    starting: dict[tuple[str, int], list[_TimedItem]] = defaultdict(list)
    for title, start, *fields in as_records(items[["title", "start", *_TimedItem._fields]]):
        stretch = _TimedItem(*fields)
        for name in {stretch.source, recording_name(named_path(title or ""))}:
            starting[name, round((start or 0) * 1000)].append(stretch)
    found: dict[str, str] = {}
    taken = set()
    fields = ["id", "start", "end", "text", "corpus", "source", "name", "recording", "video_id"]
    for row, start, end, text, corpus, *names in as_records(rows[fields]):
        files = [named_path(name) for name in names if name]
        candidates = {
            stretch.id: stretch
            for name in (*(file.name for file in files), *map(recording_name, files))
            for stretch in starting.get((name, round((start or 0) * 1000)), ())
            if stretch.id not in taken and stretch.fits(end, text, corpus)
        }
        if len(candidates) > 1:  # files of one name, from different folders
            candidates = {id: stretch for id, stretch in candidates.items() if text and stretch.text == text}
        if len(candidates) == 1:
            found[row] = next(iter(candidates))
            taken.add(found[row])
    return found
