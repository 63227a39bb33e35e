"""Store imported rows as items, each under the source that it will be grouped by."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from toxcurate.curate.items import describe
from toxcurate.curate.scraping.comments import Authors, Comment
from toxcurate.curate.scraping.identity import as_url, public_url, source_id_for_url, watch_url
from toxcurate.curate.scraping.intake import storable
from toxcurate.datasets.frames import as_records, map_distinct
from toxcurate.datasets.importing.matching import match_items
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.progress import track
from toxcurate.schemas.flags import MISSING_MEDIA
from toxcurate.schemas.records import Item, Source
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.tombstones import forgotten_sources

_DEVANAGARI = re.compile("[\u0900-\u097f]")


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
    matches = match_items(workspace, frame, stored.index, stored.index[~is_closed])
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
        ids = map_distinct(own, lambda video: f"video-{digest(video)}")
        ids = ids.fillna(
            map_distinct(frame["corpus"].fillna(""), lambda corpus: f"table-{digest(table_key, corpus)}")
        )
    else:
        own = frame["corpus"].fillna("") + "/" + own.fillna(frame["name"]).fillna(frame["id"])
        ids = map_distinct(own, lambda recording: f"import-{digest(recording)}")
    return map_distinct(frame["url"], source_id_for_url).fillna(ids)


def _sources(workspace: Workspace, firsts: pd.DataFrame, path: Path) -> Iterator[Source]:
    titles = firsts["video_id"].where(firsts["url"].isna()).fillna(firsts["recording"]).fillna(firsts["name"])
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
