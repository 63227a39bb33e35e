"""Turn imported rows into items: those that are here already, or new ones under their sources."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from toxcurate.curate.imported.joining import join_files
from toxcurate.curate.imported.matching import match_rows
from toxcurate.curate.itemizing import give_way_to_rows
from toxcurate.curate.items import describe
from toxcurate.curate.scraping.comments import Authors, Comment
from toxcurate.curate.scraping.intake import storable
from toxcurate.datasets.audit.placeholders import are_placeholders
from toxcurate.datasets.layouts.cells import ON_YOUTUBE
from toxcurate.datasets.layouts.clip_lists import listed_id
from toxcurate.files import digest
from toxcurate.progress import track
from toxcurate.schemas.addresses import source_id_for_url, video_address
from toxcurate.schemas.flags import MISSING_MEDIA
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records, map_distinct
from toxcurate.workspace.queries.items import add_items, fill_in_text, get_items, item_id
from toxcurate.workspace.queries.tombstones import forgotten_sources, youtube_ids

_DEVANAGARI = re.compile("[\u0900-\u097f]")
OUR_ID = "i[0-9a-f]{16}"
# What a dataset's own authors write: 42, BC12 or hasoc_en_7. A platform's numbers are longer, and
# YouTube's ids for comments start with Ug.
_SERIAL = re.compile(r"(?!Ug|t[13]_)(?:[A-Za-z]*\d{0,9}[_.:/ -])*[A-Za-z]*\d{1,9}(?:[_.-]?[a-z]{1,10})?")
_HASH = re.compile(r"[0-9a-f-]{16,64}")
# A link to one of these is a link to the post itself, where a video's is to the page that it stands on.
POST_ADDRESS = r"(?i)://(?:[\w-]+\.)*(?:twitter|x|reddit|facebook|instagram|gab|threads|bsky|t)\.\w+/"


@dataclass(frozen=True, slots=True)
class ImportOutcome(Outcome):
    columns: dict[str, str] = field(default_factory=dict)  # what each of the file's columns was read as
    classes: dict[str, dict[str, int]] = field(default_factory=dict)  # by task, the rows of each class


def class_counts(labels: pd.DataFrame, recipe: Recipe) -> dict[str, dict[str, int]]:
    """The number of rows in each class, for each task that any row has a label for."""
    counts = {task: labels[task].value_counts() for task in recipe.task_names if task in labels}
    return {
        task: {name: int(rows.get(name, 0)) for name in recipe.task(task).class_names}
        for task, rows in counts.items()
        if len(rows)
    }


def store_items(
    workspace: Workspace,
    frame: pd.DataFrame,
    table_key: str,
    path: Path,
    *,
    ids_are_listed: bool = False,
    unsent_only: bool = False,
) -> tuple[pd.DataFrame, int]:
    """`frame` has the columns of `with_all_fields`, and `id`. Returns its rows, and how many are new.

    The rows gain `is_new`, `is_matched`, `is_moved`, their item's `source`, and the `own_source` that the
    table gives them. Those of a source that was forgotten are left out. A row that is an item already takes
    that item's id; with `unsent_only`, not if the item has been sent out.
    """
    frame = _with_sources(workspace, frame, table_key, ids_are_listed)
    if workspace.recipe.unit == "comment":
        frame = _without_authors(workspace, frame)
        frame["id"] = _ids_among_repeats(workspace, frame)
    stored = imports.item_index(workspace)
    is_closed = (stored["superseded"] == 1) | (unsent_only & (stored["sent"] == 1))
    matches = _match_items(workspace, frame, stored.index, stored.index[~is_closed])
    imports.save_matches(workspace, matches)
    imports.save_homes(workspace, zip(matches, stored["source"][list(matches.values())], strict=True))
    is_own = ~frame["id"].isin(matches)
    frame["id"] = frame["id"].map(matches).astype("str").fillna(frame["id"])
    is_new = ~frame["id"].isin(stored.index)
    # Clips that came in a list go to their video, now that a table has spelt out its id.
    is_spelt_out = is_own & ~is_new & frame["url"].notna() & (not ids_are_listed)
    imports.add_sources(
        workspace, _sources(workspace, frame[is_new | is_spelt_out].drop_duplicates("source"), path)
    )
    added = add_items(workspace, _items(workspace, frame[is_new], path))
    imports.move_items(workspace, as_records(frame.loc[is_spelt_out, ["id", "source"]]))
    frame["own_source"] = frame["source"]
    frame["is_moved"] = is_spelt_out & (frame["source"] != frame["id"].map(stored["source"]))
    frame["source"] = frame["source"].where(is_new | is_spelt_out, frame["id"].map(stored["source"]))
    return frame.assign(is_matched=~is_own, is_new=is_new), added


def meet_scraped_media(workspace: Workspace, rows: pd.DataFrame) -> int:
    """Ends as if the stored `rows` had come before the scraping. Returns how many cut items gave way."""
    if workspace.recipe.unit == "comment":
        return 0
    bare = {item.id: item for item in get_items(workspace, rows["id"][rows["is_matched"]]) if not item.text}
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    for item, text in as_records(rows.loc[rows["id"].isin(bare) & (rows["text"] != ""), ["id", "text"]]):
        fill_in_text(workspace, describe(replace(bare[item], text=text), lexicon))
    scraped = imports.sources_with_media(workspace, rows["source"][rows["is_new"]].unique())
    return sum(give_way_to_rows(workspace, source) for source in scraped) + join_files(workspace)


def _with_sources(
    workspace: Workspace, frame: pd.DataFrame, table_key: str, ids_are_listed: bool
) -> pd.DataFrame:
    """Adds the columns `url` and `source`, and drops the rows of sources that were forgotten."""
    for group in ("url", "video_id", "recording", "channel", "speaker"):
        frame = frame.assign(**{group: frame[group].mask(are_placeholders(frame[group]))})
    is_address = frame["name"].str.contains("://", regex=False, na=False)
    urls = map_distinct(frame["url"].fillna(frame["name"][is_address]), video_address)
    videos = frame["video_id"].fillna(frame["url"].where(urls.isna()))
    urls = urls.fillna(_addresses(workspace, videos, frame[ON_YOUTUBE], ids_are_listed))
    frame = frame.assign(url=urls, video_id=videos, name=frame["name"].mask(is_address))
    if workspace.recipe.unit == "comment":
        is_post = urls.str.contains(POST_ADDRESS, na=False)
        frame = frame.assign(url=urls.mask(is_post), video_id=frame["video_id"].mask(is_post))
    sources, aliases = _source_ids(workspace, frame, table_key), imports.aliases(workspace)
    frame["source"] = sources.map(aliases).astype("str").fillna(sources)
    forgotten = forgotten_sources(workspace)
    return frame[~frame["source"].isin(forgotten) & ~frame["id"].map(aliases).isin(forgotten)]


def _without_authors(workspace: Workspace, frame: pd.DataFrame) -> pd.DataFrame:
    if frame["speaker"].isna().all():
        return frame
    authors = Authors(Comment("", name) for name in frame["speaker"].dropna().unique())
    texts, speakers = (
        map_distinct(frame["text"], authors.strike),
        map_distinct(frame["speaker"], workspace.pseudonym),
    )
    return frame.assign(text=texts, speaker=speakers)


def _ids_among_repeats(workspace: Workspace, frame: pd.DataFrame) -> pd.Series:
    """Rows of one text are told apart by their order, which differs in a file of only some of them."""
    key = ["source", "text", "published_id"]
    if frame["published_id"].isna().all():
        return frame["id"]
    known = imports.published_ids(workspace).drop_duplicates(key, keep=False)
    ids = frame[key].merge(known, how="left")["id"].set_axis(frame.index).mask(frame.duplicated(key))
    displaced = frame.loc[ids.isna() & frame["id"].isin(ids.dropna()), ["id", "published_id"]]
    others = pd.Series([item_id(*row) for row in as_records(displaced)], displaced.index, dtype="str")
    return ids.fillna(others).fillna(frame["id"])


def _addresses(
    workspace: Workspace, videos: pd.Series, on_youtube: pd.Series, ids_are_listed: bool
) -> pd.Series:
    """An id needs its site stated, unless it is that of a YouTube video that is here or was forgotten."""
    known = pd.Series(sorted(youtube_ids(workspace)), dtype="str")
    if ids_are_listed:  # An underscore may stand for a hyphen, which only a source that we have can tell.
        spelt = videos.map(dict(zip(listed_id(known), known, strict=True))).astype("str")
        videos = spelt.fillna(videos.mask(videos.str.contains("_", regex=False)))
    stated = map_distinct(
        videos.where(on_youtube | videos.isin(known)), partial(video_address, on_youtube=True)
    )
    return stated.fillna(map_distinct(videos, video_address))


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
    lexicon = load_lexicon(recipe.lexicon, workspace.root)
    fields = ["id", "source", "start", "end", "text", "speaker", "name", "video_id"]
    with track(f"Importing {storable(path.name)}", len(frame)) as advance:
        for item, source, start, end, text, speaker, name, video in as_records(frame[fields]):
            extra = {key: value for key, value in (("name", name), ("video_id", video)) if value}
            new = Item(item, source, "import", start, end, text, text, speaker, flags=flags, extra=extra)
            yield describe(new, lexicon) if is_hindi or _DEVANAGARI.search(text) else new
            advance(1)


def _match_items(
    workspace: Workspace, frame: pd.DataFrame, stored: pd.Index, current: pd.Index
) -> dict[str, str]:
    """The stored item that each row is, by the row's `id`. An earlier import's matches are kept.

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
    return found | match_rows(workspace.recipe, rows, items)


def are_anonymous(ids: pd.Series) -> bool:
    """Whether a dataset's authors made these ids up. Any other kind may be a platform's, and so a link."""
    distinct = ids.dropna().unique().tolist()
    if all(map(_HASH.fullmatch, distinct)) and any(re.search("[a-f]", id) for id in distinct):
        return True
    return all(len(id) <= 100 and _SERIAL.fullmatch(id) for id in distinct)
