"""Comments as items, from a site or from a table. An author's name goes no further than this module."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from toxcurate.curate.items import describe
from toxcurate.curate.scraping import intake
from toxcurate.errors import CurateError
from toxcurate.files import digest, file_hash
from toxcurate.progress import track
from toxcurate.schemas.addresses import source_id_for_url, video_address, watch_url
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.schemas.table_samples import is_same_table
from toxcurate.tables import Table
from toxcurate.text.masking import MENTION, mask_mentions
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items, get_items, item_id
from toxcurate.workspace.queries.sources import get_source, save_sources
from toxcurate.workspace.queries.stage_runs import record_run
from toxcurate.workspace.queries.tombstones import forgotten_table_samples, youtube_ids

MAX_COMMENT_CHARACTERS = 20_000  # YouTube allows 10,000

_LONGEST_NAME = 100
_FETCHED_FIELDS = ("text", "author", "author_id")
_COMPLETE_SHARE = 0.8  # YouTube's count is rounded, and includes comments that it hides


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    author: str = ""
    author_id: str = ""


class Authors:
    """The names behind some comments, to strike them from the replies that mention them."""

    def __init__(self, comments: Iterable[Comment]) -> None:
        self._names = {comment.author.lstrip("@").lower() for comment in comments} - {""}

    def strike(self, text: str) -> str:
        pieces, kept_from = [], 0
        for sign in re.finditer(r"(?<![A-Za-z0-9])@", text):
            after = text[sign.end() : sign.end() + _LONGEST_NAME]
            # A display name can have spaces, so try every place where a word ends, the furthest first.
            ends = [end.start() for end in re.finditer(r"(?<=\S)(?!\w)", after)]
            length = next((end for end in reversed(ends) if after[:end].lower() in self._names), 0)
            if length and sign.start() >= kept_from:
                pieces += [text[kept_from : sign.start()], MENTION]
                kept_from = sign.end() + length
        return mask_mentions("".join(pieces) + text[kept_from:])  # of people whose comments are not here


def store_comments(
    workspace: Workspace, source: Source, comments: list[Comment], authors: Authors | None = None
) -> int:
    """Stores the source and the comments that are new, and returns how many those were."""
    items = list(_items(workspace, source, comments, authors or Authors(comments)))
    here = {item.id for item in get_items(workspace, (item.id for item in items))}
    new = [item for item in items if item.id not in here]
    with track("Reading comments", len(new)) as advance:
        for place, item in enumerate(new):
            new[place] = describe(item)
            advance(1)
    with workspace.transaction():
        if new or source.url:
            save_sources(workspace, [intake.merged(get_source(workspace, source.id), source)])
        return add_items(workspace, new)


def store_fetched_comments(
    workspace: Workspace,
    source: Source,
    found: list[dict[str, Any]],
    most: int | None,
    expected: int | None = None,
    error: CurateError | None = None,
) -> Outcome:
    """`found` is yt-dlp's list, `expected` the site's own count, and `error` what cut the list short."""
    comments = [Comment(*(str(entry.get(key) or "") for key in _FETCHED_FIELDS)) for entry in found]
    added = store_comments(workspace, replace(source, kind="comments"), comments[:most], Authors(comments))
    outcome = Outcome(source.id, "done", detail=source.title, counts={"comments": added})
    wanted = most or inf
    if len(found) < wanted and (error or len(found) < _COMPLETE_SHARE * min(expected or 0, wanted)):
        detail = (
            f"Only {len(found):,} of {f'about {expected:,}' if expected else 'its'} comments came. They are "
            f"kept: run the command again for the rest, or accept these with --max-comments. {error or ''}"
        )
        outcome = replace(outcome, status="failed", reason="incomplete-comments", detail=detail.rstrip())
    return record_run(workspace, "comments", str(wanted), outcome)


def _items(workspace: Workspace, source: Source, comments: list[Comment], authors: Authors) -> Iterator[Item]:
    seen: Counter[tuple[str | None, str]] = Counter()
    for comment in comments:
        if text := intake.storable(comment.text.strip()):
            name = intake.storable(comment.author_id or comment.author)
            speaker = workspace.pseudonym(name) if name else None
            # A site's own comment id would lead back to the author. This id is the same in every workspace,
            # and does not change when a table without videos is saved again with more rows.
            identity = (speaker if source.id.startswith("table-") else source.id, text)
            seen[identity] += 1
            id = item_id("comment", *identity, seen[identity])
            yield Item(id, source.id, "comment", text=authors.strike(text), speaker=speaker)


def add_comment_table(
    workspace: Workspace, table: Table, videos: list[str], *, dry_run: bool = False
) -> Iterator[Outcome]:
    """Stores a table's comments, in a source for each video and one for the rows that name none.

    `videos` has each row's video. Columns without a role are not kept.
    """
    known = youtube_ids(workspace)
    by_video: dict[str, list[Comment]] = defaultdict(list)
    for row, video in zip(table.rows, videos, strict=True):
        text, place = row.cells["text"], f"{table.path}, line {row.line}"
        if row.overflow:
            detail = "It has more cells than the header. Put quotation marks around a text with a separator."
            yield Outcome(place, "failed", "bad-row", detail)
        elif len(text) > MAX_COMMENT_CHARACTERS:
            detail = (
                f"Its text is over {MAX_COMMENT_CHARACTERS:,} characters. Look for an unclosed quotation."
            )
            yield Outcome(place, "failed", "bad-row", detail)
        elif text:
            comment = Comment(text, row.cells.get("author", ""), row.cells.get("author_id", ""))
            by_video[watch_url(video) if video in known else video].append(comment)
    authors = Authors(comment for comments in by_video.values() for comment in comments)
    for video, comments in by_video.items():
        source = _source(table, video)
        if forgotten := intake.if_forgotten(workspace, _known_as(workspace, source, comments, authors)):
            yield forgotten
        elif dry_run:
            yield Outcome(source.id, "skipped", "dry-run", f"Would read {counted(len(comments), 'comment')}.")
        elif added := store_comments(workspace, source, comments, authors):
            yield Outcome(source.id, "done", counts={"comments": added})
        else:
            yield Outcome(source.id, "skipped", "already-scraped")


def _known_as(workspace: Workspace, source: Source, comments: list[Comment], authors: Authors) -> str:
    """A table's id follows from its file, so a forgotten one that was saved again is told by its comments."""
    if not (source.id.startswith("table-") and (samples := forgotten_table_samples(workspace))):
        return source.id
    ids = {item.id for item in _items(workspace, source, comments, authors)}
    return next((table for table, sample in samples.items() if is_same_table(sample, ids)), source.id)


def _source(table: Table, video: str) -> Source:
    if not video:
        return Source(
            f"table-{file_hash(table.path)[:16]}", "comments", title=intake.storable(table.path.name)
        )
    if video_address(video):
        return Source(source_id_for_url(video), "comments", url=video)
    return Source(f"video-{digest(video)}", "comments", title=video)
