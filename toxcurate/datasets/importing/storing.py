"""Turn imported rows into items: those that are here already, or new ones under their sources."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pandas as pd

from toxcurate.curate.items import describe
from toxcurate.curate.scraping.comments import Authors, Comment
from toxcurate.curate.scraping.identity import as_url, public_url, source_id_for_url, watch_url
from toxcurate.curate.scraping.intake import storable
from toxcurate.datasets.importing.media import recording_name
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.progress import track
from toxcurate.schemas.flags import MISSING_MEDIA
from toxcurate.schemas.records import Item, Source
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.masking import mask_personal
from toxcurate.text.normalize import normalize
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records, map_distinct
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.tombstones import forgotten_sources

_DEVANAGARI = re.compile("[\u0900-\u097f]")
_SAME_END_SECONDS = 0.05
_OVERRUN_SECONDS = 0.5  # a row may end this far past its file, where the item was clipped


def store_items(
    workspace: Workspace,
    frame: pd.DataFrame,
    table_key: str,
    path: Path,
    *,
    ids_are_listed: bool = False,
    unsent_only: bool = False,
) -> tuple[pd.DataFrame, int]:
    """`frame` is as `read_layout` gives it, with `id`. Returns its rows, and how many are new.

    The rows gain `source` and `is_matched`. Those of a source that was forgotten are left out. A row that
    is an item already takes that item's id; with `unsent_only`, not if the item has been sent out.
    """
    frame = frame.assign(url=_urls(workspace, frame["video_id"], ids_are_listed))
    frame["source"] = _source_ids(workspace, frame, table_key)
    frame = frame[~frame["source"].isin(forgotten_sources(workspace))]
    stored = imports.item_index(workspace)
    is_closed = (stored["superseded"] == 1) | (unsent_only & (stored["sent"] == 1))
    matches = _match_items(workspace, frame, stored.index, stored.index[~is_closed])
    imports.save_matches(workspace, matches)
    is_own = ~frame["id"].isin(matches)
    frame["id"] = frame["id"].map(matches).astype("str").fillna(frame["id"])
    imports.add_sources(workspace, _sources(workspace, frame[is_own].drop_duplicates("source"), path))
    frame["source"] = frame["source"].where(is_own, frame["id"].map(stored["source"]))
    is_new = ~frame["id"].isin(stored.index)
    added = add_items(workspace, _items(workspace, frame[is_new], path))
    if not ids_are_listed:
        # Clips that came in a list go to their video, now that a table has spelt out its id.
        known = frame[is_own & ~is_new & frame["url"].notna()]
        imports.move_items(workspace, as_records(known[["id", "source"]]))
    return frame.assign(is_matched=~is_own), added


def _urls(workspace: Workspace, videos: pd.Series, ids_are_listed: bool) -> pd.Series:
    urls = {video: as_url(video, is_id=True) for video in videos.dropna().unique()}
    if ids_are_listed:  # An underscore may stand for a hyphen, which only a source that we have can tell.
        spelt = imports.youtube_ids(workspace)
        by_listed_id = dict(zip(listed_id(spelt), map(watch_url, spelt), strict=True))
        urls = {video: by_listed_id.get(video, None if "_" in video else url) for video, url in urls.items()}
    return videos.map({video: public_url(url) for video, url in urls.items() if url}).astype("str")


def _source_ids(workspace: Workspace, frame: pd.DataFrame, table_key: str) -> pd.Series:
    """The ids that `scrape` would give, wherever it could have met the same video."""
    videos = listed_id(frame["video_id"]) if workspace.recipe.unit == "window" else frame["video_id"]
    own = videos.fillna(frame["recording"])
    if workspace.recipe.unit == "comment":
        tables = map_distinct(frame["corpus"].fillna(""), lambda corpus: f"table-{digest(table_key, corpus)}")
        ids = map_distinct(own, lambda video: f"video-{digest(video)}").fillna(tables)
    else:
        own = frame["corpus"].fillna("") + "/" + own.fillna(frame["name"]).fillna(frame["id"])
        ids = map_distinct(own, lambda recording: f"import-{digest(recording)}")
    return map_distinct(frame["url"], source_id_for_url).fillna(ids)


def _sources(workspace: Workspace, firsts: pd.DataFrame, path: Path) -> Iterator[Source]:
    titles = firsts["video_id"].fillna(firsts["recording"]).fillna(firsts["name"])
    # A video's title is unknown until it is scraped.
    titles = titles.fillna(storable(path.name) or "").where(firsts["url"].isna())
    rows = firsts.assign(title=titles)[["source", "url", "title", "channel", "corpus", "language"]]
    for source, url, title, channel, corpus, language in as_records(rows):
        language = language or workspace.recipe.language
        yield Source(
            source, "imported", url=url, title=title, channel=channel, corpus=corpus, language=language
        )


def _items(workspace: Workspace, frame: pd.DataFrame, path: Path) -> Iterator[Item]:
    recipe = workspace.recipe
    # Tagging every word takes longer than the rest of an import, and says nothing about other languages.
    is_hindi = recipe.language == "hi" or any(column.field == "roman" for column in recipe.layout.columns)
    flags = () if recipe.modalities == ("text",) else (MISSING_MEDIA,)
    frame = frame.assign(video_id=frame["video_id"].where(frame["url"].isna()))
    if recipe.unit == "comment" and len(names := frame["speaker"].dropna().unique()):
        authors = Authors(Comment("", name) for name in names)
        frame["text"] = map_distinct(frame["text"], authors.strike)
        frame["speaker"] = map_distinct(frame["speaker"], workspace.pseudonym)
    lexicon = load_lexicon(recipe.lexicon, workspace.root)
    fields = ["id", "source", "start", "end", "text", "speaker", "name", "video_id"]
    with track(f"Importing {storable(path.name)}", len(frame)) as advance:
        for item_id, source, start, end, text, speaker, name, video in as_records(frame[fields]):
            extra = {key: value for key, value in (("name", name), ("video_id", video)) if value}
            item = Item(item_id, source, "import", start, end, text, text, speaker, flags=flags, extra=extra)
            yield describe(item, lexicon) if is_hindi or _DEVANAGARI.search(text) else item
            advance(1)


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


def _match_items(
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
        files = [PurePosixPath(name.replace("\\", "/")) for name in names if name]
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
