"""What a task shows of its item: a function of the workspace as it is now, whoever is asked and why."""

import json
import sqlite3
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from toxcurate.annotate.studio.archive import ClipName, clip_urls, delete_uploads
from toxcurate.annotate.studio.client import Client
from toxcurate.annotate.studio.form import DOUBT_NOTICE, has_context, player, shows_clip, takes_corrections
from toxcurate.files import digest
from toxcurate.schemas.flags import is_doubted, is_held
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.studio import LONGEST_ITEM_SECONDS, Line, lines_around, shown_items

LEAD_IN_SECONDS = 3.0
NEAR_SECONDS = 15.0  # A line that is further off than this is no context.
HELD_NOTICE = "The curator has taken this item back."
_SHORTEST_LEAD_IN_SECONDS = 0.3

TaskData = dict[str, Any]  # all that an annotator's browser is given of an assignment


class LeadIn(NamedTuple):
    """The sound just before an item. Its `version` is empty unless something is left out of it."""

    start: float
    end: float
    version: str


class Content(NamedTuple):
    """All that an item gives to its tasks. A waiting correction takes the place of its transcript."""

    item: str
    source: str
    media: str | None
    clip: str | None
    text: str
    roman: str
    doubted: bool
    held: bool
    before: str = ""
    after: str = ""
    lead_in: LeadIn | None = None
    near_hold: bool = False

    @property
    def digest(self) -> str:
        """Changes when the item's tasks must. A file that is made or moved changes no task."""
        return digest(self._replace(media=None, clip=None))

    @property
    def withholds(self) -> bool:
        """Whether an earlier task of this item may have had words or sound that must now leave the server."""
        return self.held or self.near_hold

    def shown(self, text: str, roman: str) -> tuple[str, str]:
        """Returns a transcript of this item and its romanisation, as far as they may be shown."""
        return ("", "") if self.held else (text, roman)

    def fields(self, text: str, roman: str, note: str | None, player: str) -> TaskData:
        """The part of a task's data that follows the workspace. `text` and `roman` are not yet masked."""
        text, roman = self.shown(text, roman)
        notes = [note, DOUBT_NOTICE if self.doubted else None]
        return {
            "player": player,
            "text": text,
            "roman": roman,
            "before": self.before,
            "after": self.after,
            # `addon/static/queue.js` knows a held item's task by this notice.
            "note": HELD_NOTICE if self.held else "\n".join(filter(None, notes)),
        }


def contents_of(workspace: Workspace, items: Iterable[str]) -> dict[str, Content]:
    rows, recipe = shown_items(workspace, items), workspace.recipe
    timed = [row for row in rows if row["start"] is not None]
    lines = lines_around(workspace, [row["id"] for row in timed], NEAR_SECONDS)
    contents = {}
    for row in rows:
        flags = json.loads(row["flags"])
        # The notice stays after a correction: gold and repeats often have one, and would stand out.
        doubted = takes_corrections(recipe) and is_doubted(flags)
        roman = "" if row["roman"] == row["text"] else row["roman"]
        content = Content(
            row["id"], row["source"], row["media"], row["clip"], row["text"], roman, doubted, is_held(flags)
        )
        if row["start"] is not None and has_context(recipe) and not content.held:
            content = _with_context(content, row, lines.get(row["source"], []))
        contents[content.item] = content
    return contents


def _with_context(content: Content, row: sqlite3.Row, lines: Sequence[Line]) -> Content:
    """Adds the nearest line on each side, and the lead-in. Nothing that is held is shown or played."""
    start, end = row["start"], row["end"]
    starts = attrgetter("start")
    farthest = bisect_left(lines, start - NEAR_SECONDS - LONGEST_ITEM_SECONDS, key=starts)
    earlier = lines[farthest : bisect_left(lines, start, key=starts)]
    before = next((line for line in reversed(earlier) if line.end >= start - NEAR_SECONDS), None)
    following = bisect_right(lines, start, key=starts)
    after = next(
        (line for line in lines[following : following + 1] if line.start <= end + NEAR_SECONDS), None
    )
    texts = [line.text if line and not line.held else "" for line in (before, after)]

    full_start = max(0.0, start - LEAD_IN_SECONDS)
    first = max([full_start, *(line.end for line in earlier if line.held)])
    lead_in = None
    if start - first >= _SHORTEST_LEAD_IN_SECONDS:
        lead_in = LeadIn(first, start, "" if first == full_start else digest(first))
    near_hold = first != full_start or any(line and line.held for line in (before, after))
    return content._replace(before=texts[0], after=texts[1], lead_in=lead_in, near_hold=near_hold)


def lead_in_name(item: str) -> str:
    """Stands for an item's lead-in wherever its id stands for its clip."""
    return f"{item}-lead-in"


def playable_urls(workspace: Workspace, client: Client, contents: Iterable[Content]) -> dict[str, str]:
    """Returns the address of each clip that may be played, by its item's id."""
    clips = {ClipName(c.item): c.clip for c in contents if c.clip and not c.held}
    return clip_urls(workspace, client, clips)


def players(workspace: Workspace, client: Client, contents: Sequence[Content]) -> dict[str, str]:
    """Returns each item's player as HTML. It is empty for an item with no clip that may be played."""
    found = dict.fromkeys((content.item for content in contents), "")
    if shows_clip(workspace.recipe):
        lead_ins = (
            _encode_lead_ins(workspace, contents) if client.guarded else {}
        )  # Only our add-on plays them.
        lead_in_urls = clip_urls(workspace, client, lead_ins)
        for item, url in playable_urls(workspace, client, contents).items():
            found[item] = player(url, lead_in_urls.get(lead_in_name(item)))
    return found


def delete_old_media(workspace: Workspace, client: Client, contents: Iterable[Content]) -> list[str]:
    """Deletes the lead-ins and uploads that these items' tasks no longer play. Returns the uploads' names."""
    if not shows_clip(workspace.recipe):
        return []
    names, kept = [], []
    for content in contents:
        names += [content.item, lead_in_name(content.item)]
        if not content.held:
            kept.append(ClipName(content.item))
        if client.guarded:
            plain = _lead_in_file(workspace, content, "")
            files = set(plain.parent.glob(f"{plain.stem}*"))
            if content.lead_in:
                kept.append(ClipName(lead_in_name(content.item), content.lead_in.version))
                files.discard(_lead_in_file(workspace, content, content.lead_in.version))
            for file in files:
                file.unlink()
    return [] if client.connection.own else delete_uploads(workspace, client, names, kept)


def _lead_in_file(workspace: Workspace, content: Content, version: str) -> Path:
    """Each version has an address of its own, so that no browser plays an older one from its cache."""
    from toxcurate.curate.clips import clip_files  # PyAV is slow to import, and most syncs send nothing.

    plain = clip_files(workspace, content.source, lead_in_name(content.item), ["audio"])["audio"]
    return plain.with_stem(f"{plain.stem}-{version}") if version else plain


def _encode_lead_ins(workspace: Workspace, contents: Sequence[Content]) -> dict[ClipName, str]:
    """Returns the paths of the items' lead-ins. One that cannot be made is left out."""
    wanted = [(content, content.lead_in) for content in contents if content.lead_in and content.media]
    if not wanted:
        return {}
    from toxcurate.curate.media.encoding import Cut, encode_cuts

    cuts: dict[Path, list[Cut]] = defaultdict(list)
    names = {}
    for content, (start, end, version) in wanted:
        names[content.item] = ClipName(lead_in_name(content.item), version)
        files = {"audio": _lead_in_file(workspace, content, version)}
        cuts[workspace.path(content.media or "")].append(Cut(content.item, start, end, files))
    made = (cut for encoded in encode_cuts(cuts) for cut, error in encoded if error is None)
    return {names[cut.key]: workspace.relative(cut.files["audio"]) for cut in made}
