"""Finding the imported rows that are items already: scraped, cut, or named by their id."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from toxcurate.curate.scraping.comments import Authors, Comment
from toxcurate.datasets.frames import as_records
from toxcurate.datasets.importing.media import recording_name
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.masking import mask_personal
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports

_SAME_END_SECONDS = 0.05
_OVERRUN_SECONDS = 0.5  # a row may end this far past its file, where the item was clipped


class _Stretch(NamedTuple):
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
        overrun = _OVERRUN_SECONDS if runs_to_the_end else _SAME_END_SECONDS
        return -_SAME_END_SECONDS <= end - self.end <= overrun


def match_items(
    workspace: Workspace, frame: pd.DataFrame, stored: pd.Index, current: pd.Index
) -> dict[str, str]:
    """By the row's `id`, the item that it is. Rows that were matched by an earlier import stay matched.

    `stored` has the id of every item, and `current` of those that a row may be.
    """
    found = imports.matched_items(workspace, frame["id"].tolist())
    rows = frame[~frame["id"].isin(stored) & ~frame["id"].isin(found)].drop_duplicates("id")
    if current.empty or rows.empty:
        return found
    # A clip's file is named after its item.
    for named in (rows["item"], rows["name"].str.extract(r"([^/\\.]+)(?:\.\w+)?$", expand=False)):
        is_item = named.isin(current)
        found = dict(zip(rows["id"][is_item], named[is_item], strict=True)) | found
    rows = rows[~rows["id"].isin(found)]
    items = imports.unmatched_items(workspace)
    items = items[items["id"].isin(current) & ~items["id"].isin(set(found.values()))]
    if len(items) and len(rows):
        is_comment = workspace.recipe.unit == "comment"
        found |= _match_comments(workspace, rows, items) if is_comment else _match_stretches(rows, items)
    return found


def _match_comments(workspace: Workspace, rows: pd.DataFrame, items: pd.DataFrame) -> dict[str, str]:
    authors = Authors(Comment("", name) for name in rows["speaker"].dropna().unique())
    speakers = rows["speaker"].map(workspace.pseudonym, na_action="ignore")
    rows = rows.assign(text=rows["text"].map(authors.strike), speaker=speakers)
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
    starting: dict[tuple[str, int], list[_Stretch]] = defaultdict(list)
    for title, start, *fields in as_records(items[["title", "start", *_Stretch._fields]]):
        stretch = _Stretch(*fields)
        for name in {stretch.source, recording_name(PurePosixPath(title or ""))}:
            starting[name, round((start or 0) * 1000)].append(stretch)
    found: dict[str, str] = {}
    taken = set()
    fields = ["id", "start", "end", "text", "corpus", "source", "name", "recording", "video_id"]
    for row, start, end, text, corpus, *names in as_records(rows[fields]):
        candidates = {
            stretch.id: stretch
            for name in _spellings(names)
            for stretch in starting.get((name, round((start or 0) * 1000)), ())
            if stretch.id not in taken and stretch.fits(end, text, corpus)
        }
        if len(candidates) > 1:  # files of one name, from different folders
            candidates = {id: stretch for id, stretch in candidates.items() if text and stretch.text == text}
        if len(candidates) == 1:
            found[row] = next(iter(candidates))
            taken.add(found[row])
    return found


def _spellings(names: list[str | None]) -> Iterator[str]:
    for name in filter(None, names):
        path = PurePosixPath(name.replace("\\", "/"))
        yield from (path.name, recording_name(path))
